//! Kernels in OpenCL C, CUDA and C. The oracle for OpenCL C is a driver that runs the same source.

mod builtins;
mod cache;
mod clangs;
mod environment;
mod lanes;
mod languages;
mod library;
mod macros;
mod orders;
mod sanitizer;
mod small_floats;
mod suite;
mod threads;
mod traps;
mod vectors;
mod warps;

use std::process::Command;

use tc_ir::GpuLanguage;
use tc_testing::compilers::{self, DriverArgument};

use crate::support::{Sandbox, in_repository};

/// An argument as the command and as a driver take it.
#[derive(Clone)]
struct Argument {
    /// The word itself, or NumPy's type for a buffer.
    text: String,
    raw: DriverArgument,
}

fn int(value: i32) -> Argument {
    Argument { text: value.to_string(), raw: DriverArgument::Value(value.to_le_bytes().into()) }
}

fn float(value: f32) -> Argument {
    Argument { text: value.to_string(), raw: DriverArgument::Value(value.to_le_bytes().into()) }
}

fn local(bytes: usize) -> Argument {
    Argument { text: format!("local:{bytes}"), raw: DriverArgument::Local(bytes) }
}

/// `descr` is NumPy's type, such as `<u4`.
fn buffer(descr: &str, bits: impl IntoIterator<Item = u64>) -> Argument {
    let bytes = bits.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(width(descr)));
    Argument { text: descr.to_owned(), raw: DriverArgument::Buffer(bytes.collect()) }
}

fn floats(count: usize, seed: u64) -> Argument {
    let mut random = fastrand::Rng::with_seed(seed);
    buffer("<f4", (0..count).map(|_| (1.0 + random.f32()).to_bits().into()))
}

fn integers(descr: &str, count: usize, below: u64) -> Argument {
    let mut random = fastrand::Rng::with_seed(below);
    buffer(descr, (0..count).map(|_| random.u64(..below)))
}

fn width(descr: &str) -> usize {
    descr[2..].parse().unwrap()
}

impl Argument {
    fn bits(&self) -> Vec<u64> {
        let DriverArgument::Buffer(bytes) = &self.raw else { return Vec::new() };
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks(width(&self.text)).map(word).collect()
    }
}

#[must_use]
fn require_clang() -> bool {
    tc_testing::require("clang-22", Command::new("clang-22").arg("--version").output().is_ok())
}

fn devices() -> impl Iterator<Item = String> {
    let usual = || {
        let opencl = compilers::require_compiler(GpuLanguage::OpenCl).then_some("opencl");
        ["interp", "cpu"].into_iter().chain(opencl).map(str::to_owned).collect()
    };
    tc_testing::chosen_devices().unwrap_or_else(usual).into_iter()
}

/// One launch of a kernel in a file of a sandbox.
struct Run<'a> {
    sandbox: &'a Sandbox,
    kernel: &'a str,
    sizes: [[usize; 2]; 2],
    arguments: Vec<Argument>,
}

impl Run<'_> {
    fn on_driver(&self, source: &str) -> Vec<Argument> {
        let mut raw: Vec<_> = self.arguments.iter().map(|it| it.raw.clone()).collect();
        compilers::DriverProgram::build(source, "").run(self.kernel, self.sizes, &mut raw);
        self.arguments.iter().zip(raw).map(|(old, raw)| Argument { raw, ..old.clone() }).collect()
    }

    /// The arguments afterwards, and what the command said.
    fn on_tc(&self, file: &str, options: &str) -> (Vec<Argument>, String) {
        let [[x, y], [width, height]] = self.sizes;
        let mut line = format!(
            "run {file} {} --global {x},{y} --local {width},{height} {options} --out out --",
            self.kernel
        );
        for (position, argument) in self.arguments.iter().enumerate() {
            let DriverArgument::Buffer(bytes) = &argument.raw else {
                line += &format!(" {}", argument.text);
                continue;
            };
            let shape = format!("({},)", argument.bits().len());
            self.sandbox.write_npy(&format!("{position}.npy"), &argument.text, &shape, bytes);
            line += &format!(" {position}.npy");
        }
        let finished = self.sandbox.tc(&line);
        assert_eq!(finished.status, Some(0), "tc {line}\n{}", finished.stderr);
        let mut after = self.arguments.clone();
        for (position, argument) in after.iter_mut().enumerate() {
            if let DriverArgument::Buffer(bytes) = &mut argument.raw {
                let file =
                    std::fs::read(self.sandbox.path(&format!("out/arg{position}.npy"))).unwrap();
                *bytes = file[file.len() - bytes.len()..].to_vec();
            }
        }
        (after, finished.stderr)
    }
}

/// Compiles OpenCL C as an optimising build would, to `optimised.bc`.
fn optimise(sandbox: &Sandbox, file: &str) {
    let flags = "-x cl -cl-std=CL1.2 -target spir64 -O2 -emit-llvm -c -o optimised.bc".split(' ');
    let mut clang = Command::new("clang-22");
    assert!(clang.args(flags).arg(file).current_dir(sandbox.path(".")).status().unwrap().success());
}

/// Copies a file of the repository into the sandbox, and gives its name there.
fn copy<'p>(sandbox: &Sandbox, path: &'p str) -> &'p str {
    let name = path.rsplit('/').next().unwrap();
    sandbox.write(name, std::fs::read(in_repository(path)).unwrap());
    name
}

/// Integers are equal, and floats close.
#[track_caller]
fn assert_agree(found: &[Argument], expected: &[Argument], what: &str) {
    for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
        for (index, (a, b)) in found.bits().into_iter().zip(expected.bits()).enumerate() {
            let [x, y] = [a, b].map(|bits| f32::from_bits(bits as u32));
            let is_close = found.text == "<f4" && (x - y).abs() <= 1e-4 * (y.abs() + 0.1);
            assert!(
                a == b || is_close,
                "{what}: argument {position}[{index}] is {a:#x} ({x:?}), not {b:#x} ({y:?})"
            );
        }
    }
}

/// Emits every kernel of `file` in each of `languages`, and has its compiler judge the result.
fn assert_emits(sandbox: &Sandbox, file: &str, languages: &[GpuLanguage]) {
    for &language in languages.iter().filter(|&&it| compilers::require_compiler(it)) {
        let source = sandbox
            .succeeds(&format!("emit --target {} {file}", format!("{language:?}").to_lowercase()));
        compilers::build(language, &source).unwrap_or_else(|log| panic!("{log}\n{source}"));
    }
}
