//! The interpreter as a device.

use tc_ir::{Code, Compilation, Diagnostic, Element, Launch, Param, ParamKind, Result, Signature};
use tc_runtime::{Argument, Buffer, Device, Interpreter, check_arguments};
use tc_testing::{Case, Features};

/// Runs a kernel with the arrays `%x` and `%y`, which are one buffer, and returns that buffer.
fn run(body: &str, array: &[i32]) -> (Result<Vec<i32>>, Vec<Diagnostic>) {
    let text = format!(
        "kernel k(x: i32[], y: i32[]) {{\nb0(%x: ptr, %n: i64, %y: ptr, %m: i64):\n{body}\n}}"
    );
    let (module, mut compilation) =
        (tc_ir::parse(&text, "t.tcir").unwrap(), Compilation::default());
    let program = Interpreter.compile(&module, Launch::SINGLE, &mut compilation).unwrap();
    let mut bytes = Vec::from_iter(array.iter().flat_map(|number| number.to_le_bytes()));
    let buffer = Interpreter.upload(&bytes).unwrap();
    let launched = program.launch(&[Argument::Array(&*buffer); 2]);
    buffer.read(&mut bytes).unwrap();
    let numbers = bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect();
    (launched.map(|()| numbers), compilation.warnings)
}

/// A marked loop that counts `%NAME` from 0 to 3 around `body`.
fn marked(name: &str, body: &str) -> String {
    format!(
        "jump {name}_head(0)
        {name}_head(%{name}: i32):
          parallel %{name}
          %{name}_more = slt %{name}, 3
          branch %{name}_more, {name}_body, {name}_end
        {name}_body:
          {body}
          %{name}_next = iadd.i32 %{name}, 1
          jump {name}_head(%{name}_next)
        {name}_end:
        "
    )
}

#[test]
fn one_buffer_may_be_passed_twice() {
    let body = "store %x, 0, 7\n%seen = load.i32 %y, 0\nstore %y, 1, %seen\nreturn";
    assert_eq!(run(body, &[0, 0]).0.unwrap(), [7, 7]);
}

#[test]
fn iterations_that_depend_on_each_other_race() {
    let body = "%old = load.i32 %x, %j !0\n%new = iadd.i32 %old, %i\nstore %x, %j, %new !1";
    let nest = marked("i", &marked("j", body)) + "return\n!0 = K.java:4\n!1 = K.java:5";
    assert_eq!(
        run(&nest, &[0; 3]).0.unwrap_err().message,
        "data race: element 0 of `x` is written by work-item (0, 0, 0) at K.java:5 and read by \
         work-item (0, 1, 0) at K.java:4, which are iterations of a @Parallel loop"
    );
    let late = marked("i", &marked("j", "%k = iadd.i32 %i, %j\nstore %x, %k, %i")) + "return";
    let message = run(&late, &[0; 5]).0.unwrap_err().message;
    assert!(
        message.contains("by work-item (1, 0, 0) and written by work-item (0, 1, 0)"),
        "{message}"
    );
}

#[test]
fn loops_are_ordered_with_each_other_and_with_the_code_between() {
    let fill = marked("i", "%base = load.i32 %x, 3\n%v = iadd.i32 %base, %i\nstore %x, %i, %v");
    let copy = marked(
        "j",
        "%from = isub.i32 2, %j\n%to = iadd.i32 %j, 3\n%w = load.i32 %x, %from\nstore %x, %to, %w",
    );
    let body = format!("store %x, 3, 10\n{fill}store %x, 1, 5\n{copy}store %x, 0, 6\nreturn");
    assert_eq!(run(&body, &[0; 6]).0.unwrap(), [6, 5, 12, 12, 5, 10]);
}

#[test]
fn iterations_may_all_set_one_flag() {
    assert_eq!(run(&(marked("i", "store %x, 0, 1") + "return"), &[0]).0.unwrap(), [1]);
    assert_eq!(
        run(&(marked("i", "store %x, 0, %i") + "return"), &[0]).0.unwrap_err().code,
        Code::DataRace
    );
}

