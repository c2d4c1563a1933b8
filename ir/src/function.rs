//! Functions, blocks and values.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{Keys, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::KeptCfg;
use crate::eval::{decode, encode};
use crate::origin::Tables;
use crate::{
    Callee, Linkage, Loc, Op, Ordering, Picks, Scalar, Signature, Stage, Symbol, Traits, Type,
};

/// A constant, a block parameter or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);
}

pub type Args = SmallVec<[Value; 4]>;

/// The part of an instruction that is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    None,
    /// One lane's bits, zero above the type's width.
    Bits(u64),
    /// A lane, a dimension or the number of a result.
    Index(u32),
    Symbol(Symbol),
    Callee(Callee),
    Element(Scalar),
    Picks(Picks),
    /// Of an atomic or a fence, unless it is the [usual](Ordering::usual) one.
    Ordering(Ordering),
}

bitflags::bitflags! {
    /// Facts and permissions. Dropping one is always correct.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// Wherever the result matters, the signed operation does not overflow.
        const NO_SIGNED_WRAP = 1;
        /// The signed result is never negative, as with an array's length.
        const NON_NEGATIVE = 1 << 1;
        /// On `float_to_int`: wherever the result matters, it needs no saturation.
        /// On a 64-bit `check_bounds`: the low halves of its operands give the same outcome.
        const IN_RANGE = 1 << 2;
        /// In a function with exact floats: a product and a sum that both have this may fuse.
        const MAY_FUSE = 1 << 3;
        /// On a store: it copies part of a struct, which may be padding that was never written.
        /// Only the sanitizer cares.
        const COPIES = 1 << 4;
        /// On a `bitcast` to a pointer: the address comes from outside the launch. Only the targets
        /// that refuse this care.
        const FOREIGN = 1 << 5;
        /// On a function's parameter, a global pointer: if anything writes an element that it leads
        /// to, every access to that element goes through it. No other parameter is derived from it.
        const RESTRICT = 1 << 6;
        /// On an `invoke`: the function reads no memory but its own, writes none, or cannot fail.
        const NO_READS = 1 << 7;
        const NO_WRITES = 1 << 8;
        const NO_FAULTS = 1 << 9;
        /// On an `fma`: it ends a `dot` of the source, whose language does not say how that rounds.
        const ENDS_DOT = 1 << 10;
        /// On a load or store: it is one lane of a short vector that the source accessed whole.
        const IN_VECTOR = 1 << 11;
        /// On a load or store: the source promises that its address is a multiple of this many
        /// bytes. A pass that makes an access to another address must not copy these.
        const ALIGNED_2 = 1 << 12;
        const ALIGNED_4 = 1 << 13;
        const ALIGNED_8 = 1 << 14;
        const ALIGNED_16 = 1 << 15;
    }
}

impl Flags {
    /// What is left of a short vector while the passes work on its lanes.
    pub const OF_VECTORS: Flags = Flags::from_bits_retain(0b11111 << 11);
    const ALIGNMENTS: [(Flags, u32); 4] = [
        (Flags::ALIGNED_16, 16),
        (Flags::ALIGNED_8, 8),
        (Flags::ALIGNED_4, 4),
        (Flags::ALIGNED_2, 2),
    ];

    /// For an access of `size` bytes, `offset` bytes after a multiple of `alignment`. It is empty if
    /// that says no more than the size does.
    pub fn of_lane(alignment: u32, offset: u64, size: u32) -> Flags {
        let holds =
            |bytes: u32| (u64::from(alignment.max(1)) | offset).is_multiple_of(bytes.into());
        let best = Self::ALIGNMENTS.into_iter().find(|&(_, bytes)| bytes > size && holds(bytes));
        best.map_or(Flags::empty(), |(flag, _)| flag)
    }

    /// What an access's address is promised to be a multiple of, or else 1.
    pub fn alignment(self) -> u32 {
        let best = Self::ALIGNMENTS.into_iter().find(|&(flag, _)| self.contains(flag));
        best.map_or(1, |(_, bytes)| bytes)
    }
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: Args,
    pub imm: Imm,
    pub loc: Loc,
    /// The source variable that holds this value.
    pub name: Option<Symbol>,
}

