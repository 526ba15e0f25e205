// What `reduc.reduce` and `reduc.bin` mean, and the ops that belong inside
// them.

#include "Dialect/IR/Regions.h"
#include "Dialect/IR/Syntax.h"
#include "Dialect/IR/Tensors.h"
#include "reduc/Shape.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

bool ReducerOp::isBinned() { return isa<BinOp>(getOperation()); }

int64_t ReducerOp::getRank() {
  int64_t rank = 0;
  for (Type type : getInputs().getTypes())
    rank = std::max(rank, cast<RankedTensorType>(type).getRank());
  return rank;
}

uint32_t ReducerOp::getReducedDims() {
  uint32_t mask = 0;
  for (int64_t dim : getDims())
    mask |= 1U << (dim < 0 ? dim + getRank() : dim);
  return mask;
}

Types ReducerOp::getStateTypes() {
  return scalarTypes(
      getMap().empty()
          ? TypeRange(getInputs().drop_front(getSizes().size()).getTypes())
          : TypeRange(yielded(getMap()).getTypes()));
}

Value ReducerOp::getKeep() {
  return getMap().empty()
             ? Value()
             : cast<YieldOp>(getMap().front().getTerminator()).getKeep();
}

ValueRange ReducerOp::getKeys() {
  return getMap().empty()
             ? ValueRange()
             : cast<YieldOp>(getMap().front().getTerminator()).getKeys();
}

OrderClass ReducerOp::getEffectiveOrder() {
  if (getBest())
    return OrderClass::Associative;
  bool allLone =
      llvm::all_of(llvm::seq<unsigned>(getStateTypes().size()),
                   [&](unsigned field) { return loneOp(getCombine(), field); });
  return getOrder().value_or(allLone ? OrderClass::Commutative
                                     : OrderClass::Fold);
}

static LogicalResult verifyDims(ReducerOp op) {
  int64_t rank = op.getRank();
  llvm::SmallDenseSet<int64_t> seen;
  for (int64_t dim : op.getDims()) {
    if (dim < -rank || dim >= rank)
      return op.emitOpError() << "reduces dim " << dim
                              << ", which is out of range for rank " << rank;
    if (!seen.insert(dim < 0 ? dim + rank : dim).second)
      return op.emitOpError() << "reduces dim " << dim << " twice";
  }
  return success();
}

static LogicalResult verifyShapes(ReducerOp op) {
  auto space = verifySpace(op, op.getInputs().getTypes());
  if (failed(space))
    return failure();
  SmallVector<int64_t> widened, kept;
  for (auto [dim, extent] : llvm::enumerate(*space)) {
    bool reduced = op.getReducedDims() >> dim & 1;
    if (std::cmp_equal(dim, llvm::countr_zero(op.getReducedDims())))
      for (Value size : op.getSizes())
        kept.push_back(staticSize(size));
    if (!reduced || op.getKeepdims())
      kept.push_back(reduced ? 1 : extent);
  }
  if (op.getBest())
    kept.push_back(op.getBestAttr().getInt());
  if (failed(verifyResultShapes(op, kept)))
    return failure();
  for (Type type : op.getInits().getTypes())
    if (!OpTrait::util::getBroadcastedShape(kept, shapeOf(type), widened) ||
        failed(verifyCompatibleShape(widened, kept)))
      return op.emitOpError() << "has an init of type " << type
                              << ", which does not broadcast to the result's "
                              << formatInts(kept);
  return success();
}

static LogicalResult verifyBest(ReducerOp op) {
  if (!op.getBest()) {
    if (!op.getBeats().empty() || op.getLatest())
      return op.emitOpError("has beats or latest, which belong to best");
    return op.getCombine().empty() ? op.emitOpError("needs a combine region")
                                   : success();
  }
  if (*op.getBest() < 1 || *op.getBest() > kMaxBest)
    return op.emitOpError() << "keeps the best " << op.getBestAttr().getInt()
                            << ", which is not from 1 to " << kMaxBest;
  if (!op.getCombine().empty() || !op.getInits().empty() || op.getOrder() ||
      op.getLength() || !op.getEmpty().empty() ||
      !op.getFinish().getOps<CountOp>().empty())
    return op.emitOpError("keeps the best n, and so has no combine, order, "
                          "init, block, empty or reduc.count");
  if (op.getVacant().empty())
    return op.emitOpError("needs a vacant region, to pad the best n with");
  return success();
}

static LogicalResult verifySizes(ReducerOp op) {
  if (!op.isBinned())
    return success();
  size_t count = op.getSizes().size();
  if (op.getDims().empty())
    return op.emitOpError("needs a dim for its rows");
  if (op.getKeepdims() && count > 0)
    return op.emitOpError("puts its bins in place of dims, and so cannot "
                          "have keepdims");
  if (op.getRank() + count > kMaxRank)
    return op.emitOpError()
           << "takes at most " << kMaxRank << " dims and sizes together";
  for (Value size : op.getSizes())
    if (size.getType().isInteger(1) ||
        (!isa<BlockArgument>(size) && !matchPattern(size, m_Constant())))
      return op.emitOpError("needs each size to be an integer constant, or an "
                            "argument of the function");
    else if (isa<OpResult>(size) && staticSize(size) < 0)
      return op.emitOpError("has a negative size");
  return success();
}

