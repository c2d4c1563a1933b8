//! A kernel's entry: it takes flat parameters, makes Java values of them and calls the method.
//!
//! An object parameter, `this` included, is flattened into a parameter for each field, those of
//! the superclass first.

use tc_ir::{
    Args, Block, Builder, Code, Diagnostic, Element, Flags, Frame, Function, Imm, Op, Param,
    ParamKind, Result, Signature, Type, Value, ValueData,
};

use super::class::{
    Access, Class, JavaType, Member, MemberRef, MethodType, Parsed, simple_name, source_name,
};
use super::classpath::is_jdk;
use super::{ClassPath, intrinsics, translate};

/// How far objects are followed from one parameter, and how many fields that may reach.
const MAX_OBJECT_DEPTH: usize = 8;
const MAX_FIELDS: usize = 1024;

/// The entry for `method`, which `owner` declares and `class` has.
pub fn build(
    classes: &mut ClassPath,
    class: &Class,
    owner: &Class,
    method: Member,
) -> Result<Function> {
    let (name, descriptor) = (owner.name_of(method), owner.descriptor_of(method));
    let (ty, names) = named_params(owner, method).map_err(|error| error.of(&owner.name))?;
    let at_method =
        |error: Diagnostic| error.with_frames(first_frame(owner, method).into_iter().collect());
    match ty.result {
        JavaType::Void => {}
        JavaType::Primitive(_) => {
            let message = format!("`{name}` returns `{}`, but a kernel has no result", ty.result);
            let error = Diagnostic::new(Code::UnsupportedSignature, message);
            return Err(at_method(error.with_hint("store the result in an array parameter")));
        }
        result => {
            let message = format!("the `{result}` that `{name}` returns escapes from the kernel");
            return Err(at_method(Diagnostic::new(Code::EscapingAllocation, message)));
        }
    }
    let mut func = Function::new(name);
    let b = Builder::new(&mut func, Block::ENTRY);
    let mut entry = Entry { b, classes, params: Vec::new(), enclosing: Vec::new(), fields: 0 };
    let mut args = Args::new();
    if !method.is_static() {
        args.push(entry.object(&class.name, "this").map_err(at_method)?);
    }
    for (&ty, name) in ty.params.iter().zip(&names) {
        args.push(entry.value(ty, name).map_err(at_method)?);
    }
    let callee = MemberRef { class: &owner.name, name, descriptor }.callee();
    entry.b.named(Op::Call, Type::VOID, &args, &callee);
    entry.b.ret(&[]);
    func.signature = Some(Signature::new(entry.params));
    Ok(func)
}

/// The method's name and parameters, as its source has them.
pub fn declaration(class: &Class, method: Member) -> Result<String> {
    let (ty, names) = named_params(class, method).map_err(|error| error.of(&class.name))?;
    let params: Vec<_> =
        ty.params.iter().zip(names).map(|(ty, name)| format!("{ty} {name}")).collect();
    Ok(format!("{}({})", class.name_of(method), params.join(", ")))
}

fn named_params(class: &Class, method: Member) -> Parsed<(MethodType<'_>, Vec<String>)> {
    let ty = MethodType::parse(class.descriptor_of(method))?;
    let (code, declared) = (class.code(method)?.unwrap_or_default(), class.declared_names(method)?);
    let mut slot = u16::from(!method.is_static());
    let mut names = Vec::with_capacity(ty.params.len());
    for (position, param) in ty.params.iter().enumerate() {
        let name = code.name(slot, 0).or(declared.get(position).copied().flatten());
        names.push(name.map_or_else(|| format!("arg{position}"), str::to_owned));
        slot += param.slots();
    }
    Ok((ty, names))
}

fn first_frame(class: &Class, method: Member) -> Option<Frame> {
    let code = class.code(method).ok()?;
    Some(Frame {
        file: class.source_file().ok()?,
        method: translate::method_name(class, method),
        line: code.as_ref().and_then(|code| code.line(0)),
        bytecode_index: code.map(|_| 0),
    })
}

struct Entry<'a> {
    b: Builder<'a>,
    classes: &'a mut ClassPath,
    params: Vec<Param>,
    /// The classes of the objects being flattened.
    enclosing: Vec<String>,
    fields: usize,
}

