//! Classes and values that come from a running JVM.
//!
//! From class files alone, an object is taken to be of its declared class, and a static field is a
//! constant only if no code on the class path changes it. A JVM can say what is really there, and
//! has no class path to search. So a kernel is compiled for the classes that its arguments have
//! now, and its static fields are arguments.

use rustc_hash::FxHashSet;

use super::ClassPath;
use super::class::{Access, JavaType};
use super::classpath::is_jdk;
use super::intrinsics::{atomic_element, boxed_element};
use super::statics::Declared;

/// A running Java program, which has a kernel's classes and the arguments of one call of it.
///
/// A *path* leads to a value. It starts with the number of an argument, among which `this` is the
/// first, or with a static field. Each further step is a field, after a semicolon:
/// `1;a/b/Scene.camera;a/b/Camera.fov`. A field is named with the class that declares it.
///
/// The compiled kernel suits all arguments for which each answer is the same.
pub trait Jvm: Send + Sync {
    /// The class file of a class such as `a/b/Outer$Inner`, if there is one.
    fn class_file(&self, class: &str) -> Option<Vec<u8>>;

    /// The class of the object at `path`, such as `a/b/Camera` or `[F`, unless that is null.
    fn class_at(&self, path: &str) -> Option<String>;

    /// The number at `path`, or the length of the array there. An integer, a `char` or a `boolean`
    /// is given as an `i64`. A `float`, a `double` or a `HalfFloat` is given as an `f64`'s bits.
    fn number_at(&self, path: &str) -> u64;
}

pub(super) struct Live {
    pub jvm: Box<dyn Jvm>,
    /// The fields that the kernel being compiled may assign, in objects that it is given. Each is
    /// a *cell*: an array of one element, so that the caller gets the new value.
    pub cells: FxHashSet<String>,
}

impl ClassPath {
    pub fn of_jvm(jvm: Box<dyn Jvm>) -> Self {
        let mut classes = ClassPath::default();
        classes.live = Some(Live { jvm, cells: FxHashSet::default() });
        classes
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    /// The bits that `element` has for the JVM's [number](Jvm::number_at) at `path`.
    pub fn live_bits(&self, path: &str, element: tc_ir::Element) -> Option<u64> {
        let (number, scalar) = (self.live.as_ref()?.jvm.number_at(path), element.ty().scalar);
        Some(match element.ty().is_float() {
            true => tc_ir::encode(scalar, f64::from_bits(number)),
            false => scalar.truncate(number),
        })
    }

    pub(super) fn is_cell(&self, field: &Declared) -> bool {
        let cells = self.live.as_ref().map(|live| &live.cells).filter(|it| !it.is_empty());
        cells.is_some_and(|cells| cells.contains(&field.as_ref().field()))
    }

    /// Whether the kernel gets the JVM's value of `field`. What cannot be passed, such as an enum's
    /// constant or a lambda, can still be compiled in if it is seen never to change.
    pub(super) fn is_read_from_jvm(&mut self, field: &Declared) -> bool {
        let Some(live) = self.live.as_ref().filter(|_| field.member.is_static()) else {
            return false;
        };
        let named = field.as_ref();
        if !field.member.access.contains(Access::FINAL) {
            return true;
        } else if named.descriptor.len() == 1 {
            return !matches!(field.class.constant_value(field.member), Ok(Some(_)));
        }
        let Some(class) = live.jvm.class_at(&named.field()) else { return true };
        if class.starts_with('[') {
            JavaType::parse(&class).ok().and_then(JavaType::primitive_elements).is_some()
        } else if is_jdk(&class) {
            atomic_element(&class).or(boxed_element(&class)).is_some()
        } else {
            matches!(self.find(&class), Ok(Some(class)) if !class.access.contains(Access::ENUM))
        }
    }
}