#[test]
fn a_marked_loop_that_runs_in_order_does_not_race() {
    let breaks = marked("i", "store %x, 0, %i\nswitch %i, 7: i_end, default: on\non:") + "return";
    let (result, warnings) = run(&breaks, &[0]);
    assert_eq!((result.unwrap(), warnings[0].code), (vec![2], Code::SerialLoop));
    let imperfect =
        marked("i", &(marked("j", "store %x, %i, %j") + "check_bounds %i, 2")) + "return";
    assert!(run(&imperfect, &[0; 3]).0.unwrap_err().message.ends_with("in work-item (2, 0, 0)"));
}

#[test]
fn random_kernels_run_as_they_do_without_the_device() {
    for seed in tc_testing::seeds(40) {
        for form in [Case::serial, Case::work_items, Case::parallel_loops] {
            form(seed, &Features::default()).assert_agrees(|case| {
                let buffers = Vec::from_iter(
                    case.buffers.iter().map(|bytes| Interpreter.upload(bytes).unwrap()),
                );
                let arguments = case.arguments.iter().map(|&argument| match argument {
                    tc_testing::Argument::Scalar(bits) => Argument::Scalar(bits),
                    tc_testing::Argument::Buffer(position) => Argument::Array(&*buffers[position]),
                });
                let program =
                    Interpreter.compile(&case.module, case.launch, &mut Compilation::default())?;
                program.launch(&Vec::from_iter(arguments))?;
                let mut contents = case.buffers.clone();
                buffers
                    .iter()
                    .zip(&mut contents)
                    .try_for_each(|(buffer, bytes)| buffer.read(bytes))?;
                Ok(contents)
            });
        }
    }
}

/// Another device's buffer, of this size.
struct Foreign(usize);

impl Buffer for Foreign {
    fn size(&self) -> usize {
        self.0
    }

    fn read(&self, _: &mut [u8]) -> Result<()> {
        unreachable!("no test reads it")
    }
}

#[test]
fn arguments_must_fit_the_signature() {
    let kinds =
        [ParamKind::Context, ParamKind::Scalar(Element::Bool), ParamKind::Array(Element::I16)];
    let params = ["context", "flag", "data"]
        .into_iter()
        .zip(kinds)
        .map(|(name, kind)| Param { name: name.into(), kind });
    let signature = Signature::new(params.collect());
    let complaint = |arguments: &[Argument]| {
        check_arguments(&signature, arguments).err().map(|error| error.message)
    };
    let (yes, largest) = (Argument::Scalar(1), Argument::Array(&Foreign(u32::MAX as usize - 1)));
    assert_eq!(complaint(&[yes, largest]), None);
    let wrong: [(&[Argument], _); 6] = [
        (&[yes], "the kernel takes 2 arguments, but got 1"),
        (&[yes, yes], "`data` is an array, but got a number"),
        (&[largest, largest], "`flag` is a number, but got an array"),
        (&[Argument::Scalar(2), largest], "`flag` has type bool, but got the bits 0x2"),
        (&[yes, Argument::Array(&Foreign(3))], "`data` is an array of i16, but got 3 bytes"),
        (
            &[yes, Argument::Array(&Foreign(1 << 32))],
            "`data` holds at most 2147483647 elements, but got 2147483648",
        ),
    ];
    for (arguments, message) in wrong {
        assert_eq!(complaint(arguments).as_deref(), Some(message));
    }
}

#[test]
fn another_device_s_buffer_is_refused() {
    let module =
        tc_ir::parse("kernel k(x: i8[]) {\nb0(%x: ptr, %n: i64):\nreturn\n}", "t.tcir").unwrap();
    let program =
        Interpreter.compile(&module, Launch::SINGLE, &mut Compilation::default()).unwrap();
    let error = program.launch(&[Argument::Array(&Foreign(1))]).unwrap_err();
    assert_eq!(error.message, "a buffer belongs to another device");
}
