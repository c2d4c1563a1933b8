//! Runs a function for a whole tile of work-items at once.
//!
//! The function has no barriers, and the same arguments for all items. In it, `global_id` is the
//! item's position in the range being swept, and `local_id` is its lane. A full tile gets the fast
//! copy of the code. The ragged edges of the range, and tiles that the fast copy gives up on, go
//! through a second copy, one masked vector at a time.

mod flow;
pub mod normal_form;
pub mod shapes;
mod tile;
mod updates;
mod widen;

use tc_ir::{Block, Builder, Compilation, CpuLevel, Function, Op, Type, Value};

use self::normal_form::Graph;
use self::shapes::{Scope, Shapes};
pub use self::tile::Tile;
use self::widen::Widener;
use super::abi::FaultSite;
use super::faults::Faults;
use super::reduction::Partials;
use super::scalar;
use super::snippets::{offset, repeat};

/// A guess at how often a loop repeats, for telling heavy work from light.
const ASSUMED_TRIPS: u64 = 32;

/// A function that is ready to be built for tiles.
pub struct Items {
    func: Function,
    graph: Graph,
    shapes: Shapes,
    pub tile: Tile,
}

/// Where one tile lies, and what it runs with. Positions are `i64`.
pub struct Sweep<'a> {
    pub args: &'a [Value],
    pub position: [Value; 3],
    /// The size of the range along x and y.
    pub extent: [Value; 2],
    /// Added to a position to give the work-item that an error names.
    pub origin: [Value; 3],
    pub fault_record: Value,
    pub sites: &'a mut Vec<FaultSite>,
    pub partials: &'a mut Partials,
}

impl Items {
    /// `extent` bounds the range along x and y. Leaves a remark on what was decided.
    pub fn new(
        mut func: Function,
        extent: [u64; 2],
        level: CpuLevel,
        compilation: &mut Compilation,
    ) -> Self {
        let graph = normal_form::normalize(&mut func);
        let shapes = Shapes::new(&func, &graph, Scope::FullTile);
        // What is only uniform in a full tile must also be possible in the masked copy.
        let chosen = if !compilation.options.enables(super::VECTORIZE) {
            Err("vectorising is switched off".to_owned())
        } else if shapes.unanimous.values().any(|&unanimous| unanimous) {
            let masked = Shapes::new(&func, &graph, Scope::Row);
            Tile::one_vector(&func, &graph, &masked, level, extent[0])
        } else {
            Tile::one_vector(&func, &graph, &shapes, level, extent[0])
        };
        let chosen = chosen.map(|tile| tile.interleaved(&func, &graph, &shapes, level, extent));
        compilation.remark(|| match &chosen {
            Ok(Tile { lanes, columns, rows }) => {
                format!("vectorised {}: {lanes} lanes, {columns} x {rows} vectors", func.name)
            }
            Err(reason) => format!("stayed scalar {}: {reason}", func.name),
        });
        Items { func, graph, shapes, tile: chosen.unwrap_or(Tile::SINGLE) }
    }

    /// Roughly how many instructions one tile runs.
    pub fn cost(&self) -> u64 {
        let Graph { cfg, loops, .. } = &self.graph;
        let blocks = cfg.order().iter().map(|&block| {
            let depth = loops.innermost(block).map_or(0, |id| loops[id].depth.min(4));
            self.func[block].insts.len() as u64 * ASSUMED_TRIPS.pow(depth)
        });
        blocks.sum::<u64>() * (self.tile.columns * self.tile.rows) as u64
    }

