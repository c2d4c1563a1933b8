//! The native methods of the Java class `tc.Native`. Each passes its arguments on to the C library.
//!
//! These are JNI, and not `java.lang.foreign`, for three reasons. That API is still a preview in
//! JDK 21. Linking its first function takes longer than the rest of a small program's launch. And
//! only JNI can read which method a lambda calls without options on the command line.
//!
//! A handle is a `long` in Java and a pointer here. `Native` is private to its package, which
//! passes only live handles, and memory of the sizes that it states. Each `unsafe` block below
//! rests on that, and on the declarations in `Native.java`.

mod env;
mod signals;

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use jni_sys::{jint, jobject, jvalue};

use self::env::{Class, Env};
use self::signals::keeping_handlers;
use crate::boundary::{Error, tc_error_text};
use crate::launch::{self, Grid, KernelHandle};
use crate::modules::{Bytes, Jvm, tc_module_from_jvm};
use crate::report::{self, Report};
use crate::{Buffer, Device, sequence};

/// Each method starts with the names that its body has for the environment and for `Native`.
macro_rules! natives {
    ($(fn $name:ident($env:ident, $class:ident $(, $param:ident: $ty:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(export_name = concat!("Java_tc_Native_", stringify!($name)))]
        #[allow(non_snake_case, unused_unsafe, unused_variables)]
        unsafe extern "system" fn $name($env: Env, $class: Class $(, $param: $ty)*) $(-> $result)? {
            // SAFETY: as the module's comment says.
            unsafe { $body }
        }
    )*};
}

natives! {
    fn version(env, class) -> jint {
        crate::tc_host_version() as jint
    }

    fn deviceNameAt(env, class, index: jint) -> jobject {
        env.string(keeping_handlers(|| crate::tc_device_name_at(index as usize)))
    }

    fn deviceOpen(env, class, name: jobject) -> Option<Box<Device>> {
        let name = (!name.is_null()).then(|| env.text(name));
        let name = name.as_ref().map_or(null(), |name| name.as_ptr());
        env.made(class, |out| keeping_handlers(|| crate::tc_device_open(name, out)))
    }

    fn deviceName(env, class, device: Option<&Device>) -> jobject {
        env.string(crate::tc_device_name(device))
    }

    fn deviceWarning(env, class, device: Option<&Device>, index: jint) -> jobject {
        env.string(tc_error_text(crate::tc_device_warning(device, index as usize)))
    }

    fn deviceDescription(env, class, device: Option<&Device>) -> jobject {
        env.string(crate::tc_device_describe(device).map_or(null(), |info| info.description))
    }

    fn deviceFacts(env, class, device: Option<&Device>) -> jobject {
        crate::tc_device_describe(device).map_or(null_mut(), |it| {
            let (is_gpu, has_f64) = (it.is_gpu.into(), it.has_f64.into());
            env.long_array(&[is_gpu, has_f64, it.max_group_size, it.max_local_bytes, it.max_buffer_bytes])
        })
    }

    fn bufferNew(env, class, device: Option<&Device>, size: usize) -> Option<Box<Buffer>> {
        env.made(class, |out| crate::tc_buffer_new(device, size, out))
    }

    fn bufferWrite(env, class, buffer: Option<&mut Buffer>, offset: usize, from: *const c_void, size: usize) {
        env.check(class, crate::tc_buffer_write(buffer, offset, from, size));
    }

    fn bufferRead(env, class, buffer: Option<&Buffer>, offset: usize, into: *mut c_void, size: usize) {
        env.check(class, crate::tc_buffer_read(buffer, offset, into, size));
    }

    fn bufferWriteArray(env, class, buffer: Option<&mut Buffer>, offset: usize, from: jobject, size: usize) {
        let write = |from: *mut u8| crate::tc_buffer_write(buffer, offset, from.cast(), size);
        env.check(class, env.pinned(from, false, write));
    }

    fn bufferReadArray(env, class, buffer: Option<&Buffer>, offset: usize, into: jobject, size: usize) {
        let read = |into: *mut u8| crate::tc_buffer_read(buffer, offset, into.cast(), size);
        env.check(class, env.pinned(into, true, read));
    }

    fn bufferCopy(env, class, to: *mut Buffer, from: *const Buffer, size: usize) {
        env.check(class, crate::tc_buffer_copy(to, 0, from, 0, size));
    }

    fn bufferFree(env, class, buffer: Option<Box<Buffer>>) {}

    fn kernelCompile(env, class, device: Option<&Device>, owner: jobject, method: jobject, flags: u32, answers: jobject) -> Option<Box<KernelHandle>> {
        let (owner, method) = (env.text(owner), env.text(method));
        let mut answers = Answers { env, object: answers, latest: Vec::new() };
        let jvm = Jvm {
            context: (&raw mut answers).cast(),
            class_file: Some(class_file),
            class_at: Some(class_at),
            number_at: Some(number_at),
        };
        let module = env.made(class, |out| tc_module_from_jvm(Some(&jvm), owner.as_ptr(), out))?;
        let kernel = env.made(class, |out| launch::tc_kernel_compile(device, Some(&module), method.as_ptr(), flags, out));
        kernel.filter(|_| !env.is_throwing())
    }

    fn kernelTakesGrid(env, class, kernel: Option<&KernelHandle>) -> bool {
        launch::tc_kernel_takes_grid(kernel) != 0
    }

    fn kernelPath(env, class, kernel: Option<&KernelHandle>, index: jint) -> jobject {
        env.string(launch::tc_kernel_path(kernel, index as usize))
    }

    fn kernelParam(env, class, kernel: Option<&KernelHandle>, index: jint) -> jobject {
        let param = launch::tc_kernel_param(kernel, index as usize);
        param.map_or(null_mut(), |it| env.long_array(&[it.kind, it.ty, it.is_written].map(u64::from)))
    }

    fn kernelReport(env, class, kernel: Option<&KernelHandle>) -> Option<Box<Report>> {
        env.made(class, |out| report::tc_kernel_report(kernel, out))
    }

    fn kernelFree(env, class, kernel: Option<Box<KernelHandle>>) {}

    fn reportWarning(env, class, report: Option<&Report>, index: jint) -> jobject {
        env.string(tc_error_text(report::tc_report_warning(report, index as usize)))
    }

    fn reportRemark(env, class, report: Option<&Report>, index: jint) -> jobject {
        env.string(report::tc_report_remark(report, index as usize))
    }

    fn reportSource(env, class, report: Option<&Report>) -> jobject {
        env.string(report::tc_report_source(report))
    }

    fn reportFree(env, class, report: Option<Box<Report>>) {}

    fn sequenceNew(env, class, device: Option<&Device>) -> Option<Box<tc::Sequence>> {
        env.made(class, |out| sequence::tc_sequence_new(device, out))
    }

    fn sequenceLaunch(env, class, sequence: Option<&mut tc::Sequence>, kernel: Option<&KernelHandle>, grid: jobject, args: jobject) {
        let (grid, args) = ((!grid.is_null()).then(|| env.longs(grid)), env.longs(args));
        let count = size_of_val(&args[..]) / size_of::<launch::Arg>();
        let status = match grid.as_deref() {
            Some(grid) if size_of_val(grid) != size_of::<Grid>() => {
                Some(Error::misuse("a grid has ten numbers".into()).into())
            }
            grid => {
                let grid = grid.map(|grid| &*grid.as_ptr().cast::<Grid>());
                let add = || sequence::tc_sequence_launch(sequence, kernel, grid, args.as_ptr().cast(), count);
                let is_own = kernel.is_some_and(|it| it.kernel.device().info().cpu_level().is_some());
                if is_own { add() } else { keeping_handlers(add) }
            }
        };
        env.check(class, status);
    }

    fn sequenceWrite(env, class, sequence: Option<&mut tc::Sequence>, buffer: Option<&Buffer>, offset: usize, from: *const u8, size: usize) {
        env.check(class, sequence::tc_sequence_write(sequence, buffer, offset, from, size));
    }

    fn sequenceRead(env, class, sequence: Option<&mut tc::Sequence>, buffer: Option<&Buffer>, offset: usize, into: *mut u8, size: usize) {
        env.check(class, sequence::tc_sequence_read(sequence, buffer, offset, into, size));
    }

    fn sequenceRun(env, class, sequence: Option<&mut tc::Sequence>) {
        env.check(class, sequence::tc_sequence_run(sequence, null_mut()));
    }

    fn sequenceRunTimed(env, class, sequence: Option<&mut tc::Sequence>) -> jobject {
        let mut times = vec![0; sequence::tc_sequence_length(sequence.as_deref())];
        env.check(class, sequence::tc_sequence_run(sequence, times.as_mut_ptr()));
        if env.is_throwing() { null_mut() } else { env.long_array(&times) }
    }

    fn sequenceFree(env, class, sequence: Option<Box<tc::Sequence>>) {}

    fn membersNamedBy(env, class, lambda: jobject, members: jobject) {
        list_members(env, lambda, members);
    }
}

/// Adds to the list `members` the class, name and descriptor of each member in the constant pool
/// of `lambda`. No class file exists for a lambda's class, and only the JDK's own code may call
/// these methods from Java.
///
/// # Safety
///
/// `lambda` is a `Class` and `members` a `List`.
unsafe fn list_members(env: Env, lambda: jobject, members: jobject) -> Option<()> {
    // SAFETY: each call fits its descriptor.
    unsafe {
        let pool =
            env.call(lambda, c"getConstantPool", c"()Ljdk/internal/reflect/ConstantPool;", &[]);
        let pool = pool?.l;
        for index in 1..env.call(pool, c"getSize", c"()I", &[])?.i {
            env.with_frame(|| {
                let at = [jvalue { i: index }];
                match env.call(pool, c"getMemberRefInfoAt", c"(I)[Ljava/lang/String;", &at) {
                    Some(member) => {
                        _ = env.call(members, c"add", c"(Ljava/lang/Object;)Z", &[member])
                    }
                    // It throws for an entry of any other kind.
                    None => _ = env.catch(),
                }
            });
        }
    }
    Some(())
}

/// A `tc.Answers`, as the context of a `tc_jvm`.
struct Answers {
    env: Env,
    object: jobject,
    /// What the last answer points into.
    latest: Vec<u8>,
}

impl Answers {
    /// Calls a method that gives a `byte[]`, and adds a zero to that.
    ///
    /// # Safety
    ///
    /// `context` leads to an `Answers`, and `question` is a string.
    unsafe fn bytes(
        context: *mut c_void,
        method: &std::ffi::CStr,
        question: *const c_char,
    ) -> Bytes {
        // SAFETY: the caller's promise, and the call fits its descriptor.
        let (answer, latest) = unsafe {
            let Answers { env, object, latest } = &mut *context.cast::<Answers>();
            let answer = env.with_frame(|| {
                let question = Some(env.string(question)).filter(|it| !it.is_null())?;
                let args = [jvalue { l: question }];
                let array = env.call(*object, method, c"(Ljava/lang/String;)[B", &args)?.l;
                (!array.is_null()).then(|| env.bytes(array))
            });
            (answer, latest)
        };
        let Some(answer) = answer else { return Bytes { address: null(), size: 0 } };
        *latest = answer;
        latest.push(0);
        Bytes { address: latest.as_ptr(), size: latest.len() - 1 }
    }
}

unsafe extern "C" fn class_file(context: *mut c_void, name: *const c_char) -> Bytes {
    // SAFETY: the library passes the context that it was given, and a string.
    unsafe { Answers::bytes(context, c"classFile", name) }
}

unsafe extern "C" fn class_at(context: *mut c_void, path: *const c_char) -> *const c_char {
    // SAFETY: as above.
    unsafe { Answers::bytes(context, c"classAt", path).address.cast() }
}

unsafe extern "C" fn number_at(context: *mut c_void, path: *const c_char) -> u64 {
    // SAFETY: as above, and the call fits its descriptor.
    unsafe {
        let Answers { env, object, .. } = *context.cast::<Answers>();
        let answer = env.with_frame(|| {
            let args = [jvalue { l: Some(env.string(path)).filter(|it| !it.is_null())? }];
            Some(env.call(object, c"numberAt", c"(Ljava/lang/String;)J", &args)?.j)
        });
        answer.unwrap_or(0).cast_unsigned()
    }
}
