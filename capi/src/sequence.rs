//! Recorded sequences.

use crate::boundary::{Out, Status, create, memory, object, status};
use crate::launch::{Arg, Grid, KernelHandle};
use crate::{Buffer, Device};

#[unsafe(no_mangle)]
pub extern "C" fn tc_sequence_new(device: Option<&Device>, out: Out<tc::Sequence>) -> Status {
    create(out, || Ok(tc::Sequence::new(&object(device, "device")?.device)))
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_sequence_length(sequence: Option<&tc::Sequence>) -> usize {
    sequence.map_or(0, tc::Sequence::len)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_sequence_launch(
    sequence: Option<&mut tc::Sequence>,
    kernel: Option<&KernelHandle>,
    grid: Option<&Grid>,
    args: *const Arg,
    count: usize,
) -> Status {
    status(|| {
        let (sequence, kernel) = (object(sequence, "sequence")?, &object(kernel, "kernel")?.kernel);
        let grid = Grid::or_none(grid)?;
        // SAFETY: the caller passes this many arguments, keeps their host memory for every run, and
        // vouches for the accesses of a kernel that does not check them.
        Ok(unsafe { sequence.launch(kernel, grid, &mut Arg::convert_all(kernel, args, count)?) }?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_sequence_write(
    sequence: Option<&mut tc::Sequence>,
    buffer: Option<&Buffer>,
    offset: usize,
    from: *const u8,
    size: usize,
) -> Status {
    status(|| {
        let part = object(buffer, "buffer")?.view(offset..offset.saturating_add(size))?;
        let from = memory(from, size, "from")?.cast().as_ptr();
        // SAFETY: the caller keeps this many bytes for every run.
        Ok(unsafe { object(sequence, "sequence")?.write(part, from) }?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_sequence_read(
    sequence: Option<&mut tc::Sequence>,
    buffer: Option<&Buffer>,
    offset: usize,
    into: *mut u8,
    size: usize,
) -> Status {
    status(|| {
        let part = object(buffer, "buffer")?.view(offset..offset.saturating_add(size))?;
        let into = memory(into, size, "into")?.cast().as_ptr();
        // SAFETY: the caller keeps room for this many bytes for every run.
        Ok(unsafe { object(sequence, "sequence")?.read(part, into) }?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_sequence_run(
    sequence: Option<&mut tc::Sequence>,
    nanoseconds: *mut u64,
) -> Status {
    status(|| {
        let sequence = object(sequence, "sequence")?;
        if nanoseconds.is_null() {
            return Ok(sequence.run()?);
        }
        for (position, time) in sequence.run_timed()?.into_iter().enumerate() {
            // SAFETY: the caller passes room for a number for each command.
            unsafe { nanoseconds.add(position).write(time.as_nanos() as u64) };
        }
        Ok(())
    })
}
