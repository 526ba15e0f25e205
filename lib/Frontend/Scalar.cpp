#include "Frontend/Scalar.h"

#include "Support/Format.h"
#include "Support/Promotion.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;

namespace reduc::frontend {
namespace {

bool isSigned(DType dtype) { return kindOf(dtype) == DTypeKind::Signed; }
bool isInteger(DType dtype) { return !isFloat(dtype) && dtype != DType::Bool; }

/// Bool, then the integers, then the floats.
int category(DType dtype) { return isFloat(dtype) ? 2 : isInteger(dtype); }

/// Whether `number` is weak and takes on the type of `other`.
bool adopts(const ValueType &number, const ValueType &other) {
  if (number.computed && isInteger(number.dtype) && isInteger(other.dtype))
    return false;
  return number.weak && !other.weak &&
         category(number.dtype) <= category(other.dtype);
}

Value convert(ir::Emitter &b, Value value, DType from, DType to) {
  Type type = ir::scalarType(b.getContext(), to);
  if (from == to)
    return value;
  if (to == DType::Bool)
    return isFloat(from)
               ? b.compare(CmpFPredicate::UNE, value, b.zero(value.getType()))
               : b.isNonzero(value);
  if (isFloat(from) && isFloat(to)) {
    if (sizeOf(from) == sizeOf(to))
      return b.convert<TruncFOp>(b.convert<ExtFOp>(value, b.getF32Type()),
                                 type);
    return sizeOf(from) < sizeOf(to) ? b.convert<ExtFOp>(value, type)
                                     : b.convert<TruncFOp>(value, type);
  }
  if (isFloat(from))
    return isSigned(to) ? b.convert<FPToSIOp>(value, type)
                        : b.convert<FPToUIOp>(value, type);
  if (isFloat(to))
    return isSigned(from) ? b.convert<SIToFPOp>(value, type)
                          : b.convert<UIToFPOp>(value, type);
  if (sizeOf(from) > sizeOf(to))
    return b.convert<TruncIOp>(value, type);
  return isSigned(from) ? b.convert<ExtSIOp>(value, type)
                        : b.convert<ExtUIOp>(value, type);
}

/// Operands that have been brought to one type.
class Operands {
public:
  Operands(ir::Emitter &b, ArrayRef<Scalar> scalars, ValueType type)
      : b(b), type(type) {
    for (const Scalar &scalar : scalars)
      values.push_back(scalar.emit(b, type.dtype));
  }

  /// Applies the op that is for this kind of type.
  template <typename Float, typename Signed = Float, typename Unsigned = Signed>
  Scalar make() const {
    StringRef name = isFloat(type.dtype)    ? Float::getOperationName()
                     : isSigned(type.dtype) ? Signed::getOperationName()
                                            : Unsigned::getOperationName();
    return wrap(
        b.makeNamed({name, b.getContext()}, values, values[0].getType()));
  }

