//! Stops a thread for good in the middle of LLVM, which has no way to cancel a compilation.
//!
//! The thread gets a signal, whose handler never returns. It must not hold a lock that the rest of
//! `exit` needs, such as `malloc`'s, so it stops only if the signal finds it in LLVM's own code.
//! The handler is installed only once the process is ending.
//!
//! That must happen before any of LLVM's data is destroyed. `exit` runs the newest hook first, and
//! LLVM registers a destructor for each local static as it first meets it. So its calls of
//! `__cxa_atexit` are led through here.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use libc::{Elf64_Phdr, Elf64_Rela, Elf64_Sym};

use super::background;
use crate::lock;

/// Linux never sends this one, so no host has a use for it.
const SIGNAL: c_int = libc::SIGSTKFLT;

/// The tags of the dynamic section that lead to a library's imports.
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_RELACOUNT: usize = 0x6fff_fff9;

/// The relocations that put an import's address into a slot: `GLOB_DAT` and `JUMP_SLOT`.
const IMPORTS: [u64; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };

static LLVM_CODE: OnceLock<Range<usize>> = OnceLock::new();
/// The threads that may be stopped.
static THREADS: Mutex<Vec<libc::pid_t>> = Mutex::new(Vec::new());

unsafe extern "C" {
    fn __cxa_atexit(destructor: usize, object: usize, library: *const u8) -> c_int;
}

/// A loaded library.
struct Image {
    base: usize,
    segments: &'static [Elf64_Phdr],
}

/// Call this once, when the library at `llvm` is loaded. If it fails, no thread is ever stopped.
pub fn prepare(llvm: &Path) {
    let Some((image, code)) = Image::of_llvm(llvm) else { return };
    // SAFETY: the replacement has the type of the function, and this library stays loaded.
    unsafe { image.redirect(c"__cxa_atexit", register as *const () as usize) };
    _ = LLVM_CODE.set(code);
}

/// Does `work`, in which [`request`] may stop this thread.
pub fn stoppable<T>(work: impl FnOnce() -> T) -> T {
    struct Listed(libc::pid_t);
    impl Drop for Listed {
        fn drop(&mut self) {
            lock(&THREADS).retain(|&thread| thread != self.0);
        }
    }
    // SAFETY: the set is plain data, and the other call only reads an id.
    let listed = unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
        Listed(libc::gettid())
    };
    lock(&THREADS).push(listed.0);
    work()
}

/// Each thread that this finds in LLVM's code stops, and is no longer counted as compiling.
pub fn request() {
    // SAFETY: the handler has the type that the flags say, and the threads are this process's own.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = stop_if_in_llvm as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(SIGNAL, &action, std::ptr::null_mut());
        for &thread in lock(&THREADS).iter() {
            libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, SIGNAL);
        }
    }
}

/// The signal stays blocked while this runs, so a thread stops only once.
extern "C" fn stop_if_in_llvm(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes the state of the thread that it interrupted.
    let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let at = registers.gregs[libc::REG_RIP as usize];
    #[cfg(target_arch = "aarch64")]
    let at = registers.pc;
    if LLVM_CODE.get().is_some_and(|code| code.contains(&(at as usize))) {
        background::count_as_ended();
        loop {
            // SAFETY: this only sleeps.
            unsafe { libc::pause() };
        }
    }
}

/// What a background thread builds is never destroyed. Anything else is, after the threads stop.
extern "C" fn register(destructor: usize, object: usize, library: *const u8) -> c_int {
    if background::is_compiling() {
        return 0;
    }
    // SAFETY: LLVM made this call.
    let status = unsafe { __cxa_atexit(destructor, object, library) };
    background::hook_exit();
    status
}

