//! The JDK: one JVM that runs every case, and `javac` for other builds of the same kernels.

use std::env;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use tc_ir::Code;
use tempfile::TempDir;

use crate::cases::{Case, Value};
use crate::kernel::{self, CLASSES, JAVA, Kernel};
use crate::outcome::{Fault, Outcome};

/// A program of the JDK that the variable `home` names, if it is set.
pub fn tool_in(home: &str, name: &str) -> Option<PathBuf> {
    env::var_os(home).map(|home| Path::new(&home).join("bin").join(name))
}

/// A program of the default JDK, if there is one.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = tool_in("JAVA_HOME", name).unwrap_or_else(|| name.into());
    Command::new(&path).arg("--version").output().is_ok_and(|o| o.status.success()).then_some(path)
}

/// Compiles the kernels and all that they use into a new folder, with `javac` or `ecj`.
pub fn compile(javac: &Path, options: &[&str]) -> TempDir {
    let classes = TempDir::new().unwrap();
    let roots = ["api", "examples"].map(|root| Path::new(JAVA).join(root));
    let status = Command::new(javac)
        .args(options)
        .args(["-encoding", "UTF-8", "-sourcepath"])
        .arg(env::join_paths(roots).unwrap())
        .arg("-d")
        .arg(classes.path())
        .args(kernel::sources())
        .status();
    assert!(status.is_ok_and(|status| status.success()), "{} failed", javac.display());
    classes
}

/// A running `harness.Oracle`, whose source describes the protocol.
pub struct Jvm {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Jvm {
    pub fn start(java: &Path) -> Jvm {
        let mut process = Command::new(java)
            // The first keeps each exception's message and line; the others make start-up cheap.
            .args(["-XX:-OmitStackTraceInFastThrow", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
            .args(["-cp", CLASSES, "harness.Oracle"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("java starts");
        Jvm { replies: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn run(&mut self, kernel: &Kernel, case: &Case) -> Outcome {
        self.request(kernel, case).and_then(|()| self.reply(case)).expect("the JVM answers")
    }

    fn request(&mut self, kernel: &Kernel, case: &Case) -> io::Result<()> {
        let mut pipe = BufWriter::new(self.process.stdin.as_mut().unwrap());
        write_counted(&mut pipe, kernel.qualified_class().as_bytes())?;
        write_counted(&mut pipe, kernel.method.as_bytes())?;
        for size in [case.launch.global, case.launch.local].as_flattened() {
            pipe.write_all(&size.to_be_bytes())?;
        }
        for input in &case.inputs {
            match &input.value {
                Value::Scalar(bits) => {
                    write_counted(&mut pipe, &bits.to_le_bytes()[..input.element.bytes()])?
                }
                Value::Array(bytes) => write_counted(&mut pipe, bytes)?,
                Value::Same => pipe.write_all(&(-1i32).to_be_bytes())?,
            }
        }
        pipe.flush()
    }

    fn reply(&mut self, case: &Case) -> io::Result<Outcome> {
        let thrown = String::from_utf8_lossy(&self.read_counted()?).into_owned();
        if thrown.is_empty() {
            return Ok(Ok(case.arrays().map(|_| self.read_counted()).collect::<Result<_, _>>()?));
        }
        let code = if thrown.contains("IndexOutOfBoundsException") {
            Code::IndexOutOfBounds
        } else if thrown.ends_with("/ by zero") {
            Code::DivisionByZero
        } else {
            Code::CheckFailed
        };
        Ok(Err(Fault { code, message: thrown, line: Some(self.read_number()?) }))
    }

    fn read_number(&mut self) -> io::Result<u32> {
        let mut bytes = [0; 4];
        self.replies.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes))
    }

    fn read_counted(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.read_number()? as usize];
        self.replies.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

fn write_counted(pipe: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    pipe.write_all(&(bytes.len() as u32).to_be_bytes())?;
    pipe.write_all(bytes)
}
