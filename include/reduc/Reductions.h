// Reductions over dims. Each computes at once when given arrays, and extends
// the graph when given expressions.

#pragma once

#include "reduc/Expr.h"
#include "reduc/Order.h"

#include <optional>
#include <span>
#include <string_view>

namespace reduc {

/// The dims to reduce. Negative ones count from the end.
class REDUC_API Dims {
public:
  Dims() : list(std::in_place) {}
  template <std::integral... Ints>
    requires(sizeof...(Ints) > 0)
  Dims(Ints... dims) : list(std::in_place, dims...) {}
  template <std::ranges::input_range Range>
  Dims(const Range &dims) : list(std::in_place, dims) {}

  static Dims none() { return {}; }
  static Dims all() { return Dims(std::nullopt); }

  /// One bit for each reduced dim. Throws on a repeated or out-of-range dim.
  uint32_t mask(int rank) const;

  /// The dims as they were given; nothing for all of them.
  const std::optional<Shape> &listed() const { return list; }

private:
  explicit Dims(std::nullopt_t) {}

  std::optional<Shape> list;
};

/// The elements that a reduction leaves out.
enum class Skip : uint8_t { None, Missing, Nan, Both };

constexpr bool skipsMissing(Skip skip) {
  return skip == Skip::Missing || skip == Skip::Both;
}
constexpr bool skipsNan(Skip skip) {
  return skip == Skip::Nan || skip == Skip::Both;
}

struct Options {
  Dims dims = Dims::all();
  /// Keeps the reduced dims in the result, with extent 1.
  bool keepdims = false;
  /// Counts once for each output, leftmost. A number, or an array that
  /// broadcasts to the result.
  std::optional<Expr> init = std::nullopt;
  /// Casts each element before reducing, in place of the usual widening.
  std::optional<DType> dtype = std::nullopt;
  /// For `var` and `std`: the divisor is the count less this.
  double ddof = 0;
  /// Takes its place with a number that a traced function is passed.
  std::optional<Expr> tracedDdof = std::nullopt;
  /// For `mapreduce`. Left out, a lone add, multiply, min, max, and, or or xor
  /// is commutative, and any other op is a fold.
  std::optional<Order> order = std::nullopt;
  /// Left out: `Missing` for NumPy's plain names, `Both` for its nan forms and
  /// for `agg`, and `None` for `mapreduce`.
  std::optional<Skip> skip = std::nullopt;
  /// Leaves out the elements where this, which broadcasts, is not true.
  std::optional<Expr> where = std::nullopt;
  /// For `mean`, `var` and `std`. They broadcast, and count as frequencies.
  std::optional<Expr> weights = std::nullopt;
  /// A result from fewer elements is vacant.
  int64_t minCount = 0;
  /// Stands for a vacant result, in place of NaN, NaT, -1 or a missing value.
  std::optional<Expr> fill = std::nullopt;
  /// Receives the result, and may overlap the inputs.
  std::optional<Array> out = std::nullopt;
  const Context *context = nullptr;
};

/// A reducer of the library, called as `sum(x, {.dims = {0}})`.
class REDUC_API Reduction {
public:
  enum class Kind : uint8_t {
    CountNonzero,
    Any,
    All,
    Sum,
    Prod,
    Min,
    Max,
    Mean,
    Var,
    Std,
    Argmin,
    Argmax,
    Logsumexp,
    Count,
    First,
    Last,
  };

  constexpr Reduction(std::string_view name, Kind kind,
                      Skip skip = Skip::Missing)
      : name(name), kind(kind), skip(skip) {}

  /// Throws, listing the names, if there is none such.
  static const Reduction &named(std::string_view name);
  static std::span<const Reduction *const> library();

  Array operator()(const Array &x, const Options &options = {}) const;
  Expr operator()(const Expr &x, const Options &options = {}) const;

  std::string_view name;
  Kind kind;
  Skip skip;
};

// NOLINTBEGIN(readability-identifier-naming): these are NumPy's names.
inline constexpr Reduction count_nonzero{"count_nonzero",
                                         Reduction::Kind::CountNonzero},
    any{"any", Reduction::Kind::Any}, all{"all", Reduction::Kind::All},
    sum{"sum", Reduction::Kind::Sum}, prod{"prod", Reduction::Kind::Prod},
    min{"min", Reduction::Kind::Min}, max{"max", Reduction::Kind::Max},
    mean{"mean", Reduction::Kind::Mean}, var{"var", Reduction::Kind::Var},
    std{"std", Reduction::Kind::Std}, argmin{"argmin", Reduction::Kind::Argmin},
    argmax{"argmax", Reduction::Kind::Argmax},
    logsumexp{"logsumexp", Reduction::Kind::Logsumexp};

inline constexpr Reduction nansum{"nansum", sum.kind, Skip::Both},
    nanprod{"nanprod", prod.kind, Skip::Both},
    nanmin{"nanmin", min.kind, Skip::Both},
    nanmax{"nanmax", max.kind, Skip::Both},
    nanmean{"nanmean", mean.kind, Skip::Both},
    nanvar{"nanvar", var.kind, Skip::Both},
    nanstd{"nanstd", Reduction::Kind::Std, Skip::Both},
    nanargmin{"nanargmin", argmin.kind, Skip::Both},
    nanargmax{"nanargmax", argmax.kind, Skip::Both};
// NOLINTEND(readability-identifier-naming)

using BinaryOp = std::function<Expr(Expr, Expr)>;

/// Reduces `x` with `op`, which is traced once and needs no identity.
REDUC_API Expr reduce(const BinaryOp &op, const Expr &x,
                      const Options &options = {});

namespace detail {
REDUC_API Array evaluateReduce(const BinaryOp &op, const Expr &x,
                               const Options &options);

template <typename... Inputs>
auto reduceMapped(const BinaryOp &op, const Expr &mapped,
                  const Options &options) {
  if constexpr ((std::same_as<Inputs, Expr> || ...))
    return reduce(op, mapped, options);
  else
    return evaluateReduce(op, mapped, options);
}

/// Broadcasts `result` over `inputs`, including those that it does not read.
REDUC_API Expr spanning(const Expr &result, std::span<const Expr> inputs);

template <typename T>
concept Input = std::same_as<T, Array> || std::same_as<T, Expr>;

template <typename F, typename... Exprs>
Expr mapped(F &&f, const Exprs &...inputs) {
  return spanning(f(inputs...), std::initializer_list<Expr>{inputs...});
}
} // namespace detail

/// Reduces `f` of the elements of one to three broadcast inputs with `op`.
/// For more inputs, write the expression and call `reduce`.
template <typename F, detail::Input A>
auto mapreduce(F &&f, const BinaryOp &op, const A &a,
               const Options &options = {}) {
  return detail::reduceMapped<A>(op, detail::mapped(f, Expr(a)), options);
}
template <typename F, detail::Input A, detail::Input B>
auto mapreduce(F &&f, const BinaryOp &op, const A &a, const B &b,
               const Options &options = {}) {
  return detail::reduceMapped<A, B>(op, detail::mapped(f, Expr(a), Expr(b)),
                                    options);
}
template <typename F, detail::Input A, detail::Input B, detail::Input C>
auto mapreduce(F &&f, const BinaryOp &op, const A &a, const B &b, const C &c,
               const Options &options = {}) {
  return detail::reduceMapped<A, B, C>(
      op, detail::mapped(f, Expr(a), Expr(b), Expr(c)), options);
}

} // namespace reduc
