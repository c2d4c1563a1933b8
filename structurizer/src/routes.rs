//! Works out how each jump reaches its target in the layout.
//!
//! A jump leaves the loops and switches that it must with `break`, one at a time, and then either
//! says `continue` or falls off the end of whatever encloses it. Followers that lie in its way
//! are guarded. All the tests that this takes read one flag per target, which means "control is
//! on its way there"; so the cost is linear, however the jumps cross.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tc_ir::analysis::Loop;

use crate::graph::{End, Graph, Node};
use crate::layout::{Layout, Slot};
use crate::{Condition, Control, Role};

/// Where a jump ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Follower(Node),
    /// The end of the loop's body.
    Repeat(Loop),
}

/// The next thing that a jump has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Break,
    Continue,
    Fall,
}

/// A loop or a switch: what `break` leaves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Construct(u32);
entity_impl!(Construct);

pub struct ConstructData {
    pub parent: Option<Construct>,
    /// The loop itself, or the one around the switch.
    within: Option<Loop>,
    /// The goals of the jumps that break out of it.
    pub exits: SmallVec<[Goal; 2]>,
    /// The goal of control that comes out with no flag set, unless it simply falls.
    pub last_resort: Option<Goal>,
}

#[derive(Clone, Default)]
pub struct Route {
    /// The innermost construct around the node's jumps.
    pub construct: Option<Construct>,
    /// The loop that it heads.
    pub own_loop: Option<Construct>,
    /// The condition under which a follower runs, if some jump passes over it.
    pub guard: Option<Condition>,
    /// Whether its subtree repeats the loop around it, or returns if there is none.
    pub finishes: bool,
    falling: Falling,
}

/// The two farthest followers that control may be falling towards, with their positions.
#[derive(Clone, Copy, Default)]
struct Falling([Option<(u32, Node)>; 2]);

impl Falling {
    fn add(&mut self, target: Option<(u32, Node)>) {
        let [first, second] = self.0;
        if target != first {
            self.0 = [first.max(target), second.max(first.min(target))];
        }
    }

    fn join(&mut self, other: Falling) {
        other.0.into_iter().for_each(|target| self.add(target));
    }
}

#[derive(Clone, Copy)]
struct Flag {
    control: Control,
    /// The position of the last follower whose guard reads it.
    last_guard: u32,
}

pub struct Routes<'a> {
    layout: &'a Layout<'a>,
    pub nodes: SecondaryMap<Node, Route>,
    pub constructs: PrimaryMap<Construct, ConstructData>,
    pub controls: PrimaryMap<Control, Role>,
    flags: FxHashMap<Goal, Flag>,
}

impl<'a> Routes<'a> {
    pub fn new(graph: &Graph, layout: &'a Layout<'a>) -> Self {
        let mut routes = Routes {
            layout,
            nodes: SecondaryMap::with_capacity(graph.nodes.len()),
            constructs: PrimaryMap::new(),
            controls: graph.selectors.clone(),
            flags: FxHashMap::default(),
        };
        let nodes = || layout.order().iter().copied().filter(|&n| layout[n].slot != Slot::Step);
        let mut crossings = FxHashSet::default();
        for node in nodes() {
            routes.open_constructs(graph, node);
            for &target in graph[node].targets.iter().filter(|&&to| !layout.is_arm(node, to)) {
                routes.cross(node, routes.goal(node, target), &mut crossings);
            }
        }
        routes.constructs.keys().for_each(|construct| routes.dispatch_exits(construct));
        nodes().rev().for_each(|node| routes.guard_followers(graph, node));
        routes
    }

    /// The goal of the edge from `node` to `target`, which is not its arm.
    pub fn goal(&self, node: Node, target: Node) -> Goal {
        let loops = &self.layout.analysis.loops;
        let repeated = match self.layout[target].slot {
            Slot::Step => self.layout[target].around,
            _ => loops.headed_by(target).filter(|&id| loops.contains(id, node)),
        };
        repeated.map_or(Goal::Follower(target), Goal::Repeat)
    }

    /// What a jump to `goal` does when `construct` is the innermost around it.
    pub fn next_move(&self, construct: Option<Construct>, goal: Goal) -> Move {
        let (home, last) = match goal {
            Goal::Follower(node) => (self.layout[node].around, Move::Fall),
            Goal::Repeat(id) => (Some(id), Move::Continue),
        };
        if construct.and_then(|c| self.constructs[c].within) == home { last } else { Move::Break }
    }

    pub fn flag(&self, goal: Goal) -> Option<Control> {
        self.flags.get(&goal).map(|flag| flag.control)
    }

    /// The flag that a jump from `node` to `goal` has to set.
    pub fn flag_to_set(&self, node: Node, goal: Goal) -> Option<Control> {
        let flag = self.flags.get(&goal)?;
        let around =
            std::iter::successors(self.nodes[node].construct, |&c| self.constructs[c].parent);
        let mut crossed = around.take_while(|&c| self.next_move(Some(c), goal) == Move::Break);
        let is_read = self.layout[node].position < flag.last_guard
            || crossed.any(|c| self.is_tested_after(c, goal));
        is_read.then_some(flag.control)
    }

