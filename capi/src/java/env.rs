//! The few functions of JNI that the native methods need.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use jni_sys::{JNI_ABORT, JNIEnv, jclass, jmethodID, jobject, jsize, jvalue};

use crate::boundary::{Out, Status, c_string, tc_error_code, tc_error_text};

/// The first two arguments of a static native method. Only the JVM makes either, and both are used
/// only until that method returns, on its thread.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*mut JNIEnv);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Class(pub jclass);

macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.0).v1_2.$function)($env.0 $(, $argument)*)
    };
}

/// Each unsafe method takes live references of the types that it names. None but
/// [`is_throwing`](Self::is_throwing) and [`catch`](Self::catch) may be called with an exception pending.
impl Env {
    pub fn is_throwing(self) -> bool {
        // SAFETY: this is allowed at any time.
        unsafe { jni!(self, ExceptionCheck) }
    }

    /// Drops a pending exception, and says whether there was one.
    pub fn catch(self) -> bool {
        let was_throwing = self.is_throwing();
        // SAFETY: this is allowed at any time.
        unsafe { jni!(self, ExceptionClear) };
        was_throwing
    }

    /// Calls `work`, and then lets go of the references that it has made.
    pub fn with_frame<T: Default>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: a frame is popped only if it was pushed.
        unsafe {
            if self.is_throwing() || jni!(self, PushLocalFrame, 8) != 0 {
                return T::default();
            }
            let result = work();
            jni!(self, PopLocalFrame, null_mut());
            result
        }
    }

    /// A `String`, or null for null. JNI's own UTF-8 is not the standard one, so this avoids it.
    pub unsafe fn string(self, text: *const c_char) -> jobject {
        if text.is_null() || self.is_throwing() {
            return null_mut();
        }
        // SAFETY: the caller passes a C string.
        unsafe {
            let units = Vec::from_iter(CStr::from_ptr(text).to_string_lossy().encode_utf16());
            jni!(self, NewString, units.as_ptr(), units.len() as jsize)
        }
    }

    pub unsafe fn text(self, string: jobject) -> CString {
        // SAFETY: there is room for the whole string.
        unsafe {
            let length = jni!(self, GetStringLength, string);
            let mut units = vec![0; length as usize];
            jni!(self, GetStringRegion, string, 0, length, units.as_mut_ptr());
            c_string(&String::from_utf16_lossy(&units))
        }
    }

    pub unsafe fn bytes(self, array: jobject) -> Vec<u8> {
        // SAFETY: there is room for the whole array.
        unsafe {
            let length = jni!(self, GetArrayLength, array);
            let mut bytes = vec![0u8; length as usize];
            jni!(self, GetByteArrayRegion, array, 0, length, bytes.as_mut_ptr().cast());
            bytes
        }
    }

    pub unsafe fn longs(self, array: jobject) -> Vec<u64> {
        // SAFETY: there is room for the whole array.
        unsafe {
            let length = jni!(self, GetArrayLength, array);
            let mut longs = vec![0u64; length as usize];
            jni!(self, GetLongArrayRegion, array, 0, length, longs.as_mut_ptr().cast());
            longs
        }
    }

    /// A `long[]`.
    pub fn long_array(self, longs: &[u64]) -> jobject {
        // SAFETY: the array is filled only if it was made, and has that length.
        unsafe {
            let array = jni!(self, NewLongArray, longs.len() as jsize);
            if !array.is_null() {
                jni!(
                    self,
                    SetLongArrayRegion,
                    array,
                    0,
                    longs.len() as jsize,
                    longs.as_ptr().cast()
                );
            }
            array
        }
    }

    /// Gives `work` the elements of an array of numbers, which do not move meanwhile. It must not
    /// call JNI.
    pub unsafe fn pinned(
        self,
        array: jobject,
        is_written: bool,
        work: impl FnOnce(*mut u8) -> Status,
    ) -> Status {
        // SAFETY: the elements are released once, and with the same array.
        unsafe {
            let elements = jni!(self, GetPrimitiveArrayCritical, array, null_mut());
            if elements.is_null() {
                // The JVM is throwing an `OutOfMemoryError`.
                return None;
            }
            let status = work(elements.cast());
            let mode = if is_written { 0 } else { JNI_ABORT };
            jni!(self, ReleasePrimitiveArrayCritical, array, elements, mode);
            status
        }
    }

    unsafe fn method(self, object: jobject, name: &CStr, descriptor: &CStr) -> Option<jmethodID> {
        // SAFETY: the caller passes an object.
        let method = unsafe {
            let class = jni!(self, GetObjectClass, object);
            jni!(self, GetMethodID, class, name.as_ptr(), descriptor.as_ptr())
        };
        Some(method).filter(|method| !method.is_null())
    }

    /// `None` if the method throws, or does not exist.
    pub unsafe fn call(
        self,
        object: jobject,
        name: &CStr,
        descriptor: &CStr,
        args: &[jvalue],
    ) -> Option<jvalue> {
        // SAFETY: the caller's arguments fit the descriptor, whose end says what the result is.
        let result = unsafe {
            let (method, args) = (self.method(object, name, descriptor)?, args.as_ptr());
            match descriptor.to_bytes() {
                [.., b')', b'I'] => jvalue { i: jni!(self, CallIntMethodA, object, method, args) },
                [.., b')', b'J'] => jvalue { j: jni!(self, CallLongMethodA, object, method, args) },
                [.., b')', b'Z'] => {
                    jvalue { z: jni!(self, CallBooleanMethodA, object, method, args) }
                }
                _ => jvalue { l: jni!(self, CallObjectMethodA, object, method, args) },
            }
        };
        (!self.is_throwing()).then_some(result)
    }

    /// Has `Native.fail` throw the exception that suits an error, unless one is pending already.
    pub fn check(self, native: Class, status: Status) {
        let Some(error) = status.as_deref() else { return };
        // SAFETY: an error gives C strings, and the arguments fit the descriptor.
        unsafe {
            let args = [tc_error_code(Some(error)), tc_error_text(Some(error))]
                .map(|text| jvalue { l: self.string(text) });
            if self.is_throwing() {
                return;
            }
            let descriptor = c"(Ljava/lang/String;Ljava/lang/String;)V".as_ptr();
            let fail = jni!(self, GetStaticMethodID, native.0, c"fail".as_ptr(), descriptor);
            if !fail.is_null() {
                jni!(self, CallStaticVoidMethodA, native.0, fail, args.as_ptr());
            }
        }
    }

    /// The object that a function of the C library makes. If it fails, Java gets an exception.
    pub fn made<T>(self, native: Class, make: impl FnOnce(Out<T>) -> Status) -> Option<Box<T>> {
        let mut out = MaybeUninit::new(None);
        self.check(native, make(Some(&mut out)));
        // SAFETY: it was initialised, and the library writes only whole values.
        unsafe { out.assume_init() }
    }
}
