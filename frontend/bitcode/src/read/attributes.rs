//! Groups of attributes, and the lists of them that functions and calls refer to.

use rustc_hash::FxHashMap;

use super::stream::{Block, Fields, text};
use super::types::member;
use crate::attributes::{Attribute, AttributeTable, Group, Place};
use crate::fault::{Fault, Result, ensure};
use crate::types::Types;

const LIST: u64 = 2;
const GROUP: u64 = 3;
/// A list has a group for the function, its result and each parameter.
const MAX_GROUPS: usize = 1 << 16;
/// In `memory`, each kind of memory has a bit for reads and then one for writes. The top byte is a
/// version.
const WRITE_BITS: u64 = 0x00aa_aaaa_aaaa_aaaa;

pub fn read(mut groups: Block, mut lists: Block, types: &Types) -> Result<AttributeTable> {
    let (mut table, mut positions) = (AttributeTable::default(), FxHashMap::default());
    while let Some(code) = groups.next_record()? {
        if code == GROUP {
            let mut fields = groups.fields();
            positions.insert(fields.number()?, table.groups.len() as u32);
            table.groups.push(group(fields, types)?);
        }
    }
    table.has_unknown = table.groups.iter().any(|group| group.unknown.is_some());
    while let Some(code) = lists.next_record()? {
        if code != LIST {
            return Err(Fault::unknown("attribute record", code));
        }
        let list: Option<Box<_>> =
            lists.fields().0.iter().map(|it| positions.get(it).copied()).collect();
        let list = list.filter(|list| list.len() <= MAX_GROUPS);
        table.lists.push(list.ok_or_else(|| Fault::damaged("it has no such attributes"))?);
    }
    Ok(table)
}

fn group(mut fields: Fields, types: &Types) -> Result<Group> {
    let place = match fields.number()? as u32 {
        u32::MAX => Place::Function,
        0 => Place::Result,
        number => Place::Param(number as usize - 1),
    };
    let mut group = Group {
        place,
        flags: Attribute::empty(),
        pointee: None,
        alignment: None,
        stack_alignment: None,
        texts: Vec::new(),
        unknown: None,
    };
    while !fields.0.is_empty() && group.unknown.is_none() {
        add(&mut group, &mut fields, types)?;
    }
    let needs_type = group.flags.contains(Attribute::BY_VALUE);
    ensure(group.pointee.is_some() || !needs_type, "`byval` has no type").map(|()| group)
}

fn add(group: &mut Group, fields: &mut Fields, types: &Types) -> Result<()> {
    match fields.number()? {
        0 | 5 => group.flags |= flag(fields.number()?),
        1 => match fields.numbers()? {
            [1, bytes] => group.alignment = Some(alignment(bytes)?),
            [25, bytes] => group.stack_alignment = Some(alignment(bytes)?),
            [86, effects] => group.flags.set(Attribute::WRITES_NOTHING, effects & WRITE_BITS == 0),
            _ => {}
        },
        3 => group.texts.push((terminated(fields)?, String::new())),
        4 => group.texts.push((terminated(fields)?, terminated(fields)?)),
        6 => {
            let [key, ty] = fields.numbers()?;
            if !flag(key).is_empty() {
                group.flags |= flag(key);
                group.pointee = Some(member(types, ty)?);
            }
        }
        7 => {
            let [_, width] = fields.numbers()?;
            fields.skip_range(width)?;
        }
        8 => {
            let [_, count, width] = fields.numbers()?;
            (0..count).try_for_each(|_| fields.skip_range(width))?;
        }
        encoding => group.unknown = Some(encoding),
    }
    Ok(())
}

fn flag(key: u64) -> Attribute {
    match key {
        3 => Attribute::BY_VALUE,
        8 => Attribute::NEST,
        9 => Attribute::NO_ALIAS,
        // `readnone` and `readonly`, which `memory` has replaced since LLVM 16.
        20 | 21 => Attribute::WRITES_NOTHING,
        23 => Attribute::RETURNS_TWICE,
        24 => Attribute::SIGN_EXTEND,
        29 => Attribute::RESULT_POINTER,
        34 => Attribute::ZERO_EXTEND,
        _ => Attribute::empty(),
    }
}

fn alignment(bytes: u64) -> Result<u32> {
    ensure(bytes.is_power_of_two(), "an alignment is no power of two")?;
    super::alignment_log2(u64::from(bytes.ilog2()) + 1).map(|log2| 1 << log2)
}

fn terminated(fields: &mut Fields) -> Result<String> {
    let length = fields.0.iter().take_while(|&&byte| byte != 0).count();
    let text = text(fields.several(length as u64)?);
    fields.number().map(|_| text)
}
