//! LLVM's text, for messages and listings. It leaves out what the reader does: most attributes, and
//! all metadata.

mod constants;
mod instructions;

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use crate::nodes::NONE;
use crate::types::Form;
use crate::{BasicBlock, Type, TypeKind, Value, ValueKind};

/// A few records can make a type or a constant whose text would fill any memory.
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_TYPE_BYTES: usize = 200;

/// One line of a function's text.
pub struct Line<'m> {
    pub text: String,
    pub instruction: Option<Value<'m>>,
}

/// Text that refuses to grow past a length.
struct Printer<'m> {
    text: String,
    room: usize,
    /// The numbers that stand for a function's values and blocks that have no name.
    values: FxHashMap<Value<'m>, usize>,
    blocks: FxHashMap<BasicBlock<'m>, usize>,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.room = self.room.checked_sub(text.len()).ok_or(fmt::Error)?;
        self.text.write_str(text)
    }
}

impl<'m> Printer<'m> {
    fn new(function: Option<Value<'m>>) -> Self {
        let (values, blocks) = (FxHashMap::default(), FxHashMap::default());
        let mut printer = Printer { text: String::new(), room: 0, values, blocks };
        let Some(function) = function else { return printer };
        function.params().for_each(|param| printer.count(param));
        for block in function.blocks() {
            if block_name(block).is_empty() {
                printer.blocks.insert(block, printer.values.len() + printer.blocks.len());
            }
            block.instructions().for_each(|inst| printer.count(inst));
        }
        printer
    }

    fn count(&mut self, value: Value<'m>) {
        if value.name().is_empty() && value.ty().kind() != TypeKind::Void {
            self.values.insert(value, self.values.len() + self.blocks.len());
        }
    }

    /// What `write` writes, up to `room` bytes.
    fn line(&mut self, room: usize, write: impl FnOnce(&mut Self) -> fmt::Result) -> String {
        self.room = room;
        if write(self).is_err() {
            self.text.push_str("...");
        }
        std::mem::take(&mut self.text)
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (position, item) in items.into_iter().enumerate() {
            self.write_str(if position == 0 { "" } else { ", " })?;
            write(self, item)?;
        }
        Ok(())
    }

    fn name(&mut self, sigil: &str, name: &str) -> fmt::Result {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        self.write_str(sigil)?;
        match name.bytes().all(is_plain) && !name.starts_with(|it: char| it.is_ascii_digit()) {
            true => self.write_str(name),
            false => self.quoted(name.as_bytes()),
        }
    }

    fn quoted(&mut self, bytes: &[u8]) -> fmt::Result {
        self.write_char('"')?;
        bytes.iter().try_for_each(|&byte| match byte {
            b'\\' => self.write_str("\\\\"),
            b' '..=b'~' if byte != b'"' => self.write_char(byte.into()),
            _ => write!(self, "\\{byte:02X}"),
        })?;
        self.write_char('"')
    }

    fn block(&mut self, sigil: &str, block: BasicBlock<'m>) -> fmt::Result {
        match self.blocks.get(&block) {
            Some(&number) => write!(self, "{sigil}{number}"),
            None => self.name(sigil, block_name(block)),
        }
    }

    /// The fields of a struct's type or of such a constant.
    fn braces<T>(
        &mut self,
        ty: Type<'m>,
        fields: impl ExactSizeIterator<Item = T>,
        write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        let is_packed = matches!(ty.data.form, Form::Struct { is_packed: true, .. });
        let [open, close] = if is_packed { ["<{", "}>"] } else { ["{", "}"] };
        let gap = if fields.len() == 0 { "" } else { " " };
        write!(self, "{open}{gap}")?;
        self.list(fields, write)?;
        write!(self, "{gap}{close}")
    }

    fn ty(&mut self, ty: Type<'m>) -> fmt::Result {
        match &ty.data.form {
            Form::Void => self.write_str("void"),
            Form::Int(bits) => write!(self, "i{bits}"),
            Form::Half => self.write_str("half"),
            Form::BFloat => self.write_str("bfloat"),
            Form::Float => self.write_str("float"),
            Form::Double => self.write_str("double"),
            Form::Metadata => self.write_str("metadata"),
            Form::OtherFloat(name, _) => self.write_str(name),
            Form::Other(name) => write!(self, "{}", name.escape_debug()),
            Form::Pointer(0) => self.write_str("ptr"),
            Form::Pointer(space) => write!(self, "ptr addrspace({space})"),
            Form::Target(name) => write!(self, "target({name:?})"),
            Form::Struct { .. } if !ty.name().is_empty() => self.name("%", ty.name()),
            Form::Struct { fields, .. } => {
                self.braces(ty, fields.iter().map(|&field| ty.module.ty(field)), Self::ty)
            }
            Form::Array(_, count) => {
                write!(self, "[{count} x ")?;
                self.ty(ty.member(0)).and_then(|()| self.write_char(']'))
            }
            Form::Vector(_, count) => {
                write!(self, "<{count} x ")?;
                self.ty(ty.member(0)).and_then(|()| self.write_char('>'))
            }
            Form::Function { .. } => {
                self.ty(ty.result()).and_then(|()| self.write_str(" ("))?;
                self.list(ty.params(), Self::ty).and_then(|()| self.close_params(ty))
            }
        }
    }

    fn close_params(&mut self, function: Type<'m>) -> fmt::Result {
        self.write_str(match (function.is_variadic(), function.params().len()) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        })
    }

    fn header(&mut self, function: Value<'m>) -> fmt::Result {
        self.write_str("define ")?;
        self.ty(function.value_type().result())?;
        self.write_char(' ').and_then(|()| self.value(function))?;
        self.write_char('(').and_then(|()| self.list(function.params(), Self::typed))?;
        self.close_params(function.value_type()).and_then(|()| self.write_str(" {"))
    }
}

fn block_name(block: BasicBlock<'_>) -> &str {
    block.module.names(block.function).of_block(block.number)
}

impl<'m> Value<'m> {
    /// The text of a function's definition.
    pub fn lines(self) -> Vec<Line<'m>> {
        let (mut printer, mut lines) = (Printer::new(Some(self)), Vec::new());
        let mut add = |text, instruction| lines.push(Line { text, instruction });
        add(printer.line(MAX_LINE_BYTES, |it| it.header(self)), None);
        for block in self.blocks() {
            if block.number > 0 {
                add(String::new(), None);
            }
            if block.number > 0 || !block_name(block).is_empty() {
                add(printer.line(MAX_LINE_BYTES, |it| it.block("", block)) + ":", None);
            }
            for inst in block.instructions() {
                let write =
                    |it: &mut Printer<'m>| it.write_str("  ").and_then(|()| it.instruction(inst));
                add(printer.line(MAX_LINE_BYTES, write), Some(inst));
            }
        }
        add("}".to_owned(), None);
        lines
    }
}

/// An instruction, or any other value with its type. A precision limits the length.
impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = (self.node.function != NONE).then(|| self.block().function());
        let room = f.precision().unwrap_or(MAX_LINE_BYTES);
        f.write_str(&Printer::new(function).line(room, |printer| match self.kind() {
            ValueKind::Instruction => printer.instruction(*self),
            _ => printer.typed(*self),
        }))
    }
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::new(None).line(MAX_TYPE_BYTES, |printer| printer.ty(*self)))
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
