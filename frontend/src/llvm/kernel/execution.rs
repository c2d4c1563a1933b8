//! Which functions are kernels, and what their language and attributes say about their launch.

use rustc_hash::FxHashMap;
use tc_bitcode::{Metadata, Module, Place, Value};
use tc_ir::{Execution, Model};

const PTX_KERNEL: u32 = 71;
const SPIR_KERNEL: u32 = 76;
const AMDGPU_KERNEL: u32 = 91;
/// Where `tc.h` puts a kernel written in C.
const KERNEL_SECTION: &str = "tc_kernels";

/// Before LLVM 21, a list outside the functions said for CUDA what their attributes now do.
fn annotations(module: &Module) -> FxHashMap<(Value<'_>, String), u64> {
    let mut all = FxHashMap::default();
    for row in module.named_metadata("nvvm.annotations") {
        let mut members = row.members();
        let Some(function) = members.next().flatten().and_then(Metadata::as_value) else {
            continue;
        };
        while let (Some(Some(key)), Some(Some(number))) = (members.next(), members.next()) {
            all.extend(key.as_text().map(|key| (function, key.into_owned())).zip(number.as_u64()));
        }
    }
    all
}

/// The functions that are marked as kernels.
pub fn kernels(module: &Module) -> impl Iterator<Item = Value<'_>> {
    let annotations = annotations(module);
    module.functions().filter(|it| !it.is_declaration()).filter(move |&function| {
        matches!(function.calling_convention(), PTX_KERNEL | SPIR_KERNEL | AMDGPU_KERNEL)
            || function.section().is_some_and(|section| section.ends_with(KERNEL_SECTION))
            || !annotations.is_empty() && annotations.get(&(function, "kernel".into())) == Some(&1)
    })
}

pub fn declared<'m>(module: &'m Module, kernel: Value<'m>) -> Execution {
    let is_cuda = module.triple().starts_with("nvptx");
    let is_opencl =
        module.triple().starts_with("spir") || kernel.metadata("kernel_arg_addr_space").is_some();
    let model = match (is_cuda, is_opencl) {
        (true, _) => Model::Threads,
        (_, true) => Model::WorkItems,
        _ => Model::Items,
    };
    let annotations = annotations(module);
    // The attribute has the form `"16,16"`, and the older list a row for each axis.
    let sizes = |key: &str, axes: [&str; 3]| {
        let text = kernel.attributes(Place::Function).text(&format!("nvvm.{key}"));
        let mut given = text.into_iter().flat_map(|text| text.split(',')).map(|it| it.parse().ok());
        let listed = |axis| annotations.get(&(kernel, format!("{key}{axis}"))).copied();
        let sizes = axes.map(|axis| given.next().unwrap_or_else(|| listed(axis)));
        let sizes = sizes.map(|size| u32::try_from(size?).ok().filter(|&size| size > 0));
        sizes.iter().any(Option::is_some).then(|| sizes.map(|size| size.unwrap_or(1)))
    };
    let product = |sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul);
    Execution {
        model: Some(model),
        group_size: required_size(kernel).or(sizes("reqntid", ["x", "y", "z"])),
        max_group_items: sizes("maxntid", ["x", "y", "z"]).map(product),
        resident_groups: sizes("minctasm", ["", "y", "z"]).map(product),
    }
}

fn required_size(kernel: Value) -> Option<[u32; 3]> {
    let sizes = kernel.metadata("reqd_work_group_size")?.members();
    let sizes = sizes.map(|size| u32::try_from(size?.as_u64()?).ok().filter(|&size| size > 0));
    sizes.collect::<Option<Vec<_>>>()?.try_into().ok()
}
