//! C's `_Float16` and `__bf16` on every device, for every value, against the `half` crate.

use half::{bf16, f16};

use super::*;

/// An older clang can only store a `__bf16`.
const FIRST_WITH_BFLOAT16: u32 = 17;

/// The double and the integer lie just above a tie, which a detour through `float` would lose.
const SOURCE: &str = "#include <tc.h>
    TC_KERNEL void k(const unsigned short *bits, unsigned short *out) {
        int i = get_global_id(0);
        T a = ((const T *)bits)[i], b = ((const T *)bits)[i * 40503u % 65536];
        T *own = (T *)out + 6 * i, product = a * b;
        own[0] = a + b;
        own[1] = product - a;
        own[2] = a / b;
        own[3] = a < b ? -a : (T)(int)(float)(i % 100);
        own[4] = 1 + TIE + (i + 1) * 0x1p-50;
        own[5] = ((long long)((1 + TIE) * 0x1p11) << SHIFT) + 1 + i % 2 * (SHIFT > 0);
    }";

macro_rules! computes_like {
    ($test:ident, $rust:ident, $options:literal, $integer:expr) => {
        #[test]
        fn $test() {
            let is_brain_float = stringify!($rust) == "bf16";
            if !require_clang() || is_brain_float && !clangs::is_at_least(FIRST_WITH_BFLOAT16) {
                return;
            }
            let sandbox = &Sandbox::new();
            sandbox.write("k.c", SOURCE);
            let results = |i: u16| {
                let [a, b] = [i, i.wrapping_mul(40503)].map($rust::from_bits);
                let chosen = if a < b { -a } else { $rust::from_f32(f32::from(i % 100)) };
                let above_one = $rust::ONE + $rust::EPSILON;
                [a + b, a * b - a, a / b, chosen, above_one, above_one * $rust::from_f32($integer)]
            };
            let arguments = vec![buffer("<u2", 0..65536), buffer("<u2", vec![0; 6 << 16])];
            let run = Run { sandbox, kernel: "k", sizes: [[65536, 1], [64, 1]], arguments };
            let tiers = ["cpu --tier optimized", "cpu --tier baseline"].map(str::to_owned);
            for device in devices().filter(|it| it != "cpu").chain(tiers) {
                let (found, _) =
                    run.on_tc("k.c", &format!("--strict-fp --device {device} {}", $options));
                let expected = (0..=u16::MAX).flat_map(results);
                for (at, (bits, expected)) in found[1].bits().into_iter().zip(expected).enumerate()
                {
                    let found = $rust::from_bits(bits as u16);
                    let is_same = found.to_bits() == expected.to_bits();
                    assert!(
                        is_same || found.is_nan() && expected.is_nan(),
                        "{device}: result {} for {:#x} is {found}, not {expected}",
                        at % 6,
                        at / 6
                    );
                }
            }
        }
    };
}

computes_like!(float16_is_rounded_once, f16, "-D T=_Float16 -D TIE=0x1p-11 -D SHIFT=0", 2048.0);
computes_like!(
    bfloat16_is_rounded_once,
    bf16,
    "-D T=__bf16 -D TIE=0x1p-8 -D SHIFT=40",
    2f32.powi(51)
);

#[test]
fn a_language_with_a_type_for_halves_computes_in_it() {
    if !require_clang() {
        return;
    }
    let sandbox = &Sandbox::new();
    sandbox.write(
        "k.cu",
        "#include <cuda_fp16.h>
         __global__ void k(half *x, const half *y, half by) {
             int i = threadIdx.x;
             if (x[i] < y[i]) x[i] = __hfma(x[i], by, -y[i]) + half(1.5f);
         }",
    );
    for (target, ty) in [("metal", "half"), ("hip", "_Float16")] {
        let source = sandbox.succeeds(&format!("emit --target {target} k.cu"));
        assert!(source.contains(&format!("{ty}* x")) && !source.contains("float "), "{source}");
    }
    let all = [GpuLanguage::Cuda, GpuLanguage::OpenCl, GpuLanguage::Metal, GpuLanguage::Hip];
    assert_emits(sandbox, "k.cu", &all);
}

#[test]
fn the_command_takes_and_shows_bfloat16() {
    if !require_clang() || !clangs::is_at_least(FIRST_WITH_BFLOAT16) {
        return;
    }
    let sandbox = &Sandbox::new();
    sandbox.write("k.c", "#include <tc.h>\nTC_KERNEL void k(__bf16 *x, __bf16 by) { x[0] += by; }");
    assert!(sandbox.succeeds("list k.c").contains("x: bf16*, by: bf16"));
    sandbox.write_npy("x.npy", "<u2", "(1,)", &bf16::from_f32(256.0).to_le_bytes());
    let shown = sandbox.succeeds("run k.c --global 1 -- x.npy 3.0");
    assert!(shown.contains("[260.0]"), "{shown}");
}
