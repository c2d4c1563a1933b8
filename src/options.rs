//! How a kernel is compiled.

use tc_driver::Constant;
use tc_ir::{Code, Diagnostic, Element, Result};
use tc_runtime::Number;

use crate::Scalar;

/// What [`Device::compile_with`](crate::Device::compile_with) may change.
///
/// ```
/// let options = tc::Options::new().strict_fp(true).constant("taps", 5);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) passes: tc_ir::Options,
    pub(crate) allows_partial_groups: bool,
    constants: Vec<(String, Number)>,
}

impl Options {
    /// The defaults: optimised, checked, and free to fuse as the source language is.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the JVM's bits for float arithmetic on every device. One that cannot do so refuses.
    pub fn strict_fp(mut self, is_strict: bool) -> Self {
        self.passes.strict_fp = is_strict;
        self
    }

    /// With `false`, drops the checks of indices and divisors. The kernel then runs only through
    /// [`launch_unchecked`](crate::Kernel::launch_unchecked).
    pub fn checked(mut self, is_checked: bool) -> Self {
        self.passes.checked = is_checked;
        self
    }

    /// Checks every access through a raw pointer against the array that was passed for it. A kernel
    /// in OpenCL C, CUDA, C or LLVM IR may then take the safe [`launch`](crate::Kernel::launch).
    pub fn check_pointers(mut self, checks: bool) -> Self {
        self.passes.checks_pointers = checks;
        self
    }

    /// With `false`, runs only the passes that correctness needs.
    pub fn optimize(mut self, optimizes: bool) -> Self {
        self.passes.optimize = optimizes;
        self
    }

    /// Lets a kernel that can tell its groups take a group that does not divide the range. The last
    /// group along each axis then has the items that are left, and reports its own smaller size.
    pub fn partial_groups(mut self, allows: bool) -> Self {
        self.allows_partial_groups = allows;
        self
    }

    /// Specialises the kernel on the value of a scalar parameter, or on the length of an array.
    /// The parameter still takes its argument, and a launch with another value is refused.
    pub fn constant(mut self, param: &str, value: impl Scalar) -> Self {
        self.constants.retain(|(earlier, _)| earlier != param);
        self.constants.push((param.to_owned(), value.to_number()));
        self
    }

    pub(crate) fn constants_of(&self, signature: &tc_ir::Signature) -> Result<Vec<Constant>> {
        let constants = self.constants.iter().map(|(name, value)| {
            let refuse = |problem: &str| {
                let hint = "name a scalar or an array of the kernel's signature";
                Diagnostic::new(Code::BadConstant, format!("cannot fix `{name}`: {problem}"))
                    .with_hint(hint)
            };
            let position = signature.params.iter().position(|param| param.name == *name);
            let position = position.ok_or_else(|| refuse("there is no such parameter"))?;
            let bits = match signature.params[position].kind {
                tc_ir::ParamKind::Scalar(element) => value.bits_as(element),
                tc_ir::ParamKind::Array(_) => {
                    value.bits_as(Element::U32).and(value.bits_as(Element::I32))
                }
                _ => Err("it has neither a value nor a length".to_owned()),
            };
            Ok(Constant { position, bits: bits.map_err(|problem| refuse(&problem))? })
        });
        constants.collect()
    }
}
