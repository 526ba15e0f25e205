// A combine that only compares and selects, or masks, treats all integers alike
// but for their order. So trying it on the ends of both orders, signed and
// unsigned, shows whether some left side always wins.

#include "Dialect/Transforms/Settling.h"

#include "Dialect/IR/Regions.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace reduc::ir {
namespace {

std::array<APInt, 4> extremesOf(Type type) {
  unsigned bits = type.getIntOrFloatBitWidth();
  return {APInt::getZero(bits), APInt::getAllOnes(bits),
          APInt::getSignedMinValue(bits), APInt::getSignedMaxValue(bits)};
}

using Known = llvm::SmallDenseMap<Value, APInt>;

/// Whether the operands are one field of the left state and of the right.
bool takesBothSides(Operation *op) {
  auto x = dyn_cast<BlockArgument>(op->getOperand(0)),
       y = dyn_cast<BlockArgument>(op->getOperand(1));
  return x && y &&
         2 * llvm::AbsoluteDifference(x.getArgNumber(), y.getArgNumber()) ==
             x.getOwner()->getNumArguments();
}

std::optional<APInt> valueOf(Value value, const Known &known) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (APInt constant; value.getType().isInteger(1) &&
                      matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  return std::nullopt;
}

/// Nothing if it takes arithmetic, or a value that is not known.
std::optional<APInt> evaluate(Operation *op, const Known &known) {
  using namespace arith;
  if (op->getNumOperands() != 2)
    return std::nullopt;
  std::optional<APInt> x = valueOf(op->getOperand(0), known),
                       y = valueOf(op->getOperand(1), known);
  if (!x || !y || (x->getBitWidth() > 1 && !takesBothSides(op)))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<APInt>>(op)
      .Case([&](CmpIOp compare) {
        return APInt(1, applyCmpPredicate(compare.getPredicate(), *x, *y));
      })
      .Case([&](AndIOp) { return *x & *y; })
      .Case([&](OrIOp) { return *x | *y; })
      .Case([&](XOrIOp) { return *x ^ *y; })
      .Case([&](MaxSIOp) { return llvm::APIntOps::smax(*x, *y); })
      .Case([&](MinSIOp) { return llvm::APIntOps::smin(*x, *y); })
      .Case([&](MaxUIOp) { return llvm::APIntOps::umax(*x, *y); })
      .Case([&](MinUIOp) { return llvm::APIntOps::umin(*x, *y); })
      .Default(std::nullopt);
}

bool keepsLeft(ChainOp chain, Known known) {
  Region &combine = chain.getCombine();
  for (Operation &op : combine.getOps())
    if (std::optional<APInt> value = evaluate(&op, known))
      known[op.getResult(0)] = *value;
  return llvm::all_of(llvm::enumerate(yielded(combine)), [&](auto field) {
    Value left = combine.getArgument(field.index()), result = field.value();
    if (result == left)
      return true;
    if (auto select = result.getDefiningOp<arith::SelectOp>()) {
      std::optional<APInt> condition = valueOf(select.getCondition(), known);
      return condition &&
             left == select->getOperand(condition->isOne() ? 1 : 2);
    }
    std::optional<APInt> value = valueOf(result, known);
    return value && value == valueOf(left, known);
  });
}

/// A chain has settled once its first field is this, or if that is null, once
/// it has started.
std::optional<IntegerAttr> findSettled(ChainOp chain) {
  ValueRange sides = chain.getCombine().getArguments();
  size_t numFields = chain.getNumResults();
  if (llvm::any_of(sides.getTypes(), llvm::IsaPred<VectorType>))
    return std::nullopt;
  Known known;
  if (chain.getAscending())
    for (int64_t field : chain.getSpec().positions) {
      unsigned bits = sides[field].getType().getIntOrFloatBitWidth();
      known[sides[field]] = APInt(bits, 0);
      known[sides[numFields + field]] = APInt(bits, 1);
    }
  if (keepsLeft(chain, known))
    return IntegerAttr();

  Type key = sides[0].getType();
  if (!key.isInteger() || known.contains(sides[0]))
    return std::nullopt;
  for (const APInt &left : extremesOf(key))
    if (llvm::all_of(extremesOf(key), [&](const APInt &right) {
          known[sides[0]] = left;
          known[sides[numFields]] = right;
          return keepsLeft(chain, known);
        }))
      return IntegerAttr::get(key, left);
  return std::nullopt;
}

} // namespace

bool canSettle(ChainOp chain) { return findSettled(chain).has_value(); }

Value isUnsettled(Emitter &b, ChainOp chain, ValueRange state) {
  IntegerAttr settled = *findSettled(chain);
  return settled ? b.compare(arith::CmpIPredicate::ne, state[0],
                             b.constant(settled.getType(), settled))
                 : b.boolean(false);
}

} // namespace reduc::ir
