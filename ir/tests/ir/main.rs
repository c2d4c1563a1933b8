//! Tests of the text form, the verifier and the evaluator.

mod evaluate;
mod text;
mod verify;
