//! Types, and their sizes on the module's target.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::Module;
use crate::fault::{Fault, Result, entry};
use crate::layout::DataLayout;

/// Sizes stop growing here, so that sums of a few cannot overflow.
const MAX_SIZE: u64 = 1 << 58;

/// Equal types have one id. It is not the file's number, since old files have many types of pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(pub u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Form {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// Its name and its width.
    OtherFloat(&'static str, u32),
    Pointer(u32),
    /// One with a name is equal to no other.
    Struct {
        fields: Box<[TypeId]>,
        is_packed: bool,
        identity: Option<u32>,
    },
    Array(TypeId, u64),
    Vector(TypeId, u32),
    Function {
        result: TypeId,
        params: Box<[TypeId]>,
        is_variadic: bool,
    },
    Metadata,
    /// A type of a particular target, such as OpenCL's image. It is as large as a pointer.
    Target(Box<str>),
    /// One that has no size, as LLVM's text would name it.
    Other(Box<str>),
}

pub struct TypeData {
    pub id: TypeId,
    pub form: Form,
    /// Of a struct, or empty.
    pub name: Box<str>,
    pub depth: u32,
    pub is_sized: bool,
    bits: u64,
    size: u64,
    alignment: u32,
    offsets: Box<[u64]>,
}

pub struct Types {
    pub all: Vec<TypeData>,
    /// By the file's numbers.
    pub listed: Vec<TypeId>,
    /// Until LLVM 16 a pointer's type could say what it leads to, which meant nothing.
    pub has_typed_pointers: bool,
    ids: FxHashMap<Form, TypeId>,
}

impl Types {
    pub const VOID: TypeId = TypeId(0);
    pub const METADATA: TypeId = TypeId(1);
    pub const BOOL: TypeId = TypeId(2);
    pub const POINTER: TypeId = TypeId(3);

    pub fn new() -> Self {
        let (all, listed, ids) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut types = Types { all, listed, has_typed_pointers: false, ids };
        for form in [Form::Void, Form::Metadata, Form::Int(1), Form::Pointer(0)] {
            types.intern(form);
        }
        types
    }

    pub fn intern(&mut self, form: Form) -> TypeId {
        if let Some(&id) = self.ids.get(&form) {
            return id;
        }
        let id = TypeId(self.all.len() as u32);
        let deepest = |ids: &[TypeId]| ids.iter().map(|&it| self[it].depth).max().unwrap_or(0);
        let depth = 1 + match &form {
            Form::Struct { fields, .. } => deepest(fields),
            Form::Array(element, _) | Form::Vector(element, _) => self[*element].depth,
            Form::Function { result, params, .. } => deepest(params).max(self[*result].depth),
            _ => 0,
        };
        self.ids.insert(form.clone(), id);
        let (name, offsets) = (Box::default(), Box::default());
        let (is_sized, bits, size, alignment) = (false, 0, 0, 1);
        self.all.push(TypeData { id, form, name, depth, is_sized, bits, size, alignment, offsets });
        id
    }

    #[inline]
    pub fn numbered(&self, number: u64) -> Result<TypeId> {
        entry(&self.listed, number, "a record has no such type").copied()
    }

    /// The type of a result. A writer lists every one.
    pub fn find(&self, form: &Form) -> Result<TypeId> {
        self.ids.get(form).copied().ok_or_else(|| Fault::invalid("a result has no possible type"))
    }

    /// The type of a vector's lanes and their number. Any other type has none.
    #[inline]
    pub fn lanes(&self, id: TypeId) -> (TypeId, u32) {
        if let Form::Vector(lane, count) = self[id].form { (lane, count) } else { (id, 0) }
    }

    /// The type of the field or element at `index` of a struct or an array.
    pub fn member(&self, id: TypeId, index: u64) -> Option<TypeId> {
        match &self[id].form {
            Form::Struct { fields, .. } => fields.get(index as usize).copied(),
            &Form::Array(element, count) => (index < count).then_some(element),
            _ => None,
        }
    }

    /// A type's members come before it.
    pub fn measure(&mut self, layout: &DataLayout) {
        for number in 0..self.all.len() {
            let mut offsets = Vec::new();
            let Some((bits, alignment)) = self.extent(&self.all[number].form, layout, &mut offsets)
            else {
                continue;
            };
            let size = bits.div_ceil(8).next_multiple_of(alignment.into());
            let data = &mut self.all[number];
            (data.is_sized, data.bits, data.size) = (true, bits, size);
            (data.alignment, data.offsets) = (alignment, offsets.into());
        }
    }

