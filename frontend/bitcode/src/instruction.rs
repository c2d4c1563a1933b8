//! Blocks and instructions.

use std::hash::{Hash, Hasher};

use crate::nodes::{Access, Detail};
use crate::{Module, Type, Value};

macro_rules! opcodes {
    ($($name:ident $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $($name,)* }

        impl Opcode {
            /// As LLVM's text has it.
            pub fn name(self) -> &'static str {
                match self { $(Opcode::$name => $text,)* }
            }
        }
    };
}

opcodes! {
    Ret "ret", Br "br", Switch "switch", IndirectBr "indirectbr", Invoke "invoke", Resume "resume",
    Unreachable "unreachable",
    Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
    Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
    FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem", FNeg "fneg",
    Trunc "trunc", ZExt "zext", SExt "sext", FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp",
    SiToFp "sitofp", FpTrunc "fptrunc", FpExt "fpext", PtrToInt "ptrtoint", IntToPtr "inttoptr",
    BitCast "bitcast", AddrSpaceCast "addrspacecast",
    Alloca "alloca", Load "load", Store "store", GetElementPtr "getelementptr",
    Fence "fence", CmpXchg "cmpxchg", AtomicRmw "atomicrmw",
    ICmp "icmp", FCmp "fcmp", Phi "phi", Call "call", Select "select", VaArg "va_arg",
    ExtractElement "extractelement", InsertElement "insertelement", ShuffleVector "shufflevector",
    ExtractValue "extractvalue", InsertValue "insertvalue", Freeze "freeze", LandingPad "landingpad",
    Other "",
}

impl Opcode {
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Opcode::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Invoke | Resume | Unreachable)
    }

    pub(crate) fn is_cast(self) -> bool {
        (Opcode::Trunc as u8..=Opcode::AddrSpaceCast as u8).contains(&(self as u8))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy)]
pub struct BasicBlock<'m> {
    pub(crate) module: &'m Module,
    pub(crate) function: u32,
    pub(crate) number: u32,
}

impl PartialEq for BasicBlock<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.function, self.number) == (other.function, other.number)
    }
}

impl Eq for BasicBlock<'_> {}

impl Hash for BasicBlock<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.function, self.number).hash(state);
    }
}

impl<'m> BasicBlock<'m> {
    /// Its position in its function.
    #[inline]
    pub fn number(self) -> usize {
        self.number as usize
    }

    /// Its phis come first, and only the last is a terminator.
    #[inline]
    pub fn instructions(self) -> impl DoubleEndedIterator<Item = Value<'m>> + ExactSizeIterator {
        let (module, body) = (self.module, self.module.body_around(self.function));
        body.nodes.all[body.block(self.number)].iter().map(move |node| Value { module, node })
    }

    pub fn function(self) -> Value<'m> {
        self.module.value(&self.module.nodes, self.module.bodies[self.function as usize].function)
    }

    #[inline]
    pub fn terminator(self) -> Value<'m> {
        self.instructions().next_back().expect("a block is not empty")
    }
}

