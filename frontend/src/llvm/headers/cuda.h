// Enough of the driver's API for host code to parse.
#pragma once
#pragma clang system_header

typedef enum cudaError_enum { CUDA_SUCCESS } CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

#define __TC_DRIVER(name) template <class... Any> CUresult cu##name(const Any &...);
__TC_EACH(__TC_DRIVER, Init, DeviceGet, DeviceGetCount, DeviceGetName, CtxCreate, CtxDestroy)
__TC_EACH(__TC_DRIVER, CtxSynchronize, MemAlloc, MemFree, MemGetInfo, MemcpyHtoD, MemcpyDtoH)
__TC_EACH(__TC_DRIVER, ModuleLoad, ModuleLoadData, ModuleUnload, ModuleGetFunction, LaunchKernel, GetErrorString)