    /// The width and the alignment, if the type has them.
    fn extent(
        &self,
        form: &Form,
        layout: &DataLayout,
        offsets: &mut Vec<u64>,
    ) -> Option<(u64, u32)> {
        let sized = |id: TypeId| Some(&self[id]).filter(|data| data.is_sized);
        let natural = |letter, bits| (bits, layout.natural_alignment(letter, bits));
        Some(match *form {
            Form::Int(bits) => (bits.into(), layout.integer_alignment(bits.into())),
            Form::Half | Form::BFloat => natural('f', 16),
            Form::Float => natural('f', 32),
            Form::Double => natural('f', 64),
            Form::OtherFloat(_, bits) => natural('f', bits.into()),
            Form::Pointer(space) => layout.pointer(space),
            Form::Target(_) => layout.pointer(0),
            Form::Vector(lane, count) => {
                natural('v', sized(lane)?.bits.saturating_mul(count.into()).min(MAX_SIZE))
            }
            Form::Array(element, count) => {
                let element = sized(element)?;
                (8 * element.size.saturating_mul(count).min(MAX_SIZE), element.alignment)
            }
            Form::Struct { ref fields, is_packed, .. } => {
                let (mut end, mut strictest) = (0u64, 1);
                for &field in fields {
                    let alignment = if is_packed { 1 } else { sized(field)?.alignment };
                    let start = end.next_multiple_of(alignment.into());
                    offsets.push(start);
                    end = (start + sized(field)?.size).min(MAX_SIZE);
                    strictest = strictest.max(alignment);
                }
                let least = if is_packed { 1 } else { layout.struct_alignment };
                (8 * end.next_multiple_of(strictest.into()), strictest.max(least))
            }
            Form::Void | Form::Function { .. } | Form::Metadata | Form::Other(_) => return None,
        })
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = TypeData;

    #[inline]
    fn index(&self, id: TypeId) -> &TypeData {
        &self.all[id.0 as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Type<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: &'m TypeData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind<'m> {
    Void,
    /// With its width.
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// With its address space.
    Pointer(u32),
    /// With its number of fields.
    Struct(u32),
    Array(Type<'m>, u64),
    Vector(Type<'m>, u32),
    Function,
    Metadata,
    /// Other floats, scalable vectors, opaque structs and the types of particular targets.
    Other,
}

impl PartialEq for Type<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data)
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.data.id.hash(state);
    }
}

impl<'m> Type<'m> {
    /// Below [`Module::type_count`].
    #[inline]
    pub fn number(self) -> usize {
        self.data.id.0 as usize
    }

    #[inline]
    pub fn kind(self) -> TypeKind<'m> {
        match self.data.form {
            Form::Void => TypeKind::Void,
            Form::Int(bits) => TypeKind::Int(bits),
            Form::Half => TypeKind::Half,
            Form::BFloat => TypeKind::BFloat,
            Form::Float => TypeKind::Float,
            Form::Double => TypeKind::Double,
            Form::Pointer(space) => TypeKind::Pointer(space),
            Form::Struct { ref fields, .. } => TypeKind::Struct(fields.len() as u32),
            Form::Array(element, count) => TypeKind::Array(self.module.ty(element), count),
            Form::Vector(lane, count) => TypeKind::Vector(self.module.ty(lane), count),
            Form::Function { .. } => TypeKind::Function,
            Form::Metadata => TypeKind::Metadata,
            Form::OtherFloat(..) | Form::Target(_) | Form::Other(_) => TypeKind::Other,
        }
    }

    /// Of a struct that has one, or of a target's own type. Otherwise it is empty.
    pub fn name(self) -> &'m str {
        if let Form::Target(name) = &self.data.form { name } else { &self.data.name }
    }

    /// The type of a vector's lanes and their number; any other type has one lane.
    #[inline]
    pub fn lanes(self) -> (Type<'m>, usize) {
        match self.data.form {
            Form::Vector(lane, count) => (self.module.ty(lane), count as usize),
            _ => (self, 1),
        }
    }

    /// The type of a struct's field, or of any element of an array or vector.
    #[inline]
    pub fn member(self, index: u64) -> Type<'m> {
        self.module.ty(match &self.data.form {
            Form::Struct { fields, .. } => fields[index as usize],
            &Form::Array(element, _) | &Form::Vector(element, _) => element,
            _ => panic!("{self} has no members"),
        })
    }

    /// Where member `index` of a struct, array or vector starts.
    #[inline]
    pub fn offset(self, index: u64) -> u64 {
        match self.data.form {
            Form::Struct { .. } => self.data.offsets.get(index as usize).copied().unwrap_or(0),
            Form::Vector(..) => self.member(index).bits().wrapping_mul(index) / 8,
            _ => self.member(index).size().wrapping_mul(index),
        }
    }

    /// The distance between the elements of an array of this. An opaque struct takes no bytes.
    #[inline]
    pub fn size(self) -> u64 {
        self.data.size
    }

    /// The bits that a value has, without padding at the end.
    #[inline]
    pub fn bits(self) -> u64 {
        self.data.bits
    }

    #[inline]
    pub fn alignment(self) -> u32 {
        self.data.alignment
    }

    #[inline]
    fn as_function(self) -> (TypeId, &'m [TypeId], bool) {
        let Form::Function { result, params, is_variadic } = &self.data.form else {
            panic!("{self} is no function's type")
        };
        (*result, params, *is_variadic)
    }

    #[inline]
    pub fn result(self) -> Type<'m> {
        self.module.ty(self.as_function().0)
    }

    pub fn params(self) -> impl ExactSizeIterator<Item = Type<'m>> {
        self.as_function().1.iter().map(move |&param| self.module.ty(param))
    }

    #[inline]
    pub fn is_variadic(self) -> bool {
        self.as_function().2
    }
}
