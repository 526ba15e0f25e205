#include "Dialect/IR/Regions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace reduc::ir {

ValueRange yielded(Region &region) {
  return cast<YieldOp>(region.front().getTerminator()).getValues();
}

TypedAttr identityOf(Operation *lone, Type type) {
  using namespace arith;
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    auto value = [&](const APFloat &number) {
      return [=](auto) { return FloatAttr::get(type, number); };
    };
    return TypeSwitch<Operation *, TypedAttr>(lone)
        .Case<AddFOp>(value(APFloat::getZero(format, /*Negative=*/true)))
        .Case<MulFOp>(value(APFloat::getOne(format)))
        .Case<MinimumFOp>(value(APFloat::getInf(format)))
        .Case<MaximumFOp>(value(APFloat::getInf(format, /*Negative=*/true)))
        .Case<MinNumFOp, MaxNumFOp>(value(APFloat::getQNaN(format)))
        .Default(TypedAttr());
  }
  unsigned bits = type.getIntOrFloatBitWidth();
  auto value = [&](const APInt &number) {
    return [=](auto) { return IntegerAttr::get(type, number); };
  };
  return TypeSwitch<Operation *, TypedAttr>(lone)
      .Case<AddIOp, OrIOp, XOrIOp, MaxUIOp>(value(APInt::getZero(bits)))
      .Case<MulIOp>(value(APInt(bits, 1)))
      .Case<AndIOp, MinUIOp>(value(APInt::getAllOnes(bits)))
      .Case<MinSIOp>(value(APInt::getSignedMaxValue(bits)))
      .Case<MaxSIOp>(value(APInt::getSignedMinValue(bits)))
      .Default(TypedAttr());
}

Operation *loneOp(Region &combine, unsigned field) {
  ValueRange state = yielded(combine);
  Operation *op = state[field].getDefiningOp();
  if (!op || op->getNumOperands() != 2 || !state[field].hasOneUse())
    return nullptr;
  Value sides[] = {combine.getArgument(field),
                   combine.getArgument(state.size() + field)};
  if (!std::ranges::is_permutation(Values(op->getOperands()), sides) ||
      !identityOf(op, scalarType(state[field].getType())))
    return nullptr;
  return op;
}

Operation *isolatedOp(Region &combine, unsigned field) {
  Operation *op = loneOp(combine, field);
  return op && llvm::all_of(op->getOperands(), std::mem_fn(&Value::hasOneUse))
             ? op
             : nullptr;
}

Types concat(TypeRange first, TypeRange second) {
  Types types(first);
  llvm::append_range(types, second);
  return types;
}

LogicalResult verifyTerminators(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.empty() &&
        (region.front().empty() || !isa<YieldOp>(region.front().back())))
      return op->emitOpError("has a region that does not end in reduc.yield");
  return success();
}

LogicalResult verifyTypes(Operation *op, const Twine &subject, TypeRange actual,
                          const Twine &source, TypeRange expected) {
  if (actual == expected)
    return success();
  return op->emitOpError() << subject << " (" << actual << "), but " << source
                           << " (" << expected << ")";
}

LogicalResult verifyCombine(Operation *op, StringRef name, Region &region,
                            TypeRange state) {
  return success(
      succeeded(verifyTypes(op, name + " takes", region.getArgumentTypes(),
                            "two states are", concat(state, state))) &&
      succeeded(verifyTypes(op, name + " yields", yielded(region).getTypes(),
                            "the state is", state)));
}

/// Whether `combine` computes a later field from one of the first `count`.
static bool leadingFieldsLeak(Region &combine, size_t count) {
  ValueRange state = yielded(combine);
  DenseSet<Value> derived;
  for (BlockArgument side : combine.getArguments())
    if (side.getArgNumber() % state.size() < count)
      derived.insert(side);
  auto isDerived = [&](Value value) { return derived.contains(value); };
  for (Operation &op : combine.getOps())
    if (llvm::any_of(op.getOperands(), isDerived))
      derived.insert_range(op.getResults());
  return llvm::any_of(state.drop_front(count), isDerived);
}

LogicalResult verifyBlockForm(Operation *op, std::optional<uint64_t> length,
                              Region &combine, Region &anchor, Region &terms,
                              Region &close, TypeRange state) {
  if (!length && anchor.empty() && terms.empty() && close.empty())
    return success();
  if (!length || anchor.empty() || terms.empty() || close.empty())
    return op->emitOpError(
        "has a block form, which needs a length, anchor, terms and close");
  // A block holds a whole tile, and must be long enough for lanes.
  constexpr int64_t kShortest = 64, kLongest = 1 << 20;
  if (*length < kShortest || *length > kLongest)
    return op->emitOpError()
           << "has a block length of " << static_cast<int64_t>(*length)
           << ", which is not from " << kShortest << " to " << kLongest;

  TypeRange anchored = state.take_front(yielded(anchor).size());
  TypeRange sums = yielded(terms).getTypes();
  Type count = IntegerType::get(op->getContext(), 32);
  if (anchored.empty() || sums.empty())
    return op->emitOpError("needs anchor and terms to yield values");
  if (failed(verifyCombine(op, "anchor", anchor, anchored)) ||
      failed(verifyTypes(op, "terms takes", terms.getArgumentTypes(),
                         "the anchor and a state are",
                         concat(anchored, state))) ||
      failed(verifyTypes(op, "close takes", close.getArgumentTypes(),
                         "the anchor, the sums and their count are",
                         concat(anchored, concat(sums, count)))))
    return failure();
  size_t closed = yielded(close).size();
  if (closed >= anchored.size() && closed < state.size() &&
      !leadingFieldsLeak(combine, closed))
    state = state.take_front(closed);
  return verifyTypes(op, "close yields", yielded(close).getTypes(),
                     "the state is", state);
}

} // namespace reduc::ir
