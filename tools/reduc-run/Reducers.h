// The names that --reduce takes.

#pragma once

#include <reduc/reduc.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace reduc::tool {

struct ReducerOptions : Options {
  /// For the `_n` forms.
  std::optional<int64_t> n;
  /// What `where(selector)` gives in place of positions.
  std::optional<Expr> other;
};

/// The reduction of `x` that each name stands for. `ddof`, `n` and `other` go
/// to the reducers that take them, and every other option to all.
std::vector<Expr> applyReducers(std::span<const std::string> names,
                                const Expr &x, const ReducerOptions &options);

} // namespace reduc::tool
