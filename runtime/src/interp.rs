//! The interpreter as a device.

use std::cell::RefCell;

use tc_interp::Settings;
use tc_ir::{Code, Compilation, Diagnostic, Launch, Module, Result, Signature};

use crate::device::own_buffer;
use crate::{Argument, Buffer, Device, Program, check_arguments};

/// Runs kernels exactly and slowly, and reports races, divergent barriers and uninitialised reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpreter;

struct Bytes(RefCell<Vec<u8>>);

struct Interpreted {
    module: Module,
    signature: Signature,
    launch: Launch,
}

impl Buffer for Bytes {
    fn size(&self) -> usize {
        self.0.borrow().len()
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.0.borrow());
        Ok(())
    }
}

impl Device for Interpreter {
    fn upload(&self, bytes: &[u8]) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Bytes(RefCell::new(bytes.to_vec()))))
    }

    fn compile(
        &self,
        module: &Module,
        launch: Launch,
        _: &mut Compilation,
    ) -> Result<Box<dyn Program>> {
        let signature = module.functions.first().and_then(|kernel| kernel.signature.clone());
        let signature = signature.ok_or_else(|| {
            Diagnostic::new(Code::InvalidIr, "the module's first function is no kernel")
        })?;
        Ok(Box::new(Interpreted { module: module.clone(), signature, launch }))
    }
}

impl Program for Interpreted {
    fn launch(&self, arguments: &[Argument]) -> Result<()> {
        check_arguments(&self.signature, arguments)?;
        let mut distinct: Vec<&Bytes> = Vec::new();
        let mut passed = Vec::with_capacity(arguments.len());
        for &argument in arguments {
            passed.push(match argument {
                Argument::Scalar(bits) => tc_interp::Argument::Scalar(bits),
                Argument::Array(buffer) => {
                    let buffer = own_buffer::<Bytes>(buffer)?;
                    let seen = distinct.iter().position(|&other| std::ptr::eq(other, buffer));
                    tc_interp::Argument::Buffer(seen.unwrap_or_else(|| {
                        distinct.push(buffer);
                        distinct.len() - 1
                    }))
                }
            });
        }
        let mut buffers: Vec<Vec<u8>> = distinct.iter().map(|buffer| buffer.0.take()).collect();
        let result = tc_interp::launch(
            &self.module,
            self.launch,
            &passed,
            &mut buffers,
            Settings::default(),
        );
        distinct.iter().zip(buffers).for_each(|(buffer, bytes)| *buffer.0.borrow_mut() = bytes);
        result
    }
}