impl ValueData {
    #[inline]
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        let (flags, imm, loc) = (Flags::empty(), Imm::None, Loc::UNKNOWN);
        ValueData { op, ty, flags, args: Args::from_slice(args), imm, loc, name: None }
    }

    /// Like [`Op::has`], but a call has only the traits of its callee.
    #[inline]
    pub fn has(&self, mut traits: Traits) -> bool {
        if self.op == Op::Invoke {
            let facts = [
                (Flags::NO_READS, Traits::READS),
                (Flags::NO_WRITES, Traits::WRITES),
                (Flags::NO_FAULTS, Traits::FAULTS),
            ];
            for (_, lacking) in facts.into_iter().filter(|&(fact, _)| self.flags.contains(fact)) {
                traits -= lacking;
            }
        }
        self.op.has(traits)
    }

    pub fn with_imm(self, imm: Imm) -> Self {
        ValueData { imm, ..self }
    }

    /// The lane, dimension or result number of an operation that carries one.
    pub fn index(&self) -> usize {
        let Imm::Index(index) = self.imm else { unreachable!("{:?} has no index", self.op) };
        index as usize
    }

    /// Where each lane of a `permute` comes from.
    pub fn picks(&self) -> impl Iterator<Item = usize> + use<> {
        let Imm::Picks(picks) = self.imm else { unreachable!("{:?} has no picks", self.op) };
        picks.iter(self.ty.lanes)
    }

    /// The symbol of an operation that carries one.
    pub fn symbol(&self) -> Symbol {
        self.imm.symbol().unwrap_or_else(|| unreachable!("{:?} has no symbol", self.op))
    }
}

/// A transfer of control, which assigns `args` to the target's parameters all at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(target: Block, args: &[Value]) -> Self {
        Edge { target, args: Args::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Edge::new(target, &[])
    }
}

/// How a block ends. Several of its edges may share a target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the scalar `test` is true.
    Branch {
        test: Value,
        edges: [Edge; 2],
    },
    /// An edge for each of the distinct signed `cases`, and then the default edge.
    Switch {
        value: Value,
        cases: Vec<i64>,
        edges: Vec<Edge>,
    },
    Return(Args),
    /// Follows a check that always fails. If checks are dropped, it returns.
    #[default]
    Unreachable,
}

impl Exit {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch { edges, .. } => edges,
            Exit::Switch { edges, .. } => edges,
            Exit::Return(_) | Exit::Unreachable => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch { edges, .. } => edges,
            Exit::Switch { edges, .. } => edges,
            Exit::Return(_) | Exit::Unreachable => &mut [],
        }
    }

    /// The values that the exit itself reads, without its edges' arguments.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Exit::Branch { test: value, .. } | Exit::Switch { value, .. } => {
                std::slice::from_ref(value)
            }
            Exit::Return(values) => values,
            Exit::Jump(_) | Exit::Unreachable => &[],
        }
    }

    /// Every value read: the operands, then the edges' arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Exit::Branch { test: value, .. } | Exit::Switch { value, .. } => *value = map(*value),
            Exit::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|value| *value = map(*value));
        }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Args,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub exit_loc: Loc,
    /// Seldom runs, so its code belongs out of line.
    pub cold: bool,
}

