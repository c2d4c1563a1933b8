//! The exponential and the hyperbolic functions.
//!
//! With `x = n ln 2 + r` and `|r| <= ln 2 / 2`, `e^x` is `2^n` times a polynomial in `r`.

use std::f64::consts::{LN_2, LOG2_E};

use super::coefficients::{EXP, WIDE_LN_2};
use super::expr::{Expr, power_of_two};
use super::wide::Wide;

pub fn exp(x: Expr) -> Expr {
    let reduced = Reduced::for_exp(x);
    let r = reduced.rounded_remainder();
    reduced.scale(r.polynomial(EXP).mul_add(r, 1.0).mul_add(r, 1.0))
}

/// So close that the last rounding gives the exact result, wherever a float can hold that.
pub fn exp_of_wide(x: Wide) -> Expr {
    let reduced = Reduced::for_exp(x.high);
    // Out of range, the low part may be large or NaN.
    let low = x.low.like(0.0).except(x.high.abs().below(-underflow(x.high)), x.low);
    let correction = reduced.n.mul_add(-reduced.ln_2_low, low);
    let r = reduced.remainder + correction;
    let linear = Wide::sum(r.like(1.0), reduced.remainder);
    reduced.scale(linear.high + (r * r).mul_add(r.polynomial(EXP), linear.low + correction))
}

pub fn expm1(x: Expr) -> Expr {
    let result = quarter_expm1(x.at_least(-saturation(x))) * 4.0;
    result.except(is_tiny(x), x)
}

pub fn sinh(x: Expr) -> Expr {
    let q = quarter_expm1(x.abs());
    q.mul_add(2.0, q / q.mul_add(2.0, 0.5)).copysign(x).except(is_tiny(x), x)
}

/// As `1 + (e^x - 1)^2 / 2e^x`, which is never below 1.
pub fn cosh(x: Expr) -> Expr {
    let q = quarter_expm1(x.abs());
    q.mul_add(q / q.mul_add(0.5, 0.125), 1.0)
}

pub fn tanh(x: Expr) -> Expr {
    let q = quarter_expm1(x.abs() * 2.0);
    (q / (q + 0.5)).copysign(x).except(is_tiny(x), x)
}

/// `(e^x - 1) / 4`, for `x` not far below zero. Clamped just past where `sinh` overflows, so the
/// quarter is always finite.
fn quarter_expm1(x: Expr) -> Expr {
    let reduced = Reduced::new(x.at_most(overflow(x)), x.exponent_bias() - 2);
    let correction = reduced.n * -reduced.ln_2_low;
    let r = reduced.remainder + correction;
    let small = reduced.remainder + (r * r).mul_add(r.polynomial(EXP), correction);
    let scale = (reduced.exponent << x.fraction_bits()).float();
    scale.mul_add(small, scale - 0.25)
}

/// Above this, even `e^x / 2` is infinite.
fn overflow(x: Expr) -> f64 {
    (x.exponent_bias() as f64 + 2.25) * LN_2
}

/// Below this, `e^x` rounds to zero.
fn underflow(x: Expr) -> f64 {
    -((x.exponent_bias() + x.fraction_bits() + 2) as f64) * LN_2
}

/// Past this, adding `e^-x` to 1 changes nothing.
fn saturation(x: Expr) -> f64 {
    (x.fraction_bits() + 4) as f64 * LN_2
}

/// Whether `x` is its own `expm1`. This keeps the sign of zero and all of a subnormal's bits.
fn is_tiny(x: Expr) -> Expr {
    x.abs().below(power_of_two(-x.fraction_bits() - 2))
}

/// `x = n ln 2 + remainder - n * ln_2_low`, exactly enough.
struct Reduced<'a> {
    n: Expr<'a>,
    /// An integer whose low bits are `n` plus a bias.
    exponent: Expr<'a>,
    remainder: Expr<'a>,
    ln_2_low: f64,
}

impl<'a> Reduced<'a> {
    fn new(x: Expr<'a>, bias: i64) -> Self {
        let (n, exponent) = x.nearest_multiple(LOG2_E, bias);
        let (ln_2_high, rest) = WIDE_LN_2.split(x);
        Reduced { n, exponent, remainder: n.mul_add(-ln_2_high, x), ln_2_low: rest.0 }
    }

    /// Biased for the two factors of [`scale`](Self::scale).
    fn for_exp(x: Expr<'a>) -> Self {
        Self::new(x.at_most(overflow(x)).at_least(underflow(x)), 2 * x.exponent_bias())
    }

    fn rounded_remainder(&self) -> Expr<'a> {
        self.n.mul_add(-self.ln_2_low, self.remainder)
    }

    /// `y * 2^n`, in two steps, so that the product itself overflows or becomes subnormal.
    fn scale(&self, y: Expr<'a>) -> Expr<'a> {
        let first = (self.exponent >> 1) << y.fraction_bits();
        let second = (self.exponent << y.fraction_bits()) - first;
        y * first.float() * second.float()
    }
}
