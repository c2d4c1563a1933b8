//! Functions that are not inlined, and calls through pointers. The oracles are the host's compiler
//! and the JVM.

use std::process::Command;

use tc::{Device, Module, Options, Tier};
use tc_ir::{Code, GpuLanguage};
use tc_testing::{compilers, jvm};

use crate::pointers::{
    assert_all_agree, assert_builds, checked, cpu, cuda_devices, kernels, on_host, require_clang,
    run, ways_with_flat_addresses,
};
use crate::support::{Sandbox, assert_contains, in_repository};

const RECURSIVE: &str = include_str!("recursive.cu");
const EVERYWHERE: &str = include_str!("everywhere.cu");

#[test]
fn devices_with_a_stack_make_every_call() {
    if require_clang() {
        assert_all_agree(RECURSIVE, &ways_with_flat_addresses());
        assert_all_agree(EVERYWHERE, &ways_with_flat_addresses());
    }
}

#[test]
fn opencl_makes_those_that_do_not_recurse() {
    if require_clang() && compilers::require_compiler(GpuLanguage::OpenCl) {
        let device = Device::open("opencl").unwrap();
        assert_all_agree(EVERYWHERE, &[(device.clone(), checked())]);
        let module = Module::from_source("k.cu", RECURSIVE).unwrap();
        let error = run(&device, &module, "recursion", &Options::new()).unwrap_err();
        assert_eq!(error.code(), Code::Recursion.id(), "{error}");
    }
}

#[test]
fn printed_source_defines_functions_under_their_own_names() {
    if !require_clang() {
        return;
    }
    let sandbox = &Sandbox::new();
    for (source, defined) in [(RECURSIVE, "int fib(int n) {"), (EVERYWHERE, "int stir(int x, ")] {
        sandbox.write("k.cu", source);
        sandbox.write("k.tcir", sandbox.succeeds("emit --target ir k.cu"));
        let (printed, names) = (sandbox.succeeds("emit --target cuda k.tcir"), kernels(source));
        assert_contains(&printed, &[defined]);
        assert_eq!(on_host(&printed, &names), on_host(source, &names));
        assert_builds(sandbox, "--checked k.tcir", GpuLanguage::Cuda);
        assert_builds(sandbox, "k.tcir", GpuLanguage::Hip);
    }
    assert_builds(sandbox, "k.tcir", GpuLanguage::Metal);
}

/// A kernel that calls a function of 200 lines from `sites` places, each with a struct of its own.
fn with_many_calls(sites: usize) -> String {
    let line = |n| format!("x = (x ^ x >> {}) * {}u + s.key;\n", n % 13 + 3, 2 * n + 1);
    let call = |n| format!("State s{n} = {{x ^ {n}}}; x = stir(x, s{n}); x += s{n}.key;\n");
    format!(
        "struct State {{ unsigned key; }};
         __device__ unsigned stir(unsigned x, State &s) {{ {} s.key = x >> 7; return x; }}
         __global__ void k(unsigned *a) {{ unsigned x = a[threadIdx.x]; {} a[threadIdx.x] = x; }}",
        String::from_iter((0..200).map(line)),
        String::from_iter((0..sites).map(call)),
    )
}

#[test]
fn code_grows_with_a_large_function_plus_its_calls() {
    if !require_clang() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", with_many_calls(500));
    let printed = sandbox.succeeds("emit --target opencl k.cu");
    assert_eq!(printed.matches("stir(").count(), 502);
    assert!(printed.len() < 200 * (200 + 3 * 500), "{} bytes", printed.len());
    let listing = sandbox.tc("emit --target x86-64 --cpu avx2 --stats k.cu");
    assert_contains(&listing.stderr, &["vectorised k"]);
    assert!(listing.stdout.lines().count() < 100 * (200 + 500), "{}", listing.stdout.len());
}

#[test]
fn so_does_that_of_a_rust_kernel() {
    let line = |n| {
        format!("x = (x ^ x >> {}).wrapping_mul({}) ^ keys[{}];\n", n % 13 + 3, 2 * n + 1, n % 4)
    };
    let stir =
        |x: u32| (0..200).fold(x, |x, n| (x ^ x >> (n % 13 + 3)).wrapping_mul(2 * n + 1) ^ (n % 4));
    let source = format!(
        "fn stir(mut x: u32, keys: &[u32]) -> u32 {{ {} x }}
         #[tc::kernel] fn k(keys: &[u32], a: &tc::gpu::View<u32>) {{
             let own = &a[tc::gpu::global_id(0)]; let mut x = own.get(); {} own.set(x); }}",
        String::from_iter((0..200).map(line)),
        "x = stir(x, keys);\n".repeat(100),
    );
    let sandbox = Sandbox::new();
    sandbox.write("k.rs", source);
    assert_eq!(sandbox.succeeds("emit --target cuda k.rs").matches("stir(").count(), 102);
    for (name, length) in [("keys.npy", 4), ("a.npy", 20u32)] {
        let numbers = Vec::from_iter(0..length);
        sandbox.write_npy(name, "<u4", &format!("({length},)"), bytemuck::cast_slice(&numbers));
    }
    sandbox.succeeds("run k.rs --device cpu --global 20 --out out -- keys.npy a.npy");
    let expected = Vec::from_iter((0..20).map(|x| (0..100).fold(x, |x, _| stir(x))));
    assert_eq!(sandbox.read_npy::<u32>("out/arg1.npy"), expected);
}

