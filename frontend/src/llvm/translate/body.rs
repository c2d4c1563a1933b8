//! The state of one function's translation, and the parts of its operands.

use smallvec::{SmallVec, smallvec};
use tc_bitcode::{self as ll, ValueKind};
use tc_ir::{
    Block, Builder, Exit, Frame, Function, Imm, Loc, Op, Result, SsaBuilder, Symbol, Type, Value,
    ValueData,
};

use super::control::Graph;
use super::integer::Lane;
use super::locals::{Local, Locals};
use super::names::Names;
use super::parts::word_type;
use super::{Hook, Mode, Parts, Translator, invalid, returns_twice, unsupported};

pub struct Body<'a, 'm> {
    pub unit: &'a mut Translator<'m>,
    pub source: ll::Value<'m>,
    pub b: Builder<'a>,
    pub hook: &'a mut Hook<'a, 'm>,
    pub locals: Locals,
    pub ssa: Option<SsaBuilder>,
    pub names: Names<'m>,
    /// Whether the function calls `setjmp` or its like, so that variables must stay in memory.
    pub returns_twice: bool,
}

pub fn translate<'m>(
    unit: &mut Translator<'m>,
    source: ll::Value<'m>,
    func: &mut Function,
    hook: &mut Hook<'_, 'm>,
) -> Result<()> {
    func.reserve(source.value_count() - unit.module.value_count(), source.blocks().len());
    let mut locals = std::mem::take(&mut unit.locals);
    locals.start(unit.module, source);
    let calls_setjmp =
        |inst: ll::Value| inst.opcode() == ll::Opcode::Call && returns_twice(inst.callee());
    let mut body = Body {
        returns_twice: unit.has_setjmp && source.instructions().any(calls_setjmp),
        names: Names::new(source, unit.mode, func),
        unit,
        source,
        b: Builder::new(func, Block::ENTRY),
        hook,
        locals,
        ssa: None,
    };
    let outcome = body.translate_blocks();
    body.unit.locals = std::mem::take(&mut body.locals);
    if let Err(error) = outcome {
        if body.is_kernel() && body.b.loc != Loc::UNKNOWN {
            // The linker raises this, with the calls that lead here.
            body.b.block = Block::ENTRY;
            body.b[Block::ENTRY].insts.clear();
            body.b.unsupported(Type::VOID, &[], &error);
            body.b.exit(Exit::Unreachable);
            return Ok(());
        }
        let file = body.unit.module.source_file().to_owned();
        let whole = Frame { file, method: body.b.name.clone(), line: None, bytecode_index: None };
        return Err(match body.b.loc {
            Loc::UNKNOWN => error.with_frames(vec![whole]),
            loc => error.at(&body.b, loc),
        });
    }
    if let Some(ssa) = body.ssa.take() {
        ssa.finish(func, &func.cfg());
    }
    Ok(())
}

