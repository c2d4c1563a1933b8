//! Turns a virtual call into direct calls, once every class that its receiver may have is known.

use tc_ir::{Args, Builder, Function, Library, Op, Result, Type, Value};

use super::rewrite::{Join, check_not_null, rewrite_all};
use super::webs::{Web, Webs};

pub fn resolve_calls(func: &mut Function, webs: &Webs, library: &mut dyn Library) -> bool {
    let receivers = |func: &Function, call: Value| {
        let data = &func[call];
        let web = &webs[webs.id(*data.args.first().filter(|_| data.op == Op::CallVirtual)?)?];
        web.has_only_objects(func).then_some(web)
    };
    rewrite_all(
        func,
        |func, call| receivers(func, call).is_some(),
        |b, call| {
            let web = receivers(b, call).expect("the call was picked for having them");
            match targets(b, web, call, library) {
                Ok(targets) => branch_to(b, call, &targets, web.is_nullable),
                Err(error) => {
                    b.make_unsupported(call, &error);
                    b.keep(call);
                }
            }
        },
    )
}

/// Each class with its method, and each before its ancestors. Classes that only share the web,
/// and are not of the call's type, are left out.
fn targets(
    func: &Function,
    web: &Web,
    call: Value,
    library: &mut dyn Library,
) -> Result<Vec<(String, String)>> {
    let method = func.text(func[call].symbol());
    let declared = method.split_once('.').map_or(method, |(class, _)| class);
    let mut classes: Vec<&str> =
        web.sources().map(|source| func.text(func[source].symbol())).collect();
    classes.sort_unstable();
    classes.dedup();
    let mut targets = Vec::new();
    for &class in &classes {
        if library.is_subclass(class, declared).unwrap_or(true) {
            let is_above = |other: &&&str| library.is_subclass(class, other).unwrap_or(false);
            let ancestors = classes.iter().filter(is_above).count();
            targets.push((ancestors, class.to_owned(), library.dispatch(class, method)?));
        }
    }
    targets.sort_by_key(|target| std::cmp::Reverse(target.0));
    Ok(targets.into_iter().map(|(_, class, callee)| (class, callee)).collect())
}

fn branch_to(b: &mut Builder, call: Value, targets: &[(String, String)], is_nullable: bool) {
    let (args, ty) = (Args::from_slice(&b[call].args), b.ty(call));
    if is_nullable || targets.is_empty() {
        let null = b.constant(Type::REF, 0);
        let is_null = b.typed(Op::SameObject, Type::BOOL, &[args[0], null]);
        let is_present = if targets.is_empty() { b.bool(false) } else { b.not(is_null) };
        check_not_null(b, is_present);
    }
    let join = Join::replacing(b, call);
    for (position, (class, callee)) in targets.iter().enumerate() {
        let is_last = targets[position..].iter().all(|other| other.1 == *callee);
        let otherwise = (!is_last).then(|| {
            let (matched, otherwise) = (b.add_block(), b.add_block());
            let test = b.named(Op::InstanceOf, Type::BOOL, &args[..1], class);
            b.branch(test, matched, otherwise);
            b.block = matched;
            otherwise
        });
        let result = b.named(Op::Call, ty, &args, callee);
        join.arrive(b, result);
        let Some(otherwise) = otherwise else { break };
        b.block = otherwise;
    }
    join.resume(b);
}
