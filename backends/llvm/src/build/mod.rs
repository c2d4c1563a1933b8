//! Builds an LLVM module from tc's IR, starting from some functions and following what they name.
//!
//! tc's IR has no poison, so every operation is built in a form that is defined for all operands,
//! and none gets a no-wrap or fast-math flag. Symbols are numbered, so that LLVM cannot take one for
//! a C function that it would evaluate in its own way.

mod arithmetic;
mod attributes;
mod body;
mod calls;
mod data;
mod instructions;
mod masks;
mod memory;
mod metadata;
mod types;
mod workarounds;

use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module as LlvmModule};
use inkwell::values::{FunctionValue, GlobalValue, PointerValue};
use rustc_hash::FxHashMap;
use tc_ir::{Code, CpuLevel, Diagnostic, External, Function, Global, Module, Op, Result};

use self::metadata::Metadata;
use crate::errors::{shorten, undefined};
use crate::machine::{Machine, host_name};
use crate::{Locate, Wanted};

/// What to build, and for what.
pub struct Request<'m> {
    pub module: &'m Module,
    pub roots: &'m [&'m str],
    pub level: CpuLevel,
    /// The release of LLVM.
    pub major: u32,
    /// Whether the code has checks, which a data race must not defeat.
    pub is_checked: bool,
    pub locate: Locate<'m>,
}

pub struct Built<'c> {
    pub module: LlvmModule<'c>,
    /// The symbols of the functions that were asked for.
    pub roots: Vec<String>,
    /// The address of each symbol that the module declares.
    pub imports: FxHashMap<String, usize>,
}

