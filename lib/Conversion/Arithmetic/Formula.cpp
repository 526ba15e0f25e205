#include "Conversion/Arithmetic/Formula.h"

#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;

namespace reduc::ir::formula {

static unsigned widthOf(Term x) {
  return getElementTypeOrSelf(x.value).getIntOrFloatBitWidth();
}

/// The first that is not a literal.
static Term firstValue(std::initializer_list<Term> terms) {
  return *llvm::find_if(terms, [](Term term) { return term.b != nullptr; });
}

static Value valueOf(Bits x, Term like) {
  return x.b ? x.value : like.b->integer(like.value.getType(), x.literal);
}

static Value valueOf(Real x, Term like) {
  return x.b ? x.value : like.b->real(like.value.getType(), x.literal);
}

template <typename Op, typename T, typename... Rest>
static T emit(T x, Rest... rest) {
  Term like = firstValue({x, rest...});
  Values operands{valueOf(x, like), valueOf(rest, like)...};
  return {*like.b, like.b->make<Op>(like.value.getType(), operands)};
}

template <typename Predicate, typename T>
static Mask compare(Predicate predicate, T x, T y) {
  Term like = firstValue({x, y});
  Value left = valueOf(x, like), right = valueOf(y, like);
  return {{like.b, like.b->compare(predicate, left, right)}};
}

Bits Bits::resize(unsigned width) const {
  Type type = b->getIntegerType(width);
  return {*b, width < widthOf(*this) ? b->convert<TruncIOp>(value, type)
                                     : b->convert<ExtSIOp>(value, type)};
}

Real Bits::asReal() const {
  Type type = widthOf(*this) == 32 ? b->getF32Type() : b->getF64Type();
  return {*b, b->convert<BitcastOp>(value, type)};
}

Real Bits::toDouble() const {
  return {*b, b->convert<SIToFPOp>(value, b->getF64Type())};
}

bool Real::isSingle() const { return widthOf(*this) == 32; }

Real Real::like(double constant) const {
  return {*b, b->real(value.getType(), constant)};
}

Bits Real::bits() const {
  return {*b, b->convert<BitcastOp>(value, b->getIntegerType(widthOf(*this)))};
}

Real Real::toSingle() const {
  return {*b, b->convert<TruncFOp>(value, b->getF32Type())};
}

Real Real::toDouble() const {
  return {*b, b->convert<ExtFOp>(value, b->getF64Type())};
}

Mask operator&(Mask x, Mask y) {
  return {{x.b, x.b->make<AndIOp>(x.value, y.value)}};
}

Mask operator|(Mask x, Mask y) {
  return {{x.b, x.b->make<OrIOp>(x.value, y.value)}};
}

Bits operator+(Bits x, Bits y) { return emit<AddIOp>(x, y); }
Bits operator-(Bits x, Bits y) { return emit<SubIOp>(x, y); }
Bits operator*(Bits x, Bits y) { return emit<MulIOp>(x, y); }
Bits operator&(Bits x, Bits y) { return emit<AndIOp>(x, y); }
Bits operator|(Bits x, Bits y) { return emit<OrIOp>(x, y); }
Bits operator^(Bits x, Bits y) { return emit<XOrIOp>(x, y); }
Bits operator<<(Bits x, Bits count) { return emit<ShLIOp>(x, count); }
Mask operator==(Bits x, Bits y) { return compare(CmpIPredicate::eq, x, y); }
Bits operator>>(Bits x, Bits count) { return emit<ShRUIOp>(x, count); }
Bits operator%(Bits x, Bits y) { return emit<RemUIOp>(x, y); }
Bits min(Bits x, Bits y) { return emit<MinUIOp>(x, y); }
Bits max(Bits x, Bits y) { return emit<MaxUIOp>(x, y); }

Real operator-(Real x) { return emit<NegFOp>(x); }
Real operator+(Real x, Real y) { return emit<AddFOp>(x, y); }
Real operator-(Real x, Real y) { return emit<SubFOp>(x, y); }
Real operator*(Real x, Real y) { return emit<MulFOp>(x, y); }
Real operator/(Real x, Real y) { return emit<DivFOp>(x, y); }
Mask operator==(Real x, Real y) { return compare(CmpFPredicate::OEQ, x, y); }
Mask operator!=(Real x, Real y) { return compare(CmpFPredicate::UNE, x, y); }
Mask operator<(Real x, Real y) { return compare(CmpFPredicate::OLT, x, y); }
Mask operator>(Real x, Real y) { return compare(CmpFPredicate::OGT, x, y); }
Mask operator>=(Real x, Real y) { return compare(CmpFPredicate::OGE, x, y); }

Real abs(Real x) { return emit<math::AbsFOp>(x); }

Real copySign(Real magnitude, Real sign) {
  return emit<math::CopySignOp>(magnitude, sign);
}

Real select(Mask condition, Real ifTrue, Real ifFalse) {
  Term like = firstValue({ifTrue, ifFalse});
  Value yes = valueOf(ifTrue, like), no = valueOf(ifFalse, like);
  return {*like.b, like.b->select(condition.value, yes, no)};
}

Real atMost(Real x, double most) { return select(x > most, most, x); }

Real clamp(Real x, double least, double most) {
  return atMost(select(x < least, least, x), most);
}

Real mulAdd(Real x, Real y, Real z) {
  return firstValue({x, y}).b->native.fma ? emit<math::FmaOp>(x, y, z)
                                          : x * y + z;
}

Real horner(Real x, Polynomial coefficients) {
  Real sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, coefficient);
  return sum;
}

