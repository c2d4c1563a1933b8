//! Does independent jobs side by side, with the same outcome as one after another.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::thread;

use tc_ir::{Compilation, Options};

use super::heap;
use crate::lock;

/// A thread is started for each so many instructions, which take about ten times as long as that.
const SIZE_PER_THREAD: usize = 4000;

/// About how much memory an instruction takes on its way to an object.
const BYTES_PER_INSTRUCTION: usize = 256;

/// As much as a process's first thread usually has.
const STACK_BYTES: usize = 8 << 20;

pub struct Job<I> {
    /// Roughly how many instructions it has.
    pub size: usize,
    pub input: I,
}

/// Applies `work` to each job's input, and returns the results in the jobs' order. Each thread also
/// gives it what `start` made for that thread.
pub fn map<I: Send, S, T: Send>(
    jobs: Vec<Job<I>>,
    compilation: &mut Compilation,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I, &mut Compilation) -> T + Sync,
) -> Vec<T> {
    let options = compilation.options.clone();
    if records_stages(&options) {
        let mut state = start();
        return jobs.into_iter().map(|job| work(&mut state, job.input, compilation)).collect();
    }
    let size: usize = jobs.iter().map(|job| job.size).sum();
    let threads = useful_threads(jobs.len(), size);
    // The largest go first, so that the threads end together, and their buffers grow only once.
    let mut queue = Vec::from_iter(jobs.into_iter().enumerate());
    queue.sort_by_key(|(_, job)| Reverse(job.size));
    let queue = Mutex::new(queue.into_iter());
    let drain = || {
        heap::expect(size.saturating_mul(BYTES_PER_INSTRUCTION) / threads);
        let (mut state, mut own) = (start(), Compilation::new(options.clone()));
        let done = std::iter::from_fn(|| lock(&queue).next()).map(|(position, job)| {
            let result = work(&mut state, job.input, &mut own);
            (position, result, std::mem::take(&mut own.warnings))
        });
        Vec::from_iter(done)
    };
    let mut done = thread::scope(|scope| {
        // If a thread cannot be started, the others do its part.
        let spawn =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let helpers = Vec::from_iter((1..threads).filter_map(spawn));
        let mut done = drain();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_cached_key(|&(position, ..)| position);
    let results = done.into_iter().map(|(_, result, warnings)| {
        compilation.warnings.extend(warnings);
        result
    });
    results.collect()
}

/// What is recorded about the stages has to be in order, and their times have to add up.
fn records_stages(options: &Options) -> bool {
    options.stats || options.remarks || options.traces || options.print_after.is_some()
}

fn useful_threads(jobs: usize, size: usize) -> usize {
    match jobs.min(size / SIZE_PER_THREAD) {
        0 | 1 => 1,
        wanted => wanted.min(thread::available_parallelism().map_or(1, usize::from)),
    }
}
