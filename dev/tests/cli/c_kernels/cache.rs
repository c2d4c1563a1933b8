//! clang's output is cached, and never stale.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::Instant;

use super::*;
use crate::support::{Finished, assert_contains};

const PRECOMPILED: &str = "precompiled CUDA headers";

/// A folder with a cache of its own.
struct Project {
    sandbox: Sandbox,
    /// It holds the cache and the loader's logs, so that they do not change the project's folder.
    aside: Sandbox,
    variables: Vec<(&'static str, String)>,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Option<Self> {
        let (sandbox, aside) = (Sandbox::new(), Sandbox::new());
        let project = Project { sandbox, aside, variables: Vec::new() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        (cfg!(target_env = "gnu") && require_clang()).then_some(project)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.sandbox.write(name, text);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path(name)
    }

    /// Also tells whether any other process was started, since the loader writes a log for each.
    fn watch(&self, mut command: Command) -> (Finished, bool) {
        let logs = self.aside.path("logs");
        let _ = fs::remove_dir_all(&logs);
        fs::create_dir(&logs).unwrap();
        command.env("LD_DEBUG", "statistics").env("LD_DEBUG_OUTPUT", logs.join("log"));
        command.env("TC_CACHE_DIR", self.aside.path("cache")).env("CLANG", "clang-22");
        let finished = command.envs(self.variables.clone()).output().unwrap().into();
        (finished, self.aside.names_in("logs").len() > 1)
    }

    fn tc(&self, line: &str) -> (Finished, bool) {
        self.watch(self.sandbox.command(line))
    }

    /// Gives the status of the program `main.c`, and whether clang ran.
    #[track_caller]
    fn run(&self, options: &str) -> (i32, bool) {
        let (finished, has_compiled) = self.tc(&format!("run main.c --tier baseline {options}"));
        assert_eq!(finished.stderr, "");
        (finished.status.unwrap(), has_compiled)
    }

    /// The first run is compiled, and the second is not.
    #[track_caller]
    fn now_gives(&self, options: &str, status: i32) {
        assert_eq!([self.run(options), self.run(options)], [(status, true), (status, false)]);
    }

    #[track_caller]
    fn is_never_cached(&self, options: &str, status: i32) {
        assert_eq!([self.run(options), self.run(options)], [(status, true); 2], "{options}");
    }

    fn cached_files(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.aside.path("cache")];
        while let Some(folder) = paths.iter().position(|path| path.is_dir()) {
            paths.extend(paths[folder].read_dir().unwrap().map(|entry| entry.unwrap().path()));
            paths.swap_remove(folder);
        }
        paths
    }
}

fn returning_value(before: &str) -> String {
    format!("{before}\nint main(void) {{ return VALUE; }}\n")
}

fn value(number: i32) -> String {
    format!("#define VALUE {number}\n")
}

#[test]
fn a_changed_source_option_or_header_is_noticed() {
    let main = returning_value("#include <stdio.h>\n#include \"a $ #b.h\"");
    let Some(project) = Project::new(&[("main.c", &main), ("a $ #b.h", &value(1))]) else { return };
    project.now_gives("", 1);
    // Neither its size nor its date shows the change.
    let date = project.path("a $ #b.h").metadata().unwrap().modified().unwrap();
    project.write("a $ #b.h", &value(2));
    fs::File::open(project.path("a $ #b.h")).unwrap().set_modified(date).unwrap();
    project.now_gives("", 2);
    project.write("a $ #b.h", &value(2));
    project.write("unrelated.h", "");
    assert_eq!(project.run(""), (2, false));
    project.write("main.c", &returning_value(""));
    project.now_gives("-DVALUE=3", 3);
    project.now_gives("--cflag -DVALUE=4 --cflag -Wall", 4);
}

