package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Control flow on which the items of a vector disagree. */
public final class Branches {
    private Branches() {}

    public static void elseIfChain(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            if (x < -1000) {
                out[i] = 1;
            } else if (x < 0) {
                out[i] = x * x;
            } else if (x == 0) {
                a[i] = i;
            } else if ((x & 1) == 0) {
                out[i] = x >> 1;
            }
        }
    }

    public static void shortCircuits(int[] a, int[] b, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int seen = 0;
            boolean hit = x > 0 && ++seen < b[i] || (seen += 2) > x && b[i] != 0 || seen++ == 3;
            out[i] = hit ? seen : -seen;
        }
    }

    /** Items that the guard turns off must neither load nor divide. */
    public static void guardedFaults(int[] a, int[] b, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int loaded = x >= 0 && x < n ? b[x] : -1;
            out[i] = b[i] != 0 ? x / b[i] + loaded % b[i] : loaded;
        }
    }

    /** The load and the division are the same for all items, but must stay under their guards. */
    public static void guardedInvariants(int[] a, int[] out, int k, int n) {
        int zero = n >>> 31;
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = a[i] == 123456789 ? a[n] + k / zero : k >= 0 && k < n ? a[k] : 7;
        }
    }

    public static void uniformInsideDivergent(int[] a, int[] out, boolean flag, int k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int result = k;
            if (a[i] > 0) {
                if (flag) {
                    result = 5;
                } else {
                    result = k + 1;
                    a[i] = 0;
                }
            } else if (k < 0) {
                result = -k;
            }
            out[i] = result;
        }
    }

    @SuppressWarnings("fallthrough")
    public static void denseSwitch(int[] small, int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            switch (small[i] - 2) {
                case -1:
                    x += 7;
                case 0:
                    x *= 3;
                    break;
                case 1:
                case 2:
                    x = -x;
                default:
                    x ^= 0x55;
                case 4:
                    x--;
                    break;
                case 5:
                    continue;
                case 6:
                    x >>= 2;
            }
            out[i] = x;
        }
    }

    @SuppressWarnings("fallthrough")
    public static void sparseSwitch(int[] a, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = i;
            switch (a[i]) {
                case Integer.MIN_VALUE:
                    x += 100;
                case -1:
                    x <<= 33;
                    break;
                case 64:
                    x = 9;
                    break;
                case 65535:
                    x -= 5;
                case Integer.MAX_VALUE:
                    x *= x;
            }
            out[i] = x;
        }
    }

    public static void uniformSwitch(float[] a, float[] b, int small, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            switch (small % 4) {
                case 0:
                    a[i] += b[i];
                    break;
                case 1:
                    a[i] -= b[i];
                    break;
                case 2:
                    b[i] = a[i];
                    break;
                default:
            }
        }
    }

    /** In C, the switch would capture each of these jumps. */
    public static void switchInLoop(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int sum = 0;
            digits:
            for (int rest = a[i]; rest != 0; rest >>>= 3) {
                switch (rest & 7) {
                    case 0:
                        continue;
                    case 3:
                        break digits;
                    case 5:
                        if (sum > 20) {
                            break;
                        }
                        sum += 10;
                        continue digits;
                    default:
                        sum += rest & 7;
                }
                sum = sum * 2 + 1;
            }
            out[i] = sum;
        }
    }

    public static void labelledJumps(int[] small, int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int sum = 0;
            int row;
            rows:
            for (row = 0; row < small[i]; row++) {
                columns:
                for (int column = 0; column < 4; column++) {
                    for (int bit = 0; bit <= column; bit++) {
                        int code = a[i] >>> row + column + bit & 7;
                        if (code == 1) {
                            continue columns;
                        } else if (code == 2) {
                            continue rows;
                        } else if (code == 5) {
                            break rows;
                        } else if (code == 6) {
                            break columns;
                        }
                        sum += code + 1;
                    }
                    sum ^= 64;
                }
                sum += 1000;
            }
            out[i] = sum * 16 + row;
        }
    }

    public static void labelledBlock(long[] a, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            done:
            {
                odd:
                {
                    if (x < 0) {
                        break odd;
                    }
                    if (x > 1000) {
                        break done;
                    }
                    x *= 5;
                }
                x |= 1;
            }
            out[i] = x;
        }
    }

    public static void doWhile(long[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long rest = a[i];
            int digits = 0;
            do {
                if (rest % 10 == 7) {
                    continue;
                }
                digits++;
            } while ((rest /= 10) != 0);
            out[i] = digits;
        }
    }

    /** The loop's variables swap and rotate, and their old values are read after it. */
    public static void rotatingVariables(int[] small, int[] a, int[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = i;
            int z = 7;
            int previous = -1;
            for (int turn = 0; turn < small[i]; turn++) {
                previous = z;
                z = y;
                y = x;
                x = previous;
            }
            out3[i] = x;
            out3[n + i] = y - z;
            out3[2 * n + i] = previous;
        }
    }

    /** The counter is the same in all items inside the loop, and differs after it. */
    public static void firstMatch(int[] table, int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int at = 0;
            while (at < table.length && table[at] != a[i]) {
                at++;
            }
            out[i] = at < table.length ? table[at] + at : -1;
        }
    }

    public static void euclid(int[] a, int[] b, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = b[i];
            while (y != 0) {
                int rest = x % y;
                x = y;
                y = rest;
            }
            a[i] = x;
        }
    }

    public static void endlessLoopWithExits(double[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            int halvings = 0;
            while (true) {
                if (!(x > 1)) {
                    a[i] = x;
                    break;
                }
                x /= 2;
                if (++halvings == 12) {
                    halvings = -1;
                    break;
                }
            }
            out[i] = halvings;
        }
    }

    public static void storesInDivergentLoop(int[] small, short[] out12, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            for (int j = small[i]; j > 0; j -= 2) {
                out12[j * n + i] = (short) (i * j);
            }
        }
    }
}
