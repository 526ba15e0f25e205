// exp, tanh, log, log10 and pow.
//
// An exponential is 2^k e^r, where x = k ln 2 + r and |r| <= ln 2 / 2. A
// logarithm is e ln 2 + 2 atanh s, where x = 2^e (1 + f), s = f / (2 + f) and
// |s| < 0.1716. A power is one of the other, with enough bits between them:
// it magnifies the logarithm's error up to 745 times.

#include "Conversion/Arithmetic/Functions.h"
#include "Conversion/Arithmetic/Pair.h"
#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace reduc::ir::formula {
namespace {

/// (e^r - 1 - r) / r^2 on [-0.3467, 0.3467], to 2^-28 and 2^-57.
constexpr double kExp32[] = {0.49999994, 0.166665211, 0.0416682623,
                             0.00836866908, 0.00138208875};
constexpr double kExp64[] = {0.5000000000000011,     0.1666666666666646,
                             0.04166666666652852,    0.008333333333472775,
                             0.0013888888943812511,  0.0001984126954208311,
                             2.4801493030028474e-05, 2.7557561288167096e-06,
                             2.7630251439842833e-07, 2.5006555795430976e-08};

/// 2^r on [-0.5, 0.5], to 2^-28.
constexpr double kExp2[] = {1,
                            0.6931472028550661,
                            0.24022647913633907,
                            0.05550332471130646,
                            0.009618437357185549,
                            0.0013398874412009288,
                            0.0001535336202205096};

/// (tanh x - x) / x^3 in x^2, for x up to `kTanhSmall`, to 2^-27 and 2^-56.
constexpr double kTanh32[] = {-0.333332807, 0.133314058, -0.0537365153,
                              0.0206281673, -0.00569229666};
constexpr double kTanh64[] = {
    -0.33333333333332854,  0.1333333333326193,    -0.05396825393119127,
    0.021869487574335572,  -0.008863220979555613, 0.0035919889875728195,
    -0.001454957920877028, 0.0005863134002728783, -0.0002285578452081428,
    7.713710227117187e-05, -1.606900194506651e-05};
/// Below this, 1 - 2 / (e^2x + 1) loses too much to cancellation.
constexpr double kTanhSmall = 0.625;

// The rest are in s^2, for |s| up to 0.1716.

/// (2 atanh s - 2 s) / s^3, to 2^-30 and 2^-59.
constexpr double kLog32[] = {0.666667759, 0.399775863, 0.298706949};
constexpr double kLog64[] = {0.6666666666666734,  0.3999999999941695,
                             0.2857142874192843,  0.22222198616730574,
                             0.18183562214403517, 0.15314101271286729,
                             0.14795471316578612};

/// 2 atanh s / (s ln 2), to 2^-37.
constexpr double kLog2[] = {2.8853900817900873, 0.9617966733416069,
                            0.5770835849199946, 0.4116727244318463,
                            0.3407299734857501};

/// (2 atanh s - 2 s - 2/3 s^3) / s^5, to 2^-73.
constexpr double kLogTail[] = {0.3999999999999998,  0.28571428571443835,
                               0.22222222217791743, 0.18181818843708833,
                               0.15384558448988447, 0.13336263704585713,
                               0.11675796599707286, 0.11981624998067186};

/// Each as a short part, and the rest.
constexpr double kLog10Of2[] = {0x1.34413509f6p-2, 0x1.9fef311f12b36p-42};
constexpr double kLog10OfE[] = {0x1.bcb7b1p-2, 0x1.49b9438ca9aaep-28};

/// `high` is so short that its product with any exponent is exact.
struct Ln2 {
  explicit Ln2(Real like)
      : high(like.isSingle() ? 0x1.62e4p-1 : 0x1.62e42fefa38p-1),
        low(like.isSingle() ? 0x1.7f7d1cp-20 : 0x1.ef35793c7673p-45) {}
  double high, low;
};

/// 2^k, for a word whose low bits hold k plus the bias.
Real powerOfTwo(Bits biased, Real like) {
  return (biased << like.fractionBits()).asReal();
}

/// The k of an exponential whose result may be subnormal or overflow.
class Scale {
public:
  explicit Scale(Real x)
      : offset(2 * x.bias()), k(nearestWhole(x, std::numbers::log2e, offset)) {}

