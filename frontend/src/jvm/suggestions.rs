//! The errors for a class or method that a user named in vain, with what they may have meant.

use tc_ir::{Code, Diagnostic};

use super::ClassPath;
use super::class::{Class, simple_name, source_name};
use super::classpath::not_found;
use super::lookup::{plain_methods, with_descriptor};

impl ClassPath {
    pub(super) fn no_such_class(&mut self, name: &str) -> Diagnostic {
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
}

pub fn no_such_method(class: &Class, name: &str, written: &str) -> Diagnostic {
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
