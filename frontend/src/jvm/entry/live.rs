//! The entry of a kernel whose arguments lie in a [running JVM](crate::jvm::live).
//!
//! An object is flattened by the class that it really has, and only into the fields that the kernel
//! may use. Those two depend on each other: a field's class decides what a virtual call runs, and
//! that code uses more fields. So the entry is built again until it finds no new class.

use std::sync::Arc;

use tc_ir::{Code, Function, Result, Type, Value};

use super::{Entry, assemble, unsupported};
use crate::jvm::class::{Access, Class, JavaType, Member, MemberRef};
use crate::jvm::classpath::is_jdk;
use crate::jvm::hierarchy::Method;
use crate::jvm::statics::{self, FieldUses, Variable};
use crate::jvm::{ClassPath, intrinsics};

/// Where the flattening is.
pub struct Walk<'a> {
    /// The path of the value that is being flattened.
    pub path: String,
    pub uses: &'a FieldUses,
    /// The classes of the objects met so far.
    pub classes: &'a mut Vec<String>,
}

pub fn build(
    classes: &mut ClassPath,
    class: &Class,
    owner: &Arc<Class>,
    method: Member,
) -> Result<Function> {
    let (owner, method) = overriding(classes, owner, method)?;
    let mut given = Vec::new();
    loop {
        let reach = statics::live_reach(classes, (owner.clone(), method).into(), &given);
        classes.live.iter_mut().for_each(|live| live.cells = reach.fields.cells());
        let known = given.len();
        let walk = Walk { path: String::new(), uses: &reach.fields, classes: &mut given };
        let func = assemble(classes, class, &owner, method, &reach, Some(walk))?;
        if given.len() == known {
            return Ok(func);
        }
    }
}

/// What a call of `method` runs on the receiver that the JVM has.
fn overriding(
    classes: &mut ClassPath,
    owner: &Arc<Class>,
    method: Member,
) -> Result<(Arc<Class>, Member)> {
    let live = classes.live.as_ref().filter(|_| !method.is_static() && !method.is_private());
    if let Some(class) = live.and_then(|live| live.jvm.class_at("0")) {
        let (name, descriptor) = (owner.name_of(method), owner.descriptor_of(method));
        if let Method::Declared(owner, method) =
            classes.resolve_method(MemberRef { class: &class, name, descriptor })?
        {
            return Ok((owner, method));
        }
    }
    Ok((owner.clone(), method))
}

impl Entry<'_> {
    /// Says which argument or static field is flattened next.
    pub(super) fn start_at(&mut self, root: impl ToString) {
        self.walk.iter_mut().for_each(|walk| walk.path = root.to_string());
    }

    /// The reference at the present path, whose declared type is `ty`.
    pub(super) fn live_reference(&mut self, ty: JavaType, name: &str) -> Result<Value> {
        let (Some(live), Some(walk)) = (&self.classes.live, &mut self.walk) else {
            unreachable!("only a live entry asks")
        };
        if ty == JavaType::Object(intrinsics::CONTEXT) {
            return self.of_class(intrinsics::CONTEXT, name);
        }
        let Some(class) = live.jvm.class_at(&walk.path) else {
            return Ok(self.b.constant(Type::REF, 0));
        };
        if class.starts_with('[') {
            let ty = JavaType::parse(&class).map_err(|error| error.of(&class))?;
            let element = ty.primitive_elements().ok_or_else(|| {
                unsupported(ty, name, "flatten it into one array of numbers, or use a container")
            })?;
            return Ok(self.array(element, name));
        }
        // The atomics' methods are final, so a subclass behaves as they do.
        let atomic = ty.class().filter(|it| intrinsics::atomic_element(it).is_some());
        let class = atomic.unwrap_or(&class);
        if !intrinsics::is_built_in(class) && !walk.classes.iter().any(|known| known == class) {
            walk.classes.push(class.to_owned());
        }
        // The JDK's interfaces have classes in other packages than `java`, and lambdas.
        let is_own = intrinsics::is_built_in(class) || self.classes.find(class)?.is_some();
        if ty.class().is_some_and(|it| is_jdk(it) && it != "java/lang/Object") && !is_own {
            return Err(unsupported(ty, name, Code::UnsupportedSignature.hint()));
        }
        self.of_class(class, name)
    }

    /// A field of the object at the present path.
    pub(super) fn live_field(
        &mut self,
        field: MemberRef,
        ty: JavaType,
        name: &str,
    ) -> Result<Value> {
        let (walk, step) = (self.walk.as_mut().expect("only a live entry asks"), field.field());
        if !walk.uses.may_use(&step) {
            let error = unsupported(ty, name, Code::Internal.hint());
            return Ok(self.b.opaque(ty.ty(), &error));
        }
        let length = walk.path.len();
        walk.path.extend([";", &step]);
        let is_cell = self.classes.live.as_ref().is_some_and(|live| live.cells.contains(&step));
        let value = match ty {
            JavaType::Primitive(element) if is_cell => Ok(self.cell(element, name)),
            _ => self.field(ty, name),
        };
        self.walk.iter_mut().for_each(|walk| walk.path.truncate(length));
        value
    }

    /// The value of a static number that can never change again.
    pub(super) fn live_constant(&mut self, variable: &Variable, ty: JavaType) -> Option<Value> {
        let JavaType::Primitive(element) = ty else { return None };
        let is_final = variable.field.member.access.contains(Access::FINAL);
        let path = &self.walk.as_ref().filter(|_| is_final)?.path;
        let bits = self.classes.live_bits(path, element)?;
        Some(self.b.constant(element.ty(), bits))
    }
}
