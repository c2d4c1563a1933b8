// Calls between a program and the C library, which another compiler built, in each way that
// AArch64 passes a value. The exit status is 0, or the number of the call that went wrong.
#include <complex.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    long words[5];
} large;

static large counted(long first) {
    return (large){{first, first + 1, first + 2, first + 3, first + 4}};
}

static int prints(const char *expected, const char *format, ...) {
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return length > 0 && strcmp(text, expected) == 0;
}

int main(int argc, char **argv) {
    (void)argv;
    large (*volatile indirect)(long) = counted;
    if (indirect(argc).words[4] != 5) return 1;
    const struct mallinfo2 heap = mallinfo2();
    if (heap.arena == 0 || heap.arena != heap.uordblks + heap.fordblks) return 2;
    const ldiv_t division = ldiv(17L * argc, 5);
    if (division.quot != 3 || division.rem != 2) return 3;
    if (cimag(csqrt(-4.0 * argc)) != 2) return 4;
    // More integers than there are registers.
    if (!prints("1 2.5 3456789", "%d %g %d%d%d%d%d%d%d", argc, 2.5, 3, 4, 5, 6, 7, 8, 9)) return 5;
#ifdef FALLBACK
    static _Thread_local volatile long double third = 1;
    if (!prints("0.33333333333333333333", "%.20Lf", third / 3)) return 6;
#endif
    return 0;
}
