/* Prints how fast THREADS threads can read BYTES of memory, in GB/s: the best of many passes. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { PASSES = 20, MAX_THREADS = 1024, HUGE_PAGE = 2 << 20 };

typedef uint64_t Vector __attribute__((vector_size(32)));

static pthread_barrier_t barrier;
static size_t vectors_each;
static double shortest = 1e9;
static volatile uint64_t sink;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void *read_share(void *is_timer) {
    Vector *share = aligned_alloc(HUGE_PAGE, vectors_each * sizeof(Vector));
    if (!share) abort();
    madvise(share, vectors_each * sizeof(Vector), MADV_HUGEPAGE);
    memset(share, 1, vectors_each * sizeof(Vector));
    for (int pass = 0; pass < PASSES; pass++) {
        pthread_barrier_wait(&barrier);
        double start = now();
        Vector a = {0}, b = {0};
        for (size_t i = 0; i < vectors_each; i += 4) {
            a += share[i] ^ share[i + 1];
            b += share[i + 2] ^ share[i + 3];
        }
        a += b;
        sink = a[0] + a[1] + a[2] + a[3];
        pthread_barrier_wait(&barrier);
        if (is_timer && now() - start < shortest) shortest = now() - start;
    }
    return share;
}

int main(int argc, char **argv) {
    int count = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS) {
        fputs("usage: bandwidth THREADS BYTES\n", stderr);
        return 2;
    }
    size_t pages_each = strtoull(argv[2], NULL, 10) / count / HUGE_PAGE + 1;
    vectors_each = pages_each * HUGE_PAGE / sizeof(Vector);
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 1; i < count; i++) {
        if (pthread_create(&threads[i], NULL, read_share, NULL)) abort();
    }
    read_share(&barrier);
    for (int i = 1; i < count; i++) pthread_join(threads[i], NULL);
    printf("%f\n", count * vectors_each * sizeof(Vector) / shortest * 1e-9);
}