  Real exponent() const { return k.real; }

  /// x 2^k, rounded once.
  Real apply(Real x) const {
    if (x.b->native.ldexp) {
      Real zero = x.like(1.5 * x.firstWhole() + static_cast<double>(offset));
      return ldexp(x, (k.bits - zero.bits()).resize(32));
    }
    // 2^k may be out of range, but its square root is not.
    Bits half = k.bits >> 1;
    return x * powerOfTwo(half, x) * powerOfTwo(k.bits - half, x);
  }

private:
  static Real ldexp(Real x, Bits exponent) {
    Writer &b = *x.b;
    Values rows = rowsOf(b, x.value);
    for (auto [row, by] : llvm::zip_equal(rows, rowsOf(b, exponent.value)))
      row = b.make<LLVM::CallIntrinsicOp>(row.getType(),
                                          b.getStringAttr("llvm.ldexp"),
                                          ValueRange{row, by})
                .getResult(0);
    return {b, fromRows(b, x.value.getType(), rows)};
  }

  int64_t offset;
  Whole k;
};

/// Past these bounds, e^x rounds to 0 or to infinity.
Real clampForExp(Real x) {
  return x.isSingle() ? clamp(x, -104, 89) : clamp(x, -746, 710);
}

/// e^x / 2^k.
Real expReduced(Real x, Real k) {
  Ln2 ln2(x);
  Real r = mulAdd(k, -ln2.low, mulAdd(k, -ln2.high, x));
  Real tail = x.isSingle() ? horner(r, kExp32) : horner(r, kExp64);
  return mulAdd(mulAdd(tail, r, 1), r, 1);
}

/// Before the last rounding it is off by under half an ulp, so a result that
/// float64 can hold is exact.
Real expOfPair(Pair x) {
  Real high = clampForExp(x.high), low = select(high == x.high, x.low, 0);
  Scale scale(high);
  Ln2 ln2(high);
  Real rHigh = mulAdd(scale.exponent(), -ln2.high, high);
  Real rLow = mulAdd(scale.exponent(), -ln2.low, low);
  Real r = rHigh + rLow;
  Pair head = exactSum(1, rHigh);
  return scale.apply(head.high +
                     mulAdd(r * r, horner(r, kExp64), head.low + rLow));
}

/// x = 2^e (1 + f), with 1 + f between the square roots of 1/2 and 2.
struct Factors {
  Real e, f;
};

/// Where the logarithm is not finite, it is `e`, and `f` is harmless.
Factors factor(Real x) {
  double whole = x.firstWhole(), bias = static_cast<double>(x.bias());
  Mask isSubnormal = x < std::exp2(1 - bias);
  Bits normal = select(isSubnormal, x * whole, x).bits();

  // The exponent field now steps up at the square root of 2.
  Bits least = x.like(std::numbers::sqrt2 / 2).bits();
  Bits moved = normal + (x.like(1).bits() - least);
  Real f = ((moved & x.fractionMask()) + least).asReal() - 1;

  // Few targets convert vectors of i64, so the field is put in a float's place.
  Real field = (moved >> x.fractionBits() | x.like(whole).bits()).asReal();
  Real e = field - select(isSubnormal, whole + bias + x.fractionBits(),
                          x.like(whole + bias));
  e = select(x == kInfinity, x, e);
  return {select(x > 0, e, select(x == 0, -kInfinity, x.like(kNaN))), f};
}

/// To about 2^-65.
Pair logAsPair(Real x) {
  auto [e, f] = factor(x);
  Real s = f / (2 + f);
  Pair sf = exactProduct(s, f);
  // What rounding took from s, times the slope of 2 atanh s.
  Real lost = (mulAdd(s, -2, f) - sf.high - sf.low) / (1 + s);

  Pair z = exactProduct(s, s);
  constexpr double kTwoThirds = 2.0 / 3, kTwoThirdsLow = 0x1.5555555555555p-55;
  Pair series = exactSum(kTwoThirds, z.high * horner(z.high, kLogTail));
  series.low = series.low + kTwoThirdsLow;

  Ln2 ln2(x);
  return Pair{e * ln2.high, e * ln2.low} + Pair{s + s, lost} + z * s * series;
}

/// x^y in float64, which has bits and range to spare for float32 operands.
Real powOfSingles(Real x, Real y) {
  auto [e, f] = factor(x);
  Real s = f.toDouble() / (2 + f.toDouble());
  Real log2 = mulAdd(s, horner(s * s, kLog2), e.toDouble());
  Real t = clamp(y.toDouble() * log2, -151, 129);
  Whole k = nearestWhole(t, 1, t.bias());
  return (horner(t - k.real, kExp2) * powerOfTwo(k.bits, t)).toSingle();
}

} // namespace

