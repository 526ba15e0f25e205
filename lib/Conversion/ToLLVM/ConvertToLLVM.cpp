#include "reduc/Conversion/Passes.h"

#include "Conversion/ToLLVM/Memory.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_CONVERTTOLLVM
#include "reduc/Conversion/Passes.h.inc"

namespace {

LogicalResult replaceBySchedule(func::FuncOp function) {
  for (Operation *op : stageOps(function))
    if (!isa<LaunchOp>(op))
      return op->emitOpError("must be lowered to loops first");
  FailureOr<plan::Schedule> schedule = readSchedule(function);
  if (failed(schedule))
    return failure();

  std::string text = schedule->serialize();
  Emitter b(function);
  auto global = b.make<LLVM::GlobalOp>(
      LLVM::LLVMArrayType::get(b.getI8Type(), text.size()), /*isConstant=*/true,
      LLVM::Linkage::External, function.getName(), b.getStringAttr(text));
  global->setAttr(kScheduleAttrName, b.getUnitAttr());
  function.erase();
  return success();
}

struct ConvertToLLVMPass : impl::ConvertToLLVMBase<ConvertToLLVMPass> {
  void runOnOperation() override {
    for (func::FuncOp function : hostFunctions(getOperation()))
      if (failed(replaceBySchedule(function)))
        return signalPassFailure();

    SmallVector<Operation *> kernels;
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      if (failed(lowerMemory(kernel)))
        return signalPassFailure();
      tidy(kernel);
      kernels.push_back(kernel);
    }

    LLVMTypeConverter types(&getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateFuncToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    if (failed(applyFullConversion(kernels, LLVMConversionTarget(getContext()),
                                   std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace reduc::ir
