//! Failed checks, worded alike on every device.

use crate::{Code, Diagnostic, Frame, Function, Op, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Bounds,
    Divisor,
    Other(String),
}

/// What is known about a check before it fails. Lowered code reports a site by its number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckSite {
    kind: Kind,
    frames: Vec<Frame>,
}

impl CheckSite {
    pub fn of(func: &Function, check: Value) -> Self {
        let data = &func[check];
        let kind = match data.op {
            Op::CheckBounds => Kind::Bounds,
            Op::CheckDivisor => Kind::Divisor,
            _ => Kind::Other(func.text(data.symbol()).to_owned()),
        };
        CheckSite { kind, frames: func.frames(data.loc) }
    }

    pub fn code(&self) -> Code {
        self.failure(0, 0, [0; 3]).code
    }

    /// The error for a failure here. Only a bounds check reads `index` and `length`. The item of
    /// a parallel loop is the number of its iteration, from 0, with the innermost loop as x.
    pub fn failure(&self, index: i64, length: i64, [x, y, z]: [i64; 3]) -> Diagnostic {
        let (code, what) = match &self.kind {
            Kind::Bounds => (
                Code::IndexOutOfBounds,
                format!("index {index} is out of bounds for length {length}"),
            ),
            Kind::Divisor => (Code::DivisionByZero, "integer division by zero".to_owned()),
            Kind::Other(what) => (Code::CheckFailed, what.clone()),
        };
        Diagnostic::new(code, format!("{what}, in work-item ({x}, {y}, {z})"))
            .with_frames(self.frames.clone())
    }
}
