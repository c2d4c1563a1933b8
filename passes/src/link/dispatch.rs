//! Turns a virtual call into direct calls, once every class that its receiver may have is known.
//! So too an access to an array that has methods for its elements.

use cranelift_entity::SecondaryMap;
use tc_ir::{
    Args, Builder, CalleeKind, Code, Diagnostic, Function, Library, Op, Result, Type, Value,
};

use super::rewrite::{Join, check_not_null};
use super::webs::{Web, WebId, Webs};
use tc_ir::rewrite::rewrite_all;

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

pub fn resolve_element_accesses(func: &mut Function, webs: &Webs, library: &dyn Library) -> bool {
    let mut accessors = SecondaryMap::<WebId, Option<Option<[String; 2]>>>::new();
    for (id, web) in webs.iter().filter(|(_, web)| web.has_only_objects(func)) {
        let of = |source: Value| library.element_accessors(func.text(func[source].symbol()));
        if let Some(first) = web.sources().find_map(of) {
            let is_uniform = web.sources().all(|source| of(source).as_ref() == Some(&first));
            accessors[id] = Some(is_uniform.then_some(first));
        }
    }
    // The inliner has made a field of each constant index.
    let named_index = |func: &Function, inst: Value| match func[inst].op {
        Op::GetField | Op::PutField => func.text(func[inst].symbol()).parse::<i64>().ok(),
        _ => None,
    };
    let accessors_for = |func: &Function, inst: Value| {
        let array = *func[inst].args.first().filter(|&&array| func[array].op != Op::New)?;
        let accessors = accessors[webs.id(array)?].as_ref()?;
        let is_access = matches!(func[inst].op, Op::ArrayLoad | Op::ArrayStore);
        (is_access || named_index(func, inst).is_some()).then_some(accessors)
    };
    let call = |b: &mut Builder, inst: Value| {
        let (mut args, ty) = (Args::from_slice(&b[inst].args), b.ty(inst));
        if let Some(index) = named_index(b, inst) {
            args.insert(1, b.int(Type::I32, index));
        }
        let result = match accessors_for(b, inst).expect("the access was picked for having them") {
            // An accessor gives or takes an object.
            Some(_) if args.get(2).map_or(ty, |&stored| b.ty(stored)) != Type::REF => {
                let message = "a kernel cannot use the elements of this array";
                b.unsupported(ty, &[], &Diagnostic::new(Code::UnsupportedJava, message))
            }
            Some([load, store]) => {
                b.call(CalleeKind::Function, if ty == Type::VOID { store } else { load }, ty, &args)
            }
            None => {
                let message = "this may be an array that the kernel made, or one that it was given";
                let error = Diagnostic::new(Code::UnsupportedJava, message);
                b.unsupported(ty, &[], &error.with_hint("branch around the access"))
            }
        };
        b[result].name = b[inst].name;
        b.replace(inst, result);
    };
    !accessors.is_empty()
        && rewrite_all(func, |func, inst| accessors_for(func, inst).is_some(), call)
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
        let result = b.call(CalleeKind::Function, callee, ty, &args);
        join.arrive(b, result);
        let Some(otherwise) = otherwise else { break };
        b.block = otherwise;
    }
    join.resume(b);
}
