//! The single-pass machine-code back end of tc.
