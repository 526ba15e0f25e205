// Checks that the ops on tensors share.

#pragma once

#include "Dialect/IR/Regions.h"

namespace reduc::ir {

/// The types in which regions see the elements of these.
Types scalarTypes(mlir::TypeRange types);

/// Empty for a scalar.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);

/// A number of bins, which is dynamic unless it is a constant.
int64_t staticSize(mlir::Value size);

/// Checks that these are dense tensors of supported elements.
mlir::LogicalResult verifyArrays(mlir::Operation *op, llvm::StringRef role,
                                 mlir::TypeRange types, bool allowScalars);

/// The shape that `inputs` broadcast to.
mlir::FailureOr<llvm::SmallVector<int64_t>> verifySpace(mlir::Operation *op,
                                                        mlir::TypeRange inputs);

mlir::LogicalResult verifyResultShapes(mlir::Operation *op,
                                       llvm::ArrayRef<int64_t> shape);

/// Checks that a kernel can compute what the regions of `op` hold.
mlir::LogicalResult verifyScalarRegions(mlir::Operation *op);

/// Checks a region that turns `from` into `to`, which are equal without it.
mlir::LogicalResult verifyStage(mlir::Operation *op, llvm::StringRef name,
                                mlir::Region &region, llvm::StringRef fromName,
                                mlir::TypeRange from, llvm::StringRef toName,
                                mlir::TypeRange to);

} // namespace reduc::ir
