#include "Runtime/Memory.h"

#include "Runtime/Gpu.h"
#include "Support/Format.h"
#include "reduc/Plan/Plan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstdlib>
#include <sys/mman.h>

namespace reduc::runtime {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;

/// A large buffer is kept for the next call up to this size.
constexpr size_t kMaxSpareBytes = 256 << 20;
constexpr size_t kNumSpares = 4;

/// Up to this size it is kept as it is, as malloc would keep it: letting the
/// system reclaim it takes a third as long as filling it does.
constexpr size_t kMaxPinnedBytes = 32 << 20;

/// Page faults cost more than a large result's arithmetic does. So it gets huge
/// pages, and the last few that were freed are kept until one is asked for that
/// none of them is the size of. Bins use several in a call.
class LargeBuffer {
public:
  static std::shared_ptr<void> take(size_t bytes) {
    bytes = llvm::alignTo(bytes, kHugePageBytes);
    std::unique_ptr<LargeBuffer> buffer = reuse(bytes);
    if (!buffer)
      buffer.reset(new LargeBuffer(bytes));
    void *memory = buffer->memory.get();
    if (!memory)
      return nullptr;
    return {memory, [owner = buffer.release()](void *) { owner->release(); }};
  }

private:
  explicit LargeBuffer(size_t bytes)
      : bytes(bytes),
        memory(std::aligned_alloc(kHugePageBytes, bytes), std::free) {
    if (memory)
      madvise(memory.get(), bytes, MADV_HUGEPAGE);
  }

  static std::unique_ptr<LargeBuffer> reuse(size_t bytes) {
    std::array<std::unique_ptr<LargeBuffer>, kNumSpares> taken;
    for (auto [buffer, spare] : llvm::zip(taken, spares))
      buffer.reset(spare.exchange(nullptr));
    auto *fit = llvm::find_if(taken, [&](const auto &buffer) {
      return buffer && buffer->bytes == bytes;
    });
    if (fit == taken.end())
      return nullptr;
    std::unique_ptr<LargeBuffer> found = std::move(*fit);
    for (auto [buffer, spare] : llvm::zip(taken, spares))
      delete spare.exchange(buffer.release());
    return found;
  }

  void release() {
    bool keep = bytes <= kMaxPinnedBytes ||
                (bytes <= kMaxSpareBytes &&
                 madvise(memory.get(), bytes, MADV_FREE) == 0);
    // Each moves along one place, until one is free or the oldest drops off.
    LargeBuffer *left = this;
    for (std::atomic<LargeBuffer *> &spare : spares)
      left = keep && left ? spare.exchange(left) : left;
    delete left;
  }

  static inline std::array<std::atomic<LargeBuffer *>, kNumSpares> spares;

  size_t bytes;
  std::unique_ptr<void, decltype(&std::free)> memory;
};

std::shared_ptr<void> allocateOwn(size_t bytes) {
  // A small result shares one allocation with its reference count.
  using Small = std::array<std::max_align_t, 8>;
  if (bytes <= sizeof(Small))
    return std::make_shared_for_overwrite<Small>();
  if (bytes >= 2 * kHugePageBytes)
    return LargeBuffer::take(bytes);
  return {std::aligned_alloc(plan::kCacheLineBytes,
                             llvm::alignTo(bytes, plan::kCacheLineBytes)),
          std::free};
}

} // namespace

std::shared_ptr<void> allocate(size_t bytes, const Context &context) {
  std::shared_ptr<void> memory =
      context.allocate ? context.allocate(std::max<size_t>(bytes, 1))
                       : allocateOwn(bytes);
  if (!memory)
    throw makeError(Error::Kind::Memory, "could not allocate {} bytes", bytes);
  return memory;
}

Array allocateArray(DType dtype, const Shape &shape,
                    const std::optional<Strides> &strides,
                    const Context &context, const Gpu *gpu) {
  int64_t bytes = sizeOf(dtype);
  if (llvm::MulOverflow(bytes, countElements(shape), bytes))
    throw makeError(Error::Kind::Memory,
                    "an array of {} with shape {} has more than 2^63 bytes",
                    dtype, shape.str());
  std::shared_ptr<void> memory =
      gpu ? gpu->allocate(bytes, context) : allocate(bytes, context);
  void *data = memory.get();
  Array array(data, dtype, shape, strides, std::move(memory));
  if (gpu)
    return array.onDevice(gpu->getOrdinal());
  return array;
}

Array viewAs(const Array &array, DType dtype, std::shared_ptr<void> owner) {
  Array same =
      array.encoding() == Encoding::Packed
          ? Array::bits(array.rawData(), array.bitOffset(), array.shape(),
                        array.strides(), std::move(owner))
          : Array(array.rawData(), dtype, array.shape(), array.strides(),
                  std::move(owner));
  if (std::optional<int> device = array.device())
    same = same.onDevice(*device);
  return array.isByteSwapped() ? same.byteSwapped() : same;
}

std::pair<intptr_t, intptr_t> boundsOf(const Array &array) {
  intptr_t first = originOf(array), last = first;
  for (int dim = 0; dim < array.rank(); ++dim) {
    int64_t reach = (array.shape()[dim] - 1) * array.strides()[dim];
    (reach < 0 ? first : last) += reach;
  }
  if (array.encoding() == Encoding::Packed)
    return {first >> 3, (last >> 3) + 1};
  return {first, last + sizeOf(array.dtype())};
}

bool mayOverlap(const Array &a, const Array &b) {
  auto [firstOfA, endOfA] = boundsOf(a);
  auto [firstOfB, endOfB] = boundsOf(b);
  return a.size() > 0 && b.size() > 0 && firstOfA < endOfB && firstOfB < endOfA;
}

bool mayOverlapItself(const Array &array) {
  llvm::SmallVector<std::pair<int64_t, int64_t>> dims;
  for (auto [stride, extent] : llvm::zip(array.strides(), array.shape()))
    if (extent > 1 && array.size() > 0)
      dims.emplace_back(std::abs(stride), extent);
  llvm::sort(dims);
  int64_t reach = sizeOf(array.dtype());
  for (auto [stride, extent] : dims) {
    if (stride < reach)
      return true;
    reach += stride * (extent - 1);
  }
  return false;
}

} // namespace reduc::runtime
