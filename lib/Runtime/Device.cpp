#include "reduc/Device.h"

#include "Runtime/Gpu.h"
#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "reduc/Plan/Problem.h"

namespace reduc {

using runtime::Gpu;

int numDevices() {
  int count = 0;
  try {
    cuda::Driver::get().deviceCount(&count);
  } catch (const Error &) {
    return 0;
  }
  return count;
}

int deviceOf(const void *pointer) {
  const cuda::Driver &driver = cuda::Driver::get();
  int device = -1;
  if (driver.pointerAttribute(&device, cuda::kPointerDevice,
                              reinterpret_cast<uintptr_t>(pointer)) !=
          cuda::kSuccess ||
      device < 0)
    throw makeError(Error::Kind::Value,
                    "the address {} is not in the memory of a CUDA device",
                    pointer);
  return device;
}

/// `allocate` gives memory that is aligned for any load, and `copy` takes the
/// place to, the place from and a size.
static Array copyOf(const Array &array, auto allocate, auto copy) {
  auto first = reinterpret_cast<intptr_t>(array.rawData());
  auto [lowest, end] =
      array.size() > 0 ? runtime::boundsOf(array) : std::pair(first, first);
  intptr_t skew = lowest % plan::kWidestLoadBytes;
  std::shared_ptr<void> memory = allocate(skew + end - lowest);
  char *start = static_cast<char *>(memory.get()) + skew;
  if (end > lowest)
    copy(start, static_cast<const char *>(array.rawData()) + (lowest - first),
         end - lowest);

  char *data = start + (first - lowest);
  Array moved =
      array.encoding() == Encoding::Packed
          ? Array::bits(data, array.bitOffset(), array.shape(), array.strides(),
                        memory)
          : Array(data, array.dtype(), array.shape(), array.strides(), memory);
  moved = array.isByteSwapped() ? moved.byteSwapped() : moved;
  std::optional<uint32_t> unit = array.timeUnit();
  return unit ? moved.asTimes(*unit) : moved;
}

static Array withFlagsOf(const Array &array, const Array &values, auto move) {
  if (array.nulls() == Nulls::None)
    return values;
  return array.nulls() == Nulls::Mask
             ? values.withMask(move(array.flags()))
             : values.withValidity(move(array.flags()));
}

Array copyToDevice(const Array &array, int device, const Context &context) {
  const Gpu &gpu = Gpu::get(device);
  auto move = [&](const Array &part) {
    if (std::optional<int> source = part.device())
      throw makeError(Error::Kind::Value,
                      "the array to copy is on CUDA device {}, not on the host",
                      *source);
    return copyOf(
               part, [&](size_t bytes) { return gpu.allocate(bytes, context); },
               [&](void *to, const void *from, size_t bytes) {
                 gpu.upload(to, from, bytes, context.stream);
                 gpu.synchronize(context.stream);
               })
        .onDevice(device);
  };
  return withFlagsOf(array, move(array), move);
}

Array copyToHost(const Array &array, const Context &context) {
  auto move = [&](const Array &part) {
    std::optional<int> device = part.device();
    if (!device)
      return part.values();
    return copyOf(
        part, [&](size_t bytes) { return runtime::allocate(bytes, context); },
        [&](void *to, const void *from, size_t bytes) {
          Gpu::get(*device).download(to, from, bytes, context.stream);
        });
  };
  return withFlagsOf(array, move(array), move);
}

void synchronize(int device, Stream stream) {
  Gpu::get(device).synchronize(stream);
}

void synchronizeDevice(int device) { Gpu::get(device).synchronizeAll(); }

void orderStreams(int device, Stream earlier, Stream later) {
  if (earlier != later)
    Gpu::get(device).order(earlier, later);
}

} // namespace reduc
