//! `--const PARAM=VALUE`, which fixes a scalar parameter at compile time.

use tc_ir::{Code, Diagnostic, ParamKind, Result, Signature};
use tc_runtime::pipeline::Constant;

use crate::{list, number};

pub fn resolve(assignments: &[(String, String)], signature: &Signature) -> Result<Vec<Constant>> {
    let mut constants: Vec<Constant> = Vec::new();
    for (name, text) in assignments {
        let refuse = |problem: String| {
            Diagnostic::new(Code::BadConstant, format!("--const {name}={text}: {problem}"))
        };
        let by_position = name.parse().ok().filter(|&position| position < signature.params.len());
        let by_name = || signature.params.iter().position(|param| param.name == *name);
        let position = by_position.or_else(by_name).ok_or_else(|| {
            refuse(format!("no such parameter in ({})", list::describe_params(&signature.params)))
        })?;
        let ParamKind::Scalar(element) = signature.params[position].kind else {
            return Err(refuse("only a scalar can be fixed".to_owned()));
        };
        if constants.iter().any(|earlier| earlier.position == position) {
            return Err(refuse("the parameter is fixed twice".to_owned()));
        }
        let bits =
            number::parse(text, element).map_err(|what| refuse(format!("expected {what}")))?;
        constants.push(Constant { position, bits });
    }
    Ok(constants)
}