Whole nearestWhole(Real x, double factor, int64_t offset) {
  double shift = 1.5 * x.firstWhole() + static_cast<double>(offset);
  Real shifted = mulAdd(x, factor, shift);
  return {shifted - shift, shifted.bits()};
}

/// `patchLanes` for scalars and 1-D vectors.
static Values patchRow(Emitter &b, Value rare, ValueRange results,
                       ValueRange operands, Body scalar) {
  auto onlyIf = [&](Value condition, ValueRange otherwise,
                    function_ref<Values()> body) {
    return b.branch(condition, body, [&] { return Values(otherwise); });
  };
  if (!isa<VectorType>(rare.getType()))
    return onlyIf(rare, results, [&] { return scalar(operands); });

  // LLVM indexes a vector of bytes far more cheaply than one of bits.
  auto patchLane = [&](Value flags, Value lane, ValueRange before) {
    OpFoldResult at = b.make<IndexCastUIOp>(b.getIndexType(), lane).getResult();
    auto extract = [&](Value row) -> Value {
      return b.make<vector::ExtractOp>(row, at);
    };
    return onlyIf(b.isNonzero(extract(flags)), before, [&] {
      Values after = scalar(llvm::map_to_vector(operands, extract));
      for (auto [value, row] : llvm::zip_equal(after, before))
        value = b.make<vector::InsertOp>(value, row, at);
      return after;
    });
  };
  return onlyIf(anyLane(b, rare), results, [&] {
    Value flags = b.convert<ExtSIOp>(rare, b.getI8Type());
    return b.loop({b.index(0), b.index(numLanes(rare.getType()))}, results,
                  [&](Value lane, ValueRange before) {
                    return patchLane(flags, lane, before);
                  });
  });
}

Values patchLanes(Mask rare, ValueRange results, ValueRange operands,
                  Body scalar) {
  Emitter &b = *rare.b;
  SmallVector<Values> patched(results.size());
  for (auto [index, rareRow] : llvm::enumerate(rowsOf(b, rare.value))) {
    auto rowOf = [&, index](Value value) { return rowsOf(b, value)[index]; };
    Values before = llvm::map_to_vector(results, rowOf);
    Values after = patchRow(b, rareRow, before,
                            llvm::map_to_vector(operands, rowOf), scalar);
    for (auto [rows, row] : llvm::zip_equal(patched, after))
      rows.push_back(row);
  }
  Values whole;
  for (auto [result, rows] : llvm::zip_equal(results, patched))
    whole.push_back(fromRows(b, result.getType(), rows));
  return whole;
}

} // namespace reduc::ir::formula
