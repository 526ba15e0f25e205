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

LogicalResult verifyLoweredFor(ModuleOp module, bool gpu) {
  for (auto kernel : module.getOps<FunctionOpInterface>())
    if (kernel->hasAttr(kKernelAttrName) &&
        kernel->hasAttr(kThreadAttrName) != gpu)
      return kernel.emitError()
             << "this IR was lowered for " << (gpu ? "the CPU" : "a GPU")
             << "; for " << (gpu ? "a GPU" : "the CPU")
             << ", use it as it was before the passes";
  return success();
}

void simplify(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
}

void tidy(func::FuncOp kernel) {
  Block &entry = kernel.front();
  SmallVector<Operation *> constants;
  kernel.walk([&](arith::ConstantOp op) { constants.push_back(op); });
  for (Operation *constant : llvm::reverse(constants))
    constant->moveBefore(&entry, entry.begin());
  simplify(kernel);
}

bool loadsOperand(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  // The frame of a GPU's kernel also has arrays that it writes to, but loads
  // of those state no alignment.
  return load && load.getBase().getDefiningOp<ParamOp>() &&
         (load.getAligned() || load.getPacked() ||
          !op->getParentOfType<func::FuncOp>()->hasAttr(kThreadAttrName));
}

bool canMove(Operation *op) {
  return op->getNumRegions() == 0 && (isPure(op) || loadsOperand(op));
}

LogicalResult raiseAbove(Value value, Operation *op) {
  Operation *source = value.getDefiningOp();
  if (value.getParentBlock() != op->getBlock() || !source ||
      source->isBeforeInBlock(op))
    return success();
  if (source == op || !canMove(source) ||
      llvm::any_of(source->getOperands(), [&](Value operand) {
        return failed(raiseAbove(operand, op));
      }))
    return failure();
  source->moveBefore(op);
  return success();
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

Value FrameReader::start(size_t operand, StringRef label) {
  return read(label, plan::FrameLayout::origin(operand), b.getI64Type());
}

size_t FrameReader::slotOf(plan::TableSlot slot) const {
  return slots.ofTable(plan.loops.size(), slot);
}

size_t FrameReader::slotOf(plan::GridSlot slot) const {
  return slots.ofGrid(plan.loops.size(), slot);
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

Value FrameReader::offset(size_t operand, ArrayRef<Value> indices,
                          bool backward) {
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
    if (backward && plan.loops[loop].reduced) {
      Value forward = strides.back();
      strides.back() = b.sub(b.index(0), forward);
      used.push_back(b.add(extent(loop), -1));
      strides.push_back(forward);
    }
  }
  return b.offset(used, strides);
}

Span FrameReader::whole(size_t loop) {
  return {b.index(0), extent(loop), plan.loops[loop].least,
          plan.loops[loop].most};
}

FrameReader::Task FrameReader::task(Value number, bool cutReduced) {
  auto isCut = [&](const plan::Loop &loop) {
    return !loop.isStatic() && (cutReduced || !loop.reduced);
  };
  Task task{SmallVector<Span>(plan.loops.size()), b.index(0)};
  Value partsInside = b.index(1);
  auto numLeft = llvm::count_if(plan.loops, isCut);
  for (size_t loop : llvm::reverse(llvm::seq(plan.loops.size()))) {
    Span &span = task.spans[loop] = whole(loop);
    if (!isCut(plan.loops[loop]))
      continue;
    Value count = pieces(loop), piece = number;
    if (--numLeft > 0) {
      piece = b.rem(number, count);
      number = b.div(number, count);
    }
    span.lower = b.mul(piece, grain(loop));
    Value isLast = b.compare(arith::CmpIPredicate::eq, b.add(piece, 1), count);
    span.upper = b.select(isLast, span.upper, b.add(span.lower, grain(loop)));
    if (plan.loops[loop].reduced) {
      task.part = b.add(task.part, b.mul(piece, partsInside));
      partsInside = b.mul(partsInside, count);
    }
  }
  return task;
}

Value FrameReader::numElements() {
  Value count = b.index(1);
  for (auto [index, loop] : llvm::enumerate(plan.loops))
    if (loop.reduced)
      count = b.mul(count, extent(index));
  return count;
}

Value FrameReader::numParts() {
  Value parts = b.index(1);
  for (auto [index, loop] : llvm::enumerate(plan.loops))
    if (loop.reduced && !loop.isStatic())
      parts = b.mul(parts, pieces(index));
  return parts;
}

} // namespace reduc::ir
