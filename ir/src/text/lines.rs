//! Text that remembers where each part of it came from, for `tc viz`.

use std::fmt;

use super::Printer;
use crate::{Block, Frame, Function, Value};

/// Printed code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traced {
    pub text: String,
    /// Offsets in `text`, each with a place that the code there came from.
    pub places: Vec<(usize, Vec<Frame>)>,
}

impl Traced {
    pub fn append(&mut self, other: Traced) {
        let start = self.text.len();
        self.places.extend(other.places.into_iter().map(|(at, frames)| (start + at, frames)));
        self.text += &other.text;
    }
}

/// What one line of a function's text shows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shown {
    Header,
    Label(Block),
    Inst(Value),
    Exit(Block),
}

impl Function {
    /// The lines of the text form, without places.
    pub fn lines(&self) -> Vec<(Shown, String)> {
        let printer = Printer::without_places(self);
        let blocks = printer.blocks().iter().flat_map(|&block| {
            let insts = self[block].insts.iter().map(|&inst| Shown::Inst(inst));
            [Shown::Label(block)].into_iter().chain(insts).chain([Shown::Exit(block)])
        });
        let text = |shown| {
            fmt::from_fn(|f| match shown {
                Shown::Header => printer.header(f),
                Shown::Label(block) => printer.label(f, block),
                Shown::Inst(inst) => f.write_str("  ").and_then(|()| printer.inst(f, inst)),
                Shown::Exit(block) => f.write_str("  ").and_then(|()| printer.exit(f, block)),
            })
            .to_string()
        };
        [Shown::Header].into_iter().chain(blocks).map(|shown| (shown, text(shown))).collect()
    }
}
