//! Reads the inputs of tc into IR.
