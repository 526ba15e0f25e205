#include "Dialect/Transforms/Cells.h"

using namespace mlir;

namespace reduc::ir {

/// Cells up to this size are padded, and larger ones by up to a third.
constexpr int64_t kAlwaysPadded = 16;

static Value offsetIn(Emitter &b, Cell cell, Type type, Value at) {
  Values indices{cell.bin, at}, strides{cell.rowBytes, cell.width};
  auto include = [&](OffsetOp counter, Value unit) {
    llvm::append_range(indices, counter.getIndices());
    for (Value stride : counter.getStrides())
      strides.push_back(b.mul(stride, unit));
  };
  include(cell.row, cell.rowBytes);
  include(cell.column, b.index(byteSize(type)));
  return b.offset(indices, strides);
}

Value Cell::load(Emitter &b, Type type, Value at) const {
  return b.load(type, table, offsetIn(b, *this, type, at));
}

void Cell::store(Emitter &b, Value value, Value at) const {
  b.store(value, table, offsetIn(b, *this, value.getType(), at));
}

void Cell::prefetch(Emitter &b, int64_t bytes) const {
  auto fetch = [&](int64_t at) {
    b.make<PrefetchOp>(table, offsetIn(b, *this, b.getI8Type(), b.index(at)));
  };
  fetch(0);
  if (plan::kCacheLineBytes % bytes != 0)
    fetch(bytes - 1);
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
  auto padded = static_cast<int64_t>(llvm::bit_ceil<uint64_t>(end));
  bool isCheap = padded <= kAlwaysPadded ||
                 (padded <= plan::kCacheLineBytes && 3 * padded <= 4 * end);
  offsets.push_back(isCheap ? padded : end);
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
                      .canShift = canShift(op),
                      .update = updateOf(op)};
  // A cell counts on its positions to ascend.
  if (traits.usesPosition && traits.order == Order::Commutative)
    traits.order = Order::Associative;
  return traits;
}

} // namespace reduc::ir
