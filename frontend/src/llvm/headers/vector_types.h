// CUDA's vector types, with the alignments that it gives them.
#pragma once
#pragma clang system_header

#define __TC_VECTORS(name, T)                                                                  \
    struct name##1 { T x; };                                                                   \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                       \
    struct name##3 { T x, y, z; };                                                             \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };            \
    __TC_BOTH name##1 make_##name##1(T x) { return {x}; }                                      \
    __TC_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                              \
    __TC_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                      \
    __TC_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__TC_VECTORS(char, signed char)
__TC_VECTORS(uchar, unsigned char)
__TC_VECTORS(short, short)
__TC_VECTORS(ushort, unsigned short)
__TC_VECTORS(int, int)
__TC_VECTORS(uint, unsigned)
__TC_VECTORS(long, long)
__TC_VECTORS(ulong, unsigned long)
__TC_VECTORS(longlong, long long)
__TC_VECTORS(ulonglong, unsigned long long)
__TC_VECTORS(float, float)
__TC_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
        : x(x), y(y), z(z) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
};

#define __TC_BUILTIN_VARIABLE(name)                                                            \
    __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; }   \
    __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }

__TC_BUILTIN_VARIABLE(threadIdx)
__TC_BUILTIN_VARIABLE(blockIdx)
__TC_BUILTIN_VARIABLE(blockDim)
__TC_BUILTIN_VARIABLE(gridDim)
