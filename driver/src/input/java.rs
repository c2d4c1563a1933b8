//! A `.java` file, through the user's `javac`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tc_frontend::jvm::ClassPath;
use tc_ir::{Code, Compilation, Diagnostic, Result};

use super::source::{Compiler, SourceFlags, scratch_folder};

/// They come through a link, since a package holds only what is in its own folder.
macro_rules! stand_ins {
    ($($name:literal)*) => {
        [$((
            concat!("uk/ac/manchester/tornado/api/", $name, ".java"),
            include_str!(concat!("../../java-api/uk/ac/manchester/tornado/api/", $name, ".java")),
        )),*]
    };
}

/// The classes that compiling `path` gives, and the name of the file's own.
pub fn compile(
    path: &Path,
    flags: &SourceFlags,
    compilation: &mut Compilation,
) -> Result<(ClassPath, String)> {
    let folder = scratch_folder()?;
    let [api, output] = ["api", "classes"].map(|name| folder.path().join(name));
    let failed = |error: &dyn std::fmt::Display| {
        Diagnostic::new(Code::SourceRefused, format!("cannot compile {}: {error}", path.display()))
    };
    if !flags.defines.is_empty() {
        return Err(failed(&"Java has no macros for -D").with_hint("use --const"));
    }
    write_stand_ins(&api).map_err(|error| failed(&error))?;
    let beside = path.with_file_name(".");
    let search = std::env::join_paths(flags.includes.iter().chain([&beside, &api]));
    let search = search.map_err(|error| failed(&error))?;
    javac(path, &[], &search, &output, flags, compilation)?;

    let (mut classes, mut own) = (ClassPath::new(&search), None);
    let compiled = files_in(output.clone()).map_err(|error| failed(&error))?;
    for file in &compiled {
        let name = classes.add_class(std::fs::read(file).map_err(|error| failed(&error))?)?;
        own = own.or((file.file_stem() == path.file_stem()).then_some(name));
    }
    let own = own.ok_or_else(|| failed(&"it has no class of the file's name"))?;

    // The host may be a file that javac had no reason to compile. It may not even compile here.
    let (hosts, texts): (Vec<_>, Vec<_>) = uncompiled_sources(&beside, &compiled)
        .filter(|(_, text)| classes.may_change_statics(text))
        .unzip();
    if !hosts.is_empty() {
        match javac(path, &hosts, &search, &output, flags, &mut Compilation::default()) {
            Ok(()) => {
                for file in files_in(output).map_err(|error| failed(&error))? {
                    classes.add_class(std::fs::read(file).map_err(|error| failed(&error))?)?;
                }
            }
            Err(_) => texts.into_iter().for_each(|text| classes.add_unread_source(text)),
        }
    }
    Ok((classes, own))
}

fn javac(
    path: &Path,
    others: &[PathBuf],
    search: &OsStr,
    output: &Path,
    flags: &SourceFlags,
    compilation: &mut Compilation,
) -> Result<()> {
    let mut args: Vec<OsString> = ["-g", "-encoding", "UTF-8", "-proc:none"].map(Into::into).into();
    args.extend(["-cp".into(), search.into(), "-d".into(), output.into()]);
    // So that no name reads as an option, or as a file of options.
    args.extend(others.iter().map(|other| Path::new(".").join(other).into()));
    let home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac").into());
    Compiler(home.into_iter().chain(["javac".into()]).collect()).run(args, path, flags, compilation)
}

/// The Java files in `folder` for which none of the class files `compiled` is named, with their
/// texts.
fn uncompiled_sources(
    folder: &Path,
    compiled: &[PathBuf],
) -> impl Iterator<Item = (PathBuf, String)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let sources = paths.filter(|path| {
        path.extension().is_some_and(|extension| extension == "java")
            && path.is_file()
            && compiled.iter().all(|class| class.file_stem() != path.file_stem())
    });
    sources.filter_map(|path| {
        let text = String::from_utf8_lossy(&std::fs::read(&path).ok()?).into_owned();
        Some((path, text))
    })
}

/// They are dated 1970, so that `javac` prefers any class of the same name that `-I` provides.
fn write_stand_ins(root: &Path) -> std::io::Result<()> {
    let sources = stand_ins!("Grid" "KernelContext" "WorkGroup" "math/TornadoMath"
        "annotations/Parallel" "annotations/Reduce" "enums/MMAShape" "exceptions/Debug"
        "types/arrays/ByteArray"
        "types/arrays/CharArray" "types/arrays/DoubleArray" "types/arrays/FloatArray"
        "types/arrays/IntArray" "types/arrays/LongArray" "types/arrays/ShortArray"
        "types/arrays/HalfFloatArray" "types/HalfFloat" "types/BFloat16" "types/FP8"
        "types/vectors/Half2" "types/vectors/Float3" "types/collections/VectorFloat3"
        "types/matrix/Matrix2DFloat" "types/images/ImageFloat3");
    for (name, text) in sources {
        let path = root.join(name);
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(&path, text)?;
        std::fs::File::open(path)?.set_modified(std::time::UNIX_EPOCH)?;
    }
    Ok(())
}

/// The shallowest first.
fn files_in(root: PathBuf) -> std::io::Result<Vec<PathBuf>> {
    let (mut paths, mut next) = (vec![root], 0);
    while let Some(path) = paths.get(next) {
        if path.is_dir() {
            let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
            paths.extend(entries.collect::<std::io::Result<Vec<_>>>()?);
        }
        next += 1;
    }
    paths.retain(|path| path.is_file());
    Ok(paths)
}
