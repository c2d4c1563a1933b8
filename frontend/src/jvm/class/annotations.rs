//! The two annotations that mean something to a kernel: `@Parallel` and `@Reduce`.

use super::{Class, Malformed, Member, Parsed, Pool, Reader, Scope};

const PARALLEL: &str = "Luk/ac/manchester/tornado/api/annotations/Parallel;";
const REDUCE: &str = "Luk/ac/manchester/tornado/api/annotations/Reduce;";

impl Class {
    /// The positions, not counting `this`, of the parameters marked `@Reduce`.
    pub fn reduce_params(&self, method: Member) -> Parsed<Vec<usize>> {
        let mut marked = Vec::new();
        let name = "RuntimeVisibleParameterAnnotations";
        if let Some(mut reader) = self.attribute(method.attributes, name)? {
            for position in 0..reader.u8()? {
                for _ in 0..reader.u16()? {
                    if self.pool.has_text(annotation(&mut reader)?, REDUCE) {
                        marked.push(position.into());
                    }
                }
            }
        }
        Ok(marked)
    }
}

/// Adds the scopes of the variables marked `@Parallel` in a method's type annotations.
pub fn parallel_scopes(pool: &Pool, mut reader: Reader, marked: &mut Vec<Scope>) -> Parsed<()> {
    for _ in 0..reader.u16()? {
        let mut scopes = Vec::new();
        // The kinds of target that can occur in code (JVMS 4.7.20).
        match reader.u8()? {
            0x40 | 0x41 => {
                scopes = reader.list(|r| Ok(Scope::new(r.u16()?, r.u16()?, r.u16()?)))?;
            }
            0x42..=0x46 => _ = reader.take(2)?,
            0x47..=0x4B => _ = reader.take(3)?,
            _ => return Err(Malformed("a type annotation has an unknown target")),
        }
        let path_length = reader.u8()?;
        reader.take(2 * usize::from(path_length))?;
        if pool.has_text(annotation(&mut reader)?, PARALLEL) {
            marked.append(&mut scopes);
        }
    }
    Ok(())
}

/// Passes over an annotation, and returns the index of its type.
fn annotation(reader: &mut Reader) -> Parsed<u16> {
    let ty = reader.u16()?;
    // For each open list of values: how many are left, and whether each follows a name.
    let mut open = vec![(reader.u16()?, true)];
    while let Some((left, named)) = open.pop() {
        if left == 0 {
            continue;
        }
        open.push((left - 1, named));
        if named {
            reader.u16()?;
        }
        match reader.u8()? {
            b'[' => open.push((reader.u16()?, false)),
            b'@' => open.push((reader.u16().and_then(|_type| reader.u16())?, true)),
            b'e' => _ = reader.take(4)?,
            _ => _ = reader.take(2)?,
        }
    }
    Ok(ty)
}
