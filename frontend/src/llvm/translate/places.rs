//! Where a platform's C convention puts each argument and result.
//!
//! clang and rustc have already turned structs into scalars, arrays and pointers. What is left is
//! what LLVM's code generators do: they put a vector in one register, and keep the halves of an
//! `i128`, or on AArch64 the members of an array, all in registers or all on the stack. tc's back
//! ends give each value the next register of its bank, or else the next place on the stack. So this
//! counts registers as they do, and says which values to hand them.

use smallvec::{SmallVec, smallvec};
use tc_bitcode::{self as ll, Attribute, Place, TypeKind};
use tc_ir::{Platform, Processor, Result, Type};

use super::parts::word_type;
use super::{Mode, Translator, unsupported};

/// The banks of registers.
const GENERAL: usize = 0;
const VECTOR: usize = 1;

/// The most that the stack is aligned to at a call.
const MAX_COPY_ALIGNMENT: u32 = 64;
const MAX_COPY_BYTES: u64 = 1 << 24;

/// How a member of an argument or result travels.
#[derive(Clone, Copy)]
pub enum Carrier {
    /// As its own parts.
    Parts,
    /// An integer, extended to this type.
    Extended { ty: Type, is_signed: bool },
    /// A float, converted to a `double`.
    Promoted,
    /// Its bits, in the low end of so many values of this type.
    Bits { ty: Type, count: usize },
    /// On the stack, laid out as in memory.
    Stored { bytes: u64, align: u32 },
    /// A pointer, for which the callee gets a copy on the stack of what it leads to.
    Copied { bytes: u64, align: u32 },
}

#[derive(Clone, Copy)]
pub enum Piece<'m> {
    /// Takes a register that has to stay unused.
    Padding(Type),
    Member(ll::Type<'m>, Carrier),
}

pub type Pieces<'m> = SmallVec<[Piece<'m>; 2]>;

pub enum Returned<'m> {
    InRegisters(Pieces<'m>),
    /// The source passes a pointer for it, as the first argument.
    Behind,
    /// It has too many parts for registers, so tc adds such a pointer.
    BehindAdded,
}

/// Follows the back end through one function's or call's result, and then its arguments.
pub struct Places<'m> {
    /// The function or call, whose attributes count.
    owner: ll::Value<'m>,
    signature: ll::Type<'m>,
    /// The function whose target features say how wide a vector register is.
    compiled_as: ll::Value<'m>,
    /// A kernel has none: its values are their parts.
    platform: Option<Platform>,
    /// By bank.
    taken: [usize; 2],
    /// How many arguments a variadic callee names.
    pub named: Option<usize>,
    /// Those are behind.
    is_unnamed: bool,
    /// The first type that the platform has no rule for, so that only tc's code will find it.
    pub irregular: Option<ll::Type<'m>>,
}

/// The type and the alignment of what a `byval` parameter points to.
pub fn by_value(owner: ll::Value<'_>, position: usize) -> Option<(ll::Type<'_>, u32)> {
    let attributes = owner.attributes(Place::Param(position));
    attributes.by_value().map(|ty| (ty, attributes.alignment().unwrap_or(ty.alignment())))
}

fn bank(ty: Type) -> usize {
    if matches!(ty.lane(), Type::F32 | Type::F64) { VECTOR } else { GENERAL }
}

impl<'m> Places<'m> {
    pub fn of_function(unit: &Translator<'m>, function: ll::Value<'m>) -> Self {
        Self::new(unit, function, function.value_type(), function)
    }

    /// For a call whose callee is not known to have its type.
    pub fn of_call(unit: &Translator<'m>, call: ll::Value<'m>) -> Self {
        Self::new(unit, call, call.called_type(), call.block().function())
    }

    fn new(
        unit: &Translator<'m>,
        owner: ll::Value<'m>,
        signature: ll::Type<'m>,
        compiled_as: ll::Value<'m>,
    ) -> Self {
        let platform = if let Mode::Program(platform) = unit.mode { Some(platform) } else { None };
        let named = signature.is_variadic().then(|| signature.params().len());
        let (taken, is_unnamed, irregular) = ([0; 2], false, None);
        Places { owner, signature, compiled_as, platform, taken, named, is_unnamed, irregular }
    }

