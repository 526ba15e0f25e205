// The rewrites of `reduc-fuse`. They work on functions whose maps are lowered.

#pragma once

#include "reduc/Dialect/Reduc.h"
#include "reduc/Plan/Problem.h"

namespace reduc::ir {

/// Whether the two could be one reduction, were their spaces the same.
bool canJoin(ReduceOp a, ReduceOp b);

/// Replaces reductions over one space, none of which feeds another, by one that
/// skips no element. It takes the place of the last.
ReduceOp join(llvm::ArrayRef<ReduceOp> parts);

/// The same for two that keep the best n. Null, and changes nothing, unless
/// they pick the same elements.
ReduceOp joinBest(ReduceOp first, ReduceOp second);

/// Moves what `op` computes from repeated inputs alone into maps before it.
void prepareRepeated(ReduceOp op, const plan::Ints &space,
                     llvm::ArrayRef<plan::Ints> inputShapes);

} // namespace reduc::ir
