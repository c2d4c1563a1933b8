//! `tc java`: runs the user's `java` with tc as TornadoVM's runtime.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use tc_ir::{Code, Diagnostic, Result};

/// The API finds its implementation by these.
const PROPERTIES: [&str; 3] = [
    "-Dtornado.load.api.implementation=tc.Graph",
    "-Dtornado.load.runtime.implementation=tc.Devices",
    "-Dtornado.load.tornado.implementation=tc.Settings",
];

/// The first release with `java.lang.foreign` as the API uses it. There it is still a preview.
const OLDEST_JDK: u32 = 21;

const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];
/// The launcher's other options whose value is the next argument.
const OPTIONS_WITH_VALUE: [&str; 12] = [
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--enable-native-access",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--source",
    "--describe-module",
];

#[derive(Args)]
pub struct Java {
    /// What `java` takes, such as: -cp app.jar:tornado-api.jar com.example.Main
    #[arg(value_name = "JAVA ARG", required = true)]
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Java {
    /// Returns only if `java` cannot be started.
    pub fn execute(self) -> Result<()> {
        let library = installed(&format!("{DLL_PREFIX}tc_host{DLL_SUFFIX}"), "lib")?;
        let jar = installed("tc.jar", "share/tc")?;
        let java = find_java()?;
        let mut command = Command::new(&java);
        match release_of(&java) {
            Some(release) if release < OLDEST_JDK => {
                let message = format!("`{}` is of JDK {release}", java.display());
                return Err(no_java(message));
            }
            Some(OLDEST_JDK) | None => _ = command.arg("--enable-preview"),
            Some(_) => {}
        }
        command.args(PROPERTIES).arg("--enable-native-access=ALL-UNNAMED");
        command.arg(joined(&["-Dtc.library=".as_ref(), library.as_ref()]));
        let error =
            command.args(with_jar(self.arguments, &jar, std::env::var_os("CLASSPATH"))).exec();
        Err(no_java(format!("cannot start `{}`: {error}", java.display())))
    }
}

/// A file that a build leaves beside `tc`, and an installation in `folder`, next to `bin`.
fn installed(name: &str, folder: &str) -> Result<PathBuf> {
    let own = std::env::current_exe().unwrap_or_default();
    let prefix = own.ancestors().nth(2).unwrap_or(&own);
    let places = [own.with_file_name(name), prefix.join(folder).join(name)];
    places.iter().find(|place| place.is_file()).cloned().ok_or_else(|| {
        let [beside, apart] = places.each_ref().map(|place| place.display());
        let message = format!("`tc java` needs `{beside}` or `{apart}`");
        Diagnostic::new(Code::UnreadableFile, message).with_hint(format!(
            "run `cargo build --release --workspace` in tc's source, and copy target/release/{name} there"
        ))
    })
}

fn find_java() -> Result<PathBuf> {
    if let Some(home) = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        return Ok(Path::new(&home).join("bin/java"));
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join("java"));
    places
        .find(|java| java.is_file())
        .ok_or_else(|| no_java("there is no `java` on the PATH".into()))
}

fn no_java(message: String) -> Diagnostic {
    Diagnostic::new(Code::NoJava, message)
}

/// A JDK says its version in a file, which is much quicker to read than `java` is to ask.
fn release_of(java: &Path) -> Option<u32> {
    let java = java.canonicalize().ok()?;
    let text = std::fs::read_to_string(java.ancestors().nth(2)?.join("release")).ok()?;
    let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.trim_start_matches("1.").split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// `arguments`, changed so that `jar` is at the end of the class path.
///
/// With `-jar` the JVM ignores a class path, and with a file of options tc cannot see it. Then the
/// jar is loaded as an agent, which always works, but takes the JVM longer to start.
fn with_jar(
    mut arguments: Vec<OsString>,
    jar: &Path,
    inherited: Option<OsString>,
) -> Vec<OsString> {
    let (mut position, mut class_path) = (0, None);
    while let Some(argument) = arguments.get(position).map(|it| it.to_string_lossy()) {
        let (name, has_value) =
            argument.split_once('=').map_or((&*argument, false), |it| (it.0, true));
        if name.starts_with('@') || ["-jar", "-m", "--module", "-XX:VMOptionsFile"].contains(&name)
        {
            arguments.insert(0, joined(&["-javaagent:".as_ref(), jar.as_ref()]));
            return arguments;
        } else if !name.starts_with('-') {
            break;
        }
        let is_class_path = CLASS_PATH_OPTIONS.contains(&name) || name == "-Djava.class.path";
        position +=
            usize::from(!has_value && (is_class_path || OPTIONS_WITH_VALUE.contains(&name)));
        class_path = if is_class_path { Some(position) } else { class_path };
        position += 1;
    }
    let extended = |path: &OsStr| joined(&[path, ":".as_ref(), jar.as_ref()]);
    match class_path {
        Some(position) => arguments.get_mut(position).into_iter().for_each(|it| *it = extended(it)),
        None => {
            let path = extended(inherited.as_deref().unwrap_or(".".as_ref()));
            arguments.splice(..0, ["-cp".into(), path]);
        }
    }
    arguments
}

fn joined(parts: &[&OsStr]) -> OsString {
    parts.iter().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(line: &str, inherited: Option<&str>) -> String {
        let arguments = line.split(' ').map(OsString::from).collect();
        let arguments = with_jar(arguments, Path::new("tc.jar"), inherited.map(OsString::from));
        arguments.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn the_jar_joins_the_class_path_that_java_will_use() {
        for (given, expected) in [
            ("-cp a:b Main -cp c", "-cp a:b:tc.jar Main -cp c"),
            ("-cp a -Xmx1g --class-path=b Main", "-cp a -Xmx1g --class-path=b:tc.jar Main"),
            (
                "--add-modules m -classpath a Main -jar",
                "--add-modules m -classpath a:tc.jar Main -jar",
            ),
            ("Main @x", "-cp .:tc.jar Main @x"),
            ("-cp a -jar app.jar", "-javaagent:tc.jar -cp a -jar app.jar"),
            ("@options Main", "-javaagent:tc.jar @options Main"),
            ("-cp", "-cp"),
        ] {
            assert_eq!(changed(given, None), expected);
        }
        assert_eq!(changed("Main", Some("a")), "-cp a:tc.jar Main");
    }
}
