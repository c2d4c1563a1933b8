//! The host's floating-point settings.
#![cfg(target_arch = "x86_64")]

use std::arch::asm;

use tc::{CpuOptions, Device, Module, Tier};

/// Rounding upward, with subnormal inputs and results flushed to zero, and a trap on inexact results.
const HOSTILE: u32 = 0x0f80 | 0x4000 | 0x8040;

const DIVIDE: &str = "
kernel divide(x: f32[], folded: f32[], ctx: context) {
b0(%x: ptr, %n: i64, %folded: ptr, %m: i64):
  %id = global_id.i64 0
  %old = load.f32 %x, %id
  %new = fdiv.f32 %old, 25.0
  store %x, %id, %new
  %is_first = ieq %id, 0
  branch %is_first, first, end
first:
  %part = fdiv.f32 1.0, 25.0
  store %folded, 0, %part
  %tiny = fmul.f32 1e-40, 0.5
  store %folded, 1, %tiny
  jump end
end:
  return
}";

fn swap_settings(new: u32) -> u32 {
    let mut old = 0;
    // SAFETY: the test computes on no floats until it has put the old settings back.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
    old
}

#[test]
fn they_change_no_result_and_are_left_as_they_were() {
    let input =
        Vec::from_iter((0..200_000).map(|i| if i % 2 == 0 { i as f32 } else { f32::from_bits(i) }));
    let bits = |floats: &[f32]| Vec::from_iter(floats.iter().map(|it| it.to_bits()));
    let expected = bits(&Vec::from_iter(input.iter().map(|it| it / 25.0)));
    let mut names = Vec::from_iter(crate::devices().iter().map(|it| it.info().name().to_owned()));
    names.extend(tc_llvm_tier::load().is_ok().then(|| "optimized".to_owned()));
    for name in names {
        let (mut x, mut folded) = (input.clone(), [0_f32; 2]);
        let usual = swap_settings(HOSTILE);
        let device = match name.as_str() {
            "cpu" => Device::cpu_with(&CpuOptions::new().threads(3)),
            "optimized" => Device::cpu_with(&CpuOptions::new().tier(Tier::Optimized)),
            _ => Device::open(&name),
        };
        let launched = device.and_then(|device| {
            let kernel = device.compile(&Module::from_ir(DIVIDE)?, "divide")?;
            // SAFETY: there is an element for each work-item.
            unsafe { kernel.launch_unchecked(x.len(), (&mut x, &mut folded)) }
        });
        assert_eq!(swap_settings(usual), HOSTILE, "on {name}");
        launched.unwrap();
        assert_eq!(bits(&folded), bits(&[1.0 / 25.0, 1e-40 * 0.5]), "on {name}");
        assert!(bits(&x) == expected, "on {name}");
    }
}
