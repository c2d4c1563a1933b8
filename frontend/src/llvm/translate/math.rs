//! LLVM's intrinsics for floats.
//!
//! A program calls the C library for those that are not exact, and so gets clang's bits.

use smallvec::smallvec;
use tc_bitcode as ll;
use tc_ir::{Builder, Edge, Op, Result, Scalar, Type, Value};

use super::body::Body;
use super::convert::{resize_float, to_int_saturating};
use super::integer::Lane;
use super::{Parts, float, unsupported};

impl<'m> Body<'_, 'm> {
    /// A call of `llvm.` and then `name`, if that is an intrinsic for floats.
    pub fn float_intrinsic(&mut self, call: ll::Value<'m>, name: &str) -> Result<Option<Parts>> {
        let bits = self.lane_bits(call.ty());
        Ok(Some(match name {
            "sqrt" => self.float::<1>(call, Op::Sqrt)?,
            "fabs" => self.float::<1>(call, Op::Fabs)?,
            "floor" => self.float::<1>(call, Op::Floor)?,
            "ceil" => self.float::<1>(call, Op::Ceil)?,
            "rint" | "nearbyint" | "roundeven" => self.float::<1>(call, Op::Rint)?,
            "copysign" => self.float::<2>(call, Op::Copysign)?,
            "minimum" => self.float::<2>(call, Op::Fmin)?,
            "maximum" => self.float::<2>(call, Op::Fmax)?,
            "fma" => self.float::<3>(call, Op::Fma)?,
            "fmuladd" => self.map_lanes(call, |body, [x, y, addend]| {
                let product = body.b.op(Op::Fmul, &[x.word(), y.word()]);
                let sum = body.b.op(Op::Fadd, &[addend.word(), product]);
                [product, sum].into_iter().for_each(|value| body.allow_fusing(value));
                Ok(Lane::of(&body.b, sum))
            })?,
            "trunc" => self.floats::<1>(call, |b, x| float::round_to_zero(b, x[0]))?,
            "round" => self.floats::<1>(call, |b, x| float::round(b, x[0]))?,
            "minnum" | "minimumnum" => {
                self.floats::<2>(call, |b, pair| float::extreme_number(b, Op::Fmin, pair))?
            }
            "maxnum" | "maximumnum" => {
                self.floats::<2>(call, |b, pair| float::extreme_number(b, Op::Fmax, pair))?
            }
            "lround" | "llround" | "lrint" | "llrint" => self.map_lanes(call, |body, [x]| {
                let whole = float::computed(&mut body.b, &x.words, |b, x| match name {
                    "lround" | "llround" => float::round(b, x[0]),
                    _ => b.op(Op::Rint, x),
                });
                body.cast_to_int(whole, bits, true)
            })?,
            "fptosi.sat" | "fptoui.sat" => self.map_lanes(call, |body, [x]| {
                let signed = name == "fptosi.sat";
                match body.has_saturating_casts() {
                    true => body.cast_to_int(x.word(), bits, signed),
                    false => to_int_saturating(&mut body.b, x.word(), bits, signed),
                }
            })?,
            "is.fpclass" => self.map_lanes(call, |Body { b, .. }, [x]| {
                let test = float::is_in_class(b, x, call.operand(1).as_u64().unwrap_or(0));
                Ok(Lane::of(b, test))
            })?,
            "powi" => self.map_lanes(call, |Body { b, .. }, [x, exponent]| {
                let exponent = exponent.resize(b, 32, true).word();
                let result = float::computed(b, &x.words, |b, x| integer_power(b, x[0], exponent));
                Ok(Lane::of(b, result))
            })?,
            "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp"
            | "exp2" | "exp10" | "log" | "log2" | "log10" => self.library::<1>(call, name)?,
            "pow" | "atan2" | "ldexp" => self.library::<2>(call, name)?,
            "sincos" => {
                let mut both = self.library::<1>(call, "sin")?;
                both.extend(self.library::<1>(call, "cos")?);
                both
            }
            "modf" => {
                let mut both = self.floats::<1>(call, |b, x| fraction(b, x[0]))?;
                both.extend(self.floats::<1>(call, |b, x| float::round_to_zero(b, x[0]))?);
                both
            }
            "frexp" if !self.is_kernel() && call.operand(0).ty().lanes().1 == 1 => {
                self.frexp(call)?
            }
            _ => return Ok(None),
        }))
    }

    fn floats<const N: usize>(
        &mut self,
        call: ll::Value<'m>,
        build: impl Fn(&mut Builder, &[Value]) -> Value,
    ) -> Result<Parts> {
        self.map_lanes::<N>(call, |Body { b, .. }, lanes| {
            let word = float::computed(b, &lanes.map(Lane::word), &build);
            Ok(Lane::of(b, word))
        })
    }

    /// The C function `name`: in a kernel, tc's own operation or else what the hook has.
    fn library<const N: usize>(&mut self, call: ll::Value<'m>, name: &str) -> Result<Parts> {
        let is_double = self.lane_bits(call.operand(0).ty()) == 64;
        let (ty, suffix) = if is_double { (Type::F64, "") } else { (Type::F32, "f") };
        let symbol = format!("{name}{suffix}");
        match Op::from_name(name) {
            Some(op) if self.is_kernel() => self.float::<N>(call, op),
            None if self.is_kernel() => self
                .offer(call, &symbol)?
                .ok_or_else(|| unsupported(format_args!("llvm.{name} in a kernel"))),
            _ => self.map_lanes::<N>(call, |body, lanes| {
                let b = &mut body.b;
                let args = lanes.map(|lane| match b.ty(lane.word()).is_float() {
                    true => resize_float(b, lane.word(), ty),
                    false => lane.resize(b, 32, true).word(),
                });
                let own = b.ty(lanes[0].word());
                let result = body.library_call(&symbol, ty, &args);
                let result = resize_float(&mut body.b, result, own);
                Ok(Lane::of(&body.b, result))
            }),
        }
    }

    fn frexp(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        let x = self.scalar(call.operand(0))?;
        let own = self.b.ty(x);
        let (double, slot) = (resize_float(&mut self.b, x, Type::F64), self.alloc(Scalar::I32, 1));
        let fraction = self.library_call("frexp", Type::F64, &[double, slot]);
        let (bits, b) = (self.lane_bits(call.ty().member(1)), &mut self.b);
        let first = b.int(Type::I32, 0);
        let exponent = b.typed(Op::Load, Type::I32, &[slot, first]);
        let mut parts: Parts = smallvec![resize_float(b, fraction, own)];
        parts.extend(Lane::of(b, exponent).resize(b, bits, true).words);
        Ok(parts)
    }
}

