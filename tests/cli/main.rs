//! Runs the `tc` command as a user does.

mod arguments;
mod c_kernels;
mod cuda;
mod debugging;
mod emit;
mod inspect;
mod llvm;
mod output;
mod programs;
mod refusals;
mod run;
mod rust;
mod selftest;
mod shapes;
mod support;
mod tiers;
mod tornado;
