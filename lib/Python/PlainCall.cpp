#include "PlainCall.h"

namespace reduc::python {
namespace {

/// A dict, which the package fills in, from a class of arrays to these.
nb::handle plainLibraries;
enum Method : uint8_t { View, QueueOf, Deliver };

nb::handle methodOf(nb::handle library, Method method) {
  return PyTuple_GET_ITEM(library.ptr(), method);
}

} // namespace

std::optional<Array> PlainCall::viewOnGpu(nb::handle object) {
  nb::handle found = PyDict_GetItem(plainLibraries.ptr(), object.type().ptr());
  if (!found || (library && !library.is(found)))
    return std::nullopt;
  nb::object held = nb::borrow(found);
  nb::object viewed = callPython(methodOf(held, View), object);
  if (viewed.is_none())
    return std::nullopt;
  const auto &array = nb::cast<const Array &>(viewed);
  if (!library) {
    library = std::move(held);
    queueObject = callPython(methodOf(library, QueueOf), object,
                             array.device().value_or(0));
    gpuQueue = &nb::cast<const Queue &>(queueObject);
  }
  return array;
}

std::optional<Expr> PlainCall::leaf(nb::handle object) {
  // A lone time may have to change its unit.
  if (std::optional<Expr> plain = toPlainLeaf(object))
    return isLoneTime(object) ? std::nullopt : std::move(plain);
  return viewOnGpu(object);
}

nb::object PlainCall::deliver(const Array &result) const {
  if (result.device())
    return callPython(methodOf(library, Deliver), gpuQueue->adopt(result),
                      queueObject);
  if (result.nulls() == Nulls::None)
    return toNumPy(result);
  return callPython(nb::module_::import_("reduc._results").attr("to_masked"),
                    result);
}

nb::object runPlain(const Function &function, Arguments arguments) {
  PlainCall call;
  std::vector<Expr> leaves;
  leaves.reserve(arguments.size());
  for (PyObject *argument : arguments) {
    std::optional<Expr> leaf = call.leaf(argument);
    if (!leaf)
      return nb::none();
    leaves.push_back(*std::move(leaf));
  }
  std::vector<Array> arrays =
      withoutGil([&] { return function.run(leaves, contextOf(call.queue())); });
  nb::list results;
  for (const Array &array : arrays)
    results.append(call.deliver(array));
  return results;
}

void bindPlainCall(nb::module_ &module) {
  plainLibraries = nb::dict().release();
  module.def(
      "serve_plainly",
      [](nb::handle type, nb::handle view, nb::handle queueOf,
         nb::handle deliver) {
        plainLibraries[type] = nb::make_tuple(view, queueOf, deliver);
      },
      "Lets plain calls take a class of GPU arrays, by a Library's methods.");
}

} // namespace reduc::python
