// Only AVX-512 can pack the lanes that a mask picks. On any target, the signs
// of 8 keys can look those lanes up in a table, at about an instruction a key.

#include "Conversion/ToLLVM/Compact.h"

#include "Conversion/Constants.h"
#include "Conversion/ToLLVM/LaneAccess.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace reduc::ir {

constexpr int64_t kStep = CompactOp::kStep;

/// For each mask, the numbers of its set bits.
static Value addressOfLanes(Emitter &b) {
  SmallVector<int8_t> lanes(kStep << kStep);
  for (int64_t mask : llvm::seq(1 << kStep)) {
    int8_t *next = &lanes[kStep * mask];
    for (int8_t lane : llvm::seq<int8_t>(kStep))
      if (mask >> lane & 1)
        *next++ = lane;
  }
  return addressOfConstant(
      b, "reduc.set_lanes",
      DenseElementsAttr::get(VectorType::get(std::ssize(lanes), b.getI8Type()),
                             ArrayRef(lanes)));
}

Value lowerCompact(Emitter &b, CompactOp op) {
  Value keys = op->getOperand(0),
        list = advance(b, op->getOperand(3),
                       b.mul(op.getFirst(), sizeof(int16_t)));
  auto lanesOf = [&](unsigned bits) {
    return VectorType::get(kStep, b.getIntegerType(bits));
  };
  auto load = [&](Type type, Value base, Value offset) -> Value {
    return b.make<LLVM::LoadOp>(type, advance(b, base, offset),
                                /*alignment=*/1);
  };
  auto store = [&](Value value, Value base, Value offset) {
    b.make<LLVM::StoreOp>(value, advance(b, base, offset), /*alignment=*/1);
  };

  Value table = addressOfLanes(b), none = b.integer(lanesOf(32), -1);
  store(none, keys, b.mul(op.getUpper(), sizeof(int32_t)));
  Value first = b.make<vector::BroadcastOp>(
      lanesOf(16), b.convert<arith::TruncIOp>(op.getLower(), b.getI16Type()));
  Span steps{.lower = op.getLower(), .upper = op.getUpper(), .step = kStep};
  return b.loop(
      steps, {b.index(0), first}, [&](Value index, ValueRange carried) {
        Value count = carried[0], base = carried[1];
        Value given = load(lanesOf(32), keys, b.mul(index, sizeof(int32_t)));
        Value bits = b.make<LLVM::BitcastOp>(
            b.getIntegerType(kStep),
            b.compare(arith::CmpIPredicate::sgt, given, none));
        Value mask = b.convert<arith::ExtUIOp>(bits, b.getI64Type());
        Value lanes = load(lanesOf(8), table, b.mul(mask, kStep));
        Value indices =
            b.add(base, b.convert<arith::ExtUIOp>(lanes, b.getI16Type()));
        store(indices, list, b.mul(count, sizeof(int16_t)));
        return Values{b.add(count, b.make<LLVM::CtPopOp>(mask)),
                      b.add(base, kStep)};
      })[0];
}

} // namespace reduc::ir
