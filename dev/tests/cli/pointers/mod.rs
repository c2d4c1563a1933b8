//! Pointers that cannot be traced to one array. The oracle is the same source, built for the host.

mod code;

use std::process::Command;

use tc::{CpuOptions, Device, Grid, Module, Options, Tier};
use tc_ir::{Code, GpuLanguage};
use tc_testing::compilers::{self, DriverArgument, DriverProgram};

use crate::support::{Sandbox, assert_contains};

const EVERYWHERE: &str = include_str!("everywhere.cu");
const IN_BUFFERS: &str = include_str!("in_buffers.cu");
const THREADS: usize = 32;
const LENGTH: usize = 64;

#[must_use]
pub fn require_clang() -> bool {
    tc_testing::require("clang-22", Command::new("clang-22").arg("--version").output().is_ok())
}

fn inputs() -> [Vec<i32>; 2] {
    let mut random = fastrand::Rng::with_seed(5);
    [(); 2].map(|()| Vec::from_iter((0..LENGTH).map(|_| random.i32(0..1000))))
}

pub fn kernels(source: &str) -> Vec<&str> {
    source.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next()).collect()
}

/// The `out` of each of `kernels` in CUDA `source`.
pub fn on_host(source: &str, kernels: &[&str]) -> Vec<Vec<i32>> {
    let [a, b] = inputs().map(|numbers| format!("{numbers:?}").replace(['[', ']'], ""));
    let size = format!("{{{THREADS}, 1, 1}}");
    let launch = |kernel| {
        format!(
            "memset(out_, 0, sizeof out_);
             mock::launch({size}, {size}, [] {{ {kernel}(a_, b_, out_); }}, 1);
             write(1, out_, sizeof out_);"
        )
    };
    // The mock has a macro called `asm`, so the library's headers come first.
    let headers = source.lines().filter(|line| line.starts_with("#include"));
    let source = format!(
        "{}\n#include <string.h>\n#include <harness>\n{}
         alignas(16) int a_[] = {{{a}}}, b_[] = {{{b}}}, out_[{LENGTH}];
         int main() {{ alarm(60); {} }}",
        Vec::from_iter(headers).join("\n"),
        compilers::for_host(GpuLanguage::Cuda, source),
        String::from_iter(kernels.iter().map(launch)),
    );
    let sandbox = Sandbox::new();
    let flags = [
        "-std=c++17",
        "-Wno-shadow",
        "-D__align__(n)=__attribute__((aligned(n)))",
        "-omain",
        "-lstdc++",
        "-lm",
    ];
    compilers::clang(&sandbox.path("."), &source, &flags).unwrap_or_else(|log| panic!("{log}"));
    let output = Command::new(sandbox.path("main")).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    output.stdout.chunks(4 * LENGTH).map(bytemuck::pod_collect_to_vec).collect()
}

pub fn run(
    device: &Device,
    module: &Module,
    name: &str,
    options: &Options,
) -> tc::Result<Vec<i32>> {
    let ([mut a, mut b], mut out) = (inputs(), vec![0; LENGTH]);
    let kernel = device.compile_with(module, name, options)?;
    let grid = Grid::from(THREADS).group(THREADS);
    // SAFETY: the host has run the same code on arrays of these sizes, or else it is checked.
    unsafe { kernel.launch_unchecked(grid, (&mut a[..], &mut b[..], &mut out[..])) }?;
    Ok(out)
}

pub fn checked() -> Options {
    Options::new().check_pointers(true)
}

pub fn cpu(tier: Tier) -> Device {
    Device::cpu_with(&CpuOptions::new().tier(tier).threads(1)).unwrap()
}

