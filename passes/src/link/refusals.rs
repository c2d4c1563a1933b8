//! Says why a kernel cannot be linked.

use rustc_hash::FxHashSet;
use tc_ir::analysis::{Cfg, defining_blocks};
use tc_ir::{Code, Diagnostic, Function, Op, OpClass, Type, Value};

use super::webs::{Web, Webs};
use super::{arrays, objects};
use tc_ir::inspect::insts;

/// An operation that must not survive, though it may involve no reference but null.
fn is_leftover(op: Op) -> bool {
    op.class() == OpClass::Java
}

pub fn is_refused(func: &Function, cfg: &Cfg) -> bool {
    insts(func, cfg).any(|inst| is_leftover(func[inst].op))
}

/// The first cause, for a function in which nothing more can be replaced.
pub fn explain(mut func: Function) -> Diagnostic {
    let cfg = func.cfg();
    super::unused::remove_unused_references(&mut func, &cfg);
    let func = &func;
    // This comes first, since a string that is passed to a native method is not the news.
    if let Some(inst) = insts(func, &cfg).find(|&inst| func[inst].op == Op::Unsupported) {
        return func.refusal(inst);
    }
    if let Some(error) = used_opaque(func, &cfg) {
        return error;
    }
    let webs = Webs::new(func, &cfg);
    let obstacle = |web: &Web| match () {
        () if web.escape.is_some() => None,
        () if web.has_only_objects(func) => objects::plan(func, &cfg, web).err(),
        () if web.has_only_arrays(func) => arrays::plan(func, &cfg, web).err(),
        () => None,
    };
    let escaping = |web: &Web| {
        let site =
            web.sources().find(|&source| matches!(func[source].op, Op::New | Op::NewArray))?;
        let line = func.frames(func[web.escape?].loc).first().map(|at| format!(", at {at}"));
        let message = format!("this allocation escapes{}", line.unwrap_or_default());
        Some(Diagnostic::new(Code::EscapingAllocation, message).at(func, func[site].loc))
    };
    let all = || webs.iter().map(|(_, web)| web);
    all().find_map(obstacle).or_else(|| all().find_map(escaping)).unwrap_or_else(|| {
        let inst = insts(func, &cfg).filter(|&inst| is_leftover(func[inst].op)).last();
        let error = Diagnostic::new(Code::UnsupportedJava, "tc cannot tell what this refers to");
        error.with_frames(inst.map(|inst| func.frames(func[inst].loc)).unwrap_or_default())
    })
}

/// An `opaque` that does more than fill a field. A parameter's field is placed where it is used.
fn used_opaque(func: &Function, cfg: &Cfg) -> Option<Diagnostic> {
    let fills = |op| matches!(op, Op::InitField | Op::PutField | Op::InitStatic);
    let users = insts(func, cfg).filter(|&inst| !fills(func[inst].op));
    let operands =
        users.flat_map(|inst| func[inst].args.iter().map(move |&arg| (arg, func[inst].loc)));
    let exits = cfg.order().iter().map(|&block| &func[block]);
    let passed = exits.flat_map(|block| block.exit.uses().map(|arg| (arg, block.exit_loc)));
    let (opaque, used_at) = operands.chain(passed).find(|&(arg, _)| func[arg].op == Op::Opaque)?;
    let error = func.refusal(opaque);
    Some(if error.frames.is_empty() { error.at(func, used_at) } else { error })
}

pub fn shared_field_written(func: &Function, put: Value) -> Diagnostic {
    let (stored, field) = (func[put].args[1], func.text(func[put].symbol()).replace('/', "."));
    let error = if func.ty(stored) == Type::REF {
        let message = format!("a reference escapes into `{field}` of a parameter or static object");
        Diagnostic::new(Code::EscapingAllocation, message)
    } else {
        let message = format!("the kernel assigns `{field}` of a parameter or static object");
        Diagnostic::new(Code::UnsupportedJava, message).with_hint("store results in arrays")
    };
    error.at(func, func[put].loc)
}

pub fn static_assigned(field: &str, ty: Type) -> Diagnostic {
    let field = field.replace('/', ".");
    if ty == Type::REF {
        let message = format!("an object or array escapes into the static field `{field}`");
        return Diagnostic::new(Code::EscapingAllocation, message);
    }
    Diagnostic::new(Code::StaticField, format!("the kernel assigns the static field `{field}`"))
        .with_hint("store the value in an array parameter")
}

pub fn array_size(func: &Function, allocation: Value) -> Diagnostic {
    let length = func[allocation].args[0];
    let message = match func.as_int(length) {
        Some(known) => {
            format!("an array's size is {known}, not from 0 to {}", arrays::MAX_ALLOCATED_LENGTH)
        }
        None => "an array's size is not a constant".to_owned(),
    };
    let mut error = Diagnostic::new(Code::ArraySize, message).at(func, func[allocation].loc);
    let (positions, names): (Vec<_>, Vec<_>) = params_behind(func, length).into_iter().unzip();
    error.needs_constants = positions.into();
    let mut hint = String::from("it depends on");
    for (position, name) in names.iter().enumerate() {
        hint += &format!("{} `{name}`", if position == 0 { "" } else { " and" });
    }
    hint += ": pass";
    names.iter().for_each(|name| hint += &format!(" --const {name}=VALUE"));
    if names.is_empty() { error } else { error.with_hint(hint) }
}

/// The kernel's scalars and array lengths that `value` is computed from: their positions, and how
/// `--const` names them.
fn params_behind(func: &Function, value: Value) -> Vec<(usize, String)> {
    let cfg = func.cfg();
    let (homes, dominators) = (defining_blocks(func, &cfg), cfg.dominators());
    let (mut seen, mut work) = (FxHashSet::default(), vec![value]);
    while let Some(value) = work.pop() {
        if !seen.insert(value) {
            continue;
        }
        if func[value].op.is_pure() {
            work.extend(&func[value].args);
        } else if let Some(block) = homes[value]
            && let Some(position) = func[block].params.iter().position(|&it| it == value)
            && let Some(above) = dominators.parent(block)
        {
            work.extend(cfg.preds(block).iter().map(|pred| pred.of(func).args[position]));
            work.extend(func[above].exit.operands());
        }
    }
    let mut values = func.params().iter();
    let params = func.signature.iter().flat_map(|it| &it.params).enumerate();
    let behind = params.filter_map(|(position, param)| {
        match values.by_ref().take(param.kind.types().count()).collect::<Vec<_>>()[..] {
            [scalar] if seen.contains(scalar) => Some((position, param.name.clone())),
            [_, length] if seen.contains(length) => {
                Some((position, format!("{}.length", param.name)))
            }
            _ => None,
        }
    });
    behind.collect()
}
