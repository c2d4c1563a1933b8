//! What memory an entry function has and touches.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use tc_ir::analysis::Cfg;
use tc_ir::{
    Access, Block, Code, Diagnostic, Function, GpuTarget, Imm, Op, Result, Scalar, Signature,
    Space, Traits, Value,
};

/// The element type and the count of an alloc.
pub(super) fn extent(func: &Function, alloc: Value) -> (Scalar, u64) {
    match (func[alloc].imm, func.as_int(func[alloc].args[0])) {
        (Imm::Element(element), Some(count)) => (element, count.max(0) as u64),
        _ => unreachable!("a linked kernel allocates a constant count of elements"),
    }
}

/// Moves the allocs to the start of the entry block. OpenCL allows local memory nowhere else.
pub(super) fn hoist_allocs(func: &mut Function) {
    let mut allocs = Vec::new();
    for &block in Cfg::new(func).order() {
        let Function { blocks, values, .. } = func;
        allocs.extend(blocks[block].insts.extract_if(.., |inst| values[*inst].op == Op::Alloc));
    }
    func[Block::ENTRY].insts.splice(0..0, allocs);
}

fn bytes(func: &Function, alloc: Value) -> u64 {
    let (element, count) = extent(func, alloc);
    count.saturating_mul(element.bytes().into())
}

fn arrays(entry: &Function, space: Space) -> impl Iterator<Item = Value> {
    let insts = entry[Block::ENTRY].insts.iter().copied();
    insts.filter(move |&inst| entry[inst].op == Op::Alloc && entry.ty(inst).space() == Some(space))
}

/// The size of all of an entry function's arrays in `space`.
pub fn allocated_bytes(entry: &Function, space: Space) -> u64 {
    arrays(entry, space).map(|alloc| bytes(entry, alloc)).fold(0, u64::saturating_add)
}

/// The local memory of one work-group, unless that is more than the target has.
pub(super) fn local_bytes(func: &Function, target: &GpuTarget) -> Result<u64> {
    let (total, limit) = (allocated_bytes(func, Space::Local), target.local_memory_bytes);
    match arrays(func, Space::Local).max_by_key(|&alloc| bytes(func, alloc)) {
        Some(largest) if total > limit => {
            let message = format!(
                "the kernel needs {total} bytes of local memory, and the target has {limit}"
            );
            Err(Diagnostic::new(Code::TooMuchLocalMemory, message).at(func, func[largest].loc))
        }
        _ => Ok(total),
    }
}

/// How the entry uses each argument.
pub(super) fn access(func: &Function, signature: &Signature) -> Vec<Access> {
    let cfg = Cfg::new(func);
    let [read, written] =
        [Traits::READS, Traits::WRITES].map(|it| accessed_pointers(func, &cfg, it));
    let mut position = 0;
    let access = |param: &tc_ir::Param| {
        let first = func.params()[position];
        position += param.kind.types().count();
        Access { reads: read.contains(first), writes: written.contains(first) }
    };
    signature.arguments().map(access).collect()
}

/// The pointers that an instruction with `traits` uses, and all that they may be derived from.
fn accessed_pointers(func: &Function, cfg: &Cfg, traits: Traits) -> EntitySet<Value> {
    let is_pointer = |value: &Value| func.ty(*value).space().is_some();
    let (mut work, mut params) = (Vec::<Value>::new(), FxHashMap::default());
    for &block in cfg.order() {
        let insts = func[block].insts.iter().filter(|&&inst| func[inst].op.has(traits));
        work.extend(insts.filter_map(|&inst| func[inst].args.first()));
        for (position, param) in func[block].params.iter().enumerate() {
            if is_pointer(param) && block != Block::ENTRY {
                params.insert(*param, (block, position));
            }
        }
    }
    let mut pointers = EntitySet::with_capacity(func.values.len());
    while let Some(pointer) = work.pop() {
        if pointers.insert(pointer) {
            work.extend(func[pointer].args.iter().copied().filter(is_pointer));
            if let Some(&(block, position)) = params.get(&pointer) {
                work.extend(cfg.preds(block).iter().map(|pred| pred.of(func).args[position]));
            }
        }
    }
    pointers
}
