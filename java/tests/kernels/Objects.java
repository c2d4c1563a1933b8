package kernels;

import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.IntBinaryOperator;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** Objects, which must all become plain values. */
public final class Objects {
    private Objects() {}

    public static void methodsOfBoxes(float[] a, short[] b, short[] c, int[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Float boxed = a[i];
            Short low = b[i];
            int[] filled = new int[4];
            Arrays.fill(filled, i & 1, 1 + (i & 3), 7);
            out4[i] = boxed.hashCode() + low.hashCode() + boxed.compareTo((float) c[i]);
            out4[n + i] =
                    Boolean.compare(boxed.isNaN(), Boolean.logicalXor(boxed.isInfinite(), i > 9));
            out4[2 * n + i] = low.compareTo(c[i]) ^ Short.reverseBytes(c[i]);
            out4[3 * n + i] = filled[b[i] & 3];
        }
    }

    private static final class Counter {
        int count;
        long total;

        Counter(int count) {
            this.count = count;
        }

        Counter add(int amount) {
            count++;
            total += amount;
            return this;
        }
    }

    /** Mutable, and built around an array, as TornadoVM's vectors are. */
    private static final class Triple {
        final int[] lanes = new int[3];

        Triple(int x, int y, int z) {
            lanes[0] = x;
            lanes[1] = y;
            lanes[2] = z;
        }

        Triple turnedPlus(Triple other) {
            Triple sum = new Triple(0, 0, 0);
            for (int lane = 0; lane < 3; lane++) {
                sum.lanes[lane] = lanes[(lane + 1) % 3] + other.lanes[lane];
            }
            return sum;
        }

        int hash() {
            return (lanes[0] * 31 + lanes[1]) * 31 + lanes[2];
        }
    }

    private interface Shape {
        int area();

        default int doubled() {
            return 2 * area();
        }
    }

    private static class Square implements Shape {
        int side;

        Square(int side) {
            this.side = side;
        }

        @Override
        public int area() {
            return side * side;
        }
    }

    private static final class Frame extends Square {
        Shape hole;

        Frame(int side, Shape hole) {
            super(side);
            this.hole = hole;
        }

        @Override
        public int area() {
            return super.area() - hole.area();
        }
    }

    private enum Step {
        UP(3),
        DOWN(-5) {
            @Override
            int apply(int x) {
                return x * amount;
            }
        },
        STAY(0);

        final int amount;

        Step(int amount) {
            this.amount = amount;
        }

        int apply(int x) {
            return x + amount;
        }
    }

    private static final int[][] STENCIL = {{1, 2}, {3, 4, 5}, {6}};
    private static final Triple ORIGIN = new Triple(7, 8, 9).turnedPlus(new Triple(1, 2, 3));

