//! Calls: of the module's own functions, of the C library, and of what a kernel's hook provides.

use rustc_hash::FxHashSet;
use tc_ir::{Op, Result, Type, Value};
use tc_libllvm::{self as ll, AttributeKind, Opcode, Place, TypeKind, ValueKind};

use super::body::Body;
use super::convention::check_c_convention;
use super::{Call, Parts, unsupported};

/// The functions that call `setjmp` or its like.
pub fn callers_of_setjmp(module: &ll::Module) -> FxHashSet<ll::Value<'_>> {
    let kind = AttributeKind::named("returns_twice");
    let callees = module.functions().filter(|it| it.attribute(Place::Function, kind).is_some());
    let calls = callees.flat_map(ll::Value::users).filter(|it| it.opcode() == Opcode::Call);
    calls.map(|call| call.block().function()).collect()
}

impl<'m> Body<'_, 'm> {
    pub fn call(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        let mut callee = call.callee();
        while callee.kind() == ValueKind::Alias {
            callee = callee.operand(0);
        }
        match callee.kind() {
            // An empty text only keeps the optimiser from moving code.
            ValueKind::Assembly if callee.assembly().is_empty() && !has_outputs(call) => {
                Ok(Parts::new())
            }
            ValueKind::Assembly => Err(unsupported("inline assembly")),
            _ if call.must_tail_call() && !self.is_kernel() => Err(unsupported("`musttail` calls")),
            ValueKind::Function if !self.unit.is_defined(callee) => self.call_outside(call, callee),
            ValueKind::Function
                if callee.value_type() == call.called_type()
                    && !call.called_type().is_variadic() =>
            {
                self.emit_call(call, callee, Some(callee))
            }
            _ => self.emit_call(call, call, None),
        }
    }

    fn call_outside(&mut self, call: ll::Value<'m>, callee: ll::Value<'m>) -> Result<Parts> {
        let name = self.unit.symbol(callee);
        let intrinsic = name.strip_prefix("llvm.");
        if intrinsic.is_some_and(super::intrinsics::has_no_effect) {
            return self.zeros(call.ty());
        }
        if let Some(result) = self.offer(call, &name)? {
            return Ok(result);
        }
        if let Some(intrinsic) = intrinsic {
            return self.intrinsic(call, intrinsic);
        }
        if !self.is_kernel() {
            check_c_convention(self.unit.mode, call, &name, call.arguments(), call.ty())?;
            return self.emit_call(call, call, Some(callee));
        }
        if matches!(&*name, "printf" | "vprintf") {
            return self.printf(call, &*name == "vprintf");
        }
        let after = match call.opcode() {
            Opcode::Invoke => call.successor(0).instructions().next(),
            _ => call.next(),
        };
        if after.is_some_and(|inst| inst.opcode() == Opcode::Unreachable) {
            self.fail("the kernel panicked or aborted");
            return self.zeros(call.ty());
        }
        self.emit_call(call, callee, Some(callee))
    }

    /// What the hook makes of `call`, if it were a call of `name`.
    pub fn offer(&mut self, call: ll::Value<'m>, name: &str) -> Result<Option<Parts>> {
        if !self.is_kernel() {
            return Ok(None);
        }
        let args = call.arguments().map(|value| self.parts(value));
        let call = Call { name, inst: call, args: args.collect::<Result<_>>()? };
        (self.hook)(&mut self.b, &call)
    }

    /// Ends a kernel's launch with an error.
    pub fn fail(&mut self, reason: &str) {
        let never = self.b.bool(false);
        self.b.named(Op::Check, Type::VOID, &[never], reason);
    }

    /// Calls `direct`, or else through the pointer, passing values as `owner`'s attributes say.
    fn emit_call(
        &mut self,
        call: ll::Value<'m>,
        owner: ll::Value<'m>,
        direct: Option<ll::Value<'m>>,
    ) -> Result<Parts> {
        let pointer = direct.is_none().then(|| self.scalar(call.callee())).transpose()?;
        let returned = self.returned(owner, call.called_type())?;
        let mut args = self.give_arguments(call, owner)?;
        let ty = if let [only] = returned[..] { only.ty } else { Type::VOID };
        let inst = match direct {
            Some(callee) => {
                let symbol = self.unit.refer_to(callee)?;
                self.b.named(Op::Call, ty, &args, &symbol)
            }
            None => {
                args.insert_many(0, pointer);
                self.b.typed(Op::CallIndirect, ty, &args)
            }
        };
        let results = returned.iter().enumerate().map(|(position, part)| match returned.len() {
            1 => inst,
            _ => self.b.indexed(Op::CallResult, part.ty, &[inst], position),
        });
        let results: Parts = results.collect();
        self.unpack(&results, &returned, call.ty())
    }

    /// Calls a function of the C library, or the program's own of that name.
    pub fn library_call(&mut self, name: &str, ty: Type, args: &[Value]) -> Value {
        let own = self.unit.module.function(name).or_else(|| self.unit.module.variable(name));
        if own.is_some_and(|it| self.unit.is_defined(it)) {
            let address = self.b.named(Op::GlobalAddr, Type::PTR, &[], name);
            return self.b.typed(Op::CallIndirect, ty, &[&[address], args].concat());
        }
        self.unit.add_external(name);
        self.b.named(Op::Call, ty, args, name)
    }
}

fn has_outputs(call: ll::Value) -> bool {
    call.ty().kind() != TypeKind::Void
}
