//! Reads the inputs of tc into IR.

pub mod jvm;
