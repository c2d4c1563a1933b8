//! The math, common and relational functions, on one lane. Those that the IR lacks are written in
//! terms of those that it has.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LN_10, LOG2_E, PI};

use tc_ir::{Class, Op, Type};

use super::{Number, all_alike, special};

/// `lane` says which element a pointer among the operands is to receive.
pub fn build<'a, 'f>(
    name: &str,
    operands: &[Number<'a, 'f>],
    lane: usize,
) -> Option<Number<'a, 'f>> {
    let ty = operands.first().map(|x| x.ty()).filter(|&ty| ty == Type::F32 || ty == Type::F64)?;
    let by_name = |name: &str| match operands.split_last()? {
        _ if all_alike(operands) => on_floats(name, operands),
        (&n, &[x]) if n.ty() == Type::I32 => with_integer(name, x, n.signed()),
        (&pointer, floats) if pointer.ty() == Type::PTR && all_alike(floats) => {
            let (result, second) = with_two_results(name, floats)?;
            pointer.store(pointer.int(Type::I32, lane as i64), second);
            Some(result)
        }
        _ => None,
    };
    // C's functions on `float` end in an `f`.
    by_name(name).or_else(|| by_name(name.strip_suffix('f').filter(|_| ty == Type::F32)?))
}

fn on_floats<'a, 'f>(name: &str, operands: &[Number<'a, 'f>]) -> Option<Number<'a, 'f>> {
    let relaxed = name.strip_prefix("native_").or(name.strip_prefix("half_"));
    let name = relaxed.unwrap_or(name);
    let is_math = |op: &Op| {
        let is_c_function =
            (Op::Copysign..=Op::Hypot).contains(op) || matches!(op, Op::Fma | Op::Fabs);
        is_c_function
            && op.info().result == Class::Float
            && op.info().operands.len() == operands.len()
    };
    if let Some(op) = Op::from_name(name).filter(is_math) {
        let args: Vec<_> = operands.iter().map(|it| it.value).collect();
        return Some(operands[0].build(|b| b.op(op, &args)));
    }
    Some(match (name, operands) {
        ("exp2", &[x]) if relaxed.is_some() => (x * LN_2).apply(Op::Exp),
        ("exp10", &[x]) if relaxed.is_some() => (x * LN_10).apply(Op::Exp),
        ("log2", &[x]) if relaxed.is_some() => x.apply(Op::Log) * LOG2_E,
        (_, &[x]) => unary(name, x).or_else(|| special::build(name, x))?,
        (_, &[x, y]) => binary(name, x, y)?,
        ("mad", &[x, y, z]) => x.fma(y, z),
        ("clamp", &[x, low, high]) => x.max(low).min(high),
        ("mix", &[x, y, share]) => x + (y - x) * share,
        ("smoothstep", &[low, high, x]) => {
            let t = ((x - low) / (high - low)).max(0.0).min(1.0);
            t * t * (x.same(3.0) - t * 2.0)
        }
        _ => return None,
    })
}

fn unary<'a, 'f>(name: &str, x: Number<'a, 'f>) -> Option<Number<'a, 'f>> {
    // Beyond this, `x * x` could overflow, and the 1 beside it is lost.
    const LARGE: f64 = 1e9;
    let size = || x.abs();
    Some(match name {
        "abs" => size(),
        "rsqrt" => x.apply(Op::Rsqrt),
        "recip" => x.recip(),
        "nearbyint" => x.apply(Op::Rint),
        "trunc" => x.trunc(),
        "round" => {
            x.trunc().unless((x - x.trunc()).abs().ge(0.5), x.trunc() + x.same(1.0).copysign(x))
        }
        "exp2" => x.same(2.0).with(Op::Pow, x),
        "exp10" => x.same(10.0).with(Op::Pow, x),
        "log2" => {
            // Splitting off the exponent makes the powers of two exact.
            let (fraction, exponent) = frexp(x);
            let is_low = fraction.lt(FRAC_1_SQRT_2);
            let whole = exponent.unless(is_low, exponent - 1).cast(Op::IntToFloat, x.ty());
            fraction.unless(is_low, fraction + fraction).apply(Op::Log).fma(LOG2_E, whole)
        }
        "logb" => {
            let exponent = (frexp(x).1 - 1).cast(Op::IntToFloat, x.ty());
            exponent.when(x.is_finite(), size()).unless(x.eq(0.0), f64::NEG_INFINITY)
        }
        "ilogb" => (frexp(x).1 - 1)
            .when(x.is_finite(), i64::from(i32::MAX))
            .unless(x.eq(0.0), i64::from(i32::MIN)),
        "asinh" => {
            let near = (size() + x * x / (x.fma(x, 1.0).sqrt() + 1.0)).apply(Op::Log1p);
            near.unless(size().gt(LARGE), size().apply(Op::Log) + LN_2).copysign(x)
        }
        "acosh" => {
            let near = (x - 1.0 + (x - 1.0).sqrt() * (x + 1.0).sqrt()).apply(Op::Log1p);
            near.unless(x.gt(LARGE), x.apply(Op::Log) + LN_2)
        }
        "atanh" => {
            (((size() + size()) / (x.same(1.0) - size())).apply(Op::Log1p) * 0.5).copysign(x)
        }
        "sinpi" => sinpi(x),
        "cospi" => cospi(x),
        "tanpi" => sinpi(x) / cospi(x),
        "asinpi" => x.apply(Op::Asin) * FRAC_1_PI,
        "acospi" => x.apply(Op::Acos) * FRAC_1_PI,
        "atanpi" => x.apply(Op::Atan) * FRAC_1_PI,
        "degrees" => x * (180.0 / PI),
        "radians" => x * (PI / 180.0),
        "sign" => x.same(1.0).copysign(x).unless(x.eq(0.0), x).unless(x.is_nan(), 0.0),
        "isfinite" => x.is_finite(),
        "isinf" => size().eq(f64::INFINITY),
        "isnan" => x.is_nan(),
        "isnormal" => x.is_finite() & size().ge(smallest_normal(x)),
        "signbit" => x.to_bits().lt(0),
        _ => return None,
    })
}