#[test]
fn a_header_that_appears_earlier_is_noticed() {
    let main = returning_value("#include <outer.h>");
    let outer = "#include \"deep/value.h\"\n";
    let files = [("main.c", &*main), ("own/outer.h", outer), ("last/deep/value.h", &value(1))];
    let Some(project) = Project::new(&files) else { return };
    let options = "-I absent -I linked -I empty -I last -I own";
    fs::create_dir_all(project.path("empty/deep")).unwrap();
    fs::create_dir_all(project.path("linked/deep")).unwrap();
    symlink("../../target.h", project.path("linked/deep/value.h")).unwrap();
    project.now_gives(options, 1);
    let places = ["empty/deep/value.h", "target.h", "absent/deep/value.h", "own/deep/value.h"];
    for (place, number) in places.into_iter().zip(2..) {
        project.write(place, &value(number));
        project.now_gives(options, number);
    }
    fs::remove_file(project.path("own/deep/value.h")).unwrap();
    project.now_gives(options, 4);
}

#[test]
fn a_second_name_of_a_header_counts_too() {
    let main = returning_value("#include \"b/v.h\"\n#include <v.h>");
    let once =
        "#pragma once\n#ifdef VALUE\n#undef VALUE\n#define VALUE 2\n#else\n#define VALUE 1\n#endif";
    let Some(project) = Project::new(&[("main.c", &main), ("b/v.h", once)]) else { return };
    fs::create_dir(project.path("c")).unwrap();
    symlink("../b/v.h", project.path("c/v.h")).unwrap();
    project.now_gives("-I a -I c", 1);
    fs::remove_file(project.path("c/v.h")).unwrap();
    project.write("c/v.h", once);
    project.now_gives("-I a -I c", 2);
    project.write("a/v.h", "");
    project.now_gives("-I a -I c", 1);
}

#[test]
fn files_that_are_tested_for_or_embedded_are_noticed() {
    let main = "int main(void) { return\n#if __has_include(<maybe.h>)\n10 +\n#endif\n\
                #if __has_embed(\"extra\")\n20 +\n#endif\n#embed \"byte\"\n; }";
    let Some(project) = Project::new(&[("main.c", main), ("byte", "\x01")]) else { return };
    let options = "-I more --cflag -std=c23";
    project.now_gives(options, 1);
    project.write("more/maybe.h", "");
    project.now_gives(options, 11);
    project.write("byte", "\x02");
    project.now_gives(options, 12);
    project.write("extra", "x");
    project.now_gives(options, 32);
    fs::remove_file(project.path("more/maybe.h")).unwrap();
    project.now_gives(options, 22);
}

#[test]
fn what_cannot_be_followed_is_not_cached() {
    let Some(mut project) = Project::new(&[("flags", "-DVALUE=5")]) else { return };
    for text in [
        "#define VALUE (__TIME__[2] == ':')",
        "#define NAME <absent.h>\n#if !__has_include(NAME)\n#define VALUE 1\n#endif",
    ] {
        project.write("main.c", &returning_value(text));
        project.is_never_cached("", 1);
    }
    project.write("main.c", &returning_value(""));
    project.is_never_cached("-DVALUE=sizeof(__DATE__)", 12);
    project.is_never_cached("--cflag @flags", 5);
    project.is_never_cached("-DVALUE=1 --cflag -Wp,-MD,rule", 1);
    assert_contains(&project.sandbox.read("rule"), &["main.c"]);
    project.variables = vec![("CCC_OVERRIDE_OPTIONS", "#+-DVALUE=6".to_owned())];
    project.is_never_cached("", 6);

    project.write("clang-99", "#!/bin/sh\nexec clang-22 \"$@\" $(cat flags)\n");
    fs::set_permissions(project.path("clang-99"), fs::Permissions::from_mode(0o755)).unwrap();
    project.variables = vec![("CLANG", "./clang-99".to_owned())];
    project.is_never_cached("", 5);
}

#[test]
fn the_environment_and_the_working_directory_count() {
    let main = returning_value("#include <value.h>");
    let files = [("main.c", &*main), ("a/inc/value.h", &value(1)), ("b/inc/value.h", &value(2))];
    let Some(mut project) = Project::new(&files) else { return };
    for (variable, folder, status) in [("CPATH", "a/inc", 1), ("C_INCLUDE_PATH", "b/inc", 2)] {
        project.variables = vec![(variable, folder.to_owned())];
        project.now_gives("", status);
    }
    project.variables.clear();
    for (folder, status) in [("a", 1), ("b", 2)] {
        let mut command = project.sandbox.command("run ../main.c -I inc");
        command.current_dir(project.path(folder));
        assert_eq!(project.watch(command).0.status, Some(status));
    }
}

