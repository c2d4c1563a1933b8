//! Fields, calls and casts: the instructions that name a class.

use tc_ir::{Builder, Code, Diagnostic, Op, Type, Value};

use super::Translator;
use crate::jvm::class::{
    Access, Constant, Invoke, JavaType, MemberRef, MethodType, Parsed, source_name,
};
use crate::jvm::classpath::is_jdk;
use crate::jvm::hierarchy::Method;
use crate::jvm::library::is_switch_table;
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
    b.named(if is_direct { Op::Call } else { Op::CallVirtual }, result, args, &method.callee())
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
        Ok(match self.classes.resolve_field(field) {
            Ok((owner, _)) => {
                let name = MemberRef { class: &owner.name, ..field }.field();
                self.b.named(Op::GetField, ty.ty(), &[object], &name)
            }
            Err(error) => self.b.unsupported(ty.ty(), &[], &error),
        })
    }

    pub(super) fn put_field(&mut self, field: MemberRef) -> Parsed<Value> {
        let value = self.pop(JavaType::parse(field.descriptor)?.ty())?;
        let args = [self.pop(Type::REF)?, value];
        Ok(match self.classes.resolve_field(field) {
            Ok((owner, member)) => {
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

    pub(super) fn get_static(&mut self, field: MemberRef) -> Parsed<Value> {
        let ty = JavaType::parse(field.descriptor)?.ty();
        if field.name == "$assertionsDisabled" {
            return Ok(self.b.int(Type::I32, 1));
        }
        let (owner, member) = match self.classes.resolve_field(field) {
            Ok(found) => found,
            Err(error) => return Ok(self.b.opaque(ty, &error)),
        };
        let name = MemberRef { class: &owner.name, ..field }.field();
        let is_own_initializer = self.is_initializer() && owner.name == self.class.name;
        let is_final = member.access.contains(Access::FINAL);
        if !is_final && !is_own_initializer && !self.classes.is_assigned_once(&owner, member) {
            let message = format!("the static field `{}` is not final", source_name(&name));
            return Ok(self.b.opaque(ty, &Diagnostic::new(Code::StaticField, message)));
        }
        Ok(match owner.constant_value(member)? {
            Some(constant) => self.constant(constant),
            None => self.b.named(Op::GetStatic, ty, &[], &name),
        })
    }

    pub(super) fn put_static(&mut self, field: MemberRef) -> Parsed<Value> {
        let ty = JavaType::parse(field.descriptor)?.ty();
        let (value, name) = (self.pop(ty)?, field.field());
        if self.is_initializer() {
            return Ok(self.b.named(Op::InitStatic, Type::VOID, &[value], &name));
        }
        let name = source_name(&name);
        let error = if ty == Type::REF {
            let message = format!("an object or array escapes into the static field `{name}`");
            Diagnostic::new(Code::EscapingAllocation, message)
        } else {
            Diagnostic::new(
                Code::StaticField,
                format!("the kernel assigns the static field `{name}`"),
            )
            .with_hint("store the value in an array parameter")
        };
        Ok(self.b.unsupported(Type::VOID, &[value], &error))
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
