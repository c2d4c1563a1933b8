// Enough of the host's API for a file to parse. tc compiles no host code, so nothing defines these.
#pragma once
#pragma clang system_header

// The helpers of NVIDIA's samples look for these.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

typedef enum cudaError {
    cudaSuccess, cudaErrorAddressOfConstant, cudaErrorApiFailureBase, cudaErrorAssert,
    cudaErrorCudartUnloading, cudaErrorDeviceAlreadyInUse, cudaErrorDevicesUnavailable,
    cudaErrorDuplicateSurfaceName, cudaErrorDuplicateTextureName, cudaErrorDuplicateVariableName,
    cudaErrorECCUncorrectable, cudaErrorHostMemoryAlreadyRegistered, cudaErrorHostMemoryNotRegistered,
    cudaErrorIllegalAddress, cudaErrorIncompatibleDriverContext, cudaErrorInitializationError,
    cudaErrorInsufficientDriver, cudaErrorInvalidChannelDescriptor, cudaErrorInvalidConfiguration,
    cudaErrorInvalidDevice, cudaErrorInvalidDeviceFunction, cudaErrorInvalidDevicePointer,
    cudaErrorInvalidFilterSetting, cudaErrorInvalidHostPointer, cudaErrorInvalidKernelImage,
    cudaErrorInvalidMemcpyDirection, cudaErrorInvalidNormSetting, cudaErrorInvalidPitchValue,
    cudaErrorInvalidResourceHandle, cudaErrorInvalidSurface, cudaErrorInvalidSymbol, cudaErrorInvalidTexture,
    cudaErrorInvalidTextureBinding, cudaErrorInvalidValue, cudaErrorLaunchFailure,
    cudaErrorLaunchOutOfResources, cudaErrorLaunchTimeout, cudaErrorMapBufferObjectFailed,
    cudaErrorMemoryAllocation, cudaErrorMemoryValueTooLarge, cudaErrorMissingConfiguration,
    cudaErrorMixedDeviceExecution, cudaErrorNoDevice, cudaErrorNoKernelImageForDevice, cudaErrorNotReady,
    cudaErrorNotSupported, cudaErrorNotYetImplemented, cudaErrorPeerAccessAlreadyEnabled,
    cudaErrorPeerAccessNotEnabled, cudaErrorPriorLaunchFailure, cudaErrorProfilerAlreadyStarted,
    cudaErrorProfilerAlreadyStopped, cudaErrorProfilerDisabled, cudaErrorProfilerNotInitialized,
    cudaErrorSetOnActiveProcess, cudaErrorSharedObjectInitFailed, cudaErrorSharedObjectSymbolNotFound,
    cudaErrorStartupFailure, cudaErrorSynchronizationError, cudaErrorTextureFetchFailed,
    cudaErrorTextureNotBound, cudaErrorTooManyPeers, cudaErrorUnknown, cudaErrorUnmapBufferObjectFailed,
    cudaErrorUnsupportedLimit
} cudaError_t;
enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaFuncCache {
    cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual
};
enum cudaDeviceAttr {
    cudaDevAttrClockRate, cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrMaxThreadsPerBlock,
    cudaDevAttrMaxThreadsPerMultiProcessor, cudaDevAttrMultiProcessorCount, cudaDevAttrWarpSize
};
enum {
    cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaCpuDeviceId,
    cudaDeviceMapHost, cudaDeviceScheduleBlockingSync, cudaEventBlockingSync, cudaEventDefault,
    cudaEventDisableTiming, cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout, cudaHostAllocDefault, cudaHostAllocMapped,
    cudaHostAllocPortable, cudaHostAllocWriteCombined, cudaHostRegisterDefault, cudaLimitMallocHeapSize,
    cudaLimitPrintfFifoSize, cudaLimitStackSize, cudaMemAttachGlobal, cudaSharedMemBankSizeEightByte,
    cudaStreamCaptureModeGlobal, cudaStreamDefault, cudaStreamNonBlocking
};
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerMultiprocessor, memPitch,
        textureAlignment;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, clockRate, memoryClockRate,
        memoryBusWidth, l2CacheSize, maxThreadsPerBlock, maxThreadsPerMultiProcessor,
        maxThreadsDim[3], maxGridSize[3], deviceOverlap, computeMode, integrated, canMapHostMemory,
        concurrentKernels, kernelExecTimeoutEnabled, asyncEngineCount, ECCEnabled, managedMemory, pciBusID,
        pciDeviceID, regsPerMultiprocessor, unifiedAddressing;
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
__TC_EACH(__TC_HOST, DeviceGetAttribute, DeviceGetLimit, DeviceSetLimit, DeviceSetSharedMemConfig, FuncSetAttribute, ChooseDevice)
__TC_EACH(__TC_HOST, MallocAsync, FreeAsync, MemcpyToSymbolAsync, Memcpy2DAsync, MemcpyPeer, HostUnregister)
__TC_EACH(__TC_HOST, EventCreateWithFlags, ProfilerStart, ProfilerStop, OccupancyMaxPotentialBlockSize, OccupancyMaxActiveBlocksPerMultiprocessor, DeviceEnablePeerAccess)
__TC_EACH(__TC_HOST, StreamBeginCapture, StreamEndCapture, GraphInstantiate, GraphLaunch, GraphDestroy, GraphExecDestroy)

// Textures parse, so that a file's other kernels compile.
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp };
enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat };
struct cudaChannelFormatDesc { int x, y, z, w; cudaChannelFormatKind f; };
cudaChannelFormatDesc cudaCreateChannelDesc(int, int, int, int, cudaChannelFormatKind);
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
__TC_EACH(__TC_HOST, BindTexture2D, Memcpy2DToArray, Memcpy3D, Malloc3D, Malloc3DArray, MemcpyFromArray)
