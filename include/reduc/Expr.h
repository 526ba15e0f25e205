// Expressions over arrays. Building one computes nothing: it records a graph,
// whose types follow NumPy 2's promotion once the arrays are known.

#pragma once

#include "reduc/Array.h"
#include "reduc/Context.h"

#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace reduc {

namespace frontend {
struct Node;
} // namespace frontend

/// A bare number, which adopts the other operand's type where its kind allows.
using Number = std::variant<bool, int64_t, uint64_t, double>;

template <Element T>
Number toNumber(T value) {
  if constexpr (std::same_as<T, bool>)
    return value;
  else if constexpr (std::floating_point<T>)
    return static_cast<double>(value);
  else if (value > 0 && static_cast<uint64_t>(value) > INT64_MAX)
    return static_cast<uint64_t>(value);
  else
    return static_cast<int64_t>(value);
}

class REDUC_API Expr {
public:
  template <Element T>
  Expr(T value) : Expr(toNumber(value)) {}
  Expr(const Array &array);
  explicit Expr(Number number);
  explicit Expr(std::shared_ptr<const frontend::Node> node)
      : root(std::move(node)) {}

  /// The `index`th argument of a function that is yet to be called.
  static Expr argument(unsigned index);

  /// An expression has no value to branch on: use `ifelse`.
  explicit operator bool() const = delete;

  const frontend::Node &node() const { return *root; }

private:
  std::shared_ptr<const frontend::Node> root;
};

/// Computes an expression over arrays. Numbers in it are run-time values, so
/// expressions of the same form share their kernels.
REDUC_API Array evaluate(const Expr &expr, const Context &context = {});
/// The same for several, which share their passes over memory.
REDUC_API std::vector<Array> evaluateAll(std::span<const Expr> exprs,
                                         const Context &context = {});
/// The same into `out`, which may overlap the arrays that `expr` reads.
REDUC_API void evaluateInto(const Expr &expr, const Array &out,
                            const Context &context = {});

/// A missing value of any type.
REDUC_API Expr missing();
/// Under a reduction, the element's int64 position in the reduced dims.
REDUC_API Expr position();

REDUC_API Expr operator+(const Expr &a, const Expr &b);
REDUC_API Expr operator-(const Expr &a, const Expr &b);
REDUC_API Expr operator*(const Expr &a, const Expr &b);
/// True division: integers give float64.
REDUC_API Expr operator/(const Expr &a, const Expr &b);
/// Rounds down. Integer division by zero gives 0.
REDUC_API Expr floorDivide(const Expr &a, const Expr &b);
/// The remainder of `floorDivide`, which has the sign of `b`.
REDUC_API Expr operator%(const Expr &a, const Expr &b);
REDUC_API Expr operator&(const Expr &a, const Expr &b);
REDUC_API Expr operator|(const Expr &a, const Expr &b);
REDUC_API Expr operator^(const Expr &a, const Expr &b);
REDUC_API Expr operator<<(const Expr &a, const Expr &b);
REDUC_API Expr operator>>(const Expr &a, const Expr &b);
REDUC_API Expr operator==(const Expr &a, const Expr &b);
REDUC_API Expr operator!=(const Expr &a, const Expr &b);
REDUC_API Expr operator<(const Expr &a, const Expr &b);
REDUC_API Expr operator<=(const Expr &a, const Expr &b);
REDUC_API Expr operator>(const Expr &a, const Expr &b);
REDUC_API Expr operator>=(const Expr &a, const Expr &b);
REDUC_API Expr operator&&(const Expr &a, const Expr &b);
REDUC_API Expr operator||(const Expr &a, const Expr &b);
/// NaN propagates, and -0.0 is below +0.0.
REDUC_API Expr minimum(const Expr &a, const Expr &b);
REDUC_API Expr maximum(const Expr &a, const Expr &b);
/// A bound may be left out, or be a bare integer beyond the type of `x`.
REDUC_API Expr clip(const Expr &x, const std::optional<Expr> &lowest,
                    const std::optional<Expr> &highest);
/// Of integers it wraps, and a negative exponent rounds towards zero.
REDUC_API Expr pow(const Expr &base, const Expr &exponent);

REDUC_API Expr operator-(const Expr &x);
REDUC_API Expr operator~(const Expr &x);
REDUC_API Expr operator!(const Expr &x);
REDUC_API Expr abs(const Expr &x);
REDUC_API Expr square(const Expr &x);
REDUC_API Expr floor(const Expr &x);
REDUC_API Expr ceil(const Expr &x);
REDUC_API Expr sqrt(const Expr &x);
REDUC_API Expr exp(const Expr &x);
REDUC_API Expr log(const Expr &x);
REDUC_API Expr log10(const Expr &x);
REDUC_API Expr sin(const Expr &x);
REDUC_API Expr cos(const Expr &x);
REDUC_API Expr tanh(const Expr &x);
REDUC_API Expr isnan(const Expr &x);
REDUC_API Expr isfinite(const Expr &x);
REDUC_API Expr ismissing(const Expr &x);

/// From float to integer it saturates, and NaN gives 0.
REDUC_API Expr cast(const Expr &x, DType dtype);
REDUC_API Expr ifelse(const Expr &condition, const Expr &a, const Expr &b);

} // namespace reduc
