//! The CPU lowering against the interpreter.

mod harness;
mod kernels;
mod random;
mod tuning;
