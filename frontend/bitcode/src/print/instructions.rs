//! Instructions and constant expressions.

use std::fmt::{self, Write};

use super::Printer;
use crate::nodes::Detail;
use crate::{BasicBlock, Opcode, Ordering, TypeKind, Value};

const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
const INTEGER_PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const UPDATES: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin \
                       uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum";
const ORDERINGS: &str = "not_atomic unordered monotonic acquire release acq_rel seq_cst";
/// Each with its bit.
const FLOAT_FLAGS: &[(u16, &str)] = &[
    (7, "reassoc"),
    (1, "nnan"),
    (2, "ninf"),
    (3, "nsz"),
    (4, "arcp"),
    (5, "contract"),
    (6, "afn"),
];

fn word(words: &str, position: u32) -> &str {
    words.split(' ').nth(position as usize).unwrap_or("unknown")
}

impl<'m> Printer<'m> {
    pub(super) fn instruction(&mut self, inst: Value<'m>) -> fmt::Result {
        use Opcode::*;
        if inst.ty().kind() != TypeKind::Void {
            self.value(inst).and_then(|()| self.write_str(" = "))?;
        }
        self.opcode(inst)?;
        match inst.opcode() {
            Unreachable => Ok(()),
            Ret if inst.operand_count() == 0 => self.write_str(" void"),
            Br | Switch | IndirectBr => self.branch(inst),
            Call | Invoke => self.call(inst),
            Phi => {
                self.write_char(' ').and_then(|()| self.ty(inst.ty()))?;
                self.write_char(' ')?;
                self.list(inst.incoming(), |this, (block, value)| {
                    this.write_str("[ ").and_then(|()| this.value(value))?;
                    this.block(", %", block).and_then(|()| this.write_str(" ]"))
                })
            }
            Alloca => {
                self.write_char(' ').and_then(|()| self.ty(inst.element_type()))?;
                let count = inst.operand(0);
                if (count.as_u64(), count.ty().kind()) != (Some(1), TypeKind::Int(32)) {
                    self.write_str(", ").and_then(|()| self.typed(count))?;
                }
                write!(self, ", align {}", inst.alignment())
            }
            Load | Store | Fence | CmpXchg | AtomicRmw => self.access(inst),
            LandingPad => self.write_char(' ').and_then(|()| self.ty(inst.ty())),
            opcode
                if (Add as u8..=FRem as u8).contains(&(opcode as u8))
                    || matches!(opcode, ICmp | FCmp) =>
            {
                self.write_char(' ').and_then(|()| self.typed(inst.operand(0)))?;
                self.write_str(", ").and_then(|()| self.value(inst.operand(1)))
            }
            _ => self.write_char(' ').and_then(|()| self.operands(inst)),
        }
    }

    pub(super) fn expression(&mut self, expression: Value<'m>) -> fmt::Result {
        self.opcode(expression).and_then(|()| self.write_str(" ("))?;
        self.operands(expression).and_then(|()| self.write_char(')'))
    }

    /// With its flags and its predicate.
    fn opcode(&mut self, inst: Value<'m>) -> fmt::Result {
        use Opcode::*;
        self.write_str(inst.opcode().name())?;
        let flags = inst.node.flags;
        let names: &[(u16, &str)] = match inst.opcode() {
            Add | Sub | Mul | Shl | Trunc => &[(0, "nuw"), (1, "nsw")],
            UDiv | SDiv | LShr | AShr => &[(0, "exact")],
            Or => &[(0, "disjoint")],
            ZExt | UiToFp => &[(0, "nneg")],
            ICmp => &[(0, "samesign")],
            GetElementPtr if flags & 1 != 0 => &[(0, "inbounds"), (2, "nuw")],
            GetElementPtr => &[(1, "nusw"), (2, "nuw")],
            _ if flags & 0xfe == 0xfe => &[(1, "fast")],
            _ => FLOAT_FLAGS,
        };
        let mut set = names.iter().filter(|(bit, _)| flags & 1 << bit != 0);
        set.try_for_each(|(_, name)| write!(self, " {name}"))?;
        match inst.node.detail {
            Detail::Predicate(it @ ..32) => write!(self, " {}", word(FLOAT_PREDICATES, it.into())),
            Detail::Predicate(it) => {
                write!(self, " {}", word(INTEGER_PREDICATES, u32::from(it) - 32))
            }
            _ => Ok(()),
        }
    }

