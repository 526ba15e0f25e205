// Checks on the regions that `reduc.reduce` and `reduc.chain` share.

#pragma once

#include "reduc/Dialect/Reduc.h"

namespace reduc::ir {

using Types = llvm::SmallVector<mlir::Type>;

Types concat(mlir::TypeRange first, mlir::TypeRange second);

/// Checks that each region that is present ends in a `reduc.yield`.
mlir::LogicalResult verifyTerminators(mlir::Operation *op);

/// Checks that two lists of types are equal. The message reads as
/// "<subject> (actual), but <source> (expected)".
mlir::LogicalResult verifyTypes(mlir::Operation *op, const llvm::Twine &subject,
                                mlir::TypeRange actual,
                                const llvm::Twine &source,
                                mlir::TypeRange expected);

mlir::LogicalResult verifyCombine(mlir::Operation *op, llvm::StringRef name,
                                  mlir::Region &region, mlir::TypeRange state);

mlir::LogicalResult verifyBlockForm(mlir::Operation *op,
                                    std::optional<uint64_t> length,
                                    mlir::Region &combine, mlir::Region &anchor,
                                    mlir::Region &terms, mlir::Region &close,
                                    mlir::TypeRange state);

} // namespace reduc::ir