/// A control-flow graph in SSA form.
///
/// The arenas only grow. A block counts if the entry reaches it, and an instruction if such a
/// block lists it; the rest is garbage that nothing may read. Constants are in no block: they are
/// interned, so equal constants are the same value, and they are available everywhere.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub stage: Stage,
    pub results: Vec<Type>,
    /// Present on a kernel, whose entry parameters it describes.
    pub signature: Option<Signature>,
    pub linkage: Linkage,
    /// Floats round as written, except where a flag says otherwise.
    pub exact_floats: bool,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub(crate) constants: FxHashMap<(Type, u64), Value>,
    pub(crate) tables: Arc<Tables>,
    pub(crate) kept_cfg: KeptCfg,
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(name: impl Into<String>) -> Self {
        Self::with_tables(name.into(), Arc::default())
    }

    /// An empty function at the same stage, in which this one's symbols and places stay valid.
    pub fn derive(&self, name: impl Into<String>) -> Self {
        let Function { stage, exact_floats, .. } = *self;
        Function { stage, exact_floats, ..Self::with_tables(name.into(), self.tables.clone()) }
    }

    fn with_tables(name: String, tables: Arc<Tables>) -> Self {
        let mut func = Function {
            name,
            stage: Stage::default(),
            results: Vec::new(),
            signature: None,
            linkage: Linkage::Exported,
            exact_floats: false,
            values: PrimaryMap::with_capacity(64),
            blocks: PrimaryMap::with_capacity(8),
            constants: FxHashMap::default(),
            tables,
            kept_cfg: KeptCfg::default(),
        };
        func.add_block();
        func
    }

    /// Makes room for about so many more values and blocks.
    pub fn reserve(&mut self, values: usize, blocks: usize) {
        self.values.reserve(values);
        self.blocks.reserve(blocks);
        self.constants.reserve(values / 8);
    }

    pub fn params(&self) -> &[Value] {
        &self[Block::ENTRY].params
    }

    /// Every block in the arena, reachable or not.
    pub fn block_ids(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            params: Args::new(),
            insts: Vec::new(),
            exit: Exit::Unreachable,
            exit_loc: Loc::UNKNOWN,
            cold: false,
        })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(ValueData::new(Op::Param, ty, &[]));
        self[block].params.push(param);
        param
    }

    /// Adds an instruction at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, data: ValueData) -> Value {
        let value = self.values.push(data);
        self[block].insts.push(value);
        value
    }

    /// The constant with the low bits of `bits` in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = ty.scalar.truncate(bits);
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            self.values.push(ValueData::new(Op::Const, ty, &[]).with_imm(Imm::Bits(bits)))
        })
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    /// The float constant nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match ty.scalar {
            Scalar::F16 | Scalar::BF16 => encode(ty.scalar, value),
            Scalar::F32 => u64::from((value as f32).to_bits()),
            _ => value.to_bits(),
        };
        self.constant(ty, bits)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, u64::from(value))
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// One lane's bits, if `value` is a constant.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        match self[value].imm {
            Imm::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The signed number, if `value` is an integer constant.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        let ty = self.ty(value);
        self.as_bits(value).filter(|_| ty.is_int()).map(|bits| ty.scalar.signed(bits))
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        let ty = self.ty(value);
        self.as_bits(value).filter(|_| ty.is_float()).map(|bits| decode(ty.scalar, bits))
    }

    pub fn as_bool(&self, value: Value) -> Option<bool> {
        self.as_bits(value).filter(|_| self.ty(value).is_bool()).map(|bits| bits != 0)
    }
}

macro_rules! index_by {
    ($id:ty, $data:ty, $arena:ident) => {
        impl Index<$id> for Function {
            type Output = $data;

            #[inline]
            fn index(&self, id: $id) -> &$data {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Function {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$arena[id]
            }
        }
    };
}

index_by!(Value, ValueData, values);
index_by!(Block, BlockData, blocks);

impl Function {
    /// What the address of an `alloc` is a multiple of.
    pub fn alignment_of(&self, alloc: Value) -> u32 {
        let data = &self[alloc];
        let own = if let Imm::Element(element) = data.imm { element.bytes() } else { 1 };
        data.args.get(1).and_then(|&it| self.as_bits(it)).map_or(own, |it| own.max(it as u32))
    }

    /// Of local memory that the launch sizes, in a kernel that [reads addresses](Self::reads_addresses).
    /// CUDA's tiles ask for up to this, and OpenCL's types for less.
    pub const SEEN_ALIGNMENT: u32 = 1024;

    /// Whether it turns any pointer into a number.
    pub fn reads_addresses(&self) -> bool {
        let mut insts = self.blocks.values().flat_map(|block| &block.insts).map(|&it| &self[it]);
        insts.any(|data| data.op == Op::Bitcast && self.ty(data.args[0]).space().is_some())
    }
}
