//! Takes one function through the stages, for either target.

use std::cell::RefCell;

use tc_ir::{CpuLevel, Function, Platform, Processor, Result};

use crate::alloc::{self, Allocator};
use crate::buffer::{ALIGNMENT, Buffer, FunctionCode};
use crate::emit::{Assembler, emit_body};
use crate::layout::Layout;
use crate::listing::Listing;
use crate::liveness::Liveness;
use crate::registers::{Bank, Reg, Registers};
use crate::select::{self, Selector};
use crate::{MachineCode, a64, x64};

pub trait Target {
    /// A selected instruction, before it has registers.
    type Inst;

    /// Points to the locals of a function whose stack pointer moves as it runs.
    const LOCALS: Reg;

    fn registers(level: CpuLevel) -> Registers;

    /// Fills the selector's listing, and `insts`.
    fn select(selector: Selector, layout: &Layout, insts: &mut Vec<Self::Inst>) -> Result<()>;

    fn assemble(body: &Body, insts: &[Self::Inst], buffer: &mut Buffer);

    /// Makes the reference at the start of `bytes` lead `distance` bytes on from there.
    fn patch(bytes: &mut [u8], distance: i64);
}

/// A function that is ready for the one pass that writes it.
pub struct Body<'a> {
    pub func: &'a Function,
    pub level: CpuLevel,
    pub listing: &'a Listing,
    layout: &'a Layout,
    liveness: &'a Liveness,
    registers: Registers,
    /// The register that the prologue sets to the locals, if the stack pointer will not do.
    pub locals: Option<Reg>,
    /// What the function's address has to be a multiple of.
    align: usize,
    tables: &'a RefCell<alloc::Tables>,
}

impl Body<'_> {
    pub fn write(&self, assembler: &mut impl Assembler) {
        let tables = &mut *self.tables.borrow_mut();
        let mut allocator =
            Allocator::new(self.listing, self.layout, self.liveness, self.registers, tables);
        emit_body(self, self.layout, &mut allocator, assembler);
        let mut saved = allocator.saved();
        self.locals.into_iter().for_each(|locals| saved.insert(locals));
        assembler.buffer().frame.saved = saved;
        assembler.frame(self.listing.frame_bytes(allocator.local_bytes()), saved);
        // The prologue ends on a cache line, so its size decides the function's alignment.
        assembler.pad(self.align.min(ALIGNMENT));
    }
}

/// The vectors of a compilation. Each thread keeps them for its next function, which then needs
/// neither allocations nor fresh pages.
#[derive(Default)]
struct Scratch {
    selection: select::Tables,
    listing: Listing,
    liveness: Liveness,
    allocation: RefCell<alloc::Tables>,
    buffer: Buffer,
}

type Insts = (Vec<<x64::X64 as Target>::Inst>, Vec<<a64::A64 as Target>::Inst>);

thread_local!(static SCRATCH: RefCell<(Scratch, Insts)> = RefCell::default());

/// How a function is to be compiled.
#[derive(Clone, Copy)]
pub struct Settings {
    platform: Platform,
    level: CpuLevel,
    align: usize,
    register_limit: Option<usize>,
    keeps_places: bool,
}

impl MachineCode {
    /// Compiles and appends a function that was legalised for `level`.
    pub fn add_function(&mut self, func: &Function, level: CpuLevel) -> Result<()> {
        let settings = Settings {
            register_limit: self.register_limit,
            keeps_places: self.keeps_places,
            ..Settings::new(self.platform, level, self.alignments.get(&func.name).copied())
        };
        self.append_function(settings.compile(func)?);
        Ok(())
    }
}

impl Settings {
    /// `level` is one of the platform's. The function's address is to be a multiple of `align`.
    pub fn new(platform: Platform, level: CpuLevel, align: Option<u32>) -> Self {
        assert_eq!(level.processor(), platform.processor);
        let align = align.map_or(1, |align| align as usize);
        Settings { platform, level, align, register_limit: None, keeps_places: false }
    }

    /// Compiles a legalised function apart from its module, as threads can do side by side.
    pub fn compile(self, func: &Function) -> Result<FunctionCode> {
        SCRATCH.with_borrow_mut(|(scratch, insts)| match self.platform.processor {
            Processor::X86_64 => self.compile_for::<x64::X64>(func, scratch, &mut insts.0),
            Processor::Aarch64 => self.compile_for::<a64::A64>(func, scratch, &mut insts.1),
        })
    }

    fn compile_for<T: Target>(
        self,
        func: &Function,
        Scratch { selection, listing, liveness, allocation: tables, buffer }: &mut Scratch,
        insts: &mut Vec<T::Inst>,
    ) -> Result<FunctionCode> {
        let Settings { level, align, .. } = self;
        let layout = &Layout::new(func);
        insts.clear();
        insts.reserve(func.values.len());
        T::select(Selector::new(func, level, self.platform, listing, selection), layout, insts)?;
        let mut registers = T::registers(level);
        if let Some(count) = self.register_limit {
            registers = registers.limited(count);
        }
        let locals = listing.has_dynamic_stack.then_some(T::LOCALS);
        locals.into_iter().for_each(|reg| registers.banks[Bank::General as usize].remove(reg));
        liveness.compute(listing, layout);
        buffer.clear();
        buffer.keeps_places = self.keeps_places;
        let body =
            Body { func, level, listing, layout, liveness, registers, locals, align, tables };
        T::assemble(&body, insts, buffer);
        Ok(buffer.finish(func, align, T::patch))
    }
}
