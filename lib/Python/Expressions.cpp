// Graphs, reducers and traced functions.

#include "PlainCall.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <map>

namespace reduc::python {
namespace {

using Exprs = std::vector<Expr>;
using X = const Expr &;
using Name = std::optional<std::string_view>;
using WithoutGil = nb::call_guard<GilReleased>;
using namespace nb::literals;

// The operations, by the names of NumPy's ufuncs.

// clang-format off
const std::map<std::string_view, Expr (*)(X)> kUnary{
    {"negative", operator-},
    {"positive", [](X x) { return x; }},
    {"invert", operator~},
    {"logical_not", operator!},
    {"absolute", abs},
    {"square", square},
    {"floor", floor},
    {"ceil", ceil},
    {"sqrt", sqrt},
    {"exp", exp},
    {"log", log},
    {"log10", log10},
    {"sin", sin},
    {"cos", cos},
    {"tanh", tanh},
    {"isnan", isnan},
    {"isnat", isnan},
    {"isfinite", isfinite},
    {"isinf", [](X x) { return !(isfinite(x) || isnan(x)); }},
    {"ismissing", ismissing}};

const std::map<std::string_view, Expr (*)(X, X)> kBinary{
    {"add", operator+},
    {"subtract", operator-},
    {"multiply", operator*},
    {"divide", operator/},
    {"floor_divide", floorDivide},
    {"remainder", operator%},
    {"power", pow},
    {"bitwise_and", operator&},
    {"bitwise_or", operator|},
    {"bitwise_xor", operator^},
    {"left_shift", operator<<},
    {"right_shift", operator>>},
    {"equal", operator==},
    {"not_equal", operator!=},
    {"less", operator<},
    {"less_equal", operator<=},
    {"greater", operator>},
    {"greater_equal", operator>=},
    {"logical_and", operator&&},
    {"logical_or", operator||},
    {"logical_xor", [](X a, X b) { return (!a) != (!b); }},
    {"minimum", minimum},
    {"maximum", maximum}};
// clang-format on

Expr applyNamed(std::string_view name, const Exprs &x) {
  if (x.size() == 1 && kUnary.contains(name))
    return kUnary.at(name)(x[0]);
  if (x.size() == 2 && kBinary.contains(name))
    return kBinary.at(name)(x[0], x[1]);
  if (x.size() == 3 && name == "ifelse")
    return ifelse(x[0], x[1], x[2]);
  throw Error(Error::Kind::Type,
              "reduc cannot trace numpy." + std::string(name));
}

/// The enumerator that `given` is the name of, among `names` in its order.
template <typename Enum>
std::optional<Enum> choose(const char *keyword, Name given,
                           std::initializer_list<std::string_view> names) {
  if (!given)
    return std::nullopt;
  if (const auto *found = std::ranges::find(names, *given);
      found != names.end())
    return static_cast<Enum>(found - names.begin());
  std::string message = std::string(keyword) + " is '" + std::string(*given) +
                        "', which is not one of";
  for (std::string_view name : names)
    message.append(name == *names.begin() ? " '" : ", '").append(name) += "'";
  throw Error(Error::Kind::Value, message);
}

std::optional<Order> orderNamed(Name name) {
  return choose<Order>("order", name, {"commutative", "associative", "fold"});
}

void bindOptions(nb::module_ &module) {
  using Operand = std::optional<Expr>;
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options *self, const std::optional<std::vector<int64_t>> &dims,
             bool keepdims, Operand init, Name dtype, double ddof,
             Operand tracedDdof, Name order, Name skip, Operand where,
             Operand weights, int64_t minCount, Operand fill) {
            new (self) Options{
                dims ? Dims(*dims) : Dims::all(),
                keepdims,
                std::move(init),
                dtype ? std::optional(dtypeNamed(*dtype)) : std::nullopt,
                ddof,
                std::move(tracedDdof),
                orderNamed(order),
                choose<Skip>("skip", skip, {"none", "missing", "nan", "both"}),
                std::move(where),
                std::move(weights),
                minCount,
                std::move(fill)};
          },
          "dims"_a.none(), "keepdims"_a, "init"_a.none(), "dtype"_a.none(),
          "ddof"_a, "traced_ddof"_a.none(), "order"_a.none(), "skip"_a.none(),
          "where"_a.none(), "weights"_a.none(), "min_count"_a, "fill"_a.none());
}

