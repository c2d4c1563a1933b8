//! A kernel's entry: it takes flat parameters, makes Java values of them and calls the method.
//!
//! An object parameter, `this` included, is flattened into a parameter for each field, those of
//! the superclass first. A [container](super::containers) or an array of arrays is one array,
//! followed by the extents of its axes.
//!
//! The [static variables](super::statics) that it uses follow its own parameters. An `init_static`
//! tells the linker of each.

mod live;

use std::sync::Arc;

use tc_ir::{
    Args, Axes, Block, Builder, CalleeKind, Code, Diagnostic, Element, Execution, Flags, Frame,
    Function, Imm, Model, Op, Param, ParamKind, Result, Signature, Type, Value, ValueData,
};

use super::class::{
    Access, Class, JavaType, Member, MemberRef, MethodType, Parsed, simple_name, source_name,
};
use super::classpath::is_jdk;
use super::containers::{Assembly, Container, STORAGE};
use super::intrinsics::packed;
use super::statics::{self, Reach, Variable};
use super::{ClassPath, intrinsics, translate};

/// How far objects are followed from one parameter, and how many fields that may reach.
const MAX_OBJECT_DEPTH: usize = 8;
const MAX_FIELDS: usize = 1024;

/// The axes of an array of arrays, which has at most this many.
const AXES: [&str; 4] = ["rows", "columns", "depth", "layers"];

/// The entry for `method`, which `owner` declares and `class` has.
pub fn build(
    classes: &mut ClassPath,
    class: &Class,
    owner: &Arc<Class>,
    method: Member,
) -> Result<Function> {
    if classes.is_live() {
        return live::build(classes, class, owner, method);
    }
    let reach = statics::reach(classes, class, (owner.clone(), method).into());
    assemble(classes, class, owner, method, &reach, None)
}

fn assemble(
    classes: &mut ClassPath,
    class: &Class,
    owner: &Class,
    method: Member,
    reach: &Reach,
    walk: Option<live::Walk>,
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
    let (signature, enclosing) = Default::default();
    let mut entry = Entry { b, classes, signature, enclosing, fields: 0, walk };
    let mut args = Args::new();
    if !method.is_static() {
        entry.start_at(0);
        let receiver = match entry.walk {
            Some(_) => entry.value(JavaType::Object(&class.name), "this"),
            None => entry.object(&class.name, "this"),
        };
        args.push(receiver.map_err(at_method)?);
    }
    for (&ty, name) in ty.params.iter().zip(&names) {
        entry.start_at(args.len());
        args.push(entry.value(ty, name).map_err(at_method)?);
    }
    for variable in &reach.variables {
        entry.variable(variable).map_err(at_method)?;
    }
    entry.signature.execution = Execution::of(model(&entry.signature, reach));
    let callee = MemberRef { class: &owner.name, name, descriptor }.callee();
    entry.b.call(CalleeKind::Function, &callee, Type::VOID, &args);
    entry.b.ret(&[]);
    func.signature = Some(Signature { declared: names, ..entry.signature });
    Ok(func)
}

