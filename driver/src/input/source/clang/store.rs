//! Entries of the disk cache that hold only while some files stay as they were.

use std::io;

use super::dependencies::Dependencies;
use crate::cache::encoding::Encode;
use crate::cache::{DiskCache, Key};

/// It changes with the layout of the entries, and with the rules for what they depend on.
const VERSION: &str = concat!("clang 1, tc ", env!("CARGO_PKG_VERSION"));

pub struct Store(pub DiskCache);

pub struct Entry<T> {
    pub dependencies: Dependencies,
    pub value: T,
}

impl Store {
    pub fn key<'p>(kind: &'p str, parts: impl IntoIterator<Item = &'p [u8]>) -> Key {
        Key::of(&Vec::from_iter([VERSION.as_bytes(), kind.as_bytes()].into_iter().chain(parts)))
    }

    pub fn recall<T: Encode>(&self, key: Key) -> Option<Entry<T>> {
        let bytes = self.0.read(key).filter(|_| self.0.objection(key).is_none())?;
        let bytes = &mut &bytes[..];
        let dependencies = Dependencies::take(bytes).filter(Dependencies::are_unchanged)?;
        Some(Entry { dependencies, value: T::take(bytes)? })
    }

    pub fn remember(
        &self,
        key: Key,
        dependencies: &Dependencies,
        value: &impl Encode,
    ) -> io::Result<()> {
        if let Some(objection) = self.0.objection(key) {
            return Err(io::Error::other(objection));
        }
        let mut bytes = dependencies.encoded();
        value.put(&mut bytes);
        self.0.write(key, &bytes)
    }
}
