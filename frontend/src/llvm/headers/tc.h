/* Kernels in plain C, for tc. Math comes from <math.h>. */
#pragma once
#include <stddef.h>

/* Before a function: it is a kernel. */
#define TC_KERNEL __attribute__((used, section("tc_kernels")))
/* Before a static array: each work-group has one, which starts out unspecified. */
#define TC_LOCAL __attribute__((section("tc_local")))

#ifdef __cplusplus
extern "C" {
#endif

size_t get_global_id(unsigned dimension);
size_t get_local_id(unsigned dimension);
size_t get_group_id(unsigned dimension);
size_t get_global_size(unsigned dimension);
size_t get_local_size(unsigned dimension);
size_t get_num_groups(unsigned dimension);
size_t get_global_offset(unsigned dimension);

/* Meets the work-group, and orders its local and global memory. */
__attribute__((convergent)) void barrier(void);

/* Each returns the old value. */
int atomic_add(int *at, int value);
int atomic_min(int *at, int value);
int atomic_max(int *at, int value);
int atomic_and(int *at, int value);
int atomic_or(int *at, int value);
int atomic_xor(int *at, int value);
int atomic_xchg(int *at, int value);
int atomic_cmpxchg(int *at, int expected, int value);

/* A warp is 32 items. `members` has a bit for each lane that takes part, and is usually ~0u. */
unsigned warp_lane(void);
__attribute__((convergent)) unsigned warp_ballot(int test, unsigned members);
__attribute__((convergent)) void warp_barrier(unsigned members);
__attribute__((convergent, overloadable)) int warp_shuffle(int value, int lane, unsigned members);
__attribute__((convergent, overloadable)) float warp_shuffle(float value, int lane, unsigned members);
__attribute__((convergent, overloadable)) int warp_sum(int value, unsigned members);
__attribute__((convergent, overloadable)) float warp_sum(float value, unsigned members);

#ifdef __cplusplus
}
#endif
