#include "Dialect/Transforms/Maps.h"

#include "Dialect/IR/Tensors.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace reduc::ir {

ReducerOp makeMap(Emitter &b, TypeRange results, ValueRange inputs, Body body) {
  auto op = b.make<ReduceOp>(results, inputs, ValueRange(), ArrayRef<int64_t>(),
                             /*keepdims=*/false);
  Types state = scalarTypes(results);
  b.fill(op.getMap(), scalarTypes(inputs.getTypes()), body);
  b.fill(op.getCombine(), state, state,
         [](ValueRange left, ValueRange) { return Values(left); });
  return op;
}

static ReducerOp lowerIfElse(Emitter &b, IfElseOp op) {
  auto isTensor = [](Value value) { return isa<TensorType>(value.getType()); };
  Values tensors = llvm::filter_to_vector(Values(op.getOperands()), isTensor);
  // Scalars alone make one element.
  if (tensors.empty())
    tensors.push_back(b.zero(RankedTensorType::get({}, b.getI1Type())));
  return makeMap(b, op.getType(), tensors, [&](ValueRange elements) {
    b.mapping.map(tensors, elements);
    Value condition = b.mapped(op.getCondition());
    if (isa<FloatType>(condition.getType()))
      condition = b.compare(arith::CmpFPredicate::UNE, condition,
                            b.zero(condition.getType()));
    else if (!condition.getType().isInteger(1))
      condition = b.isNonzero(condition);
    return Values{b.select(condition, b.mapped(op.getIfTrue()),
                           b.mapped(op.getIfFalse()))};
  });
}

/// Gives `op` the `map` that it implies.
static void spellOutKeys(ReducerOp op) {
  Emitter b(op);
  size_t count = op.getSizes().size();
  b.fill(
      op.getMap(), scalarTypes(op.getInputs().getTypes()),
      [&](ValueRange elements) { return Values(elements.drop_front(count)); });
  endOf(op.getMap())
      .getKeysMutable()
      .assign(op.getMap().getArguments().take_front(count));
}

void lowerMaps(func::FuncOp function) {
  for (BinOp op : function.getOps<BinOp>())
    if (op.getMap().empty())
      spellOutKeys(op);
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    Emitter b(&op);
    if (auto ifelse = dyn_cast<IfElseOp>(op))
      op.replaceAllUsesWith(lowerIfElse(b, ifelse));
    else if (auto map = dyn_cast<MapOp>(op))
      op.replaceAllUsesWith(makeMap(b, map.getResultTypes(), map.getInputs(),
                                    [&](ValueRange elements) {
                                      return b.apply(map.getRegion(), elements);
                                    }));
    else
      continue;
    op.erase();
  }
}

void raiseMaps(func::FuncOp function) {
  for (ReducerOp op :
       llvm::make_early_inc_range(function.getOps<ReducerOp>())) {
    if (!isMap(op))
      continue;
    auto map = Emitter(op).make<MapOp>(op->getResultTypes(), op.getInputs());
    map.getRegion().takeBody(op.getMap());
    op->replaceAllUsesWith(map);
    op.erase();
  }
}

bool isMap(ReducerOp op) {
  return op.getDims().empty() && op.getInits().empty() && !op.getBest() &&
         !op.getMap().empty() && !op.getKeep() && op.getFinish().empty() &&
         op.getMap().getOps<PositionOp>().empty();
}

bool isCostly(Operation *op) {
  using namespace arith;
  using namespace math;
  return isa<CosOp, DivSIOp, DivUIOp, ExpOp, LogOp, Log10Op, PowFOp, RemFOp,
             RemSIOp, RemUIOp, SinOp, TanhOp>(op);
}

} // namespace reduc::ir
