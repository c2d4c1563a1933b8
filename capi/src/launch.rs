//! Kernels, their parameters and their launches.

use std::ffi::{CString, c_char};

use tc::{ParamKind, Type};
use tc_ir::Scalar::{BF16, F16};

use crate::boundary::{Error, Out, Result, Status, c_string, create, memory, object, status, text};
use crate::{Buffer, Device, Module};

pub const STRICT_FP: u32 = 1;
pub const UNCHECKED: u32 = 2;
const CHECK_POINTERS: u32 = 4;
const PARTIAL_GROUPS: u32 = 8;

/// The header numbers each of these lists from 1.
const TYPES: [Type; 13] = {
    use Type::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, BF16]
};
const PARAM_KINDS: [ParamKind; 4] =
    [ParamKind::Scalar, ParamKind::Array, ParamKind::Pointer, ParamKind::Local];

const ANY_TYPE: u32 = 0;

const INT: u32 = 1;
const UINT: u32 = 2;
const FLOAT: u32 = 3;
const INPUT: u32 = 4;
const OUTPUT: u32 = 5;
const BUFFER: u32 = 6;
const LOCAL: u32 = 7;

pub struct KernelHandle {
    pub kernel: tc::Kernel,
    pub variables: crate::variables::List,
    params: Vec<Param>,
    /// What the parameters' names point into.
    _names: Vec<CString>,
    paths: Vec<CString>,
}

#[repr(C)]
pub struct Param {
    name: *const c_char,
    pub kind: u32,
    pub ty: u32,
    pub is_written: u32,
}

#[repr(C)]
pub struct Constant {
    name: *const c_char,
    value: Arg,
}

#[repr(C)]
pub struct Arg {
    kind: u32,
    ty: u32,
    /// The bits of the header's union.
    value: u64,
    offset: usize,
    size: usize,
}

