//! Addresses, loads and stores.

use tc_ir::{Op, Scalar, Type, Value, ValueData};

use super::convert::unpack;
use super::{Address, Input, Select, Under};
use crate::calls::Calls;
use crate::listing::{Location, Vreg};
use crate::registers::RegSet;
use crate::x64::encode::Form;
use crate::x64::inst::{Addressing, Inst};
use crate::x64::table::Opcode::*;
use crate::x64::{RAX, RCX, RDX};

impl From<Location> for Address {
    fn from(Location { base, pointer, offset }: Location) -> Address {
        let addressing = Addressing { base, scale: None, displacement: offset, broadcast: false };
        Address { addressing, base: pointer, index: None }
    }
}

impl Address {
    fn plus(mut self, offset: i32) -> Address {
        self.addressing.displacement += offset;
        self
    }

    fn indexed(mut self, index: Vreg, scale: u8) -> Address {
        (self.index, self.addressing.scale) = (Some(index), Some(scale));
        self
    }
}

impl Select<'_, '_> {
    /// `x` and the scale, if `value` is a small shift of `x` that an address can absorb.
    pub(super) fn as_scaled(&self, value: Value) -> Option<(Value, u8)> {
        let (shifted, count) = self.selector.as_shifted(value)?;
        (1..=3).contains(&count).then(|| (shifted, 1 << count))
    }

    /// An address with no index.
    #[inline]
    pub(super) fn based_on(&mut self, value: Value) -> Address {
        self.selector.location(value).into()
    }

    /// Adds a count of bytes, whose register is read at the width of the instruction.
    pub(super) fn offset_by(&mut self, address: Address, bytes: Value) -> Address {
        if let Some(offset) = self.selector.as_offset(bytes, 1) {
            return address.plus(offset);
        }
        let (index, scale) = self.as_scaled(bytes).unwrap_or((bytes, 1));
        address.indexed(self.value(index), scale)
    }

    /// Adds a signed count of elements.
    fn index_by(&mut self, address: Address, index: Value, scale: u8) -> Address {
        let data = &self.func[index];
        if let Some(offset) = self.selector.as_offset(index, scale) {
            return address.plus(offset);
        }
        if data.ty == Type::I32 {
            return address.indexed(self.extend(index, true, 8), scale);
        }
        if data.op == Op::Iadd {
            for (variable, constant) in [(data.args[0], data.args[1]), (data.args[1], data.args[0])]
            {
                if let Some(offset) = self.selector.as_offset(constant, scale) {
                    return address.indexed(self.value(variable), scale).plus(offset);
                }
            }
        }
        address.indexed(self.value(index), scale)
    }

    /// Where a `ptr_add` points.
    fn pointer_sum(&mut self, data: &ValueData) -> Address {
        let (base, bytes) = (self.based_on(data.args[0]), data.args[1]);
        match self.as_scaled(bytes).filter(|_| self.func.ty(bytes) == Type::I64) {
            Some((index, scale)) => self.index_by(base, index, scale),
            None => self.index_by(base, bytes, 1),
        }
    }

    /// The address of a load or store of consecutive lanes of `ty`.
    pub(super) fn address(&mut self, access: &ValueData, ty: Type) -> Address {
        let (pointer, index, scale) = (access.args[0], access.args[1], ty.scalar.bytes() as u8);
        let Some(offset) = self.selector.as_offset(index, scale) else {
            let base = self.based_on(pointer);
            return self.index_by(base, index, scale);
        };
        if self.selector.can_absorb(pointer, Op::PtrAdd) {
            return self.pointer_sum(&self.func[pointer]).plus(offset);
        }
        self.based_on(pointer).plus(offset)
    }

    pub(super) fn add_to_pointer(&mut self, data: &ValueData) -> Vreg {
        let address = self.pointer_sum(data);
        self.compute(Lea.sized(8), &[Input::Memory(address)])
    }

