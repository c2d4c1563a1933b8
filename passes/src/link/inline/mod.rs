//! Inlines calls, in one pass that copies the caller and its callees into a new function.
//!
//! Blocks are copied in reverse post-order, and constants are folded on the way. A branch on a
//! constant is copied as a jump, so the calls behind it are never even loaded. A block with one
//! way in is appended to its predecessor, so a chain of accessors leaves no trace. Recursive
//! functions, and large ones with many callers, are [kept].

mod bodies;
mod copy;
mod fold;
mod kept;

use std::rc::Rc;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tc_ir::analysis::Pred;
use tc_ir::{Args, Block, Code, Diagnostic, Function, Global, Library, Loc, Result, Type, Value};

use super::statics::Statics;
pub use bodies::{Bodies, Body};
use kept::{Keeper, Verdict};
pub use kept::{LARGE, MAX_GROWTH};

/// The instructions and blocks that one round may copy.
const MAX_STEPS: usize = 1 << 19;
const MAX_CALL_DEPTH: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// For a kernel. A call that can be neither inlined nor kept becomes a refusal.
    KeepLarge,
    /// Likewise, but only recursive functions are kept.
    InlineLarge,
    /// For any function. A call that cannot be inlined stays as it is.
    LeaveCalls,
}

/// The calls that led to some code, innermost first.
struct Chain {
    callee: Rc<Body>,
    depth: usize,
    caller: Option<Rc<Chain>>,
    /// The number of the pass that copied the callee.
    pass: usize,
}

impl Chain {
    fn new(callee: Rc<Body>, caller: Option<Rc<Chain>>, pass: usize) -> Self {
        Chain { callee, depth: caller.as_ref().map_or(1, |chain| chain.depth + 1), caller, pass }
    }
}

/// Lasts for all the rounds of one kernel, each of which works on the result of the last.
pub struct Inliner<'l> {
    bodies: Bodies<'l>,
    statics: Statics,
    mode: Mode,
    /// For the virtual calls that wait for a later round.
    chains: FxHashMap<Loc, Rc<Chain>>,
    pass: usize,
    /// Those of the functions that are kept.
    names: FxHashSet<String>,
    /// Whether one of those takes a Java reference.
    pub passes_references: bool,
}

impl<'l> Inliner<'l> {
    pub fn new(library: &'l mut dyn Library, mode: Mode) -> Self {
        Inliner {
            bodies: Bodies::new(library, mode != Mode::LeaveCalls),
            statics: Statics::default(),
            mode,
            chains: FxHashMap::default(),
            pass: 0,
            names: FxHashSet::default(),
            passes_references: false,
        }
    }

    pub fn keeps_functions(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn library(&mut self) -> &mut dyn Library {
        self.bodies.library
    }

    /// The constant tables that `func` still uses.
    pub fn into_tables(self, func: &Function) -> Vec<Global> {
        self.statics.into_tables(func)
    }

    pub fn run(&mut self, root: Function) -> Result<Function> {
        self.run_on(&Rc::new(Body::new(root)))
    }

    pub fn run_on(&mut self, root: &Rc<Body>) -> Result<Function> {
        let (mut out, names) = (root.func.derive(&root.func.name), self.names.clone());
        loop {
            self.pass += 1;
            let mut round = Round::new(self, out);
            let outcome = round.copy_all(root);
            round.keeper.settle();
            if !round.keeper.has_new_verdict {
                return outcome.and_then(|()| round.finish());
            }
            // The bodies remember what their symbols are in it.
            out = round.out.derive(&root.func.name);
            self.names.clone_from(&names);
        }
    }

    /// The kernel's name and the source's, such as `render.trace`, numbered if need be.
    fn name_function(&mut self, kernel: &str, func: &Function) -> String {
        let mut places = func.blocks.values().flat_map(|block| {
            block.insts.iter().map(|&inst| func[inst].loc).chain([block.exit_loc])
        });
        let outermost = places.find_map(|loc| func.frames(loc).pop());
        let method = outermost.map_or(func.name.clone(), |frame| frame.method);
        let plain = method.split('<').next().and_then(|it| it.rsplit(['.', ':']).next());
        let stem = format!("{kernel}.{}", plain.unwrap_or_default());
        let numbered = (1..).map(|number| format!("{stem}_{number}"));
        let mut names = std::iter::once(stem.clone()).chain(numbered);
        names.find(|name| self.names.insert(name.clone())).expect("the numbers never end")
    }
}

/// The state of one pass.
struct Round<'a, 'l> {
    inliner: &'a mut Inliner<'l>,
    out: Function,
    /// The block of `out` that is being filled.
    block: Block,
    steps: usize,
    facts: fold::Facts,
    prologue: super::statics::Prologue,
    keeper: Keeper,
}

/// What a call has become.
enum Entered {
    Inlined(Frame),
    Kept { results: Args },
}

/// The edges of `out` that wait for their target to be copied.
type Waiting = SmallVec<[Pred; 2]>;

/// The call that a frame was inlined at.
struct Site {
    /// In the caller's body. A function that is kept has no one caller.
    call: Option<Value>,
    /// In `out`.
    loc: Loc,
    chain: Rc<Chain>,
    /// How many values `out` had before the call.
    earlier_values: usize,
}

/// One function that is being copied.
struct Frame {
    body: Rc<Body>,
    /// `None` for the outermost function, whose symbols and places are already those of `out`.
    site: Option<Site>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    /// The results of the calls that have several.
    results: FxHashMap<Value, Args>,
    /// By rank: the copy of each block, and until there is one, the edges to it.
    blocks: Vec<(Option<Block>, Waiting)>,
    returns: Waiting,
    rank: usize,
    /// The next instruction in the block of that rank; `None` once the block is finished.
    position: Option<usize>,
    /// The last place that was copied, and its copy.
    last_loc: Option<(Loc, Loc)>,
}

impl Frame {
    fn new(body: Rc<Body>, args: &[Value], site: Option<Site>) -> Self {
        let mut values = SecondaryMap::new();
        values.resize(body.func.values.len());
        body.func.params().iter().zip(args).for_each(|(&param, &arg)| values[param] = arg.into());
        Frame {
            blocks: vec![(None, Waiting::new()); body.cfg.order().len()],
            body,
            site,
            values,
            results: FxHashMap::default(),
            returns: Waiting::new(),
            rank: 0,
            position: Some(0),
            last_loc: None,
        }
    }
}

impl<'a, 'l> Round<'a, 'l> {
    fn new(inliner: &'a mut Inliner<'l>, out: Function) -> Self {
        Round {
            inliner,
            out,
            block: Block::ENTRY,
            steps: 0,
            facts: fold::Facts::default(),
            prologue: super::statics::Prologue::default(),
            keeper: Keeper::default(),
        }
    }

