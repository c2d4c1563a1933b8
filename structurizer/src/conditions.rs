//! Recovers `&&` and `||`.
//!
//! If one edge of a branch leads to nothing but a second branch, and the two share their other
//! destination, they are one branch on a compound condition.

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;
use tc_ir::analysis::Cfg;

use crate::graph::{End, Graph, Node};

/// Keeps lines readable, and recursion over a condition shallow.
pub const MAX_TESTS: usize = 16;

pub fn merge(graph: &mut Graph, cfg: &Cfg) {
    let mut entries = count_entries(graph);
    for &node in cfg.order().iter().rev() {
        while entries[node] > 0 && (0..2).any(|edge| absorb(graph, &mut entries, node, edge)) {}
    }
}

/// How many edges lead to each node from those that control can reach.
fn count_entries(graph: &Graph) -> SecondaryMap<Node, u32> {
    let mut entries = SecondaryMap::with_capacity(graph.nodes.len());
    entries[Node::ENTRY] = 1;
    let mut work = vec![Node::ENTRY];
    while let Some(node) = work.pop() {
        for &target in &graph[node].targets {
            entries[target] += 1;
            if entries[target] == 1 {
                work.push(target);
            }
        }
    }
    entries
}

/// Merges into `first` the branch that its edge number `edge` leads to, if it can.
fn absorb(
    graph: &mut Graph,
    entries: &mut SecondaryMap<Node, u32>,
    first: Node,
    edge: usize,
) -> bool {
    let End::Branch(outer) = &graph[first].end else { return false };
    let (second, shared) = (graph[first].targets[edge], graph[first].targets[1 - edge]);
    let End::Branch(inner) = &graph[second].end else { return false };
    if entries[second] > 1 || !graph[second].is_empty() || outer.tests() + inner.tests() > MAX_TESTS
    {
        return false;
    }
    let onward = &graph[second].targets;
    let Some(twin) = onward.iter().position(|&target| are_alike(graph, target, shared)) else {
        return false;
    };
    let (dropped, rest) = (onward[twin], onward[1 - twin]);
    if rest == shared {
        return false;
    }
    let both = outer.clone().for_edge(edge).and(inner.clone().for_edge(1 - twin));
    // The second branch keeps its sense: it chose between the source's `then` and `else`.
    let (condition, targets) = match twin {
        0 => (both.negated(), smallvec![shared, rest]),
        _ => (both, smallvec![rest, shared]),
    };
    (graph[first].end, graph[first].targets) = (End::Branch(condition), targets);
    entries[dropped] -= 1;
    if entries[dropped] == 0 {
        graph[dropped].targets.iter().for_each(|&target| entries[target] -= 1);
    }
    true
}

/// Whether going to either node has the same effect.
fn are_alike(graph: &Graph, a: Node, b: Node) -> bool {
    let copies = |node: Node| {
        graph[node].copies.filter(|_| !graph[node].has_code).map(|pred| pred.of(graph.func))
    };
    a == b || copies(a).is_some_and(|edge| copies(b) == Some(edge))
}
