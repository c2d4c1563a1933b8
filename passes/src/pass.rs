//! Running one pass: switched, timed, verified and printed in the same way as all others.

use tc_ir::{Compilation, Function, Options};

/// An optional transformation, which users can name.
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// Returns whether it changed the function.
    pub transform: fn(&mut Function, &Options) -> bool,
}

impl Pass {
    /// Runs the pass unless it is switched off, and returns whether it changed the function.
    pub fn run(&self, func: &mut Function, compilation: &mut Compilation) -> bool {
        compilation.options.enables(self.name)
            && compilation.timed(self.name, |c| (self.transform)(func, &c.options))
    }
}