fn binary<'a, 'f>(name: &str, x: Number<'a, 'f>, y: Number<'a, 'f>) -> Option<Number<'a, 'f>> {
    Some(match name {
        "fmin" | "min" => x.min(y),
        "fmax" | "max" => x.max(y),
        "minmag" => x.min(y).unless(x.abs().lt(y.abs()), x).unless(y.abs().lt(x.abs()), y),
        "maxmag" => x.max(y).unless(x.abs().gt(y.abs()), x).unless(y.abs().gt(x.abs()), y),
        "fdim" => (x - y).unless(x.le(y), 0.0),
        "fmod" => x % y,
        "remainder" => remquo(x, y).0,
        "divide" => x / y,
        "powr" => {
            let is_undefined = !x.ge(0.0) | y.is_nan() | (x.apply(Op::Log) * y).is_nan();
            x.abs().with(Op::Pow, y).unless(is_undefined, f64::NAN)
        }
        "atan2pi" => x.with(Op::Atan2, y) * FRAC_1_PI,
        "nextafter" => {
            let step = x.to_bits().same(-1).when(x.lt(y) ^ x.gt(0.0), 1);
            let next = (x.to_bits() + step).cast(Op::Bitcast, x.ty());
            let smallest = x.to_bits().same(1).cast(Op::Bitcast, x.ty()).copysign(y);
            next.unless(x.eq(0.0), smallest)
                .unless(x.eq(y), y)
                .unless(x.is_nan() | y.is_nan(), x + y)
        }
        "step" => x.same(1.0).unless(y.lt(x), 0.0),
        "isequal" => x.eq(y),
        "isnotequal" => !x.eq(y),
        "isgreater" => x.gt(y),
        "isgreaterequal" => x.ge(y),
        "isless" => x.lt(y),
        "islessequal" => x.le(y),
        "islessgreater" => x.lt(y) | x.gt(y),
        "isordered" => !(x.is_nan() | y.is_nan()),
        "isunordered" => x.is_nan() | y.is_nan(),
        _ => return None,
    })
}

fn with_integer<'a, 'f>(
    name: &str,
    x: Number<'a, 'f>,
    n: Number<'a, 'f>,
) -> Option<Number<'a, 'f>> {
    let (count, is_odd) = (n.cast(Op::IntToFloat, x.ty()), (n & 1).eq(1));
    Some(match name {
        "ldexp" | "scalbn" => ldexp(x, n),
        "pown" => {
            let size = x.abs().with(Op::Pow, count);
            size.copysign(x).when(is_odd, size)
        }
        "rootn" => {
            // The second factor makes up for the rounding of `1 / n`.
            let (inverse, log) = (count.recip(), x.abs().apply(Op::Log));
            let lost = (-inverse).fma(count, 1.0) * inverse * log.when(log.is_finite(), 0.0);
            let size = x.abs().with(Op::Pow, inverse) * (lost + 1.0);
            size.copysign(x).when(is_odd, size.unless(x.lt(0.0) | n.eq(0), f64::NAN))
        }
        _ => return None,
    })
}

