//! Reads the inputs of tc into IR.
//!
//! This crate is internal to tc: its interface may change in any release.

pub mod jvm;
pub mod llvm;
