//! Random and very large graphs.

use tc_ir::{Code, Op, Type, ValueData};
use tc_structurizer::{MAX_LOOP_DEPTH, Statement};
use tc_testing::{Case, Features, Rng, seeds};

use crate::{Subject, walk};

/// Edges go anywhere within `reach` blocks, and backwards once in `back` times.
fn random_graph(rng: &mut Rng, count: usize, reach: usize, back: usize) -> Subject {
    let targets: Vec<Vec<usize>> = (0..count)
        .map(|block| {
            let edges = if block + 1 == count || (block > 0 && rng.one_in(count)) {
                0
            } else {
                rng.pick(&[1, 2, 2, 2, 2, 4])
            };
            let mut target = |edge: usize| match (rng.one_in(back), edge) {
                (true, _) => block.saturating_sub(rng.below(reach)).max(1),
                (false, 0) => block + 1,
                (false, _) => (block + 1 + rng.below(reach)).min(count - 1),
            };
            let mut targets: Vec<usize> = (0..edges).map(&mut target).collect();
            rng.shuffle(&mut targets);
            targets
        })
        .collect();
    let mut subject = Subject::of(&targets, |_| rng.one_in(2));
    let func = &mut subject.func;
    for block in func.block_ids() {
        func[block].cold = rng.one_in(10);
        if rng.one_in(10) {
            func.append(block, ValueData::new(Op::Barrier, Type::VOID, &[]));
        }
        for edge in 0..func[block].exit.edges().len() {
            let argument = func.int(Type::I32, rng.range(0..=1));
            func[block].exit.edges_mut()[edge].args.extend(rng.one_in(4).then_some(argument));
        }
    }
    subject
}

fn depth(subject: &Subject) -> usize {
    let tree = subject.tree().unwrap();
    subject.assert_same_paths(&tree, 8);
    let (mut deepest, mut statements) = (0, 0);
    walk(&tree.body, 0, &mut |_, depth| {
        (deepest, statements) = (deepest.max(depth), statements + 1)
    });
    let edges: usize = subject.func.blocks.values().map(|block| block.exit.edges().len()).sum();
    assert!(statements <= 12 * (edges + 1), "{statements} statements for {edges} edges");
    deepest
}

#[test]
fn small_graphs_keep_their_paths() {
    for seed in seeds(4000) {
        let mut rng = Rng::new(seed);
        let (count, reach, back) = (2 + rng.below(14), 1 + rng.below(8), rng.pick(&[2, 4, 8, 100]));
        depth(&random_graph(&mut rng, count, reach, back));
    }
}

#[test]
fn large_tangles_keep_their_paths() {
    for seed in seeds(60) {
        let mut rng = Rng::new(seed);
        let (reach, back) = (rng.pick(&[3, 10, 150]), rng.pick(&[6, 20, 1000]));
        assert!(depth(&random_graph(&mut rng, 150, reach, back)) < 200);
    }
}

#[test]
fn random_kernels_keep_their_paths() {
    for seed in seeds(150) {
        let func = Case::work_items(seed, &Features::default()).module.functions.remove(0);
        let has_code = func.blocks.values().map(|block| block.insts.len() > 1).collect();
        depth(&Subject { func, has_code });
    }
}

/// A chain in which each link may run a block of its own and then go to `exit`.
fn chain(links: usize, exit: impl Fn(usize) -> Vec<usize>) -> Vec<Vec<usize>> {
    let link = |number: usize| [vec![2 * number + 1, 2 * number + 2], exit(number)];
    (0..links).flat_map(link).chain([vec![2 * links + 1], vec![]]).collect()
}

#[test]
fn long_chains_stay_shallow() {
    const LINKS: usize = 10_000;
    let else_if = Subject::of(&chain(LINKS, |_| vec![2 * LINKS + 1]), |block| block % 2 == 0);
    let early_exits = Subject::of(&chain(LINKS, |_| vec![2 * LINKS + 1]), |_| false);
    let returns = Subject::of(&chain(LINKS, |_| vec![]), |_| false);
    let ifs = Subject::of(&chain(LINKS, |number| vec![2 * number + 2]), |_| false);
    let loops = Subject::of(&chain(LINKS, |number| vec![(2 * number).max(1)]), |_| false);
    let fall_through = Subject::of(&chain(LINKS, |number| vec![2 * number + 3]), |_| false);
    for subject in [else_if, early_exits, returns, ifs, loops, fall_through] {
        assert!(depth(&subject) <= 20);
    }
}

#[test]
fn nested_ifs_stay_shallow() {
    const LEVELS: usize = 5000;
    let down = (0..LEVELS).map(|level| vec![level + 1, 2 * LEVELS - level]);
    let up = (LEVELS..2 * LEVELS).map(|block| vec![block + 1]);
    let targets: Vec<_> = down.chain(up).chain([vec![]]).collect();
    assert!(depth(&Subject::of(&targets, |_| false)) <= 20);
}

fn nested_loops(levels: usize) -> Vec<Vec<usize>> {
    let down = (0..=levels).map(|block| vec![block + 1]);
    let up = (0..levels).map(|level| vec![levels - level, levels + level + 2]);
    down.chain(up).chain([vec![]]).collect()
}

#[test]
fn loops_nest_up_to_the_limit() {
    let limit = MAX_LOOP_DEPTH as usize;
    assert!(depth(&Subject::of(&nested_loops(limit), |_| false)) < 200);
    for levels in [limit + 1, 1000] {
        let subject = Subject::of(&nested_loops(levels), |_| false);
        assert_eq!(subject.tree().unwrap_err().code, Code::LoopsTooDeep);
    }
}

#[test]
fn irreducible_loops_count_towards_the_limit() {
    // A two-way street that is entered at both ends: without them, it is the same again.
    let street = |length: usize| {
        let houses = (1..=length).map(|block| vec![(block - 1).max(1), block + 1]);
        let targets: Vec<_> = [vec![1, length]].into_iter().chain(houses).chain([vec![]]).collect();
        Subject::of(&targets, |_| false)
    };
    assert!(depth(&street(120)) < 200);
    assert_eq!(street(1000).tree().unwrap_err().code, Code::LoopsTooDeep);
}

#[test]
fn a_complete_graph_needs_one_selector() {
    let targets: Vec<Vec<usize>> = (0..40).map(|_| (1..=40).collect()).chain([vec![]]).collect();
    let subject = Subject::of(&targets, |_| false);
    depth(&subject);
    let mut loops = 0;
    walk(&subject.tree().unwrap().body, 0, &mut |statement, _| {
        loops += usize::from(matches!(statement, Statement::Loop { .. }));
    });
    assert_eq!(loops, 1);
}