#[test]
fn a_failure_in_a_function_names_its_line_and_its_item() {
    if !require_clang() {
        return;
    }
    let source = format!(
        "{EVERYWHERE}\n#line 1
__device__ int fetch(const int *from, int at, unsigned x) {{ TIMES_32(x = (x ^ x >> 9) * 77 + 1;)
    return x + from[at]; }}
KERNEL(stray) {{ TIMES_32(out[T] = fetch(in, T == 21 ? 70 : T, out[T]);) }}
__device__ int endless(int n) {{ return n < 0 ? 0 : 3 ^ endless(n | 1) * n; }}
KERNEL(too_deep) {{ out[T] = endless(in[T]); }}
__device__ void handing(int n, int *to) {{ int own = 0; if (n) handing(n - 1, &own); *to = own + 1; }}
KERNEL(too_many_variables) {{ handing(5000 + in[T], &out[T]); }}
KERNEL(no_function) {{ out[T] = ((Step)(size_t)(in[T] | 1))(1); }}"
    );
    let module = Module::from_source("k.cu", &source).unwrap();
    let mut devices = vec![cpu(Tier::Baseline), cpu(Tier::Optimized)];
    devices.extend(cuda_devices());
    for (position, device) in devices.iter().enumerate() {
        // A GPU may run out of stack before it runs out of variables.
        let no_room = if position < 2 { "recurses over 4096 deep" } else { " deep" };
        let failures = [
            ("too_deep", ["the recursion is too deep", "k.cu:4"]),
            ("too_many_variables", [no_room, "k.cu:6"]),
            ("no_function", ["leads to no function", "k.cu:8"]),
        ];
        for (name, words) in failures {
            assert_contains(
                &run(device, &module, name, &checked()).unwrap_err().to_string(),
                &words,
            );
        }
    }
    if compilers::require_compiler(GpuLanguage::OpenCl) {
        devices.push(Device::open("opencl").unwrap());
    }
    for device in &devices {
        let error = run(device, &module, "stray", &checked()).unwrap_err().to_string();
        assert_contains(
            &error,
            &["index 70 is out of bounds for length 64", "(21, 0, 0)", "k.cu:2"],
        );
    }
}

#[test]
fn recursion_cannot_meet_other_items() {
    if require_clang() {
        let sandbox = Sandbox::new();
        let source =
            "__device__ void sum(int *a, int n) { if (threadIdx.x < n) a[threadIdx.x] += a[n];
            __syncthreads(); if (n > 1) sum(a, n / 2); }
            __global__ void k(int *a) { sum(a, blockDim.x); }";
        sandbox.write("k.cu", source);
        let said = sandbox.refuses("emit --target cuda k.cu", Code::Recursion);
        assert_contains(&said, &["meets other work-items", "k.cu:2"]);
    }
}

#[test]
fn java_methods_agree_with_the_jvm() {
    let Some((javac, java)) = jvm::tool("javac").zip(jvm::tool("java")) else { return };
    let (sandbox, api) = (Sandbox::new(), in_repository("java/classes"));
    sandbox.write("Calls.java", include_str!("Calls.java"));
    let tool = |program| {
        let mut command = Command::new(program);
        command.current_dir(sandbox.path(".")).arg("-cp").arg(format!(".:{}", api.display()));
        command
    };
    assert!(tool(&javac).args(["-g", "Calls.java"]).status().unwrap().success());
    let module = Module::from_class_path(sandbox.path("."), "Calls").unwrap();
    for name in ["inParallelLoop", "betweenLoops", "withOwnArray", "large"] {
        let expected = tool(&java).args(["Calls", name]).output().unwrap().stdout;
        let mut devices = vec![cpu(Tier::Baseline), Device::open("interp").unwrap()];
        devices.extend(cuda_devices());
        if name == "large" && compilers::require_compiler(GpuLanguage::OpenCl) {
            devices.push(Device::open("opencl").unwrap());
        }
        for device in devices {
            let mut a = Vec::from_iter(0..32);
            device.compile(&module, name).unwrap().launch((), (&mut a[..],)).unwrap();
            assert_eq!(format!("{a:?}\n").as_bytes(), expected, "{name} on {device:?}");
        }
        assert_builds(&sandbox, &format!("--checked --cp . Calls {name}"), GpuLanguage::Cuda);
    }
}
