//! Programs that are large enough for threads, or for ELF's wider numbers.

use std::fs;

use tc_ir::Code;

use super::*;

/// Functions of many lengths, of which `f7` adds 7 to its argument, one at a time.
fn adders(count: usize) -> String {
    let function = |number: usize| {
        let steps = (0..number).map(|it| format!("  %{} = iadd.i32 %{it}, 1\n", it + 1));
        let steps = String::from_iter(steps);
        format!("func f{number}(%0: i32) -> i32 {{\nb0:\n{steps}  return %{number}\n}}\n")
    };
    String::from_iter((1..=count).map(function))
}

#[test]
fn threads_do_not_change_the_object() {
    let sandbox = Sandbox::new();
    if !has(&sandbox, "gcc") {
        return;
    }
    sandbox.write("many.tcir", format!("tcir 1\n{}", adders(150)));
    let main = "int f3(int), f150(int);\nint main(void) { return f3(f150(2)) != 155; }";
    sandbox.write("main.c", main);
    let build = |options: &str| {
        let finished = sandbox.tc(&format!("build many.tcir --target x86-64 -o many.o {options}"));
        assert_eq!(finished.status, Some(0), "{}", finished.stderr);
        fs::read(sandbox.path("many.o")).unwrap()
    };
    // `--stats` keeps to one thread.
    assert!(build("-O0 --stats") == build("-O0"));
    output(&sandbox, "gcc main.c many.o && ./a.out");
}

#[test]
fn the_first_function_that_is_refused_is_the_one_reported() {
    let refused = |name: &str, more: usize| {
        let more = String::from_iter((1..=more).map(|it| format!("  %{it} = iadd.i32 1, 1\n")));
        let room = "%0 = alloc.ptr<global> i8, 2000000000";
        format!("func {name}() -> ptr<global> {{\nb0:\n  {room}\n{more}  return %0\n}}\n")
    };
    let sandbox = Sandbox::new();
    let functions = [refused("early", 0), adders(150), refused("late", 200)].concat();
    sandbox.write("many.tcir", format!("tcir 1\n{functions}"));
    let message =
        sandbox.refuses("build many.tcir -O0 --target x86-64 -o a.o", Code::NoMachineCode);
    assert!(message.contains("`early`"), "{message}");
}

#[test]
fn an_object_can_have_more_sections_than_16_bits_count() {
    let sandbox = Sandbox::new();
    if !has_all(&sandbox, &["clang-22", "ld.lld-22"]) {
        return;
    }
    // Each takes three sections: its group, its contents and its relocations.
    let link = |it: usize| {
        let pointers = format!("align 8 pointers [0: g{}]", it / 2);
        format!("symbol g{it} comdat g{it}\nglobal g{it}: global i64 = [0] {pointers}\n")
    };
    sandbox.write("many.tcir", format!("tcir 1\n{}", String::from_iter((0..22_000).map(link))));
    let main = "extern void *g21999, *g10999, *g0;\n\
        int main(void) { return g21999 != &g10999 || g0 != &g0; }";
    sandbox.write("main.c", main);
    sandbox.succeeds("build many.tcir -O0 --target x86-64 -o many.o");
    output(&sandbox, "clang-22 -fuse-ld=lld-22 main.c many.o && ./a.out");
}