impl Entry<'_> {
    fn value(&mut self, ty: JavaType, name: &str) -> Result<Value> {
        if let Some(element) = ty.primitive_elements() {
            return Ok(self.array(element, name));
        }
        let class = match ty {
            JavaType::Primitive(element) => return Ok(self.scalar(element, name)),
            JavaType::Object(class) => class,
            _ => return Err(unsupported(ty, name, "flatten it into one array of numbers")),
        };
        if class == intrinsics::CONTEXT {
            if self.enclosing.is_empty() {
                self.params.push(Param { name: name.to_owned(), kind: ParamKind::Context });
            }
            Ok(self.existing(class))
        } else if let Some(element) = intrinsics::native_element(class) {
            let (object, array) = (self.existing(class), self.array(element, name));
            intrinsics::init_field(&mut self.b, object, intrinsics::ELEMENTS, array);
            Ok(object)
        } else if let Some(element) = intrinsics::boxed_element(class) {
            let value = self.scalar(element, name);
            Ok(intrinsics::new_box(&mut self.b, element, value))
        } else if is_jdk(class)
            || self.classes.class(class)?.access.intersects(Access::ABSTRACT | Access::ENUM)
        {
            Err(unsupported(ty, name, Code::UnsupportedSignature.hint()))
        } else {
            self.object(class, name)
        }
    }

    /// Adds the entry parameters for one parameter, and returns them.
    fn declare(&mut self, kind: ParamKind, name: &str) -> Args {
        self.params.push(Param { name: name.to_owned(), kind });
        let values: Args = kind.types().map(|ty| self.b.add_param(Block::ENTRY, ty)).collect();
        self.b[values[0]].name = Some(self.b.intern(name));
        values
    }

    fn scalar(&mut self, element: Element, name: &str) -> Value {
        let value = self.declare(ParamKind::Scalar(element), name)[0];
        translate::widen(&mut self.b, value, element)
    }

    fn array(&mut self, element: Element, name: &str) -> Value {
        let values = self.declare(ParamKind::Array(element), name);
        let (b, wide_length) = (&mut self.b, values[1]);
        let length = b.typed(Op::Trunc, Type::I32, &[wide_length]);
        b[wide_length].name = Some(b.intern(&[name, "_length"].concat()));
        b[wide_length].flags = Flags::NON_NEGATIVE;
        b[length].flags = Flags::NON_NEGATIVE;
        let view = ValueData::new(Op::ArrayView, Type::REF, &[values[0], length]);
        b.push(view.with_imm(Imm::Element(element.ty().scalar)))
    }

    fn existing(&mut self, class: &str) -> Value {
        let own_identity = self.b.int(Type::I32, 0);
        self.b.named(Op::Existing, Type::REF, &[own_identity], class)
    }

    fn object(&mut self, class: &str, name: &str) -> Result<Value> {
        if self.enclosing.len() == MAX_OBJECT_DEPTH || self.enclosing.iter().any(|c| c == class) {
            return Err(unsupported(
                JavaType::Object(class),
                name,
                "pass a linked structure as arrays",
            ));
        }
        let object = self.existing(class);
        let ancestry = self.classes.ancestry(class)?;
        self.enclosing.push(class.to_owned());
        for owner in ancestry.chain().iter().rev() {
            for &field in owner.fields.iter().filter(|field| !field.is_static()) {
                let (field, descriptor) = (owner.name_of(field), owner.descriptor_of(field));
                let ty = JavaType::parse(descriptor).map_err(|error| error.of(&owner.name))?;
                let path =
                    if name == "this" { field.to_owned() } else { format!("{name}_{field}") };
                let value = self.field(ty, &path)?;
                let field = MemberRef { class: &owner.name, name: field, descriptor }.field();
                intrinsics::init_field(&mut self.b, object, &field, value);
            }
        }
        self.enclosing.pop();
        Ok(object)
    }

    /// A field that cannot be passed matters only if the kernel reads it.
    fn field(&mut self, ty: JavaType, path: &str) -> Result<Value> {
        self.fields += 1;
        if self.fields > MAX_FIELDS {
            let class = source_name(simple_name(&self.enclosing[0]));
            let message = format!("a `{class}` parameter reaches more than {MAX_FIELDS} fields");
            return Err(Diagnostic::new(Code::InputTooLarge, message));
        }
        match self.value(ty, path) {
            Err(error)
                if matches!(error.code, Code::UnsupportedSignature | Code::ClassNotFound) =>
            {
                Ok(self.b.opaque(ty.ty(), &error))
            }
            result => result,
        }
    }
}

fn unsupported(ty: JavaType, name: &str, hint: &str) -> Diagnostic {
    let message = format!("parameter `{name}` is a `{ty}`, which cannot be passed to a kernel");
    Diagnostic::new(Code::UnsupportedSignature, message).with_hint(hint)
}