    /// Builds the code for the tile at `sweep.position`.
    pub fn build(&self, b: &mut Builder, sweep: &mut Sweep) {
        if self.tile == Tile::SINGLE {
            return self.build_single(b, sweep);
        }
        let (masked, after) = (b.add_block(), b.add_block());
        let mut needs_masked = self.may_give_up();
        for (dimension, size) in [self.tile.width(), self.tile.rows as i64].into_iter().enumerate()
        {
            let extent = sweep.extent[dimension];
            if size > 1 && b.as_int(extent).is_none_or(|extent| extent % size != 0) {
                let last_start = offset(b, extent, -size);
                let (fits, next) =
                    (b.op(Op::Sle, &[sweep.position[dimension], last_start]), b.add_block());
                b.branch(fits, next, masked);
                b.block = next;
                needs_masked = true;
            }
        }
        let full = vec![b.constant(Type::BOOL.with_lanes(self.tile.lanes), 1); self.tile.columns];
        self.build_vectors(b, sweep, (&self.shapes, self.tile), sweep.position, &full, masked);
        b.jump(after, &[]);
        if needs_masked {
            b.block = masked;
            self.build_masked(b, sweep);
            b.jump(after, &[]);
        }
        b.block = after;
    }

    fn may_give_up(&self) -> bool {
        self.shapes.unanimous.iter().any(|(block, &unanimous)| {
            let mut tests = self.func[block].exit.operands().iter();
            unanimous && (self.tile.rows > 1 || tests.any(|&test| !self.shapes.of(test).is_flat()))
        })
    }

    fn build_single(&self, b: &mut Builder, sweep: &mut Sweep) {
        let Sweep { args, position, .. } = *sweep;
        let (mut faults, partials) = sweep.state(position);
        scalar::inline(b, &self.func, args, &mut faults, |b, data| match data.op {
            Op::GlobalId => b.resize(position[data.index()], data.ty),
            Op::LocalId => b.int(data.ty, 0),
            Op::Partial => partials.get(b, data.index(), 0),
            Op::SetPartial => {
                partials.set(b, data.index(), 0, data.args[0]);
                data.args[0]
            }
            _ => b.push(data),
        });
    }

    fn build_masked(&self, b: &mut Builder, sweep: &mut Sweep) {
        let shapes = Shapes::new(&self.func, &self.graph, Scope::Row);
        let tile = Tile { lanes: self.tile.lanes, ..Tile::SINGLE };
        let ([x, y, z], [width, height]) = (sweep.position, sweep.extent);
        let across = |b: &mut Builder,
                      [start, extent]: [Value; 2],
                      size: i64,
                      step: i64,
                      body: &mut dyn FnMut(&mut Builder, Value)| {
            if size == step {
                return body(b, start);
            }
            let end = offset(b, start, size);
            let end = b.op(Op::Smin, &[end, extent]);
            repeat(b, [start, end], step, body);
        };
        across(b, [y, height], self.tile.rows as i64, 1, &mut |b, y| {
            across(b, [x, width], self.tile.width(), tile.width(), &mut |b, x| {
                let mask = first_lanes(b, tile, x, width);
                self.build_vectors(b, sweep, (&shapes, tile), [x, y, z], &[mask], Block::ENTRY);
            });
        });
    }

    fn build_vectors(
        &self,
        b: &mut Builder,
        sweep: &mut Sweep,
        (shapes, tile): (&Shapes, Tile),
        position: [Value; 3],
        mask: &[Value],
        give_up: Block,
    ) {
        let args = sweep.args;
        let state = sweep.state(position);
        let widener = Widener::new(b, (&self.func, shapes), tile, position, state);
        flow::linearise(widener, &self.graph, mask, args, give_up);
    }
}

impl Sweep<'_> {
    fn state(&mut self, position: [Value; 3]) -> (Faults<'_>, &mut Partials) {
        (Faults::new(self.sites, self.fault_record, [self.origin, position]), self.partials)
    }
}

/// The lanes of a vector at `x` that lie below `width`.
fn first_lanes(b: &mut Builder, tile: Tile, x: Value, width: Value) -> Value {
    let ty = Type::I32.with_lanes(tile.lanes);
    if b.as_int(width).is_some_and(|width| width % tile.width() == 0) {
        return b.constant(ty.with_scalar(tc_ir::Scalar::Bool), 1);
    }
    let left = b.op(Op::Isub, &[width, x]);
    let left = b.op_int(Op::Smin, left, tile.width());
    let left = b.resize(left, Type::I32);
    let (lanes, left) = (b.typed(Op::Iota, ty, &[]), b.splat(left, tile.lanes));
    b.op(Op::Slt, &[lanes, left])
}
