//! The records of variables, functions, aliases and COMDAT groups.

use std::sync::Arc;

use super::alignment_log2;
use super::stream::Fields;
use crate::fault::{Fault, Result, ensure};
use crate::globals::{Comdat, Global};
use crate::nodes::{Detail, NONE, Node};
use crate::types::{Form, TypeId};
use crate::{Linkage, Module, Opcode, ValueKind, Visibility};

const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const COMDAT: u64 = 12;
const ALIAS: u64 = 14;
const IFUNC: u64 = 18;

/// What has to wait until the module's other blocks have been read.
pub struct Pending {
    /// The functions that have a body, in the order of those.
    defined: Vec<u32>,
    /// Names may share their bytes, but LLVM's writer has only a COMDAT group share with one member.
    name_bytes_left: usize,
}

impl Pending {
    pub fn new(file_bytes: usize) -> Self {
        Pending { defined: Vec::new(), name_bytes_left: 4 * file_bytes }
    }

    /// Like LLVM, this passes over a record of the module that it does not know.
    pub fn add(
        &mut self,
        module: &mut Module,
        code: u64,
        mut fields: Fields,
        strings: &[u8],
    ) -> Result<()> {
        const KEEPS_ALL: u64 = 4;
        if !matches!(code, VARIABLE | FUNCTION | COMDAT | ALIAS | IFUNC) {
            return Ok(());
        }
        let [start, length] = fields.numbers()?.map(|it| it as usize);
        let name = strings.get(start..).and_then(|rest| rest.get(..length));
        let name = name.filter(|name| name.len() <= self.name_bytes_left && !name.contains(&0));
        let name =
            String::from_utf8_lossy(name.ok_or_else(|| Fault::damaged("a name is malformed"))?);
        self.name_bytes_left -= length;
        if code == COMDAT {
            let keeps_all = fields.number()? == KEEPS_ALL;
            module.comdats.push(Comdat { name: name.into_owned(), keeps_all });
            return Ok(());
        }
        let mut global = named(name.into(), module.types.numbered(fields.number()?)?);
        let is_function = matches!(module.types[global.value_type].form, Form::Function { .. });
        let (kind, space, operand) = match code {
            VARIABLE if !is_function => variable(&mut global, fields)?,
            FUNCTION if is_function => {
                let (space, has_body) = function(&mut global, fields)?;
                self.defined.extend(has_body.then_some(module.globals.len() as u32));
                (ValueKind::Function, space, None)
            }
            ALIAS | IFUNC => {
                let [space, target, linkage] = fields.numbers()?;
                global.linkage = linkage_of(linkage)?;
                global.visibility = visibility(fields.or_zero());
                let kind = if code == ALIAS { ValueKind::Alias } else { ValueKind::Ifunc };
                (kind, space, Some(target))
            }
            _ => return Err(Fault::invalid("a global has the wrong kind of type")),
        };
        push(module, global, kind, space as u32, operand)
    }

    /// Gives the functions that have a body.
    pub fn finish(self, module: &Module) -> Result<Vec<u32>> {
        for global in &module.globals {
            let is_known = global.section as usize <= module.sections.len()
                && global.comdat as usize <= module.comdats.len()
                && global.attributes as usize <= module.attributes.lists.len();
            ensure(is_known, "a global has no such section, group or attributes")?;
        }
        Ok(self.defined)
    }
}

fn named(name: Arc<str>, value_type: TypeId) -> Global {
    Global {
        name,
        value_type,
        linkage: Linkage::External,
        visibility: Visibility::Default,
        alignment: 0,
        section: 0,
        comdat: 0,
        attributes: 0,
        convention: 0,
        body: NONE,
        is_read_only: false,
        is_thread_local: false,
        is_externally_initialized: false,
    }
}

/// Gives the address space and the number of the initialiser.
fn variable(global: &mut Global, mut fields: Fields) -> Result<(ValueKind, u64, Option<u64>)> {
    let [flags, initializer, linkage, alignment, section] = fields.numbers()?;
    ensure(flags & 2 != 0, "a variable does not say what it holds")?;
    (global.is_read_only, global.linkage) = (flags & 1 != 0, linkage_of(linkage)?);
    (global.alignment, global.section) = (alignment_of(alignment)?, section as u32);
    let [seen, thread_local, _, external, _, comdat] = [(); 6].map(|()| fields.or_zero());
    (global.visibility, global.is_thread_local) = (visibility(seen), thread_local != 0);
    (global.is_externally_initialized, global.comdat) = (external != 0, comdat as u32);
    Ok((ValueKind::Variable, flags >> 2, initializer.checked_sub(1)))
}

/// Gives the address space, and whether it has a body.
fn function(global: &mut Global, mut fields: Fields) -> Result<(u64, bool)> {
    let [convention, is_declared, linkage, attributes, alignment, section, seen] =
        fields.numbers()?;
    (global.convention, global.attributes) = (convention as u16, attributes as u32);
    (global.linkage, global.visibility) = (linkage_of(linkage)?, visibility(seen));
    (global.alignment, global.section) = (alignment_of(alignment)?, section as u32);
    let [_, _, _, _, comdat, _, _, _, space] = [(); 9].map(|()| fields.or_zero());
    global.comdat = comdat as u32;
    Ok((space, is_declared == 0))
}

fn push(
    module: &mut Module,
    global: Global,
    kind: ValueKind,
    space: u32,
    operand: Option<u64>,
) -> Result<()> {
    let (nodes, number) = (&mut module.nodes, module.globals.len() as u32);
    if !global.name.is_empty() && module.by_name.insert(global.name.clone(), number).is_some() {
        return Err(Fault::invalid(format!("it has `{}` twice", global.name.escape_debug())));
    }
    nodes.all.push(Node {
        kind,
        opcode: Opcode::Other,
        flags: 0,
        ty: module.types.intern(Form::Pointer(space)),
        function: NONE,
        number,
        first_word: nodes.words.len() as u32,
        operand_count: operand.is_some().into(),
        extra_count: 0,
        block: NONE,
        place: NONE,
        detail: Detail::None,
    });
    // It stays the file's number until the constants have been read.
    nodes.words.extend(operand.map(|it| it as u32));
    nodes.of_values.push(number);
    module.globals.push(global);
    Ok(())
}

fn alignment_of(field: u64) -> Result<u32> {
    alignment_log2(field).map(|log2| u32::from(field != 0) << log2)
}

fn linkage_of(field: u64) -> Result<Linkage> {
    Ok(match field {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 | 9 => Linkage::Internal,
        7 => Linkage::ExternalWeak,
        8 => Linkage::Common,
        12 => Linkage::AvailableExternally,
        16..=19 => Linkage::Weak,
        _ => return Err(Fault::unknown("the linkage", field)),
    })
}

fn visibility(field: u64) -> Visibility {
    match field {
        1 => Visibility::Hidden,
        2 => Visibility::Protected,
        _ => Visibility::Default,
    }
}
