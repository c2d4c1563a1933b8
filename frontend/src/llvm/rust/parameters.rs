//! Builds a kernel's signature from the calls that fetch its arguments. Each call passes the name,
//! the size and the alignment of a type.

use tc_ir::{
    Block, Builder, Code, Diagnostic, Element, Execution, Flags, Imm, Model, Op, Param, ParamKind,
    Result, Signature, Type, Value, ValueData,
};

/// What one of those calls passes.
pub struct Fetch<'m> {
    pub type_name: &'m str,
    pub size: u64,
    pub align: u64,
    pub is_view: bool,
}

pub struct Parameters<'n> {
    names: &'n [String],
    signature: Signature,
    /// The last array's length, and how many of its elements make up one of Rust's.
    last: Option<(Value, u64)>,
}

impl<'n> Parameters<'n> {
    pub fn new(names: &'n [String]) -> Self {
        Parameters { names, signature: Signature::default(), last: None }
    }

    /// The kernel runs once per work-item, even if it never asks which it is.
    pub fn finish(mut self) -> Signature {
        self.signature.execution = Execution::of(Model::Items);
        self.signature.params.push(Param { name: "item".to_owned(), kind: ParamKind::Context });
        self.signature
    }

    /// The address of a number, or of anything else, which comes as an array of one.
    pub fn value(&mut self, b: &mut Builder, fetch: &Fetch) -> Result<Value> {
        let Some(element) = number(fetch.type_name) else {
            let start = self.array(b, fetch)?;
            let (length, lanes) = self.last.expect("an array was just declared");
            let last = b.constant(Type::I64, lanes - 1);
            b.op(Op::CheckBounds, &[last, length]);
            return Ok(start);
        };
        let value = self.declare(b, ParamKind::Scalar(element));
        let [zero, one] = [0, 1].map(|it| b.int(Type::I64, it));
        let place = ValueData::new(Op::Alloc, Type::PTR, &[one])
            .with_imm(Imm::Element(element.ty().scalar));
        let place = b.push(place);
        b.op(Op::Store, &[place, zero, value]);
        Ok(place)
    }

    /// Arrays of numbers are flattened, and a struct is as many words as its alignment allows.
    pub fn array(&mut self, b: &mut Builder, fetch: &Fetch) -> Result<Value> {
        let &Fetch { type_name: name, size, align, is_view } = fetch;
        if size == 0 {
            let message =
                format!("`{}` has elements of no size", self.names[self.signature.params.len()]);
            return Err(
                Diagnostic::new(Code::BadRustKernel, message).with_hint("remove the parameter")
            );
        }
        let innermost = name.trim_start_matches('[').split(';').next().unwrap_or(name);
        let word =
            [Element::U8, Element::U16, Element::U32, Element::U64][align.ilog2().min(3) as usize];
        let element = number(innermost).unwrap_or(word);
        let start = self.declare(b, ParamKind::Array(element));
        // Nothing writes what a shared borrow leads to. But views are like cells, and may overlap.
        b[start].flags.set(Flags::RESTRICT, !is_view);
        let length = b.add_param(Block::ENTRY, Type::I64);
        b[length].flags = Flags::NON_NEGATIVE;
        self.last = Some((length, size / element.bytes() as u64));
        Ok(start)
    }

    pub fn length(&self, b: &mut Builder) -> Value {
        match self.last.expect("an array comes before its length") {
            (length, 1) => length,
            (length, lanes) => b.op_int(Op::Udiv, length, lanes as i64),
        }
    }

    fn declare(&mut self, b: &mut Builder, kind: ParamKind) -> Value {
        let name = self.names[self.signature.params.len()].clone();
        let param = b.add_param(Block::ENTRY, kind.types().next().expect("it takes an argument"));
        b[param].name = Some(b.intern(&name));
        self.signature.params.push(Param { name, kind });
        param
    }
}

fn number(type_name: &str) -> Option<Element> {
    let name = type_name.replace("size", "64");
    Element::ALL.into_iter().find(|element| element.name() == name)
}
