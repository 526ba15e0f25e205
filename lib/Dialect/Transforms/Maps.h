// To the passes, a map is a reduction over no dims.

#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// Turns each `reduc.map` and `reduc.ifelse` into such a reduction, and gives
/// each `reduc.bin` a `map` region.
void lowerMaps(mlir::func::FuncOp function);
/// And back, to `reduc.map`.
void raiseMaps(mlir::func::FuncOp function);

/// A reduction over no dims, whose `map` is `body` of the elements.
ReducerOp makeMap(Emitter &b, mlir::TypeRange results, mlir::ValueRange inputs,
                  Body body);

/// Whether `op` is no more than its `map` region.
bool isMap(ReducerOp op);

/// Whether `op` takes many times as long as an addition does.
bool isCostly(mlir::Operation *op);

} // namespace reduc::ir
