//! Keeps the helper threads off the caller's core.
//!
//! Linux often wakes a thread on the core of its waker, above all in a virtual machine, and moves it
//! only some milliseconds later. Until then a launch would have one core less.

use std::thread::JoinHandle;

pub struct Placement {
    /// The cores that the pool may use, unless it has more threads than that.
    #[cfg(target_os = "linux")]
    allowed: Option<libc::cpu_set_t>,
    #[cfg(target_os = "linux")]
    avoided: Option<usize>,
}

#[cfg(target_os = "linux")]
impl Placement {
    pub fn new(threads: usize) -> Self {
        // SAFETY: all zeros is a set, and the call writes no more than its size.
        let allowed = unsafe {
            let mut set = std::mem::zeroed();
            let is_known = libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0;
            (is_known && libc::CPU_COUNT(&set) as usize >= threads).then_some(set)
        };
        Placement { allowed, avoided: None }
    }

    pub fn keep_off_this_core(&mut self, helpers: &[JoinHandle<()>]) {
        use std::os::unix::thread::JoinHandleExt;
        // SAFETY: this only asks.
        let core = usize::try_from(unsafe { libc::sched_getcpu() }).ok();
        let core =
            core.filter(|&core| core < libc::CPU_SETSIZE as usize && self.avoided != Some(core));
        let (Some(core), Some(mut others)) = (core, self.allowed) else { return };
        self.avoided = Some(core);
        // SAFETY: the core is within the set, and the threads have not been joined. A refusal only
        // leaves them where they were.
        unsafe {
            libc::CPU_CLR(core, &mut others);
            for helper in helpers {
                libc::pthread_setaffinity_np(helper.as_pthread_t(), size_of_val(&others), &others);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Placement {
    pub fn new(_: usize) -> Self {
        Placement {}
    }

    pub fn keep_off_this_core(&mut self, _: &[JoinHandle<()>]) {}
}
