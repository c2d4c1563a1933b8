//! CUDA's prelude as a precompiled header.
//!
//! The prelude includes the system's `<math.h>`, and reading that takes five times as long as the
//! rest of a small file. It is precompiled with the user's settings, but without the user's macros
//! and folders, so that one copy serves every file and every value of `-DTILE`. A compilation uses
//! it only if those macros and folders cannot have changed it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::dependencies::Dependencies;
use super::job::{Job, Outcome, Step};
use super::lookups::{without_splices, words};
use super::options::KnownArgs;
use super::store::{Entry, Store};
use crate::cache::Key;
use crate::cache::encoding::Encode;

/// An empty file among tc's headers. A precompiled header needs a source that stays in place.
pub const EMPTY_SOURCE: &str = "tc_empty";

pub struct Prelude<'p> {
    pub job: &'p Job<'p>,
    pub store: &'p Store,
    pub user: &'p KnownArgs,
    /// It covers the job and the user's settings.
    pub key: Key,
}

pub enum Precompiled {
    Usable { args: Vec<OsString>, dependencies: Dependencies },
    Unsuitable,
    Absent,
}

impl Prelude<'_> {
    pub fn find(&self) -> Precompiled {
        let Some(Entry { dependencies, value }) = self.store.recall(self.key) else {
            return Precompiled::Absent;
        };
        let Some(file) = value else { return Precompiled::Unsuitable };
        let Some(path) = self.store.0.file(self.key, file) else { return Precompiled::Absent };
        if self.is_shadowed(&dependencies) || !self.ignores_macros(&dependencies) {
            return Precompiled::Unsuitable;
        }
        let args = vec!["-include-pch".into(), path.into()];
        Precompiled::Usable { args, dependencies }
    }

    /// Whether one of the user's folders has a file that the prelude looks for.
    pub fn is_shadowed(&self, dependencies: &Dependencies) -> bool {
        let shadows = |folder: &PathBuf| dependencies.names().any(|it| folder.join(it).is_file());
        self.user.folders.iter().any(shadows)
    }

    /// A failure only means that the next file is slower.
    pub fn build(&self) -> Option<()> {
        // Otherwise each file instantiates the templates again, and clang compares dates by itself.
        let flags = "-Xclang -emit-pch -fpch-instantiate-templates -Xclang -fno-pch-timestamp";
        let outcome = self.run("prelude", flags)?;
        let mut dependencies = Dependencies::default();
        dependencies.add(outcome.trace.ok()?, &[self.job.headers]).ok()?;
        // Warnings about the prelude would be lost.
        let file = match outcome.messages.is_empty() {
            true => {
                Some(self.store.0.write_file(self.key, &std::fs::read(outcome.output).ok()?).ok()?)
            }
            false => None,
        };
        self.store.remember(self.key, &dependencies, &file).ok()
    }

    fn run(&self, name: &str, flags: &str) -> Option<Outcome> {
        let mut args = [self.job.preludes(), self.user.settings.clone()].concat();
        args.extend(flags.split(' ').map(OsString::from));
        let source = &self.job.headers.join(EMPTY_SOURCE);
        let outcome = self.job.run(Step { name, args, source, max_bytes: None }).ok()?;
        outcome.status.success().then_some(outcome)
    }

    /// Whether the preprocessor meets none of the user's macros in the prelude.
    fn ignores_macros(&self, dependencies: &Dependencies) -> bool {
        // The system pastes reserved names together and tests them, which leaves no trace.
        let is_plain = |name: &Vec<u8>| name.first().is_some_and(u8::is_ascii_alphabetic);
        let macros = &self.user.macros;
        macros.is_empty()
            || macros.iter().all(is_plain)
                && self.words(dependencies).is_some_and(|words| {
                    !words
                        .split(|&byte| byte == b' ')
                        .any(|word| macros.iter().any(|it| it == word))
                })
    }

    /// Those of the prelude's files, and those that its macros paste together, between spaces.
    fn words(&self, dependencies: &Dependencies) -> Option<Vec<u8>> {
        let key = Store::key("words", [&self.key.encoded()[..], &dependencies.encoded()]);
        if let Some(entry) = self.store.recall(key) {
            return Some(entry.value);
        }
        let expanded = self.run("words", "-E -dD -P -Qunused-arguments")?.output;
        let mut texts = Vec::from_iter(super::own_files().into_iter().map(|(_, text)| text.into()));
        for path in dependencies.files().chain([&*expanded]) {
            texts.push(std::fs::read(path).ok()?);
        }
        let texts = Vec::from_iter(texts.iter().map(|it| without_comments(&without_splices(it))));
        let all = texts.iter().flat_map(|text| words(text).map(|range| &text[range]));
        let plain = BTreeSet::from_iter(all.filter(|word| word[0].is_ascii_alphabetic()));
        let list = Vec::from_iter(plain).join(&b' ');
        dependencies.are_unchanged().then_some(())?;
        let _ = self.store.remember(key, &Dependencies::default(), &list);
        Some(list)
    }
}

/// The comments of the system's headers have most of the names that users give their macros.
fn without_comments(mut text: &[u8]) -> Vec<u8> {
    let mut code = Vec::with_capacity(text.len());
    let mut quote = None;
    while let [byte, rest @ ..] = text {
        let position = |end: &[u8]| rest.windows(end.len()).skip(1).position(|it| it == end);
        let (kept, skipped) = match (quote, text) {
            (None, [b'/', b'/', ..]) => {
                (&b" "[..], position(b"\n").map_or(text.len(), |it| it + 2))
            }
            (None, [b'/', b'*', ..]) => {
                (&b" "[..], position(b"*/").map_or(text.len(), |it| it + 4))
            }
            (Some(_), [b'\\', _, ..]) => (&text[..2], 2),
            _ => {
                if quote == Some(*byte) || *byte == b'\n' {
                    quote = None;
                } else if quote.is_none() && b"\"'".contains(byte) {
                    quote = Some(*byte);
                }
                (&text[..1], 1)
            }
        };
        code.extend(kept);
        text = &text[skipped..];
    }
    code
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_go_and_strings_stay() {
        let code = super::without_comments(b"a/**/b /*/ N */ \"\\\"/*\" c // M\n'\"' //\nd /* O");
        assert_eq!(String::from_utf8(code).unwrap(), "a b   \"\\\"/*\" c  \n'\"'  \nd  ");
    }
}
