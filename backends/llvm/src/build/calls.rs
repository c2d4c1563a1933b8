//! Calls, parameters and results, in the convention of the baseline tier.
//!
//! That is System V or AAPCS64, in which whoever passes a narrow integer extends it to 32 bits and
//! whoever receives one does not rely on that.

use inkwell::attributes::AttributeLoc;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, FunctionType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode as Opcode};
use rustc_hash::FxHashMap;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, External, Function, Op, Processor, Result, Type, Value, ValueData};

use super::Unit;
use super::body::Body;
use super::instructions::{Added, arguments, result_of};
use super::types::Operand;
use crate::Wanted;

/// The type in which a `ty` is passed.
fn passed(ty: Type) -> Type {
    if ty.is_vector() || ty.bytes() >= 4 { ty } else { Type::I32 }
}

/// For each call, the number and the type of each `result`.
pub fn results_read(func: &Function, cfg: &Cfg) -> FxHashMap<Value, Vec<(usize, Type)>> {
    let mut read = FxHashMap::<_, Vec<_>>::default();
    let insts = cfg.order().iter().flat_map(|&block| &func[block].insts).map(|&inst| &func[inst]);
    for data in insts.filter(|data| data.op == Op::CallResult) {
        read.entry(data.args[0]).or_default().push((data.index(), data.ty));
    }
    read
}

/// The instructions that say how a parameter of `func` is passed.
fn markers(func: &Function) -> impl Iterator<Item = &ValueData> {
    let insts = func[Block::ENTRY].insts.iter().map(|&inst| &func[inst]);
    insts.filter(|data| matches!(data.op, Op::ByValueParam | Op::ResultParam))
}

impl<'c, 'm> Unit<'c, 'm> {
    pub fn is_aarch64(&self) -> bool {
        self.request.level.processor() == Processor::Aarch64
    }

    /// Whether `marker` puts the address for a result into a register of its own. LLVM uses that
    /// register only for a function that returns nothing, where tc's IR returns the address.
    pub fn is_result_pointer(&self, marker: &ValueData) -> bool {
        self.is_aarch64() && matches!(marker.op, Op::ResultPointer | Op::ResultParam)
    }

    /// Adds the function for `func`, without its body.
    pub fn add_function(&mut self, func: &'m Function, symbol: &str) -> FunctionValue<'c> {
        let ty = self.own_function_type(func);
        let function = self.llvm.add_function(symbol, ty, None);
        self.describe_function(func, function);
        for marker in markers(func) {
            let position = func.params().iter().position(|&param| param == marker.args[0]);
            let place = AttributeLoc::Param(position.expect("it was verified") as u32);
            self.passing(func, marker).into_iter().for_each(|it| function.add_attribute(place, it));
        }
        function
    }

    fn own_function_type(&mut self, func: &'m Function) -> FunctionType<'c> {
        let starts_list = || func.values.values().any(|data| data.op == Op::VaStart);
        let is_variadic = *self.is_variadic.entry(&func.name).or_insert_with(starts_list);
        let params = Vec::from_iter(func.params().iter().map(|&param| func.ty(param)));
        let results = if self.has_result_pointer(func) { &[] } else { &func.results[..] };
        self.function_type(&params, is_variadic, results)
    }

    fn has_result_pointer(&self, func: &Function) -> bool {
        self.is_aarch64() && markers(func).any(|marker| self.is_result_pointer(marker))
    }

    pub fn function_type(
        &self,
        params: &[Type],
        is_variadic: bool,
        results: &[Type],
    ) -> FunctionType<'c> {
        let type_of = |&ty: &Type| self.type_of(passed(ty));
        let params = Vec::from_iter(params.iter().map(type_of).map(BasicMetadataTypeEnum::from));
        match &Vec::from_iter(results.iter().map(type_of))[..] {
            [] => self.context.void_type().fn_type(&params, is_variadic),
            [only] => only.fn_type(&params, is_variadic),
            several => self.context.struct_type(several, false).fn_type(&params, is_variadic),
        }
    }
}

impl<'c, 'm> Body<'_, 'c, 'm> {
    pub fn receive_params(&mut self) {
        for (&param, arrived) in self.func.params().iter().zip(self.function.get_param_iter()) {
            self.bind(param, self.narrowed(arrived, self.func.ty(param)));
        }
    }

    /// Returns `values`, or zeros from a place that is never reached.
    pub fn give_results(&self, values: Option<&[Value]>) -> Result<()> {
        let operands = match values {
            _ if !self.unit.has_result_pointer(self.func) => match values {
                Some(values) => Vec::from_iter(values.iter().map(|&value| self.operand(value))),
                None => self.func.results.iter().map(|&ty| self.constant(ty, 0)).collect(),
            },
            Some(values) if !self.func.params()[..1].starts_with(values) => {
                let what = "a function that returns more than its `result_param`";
                return Err(self.refuse(what, self.func[values[0]].loc));
            }
            _ => Vec::new(),
        };
        let exit = match &Vec::from_iter(operands.into_iter().map(|it| self.widened(it).value))[..]
        {
            [] => self.builder.build_return(None),
            [only] => self.builder.build_return(Some(only as &dyn BasicValue)),
            several => self.builder.build_aggregate_return(several),
        };
        exit.added();
        Ok(())
    }

