//! Tests of the text form, the verifier and the evaluator.

mod dominators;
mod evaluate;
mod text;
mod verify;
