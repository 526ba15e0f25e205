// floor, ceil and fmod, all exact.

#include "Conversion/Arithmetic/Functions.h"
#include "Conversion/Arithmetic/Pair.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace reduc::ir::formula {
namespace {

/// A positive, finite float64: `significand` times 2^(`field` - 1075).
struct Unpacked {
  explicit Unpacked(Real x)
      : field(max(x.bits() >> 52, 1)),
        significand(x.bits() - ((field - 1) << 52)) {}
  Bits field, significand;
};

/// The remainder of scalar float64s x >= y > 0, with as many bits of the
/// quotient a step as a word has room for.
Real longDivision(Real x, Real y) {
  constexpr int64_t kStep = 64 - 53;
  Writer &b = *x.b;
  Unpacked dividend(x), divisor(y);
  Bits gap = dividend.field - divisor.field;
  Span steps{.lower = b.index(0), .upper = (gap + 1).value, .step = kStep};
  Values left = b.loop(
      steps, dividend.significand.value, [&](Value done, ValueRange before) {
        Bits shifted = Bits(b, before[0]) << min(gap - Bits(b, done), kStep);
        return Values{(shifted % divisor.significand).value};
      });
  return Bits(b, left[0]).toDouble() * 0x1p-52 * (divisor.field << 52).asReal();
}

/// x - q y, for a result that is exact. Without FMA, q has at most 26 bits.
Real subtractMultiple(Real x, Real q, Real y) {
  if (x.b->native.fma)
    return mulAdd(-q, y, x);
  auto [high, low] = halve(y);
  return x - q * high - q * low;
}

} // namespace

Real floor(Real x) {
  if (x.b->native.rounding)
    return {*x.b, x.b->make<math::FloorOp>(x.value)};
  Real nearest = copySign(abs(x) + x.firstWhole() - x.firstWhole(), x);
  Real whole = select(abs(x) < x.firstWhole(), nearest, x);
  return whole - select(whole > x, 1, x.like(0));
}

Real ceil(Real x) {
  if (x.b->native.rounding)
    return {*x.b, x.b->make<math::CeilOp>(x.value)};
  return -floor(-x);
}

Real fmod(Real x, Real y) {
  Writer &b = *x.b;
  // Half of a float32 would leave too few bits for the quotient.
  if (x.isSingle() && !b.native.fma)
    return fmod(x.toDouble(), y.toDouble()).toSingle();

  // The quotient may round up to an integer: then one divisor is given back.
  Real dividend = abs(x), divisor = abs(y), quotient = dividend / divisor;
  Real left = subtractMultiple(dividend, floor(quotient), divisor);
  left = select(left < 0, left + divisor, left);
  left = select(dividend < divisor, dividend, left);

  Mask isLong = (quotient >= (b.native.fma ? x.firstWhole() : 0x1p26)) &
                (dividend < kInfinity) & (divisor > 0);
  Values patched = patchLanes(
      isLong, left.value, {dividend.value, divisor.value},
      [&](ValueRange lane) {
        Real exact = longDivision(Real(b, lane[0]).toDouble(),
                                  Real(b, lane[1]).toDouble());
        return Values{(x.isSingle() ? exact.toSingle() : exact).value};
      });
  return copySign({b, patched[0]}, x);
}

} // namespace reduc::ir::formula
