//! Decodes the JVM's 202 opcodes (JVMS chapter 6) into a few kinds of instruction.

use tc_ir::{Element, Op, Type};

use super::{Malformed, Parsed, Reader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    /// In the order of their opcodes, each beside its negation.
    const ALL: [Condition; 6] = {
        use Condition::*;
        [Eq, Ne, Lt, Ge, Gt, Le]
    };

    pub fn negated(self) -> Condition {
        Self::ALL[self as usize ^ 1]
    }
}

/// What a branch compares the top of the stack with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Versus {
    /// Zero or null.
    Zero,
    Stack,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invoke {
    Static,
    Special,
    /// Also through an interface.
    Virtual,
}

/// Targets are bytecode indices, and a bare `u16` is a slot or an index into the constant pool.
pub enum Inst {
    Nop,
    Const(Type, u64),
    PoolConst(u16),
    Load(Type, u16),
    Store(Type, u16),
    Increment(u16, i16),
    /// `None` is an array of references.
    ArrayLoad(Option<Element>),
    ArrayStore(Option<Element>),
    Pop {
        words: u8,
    },
    /// Copies the top `words` to below the `under` words that follow them.
    Dup {
        words: u8,
        under: u8,
    },
    Swap,
    Binary(Op, Type),
    Shift(Op, Type),
    Negate(Type),
    Convert(Type, Type),
    Narrow(Element),
    /// Pushes -1, 0 or 1.
    Compare {
        ty: Type,
        nan_is_greater: bool,
    },
    If(Condition, Type, Versus, u32),
    Goto(u32),
    /// A target for each case, and then the default.
    Switch(Box<(Vec<i64>, Vec<u32>)>),
    Return(Type),
    Throw,
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(Invoke, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(Element),
    NewObjectArray(u16),
    NewNestedArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    CheckCast(u16),
    InstanceOf(u16),
    Monitor,
    /// `jsr` or `ret`, which no compiler has written since Java 6.
    Subroutine,
}

impl Inst {
    pub fn targets(&self) -> &[u32] {
        match self {
            Inst::If(.., target) | Inst::Goto(target) => std::slice::from_ref(target),
            Inst::Switch(table) => &table.1,
            _ => &[],
        }
    }

