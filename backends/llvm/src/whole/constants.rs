//! The constants of a module that tc did not build. inkwell has no aliases and no ifuncs, and knows
//! only the types of its own release of LLVM.

use std::marker::PhantomData;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

/// Gives its argument if that is of some class, and otherwise null.
type IsA = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

/// It is valid until a pass runs on its module.
#[derive(Clone, Copy)]
pub struct Constant<'c>(LLVMValueRef, PhantomData<&'c Context>);

impl<'c> Constant<'c> {
    fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Constant(raw, PhantomData))
    }

    pub fn initializer(variable: GlobalValue<'c>) -> Option<Self> {
        // SAFETY: the callers pass a variable.
        Self::new(unsafe { LLVMGetInitializer(variable.as_value_ref()) })
    }

    pub fn first_ifunc(module: &Module<'c>) -> Option<Self> {
        // SAFETY: the module is live.
        Self::new(unsafe { LLVMGetFirstGlobalIFunc(module.as_mut_ptr()) })
    }

    pub fn function_or_alias(module: &Module<'c>, name: &str) -> Option<Self> {
        Self::new(match module.get_function(name) {
            Some(function) => function.as_value_ref(),
            // SAFETY: the name has this length.
            None => unsafe {
                LLVMGetNamedGlobalAlias(module.as_mut_ptr(), name.as_ptr().cast(), name.len())
            },
        })
    }

    fn is(self, class: IsA) -> bool {
        // SAFETY: any value can be asked for its class.
        !unsafe { class(self.0) }.is_null()
    }

    fn operand(self, number: u32) -> Self {
        // SAFETY: the callers know that the constant has this operand.
        Constant(unsafe { LLVMGetOperand(self.0, number) }, PhantomData)
    }

    pub fn name(self) -> String {
        // SAFETY: inkwell only reads the name, which any value has.
        unsafe { GlobalValue::new(self.0) }.get_name().to_string_lossy().into_owned()
    }

    /// What an alias finally stands for. Any other constant stands for itself.
    pub fn without_aliases(mut self) -> Self {
        while self.is(LLVMIsAGlobalAlias) {
            self = self.operand(0);
        }
        self
    }

    pub fn as_defined_function(self) -> Option<FunctionValue<'c>> {
        // SAFETY: this is a value, and inkwell checks that it is a function.
        unsafe { FunctionValue::new(self.0) }.filter(|it| !it.as_global_value().is_declaration())
    }

    pub fn as_u64(self) -> Option<u64> {
        // SAFETY: it is an integer. Of one that is too wide, this gives the low bits.
        self.is(LLVMIsAConstantInt).then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The members of an aggregate, unless it is [plain data](Self::is_plain_data).
    pub fn members(self) -> Option<Vec<Self>> {
        let classes: [IsA; 3] =
            [LLVMIsAConstantArray, LLVMIsAConstantStruct, LLVMIsAConstantVector];
        classes.into_iter().find(|&class| self.is(class))?;
        // SAFETY: such an aggregate has its members as operands.
        let count = unsafe { LLVMGetNumOperands(self.0) } as u32;
        Some((0..count).map(|number| self.operand(number)).collect())
    }

    /// Whether this holds only numbers, zeros or undefined bytes, and so no address.
    pub fn is_plain_data(self) -> bool {
        // SAFETY: every constant has a number of operands.
        !self.is(LLVMIsAGlobalValue) && unsafe { LLVMGetNumOperands(self.0) } == 0
    }
}
