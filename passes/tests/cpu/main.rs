//! The CPU lowering against the interpreter.

mod harness;
mod indices;
mod kernels;
mod random;
mod text;