    fn widened(&self, x: Operand<'c>) -> Operand<'c> {
        if passed(x.ty) == x.ty {
            return x;
        }
        self.cast(if x.ty.is_int() { Opcode::SExt } else { Opcode::ZExt }, x, Type::I32)
    }

    fn narrowed(&self, value: BasicValueEnum<'c>, ty: Type) -> Operand<'c> {
        let arrived = Operand::new(passed(ty), value);
        if arrived.ty == ty { arrived } else { self.cast(Opcode::Trunc, arrived, ty) }
    }

    /// Gives the only result, or a struct of several.
    pub fn call(&mut self, inst: Value, args: &[Operand<'c>]) -> Result<Option<Operand<'c>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let skipped = usize::from(data.op == Op::CallIndirect);
        let (values, operands) = (&data.args[skipped..], &args[skipped..]);
        if let Some(result) = self.memory_intrinsic(data, operands) {
            return Ok(Some(result));
        }
        let (name, results) = (self.callee_name(data), self.results_of(inst));
        let has_pointer = values.first().is_some_and(|&it| self.unit.is_result_pointer(&func[it]));
        if has_pointer && !matches!(results[..], [] | [Type::PTR]) {
            return Err(self.refuse("a call that returns more than its `result_pointer`", data.loc));
        }
        let target = match name {
            Some(name) => self.unit.refer(name, Wanted::Callee)?,
            None => args[0].value.into_pointer_value(),
        };
        let ty = match name.and_then(|name| self.unit.function(name)) {
            Some(callee) => self.unit.own_function_type(callee),
            None => self.unknown_function_type(values, if has_pointer { &[] } else { &results }),
        };
        let widened = Vec::from_iter(operands.iter().map(|&operand| self.widened(operand)));
        let call = self.builder.build_indirect_call(ty, target, &arguments(&widened), "").added();
        for (position, &value) in (0..).zip(values) {
            for attribute in self.unit.passing(func, &func[value]) {
                call.add_attribute(AttributeLoc::Param(position), attribute);
            }
        }
        if name.is_some_and(External::returns_twice) {
            call.add_attribute(AttributeLoc::Function, self.unit.flag("returns_twice"));
        }
        Ok(match results[..] {
            [] => None,
            _ if ty.get_return_type().is_none() => Some(operands[0]),
            [only] => Some(self.narrowed(result_of(call), only)),
            _ => Some(Operand::new(Type::VOID, result_of(call))),
        })
    }

    /// The type of a function of which only a call with the arguments `values` is known.
    fn unknown_function_type(&self, values: &[Value], results: &[Type]) -> FunctionType<'c> {
        let types = Vec::from_iter(values.iter().map(|&value| self.func.ty(value)));
        let first_unnamed = if self.unit.is_aarch64() {
            values.iter().position(|&value| self.func[value].op == Op::Variadic)
        } else {
            // The callee may be variadic, and then wants the number of vector arguments. But LLVM
            // would put a wider vector on the stack for such a callee.
            types.iter().all(|ty| ty.bytes() <= 16).then_some(0)
        };
        let named = &types[..first_unnamed.unwrap_or(types.len())];
        self.unit.function_type(named, first_unnamed.is_some(), results)
    }

    /// The function that a call goes to, unless that is one of the module's through its address,
    /// whose parameters need not fit.
    fn callee_name(&self, data: &ValueData) -> Option<&'m str> {
        if data.op == Op::Call {
            return Some(self.func.text(data.symbol()));
        }
        let pointer = &self.func[data.args[0]];
        let name = (pointer.op == Op::GlobalAddr).then(|| self.func.text(pointer.symbol()));
        name.filter(|name| self.unit.is_foreign(name))
    }

    /// The C library's copies and fills as LLVM's own, which it can inline.
    fn memory_intrinsic(&self, data: &ValueData, args: &[Operand<'c>]) -> Option<Operand<'c>> {
        const COPY: &[Type] = &[Type::PTR, Type::PTR, Type::I64];
        const FILL: &[Type] = &[Type::PTR, Type::I64];
        let name = self.callee_name(data).filter(|name| self.unit.is_foreign(name))?;
        let &[to, source, length] = args else { return None };
        let is_usual = (to.ty, length.ty) == (Type::PTR, Type::I64)
            && [Type::VOID, Type::PTR].contains(&data.ty);
        let (intrinsic, overloads, source) = match (External::linker_name(name), source.ty) {
            _ if !is_usual => return None,
            // A struct that is assigned to itself overlaps, which `llvm.memcpy` allows too.
            ("memcpy", Type::PTR) => ("llvm.memcpy", COPY, source),
            ("memmove", Type::PTR) => ("llvm.memmove", COPY, source),
            ("memset", Type::I32 | Type::I8) => {
                ("llvm.memset", FILL, self.cast(Opcode::Trunc, source, Type::I8))
            }
            _ => return None,
        };
        let is_volatile = self.constant(Type::BOOL, 0);
        self.call_intrinsic(intrinsic, overloads, &[to, source, length, is_volatile]);
        Some(to)
    }

    /// The types that the call `inst` returns, as far as they are known.
    fn results_of(&self, inst: Value) -> Vec<Type> {
        let data = &self.func[inst];
        if let Some(callee) = self.callee_name(data).and_then(|name| self.unit.function(name)) {
            return callee.results.clone();
        }
        let mut results = Vec::from_iter((data.ty != Type::VOID).then_some(data.ty));
        for &(number, ty) in self.results_read.get(&inst).into_iter().flatten() {
            // A result that nothing reads is taken to be of the same bank.
            results.resize(results.len().max(number + 1), ty);
            results[number] = ty;
        }
        results
    }

    pub fn call_result(&self, data: &ValueData, call: Operand<'c>) -> Operand<'c> {
        let BasicValueEnum::StructValue(all) = call.value else { return call };
        let value = self.builder.build_extract_value(all, data.index() as u32, "").added();
        self.narrowed(value, data.ty)
    }
}
