//! A reduction's plan is right at any launch size, and its groups neither race nor part.

use tc_ir::{Code, Launch};

use crate::harness::Case;
use crate::harness::Input::{Ints, Number};

/// Adds `x[i]` to `r[0]` and keeps its maximum in `r[1]`, for `i` below `n`.
const SUM_AND_MAXIMUM: &str = "kernel k(n: i32, x: i32[], r: i32[]) {
    b0(%n: i32, %x: ptr, %x_length: i64, %r: ptr, %r_length: i64):
      reduction %r
      %length = trunc.i32 %x_length
      jump head(0)
    head(%i: i32):
      parallel %i
      %more = slt %i, %n
      branch %more, body, end
    body:
      check_bounds %i, %length
      %v = load.i32 %x, %i
      %sum = load.i32 %r, 0
      %sum.1 = iadd.i32 %sum, %v
      store %r, 0, %sum.1
      %max = load.i32 %r, 1
      %max.1 = smax.i32 %max, %v
      store %r, 1, %max.1
      %next = iadd.i32 %i, 1
      jump head(%next)
    end:
      return
    }";

fn grid(groups: u32, items: u32) -> Launch {
    Launch { global: [groups * items, 1, 1], local: [items, 1, 1], offset: [0; 3] }
}

#[test]
fn any_launch_size_gives_the_totals() {
    let case = Case::parse(SUM_AND_MAXIMUM);
    assert!(case.warnings.is_empty() && case.ranges().len() == 2, "{case}");
    let x: Vec<i32> = (0..1500).map(|i| i * 7919 % 1009 - 2000).collect();
    for (groups, items) in [(1, 1), (3, 7), (2, 256), (2, 300), (1030, 1)] {
        for n in [0, 1500] {
            let inputs = [Number(n as i64), Ints(x.clone()), Ints(vec![5, -3000])];
            let want =
                [5 + x[..n].iter().sum::<i32>(), x[..n].iter().fold(-3000, |a, &b| b.max(a))];
            let got = case.planned(grid(groups, items), &inputs).unwrap();
            assert_eq!(got[1], want, "{groups} groups of {items}");
        }
    }
}

#[test]
fn an_item_that_fails_still_meets_its_group() {
    let inputs = [Number(41), Ints(vec![1; 40]), Ints(vec![0, 0])];
    let error = Case::parse(SUM_AND_MAXIMUM).planned(grid(2, 8), &inputs).unwrap_err();
    assert_eq!(error.code, Code::IndexOutOfBounds);
}