void bindNodes(nb::module_ &module) {
  nb::class_<Expr>(module, "Node")
      .def(nb::init<const Array &>())
      .def_static("argument", Expr::argument)
      .def_static("plain", toPlainLeaf, nb::arg().none())
      .def_static("missing", missing)
      .def_static("position", position)
      .def("clip", clip, "lowest"_a.none(), "highest"_a.none())
      .def("cast", [](X x, std::string_view dtype) {
        return cast(x, dtypeNamed(dtype));
      });
  module.def("apply", applyNamed);
  module.def("spanning", [](X result, const Exprs &inputs) {
    return detail::spanning(result, inputs);
  });
}

/// Tracing calls it at once, with the GIL held.
template <typename Result>
auto fromPython(nb::handle function) {
  return [=](const auto &...arguments) {
    return nb::cast<Result>(callPython(function, arguments...));
  };
}

void bindReducers(nb::module_ &module) {
  module.def("reduction",
             [](std::string_view name, X x, const Options &options) {
               return Reduction::named(name)(x, options);
             });
  module.def("reduce_by", [](nb::handle op, X x, const Options &options) {
    return reduce(fromPython<Expr>(op), x, options);
  });

  nb::class_<Aggregate>(module, "Aggregate")
      .def_static(
          "named",
          [](std::string_view name, X x, std::optional<int64_t> n,
             const Options &options) {
            const agg::Named &named = agg::Named::find(name);
            return n ? agg::NamedN{named}(x, *n, options) : named(x, options);
          },
          "name"_a, "x"_a, "n"_a.none(), "options"_a)
      .def_static(
          "custom",
          [](const Exprs &inputs, nb::handle map, nb::handle combine,
             nb::handle finish, const Exprs &empty, const Options &options) {
            return Reducer{fromPython<Exprs>(map), fromPython<Exprs>(combine),
                           fromPython<Exprs>(finish), empty}(inputs, options);
          })
      .def(
          "where",
          [](const Aggregate &selector, const std::optional<Expr> &other) {
            return other ? agg::where(selector, *other) : agg::where(selector);
          },
          "other"_a.none())
      .def("by", [](const Aggregate &aggregate, X codes, X size) {
        return agg::by(codes, aggregate, size);
      });
  module.def("reduce_all", [](const std::vector<Aggregate> &aggregates,
                              const Options &options) {
    return reduceAll(aggregates, options);
  });
}

void bindRunning(nb::module_ &module) {
  module.def(
      "evaluate",
      [](const Exprs &exprs, const Queue *queue) {
        return runIn(queue, [&](const Context &context) {
          return evaluateAll(exprs, context);
        });
      },
      "nodes"_a, "queue"_a = nb::none());
  module.def(
      "evaluate_into",
      [](X expr, const Array &out, const Queue *queue) {
        evaluateInto(expr, out, contextOf(queue));
      },
      "node"_a, "out"_a, "queue"_a = nb::none(), WithoutGil());

  auto run = [](const Function &function, const Exprs &arguments,
                const Queue *queue) {
    return runIn(queue, [&](const Context &context) {
      return function.run(arguments, context);
    });
  };
  auto emitting = [](Program::Text text) {
    return [=](const Function &function, const Exprs &arguments) {
      return function.emit(text, arguments, context());
    };
  };
  nb::class_<Function>(module, "Function")
      .def(nb::init<Exprs, const Exprs &>())
      .def("run", run, "arguments"_a, "queue"_a = nb::none())
      .def(
          "run_plain",
          [](const Function &function, const nb::tuple &arguments) {
            return runPlain(function, {PySequence_Fast_ITEMS(arguments.ptr()),
                                       arguments.size()});
          },
          nb::sig("def run_plain(self, arguments: tuple[object, ...], /) -> "
                  "list[typing.Any] | None"))
      .def("ir", emitting(Program::Text::Mlir), WithoutGil())
      .def("ptx", emitting(Program::Text::Ptx), WithoutGil())
      .def("explain", emitting(Program::Text::Plan), WithoutGil());
}

} // namespace

void bindExpressions(nb::module_ &module) {
  bindNodes(module);
  bindOptions(module);
  bindReducers(module);
  bindRunning(module);
}

} // namespace reduc::python
