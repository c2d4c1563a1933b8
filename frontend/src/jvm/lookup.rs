//! Finds a kernel by the names that a user types, and says what they may have meant.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Function, Result, Signature};

use super::class::{Access, Class, Member, simple_name, source_name};
use super::classpath::not_found;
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

    fn no_such_class(&mut self, name: &str) -> Diagnostic {
        let (absent, all_absent) = self.absent_roots();
        let absent = absent.first().map(|path| format!("`{}` does not exist", path.display()));
        if let Some(absent) = absent.as_ref().filter(|_| all_absent) {
            return Diagnostic::new(Code::UnreadableFile, format!("the class path entry {absent}"));
        }
        let wanted = name.strip_suffix("/class").or(name.strip_suffix("/java")).unwrap_or(name);
        let last_part = |class: &str| simple_name(&class.replace('$', "/")).to_owned();
        let near = self.survey().into_iter().filter_map(|class| {
            let whole = distance(wanted, &class.replace('$', "/"), simple_name(wanted).len());
            let wanted = last_part(wanted);
            let unqualified = || distance(&wanted, &last_part(&class), wanted.len()).map(|d| d + 2);
            Some((whole.or_else(unqualified)?, class))
        });
        let near: Vec<(usize, String)> = near.collect();
        if let Some((_, path)) = near.iter().min()
            && let Some(declared) = self.declared_name(path).filter(|declared| declared != path)
        {
            return not_found(name).with_hint(format!(
                "`{path}.class` holds `{}`: give --cp the folder or jar that has `{declared}.class` at its top",
                source_name(&declared)
            ));
        }
        let near = near.into_iter().map(|(edits, class)| (edits, source_name(&class)));
        match (did_you_mean(near.collect()), absent) {
            (Some(hint), _) => not_found(name).with_hint(hint),
            (None, Some(absent)) => {
                not_found(name).with_hint(format!("on the class path, {absent}"))
            }
            (None, None) => not_found(name),
        }
    }

    /// The class that declares the method, and the method.
    pub(super) fn named_method(
        &mut self,
        class: &Arc<Class>,
        written: &str,
    ) -> Result<(Arc<Class>, Member)> {
        let (name, descriptor) = written.split_at(written.find('(').unwrap_or(written.len()));
        let overloads = |owner: &Class| -> Vec<Member> {
            let fits = |&method: &Member| {
                owner.name_of(method) == name && owner.descriptor_of(method).starts_with(descriptor)
            };
            owner.methods.iter().copied().filter(fits).filter(|&m| is_plain(owner, m)).collect()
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

fn plain_methods(class: &Class) -> impl Iterator<Item = Member> {
    class.methods.iter().copied().filter(|&method| is_plain(class, method))
}

fn with_descriptor(class: &Class, method: Member) -> String {
    [class.name_of(method), class.descriptor_of(method)].concat()
}

fn no_such_method(class: &Class, name: &str, written: &str) -> Diagnostic {
    let near = plain_methods(class).filter_map(|method| match class.name_of(method) {
        same if same == name => Some((0, with_descriptor(class, method))),
        other => {
            let extends = || (!name.is_empty() && other.starts_with(name)).then_some(other.len());
            Some((distance(name, other, name.len()).or_else(extends)?, other.to_owned()))
        }
    });
    let message = format!("`{}` has no method `{written}`", source_name(&class.name));
    let hint = did_you_mean(near.collect());
    Diagnostic::new(Code::MemberNotFound, message)
        .with_hint(hint.unwrap_or_else(|| "`tc list` shows the kernels of a class".to_owned()))
}

/// The number of edits between two names, if that is few for a word of `length` letters.
fn distance(wanted: &str, other: &str, length: usize) -> Option<usize> {
    let limit = (length / 3).clamp(1, 4);
    let edits = || strsim::osa_distance(&wanted.to_lowercase(), &other.to_lowercase());
    (wanted.len().abs_diff(other.len()) <= limit).then(edits).filter(|&edits| edits <= limit)
}

fn did_you_mean(mut near: Vec<(usize, String)>) -> Option<String> {
    near.sort();
    near.dedup();
    let best = near.first()?.0;
    near.retain(|&(edits, _)| edits <= best + 1);
    let names: Vec<_> = near.iter().take(4).map(|(_, name)| format!("`{name}`")).collect();
    Some(format!("did you mean {}?", names.join(" or ")))
}
