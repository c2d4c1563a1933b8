import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Answers lines of "operation result operand a b c" with the JVM's bits, all as signed decimals. */
public final class Oracle {
    private Oracle() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "US-ASCII"));
        StringBuilder answers = new StringBuilder();
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            long a = Long.parseLong(words[3]), b = Long.parseLong(words[4]), c = Long.parseLong(words[5]);
            answers.append(bits(answer(words[0], words[1], words[2], a, b, c))).append('\n');
        }
        System.out.print(answers);
    }

    private static long bits(Object value) {
        if (value instanceof Boolean test) return test ? 1 : 0;
        if (value instanceof Float single) return Float.floatToRawIntBits(single);
        if (value instanceof Double wide) return Double.doubleToRawLongBits(wide);
        return ((Number) value).longValue();
    }

    private static Object answer(String op, String result, String operand, long a, long b, long c) {
        return switch (operand) {
            case "i32" -> ofInts(op, result, (int) a, (int) b, (int) c);
            case "i64" -> ofLongs(op, result, a, b);
            case "f32" -> ofFloats(op, result, single(a), single(b), single(c));
            default -> ofDoubles(op, result, wide(a), wide(b), wide(c));
        };
    }

    private static float single(long bits) {
        return Float.intBitsToFloat((int) bits);
    }

    private static double wide(long bits) {
        return Double.longBitsToDouble(bits);
    }

    private static Object ofInts(String op, String result, int a, int b, int c) {
        return switch (op) {
            case "iadd" -> a + b;
            case "isub" -> a - b;
            case "imul" -> a * b;
            case "sdiv" -> a / b;
            case "srem" -> a % b;
            case "udiv" -> Integer.divideUnsigned(a, b);
            case "urem" -> Integer.remainderUnsigned(a, b);
            case "iabs" -> Math.abs(a);
            case "shl" -> a << b;
            case "sshr" -> a >> b;
            case "ushr" -> a >>> b;
            case "rotl" -> Integer.rotateLeft(a, b);
            case "dot4" -> c + (byte) a * (byte) b + (byte) (a >> 8) * (byte) (b >> 8)
                    + (byte) (a >> 16) * (byte) (b >> 16) + (a >> 24) * (b >> 24);
            case "popcount" -> Integer.bitCount(a);
            case "clz" -> Integer.numberOfLeadingZeros(a);
            case "ctz" -> Integer.numberOfTrailingZeros(a);
            case "zext" -> Integer.toUnsignedLong(a);
            case "bitcast" -> Float.intBitsToFloat(a);
            // Sign extension changes nothing about the rest.
            default -> ofLongs(op, result, a, b);
        };
    }

    private static Object ofLongs(String op, String result, long a, long b) {
        return switch (op) {
            case "iadd" -> a + b;
            case "isub" -> a - b;
            case "imul" -> a * b;
            case "sdiv" -> a / b;
            case "srem" -> a % b;
            case "udiv" -> Long.divideUnsigned(a, b);
            case "urem" -> Long.remainderUnsigned(a, b);
            case "smin" -> Math.min(a, b);
            case "smax" -> Math.max(a, b);
            case "iabs" -> Math.abs(a);
            case "shl" -> a << b;
            case "sshr" -> a >> b;
            case "ushr" -> a >>> b;
            case "rotl" -> Long.rotateLeft(a, (int) b);
            case "mydouble" -> a + a;
            case "myadd" -> a + b;
            case "popcount" -> Long.bitCount(a);
            case "clz" -> Long.numberOfLeadingZeros(a);
            case "ctz" -> Long.numberOfTrailingZeros(a);
            case "and" -> a & b;
            case "or" -> a | b;
            case "xor" -> a ^ b;
            case "ieq" -> a == b;
            case "ine" -> a != b;
            case "slt" -> a < b;
            case "sle" -> a <= b;
            case "ult" -> Long.compareUnsigned(a, b) < 0;
            case "ule" -> Long.compareUnsigned(a, b) <= 0;
            case "sext" -> a;
            case "trunc" -> (int) a;
            case "int_to_float" -> result.equals("f32") ? (Object) (float) a : (Object) (double) a;
            case "bitcast" -> Double.longBitsToDouble(a);
            default -> throw new IllegalArgumentException(op);
        };
    }

    private static Object ofFloats(String op, String result, float a, float b, float c) {
        return switch (op) {
            case "fadd" -> a + b;
            case "fsub" -> a - b;
            case "fmul" -> a * b;
            case "fdiv" -> a / b;
            case "frem" -> a % b;
            case "fma" -> Math.fma(a, b, c);
            case "fmin" -> Math.min(a, b);
            case "fmax" -> Math.max(a, b);
            case "copysign" -> Math.copySign(a, b);
            case "rsqrt" -> 1 / (float) Math.sqrt(a);
            case "fconvert" -> (double) a;
            case "bitcast" -> Float.floatToRawIntBits(a);
            default -> {
                Object answer = ofDoubles(op, result, a, b, c);
                yield answer instanceof Double wide ? (Object) wide.floatValue() : answer;
            }
        };
    }

    private static Object ofDoubles(String op, String result, double a, double b, double c) {
        return switch (op) {
            case "fadd" -> a + b;
            case "fsub" -> a - b;
            case "fmul" -> a * b;
            case "fdiv" -> a / b;
            case "frem" -> a % b;
            case "fma" -> Math.fma(a, b, c);
            case "fneg" -> -a;
            case "fabs" -> Math.abs(a);
            case "fmin" -> Math.min(a, b);
            case "fmax" -> Math.max(a, b);
            case "copysign" -> Math.copySign(a, b);
            case "sqrt" -> Math.sqrt(a);
            case "rsqrt" -> 1 / Math.sqrt(a);
            case "floor" -> Math.floor(a);
            case "ceil" -> Math.ceil(a);
            case "rint" -> Math.rint(a);
            case "exp" -> StrictMath.exp(a);
            case "expm1" -> StrictMath.expm1(a);
            case "log" -> StrictMath.log(a);
            case "log10" -> StrictMath.log10(a);
            case "log1p" -> StrictMath.log1p(a);
            case "sin" -> StrictMath.sin(a);
            case "cos" -> StrictMath.cos(a);
            case "tan" -> StrictMath.tan(a);
            case "asin" -> StrictMath.asin(a);
            case "acos" -> StrictMath.acos(a);
            case "atan" -> StrictMath.atan(a);
            case "sinh" -> StrictMath.sinh(a);
            case "cosh" -> StrictMath.cosh(a);
            case "tanh" -> StrictMath.tanh(a);
            case "cbrt" -> StrictMath.cbrt(a);
            // The IR follows C, which gives 1 in the cases where Java gives NaN for a base of 1 or -1.
            case "pow" -> a == 1 || a == -1 && Double.isInfinite(b) ? 1.0 : StrictMath.pow(a, b);
            case "atan2" -> StrictMath.atan2(a, b);
            case "hypot" -> StrictMath.hypot(a, b);
            case "feq" -> a == b;
            case "fne" -> a != b;
            case "flt" -> a < b;
            case "fle" -> a <= b;
            case "fconvert" -> (float) a;
            case "float_to_int" -> result.equals("i32") ? (Object) (int) a : (Object) (long) a;
            case "bitcast" -> Double.doubleToRawLongBits(a);
            default -> throw new IllegalArgumentException(op);
        };
    }
}
