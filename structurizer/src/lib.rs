//! Recovers structured statements from a control-flow graph.
