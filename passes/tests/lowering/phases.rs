//! What happens outside the nests happens once, in order.

use tc_interp::{Argument, Settings};
use tc_ir::{Code, Module, Range};
use tc_passes::gpu::Glue;

use crate::harness::Case;
use crate::harness::Input::{First, Ints, Number};

const LINE: Range = Range::Parallel { dimensions: 1 };

/// A kernel in which each line `nest ARRAY, VALUE` is a marked loop that adds the value to the
/// first `n` elements of the array.
fn kernel(body: &str) -> Case {
    let mut text = "kernel k(n: i32, x: i32[], y: i32[]) {
                    b0(%n: i32, %x: ptr, %x_length: i64, %y: ptr, %y_length: i64):\n"
        .to_owned();
    for (k, line) in body.lines().enumerate() {
        text += &match line.trim().strip_prefix("nest ").and_then(|it| it.split_once(", ")) {
            None => format!("{line}\n"),
            Some((array, value)) => format!(
                "jump head{k}(0)\n head{k}(%i{k}: i32):\n parallel %i{k}\n %more{k} = slt %i{k}, %n
                 branch %more{k}, body{k}, end{k}\n body{k}:\n %old{k} = load.i32 {array}, %i{k}
                 %new{k} = iadd.i32 %old{k}, {value}\n store {array}, %i{k}, %new{k}
                 %next{k} = iadd.i32 %i{k}, 1\n jump head{k}(%next{k})\n end{k}:\n"
            ),
        };
    }
    Case::parse(&(text + "return\n}"))
}

#[track_caller]
fn assert_phases(body: &str, ranges: &[Range]) -> Case {
    let case = kernel(body);
    assert_eq!(case.ranges(), ranges, "{case}");
    for n in [0, 1, 2, 7] {
        case.agree(&[Number(n), Ints((1..9).collect()), Ints((11..19).collect())]).unwrap();
        case.agree(&[Number(n), Ints((1..9).collect()), First]).unwrap();
    }
    case
}

#[test]
fn a_kernel_without_nests_runs_on_one_item() {
    assert_phases("", &[Range::Single]);
    assert_phases("%v = load.i32 %x, 0\n %w = iadd.i32 %v, 1\n store %x, 0, %w", &[Range::Single]);
}

#[test]
fn pure_values_are_recomputed() {
    let case = assert_phases("%v = imul.i32 %n, 3\n nest %x, %v\n nest %y, %v", &[LINE, LINE]);
    assert_eq!(case.plan.scratch_slots, 0);
    let names: Vec<_> = case.plan.module.functions.iter().map(|it| &it.name[..]).collect();
    assert_eq!(names, ["k_phase0", "k_phase1"]);
}

#[test]
fn a_load_sees_memory_as_it_was_before_the_nest() {
    let body = "%v = load.i32 %y, 0\n nest %x, %v\n store %y, 7, %v";
    assert_eq!(assert_phases(body, &[Range::Single, LINE, Range::Single]).plan.scratch_slots, 1);
}

#[test]
fn every_type_crosses_between_phases() {
    for (ty, from, back) in [
        ("i8", "trunc.i8 %v", "sext.i32 %p"),
        ("i64", "sext.i64 %v", "trunc.i32 %p"),
        ("bool", "slt %v, 0", "zext.i32 %p"),
        ("f32", "int_to_float.f32 %v", "bitcast.i32 %p"),
        ("f64", "int_to_float.f64 %v", "float_to_int.i32 %p"),
    ] {
        let body = format!(
            "%u = load.i32 %y, 0\n %v = imul.i32 %u, -3\n %c = {from}\n %few = slt %n, 2
             branch %few, join(%c), join({ty} 0x1)\n join(%p: {ty}):\n %w = {back}\n nest %x, %w"
        );
        assert_phases(&body, &[Range::Single, LINE]);
    }
}

#[test]
fn a_guard_around_the_only_nest_costs_no_phase() {
    let body = "check_divisor %x_length\n %few = slt %n, 2\n branch %few, out, go\n out:\n return\n go:\n nest %x, 1";
    assert_phases(body, &[LINE]);
}

