// Bins, and accumulators.

#include "Bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace reduc::python {
namespace {

using X = const Expr &;
using Aggregates = const std::vector<Aggregate> &;
using Ends = std::pair<Expr, Expr>;
using WithoutGil = nb::call_guard<GilReleased>;
using namespace nb::literals;

std::string_view viewOf(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

void bindAccumulator(nb::module_ &module) {
  nb::class_<Accumulator>(module, "Accumulator")
      .def(nb::init<std::vector<Expr>, const std::vector<Expr> &>())
      .def(
          "update",
          [](Accumulator &self, const std::vector<Array> &chunks) {
            self.update(chunks, context());
          },
          WithoutGil())
      .def(
          "merge",
          [](Accumulator &self, const Accumulator &later) {
            self.merge(later, context());
          },
          WithoutGil())
      .def(
          "result",
          [](const Accumulator &self) { return self.result(context()); },
          WithoutGil())
      .def(
          "grow",
          [](Accumulator &self, int64_t size) { self.grow(size, context()); },
          WithoutGil())
      .def(
          "copy", [](const Accumulator &self) { return self; }, WithoutGil())
      .def_prop_ro("rows",
                   [](const Accumulator &self) {
                     return withoutGil([&] { return self.rows(); });
                   })
      .def("serialize",
           [](const Accumulator &self) {
             std::string bytes = withoutGil([&] { return self.serialize(); });
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("deserialize",
                  [](const nb::bytes &bytes) {
                    std::string_view view = viewOf(bytes);
                    return withoutGil(
                        [&] { return Accumulator::deserialize(view); });
                  })
      .def("restore", [](Accumulator &self, const nb::bytes &bytes) {
        std::string_view view = viewOf(bytes);
        withoutGil([&] { self.restore(view); });
      });
}

} // namespace

void bindBins(nb::module_ &module) {
  nb::class_<Axis>(module, "Axis")
      .def(
          "__init__",
          [](Axis *self, X pixels, const std::optional<Ends> &range, bool log) {
            new (self)
                Axis{pixels, std::nullopt, log ? Scale::Log : Scale::Linear};
            if (range)
              self->range = {range->first, range->second};
          },
          "pixels"_a, "range"_a.none(), "log"_a);
  module.def("groupby_all",
             [](X keys, Aggregates aggregates, X size, const Options &options) {
               return groupbyAll(keys, aggregates, size, options);
             });
  module.def("points_all",
             [](X x, X y, Aggregates aggregates, const Axis &xAxis,
                const Axis &yAxis, const Options &options) {
               return pointsAll(x, y, aggregates, xAxis, yAxis, options);
             });
  module.def("automatic_range", [](X x) {
    auto [lo, hi] = automaticRange(x);
    return Ends(lo, hi);
  });
  bindAccumulator(module);
}

} // namespace reduc::python
