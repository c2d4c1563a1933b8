//! What a kernel written in Rust may call, on any device.
//!
//! An `axis` is 0, 1 or 2. Outside a kernel, the functions here panic.

mod builtins;
mod slot;
pub mod warp;

#[cfg(not(__tc_device))]
use bytemuck::Pod;
pub use slot::{Slot, View};

#[cfg(__tc_device)]
use crate::Pod;

/// This work-item's place in the launch, including the launch's offset.
#[inline]
pub fn global_id(axis: usize) -> usize {
    builtins::get_global_id(axis) as usize
}

/// This work-item's place in its group.
#[inline]
pub fn local_id(axis: usize) -> usize {
    builtins::get_local_id(axis) as usize
}

/// This group's place among the groups.
#[inline]
pub fn group_id(axis: usize) -> usize {
    builtins::get_group_id(axis) as usize
}

/// How many work-items the launch has.
#[inline]
pub fn global_size(axis: usize) -> usize {
    builtins::get_global_size(axis) as usize
}

/// How many work-items a group has.
#[inline]
pub fn local_size(axis: usize) -> usize {
    builtins::get_local_size(axis) as usize
}

/// How many groups the launch has.
#[inline]
pub fn group_count(axis: usize) -> usize {
    builtins::get_num_groups(axis) as usize
}

/// Waits for the whole group, whose earlier writes this work-item then sees. All of the group must
/// reach the same call together.
#[inline]
pub fn barrier() {
    builtins::barrier();
}

/// Other work-items see this one's earlier writes before its later ones.
#[inline]
pub fn fence() {
    builtins::mem_fence();
}

/// An array that the group shares, which starts with unspecified values.
///
/// Each call in the kernel's text has its own array, and so has each call of a helper that makes
/// one. A call in a loop gives the same array each time.
#[inline]
pub fn local<T: Pod, const N: usize>() -> &'static [Slot<T>; N] {
    let start = builtins::local(size_of::<[T; N]>(), align_of::<T>());
    // SAFETY: the memory has this size and alignment and lasts as long as the work-item, and any
    // bits are a valid `T`.
    unsafe { &*start.cast() }
}
