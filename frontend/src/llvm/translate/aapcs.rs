//! What AArch64's calling conventions do with an argument of several scalars.
//!
//! clang leaves a small struct as an array, whose members go in consecutive registers or else all
//! on the stack. The back end knows only scalars, so unused ones are put before such an argument.

use tc_ir::Type;
use tc_libllvm::{self as ll, TypeKind};

use super::Part;
use super::convention::Passed;

const REGISTERS: usize = 8;

/// Follows the back end as it places one list of arguments.
pub struct Places {
    is_apple: bool,
    /// The general registers that are taken, and the vector registers.
    taken: [usize; 2],
    stack_bytes: u32,
    /// The arguments that the callee names are behind.
    pub is_variadic: bool,
}

fn bank(ty: Type) -> usize {
    usize::from(ty == Type::F32 || ty == Type::F64)
}

impl Places {
    pub fn new(is_apple: bool) -> Self {
        Places { is_apple, taken: [0; 2], stack_bytes: 0, is_variadic: false }
    }

    fn free(&self, bank: usize) -> usize {
        if self.is_apple && self.is_variadic { 0 } else { REGISTERS - self.taken[bank] }
    }

    fn is_packed(&self) -> bool {
        self.is_apple && !self.is_variadic
    }

    /// Whether a narrow integer that comes next keeps its own size.
    pub fn packs_next_integer(&self) -> bool {
        self.is_packed() && self.free(0) == 0
    }

    fn take(&mut self, ty: Type) {
        if self.free(bank(ty)) > 0 {
            self.taken[bank(ty)] += 1;
        } else {
            let bytes = if self.is_packed() { ty.bytes() } else { 8 };
            self.stack_bytes = self.stack_bytes.next_multiple_of(bytes) + bytes;
        }
    }

    /// Places an argument, and returns the types of the padding before it. `passed` may change.
    /// `align` is what it asks for on the stack.
    pub fn place(&mut self, ty: ll::Type, align: u32, passed: &mut Passed) -> Vec<Type> {
        let is_pair = ty.kind() == TypeKind::Int(128);
        let mut padding = Vec::new();
        if let (Some(first), true) =
            (passed.first(), is_pair || matches!(ty.kind(), TypeKind::Array(..)))
        {
            let bank = bank(first.ty);
            let word = [Type::I64, Type::F64][bank];
            let mut pad = |places: &mut Self| {
                padding.push(word);
                places.take(word);
            };
            if is_pair && !self.is_apple && self.taken[0] % 2 == 1 {
                pad(self);
            }
            if self.free(bank) < passed.len() {
                (0..self.free(bank)).for_each(|_| pad(self));
                while (is_pair || align > 8)
                    && !self.stack_bytes.next_multiple_of(8).is_multiple_of(16)
                {
                    pad(self);
                }
                if !self.is_packed() && passed.iter().all(|part| part.ty == Type::F32) {
                    *passed = Passed::from_elem(Part::whole(word, 0), passed.len().div_ceil(2));
                }
            }
        }
        passed.iter().for_each(|part| self.take(part.ty));
        padding
    }
}
