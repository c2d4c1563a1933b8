//! Cases from the text of a kernel's body.

use tc_interp::Argument;
use tc_ir::{CpuLevel, Element, Launch};
use tc_testing::Case;

use crate::harness::lower_and_run;

/// `body` starts in the entry block, with the arrays `%a` and `%out`, the length `%n` of `%a`, and
/// the ids `%x` and `%y`. Element `i` of `%a` is `i`.
pub fn case(body: &str, length: usize, global: [u32; 2], local: [u32; 2]) -> Case {
    let text = format!(
        "kernel k(a: i32[], out: i32[], context: context) {{
         b0(%a: ptr, %a_length: i64, %out: ptr, %out_length: i64):
           %n = trunc.i32 %a_length non_negative
           %x = global_id.i32 0
           %y = global_id.i32 1
           {body}
         }}"
    );
    let a = (0..length as i32).flat_map(i32::to_le_bytes).collect();
    Case {
        module: tc_ir::parse(&text, "k.tcir").unwrap(),
        launch: Launch {
            global: [global[0], global[1], 1],
            local: [local[0], local[1], 1],
            offset: [0; 3],
        },
        arguments: vec![Argument::Buffer(0), Argument::Buffer(1)],
        buffers: vec![a, vec![0; 4 * (global[0] * global[1]) as usize]],
        elements: vec![Element::I32; 2],
        is_ordered: true,
    }
}

/// Checks the case at every level, and returns the remarks at the widest.
pub fn remarks(case: &Case) -> Vec<String> {
    let mut remarks = Vec::new();
    for level in [CpuLevel::Generic, CpuLevel::Neon, CpuLevel::Avx2, CpuLevel::Avx512] {
        case.assert_agrees(|case| {
            let lowered = lower_and_run(case, level, true);
            remarks = lowered.remarks;
            lowered.outcome
        });
    }
    remarks
}
