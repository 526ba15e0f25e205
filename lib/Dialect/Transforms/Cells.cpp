#include "Dialect/Transforms/Cells.h"

using namespace mlir;

namespace reduc::ir {

static Value offsetIn(Emitter &b, Cell cell, Type type, Value at) {
  Values strides{cell.rowBytes, cell.width};
  for (Value stride : cell.column.getStrides())
    strides.push_back(b.mul(stride, byteSize(type)));
  return b.offset(concat({cell.row, at}, cell.column.getIndices()), strides);
}

Value Cell::load(Emitter &b, Type type, Value at) const {
  return b.load(type, table, offsetIn(b, *this, type, at));
}

void Cell::store(Emitter &b, Value value, Value at) const {
  b.store(value, table, offsetIn(b, *this, value.getType(), at));
}

std::unique_ptr<Cells> Cells::of(ReducerOp op) {
  return op.getBest() ? bestCells(op) : stateCells(op);
}

plan::Ints packFields(ArrayRef<int64_t> sizes) {
  auto order = llvm::to_vector(llvm::seq(sizes.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(sizes[b], a) < std::pair(sizes[a], b);
  });
  plan::Ints offsets(sizes.size());
  int64_t end = 0;
  for (size_t field : order)
    offsets[field] = std::exchange(end, end + sizes[field]);
  int64_t unit = std::min<int64_t>(sizes[order.front()], 4);
  offsets.push_back(llvm::divideCeilSigned(end, unit) * unit);
  return offsets;
}

static plan::Ints inputsOfKeys(ReducerOp op) {
  SetVector<Value> sources(llvm::from_range, op.getKeys());
  plan::Ints inputs;
  for (size_t next = 0; next < sources.size(); ++next) {
    Value value = sources[next];
    if (value.getParentRegion() != &op.getMap())
      continue;
    if (Operation *source = value.getDefiningOp())
      sources.insert_range(source->getOperands());
    else
      inputs.push_back(cast<BlockArgument>(value).getArgNumber());
  }
  return inputs;
}

plan::Traits traitsOfBins(ReducerOp op) {
  plan::Traits traits{.order = static_cast<Order>(op.getEffectiveOrder()),
                      .usesPosition = !op.getMap().getOps<PositionOp>().empty(),
                      .stateBytes = Cells::of(op)->bytes(),
                      .best = static_cast<int64_t>(op.getBest().value_or(0)),
                      .binned = true,
                      .keyInputs = inputsOfKeys(op),
                      .checksKeys = !op.getLenient() && !op.getSizes().empty(),
                      .canShift = canShift(op)};
  // A cell counts on its positions to ascend.
  if (traits.usesPosition && traits.order == Order::Commutative)
    traits.order = Order::Associative;
  return traits;
}

} // namespace reduc::ir
