//! A kernel's signature, and the entry function that passes its parameters on to its body.

use tc_bitcode::{self as ll, Attribute, Place, TypeKind};
use tc_ir::{
    Block, Builder, CalleeKind, Code, DeviceVariable, Diagnostic, Element, Flags, Function, Global,
    Imm, Linkage, Op, Param, ParamKind, PassedVariable, RawKernel, Result, Scalar, Signature,
    Space, Type, Value, ValueData,
};

use super::debug_types;
use super::execution;
use super::layouts;
use super::pointee::{self, Declared};
use super::variables::{self, Storage};
use crate::llvm::translate::{Part, Translator};

/// No GPU has more than a small part of this for constants or for a work-group.
const MAX_TABLE_BYTES: u64 = 64 << 20;
/// As for any array, an index has to fit 32 bits.
const MAX_VARIABLE_BYTES: u64 = i32::MAX as u64;

pub struct Entry<'a, 'm> {
    module: &'m ll::Module,
    translator: &'a mut Translator<'m>,
    function: Function,
    signature: Signature,
    /// What the body is called with.
    args: Vec<Value>,
}

impl<'a, 'm> Entry<'a, 'm> {
    pub fn build(
        module: &'m ll::Module,
        translator: &'a mut Translator<'m>,
        name: &str,
        body: ll::Value<'m>,
    ) -> Result<RawKernel> {
        body.read()?;
        let (mut function, signature) = (Function::new(name), Signature::default());
        function.exact_floats = true;
        let signature = Signature { execution: execution::declared(module, body), ..signature };
        let mut this = Entry { module, translator, function, signature, args: Vec::new() };
        if body.value_type().result().kind() != TypeKind::Void || body.value_type().is_variadic() {
            let message =
                format!("`{name}` must return void and have a fixed number of parameters");
            return Err(Diagnostic::new(Code::UnsupportedInKernel, message));
        }
        for ((position, param), declared) in
            body.params().enumerate().zip(pointee::declarations(body))
        {
            let attributes = body.attributes(Place::Param(position));
            let name = Some(param.name()).filter(|it| !it.is_empty()).or(declared.name.as_deref());
            let name = name.map_or_else(|| format!("arg{position}"), String::from);
            this.parameter(&name, param, attributes.by_value(), &declared)?;
            if attributes.has(Attribute::NO_ALIAS) && !attributes.has(Attribute::BY_VALUE) {
                this.restrict_last();
            }
        }
        let b = &mut Builder::new(&mut this.function, Block::ENTRY);
        this.signature.execution.check_group_size(b);
        b.call(CalleeKind::Function, &this.translator.symbol(body), Type::VOID, &this.args);
        b.ret(&[]);
        this.with_variables(body)
    }

    fn restrict_last(&mut self) {
        if let Some(Param { kind: ParamKind::Pointer(_, Space::Global), .. }) =
            self.signature.params.last()
            && let Some(&pointer) = self.function.params().last()
        {
            self.function[pointer].flags |= Flags::RESTRICT;
        }
    }

    fn declare(&mut self, name: &str, kind: ParamKind) -> Value {
        self.signature.params.push(Param { name: name.to_owned(), kind });
        let ty = if let ParamKind::Scalar(element) = kind { element.ty() } else { Type::PTR };
        let param = self.function.add_param(Block::ENTRY, ty);
        self.function[param].name = Some(self.function.intern(name));
        param
    }

    /// A vector or struct comes in a buffer of its own.
    fn parameter(
        &mut self,
        name: &str,
        param: ll::Value<'m>,
        copied: Option<ll::Type<'m>>,
        declared: &Declared,
    ) -> Result<()> {
        let (ty, position) = (copied.unwrap_or(param.ty()), self.signature.params.len());
        if let TypeKind::Pointer(number) = ty.kind() {
            let element = match declared.debug_type.is_some_and(debug_types::leads_to_pointers) {
                true => Element::U64,
                false => declared.element.unwrap_or_else(|| pointee::by_use(param)),
            };
            let space = variables::space(self.module, number);
            let pointer = self.declare(name, ParamKind::Pointer(element, space));
            let layout = layouts::of_pointer(position, param, declared);
            self.signature.layouts.extend(layout);
            self.args.push(pointer);
            return Ok(());
        }
        let parts = self.translator.parts(ty)?;
        if let ([part], None) = (&parts[..], copied)
            && part.ty.space().is_none()
        {
            let value = self.scalar(name, part.ty, declared.element);
            self.args.push(value);
            return Ok(());
        }
        if parts.iter().any(|part| part.ty.space().is_some() || part.ty.is_bool()) {
            self.members(name, &parts, copied);
            return Ok(());
        }
        let element = declared.element.unwrap_or_else(|| pointee::of_type(ty));
        let buffer = self.declare(name, ParamKind::Pointer(element, Space::Constant));
        self.signature.layouts.push(layouts::of_value(position, ty, declared));
        if copied.is_some() {
            self.args.push(buffer);
            return Ok(());
        }
        let b = &mut Builder::new(&mut self.function, Block::ENTRY);
        self.args.extend(parts.iter().map(|part| {
            let [offset, zero] = [part.offset, 0].map(|it| b.constant(Type::I64, it));
            let address = b.op(Op::PtrAdd, &[buffer, offset]);
            b.typed(Op::Load, part.ty, &[address, zero])
        }));
        Ok(())
    }

