#include "Queue.h"

namespace reduc::python {
namespace {

using WithoutGil = nb::call_guard<GilReleased>;
using namespace nb::literals;

/// 0 and 1 name the legacy default stream. 2 names a different stream on each
/// thread, so no result could be freed in it; but CUDA orders all of those with
/// the legacy one, which therefore stands in.
Stream toStream(uintptr_t handle) {
  constexpr uintptr_t kPerThread = 2;
  return handle > kPerThread ? std::bit_cast<Stream>(handle) : nullptr;
}

} // namespace

Queue::Queue(int device, uintptr_t stream, nb::handle owner, bool keepOrder)
    : device(device),
      context{.keepOrder = keepOrder, .stream = toStream(stream)} {
  if (context.stream && !owner.is_none())
    streamOwner = holding(owner);
}

Array Queue::adopt(const Array &result) const {
  if (!streamOwner || !result.device())
    return result;
  struct Held {
    std::shared_ptr<void> stream;
    Array destroyedFirst;
  };
  Array array =
      Array(result.rawData(), result.dtype(), result.shape(), result.strides(),
            std::shared_ptr<Held>(new Held{streamOwner, result}))
          .onDevice(device);
  if (std::optional<uint32_t> unit = result.timeUnit())
    array = array.asTimes(*unit);
  return result.nulls() == Nulls::None ? array
                                       : array.withMask(adopt(result.flags()));
}

void bindQueue(nb::module_ &module) {
  nb::class_<Queue>(module, "Queue")
      .def(nb::init<int, uintptr_t, nb::handle, bool>(), "device"_a,
           "stream"_a = 0, "owner"_a = nb::none(), "keep_order"_a = true)
      .def_ro("device", &Queue::device)
      .def_prop_ro("stream",
                   [](const Queue &queue) {
                     return std::bit_cast<uintptr_t>(queue.context.stream);
                   })
      .def(
          "follow",
          [](const Queue &queue, const Queue &earlier) {
            if (earlier.context.stream != queue.context.stream)
              withoutGil([&] {
                orderStreams(queue.device, earlier.context.stream,
                             queue.context.stream);
              });
          },
          "Makes what is queued next wait for what the other has so far.")
      .def(
          "wait",
          [](const Queue &queue) {
            synchronize(queue.device, queue.context.stream);
          },
          WithoutGil())
      .def(
          "wait_for_device",
          [](const Queue &queue) { synchronizeDevice(queue.device); },
          WithoutGil())
      .def(
          "to_host",
          [](const Queue &queue, const Array &array) {
            return copyToHost(array, queue.context);
          },
          WithoutGil());
  module.def("device_of", [](uintptr_t address) {
    return deviceOf(std::bit_cast<const void *>(address));
  });
}

} // namespace reduc::python
