//! Java class files to IR.
//!
//! A [`ClassPath`] finds classes and translates their methods one at a time, as the linker asks
//! for them through [`tc_ir::Library`]. [`ClassPath::kernel`] gives the function to link: it turns
//! a kernel's flat parameters into Java values and calls the method.

mod class;
mod classpath;
mod containers;
mod entry;
mod hierarchy;
mod index;
mod intrinsics;
mod jar;
mod lambda;
mod library;
mod listing;
mod live;
mod lookup;
mod statics;
mod suggestions;
mod tornado_abi;
mod translate;

pub use classpath::ClassPath;
pub use live::Jvm;
pub use lookup::KernelInfo;
