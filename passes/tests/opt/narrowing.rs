//! Each narrowing that `math` calls exact gives the double's bits on every pair of edge values.

use tc_interp::{Argument, Settings};
use tc_ir::{Compilation, Module, Op, Options, Scalar};
use tc_passes::opt;
use tc_testing::{edge_values, same_bits};

#[test]
fn exact_narrowings_keep_every_bit() {
    use Op::*;
    for op in [Fadd, Fsub, Fmul, Fdiv, Frem, Sqrt, Fneg, Fabs, Fmin, Fmax, Floor, Ceil, Rint] {
        let (name, operands) = (op.name(), ["%a", "%b"][..op.info().operands.len()].join(", "));
        let text = format!(
            "func f(%x: f32, %y: f32) -> f32 {{
             b0:
               %a = fconvert.f64 %x
               %b = fconvert.f64 %y
               %wide = {name}.f64 {operands}
               %narrow = fconvert.f32 %wide
               return %narrow
             }}"
        );
        let before = tc_ir::parse(&text, "test").unwrap();
        let mut after = before.clone();
        let mut compilation = Compilation::new(Options { strict_fp: true, ..Options::default() });
        for pass in [opt::MATH, opt::DCE] {
            pass.run(&mut after.functions[0], &mut compilation);
        }
        assert!(!after.to_string().contains("f64"), "{after}");
        let values = edge_values(Scalar::F32);
        for pair in values.iter().flat_map(|&x| values.iter().map(move |&y| [x, y])) {
            let run = |module: &Module| {
                let arguments = pair.map(Argument::Scalar);
                tc_interp::call(module, "f", &arguments, &mut [], Settings::default()).unwrap()[0]
            };
            assert!(same_bits(Scalar::F32, run(&before), run(&after)), "{name} of {pair:x?}");
        }
    }
}
