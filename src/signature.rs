//! What a kernel takes.

use std::fmt;

use tc_runtime::{Parameter, Passing};

use crate::Type;

/// A kernel's name and parameters. It prints as `saxpy(a: f32, x: f32[], y: f32[])`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    name: String,
    params: Vec<Param>,
    variables: Vec<Variable>,
}

/// Memory that the source defines outside its kernels, such as CUDA's `__device__ int count = 1`.
/// It takes no argument, and keeps its contents between launches. It prints as `count: i32[1]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    param: Param,
    size: usize,
}

/// One parameter of a kernel, which takes one argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param(Parameter, Option<String>);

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
        let (mut params, mut variables) = (Vec::new(), Vec::new());
        for (declared, param) in Param::all_of(signature) {
            match signature.variable(declared) {
                Some(variable) => {
                    variables.push(Variable { param, size: variable.size() as usize })
                }
                None => params.push(param),
            }
        }
        Signature { name: name.to_owned(), params, variables }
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

    /// The variables that the kernel uses. [`Kernel::set_variable`](crate::Kernel::set_variable)
    /// writes one, and [`Kernel::variable`](crate::Kernel::variable) reads it.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }
}

impl Variable {
    /// The name in the source, with any namespace: `scene::count`.
    pub fn name(&self) -> &str {
        self.param.name()
    }

    /// The type of its elements.
    pub fn ty(&self) -> Type {
        self.param.ty()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Param {
    /// Those that take an argument, each after its declaration.
    pub(crate) fn all_of(
        signature: &tc_ir::Signature,
    ) -> impl Iterator<Item = (&tc_ir::Param, Self)> {
        let numbered = signature.params.iter().enumerate();
        let passed = numbered.filter(|(_, param)| param.kind != tc_ir::ParamKind::Context);
        passed.map(|(position, param)| {
            (param, Param(Parameter::new(param), signature.paths.get(position).cloned()))
        })
    }

    /// Where the [`Jvm`](crate::Jvm) has its argument, if the kernel came from one. If an array's
    /// path leads to a number, the kernel assigns that field: pass it as one element.
    pub fn path(&self) -> Option<&str> {
        self.1.as_deref()
    }

    /// The name in the source, where the input records it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What sort of argument it takes.
    pub fn kind(&self) -> ParamKind {
        match self.0.passing {
            Passing::Scalar => ParamKind::Scalar,
            Passing::Array => ParamKind::Array,
            Passing::Pointer => ParamKind::Pointer,
            Passing::Local => ParamKind::Local,
        }
    }

    /// The type of the number, or of the elements.
    pub fn ty(&self) -> Type {
        Type::of(self.0.element)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(Param::to_string).collect();
        write!(f, "{}({})", self.name, params.join(", "))
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}[{}]", self.name(), self.ty(), self.size / self.ty().size())
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
