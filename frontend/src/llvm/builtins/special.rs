//! The error and gamma functions, from series whose terms need no table.

use std::f64::consts::{FRAC_1_PI, FRAC_2_SQRT_PI, PI, TAU};

use tc_ir::{Op, Type};

use super::Number;
use super::math::sinpi;

/// Stirling's series: B(2k) / (2k (2k - 1)).
const STIRLING: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
];

pub fn build<'a, 'f>(name: &str, x: Number<'a, 'f>) -> Option<Number<'a, 'f>> {
    Some(match name {
        "erf" => {
            small_erf(x).when(x.abs().lt(1.0), (x.same(1.0) - large_erfc(x.abs())).copysign(x))
        }
        "erfc" => {
            let tail = large_erfc(x.abs());
            (x.same(1.0) - small_erf(x))
                .when(x.abs().lt(0.5), tail.unless(x.lt(0.0), x.same(2.0) - tail))
        }
        "lgamma" => lgamma(x),
        "tgamma" => gamma(x),
        _ => return None,
    })
}

fn by_precision<T>(x: Number, single: T, double: T) -> T {
    if x.ty() == Type::F32 { single } else { double }
}

fn polynomial<'a, 'f>(x: Number<'a, 'f>, coefficients: &[f64]) -> Number<'a, 'f> {
    coefficients.iter().rfold(x.same(0.0), |sum, &coefficient| sum.fma(x, coefficient))
}

/// Taylor's series, for `x` up to 1.
fn small_erf<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    let terms = (0..by_precision(x, 11, 19)).map(f64::from).scan(FRAC_2_SQRT_PI, |factor, n| {
        let term = *factor / (2.0 * n + 1.0);
        *factor /= -(n + 1.0);
        Some(term)
    });
    x * polynomial(x * x, &terms.collect::<Vec<_>>())
}

/// The trapezoidal rule on an integral of `erfc` (Chiarella and Reichel), for `x` from 0.5.
fn large_erfc<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    const STEP: f64 = 0.5;
    // Further out, the result is zero.
    let x = x.unless(x.gt(30.0), 30.0);
    let square = x * x;
    let nodes = (1..=by_precision(x, 8, 12)).rev().map(|k| (f64::from(k) * STEP).powi(2));
    let sum =
        nodes.fold(x.same(0.0), |sum, node| sum + x.same(2.0 * (-node).exp()) / (square + node));
    let bell = (-square).apply(Op::Exp) * (x.same(1.0) - x.fma(x, -square));
    let pole = (x.same(2.0) / (x * (TAU / STEP)).apply(Op::Expm1)).when(x.lt(PI / STEP), 0.0);
    (sum + square.recip()) * x * (STEP * FRAC_1_PI) * bell - pole
}

/// For a positive `x`: a `z` where Stirling's series holds, that series, and gamma(z) / gamma(x).
fn shifted<'a, 'f>(x: Number<'a, 'f>) -> [Number<'a, 'f>; 3] {
    let steps = by_precision(x, 4, 9);
    let is_small = x.lt(f64::from(steps));
    let product = (1..steps).fold(x, |product, k| product * (x + f64::from(k)));
    let z = x.unless(is_small, x + f64::from(steps));
    // The sum was rounded, and the logarithm is nearly the slope there.
    let lost = (x - (z - f64::from(steps))) * (z - 0.5).apply(Op::Log);
    let series = polynomial((z * z).recip(), &STIRLING) / z;
    [z, series.unless(is_small, series + lost), product.when(is_small, 1.0)]
}

fn gamma<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    // Further out, the result is infinite or zero.
    let (size, limit) = (x.abs(), by_precision(x, 44.0, 190.0));
    let [z, series, product] = shifted(size.unless(size.gt(limit), limit));
    let half = z.with(Op::Pow, z.fma(0.5, -0.25));
    let rest = half * (-z).apply(Op::Exp) * series.apply(Op::Exp) * TAU.sqrt();
    let reflected =
        (product / size * PI / sinpi(x) / rest / half).unless(x.eq(x.trunc()), f64::NAN);
    (rest / product * half).copysign(x).unless(x.lt(0.0), reflected)
}

pub fn lgamma<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    let [z, series, product] = shifted(x.abs());
    let log = |x: Number<'a, 'f>| x.apply(Op::Log);
    let positive = (z - 0.5).fma(log(z) - 1.0, series + (TAU.ln() - 1.0) / 2.0) - log(product);
    let reflected = x.same(PI.ln()) - log(sinpi(x).abs()) - log(-x) - positive;
    let result = positive.unless(x.lt(0.0), reflected).unless(x.eq(1.0) | x.eq(2.0), 0.0);
    result.when(x.is_finite(), x.abs())
}
