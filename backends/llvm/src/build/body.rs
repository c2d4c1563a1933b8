//! A function's blocks, and which part builds each of its instructions.

use std::fmt::Display;

use cranelift_entity::{EntitySet, SecondaryMap};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::values::{FunctionValue, PhiValue};
use rustc_hash::FxHashMap;
use tc_ir::analysis::{Cfg, addressing_loads};
use tc_ir::{Block, Code, Diagnostic, Exit, Function, Loc, Op, Result, Type, Value};

use super::Unit;
use super::calls::results_read;
use super::instructions::Added;
use super::masks::{is_bitwise, narrow_comparison};
use super::types::Operand;

pub(super) struct Body<'u, 'c, 'm> {
    pub unit: &'u mut Unit<'c, 'm>,
    pub func: &'m Function,
    pub function: FunctionValue<'c>,
    /// Adds to the block that is being built.
    pub builder: Builder<'c>,
    /// Adds to the first block, where LLVM expects the fixed parts of the stack frame.
    pub frame: Builder<'c>,
    /// For each call, the number and the type of each of its results that is read.
    pub results_read: FxHashMap<Value, Vec<(usize, Type)>>,
    /// The stack pointer after each `stack_alloc`.
    pub stack_tops: FxHashMap<Value, Operand<'c>>,
    cfg: &'u Cfg,
    operands: SecondaryMap<Value, Option<Operand<'c>>>,
    blocks: SecondaryMap<Block, Option<BasicBlock<'c>>>,
    /// The phi for each parameter of each block.
    phis: SecondaryMap<Block, Vec<PhiValue<'c>>>,
}

pub(super) fn define<'c, 'm>(
    unit: &mut Unit<'c, 'm>,
    func: &'m Function,
    function: FunctionValue<'c>,
) -> Result<()> {
    let (context, cfg) = (unit.context, &func.cfg());
    // To LLVM, a load that races gives a value that may differ at each use.
    let racy = if unit.request.is_checked { addressing_loads(func, cfg) } else { EntitySet::new() };
    let mut body = Body {
        unit,
        func,
        function,
        builder: context.create_builder(),
        frame: context.create_builder(),
        results_read: results_read(func, cfg),
        stack_tops: FxHashMap::default(),
        cfg,
        operands: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        phis: SecondaryMap::new(),
    };
    body.frame.position_at_end(context.append_basic_block(function, ""));
    cfg.order().iter().for_each(|&block| body.add_block(block));
    for &block in cfg.order() {
        body.builder.position_at_end(body.block(block));
        if block == Block::ENTRY {
            body.receive_params();
        }
        for &inst in &func[block].insts {
            if let Some(result) = body.instruction(inst)? {
                body.bind(inst, if racy.contains(inst) { body.freeze(result) } else { result });
            }
        }
        body.exit(block)?;
    }
    body.frame.build_unconditional_branch(body.block(Block::ENTRY)).added();
    Ok(())
}

impl<'c> Body<'_, 'c, '_> {
    pub fn bind(&mut self, value: Value, operand: Operand<'c>) {
        self.operands[value] = Some(self.hold(operand));
    }