    /// A buffer cannot hold a pointer, so each member of such a struct is a parameter of its own.
    fn members(&mut self, name: &str, parts: &[Part], copied: Option<ll::Type<'m>>) {
        let members =
            parts.iter().enumerate().map(|(number, part)| match format!("{name}_{number}") {
                name if part.ty.space().is_some() => {
                    self.declare(&name, ParamKind::Pointer(Element::U8, Space::Global))
                }
                name => self.scalar(&name, part.ty, None),
            });
        let members: Vec<_> = members.collect();
        let Some(ty) = copied else { return self.args.extend(members) };
        let b = &mut Builder::new(&mut self.function, Block::ENTRY);
        let [size, zero] = [ty.size(), 0].map(|it| b.constant(Type::I64, it));
        let copy = b
            .push(ValueData::new(Op::Alloc, Type::PTR, &[size]).with_imm(Imm::Element(Scalar::I8)));
        for (part, member) in parts.iter().zip(members) {
            let member =
                if part.ty.is_bool() { b.typed(Op::Zext, Type::I8, &[member]) } else { member };
            let offset = b.constant(Type::I64, part.offset);
            let address = b.op(Op::PtrAdd, &[copy, offset]);
            b.op(Op::Store, &[address, zero, member]);
        }
        self.args.push(copy);
    }

    fn scalar(&mut self, name: &str, ty: Type, declared: Option<Element>) -> Value {
        if ty.is_bool() {
            let byte = self.declare(name, ParamKind::Scalar(Element::Bool));
            return Builder::new(&mut self.function, Block::ENTRY).op_int(Op::Ine, byte, 0);
        }
        let element =
            declared.filter(|element| element.ty() == ty).unwrap_or(Element::of(ty.scalar));
        self.declare(name, ParamKind::Scalar(element))
    }

    /// Adds a parameter for each variable, in the order of [`Storage::rank`].
    fn with_variables(mut self, body: ll::Value<'m>) -> Result<RawKernel> {
        let (mut globals, mut passed) = (Vec::new(), Vec::new());
        let mut used = variables::used_by(self.module, body);
        used.sort_by_key(|&(variable, storage)| storage.rank(variable));
        for (variable, storage) in used {
            let symbol = self.translator.symbol(variable).into_owned();
            let name = variables::source_name(&symbol);
            let has_shared = self
                .signature
                .params
                .last()
                .is_some_and(|it| matches!(it.kind, ParamKind::Shared(_)));
            match storage {
                Storage::Passed(space) => self.declare_variable(name, variable, space),
                Storage::Variable(space) => {
                    let contents = self.contents(variable, MAX_VARIABLE_BYTES)?;
                    let name = self.unused_name(&symbol);
                    self.declare_variable(&name, variable, space);
                    let contents = Global { space, linkage: Linkage::Exported, ..contents }.into();
                    self.signature.variables.push(DeviceVariable { name, contents });
                }
                // All such arrays start at one address.
                Storage::Shared if has_shared => {}
                Storage::Shared => {
                    _ = self.declare(name, ParamKind::Shared(pointee::by_use(variable)))
                }
                Storage::Own(space) => {
                    let contents = self.contents(variable, MAX_TABLE_BYTES)?;
                    let is_plain = name == symbol && symbol != self.function.name;
                    let name = if is_plain { symbol.clone() } else { format!("{symbol}.{name}") };
                    globals.push((symbol, Global { name, space, ..contents }));
                    continue;
                }
            }
            let position = self.signature.params.len() - 1;
            passed.push(PassedVariable { symbol, position, align: variable.alignment() });
        }
        let addressed = variables::addressed(self.module);
        let addressed = addressed.map(|it| self.translator.symbol(it).into_owned()).collect();
        let Entry { function, signature, .. } = self;
        Ok(RawKernel { function, signature, globals, passed, addressed })
    }

    fn declare_variable(&mut self, name: &str, variable: ll::Value<'m>, space: Space) {
        let layout = layouts::of_variable(self.signature.params.len(), variable);
        let stored = pointee::of_type(variable.value_type());
        // Only the source's type has a sign.
        let declared = layout.item.first_number().filter(|it| it.ty() == stored.ty());
        self.signature.layouts.push(layout);
        self.declare(name, ParamKind::Pointer(declared.unwrap_or(stored), space));
    }

    /// A variable's name, unless a parameter or another variable already has that.
    fn unused_name(&self, symbol: &str) -> String {
        let names = [variables::qualified_name(symbol), symbol.to_owned()];
        let mut names = names.into_iter().chain((1..).map(|it| "::".repeat(it) + symbol));
        let is_free = |name: &String| self.signature.params.iter().all(|it| it.name != *name);
        names.find(is_free).expect("the names do not run out")
    }

    fn contents(&mut self, variable: ll::Value<'m>, max_bytes: u64) -> Result<Global> {
        if variable.is_declaration() {
            return Ok(Global::new(String::new(), Space::Constant, Scalar::I8, Vec::new()));
        }
        let global = self.translator.global(variable)?;
        if global.size() > max_bytes {
            let message = format!("`{}` is larger than {} MiB", global.name, max_bytes >> 20);
            return Err(Diagnostic::new(Code::InputTooLarge, message));
        }
        Ok(global)
    }
}