static LogicalResult verifyKeys(ReducerOp op) {
  size_t count = op.getSizes().size();
  ValueRange keys = op.getMap().empty()
                        ? ValueRange(op.getInputs().take_front(count))
                        : op.getKeys();
  if (keys.size() != count)
    return op.emitOpError() << "has " << count << " sizes, but map yields "
                            << keys.size() << " keys";
  for (Type type : keys.getTypes())
    if (Type key = getElementTypeOrSelf(type);
        !key.isInteger() || key.isInteger(1) || key.isUnsignedInteger())
      return op.emitOpError() << "needs keys of i8 to i64, but one is " << key;
  return success();
}

static LogicalResult verifyOperands(ReducerOp op) {
  if (op.getInputs().empty() || op.getResults().empty())
    return op.emitOpError("needs at least one input and one result");
  if (op.getMap().empty() && op.getInputs().size() <= op.getSizes().size())
    return op.emitOpError("has no map, and so needs an input for each key, "
                          "and one more");
  if (failed(verifyBest(op)))
    return failure();
  if (!op.getLift().empty() && op.getInits().empty())
    return op.emitOpError("has a lift region, but no init");
  return failure(
      failed(verifyArrays(op, "input", op.getInputs().getTypes(), false)) ||
      failed(verifyArrays(op, "init", op.getInits().getTypes(), true)) ||
      failed(verifyArrays(op, "result", op->getResultTypes(), false)) ||
      failed(verifyDims(op)) || failed(verifySizes(op)) ||
      failed(verifyShapes(op)) || failed(verifyTerminators(op)));
}

static LogicalResult verifyReducer(ReducerOp op) {
  if (failed(verifyScalarRegions(op)) || failed(verifyKeys(op)))
    return failure();
  Types state = op.getStateTypes(), results = scalarTypes(op->getResultTypes());
  if (state.empty())
    return op.emitOpError("needs map to yield at least one value");
  StringRef stateIs = "the state is", resultsAre = "the results hold";
  auto givesResults = [&](StringRef name, Region &region) {
    return region.empty() ||
           succeeded(verifyStage(op, name, region, "it is given", {},
                                 resultsAre, results));
  };
  return failure(
      (!op.getMap().empty() &&
       failed(verifyStage(op, "map", op.getMap(), "the inputs hold",
                          scalarTypes(op.getInputs().getTypes()), stateIs,
                          state))) ||
      (!op.getBest() &&
       failed(verifyCombine(op, "combine", op.getCombine(), state))) ||
      (!op.getBeats().empty() &&
       failed(verifyStage(op, "beats", op.getBeats(), "two states are",
                          concat(state, state), "an answer is",
                          IntegerType::get(op.getContext(), 1)))) ||
      failed(verifyBlockForm(op, op.getLength(), op.getCombine(),
                             op.getAnchor(), op.getTerms(), op.getClose(),
                             state)) ||
      failed(verifyStage(op, "finish", op.getFinish(), stateIs, state,
                         resultsAre, results)) ||
      (!op.getInits().empty() &&
       failed(verifyStage(op, "lift", op.getLift(), "init holds",
                          scalarTypes(op.getInits().getTypes()), stateIs,
                          state))) ||
      !givesResults("empty", op.getEmpty()) ||
      !givesResults("vacant", op.getVacant()));
}

LogicalResult ReduceOp::verify() { return verifyOperands(*this); }
LogicalResult ReduceOp::verifyRegions() { return verifyReducer(*this); }

LogicalResult BinOp::verify() { return verifyOperands(*this); }
LogicalResult BinOp::verifyRegions() {
  if (failed(verifyReducer(*this)))
    return failure();
  Types state = ReducerOp(*this).getStateTypes();
  for (int64_t field : getPositions().value_or(ArrayRef<int64_t>()))
    if (field < 0 || field >= std::ssize(state) || !state[field].isInteger(64))
      return emitOpError() << "lists field " << field
                           << " in positions, but has no such field of i64";
  return success();
}

LogicalResult YieldOp::verify() {
  auto reduce = dyn_cast<ReducerOp>((*this)->getParentOp());
  bool endsMap = reduce && (*this)->getParentRegion() == &reduce.getMap();
  if (getKeep() && !endsMap)
    return emitOpError("can skip an element only in a map region");
  if (!getKeys().empty() && !(endsMap && reduce.isBinned()))
    return emitOpError("can give keys only in the map region of a reduc.bin");
  return success();
}

LogicalResult PositionOp::verify() {
  if ((*this)->getParentRegion() !=
      &cast<ReducerOp>((*this)->getParentOp()).getMap())
    return emitOpError("belongs in a map region");
  return success();
}

LogicalResult CountOp::verify() {
  if ((*this)->getParentRegion() !=
      &cast<ReducerOp>((*this)->getParentOp()).getFinish())
    return emitOpError("belongs in a finish region");
  return success();
}

LogicalResult VacantIfOp::verify() {
  Operation *parent = (*this)->getParentOp();
  auto reduce = dyn_cast<ReducerOp>(parent);
  if (isa<MapOp>(parent) ||
      (reduce &&
       (reduce.getBest() || (*this)->getParentRegion() != &reduce.getFinish())))
    return emitOpError("belongs in a kernel, or in finish after a combine");
  return success();
}

} // namespace reduc::ir
