#include "reduc/Conversion/Passes.h"
#include "reduc/Dialect/Passes.h"
#include "reduc/Dialect/Reduc.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_REGISTRATION
#include "reduc/Conversion/Passes.h.inc"

void buildCpuPipeline(OpPassManager &manager,
                      const CpuPipelineOptions &options) {
  if (options.fuse)
    manager.addPass(createFuse());
  if (options.orderLoops)
    manager.addPass(createOrderLoops());
  if (options.split)
    manager.addPass(
        createSplit({options.vectorize ? options.vectorBytes.getValue() : 0}));
  if (options.vectorize)
    manager.addPass(createVectorize({options.vectorBytes}));
  if (options.peelInit)
    manager.addPass(createPeelInit());
  if (options.unswitch)
    manager.addPass(createUnswitch());
  manager.addPass(createLowerToLoops());
  manager.addPass(
      createExpandArithmetic({options.nativeHalf, options.nativeFma,
                              options.nativeRounding, options.nativeLdexp}));
  manager.addPass(createConvertToLLVM());
}

void buildNvptxPipeline(OpPassManager &manager,
                        const NvptxPipelineOptions &options) {
  if (options.fuse)
    manager.addPass(createFuse({.joinBins = false}));
  manager.addPass(createDistribute());
  manager.addPass(createSplit());
  // No row of lanes is too long for a thread.
  manager.addPass(createVectorize({.vectorBytes = 64}));
  manager.addPass(createPeelInit());
  manager.addPass(createUnswitch());
  manager.addPass(createLowerJoins());
  manager.addPass(createLowerToLoops());
  manager.addPass(createExpandArithmetic({.nativeHalf = true,
                                          .nativeFma = true,
                                          .nativeRounding = true,
                                          .nativeExtrema = options.sm >= 80}));
  manager.addPass(createConvertToNVVM());
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<ReducDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect,
                  NVVM::NVVMDialect, math::MathDialect, scf::SCFDialect,
                  vector::VectorDialect>();
}

void registerPasses() {
  registerTransformPasses();
  registerConversionPasses();
  PassPipelineRegistration<CpuPipelineOptions>(
      "reduc-cpu-pipeline", "Compile reductions down to the LLVM dialect",
      buildCpuPipeline);
  PassPipelineRegistration<NvptxPipelineOptions>(
      "reduc-nvptx-pipeline", "Compile reductions down to the NVVM dialect",
      buildNvptxPipeline);
}

} // namespace reduc::ir
