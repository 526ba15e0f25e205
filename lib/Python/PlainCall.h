// Calls that need none of the package's bookkeeping: those on numbers, exact
// ndarrays, and the GPU arrays of one library that has a current stream.

#pragma once

#include "Queue.h"

namespace reduc::python {

using Arguments = std::span<PyObject *const>;

/// Each method gives nothing for an operand that the package has to take.
class PlainCall {
public:
  /// The caller must keep `object` alive.
  std::optional<Array> view(nb::handle object) {
    if (isExactNdarray(object))
      return viewNdarray(object, nullptr);
    return viewOnGpu(object);
  }
  std::optional<Expr> leaf(nb::handle object);

  /// Null until it has met an array on a GPU.
  const Queue *queue() const { return gpuQueue; }

  /// A result, in the kind of array that the operands have.
  nb::object deliver(const Array &result) const;

private:
  std::optional<Array> viewOnGpu(nb::handle object);

  nb::object library, queueObject;
  const Queue *gpuQueue = nullptr;
};

/// A list of the delivered results, or None if the call is not plain.
nb::object runPlain(const Function &function, Arguments arguments);

} // namespace reduc::python
