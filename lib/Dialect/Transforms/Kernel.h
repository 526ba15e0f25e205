// What the passes share about kernels.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "reduc/Plan/Frame.h"

#include "mlir/IR/BuiltinOps.h"

namespace reduc::ir {

/// Marks a function as a kernel. The passes leave all others alone.
inline constexpr llvm::StringLiteral kKernelAttrName = "reduc.kernel";
/// Marks one that is what a single thread of a GPU does.
inline constexpr llvm::StringLiteral kThreadAttrName = "reduc.thread";
/// The most lanes that a kernel's vectors have.
inline constexpr llvm::StringLiteral kLanesAttrName = "reduc.lanes";

enum KernelArgument : uint8_t { Frame, Scratch, FirstTask, EndTask };

llvm::SmallVector<mlir::func::FuncOp> kernelsOf(mlir::ModuleOp module);

/// Replaces each `reduc.reduce` by a launch of its kernels. Without `reorder`,
/// they have one loop for each dim, in logical order.
mlir::LogicalResult outlineKernels(mlir::ModuleOp module, bool reorder);

/// Checks that the kernels that it has already are for that kind of target.
mlir::LogicalResult verifyLoweredFor(mlir::ModuleOp module, bool gpu);

/// Removes the dead and repeated ops inside `root`.
void simplify(mlir::Operation *root);

/// The same, after gathering the constants at the top.
void tidy(mlir::func::FuncOp kernel);

bool loadsOperand(mlir::Operation *op);
/// Whether `op` gives the same wherever it is.
bool canMove(mlir::Operation *op);
/// Computes `value` before `op`, if it is computed after it in the same block.
mlir::LogicalResult raiseAbove(mlir::Value value, mlir::Operation *op);

/// Emits what a plan knows as constants, and the rest as reads of the frame at
/// the top of the kernel.
class FrameReader {
public:
  FrameReader(Emitter &b, const plan::Plan &plan, size_t numOperands)
      : b(b), plan(plan), slots(numOperands) {}

  mlir::Value origin(size_t operand, llvm::StringRef label);
  mlir::Value extent(size_t loop);
  mlir::Value grain(size_t loop);
  mlir::Value pieces(size_t loop);

  /// What a virtual operand starts from.
  mlir::Value start(size_t operand, llvm::StringRef label);
  size_t slotOf(plan::TableSlot slot) const;
  size_t slotOf(plan::GridSlot slot) const;
  mlir::Value read(llvm::StringRef label, size_t slot, mlir::Type type);

  /// Where `operand` is at `indices`, which has one for each loop. With
  /// `backward`, the reduced loops count from their ends.
  mlir::Value offset(size_t operand, llvm::ArrayRef<mlir::Value> indices,
                     bool backward = false);

  /// A task is one piece of every loop, and its number spells those pieces in
  /// mixed radix. Pieces of reduced loops are *parts* of the same outputs.
  struct Task {
    llvm::SmallVector<Span> spans;
    mlir::Value part;
  };
  Task task(mlir::Value number, bool cutReduced);
  Span whole(size_t loop);
  mlir::Value numParts();
  /// Of each output.
  mlir::Value numElements();

private:
  Emitter &b;
  const plan::Plan &plan;
  plan::FrameLayout slots;
};

} // namespace reduc::ir
