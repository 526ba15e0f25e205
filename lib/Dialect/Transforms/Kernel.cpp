#include "Dialect/Transforms/Kernel.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace reduc::ir {

SmallVector<func::FuncOp> kernelsOf(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kKernelAttrName) && !function.isExternal();
      });
}

void tidy(func::FuncOp kernel) {
  Block &entry = kernel.front();
  SmallVector<Operation *> constants;
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != kernel && isOpTriviallyDead(op))
      op->erase();
  });
  kernel.walk([&](arith::ConstantOp op) { constants.push_back(op); });
  for (Operation *constant : llvm::reverse(constants))
    constant->moveBefore(&entry, entry.begin());

  IRRewriter rewriter(kernel.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
}

Value FrameReader::read(StringRef label, size_t slot, Type type) {
  func::FuncOp kernel = b.function();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&kernel.front());
  return b.make<ParamOp>(type, label, kernel.getArgument(Frame), slot);
}

Value FrameReader::origin(size_t operand, StringRef label) {
  return read(label, plan::FrameLayout::origin(operand),
              b.getType<PointerType>());
}

Value FrameReader::extent(size_t loop) {
  if (plan.loops[loop].isStatic())
    return b.index(plan.loops[loop].least);
  return read("extent", slots.extent(loop), b.getI64Type());
}

Value FrameReader::grain(size_t loop) {
  return read("grain", slots.grain(loop), b.getI64Type());
}

Value FrameReader::pieces(size_t loop) {
  return read("pieces", slots.pieces(loop), b.getI64Type());
}

Value FrameReader::offset(size_t operand, ArrayRef<Value> indices) {
  Values used, strides;
  for (auto [loop, index] : llvm::enumerate(indices)) {
    int64_t stride = plan.loops[loop].strides[operand];
    if (stride == 0)
      continue;
    used.push_back(index);
    strides.push_back(
        stride == plan::kDynamic
            ? read("stride", slots.stride(loop, operand), b.getI64Type())
            : b.index(stride));
  }
  return b.offset(used, strides);
}

} // namespace reduc::ir
