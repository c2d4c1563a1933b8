//! The object file of a program.

use tc_frontend::llvm::{Externals, FunctionSource, LlvmModule, ProgramTranslator};
use tc_ir::{Compilation, CpuLevel, Function, Module, Platform, Result};
use tc_native::FunctionCode;

use super::threads::{self, Job};
use super::{compile, of_module, write};
use crate::Input;
use crate::program::optimize_function;

/// About what one instruction takes in bitcode.
const BYTES_PER_INSTRUCTION: usize = 8;

/// The object file of an input that is a program.
pub fn of_input(
    input: &mut Input,
    platform: Platform,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    match input.as_llvm() {
        Some(llvm) => of_bitcode(llvm, platform, level, compilation),
        None => of_program(
            &mut input.take_program(platform, compilation)?,
            platform,
            level,
            compilation,
        ),
    }
}

/// The object file of a program, which is not yet optimised.
pub fn of_program(
    module: &mut Module,
    platform: Platform,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let prepare = |_, func: &mut Function, compilation: &mut Compilation| {
        optimize_function(func, compilation);
        level
    };
    of_module(module, prepare, platform, compilation)
}

enum Piece {
    Function(FunctionCode),
    /// All but the functions.
    Data(Module),
}

/// The object file of a program in LLVM IR.
///
/// Each function goes from bitcode to machine code in one job. Its IR then stays in the caches, and
/// the next function's takes its memory, where a whole module's would need fresh pages.
pub fn of_bitcode(
    llvm: &LlvmModule,
    platform: Platform,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let program = llvm.program_for_object(platform);
    let translator = compilation.timed("translate", |_| program.translator())?;
    let sources = translator.functions();
    let data_bytes = llvm.bytes().len().saturating_sub(sources.iter().map(|it| it.bytes()).sum());
    let pieces = sources.into_iter().map(|source| (source.bytes(), Some(source)));
    let jobs = pieces.chain([(data_bytes, None)]);
    let jobs = jobs.map(|(bytes, input)| Job { size: bytes / BYTES_PER_INSTRUCTION, input });
    let start = || program.translator().expect("it has made one before");
    let done =
        threads::map(jobs.collect(), compilation, start, |translator, source, compilation| {
            let piece = match source {
                Some(source) => {
                    Piece::Function(of_function(translator, source, platform, level, compilation)?)
                }
                None => Piece::Data(compilation.timed("translate", |_| translator.data())?),
            };
            Ok((piece, translator.take_externals()))
        });

    let (mut functions, mut module) = (Vec::with_capacity(done.len()), Module::default());
    let mut externals = Externals::default();
    for (piece, used) in Result::<Vec<_>>::from_iter(done)? {
        externals.merge(used);
        match piece {
            Piece::Function(code) => functions.push(code),
            Piece::Data(data) => module = data,
        }
    }
    translator.declare(externals, &mut module);
    write(&module, functions, platform, compilation)
}

fn of_function<'m>(
    translator: &mut ProgramTranslator<'_, 'm>,
    source: FunctionSource<'m>,
    platform: Platform,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<FunctionCode> {
    let mut func = compilation.timed("translate", |_| {
        let func = translator.function(source)?;
        tc_passes::check_loop_depth(&func).map(|()| func)
    })?;
    optimize_function(&mut func, compilation);
    compile(&mut func, platform, level, source.alignment(), compilation)
}
