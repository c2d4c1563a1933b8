//! Accesses to some lanes of a vector in memory.
//!
//! For `v[i].x = a`, clang loads the whole vector, replaces a lane, and stores it all. That would
//! undo what another thread has written to `v[i].y` meanwhile. So a store leaves out each lane that
//! only goes back to where it was loaded from, if nothing in between may have written there. The
//! loads of those lanes are then unused, and are removed as such. It also leaves out undefined
//! lanes, such as the fourth of a `float3`.

use rustc_hash::FxHashSet;
use tc_bitcode::{self as ll, Opcode, TypeKind, ValueKind};
use tc_ir::{Block, Op, Result, Type, Value};

use super::super::Parts;
use super::super::body::Body;
use super::super::integer::emit;
use super::super::memory::Access;
use super::undisturbed::{Span, Watch, is_private};

/// The most instructions that a lane is followed through.
const MAX_STEPS: usize = 256;
/// The most `select`s and phis that a lane which is only sometimes written is followed through.
const MAX_CHOICES: u32 = 4;

/// One lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LaneOf<'m> {
    vector: ll::Value<'m>,
    lane: usize,
}

enum Origin<'m> {
    Undefined,
    /// A scalar was inserted.
    Scalar,
    Lane(LaneOf<'m>),
}

impl<'m> LaneOf<'m> {
    fn with(self, vector: ll::Value<'m>) -> Self {
        LaneOf { vector, ..self }
    }

    /// Follows it through shuffles, and through insertions at constant places.
    fn origin(mut self) -> Origin<'m> {
        for _ in 0..MAX_STEPS {
            let LaneOf { vector, lane } = self;
            self = match (vector.kind(), vector.opcode()) {
                (ValueKind::Instruction, Opcode::InsertElement) => match vector.operand(2).as_u64()
                {
                    Some(index) if index == lane as u64 => return Origin::Scalar,
                    Some(_) => self.with(vector.operand(0)),
                    None => break,
                },
                (ValueKind::Instruction, Opcode::ShuffleVector) => {
                    let Some(source) = vector.mask().nth(lane).flatten() else {
                        return Origin::Undefined;
                    };
                    let width = vector.operand(0).ty().lanes().1;
                    LaneOf { vector: vector.operand(source / width), lane: source % width }
                }
                (ValueKind::Zero | ValueKind::Aggregate, _) if self.is_undefined_constant() => {
                    return Origin::Undefined;
                }
                _ => break,
            };
        }
        Origin::Lane(self)
    }

    fn is_undefined_constant(self) -> bool {
        self.vector.element(self.lane as u64).unwrap_or(self.vector).is_undefined()
    }
}

/// `vector`, what it is with its last insertion undone, and so on.
fn insertions(vector: ll::Value) -> impl Iterator<Item = ll::Value> {
    let is_insertion = |it: &ll::Value| it.opcode() == Opcode::InsertElement;
    std::iter::successors(Some(vector), move |it| is_insertion(it).then(|| it.operand(0)))
        .take(MAX_STEPS)
}

/// Whether an access is to a vector that other threads may see, and whose lanes have addresses.
fn is_shared_vector(access: ll::Value, pointer: ll::Value, ty: ll::Type) -> bool {
    use TypeKind::*;
    matches!(ty.kind(), Vector(lane, _) if matches!(lane.kind(), Int(8 | 16 | 32 | 64) | Half | BFloat | Float | Double))
        && !access.is_atomic()
        && !is_private(pointer)
}

/// The values that are taken to be in the span while that is being found out, for loops' sake.
type Assumed<'m> = FxHashSet<(LaneOf<'m>, ll::Value<'m>)>;

/// `Some` if the span need not be written with `value`, because it holds that when `at` runs.
fn holds<'m>(
    watch: &mut Watch<'m>,
    assumed: &mut Assumed<'m>,
    value: LaneOf<'m>,
    at: ll::Value<'m>,
) -> Option<()> {
    let origin = match value.origin() {
        Origin::Undefined => return Some(()),
        Origin::Scalar => return None,
        Origin::Lane(origin) => origin,
    };
    let source = origin.vector;
    if !assumed.insert((origin, at)) {
        return Some(());
    }
    watch.nested(|watch| {
        match source.opcode() {
            Opcode::Load => {
                let span = Span::of_lane(source.operand(0), source.ty(), origin.lane);
                (span == watch.span && !source.is_atomic()).then_some(())?;
            }
            Opcode::Select => {
                return (1..3).try_for_each(|arm| {
                    holds(watch, assumed, origin.with(source.operand(arm)), at)
                });
            }
            Opcode::Phi => source.incoming().try_for_each(|(block, vector)| {
                holds(watch, assumed, origin.with(vector), block.terminator())
            })?,
            _ => return None,
        }
        // Another assignment to other lanes of this vector changes nothing here.
        watch.stores_between(source, at)?.into_iter().try_for_each(|store| {
            let (vector, pointer) = (store.operand(0), store.operand(1));
            let lane = (0..vector.ty().lanes().1)
                .filter(|_| is_shared_vector(store, pointer, vector.ty()))
                .find(|&lane| Span::of_lane(pointer, vector.ty(), lane) == watch.span)?;
            holds(watch, assumed, LaneOf { vector, lane }, store)
        })
    })
}

