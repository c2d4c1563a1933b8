//! The optimisations, against files of expected output and against the interpreter.

mod files;
