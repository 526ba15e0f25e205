#include "Conversion/ToLLVM/Memory.h"

#include "Conversion/ToLLVM/Compact.h"
#include "Conversion/ToLLVM/LaneAccess.h"
#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace reduc::ir {
namespace {

Type pointerType(Emitter &b) { return b.getType<LLVM::LLVMPointerType>(); }

Value frameSlot(Emitter &b, Value frame, size_t slot) {
  return advance(b, frame,
                 b.index(static_cast<int64_t>(slot * sizeof(int64_t))));
}

// Pointer operands are read by number, since their type is LLVM's by now.

Value lower(Emitter &b, ParamOp op) {
  Type type = isa<PointerType>(op.getType()) ? pointerType(b) : op.getType();
  return b.make<LLVM::LoadOp>(
      type, frameSlot(b, op->getOperand(0), op.getSlot()), alignof(int64_t));
}

Value lower(Emitter &b, LocalOp op) {
  b.setInsertionPointToStart(&b.function().front());
  return b.make<LLVM::AllocaOp>(pointerType(b), b.getI8Type(),
                                b.index(op.getBytesAttr().getInt()),
                                plan::kCacheLineBytes);
}

Value lower(Emitter &b, LoadOp op) {
  if (op.getPacked())
    return loadBits(b, op.getType(), op->getOperand(0), op.getOffset());
  Value value = loadLanes(b, op.getType(), op->getOperand(0), op.getOffset(),
                          op.getPrefetch());
  return op.getSwapped() ? swapBytes(b, value) : value;
}

Value lower(Emitter &b, StoreOp op) {
  Value value = op.getSwapped() ? swapBytes(b, op.getValue()) : op.getValue();
  storeLanes(b, value, op->getOperand(1), op.getOffset(), op.getPrefetch());
  return {};
}

Value lower(Emitter &b, PrefetchOp op) {
  b.make<LLVM::Prefetch>(advance(b, op->getOperand(0), op.getOffset()),
                         /*rw=*/0,
                         /*hint=*/3, /*cache=*/1);
  return {};
}

Value lower(Emitter &b, CompactOp op) { return lowerCompact(b, op); }

Value lower(Emitter &b, VacantIfOp op) {
  b.when(anyLane(b, op.getCondition()), [&] {
    // Tasks on other threads may be setting it too.
    auto store =
        b.make<LLVM::StoreOp>(b.index(1),
                              frameSlot(b, b.function().getArgument(Frame),
                                        plan::FrameLayout::kVacant),
                              sizeof(int64_t));
    store.setOrdering(LLVM::AtomicOrdering::monotonic);
  });
  return {};
}

LogicalResult lowerRow(RowOp op) {
  APInt index;
  if (!matchPattern(op.getIndex(), m_ConstantInt(&index)) ||
      index.uge(op.getTile().getType().getDimSize(0)))
    return op.emitOpError("needs a constant index within its tile");
  op->replaceAllUsesWith(
      Emitter(op).make<vector::ExtractOp>(op.getTile(), index.getSExtValue()));
  op.erase();
  return success();
}

} // namespace

Value swapBytes(Emitter &b, Value value) {
  int64_t size = byteSize(value.getType());
  if (size == 1)
    return value;
  Value bits = b.convert<arith::BitcastOp>(value, b.getIntegerType(8 * size));
  Values rows = rowsOf(b, bits);
  for (Value &row : rows)
    row = b.make<LLVM::ByteSwapOp>(row);
  return b.convert<arith::BitcastOp>(fromRows(b, bits.getType(), rows),
                                     getElementTypeOrSelf(value));
}

LogicalResult lowerMemory(func::FuncOp kernel, MemoryLowering own) {
  Emitter b(kernel);
  for (Value argument : kernel.getArguments())
    if (isa<PointerType>(argument.getType()))
      argument.setType(pointerType(b));
  kernel.setType(b.getFunctionType(kernel.front().getArgumentTypes(),
                                   kernel.getResultTypes()));

  kernel.walk([&](Operation *op) {
    b.setInsertionPoint(op);
    FailureOr<Value> result = failure();
    if (own)
      result = own(b, op);
    if (failed(result))
      result =
          TypeSwitch<Operation *, FailureOr<Value>>(op)
              .Case<CompactOp, ParamOp, PrefetchOp, LocalOp, LoadOp, StoreOp,
                    VacantIfOp>([&](auto known) { return lower(b, known); })
              .Default(failure());
    if (failed(result))
      return;
    if (*result)
      op->getResult(0).replaceAllUsesWith(*result);
    op->erase();
  });

  // The offsets that loads and stores have not looked through are positions.
  kernel.walk([&](OffsetOp offset) {
    b.setInsertionPoint(offset);
    if (!offset->use_empty())
      offset.replaceAllUsesWith(allLanes(b, offset));
    offset.erase();
  });
  return failure(
      kernel.walk([](RowOp row) -> WalkResult { return lowerRow(row); })
          .wasInterrupted());
}

} // namespace reduc::ir
