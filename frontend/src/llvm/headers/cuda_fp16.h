// Half precision. Each operation is done in float and rounded once, which gives the same bits.
#pragma once
#pragma clang system_header

struct __half {
    _Float16 __value;
    __half() = default;
    template <class T, class = decltype((float)T())>
    __host__ __device__ __half(T x) : __value((float)x) {}
    __host__ __device__ operator float() const { return __value; }
};
struct __align__(4) __half2 { __half x, y; };
typedef __half half;
typedef __half2 half2;

__TC_BOTH half __float2half(float x) { return x; }
__TC_BOTH half __float2half_rn(float x) { return x; }
__TC_BOTH half __int2half_rn(int x) { return x; }
__TC_BOTH float __half2float(half x) { return x; }
__TC_BOTH half2 __halves2half2(half x, half y) { return {x, y}; }
__TC_BOTH half2 make_half2(half x, half y) { return {x, y}; }
__TC_BOTH half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__TC_BOTH half2 __float2half2_rn(float x) { return {x, x}; }
__TC_BOTH half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
__TC_BOTH float2 __half22float2(half2 v) { return {v.x, v.y}; }
__TC_BOTH float __low2float(half2 v) { return v.x; }
__TC_BOTH float __high2float(half2 v) { return v.y; }
__TC_BOTH half __double2half(double x) { return __builtin_bit_cast(half, (_Float16)x); }
__TC_BOTH half __low2half(half2 v) { return v.x; }
__TC_BOTH half __high2half(half2 v) { return v.y; }
__TC_BOTH half2 __half2half2(half x) { return {x, x}; }
__TC_BOTH half2 __lowhigh2highlow(half2 v) { return {v.y, v.x}; }
__TC_DEVICE int __half2int_rn(half x) { return __float2int_rn(x); }
__TC_DEVICE int __half2int_rz(half x) { return __float2int_rz(x); }
__TC_BITS(__half_as_short, short, half)
__TC_BITS(__short_as_half, half, short)
__TC_BITS(__half_as_ushort, unsigned short, half)
__TC_BITS(__ushort_as_half, half, unsigned short)

#define __TC_SHUFFLES_AS(Bits, T)                                                              \
    __TC_DEVICE T __tc_warp_shuffle(T value, int lane, unsigned mask) {                        \
        int bits = __tc_warp_shuffle((int)__builtin_bit_cast(Bits, value), lane, mask);        \
        return __builtin_bit_cast(T, (Bits)bits);                                              \
    }                                                                                          \
    __TC_SHUFFLES(T)
__TC_SHUFFLES_AS(short, half)
__TC_SHUFFLES_AS(int, half2)

#define __TC_HALF_OPERATOR(name, op)                                                           \
    __TC_DEVICE half __h##name(half a, half b) { return (float)a op (float)b; }                \
    __TC_DEVICE half2 __h##name##2(half2 a, half2 b) {                                         \
        return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                     \
    }                                                                                          \
    __TC_DEVICE half operator op(half a, half b) { return __h##name(a, b); }                   \
    __TC_DEVICE half2 operator op(half2 a, half2 b) { return __h##name##2(a, b); }             \
    __TC_DEVICE half &operator op##=(half &a, half b) { return a = a op b; }                   \
    __TC_DEVICE half2 &operator op##=(half2 &a, half2 b) { return a = a op b; }
__TC_HALF_OPERATOR(add, +)
__TC_HALF_OPERATOR(sub, -)
__TC_HALF_OPERATOR(mul, *)
__TC_HALF_OPERATOR(div, /)

#define __TC_HALF_TEST(name, op) __TC_DEVICE bool name(half a, half b) { return (float)a op (float)b; }
__TC_HALF_TEST(__heq, ==) __TC_HALF_TEST(__hlt, <) __TC_HALF_TEST(__hle, <=)
__TC_HALF_TEST(__hgt, >) __TC_HALF_TEST(__hge, >=)
__TC_DEVICE bool __hne(half a, half b) { return __hlt(a, b) || __hgt(a, b); }
__TC_DEVICE bool __hisnan(half x) { return !__heq(x, x); }

#define __TC_HALF_MATH(name)                                                                   \
    __TC_DEVICE half h##name(half x) { return name((float)x); }                                \
    __TC_DEVICE half2 h2##name(half2 v) { return {h##name(v.x), h##name(v.y)}; }
__TC_EACH(__TC_HALF_MATH, exp2, log2, ceil, floor, rint, trunc)
__TC_EACH(__TC_HALF_MATH, sqrt, rsqrt, exp, log, sin, cos)
__TC_DEVICE half __hneg(half x) { return -(float)x; }
__TC_DEVICE half operator-(half x) { return __hneg(x); }
__TC_DEVICE half __habs(half x) { return fabsf(x); }
__TC_DEVICE half __hmin(half a, half b) { return fminf(a, b); }
__TC_DEVICE half __hmax(half a, half b) { return fmaxf(a, b); }
__TC_DEVICE half hrcp(half x) { return 1 / (float)x; }
__TC_DEVICE half2 __hneg2(half2 v) { return {-v.x, -v.y}; }
__TC_DEVICE half2 __hmin2(half2 a, half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
__TC_DEVICE half2 __hmax2(half2 a, half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
// This alone rounds twice.
__TC_DEVICE half __hfma(half a, half b, half c) { return fmaf(a, b, c); }
__TC_DEVICE half2 __hfma2(half2 a, half2 b, half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
