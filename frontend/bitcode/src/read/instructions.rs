//! The record of each instruction. This finds only the type of its result: [`check`](super::check)
//! sees to the operands, once those that come later are known.

use super::alignment_log2;
use super::function::FunctionReader;
use super::stream::{Fields, signed};
use super::types::member;
use crate::fault::{Fault, Result, ensure};
use crate::nodes::{Access, Detail, Holder, Node};
use crate::types::{Form, TypeId, Types};
use crate::{Opcode, Ordering, ValueKind};

const BINARY: u64 = 2;
const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
const INVOKE: u64 = 13;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const ALLOCA: u64 = 19;
const LOAD: u64 = 20;
const VA_ARG: u64 = 23;
const EXTRACT_VALUE: u64 = 26;
const INSERT_VALUE: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const INDIRECT_BRANCH: u64 = 31;
const CALL: u64 = 34;
const FENCE: u64 = 36;
const RESUME: u64 = 39;
const ATOMIC_LOAD: u64 = 41;
const ELEMENT_POINTER: u64 = 43;
const STORE: u64 = 44;
const ATOMIC_STORE: u64 = 45;
const EXCHANGE: u64 = 46;
const LANDING_PAD: u64 = 47;
const UNARY: u64 = 56;
const ASSEMBLY_GOTO: u64 = 57;
const FREEZE: u64 = 58;
const ATOMIC_UPDATE: u64 = 59;

