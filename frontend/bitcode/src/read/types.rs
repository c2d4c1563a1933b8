//! The table of types.

use super::stream::{Block, Fields, text};
use crate::fault::{Fault, Result, ensure};
use crate::types::{Form, TypeId, Types};

/// So that whatever recurses on a type may do so.
const MAX_DEPTH: u32 = 200;
const MAX_INT_BITS: u64 = 1 << 23;
const MAX_LANES: u64 = 1 << 16;

const COUNT: u64 = 1;
const OPAQUE: u64 = 6;
const TYPED_POINTER: u64 = 8;
const NAME: u64 = 19;
const NAMED_STRUCT: u64 = 20;
const TARGET: u64 = 26;

/// `producer` goes into the name of a type whose record is unknown.
pub fn read(mut block: Block, types: &mut Types, producer: &str) -> Result<()> {
    let (mut name, mut count, mut unknown) = (String::new(), 0, None);
    while let Some(code) = block.next_record()? {
        let mut fields = block.fields();
        let form = match code {
            COUNT => {
                count = fields.number()?;
                continue;
            }
            NAME => {
                name = text(fields.0);
                continue;
            }
            OPAQUE => Form::Other(format!("%{}", std::mem::take(&mut name)).into()),
            TARGET => Form::Target(std::mem::take(&mut name).into()),
            _ => form_of(code, fields, types)?.unwrap_or_else(|| {
                unknown = Some(code);
                Form::Other(format!("with the code {code} in {producer}").into())
            }),
        };
        types.has_typed_pointers |= code == TYPED_POINTER;
        let id = types.intern(form);
        if types[id].depth > MAX_DEPTH {
            return Err(Fault::too_large(format!("a type nested over {MAX_DEPTH} deep")));
        }
        if code == NAMED_STRUCT {
            types.all[id.0 as usize].name = std::mem::take(&mut name).into();
        }
        types.listed.push(id);
    }
    match unknown {
        // It was no type after all, so the later ones have the wrong numbers.
        Some(code) if types.listed.len() as u64 != count => {
            Err(Fault::unknown("type record", code))
        }
        _ => ensure(types.listed.len() as u64 == count, "it has the wrong number of types"),
    }
}

fn form_of(code: u64, mut fields: Fields, types: &Types) -> Result<Option<Form>> {
    let members = |numbers: &[u64]| -> Result<Box<[TypeId]>> {
        numbers.iter().map(|&number| member(types, number)).collect()
    };
    Ok(Some(match code {
        2 => Form::Void,
        3 => Form::Float,
        4 => Form::Double,
        5 => Form::Other("label".into()),
        // A byte type holds any bits, a pointer's too, as an integer does in tc.
        7 | 27 => {
            let bits = fields.number()?;
            ensure((1..=MAX_INT_BITS).contains(&bits), "an integer has an impossible width")?;
            Form::Int(bits as u32)
        }
        TYPED_POINTER => Form::Pointer(fields.numbers::<2>()?[1] as u32),
        25 => Form::Pointer(fields.number()? as u32),
        10 => Form::Half,
        11 => {
            let [count, element] = fields.numbers()?;
            Form::Array(member(types, element)?, count)
        }
        12 => vector(fields, types)?,
        13 => Form::OtherFloat("x86_fp80", 80),
        14 => Form::OtherFloat("fp128", 128),
        15 => Form::OtherFloat("ppc_fp128", 128),
        16 => Form::Metadata,
        17 => Form::Other("x86_mmx".into()),
        18 | NAMED_STRUCT => Form::Struct {
            is_packed: fields.number()? != 0,
            fields: members(fields.0)?,
            identity: (code == NAMED_STRUCT).then_some(types.listed.len() as u32),
        },
        21 => {
            let [is_variadic, result] = fields.numbers()?;
            let params = fields.0.iter().map(|&number| match types.numbered(number)? {
                Types::METADATA => Ok(Types::METADATA),
                _ => member(types, number),
            });
            let result = match types.numbered(result)? {
                Types::VOID => Types::VOID,
                _ => member(types, result)?,
            };
            let params = params.collect::<Result<_>>()?;
            Form::Function { result, params, is_variadic: is_variadic != 0 }
        }
        22 => Form::Other("token".into()),
        23 => Form::BFloat,
        24 => Form::Other("x86_amx".into()),
        _ => return Ok(None),
    }))
}

fn vector(mut fields: Fields, types: &Types) -> Result<Form> {
    let [count, lane] = fields.numbers()?;
    let lane = member(types, lane)?;
    let is_scalar =
        !matches!(types[lane].form, Form::Struct { .. } | Form::Array(..) | Form::Vector(..));
    ensure(is_scalar && count > 0, "a vector is malformed")?;
    if count > MAX_LANES {
        return Err(Fault::too_large(format!("a vector of over {MAX_LANES} lanes")));
    }
    Ok(match fields.or_zero() {
        0 => Form::Vector(lane, count as u32),
        _ => Form::Other("of a scalable vector".into()),
    })
}

/// A type that a value can have.
pub fn member(types: &Types, number: u64) -> Result<TypeId> {
    let id = types.numbered(number)?;
    let has_values = !matches!(types[id].form, Form::Void | Form::Function { .. } | Form::Metadata);
    ensure(has_values, "a value has a type that no value can have").map(|()| id)
}
