//! Tests of the text form, the verifier and the evaluator.

mod text;
