// Draws a whole evaluation from a seed: reducers, arrays, layouts and options.

#pragma once

#include "Oracle.h"
#include "RandomArrays.h"

namespace reduc::test {

/// One of the reductions that a case evaluates together.
struct RandomCall {
  /// Null unless it is called by NumPy's name.
  const Reduction *reduction = nullptr;
  /// Nothing if it is a `mapreduce`.
  std::optional<Query> query;
  Options options;
  std::optional<Expr> expr;

  DType resultType = DType::Bool;
  Shape resultShape;
};

struct RandomCase {
  RandomCase(uint64_t seed, Scale scale);

  /// The result of each call, in a fresh `out` if the case has one.
  std::vector<Array> run(Context context) const;

  std::vector<RandomCall> calls;
  /// The shape that the inputs broadcast to.
  Shape space;
  uint32_t reducedDims = 0;
  /// Only a lone call has these.
  std::optional<Placement> out, outMask;
  bool keepOrder = false;
  std::string description;
};

} // namespace reduc::test
