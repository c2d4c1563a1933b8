//! The `opencl` device, on the first device installed.

use tc_ir::{Code, Compilation, Launch, Module, Options, Result};
use tc_runtime::{Argument, Buffer, Device, Interpreter, OpenCl, Program};
use tc_testing::{Case, Features, Outcome};

/// Adds `x[0] + amount` to the first `n` elements of `x`, in two phases.
const SHIFT: &str = r#"
kernel shift(amount: i8, n: i32, x: i32[]) {
b0(%amount: i8, %n: i32, %x: ptr, %length: i64):
  %any = ine %length, 0
  branch %any, read, head(0, 0)
read:
  %first = load.i32 %x, 0
  jump head(0, %first)
head(%i: i32, %base: i32):
  parallel %i
  %more = slt %i, %n
  branch %more, body, end
body:
  %wide = sext.i64 %i
  check_bounds %wide, %length !0
  %old = load.i32 %x, %i
  %extra = sext.i32 %amount
  %step = iadd.i32 %base, %extra
  %new = iadd.i32 %old, %step
  store %x, %i, %new
  %next = iadd.i32 %i, 1
  jump head(%next, %base)
end:
  return
!0 = "Shift.java":7 in shift
}"#;

/// Reverses each group's part of `x`. Its name is a keyword of OpenCL C.
const REVERSE: &str = "
kernel local(x: i32[], ctx: context) {
b0(%x: ptr, %length: i64):
  %id = global_id.i64 0
  %lane = local_id.i32 0
  %tile = alloc.ptr<local> i32, 4
  check_bounds %id, %length
  %own = load.i32 %x, %id
  store %tile, %lane, %own
  barrier
  %mirror = isub.i32 3, %lane
  %other = load.i32 %tile, %mirror
  store %x, %id, %other
  return
}";

/// Each iteration fills an array of 64 KiB, and looks its element of `x` up there.
const TABLE: &str = "
kernel table(n: i32, x: i32[]) {
b0(%n: i32, %x: ptr, %length: i64):
  jump head(0)
head(%i: i32):
  parallel %i
  %more = slt %i, %n
  branch %more, body, end
body:
  %table = alloc.ptr<private> i32, 16384
  jump fill(0)
fill(%j: i32):
  %sum = iadd.i32 %j, %i
  store %table, %j, %sum
  %j.1 = iadd.i32 %j, 1
  %again = slt %j.1, 16384
  branch %again, fill(%j.1), look
look:
  %key = load.i32 %x, %i
  %found = load.i32 %table, %key
  store %x, %i, %found
  %i.1 = iadd.i32 %i, 1
  jump head(%i.1)
end:
  return
}";

fn device() -> Option<OpenCl> {
    let is_present = tc_testing::require("an OpenCL device", !OpenCl::devices().is_empty());
    is_present.then(|| OpenCl::new(0).unwrap())
}

fn compile(device: &OpenCl, text: &str, launch: Launch) -> Result<Box<dyn Program>> {
    device.compile(&tc_ir::parse(text, "test.tcir").unwrap(), launch, &mut Compilation::default())
}

fn line(global: u32, local: u32, offset: u32) -> Launch {
    Launch { global: [global, 1, 1], local: [local, 1, 1], offset: [offset, 0, 0] }
}

fn contents(buffer: &dyn Buffer) -> Vec<u8> {
    let mut bytes = vec![0; buffer.size()];
    buffer.read(&mut bytes).unwrap();
    bytes
}

/// Launches with `scalars` and then one array.
fn run(
    device: &dyn Device,
    program: &dyn Program,
    scalars: &[u64],
    array: &[i32],
) -> Result<Vec<i32>> {
    let buffer = device.upload(&Vec::from_iter(array.iter().flat_map(|it| it.to_le_bytes())))?;
    let mut arguments: Vec<_> = scalars.iter().map(|&bits| Argument::Scalar(bits)).collect();
    arguments.push(Argument::Array(&*buffer));
    program.launch(&arguments)?;
    Ok(contents(&*buffer).as_chunks().0.iter().copied().map(i32::from_le_bytes).collect())
}

#[test]
fn ranges_of_any_length_run_and_a_failure_leaves_the_program_usable() {
    let Some(device) = device() else { return };
    let program = compile(&device, SHIFT, Launch::SINGLE).unwrap();
    for length in [0, 1, 257, 10_007] {
        let array: Vec<_> = (5..5 + length).collect();
        let error = run(&device, &*program, &[0, length as u64 + 1], &array).unwrap_err();
        let expected = format!(
            "index {length} is out of bounds for length {length}, in work-item ({length}, 0, 0)"
        );
        assert_eq!((error.message, error.frames[0].line), (expected, Some(7)));
        let shifted = run(&device, &*program, &[0xfe, length as u64], &array);
        assert_eq!(shifted, Ok((8..8 + length).collect()));
        assert_eq!(run(&device, &*program, &[1, 0], &array), Ok(array));
    }
}

