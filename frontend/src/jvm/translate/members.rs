//! Fields, calls and casts: the instructions that name a class.

use tc_ir::{Builder, CalleeKind, Code, Diagnostic, Element, Op, Type, Value};

use super::{Translator, arrays, narrow, widen};
use crate::jvm::class::{
    Access, Constant, Invoke, JavaType, MemberRef, MethodType, Parsed, source_name,
};
use crate::jvm::classpath::is_jdk;
use crate::jvm::hierarchy::Method;
use crate::jvm::library::is_switch_table;
use crate::jvm::statics::Declared;
use crate::jvm::{ClassPath, intrinsics, lambda};

/// The type of a call, with the receiver as a parameter.
pub fn call_type(invoke: Invoke, method: MemberRef) -> Parsed<MethodType> {
    let ty = MethodType::parse(method.descriptor)?;
    Ok(if invoke == Invoke::Static { ty } else { ty.with_receiver(method.class) })
}

/// Calls `method` with arguments that fit its [`call_type`].
pub fn call(
    b: &mut Builder,
    classes: &mut ClassPath,
    invoke: Invoke,
    method: MemberRef,
    result: Type,
    args: &[Value],
) -> Value {
    if let Some(intrinsic) = intrinsics::find(method)
        && intrinsic.is_static == (invoke == Invoke::Static)
    {
        return intrinsic.expand(b, method, result, args);
    }
    if let Some(value) = call_ecj_enum_helper(b, classes, method) {
        return value;
    }
    let is_direct = invoke != Invoke::Virtual
        || match classes.resolve_method(method) {
            Ok(Method::Intrinsic(_)) => true,
            Ok(Method::Declared(_, member)) => {
                member.access.intersects(Access::FINAL | Access::PRIVATE)
                    || classes.class(method.class).is_ok_and(|c| c.access.contains(Access::FINAL))
            }
            Err(_) => false,
        };
    match is_direct {
        true => b.call(CalleeKind::Function, &method.callee(), result, args),
        false => b.named(Op::CallVirtual, result, args, &method.callee()),
    }
}

/// Replaces the two methods that ecj writes for enums with what javac does in their place.
fn call_ecj_enum_helper(
    b: &mut Builder,
    classes: &mut ClassPath,
    method: MemberRef,
) -> Option<Value> {
    if is_switch_table(method.name) && method.descriptor == "()[I" {
        return Some(b.named(Op::GetStatic, Type::REF, &[], &method.field()));
    }
    let array = method
        .descriptor
        .strip_prefix("()")
        .filter(|it| method.name == "values" && it.starts_with('['))?;
    let field = MemberRef { class: method.class, name: "ENUM$VALUES", descriptor: array };
    classes.resolve_field(field).ok()?;
    let all = b.named(Op::GetStatic, Type::REF, &[], &field.field());
    let clone = MemberRef { class: array, name: "clone", descriptor: "()Ljava/lang/Object;" };
    Some(call(b, classes, Invoke::Virtual, clone, Type::REF, &[all]))
}

pub fn unsupported_java(what: &str) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedJava, format!("a kernel cannot use {what}"))
}