#[test]
fn nests_under_branches_run_only_when_chosen() {
    let body = "%few = slt %n, 2
                branch %few, left, right
                left:
                nest %x, 1
                jump join(5)
                right:
                nest %y, 2
                %all = ieq %n, 7
                branch %all, out, join(6)
                out:
                return
                join(%v: i32):
                nest %x, %v";
    assert_eq!(kernel(body).warnings, []);
    assert_phases(body, &[Range::Single, LINE, Range::Single, LINE, Range::Single, LINE]);
}

#[test]
fn a_private_array_crosses_between_phases() {
    let body =
        "%t = alloc.ptr<private> i32, 2\n %v = load.i32 %y, 1\n store %t, 0, %v\n store %t, 1, 4
                nest %y, 1\n %k = and.i32 %n, 1\n %w = load.i32 %t, %k\n nest %x, %w";
    assert_phases(body, &[Range::Single, LINE, LINE]);
}

#[test]
fn a_nest_in_a_serial_loop_is_serial_on_a_gpu_only() {
    let body = "jump again(0)\n again(%t: i32):\n nest %x, %t\n %u = iadd.i32 %t, 1
                %go = slt %u, 3\n branch %go, again(%u), out\n out:";
    let case = assert_phases(body, &[Range::Single]);
    assert!(case.warnings[0].message.contains("inside a serial loop"));
    assert_eq!(case.nests, [1]);
}

#[test]
fn a_nest_in_a_cycle_with_two_entries_is_serial() {
    let body = "%few = slt %n, 2\n branch %few, one(0), two(0)\n one(%t: i32):\n nest %x, 1\n jump two(%t)
                two(%s: i32):\n %u = iadd.i32 %s, 1\n %go = slt %u, 3\n branch %go, one(%u), out\n out:";
    assert_phases(body, &[Range::Single]);
}

#[test]
fn a_chosen_array_cannot_cross_between_phases() {
    let choose = "%few = slt %n, 2\n branch %few, join(%x), join(%y)\n join(%z: ptr):\n";
    let case = assert_phases(&format!("{choose} nest %z, 1"), &[LINE]);
    assert!(case.plan.phases[0].access[1..].iter().all(|it| it.reads && it.writes));
    let case = assert_phases(&format!("{choose} store %z, 0, 9\n nest %z, 1"), &[Range::Single]);
    assert!(case.warnings[0].message.contains("chosen at run time"));
}

#[test]
fn a_failure_stops_the_later_phases() {
    // Unguarded, the last two phases would leave `y`, which the interpreter reports.
    let case = kernel("store %x, 0, 1\n check_bounds 3, %n\n nest %y, 1\n store %y, 9, 1");
    let error = case.agree(&[Number(3), Ints(vec![0]), Ints(vec![])]).unwrap_err();
    assert_eq!(error.code, Code::IndexOutOfBounds);
}

#[test]
fn the_glue_packs_the_arguments_and_finds_the_sizes() {
    let case = kernel("%v = load.i32 %y, 0\n nest %x, %v");
    let Glue { function, params } = Glue::new(&case.plan);
    assert_eq!(params, [0..4, 8..16, 16..24, 24..32, 32..40, 40..48]);
    let bytes =
        |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut buffers = [bytes(&[7, 0xa0, 40, 0xb0, 0, 0xc0]), vec![0; 48], vec![0; 48]];
    let module = Module::new(vec![function], Vec::new());
    let pointers = [0, 1, 2].map(Argument::Buffer);
    tc_interp::call(&module, "glue", &pointers, &mut buffers, Settings::default()).unwrap();
    assert_eq!(buffers[1], bytes(&[7, 0xa0, 10, 0xb0, 0, 0xc0]));
    assert_eq!(buffers[2], bytes(&[0, 0, 0, 7, 1, 1]));
}

#[test]
fn a_nest_whose_exit_repeats_it_is_serial() {
    let body = "jump again\n again:\n %v = load.i32 %x, 0\n %low = slt %v, 4\n %any = slt 0, %n
                %go = and.bool %low, %any\n branch %go, head(0), out
                head(%i: i32):\n parallel %i\n %more = slt %i, %n\n branch %more, body, again
                body:\n %old = load.i32 %x, %i\n %new = iadd.i32 %old, 1\n store %x, %i, %new
                %next = iadd.i32 %i, 1\n jump head(%next)\n out:";
    assert_eq!(assert_phases(body, &[Range::Single]).nests, [1]);
}
