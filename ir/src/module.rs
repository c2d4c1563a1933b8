//! Modules: functions, globals and externals.

use crate::{Function, Scalar, Space};

/// Functions and data that refer to each other by name.
#[derive(Clone, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub externals: Vec<External>,
    /// The functions that run before a program's entry point, in this order.
    pub constructors: Vec<String>,
    /// The functions that run when a program exits, in this order.
    pub destructors: Vec<String>,
}

impl Module {
    pub fn new(functions: Vec<Function>, globals: Vec<Global>) -> Self {
        Module { functions, globals, ..Self::default() }
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|func| func.name == name)
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals.iter().find(|global| global.name == name)
    }
}

/// Who else sees a function or global, once its module is an object file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Exported,
    Internal,
    /// Exported, unless another object defines the name.
    Weak,
}

/// A function or variable that is defined outside the module. A call of it takes any arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct External {
    pub name: String,
    /// Its address is null if nothing defines it.
    pub is_weak: bool,
}

impl External {
    /// Whether a call of `name` may return twice. As in GCC, the name tells.
    pub fn returns_twice(name: &str) -> bool {
        matches!(name.trim_start_matches('_'), "setjmp" | "sigsetjmp" | "vfork" | "getcontext")
    }
}

/// Eight bytes of a global that start out as an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub offset: u64,
    pub symbol: String,
    pub addend: i64,
}

/// An array that exists before the code runs. It may be written unless its space is constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub element: Scalar,
    /// Little-endian.
    pub bytes: Vec<u8>,
    /// How many zero bytes follow `bytes`.
    pub zeros: u64,
    /// A power of two.
    pub align: u32,
    /// Within `bytes`, in ascending order.
    pub pointers: Vec<Pointer>,
    pub linkage: Linkage,
}

impl Global {
    /// An exported array that holds `bytes` and no more, aligned as its elements are.
    pub fn new(name: String, space: Space, element: Scalar, bytes: Vec<u8>) -> Self {
        let (align, linkage) = (element.bytes(), Linkage::Exported);
        Global { name, space, element, bytes, zeros: 0, align, pointers: Vec::new(), linkage }
    }

    pub fn size(&self) -> u64 {
        self.zeros.saturating_add(self.bytes.len() as u64)
    }
}