    pub fn is_aarch64(&self) -> bool {
        self.platform.is_some_and(|it| it.processor == Processor::Aarch64)
    }

    /// Apple's AArch64 packs the named arguments on the stack, and puts all the others there.
    fn is_apple_arm(&self) -> bool {
        self.is_aarch64() && self.platform.is_some_and(|it| it.is_apple)
    }

    fn free(&self, bank: usize) -> usize {
        match bank {
            _ if self.is_apple_arm() && self.is_unnamed => 0,
            GENERAL if !self.is_aarch64() => 6usize.saturating_sub(self.taken[bank]),
            _ => 8usize.saturating_sub(self.taken[bank]),
        }
    }

    fn has_result_pointer(&self) -> bool {
        let first = self.signature.params().next().map(ll::Type::kind);
        self.platform.is_some()
            && matches!(first, Some(TypeKind::Pointer(_)))
            && self.signature.result().kind() == TypeKind::Void
            && self.owner.attributes(Place::Param(0)).has(Attribute::RESULT_POINTER)
    }

    /// Comes before the arguments.
    pub fn result(&mut self, unit: &mut Translator<'m>) -> Result<Returned<'m>> {
        let ty = self.signature.result();
        if self.has_result_pointer() {
            return Ok(Returned::Behind);
        }
        let mut pieces = Pieces::new();
        self.place(unit, Place::Result, ty, &mut pieces)?;
        let [general, vector] = std::mem::take(&mut self.taken);
        // The back ends and LLVM agree on a pair, and on some more results from one bank. Past
        // `most` of a bank, LLVM adds the same pointer.
        let (agreed, most) = if self.is_aarch64() { ([7, 7], [8, 8]) } else { ([3, 2], [3, 4]) };
        let fits = general + vector <= 2
            || (vector == 0 && general <= agreed[GENERAL])
            || (general == 0 && vector <= agreed[VECTOR]);
        if fits || self.platform.is_none() {
            return Ok(Returned::InRegisters(pieces));
        }
        if general <= most[GENERAL] && vector <= most[VECTOR] {
            self.irregular.get_or_insert(ty);
        }
        self.taken[GENERAL] = usize::from(!self.is_aarch64());
        Ok(Returned::BehindAdded)
    }

    pub fn argument(
        &mut self,
        unit: &mut Translator<'m>,
        position: usize,
        ty: ll::Type<'m>,
    ) -> Result<Pieces<'m>> {
        let place = Place::Param(position);
        self.is_unnamed = self.named.is_some_and(|named| position >= named);
        if self.platform.is_some() && matches!(ty.kind(), TypeKind::Pointer(_)) {
            if let Some((pointee, align)) = by_value(self.owner, position) {
                let bytes = pointee.size();
                if align > MAX_COPY_ALIGNMENT || bytes > MAX_COPY_BYTES {
                    let what = format!("passing {bytes} bytes by value, aligned to {align}");
                    return Err(unsupported(what).with_hint("pass a pointer in their place"));
                }
                return Ok(smallvec![Piece::Member(ty, Carrier::Copied { bytes, align })]);
            }
            // On AArch64 the result's pointer has a register of its own.
            if position == 0 && self.is_aarch64() && self.has_result_pointer() {
                return Ok(smallvec![Piece::Member(ty, Carrier::Parts)]);
            }
        }
        let mut pieces = Pieces::new();
        match ty.kind() {
            // On x86-64, the halves of one that is inside a struct are two arguments.
            TypeKind::Int(128) if self.platform.is_some() => {
                self.place_pair(unit, ty, &mut pieces)?
            }
            _ => self.place(unit, place, ty, &mut pieces)?,
        }
        Ok(pieces)
    }

