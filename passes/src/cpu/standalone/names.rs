//! Keeps the names of several lowered kernels apart in one object.

use rustc_hash::FxHashMap;
use tc_ir::{Imm, Linkage, Module, Op, Space};

/// Makes everything internal, and puts `prefix` before the name of each function and constant.
pub fn make_private(module: &mut Module, prefix: &str) {
    let mut names = FxHashMap::default();
    let mut rename = |name: &mut String, linkage: &mut Linkage, prefix: &str| {
        let new = format!("{prefix}{name}");
        names.insert(std::mem::replace(name, new.clone()), new);
        *linkage = Linkage::Internal;
    };
    module.functions.iter_mut().for_each(|func| rename(&mut func.name, &mut func.linkage, prefix));
    for global in &mut module.globals {
        let prefix = if global.space == Space::Constant { prefix } else { "tc.variable." };
        rename(&mut global.name, &mut global.linkage, prefix);
    }
    for pointer in module.globals.iter_mut().flat_map(|global| &mut global.pointers) {
        pointer.symbol = names.get(&pointer.symbol).unwrap_or(&pointer.symbol).clone();
    }
    for func in &mut module.functions {
        // Lowered code calls only the C library, whose names a kernel may have too.
        let addresses = func.values.iter().filter(|(_, data)| data.op == Op::GlobalAddr);
        for value in Vec::from_iter(addresses.map(|(value, _)| value)) {
            if let Some(name) = names.get(func.text(func[value].symbol())) {
                func[value].imm = Imm::Symbol(func.intern(name));
            }
        }
    }
}
