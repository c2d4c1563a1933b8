//! Finds a kernel by the names that a user types.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Function, Result, Signature};

use super::class::{Access, Class, Member, source_name};
use super::suggestions::no_such_method;
use super::{ClassPath, entry};

/// A method that can be compiled as a kernel, going by its signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    pub name: String,
    /// Such as `(F[F[F)V`.
    pub descriptor: String,
    /// Whether it takes the descriptor to name this method.
    pub is_overloaded: bool,
    /// Such as `saxpy(float a, float[] x, float[] y)`.
    pub declaration: String,
    pub signature: Signature,
}

impl ClassPath {
    /// The function to link for a kernel.
    ///
    /// `class` is written `a.b.Outer.Inner`, `a.b.Outer$Inner` or `a/b/Outer$Inner`. `method` may
    /// end in a descriptor.
    pub fn kernel(&mut self, class: &str, method: &str) -> Result<Function> {
        let class = self.named_class(class)?;
        let (owner, method) = self.named_method(&class, method)?;
        entry::build(self, &class, &owner, method)
    }

    /// The kernels that `class` declares, in the order of its class file.
    pub fn kernels(&mut self, class: &str) -> Result<Vec<KernelInfo>> {
        let class = self.named_class(class)?;
        let mut overloads = FxHashMap::<&str, usize>::default();
        plain_methods(&class)
            .for_each(|method| *overloads.entry(class.name_of(method)).or_default() += 1);
        let mut kernels = Vec::new();
        for method in plain_methods(&class) {
            if method.access.intersects(Access::NATIVE | Access::ABSTRACT) {
                continue;
            }
            match entry::build(self, &class, &class, method) {
                Ok(entry) => kernels.push(KernelInfo {
                    name: class.name_of(method).to_owned(),
                    descriptor: class.descriptor_of(method).to_owned(),
                    is_overloaded: overloads[class.name_of(method)] > 1,
                    declaration: entry::declaration(&class, method)?,
                    signature: entry.signature.unwrap_or_default(),
                }),
                Err(error) if error.code == Code::MalformedClass => return Err(error),
                Err(_) => {}
            }
        }
        Ok(kernels)
    }

    pub(super) fn named_class(&mut self, written: &str) -> Result<Arc<Class>> {
        let internal = written.replace('.', "/");
        let mut name = internal.clone();
        loop {
            if let Some(class) = self.find(&name)? {
                return Ok(class);
            }
            // The last dot may lead to a nested class.
            let Some(slash) = name.rfind('/') else { return Err(self.no_such_class(&internal)) };
            name.replace_range(slash..=slash, "$");
        }
    }

    /// The class that declares the method, and the method.
    pub(super) fn named_method(
        &mut self,
        class: &Arc<Class>,
        written: &str,
    ) -> Result<(Arc<Class>, Member)> {
        let (name, descriptor) = written.split_at(written.find('(').unwrap_or(written.len()));
        // A JVM calls a generic interface's method through its bridge.
        let takes_bridges = self.is_live() && descriptor.contains(')');
        let overloads = |owner: &Class| -> Vec<Member> {
            let fits = |&method: &Member| {
                owner.name_of(method) == name && owner.descriptor_of(method).starts_with(descriptor)
            };
            owner
                .methods
                .iter()
                .copied()
                .filter(fits)
                .filter(|&m| takes_bridges || is_plain(owner, m))
                .collect()
        };
        let (mut owner, mut found) = (class.clone(), overloads(class));
        if found.is_empty() {
            let ancestry = self.ancestry(&class.name)?;
            let mut inherited =
                ancestry.chain().iter().map(|above| (above.clone(), overloads(above)));
            (owner, found) = inherited
                .find(|(_, found)| !found.is_empty())
                .ok_or_else(|| no_such_method(class, name, written))?;
        }
        if let [only] = found[..] {
            return Ok((owner, only));
        }
        let message =
            format!("`{}` has {} methods named `{name}`", source_name(&owner.name), found.len());
        let choices: Vec<_> =
            found.iter().map(|&m| format!("'{}'", with_descriptor(&owner, m))).collect();
        let hint = format!("name one with its descriptor: {}", choices.join(", "));
        Err(Diagnostic::new(Code::AmbiguousMethod, message).with_hint(hint))
    }
}

/// Neither a constructor, an initialiser nor a bridge that javac added.
fn is_plain(class: &Class, method: Member) -> bool {
    !method.access.contains(Access::BRIDGE) && !class.name_of(method).starts_with('<')
}

pub fn plain_methods(class: &Class) -> impl Iterator<Item = Member> {
    class.methods.iter().copied().filter(|&method| is_plain(class, method))
}

pub fn with_descriptor(class: &Class, method: Member) -> String {
    [class.name_of(method), class.descriptor_of(method)].concat()
}