    fn place(
        &mut self,
        unit: &mut Translator<'m>,
        place: Place,
        ty: ll::Type<'m>,
        pieces: &mut Pieces<'m>,
    ) -> Result<()> {
        let is_argument = matches!(place, Place::Param(_));
        match ty.kind() {
            _ if self.platform.is_none() => pieces.push(Piece::Member(ty, Carrier::Parts)),
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float
                if is_argument && self.is_apple_arm() && self.is_unnamed =>
            {
                self.add(unit, ty, Carrier::Promoted, pieces)?;
            }
            TypeKind::Pointer(_) | TypeKind::Int(32 | 64) | TypeKind::Float | TypeKind::Double => {
                self.add(unit, ty, Carrier::Parts, pieces)?;
            }
            TypeKind::Int(65..=128) if is_argument && self.is_aarch64() => {
                self.place_pair(unit, ty, pieces)?;
            }
            TypeKind::Array(..) if is_argument && self.is_aarch64() => {
                self.place_together(unit, place, ty, pieces)?;
            }
            TypeKind::Struct(count) => self.place_members(unit, place, ty, count.into(), pieces)?,
            TypeKind::Array(_, count) => self.place_members(unit, place, ty, count, pieces)?,
            TypeKind::Half | TypeKind::BFloat
                if is_argument && self.is_apple_arm() && self.free(VECTOR) == 0 =>
            {
                self.spill(ty, VECTOR, 2, pieces);
            }
            TypeKind::Half | TypeKind::BFloat => {
                self.add(unit, ty, Carrier::Bits { ty: Type::F32, count: 1 }, pieces)?
            }
            TypeKind::Vector(..) => {
                let carrier = self.vector(ty, is_argument)?;
                self.add(unit, ty, carrier, pieces)?;
            }
            TypeKind::Int(bits) => {
                if bits > 128 {
                    self.irregular.get_or_insert(ty);
                }
                self.add(unit, ty, self.integer(place, bits), pieces)?;
            }
            _ => self.add(unit, ty, Carrier::Parts, pieces)?,
        }
        Ok(())
    }

    /// An integer of two words is never split between a register and the stack.
    fn place_pair(
        &mut self,
        unit: &mut Translator<'m>,
        ty: ll::Type<'m>,
        pieces: &mut Pieces<'m>,
    ) -> Result<()> {
        // AAPCS64 starts it in an even register.
        if self.is_aarch64() && !self.is_apple_arm() && self.free(GENERAL) % 2 == 1 {
            self.pad(GENERAL, 1, pieces);
        }
        if self.free(GENERAL) >= 2 {
            return self.add(unit, ty, Carrier::Parts, pieces);
        }
        self.spill(ty, GENERAL, 16, pieces);
        Ok(())
    }

    /// Nor, on AArch64, is an array, which is what clang makes of a small or homogeneous struct.
    fn place_together(
        &mut self,
        unit: &mut Translator<'m>,
        place: Place,
        ty: ll::Type<'m>,
        pieces: &mut Pieces<'m>,
    ) -> Result<()> {
        let (before, first) = (self.taken, pieces.len());
        // The members of a result take their registers whether or not those exist.
        self.place(unit, Place::Result, ty, pieces)?;
        let after = std::mem::replace(&mut self.taken, before);
        let lacks = |&bank: &usize| after[bank] - before[bank] > self.free(bank);
        let Some(bank) = [GENERAL, VECTOR].into_iter().find(lacks) else {
            self.taken = after;
            return Ok(());
        };
        pieces.truncate(first);
        let asked = self.owner.attributes(place).stack_alignment();
        let align = asked.unwrap_or(ty.alignment());
        self.spill(ty, bank, align.min(16), pieces);
        Ok(())
    }

    fn place_members(
        &mut self,
        unit: &mut Translator<'m>,
        place: Place,
        ty: ll::Type<'m>,
        count: u64,
        pieces: &mut Pieces<'m>,
    ) -> Result<()> {
        // This also refuses a type that is too large to go through.
        if unit.parts(ty)?.is_empty() {
            return Ok(());
        }
        (0..count).try_for_each(|index| self.place(unit, place, ty.member(index), pieces))
    }

