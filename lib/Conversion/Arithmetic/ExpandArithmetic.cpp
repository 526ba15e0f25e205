// Gives every op a defined result for every operand, in terms of ops that each
// target has vector instructions for.

#include "reduc/Conversion/Passes.h"

#include "Conversion/Arithmetic/Functions.h"
#include "Conversion/Arithmetic/Halves.h"
#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace reduc::ir {

#define GEN_PASS_DEF_EXPANDARITHMETIC
#include "reduc/Conversion/Passes.h.inc"

namespace {

using formula::Real;
using formula::Writer;

unsigned bitWidth(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

/// Divides by 1 where the divisor is 0 or could overflow, and then gives those
/// lanes their own answer.
Value expandDivision(Emitter &b, Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  Type type = x.getType();
  Value zero = b.zero(type), byZero = b.isZero(y), avoid = byZero, byMinusOne;
  if (isa<arith::DivSIOp, arith::RemSIOp>(op)) {
    byMinusOne = b.compare(CmpIPredicate::eq, y, b.integer(type, -1));
    avoid = b.make<arith::OrIOp>(byZero, byMinusOne);
  }
  Value result = b.makeNamed(op->getName(),
                             {x, b.select(avoid, b.integer(type, 1), y)}, type);
  if (isa<arith::DivSIOp>(op))
    result = b.select(byMinusOne, b.sub(zero, x), result);
  return b.select(byZero, zero, result);
}

Value expandShift(Emitter &b, Operation *op) {
  Value x = op->getOperand(0), count = op->getOperand(1);
  Type type = x.getType();
  Value most = b.integer(type, bitWidth(type) - 1);
  Value result = b.makeNamed(op->getName(),
                             {x, b.make<arith::MinUIOp>(count, most)}, type);
  if (isa<arith::ShRSIOp>(op))
    return result;
  return b.select(b.compare(CmpIPredicate::ugt, count, most), b.zero(type),
                  result);
}

/// LLVM's own saturating casts are scalar on x86.
Value expandFloatToInteger(Emitter &b, Operation *op) {
  Value x = op->getOperand(0);
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  bool isSigned = isa<arith::FPToSIOp>(op);
  unsigned bits = bitWidth(type);
  double above = std::ldexp(1.0, static_cast<int>(bits - isSigned));
  auto limit = [&](const APInt &value) {
    return b.constant(type, b.getIntegerAttr(element, value));
  };
  auto test = [&](CmpFPredicate predicate, double bound) {
    return b.compare(predicate, x, b.real(x.getType(), bound));
  };
  // LLVM's NVPTX target gets a conversion to i1 the wrong way round.
  Type direct = bits == 1 ? typeLike(type, b.getI32Type()) : type;
  Value result = b.convert<arith::TruncIOp>(
      b.makeNamed(op->getName(), x, direct), element);
  if (op->hasAttr(kLooseAttrName)) {
    Values rows = rowsOf(b, result);
    for (Value &row : rows)
      row = b.make<LLVM::FreezeOp>(row);
    return fromRows(b, type, rows);
  }
  result = b.select(test(CmpFPredicate::OGE, above),
                    limit(isSigned ? APInt::getSignedMaxValue(bits)
                                   : APInt::getMaxValue(bits)),
                    result);
  if (!isSigned)
    return b.select(test(CmpFPredicate::ULE, 0), b.zero(type), result);
  result = b.select(test(CmpFPredicate::OLE, -above),
                    limit(APInt::getSignedMinValue(bits)), result);
  return b.select(test(CmpFPredicate::UNO, 0), b.zero(type), result);
}

/// A compare and select is one instruction, which takes its second operand on
/// a tie. So the two ways round differ only for zeros of opposite sign, and
/// their sign bits then say which to keep.
Value expandExtremum(Emitter &b, Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  bool isMax = isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
  auto pick = [&](Value first, Value second) {
    Value wins = b.compare(isMax ? CmpFPredicate::OGT : CmpFPredicate::OLT,
                           first, second);
    return b.convert<arith::BitcastOp>(b.select(wins, first, second),
                                       b.getIntegerType(bitWidth(x.getType())));
  };
  Value one = pick(x, y), other = pick(y, x);
  Value bits = isMax ? Value(b.make<arith::AndIOp>(one, other))
                     : Value(b.make<arith::OrIOp>(one, other));
  Value result = b.convert<arith::BitcastOp>(bits, getElementTypeOrSelf(x));

  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return b.select(
        b.compare(CmpFPredicate::UNO, x, y),
        b.real(x.getType(), std::numeric_limits<double>::quiet_NaN()), result);
  result = b.select(b.compare(CmpFPredicate::UNO, x, x), y, result);
  return b.select(b.compare(CmpFPredicate::UNO, y, y), x, result);
}

/// Upstream converts this and the next for one-dimensional vectors only.
Value expandAbs(Emitter &b, Operation *op) {
  Value x = op->getOperand(0);
  return b.make<arith::MaxSIOp>(x, b.sub(b.zero(x.getType()), x));
}

Value expandClassTest(Emitter &b, Operation *op) {
  Value x = op->getOperand(0);
  if (isa<math::IsNaNOp>(op))
    return b.compare(CmpFPredicate::UNO, x, x);
  return b.compare(
      isa<math::IsInfOp>(op) ? CmpFPredicate::OEQ : CmpFPredicate::OLT,
      b.make<math::AbsFOp>(x),
      b.real(x.getType(), std::numeric_limits<double>::infinity()));
}

/// Knuth's two-sum finds the rounding error of an addition exactly.
Values expandPair(Emitter &b, AddPairOp op) {
  auto plus = [&](Value x, Value y) -> Value {
    return b.make<arith::AddFOp>(x, y);
  };
  auto minus = [&](Value x, Value y) -> Value {
    return b.make<arith::SubFOp>(x, y);
  };
  Value left = op.getLeftHigh(), right = op.getRightHigh();
  Value sum = plus(left, right);
  Value rightKept = minus(sum, left), leftKept = minus(sum, rightKept);
  Value leftLost = minus(left, leftKept), rightLost = minus(right, rightKept);
  Value error = plus(plus(leftLost, rightLost), op.getRightLow());
  return {sum, plus(op.getLeftLow(), error)};
}

Values apply(Writer &b, Real (*function)(Real), Operation *op) {
  return {function({b, op->getOperand(0)}).value};
}

Values apply(Writer &b, Real (*function)(Real, Real), Operation *op) {
  return {function({b, op->getOperand(0)}, {b, op->getOperand(1)}).value};
}

/// But for `contract`, flags are promises that make a result poison if broken.
void dropFlags(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    if (arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr())
      op->setAttr(
          flagged.getFastMathAttrName(),
          arith::FastMathFlagsAttr::get(
              context, flags.getValue() & arith::FastMathFlags::contract));
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    context, arith::IntegerOverflowFlags::none));
}

