//! C, OpenCL C and CUDA, through the user's clang.
//!
//! Starting clang takes twenty times as long as all that tc does with a small kernel, so its output
//! is cached. The key covers the compiler, its arguments and environment, the working directory and
//! the source. The entry lists what else the run found in the file system. Whatever cannot be
//! covered in one of these two ways is a [`Doubt`], and then nothing is cached.

mod builtins;
mod dependencies;
mod find;
mod job;
mod lookups;
mod options;
mod precompiled;
mod process;
mod stamp;
mod store;
mod trace;

use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tc_frontend::llvm::{HEADERS_DIGEST, headers};
use tc_ir::{Code, Compilation, Diagnostic, Result};

use self::dependencies::{Dependencies, Doubt, Trace, leads_up, read_regular};
use self::find::Clang;
use self::job::{Job, Outcome, Step};
use self::lookups::{Author, names_asked_for};
use self::options::KnownArgs;
pub use self::options::Language;
use self::precompiled::{EMPTY_SOURCE, Precompiled, Prelude};
use self::stamp::Stamp;
use self::store::Store;
use super::{SourceFlags, as_operand, pass_on, read_output, scratch_folder, write_scratch};
use crate::cache::encoding::{Encode, encode_fields};
use crate::cache::{DiskCache, Key};

#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub language: Language,
    pub path: &'s Path,
    /// If there is a text, `path` is only its name.
    pub text: Option<&'s str>,
}

struct Compiled {
    bitcode: Vec<u8>,
    warnings: Vec<u8>,
}
encode_fields!(Compiled: bitcode, warnings);

pub fn to_bitcode(
    source: Source,
    flags: &SourceFlags,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let store = DiskCache::of_user().map(Store);
    let clang = Clang::find(source.path, store.as_ref())?;
    // A wrapper may be asked for its version.
    if clang.identity.is_none() {
        flags.announce_compiler();
    }
    let own_args = source.language.args(&clang, compilation.options.strict_fp);
    let request = Request { source, clang, own_args, user_args: options::user_args(flags) };
    let caching = store.and_then(|store| {
        let caching = Caching::new(store, &request);
        let caching = caching.map_err(|doubt| remark_on(&doubt, compilation)).ok()?;
        let objection = caching.store.0.objection(caching.key);
        let warning = objection.map(|it| Diagnostic::new(Code::UntrustedCache, it));
        compilation.warnings.extend(warning.clone());
        warning.is_none().then_some(caching)
    });
    let compiled = match caching.as_ref().and_then(|it| it.store.recall(it.key)) {
        Some(entry) => {
            compilation.remark(|| "clang did not run, since its output was cached".to_owned());
            entry.value
        }
        None => {
            flags.announce_compiler();
            request.compile(caching.as_ref(), compilation)?
        }
    };
    let Compiled { bitcode, warnings } = compiled;
    pass_on(request.clang.name.as_ref(), source.path, true, &warnings, compilation)?;
    Ok(bitcode)
}

fn remark_on(doubt: &str, compilation: &mut Compilation) {
    compilation.remark(|| format!("clang's output is not cached: {doubt}"));
}

/// The names and texts of the files in the folder of tc's headers.
fn own_files() -> Vec<(&'static str, &'static str)> {
    headers().chain([(EMPTY_SOURCE, "")]).collect()
}

struct Request<'r> {
    source: Source<'r>,
    clang: Clang,
    own_args: Vec<OsString>,
    user_args: Vec<OsString>,
}

