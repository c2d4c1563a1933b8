//! CUDA C++ to something that the driver loads.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys::{self, nvrtcProgram};
use tc_ir::{Code, Diagnostic, Result};

use crate::gpu;

/// The installed library.
struct Library {
    version: (i32, i32),
    architectures: Vec<i32>,
}

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading NVRTC has no preconditions. cudarc would panic at a missing library or
    // function, so both are tested; this one came with 11.2, after all the others. Each call then
    // writes numbers, the last as many as the one before it said.
    unsafe {
        sys::is_culib_present().then_some(())?;
        sys::culib().get::<*const ()>(b"nvrtcGetSupportedArchs\0").ok()?;
        let (mut version, mut count) = ((0, 0), 0);
        sys::nvrtcVersion(&mut version.0, &mut version.1).result().ok()?;
        sys::nvrtcGetNumSupportedArchs(&mut count).result().ok()?;
        let mut architectures = vec![0; count as usize];
        sys::nvrtcGetSupportedArchs(architectures.as_mut_ptr()).result().ok()?;
        Some(Library { version, architectures })
    }
});

/// NVRTC, set up for one device.
pub(super) struct Compiler {
    version: (i32, i32),
    options: [String; 3],
    /// A cubin is preferred, since a driver refuses the PTX of an NVRTC that is newer than itself.
    /// PTX serves a device that is newer than NVRTC.
    makes_cubin: bool,
}

impl Compiler {
    pub fn new(architecture: i32) -> Result<Self> {
        let missing = |message| Diagnostic::new(Code::NoDriverCompiler, message);
        let Library { version, architectures } = LIBRARY.as_ref().ok_or_else(|| {
            missing("the cuda device needs NVRTC 11.2 or later, and none was found".to_owned())
        })?;
        let usable = architectures.iter().copied().filter(|&it| it <= architecture).max();
        let usable = usable.ok_or_else(|| {
            let (major, minor) = version;
            missing(format!("NVRTC {major}.{minor} no longer compiles for sm_{architecture}"))
                .with_hint("install an older NVRTC, or use this GPU's opencl device")
        })?;
        let makes_cubin = usable == architecture;
        let target = format!("-arch={}_{usable}", if makes_cubin { "sm" } else { "compute" });
        // Fusing has been decided in the IR.
        let options = [target, "--fmad=false".to_owned(), "-w".to_owned()];
        Ok(Compiler { version: *version, options, makes_cubin })
    }

    pub fn identity(&self) -> String {
        format!("NVRTC {:?} {:?}", self.version, self.options)
    }

    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let text = CString::new(source).expect("the printer escapes NUL");
        let program = Program(result::create_program(&text, Some(c"kernel.cu")).map_err(failed)?);
        // SAFETY: `program` is live, and `text` outlives it.
        unsafe {
            if let Err(error) = result::compile_program(program.0, &self.options) {
                let log = result::get_program_log(program.0).map_err(failed)?;
                let log = String::from_utf8_lossy(bytemuck::cast_slice::<c_char, u8>(&log));
                let compiler = format!("NVRTC ({:?})", error.0);
                return Err(gpu::refused_source(&compiler, log.trim_end_matches('\0'), source));
            }
        }
        let image = if self.makes_cubin { program.cubin() } else { program.ptx() };
        Ok(bytemuck::cast_slice(&image.map_err(failed)?).to_vec())
    }
}

struct Program(nvrtcProgram);

impl Program {
    /// Ends in the NUL that the driver needs.
    fn ptx(&self) -> Result<Vec<c_char>, NvrtcError> {
        // SAFETY: the program is live.
        unsafe { result::get_ptx(self.0) }
    }

    fn cubin(&self) -> Result<Vec<c_char>, NvrtcError> {
        let mut size = 0;
        // SAFETY: the program is live, and the second call writes as much as the first said.
        unsafe {
            sys::nvrtcGetCUBINSize(self.0, &mut size).result()?;
            let mut cubin = vec![0; size];
            sys::nvrtcGetCUBIN(self.0, cubin.as_mut_ptr()).result().map(|()| cubin)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: nothing uses the program after this.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}

fn failed(error: NvrtcError) -> Diagnostic {
    Diagnostic::new(Code::DriverFailed, format!("NVRTC failed: {:?}", error.0))
}
