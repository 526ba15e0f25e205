// A table is the one kind of state that the host can keep between calls. So a
// reduction that is to go on with the next chunk becomes a bin, behind the
// reduction itself wherever a chunk can be reduced on its own:
//
//   %state   = reduc.reduce %chunk keepdims     map, combine
//   %results = reduc.bin %state                 init, combine, finish

#include "reduc/Dialect/Passes.h"

#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"
#include "Dialect/Transforms/PartialState.h"
#include "reduc/Plan/Stream.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_RESUME
#include "reduc/Dialect/Passes.h.inc"

namespace {

BinOp oneBinLike(Emitter &b, ReducerOp op, ValueRange inputs) {
  auto bin = b.make<BinOp>(op->getResultTypes(), inputs, op.getInits(),
                           op.getDims(), op.getKeepdims(), ValueRange(),
                           /*lenient=*/false);
  bin.setOrder(op.getOrder());
  op->replaceAllUsesWith(bin);
  return bin;
}

void binEachElement(ReducerOp op) {
  Emitter b(op);
  BinOp bin = oneBinLike(b, op, op.getInputs());
  bin.setBest(op.getBest());
  bin.setLatest(op.getLatest());
  bin.setLength(op.getLength());
  for (auto [to, from] : llvm::zip(bin->getRegions(), op->getRegions()))
    to.takeBody(from);
}

void binEachChunk(ReducerOp op) {
  Emitter b(op);
  PartialState state(op, /*inOrder=*/false);
  plan::Ints shape;
  for (int64_t dim : llvm::seq(op.getRank()))
    shape.push_back(op.getReducedDims() >> dim & 1 ? 1 : plan::kDynamic);
  auto types = llvm::map_to_vector(state.types(), [&](Type field) -> Type {
    return RankedTensorType::get(shape, field);
  });
  auto chunk = b.make<ReduceOp>(types, op.getInputs(), ValueRange(),
                                op.getDims(), /*keepdims=*/true);
  state.reduceInto(b, chunk, /*origin=*/nullptr);

  BinOp bin = oneBinLike(b, op, chunk.getResults());
  bin.setOrder(op.getEffectiveOrder());
  bin.setPositions(state.positions());
  b.fill(bin.getMap(), state.types(), [&](ValueRange given) {
    Values fields(given);
    for (int64_t field : state.positions())
      fields[field] = b.add(b.make<PositionOp>(), fields[field]);
    return fields;
  });
  PartialState::keepThosePresent(bin);
  state.concludeIn(b, bin);
}

LogicalResult resume(func::FuncOp function, unsigned chunks) {
  lowerMaps(function);
  FailureOr<plan::Schedule> schedule = readSchedule(function);
  if (failed(schedule))
    return failure();
  auto stream = plan::streamOf(
      *schedule, std::min(chunks, schedule->numArguments), /*resumed=*/false);
  if (!stream)
    return function.emitError(stream.error().what());

  SmallVector<Operation *> ops = stageOps(function);
  for (int64_t stage : stream->accumulating) {
    auto op = cast<ReducerOp>(ops[stage]);
    if (op.isBinned())
      continue;
    bool standsAlone = op.getEffectiveOrder() != OrderClass::Fold &&
                       !op.getBest() && canShift(op);
    standsAlone ? binEachChunk(op) : binEachElement(op);
    op.erase();
  }
  simplify(function);
  raiseMaps(function);
  return success();
}

struct ResumePass : impl::ResumeBase<ResumePass> {
  using ResumeBase::ResumeBase;

  void runOnOperation() override {
    for (func::FuncOp function : hostFunctions(getOperation()))
      if (function.getOps<LaunchOp>().empty() &&
          failed(resume(function, chunks)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace reduc::ir
