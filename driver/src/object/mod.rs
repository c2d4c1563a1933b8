//! Machine code for a platform that need not be this one, as object files.

mod header;
mod heap;
mod listing;
mod program;
mod threads;

use std::collections::HashMap;

use tc_dialects::CNames;
use tc_ir::{
    Code, Compilation, CpuLevel, Diagnostic, External, Function, Global, GpuLanguage, LinkedKernel,
    Module, Op, Platform, Result, Scalar, Space, Traced,
};
use tc_native::{FunctionCode, MachineCode, Settings};
use tc_passes::cpu::standalone::{Embedded, Export, Standalone};
use tc_passes::range::{Awareness, awareness};

use self::header::Declaration;
pub use self::listing::{list_kernels, list_program};
pub use self::program::{of_bitcode, of_input, of_program};
use self::threads::Job;
use crate::{Constant, DeclaredKernel, Input, tier};

/// The flags of `tc_kernel_compile`.
const STRICT_FP: u64 = 1;
const UNCHECKED: u64 = 2;

/// An object file, and the C header for its kernels.
pub struct Built {
    pub object: Vec<u8>,
    pub header: String,
}

/// An optimised kernel that is to become a C function.
pub struct ObjectKernel {
    linked: LinkedKernel,
    constants: Vec<Constant>,
    /// Whether the function's first parameter is a `tc_launch`.
    takes_launch: bool,
}

impl ObjectKernel {
    pub fn compile(
        input: &Input,
        kernel: &DeclaredKernel,
        constants: &[Constant],
        compilation: &mut Compilation,
    ) -> Result<Self> {
        // The C signature must not depend on what the optimiser removes.
        let takes_launch = |LinkedKernel { entry, .. }: &LinkedKernel| {
            Ok(awareness(entry) != Awareness::Nothing || !has_parallel_loop(entry))
        };
        let (linked, takes_launch) =
            input.compile_inspecting(kernel, constants, compilation, takes_launch)?;
        Ok(ObjectKernel { linked, constants: constants.to_vec(), takes_launch })
    }
}

/// The object file of `kernels`. When it runs, each tries the devices of `languages`, and then
/// chooses among `levels`, which is one level or all of the processor's.
pub fn of_kernels(
    kernels: Vec<ObjectKernel>,
    platform: Platform,
    levels: &[CpuLevel],
    languages: &[GpuLanguage],
    compilation: &mut Compilation,
) -> Result<Built> {
    let mut all = Standalone::new(platform, levels, compilation);
    let (mut names, mut declarations) = (CNames::new(all.imports()), Vec::new());
    let wanted = Vec::from_iter(kernels.iter().map(|kernel| &*kernel.linked.entry.name));
    // The symbol of each variable, which kernels share.
    let mut variables = HashMap::new();
    let exported = names.functions(&wanted);
    for (kernel, name) in kernels.into_iter().zip(exported) {
        let ObjectKernel { mut linked, constants, takes_launch } = kernel;
        let declared = linked.signature().clone();
        tc_passes::check_pointers(&mut linked, None, compilation);
        let mut sources = Vec::new();
        for &language in languages {
            let symbol = names.function(&format!("{name}_{}", device_name(language)));
            // The kernel may still suit the other devices.
            match crate::emit(std::slice::from_ref(&linked), language, compilation) {
                Ok(Traced { text, .. }) => {
                    let bytes = (text + "\0").into_bytes();
                    all.module.globals.push(Global::new(
                        symbol.clone(),
                        Space::Constant,
                        Scalar::I8,
                        bytes,
                    ));
                    sources.push((language, symbol));
                }
                Err(error) => {
                    let message = format!(
                        "{name} will not run on {}: {}",
                        device_name(language),
                        error.message
                    );
                    compilation.warnings.push(
                        Diagnostic::new(Code::DeviceLeftOut, message)
                            .with_frames(error.frames.clone()),
                    );
                }
            }
        }
        let embedded = (!sources.is_empty()).then(|| embed(&linked, &sources, compilation));
        let fixed = Vec::from_iter(linked.signature().arguments().map(|param| {
            let is_its = |it: &&Constant| declared.params[it.position] == *param;
            constants.iter().find(is_its).map(|it| it.bits)
        }));
        let symbols = Vec::from_iter(linked.signature().arguments().map(|param| {
            let variable = declared.variable(param).filter(|it| !it.starts_as_zeros())?;
            let symbol = variables.entry(variable.contents.name.clone()).or_insert_with(|| {
                let symbol = names.function(&format!("{name}_{}", variable.name));
                let contents = Global::clone(&variable.contents);
                all.module.globals.push(Global {
                    name: symbol.clone(),
                    space: Space::Global,
                    ..contents
                });
                symbol
            });
            Some(symbol.clone())
        }));
        let export =
            Export { name: &name, takes_launch, fixed: &fixed, symbols: &symbols, embedded };
        declarations.push(Declaration::new(&linked, &export, sources));
        all.add(&linked, export, compilation)?;
    }
    let object =
        of_module(&mut all.module, |position, _, _| all.levels[position], platform, compilation)?;
    Ok(Built { object, header: header::print(&declarations) })
}

