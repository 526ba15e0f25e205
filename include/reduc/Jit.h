// Functions traced from C++.

#pragma once

#include "reduc/Expr.h"
#include "reduc/Program.h"
#include "reduc/Steps.h"

#include <tuple>
#include <utility>

namespace reduc {

/// Expressions over `Expr::argument`s, as a function. Numbers in them are
/// frozen; numbers passed as arguments are run-time values.
class REDUC_API Function {
public:
  Function(std::vector<Expr> results, unsigned numArguments);
  /// The same, but it throws on an argument that is not one of these very
  /// expressions, such as one captured from another trace.
  Function(std::vector<Expr> results, std::span<const Expr> arguments);

  /// Each argument is an array or a number.
  std::vector<Array> run(std::span<const Expr> arguments,
                         const Context &context = {}) const;

  /// This function for arguments of these types and ranks. It takes those
  /// arguments, and then any arrays that the function captured. A result that
  /// can be missing is two of its results: the values, and their mask.
  Program program(std::span<const Expr> arguments) const;

  /// What that program becomes for these arguments.
  std::string emit(Program::Text text, std::span<const Expr> arguments,
                   const Context &context = {}) const;

  /// As `stepsOf`.
  Steps steps(std::span<const Expr> arguments,
              const Context &context = {}) const;

private:
  struct Impl;
  std::shared_ptr<Impl> impl;
};

/// What `jit` returns: gives an `Array`, or one for each expression of a tuple.
template <size_t NumArguments, bool ReturnsOne>
class Jitted : public Function {
public:
  Jitted(std::vector<Expr> results,
         const std::array<Expr, NumArguments> &arguments)
      : Function(std::move(results), arguments) {}

  template <std::convertible_to<Expr>... Arguments>
    requires(sizeof...(Arguments) == NumArguments)
  auto operator()(const Arguments &...arguments) const {
    std::vector<Array> results =
        run(std::initializer_list<Expr>{Expr(arguments)...});
    if constexpr (ReturnsOne)
      return results.front();
    else
      return results;
  }
};

namespace detail {
/// Calls `f` on as many arguments as it takes. Gives what `make` does of
/// whether there is one result, the results, and the arguments.
template <typename F, typename Make, typename... Exprs>
auto trace(F &f, Make make, const Exprs &...arguments) {
  constexpr size_t kCount = sizeof...(Exprs);
  static_assert(kCount <= 32, "jit needs a function of at most 32 reduc::Expr");
  std::array<Expr, kCount> all{arguments...};
  auto toList = [](const auto &...results) {
    return std::vector<Expr>{results...};
  };
  if constexpr (!std::invocable<F &, Exprs...>)
    return trace(f, make, arguments..., Expr::argument(kCount));
  else if constexpr (std::convertible_to<decltype(f(arguments...)), Expr>)
    return make(std::true_type(), toList(f(arguments...)), all);
  else if constexpr (std::same_as<decltype(f(arguments...)), std::vector<Expr>>)
    return make(std::false_type(), f(arguments...), all);
  else
    return make(std::false_type(), std::apply(toList, f(arguments...)), all);
}
} // namespace detail

/// Traces `f` once. It takes `Expr`s, and returns one, or a tuple or vector of
/// them.
template <typename F>
auto jit(F f) {
  return detail::trace(
      f, []<bool One, size_t Count>(std::bool_constant<One>,
                                    std::vector<Expr> results,
                                    const std::array<Expr, Count> &arguments) {
        return Jitted<Count, One>(std::move(results), arguments);
      });
}

} // namespace reduc
