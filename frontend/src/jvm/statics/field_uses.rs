//! The fields of objects that a kernel may read or assign.

use rustc_hash::FxHashSet;

use super::known_calls::is_of_a_runtime;
use crate::jvm::class::MemberRef;

/// Each field is named as `a/b/C.name`, with the class that declares it.
#[derive(Default)]
pub struct FieldUses {
    used: FxHashSet<String>,
    assigned_numbers: FxHashSet<String>,
    /// The classes whose constructors may run.
    constructed: FxHashSet<String>,
}

impl FieldUses {
    pub(super) fn note(&mut self, field: MemberRef, assigns: bool) {
        if assigns && field.descriptor.len() == 1 && !is_of_a_runtime(field.class) {
            self.assigned_numbers.insert(field.field());
        }
        self.used.insert(field.field());
    }

    pub(super) fn note_constructor(&mut self, class: &str) {
        self.constructed.insert(class.to_owned());
    }

    /// The code of the API and of other runtimes is not searched, so all their fields count.
    pub fn may_use(&self, field: &str) -> bool {
        is_of_a_runtime(field) || self.used.contains(field)
    }

    /// The assigned numbers of the classes of which the kernel makes no object itself. One that it
    /// made would have no array for them.
    pub fn cells(&self) -> FxHashSet<String> {
        let is_made = |field: &str| {
            field.split_once('.').is_some_and(|(class, _)| self.constructed.contains(class))
        };
        self.assigned_numbers.iter().filter(|field| !is_made(field)).cloned().collect()
    }
}
