//! What the fuzzers do with their bytes. An error is a fair answer; a panic is a finding.
//! dev/docs/hunts.md says how to run them.

use tc_driver::{Input, object};
use tc_frontend::jvm::ClassPath;
use tc_frontend::llvm::LlvmModule;
use tc_interp::{Argument, Settings};
use tc_ir::{Compilation, CpuLevel, GpuLanguage, Launch, LinkedKernel, Options, Result};

const CLASSES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../java/classes");
const LAUNCH: Launch = Launch { global: [12, 2, 1], local: [6, 2, 1], offset: [0; 3] };
const MAX_STEPS: u64 = 20_000;

/// A class file, with its bytecode, annotations and initialiser. The repository's classes are beside it.
pub fn class(bytes: &[u8]) -> Result<()> {
    let mut classes = ClassPath::new(CLASSES);
    let name = classes.add_class(bytes.into())?;
    compile(&Input::of_class(classes, &name), bytes)
}

/// IR text, which must also read back as it is printed.
pub fn ir(bytes: &[u8]) -> Result<()> {
    let mut input = Input::of_ir(&String::from_utf8_lossy(bytes), "fuzz.tcir".into())?;
    let text = input.as_ir().expect("it is IR").to_string();
    let again = tc_ir::parse(&text, "again.tcir").unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(again.to_string(), text);
    if !input.is_program() {
        return compile(&input, bytes);
    }
    let (level, compilation) = (pick(&CpuLevel::ALL, bytes, 1), &mut compilation(bytes));
    let platform = tc_driver::tier::platform_of(level);
    let program = &mut input.take_program(platform, compilation)?;
    object::of_program(program, platform, level, compilation).map(drop)
}

/// LLVM bitcode, whose functions must also print.
pub fn bitcode(bytes: &[u8]) -> Result<()> {
    let module = LlvmModule::parse(bytes.into(), "fuzz.bc")?;
    module.ir().functions().take(4).for_each(|function| drop(function.lines()));
    let fits = |level: &CpuLevel| module.ir().is_for(tc_driver::tier::platform_of(*level));
    let levels = Vec::from_iter(CpuLevel::ALL.into_iter().filter(fits));
    if module.has_kernels() || levels.is_empty() {
        return compile(
            &Input::of_llvm(bytes.into(), "fuzz.bc".into(), &mut compilation(bytes))?,
            bytes,
        );
    }
    let level = pick(&levels, bytes, 1);
    let platform = tc_driver::tier::platform_of(level);
    for func in &module.program(platform)?.functions {
        tc_ir::verify(func).unwrap_or_else(|error| panic!("{error}\n{func}"));
    }
    object::of_bitcode(&module, platform, level, &mut compilation(bytes)).map(drop)
}

/// One of `choices`. The input's length decides, so that any file is a seed as it is.
fn pick<T: Clone>(choices: &[T], bytes: &[u8], salt: usize) -> T {
    choices[bytes.len() / salt % choices.len()].clone()
}

fn compilation(bytes: &[u8]) -> Compilation {
    let (checked, optimize) =
        (pick(&[true, false], bytes, 5), pick(&[true, true, false], bytes, 11));
    Compilation::new(Options { checked, optimize, ..Options::default() })
}

/// Takes one kernel to one back end, since that is quick.
fn compile(input: &Input, bytes: &[u8]) -> Result<()> {
    let (kernel, compilation) = (pick(&input.select_all(None)?, bytes, 1), &mut compilation(bytes));
    let module = input.compile(&kernel, &[], compilation)?;
    tc_ir::verify(&module.entry).unwrap_or_else(|error| panic!("{error}\n{module}"));
    match bytes.len() % 7 {
        0 => interpret(module),
        1 | 2 => {
            let languages = [GpuLanguage::Cuda, GpuLanguage::OpenCl, GpuLanguage::Metal];
            tc_driver::emit(&[module], pick(&languages, bytes, 7), compilation).map(drop)
        }
        _ => {
            let level = pick(&CpuLevel::ALL, bytes, 7);
            object::list_kernels(
                &[module],
                pick(&[None, Some(LAUNCH)], bytes, 3),
                level,
                compilation,
            )
            .map(drop)
        }
    }
}

/// Runs `kernel` on made-up arguments, for a limited number of steps.
pub fn interpret(kernel: LinkedKernel) -> Result<()> {
    let params = kernel.signature().arguments();
    let arguments = Vec::from_iter(params.enumerate().map(|(position, param)| {
        if param.kind.is_buffer() { Argument::Buffer(position) } else { Argument::Scalar(1) }
    }));
    let settings = Settings { step_limit: Some(MAX_STEPS), ..Settings::default() };
    let buffers = &mut vec![vec![0; 64]; arguments.len()];
    tc_interp::launch(&kernel.into_module(), LAUNCH, &arguments, buffers, settings)
}
