//! Which static fields are constants, and which are *variables*.
//!
//! A constant has the value that its class's initialiser gives it, and is compiled in. A variable
//! is one that other code may assign, or in whose arrays and objects it may write ([`writes`]).
//! Each variable that a kernel may use ([`reach`]) becomes an argument.
//!
//! "Other code" is all that is on the class path. Only the classes that can name a field are
//! searched ([`users`]), and only when a kernel uses that field.

mod field_uses;
mod flow;
mod known_calls;
mod reach;
mod sharing;
mod sources;
mod users;
mod writes;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic};

use super::ClassPath;
use super::class::{Access, Class, Malformed, Member, MemberRef, source_name};
use super::intrinsics::API_PACKAGE;
pub use field_uses::FieldUses;
pub use reach::{Reach, Variable, live_reach, reach};

/// A field or a method, with the class that declares it.
#[derive(Clone)]
pub struct Declared {
    pub class: Arc<Class>,
    pub member: Member,
}

/// Why a field is no constant; it completes "the field is not constant, since".
#[derive(Clone)]
pub struct Changed(String);

type Unchanged<T = ()> = Result<T, Changed>;

/// What is known so far of each field.
pub type Verdicts = FxHashMap<Declared, Option<Changed>>;

impl ClassPath {
    /// Why a static field is a variable, if it is one. For a field of an object, this is about all
    /// the objects of its class, once they are constructed.
    pub(super) fn change_of(&mut self, field: &Declared) -> Option<Changed> {
        if field.is_trusted() {
            return None;
        }
        if let Some(known) = self.verdicts.get(field) {
            return known.clone();
        }
        let verdict = match self.is_read_from_jvm(field) {
            true => Some(Changed("it belongs to a running program".into())),
            false => writes::search(self, field).err(),
        };
        self.verdicts.insert(field.clone(), verdict.clone());
        verdict
    }
}

impl Declared {
    pub fn as_ref(&self) -> MemberRef<'_> {
        let Declared { class, member } = self;
        let (name, descriptor) = (class.name_of(*member), class.descriptor_of(*member));
        MemberRef { class: &class.name, name, descriptor }
    }

    /// Compilers and the API change none of their own fields.
    fn is_trusted(&self) -> bool {
        self.member.access.contains(Access::SYNTHETIC) || self.class.name.starts_with(API_PACKAGE)
    }

    /// As messages call it.
    pub fn describe(&self) -> String {
        format!("`{}`", source_name(&self.as_ref().field()))
    }
}

impl From<(Arc<Class>, Member)> for Declared {
    fn from((class, member): (Arc<Class>, Member)) -> Self {
        Declared { class, member }
    }
}

impl PartialEq for Declared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.class, &other.class) && self.member == other.member
    }
}

impl Eq for Declared {}

impl Hash for Declared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.class), self.member).hash(state);
    }
}

impl Changed {
    fn by(method: &Declared, deed: &str) -> Self {
        Changed(format!("{} {deed}", method.describe()))
    }

    /// For a variable that cannot be an argument, because of `obstacle`.
    pub fn refusal(&self, field: &Declared, obstacle: &str) -> Diagnostic {
        let message =
            format!("{} is not constant, since {}, and {obstacle}", field.describe(), self.0);
        Diagnostic::new(Code::StaticField, message)
            .with_hint("pass the numbers that the kernel needs as parameters")
    }
}

impl From<Diagnostic> for Changed {
    fn from(error: Diagnostic) -> Self {
        Changed(format!("tc cannot follow its uses: {}", error.message))
    }
}

impl From<Malformed> for Changed {
    fn from(error: Malformed) -> Self {
        error.of("a class that uses it").into()
    }
}
