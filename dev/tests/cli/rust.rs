//! Kernels in Rust through the command, and the mistakes that it and the attribute report.

use std::process::Command;

use tc_ir::Code;

use crate::support::{Finished, Sandbox, assert_contains};

const APP: &str = r#"
use image::open as load;
use tc::gpu::*;
mod shapes;
#[path = "elsewhere/scale.rs"]
mod factors;

#[tc::kernel]
fn areas(sides: &[f32], out: &View<f32>) {
    use shapes::Area as _;
    let load = global_id(0);
    out[load].set(shapes::Square(sides[load]).area());
}

#[cfg(twice)]
#[tc::kernel]
fn double(out: &View<f32>) {
    out[global_id(0)].update(|x| x * factors::SCALE);
}

fn main() -> tc::Result<()> { unsafe { load(tc::Device::best()?) } }
"#;

const SHAPES: &str = "
#![doc = include_str!(\"absent.md\")]
mod square;
pub use self::square::*;
pub trait Area { fn area(&self) -> f32; }
pub trait Drawn { fn area(&self, canvas: image::Canvas); }
";

const SQUARE: &str = "
#[derive(Clone, serde::Serialize)]
pub struct Square(#[serde(skip)] pub f32);
impl super::Area for Square {
    fn area(&self) -> f32 { self.0 * self.0 * crate::factors::SCALE }
}
impl serde::Deserialize for Square {}
";

#[test]
fn a_kernel_takes_what_it_needs_from_its_crate_and_leaves_the_rest() {
    let sandbox = Sandbox::new();
    ["shapes", "elsewhere"].iter().for_each(|it| std::fs::create_dir(sandbox.path(it)).unwrap());
    sandbox.write("main.rs", APP);
    sandbox.write("shapes.rs", SHAPES);
    sandbox.write("shapes/square.rs", SQUARE);
    sandbox.write("elsewhere/scale.rs", "pub const SCALE: f32 = 2.0;");
    sandbox.write_floats("sides.npy", &[1.0, 2.0, 3.0]);
    sandbox.succeeds("run main.rs --global 3 --out out -- sides.npy zeros:3");
    assert_eq!(sandbox.read_npy::<f32>("out/arg1.npy"), [2.0, 8.0, 18.0]);
    let source = sandbox.succeeds("emit --target cuda main.rs -D twice");
    assert_contains(&source, &["void areas(", "void double_(", "// main.rs:12"]);
    assert_eq!(sandbox.succeeds("emit --target cuda main.rs -D twice"), source);
}

#[test]
fn globs_that_lead_everywhere_are_followed_once() {
    let module = |number| {
        let globs: String =
            (1..16).map(|step| format!("pub use crate::m{}::*;", (number + step) % 30)).collect();
        format!("mod m{number} {{ {globs} pub fn f{number}() -> u32 {{ {number} }} }}")
    };
    let kernel = "use m0::*; use half::*; mod half { pub fn half(x: u32) -> u32 { x / 2 } }
                  #[tc::kernel] fn k(y: &tc::gpu::View<u32>) { y[0].set(half(f28())) }";
    let sandbox = Sandbox::new();
    sandbox.write("k.rs", (0..30).map(module).collect::<String>() + kernel);
    assert_eq!(sandbox.succeeds("run k.rs --global 1 -- zeros:1"), "y: u32[1] = [14]\n");
}

#[test]
fn mistakes_are_reported_at_their_line() {
    use Code::*;
    let view = "(y: &tc::gpu::View<u32>)";
    let helpers =
        "static HITS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);";
    let mistakes = [
        ("(y: &mut [u32])", "", BadRustKernel, 2, "`k` takes a `&mut`"),
        ("(y: *mut u32)", "", BadRustKernel, 2, "raw pointer"),
        ("<T>(y: &[T])", "", BadRustKernel, 2, "is generic"),
        ("() -> u32", "1", BadRustKernel, 2, "returns a value"),
        (view, "unsafe { y.get_unchecked(9).set(1) }", BadRustKernel, 3, "`unsafe fn`"),
        (
            view,
            "#[allow(unsafe_code)] unsafe { y.get_unchecked(9).set(1) }",
            BadRustKernel,
            3,
            "`unsafe fn`",
        ),
        (view, "y[0].set(1.5);", SourceRefused, 3, "mismatched types"),
        (view, "y[0].set(rand::random());", SourceRefused, 3, "`rand`"),
        (view, "match y[0].get() { FOREIGN => y[0].set(1), _ => {} }", SourceRefused, 3, "pattern"),
        (view, "y[0].set(vec![1; y.len()][2]);", UnsupportedInKernel, 3, "allocates memory"),
        (view, "println!(\"{}\", y.len());", UnsupportedInKernel, 3, "prints"),
        (view, "y[0].set(std::process::id());", UnsupportedInKernel, 3, "`std::process::id`"),
        (
            view,
            "HITS.store(1, std::sync::atomic::Ordering::Relaxed);",
            UnsupportedInKernel,
            3,
            "`HITS`, a static",
        ),
    ];
    let sandbox = Sandbox::new();
    for (signature, body, code, line, message) in mistakes {
        sandbox.write("k.rs", format!("#[tc::kernel]\nfn k{signature} {{\n{body}\n}}\n{helpers}"));
        assert_contains(&sandbox.refuses("list k.rs", code), &[message, &format!("k.rs:{line}")]);
    }
}

#[test]
fn the_attribute_makes_a_mistake_an_error_of_the_build() {
    let source = "#![forbid(unsafe_code)]
        fn noisy() { println!(); }
        #[tc::kernel]
        fn bad(y: &tc::gpu::View<u32>) {
            y[0].set(1);
            noisy();
        }
        #[tc::kernel]
        fn good(y: &tc::gpu::View<u32>) { y[0].set(1) }
        #[tc::kernel]
        fn invalid(x: &[char]) { _ = x }
        pub fn host(device: &tc::Device, shared: &[u32]) -> tc::Result<()> {
            bad::compile(device)?.launch(1, &mut [0])?;
            good::compile(device)?.launch(1, shared)
        }";
    let sandbox = Sandbox::new();
    sandbox.write("lib.rs", source);
    let built = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let files = built.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_library = |name: &str| name.starts_with("libtc-") && name.ends_with(".rlib");
    let libraries = files.filter(|path| is_library(&path.file_name().unwrap().to_string_lossy()));
    let newest = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args("--edition=2024 --crate-type=lib --emit=metadata --error-format=short".split(' '));
    rustc.arg("-L").arg(built).arg(format!("--extern=tc={}", newest.display()));
    rustc.arg("--out-dir").arg(sandbox.path(".")).arg(sandbox.path("lib.rs"));
    let said = Finished::from(rustc.output().unwrap()).stderr;
    let mut lines: Vec<_> = said
        .lines()
        .filter_map(|it| it.split_once("lib.rs:")?.1.split_once(": error")?.0.split(':').next())
        .collect();
    lines.sort_unstable();
    lines.dedup();
    assert_eq!(lines, ["10", "14", "6"], "{said}");
    assert_contains(&said, &["TC-E1601", "lib.rs:2", "Pod", "Writable"]);
}

#[test]
fn a_constant_table_is_read_in_place_and_a_message_survives() {
    let sandbox = Sandbox::new();
    let source = "use tc::gpu::*;
        const SQUARES: [u32; 100] = {
            let (mut all, mut at) = ([0; 100], 0);
            while at < 100 { all[at] = (at * at) as u32; at += 1; }
            all
        };
        #[tc::kernel]
        fn k(out: &View<u32>) {
            let i = global_id(0);
            out[i].set(SQUARES[3usize.checked_sub(i).expect(\"too many items\")]);
        }";
    sandbox.write("k.rs", source);
    sandbox.succeeds("run k.rs --global 4 --out out -- zeros:4");
    assert_eq!(sandbox.read_npy::<u32>("out/arg0.npy"), [9, 4, 1, 0]);
    assert!(!sandbox.succeeds("emit --target ir k.rs").contains("alloc"));
    assert_contains(&sandbox.tc("run k.rs --global 5 -- zeros:5").stderr, &["too many items"]);
}
