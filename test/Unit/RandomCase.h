// Draws a whole evaluation from a seed: reducers, arrays, layouts and options.

#pragma once

#include "Oracle.h"
#include "RandomArrays.h"

namespace reduc::test {

/// One of the reductions that a case evaluates together.
struct RandomCall {
  /// Null unless it is called by NumPy's name.
  const Reduction *reduction = nullptr;
  /// Nothing if it is a user's op, or has too many bins for plain loops.
  std::optional<Query> query;
  Options options;
  std::optional<Expr> expr;

  DType resultType = DType::Bool;
  Shape resultShape;
  std::optional<uint32_t> timeUnit;
};

/// `Elements` is an elementwise expression, with no reduction.
enum class Over : uint8_t { Dims, Bins, Elements };

/// One seed draws the same case on the host and, under `OnGpu`, on the GPU.
struct RandomCase {
  RandomCase(uint64_t seed, Scale scale, Over over);

  /// The result of each call, in a fresh `out` if the case has one.
  std::vector<Array> run(Context context) const;

  bool isBinned;
  std::vector<RandomCall> calls;
  /// The shape that the inputs broadcast to.
  Shape space;
  /// The queries of a binned case have one more dim in front of these, which
  /// is over the bins.
  uint32_t reducedDims = 0;
  /// Only a lone call has these.
  std::optional<Placement> out, outMask;
  bool keepOrder = false;
  std::string description;
};

/// A number from the environment, such as `REDUC_TEST_SEED`.
inline uint64_t setting(const char *name, uint64_t fallback) {
  const char *text = std::getenv(name);
  return text ? std::stoull(text) : fallback;
}

} // namespace reduc::test
