// How a call runs: threads, memory, cancellation, passes and the stream.

#pragma once

#include "reduc/Export.h"

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

struct CUstream_st; // NOLINT(readability-identifier-naming)

namespace reduc {

/// A `cudaStream_t` or `CUstream`. Null is the legacy default stream.
using Stream = CUstream_st *;

/// The optimising passes. Switching one off changes speed and rounding only.
/// On a GPU, only `fuse` can be.
struct Passes {
  bool orderLoops = true;
  bool split = true;
  bool vectorize = true;
  bool peelInit = true;
  bool fuse = true;
  bool unswitch = true;

  /// The scalar reference.
  static constexpr Passes none() {
    return {false, false, false, false, false, false};
  }
};

struct Context {
  /// The most threads to use, the caller's included; 0 means `numThreads()`.
  int threads = 0;

  /// Replaces reduc's pool. It must call `task(i)` once for each i in
  /// [0, count), on any threads, and return when all calls have.
  std::function<void(int64_t count, const std::function<void(int64_t)> &task)>
      parallelFor = nullptr;

  /// Replaces reduc's allocator for results and scratch memory. Returning null
  /// makes the call throw.
  std::function<std::shared_ptr<void>(size_t bytes)> allocate = nullptr;

  /// Read before each task. Once it is true the call throws, and `out` is
  /// unspecified.
  const std::atomic<bool> *cancelled = nullptr;

  Passes passes = {};

  /// Lays results out in the order of the input's dims in memory, as NumPy
  /// does, which is faster for an input that is not row-major.
  bool keepOrder = false;

  /// Where a call on a GPU is queued. Results are freed in it too, so it must
  /// outlive them.
  Stream stream = nullptr;

  /// What `allocate` is on the host. The memory is aligned to 16 bytes, and may
  /// be let go of while the stream still has work on it.
  std::function<std::shared_ptr<void>(size_t bytes, int device)>
      allocateOnDevice = nullptr;
};

/// The default thread count: what was last set, else `REDUC_NUM_THREADS`, else
/// the CPUs that this process may use.
REDUC_API int numThreads();
REDUC_API void setNumThreads(int count);

struct CacheInfo {
  /// How often a program was compiled for a new layout class.
  int64_t compilations;
  double compileSeconds;
  /// How often its kernels came from the disk cache instead.
  int64_t diskLoads;
};
REDUC_API CacheInfo cacheInfo();

} // namespace reduc

/// The thread count again, for tools such as threadpoolctl that look for C
/// functions. A count out of range is clamped, and a bad environment gives 0.
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
REDUC_API int reduc_get_num_threads() noexcept;
REDUC_API void reduc_set_num_threads(int count) noexcept;
// NOLINTEND(readability-identifier-naming)
}