impl Image {
    /// With the addresses of its code.
    fn of_llvm(path: &Path) -> Option<(Image, Range<usize>)> {
        type Images = Vec<Image>;
        unsafe extern "C" fn add(
            info: *mut libc::dl_phdr_info,
            _: usize,
            all: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes an image, and passes on the list. Only LLVM's is used
            // after this, and that is never unloaded.
            unsafe {
                let segments =
                    std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                let image = Image { base: (*info).dlpi_addr as usize, segments };
                let (function, found) = &mut *all.cast::<(usize, Images)>();
                found.extend(image.segment(libc::PT_LOAD, *function).map(|_| image));
            }
            0
        }
        // SAFETY: the library is loaded already, and only an address is taken from it.
        let (function, mut found) = unsafe {
            let library = libloading::Library::new(path).ok()?;
            let function = *library.get::<*const c_void>("LLVMGetVersion").ok()?;
            let mut search = (function.addr(), Images::new());
            libc::dl_iterate_phdr(Some(add), (&raw mut search).cast());
            search
        };
        let image = found.pop()?;
        image.segment(libc::PT_LOAD, function).map(|code| (image, code))
    }

    /// The addresses of the segment of this `kind` that holds `address`.
    fn segment(&self, kind: u32, address: usize) -> Option<Range<usize>> {
        self.segments_of(kind).find(|range| range.contains(&address))
    }

    fn segments_of(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().filter(move |it| it.p_type == kind).map(|segment| {
            let start = self.base + segment.p_vaddr as usize;
            start..start + segment.p_memsz as usize
        })
    }

    /// A value of the dynamic section, or 0. The loader has made the addresses there absolute.
    fn dynamic(&self, tag: usize) -> usize {
        let Some(section) = self.segments_of(libc::PT_DYNAMIC).next() else { return 0 };
        // SAFETY: the section is loaded, and consists of such pairs.
        let entries: &[[usize; 2]] = unsafe { slice_at(section.start, section.len()) };
        entries.iter().find(|entry| entry[0] == tag).map_or(0, |entry| entry[1])
    }

    /// Has the library call `replacement` wherever it would call its import `name`.
    ///
    /// # Safety
    ///
    /// `replacement` can stand in for that function until the process ends.
    unsafe fn redirect(&self, name: &CStr, replacement: usize) {
        let [symbols, names] = [DT_SYMTAB, DT_STRTAB].map(|tag| self.dynamic(tag));
        // SAFETY: the tables are those that the loader has used, and a slot holds one address.
        unsafe {
            let calls: &[Elf64_Rela] = slice_at(self.dynamic(DT_JMPREL), self.dynamic(DT_PLTRELSZ));
            let others: &[Elf64_Rela] = slice_at(self.dynamic(DT_RELA), self.dynamic(DT_RELASZ));
            // The first of these name no symbol, and there are hundreds of thousands.
            for relocation in calls.iter().chain(others.iter().skip(self.dynamic(DT_RELACOUNT))) {
                let (number, kind) = (relocation.r_info >> 32, relocation.r_info & 0xffff_ffff);
                let symbol = &*(symbols as *const Elf64_Sym).add(number as usize);
                if IMPORTS.contains(&kind)
                    && CStr::from_ptr((names + symbol.st_name as usize) as *const c_char) == name
                {
                    self.write(self.base + relocation.r_offset as usize, replacement);
                }
            }
        }
    }

    /// # Safety
    ///
    /// `slot` is an entry of the library's table of addresses.
    unsafe fn write(&self, slot: usize, value: usize) {
        // SAFETY: this only reads a setting.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let start = slot & !(page_bytes - 1);
        // The loader has made whole pages of this segment read-only.
        let is_sealed =
            self.segment(libc::PT_GNU_RELRO, slot).is_some_and(|it| start + page_bytes <= it.end);
        // SAFETY: the page holds only data, and gets its protection back.
        unsafe {
            let protect = |access| libc::mprotect(start as *mut c_void, page_bytes, access) == 0;
            if !is_sealed || protect(libc::PROT_READ | libc::PROT_WRITE) {
                (slot as *mut usize).write_volatile(value);
            }
            _ = is_sealed && protect(libc::PROT_READ);
        }
    }
}

/// # Safety
///
/// `address` is 0, or that many `bytes` there hold `T`s for as long as the process runs.
unsafe fn slice_at<T>(address: usize, bytes: usize) -> &'static [T] {
    if address == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(address as *const T, bytes / size_of::<T>()) }
}
