#pragma once

#include "Conversion/ToLLVM/Memory.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace reduc::ir {

/// What the conversions for all targets share. `addPatterns` may add to the
/// patterns, and to what is legal.
mlir::LogicalResult
convertKernels(mlir::ModuleOp module, MemoryLowering own = nullptr,
               llvm::function_ref<void(mlir::LLVMTypeConverter &,
                                       mlir::RewritePatternSet &,
                                       mlir::ConversionTarget &)>
                   addPatterns = nullptr);

} // namespace reduc::ir