  Scalar wrap(Value value) const { return {b, value, type}; }
  Value operator[](size_t index) const { return values[index]; }

private:
  ir::Emitter &b;
  ValueType type;
  ir::Values values;
};

Scalar compareIn(ir::Emitter &b, Operator op, const Scalar &x, const Scalar &y,
                 DType dtype) {
  using F = CmpFPredicate;
  using I = CmpIPredicate;
  auto by = [&](F ofFloats, I ofSigned, I ofUnsigned) {
    Value left = x.emit(b, dtype), right = y.emit(b, dtype);
    Value result =
        isFloat(dtype)
            ? b.compare(ofFloats, left, right)
            : b.compare(isSigned(dtype) ? ofSigned : ofUnsigned, left, right);
    return Scalar(b, result, {DType::Bool});
  };
  switch (op) {
  case Operator::Equal:
    return by(F::OEQ, I::eq, I::eq);
  case Operator::NotEqual:
    return by(F::UNE, I::ne, I::ne);
  case Operator::Less:
    return by(F::OLT, I::slt, I::ult);
  default:
    return by(F::OLE, I::sle, I::ule);
  }
}

/// Integers compare exactly, also where no type holds both.
Scalar compare(ir::Emitter &b, Operator op, const Scalar &x, const Scalar &y) {
  auto exact = [](ValueType type, const ValueType &other) {
    type.weak &= type.fitsIn(other.dtype) && !other.weak;
    return type;
  };
  DType dtype =
      promote(exact(x.type(), y.type()), exact(y.type(), x.type())).dtype;
  if (!isFloat(dtype) || isFloat(x.dtype()) || isFloat(y.dtype()))
    return compareIn(b, op, x, y, dtype);

  // One is uint64 and the other signed: below it if negative.
  bool leftIsSigned = isSigned(x.dtype());
  Scalar isNegative =
      compareIn(b, Operator::Less, leftIsSigned ? x : y, 0, DType::Int64);
  bool ifNegative =
      op == Operator::NotEqual || (op != Operator::Equal && leftIsSigned);
  return ifelse(isNegative, ifNegative, compareIn(b, op, x, y, DType::UInt64));
}

/// The quotient rounded down, and its remainder, which has `y`'s sign.
std::pair<Scalar, Scalar> divideDown(ir::Emitter &b, const Operands &both) {
  Scalar x = both.wrap(both[0]), y = both.wrap(both[1]);
  Scalar remainder = both.make<RemFOp, RemSIOp, RemUIOp>();
  Scalar quotient = both.make<DivFOp, DivSIOp, DivUIOp>();
  if (kindOf(x.dtype()) == DTypeKind::Unsigned)
    return {quotient, remainder};

  Scalar isZero = apply(Operator::Equal, {remainder, 0});
  Scalar roundedUp = ~isZero & apply(Operator::Xor, {remainder < 0, y < 0});
  Scalar down = ifelse(roundedUp, remainder + y, remainder);
  if (!isFloat(x.dtype()))
    return {ifelse(roundedUp, quotient - 1, quotient), down};

  // x - remainder is a multiple of y, so this is whole but for rounding.
  Scalar nearly = (x - remainder) / y;
  nearly = ifelse(roundedUp, nearly - 1, nearly);
  Scalar whole = apply(Operator::Floor, {nearly});
  whole = ifelse(Scalar(0.5) < nearly - whole, whole + 1, whole);
  auto withSign = [&](const Scalar &value, const Scalar &sign) {
    return both.wrap(b.make<math::CopySignOp>(value.emit(b), sign.emit(b)));
  };
  return {ifelse(apply(Operator::Equal, {y, 0}), quotient,
                 withSign(whole, quotient)),
          withSign(down, y)};
}

/// By squaring, once for each bit of the exponent.
Scalar integerPower(ir::Emitter &b, Scalar base, const Scalar &exponent) {
  using enum Operator;
  Scalar isUnit = apply(Equal, {apply(Abs, {base}), 1});
  Scalar power = cast(b, 1, base.dtype());
  for (int bit : llvm::seq(8 * sizeOf(base.dtype()))) {
    power = ifelse(apply(ShiftRight, {exponent, bit}) & 1, power * base, power);
    base = base * base;
  }
  return ifelse((exponent < 0) & ~isUnit, 0, power);
}

/// The type that `op` computes in, given that of its operands.
DType workingType(Operator op, DType dtype) {
  using enum Operator;
  auto refuseIf = [&](bool wrong, std::string_view what) {
    if (wrong)
      throw makeError(Error::Kind::Type, "{} is not defined on {}", what,
                      dtype);
  };
  switch (op) {
  case Subtract:
  case Negate:
    refuseIf(dtype == DType::Bool, "'-'");
    return dtype;
  case And:
  case Or:
  case Xor:
  case Invert:
    refuseIf(isFloat(dtype), "a bitwise operation");
    return dtype;
  case ShiftLeft:
  case ShiftRight:
    refuseIf(isFloat(dtype), "a shift");
    [[fallthrough]];
  case FloorDivide:
  case Remainder:
  case Power:
  case Square:
  case Cube:
    return dtype == DType::Bool ? DType::Int8 : dtype;
  case Divide:
    return isFloat(dtype) ? dtype : DType::Float64;
  case Sqrt:
  case Exp:
  case Log:
  case Log10:
  case Sin:
  case Cos:
  case Tanh:
    return isFloat(dtype) ? dtype : reduc::promote(dtype, DType::Float16);
  default:
    return dtype;
  }
}

Scalar compute(ir::Emitter &b, Operator op, ArrayRef<Scalar> scalars) {
  using enum Operator;
  // Integers divide as float64, so a number need not fit the other's type.
  bool dividesIntegers = op == Divide && !isFloat(scalars[0].dtype()) &&
                         !isFloat(scalars[1].dtype());
  ValueType type = dividesIntegers
                       ? ValueType{DType::Float64, scalars[0].type().weak &&
                                                       scalars[1].type().weak}
                       : promote(scalars.front().type(), scalars.back().type());
  DType dtype = type.dtype = workingType(op, type.dtype);
  Operands x(b, scalars, type);
  Type emitted = x[0].getType();
  switch (op) {
  case Add:
    return dtype == DType::Bool ? x.make<OrIOp>() : x.make<AddFOp, AddIOp>();
  case Subtract:
    return x.make<SubFOp, SubIOp>();
  case Multiply:
    return dtype == DType::Bool ? x.make<AndIOp>() : x.make<MulFOp, MulIOp>();
  case Divide:
    return x.make<DivFOp>();
  case FloorDivide:
    return divideDown(b, x).first;
  case Remainder:
    return divideDown(b, x).second;
  case And:
    return x.make<AndIOp>();
  case Or:
    return x.make<OrIOp>();
  case Xor:
    return x.make<XOrIOp>();
  case ShiftLeft:
    return x.make<ShLIOp>();
  case ShiftRight:
    return x.make<ShRSIOp, ShRSIOp, ShRUIOp>();
  case Minimum:
    return dtype == DType::Bool ? x.make<AndIOp>()
                                : x.make<MinimumFOp, MinSIOp, MinUIOp>();
  case Maximum:
    return dtype == DType::Bool ? x.make<OrIOp>()
                                : x.make<MaximumFOp, MaxSIOp, MaxUIOp>();
  case Power:
    return isFloat(dtype) ? x.make<math::PowFOp>()
                          : integerPower(b, x.wrap(x[0]), x.wrap(x[1]));
  case Square:
    return x.wrap(x[0]) * x.wrap(x[0]);
  case Cube:
    return x.wrap(x[0]) * x.wrap(x[0]) * x.wrap(x[0]);
  case SquareRoot:
    return x.wrap(b.make<math::SqrtOp>(x[0]));
  case Negate:
    return isFloat(dtype) ? x.make<NegFOp>()
                          : x.wrap(b.sub(b.zero(emitted), x[0]));
  case Invert:
    return x.wrap(b.make<XOrIOp>(x[0], b.integer(emitted, -1)));
  case Abs:
    return isFloat(dtype) || isSigned(dtype)
               ? x.make<math::AbsFOp, math::AbsIOp>()
               : x.wrap(x[0]);
  case Floor:
    return isFloat(dtype) ? x.make<math::FloorOp>() : x.wrap(x[0]);
  case Ceil:
    return isFloat(dtype) ? x.make<math::CeilOp>() : x.wrap(x[0]);
  case Truncate: {
    auto whole = b.make<arith::FPToSIOp>(b.getI32Type(), x[0]);
    whole->setAttr(ir::kLooseAttrName, b.getUnitAttr());
    return {b, whole, {DType::Int32}};
  }
  case Sqrt:
    return x.make<math::SqrtOp>();
  case Exp:
    return x.make<math::ExpOp>();
  case Log:
    return x.make<math::LogOp>();
  case Log10:
    return x.make<math::Log10Op>();
  case Sin:
    return x.make<math::SinOp>();
  case Cos:
    return x.make<math::CosOp>();
  case Tanh:
    return x.make<math::TanhOp>();
  default:
    llvm_unreachable("apply handles the operators that change the type");
  }
}

} // namespace

ValueType promote(const ValueType &a, const ValueType &b) {
  if (adopts(b, a))
    return promote(b, a);
  if (!adopts(a, b)) {
    // A weak integer or float of a higher category counts as 64 bits wide.
    bool bothWeak = a.weak && b.weak;
    return {reduc::promote(a.dtype, b.dtype), /*weak=*/bothWeak,
            /*computed=*/bothWeak};
  }
  if (!a.fitsIn(b.dtype))
    throw makeError(
        Error::Kind::Overflow,
        "{} is out of range for {}, whose type it would take; cast the array "
        "to a wider type",
        std::visit([](auto value) { return fmt::to_string(value); }, a.value),
        b.dtype);
  return {b.dtype};
}

Value Scalar::emit(ir::Emitter &b, DType dtype) const {
  if (emitted)
    return convert(b, emitted, this->dtype(), dtype);
  auto constant = [&](DType as) {
    Type type = ir::scalarType(b.getContext(), as);
    return std::visit(
        [&](auto value) {
          return isFloat(as) ? b.real(type, static_cast<double>(value))
                             : b.integer(type, static_cast<int64_t>(value));
        },
        literal);
  };
  if (category(this->dtype()) <= category(dtype))
    return constant(dtype);
  return convert(b, constant(this->dtype()), this->dtype(), dtype);
}

Scalar cast(ir::Emitter &b, const Scalar &x, DType dtype) {
  return {b, x.emit(b, dtype), {dtype}};
}

Scalar apply(ir::Emitter &b, Operator op, ArrayRef<Scalar> operands) {
  using enum Operator;
  const Scalar &x = operands.front();
  switch (op) {
  case Spanning:
    return x;
  case Equal:
  case NotEqual:
  case Less:
  case LessEqual:
    return compare(b, op, x, operands.back());
  case IsFinite:
    if (!isFloat(x.dtype()))
      return cast(b, true, DType::Bool);
    return apply(b, Abs, {x}) < std::numeric_limits<double>::infinity();
  case IfElse: {
    Operands choices(b, operands.drop_front(),
                     {promote(operands[1].type(), operands[2].type()).dtype});
    return choices.wrap(
        b.select(x.emit(b, DType::Bool), choices[0], choices[1]));
  }
  default:
    return compute(b, op, operands);
  }
}

Scalar apply(Operator op, ArrayRef<Scalar> operands) {
  const auto *emitted = llvm::find_if(operands, std::mem_fn(&Scalar::emitter));
  return apply(*emitted->emitter(), op, operands);
}

} // namespace reduc::frontend