    public static void fieldsAcrossBranchesAndLoops(int[] a, int[] small, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Counter counter = new Counter(i);
            for (int k = 0; k < small[i]; k++) {
                if ((a[i] >> k & 1) != 0) {
                    counter.add(k).add(a[i]);
                }
            }
            out[i] = counter.total * counter.count;
        }
    }

    public static void writeThroughAlias(int[] a, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Counter even = new Counter(1);
            Counter odd = new Counter(2);
            for (int k = 0; k < 20; k++) {
                Counter chosen = (a[i] >> k & 1) == 0 ? even : odd;
                chosen.add(chosen == even ? k : -i);
            }
            out[i] = even.total * 1000 + odd.total + even.count * odd.count;
        }
    }

    public static void carriedVectors(int[] a, int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Triple previous = new Triple(a[i], i, 1);
            Triple current = new Triple(1, a[i], i);
            for (int k = 0; k < small[i]; k++) {
                Triple next = current.turnedPlus(previous);
                previous = current;
                current = next;
            }
            current.lanes[a[i] & 1] ^= 5;
            out[i] = current.hash() - previous.hash() + ORIGIN.hash();
        }
    }

    public static void vectorWrittenThroughAlias(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Triple first = new Triple(1, 2, 3);
            Triple second = a[i] < 0 ? first : new Triple(i, 5, 6);
            second.lanes[1] = a[i];
            out[i] = first.hash() * 7 + second.hash();
        }
    }

    public static void bestOrNull(int[] a, int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Counter best = null;
            for (int k = 0; k < small[i]; k++) {
                int score = a[i] * (k + 3) >> 4;
                if (best == null || score > best.count) {
                    best = new Counter(score).add(k);
                }
            }
            out[i] = best == null ? -1 : best.count + (int) best.total;
        }
    }

    public static void virtualCalls(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            Shape hole = x < 0 ? new Square(i) : () -> x / 3;
            Shape shape = (x & 1) == 0 ? new Frame(x, hole) : new Square(x + 1);
            int side = shape instanceof Frame ? ((Square) shape).side : 0;
            out[i] = shape.doubled() + side + hole.area();
        }
    }

    public static void lambdas(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            IntBinaryOperator pick = (x & 2) == 0 ? Math::max : (p, q) -> p ^ q ^ x;
            BiFunction<Integer, Integer, Long> boxed = Objects::product;
            IntFunction<Counter> make = Counter::new;
            long wide = boxed.apply(x, twice(y -> y * 3 + x, i));
            out[i] = pick.applyAsInt(i, (int) (wide >> 7)) + make.apply(x).add(1).count;
        }
    }

    private static long product(long x, int y) {
        return x * y;
    }

    private static int twice(IntUnaryOperator f, int x) {
        return f.applyAsInt(f.applyAsInt(x));
    }

    public static void enums(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Step step = Step.values()[(a[i] >>> 1) % 3];
            int value = step.apply(i) + (step == Step.STAY ? 100 : 0);
            switch (step) {
                case UP:
                    value += a[i];
                    break;
                case DOWN:
                    value -= step.ordinal();
                    break;
                default:
            }
            out[i] = value;
        }
    }

    public static void arraysOfArrays(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[][] tile = new int[3][4];
            for (int k = 0; k < 12; k++) {
                tile[(a[i] >>> k) % 3 & 1][k % 4] += k;
            }
            int[] row = STENCIL[(a[i] >>> 1) % 3];
            out[i] = tile[i % 3][a[i] & 3] + tile[1][2] + row[i % row.length];
        }
    }

    public static void arraysOfObjects(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            Counter[] bins = new Counter[4];
            for (int k = 0; k < bins.length; k++) {
                bins[k] = new Counter(k);
            }
            bins[a[i] & 3].add(i);
            bins[i & 3].add(a[i]);
            out[i] = bins[0].count + bins[1].count * 8 + (int) (bins[2].total - bins[3].total);
        }
    }

    public static void copiedArrays(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] first = {a[i], i, 3, 4, 5};
            int[] second = Arrays.copyOf(first.clone(), 7);
            Arrays.fill(first, 9);
            System.arraycopy(second, a[i] & 1, second, i & 3, 4);
            IntArray scratch = new IntArray(3);
            scratch.set(i % 3, second[i % 7]);
            out[i] = scratch.get(1) + scratch.getSize() + second[2] * first[i % 5];
        }
    }

    public static void longArrayCarried(int[] a, int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] row = new int[20];
            row[0] = a[i];
            for (int k = 0; k < small[i]; k++) {
                int[] next = new int[20];
                for (int j = 1; j < 20; j++) {
                    next[j] = row[j - 1] + row[j] + k;
                }
                row = next;
            }
            out[i] = row[i % 20];
        }
    }

    public static void exactProducts(long[] a, int[] b, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = Math.multiplyExact(a[i] >> 32, (long) b[i])
                    + Math.negateExact(Math.decrementExact(b[i] >> 1))
                    + Math.subtractExact(Math.toIntExact(a[i] >> 33), b[i] >> 1);
        }
    }
}
