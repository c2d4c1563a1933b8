//! The interpreter as a device.

use std::cell::RefCell;
use std::collections::HashMap;

use tc_interp::Settings;
use tc_ir::analysis::{Cfg, Dominators, Loops};
use tc_ir::{
    Block, Code, Compilation, Diagnostic, Function, Launch, Module, Op, Result, Signature, Value,
};
use tc_passes::parallel::{Outlined, outline};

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
    /// The loads and stores of its reductions, if it has parallel loops.
    updates: Option<Vec<Value>>,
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
        compilation: &mut Compilation,
    ) -> Result<Box<dyn Program>> {
        let signature = module.functions.first().and_then(|kernel| kernel.signature.clone());
        let signature = signature.ok_or_else(|| {
            Diagnostic::new(Code::InvalidIr, "the module's first function is no kernel")
        })?;
        let mut module = module.clone();
        let updates = keep_nest_markers(&mut module.functions[0], compilation);
        let updates = updates.filter(|_| launch == Launch::SINGLE);
        Ok(Box::new(Interpreted { module, signature, launch, updates }))
    }
}

/// Removes the `parallel` markers of the loops that the other devices run in order, and gives their
/// warnings. If any marker is left, returns the accesses of the reductions.
fn keep_nest_markers(kernel: &mut Function, compilation: &mut Compilation) -> Option<Vec<Value>> {
    let Outlined { control, bodies } = outline(kernel, compilation);
    let cfg = Cfg::new(kernel);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    // A nest's call stands in the block that tested its outermost loop.
    let dimensions_called_in = |block: Block| {
        let calls = control[block].insts.iter().filter(|&&inst| control[inst].op == Op::Call);
        let name = calls.map(|&call| control.text(control[call].symbol())).next()?;
        bodies.iter().find(|body| body.function.name == name).map(|body| body.dimensions)
    };
    let nests = cfg
        .order()
        .iter()
        .filter_map(|&block| loops.innermost(block).zip(dimensions_called_in(block)));
    let dimensions: HashMap<_, _> = nests.collect();
    for &block in cfg.order() {
        let mut around = loops.enclosing(block).take(3).enumerate();
        let is_in_nest =
            around.any(|(depth, id)| dimensions.get(&id).is_some_and(|&count| depth < count));
        if !is_in_nest || loops.headed_by(block).is_none() {
            let data = &mut kernel.blocks[block];
            data.insts.retain(|&inst| kernel.values[inst].op != Op::Parallel);
        }
    }
    (!bodies.is_empty()).then(|| bodies.into_iter().flat_map(|body| body.updates).collect())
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
        let (module, settings) = (&self.module, Settings::default());
        let result = if let Some(updates) = &self.updates {
            tc_interp::launch_loops(module, updates, &passed, &mut buffers, settings)
        } else {
            tc_interp::launch(module, self.launch, &passed, &mut buffers, settings)
        };
        distinct.iter().zip(buffers).for_each(|(buffer, bytes)| *buffer.0.borrow_mut() = bytes);
        result
    }
}
