//! One method's bytecode to SSA form.
//!
//! Each reachable basic block is visited once. What is on the stack between blocks becomes block
//! parameters, and each local slot is a variable of an [`SsaBuilder`] for each type it is used at.

pub mod arrays;
mod blocks;
mod control;
mod members;
mod numbers;
mod parallel;
mod printf;
mod stack;

use std::ops::Range;

use rustc_hash::FxHashMap;
use tc_ir::{
    Args, Block, Builder, Code, Diagnostic, Element, Frame, Function, Loc, Op, Origin, Result,
    SsaBuilder, Type, Value, Variable,
};

use super::class::{
    self, Class, Inst, JavaType, Malformed, Member, MethodCode, MethodType, Parsed, simple_name,
};
use super::{ClassPath, intrinsics, library};
pub use blocks::Blocks;
pub use members::{call, call_type, unsupported_java};
pub use numbers::{convert, divide, narrow, three_way, widen};

/// How a method is named in a diagnostic.
pub fn method_name(class: &Class, method: Member) -> String {
    [simple_name(&class.name), ".", class.name_of(method)].concat()
}

pub fn method(classes: &mut ClassPath, class: &Class, method: Member) -> Result<Function> {
    let name = method_name(class, method);
    let malformed = |error: Malformed| error.of(&name);
    let Some(mut code) = class.code(method).map_err(malformed)? else {
        return Err(Diagnostic::new(Code::NativeCall, format!("`{name}` has no code")));
    };
    let declared = MethodType::parse(class.descriptor_of(method)).map_err(malformed)?;
    let ty = if method.is_static() { declared } else { declared.with_receiver(&class.name) };
    let insts = class::decode(code.bytes).map_err(malformed)?;
    let blocks = Blocks::new(&insts).map_err(malformed)?;
    for scope in &mut code.parallel {
        *scope = parallel::index_of_for_each(&insts, *scope).unwrap_or(*scope);
    }
    // A `finally` that can return swallows the exception, as a `catch` does.
    let cleanups = code.handlers.iter().filter(|it| it.is_finally).map(|it| it.start);
    let swallows = blocks::reaches_return(&insts, cleanups);
    let catches = code.handlers.iter().filter(|it| swallows || !it.is_finally);
    let mut catches = Vec::from_iter(catches.map(|handler| handler.covers.clone()));
    catches.sort_unstable_by_key(|covered| covered.start);
    let file = class.source_file().map_err(malformed)?;

    let mut func = library::declare(name.clone(), &ty);
    let origin = Origin {
        file: func.intern(&file),
        method: func.intern(&name),
        line: None,
        bytecode_index: None,
        caller: Loc::UNKNOWN,
        is_library: class.name.starts_with(intrinsics::API_PACKAGE),
    };
    let mut translator = Translator {
        b: Builder::new(&mut func, Block::ENTRY),
        classes,
        class,
        name: class.name_of(method),
        code: &code,
        catches,
        insts: &insts,
        blocks: &blocks,
        origin,
        pc: 0,
        stack: Vec::with_capacity(8),
        ssa: SsaBuilder::default(),
        variables: FxHashMap::default(),
        reached: vec![None; blocks.list.len()],
        pending: Vec::new(),
        counters: Vec::new(),
        strings: printf::Strings::default(),
    };
    if let Err(error) = translator.run(method, &ty) {
        let (line, bytecode_index) = (code.line(translator.pc), Some(translator.pc));
        let frame = Frame { file, method: name.clone(), line, bytecode_index };
        return Err(malformed(error).with_frames(vec![frame]));
    }
    let Translator { ssa, counters, strings, .. } = translator;
    let cfg = func.cfg();
    ssa.finish(&mut func, &cfg);
    parallel::place_markers(&mut func, &cfg, counters);
    printf::expand_calls(&mut func, &cfg, &strings);
    Ok(func)
}

struct Translator<'a> {
    b: Builder<'a>,
    classes: &'a mut ClassPath,
    class: &'a Class,
    name: &'a str,
    code: &'a MethodCode<'a>,
    /// The bytecode whose exceptions the method goes on from, sorted by its start.
    catches: Vec<Range<u32>>,
    insts: &'a [(u32, Inst)],
    blocks: &'a Blocks,
    origin: Origin,
    pc: u32,
    stack: Vec<Value>,
    ssa: SsaBuilder,
    variables: FxHashMap<(u16, Type), Variable>,
    /// The IR block of each basic block that an edge leads to so far.
    reached: Vec<Option<Block>>,
    /// The basic blocks that are reached but not yet translated.
    pending: Vec<usize>,
    counters: Vec<parallel::Candidate>,
    strings: printf::Strings,
}

