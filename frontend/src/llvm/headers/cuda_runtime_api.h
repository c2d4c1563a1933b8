// Enough of the host's API for a file to parse. tc compiles no host code, so nothing defines these.
#pragma once
#pragma clang system_header

typedef enum cudaError {
    cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorNoDevice, cudaErrorNotReady
} cudaError_t;
enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaFuncCache {
    cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual
};
enum { cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaStreamNonBlocking };
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerMultiprocessor, memPitch,
        textureAlignment;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, clockRate, memoryClockRate,
        memoryBusWidth, l2CacheSize, maxThreadsPerBlock, maxThreadsPerMultiProcessor,
        maxThreadsDim[3], maxGridSize[3], deviceOverlap, computeMode, integrated, canMapHostMemory,
        concurrentKernels, kernelExecTimeoutEnabled;
};

const char *cudaGetErrorString(cudaError_t), *cudaGetErrorName(cudaError_t);
// What `<<<...>>>` calls, by the version of CUDA that clang assumes.
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);

#define __TC_HOST(name) template <class... Any> cudaError_t cuda##name(const Any &...);
__TC_EACH(__TC_HOST, Malloc, MallocHost, MallocManaged, MallocPitch, HostAlloc, MemGetInfo)
__TC_EACH(__TC_HOST, Free, FreeHost, Memset, MemsetAsync, Memset2D, MemPrefetchAsync)
__TC_EACH(__TC_HOST, Memcpy, MemcpyAsync, Memcpy2D, MemcpyToSymbol, MemcpyFromSymbol, GetSymbolAddress)
__TC_EACH(__TC_HOST, SetDevice, GetDevice, GetDeviceCount, GetDeviceProperties, SetDeviceFlags, DeviceReset)
__TC_EACH(__TC_HOST, DeviceSynchronize, ThreadSynchronize, ThreadExit, GetLastError, PeekAtLastError, EventQuery)
__TC_EACH(__TC_HOST, EventCreate, EventDestroy, EventRecord, EventSynchronize, EventElapsedTime, StreamQuery)
__TC_EACH(__TC_HOST, StreamCreate, StreamCreateWithFlags, StreamDestroy, StreamSynchronize, StreamWaitEvent, LaunchKernel)
__TC_EACH(__TC_HOST, FuncSetCacheConfig, DeviceSetCacheConfig, DriverGetVersion, RuntimeGetVersion, HostRegister, HostGetDevicePointer)

// Textures parse, so that a file's other kernels compile.
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp };
struct cudaChannelFormatDesc { int x, y, z, w, f; };
typedef struct cudaArray *cudaArray_t;
template <class T> cudaChannelFormatDesc cudaCreateChannelDesc();
template <class T, int = 1, cudaTextureReadMode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
    typedef T __element;
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
};
#define __TC_FETCH(name) template <class T> __device__ typename T::__element name(const T &, float, float = 0, float = 0);
__TC_FETCH(tex1Dfetch) __TC_FETCH(tex1D) __TC_FETCH(tex2D) __TC_FETCH(tex3D)
__TC_EACH(__TC_HOST, BindTexture, BindTextureToArray, UnbindTexture, MallocArray, FreeArray, MemcpyToArray)
