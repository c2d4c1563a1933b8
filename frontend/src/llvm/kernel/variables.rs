//! The module-level variables that a kernel uses, and where each lives.

use rustc_hash::FxHashSet;
use tc_ir::Space;
use tc_libllvm::{Linkage, Module, TypeKind, Value, ValueKind};

/// Where `tc.h` puts a work-group's arrays.
const LOCAL_SECTION: &str = "tc_local";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A table or a local array of the kernel's own.
    Own(Space),
    /// CUDA's `__device__` and `__constant__` variables, which the host fills: a parameter.
    Passed(Space),
    /// `extern __shared__`.
    Shared,
}

/// What LLVM's address space `number` means. Generic pointers in a signature are global.
pub fn space(module: &Module, number: u32) -> Space {
    match number {
        3 => Space::Local,
        2 | 4 if (number == 2) == module.triple().starts_with("spir") => Space::Constant,
        _ => Space::Global,
    }
}

/// The variables that `kernel`, or anything that it may call, names. They are in the module's order.
pub fn used_by<'m>(module: &'m Module, kernel: Value<'m>) -> Vec<(Value<'m>, Storage)> {
    let (mut seen, mut work) = (FxHashSet::default(), Vec::new());
    work.extend(module.variables().next().map(|_| kernel));
    let operands = |user: Value<'m>| (0..user.operand_count()).map(move |it| user.operand(it));
    while let Some(value) = work.pop() {
        match value.kind() {
            ValueKind::Instruction | ValueKind::Argument | ValueKind::Number | ValueKind::Zero => {}
            _ if !seen.insert(value) => {}
            ValueKind::Function => {
                work.extend(
                    value.blocks().flat_map(|block| block.instructions()).flat_map(operands),
                );
            }
            ValueKind::Expression | ValueKind::Alias | ValueKind::Aggregate => {
                work.extend(operands(value))
            }
            _ => {}
        }
    }
    let used = module.variables().filter(|variable| seen.contains(variable));
    used.map(|variable| (variable, storage(module, variable))).collect()
}

fn storage(module: &Module, variable: Value) -> Storage {
    let TypeKind::Pointer(number) = variable.ty().kind() else { unreachable!("it is an address") };
    let (space, initializer) = (space(module, number), variable.initializer());
    let is_filled_by_host = !variable.is_read_only() || number == 4;
    match (space, initializer.map(Value::kind)) {
        _ if variable.section().is_some_and(|it| it.ends_with(LOCAL_SECTION)) => {
            Storage::Own(Space::Local)
        }
        (Space::Local, None) => Storage::Shared,
        (Space::Local, _) => Storage::Own(Space::Local),
        // Such as `threadIdx`, whose address is passed but never used.
        _ if variable.linkage() == Linkage::ExternalWeak => Storage::Own(Space::Constant),
        (_, None) => Storage::Passed(space),
        (_, Some(ValueKind::Zero)) if is_filled_by_host => Storage::Passed(space),
        _ => Storage::Own(Space::Constant),
    }
}

/// The last name in a mangled symbol: `tile` in `_ZZ6kernelPfE4tile`.
pub fn source_name(symbol: &str) -> &str {
    let name_at = |start: usize| {
        let rest = symbol.get(start..)?;
        let (length, name) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        // A name in a namespace ends in `E`.
        [Some(name), name.strip_suffix('E')]
            .into_iter()
            .flatten()
            .find(|it| length.parse() == Ok(it.len()))
    };
    let mut starts = (2..symbol.len()).filter(|_| symbol.starts_with("_Z"));
    starts.find_map(name_at).unwrap_or(symbol)
}
