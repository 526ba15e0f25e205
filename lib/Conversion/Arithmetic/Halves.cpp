#include "Conversion/Arithmetic/Halves.h"

#include "Dialect/IR/Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace reduc::ir {
namespace {

bool isHalf(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// float32 has this many more fraction bits than float16, and its exponent's
/// bias is greater by `kRebias`, shown in place.
constexpr int64_t kExtraBits = 13;
constexpr int64_t kRebias = 112 << 23;
/// float16's smallest normal number, and its first overflow, as float32 bits.
constexpr int64_t kSmallestNormal = 113 << 23;
constexpr int64_t kOverflow = 143 << 23;

class HalfExpander {
public:
  HalfExpander(func::FuncOp kernel, bool nativeHalf)
      : kernel(kernel), nativeHalf(nativeHalf), b(kernel) {}

  void run() {
    kernel.walk([&](Operation *op) {
      b.setInsertionPoint(op);
      if (op->hasTrait<OpTrait::Elementwise>() &&
          !isa<arith::SelectOp, arith::BitcastOp>(op) &&
          (llvm::any_of(op->getOperandTypes(), isHalf) ||
           llvm::any_of(op->getResultTypes(), isHalf)))
        computeWide(op);
    });
    kernel.walk([&](Operation *op) { holdAsBits(op); });
  }

private:
  void computeWide(Operation *op) {
    Type type = op->getResult(0).getType();
    for (OpOperand &operand : op->getOpOperands())
      if (isHalf(operand.get().getType()))
        operand.set(extend(operand.get()));

    Value result = op->getOperand(0);
    if (isa<arith::ExtFOp>(op)) {
      result = b.convert<arith::ExtFOp>(result, getElementTypeOrSelf(type));
    } else if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
      result = integerToOdd(op->getName(), result);
    } else if (!isa<arith::TruncFOp>(op)) {
      result = b.clone(*op)->getResult(0);
      if (isHalf(type))
        result.setType(typeLike(type, b.getF32Type()));
    }
    op->getResult(0).replaceAllUsesWith(
        isHalf(type) ? truncate(result, getElementTypeOrSelf(type)) : result);
    op->erase();
  }

  void holdAsBits(Operation *op) {
    if (hardware.contains(op))
      return;
    auto retype = [&](Value value) {
      if (isHalf(value.getType()))
        value.setType(typeLike(value.getType(), b.getI16Type()));
    };
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && isHalf(constant.getType()))
      constant.setValueAttr(asBits(constant.getValue()));
    llvm::for_each(op->getResults(), retype);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), retype);
  }

  TypedAttr asBits(TypedAttr value) {
    if (auto lanes = dyn_cast<DenseElementsAttr>(value))
      return lanes.bitcast(b.getI16Type());
    return b.getIntegerAttr(b.getI16Type(),
                            cast<FloatAttr>(value).getValue().bitcastToAPInt());
  }

  template <typename Op>
  Value with(Value bits, int64_t constant) {
    return b.make<Op>(bits, b.integer(bits.getType(), constant));
  }
  Value isBelow(Value bits, int64_t bound) {
    return b.compare(CmpIPredicate::slt, bits,
                     b.integer(bits.getType(), bound));
  }
  Value bitcast(Value value, Type element) {
    return b.convert<arith::BitcastOp>(value, element);
  }
  Value toBits(Value value) { return bitcast(value, b.getI32Type()); }
  Value toFloat(Value bits) { return bitcast(bits, b.getF32Type()); }
  Value inHardware(Value value) {
    hardware.insert(value.getDefiningOp());
    return value;
  }

  Value extend(Value half) {
    Type type = getElementTypeOrSelf(half);
    Value stored = bitcast(half, b.getI16Type());
    if (type.isF16() && nativeHalf)
      return b.convert<arith::ExtFOp>(inHardware(bitcast(stored, type)),
                                      b.getF32Type());
    Value bits = b.convert<arith::ExtUIOp>(stored, b.getI32Type());
    if (type.isBF16())
      return toFloat(with<arith::ShLIOp>(bits, 16));

    Value magnitude = with<arith::AndIOp>(bits, 0x7fff);
    Value shifted = with<arith::ShLIOp>(magnitude, kExtraBits);
    // A subnormal is read with a leading one, which is then taken away.
    Value withOne = toFloat(b.add(shifted, kSmallestNormal));
    Value subnormal = toBits(
        b.make<arith::SubFOp>(withOne, b.real(withOne.getType(), 0x1p-14)));
    Value finite = b.select(isBelow(magnitude, 0x0400), subnormal,
                            b.add(shifted, kRebias));
    Value any = b.select(isBelow(magnitude, 0x7c00), finite,
                         b.add(shifted, 2 * kRebias));
    Value sign = with<arith::ShLIOp>(with<arith::AndIOp>(bits, 0x8000), 16);
    return toFloat(b.make<arith::OrIOp>(any, sign));
  }

  Value truncate(Value wide, Type half) {
    if (getElementTypeOrSelf(wide).isF64())
      wide = roundToOdd(wide);
    if (half.isF16() && nativeHalf) {
      Value rounded = inHardware(b.convert<arith::TruncFOp>(wide, half));
      return bitcast(bitcast(rounded, b.getI16Type()), half);
    }
    Value isNaN = b.compare(CmpFPredicate::UNO, wide, wide);
    Value bits = half.isF16() ? toFloat16Bits(toBits(wide))
                              : shiftToNearestEven(toBits(wide), 16);
    bits = b.select(
        isNaN, b.integer(bits.getType(), half.isF16() ? 0x7e00 : 0x7fc0), bits);
    return bitcast(b.convert<arith::TruncIOp>(bits, b.getI16Type()), half);
  }

  Value toFloat16Bits(Value bits) {
    Value magnitude = with<arith::AndIOp>(bits, 0x7fffffff);
    // Adding 0.5 leaves just the bits that a subnormal keeps, rounded.
    Value value = toFloat(magnitude), half = b.real(value.getType(), 0.5);
    Value subnormal =
        b.sub(toBits(b.make<arith::AddFOp>(value, half)), toBits(half));
    Value normal = shiftToNearestEven(b.add(magnitude, -kRebias), kExtraBits);
    Value finite =
        b.select(isBelow(magnitude, kSmallestNormal), subnormal, normal);
    Value any = b.select(isBelow(magnitude, kOverflow), finite,
                         b.integer(bits.getType(), 0x7c00));
    Value sign = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, 16), 0x8000);
    return b.make<arith::OrIOp>(any, sign);
  }

  Value shiftToNearestEven(Value bits, int64_t shift) {
    Value isOdd = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, shift), 1);
    Value underHalf = b.add(bits, (int64_t{1} << (shift - 1)) - 1);
    return with<arith::ShRUIOp>(b.add(underHalf, isOdd), shift);
  }

  /// To float32, with the last bit set if any was lost, so that rounding again
  /// gives what rounding once would.
  Value roundToOdd(Value exact) {
    Value nearest = b.convert<arith::TruncFOp>(exact, b.getF32Type());
    Value back = b.convert<arith::ExtFOp>(nearest, b.getF64Type());
    Value roundedOut = b.compare(CmpFPredicate::OGT, b.make<math::AbsFOp>(back),
                                 b.make<math::AbsFOp>(exact));
    Value bits = toBits(nearest);
    Value towardZero = b.select(roundedOut, b.add(bits, -1), bits);
    return toFloat(b.select(b.compare(CmpFPredicate::ONE, back, exact),
                            with<arith::OrIOp>(towardZero, 1), bits));
  }

  /// The same from an integer to float64, which holds all but its lowest 11
  /// bits.
  Value integerToOdd(OperationName conversion, Value integer) {
    Type type = typeLike(integer.getType(), b.getF64Type());
    Value nearest = b.makeNamed(conversion, integer, type);
    if (byteSize(integer.getType()) < 8)
      return nearest;
    constexpr int64_t kLow = 0x7ff;
    Value carried = b.add(with<arith::AndIOp>(integer, kLow), kLow);
    Value odd =
        with<arith::AndIOp>(b.make<arith::OrIOp>(integer, carried), ~kLow);
    Value isExact = b.compare(CmpFPredicate::OLT, b.make<math::AbsFOp>(nearest),
                              b.real(type, 0x1p53));
    return b.select(isExact, nearest, b.makeNamed(conversion, odd, type));
  }

  func::FuncOp kernel;
  bool nativeHalf;
  Emitter b;
  /// The ops whose float16 result feeds a conversion instruction, or is one's.
  DenseSet<Operation *> hardware;
};

} // namespace

void expandHalves(func::FuncOp kernel, bool nativeHalf) {
  HalfExpander(kernel, nativeHalf).run();
}

} // namespace reduc::ir