#[derive(Clone, Copy)]
enum Item<'m> {
    Function(&'m Function),
    Global(&'m Global),
    External(&'m External),
}

/// A symbol that still lacks its body or its contents.
enum Unfinished<'c, 'm> {
    Function(&'m Function, FunctionValue<'c>),
    Global(&'m Global, GlobalValue<'c>),
}

/// What the functions and globals of one LLVM module share.
struct Unit<'c, 'm> {
    context: &'c Context,
    llvm: LlvmModule<'c>,
    metadata: Metadata<'c>,
    request: Request<'m>,
    /// What LLVM calls this processor.
    host: String,
    items: FxHashMap<&'m str, Item<'m>>,
    /// The constant for each name that has been asked for.
    known: FxHashMap<(&'m str, Wanted), PointerValue<'c>>,
    /// The symbols that this module defines, by tc's name.
    own: FxHashMap<&'m str, GlobalValue<'c>>,
    /// The symbols that it only declares, by address.
    imports: FxHashMap<usize, GlobalValue<'c>>,
    is_variadic: FxHashMap<&'m str, bool>,
    unfinished: Vec<Unfinished<'c, 'm>>,
}

/// Whether `op` is built as it is, although tc's IR could say it in plainer operations.
pub fn has_own_form(op: Op) -> bool {
    matches!(op, Op::Popcount | Op::Fma | Op::Variadic | Op::ResultPointer | Op::ResultParam)
}

pub fn module<'c>(context: &'c Context, machine: &Machine, request: Request) -> Result<Built<'c>> {
    let mut unit = Unit::new(context, request);
    machine.adopt(&unit.llvm);
    let roots = Vec::from_iter(unit.request.roots.iter().map(|name| unit.export(name)));
    while let Some(symbol) = unit.unfinished.pop() {
        match symbol {
            Unfinished::Function(func, function) => body::define(&mut unit, func, function)?,
            Unfinished::Global(global, variable) => unit.initialize(global, variable)?,
        }
    }
    // The builder checks nothing, and LLVM's passes may do anything with a module that is wrong.
    unit.llvm.verify().map_err(|message| {
        let message = format!("tc built wrong LLVM IR: {}", shorten(&message.to_string()));
        Diagnostic::new(Code::Internal, message)
    })?;
    let imports = unit.imports.into_iter().map(|(address, global)| (symbol_of(global), address));
    Ok(Built { imports: imports.collect(), module: unit.llvm, roots })
}

fn symbol_of(global: GlobalValue) -> String {
    global.get_name().to_string_lossy().into_owned()
}

impl<'c, 'm> Unit<'c, 'm> {
    fn new(context: &'c Context, request: Request<'m>) -> Self {
        let module = request.module;
        let functions = module.functions.iter().map(|it| (&*it.name, Item::Function(it)));
        let globals = module.globals.iter().map(|it| (&*it.name, Item::Global(it)));
        let externals = module.externals.iter().map(|it| (&*it.name, Item::External(it)));
        Unit {
            context,
            llvm: context.create_module("tc"),
            metadata: Metadata::new(context),
            request,
            host: host_name(),
            items: functions.chain(globals).chain(externals).collect(),
            known: FxHashMap::default(),
            own: FxHashMap::default(),
            imports: FxHashMap::default(),
            is_variadic: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    fn function(&self, name: &str) -> Option<&'m Function> {
        if let Some(&Item::Function(func)) = self.items.get(name) { Some(func) } else { None }
    }

    fn is_foreign(&self, name: &str) -> bool {
        matches!(self.items.get(name), None | Some(Item::External(_)))
    }

    /// The constant that stands for `name`. `wanted` matters for a name of the module's own.
    fn refer(&mut self, name: &'m str, wanted: Wanted) -> Result<PointerValue<'c>> {
        let item = self.items.get(name).copied();
        let wanted = match item {
            Some(Item::External(_)) => Wanted::External,
            Some(_) => wanted,
            None => Wanted::Library,
        };
        if let Some(&pointer) = self.known.get(&(name, wanted)) {
            return Ok(pointer);
        }
        let sought = if self.is_foreign(name) { External::linker_name(name) } else { name };
        let pointer = match ((self.request.locate)(sought, wanted), item) {
            (Some(address), _) => self.import(address, item)?,
            (None, Some(Item::Function(_) | Item::Global(_))) => {
                self.define(name).as_pointer_value()
            }
            (None, Some(Item::External(External { is_weak: true, .. }))) => {
                self.pointer_type().const_null()
            }
            (None, _) => return Err(undefined(sought)),
        };
        self.known.insert((name, wanted), pointer);
        Ok(pointer)
    }

    /// A function of the math library, even if the module has a name like it.
    fn import_library(&mut self, name: &str) -> Result<PointerValue<'c>> {
        let address = (self.request.locate)(name, Wanted::Library);
        self.import(address.ok_or_else(|| undefined(name))?, None)
    }

    /// Defines `name` so that it can be looked up, and gives its symbol.
    fn export(&mut self, name: &'m str) -> String {
        let global = self.define(name);
        global.set_linkage(Linkage::External);
        // Nothing can take the place of a hidden symbol, so LLVM calls it directly.
        global.set_visibility(GlobalVisibility::Hidden);
        symbol_of(global)
    }

    fn define(&mut self, name: &'m str) -> GlobalValue<'c> {
        if let Some(&global) = self.own.get(name) {
            return global;
        }
        let symbol = format!("own.{}", self.own.len());
        let global = match self.items[name] {
            Item::Function(func) => {
                let function = self.add_function(func, &symbol);
                self.unfinished.push(Unfinished::Function(func, function));
                function.as_global_value()
            }
            Item::Global(global) => {
                let variable = self.add_variable(global, &symbol);
                self.unfinished.push(Unfinished::Global(global, variable));
                variable
            }
            Item::External(_) => unreachable!("an external has no definition"),
        };
        global.set_linkage(Linkage::Internal);
        self.own.insert(name, global);
        global
    }

    fn import(&mut self, address: usize, item: Option<Item<'m>>) -> Result<PointerValue<'c>> {
        if !self.imports.contains_key(&address) {
            let symbol = format!("at.{address:x}");
            let global = match item {
                Some(Item::Global(global)) => self.declare_variable(global, &symbol)?,
                _ => self.llvm.add_global(self.bytes_type(0), None, &symbol),
            };
            self.imports.insert(address, global);
        }
        Ok(self.imports[&address].as_pointer_value())
    }
}
