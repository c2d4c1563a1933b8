//! Works on a module's functions side by side, with the same outcome as one after another.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::thread;

use tc_ir::{Compilation, Function};

use crate::lock;

/// A thread is started for each so many values, which take about ten times as long as starting it.
const VALUES_PER_THREAD: usize = 4000;

/// As much as a process's first thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// Applies `work` to each function and its position. Returns the results in that order.
pub fn map<T: Send>(
    functions: &mut [Function],
    compilation: &mut Compilation,
    work: impl Fn(usize, &mut Function, &mut Compilation) -> T + Sync,
) -> Vec<T> {
    let options = compilation.options.clone();
    let size: usize = functions.iter().map(|func| func.values.len()).sum();
    let mut threads = functions.len().min(size / VALUES_PER_THREAD);
    // What is recorded about the stages has to be in order, and their times have to add up.
    if options.stats || options.remarks || options.traces || options.print_after.is_some() {
        let all = functions.iter_mut().enumerate();
        return all.map(|(position, func)| work(position, func, compilation)).collect();
    }
    if threads > 1 {
        threads = threads.min(thread::available_parallelism().map_or(1, usize::from));
    }
    // The largest go first, so that the threads end together, and their buffers grow only once.
    let mut queue = Vec::from_iter(functions.iter_mut().enumerate());
    queue.sort_by_key(|(_, func)| Reverse(func.values.len()));
    let queue = Mutex::new(queue.into_iter());
    let next = || lock(&queue).next();
    let drain = || {
        let mut own = Compilation::new(options.clone());
        let done = std::iter::from_fn(next).map(|(position, func)| {
            let result = work(position, func, &mut own);
            (position, result, std::mem::take(&mut own.warnings))
        });
        Vec::from_iter(done)
    };
    let mut done = thread::scope(|scope| {
        // If a thread cannot be started, the others do its part.
        let start =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let helpers = Vec::from_iter((1..threads).filter_map(start));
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
