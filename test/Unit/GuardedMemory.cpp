#include "GuardedMemory.h"

#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace reduc::test {
namespace {

const size_t kPageBytes = sysconf(_SC_PAGESIZE);

/// The bytes that an array spans, from `begin` relative to its first element.
struct Span {
  int64_t begin = 0;
  int64_t bytes = 0;
};

Span spanOf(DType dtype, const Shape &shape, const Strides &strides) {
  Span span{0, sizeOf(dtype)};
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] == 0)
      return {};
    int64_t reach = (shape[dim] - 1) * strides[dim];
    span.begin += std::min<int64_t>(reach, 0);
    span.bytes += std::abs(reach);
  }
  return span;
}

Span spanOf(const Array &array) {
  Span span = spanOf(array.dtype(), array.shape(), array.strides());
  if (!isPacked(array) || span.bytes == 0)
    return span;
  int64_t lowestBit = array.bitOffset() + span.begin;
  return {lowestBit >> 3, ((lowestBit & 7) + span.bytes + 7) / 8};
}

void protect(char *page, size_t bytes, int access) {
  if (bytes != 0 && mprotect(page, bytes, access) != 0)
    throw std::system_error(errno, std::generic_category(), "mprotect");
}

} // namespace

std::shared_ptr<char> allocateGuarded(size_t bytes, bool flushWithEnd) {
  size_t usable = (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  size_t mapped = usable + 2 * kPageBytes;
  void *mapping =
      mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "mmap");
  char *first = static_cast<char *>(mapping) + kPageBytes;
  protect(first, usable, PROT_READ | PROT_WRITE);
  std::memset(first, kPoison, usable);
  return {first + (flushWithEnd ? usable - bytes : 0),
          [=](char *) { munmap(mapping, mapped); }};
}

Array Placement::allocate() const {
  Span span = spanOf(dtype, shape, strides);
  if (encoding == Encoding::Packed) {
    std::shared_ptr<char> memory =
        allocateGuarded((slack + span.bytes + 7) / 8, flushWithEnd);
    return Array::bits(memory.get(), slack - span.begin, shape, strides,
                       memory);
  }
  std::shared_ptr<char> memory =
      allocateGuarded(span.bytes + slack, flushWithEnd);
  Array array(memory.get() + (flushWithEnd ? 0 : slack) - span.begin, dtype,
              shape, strides, memory);
  return encoding == Encoding::Swapped ? array.byteSwapped() : array;
}

std::string Placement::str() const {
  constexpr const char *kEncodings[] = {"", ", byte-swapped", ", packed"};
  return std::string(nameOf(dtype)) + shape.str() + " strides " +
         strides.str() + kEncodings[static_cast<int>(encoding)] + ", slack " +
         std::to_string(slack) + ", " + (flushWithEnd ? "before" : "after") +
         " a guard page";
}

bool gapsAreUntouched(const Array &array) {
  if (array.device())
    return gapsAreUntouched(copyToHost(array));
  Span span = spanOf(array);
  const char *begin = static_cast<char *>(array.rawData()) + span.begin;
  std::string copy(begin, span.bytes);
  forEachAddress(array, [&](const char *address) {
    std::memset(&copy[address - begin], kPoison, sizeOf(array.dtype()));
  });
  return copy.find_first_not_of(kPoison) == std::string::npos &&
         (array.nulls() == Nulls::None || gapsAreUntouched(array.flags()));
}

void protectFromWrites(const Array &array) {
  Span span = spanOf(array);
  char *begin = static_cast<char *>(array.rawData()) + span.begin;
  size_t intoPage = reinterpret_cast<uintptr_t>(begin) % kPageBytes;
  if (span.bytes != 0)
    protect(begin - intoPage, intoPage + span.bytes, PROT_READ);
}

} // namespace reduc::test