    /// `value` as it is [held](Self::held).
    pub fn get(&self, value: Value) -> Operand<'c> {
        let ty = self.func.ty(value);
        match self.func.as_bits(value) {
            Some(bits) => self.constant(self.held(ty), ty.scalar.signed(bits) as u64),
            None => self.operands[value].expect("definitions come before uses"),
        }
    }

    pub fn refuse(&self, what: impl Display, loc: Loc) -> Diagnostic {
        let message = format!("the optimized tier cannot compile {what}");
        Diagnostic::new(Code::NoMachineCode, message).at(self.func, loc)
    }

    /// Adds the block, with only its phis.
    fn add_block(&mut self, block: Block) {
        self.blocks[block] = Some(self.unit.context.append_basic_block(self.function, ""));
        self.builder.position_at_end(self.block(block));
        for &param in self.func[block].params.iter().filter(|_| block != Block::ENTRY) {
            let ty = self.held(self.func.ty(param));
            let phi = self.builder.build_phi(self.unit.type_of(ty), "").added();
            self.phis[block].push(phi);
            self.bind(param, Operand::new(ty, phi.as_basic_value()));
        }
    }

    fn block(&self, block: Block) -> BasicBlock<'c> {
        self.blocks[block].expect("the block can be reached")
    }

    /// Builds an instruction, and gives its result.
    fn instruction(&mut self, inst: Value) -> Result<Option<Operand<'c>>> {
        use Op::*;
        let data = &self.func[inst];
        let operand =
            |&arg: &Value| if is_bitwise(data.op) { self.get(arg) } else { self.operand(arg) };
        let mut args = Vec::from_iter(data.args.iter().map(operand));
        if let Some(test) = narrow_comparison(self.func, data) {
            args[0] = self.instruction(test)?.expect("a comparison has a result");
        }
        Ok(Some(match data.op {
            Load | VolatileLoad | MaskedLoad | Gather => self.load(data, &args),
            Store | VolatileStore | MaskedStore | Scatter => {
                self.store(data, &args);
                return Ok(None);
            }
            op if op.is_atomic() => self.atomic(data, &args)?,
            Alloc => self.allocate(data)?,
            GlobalAddr => self.address_of(data)?,
            PtrAdd => self.offset(Type::I8, args[0], args[1]),
            Call | CallIndirect => return self.call(inst, &args),
            CallResult => self.call_result(data, args[0]),
            // The call or the function has an attribute for each of these.
            ByValue | Variadic | ResultPointer | ResultParam => args[0],
            ByValueParam => return Ok(None),
            StackAlloc => self.grow_stack(inst, args[0]),
            StackRelease | VaStart | Trap | Fence | Prefetch => {
                self.effect(data, &args);
                return Ok(None);
            }
            _ => self.arithmetic(data, &args)?,
        }))
    }

    fn exit(&self, block: Block) -> Result<()> {
        let (exit, b) = (&self.func[block].exit, &self.builder);
        let targets = self.add_edges(block);
        match exit {
            Exit::Jump(_) => _ = b.build_unconditional_branch(targets[0]).added(),
            Exit::Branch { test, edges } => {
                let test = self.get(*test).value.into_int_value();
                let branch = b.build_conditional_branch(test, targets[0], targets[1]).added();
                match edges.each_ref().map(|edge| self.func[edge.target].cold) {
                    [true, false] => self.unit.metadata.cold_edge[0].attach(branch),
                    [false, true] => self.unit.metadata.cold_edge[1].attach(branch),
                    _ => {}
                }
            }
            Exit::Switch { value, cases, .. } => {
                let value = self.get(*value);
                let keys = cases.iter().map(|&case| self.like(value, case).value.into_int_value());
                let rows = Vec::from_iter(keys.zip(targets.iter().copied()));
                b.build_switch(value.value.into_int_value(), targets[cases.len()], &rows).added();
            }
            Exit::Return(values) => self.give_results(Some(values))?,
            Exit::Unreachable => self.give_results(None)?,
        }
        Ok(())
    }

    /// Gives each edge of `block` a block of its own, because a phi cannot tell two edges from one
    /// block apart. The builder is at the end of `block` before and after.
    fn add_edges(&self, block: Block) -> Vec<BasicBlock<'c>> {
        let mut added = Vec::new();
        for edge in self.func[block].exit.edges() {
            let last = added.last().copied().unwrap_or(self.block(block));
            let between = self.unit.context.insert_basic_block_after(last, "");
            self.builder.position_at_end(between);
            for (phi, &arg) in self.phis[edge.target].iter().zip(&edge.args) {
                phi.add_incoming(&[(&self.get(arg).value, between)]);
            }
            let jump = self.builder.build_unconditional_branch(self.block(edge.target)).added();
            if self.cfg.rank(edge.target) <= self.cfg.rank(block) {
                self.unit.metadata.back_edge.attach(jump);
            }
            added.push(between);
        }
        self.builder.position_at_end(self.block(block));
        added
    }
}