#[repr(C)]
pub struct Grid {
    dimensions: usize,
    size: [usize; 3],
    group: [usize; 3],
    offset: [usize; 3],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_kernel_compile(
    device: Option<&Device>,
    module: Option<&Module>,
    name: *const c_char,
    flags: u32,
    out: Out<KernelHandle>,
) -> Status {
    // SAFETY: the caller passes a string.
    unsafe { tc_kernel_compile_with(device, module, name, flags, std::ptr::null(), 0, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_kernel_compile_with(
    device: Option<&Device>,
    module: Option<&Module>,
    name: *const c_char,
    flags: u32,
    constants: *const Constant,
    count: usize,
    out: Out<KernelHandle>,
) -> Status {
    create(out, || {
        if flags & !(STRICT_FP | UNCHECKED | CHECK_POINTERS | PARTIAL_GROUPS) != 0 {
            return Err(Error::misuse(format!("the flags {flags:#x} are unknown")));
        }
        let (device, module) = (object(device, "device")?, object(module, "module")?);
        // SAFETY: the caller passes a string.
        let name = unsafe { text(name, "name") }?;
        let mut options = options(flags);
        if count > 0 {
            let signature = module.module.kernel(name)?;
            // SAFETY: the caller passes this many constants, each with a string.
            unsafe {
                for constant in memory(constants, count, "constants")?.as_ref() {
                    options = constant.add_to(options, &signature)?;
                }
            }
        }
        let kernel = device.device.compile_with(&module.module, name, &options)?;
        let declared = kernel.signature().params();
        let names: Vec<_> = declared.iter().map(|param| c_string(param.name())).collect();
        let params = declared.iter().enumerate().map(|(position, param)| Param {
            name: names[position].as_ptr(),
            kind: number_in(&PARAM_KINDS, param.kind()),
            ty: type_number(param.ty()),
            is_written: kernel.writes(position).into(),
        });
        let variables = crate::variables::List::of(&kernel);
        let paths = declared.iter().filter_map(tc::Param::path).map(c_string).collect();
        Ok(KernelHandle { params: params.collect(), _names: names, paths, variables, kernel })
    })
}

impl Constant {
    /// # Safety
    ///
    /// Its name is null or a string.
    unsafe fn add_to(&self, options: tc::Options, kernel: &tc::Signature) -> Result<tc::Options> {
        // SAFETY: the caller's promise.
        let name = unsafe { text(self.name, "name") }?;
        let mut scalars = kernel.params().iter().filter(|it| it.kind() == ParamKind::Scalar);
        let wanted = scalars.find(|param| param.name() == name).map(tc::Param::ty);
        let no_number = || Error::misuse(format!("the constant `{name}` is no number"));
        Ok(options.constant(name, self.value.number(wanted).ok_or_else(no_number)?))
    }
}

fn options(flags: u32) -> tc::Options {
    let options = tc::Options::new().strict_fp(flags & STRICT_FP != 0);
    let options = options.partial_groups(flags & PARTIAL_GROUPS != 0);
    options.checked(flags & UNCHECKED == 0).check_pointers(flags & CHECK_POINTERS != 0)
}

pub fn type_number(ty: Type) -> u32 {
    number_in(&TYPES, ty)
}

fn number_in<T: PartialEq>(list: &[T], item: T) -> u32 {
    list.iter().position(|other| *other == item).map_or(0, |position| position as u32 + 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_kernel_param(kernel: Option<&KernelHandle>, index: usize) -> Option<&Param> {
    kernel?.params.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_kernel_path(kernel: Option<&KernelHandle>, index: usize) -> *const c_char {
    let path = kernel.and_then(|kernel| kernel.paths.get(index));
    path.map_or(std::ptr::null(), |path| path.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_kernel_takes_grid(kernel: Option<&KernelHandle>) -> u32 {
    kernel.is_some_and(|kernel| kernel.kernel.takes_grid()).into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_kernel_launch(
    kernel: Option<&KernelHandle>,
    grid: Option<&Grid>,
    args: *const Arg,
    count: usize,
) -> Status {
    status(|| {
        let kernel = &object(kernel, "kernel")?.kernel;
        let grid = Grid::or_none(grid)?;
        // SAFETY: the caller passes this many arguments, whose memory and buffers last until this
        // returns, and vouches for the accesses of a kernel that does not check them.
        Ok(unsafe { kernel.launch_unchecked(grid, &mut Arg::convert_all(kernel, args, count)?) }?)
    })
}

impl Grid {
    pub fn or_none(grid: Option<&Grid>) -> Result<tc::Grid> {
        grid.map_or(Ok(().into()), Grid::convert)
    }

    pub fn convert(&self) -> Result<tc::Grid> {
        let count = self.dimensions;
        let Some(grid) = self.size.get(..count).and_then(tc::Grid::from_slice) else {
            return Err(Error::misuse(format!("a grid has 1 to 3 dimensions, not {count}")));
        };
        let padded = |numbers: [usize; 3], rest| {
            [0, 1, 2].map(|axis| if axis < count { numbers[axis] } else { rest })
        };
        let grid = grid.offset(padded(self.offset, 0));
        Ok(if padded(self.group, 0) == [0; 3] { grid } else { grid.group(padded(self.group, 1)) })
    }
}

impl Arg {
    /// # Safety
    ///
    /// There are `count` arguments, each as [`convert`](Self::convert) needs it.
    pub unsafe fn convert_all<'a>(
        kernel: &tc::Kernel,
        args: *const Arg,
        count: usize,
    ) -> Result<Vec<tc::Arg<'a>>> {
        let mut types = kernel.params_for(count).map(tc::Param::ty);
        // SAFETY: the caller's promise.
        unsafe {
            memory(args, count, "args")?
                .as_ref()
                .iter()
                .map(|it| it.convert(types.next()))
                .collect()
        }
    }

    /// The number for a parameter of the type `wanted`, unless this is no number.
    fn number(&self, wanted: Option<Type>) -> Option<tc::AnyScalar> {
        let (value, real) = (self.value, f64::from_bits(self.value));
        let (ty, bits) = match (self.kind, wanted) {
            (INT | UINT, Some(Type::Bool)) if value <= 1 => (Type::Bool, value),
            (INT, _) => (Type::I64, value),
            (UINT, _) => (Type::U64, value),
            (FLOAT, Some(Type::F16)) => (Type::F16, tc_ir::encode(F16, real)),
            (FLOAT, Some(Type::BF16)) => (Type::BF16, tc_ir::encode(BF16, real)),
            (FLOAT, Some(Type::F32)) => (Type::F32, (real as f32).to_bits().into()),
            (FLOAT, _) => (Type::F64, value),
            _ => return None,
        };
        Some(tc::AnyScalar::from_bits(ty, bits))
    }

    /// # Safety
    ///
    /// The memory or buffer that it names lasts for `'a`, and nobody else writes it.
    unsafe fn convert<'a>(&self, wanted: Option<Type>) -> Result<tc::Arg<'a>> {
        let &Arg { value, offset, size, .. } = self;
        let address = std::ptr::with_exposed_provenance_mut::<u8>(value as usize);
        let host = || memory(address, size, "address").map(|bytes| bytes.cast::<u8>().as_ptr());
        if let Some(number) = self.number(wanted) {
            return Ok(number.into());
        }
        let array = match self.kind {
            LOCAL => return Ok(tc::Arg::local::<u8>(size)),
            // SAFETY: the caller vouches for the memory.
            INPUT => unsafe { tc::Arg::from_raw_parts(host()?, size) },
            // SAFETY: likewise.
            OUTPUT => unsafe { tc::Arg::from_raw_parts_mut(host()?, size) },
            BUFFER if address.is_null() && size == 0 => <&mut [u8]>::default().into(),
            BUFFER => {
                // SAFETY: the caller vouches for the buffer.
                let buffer = object(unsafe { address.cast::<Buffer>().as_ref() }, "buffer")?;
                buffer.view(offset..offset.saturating_add(size))?.into()
            }
            kind => return Err(Error::misuse(format!("{kind} is no kind of argument"))),
        };
        match self.ty {
            ANY_TYPE => Ok(array.cast(wanted.unwrap_or(Type::U8))),
            number => (TYPES.get(number as usize - 1).map(|&ty| array.cast(ty)))
                .ok_or_else(|| Error::misuse(format!("{number} is no type"))),
        }
    }
}
