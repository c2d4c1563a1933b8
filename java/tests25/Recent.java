import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * Methods of JDK 18 to 25. Prints what {@link #all} gives, and then on each line the arguments of a
 * call of {@link #one} that throws.
 */
public final class Recent {
    private static final long[] EDGES = {
        0, 1, -1, 2, -2, 3, 7, -15, 31, 63, 64, 65, 0x5a5a_1234, Integer.MIN_VALUE, 1L << 32,
        0x0123_4567_89ab_cdefL, Long.MIN_VALUE, Long.MAX_VALUE
    };
    private static final int METHODS = 18;

    /** Calls that throw: the method and two operands. */
    private static final long[][] FAILURES = {
        {4, Long.MIN_VALUE, -1}, {5, Integer.MIN_VALUE, -1}, {6, Long.MIN_VALUE, -1},
        {7, 1 << 16, 1 << 16}, {8, -1, 2}, {9, 1L << 33, -1}, {10, 2, 31}, {11, -2, 64}, {11, 1, -1},
        {12, 2, 32}, {13, 3, 41}, {15, 0, Integer.MIN_VALUE}, {15, 2, 1}, {16, 0, -1}
    };

    public static void main(String[] args) {
        long[] out = new long[METHODS * EDGES.length * EDGES.length];
        all(out);
        System.out.println(join(out));
        for (long[] call : FAILURES) {
            try {
                one((int) call[0], call[1], call[2], out);
            } catch (RuntimeException expected) {
                System.out.println(join(call));
            }
        }
    }

    private static String join(long[] numbers) {
        return Arrays.stream(numbers).mapToObj(Long::toString).collect(Collectors.joining(" "));
    }

    /** Every method on every pair of edges, cut down to what cannot throw. */
    static void all(long[] out) {
        for (int i = 0; i < out.length; i++) {
            int method = i % METHODS;
            long a = EDGES[i / METHODS % EDGES.length];
            long b = EDGES[i / METHODS / EDGES.length];
            out[i] = switch (method) {
                case 4, 5, 6 -> call(method, a, (int) b == 0 || (int) b == -1 ? 5 : b);
                case 7 -> call(method, a & 0xffff, b & 0xffff);
                case 8, 9 -> call(method, a & 0xffff_ffffL, b & 0xffff_ffffL);
                case 10, 11 -> call(method, a % 3, Math.abs(a % 3) < 2 ? b & 0x7fff_ffff : b & 30);
                case 12 -> call(method, a & 3, b & 15 | 4 * (a & 1));
                case 13 -> call(method, a & 3, (b & 31) + 9);
                case 15 -> call(method, a & 0x3fff_ffff | 1 << 31, b & 0x3fff_ffff);
                case 16 -> call(method, a, b & 15);
                default -> call(method, a, b);
            };
        }
    }

    static void one(int method, long a, long b, long[] out) {
        out[0] = call(method, a, b);
    }

    private static long call(int method, long a, long b) {
        return switch (method) {
            case 0 -> Integer.compress((int) a, (int) b);
            case 1 -> Integer.expand((int) a, (int) b);
            case 2 -> Long.compress(a, b);
            case 3 -> Long.expand(a, b);
            case 4 -> Math.divideExact(a, b);
            case 5 -> Math.floorDivExact((int) a, (int) b);
            case 6 -> Math.ceilDivExact(a, b);
            case 7 -> Math.unsignedMultiplyExact((int) a, (int) b);
            case 8 -> Math.unsignedMultiplyExact(a, b);
            case 9 -> Math.unsignedMultiplyExact(a, (int) b);
            case 10 -> Math.powExact((int) a, (int) b);
            case 11 -> Math.powExact(a, (int) b);
            case 12 -> Math.unsignedPowExact((int) a, (int) b);
            case 13 -> Math.unsignedPowExact(a, (int) b);
            case 14 -> Float.floatToFloat16(a * 0.37f / (b | 1));
            case 15 -> Float.floatToIntBits(
                    Math.clamp(-0f, Float.intBitsToFloat((int) a), Float.intBitsToFloat((int) b)));
            case 16 -> new int[0][(int) b].length;
            default -> Float.floatToIntBits(Float.float16ToFloat((short) (a + b)));
        };
    }
}