/// What a store does with one lane.
#[derive(Clone, Copy)]
enum Write {
    Never,
    Always(Value),
    Sometimes { test: Value, value: Value },
}

impl<'m> Body<'_, 'm> {
    fn watch(&self, span: Span<'m>) -> Watch<'m> {
        Watch::new(self.unit.mode, self.source, span)
    }

    fn lane_span(&self, store: ll::Value<'m>, lane: usize) -> Span<'m> {
        Span::of_lane(store.operand(1), store.operand(0).ty(), lane)
    }

    fn is_kept(&self, span: Span<'m>, value: LaneOf<'m>, at: ll::Value<'m>) -> bool {
        holds(&mut self.watch(span), &mut Assumed::default(), value, at).is_some()
    }

    /// Whether `store` would only put back this lane of `vector`.
    fn keeps(&self, store: ll::Value<'m>, vector: ll::Value<'m>, lane: usize) -> bool {
        self.is_kept(self.lane_span(store, lane), LaneOf { vector, lane }, store)
    }

    /// Translates a store, and is true, if it writes only some lanes of a vector.
    pub(super) fn store_lanes(&mut self, store: ll::Value<'m>) -> Result<bool> {
        use Opcode::*;
        let (vector, pointer) = (store.operand(0), store.operand(1));
        if !matches!(vector.opcode(), InsertElement | ShuffleVector | Select | Phi)
            || !is_shared_vector(store, pointer, vector.ty())
        {
            return Ok(false);
        }
        let (ty, count) = vector.ty().lanes();
        if vector.opcode() == InsertElement
            && vector.operand(2).kind() != ValueKind::Number
            && (0..count).all(|lane| self.keeps(store, vector.operand(0), lane))
        {
            let access = self.access_by_index(store, pointer, vector.ty(), vector.operand(2))?;
            let value = self.parts(vector.operand(1))?;
            return self.store(access, ty, &value).map(|()| true);
        }
        let writes = (0..count).map(|lane| {
            self.write(self.lane_span(store, lane), LaneOf { vector, lane }, store, MAX_CHOICES)
        });
        let writes = writes.collect::<Result<Vec<_>>>()?;
        if writes.iter().all(|write| matches!(write, Write::Always(_))) {
            return Ok(false);
        }
        let whole = self.access(store, pointer)?;
        for (lane, write) in writes.into_iter().enumerate() {
            let access = self.lane_access(whole, ty, lane);
            match write {
                Write::Never => {}
                Write::Always(value) => self.store(access, ty, &[value])?,
                Write::Sometimes { test, value } => {
                    let [inside, after] = [(); 2].map(|()| self.b.add_block());
                    self.b.branch(test, inside, after);
                    self.b.block = inside;
                    self.store(access, ty, &[value])?;
                    self.b.jump(after, &[]);
                    self.b.block = after;
                }
            }
        }
        Ok(true)
    }

    fn lane_access(&self, whole: Access, ty: ll::Type<'m>, lane: usize) -> Access {
        let offset = lane as u64 * ty.size();
        let align = 1 << (u64::from(whole.align) | offset).trailing_zeros();
        Access { address: whole.address.plus(offset as i64), align, ..whole }
    }

    /// An index past the last lane is undefined, and stays inside the vector's bytes.
    fn access_by_index(
        &mut self,
        inst: ll::Value<'m>,
        pointer: ll::Value<'m>,
        vector: ll::Type<'m>,
        index: ll::Value<'m>,
    ) -> Result<Access> {
        let (ty, count) = vector.lanes();
        let whole = self.access(inst, pointer)?;
        let index = self.lane(index)?.resize(&mut self.b, 32, false);
        let index = index.with(&mut self.b, Op::And, count.next_power_of_two() as i64 - 1);
        let bytes = ty.size();
        let address = self.advance(whole.address, &index, bytes as i64);
        Ok(Access { address, align: whole.align.min(bytes as u32), is_vector: false, ..whole })
    }

    /// What to write to `span` at `at`, so that it holds `value`. An optimiser merges the stores of
    /// `if (c) v.x = a; else v.y = b;` into one, whose lanes are each written only sometimes.
    fn write(
        &mut self,
        span: Span<'m>,
        value: LaneOf<'m>,
        at: ll::Value<'m>,
        choices: u32,
    ) -> Result<Write> {
        if self.is_kept(span, value, at) {
            return Ok(Write::Never);
        }
        let always = Write::Always(self.parts(value.vector)?[value.lane]);
        let (Origin::Lane(origin), Some(choices), true) =
            (value.origin(), choices.checked_sub(1), self.is_kernel())
        else {
            return Ok(always);
        };
        let source = origin.vector;
        let (test, arms) = match source.opcode() {
            Opcode::Select if source.operand(0).ty().lanes().1 == 1 => {
                let [yes, no] = [1, 2].map(|arm| origin.with(source.operand(arm)));
                let arms =
                    [self.write(span, yes, at, choices)?, self.write(span, no, at, choices)?];
                (self.scalar(source.operand(0))?, arms)
            }
            Opcode::InsertElement if source.kind() == ValueKind::Instruction => {
                let rest = self.write(span, origin.with(source.operand(0)), at, choices)?;
                let index = self.lane_index(source.operand(2))?;
                let is_it = index.compare_with(&mut self.b, Op::Ieq, origin.lane as i64);
                (is_it, [Write::Always(self.scalar(source.operand(1))?), rest])
            }
            Opcode::Phi
                if self.watch(span).stores_between(source, at).is_some_and(|it| it.is_empty()) =>
            {
                return Ok(self.write_of_phi(span, origin, choices)?.unwrap_or(always));
            }
            _ => return Ok(always),
        };
        if arms.iter().all(|arm| matches!(arm, Write::Always(_))) {
            return Ok(always);
        }
        let ty = self.unit.parts(source.ty())?[0].ty;
        let [yes, no] = arms.map(|arm| self.test_and_value(arm, ty));
        let [test, value] =
            [0, 1].map(|it| emit(&mut self.b, Op::Select, &[test, yes[it], no[it]]));
        Ok(Write::Sometimes { test, value })
    }

    fn test_and_value(&mut self, write: Write, ty: Type) -> [Value; 2] {
        match write {
            Write::Never => [self.b.bool(false), self.b.constant(ty, 0)],
            Write::Always(value) => [self.b.bool(true), value],
            Write::Sometimes { test, value } => [test, value],
        }
    }

    /// Passes the test and the value along each edge into the phi's block. `None` if the lane is
    /// always written, or if an edge comes back from a loop and so has not been translated yet.
    fn write_of_phi(
        &mut self,
        span: Span<'m>,
        origin: LaneOf<'m>,
        choices: u32,
    ) -> Result<Option<Write>> {
        let (phi, params) = (origin.vector, self.parts(origin.vector)?);
        let mut holders = self.b.blocks.iter().filter_map(|(block, data)| {
            Some((block, data.params.iter().position(|&it| it == params[0])?))
        });
        let Some((target, first)) = holders.next() else { return Ok(None) };
        let count = params.len();
        let edges = self.b.blocks.iter().flat_map(|(block, data)| {
            let edges = data.exit.edges().iter().filter(|edge| edge.target == target);
            edges.map(move |edge| (block, Parts::from_slice(&edge.args[first..][..count])))
        });
        let edges: Vec<(Block, Parts)> = edges.collect();
        if edges.len() != phi.incoming().count() {
            return Ok(None);
        }
        let (here, mut writes) = (self.b.block, Vec::new());
        for (block, args) in &edges {
            // If two edges bring the same vector, the lane is kept only if it is on both.
            let is_brought = |vector| *self.locals.parts(vector) == args[..];
            let brought: Vec<_> =
                phi.incoming().filter(|&(_, vector)| is_brought(vector)).collect();
            self.b.block = *block;
            writes.push(match brought[..] {
                [(from, vector)] => {
                    self.write(span, origin.with(vector), from.terminator(), choices)?
                }
                [_, _, ..]
                    if brought
                        .iter()
                        .all(|it| self.is_kept(span, origin.with(it.1), it.0.terminator())) =>
                {
                    Write::Never
                }
                _ => Write::Always(args[origin.lane]),
            });
        }
        self.b.block = here;
        if writes.iter().all(|write| matches!(write, Write::Always(_))) {
            return Ok(None);
        }
        let ty = self.b.ty(edges[0].1[0]);
        let mut earlier = None;
        for (&(block, _), write) in edges.iter().zip(writes) {
            // The edges of one block are next to each other, and get their arguments together.
            if earlier.replace(block) != Some(block) {
                let args = self.test_and_value(write, ty);
                let edges = self.b[block].exit.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == target).for_each(|edge| edge.args.extend(args));
            }
        }
        let [test, value] = [Type::BOOL, ty].map(|ty| self.b.add_param(target, ty));
        Ok(Some(Write::Sometimes { test, value }))
    }

    /// For an `extractelement` of a lane that is chosen at run time: the load of the vector, if the
    /// memory is still as it was then. Lanes may have been inserted since.
    fn load_behind(&self, extract: ll::Value<'m>) -> Option<ll::Value<'m>> {
        let load = insertions(extract.operand(0)).last()?;
        let is_only_use = || load == extract.operand(0) && load.users().count() == 1;
        let can_wait = load.opcode() == Opcode::Load
            && extract.operand(1).kind() != ValueKind::Number
            && is_shared_vector(load, load.operand(0), load.ty())
            && (!load.is_volatile() || self.is_kernel() && is_only_use());
        let span = can_wait.then(|| Span::new(load.operand(0), load.ty()))?;
        self.watch(span).stores_between(load, extract)?.is_empty().then_some(load)
    }

    /// `v[i][k]` reads only that lane.
    pub(super) fn load_one_lane(&mut self, extract: ll::Value<'m>) -> Result<Option<Parts>> {
        let Some(load) = self.load_behind(extract) else { return Ok(None) };
        let access = self.access_by_index(load, load.operand(0), load.ty(), extract.operand(1))?;
        let mut value = self.load(access, extract.ty())?[0];
        let inserts: Vec<_> = insertions(extract.operand(0)).take_while(|&it| it != load).collect();
        for insert in inserts.into_iter().rev() {
            let wanted = self.lane(extract.operand(1))?.resize(&mut self.b, 32, false);
            let index = self.lane(insert.operand(2))?.resize(&mut self.b, 32, false);
            let args = [
                index.compare(&mut self.b, Op::Ieq, &wanted),
                self.scalar(insert.operand(1))?,
                value,
            ];
            value = emit(&mut self.b, Op::Select, &args);
        }
        Ok(Some(Parts::from_slice(&[value])))
    }

    /// Nothing removes an unused volatile load, so a kernel's reads only the lanes that count.
    pub(super) fn load_used_lanes(&mut self, load: ll::Value<'m>) -> Result<Option<Parts>> {
        let pointer = load.operand(0);
        if !self.is_kernel() || !load.is_volatile() || !is_shared_vector(load, pointer, load.ty()) {
            return Ok(None);
        }
        let ((ty, count), whole) = (load.ty().lanes(), self.access(load, pointer)?);
        let mut parts = Parts::new();
        for lane in 0..count {
            parts.extend(
                match load.users().any(|user| self.uses(user, LaneOf { vector: load, lane })) {
                    true => self.load(self.lane_access(whole, ty, lane), ty)?,
                    false => self.zeros(ty)?,
                },
            );
        }
        Ok(Some(parts))
    }

    fn uses(&self, user: ll::Value<'m>, loaded: LaneOf<'m>) -> bool {
        use Opcode::*;
        let is_put_back = |lane: usize| {
            user.users().all(|store| {
                store.opcode() == Store
                    && is_shared_vector(store, store.operand(1), user.ty())
                    && self.is_kept(self.lane_span(store, lane), loaded, store)
            })
        };
        match user.opcode() {
            ExtractElement => match user.operand(1).as_u64() {
                Some(index) => index == loaded.lane as u64,
                None => self.load_behind(user).is_none(),
            },
            InsertElement if user.operand(2).as_u64() == Some(loaded.lane as u64) => false,
            InsertElement => !is_put_back(loaded.lane),
            ShuffleVector => (0..user.ty().lanes().1).any(|lane| {
                let origin = LaneOf { vector: user, lane }.origin();
                matches!(origin, Origin::Lane(it) if it == loaded) && !is_put_back(lane)
            }),
            // An optimiser moves the shuffle of `v[i].xy + a` behind the sum.
            Add | Sub | Mul | And | Or | Xor | FAdd | FSub | FMul | FDiv
                if loaded.vector.opcode() == Load =>
            {
                user.users().any(|next| self.uses(next, loaded.with(user)))
            }
            _ => true,
        }
    }
}
