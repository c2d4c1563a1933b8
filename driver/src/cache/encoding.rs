//! Values as the bytes of an entry. An entry's key names the version of its layout.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::Key;

pub trait Encode: Sized {
    fn put(&self, bytes: &mut Vec<u8>);

    /// Reads one from the front of `bytes`.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    fn encoded(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.put(&mut bytes);
        bytes
    }
}

/// Implements [`Encode`] for a struct, given all its fields.
macro_rules! encode_fields {
    ($name:ident: $($field:tt),*) => {
        impl $crate::cache::encoding::Encode for $name {
            fn put(&self, bytes: &mut Vec<u8>) {
                $($crate::cache::encoding::Encode::put(&self.$field, bytes);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: $crate::cache::encoding::Encode::take(bytes)?),* })
            }
        }
    };
}
pub(crate) use encode_fields;

encode_fields!(Key: 0);

impl<const N: usize> Encode for [u8; N] {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        bytes.split_off(..N)?.try_into().ok()
    }
}

impl Encode for u64 {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.to_le_bytes().put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Encode::take(bytes).map(u64::from_le_bytes)
    }
}

impl Encode for Vec<u8> {
    fn put(&self, bytes: &mut Vec<u8>) {
        put_slice(self, bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = u64::take(bytes)?.try_into().ok()?;
        bytes.split_off(..length).map(<[u8]>::to_vec)
    }
}

impl Encode for PathBuf {
    fn put(&self, bytes: &mut Vec<u8>) {
        put_slice(self.as_os_str().as_bytes(), bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Encode::take(bytes).map(|name| OsString::from_vec(name).into())
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u64).put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.is_some().into());
        self.iter().for_each(|value| value.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if *bytes.split_off_first()? == 0 { Some(None) } else { T::take(bytes).map(Some) }
    }
}

fn put_slice(slice: &[u8], bytes: &mut Vec<u8>) {
    (slice.len() as u64).put(bytes);
    bytes.extend(slice);
}
