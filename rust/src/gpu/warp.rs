//! Operations among the 32 work-items of a warp, which are consecutive in their group.
//!
//! All of a warp's work-items that have not yet returned must reach each call together.

use super::builtins;

/// How many work-items a full warp has, on every device.
pub const SIZE: usize = 32;

const ALL: u32 = u32::MAX;

/// A number that work-items can exchange.
pub trait Number: Copy + sealed::Number {}

mod sealed {
    pub trait Number: Sized {
        fn shuffle(self, shuffle: impl Fn(u32) -> u32) -> Self;
        fn sum(self) -> Self;
    }
}

macro_rules! numbers {
    ($($ty:ident $sum:ident),*) => {$(
        impl Number for $ty {}

        impl sealed::Number for $ty {
            #[inline]
            fn shuffle(self, shuffle: impl Fn(u32) -> u32) -> Self {
                type Words = [u32; size_of::<$ty>() / 4];
                // SAFETY: both types have the same size, and any bits are valid in each.
                unsafe {
                    let mut words = std::mem::transmute::<Self, Words>(self);
                    words[0] = shuffle(words[0]);
                    if let [_, high] = &mut words[..] {
                        *high = shuffle(*high);
                    }
                    std::mem::transmute::<Words, Self>(words)
                }
            }

            #[inline]
            fn sum(self) -> Self {
                builtins::$sum(self as _, ALL) as _
            }
        }
    )*};
}

numbers!(i32 sum_u32, u32 sum_u32, f32 sum_f32, i64 sum_u64, u64 sum_u64, f64 sum_f64);

/// This work-item's place in its warp.
#[inline]
pub fn lane() -> usize {
    builtins::warp_lane() as usize
}

/// The `value` of `lane`, modulo 32. That of a lane that is absent is unspecified.
#[inline]
pub fn shuffle<T: Number>(value: T, lane: usize) -> T {
    value.shuffle(|word| builtins::warp_shuffle(word, lane as u32, ALL))
}

/// The `value` of the lane `distance` below this one, or this one's if there is none.
#[inline]
pub fn shuffle_up<T: Number>(value: T, distance: usize) -> T {
    value.shuffle(|word| builtins::warp_shuffle_up(word, distance as u32, ALL))
}

/// The `value` of the lane `distance` above this one, or this one's if that is beyond lane 31.
#[inline]
pub fn shuffle_down<T: Number>(value: T, distance: usize) -> T {
    value.shuffle(|word| builtins::warp_shuffle_down(word, distance as u32, ALL))
}

/// The `value` of the lane whose number is this one's with the bits of `mask` flipped.
#[inline]
pub fn shuffle_xor<T: Number>(value: T, mask: usize) -> T {
    value.shuffle(|word| builtins::warp_shuffle_xor(word, mask as u32, ALL))
}

/// The sum of every lane's `value`. Integers wrap around.
#[inline]
pub fn sum<T: Number>(value: T) -> T {
    value.sum()
}

/// Has bit `n` set if `test` holds in lane `n`.
#[inline]
pub fn ballot(test: bool) -> u32 {
    builtins::warp_ballot(test, ALL)
}

/// Whether `test` holds in any lane.
#[inline]
pub fn any(test: bool) -> bool {
    ballot(test) != 0
}

/// Whether `test` holds in every lane.
#[inline]
pub fn all(test: bool) -> bool {
    !any(!test)
}

/// Waits for the warp, whose earlier writes this work-item then sees.
#[inline]
pub fn barrier() {
    builtins::warp_barrier(ALL);
}