Real exp(Real x) {
  x = clampForExp(x);
  Scale scale(x);
  return scale.apply(expReduced(x, scale.exponent()));
}

Real tanh(Real x) {
  Real a = abs(x), z = x * x;
  Real small =
      mulAdd(a * z, x.isSingle() ? horner(z, kTanh32) : horner(z, kTanh64), a);

  // tanh 20 rounds to 1.
  Real twice = atMost(a + a, 40);
  Whole k = nearestWhole(twice, std::numbers::log2e, x.bias());
  Real large =
      1 - 2 / mulAdd(expReduced(twice, k.real), powerOfTwo(k.bits, x), 1);
  return copySign(select(a < kTanhSmall, small, large), x);
}

Real log10(Real x) {
  if (x.isSingle())
    return log10(x.toDouble()).toSingle();
  x.b->native.fma = false;
  auto [e, f] = factor(x);
  Real s = f / (2 + f), z = s * s, halfSquare = 0.5 * f * f;
  // ln(1 + f) is `high` + `low`. The first is so short that its product with
  // the first part of 1 / ln 10 is exact, as that of `e` with log10 2 is.
  Real high = halve(f - halfSquare).high;
  Real low =
      ((f - high) - halfSquare) + s * (halfSquare + z * horner(z, kLog64));
  Pair sum = exactSum(e * kLog10Of2[0], high * kLog10OfE[0]);
  Real rest =
      e * kLog10Of2[1] + high * kLog10OfE[1] + low * std::numbers::log10e;
  return select(abs(e) < kInfinity, sum.high + (sum.low + rest), e);
}

Real log(Real x) {
  auto [e, f] = factor(x);
  Real s = f / (2 + f), z = s * s;
  Real series = x.isSingle() ? horner(z, kLog32) : horner(z, kLog64);
  // 2 s is f - s f, which leaves the error of s to a small term.
  Ln2 ln2(x);
  return mulAdd(e, ln2.high, f) + mulAdd(s, mulAdd(z, series, -f), e * ln2.low);
}

Real pow(Real x, Real y) {
  // x^0 and 1^y are 1 even if the other operand is infinite or NaN.
  Real base = select(y == 0, 1, abs(x));
  Real exponent = select(base == 1, 0, y);
  Real power = x.isSingle() ? powOfSingles(base, exponent)
                            : expOfPair(logAsPair(base) * exponent);

  Real whole = floor(y), half = whole * 0.5;
  Real ifWhole = select(floor(half) != half, copySign(power, x), power);
  Real ifFraction = select((x < 0) & (x > -kInfinity), kNaN, power);
  return select(whole == y, ifWhole, ifFraction);
}

} // namespace reduc::ir::formula