impl<'m> Value<'m> {
    /// The next instruction of its block.
    #[inline]
    pub fn next(self) -> Option<Value<'m>> {
        (!self.opcode().is_terminator())
            .then(|| self.module.value(self.nodes(), self.node.number + 1))
    }

    #[inline]
    pub fn block(self) -> BasicBlock<'m> {
        self.sibling(self.node.block)
    }

    #[inline]
    fn sibling(self, number: u32) -> BasicBlock<'m> {
        BasicBlock { module: self.module, function: self.node.function, number }
    }

    /// Of a terminator.
    #[inline]
    pub fn successor_count(self) -> usize {
        self.node.extra_count as usize
    }

    /// A branch's target for true comes first, as does a switch's default.
    #[inline]
    pub fn successor(self, index: usize) -> BasicBlock<'m> {
        self.sibling(self.nodes().extras(self.node)[index])
    }

    /// The constant for which a switch takes successor `index`, which is not the first.
    pub fn case(self, index: usize) -> Value<'m> {
        self.operand(index)
    }

    /// A phi's value for each edge.
    #[inline]
    pub fn incoming(self) -> impl Iterator<Item = (BasicBlock<'m>, Value<'m>)> {
        self.nodes().extras(self.node).iter().map(move |&it| self.sibling(it)).zip(self.operands())
    }

    /// The path to the member that `extractvalue` or `insertvalue` is about.
    pub fn indices(self) -> &'m [u32] {
        self.nodes().extras(self.node)
    }

    /// An `LLVMIntPredicate` or `LLVMRealPredicate`.
    #[inline]
    pub fn predicate(self) -> u32 {
        let Detail::Predicate(number) = self.node.detail else { panic!("{self} is no comparison") };
        number.into()
    }

    /// What an `alloca` makes room for, or what the first index of a `getelementptr` counts.
    #[inline]
    pub fn element_type(self) -> Type<'m> {
        let Detail::Element { ty, .. } = self.node.detail else { panic!("{self} has no elements") };
        self.module.ty(ty)
    }

    /// Of an `alloca` or an access, or of a function or variable, for which 0 means the usual.
    #[inline]
    pub fn alignment(self) -> u32 {
        match self.node.detail {
            Detail::Element { align_log2, .. } | Detail::Access(Access { align_log2, .. }) => {
                1 << align_log2
            }
            _ => self.global().alignment,
        }
    }

    #[inline]
    pub fn callee(self) -> Value<'m> {
        self.operand(self.operand_count() - 1)
    }

    /// The type that a call takes its callee to have.
    #[inline]
    pub fn called_type(self) -> Type<'m> {
        let Detail::Call { ty, .. } = self.node.detail else { panic!("{self} is no call") };
        self.module.ty(ty)
    }

    #[inline]
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        self.operands().take(self.operand_count() - 1)
    }

    #[inline]
    pub fn must_tail_call(self) -> bool {
        matches!(self.node.detail, Detail::Call { is_must_tail: true, .. })
    }

    /// The source of each lane of a shuffle, where it has one.
    pub fn mask(self) -> impl Iterator<Item = Option<usize>> {
        let mask = self.operand(2);
        (0..mask.ty().lanes().1).map(move |lane| mask.lane_as_u64(lane).map(|it| it as usize))
    }

    #[inline]
    fn has_flag(self, opcodes: &[Opcode], bit: u16) -> bool {
        self.node.flags & 1 << bit != 0 && opcodes.contains(&self.opcode())
    }

    pub fn no_signed_wrap(self) -> bool {
        self.has_flag(&[Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl], 1)
    }

    /// Whether the operand of a `zext` or `uitofp` is known not to be negative.
    pub fn non_negative(self) -> bool {
        self.has_flag(&[Opcode::ZExt, Opcode::UiToFp], 0)
    }

    /// Whether a `getelementptr` promises not to leave its object.
    pub fn stays_in_bounds(self) -> bool {
        self.has_flag(&[Opcode::GetElementPtr], 0)
    }

    /// Whether the operands of an `or` share no bit.
    pub fn is_disjoint(self) -> bool {
        self.has_flag(&[Opcode::Or], 0)
    }

    /// Whether a sum, difference or product of floats may fuse with another.
    pub fn may_contract(self) -> bool {
        self.has_flag(&[Opcode::FAdd, Opcode::FSub, Opcode::FMul], 5)
    }

    #[inline]
    pub(crate) fn access(self) -> Access {
        if let Detail::Access(access) = self.node.detail { access } else { Access::default() }
    }

    #[inline]
    pub fn is_volatile(self) -> bool {
        self.access().is_volatile
    }

    /// Of an access or a fence. For a `cmpxchg` it is that of a success.
    #[inline]
    pub fn ordering(self) -> Ordering {
        self.access().ordering
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self.ordering() != Ordering::NotAtomic
    }

    /// Of a `cmpxchg`.
    pub fn failure_ordering(self) -> Ordering {
        self.access().on_failure
    }

    /// The `syncscope` of an atomic instruction or a fence, which is empty for the whole system.
    pub fn scope(self) -> &'m str {
        self.module.scopes.get(usize::from(self.access().scope)).map_or("", String::as_str)
    }

    /// An `LLVMAtomicRMWBinOp`.
    pub fn atomic_operation(self) -> u32 {
        self.access().operation.into()
    }
}
