//! LLVM's description of the processor, and its optimiser.

use std::mem::ManuallyDrop;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine};
use llvm_sys::orc2::{
    LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine, LLVMOrcJITTargetMachineBuilderRef,
};
use tc_ir::{CpuLevel, Result};

use crate::Llvm;
use crate::errors::failed;

pub struct Machine(TargetMachine);

impl Machine {
    /// For this operating system, and a `level` of this processor.
    pub fn new(_loaded: &Llvm, level: CpuLevel) -> Result<Machine> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| {
            let parts = &InitializationConfig { disassembler: false, ..Default::default() };
            #[cfg(target_arch = "x86_64")]
            Target::initialize_x86(parts);
            #[cfg(not(target_arch = "x86_64"))]
            Target::initialize_aarch64(parts);
        });
        let cpu = match level {
            CpuLevel::Generic => "x86-64",
            CpuLevel::Avx2 => "x86-64-v3",
            CpuLevel::Avx512 => "x86-64-v4",
            CpuLevel::Neon => "generic",
        };
        let triple = TargetMachine::get_default_triple();
        let target = Target::from_triple(&triple).map_err(|error| failed(&error.to_string()))?;
        let effort = OptimizationLevel::Aggressive;
        let machine = target.create_target_machine(
            &triple,
            cpu,
            "",
            effort,
            RelocMode::PIC,
            CodeModel::Small,
        );
        machine.map(Machine).ok_or_else(|| failed("it has no code generator for this processor"))
    }

    /// Makes `module` code for this machine.
    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.0.get_triple());
        module.set_data_layout(&self.0.get_target_data().get_data_layout());
    }

    /// Runs a pipeline, written as `opt -passes` takes it. It may delete any value of `module`.
    pub fn optimize(&self, module: &Module, passes: &str) -> Result<()> {
        let options = PassBuilderOptions::create();
        options.set_loop_slp_vectorization(true);
        module.run_passes(passes, &self.0, options).map_err(|message| {
            // inkwell would free this with `free`, although LLVM made it with `new`.
            failed(&ManuallyDrop::new(message).to_string())
        })
    }

    /// A builder of such machines for ORC, which becomes the caller's.
    pub fn into_builder(self) -> LLVMOrcJITTargetMachineBuilderRef {
        let machine = ManuallyDrop::new(self.0);
        // SAFETY: the builder takes the machine, which is not dropped here.
        unsafe { LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine.as_mut_ptr()) }
    }
}

/// What LLVM calls this processor. It needs a [`Machine`] to have been made.
pub fn host_name() -> String {
    TargetMachine::get_host_cpu_name().to_string()
}