impl Translator<'_> {
    pub(super) fn is_initializer(&self) -> bool {
        self.name == "<clinit>" || is_switch_table(self.name)
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Value {
        match constant {
            Constant::Number(ty, bits) => self.b.constant(ty, bits),
            Constant::String(text) => {
                let string = self.b.opaque(Type::REF, &unsupported_java("strings"));
                self.strings.insert(string, text.to_owned());
                string
            }
            Constant::Reference => self.b.opaque(Type::REF, &unsupported_java("reflection")),
            Constant::Dynamic(ty) => self.b.opaque(ty.ty(), &unsupported_java("dynamic constants")),
        }
    }

    pub(super) fn invoke(&mut self, invoke: Invoke, method: MemberRef) -> Parsed<Value> {
        let ty = call_type(invoke, method)?;
        let args = self.pop_arguments(&ty.params)?;
        Ok(call(&mut self.b, self.classes, invoke, method, ty.result.ty(), &args))
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Parsed<Value> {
        let site = self.class.call_site(index)?;
        let ty = MethodType::parse(site.descriptor)?;
        let args = self.pop_arguments(&ty.params)?;
        let error = match site.bootstrap.class {
            _ if lambda::is_lambda(&site) => {
                return Ok(lambda::create(&mut self.b, self.class, index, &args));
            }
            "java/lang/invoke/StringConcatFactory" => unsupported_java("strings"),
            "java/lang/runtime/SwitchBootstraps" => unsupported_java("a switch on patterns"),
            other => unsupported_java(&format!("an invokedynamic of `{}`", source_name(other))),
        };
        Ok(self.b.unsupported(ty.result.ty(), &args, &error))
    }

    pub(super) fn get_field(&mut self, field: MemberRef) -> Parsed<Value> {
        let (ty, object) = (JavaType::parse(field.descriptor)?, self.pop(Type::REF)?);
        if let Some(value) = intrinsics::field(&mut self.b, field, ty, object) {
            return Ok(value);
        }
        let field = match self.classes.resolve_field(field) {
            Ok(found) => Declared::from(found),
            Err(error) => return Ok(self.b.unsupported(ty.ty(), &[], &error)),
        };
        // All the objects of an enum are static, and none can be an argument.
        if field.class.access.contains(Access::ENUM)
            && self.name != "<init>"
            && let Some(change) = self.classes.change_of(&field)
        {
            return Ok(self
                .b
                .opaque(ty.ty(), &change.refusal(&field, "an enum cannot be an argument")));
        }
        if let Some((element, [cell, first])) = self.cell(&field, ty, object) {
            return Ok(arrays::load(&mut self.b, Some(element), cell, first));
        }
        Ok(self.b.named(Op::GetField, ty.ty(), &[object], &field.as_ref().field()))
    }

    /// The array and the index at which `object` has `field`, if that is a cell.
    fn cell(
        &mut self,
        field: &Declared,
        ty: JavaType,
        object: Value,
    ) -> Option<(Element, [Value; 2])> {
        let JavaType::Primitive(element) = ty else { return None };
        self.classes.is_cell(field).then(|| {
            let cell = self.b.named(Op::GetField, Type::REF, &[object], &field.as_ref().field());
            (element, [cell, self.b.int(Type::I32, 0)])
        })
    }

    pub(super) fn put_field(&mut self, field: MemberRef) -> Parsed<Value> {
        let ty = JavaType::parse(field.descriptor)?;
        let value = self.pop(ty.ty())?;
        let args = [self.pop(Type::REF)?, value];
        Ok(match self.classes.resolve_field(field) {
            Ok((owner, member)) => {
                let declared = (owner.clone(), member).into();
                if let Some((element, [cell, first])) = self.cell(&declared, ty, args[0]) {
                    return Ok(arrays::store(&mut self.b, Some(element), [cell, first, value]));
                }
                let is_final = member.access.contains(Access::FINAL) && self.name == "<init>";
                let name = MemberRef { class: &owner.name, ..field }.field();
                self.b.named(
                    if is_final { Op::InitField } else { Op::PutField },
                    Type::VOID,
                    &args,
                    &name,
                )
            }
            Err(error) => self.b.unsupported(Type::VOID, &args, &error),
        })
    }

    /// The linker knows whether the field is a constant or an argument. It has a narrow number at
    /// its own width, as an array would.
    pub(super) fn get_static(&mut self, field: MemberRef) -> Parsed<Value> {
        let ty = JavaType::parse(field.descriptor)?;
        if field.name == "$assertionsDisabled" {
            return Ok(self.b.int(Type::I32, 1));
        }
        let field = match self.classes.resolve_field(field) {
            Ok(found) => Declared::from(found),
            Err(error) => return Ok(self.b.opaque(ty.ty(), &error)),
        };
        if let Some(constant) = field.class.constant_value(field.member)?
            && self.classes.change_of(&field).is_none()
        {
            return Ok(self.constant(constant));
        }
        let name = field.as_ref().field();
        let JavaType::Primitive(element) = ty else {
            return Ok(self.b.named(Op::GetStatic, Type::REF, &[], &name));
        };
        let value = self.b.named(Op::GetStatic, element.ty(), &[], &name);
        Ok(widen(&mut self.b, value, element))
    }

    pub(super) fn put_static(&mut self, field: MemberRef) -> Parsed<Value> {
        let ty = JavaType::parse(field.descriptor)?;
        let mut value = self.pop(ty.ty())?;
        if let JavaType::Primitive(element) = ty {
            value = narrow(&mut self.b, value, element);
        }
        Ok(match self.classes.resolve_field(field) {
            Ok((owner, _)) => {
                let name = MemberRef { class: &owner.name, ..field }.field();
                self.b.named(Op::InitStatic, Type::VOID, &[value], &name)
            }
            Err(error) => self.b.unsupported(Type::VOID, &[value], &error),
        })
    }

    pub(super) fn check_cast(&mut self, class: &str) -> Parsed<Value> {
        let object = self.pop(Type::REF)?;
        // tc does not know the JDK's hierarchy, so it trusts the casts that generics need there.
        if !is_jdk(class) || intrinsics::boxed_element(class).is_some() {
            let b = &mut self.b;
            let is_null = intrinsics::is_null(b, object);
            let is_instance = b.named(Op::InstanceOf, Type::BOOL, &[object], class);
            let fits = b.op(Op::Or, &[is_null, is_instance]);
            let message = format!("an object is not a `{}`", source_name(class));
            b.named(Op::Check, Type::VOID, &[fits], &message);
        }
        Ok(object)
    }
}
