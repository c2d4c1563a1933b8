//! What generated code and the CPU runtime agree on.
//!
//! The runtime calls the [`Entry`], which runs the kernel's serial code. For each parallel part
//! it fills in a [`Job`] and calls back [`Run`], which spreads the job's tiles over threads by
//! calling a [`Chunk`] on ranges of them. All return 0, or 1 once a check has failed.
//!
//! Each thread has a workspace: a [`FaultRecord`], then local and private storage. Its address is
//! passed once for each address space that it is used as.

use std::ffi::c_void;

use tc_ir::{CheckSite, Diagnostic, Scalar};

use super::axis::Axis;

/// `arguments` has one slot for each entry parameter of the kernel.
pub type Entry = unsafe extern "C" fn(
    arguments: *const u64,
    run: Run,
    host: *const c_void,
    fault: *mut u8,
    private: *mut u8,
) -> i32;

pub type Run = unsafe extern "C" fn(host: *const c_void, chunk: Chunk, job: *const Job) -> i32;

/// Runs the tiles `begin..end`, of which there is at least one, numbered with x fastest.
pub type Chunk = unsafe extern "C" fn(
    job: *const Job,
    begin: i64,
    end: i64,
    fault: *mut u8,
    local: *mut u8,
    private: *mut u8,
) -> i32;

/// Followed by one 64-bit slot for each value that the chunk function captures, and then by room
/// for the results of its reductions.
#[repr(C)]
pub struct Job {
    /// How many tiles there are along each dimension.
    pub tiles: [u64; 3],
    /// How many tiles are worth handing to another thread. Each range starts at a multiple of it.
    pub grain: u64,
}

/// More tiles could never finish, and would overflow the count.
pub const MAX_TILES: u64 = 1 << 62;

/// The alignment of a workspace, and of everything in it: one cache line, one widest vector.
pub const ALIGNMENT: usize = 64;

/// Filled in by a failed check.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FaultRecord {
    /// The check's operands, as a scalar or a vector.
    pub(super) indices: [u8; ALIGNMENT],
    pub(super) lengths: [u8; ALIGNMENT],
    /// The first work-item of the tile.
    pub(super) item: [i64; 3],
    /// The lanes that may have failed. At least one did.
    pub(super) lanes: u64,
    pub(super) site: u32,
}

/// How to find each lane's operands in a [`FaultRecord`].
#[derive(Clone, Copy)]
pub(super) enum Operands {
    /// Scalars, the index growing by this much from lane to lane.
    Strided(i64),
    Vectors,
}

/// One copy of a check in the generated code.
pub struct FaultSite {
    pub(super) check: CheckSite,
    pub(super) scalar: Scalar,
    pub(super) operands: Operands,
    /// Where lane 0 lies in the tile.
    pub(super) offset: [i64; 2],
    pub(super) axis: Axis,
}

impl FaultRecord {
    /// The error of the first work-item that failed.
    pub fn diagnose(&self, sites: &[FaultSite]) -> Diagnostic {
        let FaultSite { ref check, scalar, operands, offset, axis } = sites[self.site as usize];
        let read = |vector: &[u8], lane: usize| {
            let (size, mut bytes) = (scalar.bytes() as usize, [0; 8]);
            bytes[..size].copy_from_slice(&vector[lane * size..][..size]);
            u64::from_le_bytes(bytes)
        };
        let operands_of = |lane: usize| match operands {
            Operands::Strided(stride) => {
                let index = read(&self.indices, 0).wrapping_add_signed(stride * lane as i64);
                (scalar.truncate(index), read(&self.lengths, 0))
            }
            Operands::Vectors => (read(&self.indices, lane), read(&self.lengths, lane)),
        };
        let mut suspects = (0..64).filter(|lane| self.lanes >> lane & 1 == 1);
        let lane = suspects.find(|&lane| operands_of(lane).0 >= operands_of(lane).1).unwrap_or(0);
        let ((index, length), [x, y, z]) = (operands_of(lane), self.item);
        let item = axis.swapped([x + offset[0] + lane as i64, y + offset[1], z]);
        check.failure(scalar.signed(index), scalar.signed(length), item)
    }
}
