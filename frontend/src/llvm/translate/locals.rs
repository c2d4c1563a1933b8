//! What each LLVM value that a function has used so far became.

use cranelift_entity::EntityRef;
use tc_bitcode as ll;
use tc_ir::{Symbol, Value, Variable};

use super::address::Address;

#[derive(Clone, Copy, Default)]
pub enum Local {
    #[default]
    Unset,
    One(Value),
    Several(Run),
    /// A `getelementptr`, for [`Locals::address`].
    Address(u32),
    /// The address of a global, which is taken afresh at each use.
    Global(Symbol),
    /// An `alloca` that is only loaded and stored whole: a variable for each part.
    Variables(Run),
}

#[derive(Clone, Copy)]
pub struct Run {
    pub start: u32,
    pub length: u32,
}

impl Run {
    pub fn variables(self) -> impl Iterator<Item = Variable> {
        (self.start..self.start + self.length).map(|number| Variable::new(number as usize))
    }
}

/// One serves all functions in turn, so that a small one does not pay for the module's many values.
#[derive(Default)]
pub struct Locals {
    /// By the values' numbers.
    all: Vec<Local>,
    /// How many of those are the module's, and which of these are set.
    shared_count: usize,
    shared_set: Vec<usize>,
    parts: Vec<Value>,
    /// With the pointer itself, if more than loads and stores use it.
    addresses: Vec<(Address, Option<Value>)>,
}

impl Locals {
    pub fn start(&mut self, module: &ll::Module, function: ll::Value) {
        self.shared_count = module.value_count();
        self.shared_set.drain(..).for_each(|number| self.all[number] = Local::Unset);
        self.all.truncate(self.shared_count);
        self.all.resize(function.value_count(), Local::Unset);
        self.parts.clear();
        self.addresses.clear();
    }

    #[inline]
    pub fn get(&self, value: ll::Value) -> Local {
        self.all[value.number()]
    }

    #[inline]
    pub fn set(&mut self, value: ll::Value, local: Local) {
        self.all[value.number()] = local;
        if value.number() < self.shared_count {
            self.shared_set.push(value.number());
        }
    }

    #[inline]
    pub fn set_parts(&mut self, value: ll::Value, parts: &[Value]) {
        if let &[only] = parts {
            return self.set(value, Local::One(only));
        }
        let run = Run { start: self.parts.len() as u32, length: parts.len() as u32 };
        self.parts.extend_from_slice(parts);
        self.set(value, Local::Several(run));
    }

    /// Empty if it has not been translated to plain values.
    #[inline]
    pub fn parts(&self, value: ll::Value) -> &[Value] {
        match &self.all[value.number()] {
            Local::One(only) => std::slice::from_ref(only),
            Local::Several(run) => &self.parts[run.start as usize..][..run.length as usize],
            _ => &[],
        }
    }

    pub fn set_address(&mut self, gep: ll::Value, address: Address, pointer: Option<Value>) {
        self.set(gep, Local::Address(self.addresses.len() as u32));
        self.addresses.push((address, pointer));
    }

    pub fn address(&self, number: u32) -> (Address, Option<Value>) {
        self.addresses[number as usize]
    }
}
