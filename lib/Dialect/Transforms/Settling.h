// States that no later element can change, such as `any` once it is true.

#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// Whether `chain` has such a state, which one comparison would recognise.
bool canSettle(ChainOp chain);

/// Whether `state` may still change. The chain must be able to settle.
mlir::Value isUnsettled(Emitter &b, ChainOp chain, mlir::ValueRange state);

} // namespace reduc::ir
