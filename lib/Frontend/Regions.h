// From a definition to the regions of a `reduc.reduce`.

#pragma once

#include "Frontend/Library.h"

namespace reduc::frontend {

ir::Values emitAs(ir::Emitter &b, const State &state,
                  llvm::ArrayRef<DType> dtypes);

/// Gives `reducer` one more result: whether the others come from fewer than
/// `minCount` elements.
void addVacancy(Definition &reducer, const std::optional<Scalar> &minCount);

/// Fills in every region of `op` but `map`. `vacant` may be empty.
void buildRegions(ir::Emitter &b, ir::ReducerOp op, const Definition &reducer,
                  std::optional<DType> init, const State &vacant);

} // namespace reduc::frontend
