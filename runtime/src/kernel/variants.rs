//! The device code of one kernel, for the shapes of launch that it has met.
//!
//! A GPU's code serves every shape. CPU code is best when it knows its range, so the first few
//! ranges each get their own. After those comes code that takes the range as arguments, and a
//! program whose sizes keep changing stops compiling.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use tc_driver::contained;
use tc_ir::{Compilation, Launch, LinkedKernel, Result};
use tc_passes::{Doubts, overlap, range};

use super::bind::LocalSizes;
use super::proofs::Premises;
use crate::{Device, DeviceName, Variant};

const SPECIALISED_RANGES: usize = 4;
/// Past this many, the oldest variant is dropped.
const MAX_VARIANTS: usize = 32;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Key {
    /// Whether the launch reaches past the range; see [`range::guard`].
    pub is_guarded: bool,
    /// Whether it is a part of a larger range; see [`range::take_whole_range`].
    pub is_part: bool,
    pub local_sizes: LocalSizes,
    pub launch: Launch,
    /// What a kernel whose pointers are checked has to check, unless that is everything.
    pub doubts: Option<Arc<Doubts>>,
    /// Whether the code may assume that no array that it writes overlaps another.
    pub are_apart: bool,
}

impl Key {
    pub fn new(launch: Launch, local_sizes: LocalSizes) -> Self {
        Key {
            is_guarded: false,
            is_part: false,
            local_sizes,
            launch,
            doubts: None,
            are_apart: false,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Built {
    pub variant: Arc<dyn Variant>,
    /// Whether the global sizes follow the kernel's own arguments.
    pub takes_range: bool,
    /// Whether the number of dimensions comes before those.
    pub takes_dimensions: bool,
}

pub(crate) struct Variants {
    linked: LinkedKernel,
    /// The oldest first.
    built: RwLock<Vec<(Key, Built)>>,
    /// Held while building, so that threads that want the same variant build it once.
    compilation: Mutex<Compilation>,
}

impl Variants {
    pub fn new(linked: LinkedKernel, compilation: Compilation) -> Self {
        Variants { linked, built: RwLock::default(), compilation: compilation.into() }
    }

    pub fn get(&self, device: &dyn Device, key: &Key) -> Result<Built> {
        if let Some(code) = self.find(key) {
            return code;
        }
        let mut compilation = self.compilation();
        if let Some(code) = self.find(key) {
            return code;
        }
        compilation.options.range_in_arguments = device.info().name == DeviceName::Cpu
            && self.built().len() >= SPECIALISED_RANGES
            && key.launch != Launch::SINGLE;
        let code = contained(|| self.build(device, key, &mut compilation));
        drop_repeats(&mut compilation.warnings);
        drop_repeats(&mut compilation.remarks);
        let code = code?;
        let mut built = self.built.write().unwrap_or_else(PoisonError::into_inner);
        if built.len() == MAX_VARIANTS {
            built.remove(0);
        }
        built.push((key.clone(), code.clone()));
        Ok(code)
    }

    fn find(&self, wanted: &Key) -> Option<Result<Built>> {
        let built = self.built();
        let mut alike = built.iter().filter(|(key, _)| {
            key.is_guarded == wanted.is_guarded
                && key.is_part == wanted.is_part
                && key.local_sizes == wanted.local_sizes
                && key.doubts == wanted.doubts
                && key.are_apart == wanted.are_apart
        });
        alike.find_map(|(Key { launch, .. }, code)| {
            if *launch == wanted.launch || code.takes_range && range::serves(*launch, wanted.launch)
            {
                return Some(Ok(code.clone()));
            }
            let reshaped = contained(|| code.variant.reshaped(wanted.launch).transpose());
            let code = |variant: Box<dyn Variant>| Built {
                variant: variant.into(),
                takes_range: false,
                ..*code
            };
            Some(reshaped.transpose()?.map(code))
        })
    }

    fn build(
        &self,
        device: &dyn Device,
        key: &Key,
        compilation: &mut Compilation,
    ) -> Result<Built> {
        let mut linked = self.with_local_memory(&key.local_sizes)?;
        if compilation.options.checks_pointers {
            tc_passes::check_pointers(linked.to_mut(), key.doubts.as_deref(), compilation);
        }
        if key.are_apart {
            overlap::rule_out(&mut linked.to_mut().entry, compilation);
        }
        let takes_dimensions = range::asks_dimensions(&linked.entry);
        if takes_dimensions {
            range::take_dimensions(&mut linked.to_mut().entry);
        }
        if key.is_guarded {
            range::guard(&mut linked.to_mut().entry);
        }
        if key.is_part {
            range::take_whole_range(&mut linked.to_mut().entry);
        }
        let takes_range = compilation.options.range_in_arguments;
        if takes_range {
            range::take_sizes(&mut linked.to_mut().entry);
        }
        let variant = device.compile(&linked, key.launch, compilation)?.into();
        Ok(Built { variant, takes_range, takes_dimensions })
    }

    fn with_local_memory(&self, sizes: &LocalSizes) -> Result<Cow<'_, LinkedKernel>> {
        let mut linked = Cow::Borrowed(&self.linked);
        if !sizes.is_empty() {
            tc_passes::size_local_memory(&mut linked.to_mut().entry, sizes.iter().copied())?;
        }
        Ok(linked)
    }

    pub fn prove(&self, premises: &Premises) -> Result<Doubts> {
        let linked = self.with_local_memory(&premises.local_sizes)?;
        let Premises { launch, numbers, .. } = premises;
        contained(|| Ok(Doubts::in_launch(&linked.entry, &linked.module.globals, *launch, numbers)))
    }

    pub fn kernel(&self) -> &LinkedKernel {
        &self.linked
    }

    pub fn source(&self) -> Option<String> {
        self.built().last()?.1.variant.source().map(str::to_owned)
    }

    fn built(&self) -> RwLockReadGuard<'_, Vec<(Key, Built)>> {
        self.built.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn compilation(&self) -> MutexGuard<'_, Compilation> {
        self.compilation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Variants say much the same, and the lists must not grow with their number.
fn drop_repeats<T: PartialEq>(items: &mut Vec<T>) {
    for item in std::mem::take(items) {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}