#[test]
fn another_compiler_or_configuration_is_noticed() {
    let main = returning_value("#ifndef VALUE\n#define VALUE __clang_major__\n#endif");
    let Some(mut project) = Project::new(&[("main.c", &main)]) else { return };
    let Some(clangs) = super::clangs::all_installed() else { return };
    project.variables = vec![("CLANG", "./bin/clang".to_owned())];
    fs::create_dir(project.path("bin")).unwrap();
    // A compiler counts only from the tick after its last change.
    let settle = || std::thread::sleep(std::time::Duration::from_millis(20));
    for (major, program) in &clangs[1..] {
        fs::copy(program, project.path("bin/clang")).unwrap();
        settle();
        project.now_gives("", *major);
    }
    for number in [7, 8] {
        project.write("bin/clang.cfg", &format!("-DVALUE={number}"));
        settle();
        project.now_gives("", number);
    }
}

#[test]
fn a_change_while_clang_runs_is_not_missed() {
    let delay = (0..17).map(|n| format!("#define A{} A{n} A{n}\n", n + 1)).collect::<String>();
    let main = returning_value(&format!("#include <value.h>\n#define A0\n{delay}A17"));
    let Some(project) = Project::new(&[("main.c", &main), ("old/value.h", &value(0))]) else {
        return;
    };
    let changes: [&(dyn Fn() + Sync); 3] = [
        &|| project.write("old/value.h", &value(1)),
        &|| project.write("new/value.h", &value(2)),
        &|| fs::rename(project.path("ready"), project.path("newest")).unwrap(),
    ];
    project.write("ready/value.h", &value(3));
    let start = Instant::now();
    project.run("-I old");
    let half = start.elapsed() / 2;
    for (change, status) in changes.into_iter().zip(1..) {
        let options = format!("-I newest -I new -I old -DROUND={status}");
        std::thread::scope(|scope| {
            scope.spawn(|| (std::thread::sleep(half), change()));
            project.run(&options);
        });
        assert_eq!(project.run(&options).0, status);
    }
}

#[test]
fn warnings_are_repeated_and_nothing_is_added_to_them() {
    let main = returning_value("#warning mind this");
    let Some(mut project) = Project::new(&[("main.c", &main)]) else { return };
    let line = "run main.c -DVALUE=0 --cflag -Wno-such-thing --cflag -mno-outline-atomics";
    let [(first, _), (second, has_compiled)] = [project.tc(line), project.tc(line)];
    assert_contains(&first.stderr, &["TC-W1509", "mind this", "such-thing"]);
    project.variables = vec![("TC_CACHE_DIR", String::new())];
    assert_eq!([&second.stderr, &project.tc(line).0.stderr], [&first.stderr; 2]);
    assert!(!has_compiled);
}

/// A CUDA kernel that stores `expression`, as IR, and the remarks.
fn cuda(project: &Project, expression: &str, options: &str) -> (String, String) {
    project.write("k.cu", &format!("__global__ void k(int *a) {{ *a = {expression}; }}"));
    let (finished, _) = project.tc(&format!("emit --target ir k.cu --stats {options}"));
    assert_eq!(finished.status, Some(0), "{}", finished.stderr);
    (finished.stdout, finished.stderr)
}

