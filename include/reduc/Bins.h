// Reductions of each group of rows, and of each pixel.

#pragma once

#include "reduc/Aggregates.h"

namespace reduc {

/// Applies an aggregate to the rows of each of `size` bins. A negative or
/// missing key drops its row, and one past the end is an error.
///
/// The keys run along `options.dims`, which are the leading dims if left out,
/// and the bins take the place of those. `size` is a number, or an argument of
/// a traced function.
REDUC_API Expr groupby(const Expr &keys, const Aggregate &aggregate,
                       const Expr &size, const Options &options = {});
/// The same for several in one pass, with all their results in order.
REDUC_API std::vector<Expr> groupbyAll(const Expr &keys,
                                       std::span<const Aggregate> aggregates,
                                       const Expr &size,
                                       const Options &options = {});

/// It holds both its ends.
struct Range {
  Expr lo, hi;
};

enum class Scale : uint8_t { Linear, Log };

struct Axis {
  Expr pixels;
  /// Left out, it is automatic, which takes a pass of its own.
  std::optional<Range> range = std::nullopt;
  Scale scale = Scale::Linear;
};

/// Applies an aggregate to the points in each pixel. The result's dims are
/// (y, x), with the lowest y first.
REDUC_API Expr points(const Expr &x, const Expr &y, const Aggregate &aggregate,
                      const Axis &xAxis, const Axis &yAxis,
                      const Options &options = {});
REDUC_API std::vector<Expr> pointsAll(const Expr &x, const Expr &y,
                                      std::span<const Aggregate> aggregates,
                                      const Axis &xAxis, const Axis &yAxis,
                                      const Options &options = {});

/// The finite minimum and maximum, as float64. Around a constant it reaches 1
/// to each side, and with no finite value it is (-1, 1).
REDUC_API Range automaticRange(const Expr &x);

} // namespace reduc
