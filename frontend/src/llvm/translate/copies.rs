//! `memcpy`, `memmove` and `memset`.
//!
//! A short one becomes loads and stores, in a kernel those of the members of the type behind the
//! pointers, so that a copied struct can still become variables. A long one is a call in a program
//! and a loop in a kernel.

use tc_bitcode::{self as ll, Opcode, Place, ValueKind};
use tc_ir::{Op, Result, Type, Value};

use super::Part;
use super::address::{Address, steps};
use super::body::Body;
use super::integer::{Lane, emit, reinterpret};
use super::locals::Local;
use super::memory::{Access, words};
use super::parts::word_type;

/// In a program, and in a kernel.
const MAX_UNROLLED_BYTES: [u64; 2] = [64, 256];

#[derive(Clone, Copy)]
pub enum Source {
    /// Memory, and whether it may overlap the destination.
    Memory(Access, bool),
    Byte(Value),
}

impl<'m> Body<'_, 'm> {
    /// A call of `llvm.` and then `name`.
    pub fn memory_intrinsic(&mut self, call: ll::Value<'m>, name: &str) -> Result<()> {
        let target = call.operand(0);
        // The table itself stands in for its copy.
        if target.opcode() == Opcode::Alloca && matches!(self.locals.get(target), Local::Global(_))
        {
            return Ok(());
        }
        let length = self.as_word(call.operand(2))?;
        let pointers = (0..if name == "memset" { 1 } else { 2 }).map(|it| call.operand(it));
        let mut types = pointers.filter(|_| self.is_kernel()).filter_map(|it| self.pointee(it));
        let first = types.next();
        let is_exact = |&ty: &ll::Type<'m>| self.b.as_bits(length) == Some(ty.size());
        let ty = first.filter(is_exact).or(types.next().filter(is_exact)).or(first);
        let is_vector = ty.filter(is_exact).is_some_and(|ty| self.is_vector_struct(ty));
        let to = self.argument_access(call, 0, is_vector)?;
        let source = match name {
            "memset" => Source::Byte(self.scalar(call.operand(1))?),
            _ => Source::Memory(self.argument_access(call, 1, is_vector)?, name == "memmove"),
        };
        self.fill(to, source, length, ty);
        Ok(())
    }

    /// Whether `ty` is made like CUDA's `float2` and `float4`.
    fn is_vector_struct(&mut self, ty: ll::Type<'m>) -> bool {
        let ll::TypeKind::Struct(lanes @ (2 | 4)) = ty.kind() else { return false };
        let size = ty.size();
        self.unit.element(ty).is_some_and(|lane| u64::from(lanes * lane.bytes()) == size)
    }

    fn argument_access(
        &mut self,
        call: ll::Value<'m>,
        position: usize,
        is_vector: bool,
    ) -> Result<Access> {
        let align = call.attributes(Place::Param(position)).alignment();
        Ok(Access {
            address: self.address(call.operand(position))?,
            align: align.map_or(1, |it| it.min(16)),
            is_volatile: !self.is_kernel() && call.operand(3).as_u64() == Some(1),
            is_vector,
        })
    }

    /// The type that `pointer` seems to lead to. It only guides how bytes are grouped.
    fn pointee(&self, pointer: ll::Value<'m>) -> Option<ll::Type<'m>> {
        let pointer =
            if pointer.opcode() == Opcode::AddrSpaceCast { pointer.operand(0) } else { pointer };
        let ty = match (pointer.opcode(), pointer.kind()) {
            (Opcode::Alloca, _) => pointer.element_type(),
            (Opcode::GetElementPtr, _) => steps(pointer).last()?.ty,
            (_, ValueKind::Variable) => pointer.value_type(),
            (_, ValueKind::Argument) => {
                let place = Place::Param(self.source.params().position(|it| it == pointer)?);
                self.source.attributes(place).pointee()?
            }
            _ => return None,
        };
        // Optimised code and rustc's give every place a type of bytes.
        let innermost = std::iter::successors(Some(ty), |ty| match ty.kind() {
            ll::TypeKind::Array(element, _) => Some(element),
            _ => None,
        });
        (innermost.last()?.kind() != ll::TypeKind::Int(8)).then_some(ty)
    }

    /// Writes `length` bytes, which are likely to hold a `ty`.
    pub fn fill(&mut self, to: Access, source: Source, length: Value, ty: Option<ll::Type<'m>>) {
        let align = match source {
            Source::Memory(from, _) => to.align.min(from.align),
            Source::Byte(_) => to.align,
        };
        let limit = MAX_UNROLLED_BYTES[usize::from(self.is_kernel())];
        match self.b.as_bits(length) {
            Some(bytes) if bytes <= limit => {
                let parts = self.cover(bytes, align, ty);
                self.fill_parts(to, source, &parts);
            }
            _ if self.is_kernel() => self.fill_in_loop(to, source, length, align, ty),
            _ => {
                let (name, second) = match source {
                    Source::Memory(from, false) => ("memcpy", self.pointer(from.address)),
                    Source::Memory(from, true) => ("memmove", self.pointer(from.address)),
                    Source::Byte(byte) => ("memset", self.b.resize(byte, Type::I32)),
                };
                let args = [self.pointer(to.address), second, length];
                self.library_call(name, Type::PTR, &args);
            }
        }
    }

    /// The members of `ty` within `bytes`, and integers for the rest: a union's padding is data.
    fn cover(&mut self, bytes: u64, align: u32, ty: Option<ll::Type<'m>>) -> Vec<Part> {
        let align = if self.is_kernel() { align.into() } else { 8 };
        let members = ty.and_then(|ty| self.unit.parts(ty).ok()).unwrap_or_default();
        // A copy of a `float4` through a cast has only the `float` of the array to go by.
        let size = ty.filter(|_| !members.is_empty()).map_or(bytes, |it| it.size());
        let members = (0..bytes).step_by(size.max(1) as usize).flat_map(|start| {
            members.iter().map(move |&member| Part { offset: start + member.offset, ..member })
        });
        let (mut parts, mut end) = (Vec::new(), 0);
        for member in members.take_while(|it| it.offset + it.bytes() <= bytes) {
            if member.bits == 8 * member.ty.bytes() && member.offset >= end {
                parts.extend(words(end..member.offset, align).chain([member]));
                end = member.offset + member.bytes();
            }
        }
        parts.extend(words(end..bytes, align));
        parts
    }

    /// All loads come first, so the two may overlap.
    fn fill_parts(&mut self, to: Access, source: Source, parts: &[Part]) {
        let values = match source {
            Source::Memory(from, _) => self.load_parts(from, parts),
            Source::Byte(byte) => parts.iter().map(|&part| self.repeated(byte, part)).collect(),
        };
        self.as_copy(|this| this.store_parts(to, parts, &values));
    }

    fn repeated(&mut self, byte: Value, part: Part) -> Value {
        let b = &mut self.b;
        let int = Lane::of(b, byte).resize(b, part.bits, false);
        let word = int.with(b, Op::Imul, 0x0101_0101_0101_0101).word();
        reinterpret(b, word, part.ty)
    }

    fn fill_in_loop(
        &mut self,
        to: Access,
        source: Source,
        length: Value,
        align: u32,
        ty: Option<ll::Type<'m>>,
    ) {
        let known = self.b.as_bits(length).unwrap_or(1) | u64::from(align) | 8;
        let word = word_type(8 << known.trailing_zeros());
        let element = ty.and_then(|ty| self.unit.element(ty)).map(Type::of);
        let part = Part::whole(element.filter(|it| it.bytes() <= word.bytes()).unwrap_or(word), 0);
        let size = part.bytes() as i64;
        let count = Lane::of(&self.b, length).with(&mut self.b, Op::Ushr, size.ilog2().into());
        let is_backwards = match source {
            Source::Memory(from, true) => {
                let ends = [from, to].map(|it| self.pointer(it.address));
                let ends = ends.map(|pointer| reinterpret(&mut self.b, pointer, Type::I64));
                self.b.op(Op::Ult, &ends)
            }
            _ => self.b.bool(false),
        };
        let [header, inside, after] = [(); 3].map(|()| self.b.add_block());
        let (zero, done) = (self.b.int(Type::I64, 0), self.b.add_param(header, Type::I64));
        self.b.jump(header, &[zero]);
        self.b.block = header;
        let more = self.b.op(Op::Slt, &[done, count.word()]);
        self.b.branch(more, inside, after);

        self.b.block = inside;
        let next = self.b.op_int(Op::Iadd, done, 1);
        let mirrored = self.b.op(Op::Isub, &[count.word(), next]);
        let index = emit(&mut self.b, Op::Select, &[is_backwards, mirrored, done]);
        let index = Lane::of(&self.b, index);
        let mut step = |it: Access| -> Access {
            let address: Address = self.advance(it.address, &index, size);
            Access { address, align: size as u32, ..it }
        };
        let (to, source) = match source {
            Source::Memory(from, overlaps) => (step(to), Source::Memory(step(from), overlaps)),
            byte => (step(to), byte),
        };
        self.fill_parts(to, source, &[part]);
        self.b.jump(header, &[next]);
        self.b.block = after;
    }
}
