//! Finds the static fields that are constant although they are not declared `final`.

use super::ClassPath;
use super::class::{self, Access, Class, Inst, Member, Parsed};

impl ClassPath {
    /// Whether nothing but one statement of the class initialiser can assign `field`. Only a
    /// private field can be shown to be so, since all the code that may name it is in its nest.
    pub(super) fn is_assigned_once(&mut self, owner: &Class, field: Member) -> bool {
        let mut look = || {
            let host = owner.nest_host().ok()?.unwrap_or(&owner.name);
            let host = self.class(host).ok()?;
            let mut count = assignments(&host, owner, field).ok()?;
            for name in host.nest_members().ok()? {
                count += assignments(&*self.class(name).ok()?, owner, field).ok()?;
            }
            Some(count)
        };
        field.access.contains(Access::PRIVATE) && look() == Some(1)
    }
}

/// How often `class` may assign `field`, where 2 stands for any greater number too.
fn assignments(class: &Class, owner: &Class, field: Member) -> Parsed<usize> {
    let mut count = 0;
    for &method in &class.methods {
        let Some(code) = class.code(method)? else { continue };
        let insts = class::decode(code.bytes)?;
        let is_initializer = class.name == owner.name && class.name_of(method) == "<clinit>";
        for (position, (pc, inst)) in insts.iter().enumerate() {
            if let Inst::PutStatic(index) = *inst
                && class.pool.member(index)?.name == owner.name_of(field)
            {
                let mut later_targets = insts[position..].iter().flat_map(|it| it.1.targets());
                count += if is_initializer && later_targets.all(|to| to > pc) { 1 } else { 2 };
            }
        }
    }
    Ok(count)
}
