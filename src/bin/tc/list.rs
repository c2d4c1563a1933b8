//! `tc list`: the kernels of a class or file.

use clap::Args;
use tc_ir::{Compilation, Result};

use crate::options::InputArgs;
use crate::{console, shapes};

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
            format!(
                "{}{gap}({})\n",
                kernel.name,
                shapes::describe(shapes::visible(&kernel.signature))
            )
        });
        console::print(&lines.collect::<String>())
    }
}
