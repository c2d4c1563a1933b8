//! Turns each element of a private array into a variable, if the array is only loaded from and
//! stored to, at constant indices.

use rustc_hash::FxHashMap;
use tc_ir::analysis::Cfg;
use tc_ir::{Function, Imm, Op, Options, SsaBuilder, Type, Value, Variable};

use super::memory::is_private_array;

/// Beyond this the values would be spilled anyway.
const MAX_ELEMENTS: i64 = 64;

pub fn promote_arrays(func: &mut Function, _: &Options) -> bool {
    let cfg = Cfg::new(func);
    let mut arrays = promotable_arrays(func, &cfg);
    if arrays.is_empty() {
        return false;
    }
    let mut ssa = SsaBuilder::default();
    for &block in cfg.order() {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| {
            let Some(elements) = func[inst].args.first().and_then(|it| arrays.get_mut(it)) else {
                return !arrays.contains_key(&inst);
            };
            let (array, index) = (func[inst].args[0], func[inst].args[1]);
            let index = func.as_bits(index).expect("the index is a constant") as usize;
            let variable =
                *elements[index].get_or_insert_with(|| declare(func, &mut ssa, array, index));
            if func[inst].op == Op::Store {
                ssa.write(variable, block, func[inst].args[2]);
            } else {
                let value = ssa.read(func, variable, block);
                func.replace(inst, value);
            }
            false
        });
        func[block].insts = insts;
    }
    ssa.finish(func, &cfg);
    true
}

/// The arrays that qualify, each with a place for the variable of every element.
fn promotable_arrays(func: &Function, cfg: &Cfg) -> FxHashMap<Value, Vec<Option<Variable>>> {
    let mut arrays: FxHashMap<Value, Vec<_>> = FxHashMap::default();
    for &block in cfg.order() {
        for &inst in &func[block].insts {
            if is_private_array(func, inst)
                && let Some(count @ 0..=MAX_ELEMENTS) = func.as_int(func[inst].args[0])
            {
                arrays.insert(inst, vec![None; count as usize]);
            }
            for (position, arg) in func[inst].args.iter().enumerate() {
                if let Some(elements) = arrays.get(arg)
                    && !(position == 0 && accesses_element(func, inst, elements.len()))
                {
                    arrays.remove(arg);
                }
            }
        }
        for escaping in func[block].exit.uses() {
            arrays.remove(&escaping);
        }
    }
    arrays
}

fn accesses_element(func: &Function, inst: Value, count: usize) -> bool {
    let args = &func[inst].args;
    let ty = match func[inst].op {
        Op::Load => func.ty(inst),
        Op::Store => func.ty(args[2]),
        _ => return false,
    };
    ty == element_type(func, args[0]) && func.as_bits(args[1]).is_some_and(|it| it < count as u64)
}

fn element_type(func: &Function, array: Value) -> Type {
    let Imm::Element(element) = func[array].imm else { unreachable!("an alloc has an element") };
    Type::of(element)
}

/// Element 2 of `sum` is called `sum2`.
fn declare(func: &mut Function, ssa: &mut SsaBuilder, array: Value, index: usize) -> Variable {
    let name = func[array].name.map(|name| func.intern(&format!("{}{index}", func.text(name))));
    ssa.declare(element_type(func, array), name)
}
