//! Specialises a kernel on the values and lengths that are known when compiling.

use tc_ir::{
    Block, Builder, Compilation, Element, Function, LinkedKernel, Op, Param, ParamKind, Result,
    Signature, Type,
};

use super::{DeclaredKernel, Input};

/// A scalar parameter whose value is known when compiling, or an array whose length is.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// Among the parameters of the signature.
    pub position: usize,
    pub bits: u64,
}

impl Input {
    /// Like [`compile`](Self::compile), and adds to `constants` the parameters without which an
    /// array has no size. `argument` gives the bits or the length for a position, if it is known.
    ///
    /// No other parameter is fixed, since each new value would then have to be compiled for.
    pub fn compile_with_sizes(
        &self,
        kernel: &DeclaredKernel,
        constants: &mut Vec<Constant>,
        compilation: &mut Compilation,
        mut argument: impl FnMut(usize) -> Result<Option<u64>>,
    ) -> Result<LinkedKernel> {
        loop {
            let said = (compilation.warnings.len(), compilation.remarks.len());
            let error = match self.compile(kernel, constants, compilation) {
                Ok(linked) => return Ok(linked),
                Err(error) => error,
            };
            let known = constants.len();
            for &position in &error.needs_constants {
                if constants.iter().all(|constant| constant.position != position) {
                    constants.extend(argument(position)?.map(|bits| Constant { position, bits }));
                }
            }
            if constants.len() == known {
                return Err(error);
            }
            compilation.warnings.truncate(said.0);
            compilation.remarks.truncate(said.1);
        }
    }

    /// The bits or the length of an argument that lies in a running JVM.
    pub fn live_argument(&self, kernel: &DeclaredKernel, position: usize) -> Option<u64> {
        let element = match kernel.signature.params[position].kind {
            ParamKind::Scalar(element) => element,
            _ => Element::I32,
        };
        self.as_classes()?.live_bits(kernel.signature.paths.get(position)?, element)
    }
}

/// Replaces the uses of parameters with constants. The parameters stay, so callers see no change.
pub fn specialise(func: &mut Function, signature: &Signature, constants: &[Constant]) {
    for constant in constants {
        let before = &signature.params[..constant.position];
        let Param { name, kind } = &signature.params[constant.position];
        let is_length = matches!(kind, ParamKind::Array(_));
        let position = before.iter().flat_map(|param| param.kind.types()).count();
        let position = position + usize::from(is_length);
        let param = func.params()[position];
        func[Block::ENTRY].params[position] = func.values.push(func[param].clone());
        let value = func.constant(func.ty(param), constant.bits);
        func.replace(param, value);
        func.resolve_aliases();
        if is_length {
            // The other checks now trust the constant, and a shorter array would defeat them.
            let rest = std::mem::take(&mut func[Block::ENTRY].insts);
            let b = &mut Builder::new(func, Block::ENTRY);
            let is_as_fixed = b.op(Op::Ieq, &[b.params()[position], value]);
            let message = format!("the length of `{name}` is not the constant {}", constant.bits);
            b.named(Op::Check, Type::VOID, &[is_as_fixed], &message);
            func[Block::ENTRY].insts.extend(rest);
        }
    }
}
