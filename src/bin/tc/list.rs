//! `tc list`: the kernels of a class or file.

use clap::Args;
use tc_ir::{Compilation, Param, Result};

use crate::console;
use crate::options::InputArgs;

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    input: InputArgs,
}

impl List {
    pub fn execute(self) -> Result<()> {
        let kernels = self.input.read(&mut Compilation::default())?.kernels()?;
        let lines = kernels.iter().map(|kernel| {
            // An overload's name ends in its descriptor.
            let gap = if kernel.name.contains('(') { " " } else { "" };
            format!("{}{gap}({})\n", kernel.name, describe_params(&kernel.signature.params))
        });
        console::print(&lines.collect::<String>())
    }
}

/// Such as `a: f32, x: f32[]`.
pub fn describe_params<'a>(params: impl IntoIterator<Item = &'a Param>) -> String {
    let describe = |Param { name, kind }: &Param| format!("{name}: {kind}");
    params.into_iter().map(describe).collect::<Vec<_>>().join(", ")
}
