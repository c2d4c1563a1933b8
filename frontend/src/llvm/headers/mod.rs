//! The headers that stand in for a CUDA SDK, and those for kernels in OpenCL C and plain C.

/// The header that every CUDA file is compiled after.
pub const CUDA_PRELUDE: &str = "cuda_runtime.h";

/// The function that `tc_casts.h` defines.
pub const CASTS_MARK: &str = "__tc_saturating_casts";

static WRITTEN: [(&str, &str); 12] = [
    ("tc.h", include_str!("tc.h")),
    (CUDA_PRELUDE, include_str!("cuda_runtime.h")),
    ("tc_casts.h", include_str!("tc_casts.h")),
    ("tc_opencl.h", include_str!("tc_opencl.h")),
    ("cuda.h", include_str!("cuda.h")),
    ("cuda_fp16.h", include_str!("cuda_fp16.h")),
    ("cuda_runtime_api.h", include_str!("cuda_runtime_api.h")),
    ("device_functions.h", include_str!("device_functions.h")),
    ("math_functions.h", include_str!("math_functions.h")),
    ("sync_functions.h", include_str!("sync_functions.h")),
    ("vector_types.h", include_str!("vector_types.h")),
    ("warp_functions.h", include_str!("warp_functions.h")),
];

/// These are empty, since the prelude has what kernels use of them.
const COVERED: &str = "builtin_types.h cuda_gl_interop.h cuda_profiler_api.h \
                       device_atomic_functions.h device_launch_parameters.h driver_types.h \
                       host_defines.h math_constants.h vector_functions.h";

/// It changes with the headers, so a cache can tell them apart without reading them.
pub const HEADERS_DIGEST: u64 = {
    let (mut digest, mut next) = (fnv(0xcbf2_9ce4_8422_2325, COVERED), 0);
    while next < WRITTEN.len() {
        digest = fnv(fnv(digest, WRITTEN[next].0), WRITTEN[next].1);
        next += 1;
    }
    digest
};

/// Continues the 64-bit FNV-1a hash `digest`.
const fn fnv(mut digest: u64, text: &str) -> u64 {
    let mut bytes = text.as_bytes();
    while let [byte, rest @ ..] = bytes {
        digest = (digest ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        bytes = rest;
    }
    digest
}

/// Each header's name and text.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    WRITTEN.iter().copied().chain(COVERED.split(' ').map(|name| (name, "")))
}