/// `prepare` gets each function with its position, and returns the level to compile it for.
fn of_module(
    module: &mut Module,
    prepare: impl Fn(usize, &mut Function, &mut Compilation) -> CpuLevel + Sync,
    platform: Platform,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let jobs = module.functions.iter_mut().enumerate();
    let jobs =
        jobs.map(|(position, func)| Job { size: func.values.len(), input: (position, func) });
    let work = |_: &mut (), (position, func): (_, &mut Function), compilation: &mut Compilation| {
        let level = prepare(position, func, compilation);
        let align = module.attributes.get(&func.name).and_then(|it| it.align);
        compile(func, platform, level, align, compilation)
    };
    let functions = threads::map(jobs.collect(), compilation, || (), work);
    write(module, Result::from_iter(functions)?, platform, compilation)
}

fn compile(
    func: &mut Function,
    platform: Platform,
    level: CpuLevel,
    align: Option<u32>,
    compilation: &mut Compilation,
) -> Result<FunctionCode> {
    tc_passes::legalize(func, level, tc_native::selects, compilation);
    compilation.timed("machine code", |_| Settings::new(platform, level, align).compile(func))
}

/// The object file that has these `functions`, and all else of `module`.
fn write(
    module: &Module,
    functions: Vec<FunctionCode>,
    platform: Platform,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let mut code = MachineCode::for_module(module, platform)?;
    compilation.timed("object", |_| code.append_functions(functions));
    if code.library_calls().any(|name| name.starts_with("__gnu_")) {
        for mut func in tc_ir::parse(include_str!("halves.tcir"), "halves.tcir")?.functions {
            if code.library_calls().any(|name| name == func.name) {
                func.name = External::library_symbol(&func.name);
                tier::add_function(&mut code, &mut func, CpuLevel::Generic, compilation)?;
            }
        }
    }
    compilation.timed("object", |_| code.add_data(module).and_then(|()| code.to_object()))
}

fn has_parallel_loop(kernel: &Function) -> bool {
    kernel
        .blocks
        .values()
        .flat_map(|block| &block.insts)
        .any(|&inst| kernel[inst].op == Op::Parallel)
}

fn device_name(language: GpuLanguage) -> String {
    format!("{language:?}").to_lowercase()
}

fn embed(
    kernel: &LinkedKernel,
    sources: &[(GpuLanguage, String)],
    compilation: &Compilation,
) -> Embedded {
    let devices = Vec::from_iter(sources.iter().map(|&(language, _)| device_name(language)));
    let options = &compilation.options;
    let flags =
        (u64::from(options.strict_fp) * STRICT_FP) | (u64::from(!options.checked) * UNCHECKED);
    Embedded { ir: kernel.to_string(), devices: devices.join(","), flags }
}
