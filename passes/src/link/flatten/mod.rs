//! Clears away what the abstractions of unoptimised Rust leave behind.
//!
//! There `for i in 0..n` is six calls, which pass an `Option` and a range through memory. Were those
//! left to the linker, it would copy ten times the code, and take every helper for a large one. So
//! each function has its callees inlined and is simplified first, from the leaves of the call graph
//! up. Nothing here unrolls or reorders loops, or copies a barrier.

mod choices;
mod thread;

use rustc_hash::{FxHashMap, FxHashSet};
use tc_ir::inspect::insts;
use tc_ir::{Code, Diagnostic, Function, Library, Op, Options, Result};

use super::inline::{Inliner, LARGE, MAX_GROWTH, Mode};
use crate::opt;

/// Each round frees one more level of values held in others.
const MAX_ROUNDS: usize = 24;

/// A library whose functions come flattened.
pub struct Flattener<L> {
    pub library: L,
    functions: Functions,
    /// Those that have been flattened, or are about to be.
    loaded: FxHashSet<String>,
}

#[derive(Default)]
struct Functions {
    flattened: FxHashMap<String, Result<Function>>,
    /// How many calls of each function have been seen.
    calls: FxHashMap<String, usize>,
}

impl<L: Library> Flattener<L> {
    pub fn new(library: L) -> Self {
        Flattener { library, functions: Functions::default(), loaded: FxHashSet::default() }
    }

    /// The bodies that `root` leads to and that are new, each after its callees unless it recurses.
    fn load(&mut self, root: &str) -> Vec<(String, Result<Function>)> {
        let mut order = Vec::new();
        let mut stack = vec![(root.to_owned(), None)];
        while let Some((symbol, body)) = stack.pop() {
            if let Some(body) = body {
                order.push((symbol, body));
            } else if self.loaded.insert(symbol.clone()) {
                let body = self.library.body(&symbol);
                let callees = Vec::from_iter(body.iter().flat_map(callees));
                stack.push((symbol, Some(body)));
                for callee in callees {
                    *self.functions.calls.entry(callee.clone()).or_default() += 1;
                    stack.push((callee, None));
                }
            }
        }
        order
    }

    fn flatten_all(&mut self, root: &str) {
        for (symbol, body) in self.load(root) {
            let flattened = body.and_then(|func| self.flatten(func));
            self.functions.flattened.insert(symbol, flattened);
        }
    }

    fn flatten(&mut self, mut func: Function) -> Result<Function> {
        for _ in 0..MAX_ROUNDS {
            func = Inliner::new(&mut self.functions, Mode::LeaveCalls).run(func)?;
            let left = FxHashSet::from_iter(callees(&func));
            self.clean_up(&mut func);
            // A call through a trait object may have found its callee.
            let found = Vec::from_iter(callees(&func).into_iter().filter(|it| !left.contains(it)));
            if found.is_empty() {
                break;
            }
            for callee in found {
                *self.functions.calls.entry(callee.clone()).or_default() += 1;
                self.flatten_all(&callee);
            }
        }
        Ok(func)
    }

    fn clean_up(&mut self, func: &mut Function) {
        for _ in 0..MAX_ROUNDS {
            let changed = self.library.revise(func) | simplify(func);
            // A choice is taken apart only if nothing else has removed it.
            if !(changed || choices::load_in_each_arm(func)) {
                break;
            }
            debug_assert_eq!(tc_ir::verify(func), Ok(()), "{func}");
        }
    }
}

/// One round of what is done to a function once its calls are inlined. Returns whether it changed.
pub fn simplify(func: &mut Function) -> bool {
    let run = |pass: crate::Pass, func: &mut _| (pass.transform)(func, &Options::default());
    run(opt::FOLD, func)
        | run(opt::DCE, func)
        | opt::promote_or_forward(func)
        | opt::join_blocks(func)
        | thread::thread_jumps(func)
}

fn callees(func: &Function) -> Vec<String> {
    let cfg = func.cfg();
    let calls = insts(func, &cfg).filter(|&inst| func[inst].op == Op::Call);
    calls.map(|call| func.text(func[call].symbol()).to_owned()).collect()
}

/// Gives only the functions that are to be inlined.
impl Library for Functions {
    fn body(&mut self, callee: &str) -> Result<Function> {
        let stays = || Diagnostic::new(Code::InputTooLarge, "the function stays a call");
        let func = self.flattened.get(callee).and_then(|it| it.as_ref().ok()).ok_or_else(stays)?;
        let (size, copies) = (insts(func, &func.cfg()).count(), self.calls[callee] - 1);
        // A built-in may mean something else in each copy, as one that makes an array does.
        let is_built_in = |it: &String| self.flattened.get(it).is_some_and(Result::is_err);
        let is_costly = size >= LARGE && size.saturating_mul(copies) > MAX_GROWTH;
        let callees = callees(func);
        if callees.iter().any(|it| it == callee) || is_costly && !callees.iter().any(is_built_in) {
            return Err(stays());
        }
        Ok(func.clone())
    }
}

impl<L: Library> Library for Flattener<L> {
    fn body(&mut self, callee: &str) -> Result<Function> {
        self.flatten_all(callee);
        let mut func = self.functions.flattened[callee].clone()?;
        self.library.finish(&mut func);
        Ok(func)
    }

    fn function_number(&mut self, symbol: &str) -> Option<u64> {
        self.library.function_number(symbol)
    }

    fn addressed_functions(&mut self) -> Vec<String> {
        self.library.addressed_functions()
    }
}