    pub fn falls_through(&self) -> bool {
        use Inst::*;
        !matches!(self, Goto(_) | Switch(_) | Return(_) | Throw | Subroutine)
    }
}

/// The types that the prefixes `i`, `l`, `f`, `d` and `a` stand for, in the order of opcodes.
const TYPES: [Type; 6] = [Type::I32, Type::I64, Type::F32, Type::F64, Type::REF, Type::VOID];

const ARRAY_ELEMENTS: [Option<Element>; 8] = {
    use Element::*;
    [Some(I32), Some(I64), Some(F32), Some(F64), None, Some(I8), Some(U16), Some(I16)]
};

const BAD_INSTRUCTION: Malformed = Malformed("it has an invalid instruction");

/// Each instruction, after its bytecode index.
pub fn decode(bytes: &[u8]) -> Parsed<Vec<(u32, Inst)>> {
    if !(1..1 << 16).contains(&bytes.len()) {
        return Err(Malformed("a method's code is empty or too long"));
    }
    let mut reader = Reader::new(bytes);
    let mut insts = Vec::with_capacity(bytes.len());
    while !reader.is_at_end() {
        insts.push((reader.position as u32, instruction(&mut reader)?));
    }
    Ok(insts)
}

fn instruction(r: &mut Reader) -> Parsed<Inst> {
    let pc = r.position as u32;
    let opcode = r.u8()?;
    let from = |first: u8| usize::from(opcode - first);
    let int = |value: i32| Inst::Const(Type::I32, value as u64);
    let near = |r: &mut Reader| Ok(pc.wrapping_add(r.u16()? as i16 as u32));
    Ok(match opcode {
        0 => Inst::Nop,
        1 => Inst::Const(Type::REF, 0),
        2..=8 => int(from(2) as i32 - 1),
        9..=10 => Inst::Const(Type::I64, from(9) as u64),
        11..=13 => Inst::Const(Type::F32, (from(11) as f32).to_bits().into()),
        14..=15 => Inst::Const(Type::F64, (from(14) as f64).to_bits()),
        16 => int((r.u8()? as i8).into()),
        17 => int((r.u16()? as i16).into()),
        18 => Inst::PoolConst(r.u8()?.into()),
        19..=20 => Inst::PoolConst(r.u16()?),
        21..=25 => Inst::Load(TYPES[from(21)], r.u8()?.into()),
        26..=45 => Inst::Load(TYPES[from(26) / 4], from(26) as u16 % 4),
        46..=53 => Inst::ArrayLoad(ARRAY_ELEMENTS[from(46)]),
        54..=58 => Inst::Store(TYPES[from(54)], r.u8()?.into()),
        59..=78 => Inst::Store(TYPES[from(59) / 4], from(59) as u16 % 4),
        79..=86 => Inst::ArrayStore(ARRAY_ELEMENTS[from(79)]),
        87..=88 => Inst::Pop { words: opcode - 86 },
        89..=94 => Inst::Dup { words: 1 + (opcode - 89) / 3, under: (opcode - 89) % 3 },
        95 => Inst::Swap,
        96..=115 => {
            let on_integers = [Op::Iadd, Op::Isub, Op::Imul, Op::Sdiv, Op::Srem];
            let on_floats = [Op::Fadd, Op::Fsub, Op::Fmul, Op::Fdiv, Op::Frem];
            let ty = TYPES[from(96) % 4];
            Inst::Binary(if ty.is_int() { on_integers } else { on_floats }[from(96) / 4], ty)
        }
        116..=119 => Inst::Negate(TYPES[from(116)]),
        120..=125 => {
            Inst::Shift([Op::Shl, Op::Sshr, Op::Ushr][from(120) / 2], TYPES[from(120) % 2])
        }
        126..=131 => Inst::Binary([Op::And, Op::Or, Op::Xor][from(126) / 2], TYPES[from(126) % 2]),
        132 => Inst::Increment(r.u8()?.into(), (r.u8()? as i8).into()),
        133..=144 => {
            // Each of the four types, to each of the other three.
            let (source, other) = (from(133) / 3, from(133) % 3);
            Inst::Convert(TYPES[source], TYPES[other + usize::from(other >= source)])
        }
        145..=147 => Inst::Narrow([Element::I8, Element::U16, Element::I16][from(145)]),
        148 => Inst::Compare { ty: Type::I64, nan_is_greater: false },
        149..=152 => {
            Inst::Compare { ty: TYPES[2 + from(149) / 2], nan_is_greater: opcode & 1 == 0 }
        }
        153..=158 => Inst::If(Condition::ALL[from(153)], Type::I32, Versus::Zero, near(r)?),
        159..=164 => Inst::If(Condition::ALL[from(159)], Type::I32, Versus::Stack, near(r)?),
        165..=166 => Inst::If(Condition::ALL[from(165)], Type::REF, Versus::Stack, near(r)?),
        167 => Inst::Goto(near(r)?),
        168 => r.take(2).map(|_| Inst::Subroutine)?,
        169 => r.take(1).map(|_| Inst::Subroutine)?,
        170..=171 => switch(r, pc, opcode == 170)?,
        172..=177 => Inst::Return(TYPES[from(172)]),
        178 => Inst::GetStatic(r.u16()?),
        179 => Inst::PutStatic(r.u16()?),
        180 => Inst::GetField(r.u16()?),
        181 => Inst::PutField(r.u16()?),
        182 => Inst::Invoke(Invoke::Virtual, r.u16()?),
        183 => Inst::Invoke(Invoke::Special, r.u16()?),
        184 => Inst::Invoke(Invoke::Static, r.u16()?),
        185 => Inst::Invoke(Invoke::Virtual, (r.u32()? >> 16) as u16),
        186 => Inst::InvokeDynamic((r.u32()? >> 16) as u16),
        187 => Inst::New(r.u16()?),
        188 => {
            use Element::*;
            let code = usize::from(r.u8()?.wrapping_sub(4));
            let elements = [Bool, U16, F32, F64, I8, I16, I32, I64];
            Inst::NewArray(*elements.get(code).ok_or(BAD_INSTRUCTION)?)
        }
        189 => Inst::NewObjectArray(r.u16()?),
        190 => Inst::ArrayLength,
        191 => Inst::Throw,
        192 => Inst::CheckCast(r.u16()?),
        193 => Inst::InstanceOf(r.u16()?),
        194..=195 => Inst::Monitor,
        196 => wide(r)?,
        197 => Inst::NewNestedArray { class: r.u16()?, dimensions: r.u8()? },
        198..=199 => Inst::If(Condition::ALL[from(198)], Type::REF, Versus::Zero, near(r)?),
        200 => Inst::Goto(pc.wrapping_add(r.u32()?)),
        201 => r.take(4).map(|_| Inst::Subroutine)?,
        _ => return Err(BAD_INSTRUCTION),
    })
}

fn wide(r: &mut Reader) -> Parsed<Inst> {
    let (opcode, slot) = (usize::from(r.u8()?), r.u16()?);
    Ok(match opcode {
        21..=25 => Inst::Load(TYPES[opcode - 21], slot),
        54..=58 => Inst::Store(TYPES[opcode - 54], slot),
        132 => Inst::Increment(slot, r.u16()? as i16),
        169 => Inst::Subroutine,
        _ => return Err(BAD_INSTRUCTION),
    })
}

fn switch(r: &mut Reader, pc: u32, is_table: bool) -> Parsed<Inst> {
    r.take(r.position.wrapping_neg() % 4)?;
    let signed = |r: &mut Reader| Ok(i64::from(r.u32()? as i32));
    let default = pc.wrapping_add(r.u32()?);
    let numbers = if is_table { signed(r)?..=signed(r)? } else { 1..=signed(r)? };
    let (mut cases, mut targets, mut previous) = (Vec::new(), Vec::new(), i64::MIN);
    for number in numbers {
        let case = if is_table { number } else { signed(r)? };
        if std::mem::replace(&mut previous, case) >= case {
            return Err(Malformed("the cases of a switch are out of order"));
        }
        let target = pc.wrapping_add(r.u32()?);
        if target != default {
            cases.push(case);
            targets.push(target);
        }
    }
    targets.push(default);
    Ok(Inst::Switch(Box::new((cases, targets))))
}
