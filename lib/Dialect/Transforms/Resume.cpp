// A table is the one kind of state that the host can keep between calls. So a
// reduction that is to go on with the next chunk becomes a bin, behind the
// reduction itself wherever a chunk can be reduced on its own:
//
//   %count, %state = reduc.reduce %chunk keepdims     map, combine
//   %results       = reduc.bin %count, %state         init, combine, finish

#include "reduc/Dialect/Passes.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Maps.h"
#include "Dialect/Transforms/Reducer.h"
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

/// Gives a count and then the state, each with the rank of the inputs.
ReduceOp reduceChunk(Emitter &b, ReducerOp op) {
  plan::Ints shape;
  for (int64_t dim : llvm::seq(op.getRank()))
    shape.push_back(op.getReducedDims() >> dim & 1 ? 1 : plan::kDynamic);
  auto state = op.getStateTypes();
  SmallVector<Type> types{RankedTensorType::get(shape, b.getI64Type())};
  for (Type field : state)
    types.push_back(RankedTensorType::get(shape, field));

  auto chunk = b.make<ReduceOp>(types, op.getInputs(), ValueRange(),
                                op.getDims(), /*keepdims=*/true);
  chunk.setOrder(op.getOrder());
  chunk.setLength(op.getLength());
  IRMapping copies;
  op.getCombine().cloneInto(&chunk.getCombine(), copies);
  chunk.getMap().takeBody(op.getMap());
  chunk.getAnchor().takeBody(op.getAnchor());
  chunk.getTerms().takeBody(op.getTerms());
  chunk.getClose().takeBody(op.getClose());
  b.fill(chunk.getFinish(), state, [&](ValueRange last) {
    return concat(b.make<CountOp>().getResult(), last);
  });
  b.fill(chunk.getEmpty(), {}, [&](ValueRange) {
    return llvm::map_to_vector(
        types, [&](Type type) { return b.zero(scalarType(type)); });
  });
  return chunk;
}

void binEachChunk(ReducerOp op) {
  Emitter b(op);
  plan::Ints positions = positionFields(op);
  for (int64_t &field : positions)
    ++field;
  // It could not be inferred once the regions have moved.
  op.setOrder(op.getEffectiveOrder());
  ReduceOp chunk = reduceChunk(b, op);
  BinOp bin = oneBinLike(b, op, chunk.getResults());
  bin.setPositions(positions);
  SmallVector<Type> state(yielded(chunk.getFinish()).getTypes());

  Value hasElements;
  b.fill(bin.getMap(), state, [&](ValueRange given) {
    hasElements = b.isNonzero(given[0]);
    Values fields(given);
    for (int64_t field : positions)
      fields[field] = b.add(b.make<PositionOp>(), fields[field]);
    return fields;
  });
  endOf(bin.getMap()).getKeepMutable().assign(hasElements);
  b.fill(bin.getCombine(), state, state,
         [&](ValueRange left, ValueRange right) {
           Value count = b.add(left[0], right[0]);
           return concat(count, b.apply(op.getCombine(), left.drop_front(),
                                        right.drop_front()));
         });
  b.fill(bin.getFinish(), state, [&](ValueRange last) {
    return applyWithIndex<CountOp>(op.getFinish())(b, last.drop_front(),
                                                   last[0]);
  });
  if (!op.getInits().empty())
    b.fill(bin.getLift(), scalarTypes(op.getInits().getTypes()),
           [&](ValueRange inits) {
             Value count = b.index(0);
             return concat(count, op.getLift().empty()
                                      ? Values(inits)
                                      : b.apply(op.getLift(), inits));
           });
  bin.getEmpty().takeBody(op.getEmpty());
  bin.getVacant().takeBody(op.getVacant());
}

LogicalResult resume(func::FuncOp function, unsigned chunks) {
  lowerMaps(function);
  FailureOr<plan::Schedule> schedule = readSchedule(function);
  if (failed(schedule))
    return failure();
  auto stream = plan::streamOf(
      *schedule, std::min(chunks, schedule->numArguments), /*resumed=*/false);
  if (const auto *error = std::get_if<Error>(&stream))
    return function.emitError(error->what());

  SmallVector<Operation *> ops = stageOps(function);
  for (int64_t stage : std::get<plan::Stream>(stream).accumulating) {
    auto op = cast<ReducerOp>(ops[stage]);
    if (op.isBinned())
      continue;
    bool standsAlone = op.getEffectiveOrder() != OrderClass::Fold &&
                       !op.getBest() && canShift(op);
    standsAlone ? binEachChunk(op) : binEachElement(op);
    op.erase();
  }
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
