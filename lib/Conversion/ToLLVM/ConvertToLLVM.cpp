#include "reduc/Conversion/Passes.h"

#include "Conversion/ToLLVM/ConvertToLLVM.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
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
    if (failed(verifyLoweredFor(getOperation(), /*gpu=*/false)) ||
        failed(convertKernels(getOperation())))
      signalPassFailure();
  }
};

} // namespace

LogicalResult
convertKernels(ModuleOp module, MemoryLowering own,
               function_ref<void(LLVMTypeConverter &, RewritePatternSet &,
                                 ConversionTarget &)>
                   addPatterns) {
  for (func::FuncOp function : hostFunctions(module))
    if (failed(replaceBySchedule(function)))
      return failure();

  SmallVector<Operation *> kernels;
  for (func::FuncOp kernel : kernelsOf(module)) {
    if (failed(lowerMemory(kernel, own)))
      return failure();
    tidy(kernel);
    kernels.push_back(kernel);
  }

  LLVMTypeConverter types(module.getContext());
  RewritePatternSet patterns(module.getContext());
  LLVMConversionTarget target(*module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  // A GPU's own patterns for math would call libdevice.
  populateMathToLLVMConversionPatterns(types, patterns,
                                       /*approximateLog1p=*/true,
                                       /*benefit=*/2);
  populateVectorToLLVMConversionPatterns(types, patterns);
  if (addPatterns)
    addPatterns(types, patterns, target);
  return applyFullConversion(kernels, target, std::move(patterns));
}

} // namespace reduc::ir