#[test]
fn a_group_with_a_barrier_runs_at_an_offset_and_survives_a_failure() {
    let Some(device) = device() else { return };
    let program = compile(&device, REVERSE, line(8, 4, 1)).unwrap();
    let array: Vec<_> = (0..9).collect();
    assert_eq!(run(&device, &*program, &[], &array), Ok(vec![0, 4, 3, 2, 1, 8, 7, 6, 5]));
    let error = run(&device, &*program, &[], &array[..8]).unwrap_err();
    assert_eq!(error.message, "index 8 is out of bounds for length 8, in work-item (8, 0, 0)");
}

#[test]
fn large_private_arrays_get_smaller_groups() {
    let Some(device) = device() else { return };
    let program = compile(&device, TABLE, Launch::SINGLE).unwrap();
    assert_eq!(run(&device, &*program, &[600], &[9; 600]), Ok((9..609).collect()));
}

#[test]
fn an_empty_launch_does_nothing() {
    let Some(device) = device() else { return };
    let program = compile(&device, REVERSE, line(0, 4, 0)).unwrap();
    assert_eq!(run(&device, &*program, &[], &[1, 2]), Ok(vec![1, 2]));
}

#[test]
fn what_the_device_cannot_do_is_refused() {
    let Some(device) = device() else { return };
    let code = |text: &str, launch| compile(&device, text, launch).err().map(|error| error.code);
    let items = device.info().max_group_size as u32 + 1;
    assert_eq!(code(REVERSE, line(items, items, 0)), Some(Code::BeyondDeviceLimit));
    let words = device.info().target.local_memory_bytes / 4 + 1;
    let greedy = REVERSE.replace("i32, 4", &format!("i32, {words}"));
    assert_eq!(code(&greedy, line(4, 4, 0)), Some(Code::TooMuchLocalMemory));
    assert_eq!(OpenCl::new(usize::MAX).err().map(|error| error.code), Some(Code::NoOpenClDevice));
}

#[test]
fn arguments_must_match_and_belong_to_the_device() {
    let Some(device) = device() else { return };
    let program = compile(&device, REVERSE, line(4, 4, 0)).unwrap();
    let others: [&dyn Device; 2] = [&Interpreter, &OpenCl::new(0).unwrap()];
    for other in others {
        assert_eq!(run(other, &*program, &[], &[0; 4]).unwrap_err().code, Code::ArgumentMismatch);
    }
    assert_eq!(run(&device, &*program, &[1], &[0; 4]).unwrap_err().code, Code::ArgumentMismatch);
}

fn run_case(device: &OpenCl, case: &Case, optimize: bool) -> Outcome {
    let mut compilation =
        Compilation::new(Options { strict_fp: true, optimize, ..Options::default() });
    let mut module: Module = case.module.clone();
    tc_passes::optimize(&mut module.functions[0], &mut compilation);
    let program = device.compile(&module, case.launch, &mut compilation)?;
    let buffers =
        case.buffers.iter().map(|bytes| device.upload(bytes)).collect::<Result<Vec<_>>>()?;
    let arguments = case.arguments.iter().map(|&argument| match argument {
        tc_testing::Argument::Scalar(bits) => Argument::Scalar(bits),
        tc_testing::Argument::Buffer(position) => Argument::Array(&*buffers[position]),
    });
    program.launch(&arguments.collect::<Vec<_>>())?;
    Ok(buffers.iter().map(|buffer| contents(&**buffer)).collect())
}

/// A build takes the driver about a second, so there are few seeds unless `TC_SEEDS` asks for more.
fn agree_on(generate: fn(u64, &Features) -> Case) {
    let Some(device) = device() else { return };
    if !tc_testing::require(
        "an OpenCL device with exact floats",
        device.info().target.has_exact_floats,
    ) {
        return;
    }
    for seed in tc_testing::seeds(4) {
        generate(seed, &Features::default())
            .assert_agrees(|case| run_case(&device, case, seed % 4 != 3));
    }
}

#[test]
fn random_serial_kernels_agree_with_the_interpreter() {
    agree_on(Case::serial);
}

#[test]
fn random_nests_agree_with_the_interpreter() {
    agree_on(Case::parallel_loops);
}

#[test]
fn random_work_item_kernels_agree_with_the_interpreter() {
    agree_on(Case::work_items);
}
