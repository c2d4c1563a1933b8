//! Memory that many work-items may write.

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::builtins;

/// An array that a kernel writes. It is a slice, so it can be indexed, split and iterated over.
pub type View<T> = [Slot<T>];

/// An element that many work-items can reach at once, so that none may hold a `&mut` to it.
///
/// Two work-items race if one writes a slot that the other uses, unless both accesses are atomic
/// or a [`barrier`](super::barrier) lies between them. A race gives unspecified values.
#[repr(transparent)]
pub struct Slot<T>(Cell<T>);

impl<T: Copy> Slot<T> {
    /// Reads the element.
    #[inline]
    pub fn get(&self) -> T {
        self.0.get()
    }

    /// Writes the element.
    #[inline]
    pub fn set(&self, value: T) {
        // SAFETY: nothing holds a reference to the value. `Cell::set` would read it too.
        unsafe { self.0.as_ptr().write(value) }
    }

    /// Reads the element, and writes what `change` makes of it. This is not atomic.
    #[inline]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }
}

macro_rules! integer_atomics {
    ($($int:ident $atomic:ident),*) => {$(
        /// Atomic operations. Each gives the old element, and orders no other access.
        impl Slot<$int> {
            #[inline]
            fn atomic(&self) -> &$atomic {
                // SAFETY: a slot is not `Sync`, and on the 64-bit targets that kernels are built
                // for, an integer is aligned as its atomic is.
                unsafe { $atomic::from_ptr(self.0.as_ptr()) }
            }

            /// Reads the element while others may change it.
            #[inline]
            pub fn load(&self) -> $int {
                self.atomic().load(Relaxed)
            }

            /// Writes `new` if the element is `current`. Fails if it was not.
            #[inline]
            pub fn compare_exchange(&self, current: $int, new: $int) -> Result<$int, $int> {
                self.atomic().compare_exchange(current, new, Relaxed, Relaxed)
            }

            integer_atomics!(@updates $int:
                swap "Writes `value`."
                fetch_add "Adds `value`, wrapping around."
                fetch_sub "Subtracts `value`, wrapping around."
                fetch_min "Keeps the lesser of the element and `value`."
                fetch_max "Keeps the greater of the element and `value`."
                fetch_and "Clears the bits that are clear in `value`."
                fetch_or "Sets the bits that are set in `value`."
                fetch_xor "Flips the bits that are set in `value`."
            );
        }
    )*};
    (@updates $int:ident: $($name:ident $doc:literal)*) => {$(
        #[doc = $doc]
        #[inline]
        pub fn $name(&self, value: $int) -> $int {
            self.atomic().$name(value, Relaxed)
        }
    )*};
}

integer_atomics!(i32 AtomicI32, u32 AtomicU32, i64 AtomicI64, u64 AtomicU64);

impl Slot<f32> {
    /// Adds `value` atomically, and gives the old element.
    #[inline]
    pub fn fetch_add(&self, value: f32) -> f32 {
        builtins::add_f32(self.0.as_ptr(), value)
    }
}

impl Slot<f64> {
    /// Adds `value` atomically, and gives the old element.
    #[inline]
    pub fn fetch_add(&self, value: f64) -> f64 {
        builtins::add_f64(self.0.as_ptr(), value)
    }
}
