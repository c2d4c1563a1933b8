//! Calls: of the module's own functions, of the C library, and of what a kernel's hook provides.

use tc_bitcode::{self as ll, Opcode, TypeKind, ValueKind};
use tc_ir::{CalleeKind, External, Op, Result, Type, Value};

use super::body::Body;
use super::places::Places;
use super::{Call, Parts, returns_twice, unsupported};

impl<'m> Body<'_, 'm> {
    pub fn call(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        // In a program, another object may define the alias or its target anew.
        let callee = if self.is_kernel() { call.callee().without_aliases() } else { call.callee() };
        if self.returns_twice && !self.is_kernel() {
            check_returns_twice(callee)?;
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
                self.emit_call(call, &mut Places::of_function(self.unit, callee), Some(callee))
            }
            ValueKind::Alias => {
                self.emit_call(call, &mut Places::of_call(self.unit, call), Some(callee))
            }
            _ => self.emit_call(call, &mut Places::of_call(self.unit, call), None),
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
            let (places, is_own) =
                (&mut Places::of_call(self.unit, call), self.unit.definition(&name).is_some());
            let result = self.emit_call(call, places, (!is_own).then_some(callee))?;
            return self
                .unit
                .check_call(call, places, &format_args!("a call of {name}"))
                .map(|()| result);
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
        self.emit_call(call, &mut Places::of_call(self.unit, call), Some(callee))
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

    /// Calls `direct`, or else through the pointer.
    fn emit_call(
        &mut self,
        call: ll::Value<'m>,
        places: &mut Places<'m>,
        direct: Option<ll::Value<'m>>,
    ) -> Result<Parts> {
        let pointer = direct.is_none().then(|| self.scalar(call.callee())).transpose()?;
        let prepared = self.prepare_call(call, places)?;
        let (args, types) = (&prepared.args[..], &prepared.results[..]);
        let ty = if let &[only] = types { only } else { Type::VOID };
        let inst = match direct {
            Some(callee) => {
                let symbol = self.unit.refer_to(callee)?;
                let is_own = callee.kind() == ValueKind::Function && self.unit.is_defined(callee);
                let kind = if is_own { CalleeKind::Function } else { CalleeKind::External };
                self.b.call(kind, &symbol, ty, args)
            }
            None => self.b.typed(Op::CallIndirect, ty, &[pointer.as_slice(), args].concat()),
        };
        let results = types.iter().enumerate().map(|(position, &ty)| match types.len() {
            1 => inst,
            _ => self.b.indexed(Op::CallResult, ty, &[inst], position),
        });
        let results: Parts = results.collect();
        self.take_result(call, &prepared, &results)
    }

    /// Calls a function of the C library. As under a linker, one that the program exports under
    /// that name takes its place, and a static one does not.
    pub fn library_call(&mut self, name: &str, ty: Type, args: &[Value]) -> Value {
        let kind = match self.unit.definition(name) {
            None => CalleeKind::External,
            Some(own) if own.linkage() == ll::Linkage::Internal => CalleeKind::Routine,
            Some(_) => {
                let address = self.b.named(Op::GlobalAddr, Type::PTR, &[], name);
                return self.b.typed(Op::CallIndirect, ty, &[&[address], args].concat());
            }
        };
        let call = self.b.call(kind, name, ty, args);
        self.unit.add_external(self.b.text(self.b[call].symbol()), None);
        call
    }
}

/// The back ends know such a function only by its name.
fn check_returns_twice(callee: ll::Value) -> Result<()> {
    if !returns_twice(callee) || External::returns_twice(callee.name()) {
        return Ok(());
    }
    let error = unsupported(format_args!("a call of {}, which returns twice", callee.name()));
    Err(error.with_hint("use the C library's setjmp"))
}

fn has_outputs(call: ll::Value) -> bool {
    call.ty().kind() != TypeKind::Void
}
