//! The translation unit: how to launch it, its tables, its helpers and its entries.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tc_ir::{Element, FaultRecord, Global, Hidden, LaunchPlan, Op, ParamKind, Range, Space};

use super::helpers::Helpers;
use super::literal::push_number;
use super::{Want, Writer};
use crate::Source;
use crate::dialect::{Binding, Dialect, Needs};
use crate::kernel::{Kernel, Program, table_element};
use crate::names::{Namer, push_comment_text};

const TABLE_WIDTH: usize = 88;

pub struct Unit<'p> {
    pub(super) plan: &'p LaunchPlan,
    dialect: &'static Dialect,
    pub(super) strict_fp: bool,
    pub(super) namer: Namer,
    pub(super) helpers: Helpers,
    entries: Vec<String>,
    /// The printed name of each table that is used.
    table_names: FxHashMap<&'p str, String>,
    tables: String,
    functions: String,
    has_doubles: bool,
}

impl<'p> Unit<'p> {
    pub fn new(plan: &'p LaunchPlan, dialect: &'static Dialect, strict_fp: bool) -> Self {
        let mut namer = Namer::new(dialect);
        let entries = plan.module.functions.iter().map(|f| namer.at_file_scope(&f.name)).collect();
        Unit {
            plan,
            dialect,
            strict_fp,
            namer,
            helpers: Helpers::default(),
            entries,
            table_names: FxHashMap::default(),
            tables: String::new(),
            functions: String::with_capacity(1024),
            has_doubles: false,
        }
    }

    pub fn add_entry(&mut self, number: usize, kernel: &Kernel, program: &Program) {
        let func = &kernel.func;
        for inst in kernel.instructions() {
            let mut values = func[inst].args.iter().chain([&inst]);
            self.has_doubles |= values.any(|&value| func.ty(value) == Element::F64.ty());
            if func[inst].op == Op::GlobalAddr {
                self.plan
                    .module
                    .global(func.text(func[inst].symbol()))
                    .into_iter()
                    .for_each(|g| self.add_table(g));
            }
        }
        self.has_doubles |=
            func.params().iter().any(|&p| kernel.pointers.declared(p) == Some(Element::F64));
        let name = self.entries[number].clone();
        let mut writer = Writer {
            out: std::mem::take(&mut self.functions),
            dialect: self.dialect,
            unit: self,
            kernel,
            func,
            program,
            names: SecondaryMap::with_capacity(program.variables.len()),
            unsigned: SecondaryMap::with_capacity(func.values.len()),
            indent: 0,
            line_start: 0,
            file: None,
        };
        writer.entry(&name);
        self.functions = writer.out;
    }

    pub(super) fn table(&self, name: &str) -> &str {
        &self.table_names[name]
    }

    fn add_table(&mut self, table: &'p Global) {
        if self.table_names.contains_key(table.name.as_str()) {
            return;
        }
        // A Java table is named after its class and field.
        let name = self.namer.at_file_scope(table.name.rsplit(['.', '/']).next().unwrap_or(""));
        let scalar = table_element(table).ty().scalar;
        let (space, size) =
            (self.dialect.array_spaces[Space::Constant as usize], scalar.bytes() as usize);
        let (ty, count) = (self.dialect.number_type(scalar, false), table.bytes.len() / size);
        put!(self.tables, "\n{space}{ty} {name}[{}] = {{", count.max(1));
        let mut line_start = None;
        for element in table.bytes.chunks_exact(size).chain((count == 0).then_some(&[][..])) {
            if line_start.is_none_or(|start| self.tables.len() - start > TABLE_WIDTH) {
                line_start = Some(self.tables.len());
                self.tables.push_str("\n   ");
            }
            let bits = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.tables.push(' ');
            push_number(&mut self.tables, self.dialect, scalar, bits, Want::Converted);
            self.tables.push(',');
        }
        self.tables.push_str("\n};\n");
        self.table_names.insert(&table.name, name);
    }

    /// Whether the scalars must share a buffer, for want of one each.
    pub(super) fn packs_scalars(&self) -> bool {
        let count = self.plan.module.functions.first().map_or(0, |func| func.params().len());
        matches!(self.dialect.binding, Binding::Buffers { max } if count > max)
    }

    pub fn finish(self) -> Source {
        let parts = [&self.tables, &self.helpers.text, &self.functions];
        let mut text =
            String::with_capacity(512 + parts.iter().map(|part| part.len()).sum::<usize>());
        self.instructions(&mut text);
        let preamble =
            (self.dialect.preamble)(Needs { strict_fp: self.strict_fp, doubles: self.has_doubles });
        if !preamble.is_empty() {
            text.extend(["\n", &preamble]);
        }
        text.extend(parts.map(String::as_str));
        Source { text, entries: self.entries }
    }

    /// The comment at the top.
    fn instructions(&self, mut out: &mut String) {
        let Dialect { name: language, item, group, .. } = self.dialect;
        out.push_str("// ");
        push_comment_text(out, &self.plan.name);
        put!(out, ", compiled to {language} by tc.\n//\n");
        for (number, (entry, phase)) in self.entries.iter().zip(&self.plan.phases).enumerate() {
            put!(out, "// {} {entry} with ", if number == 0 { "Launch" } else { "Then launch" });
            match phase.range {
                Range::Single => put!(out, "one {item}.\n"),
                Range::Launch => {
                    put!(out, "the {item}s and {group} size that it was written for.\n")
                }
                Range::Parallel { dimensions } => {
                    let axes = ["x", "x and y", "x, y and z"][dimensions - 1];
                    put!(
                        out,
                        "any number of {item}s in {axes}; one per iteration is usually best.\n"
                    );
                }
            }
        }
        if self.entries.len() > 1 {
            out.push_str(
                "// All take the same arguments, and each must end before the next starts.\n",
            );
        }
        self.describe_arguments(out);
        match (self.dialect.build_note)(self.strict_fp) {
            "" => {}
            note => put!(out, "// {note}\n"),
        }
    }

    fn describe_arguments(&self, mut out: &mut String) {
        if self.packs_scalars() {
            out.push_str(
                "// The scalars and the arrays' lengths, in elements, share the last buffer.\n",
            );
        } else if self.plan.signature.params.iter().any(|p| matches!(p.kind, ParamKind::Array(_))) {
            out.push_str(
                "// Each array is followed by its length in elements, as a 64-bit integer.\n",
            );
        }
        for hidden in self.plan.hidden() {
            let (name, bytes) = (hidden.name(), self.plan.hidden_bytes(hidden));
            match hidden {
                Hidden::Scratch => {
                    put!(out, "// `{name}` is a buffer of {bytes} bytes, with any contents.\n")
                }
                Hidden::Fault => put!(
                    out,
                    "// `{name}` is a buffer of {} ints, all zero. If the first is not zero afterwards, the\n\
                     // check of that number failed; the index, length and x, y, z follow, two ints each.\n",
                    FaultRecord::WORDS
                ),
            }
        }
    }
}
