// Where a call on a GPU is queued.

#pragma once

#include "Bindings.h"

namespace reduc::python {

class Queue {
public:
  /// `owner` is what destroys the stream when Python lets go of it, or None.
  Queue(int device, uintptr_t stream, nb::handle owner, bool keepOrder);

  /// The same result, which keeps the stream that it is freed in alive.
  Array adopt(const Array &result) const;

  int device;
  Context context;

private:
  std::shared_ptr<void> streamOwner;
};

/// A call with no queue runs on the CPU.
inline const Context &contextOf(const Queue *queue) {
  return queue ? queue->context : context();
}

/// The results that `compute` gives for that context.
std::vector<Array> runIn(const Queue *queue,
                         std::invocable<const Context &> auto compute) {
  std::vector<Array> results =
      withoutGil([&] { return compute(contextOf(queue)); });
  if (queue)
    for (Array &result : results)
      result = queue->adopt(result);
  return results;
}

} // namespace reduc::python