    /// Whether a jump that broke out of `construct` is recognised by its flag, and sent on.
    pub fn is_tested_after(&self, construct: Construct, goal: Goal) -> bool {
        let ConstructData { parent, last_resort, .. } = self.constructs[construct];
        last_resort != Some(goal) && self.next_move(parent, goal) != Move::Fall
    }

    /// Whether control may fall out of the node's subtree, towards a later follower.
    pub fn falls_out(&self, node: Node) -> bool {
        self.nodes[node].falling.0[0].is_some_and(|(position, _)| position >= self.layout.end(node))
    }

    fn open_constructs(&mut self, graph: &Graph, node: Node) {
        let (layout, place) = (self.layout, &self.layout[node]);
        let mut construct = place.parent.and_then(|parent| match place.slot {
            Slot::Arm => self.nodes[parent].construct,
            Slot::AfterLoop => self.constructs[self.nodes[parent].own_loop?].parent,
            _ if matches!(graph[parent].end, End::Switch(_)) => {
                self.constructs[self.nodes[parent].construct?].parent
            }
            _ => self.nodes[parent].construct,
        });
        let mut open = || {
            let (within, exits) = (layout.inside(node), SmallVec::new());
            let data = ConstructData { parent: construct, within, exits, last_resort: None };
            construct = Some(self.constructs.push(data));
            construct
        };
        let own_loop = layout.headed_by(node).and_then(|_| open());
        if let End::Switch(_) = graph[node].end {
            open();
        }
        (self.nodes[node].construct, self.nodes[node].own_loop) = (construct, own_loop);
    }

    /// Notes `goal` in each construct that a jump from `node` breaks out of.
    fn cross(&mut self, node: Node, goal: Goal, seen: &mut FxHashSet<(Construct, Goal)>) {
        let mut around = self.nodes[node].construct;
        while let Some(construct) = around
            && self.next_move(around, goal) == Move::Break
            && seen.insert((construct, goal))
        {
            self.constructs[construct].exits.push(goal);
            around = self.constructs[construct].parent;
        }
    }

    /// After a construct, each jump that goes on with `break` or `continue` is told by its flag.
    /// One needs none, if it is all that is left.
    fn dispatch_exits(&mut self, construct: Construct) {
        let ConstructData { parent, within, ref exits, .. } = self.constructs[construct];
        let is_loop = parent.and_then(|parent| self.constructs[parent].within) != within;
        let mut onward = exits.clone();
        onward.retain(|&mut goal| self.next_move(parent, goal) != Move::Fall);
        if is_loop && !onward.is_empty() && onward.len() == exits.len() {
            self.constructs[construct].last_resort = Some(onward.remove(0));
        }
        for goal in onward {
            let role = if let Goal::Repeat(_) = goal { Role::Repeat } else { Role::Skip };
            self.read_flag(goal, 0, role);
        }
    }

    fn read_flag(&mut self, goal: Goal, guard: u32, role: Role) -> Control {
        let new = || Flag { control: self.controls.push(role), last_guard: 0 };
        let flag = self.flags.entry(goal).or_insert_with(new);
        flag.last_guard = flag.last_guard.max(guard);
        flag.control
    }

    /// Follows falling control through the node's children, which have been visited.
    fn guard_followers(&mut self, graph: &Graph, node: Node) {
        let (layout, Route { construct, own_loop, .. }) = (self.layout, &self.nodes[node]);
        let (construct, own_loop) = (*construct, *own_loop);
        let finishes = graph[node].targets.is_empty() && layout[node].around.is_none();
        let mut flow = Route { finishes, ..Route::default() };
        for &target in &graph[node].targets {
            if layout.is_arm(node, target) {
                self.add_child(&mut flow, target);
            } else {
                self.add_jump(&mut flow, construct, self.goal(node, target));
            }
        }
        layout[node].followers.iter().for_each(|&follower| self.add_follower(&mut flow, follower));
        if let Some(own_loop) = own_loop {
            flow = Route::default();
            let ConstructData { parent, exits, .. } = &self.constructs[own_loop];
            exits.iter().for_each(|&goal| self.add_jump(&mut flow, *parent, goal));
            layout[node].after_loop.iter().for_each(|&after| self.add_follower(&mut flow, after));
        }
        (self.nodes[node].falling, self.nodes[node].finishes) = (flow.falling, flow.finishes);
    }

    fn add_child(&self, flow: &mut Route, child: Node) {
        flow.falling.join(self.nodes[child].falling);
        flow.finishes |= self.nodes[child].finishes;
    }

    fn add_jump(&self, flow: &mut Route, construct: Option<Construct>, goal: Goal) {
        match (self.next_move(construct, goal), goal) {
            (Move::Fall, Goal::Follower(to)) => {
                flow.falling.add(Some((self.layout[to].position, to)))
            }
            (next, _) => flow.finishes |= next == Move::Continue,
        }
    }

    fn add_follower(&mut self, flow: &mut Route, follower: Node) {
        let position = self.layout[follower].position;
        let passing = flow.falling.0.map(|target| target.filter(|&(at, _)| at > position));
        let test = match passing {
            [None, _] => None,
            [Some((_, only)), None] => Some((only, Role::Skip)),
            _ => Some((follower, Role::Reach)),
        };
        self.nodes[follower].guard = test.map(|(target, role)| {
            let control = self.read_flag(Goal::Follower(target), position, role);
            Condition::flag(control, target == follower)
        });
        self.add_child(flow, follower);
    }
}
