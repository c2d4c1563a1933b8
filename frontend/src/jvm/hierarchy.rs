//! Inheritance: which class declares a member, and which classes descend from which.

use std::sync::Arc;

use tc_ir::{Code, Diagnostic, Result};

use super::ClassPath;
use super::class::{Access, Class, Member, MemberRef, source_name};
use super::classpath::{is_jdk, not_found};
use super::intrinsics;

/// Also ends the search in a corrupt hierarchy.
const MAX_ANCESTORS: usize = 1024;

/// A class and everything above it.
#[derive(Default)]
pub struct Ancestry {
    /// The class, its superclasses in order, and then their interfaces.
    classes: Vec<Arc<Class>>,
    /// How many of `classes` are the class and its superclasses.
    chain: usize,
    /// The ancestors that could not be loaded, in the same order. Mostly the JDK's.
    unloaded: Vec<String>,
}

impl Ancestry {
    pub fn chain(&self) -> &[Arc<Class>] {
        &self.classes[..self.chain]
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.classes
            .iter()
            .map(|class| class.name.as_str())
            .chain(self.unloaded.iter().map(|s| &**s))
    }

    fn first_missing(&self) -> Option<Diagnostic> {
        self.unloaded.iter().find(|name| !is_jdk(name)).map(|name| not_found(name))
    }

    fn lacks(&self, kind: &str, member: MemberRef) -> Diagnostic {
        self.first_missing().unwrap_or_else(|| {
            let MemberRef { class, name, descriptor } = member;
            let message =
                format!("`{}` has no {kind} `{name}` of type {descriptor}", source_name(class));
            Diagnostic::new(Code::MemberNotFound, message)
        })
    }
}

pub enum Method {
    Declared(Arc<Class>, Member),
    /// tc provides it for the named class.
    Intrinsic(String),
}

impl ClassPath {
    pub(super) fn ancestry(&mut self, name: &str) -> Result<Ancestry> {
        let mut ancestry = Ancestry::default();
        let mut next = Some(name.to_owned());
        while let Some(name) = next {
            next = self.add_ancestor(&mut ancestry, &name)?.and_then(|c| c.superclass.clone());
        }
        ancestry.chain = ancestry.classes.len();
        let mut position = 0;
        while let Some(class) = ancestry.classes.get(position).cloned() {
            for interface in &class.interfaces {
                if !ancestry.names().any(|known| known == interface) {
                    self.add_ancestor(&mut ancestry, interface)?;
                }
            }
            position += 1;
        }
        Ok(ancestry)
    }

    fn add_ancestor(&mut self, ancestry: &mut Ancestry, name: &str) -> Result<Option<Arc<Class>>> {
        if ancestry.classes.len() + ancestry.unloaded.len() == MAX_ANCESTORS {
            let message = format!("`{}` is its own ancestor, or has too many", source_name(name));
            return Err(Diagnostic::new(Code::MalformedClass, message));
        }
        let class = self.find(name)?;
        match &class {
            Some(class) => ancestry.classes.push(class.clone()),
            None => ancestry.unloaded.push(name.to_owned()),
        }
        Ok(class)
    }

    /// The class that declares a field, and the field.
    pub(super) fn resolve_field(&mut self, field: MemberRef) -> Result<(Arc<Class>, Member)> {
        let declared = |class: &Arc<Class>| {
            class.field(field.name, field.descriptor).map(|member| (class.clone(), member))
        };
        if is_jdk(field.class) {
            return Err(not_provided(field));
        }
        if let Some(found) = declared(&self.class(field.class)?) {
            return Ok(found);
        }
        // A class's interfaces come before its superclass, but javac refuses such a clash.
        let ancestry = self.ancestry(field.class)?;
        ancestry.classes.iter().find_map(declared).ok_or_else(|| ancestry.lacks("field", field))
    }

    /// The method that an object of exactly `method.class` runs, or that a static call means.
    pub(super) fn resolve_method(&mut self, method: MemberRef) -> Result<Method> {
        if intrinsics::find(method).is_some() {
            return Ok(Method::Intrinsic(method.class.to_owned()));
        }
        if is_jdk(method.class) {
            return Err(not_provided(method));
        }
        let declared = |class: &Arc<Class>| {
            class.method(method.name, method.descriptor).map(|member| (class.clone(), member))
        };
        if let Some((class, member)) = declared(&self.class(method.class)?) {
            return Ok(Method::Declared(class, member));
        }
        let ancestry = self.ancestry(method.class)?;
        for class in ancestry.chain() {
            if intrinsics::find(MemberRef { class: &class.name, ..method }).is_some() {
                return Ok(Method::Intrinsic(class.name.clone()));
            } else if let Some((class, member)) = declared(class) {
                return Ok(Method::Declared(class, member));
            }
        }
        let top = ancestry.chain().last().and_then(|class| class.superclass.as_deref());
        let inherited = MemberRef { class: top.unwrap_or(method.class), ..method };
        if intrinsics::find(inherited).is_some() {
            return Ok(Method::Intrinsic(inherited.class.to_owned()));
        } else if !is_jdk(inherited.class) {
            return Err(ancestry.lacks("method", method));
        }
        let mut best: Option<(Arc<Class>, Member)> = None;
        for (interface, member) in ancestry.classes[ancestry.chain..].iter().filter_map(declared) {
            let wins = match &best {
                _ if member.access.intersects(Access::STATIC | Access::PRIVATE) => false,
                Some((other, _)) => self.descends(&interface.name, &other.name)?,
                None => true,
            };
            if wins {
                best = Some((interface, member));
            }
        }
        match best {
            Some((class, member)) => Ok(Method::Declared(class, member)),
            None if ancestry.unloaded == ["java/lang/Object"] && !is_object_method(method.name) => {
                Err(ancestry.lacks("method", method))
            }
            None => Err(ancestry.first_missing().unwrap_or_else(|| not_provided(method))),
        }
    }

    pub(super) fn descends(&mut self, class: &str, ancestor: &str) -> Result<bool> {
        if class == ancestor || ancestor == "java/lang/Object" {
            return Ok(true);
        }
        let ancestry = self.ancestry(class)?;
        if ancestry.names().any(|name| name == ancestor) {
            return Ok(true);
        }
        // What is above a class of the JDK is unknown, but is also of the JDK, and is no box.
        let hides = |name: &&String| *name != "java/lang/Object";
        let may_be_hidden = is_jdk(ancestor) && intrinsics::boxed_element(ancestor).is_none();
        match (ancestry.first_missing(), ancestry.unloaded.iter().find(hides)) {
            (Some(missing), _) => Err(missing),
            (None, Some(name)) if may_be_hidden => {
                let (name, ancestor) = (source_name(name), source_name(ancestor));
                let message = format!("tc cannot tell whether a `{name}` is a `{ancestor}`");
                Err(Diagnostic::new(Code::UnsupportedJava, message))
            }
            (None, _) => Ok(false),
        }
    }
}

fn is_object_method(name: &str) -> bool {
    ["clone", "equals", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait"]
        .contains(&name)
}

fn not_provided(member: MemberRef) -> Diagnostic {
    let name = format!("{}.{}", source_name(member.class), member.name);
    let message = format!("`{name}` is native or JDK code, which a kernel cannot use");
    let error = Diagnostic::new(Code::NativeCall, message);
    if member.class == "java/lang/StrictMath" {
        error.with_hint("call java.lang.Math, which allows each device its own last bit")
    } else {
        error
    }
}