    fn add(
        &mut self,
        unit: &mut Translator<'m>,
        ty: ll::Type<'m>,
        carrier: Carrier,
        pieces: &mut Pieces<'m>,
    ) -> Result<()> {
        match carrier {
            Carrier::Parts => unit.parts(ty)?.iter().for_each(|it| self.taken[bank(it.ty)] += 1),
            Carrier::Extended { .. } => self.taken[GENERAL] += 1,
            Carrier::Promoted => self.taken[VECTOR] += 1,
            Carrier::Bits { count, .. } => self.taken[VECTOR] += count,
            Carrier::Stored { .. } | Carrier::Copied { .. } => {}
        }
        pieces.push(Piece::Member(ty, carrier));
        Ok(())
    }

    fn pad(&mut self, bank: usize, count: usize, pieces: &mut Pieces<'m>) {
        pieces.extend(std::iter::repeat_n(Piece::Padding([Type::I64, Type::F64][bank]), count));
        self.taken[bank] += count;
    }

    /// Puts `ty` on the stack, since `bank` has too few registers for it. System V leaves those to
    /// later arguments, and AArch64 does not.
    fn spill(&mut self, ty: ll::Type<'m>, bank: usize, align: u32, pieces: &mut Pieces<'m>) {
        if self.is_aarch64() {
            self.pad(bank, self.free(bank), pieces);
        }
        let slot = if self.is_apple_arm() && !self.is_unnamed { 1 } else { 8 };
        let (bytes, align) = (ty.size().next_multiple_of(slot.into()), align.max(slot));
        pieces.push(Piece::Member(ty, Carrier::Stored { bytes, align }));
    }

    /// The back ends extend the sign of an `i8` or `i16`, and a `bool` with zeros.
    fn integer(&self, place: Place, bits: u32) -> Carrier {
        let has = |flag| self.owner.attributes(place).has(flag);
        let is_packed = matches!(place, Place::Param(_))
            && self.is_apple_arm()
            && !self.is_unnamed
            && self.free(GENERAL) == 0;
        let ty = word_type(bits.max(if is_packed { 8 } else { 32 }));
        match bits {
            2..32 if has(Attribute::ZERO_EXTEND) => Carrier::Extended { ty, is_signed: false },
            8 | 16 | 64.. => Carrier::Parts,
            _ if has(Attribute::SIGN_EXTEND) => Carrier::Extended { ty, is_signed: true },
            _ => Carrier::Parts,
        }
    }

    fn vector(&mut self, ty: ll::Type<'m>, is_argument: bool) -> Result<Carrier> {
        let (lane, count) = ty.lanes();
        let bytes = ty.bits().div_ceil(8).next_power_of_two();
        // LLVM spreads any other over wider lanes, or passes its one lane as a scalar.
        let is_short_vector = matches!(lane.bits(), 8 | 16 | 32 | 64)
            && if self.is_aarch64() { bytes >= 8 } else { count > 1 };
        if !is_short_vector {
            self.irregular.get_or_insert(ty);
            return Ok(Carrier::Parts);
        }
        // On x86-64 it fills a whole slot of the stack.
        let is_widened = is_argument && !self.is_aarch64() && self.free(VECTOR) == 0;
        if bytes <= 8 && !is_widened {
            return Ok(Carrier::Bits { ty: Type::F64, count: 1 });
        }
        let register = if bytes <= 16 { 16 } else { bytes.min(self.register_bytes()) };
        if bytes > register {
            self.irregular.get_or_insert(ty);
        } else if bytes > 16 && self.is_unnamed {
            return Ok(Carrier::Stored { bytes, align: bytes as u32 });
        } else if bytes > 16 && is_argument && self.named.is_some() {
            // gcc has it in a register, and LLVM on the stack.
            let error = unsupported(format_args!("a {ty} as a parameter of a variadic function"));
            return Err(error.with_hint("pass a pointer in its place"));
        }
        let count = bytes.div_ceil(register) as usize;
        Ok(Carrier::Bits { ty: Type::F64.with_lanes(register as u8 / 8), count })
    }

    /// The size of the vector registers that the source was compiled for.
    fn register_bytes(&self) -> u64 {
        let features = self.compiled_as.attributes(Place::Function).text("target-features");
        let features = features.unwrap_or_default();
        let has = |feature| !self.is_aarch64() && features.split(',').any(|it| it == feature);
        match () {
            () if has("+avx512f") => 64,
            () if has("+avx") || has("+avx2") => 32,
            () => 16,
        }
    }
}