impl FunctionReader<'_> {
    /// `None` for one that does nothing, and is left out.
    #[inline(always)]
    pub fn instruction(&mut self, code: u64, mut record: Fields) -> Result<Option<Node>> {
        let (types, fields) = (&self.b.module.types, &mut record);
        Ok(Some(match code {
            BINARY => {
                let ty = self.typed_operand(fields)?;
                self.operand(fields)?;
                let opcode = binary_opcode(types, fields.number()?, ty)?;
                self.flagged(opcode, ty, fields)
            }
            UNARY => {
                let ty = self.typed_operand(fields)?;
                match fields.number()? {
                    0 => self.flagged(Opcode::FNeg, ty, fields),
                    other => return Err(Fault::unknown("the unary operation", other)),
                }
            }
            CAST => return self.cast(fields),
            COMPARE => {
                let operand = self.typed_operand(fields)?;
                self.operand(fields)?;
                let (opcode, detail) = comparison(fields.number()?)?;
                let ty = match types.lanes(operand) {
                    (_, 0) => Types::BOOL,
                    (_, count) => types.find(&Form::Vector(Types::BOOL, count))?,
                };
                Node { detail, ..self.flagged(opcode, ty, fields) }
            }
            SELECT => {
                // The test comes last in the file.
                let [yes, no] = [self.typed_value(fields)?, (self.value(fields)?, Types::VOID)];
                self.typed_operand(fields)?;
                [yes, no].into_iter().for_each(|(value, _)| _ = self.b.operand(value));
                self.flagged(Opcode::Select, yes.1, fields)
            }
            FREEZE => self.typed_operand(fields).map(|ty| self.node(Opcode::Freeze, ty))?,
            EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => self.on_vector(code, fields)?,
            EXTRACT_VALUE | INSERT_VALUE => self.on_member(code, fields)?,
            ELEMENT_POINTER => self.element_pointer(fields)?,
            ALLOCA => self.alloca(fields)?,
            LOAD | ATOMIC_LOAD => {
                self.typed_operand(fields)?;
                let ty = member(types, fields.number()?)?;
                Node { detail: access(fields, code == ATOMIC_LOAD)?, ..self.node(Opcode::Load, ty) }
            }
            STORE | ATOMIC_STORE => {
                let (pointer, _) = self.typed_value(fields)?;
                self.typed_operand(fields)?;
                self.b.operand(pointer);
                let detail = access(fields, code == ATOMIC_STORE)?;
                Node { detail, ..self.node(Opcode::Store, Types::VOID) }
            }
            FENCE | EXCHANGE | ATOMIC_UPDATE => self.atomic(code, fields)?,
            PHI => self.phi(fields)?,
            CALL | INVOKE => return self.call(code, fields),
            VA_ARG => {
                fields.number().and_then(|_| self.operand(fields))?;
                self.node(Opcode::VaArg, member(types, fields.number()?)?)
            }
            // Nothing unwinds in tc's code, so what it catches does not matter.
            LANDING_PAD => self.node(Opcode::LandingPad, member(types, fields.number()?)?),
            RETURN | BRANCH | SWITCH | INDIRECT_BRANCH | RESUME | UNREACHABLE => {
                self.terminator(code, fields)?
            }
            48..=52 => return Err(Fault::unsupported("exceptions")),
            ASSEMBLY_GOTO => return Err(Fault::unsupported("inline assembly")),
            _ => return Err(Fault::unknown("instruction record", code)),
        }))
    }

    #[inline]
    fn node(&self, opcode: Opcode, ty: TypeId) -> Node {
        self.b.draft(ValueKind::Instruction, opcode, ty)
    }

    #[inline]
    fn flagged(&self, opcode: Opcode, ty: TypeId, fields: &mut Fields) -> Node {
        Node { flags: fields.or_zero() as u16, ..self.node(opcode, ty) }
    }

    #[inline]
    fn value(&self, fields: &mut Fields) -> Result<u32> {
        fields.number().map(|field| self.relative(field))
    }

    /// A value that comes later has its type in the next field.
    #[inline(always)]
    fn typed_value(&self, fields: &mut Fields) -> Result<(u32, TypeId)> {
        let value = self.value(fields)?;
        Ok((value, self.type_of(self.b.node_of(value), fields)?))
    }

    #[inline(always)]
    fn type_of(&self, node: Option<u32>, fields: &mut Fields) -> Result<TypeId> {
        match node {
            Some(number) => Ok(self.b.node(number).ty),
            None => member(&self.b.module.types, fields.number()?),
        }
    }

    #[inline(always)]
    fn operand(&mut self, fields: &mut Fields) -> Result<Option<u32>> {
        self.value(fields).map(|value| self.b.operand(value))
    }

    #[inline(always)]
    fn typed_operand(&mut self, fields: &mut Fields) -> Result<TypeId> {
        let node = self.operand(fields)?;
        self.type_of(node, fields)
    }

    /// Adds the number of a block to the extras.
    #[inline]
    fn block(&mut self, number: u64) -> Result<()> {
        self.b.nodes.words.push(number as u32);
        ensure(number < self.block_count.into(), "an instruction names no block")
    }

    #[inline]
    fn cast(&mut self, fields: &mut Fields) -> Result<Option<Node>> {
        let (types, (value, from)) = (&self.b.module.types, self.typed_value(fields)?);
        let (ty, opcode) = (member(types, fields.number()?)?, cast_opcode(fields.number()?)?);
        if types.has_typed_pointers
            && (opcode, ty) == (Opcode::BitCast, from)
            && let Some(node) = self.b.node_of(value)
        {
            self.b.nodes.of_values.push(node);
            return Ok(None);
        }
        self.b.operand(value);
        Ok(Some(self.flagged(opcode, ty, fields)))
    }

    fn on_vector(&mut self, code: u64, fields: &mut Fields) -> Result<Node> {
        let (types, vector) = (&self.b.module.types, self.typed_operand(fields)?);
        if let Form::Other(_) = types[vector].form {
            return Err(Fault::unsupported(format!("the type {}", self.b.module.ty(vector))));
        }
        if code != EXTRACT_ELEMENT {
            self.operand(fields)?;
        }
        let (lane, last) = (types.lanes(vector).0, self.typed_operand(fields)?);
        Ok(match code {
            EXTRACT_ELEMENT => self.node(Opcode::ExtractElement, lane),
            INSERT_ELEMENT => self.node(Opcode::InsertElement, vector),
            _ => {
                let ty = types.find(&Form::Vector(lane, types.lanes(last).1))?;
                self.node(Opcode::ShuffleVector, ty)
            }
        })
    }

    fn on_member(&mut self, code: u64, fields: &mut Fields) -> Result<Node> {
        let (types, whole) = (&self.b.module.types, self.typed_operand(fields)?);
        let node = if code == INSERT_VALUE {
            self.typed_operand(fields).map(|_| self.node(Opcode::InsertValue, whole))?
        } else {
            let ty = fields.0.iter().try_fold(whole, |ty, &index| types.member(ty, index));
            self.node(
                Opcode::ExtractValue,
                ty.ok_or_else(|| Fault::invalid("it has no such member"))?,
            )
        };
        self.b.nodes.words.extend(fields.0.iter().map(|&index| index as u32));
        Ok(node)
    }

    #[inline]
    fn element_pointer(&mut self, fields: &mut Fields) -> Result<Node> {
        let (types, [flags, element]) = (&self.b.module.types, fields.numbers()?);
        let (element, mut ty) = (member(types, element)?, self.typed_operand(fields)?);
        while !fields.0.is_empty() {
            // A vector of indices gives a vector of pointers.
            if let (_, count @ 1..) = types.lanes(self.typed_operand(fields)?) {
                ty = types.find(&Form::Vector(types.lanes(ty).0, count))?;
            }
        }
        let detail = Detail::Element { ty: element, align_log2: 0 };
        Ok(Node { detail, flags: flags as u16, ..self.node(Opcode::GetElementPtr, ty) })
    }

    #[inline]
    fn alloca(&mut self, fields: &mut Fields) -> Result<Node> {
        let (module, [element, _, count, packed]) = (self.b.module, fields.numbers()?);
        ensure(packed & 1 << 6 != 0, "an alloca does not say what it holds")?;
        // The alignment has five bits before three flags, and three after them.
        let align_log2 = alignment_log2(packed & 0x1f | (packed >> 8 & 7) << 5)?;
        let detail = Detail::Element { ty: member(&module.types, element)?, align_log2 };
        let ty = match fields.number().map_or(module.layout.stack_space, |it| it as u32) {
            0 => Types::POINTER,
            space => module.types.find(&Form::Pointer(space))?,
        };
        self.b.operand(count as u32);
        Ok(Node { detail, ..self.node(Opcode::Alloca, ty) })
    }

    fn atomic(&mut self, code: u64, fields: &mut Fields) -> Result<Node> {
        let (types, mut access) = (&self.b.module.types, Access::default());
        let (mut opcode, mut ty) = (Opcode::Fence, Types::VOID);
        if code != FENCE {
            self.typed_operand(fields)?;
            ty = self.typed_operand(fields)?;
            if code == EXCHANGE {
                self.operand(fields)?;
                let fields = [ty, Types::BOOL].into();
                let pair = Form::Struct { fields, is_packed: false, identity: None };
                (opcode, ty) = (Opcode::CmpXchg, types.find(&pair)?);
            } else {
                (opcode, access.operation) = (Opcode::AtomicRmw, fields.number()?.min(255) as u8);
            }
            access.is_volatile = fields.number()? != 0;
        }
        (access.ordering, access.scope) = (ordering(fields.number()?)?, fields.number()? as u8);
        if code == EXCHANGE {
            access.on_failure = ordering(fields.numbers::<2>()?[0])?;
        }
        access.align_log2 = alignment_log2(fields.or_zero())?;
        Ok(Node { detail: Detail::Access(access), ..self.node(opcode, ty) })
    }

    fn phi(&mut self, fields: &mut Fields) -> Result<Node> {
        let ty = member(&self.b.module.types, fields.number()?)?;
        let (pairs, flags) = fields.0.as_chunks();
        for &[value, _] in pairs {
            self.b.operand(self.relative(signed(value) as u64));
        }
        let node = self.flagged(Opcode::Phi, ty, &mut Fields(flags));
        pairs.iter().try_for_each(|&[_, block]| self.block(block)).map(|()| node)
    }

    fn call(&mut self, code: u64, fields: &mut Fields) -> Result<Option<Node>> {
        let (module, [attributes, packed]) = (self.b.module, fields.numbers()?);
        let has = |bit: u32| packed & 1 << bit != 0;
        let (opcode, convention, flags, blocks) = match code {
            CALL => {
                (Opcode::Call, packed >> 1, if has(17) { fields.number()? } else { 0 }, &[][..])
            }
            _ => (Opcode::Invoke, packed, 0, fields.several(2)?),
        };
        ensure(has(if code == CALL { 15 } else { 13 }), "a call does not say what it calls")?;
        ensure(
            attributes <= module.attributes.lists.len() as u64,
            "a call has no such attributes",
        )?;
        let (ty, (callee, _)) =
            (module.types.numbered(fields.number()?)?, self.typed_value(fields)?);
        let Form::Function { result, params, is_variadic } = &module.types[ty].form else {
            return Err(Fault::invalid("a call has no function's type"));
        };
        if params.first() == Some(&Types::METADATA) && self.note_variable(callee, *fields) {
            return ensure(*result == Types::VOID && code == CALL, "a note has a result")
                .map(|()| None);
        }
        for &param in params {
            match (param, self.value(fields)?) {
                (Types::METADATA, _) => self.b.nodes.words.push(module.placeholder),
                (_, value) => _ = self.b.operand(value),
            }
        }
        while *is_variadic && !fields.0.is_empty() {
            self.typed_operand(fields)?;
        }
        ensure(fields.0.is_empty(), "a call has too many arguments")?;
        self.b.operand(callee);
        let (attributes, convention) = (attributes as u32, convention as u16 & 0x3ff);
        let detail =
            Detail::Call { ty, attributes, convention, is_must_tail: code == CALL && has(14) };
        let node = Node { detail, flags: flags as u16, ..self.node(opcode, *result) };
        blocks.iter().try_for_each(|&block| self.block(block)).map(|()| Some(node))
    }

    /// Whether this is a call that describes a variable, as there were before LLVM 19 had records
    /// for that. Its arguments are the numbers of metadata.
    fn note_variable(&mut self, callee: u32, arguments: Fields) -> bool {
        let callee = self.b.module.globals.get(callee as usize);
        let is_note = callee.is_some_and(|it| it.name.starts_with("llvm.dbg."));
        if let (true, &[holder, variable, ..]) = (is_note, arguments.0) {
            let holder = Holder::Metadata(self.relative(holder));
            self.body.variables.push((holder, self.relative(variable)));
        }
        is_note
    }

    #[inline]
    fn terminator(&mut self, code: u64, fields: &mut Fields) -> Result<Node> {
        let (opcode, blocks, step) = match code {
            RETURN | RESUME => {
                if !fields.0.is_empty() {
                    self.typed_operand(fields)?;
                }
                (if code == RETURN { Opcode::Ret } else { Opcode::Resume }, &[][..], 1)
            }
            BRANCH if fields.0.len() == 1 => (Opcode::Br, fields.0, 1),
            BRANCH => {
                let blocks = fields.several(2)?;
                self.operand(fields).map(|_| (Opcode::Br, blocks, 1))?
            }
            SWITCH => {
                fields.number().and_then(|_| self.operand(fields))?;
                // The default's block, and then a value and a block for each case.
                ensure(fields.0.len() % 2 == 1, "a switch is malformed")?;
                fields.0.iter().skip(1).step_by(2).for_each(|&it| _ = self.b.operand(it as u32));
                (Opcode::Switch, fields.0, 2)
            }
            INDIRECT_BRANCH => {
                fields.number().and_then(|_| self.operand(fields))?;
                (Opcode::IndirectBr, fields.0, 1)
            }
            _ => (Opcode::Unreachable, &[][..], 1),
        };
        let node = self.node(opcode, Types::VOID);
        blocks.iter().step_by(step).try_for_each(|&block| self.block(block)).map(|()| node)
    }
}

