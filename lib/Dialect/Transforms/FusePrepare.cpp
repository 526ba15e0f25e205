// Inlining is wrong for what a row alone decides, as in `a * exp(row)`: that
// would be computed again for every row. Such a value gets a map of its own.

#include "Dialect/Transforms/Fuse.h"

#include "Dialect/Transforms/Maps.h"
#include "reduc/Plan/Fusion.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// This many cheap ops cost more than loading their result does.
constexpr size_t kOpsWorthALoad = 4;

/// What a value of the `map` region is computed from.
struct Slice {
  SetVector<Operation *> ops;
  SetVector<BlockArgument> elements;

  explicit Slice(Value root) { add(root, root.getParentBlock()); }

  bool isWorthStoring(Type result) const {
    int64_t bytesRead = 0;
    for (Value element : elements)
      bytesRead += byteSize(element.getType());
    return byteSize(result) < bytesRead ||
           llvm::count_if(ops, std::not_fn(llvm::IsaPred<arith::ConstantOp>)) >=
               std::ptrdiff_t{kOpsWorthALoad} ||
           llvm::any_of(
               ops,
               [](Operation *op) {
                 return isCostly(op) || isa<arith::DivFOp, math::SqrtOp>(op);
               });
  }

private:
  void add(Value value, Block *block) {
    Operation *op = value.getDefiningOp();
    if (value.getParentBlock() != block || ops.contains(op))
      return;
    if (!op) {
      elements.insert(cast<BlockArgument>(value));
      return;
    }
    for (Value operand : op->getOperands())
      add(operand, block);
    ops.insert(op);
  }
};

void moveToOwnMap(ReducerOp op, Value value, ArrayRef<plan::Ints> inputShapes) {
  Slice slice(value);
  Values inputs;
  plan::Ints shape;
  for (BlockArgument element : slice.elements) {
    inputs.push_back(op.getInputs()[element.getArgNumber()]);
    plan::broadcastInto(shape, inputShapes[element.getArgNumber()]);
  }
  // What is the same everywhere is hoisted out of the loops anyway.
  if (llvm::count(shape, 1) == std::ssize(shape) ||
      !slice.isWorthStoring(value.getType()))
    return;

  Emitter b(op);
  auto type = RankedTensorType::get(plan::Ints(shape.size(), plan::kDynamic),
                                    value.getType());
  ReducerOp map = makeMap(b, type, inputs, [&](ValueRange elements) {
    b.mapping.map(slice.elements, elements);
    for (Operation *inner : slice.ops)
      b.copy(*inner);
    return Values{b.mapped(value)};
  });
  op.getInputsMutable().append(map.getResults());
  value.replaceAllUsesWith(
      op.getMap().addArgument(value.getType(), op.getLoc()));
}

} // namespace

void prepareRepeated(ReducerOp op, const plan::Ints &space,
                     ArrayRef<plan::Ints> inputShapes) {
  // What is prepared for bins could take memory for every row.
  if (op.getMap().empty() || op.isBinned())
    return;
  // For each value, the dims along which it is repeated.
  constexpr uint32_t kEverywhere = UINT32_MAX;
  DenseMap<Value, uint32_t> repeated;
  for (auto [element, shape] :
       llvm::zip(op.getMap().getArguments(), inputShapes))
    repeated[element] = plan::repeatedDims(space, shape);

  // The last values to be repeated, before they meet what is not.
  SetVector<Value> frontier;
  for (Operation &inner : op.getMap().getOps()) {
    uint32_t dims = isa<PositionOp, YieldOp>(inner) ? 0 : kEverywhere;
    for (Value operand : inner.getOperands())
      dims &= repeated.lookup_or(operand, kEverywhere);
    for (Value result : inner.getResults())
      repeated[result] = dims;
    for (Value operand : inner.getOperands())
      if (dims == 0 && operand.getDefiningOp() && repeated.lookup(operand) != 0)
        frontier.insert(operand);
  }
  // The later ones first, since they may be computed from the earlier.
  Values ordered = llvm::to_vector(frontier);
  llvm::sort(ordered, [](Value x, Value y) {
    return y.getDefiningOp()->isBeforeInBlock(x.getDefiningOp());
  });
  for (Value value : ordered)
    moveToOwnMap(op, value, inputShapes);
}

} // namespace reduc::ir
