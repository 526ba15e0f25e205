// Typed values inside a region. Operating on them promotes, and emits IR.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "Frontend/Node.h"

namespace reduc::frontend {

/// Throws if a weak integer does not fit the type that it would adopt.
ValueType promote(const ValueType &a, const ValueType &b);

class Scalar {
public:
  Scalar(ir::Emitter &b, mlir::Value value, ValueType type)
      : b(&b), emitted(value), valueType(type) {}
  /// A literal, which is emitted in whatever type it comes to be used in.
  explicit Scalar(const Number &number)
      : literal(number), valueType(ValueType::of(number)) {}
  template <Element T>
  Scalar(T number) : Scalar(toNumber(number)) {}

  const ValueType &type() const { return valueType; }
  DType dtype() const { return valueType.dtype; }
  /// Null for a literal.
  ir::Emitter *emitter() const { return b; }

  /// This value cast to `dtype`, or in its own type.
  mlir::Value emit(ir::Emitter &b, DType dtype) const;
  mlir::Value emit(ir::Emitter &b) const { return emit(b, dtype()); }

private:
  ir::Emitter *b = nullptr;
  mlir::Value emitted;
  Number literal;
  ValueType valueType;
};

Scalar apply(ir::Emitter &b, Operator op, llvm::ArrayRef<Scalar> operands);
Scalar cast(ir::Emitter &b, const Scalar &x, DType dtype);

// The same with the emitter of an operand, for writing reducers in.
Scalar apply(Operator op, llvm::ArrayRef<Scalar> operands);
inline Scalar cast(const Scalar &x, DType dtype) {
  return cast(*x.emitter(), x, dtype);
}
inline Scalar operator+(const Scalar &a, const Scalar &b) {
  return apply(Operator::Add, {a, b});
}
inline Scalar operator-(const Scalar &a, const Scalar &b) {
  return apply(Operator::Subtract, {a, b});
}
inline Scalar operator*(const Scalar &a, const Scalar &b) {
  return apply(Operator::Multiply, {a, b});
}
inline Scalar operator/(const Scalar &a, const Scalar &b) {
  return apply(Operator::Divide, {a, b});
}
inline Scalar operator&(const Scalar &a, const Scalar &b) {
  return apply(Operator::And, {a, b});
}
inline Scalar operator|(const Scalar &a, const Scalar &b) {
  return apply(Operator::Or, {a, b});
}
inline Scalar operator<(const Scalar &a, const Scalar &b) {
  return apply(Operator::Less, {a, b});
}
inline Scalar operator<=(const Scalar &a, const Scalar &b) {
  return apply(Operator::LessEqual, {a, b});
}
inline Scalar isEqual(const Scalar &a, const Scalar &b) {
  return apply(Operator::Equal, {a, b});
}
inline Scalar operator~(const Scalar &x) {
  return apply(Operator::Invert, {x});
}
inline Scalar ifelse(const Scalar &condition, const Scalar &a,
                     const Scalar &b) {
  return apply(Operator::IfElse, {condition, a, b});
}

} // namespace reduc::frontend
