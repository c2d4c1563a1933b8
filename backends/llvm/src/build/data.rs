//! Globals. Each is a packed struct of runs of bytes and pointers.

use inkwell::module::Linkage;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValueEnum, GlobalValue};
use tc_ir::{Global, Result, Space};

use super::Unit;
use crate::Wanted;

/// LLVM is shown the contents of another tier's constant up to this size, to fold its loads.
const MAX_COPIED_BYTES: u64 = 4096;

enum Field<'m> {
    Bytes(&'m [u8]),
    Pointer { target: &'m str, addend: i64 },
    Zeros(u64),
}

fn fields(global: &Global) -> Vec<Field<'_>> {
    let (mut fields, mut done) = (Vec::new(), 0);
    for pointer in &global.pointers {
        fields.push(Field::Bytes(&global.bytes[done..pointer.offset as usize]));
        fields.push(Field::Pointer { target: &pointer.symbol, addend: pointer.addend });
        done = pointer.offset as usize + 8;
    }
    fields.push(Field::Bytes(&global.bytes[done..]));
    // Even empty globals have distinct addresses.
    fields.push(Field::Zeros(global.zeros.max(global.bytes.is_empty().into())));
    fields
}

impl<'c, 'm> Unit<'c, 'm> {
    /// A global that is in memory already.
    pub fn declare_variable(
        &mut self,
        global: &'m Global,
        symbol: &str,
    ) -> Result<GlobalValue<'c>> {
        let is_plain_table = global.space == Space::Constant && global.pointers.is_empty();
        if !is_plain_table || global.size() > MAX_COPIED_BYTES {
            return Ok(self.add_typed(global, self.bytes_type(global.size()), symbol));
        }
        let variable = self.add_variable(global, symbol);
        variable.set_linkage(Linkage::AvailableExternally);
        self.initialize(global, variable).map(|()| variable)
    }

    /// A global that [`initialize`](Self::initialize) can fill.
    pub fn add_variable(&self, global: &Global, symbol: &str) -> GlobalValue<'c> {
        let type_of = |field| -> BasicTypeEnum {
            match field {
                Field::Bytes(bytes) => self.bytes_type(bytes.len() as u64).into(),
                Field::Pointer { .. } => self.pointer_type().into(),
                Field::Zeros(count) => self.bytes_type(count).into(),
            }
        };
        let types = Vec::from_iter(fields(global).into_iter().map(type_of));
        self.add_typed(global, self.context.struct_type(&types, true), symbol)
    }

    fn add_typed(&self, global: &Global, ty: impl BasicType<'c>, symbol: &str) -> GlobalValue<'c> {
        let variable = self.llvm.add_global(ty, None, symbol);
        variable.set_constant(global.space == Space::Constant);
        variable.set_alignment(global.align);
        variable
    }

    pub fn initialize(&mut self, global: &'m Global, variable: GlobalValue<'c>) -> Result<()> {
        let values = fields(global).into_iter().map(|field| self.contents(field));
        let values = values.collect::<Result<Vec<_>>>()?;
        variable.set_initializer(&self.context.const_struct(&values, true));
        Ok(())
    }

    fn contents(&mut self, field: Field<'m>) -> Result<BasicValueEnum<'c>> {
        Ok(match field {
            Field::Bytes(bytes) => self.context.const_string(bytes, false).into(),
            Field::Pointer { target, addend } => {
                let target = self.refer(target, Wanted::Address)?;
                let addend = self.context.i64_type().const_int(addend as u64, false);
                // SAFETY: a pointer to bytes takes one index.
                unsafe { target.const_gep(self.context.i8_type(), &[addend]) }.into()
            }
            Field::Zeros(count) => self.bytes_type(count).const_zero().into(),
        })
    }
}
