//! What a kernel takes.

use std::fmt;

use crate::Type;

/// A kernel's name and parameters. It prints as `saxpy(a: f32, x: f32[], y: f32[])`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    name: String,
    params: Vec<Param>,
}

/// One parameter of a kernel, which takes one argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    name: String,
    kind: ParamKind,
    ty: Type,
}

/// What sort of argument a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParamKind {
    /// A number or a `bool`.
    Scalar,
    /// A slice or a buffer, whose length the kernel knows.
    Array,
    /// A slice or a buffer, of which the kernel gets only the address, as in C.
    Pointer,
    /// Memory for each work-group, whose size [`Arg::local`](crate::Arg::local) gives.
    Local,
}

impl Signature {
    pub(crate) fn new(name: &str, signature: &tc_ir::Signature) -> Self {
        let params = signature.arguments().filter_map(|param| {
            let kind = match param.kind {
                kind if kind.is_local() => ParamKind::Local,
                tc_ir::ParamKind::Scalar(_) => ParamKind::Scalar,
                tc_ir::ParamKind::Array(_) => ParamKind::Array,
                _ => ParamKind::Pointer,
            };
            Some(Param { name: param.name.clone(), kind, ty: Type::of(param.kind.element()?) })
        });
        Signature { name: name.to_owned(), params: params.collect() }
    }

    /// The name that selects the kernel. That of a Java overload ends in its descriptor.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parameters in the order of their arguments. Java's `KernelContext` takes none, and is
    /// left out; CUDA's `extern __shared__` memory comes last.
    pub fn params(&self) -> &[Param] {
        &self.params
    }
}

impl Param {
    /// The name in the source, where the input records it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What sort of argument it takes.
    pub fn kind(&self) -> ParamKind {
        self.kind
    }

    /// The type of the number, or of the elements.
    pub fn ty(&self) -> Type {
        self.ty
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(Param::to_string).collect();
        write!(f, "{}({})", self.name, params.join(", "))
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Param { name, ty, .. } = self;
        match self.kind {
            ParamKind::Scalar => write!(f, "{name}: {ty}"),
            ParamKind::Array => write!(f, "{name}: {ty}[]"),
            ParamKind::Pointer => write!(f, "{name}: {ty}*"),
            ParamKind::Local => write!(f, "{name}: local {ty}*"),
        }
    }
}
