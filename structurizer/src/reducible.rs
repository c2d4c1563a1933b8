//! Gives every cycle a single entry, without copying a node.
//!
//! Each edge to one of several entries of a strongly connected component instead sets a selector
//! and goes to a new header, which tests it. The component without its entries is then searched
//! in the same way, so other loops keep their shape and their speed.

use cranelift_entity::SecondaryMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tc_ir::Result;
use tc_ir::analysis::Cfg;

use crate::graph::{End, Graph, Node, NodeData};
use crate::{Condition, MAX_LOOP_DEPTH, Role, nested_too_deeply};

/// `cfg` describes the graph as it is on entry.
pub fn add_selectors(graph: &mut Graph, cfg: &Cfg) -> Result<()> {
    let mut regions = vec![(cfg.order().to_vec(), 1)];
    // The number of the smallest cycle found so far around each node.
    let mut cycle_of = SecondaryMap::<Node, u32>::new();
    let mut count = 0;
    while let Some((region, depth)) = regions.pop() {
        for mut cycle in cycles(graph, &region) {
            cycle.sort_unstable_by_key(|&node| cfg.rank(node));
            if depth > MAX_LOOP_DEPTH {
                return Err(nested_too_deeply(graph.func, graph[cycle[0]].block));
            }
            count += 1;
            cycle.iter().for_each(|&node| cycle_of[node] = count);
            let (entries, rest): (Vec<_>, Vec<_>) = cycle
                .iter()
                .partition(|&&node| cfg.preds(node).iter().any(|p| cycle_of[p.block] != count));
            if entries.len() > 1 {
                add_header(graph, cfg, &entries);
            }
            regions.push((rest, depth + 1));
        }
    }
    Ok(())
}

/// The strongly connected components of `region` that have several nodes.
fn cycles(graph: &Graph, region: &[Node]) -> Vec<Vec<Node>> {
    let mut part = DiGraph::<Node, ()>::with_capacity(region.len(), 2 * region.len());
    let indices: FxHashMap<Node, NodeIndex> =
        region.iter().map(|&node| (node, part.add_node(node))).collect();
    for node in region {
        for &target in graph[*node].targets.iter().filter_map(|target| indices.get(target)) {
            part.add_edge(indices[node], target, ());
        }
    }
    // Unlike petgraph's Tarjan, this does not recurse.
    let components = kosaraju_scc(&part).into_iter().filter(|component| component.len() > 1);
    components.map(|component| component.into_iter().map(|index| part[index]).collect()).collect()
}

fn add_header(graph: &mut Graph, cfg: &Cfg, entries: &[Node]) {
    let control = graph.selectors.push(Role::Selector);
    let mut header = entries[entries.len() - 1];
    for (value, &entry) in entries.iter().enumerate().rev().skip(1) {
        let end = End::Branch(Condition::Control { control, value: value as u32, equal: true });
        let test = NodeData::jump(graph[entry].block, entry);
        header = graph.nodes.push(NodeData { end, targets: smallvec![entry, header], ..test });
    }
    for (value, &entry) in entries.iter().enumerate() {
        for pred in cfg.preds(entry) {
            let jump = NodeData::jump(graph[pred.block].block, header);
            let choose = NodeData { choice: Some((control, value as u32)), ..jump };
            graph[pred.block].targets[pred.edge as usize] = graph.nodes.push(choose);
        }
    }
}