impl<'a> Translator<'a> {
    fn run(&mut self, method: Member, ty: &MethodType) -> Parsed<()> {
        self.move_to(0);
        let (params, mut slot) = (Args::from_slice(self.b.params()), 0);
        for (&value, param) in params.iter().zip(&ty.params) {
            self.store(slot, value, 0)?;
            slot += param.slots();
        }
        for position in self.class.reduce_params(method)? {
            let position = position + usize::from(!method.is_static());
            if let Some(&ty) = ty.params.get(position)
                && let Some(array) = intrinsics::elements_of(&mut self.b, ty, params[position])
            {
                self.b.op(Op::Reduction, &[array]);
            }
        }
        self.jump(0)?;
        while let Some(number) = self.pending.pop() {
            self.basic_block(number)?;
        }
        Ok(())
    }

    /// Gives what is built next the place of the instruction at `pc`.
    fn move_to(&mut self, pc: u32) {
        self.pc = pc;
        let origin = Origin { line: self.code.line(pc), bytecode_index: Some(pc), ..self.origin };
        self.b.loc = self.b.add_origin(origin);
    }

    fn variable(&mut self, slot: u16, ty: Type) -> Parsed<Variable> {
        if usize::from(slot) >= self.code.max_locals {
            return Err(Malformed("it uses more local variables than it declares"));
        }
        Ok(*self.variables.entry((slot, ty)).or_insert_with(|| self.ssa.declare(ty, None)))
    }

    fn load(&mut self, slot: u16, ty: Type) -> Parsed<Value> {
        let variable = self.variable(slot, ty)?;
        let value = self.ssa.read(self.b.func, variable, self.b.block);
        self.name_value(value, slot, self.pc);
        Ok(value)
    }

    /// A variable's scope opens at `next_pc`, after its first store.
    fn store(&mut self, slot: u16, value: Value, next_pc: u32) -> Parsed<()> {
        let variable = self.variable(slot, self.b.ty(value))?;
        self.ssa.write(variable, self.b.block, value);
        self.name_value(value, slot, next_pc);
        Ok(())
    }

    fn name_value(&mut self, value: Value, slot: u16, pc: u32) {
        // The API's name for a vector would end up on each of the lanes of a temporary.
        if self.b[value].name.is_none()
            && !(self.origin.is_library && self.b.ty(value) == Type::REF)
            && self.b[value].op != Op::Const
            && let Some(name) = self.code.name(slot, pc)
        {
            self.b[value].name = Some(self.b.intern(name));
        }
    }

    /// Translates an instruction that neither jumps nor returns.
    fn step(&mut self, inst: &Inst, next_pc: u32) -> Parsed<()> {
        match *inst {
            Inst::Nop => {}
            Inst::Store(ty, slot) => {
                let value = self.pop(ty)?;
                self.store(slot, value, next_pc)?;
            }
            Inst::Increment(slot, amount) => {
                let old = self.load(slot, Type::I32)?;
                let new = self.b.op_int(Op::Iadd, old, amount.into());
                self.store(slot, new, self.pc)?;
            }
            Inst::Pop { words } => self.stack.truncate(self.below(self.stack.len(), words)?),
            Inst::Dup { words, under } => self.duplicate(words, under)?,
            Inst::Swap => self.duplicate(1, 1).map(|()| _ = self.stack.pop())?,
            _ => {
                let value = self.compute(inst)?;
                self.push(value);
            }
        }
        if self.stack.len() > self.code.max_stack {
            return Err(Malformed("it uses a deeper stack than it declares"));
        }
        Ok(())
    }

    /// `getHalfFloatValue()` gives a half's bits as a `short`, and the JVM converts those as an
    /// integer: 1.0 becomes 15360.0. Code for TornadoVM expects the half's value there.
    fn widened_half(&mut self, bits: Value, to: Type) -> Option<Value> {
        let position = self.insts.partition_point(|&(pc, _)| pc < self.pc).checked_sub(1)?;
        let (_, Inst::Invoke(_, index)) = self.insts[position] else { return None };
        let called = self.class.pool.member(index).ok()?;
        // In `flag ? 1 : half.getHalfFloatValue()`, a jump leads here with another value.
        let is_straight = self.b[bits].op != Op::Param;
        if (called.class, called.name) != (intrinsics::packed::HALF, "getHalfFloatValue")
            || to != Type::F32
            || !is_straight
        {
            return None;
        }
        self.classes.widened_halves.as_mut()?.extend(self.b.frames(self.b.loc));
        Some(intrinsics::from_half(&mut self.b, bits))
    }

