//! Lets a launch start its arrays and its ids anywhere. OpenCL cannot pass an arbitrary part of a
//! buffer, and CUDA and Metal count their items from 0.

use tc_ir::{
    Access, Block, Builder, Element, Function, LaunchPlan, Op, Param, ParamKind, Range, Type, Value,
};

const AXES: [&str; 3] = ["x", "y", "z"];

/// `plan` with more `i64` arguments after its own: an offset in bytes for each buffer, and then the
/// first global id in x, y and z.
pub fn with_offsets(plan: &LaunchPlan) -> LaunchPlan {
    let mut plan = plan.clone();
    let (mut names, mut pointers, mut own) = (Vec::new(), Vec::new(), 0);
    for param in plan.signature.arguments() {
        if param.kind.is_buffer() {
            names.push(format!("{}_offset", param.name));
            pointers.push(own);
        }
        own += param.kind.types().count();
    }
    names.extend(AXES.map(|axis| format!("first_{axis}")));
    for (func, phase) in plan.module.functions.iter_mut().zip(&mut plan.phases) {
        let hidden = Vec::from_iter(func[Block::ENTRY].params.drain(own..));
        let added = Vec::from_iter(names.iter().map(|_| func.add_param(Block::ENTRY, Type::I64)));
        func[Block::ENTRY].params.extend(hidden);
        let (offsets, first_ids) = added.split_at(pointers.len());
        pointers.iter().zip(offsets).for_each(|(&at, &offset)| shift_pointer(func, at, offset));
        if phase.range == Range::Launch {
            shift_ids(func, first_ids);
        }
        phase.access.extend(names.iter().map(|_| Access::default()));
    }
    let kind = ParamKind::Scalar(Element::I64);
    plan.signature.params.extend(names.into_iter().map(|name| Param { name, kind }));
    plan
}

/// The parameter at `position` becomes an instruction on a new parameter.
fn shift_pointer(func: &mut Function, position: usize, offset: Value) {
    let pointer = func.params()[position];
    let ty = func.ty(pointer);
    let start = func.add_param(Block::ENTRY, ty);
    func[Block::ENTRY].params.swap_remove(position);
    func[pointer] = tc_ir::ValueData::new(Op::PtrAdd, ty, &[start, offset]);
    func[Block::ENTRY].insts.insert(0, pointer);
}

fn shift_ids(func: &mut Function, first_ids: &[Value]) {
    for block in func.block_ids() {
        let insts = std::mem::take(&mut func[block].insts);
        let mut b = Builder::new(func, block);
        for inst in insts {
            let data = b.func[inst].clone();
            if data.op == Op::GlobalId {
                let first = b.resize(first_ids[data.index()], data.ty);
                let (ty, from_zero) = (data.ty, b.push(data));
                b.func[inst] = tc_ir::ValueData::new(Op::Iadd, ty, &[from_zero, first]);
            }
            b.keep(inst);
        }
    }
}