impl Request<'_> {
    fn compile(
        &self,
        caching: Option<&Caching>,
        compilation: &mut Compilation,
    ) -> Result<Compiled> {
        let scratch = scratch_folder()?;
        let scratch = scratch.path();
        let headers_key = Store::key("headers", [&HEADERS_DIGEST.to_le_bytes()[..]]);
        let kept = caching.and_then(|it| it.store.0.folder(headers_key, &own_files()).ok());
        let stamps = || {
            let paths = kept.iter().flat_map(|folder| headers().map(|(name, _)| folder.join(name)));
            Vec::from_iter(paths.map(|path| Stamp::of(&path)))
        };
        let stamps_before = stamps();
        let job = Job {
            clang: &self.clang,
            language: self.source.language,
            args: &self.own_args,
            headers: &kept.clone().map_or_else(|| write_headers(scratch), Ok)?,
            scratch,
            environment: caching.map(|it| &it.environment[..]),
        };
        let mut user_args = self.user_args.clone();
        // With a slash at its end.
        let folder = scratch.join("").into_os_string();
        let path = match self.source.text {
            Some(text) => {
                let map =
                    OsString::from_iter(["-ffile-prefix-map=".as_ref(), &*folder, "=".as_ref()]);
                user_args.insert(0, map);
                write_scratch(scratch.join(self.source.path), text)?
            }
            None => as_operand(self.source.path),
        };
        let attempt = Attempt { job: &job, user_args, source: &path };
        let (outcome, dependencies) = match (self.source.language, caching) {
            (Language::Cuda, Some(caching)) if kept.is_some() => {
                let (store, user, key) = (&caching.store, &caching.user, caching.prelude_key);
                attempt.after_prelude(&Prelude { job: &job, store, user, key }, compilation)?
            }
            (Language::OpenCl, _) => (attempt.in_little_memory()?, Dependencies::default()),
            _ => (attempt.plainly()?, Dependencies::default()),
        };
        // The cache was emptied, or tc's headers were evicted from it.
        if outcome.status.code().is_some() && stamps() != stamps_before {
            return self.compile(None, compilation);
        }

        let without =
            |text: String, folder: &Path| text.replace(&*folder.join("").to_string_lossy(), "");
        let is_refusal = outcome.is_refusal();
        let messages =
            [job.headers, scratch].into_iter().fold(outcome.messages, without).into_bytes();
        if is_refusal {
            self.clang.require_recent(self.clang.major(), self.source.path)?;
        }
        if !outcome.status.success() {
            pass_on(self.clang.name.as_ref(), self.source.path, false, &messages, compilation)?;
        }
        let bitcode = read_output(&outcome.output, self.source.path)?;
        let compiled = Compiled { bitcode, warnings: messages };
        if let Some(caching) = caching {
            let kept = outcome.trace.and_then(|trace| {
                let dependencies = caching.complete(dependencies, trace, self.source, &job)?;
                let written = caching.store.remember(caching.key, &dependencies, &compiled);
                written.map_err(|error| error.to_string())
            });
            kept.unwrap_or_else(|doubt| remark_on(&doubt, compilation));
        }
        Ok(compiled)
    }
}

fn write_headers(scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.join("include");
    // If this fails, so does the first write.
    let _ = std::fs::create_dir(&folder);
    headers().try_for_each(|(name, text)| write_scratch(folder.join(name), text).map(drop))?;
    Ok(folder)
}

/// The ways to compile a source. They differ in speed and memory, and not in meaning.
struct Attempt<'a> {
    job: &'a Job<'a>,
    user_args: Vec<OsString>,
    source: &'a Path,
}

impl Attempt<'_> {
    fn run(&self, mut args: Vec<OsString>, max_bytes: Option<u64>) -> Result<Outcome> {
        args.extend(self.user_args.iter().cloned());
        self.job.run(Step { name: "source", args, source: self.source, max_bytes })
    }

    fn plainly(&self) -> Result<Outcome> {
        self.run(self.job.preludes(), None)
    }

    fn in_little_memory(&self) -> Result<Outcome> {
        let outcome = self.run(self.job.preludes(), Some(builtins::MAX_BYTES))?;
        if !outcome.is_too_large {
            return Ok(outcome);
        }
        let Some(args) = builtins::declared_once(self.job) else { return self.plainly() };
        let outcome = self.run([args, self.job.preludes()].concat(), None)?;
        if outcome.is_refusal() { self.plainly() } else { Ok(outcome) }
    }

    /// Also gives what the precompiled prelude depends on, if that was used.
    fn after_prelude(
        &self,
        prelude: &Prelude,
        compilation: &mut Compilation,
    ) -> Result<(Outcome, Dependencies)> {
        let mut is_to_build = false;
        match prelude.find() {
            Precompiled::Usable { args, dependencies } => {
                let outcome = self.run(args, None)?;
                // The fault may be the header's, which another process could have evicted. And
                // a file that appeared while clang started would look as if clang had seen it.
                if !outcome.is_refusal() && !prelude.is_shadowed(&dependencies) {
                    compilation.remark(|| "clang used the precompiled CUDA headers".to_owned());
                    return Ok((outcome, dependencies));
                }
            }
            Precompiled::Unsuitable => {}
            Precompiled::Absent => is_to_build = prelude.store.0.is_writable(prelude.key),
        }
        // Building it beside the compilation, and not before, costs the first file almost nothing.
        std::thread::scope(|scope| {
            if is_to_build {
                let _ = std::thread::Builder::new().spawn_scoped(scope, || prelude.build());
            }
            Ok((self.plainly()?, Dependencies::default()))
        })
    }
}

