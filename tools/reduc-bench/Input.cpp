#include "Input.h"

#include "Element.h"

#include <sys/mman.h>

#include <cstdlib>
#include <numbers>
#include <random>

namespace reduc::bench {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;

/// NumPy asks for huge pages too. Without them, TLB misses decide the times.
std::shared_ptr<void> allocateHugePages(size_t bytes) {
  bytes = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  void *memory = std::aligned_alloc(kHugePageBytes, bytes);
  if (!memory)
    throw std::runtime_error("the input does not fit in memory");
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

/// Subtracts two normal values from a table: far faster than drawing one, with
/// a mean of exactly 0, and with enough outcomes that ties stay rare.
class Random {
public:
  Random() : table(1 << 16) {
    std::mt19937_64 engine;
    std::normal_distribution<double> normal(0, 1 / std::numbers::sqrt2);
    std::ranges::generate(table, [&] { return normal(engine); });
  }

  double normal() {
    uint32_t bits = next();
    return table[bits >> 16] - table[bits & 0xffff];
  }
  bool oneInTen() { return next() < UINT32_MAX / 10; }

private:
  /// The high half of Knuth's 64-bit linear congruential generator.
  uint32_t next() {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
  }

  std::vector<double> table;
  uint64_t state = 0;
};

/// Integers span 8 bits or 16, so that a double holds any sum of them exactly.
template <typename T>
T toElement(double normal) {
  if constexpr (std::same_as<T, bool>) {
    return normal > 0;
  } else if constexpr (std::integral<T>) {
    constexpr double kHalfRange = sizeof(T) == 1 ? 127 : 32767;
    double value = std::clamp(normal / 4, -1.0, 1.0) * kHalfRange;
    return static_cast<T>(std::is_signed_v<T> ? value : value + kHalfRange);
  } else {
    return static_cast<T>(normal);
  }
}

template <typename T>
void fill(const Case &c, std::span<T> buffer) {
  Random random;
  bool withNans = isFloat(c.dtype) && skipsNan(c.reducer->skip);
  for (T &element : buffer)
    element =
        toElement<T>(withNans && random.oneInTen() ? NAN : random.normal());

  // A slice of NaNs alone has no position to give, and is an error.
  if (withNans && givesPosition(c.reducer->kind))
    forEachOffset(c.keptAxes(), 0, [&](int64_t first) {
      buffer[first] = toElement<T>(random.normal());
    });
}

} // namespace

Array makeInput(const Case &c) {
  std::shared_ptr<void> buffer = allocateHugePages(c.bufferBytes);
  withElementType(c.dtype, [&]<typename T>() {
    fill<T>(c, {static_cast<T *>(buffer.get()), c.bufferBytes / sizeof(T)});
  });

  Shape shape;
  Strides strides;
  for (const Axis &axis : c.axes) {
    shape.push_back(axis.extent);
    strides.push_back(axis.stride * sizeOf(c.dtype));
  }
  return {buffer.get(), c.dtype, shape, strides, buffer};
}

} // namespace reduc::bench