/// A kernel that takes a `KernelContext` runs per item, unless it never uses one and has a marked
/// loop to take its range from.
fn model(signature: &Signature, reach: &Reach) -> Model {
    let takes_context = signature.params.iter().any(|param| param.kind == ParamKind::Context);
    match reach.uses_context || takes_context && !reach.has_marked_loop() {
        true => Model::Items,
        false => Model::Loops,
    }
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

pub fn first_frame(class: &Class, method: Member) -> Option<Frame> {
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
    signature: Signature,
    /// The classes of the objects being flattened.
    enclosing: Vec<String>,
    fields: usize,
    /// Present if the arguments lie in a running JVM.
    walk: Option<live::Walk<'a>>,
}

impl Entry<'_> {
    fn value(&mut self, ty: JavaType, name: &str) -> Result<Value> {
        match ty {
            JavaType::Primitive(element) => Ok(self.scalar(element, name)),
            _ if self.walk.is_some() => self.live_reference(ty, name),
            JavaType::Object(class) => self.of_class(class, name),
            JavaType::Array(elements) => self.any_array(elements, name).ok_or_else(|| {
                unsupported(ty, name, "flatten it into one array of numbers, or use a container")
            }),
            JavaType::Void => unreachable!("no parameter or field is void"),
        }
    }

    fn variable(&mut self, variable: &Variable) -> Result<()> {
        let field = variable.field.as_ref();
        let ty = JavaType::parse(field.descriptor).map_err(|error| error.of(field.class))?;
        let mut name = field.name.to_owned();
        while self.signature.params.iter().any(|param| param.name == name) {
            name = format!("{}_{name}", simple_name(field.class));
        }
        self.start_at(field.field());
        let constant = self.live_constant(variable, ty);
        let value = match ty {
            JavaType::Primitive(_) if constant.is_some() => constant.expect("it is there"),
            JavaType::Primitive(element) if variable.is_assigned => self.cell(element, &name),
            JavaType::Primitive(element) => self.declare(ParamKind::Scalar(element), &name)[0],
            JavaType::Object(intrinsics::CONTEXT) => {
                intrinsics::existing(&mut self.b, intrinsics::CONTEXT)
            }
            _ => self.variable_reference(variable, ty, &name)?,
        };
        self.b.named(Op::InitStatic, Type::VOID, &[value], &field.field());
        Ok(())
    }

    /// A number that the kernel assigns. The caller has to get the new value, so it lies in an array.
    fn cell(&mut self, element: Element, name: &str) -> Value {
        self.add_shape(Axes { array: 0, extents: &[], fixed: vec![1], is_single: true });
        let (array, first) = (self.array(element, name), self.b.int(Type::I32, 0));
        translate::arrays::check_index(&mut self.b, array, first);
        array
    }

    /// One that cannot be passed matters only if the kernel reads it.
    fn variable_reference(
        &mut self,
        variable: &Variable,
        ty: JavaType,
        name: &str,
    ) -> Result<Value> {
        let declared = ty.class().filter(|_| self.walk.is_none());
        let class = declared.and_then(|class| self.classes.find(class).ok()?);
        let is_alone = |classes: &mut ClassPath, class| {
            classes.descendants(&class).is_ok_and(|it| it.is_empty())
        };
        let obstacle = if class.is_some_and(|class| !is_alone(self.classes, class)) {
            format!("a `{ty}` may be of several classes")
        } else {
            match self.value(ty, name) {
                Err(error)
                    if matches!(error.code, Code::UnsupportedSignature | Code::ClassNotFound) =>
                {
                    format!("a `{ty}` cannot be an argument")
                }
                result => return result,
            }
        };
        Ok(self.b.opaque(Type::REF, &variable.change.refusal(&variable.field, &obstacle)))
    }

    fn of_class(&mut self, class: &str, name: &str) -> Result<Value> {
        if class == intrinsics::CONTEXT {
            if self.enclosing.is_empty() {
                self.add_param(ParamKind::Context, name);
            }
            return Ok(intrinsics::existing(&mut self.b, class));
        }
        if let Some(element) = intrinsics::atomic_element(class) {
            self.add_shape(Axes { array: 0, extents: &[], fixed: vec![1], is_single: true });
            return Ok(self.array_holder(class, element, name));
        }
        if let Some(element) = intrinsics::native_element(class) {
            return Ok(self.array_holder(class, element, name));
        }
        if let Some(element) = intrinsics::boxed_element(class) {
            let value = self.scalar(element, name);
            return Ok(intrinsics::new_box(&mut self.b, element, value));
        }
        if class == packed::HALF {
            let half = self.declare(ParamKind::Scalar(Element::F16), name)[0];
            let bits = self.b.typed(Op::Bitcast, Type::I16, &[half]);
            let bits = self.b.resize(bits, Type::I32);
            return Ok(packed::new_half(&mut self.b, bits));
        }
        let loaded = (!is_jdk(class)).then(|| self.classes.class(class)).transpose()?;
        match loaded.filter(|it| !it.access.intersects(Access::ABSTRACT | Access::ENUM)) {
            // A JVM's container is whole, so its own fields do.
            Some(loaded) => match Container::of(&loaded).filter(|_| self.walk.is_none()) {
                Some(container) => self.container(&loaded, container, name),
                None => self.object(class, name),
            },
            None => {
                Err(unsupported(JavaType::Object(class), name, Code::UnsupportedSignature.hint()))
            }
        }
    }

    /// `elements` is a descriptor.
    fn any_array(&mut self, elements: &str, name: &str) -> Option<Value> {
        if let Ok(JavaType::Object(class)) = JavaType::parse(elements) {
            let numbers = self.array(packed::value_element(class)?, name);
            let length = translate::arrays::length(&mut self.b, numbers);
            return Some(packed::of_values(&mut self.b, class, numbers, length));
        }
        let (depth, element) = packed::nesting(elements)?;
        if depth == 0 {
            return Some(self.array(element, name));
        }
        let shape =
            Axes { array: 0, extents: AXES.get(..=depth)?, fixed: vec![], is_single: false };
        let axes = self.add_shape(shape);
        let buffer = self.buffer(element, name);
        let extents = self.extents(axes, name);
        Some(packed::of_rows(&mut self.b, elements, buffer, &extents))
    }

    fn container(&mut self, class: &Class, container: Container, name: &str) -> Result<Value> {
        let Container { shape, assembly, storage, element, constructor } = container;
        let lanes = shape.fixed.last().map_or(1, |&lanes| i64::from(lanes));
        let axes = self.add_shape(shape);
        let numbers = match storage.class() {
            Some(native) => self.array_holder(native, element, name),
            None => self.array(element, name),
        };
        let mut extents = self.extents(axes, name);
        let b = &mut self.b;
        let object = intrinsics::existing(b, &class.name);
        let member = |name, descriptor| MemberRef { class: &class.name, name, descriptor };
        match assembly {
            Assembly::Field => {
                intrinsics::init_field(b, object, &member(STORAGE, "").field(), numbers);
                return Ok(object);
            }
            Assembly::Count => {
                let array =
                    intrinsics::elements_of(b, storage, numbers).expect("it has an element");
                let length = translate::arrays::length(b, array);
                let count = if lanes > 1 { b.op_int(Op::Sdiv, length, lanes) } else { length };
                b[count].flags = Flags::NON_NEGATIVE;
                extents.push(count);
            }
            Assembly::ReversedExtents => extents.reverse(),
            Assembly::Extents => {}
        }
        // A constructor may assign fields, which is refused for a parameter, so it makes a model.
        let model = b.named(Op::New, Type::REF, &[], &class.name);
        let args = [&[model], &extents[..], &[numbers]].concat();
        b.call(CalleeKind::Function, &member("<init>", &constructor).callee(), Type::VOID, &args);
        self.fill(object, &class.name, |entry, field, ty| {
            Ok(entry.b.named(Op::GetField, ty.ty(), &[model], &field.field()))
        })
    }

    /// Gives each field of `object` what `value` makes for it, those of the superclass first.
    fn fill(
        &mut self,
        object: Value,
        class: &str,
        mut value: impl FnMut(&mut Self, MemberRef, JavaType) -> Result<Value>,
    ) -> Result<Value> {
        for owner in self.classes.ancestry(class)?.chain().iter().rev() {
            for &field in owner.fields.iter().filter(|field| !field.is_static()) {
                let (name, descriptor) = (owner.name_of(field), owner.descriptor_of(field));
                let ty = JavaType::parse(descriptor).map_err(|error| error.of(&owner.name))?;
                let field = MemberRef { class: &owner.name, name, descriptor };
                let value = value(self, field, ty)?;
                intrinsics::init_field(&mut self.b, object, &field.field(), value);
            }
        }
        Ok(object)
    }

    /// Gives the next parameter a shape, and returns the axes that need an extent.
    fn add_shape(&mut self, shape: Axes) -> &'static [&'static str] {
        let axes = shape.extents;
        self.signature.shapes.push(Axes { array: self.signature.params.len(), ..shape });
        axes
    }

    fn extents(&mut self, axes: &[&str], name: &str) -> Vec<Value> {
        axes.iter().map(|axis| self.scalar(Element::I32, &format!("{name}_{axis}"))).collect()
    }

    fn add_param(&mut self, kind: ParamKind, name: &str) {
        self.signature.params.push(Param { name: name.to_owned(), kind });
        self.signature.paths.extend(self.walk.as_ref().map(|walk| walk.path.clone()));
    }

    /// Adds the entry parameters for one parameter, and returns them.
    fn declare(&mut self, kind: ParamKind, name: &str) -> Args {
        self.add_param(kind, name);
        let values: Args = kind.types().map(|ty| self.b.add_param(Block::ENTRY, ty)).collect();
        self.b[values[0]].name = Some(self.b.intern(name));
        values
    }

    fn scalar(&mut self, element: Element, name: &str) -> Value {
        let value = self.declare(ParamKind::Scalar(element), name)[0];
        translate::widen(&mut self.b, value, element)
    }

    /// An array parameter's pointer, and its length as an `i64`.
    fn buffer(&mut self, element: Element, name: &str) -> [Value; 2] {
        let values = self.declare(ParamKind::Array(element), name);
        self.b[values[1]].name = Some(self.b.intern(&[name, "_length"].concat()));
        self.b[values[1]].flags = Flags::NON_NEGATIVE;
        [values[0], values[1]]
    }

    /// An object whose one field is an array.
    fn array_holder(&mut self, class: &str, element: Element, name: &str) -> Value {
        let (object, array) = (intrinsics::existing(&mut self.b, class), self.array(element, name));
        intrinsics::init_field(&mut self.b, object, intrinsics::ELEMENTS, array);
        object
    }

    fn array(&mut self, element: Element, name: &str) -> Value {
        let ([pointer, wide_length], b) = (self.buffer(element, name), &mut self.b);
        let length = b.typed(Op::Trunc, Type::I32, &[wide_length]);
        b[length].flags = Flags::NON_NEGATIVE;
        let view = ValueData::new(Op::ArrayView, Type::REF, &[pointer, length]);
        b.push(view.with_imm(Imm::Element(element.ty().scalar)))
    }

    fn object(&mut self, class: &str, name: &str) -> Result<Value> {
        if self.enclosing.len() == MAX_OBJECT_DEPTH || self.enclosing.iter().any(|c| c == class) {
            return Err(unsupported(
                JavaType::Object(class),
                name,
                "pass a linked structure as arrays",
            ));
        }
        let object = intrinsics::existing(&mut self.b, class);
        self.enclosing.push(class.to_owned());
        let filled = self.fill(object, class, |entry, field, ty| {
            let name = match name {
                "this" => field.name.to_owned(),
                _ => format!("{name}_{}", field.name),
            };
            match entry.walk {
                Some(_) => entry.live_field(field, ty, &name),
                None => entry.field(ty, &name),
            }
        });
        self.enclosing.pop();
        filled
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
