//! Links a kernel of the C family, whose pointers come with no address space and move by bytes.
//!
//! Once all calls are inlined, every pointer leads back to *roots*: parameters, arrays and tables.
//! The pointers that flow into each other form a [web](webs), whose roots give it its address space.
//! Each pointer is then [split](split) into a root and an index, so that an access reads `root[index]`
//! as it does in a Java kernel, and no `ptr_add` is left.

mod comparisons;
mod idioms;
mod narrow;
mod split;
mod stored;
mod volatile;
mod webs;

use rustc_hash::FxHashMap;
use tc_ir::analysis::Cfg;
use tc_ir::{
    Block, Builder, Code, Compilation, Diagnostic, Function, Global, Imm, Library, Module, Op,
    Operand, ParamKind, RawKernel, Result, Space, Type, Value, ValueData,
};

use crate::{finish_stage, link, opt};
pub(crate) use comparisons::narrow_comparisons;
pub(crate) use volatile::make_plain;
use webs::Webs;

/// Each round frees one more level of pointers held in structs and arrays.
const MAX_ROUNDS: usize = 16;
const STAGE: &str = "pointers";

/// A linked kernel, and the constant tables that it reads.
pub fn link_raw(
    kernel: RawKernel,
    library: &mut dyn Library,
    compilation: &mut Compilation,
) -> Result<Module> {
    let RawKernel { function, signature, globals, passed } = kernel;
    let mut func = link(function, library, compilation)?.functions.swap_remove(0);
    let tables = compilation.timed(STAGE, |compilation| {
        simplify(&mut func, compilation);
        let types = signature.params.iter().flat_map(|param| param.kind.types());
        for (position, ty) in types.enumerate() {
            let param = func.params()[position];
            func[param].ty = ty;
        }
        func.signature = Some(signature);
        let cfg = Cfg::new(&func);
        let mut tables = bind_variables(&mut func, &cfg, globals, &passed)?;
        let webs = Webs::new(&func, &cfg)?;
        let targets = stored::Targets::new(&mut func, &cfg)?;
        split::split_pointers(&mut func, &cfg, &webs, targets, &mut tables);
        volatile::settle(&mut func);
        func.remove_trivial_params(&cfg);
        narrow::narrow_indices(&mut func, |func, access| {
            func.ty(func[access].args[0]).space().is_some_and(Space::is_own)
        });
        (opt::DCE.transform)(&mut func, &compilation.options);
        Ok(tables)
    })?;
    finish_stage(STAGE, &func, compilation);
    Ok(Module::new(vec![func], tables))
}

/// Computes indices in 32 bits, given that no buffer has more than `i32::MAX` elements. That halves
/// their vectors, and shows the vectoriser which are consecutive. Returns whether it changed any.
pub(crate) fn narrow_buffer_indices(func: &mut Function) -> bool {
    let sizes: FxHashMap<_, _> = pointer_params(func).collect();
    !sizes.is_empty()
        && narrow::narrow_indices(func, |func, access| {
            let size = sizes.get(&func[access].args[0]);
            size.zip(accessed(func, access)).is_some_and(|(size, ty)| size.bytes() <= ty.bytes())
        })
}

/// Each pointer among a kernel's parameters, with the type of its elements.
fn pointer_params(func: &Function) -> impl Iterator<Item = (Value, Type)> {
    let params = func.signature.iter().flat_map(|signature| &signature.params);
    let kinds = params.flat_map(|param| param.kind.types().map(|_| param.kind));
    kinds.zip(func.params()).filter_map(|(kind, &param)| match kind {
        ParamKind::Pointer(element, _) | ParamKind::Shared(element) => Some((param, element.ty())),
        ParamKind::Array(element) if func.ty(param) == Type::PTR => Some((param, element.ty())),
        _ => None,
    })
}

/// The type that `inst` reads or writes at its first two operands, a pointer and an index.
pub(crate) fn accessed(func: &Function, inst: Value) -> Option<Type> {
    let data = &func[inst];
    matches!(data.op.info().operands, [Operand::Ptr, Operand::Index, ..])
        .then(|| if data.ty == Type::VOID { func.ty(data.args[2]) } else { data.ty })
}

/// Takes pointers out of the structs and arrays that hold them, whatever the options say.
fn simplify(func: &mut Function, compilation: &Compilation) {
    let run = |pass: crate::Pass, func: &mut _| (pass.transform)(func, &compilation.options);
    for round in 0..MAX_ROUNDS {
        run(opt::FOLD, func);
        run(opt::DCE, func);
        let promoted = run(opt::PROMOTE, func);
        let mut insts = func.blocks.values().flat_map(|block| &block.insts);
        let loads_pointer = insts.any(|&it| func[it].op == Op::Load && func.ty(it) == Type::PTR);
        if round == 0 {
            idioms::restore_conversions(func);
        } else if !(promoted || loads_pointer && run(opt::GVN, func) | run(opt::UNROLL, func)) {
            break;
        }
    }
}

/// Gives every root its address space, and returns the tables that are used, in the order of
/// their addresses.
fn bind_variables(
    func: &mut Function,
    cfg: &Cfg,
    globals: Vec<(String, Global)>,
    passed: &[(String, usize)],
) -> Result<Vec<Global>> {
    let mut roots: FxHashMap<String, Value> =
        passed.iter().map(|(name, position)| (name.clone(), func.params()[*position])).collect();
    let (mut unused, mut tables) = (FxHashMap::from_iter(globals), Vec::new());
    let insts: Vec<_> = cfg.order().iter().flat_map(|&it| &func[it].insts).copied().collect();
    let body = std::mem::take(&mut func[Block::ENTRY].insts);
    for inst in insts {
        if func[inst].op == Op::Alloc {
            func[inst].ty = Type::ptr(Space::Private);
        } else if func[inst].op == Op::GlobalAddr {
            let name = func.text(func[inst].symbol()).to_owned();
            if let Some(global) = unused.remove(&name) {
                let b = &mut Builder { loc: func[inst].loc, block: Block::ENTRY, func };
                roots.insert(name.clone(), define(b, &global));
                tables.extend(Some(global).filter(|global| global.space == Space::Constant));
            }
            let Some(&root) = roots.get(&name) else {
                let message = format!(
                    "the kernel takes the address of `{name}`, a function or a table of pointers"
                );
                return Err(Diagnostic::new(Code::IndirectCall, message).at(func, func[inst].loc));
            };
            func[inst].ty = func.ty(root);
            func.replace(inst, root);
        }
    }
    func[Block::ENTRY].insts.extend(body);
    func.resolve_aliases();
    Ok(tables)
}

fn define(b: &mut Builder, global: &Global) -> Value {
    let ty = Type::ptr(global.space);
    if global.space == Space::Constant {
        return b.named(Op::GlobalAddr, ty, &[], &global.name);
    }
    let count = b.int(Type::I64, (global.size() / u64::from(global.element.bytes())) as i64);
    let name = global.name.rsplit('.').next().map(|name| b.intern(name));
    let alloc = ValueData::new(Op::Alloc, ty, &[count]).with_imm(Imm::Element(global.element));
    b.push(ValueData { name, ..alloc })
}

/// Offers each instruction to `visit`, which keeps it or builds what replaces it.
fn rewrite(func: &mut Function, cfg: &Cfg, mut visit: impl FnMut(&mut Builder, Value)) {
    for &block in cfg.order() {
        let insts = std::mem::take(&mut func[block].insts);
        let b = &mut Builder::new(func, block);
        for inst in insts {
            b.loc = b[inst].loc;
            visit(b, inst);
        }
    }
}