    /// The load that `form` can do in place of reading `value`, and whether by broadcast.
    #[inline]
    pub(super) fn absorbable_load(&self, value: Value, form: Form) -> Option<(Value, bool)> {
        let broadcasts = self.selector.can_absorb(value, Op::Splat);
        let load = if broadcasts { self.func[value].args[0] } else { value };
        if !self.selector.can_absorb(load, Op::Load) {
            return None;
        }
        let (row, ty) = (form.opcode.row(), self.func.ty(load));
        let fits = match broadcasts {
            true => row.broadcasts(ty.bytes() as u8, self.level),
            false => {
                row.memory_bytes(form.size).map(u32::from) == Some(ty.bytes()) && !is_packed(ty)
            }
        };
        fits.then_some((load, broadcasts))
    }

    #[inline]
    pub(super) fn absorb_load(&mut self, value: Value, form: Form) -> Option<Input> {
        let (load, broadcast) = self.absorbable_load(value, form)?;
        let mut address = self.address(&self.func[load], self.func.ty(load));
        address.addressing.broadcast = broadcast;
        Some(Input::Memory(address))
    }

    /// An access's mask, unless all lanes are on.
    #[inline]
    fn mask_of(&self, access: &ValueData) -> Option<Value> {
        let mask = *access
            .args
            .last()
            .filter(|_| matches!(access.op, Op::MaskedLoad | Op::MaskedStore))?;
        (self.func.as_bool(mask) != Some(true)).then_some(mask)
    }

    /// The instructions that load and store a value as it is held in its register.
    #[inline]
    pub(super) fn moves(&self, ty: Type) -> [Form; 2] {
        let size = self.size(ty);
        let (load, store) = match (ty.scalar, ty.is_vector()) {
            (Scalar::Bool, true) if self.has_mask_registers() => {
                return [Kmov, KmovTo].map(|k| k.sized(16));
            }
            (_, true) => self.by_width(ty, [(Movups, MovupsTo), (Movupd, MovupdTo)]),
            (Scalar::Bool | Scalar::I8, _) => (Movzx8, Store8),
            (Scalar::I16 | Scalar::F16 | Scalar::BF16, _) => (Movzx16, Store16),
            (Scalar::F32, _) => (Movss, MovssTo),
            (Scalar::F64, _) => (Movsd, MovsdTo),
            _ => (Mov, Store),
        };
        [load.sized(size), store.sized(size)]
    }

    pub(super) fn load(&mut self, data: &ValueData) -> Option<Vreg> {
        let (ty, size) = (data.ty, self.size(data.ty));
        if data.op == Op::Gather {
            return self.gather(data);
        }
        let address = Input::Memory(self.address(data, ty));
        let form = if is_packed(ty) { unpack(ty, false).sized(size) } else { self.moves(ty)[0] };
        let Some(mask) = self.mask_of(data) else { return Some(self.compute(form, &[address])) };
        let mask = ty.is_vector().then(|| self.mask_for(ty, mask))?;
        if self.has_mask_registers() {
            return Some(self.masked(form, &[address], Under::Zeroing(mask)));
        }
        (!is_packed(ty)).then(|| self.compute(Maskmov.sized(size), &[mask.into(), address]))
    }

    pub(super) fn prefetch(&mut self, data: &ValueData) {
        let address = Input::Memory(self.address(data, Type::I8));
        self.perform(Prefetch.sized(4), &[address]);
    }

    /// Every aligned load is atomic.
    pub(super) fn atomic_load(&mut self, data: &ValueData) -> Vreg {
        let address = Input::Memory(self.address(data, data.ty));
        self.compute(self.moves(data.ty)[0], &[address])
    }

    pub(super) fn compare_exchange(&mut self, data: &ValueData) -> Vreg {
        let address = Input::Memory(self.address(data, data.ty));
        let address = self.compute(Lea.sized(8), &[address]);
        let [expected, new] = [2, 3].map(|position| self.value(data.args[position]));
        self.selector.pin(&[(expected, RAX), (address, RCX), (new, RDX)], RegSet::EMPTY);
        self.add(Inst::CompareExchange { is_wide: data.ty == Type::I64 }, None, &[]);
        self.arrival(data.ty, RAX)
    }