/// A request about which there is no doubt so far.
struct Caching<'c> {
    store: Store,
    environment: Vec<(OsString, OsString)>,
    user: KnownArgs,
    text: Cow<'c, [u8]>,
    key: Key,
    prelude_key: Key,
}

impl<'c> Caching<'c> {
    fn new(store: Store, request: &Request<'c>) -> Result<Self, Doubt> {
        let Request { source, clang, own_args, user_args } = request;
        let name = clang.name.display();
        let identity =
            clang.identity.ok_or_else(|| format!("{name} is a wrapper, or brand new"))?;
        let (environment, user) = (options::environment()?, KnownArgs::of(user_args)?);
        let text = match source.text {
            Some(text) => Cow::from(text.as_bytes()),
            None => read_regular(source.path).ok_or("the source is no plain file")?.into(),
        };
        let directory = std::env::current_dir().map_err(|error| error.to_string())?;

        let of_args = |args: &[OsString]| {
            Vec::from_iter(args.iter().map(|arg| arg.as_bytes().to_vec())).encoded()
        };
        let variables = environment.iter().flat_map(|(name, value)| [name.clone(), value.clone()]);
        let job = Key::of(&[
            identity.encoded(),
            HEADERS_DIGEST.encoded(),
            of_args(own_args),
            of_args(&Vec::from_iter(variables)),
        ]);
        let job = &job.encoded()[..];
        let place = [&*directory, source.path].map(|path| path.as_os_str().as_bytes());
        let kind = if source.text.is_some() { "text" } else { "file" };
        let key = Store::key(kind, [job, &of_args(user_args), place[0], place[1], &text]);
        // A precompiled header names the place of tc's headers, so it cannot move with the cache.
        let home = store.0.place().as_os_str().as_bytes();
        let prelude_key = Store::key("prelude", [job, &of_args(&user.settings), home]);
        Ok(Caching { store, environment, user, text, key, prelude_key })
    }

    /// Adds all that a run depended on to what its prelude did.
    fn complete(
        &self,
        mut dependencies: Dependencies,
        mut trace: Trace,
        source: Source,
        job: &Job,
    ) -> Result<Dependencies, Doubt> {
        trace.names.extend(self.user.tested.iter().cloned());
        for header in &self.user.headers {
            // clang's driver would take these in the header's place.
            for other in ["pch", "gch"].map(|ending| header.with_added_extension(ending)) {
                if other.exists() {
                    return Err(format!("{} is precompiled", header.display()));
                }
                trace.installation.push(other);
            }
        }
        if source.text.is_some() {
            let tested = names_asked_for(&self.text, Author::User);
            trace.names.extend(tested.map_err(|doubt| format!("the source {doubt}"))?);
        }
        dependencies.add(trace, &[job.headers, job.scratch])?;
        if source.text.is_some() && dependencies.names().any(|name| leads_up(name)) {
            return Err("the source looks outside its temporary folder".to_owned());
        }
        if source.text.is_none() && !dependencies.has_read(source.path, &self.text) {
            return Err("the source changed while clang started".to_owned());
        }
        Ok(dependencies)
    }
}