void expand(Operation *op, formula::Instructions native) {
  using namespace arith;
  dropFlags(op);
  Writer b(op, native);
  auto by = [&](Value (*expander)(Emitter &, Operation *)) {
    return [&b, expander](Operation *op) { return Values{expander(b, op)}; };
  };
  auto as = [&](auto function) {
    return [&b, function](Operation *op) { return apply(b, function, op); };
  };
  Values results =
      TypeSwitch<Operation *, Values>(op)
          .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(by(expandDivision))
          .Case<ShLIOp, ShRSIOp, ShRUIOp>(by(expandShift))
          .Case<FPToSIOp, FPToUIOp>(by(expandFloatToInteger))
          .Case<MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp>(
              by(expandExtremum))
          .Case<math::AbsIOp>(by(expandAbs))
          .Case<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(
              by(expandClassTest))
          .Case<math::ExpOp>(as(formula::exp))
          .Case<math::LogOp>(as(formula::log))
          .Case<math::Log10Op>(as(formula::log10))
          .Case<math::TanhOp>(as(formula::tanh))
          .Case<math::PowFOp>(as(formula::pow))
          .Case<math::SinOp>(as(formula::sin))
          .Case<math::CosOp>(as(formula::cos))
          .Case<math::FloorOp>(as(formula::floor))
          .Case<math::CeilOp>(as(formula::ceil))
          .Case<RemFOp>(as(formula::fmod))
          .Case([&](AddPairOp pair) { return expandPair(b, pair); })
          .Default(Values());
  if (results.empty())
    return;
  op->replaceAllUsesWith(results);
  op->erase();
}

/// LLVM hoists a formula out of a loop only if it has no branch, and would
/// leave the `cos(t)` of `x * cos(t)` behind.
void hoistBranchingFormulas(func::FuncOp kernel) {
  WalkResult found = kernel.walk([](Operation *op) {
    return isa<math::SinOp, math::CosOp, arith::RemFOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (found.wasInterrupted())
    kernel.walk([](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
}

struct ExpandArithmeticPass : impl::ExpandArithmeticBase<ExpandArithmeticPass> {
  using ExpandArithmeticBase::ExpandArithmeticBase;

  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      expandHalves(kernel, nativeHalf);
      hoistBranchingFormulas(kernel);
      kernel.walk([&](Operation *op) {
        if (nativeExtrema && isa<arith::MaximumFOp, arith::MinimumFOp>(op) &&
            getElementTypeOrSelf(op->getResult(0)).isF32())
          return dropFlags(op);
        expand(op, {nativeFma, nativeRounding, nativeLdexp});
      });
    }
  }
};

} // namespace
} // namespace reduc::ir
