// A case is a reduction and the layout of its input. Its name says it all.

#pragma once

#include "reduc/Reductions.h"

#include <span>
#include <string>
#include <vector>

namespace reduc::bench {

using Kind = Reduction::Kind;

/// One dim of the view that is reduced.
struct Axis {
  int64_t extent;
  int64_t stride; ///< In elements.
  bool reduced;
};

struct Case {
  /// Parses a name such as "sum f32 8192x8192.T dim 0", or throws.
  explicit Case(std::string name);

  std::vector<Axis> keptAxes() const;
  std::vector<Axis> reducedAxes() const;
  /// How many elements go into each output.
  int64_t sliceSize() const;
  int64_t resultSize() const;
  DType resultType() const;

  std::string name;
  const Reduction *reducer;
  DType dtype;
  Dims dims = Dims::all();

  /// The view is of a row-major buffer, stepped or transposed.
  Shape bufferShape;
  int64_t bufferBytes;
  Shape steps; ///< Empty unless the view is stepped.
  bool transposed;
  std::vector<Axis> axes;
};

constexpr bool givesPosition(Kind kind) {
  return kind == Kind::Argmin || kind == Kind::Argmax;
}

/// Calls `visit` with the offset of each element, in row-major order.
template <typename Visit>
void forEachOffset(std::span<const Axis> axes, int64_t offset, Visit &&visit) {
  if (axes.empty())
    return visit(offset);
  for (int64_t i = 0; i < axes[0].extent; ++i, offset += axes[0].stride) {
    if (axes.size() == 1)
      visit(offset);
    else
      forEachOffset(axes.subspan(1), offset, visit);
  }
}

} // namespace reduc::bench