    pub(super) fn exchange_add(&mut self, data: &ValueData) -> Option<Vreg> {
        let address = (data.ty == Type::I32).then(|| self.address(data, data.ty))?;
        let address = self.compute(Lea.sized(8), &[Input::Memory(address)]);
        let addend = self.value(data.args[2]);
        self.selector.pin(&[(addend, RAX), (address, RCX)], RegSet::EMPTY);
        self.add(Inst::ExchangeAdd, None, &[]);
        Some(self.arrival(data.ty, RAX))
    }

    pub(super) fn store(&mut self, data: &ValueData) -> Option<()> {
        let (value, ty) = (data.args[2], self.func.ty(data.args[2]));
        if data.op == Op::Scatter {
            return self.scatter(data);
        }
        let (address, size) = (Input::Memory(self.address(data, ty)), self.size(ty));
        let mask = match self.mask_of(data) {
            Some(_) if !ty.is_vector() => return None,
            mask => mask.map(|mask| self.mask_for(ty, mask)),
        };
        if !ty.is_vector()
            && let Some(immediate) = self.immediate(value)
            // Intel's decoders stall on an immediate of two bytes.
            && ty.bytes() != 2
        {
            let form =
                if ty.bytes() == 1 { MovImm8.sized(4) } else { MovImm.sized(ty.bytes() as u8) };
            self.perform(form.with(immediate), &[address]);
            return Some(());
        }
        let vreg = self.value(value);
        match (self.has_mask_registers(), is_packed(ty), mask) {
            (true, true, _) => {
                let opcode = if ty.scalar == Scalar::I8 { Pmovdb } else { Pmovdw };
                self.perform_under(opcode.sized(size), &[address, vreg.into()], mask);
            }
            (true, false, _) | (false, false, None) => {
                self.perform_under(self.moves(ty)[1], &[address, vreg.into()], mask);
            }
            (false, false, Some(mask)) => {
                self.perform(MaskmovTo.sized(size), &[address, mask.into(), vreg.into()]);
            }
            (false, true, None) => {
                let opcode = [MovssTo, MovsdTo, MovupsTo][ty.bytes() as usize / 8];
                let packed = self.pack(ty, vreg);
                self.perform(opcode.sized(16), &[address, packed.into()]);
            }
            (false, true, Some(_)) => return None,
        }
        Some(())
    }

    /// The address of a gather or scatter, its size, and its number among `dd`, `dq`, `qd`, `qq`.
    fn scattered(&mut self, data: &ValueData, ty: Type) -> Option<(Input, u8, usize)> {
        let indices = self.func.ty(data.args[1]);
        if !ty.is_vector() || is_packed(ty) {
            return None;
        }
        let address =
            self.based_on(data.args[0]).indexed(self.value(data.args[1]), self.lane_bytes(ty));
        let number = self.by_width(indices, [0, 2]) + self.by_width(ty, [0, 1]);
        Some((Input::Memory(address), self.size(ty).max(self.size(indices)), number))
    }

    fn gather(&mut self, data: &ValueData) -> Option<Vreg> {
        let (address, size, number) = self.scattered(data, data.ty)?;
        let mask = self.mask_for(data.ty, data.args[2]);
        Some(if self.has_mask_registers() {
            let opcode = [GatherddK, GatherdqK, GatherqdK, GatherqqK][number];
            self.masked(opcode.sized(size), &[address], Under::Mask(mask))
        } else {
            let opcode = [Gatherdd, Gatherdq, Gatherqd, Gatherqq][number];
            self.compute(opcode.sized(size), &[address, mask.into()])
        })
    }

    fn scatter(&mut self, data: &ValueData) -> Option<()> {
        let (address, size, number) = self.scattered(data, self.func.ty(data.args[2]))?;
        let (value, mask) = (self.value(data.args[2]), self.value(data.args[3]));
        let form = [Scatterdd, Scatterdq, Scatterqd, Scatterqq][number].sized(size);
        let exists = self.has_mask_registers();
        exists.then(|| self.perform_under(form, &[address, value.into()], Some(mask)))
    }
}

/// Whether a vector's lanes are closer together in memory than in a register.
#[inline]
fn is_packed(ty: Type) -> bool {
    ty.is_vector() && ty.scalar.bytes() < 4
}
