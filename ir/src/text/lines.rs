//! A function's text line by line, for errors and for `tc viz`.

use super::Printer;
use crate::{Block, Function, Value};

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
            let indent = if let Shown::Inst(_) | Shown::Exit(_) = shown { "  " } else { "" };
            format!("{indent}{}", printer.line(shown))
        };
        [Shown::Header].into_iter().chain(blocks).map(|shown| (shown, text(shown))).collect()
    }
}
