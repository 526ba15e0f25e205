// As much of the CUDA driver's API as reduc calls. It is declared here and
// loaded on first use, so that neither building nor running needs CUDA.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace reduc::cuda {

using Address = unsigned long long;

inline constexpr int kSuccess = 0, kOutOfMemory = 2;
inline constexpr int kCapabilityMajor = 75, kCapabilityMinor = 76;
inline constexpr int kErrorLog = 5, kErrorLogBytes = 6;
inline constexpr int kPointerDevice = 9;
inline constexpr int kReleaseThreshold = 4;
inline constexpr Address kStreamPerThread = 2;
inline constexpr unsigned kEventWithoutTiming = 2;

struct PoolProperties {
  /// Pinned, not shared with other processes, and on a device.
  int allocationType = 1, handleTypes = 0, locationType = 1;
  int device = 0;
  std::array<uint64_t, 9> reserved = {};
};

/// Each function's member of `Driver`, its symbol, and its parameters.
#define REDUC_CUDA_FUNCTIONS(F)                                                \
  F(init, cuInit, unsigned)                                                    \
  F(errorString, cuGetErrorString, int, const char **)                         \
  F(deviceCount, cuDeviceGetCount, int *)                                      \
  F(device, cuDeviceGet, int *, int)                                           \
  F(deviceAttribute, cuDeviceGetAttribute, int *, int, int)                    \
  F(pointerAttribute, cuPointerGetAttribute, void *, int, Address)             \
  F(retainPrimary, cuDevicePrimaryCtxRetain, CUctx_st **, int)                 \
  F(currentContext, cuCtxGetCurrent, CUctx_st **)                              \
  F(pushContext, cuCtxPushCurrent_v2, CUctx_st *)                              \
  F(popContext, cuCtxPopCurrent_v2, CUctx_st **)                               \
  F(loadModule, cuModuleLoadDataEx, CUmod_st **, const void *, unsigned,       \
    int *, void **)                                                            \
  F(function, cuModuleGetFunction, CUfunc_st **, CUmod_st *, const char *)     \
  F(launch, cuLaunchKernel, CUfunc_st *, unsigned, unsigned, unsigned,         \
    unsigned, unsigned, unsigned, unsigned, CUstream_st *, void **, void **)   \
  F(createPool, cuMemPoolCreate, CUmemPoolHandle_st **,                        \
    const PoolProperties *)                                                    \
  F(setPoolAttribute, cuMemPoolSetAttribute, CUmemPoolHandle_st *, int,        \
    void *)                                                                    \
  F(allocate, cuMemAllocFromPoolAsync, Address *, size_t,                      \
    CUmemPoolHandle_st *, CUstream_st *)                                       \
  F(free, cuMemFreeAsync, Address, CUstream_st *)                              \
  F(fill, cuMemsetD8Async, Address, unsigned char, size_t, CUstream_st *)      \
  F(upload, cuMemcpyHtoDAsync_v2, Address, const void *, size_t,               \
    CUstream_st *)                                                             \
  F(download, cuMemcpyDtoHAsync_v2, void *, Address, size_t, CUstream_st *)    \
  F(synchronize, cuStreamSynchronize, CUstream_st *)                           \
  F(synchronizeContext, cuCtxSynchronize, void)                                \
  F(createEvent, cuEventCreate, CUevent_st **, unsigned)                       \
  F(recordEvent, cuEventRecord, CUevent_st *, CUstream_st *)                   \
  F(waitForEvent, cuStreamWaitEvent, CUstream_st *, CUevent_st *, unsigned)    \
  F(destroyEvent, cuEventDestroy_v2, CUevent_st *)

struct Driver {
  /// Throws if there is none, or it does not start.
  static const Driver &get();

  /// Throws unless `status` is success. The message is "could not <action>".
  void check(int status, const char *action) const;

#define REDUC_DECLARE(member, symbol, ...) int (*member)(__VA_ARGS__);
  REDUC_CUDA_FUNCTIONS(REDUC_DECLARE)
#undef REDUC_DECLARE
};

} // namespace reduc::cuda