fn with_two_results<'a, 'f>(
    name: &str,
    operands: &[Number<'a, 'f>],
) -> Option<(Number<'a, 'f>, Number<'a, 'f>)> {
    Some(match (name, operands) {
        ("sincos", &[x]) => (x.apply(Op::Sin), x.apply(Op::Cos)),
        ("frexp", &[x]) => frexp(x),
        ("modf", &[x]) => {
            ((x - x.trunc()).unless(x.abs().eq(f64::INFINITY), 0.0).copysign(x), x.trunc())
        }
        ("fract", &[x]) => {
            let (whole, below_one) =
                (x.apply(Op::Floor), 1.0 - 0.5f64.powi(fraction_bits(x) as i32 + 1));
            let is_whole = x.abs().eq(f64::INFINITY) | x.eq(0.0);
            let fraction = (x - whole).unless((x - whole).gt(below_one), below_one);
            (fraction.unless(is_whole, x.same(0.0).copysign(x)), whole)
        }
        ("lgamma_r", &[x]) => {
            let is_negative = x.lt(0.0) & sinpi(x).lt(0.0);
            (special::lgamma(x), x.int(Type::I32, 1).unless(is_negative, -1))
        }
        ("remquo", &[x, y]) => remquo(x, y),
        _ => return None,
    })
}

fn fraction_bits(x: Number) -> i64 {
    if x.ty() == Type::F32 { 23 } else { 52 }
}

fn exponent_bias(x: Number) -> i64 {
    if x.ty() == Type::F32 { 127 } else { 1023 }
}

fn smallest_normal(x: Number) -> f64 {
    if x.ty() == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

fn frexp<'a, 'f>(x: Number<'a, 'f>) -> (Number<'a, 'f>, Number<'a, 'f>) {
    let (shift, bias, is_subnormal) =
        (fraction_bits(x), exponent_bias(x), x.abs().lt(smallest_normal(x)));
    let (bits, field) =
        (x.unless(is_subnormal, x * 2f64.powi(64)).to_bits(), (2 * bias + 1) << shift);
    let exponent = ((bits & field) >> shift).resize(Type::I32) - (bias - 1);
    let fraction = (bits & !field | (bias - 1) << shift).cast(Op::Bitcast, x.ty());
    let is_ordinary = x.is_finite() & !x.eq(0.0);
    (
        fraction.when(is_ordinary, x),
        exponent.unless(is_subnormal, exponent - 64).when(is_ordinary, 0),
    )
}

/// Scales the fraction in two steps, of which only the second can round.
fn ldexp<'a, 'f>(x: Number<'a, 'f>, n: Number<'a, 'f>) -> Number<'a, 'f> {
    let ((fraction, exponent), bias) = (frexp(x), exponent_bias(x));
    let total = (exponent + n.max(-4 * bias).min(4 * bias)).max(4 - 2 * bias).min(2 * bias);
    let power = |n: Number<'a, 'f>| {
        ((n + bias).resize(x.to_bits().ty()) << fraction_bits(x)).cast(Op::Bitcast, x.ty())
    };
    fraction * power(total >> 1) * power(total - (total >> 1))
}

/// The quotient has its seven lowest bits.
fn remquo<'a, 'f>(x: Number<'a, 'f>, y: Number<'a, 'f>) -> (Number<'a, 'f>, Number<'a, 'f>) {
    let (size, divisor) = (x.abs(), y.abs());
    let (rest, wide) = (size % divisor, size % (divisor * 128.0));
    let quotient = ((wide - rest) / divisor).apply(Op::Rint).cast(Op::FloatToInt, Type::I32);
    let rounds_up = rest.gt(divisor - rest) | rest.eq(divisor - rest) & (quotient & 1).eq(1);
    let (rest, quotient) =
        (rest.unless(rounds_up, rest - divisor), quotient.unless(rounds_up, quotient + 1) & 127);
    (
        rest.unless(x.to_bits().lt(0), -rest),
        quotient.unless((x.to_bits() ^ y.to_bits()).lt(0), -quotient),
    )
}

/// `x` less the nearest even number, which is exact.
fn turn<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    (x * 0.5).apply(Op::Rint).fma(-2.0, x)
}

pub fn sinpi<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    let size = turn(x).abs();
    (size.min(x.same(1.0) - size) * PI)
        .apply(Op::Sin)
        .copysign(turn(x).unless(size.eq(0.0) | size.eq(1.0), x))
}

fn cospi<'a, 'f>(x: Number<'a, 'f>) -> Number<'a, 'f> {
    ((x.same(0.5) - turn(x).abs()) * PI).apply(Op::Sin)
}
