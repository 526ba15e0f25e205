// Loads and stores of vectors whose lanes lie at regular strides.

#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// The index of `lane` in each dim of `offset`'s lanes.
plan::Ints coordinates(OffsetOp offset, int64_t lane);
std::optional<int64_t> constantOf(mlir::Value value);

/// The offset of lane 0.
mlir::Value firstLane(Emitter &b, OffsetOp offset);
/// The offset of each lane.
mlir::Value allLanes(Emitter &b, OffsetOp offset);

mlir::Value advance(Emitter &b, mlir::Value pointer, mlir::Value bytes);

mlir::Value loadLanes(Emitter &b, mlir::Type type, mlir::Value base,
                      mlir::Value offset, std::optional<int64_t> prefetch);
/// The same for elements of one bit, which it widens to bytes.
mlir::Value loadBits(Emitter &b, mlir::Type type, mlir::Value base,
                     mlir::Value offset);
void storeLanes(Emitter &b, mlir::Value value, mlir::Value base,
                mlir::Value offset, std::optional<int64_t> prefetch);

} // namespace reduc::ir
