//! Copies one region into a function of its own, which one work-item runs.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tc_ir::{Args, Block, Builder, Exit, Function, Op, Space, Type, Value, ValueData};

use crate::cpu::snippets::{linear_id, restore, save};
use crate::cpu::work_items::GroupSize;

/// Where a value is kept from one region to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Home {
    /// Only its own region needs it.
    #[default]
    Nowhere,
    /// The same for all items: this value of the group's function.
    Group(Value),
    /// Cheap to compute again from ids and `Group` values, with this many nested operations.
    Recomputed(u8),
    /// An array with an element per item, at this offset in the workspace.
    Items(i64),
    /// The same for all items, and on its way to the group's function through this offset.
    Cell(i64),
}

pub struct RegionBuilder<'a> {
    kernel: &'a Function,
    homes: &'a SecondaryMap<Value, Home>,
    size: GroupSize,
    func: Function,
    /// The values of the group's function that the parameters receive.
    captured: Vec<Value>,
    copies: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl<'a> RegionBuilder<'a> {
    /// `workspace` is the group function's private pointer.
    pub fn new(
        kernel: &'a Function,
        name: String,
        homes: &'a SecondaryMap<Value, Home>,
        size: GroupSize,
        workspace: Value,
    ) -> Self {
        let mut func = kernel.derive(name);
        func.add_param(Block::ENTRY, Type::ptr(Space::Private));
        let (copies, blocks) = Default::default();
        RegionBuilder { kernel, homes, size, func, captured: vec![workspace], copies, blocks }
    }

    fn param_like(&mut self, block: Block, value: Value) -> Value {
        let param = self.func.add_param(block, self.kernel.ty(value));
        self.func[param].name = self.kernel[value].name;
        param
    }

    /// Builds the region made of `blocks`. At its end it saves its `results` to their homes, and
    /// the arguments for the next region's parameters to `argument_homes`.
    pub fn build(
        mut self,
        blocks: &[Block],
        results: &[Value],
        argument_homes: &[(Type, Home)],
    ) -> (Function, Vec<Value>) {
        let kernel = self.kernel;
        let [first, last] = [(); 2].map(|()| self.func.add_block());
        self.func[Block::ENTRY].exit = Exit::Jump(first.into());
        for &block in &blocks[1..] {
            let copy = self.func.add_block();
            self.func[copy].cold = kernel[block].cold;
            self.blocks.insert(block, copy);
            for &param in &kernel[block].params {
                let new = self.param_like(copy, param);
                self.copies.insert(param, new);
            }
        }
        for &block in blocks {
            self.copy_block(block, self.blocks.get(&block).copied().unwrap_or(first), last);
        }
        for &(ty, home) in argument_homes {
            let argument = self.func.add_param(last, ty);
            self.save(last, argument, home);
        }
        for &result in results {
            self.save(last, self.copies[&result], self.homes[result]);
        }
        self.func[last].exit = Exit::Return(Args::new());
        (self.func, self.captured)
    }

    fn copy_block(&mut self, block: Block, copy: Block, last: Block) {
        let source = &self.kernel[block];
        for &inst in &source.insts {
            if !matches!(self.homes[inst], Home::Group(_)) {
                let value = self.copy_inst(inst, copy);
                self.copies.insert(inst, value);
            }
        }
        let mut exit = source.exit.clone();
        exit.map_uses(|value| self.value(value));
        for edge in exit.edges_mut() {
            edge.target = self.blocks.get(&edge.target).copied().unwrap_or(last);
        }
        (self.func[copy].exit, self.func[copy].exit_loc) = (exit, source.exit_loc);
    }

    fn copy_inst(&mut self, inst: Value, block: Block) -> Value {
        let data = &self.kernel[inst];
        let args = data.args.iter().map(|&arg| self.value(arg)).collect();
        self.func.append(block, ValueData { args, ..*data })
    }

    /// What comes from other regions is fetched on entry, before anything can overwrite it.
    fn value(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let ty = self.kernel.ty(value);
        let copy = match (self.kernel.as_bits(value), self.homes[value]) {
            (Some(bits), _) => self.func.constant(ty, bits),
            (_, Home::Group(outer)) => {
                self.captured.push(outer);
                self.param_like(Block::ENTRY, value)
            }
            (_, Home::Recomputed(_)) => self.copy_inst(value, Block::ENTRY),
            (_, Home::Items(offset)) => {
                let b = &mut Builder::new(&mut self.func, Block::ENTRY);
                let (array, item) = (address(b, offset), linear_id(b, self.size));
                restore(b, ty, array, item)
            }
            (_, Home::Nowhere | Home::Cell(_)) => unreachable!("{value} has no home"),
        };
        self.copies.insert(value, copy);
        copy
    }

    fn save(&mut self, block: Block, value: Value, home: Home) {
        let b = &mut Builder::new(&mut self.func, block);
        let (offset, index) = match home {
            Home::Items(offset) => (offset, linear_id(b, self.size)),
            Home::Cell(offset) => (offset, b.int(Type::I32, 0)),
            _ => return,
        };
        let array = address(b, offset);
        save(b, array, index, value);
    }
}

fn address(b: &mut Builder, offset: i64) -> Value {
    let (workspace, offset) = (b.params()[0], b.int(Type::I64, offset));
    b.op(Op::PtrAdd, &[workspace, offset])
}
