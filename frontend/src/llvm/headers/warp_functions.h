// Shuffles, votes and reductions within a warp.
#pragma once
#pragma clang system_header

__device__ unsigned __tc_warp_lane(), __tc_warp_active(), __tc_warp_ballot(int, unsigned);
__device__ void __tc_warp_barrier(unsigned);

__TC_DEVICE unsigned __activemask() { return __tc_warp_active(); }
__TC_DEVICE void __syncwarp(unsigned mask = ~0u) { __tc_warp_barrier(mask); }
__TC_DEVICE unsigned __ballot_sync(unsigned mask, int test) { return __tc_warp_ballot(test, mask); }
__TC_DEVICE int __any_sync(unsigned mask, int test) { return __ballot_sync(mask, test) != 0; }
__TC_DEVICE int __all_sync(unsigned mask, int test) { return __ballot_sync(mask, !test) == 0; }
__TC_DEVICE int __uni_sync(unsigned mask, int test) {
    return __all_sync(mask, test) | !__any_sync(mask, test);
}
// Before CUDA 9, these and the shuffles named no members.
__TC_DEVICE unsigned __ballot(int test) { return __ballot_sync(__activemask(), test); }
__TC_DEVICE int __any(int test) { return __ballot(test) != 0; }
__TC_DEVICE int __all(int test) { return __ballot(!test) == 0; }

// The lane that a shuffle reads, in a warp that is cut into parts of `width`.
__TC_DEVICE int __tc_lane(int lane, int width) {
    return (__tc_warp_lane() & -width) | (lane & (width - 1));
}
__TC_DEVICE int __tc_lane_up(unsigned delta, int width) {
    int own = __tc_warp_lane(), step = delta & 31;
    return (own & (width - 1)) >= step ? own - step : own;
}
__TC_DEVICE int __tc_lane_down(unsigned delta, int width) {
    int own = __tc_warp_lane(), step = delta & 31;
    return (own & (width - 1)) + step < width ? own + step : own;
}
// It may read an earlier part, but not a later one.
__TC_DEVICE int __tc_lane_xor(int bits, int width) {
    int own = __tc_warp_lane(), other = own ^ (bits & 31);
    return width == 32 || other <= (own | (width - 1)) ? other : own;
}

#define __TC_SHUFFLE(kind, Operand, T)                                                         \
    __TC_DEVICE T __shfl##kind##_sync(unsigned mask, T value, Operand n, int width = 32) {     \
        return __tc_warp_shuffle(value, __tc_lane##kind(n, width), mask);                      \
    }                                                                                          \
    __TC_DEVICE T __shfl##kind(T value, Operand n, int width = 32) {                           \
        return __shfl##kind##_sync(__activemask(), value, n, width);                           \
    }
#define __TC_SHUFFLES(T)                                                                       \
    __TC_SHUFFLE(, int, T) __TC_SHUFFLE(_xor, int, T)                                          \
    __TC_SHUFFLE(_up, unsigned, T) __TC_SHUFFLE(_down, unsigned, T)
#define __TC_NUMBER_SHUFFLES(T) __device__ T __tc_warp_shuffle(T, int, unsigned); __TC_SHUFFLES(T)
__TC_NUMBER_SHUFFLES(int)
__TC_NUMBER_SHUFFLES(unsigned)
__TC_NUMBER_SHUFFLES(long)
__TC_NUMBER_SHUFFLES(unsigned long)
__TC_NUMBER_SHUFFLES(long long)
__TC_NUMBER_SHUFFLES(unsigned long long)
__TC_NUMBER_SHUFFLES(float)
__TC_NUMBER_SHUFFLES(double)

__device__ int __tc_warp_sum(int, unsigned);
__TC_DEVICE int __reduce_add_sync(unsigned mask, int x) { return __tc_warp_sum(x, mask); }
__TC_DEVICE unsigned __reduce_add_sync(unsigned mask, unsigned x) { return __tc_warp_sum(x, mask); }
