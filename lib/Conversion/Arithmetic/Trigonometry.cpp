// sin and cos.
//
// Both write |x| as k pi/2 + r with |r| about pi/4 at most, and then take the
// sine or cosine of r as the low bits of k say. The hard part is r: it can be
// 2^-61, after every bit of x has cancelled. For ordinary arguments, pi/2 is
// subtracted in pieces (Cody and Waite). The others are multiplied, as
// integers, by just those bits of 2/pi that matter (Payne and Hanek).

#include "Conversion/Arithmetic/Functions.h"
#include "Conversion/Constants.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace reduc::ir::formula {
namespace {

// These are in r^2, for |r| up to 0.8 in float32 and 0.786 in float64.

/// (sin r - r) / r^3, to 2^-27 and 2^-57.
constexpr double kSin32[] = {-0.166666538, 0.00833209511, -0.0001950554};
constexpr double kSin64[] = {-0.1666666666666663,     0.00833333333332184,
                             -0.00019841269829358536, 2.7557313538533673e-06,
                             -2.505073439640012e-08,  1.5895434008178888e-10};

/// cos r, to 2^-32 and 2^-63.
constexpr double kCos32[] = {1, -0.5, 0.0416666418, -0.00138871302,
                             2.44120856e-05};
constexpr double kCos64[] = {1,
                             -0.5,
                             0.041666666666666595,
                             -0.0013888888888873316,
                             2.4801587288974375e-05,
                             -2.7557314206524577e-07,
                             2.0875703694014458e-09,
                             -1.1358649379950173e-11};

/// Pieces that add up to pi/2, and the least argument that they do not serve.
/// Of the subtractions, only the last two round, and the last changes r only
/// where sin r is all but r. So the result bears about one of those roundings.
struct HalfPi {
  ArrayRef<double> pieces;
  double limit;
};
constexpr double kFused32[] = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
constexpr double kFused64[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                               -0x1.f1976b7ed8fbcp-110};
/// All but the last have at most 33 bits, which leaves 20 for k.
constexpr double kUnfused64[] = {0x1.921fb544p0, 0x1.0b46p-34, 0x1.1a626331p-54,
                                 0x1.1701b839a252p-88};

HalfPi halfPiFor(Real x) {
  if (!x.b->native.fma)
    return {kUnfused64, 0x1p20};
  return x.isSingle() ? HalfPi{kFused32, 0x1p17} : HalfPi{kFused64, 0x1p30};
}

/// The first bits of 2/pi. The greatest exponent reads down to the last byte,
/// and the least reads zeros above the first.
constexpr int64_t kTwoOverPiBits = 1168;
constexpr unsigned kTableBits = 1216;
constexpr StringLiteral kTwoOverPi =
    "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561"
    "b7246e3a424dd2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484"
    "e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980f"
    "ef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b"
    "3d0739f78a5292ea6bfb5fb11f8d5d085603";

/// pi/2 times 2^62.
constexpr int64_t kHalfPiFixed = 0x6487ed5110b4611a;

/// Enough for a shifted significand (60 bits), the worst cancellation (62), the
/// precision of r (53) and the quadrant (2), with some to spare.
constexpr unsigned kWindowBits = 192;

Value addressOfTable(Emitter &b) {
  return addressOfConstant(b, "reduc.two_over_pi",
                           b.getIntegerAttr(b.getIntegerType(kTableBits),
                                            APInt(kTableBits, kTwoOverPi, 16)));
}

/// The bits of the table from its `byte`th lowest byte up, on a little-endian
/// target.
Bits loadWindow(Value table, Bits byte) {
  Writer &b = *byte.b;
  Value address = b.make<LLVM::GEPOp>(table.getType(), b.getI8Type(), table,
                                      ValueRange{byte.value});
  return {b, b.make<LLVM::LoadOp>(b.getIntegerType(kWindowBits), address,
                                  /*alignment=*/1)};
}

/// k pi/2 + r. Only the two lowest bits of `k` count.
struct Angle {
  Bits k;
  Real r;
};

/// For a scalar float64 of at least 2^17.
Angle reduceLarge(Real x, Value table) {
  // x 2/pi modulo 4, in fixed point. Bits of 2/pi above the window would add
  // multiples of 4, and those below it too little.
  constexpr int64_t kPoint = kWindowBits - 2;
  Bits exponent = (x.bits() >> 52) - (x.bias() + 52);
  Bits significand = (x.bits() & x.fractionMask()) + (x.fractionMask() + 1);
  Bits below = kTwoOverPiBits - kPoint - exponent, toByte = (0 - below) & 7;
  Bits quarters = (significand << toByte).resize(kWindowBits) *
                  loadWindow(table, (below + toByte) >> 3);

  // Read as signed, the fraction is the distance from the nearest integer.
  Bits k = ((quarters >> (kPoint - 1)).resize(64) + 1) >> 1;
  Bits fraction = (quarters >> (kPoint - 128)).resize(128);
  Bits radians = fraction.resize(kWindowBits) * kHalfPiFixed;

  // Each piece converts exactly, and only the first has a sign.
  auto piece = [&](int shift, bool isFirst) {
    Bits bits = (radians >> shift).resize(48).resize(64);
    return (isFirst ? bits : bits & ((int64_t{1} << 48) - 1)).toDouble() *
           std::ldexp(1, shift - (128 + 62));
  };
  Real r = piece(144, true) + piece(96, false) + piece(48, false);
  // An infinity gives NaN.
  return {k, r + (x - x)};
}

Angle narrow(Angle angle) { return {angle.k.resize(32), angle.r.toSingle()}; }

/// For x >= 0.
Angle reduce(Real x) {
  Writer &b = *x.b;
  // float32 has too few bits to share between k and a piece.
  if (x.isSingle() && !b.native.fma)
    return narrow(reduce(x.toDouble()));

  auto [pieces, limit] = halfPiFor(x);
  Whole k = nearestWhole(x, 2 / std::numbers::pi);
  Real r = x;
  for (double piece : pieces)
    r = mulAdd(k.real, -piece, r);

  Value table = addressOfTable(b);
  Values patched = patchLanes(
      x >= limit, {k.bits.value, r.value}, x.value, [&](ValueRange lane) {
        Angle angle = reduceLarge(Real(b, lane[0]).toDouble(), table);
        if (x.isSingle())
          angle = narrow(angle);
        return Values{angle.k.value, angle.r.value};
      });
  return {{b, patched[0]}, {b, patched[1]}};
}

/// Negates the lanes of x where the top bit of `flip` is set.
Real flipSign(Real x, Bits flip) {
  return (x.bits() ^ (flip & x.like(-0.0).bits())).asReal();
}

Real sineOf(Angle angle) {
  auto [k, r] = angle;
  bool isSingle = r.isSingle();
  Real z = r * r;
  Real sine =
      mulAdd(r * z, isSingle ? horner(z, kSin32) : horner(z, kSin64), r);
  Real cosine = isSingle ? horner(z, kCos32) : horner(z, kCos64);
  return flipSign(select((k & 1) == 0, sine, cosine),
                  k << (isSingle ? 30 : 62));
}

} // namespace

Real sin(Real x) { return flipSign(sineOf(reduce(abs(x))), x.bits()); }

Real cos(Real x) {
  auto [k, r] = reduce(abs(x));
  return sineOf({k + 1, r});
}

} // namespace reduc::ir::formula