/// Runs all the kernels of `source` in each of the `ways`.
pub fn assert_all_agree(source: &str, ways: &[(Device, Options)]) {
    let names = kernels(source);
    let (expected, mut faults) = (on_host(source, &names), Vec::new());
    let mut module = Module::from_source("k.cu", source).unwrap();
    for (number, (device, options)) in ways.iter().enumerate() {
        // Its variables have to start afresh.
        if number > 0 && source == IN_BUFFERS {
            module = Module::from_source("k.cu", source).unwrap();
        }
        for (name, expected) in names.iter().zip(&expected) {
            let found = run(device, &module, name, options).map_err(|error| error.to_string());
            if found.as_ref() != Ok(expected) {
                let device = device.info().name();
                faults.push(format!(
                    "{name} in way {number}, on {device}: {found:?}\nnot {expected:?}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Those that a machine with a GPU has chosen to test.
pub fn cuda_devices() -> impl Iterator<Item = Device> {
    let names = tc_testing::chosen_devices().into_iter().flatten();
    names.filter(|name| name.starts_with("cuda")).map(|name| Device::open(&name).unwrap())
}

pub fn ways_with_flat_addresses() -> Vec<(Device, Options)> {
    let interp = Device::open("interp").unwrap();
    let mut ways = vec![
        (interp.clone(), checked()),
        (interp, Options::new().optimize(false)),
        (cpu(Tier::Baseline), checked()),
        (cpu(Tier::Baseline), Options::new()),
        (cpu(Tier::Optimized), Options::new()),
    ];
    ways.extend(cuda_devices().flat_map(|it| [(it.clone(), checked()), (it, Options::new())]));
    ways
}

#[test]
fn devices_with_flat_addresses_follow_every_pointer() {
    if require_clang() {
        assert_all_agree(EVERYWHERE, &ways_with_flat_addresses());
        assert_all_agree(IN_BUFFERS, &ways_with_flat_addresses());
    }
}

#[test]
fn opencl_follows_those_that_stay_in_the_launch() {
    if !require_clang() || !compilers::require_compiler(GpuLanguage::OpenCl) {
        return;
    }
    let device = Device::open("opencl").unwrap();
    assert_all_agree(EVERYWHERE, &[(device.clone(), Options::new())]);
    let module = Module::from_source("k.cu", IN_BUFFERS).unwrap();
    let error = run(&device, &module, "chains", &checked()).unwrap_err();
    assert_eq!(error.code(), Code::UntraceablePointer.id(), "{error}");
}

#[test]
fn opencl_c_agrees_with_its_driver() {
    if !require_clang() || !compilers::require_compiler(GpuLanguage::OpenCl) {
        return;
    }
    let source = include_str!("spaces.cl");
    let program = DriverProgram::build(source, "");
    let module = Module::from_source("k.cl", source).unwrap();
    let devices = ["cpu", "interp", "opencl"].map(|name| Device::open(name).unwrap());
    for name in kernels(source) {
        let [a, b] = inputs();
        let buffer =
            |numbers: Vec<i32>| DriverArgument::Buffer(bytemuck::cast_slice(&numbers).into());
        let mut arguments = [a, b, vec![0; LENGTH]].map(buffer);
        program.run(name, [[THREADS, 1]; 2], &mut arguments);
        let DriverArgument::Buffer(bytes) = &arguments[2] else { unreachable!("it is a buffer") };
        let expected: Vec<i32> = bytemuck::pod_collect_to_vec(bytes);
        for device in &devices {
            assert_eq!(
                run(device, &module, name, &checked()).unwrap(),
                expected,
                "{name} on {device:?}"
            );
        }
    }
}

/// Has the compiler of `language` judge all the kernels of `file`.
pub fn assert_builds(sandbox: &Sandbox, file: &str, language: GpuLanguage) {
    if compilers::require_compiler(language) {
        let target = format!("{language:?}").to_lowercase();
        let source = sandbox.succeeds(&format!("emit --target {target} {file}"));
        compilers::build(language, &source).unwrap_or_else(|log| panic!("{log}\n{source}"));
    }
}

#[test]
fn printed_source_follows_them_too() {
    if !require_clang() {
        return;
    }
    let sandbox = &Sandbox::new();
    sandbox.write("everywhere.cu", EVERYWHERE);
    sandbox.write("everywhere.tcir", sandbox.succeeds("emit --target ir everywhere.cu"));
    sandbox.write("in_buffers.cu", IN_BUFFERS);
    for (file, source) in [("everywhere.tcir", EVERYWHERE), ("in_buffers.cu", IN_BUFFERS)] {
        let (printed, names) =
            (sandbox.succeeds(&format!("emit --target cuda {file}")), kernels(source));
        assert_eq!(on_host(&printed, &names), on_host(source, &names), "{file}");
        assert_builds(sandbox, file, GpuLanguage::Cuda);
        assert_builds(sandbox, file, GpuLanguage::Hip);
    }
    assert_builds(sandbox, "everywhere.tcir", GpuLanguage::Metal);
    let said =
        sandbox.refuses("emit --target metal in_buffers.cu stores", Code::UntraceablePointer);
    assert_contains(&said, &["in_buffers.cu:", "hint: keep an index"]);
}

#[test]
fn a_checked_access_lies_in_some_array_whatever_its_pointer() {
    if !require_clang() {
        return;
    }
    let source = "
#define KERNEL(name) __global__ void name(const int *a, const int *b, int *out)
#define T ((int)threadIdx.x)
__device__ int *kept[32];
__constant__ int limits[2] = {1, 2};
KERNEL(past_a_choice) { int own[2] = {T, 1}; out[T] = (a[T] > 500 ? a : own)[2]; }
KERNEL(past_a_stored_one) { int *rows[2] = {out, out + 40}; rows[a[T] & 1][T] = 1; }
KERNEL(null_in_a_list) { const int *rows[3] = {a, b, nullptr}; out[T] = *rows[T % 3]; }
KERNEL(null_variable) { out[T] = *kept[T]; }
KERNEL(past_a_kept_one) { kept[T] = out + 33; __syncthreads(); kept[31 - T][T] = 1; }
KERNEL(misaligned) { kept[T] = (int *)((char *)out + 2); __syncthreads(); kept[31 - T][T] = 1; }
KERNEL(from_a_number) { out[T] = *(int *)(4096ul * a[T]); }
KERNEL(far_from_its_root) { size_t words[2] = {(size_t)a, (size_t)b}; out[T] = *(int *)(words[T & 1] + (1ul << 38)); }
KERNEL(into_a_constant) { int *rows[2] = {out, limits}; *rows[T == 5] = 1; }";
    let module = Module::from_source("k.cu", source).unwrap();
    for name in kernels(source) {
        for device in [cpu(Tier::Baseline), Device::open("interp").unwrap()] {
            let error = run(&device, &module, name, &checked()).expect_err(name);
            assert!(error.code().starts_with("TC-E50"), "{name}: {error}");
            assert_contains(&error.to_string(), &["k.cu:"]);
        }
    }
}

#[test]
fn a_pointer_in_a_buffer_holds_in_the_next_launch() {
    if !require_clang() {
        return;
    }
    let source = "
        __global__ void point(int *even, int *odd, int **table) {
            table[threadIdx.x] = (threadIdx.x & 1 ? odd : even) + 3 - threadIdx.x / 2;
        }
        __global__ void follow(int *const *table, int *odd, int *even) {
            *table[threadIdx.x] = 10 + threadIdx.x;
        }";
    let module = Module::from_source("k.cu", source).unwrap();
    for device in [cpu(Tier::Baseline), cpu(Tier::Optimized), Device::open("interp").unwrap()] {
        let [point, follow] =
            ["point", "follow"].map(|name| device.compile_with(&module, name, &checked()).unwrap());
        let [mut even, mut odd, mut spare] = [(); 3].map(|()| device.zeros::<i32>(4).unwrap());
        let mut table = device.zeros::<u64>(8).unwrap();
        let grid = Grid::from(8).group(8);
        point.launch(grid, (&mut even, &mut odd, &mut table)).unwrap();
        follow.launch(grid, (&mut table, &mut odd, &mut even)).unwrap();
        let found = [&even, &odd].map(|buffer| buffer.to_vec().unwrap());
        assert_eq!(found, [[16, 14, 12, 10], [17, 15, 13, 11]]);
        let error = follow.launch(grid, (&mut table, &mut odd, &mut spare)).unwrap_err();
        assert_contains(&error.to_string(), &["TC-E50", "k.cu:6"]);
    }
}

#[test]
fn stored_pointers_compare_as_their_addresses_do() {
    if !require_clang() {
        return;
    }
    let source = "
        __global__ void k(const int *a, const int *b, const int *absent, int *out) {
            const int *rows[3] = {a + 2, b, absent}, *mine = rows[threadIdx.x];
            out[threadIdx.x] = mine == nullptr ? -1 : 10 * (mine == b) + (int)(mine - a);
        }";
    let module = Module::from_source("k.cu", source).unwrap();
    for device in [cpu(Tier::Baseline), Device::open("interp").unwrap()] {
        let kernel = device.compile_with(&module, "k", &checked()).unwrap();
        let (all, mut out) = (device.zeros::<i32>(8).unwrap(), [0; 3]);
        let (a, b) = (all.view(1..).unwrap(), all.view(3..).unwrap());
        kernel.launch(Grid::from(3).group(3), (a, b, &[0; 0][..], &mut out)).unwrap();
        assert_eq!(out, [12, 12, -1], "{device:?}");
    }
}

#[test]
fn the_command_starts_a_variable_with_its_pointers() {
    if !require_clang() {
        return;
    }
    let sandbox = Sandbox::new();
    let source = "__device__ int table[4] = {1, 2, 3, 4};
        __device__ int *second = table + 1;
        __global__ void k(int *out) { out[threadIdx.x] = second ? second[threadIdx.x] : -1; }";
    sandbox.write("k.cu", source);
    for device in ["cpu", "interp"] {
        sandbox
            .succeeds(&format!("run k.cu --device {device} --global 3 --out {device} -- zeros:3"));
        assert_eq!(sandbox.read_npy::<i32>(&format!("{device}/arg0.npy")), [2, 3, 4]);
    }
}
