//! The bytes and addresses that a global variable starts out with.

use tc_bitcode::{self as ll, Opcode, TypeKind, ValueKind};
use tc_ir::{Global, Linkage, Pointer, Result, Scalar, Space};

use super::address::steps;
use super::{Mode, Translator, linkage, unsupported};

/// Of an initialiser, up to its last byte that is not zero.
const MAX_BYTES: u64 = 1 << 30;
/// A larger variable may be mostly zeros, which take no room.
const MAX_RESERVED_BYTES: u64 = 4096;

/// A constant that a linker can work out: a number, added to the address of `base` if there is one.
pub struct Linkable<'m> {
    pub base: Option<ll::Value<'m>>,
    pub number: i64,
}

impl<'m> Translator<'m> {
    pub fn global(&mut self, variable: ll::Value<'m>) -> Result<Global> {
        let name = self.refer_to(variable)?.into_owned();
        let ty = variable.value_type();
        let element = match self.element(ty).filter(|_| self.mode == Mode::Kernel) {
            Some(Scalar::Ptr(_)) => Scalar::I64,
            element => element.unwrap_or(Scalar::I8),
        };
        let space = if variable.is_read_only() { Space::Constant } else { Space::Global };
        let mut global = Global::new(name, space, element, Vec::new());
        let (mut size, natural) = (ty.size(), ty.alignment());
        global.align = match (self.mode, variable.alignment()) {
            (Mode::Program(_), 0) if size > 16 => natural.max(16),
            // Padding would break up a section that the program walks as an array.
            (Mode::Program(_), asked @ 1..) if variable.section().is_some() => asked,
            (_, asked) => asked.max(natural).max(global.align),
        };
        global.bytes.reserve(size.min(MAX_RESERVED_BYTES) as usize + 8);
        global.linkage = match linkage(variable) {
            // A kernel's variable may end up as a table.
            Linkage::Common if self.mode == Mode::Kernel => Linkage::Weak,
            linkage => linkage,
        };
        if let Some(targets) = relative_table(variable) {
            (size, global.align, global.element) = (2 * size, 8, Scalar::I64);
            for (target, offset) in targets.into_iter().zip((0..).step_by(8)) {
                self.write_linkable(&mut global, offset, target)?;
            }
        } else if let Some(initializer) = variable.initializer() {
            self.write(&mut global, 0, initializer)?;
        }
        global.bytes.resize(global.bytes.len().next_multiple_of(element.bytes() as usize), 0);
        global.zeros = size.saturating_sub(global.bytes.len() as u64);
        Ok(global)
    }

    /// Most members are small numbers, which are not worth a call.
    #[inline(always)]
    fn write(&mut self, global: &mut Global, offset: u64, constant: ll::Value<'m>) -> Result<()> {
        match (constant.kind(), constant.ty().bits()) {
            (ValueKind::Zero, _) | (_, 0) => Ok(()),
            (ValueKind::Number, bits @ ..=64) => {
                put(global, offset, &constant.word(0).to_le_bytes())?;
                global.bytes.truncate((offset + bits.div_ceil(8)) as usize);
                Ok(())
            }
            _ => self.write_compound(global, offset, constant),
        }
    }

    fn write_compound(
        &mut self,
        global: &mut Global,
        offset: u64,
        constant: ll::Value<'m>,
    ) -> Result<()> {
        if let Some(bytes) = constant.raw_data() {
            return put(global, offset, bytes);
        }
        let ty = constant.ty();
        match (constant.kind(), ty.kind()) {
            (ValueKind::Number, _) => {
                let words = (0..).flat_map(|index| constant.word(index).to_le_bytes());
                put(global, offset, &Vec::from_iter(words.take(ty.bits().div_ceil(8) as usize)))
            }
            (ValueKind::Aggregate, TypeKind::Vector(lane, _)) if !lane.bits().is_multiple_of(8) => {
                Err(unsupported(format_args!("a global that holds a {ty}")))
            }
            (ValueKind::Aggregate, _) => {
                // A vector with one operand has that in each lane.
                let members =
                    constant.operands().cycle().take(constant.operand_count().max(ty.lanes().1));
                (0..).zip(members).try_for_each(|(index, member)| {
                    self.write(global, offset.saturating_add(ty.offset(index)), member)
                })
            }
            _ => self.write_linkable(global, offset, constant),
        }
    }

    fn write_linkable(
        &mut self,
        global: &mut Global,
        offset: u64,
        constant: ll::Value<'m>,
    ) -> Result<()> {
        let size = constant.ty().bits().div_ceil(8) as usize;
        match self.evaluate(constant)? {
            Linkable { base: None, number } if size <= 8 => {
                put(global, offset, &number.to_le_bytes()[..size])
            }
            Linkable { base: Some(base), number } if size == 8 => {
                if let Some(function) = self.function_number(base) {
                    return put(
                        global,
                        offset,
                        &function.wrapping_add_signed(number).to_le_bytes(),
                    );
                }
                let symbol = self.refer_to(base)?.into_owned();
                global.pointers.push(Pointer { offset, symbol, addend: number });
                put(global, offset, &[0; 8])
            }
            _ => Err(not_linkable(constant)),
        }
    }