    fn operands(&mut self, inst: Value<'m>) -> fmt::Result {
        if inst.opcode() == Opcode::GetElementPtr {
            self.ty(inst.element_type()).and_then(|()| self.write_str(", "))?;
        }
        self.list(inst.operands(), Self::typed)?;
        match inst.opcode() {
            Opcode::VaArg => self.write_str(", ").and_then(|()| self.ty(inst.ty())),
            opcode if opcode.is_cast() => self.write_str(" to ").and_then(|()| self.ty(inst.ty())),
            _ => inst.indices().iter().try_for_each(|index| write!(self, ", {index}")),
        }
    }

    fn label(&mut self, block: BasicBlock<'m>) -> fmt::Result {
        self.block("label %", block)
    }

    fn branch(&mut self, inst: Value<'m>) -> fmt::Result {
        self.write_char(' ')?;
        if let Some(test) = inst.operands().next() {
            self.typed(test).and_then(|()| self.write_str(", "))?;
        }
        let mut targets = (0..inst.successor_count()).map(|index| inst.successor(index));
        match inst.opcode() {
            Opcode::Br => return self.list(targets, Self::label),
            Opcode::IndirectBr => {
                self.write_char('[').and_then(|()| self.list(targets, Self::label))?
            }
            _ => {
                self.list(targets.next(), Self::label).and_then(|()| self.write_str(" [ "))?;
                for (case, target) in inst.operands().skip(1).zip(targets) {
                    self.typed(case).and_then(|()| self.write_str(", "))?;
                    self.label(target).and_then(|()| self.write_char(' '))?;
                }
            }
        }
        self.write_char(']')
    }

    fn call(&mut self, call: Value<'m>) -> fmt::Result {
        let ty = call.called_type();
        self.write_char(' ')
            .and_then(|()| self.ty(if ty.is_variadic() { ty } else { ty.result() }))?;
        self.write_char(' ').and_then(|()| self.value(call.callee()))?;
        self.write_char('(').and_then(|()| self.list(call.arguments(), Self::typed))?;
        self.write_char(')')?;
        let mut targets = [" to ", " unwind "].into_iter().zip(0..call.successor_count());
        targets.try_for_each(|(word, index)| {
            self.write_str(word).and_then(|()| self.label(call.successor(index)))
        })
    }

    fn access(&mut self, inst: Value<'m>) -> fmt::Result {
        let opcode = inst.opcode();
        if inst.is_atomic() && matches!(opcode, Opcode::Load | Opcode::Store) {
            self.write_str(" atomic")?;
        }
        self.write_str(if inst.is_volatile() { " volatile" } else { "" })?;
        match opcode {
            Opcode::Fence => {}
            Opcode::AtomicRmw => write!(self, " {} ", word(UPDATES, inst.atomic_operation()))?,
            Opcode::Load => {
                self.write_char(' ').and_then(|()| self.ty(inst.ty()))?;
                self.write_str(", ")?;
            }
            _ => self.write_char(' ')?,
        }
        self.list(inst.operands(), Self::typed)?;
        if inst.is_atomic() && !inst.scope().is_empty() {
            write!(self, " syncscope({:?})", inst.scope())?;
        }
        for ordering in [inst.ordering(), inst.failure_ordering()] {
            if ordering != Ordering::NotAtomic {
                write!(self, " {}", word(ORDERINGS, ordering as u32))?;
            }
        }
        if opcode == Opcode::Fence { Ok(()) } else { write!(self, ", align {}", inst.alignment()) }
    }
}