    /// Pops the operands of an instruction, and gives its result, which may be void.
    fn compute(&mut self, inst: &Inst) -> Parsed<Value> {
        let pool = &self.class.pool;
        Ok(match *inst {
            Inst::Const(ty, bits) => self.b.constant(ty, bits),
            Inst::PoolConst(index) => self.constant(pool.constant(index)?),
            Inst::Load(ty, slot) => self.load(slot, ty)?,
            Inst::Binary(op, ty) => match self.pop_pair(ty)? {
                operands if matches!(op, Op::Sdiv | Op::Srem) => divide(&mut self.b, op, operands),
                operands => self.b.op(op, &operands),
            },
            Inst::Shift(op, ty) => {
                let (count, value) = (self.pop(Type::I32)?, self.pop(ty)?);
                let count = self.b.resize(count, ty);
                self.b.op(op, &[value, count])
            }
            Inst::Negate(ty) => match (self.pop(ty)?, self.b.constant(ty, 0)) {
                (value, zero) if ty.is_int() => self.b.op(Op::Isub, &[zero, value]),
                (value, _) => self.b.op(Op::Fneg, &[value]),
            },
            Inst::Convert(from, to) => {
                let value = self.pop(from)?;
                self.widened_half(value, to).unwrap_or_else(|| convert(&mut self.b, value, to))
            }
            Inst::Narrow(element) => {
                let value = self.pop(Type::I32)?;
                let narrowed = narrow(&mut self.b, value, element);
                widen(&mut self.b, narrowed, element)
            }
            Inst::Compare { ty, nan_is_greater } => {
                let operands = self.pop_pair(ty)?;
                three_way(&mut self.b, operands, nan_is_greater)
            }
            Inst::GetStatic(index) => self.get_static(pool.member(index)?)?,
            Inst::PutStatic(index) => self.put_static(pool.member(index)?)?,
            Inst::GetField(index) => self.get_field(pool.member(index)?)?,
            Inst::PutField(index) => self.put_field(pool.member(index)?)?,
            Inst::Invoke(invoke, index) => self.invoke(invoke, pool.member(index)?)?,
            Inst::InvokeDynamic(index) => self.invoke_dynamic(index)?,
            Inst::New(index) => self.b.named(Op::New, Type::REF, &[], pool.class(index)?),
            Inst::CheckCast(index) => self.check_cast(pool.class(index)?)?,
            Inst::InstanceOf(index) => {
                let object = self.pop(Type::REF)?;
                let test = self.b.named(Op::InstanceOf, Type::BOOL, &[object], pool.class(index)?);
                self.b.typed(Op::Zext, Type::I32, &[test])
            }
            Inst::Monitor => {
                self.pop(Type::REF)?;
                self.b.unsupported(Type::VOID, &[], &unsupported_java("`synchronized`"))
            }
            _ => self.on_array(inst)?,
        })
    }

    fn on_array(&mut self, inst: &Inst) -> Parsed<Value> {
        let pool = &self.class.pool;
        Ok(match *inst {
            Inst::ArrayLength => {
                self.pop(Type::REF).map(|array| arrays::length(&mut self.b, array))?
            }
            Inst::ArrayLoad(element) => {
                let (index, array) = (self.pop(Type::I32)?, self.pop(Type::REF)?);
                arrays::load(&mut self.b, element, array, index)
            }
            Inst::ArrayStore(element) => {
                let value = self.pop(element.map_or(Type::REF, |e| JavaType::Primitive(e).ty()))?;
                let (index, array) = (self.pop(Type::I32)?, self.pop(Type::REF)?);
                arrays::store(&mut self.b, element, [array, index, value])
            }
            Inst::NewArray(element) => {
                let length = self.pop(Type::I32)?;
                arrays::allocate(&mut self.b, Op::NewArray, element, length)
            }
            Inst::NewObjectArray(index) => {
                let class = match pool.class(index)? {
                    array if array.starts_with('[') => format!("[{array}"),
                    object => format!("[L{object};"),
                };
                self.pop(Type::I32).map(|length| arrays::new_array(&mut self.b, &class, length))?
            }
            Inst::NewNestedArray { class, dimensions } => {
                let ints = vec![JavaType::Primitive(Element::I32); dimensions.into()];
                let lengths = self.pop_arguments(&ints)?;
                arrays::new_nested_array(&mut self.b, pool.class(class)?, &lengths)?
            }
            _ => unreachable!("`step` and `exit` translate the other instructions"),
        })
    }
}
