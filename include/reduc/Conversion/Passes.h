#pragma once

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace reduc::ir {

#define GEN_PASS_DECL
#include "reduc/Conversion/Passes.h.inc"

struct CpuPipelineOptions : mlir::PassPipelineOptions<CpuPipelineOptions> {
  Option<unsigned> vectorBytes{*this, "vector-bytes",
                               llvm::cl::desc("The size of a vector register"),
                               llvm::cl::init(32)};
  Option<bool> nativeHalf{
      *this, "native-half",
      llvm::cl::desc("Whether the target converts float16 in hardware")};
  Option<bool> nativeFma{
      *this, "native-fma",
      llvm::cl::desc("Whether the target has a fused multiply-add")};
  Option<bool> nativeRounding{
      *this, "native-rounding",
      llvm::cl::desc("Whether the target has floor and ceil instructions")};
  Option<bool> nativeLdexp{
      *this, "native-ldexp",
      llvm::cl::desc(
          "Whether the target scales by a power of two in one instruction")};
  Option<bool> fuse{*this, "fuse", llvm::cl::desc("Run reduc-fuse"),
                    llvm::cl::init(true)};
  Option<bool> orderLoops{*this, "order-loops",
                          llvm::cl::desc("Run reduc-order-loops"),
                          llvm::cl::init(true)};
  Option<bool> split{*this, "split", llvm::cl::desc("Run reduc-split"),
                     llvm::cl::init(true)};
  Option<bool> vectorize{*this, "vectorize",
                         llvm::cl::desc("Run reduc-vectorize"),
                         llvm::cl::init(true)};
  Option<bool> peelInit{*this, "peel-init",
                        llvm::cl::desc("Run reduc-peel-init"),
                        llvm::cl::init(true)};
  Option<bool> unswitch{*this, "unswitch", llvm::cl::desc("Run reduc-unswitch"),
                        llvm::cl::init(true)};
};

/// From `reduc.reduce`, or any stage after it, down to the LLVM dialect.
void buildCpuPipeline(mlir::OpPassManager &manager,
                      const CpuPipelineOptions &options);

struct NvptxPipelineOptions : mlir::PassPipelineOptions<NvptxPipelineOptions> {
  Option<unsigned> sm{*this, "sm",
                      llvm::cl::desc("The compute capability, times 10"),
                      llvm::cl::init(70)};
  Option<bool> fuse{*this, "fuse", llvm::cl::desc("Run reduc-fuse"),
                    llvm::cl::init(true)};
};

/// The same for a GPU, down to the LLVM and NVVM dialects.
void buildNvptxPipeline(mlir::OpPassManager &manager,
                        const NvptxPipelineOptions &options);

/// Marks the constant that a host function becomes: its serialised schedule.
inline constexpr llvm::StringLiteral kScheduleAttrName = "reduc.schedule";

/// Registers every dialect that the pipeline reads or writes.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers every pass of reduc, and the two pipelines.
void registerPasses();

} // namespace reduc::ir