#[inline(always)]
fn access(fields: &mut Fields, is_atomic: bool) -> Result<Detail> {
    let [alignment, is_volatile] = fields.numbers()?;
    let (align_log2, is_volatile) = (alignment_log2(alignment)?, is_volatile != 0);
    let mut access = Access { align_log2, is_volatile, ..Access::default() };
    if is_atomic {
        (access.ordering, access.scope) = (ordering(fields.number()?)?, fields.number()? as u8);
    }
    Ok(Detail::Access(access))
}

fn ordering(field: u64) -> Result<Ordering> {
    use Ordering::*;
    let all = [Unordered, Monotonic, Acquire, Release, AcquireRelease, Sequential];
    let known = all.get(field.wrapping_sub(1) as usize).copied();
    known.ok_or_else(|| Fault::unknown("the atomic ordering", field))
}

#[inline]
pub fn binary_opcode(types: &Types, field: u64, ty: TypeId) -> Result<Opcode> {
    use Opcode::*;
    let opcodes: &[Opcode] = match types[types.lanes(ty).0].form {
        Form::Int(_) | Form::Other(_) => {
            &[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
        }
        _ => &[FAdd, FSub, FMul, Other, FDiv, Other, FRem],
    };
    let known = opcodes.get(field as usize).copied().filter(|&opcode| opcode != Other);
    known.ok_or_else(|| Fault::unknown("the binary operation", field))
}

#[inline]
pub fn cast_opcode(field: u64) -> Result<Opcode> {
    use Opcode::*;
    // The last is `ptrtoaddr`, which is `ptrtoint` where a pointer is only an address.
    const OPCODES: [Opcode; 14] = [
        Trunc,
        ZExt,
        SExt,
        FpToUi,
        FpToSi,
        UiToFp,
        SiToFp,
        FpTrunc,
        FpExt,
        PtrToInt,
        IntToPtr,
        BitCast,
        AddrSpaceCast,
        PtrToInt,
    ];
    OPCODES.get(field as usize).copied().ok_or_else(|| Fault::unknown("the cast", field))
}

#[inline]
pub fn comparison(predicate: u64) -> Result<(Opcode, Detail)> {
    match predicate {
        0..=15 => Ok((Opcode::FCmp, Detail::Predicate(predicate as u8))),
        32..=41 => Ok((Opcode::ICmp, Detail::Predicate(predicate as u8))),
        _ => Err(Fault::unknown("the comparison", predicate)),
    }
}
