//! Groups references into webs: those that edges join, or that are compared.
//!
//! If none of a web's references is stored or passed on, they are the only names that its objects
//! have, and the web can be replaced as a whole.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
use smallvec::SmallVec;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Op, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WebId(u32);
entity_impl!(WebId, "web");

/// A value with the block that it is in.
pub type Placed = (Block, Value);

/// An edge's passing of a reference that is not null.
#[derive(Clone, Copy)]
pub struct Flow {
    pub from: Block,
    pub edge: usize,
    pub arg: Value,
    pub param: Value,
}

#[derive(Default)]
pub struct Web {
    /// The instructions that give its references.
    pub sources: SmallVec<[Placed; 1]>,
    pub params: Vec<Placed>,
    pub flows: Vec<Flow>,
    /// The instructions that take its references.
    pub uses: SmallVec<[Placed; 6]>,
    /// Whether an edge brings null.
    pub is_nullable: bool,
    /// An instruction that stores one of its references, or hands it to code that is not seen.
    pub escape: Option<Value>,
}

impl Web {
    pub fn sources(&self) -> impl Iterator<Item = Value> + Clone {
        self.sources.iter().map(|&(_, source)| source)
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> + Clone {
        self.uses.iter().map(|&(_, inst)| inst)
    }

    pub fn has_only_objects(&self, func: &Function) -> bool {
        self.sources().all(|source| matches!(func[source].op, Op::New | Op::Existing))
    }

    pub fn has_only_arrays(&self, func: &Function) -> bool {
        let is_array = |op| matches!(op, Op::NewArray | Op::NewLocalArray | Op::ArrayView);
        self.sources().all(|source| is_array(func[source].op))
    }
}

pub struct Webs {
    webs: PrimaryMap<WebId, Web>,
    ids: SecondaryMap<Value, PackedOption<WebId>>,
}

fn is_reference(func: &Function, value: Value) -> bool {
    func.ty(value) == Type::REF && func[value].op != Op::Const
}

/// Whether an operation only looks at the reference that is its operand number `position`.
fn only_accesses(op: Op, position: usize) -> bool {
    use Op::*;
    match op {
        GetField | PutField | InitField | InstanceOf => position == 0,
        ArrayLength | ArrayLoad | ArrayStore | ArrayAtomic | Reduction => position == 0,
        SameObject | ArrayCopy => true,
        _ => false,
    }
}

/// The object or array that an instruction may change.
pub fn written_by(func: &Function, inst: Value) -> Option<Value> {
    match func[inst].op {
        Op::PutField | Op::InitField | Op::ArrayStore | Op::ArrayAtomic => Some(func[inst].args[0]),
        Op::ArrayCopy => Some(func[inst].args[2]),
        _ => None,
    }
}

impl Webs {
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let mut sets = joined_references(func, cfg);
        let mut webs = Webs { webs: PrimaryMap::new(), ids: SecondaryMap::new() };
        for &block in cfg.order() {
            for &param in func[block].params.iter().filter(|&&param| is_reference(func, param)) {
                webs.enter(&mut sets, param).params.push((block, param));
            }
            for &inst in &func[block].insts {
                if is_reference(func, inst) {
                    webs.enter(&mut sets, inst).sources.push((block, inst));
                }
                for (position, &arg) in func[inst].args.iter().enumerate() {
                    if is_reference(func, arg) {
                        let web = webs.enter(&mut sets, arg);
                        web.uses.push((block, inst));
                        if !only_accesses(func[inst].op, position) {
                            web.escape.get_or_insert(inst);
                        }
                    }
                }
            }
            for (number, edge) in func[block].exit.edges().iter().enumerate() {
                for (&param, &arg) in func[edge.target].params.iter().zip(&edge.args) {
                    if is_reference(func, arg) {
                        let flow = Flow { from: block, edge: number, arg, param };
                        webs.enter(&mut sets, param).flows.push(flow);
                    } else if is_reference(func, param) {
                        webs.enter(&mut sets, param).is_nullable = true;
                    }
                }
            }
        }
        webs
    }

    fn enter(&mut self, sets: &mut DisjointSets, value: Value) -> &mut Web {
        let root = sets.root(value);
        let id = self.ids[root].expand().unwrap_or_else(|| self.webs.push(Web::default()));
        self.ids[root] = id.into();
        self.ids[value] = id.into();
        &mut self.webs[id]
    }

    pub fn is_empty(&self) -> bool {
        self.webs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (WebId, &Web)> {
        self.webs.iter()
    }

    /// `None` for null, and for what is no reference.
    pub fn id(&self, value: Value) -> Option<WebId> {
        self.ids[value].expand()
    }

    /// The first web that an instruction uses, or else the one that it is a source of.
    pub fn touched_by(&self, func: &Function, inst: Value) -> Option<WebId> {
        func[inst].args.iter().find_map(|&arg| self.id(arg)).or(self.id(inst))
    }
}

impl std::ops::Index<WebId> for Webs {
    type Output = Web;

    fn index(&self, id: WebId) -> &Web {
        &self.webs[id]
    }
}

fn joined_references(func: &Function, cfg: &Cfg) -> DisjointSets {
    let mut sets = DisjointSets::default();
    for &block in cfg.order() {
        let edges = func[block].exit.edges().iter();
        let passed = edges.flat_map(|edge| func[edge.target].params.iter().zip(&edge.args));
        let paired = func[block].insts.iter().filter_map(|&inst| match &func[inst] {
            data if data.op == Op::SameObject => Some((&data.args[0], &data.args[1])),
            _ => None,
        });
        for (&a, &b) in passed.chain(paired) {
            if is_reference(func, a) && is_reference(func, b) {
                sets.join(a, b);
            }
        }
    }
    sets
}

#[derive(Default)]
struct DisjointSets {
    parents: SecondaryMap<Value, PackedOption<Value>>,
}

impl DisjointSets {
    fn root(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value].expand() {
            let above = self.parents[parent].expand().unwrap_or(parent);
            self.parents[value] = above.into();
            value = above;
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[a.max(b)] = a.min(b).into();
        }
    }
}
