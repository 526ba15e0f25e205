// Programs taken apart, for Dask.

#include "Queue.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace reduc::python {
namespace {

using namespace nb::literals;
using Arrays = std::vector<Array>;
using Extents = std::vector<int64_t>;
/// A `Partial`, as Python has it.
using Pair = std::pair<Arrays, Extents>;

/// No memory lies at an address with this bit.
constexpr uintptr_t kHollow = uintptr_t{1} << 62;

Extents toExtents(const Shape &shape) { return {shape.begin(), shape.end()}; }
Partial toPartial(const Pair &pair) { return {pair.first, pair.second}; }

/// The arrays that `compute` gives for a context with that many threads.
Arrays runOn(const Queue *queue, int threads, auto compute) {
  return runIn(queue, [&](Context context) {
    context.threads = threads;
    context.keepOrder = false;
    return compute(context);
  });
}

Pair partialOn(const Queue *queue, int threads, auto compute) {
  Extents space;
  Arrays fields = runOn(queue, threads, [&](const Context &context) {
    Partial partial = compute(context);
    space = toExtents(partial.space);
    return partial.fields;
  });
  return {fields, space};
}

void bindStep(nb::module_ &module) {
  auto queue = "queue"_a = nb::none();
  auto threads = "threads"_a = 0;
  nb::class_<Step>(module, "Step")
      .def("__init__",
           [](Step *self, std::string_view text) {
             new (self) Step(withoutGil([&] { return Step::parse(text); }));
           })
      .def_prop_ro("text", &Step::text)
      .def_prop_ro("order",
                   [](const Step &self) {
                     return self.order() == Order::Commutative   ? "commutative"
                            : self.order() == Order::Associative ? "associative"
                                                                 : "fold";
                   })
      .def(
          "run",
          [](const Step &self, const Arrays &inputs, const Arrays &inits,
             const Arrays &scalars, const Queue *queue, int threads) {
            return runOn(queue, threads, [&](const Context &context) {
              return self.run({inputs, inits, scalars}, context);
            });
          },
          "inputs"_a, "inits"_a, "scalars"_a, queue, threads)
      .def(
          "reduce",
          [](const Step &self, const Arrays &inputs, const Arrays &inits,
             const Arrays &scalars, const std::optional<Pair> &before,
             const Queue *queue, int threads) {
            Partial earlier = before ? toPartial(*before) : Partial();
            return partialOn(queue, threads, [&](const Context &context) {
              return self.reduce({inputs, inits, scalars},
                                 before ? &earlier : nullptr, context);
            });
          },
          "inputs"_a, "inits"_a, "scalars"_a, "before"_a.none(), queue, threads)
      .def(
          "merge",
          [](const Step &self, const Pair &earlier, const Pair &later, int dim,
             const Arrays &scalars, const Queue *queue, int threads) {
            return partialOn(queue, threads, [&](const Context &context) {
              return self.merge(toPartial(earlier), toPartial(later), dim,
                                {.scalars = scalars}, context);
            });
          },
          "earlier"_a, "later"_a, "dim"_a, "scalars"_a, queue, threads)
      .def(
          "finish",
          [](const Step &self, const Pair &whole, const Arrays &inits,
             const Arrays &scalars, const Queue *queue, int threads) {
            return runOn(queue, threads, [&](const Context &context) {
              return self.finish(toPartial(whole),
                                 {.inits = inits, .scalars = scalars}, context);
            });
          },
          "whole"_a, "inits"_a, "scalars"_a, queue, threads);
}

std::vector<std::pair<size_t, int>>
toPairs(const std::vector<Steps::Use> &uses) {
  std::vector<std::pair<size_t, int>> pairs;
  pairs.reserve(uses.size());
  for (auto [value, rank] : uses)
    pairs.emplace_back(value, rank);
  return pairs;
}

void bindWiring(nb::module_ &module) {
  using Value = Steps::Value;
  using Call = Steps::Call;
  nb::class_<Value>(module, "Value")
      .def_prop_ro("dtype",
                   [](const Value &self) { return nameOf(self.dtype); })
      .def_prop_ro("shape",
                   [](const Value &self) { return toExtents(self.shape); })
      .def_ro("given", &Value::given, nb::rv_policy::copy);
  nb::class_<Call>(module, "StepCall")
      .def_ro("step", &Call::step, nb::rv_policy::copy)
      .def_prop_ro("inputs",
                   [](const Call &self) { return toPairs(self.inputs); })
      .def_prop_ro("inits",
                   [](const Call &self) { return toPairs(self.inits); })
      .def_ro("scalars", &Call::scalars)
      .def_ro("results", &Call::results)
      .def_ro("reduced_dims", &Call::reducedDims)
      .def_ro("keepdims", &Call::keepdims)
      .def_ro("num_sizes", &Call::numSizes)
      .def_ro("best", &Call::best);
  nb::class_<Steps>(module, "Steps")
      .def_ro("values", &Steps::values, nb::rv_policy::copy)
      .def_ro("calls", &Steps::calls, nb::rv_policy::copy)
      .def_prop_ro("results", [](const Steps &self) {
        std::vector<
            std::tuple<size_t, std::optional<size_t>, std::optional<uint32_t>>>
            results;
        results.reserve(self.results.size());
        for (const auto &[value, mask, timeUnit] : self.results)
          results.emplace_back(value, mask, timeUnit);
        return results;
      });
}

} // namespace

void bindSteps(nb::module_ &module) {
  using Exprs = const std::vector<Expr> &;
  using WithoutGil = nb::call_guard<GilReleased>;
  bindStep(module);
  bindWiring(module);
  module.def(
      "steps_of",
      [](Exprs exprs, bool fuse) {
        return stepsOf(exprs, {.passes = {.fuse = fuse}});
      },
      "nodes"_a, "fuse"_a = true, WithoutGil());
  module.def(
      "function_steps",
      [](const Function &function, Exprs operands, bool fuse) {
        return function.steps(operands, {.passes = {.fuse = fuse}});
      },
      "function"_a, "operands"_a, "fuse"_a = true, WithoutGil());

  module.def("hollow", [](const Array &like, const Extents &shape,
                          uint32_t token) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read.
    Array array(reinterpret_cast<void *>(kHollow | token), like.dtype(), shape);
    // A scalar may be a number of bins, which is read unless it is on a device.
    if (auto device = shape.empty() ? std::optional(0) : like.device())
      array = array.onDevice(*device);
    std::optional<uint32_t> unit = like.timeUnit();
    return unit ? array.asTimes(*unit) : array;
  });
  module.def("token_of", [](const Array &array) {
    auto address = reinterpret_cast<uintptr_t>(array.rawData());
    return address & kHollow ? address - kHollow : 0;
  });
  module.def("as_times", &Array::asTimes);
}

} // namespace reduc::python
