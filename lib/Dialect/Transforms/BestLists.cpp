// A list runs from the worst to the best, and ends at index n. To insert, every
// entry that the new one beats moves down, a vector at a time and with no
// branch:
//
//   list[i] = x beats list[i + 1] ? list[i + 1] : x beats list[i] ? x : list[i]
//
// A copy of x at each end stands for the entries that are not there. A heap
// would touch fewer entries, but waits for each before it can find the next.

#include "Dialect/Transforms/BestLists.h"

#include "Dialect/IR/Vectors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {
namespace {

constexpr int64_t kMostLanes = 8;

/// The last vector of a list reads and writes beyond its end.
int64_t capacityFor(int64_t n) { return 1 + n + kMostLanes; }

} // namespace

BestLists::BestLists(Emitter &b, ReducerOp op, int64_t count)
    : b(b), op(op), n(op.getBestAttr().getInt()), types(op.getStateTypes()),
      sizes(b.make<LocalOp>(count * sizeof(int32_t))) {
  for (Type type : types) {
    bars.push_back(b.make<LocalOp>(count * byteSize(type)));
    entries.push_back(b.make<LocalOp>(count * capacityFor(n) * byteSize(type)));
  }
}

int64_t BestLists::bytesOfOne(ReducerOp op) {
  return (capacityFor(op.getBestAttr().getInt()) + 1) *
             byteSize(op.getStateTypes()) +
         int64_t{sizeof(int32_t)};
}

Value BestLists::besideOthers(Value slot, Type type) {
  return b.offset(slot, b.index(byteSize(type)));
}

Value BestLists::offset(Value slot, Value index, Type type, int64_t lanes) {
  Value size = b.index(byteSize(type));
  Values indices{slot, index}, strides{b.mul(size, capacityFor(n)), size};
  if (lanes == 1)
    return b.offset(indices, strides);
  // One row of conditions on the key fits a register of AVX2.
  return b.make<OffsetOp>(
      laneType(b.getI64Type(), lanes, 32 / byteSize(types.front())), indices,
      strides, b.getDenseI64ArrayAttr(lanes), size);
}

Values BestLists::loadAt(Value slot, Value index, int64_t lanes) {
  Values entry;
  for (auto [field, type] : llvm::zip(entries, types)) {
    Value at = offset(slot, index, type, lanes);
    bool isBool = type.isInteger(1);
    Value value = b.load(typeLike(at.getType(), isBool ? b.getI8Type() : type),
                         field, at);
    entry.push_back(isBool ? b.isNonzero(value) : value);
  }
  return entry;
}

void BestLists::storeAt(Value slot, Value index, ValueRange entry) {
  for (auto [field, type, value] : llvm::zip(entries, types, entry))
    b.store(value, field, offset(slot, index, type, numLanes(value.getType())));
}

void BestLists::clear(Value slot) {
  b.store(b.zero(b.getI32Type()), sizes, besideOthers(slot, b.getI32Type()));
  for (auto [bar, type] : llvm::zip(bars, types))
    b.store(b.zero(type), bar, besideOthers(slot, type));
}

Value BestLists::sizeOf(Value slot) {
  return b.load(b.getI32Type(), sizes, besideOthers(slot, b.getI32Type()));
}

Value BestLists::hasRoom(Value slot) {
  return b.isLess(sizeOf(slot), b.integer(b.getI32Type(), n));
}

Values BestLists::load(Value slot, Value place) {
  return loadAt(slot, b.sub(b.index(n), place));
}

Value BestLists::beats(ValueRange state, ValueRange other) {
  return op.getBeats().empty() ? b.boolean(false)
                               : b.apply(op.getBeats(), state, other).front();
}

Value BestLists::admits(Value slot, ValueRange state) {
  Values bar;
  for (auto [field, type] : llvm::zip(bars, types))
    bar.push_back(b.load(type, field, besideOthers(slot, type)));
  Value better = beats(state, bar);
  return b.createOrFold<arith::OrIOp>(hasRoom(slot), better);
}

void BestLists::insert(Value slot, ValueRange state) {
  Value size = b.resize(sizeOf(slot), b.getI64Type());
  storeAt(slot, b.sub(b.index(n), size), state);
  size = b.min(b.add(size, 1), b.index(n));
  b.store(b.resize(size, b.getI32Type()), sizes,
          besideOthers(slot, b.getI32Type()));
  if (op.getBeats().empty())
    return;

  Value end = b.index(n + 1);
  storeAt(slot, end, state);
  int64_t lanes = std::min<int64_t>(llvm::PowerOf2Ceil(n), kMostLanes);
  b.repeat({.lower = b.sub(end, size), .upper = end, .step = lanes},
           [&](Value index) {
             Values here = loadAt(slot, index, lanes);
             Values above = loadAt(slot, b.add(index, 1), lanes);
             Values fresh = llvm::map_to_vector(state, [&](Value field) {
               return spread(b, field, here.front().getType());
             });
             Values stays = b.select(beats(fresh, here), fresh, here);
             storeAt(slot, index, b.select(beats(fresh, above), above, stays));
           });
  for (auto [bar, value] : llvm::zip(bars, load(slot, b.add(size, -1))))
    b.store(value, bar, besideOthers(slot, value.getType()));
}

} // namespace reduc::ir