/// What is after the point, with the sign of `x`. An infinity has nothing there.
fn fraction(b: &mut Builder, x: Value) -> Value {
    let (ty, whole) = (b.ty(x), float::round_to_zero(b, x));
    let (is_whole, zero) = (b.op(Op::Feq, &[x, whole]), b.float(ty, 0.0));
    let rest = b.op(Op::Fsub, &[x, whole]);
    let rest = b.op(Op::Select, &[is_whole, zero, rest]);
    b.op(Op::Copysign, &[rest, x])
}

/// By repeated squaring, in the order of the C compilers' own `__powidf2`.
fn integer_power(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let one = b.float(ty, 1.0);
    let mut power = one;
    if let Some(exponent) = b.as_int(exponent) {
        let (mut square, mut left) = (x, exponent.unsigned_abs());
        while left != 0 {
            if left & 1 != 0 {
                power = if power == one { square } else { b.op(Op::Fmul, &[power, square]) };
            }
            (square, left) = (b.op(Op::Fmul, &[square, square]), left / 2);
        }
        return if exponent < 0 { b.op(Op::Fdiv, &[one, power]) } else { power };
    }
    let [step, done] = [(); 2].map(|()| b.add_block());
    let size = b.op(Op::Iabs, &[exponent]);
    b.jump(step, &[one, x, size]);
    b.block = step;
    let [so_far, square, left] = [ty, ty, Type::I32].map(|ty| b.add_param(step, ty));
    let (bit, product) = (b.op_int(Op::And, left, 1), b.op(Op::Fmul, &[so_far, square]));
    let is_odd = b.op_int(Op::Ine, bit, 0);
    power = b.op(Op::Select, &[is_odd, product, so_far]);
    let (square, left) = (b.op(Op::Fmul, &[square, square]), b.op_int(Op::Ushr, left, 1));
    let more = b.op_int(Op::Ine, left, 0);
    b.branch(more, Edge::new(step, &[power, square, left]), done);
    b.block = done;
    let (is_negative, inverse) = (b.op_int(Op::Slt, exponent, 0), b.op(Op::Fdiv, &[one, power]));
    b.op(Op::Select, &[is_negative, inverse, power])
}