impl<'m> Body<'_, 'm> {
    pub fn is_kernel(&self) -> bool {
        self.unit.mode == Mode::Kernel
    }

    /// Goes in reverse postorder, so that only a phi can use a value before its definition.
    fn translate_blocks(&mut self) -> Result<()> {
        if !self.is_kernel() {
            super::edges::check_variadic_convention(self.source)?;
        }
        self.receive_params()?;
        let graph = Graph::new(self)?;
        for &(source, block) in &graph.order {
            self.b.block = block;
            self.b[block].insts.reserve(source.instructions().len());
            for inst in source.instructions() {
                self.b.loc = self.names.place(inst, &mut self.b);
                if let Some(numbers) = &self.unit.numbers {
                    self.b.loc = self.names.numbered(self.b.loc, numbers.of(inst), &mut self.b);
                }
                if inst.opcode().is_terminator() {
                    self.terminator(&graph, source, inst)?;
                } else {
                    self.instruction(inst)?;
                }
            }
        }
        graph.check_dominance(self.source, &self.b)
    }

    #[inline]
    pub fn define(&mut self, source: ll::Value<'m>, parts: &[Value]) {
        self.names.apply(source, parts, &mut self.b);
        self.locals.set_parts(source, parts);
    }

    #[inline]
    pub fn parts(&mut self, value: ll::Value<'m>) -> Result<Parts> {
        match self.locals.get(value) {
            Local::One(_) | Local::Several(_) => Ok(Parts::from_slice(self.locals.parts(value))),
            Local::Unset => self.constant(value),
            _ => Ok(Parts::from_slice(&[self.scalar(value)?])),
        }
    }

    /// The only part of a pointer, float or narrow integer.
    #[inline]
    pub fn scalar(&mut self, value: ll::Value<'m>) -> Result<Value> {
        match self.locals.get(value) {
            Local::One(only) => Ok(only),
            other => self.build_scalar(value, other),
        }
    }

    fn build_scalar(&mut self, value: ll::Value<'m>, local: Local) -> Result<Value> {
        Ok(match local {
            Local::Address(number) => match self.locals.address(number) {
                (_, Some(pointer)) => pointer,
                (address, None) => self.pointer(address),
            },
            Local::Global(symbol) => self.global_address(symbol),
            Local::Variables(_) => unreachable!("a variable's address is never used"),
            _ => match value.as_u64() {
                Some(bits) => self.small_constant(value, bits),
                None => self.parts(value)?[0],
            },
        })
    }

    fn small_constant(&mut self, constant: ll::Value<'m>, bits: u64) -> Value {
        let word = self.b.constant(word_type(constant.ty().bits() as u32), bits);
        self.locals.set(constant, Local::One(word));
        word
    }

    fn global_address(&mut self, symbol: Symbol) -> Value {
        self.b.push(ValueData::new(Op::GlobalAddr, Type::PTR, &[]).with_imm(Imm::Symbol(symbol)))
    }

    /// An operand that is no vector or aggregate.
    pub fn lane(&mut self, value: ll::Value<'m>) -> Result<Lane> {
        Ok(Lane { words: self.parts(value)?, bits: self.lane_bits(value.ty()) })
    }

    /// The width of a scalar, or of a vector's lanes.
    pub fn lane_bits(&self, ty: ll::Type<'m>) -> u32 {
        ty.lanes().0.bits() as u32
    }

    pub fn lanes(&mut self, value: ll::Value<'m>) -> Result<SmallVec<[Lane; 1]>> {
        let (parts, bits) = (self.parts(value)?, self.lane_bits(value.ty()));
        let words = parts.chunks(bits.div_ceil(64) as usize);
        Ok(words.map(|words| Lane { bits, words: Parts::from_slice(words) }).collect())
    }

    /// Applies `build` to each lane. An operand that is no vector is the same in all.
    pub fn map_lanes<const N: usize>(
        &mut self,
        inst: ll::Value<'m>,
        mut build: impl FnMut(&mut Self, [&Lane; N]) -> Result<Lane>,
    ) -> Result<Parts> {
        let mut operands = [(); N].map(|()| SmallVec::<[Lane; 1]>::new());
        for (position, lanes) in operands.iter_mut().enumerate() {
            *lanes = self.lanes(inst.operand(position))?;
        }
        let mut parts = Parts::new();
        for lane in 0..operands[0].len() {
            let lanes = operands.each_ref().map(|lanes| &lanes[lane.min(lanes.len() - 1)]);
            parts.extend_from_slice(&build(self, lanes)?.words);
        }
        Ok(parts)
    }

    pub fn zeros(&mut self, ty: ll::Type<'m>) -> Result<Parts> {
        Ok(self.unit.parts(ty)?.iter().map(|part| self.b.constant(part.ty, 0)).collect())
    }

    /// An address or an expression is computed afresh at each use, so it dominates that use.
    fn constant(&mut self, constant: ll::Value<'m>) -> Result<Parts> {
        let ty = constant.ty();
        if let Some(bits) = constant.as_u64() {
            return Ok(Parts::from_slice(&[self.small_constant(constant, bits)]));
        }
        let types = self.unit.parts(ty)?;
        Ok(match constant.kind() {
            _ if types.is_empty() => Parts::new(),
            ValueKind::Zero => self.zeros(ty)?,
            ValueKind::Number => {
                (0..types.len()).map(|it| self.b.constant(types[0].ty, constant.word(it))).collect()
            }
            ValueKind::Alias if self.is_kernel() => self.parts(constant.operand(0))?,
            ValueKind::Ifunc if self.is_kernel() => {
                return Err(unsupported("an ifunc in a kernel"));
            }
            ValueKind::Function | ValueKind::Variable | ValueKind::Alias | ValueKind::Ifunc => {
                let symbol = self.unit.refer_to(constant)?;
                let symbol = self.b.intern(&symbol);
                self.locals.set(constant, Local::Global(symbol));
                smallvec![self.global_address(symbol)]
            }
            ValueKind::Label => {
                let number = self.unit.evaluate(constant)?.number;
                smallvec![self.b.int(Type::PTR, number)]
            }
            ValueKind::Aggregate if constant.raw_data().is_some() => {
                let elements = (0..types.len()).filter_map(|index| constant.raw_element(index));
                elements.map(|bits| self.b.constant(types[0].ty, bits)).collect()
            }
            ValueKind::Aggregate => {
                let mut parts = Parts::new();
                for member in (0..).map_while(|index| constant.element(index)) {
                    parts.extend_from_slice(&self.parts(member)?);
                }
                parts
            }
            ValueKind::Expression => self.expression(constant, constant.opcode())?,
            ValueKind::Instruction => return Err(invalid(super::control::UNDOMINATED)),
            _ => return Err(unsupported(format_args!("the operand `{constant:.200}`"))),
        })
    }
}
