#include "reduc/Conversion/Passes.h"

#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Chains.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_LOWERTOLOOPS
#include "reduc/Conversion/Passes.h.inc"

namespace {

void lowerEach(EachOp each) {
  Emitter b(each);
  b.loop(each.getSpan(), {}, [&](Value index, ValueRange) {
    return b.apply(each.getRegion(), {index, b.sub(index, each.getLower())});
  });
  each.erase();
}

/// A function from a lane's number to that lane of `vector`.
std::function<Value(Value)> laneReader(Emitter &b, Value vector) {
  Type element = getElementTypeOrSelf(vector);
  if (auto offset = vector.getDefiningOp<OffsetOp>();
      offset && offset.getLaneStrides().size() == 1)
    return [=, &b](Value lane) mutable {
      return b.make<OffsetOp>(
          element, concat(offset.getIndices(), lane),
          concat(offset.getStrides(), offset.getLaneStrides()), nullptr,
          ValueRange());
    };
  int64_t count = numLanes(vector.getType());
  Value size = b.index(byteSize(element));
  Value spilled = b.make<LocalOp>(count * byteSize(element));
  b.store(vector, spilled,
          b.make<OffsetOp>(typeLike(vector.getType(), b.getI64Type()),
                           ValueRange(), ValueRange(),
                           b.getDenseI64ArrayAttr(count), size));
  return [=, &b](Value lane) {
    return b.load(element, spilled, b.offset(lane, size));
  };
}

/// Takes the lowest bit that is set in the condition, until none is.
void visitSetLanes(Emitter &b, ForLanesOp op) {
  auto readers = llvm::map_to_vector(
      op.getValues(), [&](Value vector) { return laneReader(b, vector); });
  int64_t count = numLanes(op.getCondition().getType());
  Value flat =
      takeLanes(b, op.getCondition(), VectorType::get(count, b.getI1Type()),
                std::identity());
  Value bits = b.make<vector::ExtractOp>(
      b.make<vector::BitCastOp>(VectorType::get(1, b.getIntegerType(count)),
                                flat),
      0);
  b.loopWhile(
      bits, [&](ValueRange left) { return concat(b.isNonzero(left[0]), left); },
      [&](ValueRange left) {
        Value lane = b.make<math::CountTrailingZerosOp>(left[0]);
        lane = count > 64 ? b.convert<arith::TruncIOp>(lane, b.getI64Type())
                          : b.convert<arith::ExtUIOp>(lane, b.getI64Type());
        b.apply(op.getRegion(), llvm::map_to_vector(readers, [&](auto &read) {
                  return read(lane);
                }));
        return Values{b.make<arith::AndIOp>(left[0], b.add(left[0], -1))};
      });
}

void lowerForLanes(ForLanesOp op) {
  Emitter b(op);
  b.when(anyLane(b, op.getCondition()), [&] {
    if (isa<VectorType>(op.getCondition().getType()))
      visitSetLanes(b, op);
    else
      b.apply(op.getRegion(), op.getValues());
  });
  op.erase();
}

struct LowerToLoopsPass : impl::LowerToLoopsBase<LowerToLoopsPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      kernel.walk([](ChainOp chain) { lowerChain(chain, LoopStyle::Plain); });
      kernel.walk(lowerForLanes);
      kernel.walk(lowerEach);
      tidy(kernel);
    }
  }
};

} // namespace
} // namespace reduc::ir
