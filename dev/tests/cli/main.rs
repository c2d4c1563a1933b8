//! Runs the `tc` command as a user does.

mod arguments;
mod c_kernels;
mod calls;
mod cuda;
mod debugging;
mod emit;
mod endings;
mod files;
mod handles;
mod inspect;
mod intrinsics;
mod java;
mod limits;
mod llvm;
mod manual;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod objects;
mod output;
mod pointers;
mod programs;
mod records;
mod refusals;
mod released;
mod run;
mod rust;
mod selftest;
mod shapes;
mod statics;
mod support;
mod tiers;
mod tornado;
mod viz;
