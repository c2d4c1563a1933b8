package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.images.ImageFloat3;
import uk.ac.manchester.tornado.api.types.matrix.Matrix2DFloat;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** Containers and arrays of references as parameters, and arrays from several kinds of memory. */
public final class Shapes {
    private Shapes() {}

    private static final Float3 UP = new Float3(0, 1, 0);
    private static final int[] PRIMES = {2, 3, 5, 7};
    private static int assignedOnce = 6 * PRIMES[3];

    public static void vectors(VectorFloat3 a, Float3 shift, VectorFloat3 out) {
        for (@Parallel int i = 0; i < a.getLength(); i++) {
            out.set(i, Float3.add(a.get(i), shift));
        }
    }

    public static void matrix(Matrix2DFloat a, Matrix2DFloat out) {
        for (@Parallel int i = 0; i < a.getNumRows(); i++) {
            for (@Parallel int j = 0; j < a.getNumColumns(); j++) {
                out.set(i, j, a.get(a.getNumRows() - 1 - i, j) + j);
            }
        }
    }

    public static void image(ImageFloat3 a, ImageFloat3 out) {
        for (@Parallel int y = 0; y < a.Y(); y++) {
            for (@Parallel int x = 0; x < a.X(); x++) {
                out.set(x, y, Float3.add(a.get(a.X() - 1 - x, y), new Float3(x, y, 0)));
            }
        }
    }

    public static void rows(int[][] a, long[][] out) {
        for (@Parallel int i = 0; i < a.length; i++) {
            int[] row = a[i];
            for (@Parallel int j = 0; j < row.length; j++) {
                out[i][j] = (long) row[j] - a[0][row.length - 1 - j];
            }
        }
    }

    public static void rowsOfRows(short[][][] a, int[] out) {
        for (@Parallel int i = 0; i < a.length; i++) {
            int position = 0;
            for (short[] row : a[i]) {
                for (short value : row) {
                    out[position++ * a.length + i] = value;
                }
            }
        }
    }

    public static void boxes(Integer[] a, Integer[] b) {
        for (@Parallel int i = 0; i < a.length; i++) {
            Integer old = a[i];
            a[i] = old + b[0];
            a[i] ^= old;
        }
    }

    public static void staticOrNewVector(VectorFloat3 a, int[] small, VectorFloat3 out) {
        for (@Parallel int i = 0; i < a.getLength(); i++) {
            Float3 sum = UP;
            for (int step = 0; step < small[i]; step++) {
                sum = Float3.add(sum, a.get(i));
            }
            out.set(i, sum);
        }
    }

    public static void parameterOrNewVector(Float3 start, int[] small, VectorFloat3 out) {
        for (@Parallel int i = 0; i < small.length; i++) {
            Float3 sum = start;
            for (int step = 0; step < small[i]; step++) {
                sum = Float3.add(sum, UP);
            }
            out.set(i, sum);
        }
    }

    public static void writtenThroughEitherKind(int[] a, int[] b) {
        for (@Parallel int i = 0; i < a.length; i++) {
            int[] own = {1, 2};
            int[] either = a[i] < 0 ? b : own;
            either[a[i] < 0 ? i : i & 1] += either.length;
            int[] any = (a[i] & 3) == 0 ? PRIMES : (a[i] & 3) == 1 ? own : null;
            a[i] = own[0] - own[1] + (any == null ? assignedOnce : any[1] + any.length);
        }
    }
}
