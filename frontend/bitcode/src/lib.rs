//! Reads LLVM bitcode of any release, without LLVM.
//!
//! [`Module::parse`] reads the types, the globals and their constants. A function's body is read when
//! it is first asked for. Each is a flat table of nodes, of which [`Value`], [`Type`] and
//! [`BasicBlock`] are views.
//!
//! Every reference in those tables is in range, every operand has a type that its instruction takes,
//! and no constant contains itself. So a view's methods cannot fail, though one that is for some kinds
//! of value panics on another. What needs the shape of a function's graph is left to the translator,
//! which finds that anyway: that a phi has a value for each edge, and that definitions dominate
//! their [far uses](Value::far_uses).
//!
//! This crate is internal to tc: its interface may change in any release.

#![forbid(unsafe_code)]

mod attributes;
mod debug;
mod fault;
mod globals;
mod instruction;
mod layout;
mod metadata;
mod module;
mod nodes;
mod print;
mod read;
mod types;
mod users;
mod value;

pub use attributes::{Attribute, Attributes, Place};
pub use debug::{DebugType, Encoding, Location, SourceVariable, Tag};
pub use globals::{Hook, Linkage, Visibility};
pub use instruction::{BasicBlock, Opcode, Ordering};
pub use metadata::Metadata;
pub use module::Module;
pub use print::Line;
pub use read::is_bitcode;
pub use types::{Type, TypeKind};
pub use value::{Value, ValueKind};
