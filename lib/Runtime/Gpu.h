// One CUDA device, by way of its primary context, which other libraries in the
// process share. Each method leaves the thread's current context as it was.

#pragma once

#include "Runtime/Driver.h"
#include "reduc/Context.h"

#include "llvm/ADT/ArrayRef.h"

#include <mutex>
#include <string>

namespace reduc::runtime {

using GpuKernel = CUfunc_st *;

class Gpu {
public:
  /// It lives as long as the process. Throws if there is no such device.
  static const Gpu &get(int ordinal);

  int getOrdinal() const { return ordinal; }
  /// The compute capability, times 10.
  unsigned getCapability() const { return capability; }

  /// Gives what finds the kernels, which stay loaded: queued work or a
  /// captured graph may point at them.
  std::function<GpuKernel(const std::string &)>
  load(const std::string &ptx) const;

  // These are queued in the context's stream.

  void launch(GpuKernel kernel, int64_t blocks, llvm::ArrayRef<int64_t> frame,
              void *scratch, int64_t first, int64_t end, Stream stream) const;
  /// It is freed in the same stream, and so may be let go of at once.
  std::shared_ptr<void> allocate(size_t bytes, const Context &context) const;
  void fill(void *memory, uint8_t byte, size_t bytes, Stream stream) const;
  /// Pinned memory is read only when the stream gets there.
  void upload(void *to, const void *from, size_t bytes, Stream stream) const;
  void order(Stream earlier, Stream later) const;

  // These wait.

  void download(void *to, const void *from, size_t bytes, Stream stream) const;
  void synchronize(Stream stream) const;
  void synchronizeAll() const;

private:
  class Current;

  explicit Gpu(int ordinal);
  void makePool() const;

  const cuda::Driver &driver;
  int ordinal;
  unsigned capability = 0;
  CUctx_st *primary = nullptr;
  /// Made on first use, since some devices can have none.
  mutable CUmemPoolHandle_st *pool = nullptr;
  mutable std::once_flag hasPool;
};

} // namespace reduc::runtime