    /// Copies `root`, and then each function that is kept.
    fn copy_all(&mut self, root: &Rc<Body>) -> Result<()> {
        let (source, out) = (&root.func, &mut self.out);
        (out.results, out.signature) = (source.results.clone(), source.signature.clone());
        let params: Args =
            source.params().iter().map(|&param| out.values.push(source[param].clone())).collect();
        out[Block::ENTRY].params.clone_from(&params);
        let mut stack = vec![Frame::new(root.clone(), &params, None)];
        while let Some(frame) = stack.last_mut() {
            if let Some(callee) = self.advance(frame)? {
                stack.push(callee);
            } else if let Some(finished) = stack.pop() {
                self.leave(finished, stack.last_mut());
            }
            if stack.is_empty() {
                stack.extend(self.start_function());
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Function> {
        self.release_statics();
        let Round { mut out, prologue, .. } = self;
        out[Block::ENTRY].insts.splice(..0, prologue.insts);
        crate::link::nesting::check_kernel(&out)?;
        if out.blocks.len() > 1 {
            out.remove_trivial_params(&out.cfg());
        }
        Ok(out)
    }

    fn spend(&mut self, steps: usize, loc: Loc) -> Result<()> {
        self.steps += steps;
        if self.steps <= MAX_STEPS {
            return Ok(());
        }
        let message = format!("the kernel has more than {MAX_STEPS} instructions after inlining");
        let error = Diagnostic::new(Code::InputTooLarge, message).at(&self.out, loc);
        Err(error.with_hint("call large methods from fewer places, for instance from a loop"))
    }

    /// The calls that led to an instruction of `frame` at `loc`.
    fn chain_at(&self, frame: &Frame, loc: Loc) -> Option<Rc<Chain>> {
        frame
            .site
            .as_ref()
            .map(|site| &site.chain)
            .or_else(|| self.inliner.chains.get(&loc))
            .cloned()
    }

    /// Fails with the reason that `callee` can be neither inlined nor kept.
    fn enter(
        &mut self,
        frame: &Frame,
        call: Value,
        callee: &str,
        args: &[Value],
        loc: Loc,
    ) -> Result<Entered> {
        let (body, caller) = (self.inliner.bodies.get(callee)?, self.chain_at(frame, loc));
        let func = &body.func;
        let result = frame.body.func.ty(call);
        if !func.params().iter().map(|&p| func.ty(p)).eq(args.iter().map(|&arg| self.out.ty(arg)))
            || (result != Type::VOID && func.results != [result])
        {
            let message = format!("`{}` does not have the type that it is called with", func.name);
            return Err(Diagnostic::new(Code::MemberNotFound, message));
        }
        if self.recurses(&body, caller.as_deref())? {
            self.keeper.decide(&body, Verdict::Recursive);
        }
        if self.keeps(&body) {
            return Ok(Entered::Kept { results: self.call(body, args, loc) });
        }
        let chain = Rc::new(Chain::new(body.clone(), caller, self.inliner.pass));
        if chain.depth > MAX_CALL_DEPTH {
            let message = format!("calls are nested more than {MAX_CALL_DEPTH} deep");
            return Err(Diagnostic::new(Code::InputTooLarge, message));
        }
        let site = Site { call: Some(call), loc, chain, earlier_values: self.out.values.len() };
        Ok(Entered::Inlined(Frame::new(body, args, Some(site))))
    }

    /// Whether `body` is among its own `callers`. Fails if it then cannot be kept.
    fn recurses(&self, body: &Rc<Body>, callers: Option<&Chain>) -> Result<bool> {
        let mut callers = std::iter::successors(callers, |chain| chain.caller.as_deref());
        let earlier = callers.find(|chain| Rc::ptr_eq(&chain.callee, body));
        let leaves_calls = self.inliner.mode == Mode::LeaveCalls;
        let problem = match earlier {
            None if !leaves_calls || body.func.name != self.out.name => return Ok(false),
            _ if leaves_calls => "",
            // Each round would uncover one more level of it.
            Some(chain) if chain.pass != self.inliner.pass => " through a virtual call",
            _ if body.func.results.contains(&Type::REF) => ", and returns an object or an array",
            _ => return Ok(true),
        };
        Err(Diagnostic::new(Code::Recursion, format!("`{}` is recursive{problem}", body.func.name)))
    }
}
