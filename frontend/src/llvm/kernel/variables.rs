//! The module-level variables that a kernel uses, and where each lives.

use rustc_hash::FxHashSet;
use tc_bitcode::{Linkage, Module, Opcode, TypeKind, Value, ValueKind};
use tc_ir::Space;

use super::debug_types;

/// Where `tc.h` puts a work-group's arrays.
const LOCAL_SECTION: &str = "tc_local";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A table or a local array of the kernel's own.
    Own(Space),
    /// One that the host or a kernel may change.
    Variable(Space),
    /// One that another file defines. It takes an argument, as a pointer does.
    Passed(Space),
    /// `extern __shared__`.
    Shared,
}

impl Storage {
    /// Orders the parameters: the likelier a launch is to give an array for one, the earlier.
    pub fn rank(self, variable: Value) -> u8 {
        match self {
            Storage::Own(_) | Storage::Passed(_) => 0,
            Storage::Variable(_) if starts_as_zeros(variable) => 1,
            Storage::Variable(_) => 2,
            Storage::Shared => 3,
        }
    }
}

/// What LLVM's address space `number` means. Generic pointers in a signature are global.
pub fn space(module: &Module, number: u32) -> Space {
    match number {
        3 => Space::Local,
        2 | 4 if (number == 2) == module.triple().starts_with("spir") => Space::Constant,
        _ => Space::Global,
    }
}

/// The variables that `kernel`, or anything that it may call, names, and those that their
/// initialisers point to. They are in the module's order.
pub fn used_by<'m>(module: &'m Module, kernel: Value<'m>) -> Vec<(Value<'m>, Storage)> {
    let (mut seen, mut work) = (FxHashSet::default(), Vec::new());
    work.extend(module.variables().next().map(|_| kernel));
    let mut calls_any = false;
    while let Some(value) = work.pop() {
        match value.kind() {
            ValueKind::Instruction | ValueKind::Argument | ValueKind::Number | ValueKind::Zero => {}
            _ if !seen.insert(value) => {}
            ValueKind::Function => {
                for inst in value.instructions() {
                    work.extend(inst.operands().filter(|it| it.kind() != ValueKind::Instruction));
                    if !calls_any && is_indirect_call(inst) {
                        calls_any = true;
                        work.extend(addressed_functions(module));
                    }
                }
            }
            ValueKind::Expression | ValueKind::Alias | ValueKind::Aggregate => {
                work.extend(value.operands())
            }
            ValueKind::Variable => work.extend(value.initializer()),
            _ => {}
        }
    }
    let used = module.variables().filter(|variable| seen.contains(variable));
    used.map(|variable| (variable, storage(module, variable))).collect()
}

/// The functions that a call through a pointer may mean. Another kernel may have stored the pointer,
/// so these are all in the module that are used for more than a call.
pub fn addressed_functions(module: &Module) -> impl Iterator<Item = Value<'_>> {
    let kernels = FxHashSet::from_iter(super::kernels(module));
    let is_addressed = move |&function: &Value| {
        let only_calls = |user: Value| {
            is_call(user) && user.callee() == function && user.arguments().all(|it| it != function)
        };
        // Only `delete` calls such a destructor, and a kernel has no heap.
        let is_deleting = function.name().starts_with("_Z") && function.name().ends_with("D0Ev");
        !function.is_declaration()
            && !is_deleting
            && !kernels.contains(&function)
            && !function.users().all(only_calls)
    };
    module.functions().filter(is_addressed)
}

fn is_call(value: Value) -> bool {
    value.kind() == ValueKind::Instruction
        && matches!(value.opcode(), Opcode::Call | Opcode::Invoke)
}

fn is_indirect_call(inst: Value) -> bool {
    is_call(inst) && matches!(inst.callee().kind(), ValueKind::Instruction | ValueKind::Argument)
}

/// The variables that any initialiser points to, in the module's order.
pub fn addressed(module: &Module) -> impl Iterator<Item = Value<'_>> {
    // LLVM's own lists keep variables from being dropped.
    let holders = module.variables().filter(|variable| !variable.name().starts_with("llvm."));
    let mut work = Vec::from_iter(holders.filter_map(Value::initializer));
    let mut seen = FxHashSet::default();
    while let Some(value) = work.pop() {
        let is_compound =
            matches!(value.kind(), ValueKind::Expression | ValueKind::Alias | ValueKind::Aggregate);
        if seen.insert(value) && is_compound {
            work.extend(value.operands());
        }
    }
    module.variables().filter(move |variable| seen.contains(variable))
}

fn storage(module: &Module, variable: Value) -> Storage {
    let TypeKind::Pointer(number) = variable.ty().kind() else { unreachable!("it is an address") };
    let (space, initializer) = (space(module, number), variable.initializer());
    let may_change = !variable.is_read_only()
        || variable.is_externally_initialized()
        || (space == Space::Constant && is_private_constant_variable(module, variable));
    match (space, initializer.map(Value::kind)) {
        _ if variable.section().is_some_and(|it| it.ends_with(LOCAL_SECTION)) => {
            Storage::Own(Space::Local)
        }
        (Space::Local, None) => Storage::Shared,
        (Space::Local, _) => Storage::Own(Space::Local),
        // Such as `threadIdx`, whose address is passed but never used.
        _ if variable.linkage() == Linkage::ExternalWeak => Storage::Own(Space::Constant),
        (_, None) => Storage::Passed(space),
        _ if may_change => Storage::Variable(space),
        _ => Storage::Own(Space::Constant),
    }
}

/// clang takes CUDA's `static __constant__` for a constant unless host code in the file names it.
/// The source's type tells the two apart, and without that a table of only zeros is no table.
fn is_private_constant_variable(module: &Module, variable: Value) -> bool {
    if module.triple().starts_with("spir") {
        return false;
    }
    match variable.source_type() {
        Some(ty) => !debug_types::is_const(ty),
        None => starts_as_zeros(variable),
    }
}

fn starts_as_zeros(variable: Value) -> bool {
    variable.initializer().map(Value::kind) == Some(ValueKind::Zero)
}

/// A variable's name as a host would write it: `scene::count` for `_ZN5scene5countE`.
pub fn qualified_name(symbol: &str) -> String {
    let (mut names, mut rest) = (Vec::new(), symbol.strip_prefix("_ZN").unwrap_or_default());
    while let Some((name, after)) = split_counted(rest.trim_start_matches('L')) {
        names.extend(Some(name).filter(|name| !name.starts_with("_GLOBAL__N")));
        rest = after;
    }
    if rest == "E" { names.join("::") } else { source_name(symbol).to_owned() }
}

/// Splits `5scene...` after `scene`.
fn split_counted(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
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
