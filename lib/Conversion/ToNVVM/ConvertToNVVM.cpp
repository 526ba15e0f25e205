#include "reduc/Conversion/Passes.h"

#include "Conversion/ToLLVM/ConvertToLLVM.h"
#include "Conversion/ToNVVM/DeviceMemory.h"
#include "Dialect/Transforms/Kernel.h"
#include "reduc/Plan/Grid.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_CONVERTTONVVM
#include "reduc/Conversion/Passes.h.inc"

namespace {

/// Unrolling has made constants of the indices within a tile. Their distances
/// must be plain to see, since alignments follow from them.
void foldIndices(func::FuncOp kernel) {
  OpBuilder b(kernel);
  kernel.walk([&](Operation *op) {
    if (!isa<arith::ArithDialect>(op->getDialect()) ||
        op->getNumOperands() == 0 || !op->getResult(0).getType().isInteger())
      return;
    b.setInsertionPoint(op);
    if (Values folded; succeeded(b.tryFold(op, folded)) && !folded.empty()) {
      op->replaceAllUsesWith(folded);
      op->erase();
    }
  });
  tidy(kernel);
}

/// The loads of a batch are widened, and in flight together, only if no branch
/// parts them. They stay below loops, through which they would hold registers.
void gatherLoads(func::FuncOp kernel) {
  kernel.walk([](Block *block) {
    Operation *branch = nullptr;
    for (Operation &op : llvm::make_early_inc_range(*block))
      if (auto load = dyn_cast<LoadOp>(op); load && branch)
        std::ignore = raiseAbove(load, branch);
      else if (isa<LoopLikeOpInterface>(op))
        branch = nullptr;
      else if (isa<scf::IfOp>(op) && !branch)
        branch = &op;
  });
}

/// The frame is a parameter, as long as the slots that the kernel reads.
void declareEntry(func::FuncOp kernel) {
  Builder b(kernel);
  uint64_t last = 0;
  kernel.walk([&](ParamOp read) { last = std::max(last, read.getSlot()); });
  kernel.setArgAttr(
      Frame, LLVM::LLVMDialect::getByValAttrName(),
      TypeAttr::get(LLVM::LLVMArrayType::get(b.getI64Type(), last + 1)));
  kernel.setArgAttr(Frame, LLVM::LLVMDialect::getAlignAttrName(),
                    b.getI64IntegerAttr(alignof(int64_t)));
  kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
  // Without these, ptxas parts the loads of a batch to save registers.
  kernel->setAttr(NVVM::NVVMDialect::getMaxntidAttrName(),
                  b.getDenseI32ArrayAttr(plan::kBlockThreads));
  kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                  b.getI32IntegerAttr(1));
}

struct ConvertToNVVMPass : impl::ConvertToNVVMBase<ConvertToNVVMPass> {
  void runOnOperation() override {
    if (failed(verifyLoweredFor(getOperation(), /*gpu=*/true)))
      return signalPassFailure();

    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      foldIndices(kernel);
      gatherLoads(kernel);
      declareEntry(kernel);
    }
    auto addPatterns = [](LLVMTypeConverter &types, RewritePatternSet &patterns,
                          ConversionTarget &target) {
      populateGpuToNVVMConversionPatterns(types, patterns);
      target.addLegalDialect<NVVM::NVVMDialect>();
    };
    if (failed(convertKernels(getOperation(), lowerOnDevice, addPatterns)))
      return signalPassFailure();
    getOperation().walk(confineLoads);
  }
};

} // namespace
} // namespace reduc::ir
