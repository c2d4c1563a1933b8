//! Turns the ARGs of `tc run` into the values that a kernel's signature asks for.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use tc_ir::{Code, Diagnostic, Element, ParamKind, Result, Signature, Space};
use tc_runtime::pipeline::Constant;

use crate::array::Array;
use crate::list::describe_params;
use crate::{npy, number};

pub enum HostValue {
    Scalar(u64),
    Array(Array),
    /// This many bytes for each work-group.
    Local(u32),
}

pub fn parse(texts: &[OsString], kernel: &str, signature: &Signature) -> Result<Vec<HostValue>> {
    let count = signature.arguments().count();
    if texts.len() != count {
        let message = format!(
            "{kernel} takes {count} argument{}, but got {}",
            if count == 1 { "" } else { "s" },
            texts.len()
        );
        let wanted = describe_params(signature.arguments());
        let hint = format!("after `--`, give one for each of ({wanted})");
        return Err(Diagnostic::new(Code::WrongArgumentCount, message).with_hint(hint));
    }
    let values = signature.arguments().zip(texts).enumerate().map(|(position, (param, text))| {
        parse_one(text, param.kind, position).map_err(|mut error| {
            let param = describe_params([param]);
            error.message = format!("argument {position} ({param}) is {text:?}: {}", error.message);
            error
        })
    });
    values.collect()
}

/// A parameter that `--const` fixes still takes its ARG, and the two must not differ.
pub fn check_constants(
    values: &[HostValue],
    constants: &[Constant],
    signature: &Signature,
) -> Result<()> {
    let params = signature.params.iter().enumerate();
    let params = params.filter(|(_, param)| param.kind != ParamKind::Context);
    for ((position, param), value) in params.zip(values) {
        if let HostValue::Scalar(bits) = *value
            && constants.iter().any(|fixed| fixed.position == position && fixed.bits != bits)
        {
            let message = format!("the argument for {} differs from its --const", param.name);
            return Err(Diagnostic::new(Code::BadConstant, message).with_hint("make them equal"));
        }
    }
    Ok(())
}

fn parse_one(text: &OsStr, kind: ParamKind, position: usize) -> Result<HostValue> {
    match kind {
        ParamKind::Scalar(element) => number::parse(&text.to_string_lossy(), element)
            .map(HostValue::Scalar)
            .map_err(|expected| wrong_type(&expected)),
        ParamKind::Pointer(_, Space::Local) | ParamKind::Shared(_) => {
            let bytes = text.to_str().and_then(|text| text.strip_prefix("local:")?.parse().ok());
            bytes.map(HostValue::Local).ok_or_else(|| wrong_type("local:BYTES"))
        }
        ParamKind::Array(element) | ParamKind::Pointer(element, _) => {
            parse_array(text, element, kind != ParamKind::Array(element), position)
                .map(HostValue::Array)
        }
        ParamKind::Context => unreachable!("a context takes no argument"),
    }
}

fn parse_array(text: &OsStr, element: Element, is_raw: bool, position: usize) -> Result<Array> {
    let (path, text) = (Path::new(text), text.to_string_lossy());
    match text.split_once(':') {
        Some(("zeros", length)) => Array::zeros(element, vec![parse_length(length)?]),
        Some(("random", length)) => Array::random(element, parse_length(length)?, position as u64),
        _ if text.ends_with(".npy") || path.exists() => npy::read(path, element, is_raw),
        _ => Err(wrong_type("a .npy file, zeros:N or random:N")),
    }
}

fn parse_length(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(length) => Ok(length),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Ok(u64::MAX),
        Err(_) => Err(wrong_type("a whole number of elements after the colon")),
    }
}

fn wrong_type(expected: &str) -> Diagnostic {
    Diagnostic::new(Code::WrongArgumentType, format!("expected {expected}"))
}
