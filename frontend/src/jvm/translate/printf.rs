//! `Debug.printf`, whose format and array of boxes have to be written out at the call.

use rustc_hash::FxHashMap;
use tc_ir::analysis::Cfg;
use tc_ir::format::{Printed, bad_format};
use tc_ir::{Builder, Function, Op, Result, Type, Value};

use crate::jvm::intrinsics::{self, boxed_element};

const PRINTF: &str =
    "uk/ac/manchester/tornado/api/exceptions/Debug.printf(Ljava/lang/String;[Ljava/lang/Object;)V";

/// The text of each string literal.
pub type Strings = FxHashMap<Value, String>;

/// Turns the calls into `print`s, once the function is in SSA form.
pub fn expand_calls(func: &mut Function, cfg: &Cfg, strings: &Strings) {
    let is_call = |func: &Function, inst: Value| {
        func[inst].op == Op::Call
            && func.text(func[inst].symbol()) == PRINTF
            && func[inst].args.len() == 2
    };
    let insts = || cfg.order().iter().flat_map(|&block| &func[block].insts).copied();
    if !insts().any(|inst| is_call(func, inst)) {
        return;
    }
    let stores = insts().filter(|&inst| func[inst].op == Op::ArrayStore).map(|it| &func[it].args);
    let elements = stores.map(|args| ((args[0], func.as_int(args[1])), args[2])).collect();
    for &block in cfg.order() {
        let b = &mut Builder::new(func, block);
        for inst in std::mem::take(&mut b[block].insts) {
            b.loc = b[inst].loc;
            if !is_call(b, inst) {
                b.keep(inst);
            } else if let Err(error) = expand(b, inst, strings, &elements) {
                b.unsupported(Type::VOID, &[], &error);
            }
        }
    }
}

fn expand(
    b: &mut Builder,
    call: Value,
    strings: &Strings,
    elements: &FxHashMap<(Value, Option<i64>), Value>,
) -> Result<Value> {
    let (format, array) = (b[call].args[0], b[call].args[1]);
    let format =
        strings.get(&format).ok_or_else(|| bad_format("the format is no string literal"))?;
    let mut arguments = Vec::new();
    while let Some(&element) = elements.get(&(array, Some(arguments.len() as i64))) {
        let class = (b[element].op == Op::New).then(|| b.text(b[element].symbol()));
        arguments.push(match (strings.get(&element), class.and_then(boxed_element)) {
            (Some(text), _) => Printed::Text(text.clone()),
            (_, Some(boxed)) => Printed::Numbers(vec![intrinsics::unbox(b, boxed, element)]),
            _ => return Err(bad_format("an argument is neither a primitive nor a string literal")),
        });
    }
    b.print(format, arguments)
}
