// The rewrites of `reduc-fuse`. They work on functions whose maps are lowered.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "reduc/Plan/Problem.h"

namespace reduc::ir {

/// Whether the two could be one reduction, were their spaces the same.
bool canJoin(ReducerOp a, ReducerOp b);

/// An op with no regions, that sends its elements to outputs as `model` does.
ReducerOp makeLike(Emitter &b, ReducerOp model, mlir::TypeRange results,
                   mlir::ValueRange inputs, mlir::ValueRange inits);

/// Replaces reductions over one space, none of which feeds another, by one that
/// skips no element, or for bins, only those that they all skip. It takes the
/// place of the last.
ReducerOp join(llvm::ArrayRef<ReducerOp> parts);

/// The same for two that keep the best n. Null, and changes nothing, unless
/// they pick the same elements.
ReducerOp joinBest(ReducerOp first, ReducerOp second);

/// Moves what `op` computes from repeated inputs alone into maps before it.
void prepareRepeated(ReducerOp op, const plan::Ints &space,
                     llvm::ArrayRef<plan::Ints> inputShapes);

} // namespace reduc::ir
