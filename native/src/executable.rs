//! Loading code into memory that is never writable and executable at once.
//!
//! This is all that depends on the operating system.

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Result};

use crate::{MachineCode, library};

/// Loaded code. Its functions follow the C calling convention, and may be called from any thread
/// for as long as this lives.
pub struct Executable {
    _text: Mmap,
    _data: Option<MmapMut>,
    addresses: FxHashMap<String, usize>,
}

impl Executable {
    /// Where a function or global of the module is.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.addresses.get(name).map(|&address| address as *const u8)
    }
}

impl MachineCode {
    /// Each call gives a new copy of the module's globals.
    pub fn load(&self) -> Result<Executable> {
        let mut text = map(&self.text)?;
        let mut data = (!self.globals.is_empty()).then(|| map(&self.data)).transpose()?;
        let text_start = text.as_ptr() as usize;
        let data_start = data.as_mut().map_or(0, |data| data.as_mut_ptr() as usize);
        let functions = self.functions.iter().map(|(name, range)| (name, text_start + range.start));
        let globals = self.globals.iter().map(|(name, offset)| (name, data_start + offset));
        let addresses: FxHashMap<String, usize> =
            functions.chain(globals).map(|(name, address)| (name.clone(), address)).collect();
        for relocation in &self.relocations {
            let name = &relocation.symbol;
            let address = addresses.get(name).copied().or_else(|| library::address(name));
            let address = address.ok_or_else(|| {
                Diagnostic::new(Code::UndefinedSymbol, format!("`{name}` is not defined"))
            })?;
            text[relocation.offset..][..8].copy_from_slice(&(address as u64).to_le_bytes());
        }
        Ok(Executable { _text: text.make_exec().map_err(refused)?, _data: data, addresses })
    }
}

fn map(bytes: &[u8]) -> Result<MmapMut> {
    let mut pages = MmapMut::map_anon(bytes.len().max(1)).map_err(refused)?;
    pages[..bytes.len()].copy_from_slice(bytes);
    Ok(pages)
}

fn refused(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::NoExecutableMemory, format!("cannot map memory for code: {error}"))
}
