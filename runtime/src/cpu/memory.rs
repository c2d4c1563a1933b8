//! Memory that generated code reads and writes.

use memmap2::{MmapMut, MmapRaw};
use tc_ir::{Code, Diagnostic, Result};

use crate::Buffer;

/// Zeroed and aligned to a page. Rust holds no reference into it, so any thread may write to it.
pub struct Memory {
    pages: MmapRaw,
    size: usize,
}

impl Memory {
    /// Begins with `bytes`.
    pub fn new(size: usize, bytes: &[u8]) -> Result<Self> {
        let mut pages = MmapMut::map_anon(size.max(1)).map_err(|error| {
            Diagnostic::new(Code::OutOfResources, format!("cannot allocate {size} bytes: {error}"))
        })?;
        // Only advice: kernels stream through large arrays, and small pages cost them TLB misses.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        pages[..bytes.len()].copy_from_slice(bytes);
        Ok(Memory { pages: pages.into(), size })
    }

    pub fn address(&self) -> *mut u8 {
        self.pages.as_mut_ptr()
    }
}

impl Buffer for Memory {
    fn size(&self) -> usize {
        self.size
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the mapping has `size` bytes. No launch is writing to them: launches return only
        // when done, and a `dyn Buffer` cannot be shared between threads.
        bytes.copy_from_slice(unsafe { std::slice::from_raw_parts(self.address(), self.size) });
        Ok(())
    }
}