    pub fn evaluate(&mut self, constant: ll::Value<'m>) -> Result<Linkable<'m>> {
        let number = |number| Ok(Linkable { base: None, number });
        match constant.kind() {
            ValueKind::Zero => number(0),
            ValueKind::Number => number(signed(constant).ok_or_else(|| not_linkable(constant))?),
            ValueKind::Alias if self.mode == Mode::Kernel => self.evaluate(constant.operand(0)),
            ValueKind::Ifunc if self.mode == Mode::Kernel => Err(not_linkable(constant)),
            ValueKind::Function | ValueKind::Variable | ValueKind::Alias | ValueKind::Ifunc => {
                Ok(Linkable { base: Some(constant), number: 0 })
            }
            ValueKind::Label => number(label(constant.label())),
            ValueKind::Expression => {
                self.evaluate_expression(constant)?.ok_or_else(|| not_linkable(constant))
            }
            _ => Err(not_linkable(constant)),
        }
    }

    fn evaluate_expression(&mut self, expression: ll::Value<'m>) -> Result<Option<Linkable<'m>>> {
        use Opcode::*;
        let Linkable { base, number } = self.evaluate(expression.operand(0))?;
        let is_word = |value: ll::Value<'m>| value.ty().bits() == 64;
        let keeps_width = is_word(expression) && is_word(expression.operand(0));
        Ok(match expression.opcode() {
            PtrToInt | IntToPtr | BitCast | AddrSpaceCast if keeps_width => {
                Some(Linkable { base, number })
            }
            Trunc | PtrToInt if base.is_none() => Some(Linkable { base, number }),
            GetElementPtr => self
                .constant_offset(expression)
                .map(|offset| Linkable { base, number: number.wrapping_add(offset) }),
            opcode @ (Add | Sub) => {
                let right = self.evaluate(expression.operand(1))?;
                let (sum, difference) =
                    (number.wrapping_add(right.number), number.wrapping_sub(right.number));
                match (opcode, base, right.base) {
                    (Add, base, None) | (Add, None, base) => Some(Linkable { base, number: sum }),
                    (Sub, _, None) => Some(Linkable { base, number: difference }),
                    (Sub, ..) if base == right.base => {
                        Some(Linkable { base: None, number: difference })
                    }
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn constant_offset(&self, gep: ll::Value<'m>) -> Option<i64> {
        steps(gep).try_fold(0i64, |sum, step| Some(sum.wrapping_add(step.constant_bytes()?)))
    }
}

/// The address of a block is a small number, on which `indirectbr` switches.
pub fn label(block_number: usize) -> i64 {
    block_number as i64 + 1
}

/// The value of an integer constant of at most 64 bits.
pub fn signed(constant: ll::Value) -> Option<i64> {
    let word = constant.as_u64()?;
    let TypeKind::Int(bits) = constant.ty().kind() else { return None };
    Some((word << (64 - bits)) as i64 >> (64 - bits))
}

/// The addresses in a table that holds their 32-bit distances from itself, as LLVM makes of a
/// `switch`. Only `llvm.load.relative` reads it, so it can hold the addresses in their place.
pub fn relative_table(table: ll::Value<'_>) -> Option<Vec<ll::Value<'_>>> {
    let has_opcode = |value: ll::Value<'_>, opcode| value.opcode() == opcode;
    let rows = (table.kind() == ValueKind::Variable).then(|| table.initializer()).flatten()?;
    let TypeKind::Array(row, count @ 1..) = rows.ty().kind() else { return None };
    let is_own_use = |user: ll::Value| match user.opcode() {
        Opcode::Call => user.callee().name().starts_with("llvm.load.relative"),
        opcode => opcode == Opcode::PtrToInt && user.kind() == ValueKind::Expression,
    };
    if row.kind() != TypeKind::Int(32) || table.linkage() != ll::Linkage::Internal {
        return None;
    }
    let targets = (0..count).map(|index| {
        let row = rows.element(index).filter(|&it| has_opcode(it, Opcode::Trunc))?;
        let distance = Some(row.operand(0)).filter(|&it| has_opcode(it, Opcode::Sub))?;
        let origin = Some(distance.operand(1)).filter(|&it| has_opcode(it, Opcode::PtrToInt))?;
        (origin.operand(0) == table).then(|| distance.operand(0))
    });
    targets.collect::<Option<Vec<_>>>().filter(|_| table.users().all(is_own_use))
}

#[inline]
fn put(global: &mut Global, offset: u64, bytes: &[u8]) -> Result<()> {
    if offset.saturating_add(bytes.len() as u64) > MAX_BYTES {
        return Err(super::too_large(format_args!(
            "an initialiser of over {} MiB",
            MAX_BYTES >> 20
        )));
    }
    // Members are written in order.
    if global.bytes.len() as u64 != offset {
        global.bytes.resize(offset as usize, 0);
    }
    global.bytes.extend_from_slice(bytes);
    Ok(())
}

fn not_linkable(constant: ll::Value) -> tc_ir::Diagnostic {
    unsupported(format_args!("the constant `{constant:.200}`"))
}