#[test]
fn precompiled_headers_are_used_only_where_they_mean_the_same() {
    let limits = "#include_next <limits.h>\n#undef CHAR_BIT\n#define CHAR_BIT 777\n";
    let Some(project) = Project::new(&[("plain/types.h", ""), ("own/limits.h", limits)]) else {
        return;
    };
    cuda(&project, "0", "");
    for (expression, options, stored, is_precompiled) in [
        ("N * CHAR_BIT", "-DN=100 -I plain", "800", true),
        ("CHAR_BIT", "-I own", "777", false),
        ("__CUDACC_VER_MAJOR__", "-D__CUDACC_VER_MAJOR__=555", "555", false),
        ("CUDA_VERSION + sizeof(extent)", "-Ddim3=extent", "12012", false),
        // Only a macro puts this name together.
        ("pair(444, 0).x", "-Dmake_int2=pair", "444", false),
    ] {
        let (ir, remarks) = cuda(&project, expression, options);
        assert_contains(&ir, &[stored]);
        assert_eq!(remarks.contains(PRECOMPILED), is_precompiled, "{options}: {remarks}");
    }
    // The names that the precompiled headers looked for count for the file too.
    project.write("plain/limits.h", limits);
    assert_contains(&cuda(&project, "N * CHAR_BIT", "-DN=100 -I plain").0, &["77700"]);

    let file = copy(&project.sandbox, "dev/tests/cli/c_kernels/idioms.cu");
    let line = format!("emit --target ir {file} --stats");
    let (precompiled, _) = project.tc(&line);
    assert_contains(&precompiled.stderr, &[PRECOMPILED]);
    let plain =
        project.sandbox.command(&line).env("TC_CACHE_DIR", "").env("CLANG", "clang-22").output();
    assert_eq!(precompiled.stdout, Finished::from(plain.unwrap()).stdout);
    assert!(!project.tc(&line).1);
}

#[test]
fn a_damaged_or_unusable_cache_only_costs_time() {
    let Some(mut project) = Project::new(&[]) else { return };
    let expected = cuda(&project, "321", "").0;
    for path in project.cached_files() {
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes.splice(middle..middle, *b"\n#error damaged\n");
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(cuda(&project, "321", "").0, expected);
    for path in project.cached_files() {
        if path.metadata().unwrap().len() > 1 << 20 {
            fs::write(path, "no header").unwrap();
        }
    }
    assert!(!cuda(&project, "1", "").1.contains(PRECOMPILED));
    assert!(cuda(&project, "2", "").1.contains(PRECOMPILED));

    fs::set_permissions(project.aside.path("cache"), fs::Permissions::from_mode(0o777)).unwrap();
    let (ir, remarks) = cuda(&project, "321", "");
    assert!(ir == expected && remarks.contains("TC-W5107") && !remarks.contains("did not run"));
    project.variables = vec![("TC_CACHE_DIR", "k.cu/cannot be made".to_owned())];
    assert_eq!(cuda(&project, "321", "").0, expected);
}

#[test]
fn processes_share_a_cache_at_once() {
    let Some(project) = Project::new(&[("main.c", &returning_value("#include <tc.h>"))]) else {
        return;
    };
    let start = |number| {
        let mut command = project.sandbox.command(&format!("run main.c -DVALUE={number}"));
        (number, command.env("TC_CACHE_DIR", project.aside.path("cache")).spawn().unwrap())
    };
    for (number, mut child) in [1, 2, 1, 2, 1, 2].map(start) {
        assert_eq!(child.wait().unwrap().code(), Some(number));
    }
}

#[test]
fn text_from_a_library_is_cached_too() {
    const IS_CHILD: &str = "TC_TEST_READS_TEXT";
    if std::env::var_os(IS_CHILD).is_some() {
        let text = "#warning mind this\n#include \"name.h\"\nkernel void NAME(void) {}";
        let options = tc::SourceOptions::new().include("inc");
        let module = tc::Module::from_source_with("k.cl", text, &options).unwrap();
        return println!("{:?} {}", module.kernels().unwrap(), module.warnings()[0]);
    }
    let Some(project) = Project::new(&[]) else { return };
    for (name, is_new) in [("first", true), ("first", false), ("second", true)] {
        project.write("inc/name.h", &format!("#define NAME {name}"));
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "text_from_a_library_is_cached_too"]).env(IS_CHILD, "1");
        command.current_dir(project.path("."));
        let (finished, has_compiled) = project.watch(command);
        assert_contains(&finished.stdout, &[name, "\nk.cl:1:2: warning: mind this"]);
        assert_eq!(has_compiled, is_new);
    }
}
