package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Names that are legal in Java and trouble in C, CUDA, OpenCL or Metal. */
public final class Names {
    private Names() {}

    public static void kernel(int[] global, int[] local, int half, int constant, int n) {
        for (@Parallel int thread = 0; thread < n; thread++) {
            int device = global[thread] + half;
            int unsigned = local[thread] * constant;
            int or = device ^ unsigned;
            int template = or + device;
            int restrict = template - unsigned;
            global[thread] = restrict * or + template;
            local[thread] = restrict;
        }
    }

    public static void main(float[] float4, float[] dot, float NAN, float M_PI, int n) {
        for (@Parallel int get_global_id = 0; get_global_id < n; get_global_id++) {
            int threadIdx = n - 1 - get_global_id;
            float sqrt = float4[threadIdx] + NAN;
            float fabs = (float) Math.sqrt(sqrt) + M_PI;
            float min = Math.abs(fabs) - sqrt;
            dot[threadIdx] = Math.min(min, fabs) / min;
        }
    }

    public static void größe(int[] 入力, int[] 出力, int é, int è, int n) {
        for (@Parallel int ι = 0; ι < n; ι++) {
            int 𝑥 = 入力[ι] - é;
            出力[ι] = 𝑥 * 𝑥 + è;
        }
    }

    public static void $(int[] a$b, int[] a_b, int __, int _X, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x_1 = a$b[i] + __;
            {
                int x = x_1 * _X;
                a$b[i] = x * x;
            }
            {
                long x = (long) a_b[i] * x_1;
                a_b[i] = (int) (x >> 16) + (int) x;
            }
        }
    }

    /** The parameters take the names that the arrays' lengths might be given. */
    public static void max(int[] a, int a_length, int a_len, int aLength, int tc_fault) {
        for (@Parallel int i = 0; i < a.length; i++) {
            a[i] += (a_length - a_len) * aLength ^ tc_fault;
        }
    }
}
