// Values as flat lists of lanes.
//
// LLVM takes a long vector apart into scalars between basic blocks unless its
// length is a power of two. So 48 lanes are a vector<3x16>, whose rows LLVM
// sees as three vectors, and lanes are numbered in row-major order.

#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// 1 for a scalar.
int64_t numLanes(mlir::Type type);

/// The type that holds `count` lanes, in rows of at most `longestRow`;
/// `element` itself for one.
mlir::Type laneType(mlir::Type element, int64_t count, int64_t longestRow);

/// The 1-D vectors that `value` is made of, and the way back.
Values rowsOf(Emitter &b, mlir::Value value);
mlir::Value fromRows(Emitter &b, mlir::Type type, mlir::ValueRange rows);

/// The same for single lanes.
Values scalarsOf(Emitter &b, mlir::Value value);
mlir::Value fromScalars(Emitter &b, mlir::Type type, mlir::ValueRange scalars);

/// A value of `type` whose lane i is lane `source(i)` of `value`.
mlir::Value takeLanes(Emitter &b, mlir::Value value, mlir::Type type,
                      llvm::function_ref<int64_t(int64_t)> source);

/// Repeats the lanes of `value` until it has as many as `like`.
mlir::Value spread(Emitter &b, mlir::Value value, mlir::Type like);

/// Whether `condition` holds in some lane.
mlir::Value anyLane(Emitter &b, mlir::Value condition);

/// An integer vector constant whose lane i is `value(i)`.
mlir::Value laneConstant(Emitter &b, mlir::Type type,
                         llvm::function_ref<int64_t(int64_t)> value);

} // namespace reduc::ir
