//! Addresses, accesses and the stack.

use inkwell::AtomicOrdering::SequentiallyConsistent;
use inkwell::AtomicRMWBinOp as Modify;
use inkwell::attributes::AttributeLoc;
use inkwell::values::{
    AsValueRef, CallSiteValue, InstructionOpcode as Opcode, InstructionValue, PointerValue,
};
use tc_ir::{Flags, Imm, Op, Result, Type, Value, ValueData};

use super::body::Body;
use super::instructions::{Added, arguments, instruction_of, result_of};
use super::types::Operand;
use crate::Wanted;

/// The most that the baseline tier aligns an `alloc` to, and what it aligns a `stack_alloc` to.
const STACK_ALIGNMENT: u32 = 64;
const MAX_ALLOC_BYTES: u64 = 1 << 30;

/// How far an index is followed back through sums and products that do not overflow.
const MAX_INDEX_DEPTH: usize = 4;

impl<'c> Body<'_, 'c, '_> {
    pub fn address_of(&mut self, data: &ValueData) -> Result<Operand<'c>> {
        let symbol = self.unit.refer(self.func.text(data.symbol()), Wanted::Address)?;
        Ok(Operand::new(data.ty, symbol))
    }

    /// Where the access `data` to a `ty` goes.
    fn address(&self, data: &ValueData, ty: Type, args: &[Operand<'c>]) -> Operand<'c> {
        // Under a mask the index may not matter, and then its flags promise nothing.
        let index = match data.op {
            Op::Load | Op::Store => self.wide_index(data.args[1], MAX_INDEX_DEPTH),
            _ => args[1],
        };
        self.offset(ty.lane(), args[0], index)
    }

    /// An index computed in 64 bits, which lets LLVM step a pointer in its place. LLVM's own flag
    /// for that would also poison the uses where the result does not matter.
    fn wide_index(&self, index: Value, depth: usize) -> Operand<'c> {
        let data = &self.func[index];
        let opcode = match data.op {
            _ if data.ty == Type::I64 => return self.get(index),
            _ if depth == 0 || !data.flags.contains(Flags::NO_SIGNED_WRAP) => None,
            Op::Iadd => Some(Opcode::Add),
            Op::Isub => Some(Opcode::Sub),
            Op::Imul => Some(Opcode::Mul),
            _ => None,
        };
        let Some(opcode) = opcode else {
            return self.cast(Opcode::SExt, self.get(index), Type::I64);
        };
        let [left, right] = [0, 1].map(|side| self.wide_index(data.args[side], depth - 1));
        self.binary(opcode, left, right)
    }

    pub fn load(&self, data: &ValueData, args: &[Operand<'c>]) -> Operand<'c> {
        let (ty, address) = (data.ty, self.address(data, data.ty, args));
        let loaded = match args.get(2) {
            None => self.read(ty, address.value.into_pointer_value(), 1),
            Some(&mask) if ty.is_vector() => {
                let name =
                    if data.op == Op::Gather { "llvm.masked.gather" } else { "llvm.masked.load" };
                let args = vec![address, mask, self.constant(ty, 0)];
                Operand::new(ty, result_of(self.masked(name, ty, args, 0)))
            }
            Some(&mask) => {
                let loaded = self.read(ty, self.unless_off(address, mask), 1);
                return self.select(mask, loaded, self.constant(ty, 0));
            }
        };
        self.describe_access(instruction_of(loaded.value), data.op, address);
        loaded
    }

    pub fn store(&self, data: &ValueData, args: &[Operand<'c>]) {
        let (value, address) = (args[2], self.address(data, args[2].ty, args));
        let store = match args.get(3) {
            None => self.write(address.value.into_pointer_value(), value),
            Some(&mask) if value.ty.is_vector() => {
                let name = if data.op == Op::Scatter {
                    "llvm.masked.scatter"
                } else {
                    "llvm.masked.store"
                };
                let call = self.masked(name, value.ty, vec![value, address, mask], 1);
                // SAFETY: a call is an instruction.
                unsafe { InstructionValue::new(call.as_value_ref()) }
            }
            Some(&mask) => {
                self.write(self.unless_off(address, mask), value);
                return;
            }
        };
        self.describe_access(store, data.op, address);
    }

    fn read(&self, ty: Type, address: PointerValue<'c>, align: u32) -> Operand<'c> {
        let loaded = self.builder.build_load(self.unit.type_of(ty), address, "").added();
        align_to(instruction_of(loaded), align);
        Operand::new(ty, loaded)
    }

    fn write(&self, address: PointerValue<'c>, x: Operand<'c>) -> InstructionValue<'c> {
        let store = self.builder.build_store(address, x.value).added();
        align_to(store, 1);
        store
    }

    fn describe_access(&self, access: InstructionValue<'c>, op: Op, address: Operand) {
        self.unit.metadata.alias_class(address.ty.space().expect("it is a pointer")).attach(access);
        if matches!(op, Op::VolatileLoad | Op::VolatileStore) {
            access.set_volatile(true).expect("it is a load or a store");
        }
    }

    /// Calls an intrinsic for an access to a `ty` under a mask, whose argument number `address` need
    /// not be aligned. Before LLVM 22 the next argument says so, and since then an attribute.
    fn masked(
        &self,
        name: &str,
        ty: Type,
        mut args: Vec<Operand<'c>>,
        address: usize,
    ) -> CallSiteValue<'c> {
        let intrinsic = self.intrinsic(name, &[ty, args[address].ty]);
        let takes_alignment = intrinsic.count_params() as usize > args.len();
        if takes_alignment {
            args.insert(address + 1, self.constant(Type::I32, 1));
        }
        let call = self.builder.build_call(intrinsic, &arguments(&args), "").added();
        if !takes_alignment {
            call.add_attribute(AttributeLoc::Param(address as u32), self.unit.numbered("align", 1));
        }
        call
    }

    /// Sends a scalar access whose mask is off to a dummy.
    fn unless_off(&self, address: Operand<'c>, mask: Operand<'c>) -> PointerValue<'c> {
        let dummy = self.frame.build_alloca(self.unit.context.i64_type(), "").added();
        self.select(mask, address, Operand::new(address.ty, dummy)).value.into_pointer_value()
    }

    /// A program counts on the order that x86 gives its atomics, so each has the strongest.
    pub fn atomic(&self, data: &ValueData, args: &[Operand<'c>]) -> Result<Operand<'c>> {
        let (ty, order) = (data.ty, SequentiallyConsistent);
        let address = self.offset(ty, args[0], args[1]).value.into_pointer_value();
        Ok(match data.op {
            Op::AtomicLoad => {
                let loaded = self.read(ty, address, ty.bytes());
                instruction_of(loaded.value).set_atomic_ordering(order).expect("it is a load");
                loaded
            }
            Op::AtomicCas => {
                let (b, expected, new) = (&self.builder, args[2].value, args[3].value);
                let both = b.build_cmpxchg(address, expected, new, order, order).added();
                Operand::new(ty, b.build_extract_value(both, 0, "").added())
            }
            op => {
                let combination = match op.combines() {
                    None if op == Op::AtomicSwap => Modify::Xchg,
                    Some(Op::Iadd) => Modify::Add,
                    Some(Op::Smin) => Modify::Min,
                    Some(Op::Smax) => Modify::Max,
                    Some(Op::And) => Modify::And,
                    Some(Op::Or) => Modify::Or,
                    Some(Op::Xor) => Modify::Xor,
                    Some(Op::Fadd) => Modify::FAdd,
                    _ => return Err(self.refuse(format_args!("`{}`", op.name()), data.loc)),
                };
                self.modify(combination, address, args[2])
            }
        })
    }

    pub fn allocate(&self, data: &ValueData) -> Result<Operand<'c>> {
        let Imm::Element(element) = data.imm else { unreachable!("an alloc has an element") };
        let count = self.func.as_int(data.args[0]).map_or(u64::MAX, |count| count.max(1) as u64);
        let bytes = count.saturating_mul(element.bytes().into());
        if bytes > MAX_ALLOC_BYTES {
            return Err(self.refuse("an `alloc` that is not constant, or over 1 GiB", data.loc));
        }
        let memory = self.frame.build_alloca(self.unit.bytes_type(bytes), "").added();
        align_to(instruction_of(memory), (bytes as u32).next_power_of_two().min(STACK_ALIGNMENT));
        Ok(Operand::new(data.ty, memory))
    }

    pub fn grow_stack(&mut self, inst: Value, bytes: Operand<'c>) -> Operand<'c> {
        let is_mark = self.func.as_bits(self.func[inst].args[0]) == Some(0);
        let memory = (!is_mark).then(|| {
            let (byte, count) = (self.unit.context.i8_type(), bytes.value.into_int_value());
            let memory = self.builder.build_array_alloca(byte, count, "").added();
            align_to(instruction_of(memory), STACK_ALIGNMENT);
            Operand::new(Type::PTR, memory)
        });
        let top = result_of(self.call_intrinsic("llvm.stacksave", &[Type::PTR], &[]));
        let top = Operand::new(Type::PTR, top);
        self.stack_tops.insert(inst, top);
        memory.unwrap_or(top)
    }

    /// An operation that has no result and is no access.
    pub fn effect(&self, data: &ValueData, args: &[Operand<'c>]) {
        let on_pointer = |name, args: &[_]| _ = self.call_intrinsic(name, &[Type::PTR], args);
        match data.op {
            Op::StackRelease => {
                let top = self.stack_tops.get(&data.args[0]).unwrap_or(&args[0]);
                on_pointer("llvm.stackrestore", &[*top]);
            }
            Op::VaStart => on_pointer("llvm.va_start", args),
            Op::Trap => _ = self.call_intrinsic("llvm.trap", &[], &[]),
            Op::Prefetch => {
                // For reading, into the second cache, as data.
                let [access, locality, cache] = [0, 2, 1].map(|it| self.constant(Type::I32, it));
                let address = self.offset(Type::I8, args[0], args[1]);
                on_pointer("llvm.prefetch", &[address, access, locality, cache]);
            }
            Op::Fence => _ = self.builder.build_fence(SequentiallyConsistent, false, "").added(),
            op => unreachable!("{op:?} is not only an effect"),
        }
    }
}

fn align_to(instruction: InstructionValue, bytes: u32) {
    instruction.set_alignment(bytes).expect("it has an alignment, and this is a power of two");
}
