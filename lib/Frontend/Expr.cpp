// The operations on `Expr`, each of which adds to the graph.

#include "Frontend/Node.h"

namespace reduc {

using frontend::makeNode;
using enum frontend::Operator;

Expr::Expr(const Array &array) : Expr(makeNode(array)) {}
Expr::Expr(Number number) : Expr(makeNode(number)) {}
Expr Expr::argument(unsigned index) {
  return makeNode(frontend::Argument{index});
}

Expr missing() { return makeNode(frontend::Missing()); }
Expr position() { return makeNode(frontend::Position()); }

static Expr truth(const Expr &x) { return cast(x, DType::Bool); }

Expr operator+(const Expr &a, const Expr &b) { return makeNode(Add, {a, b}); }
Expr operator-(const Expr &a, const Expr &b) {
  return makeNode(Subtract, {a, b});
}
Expr operator*(const Expr &a, const Expr &b) {
  return makeNode(Multiply, {a, b});
}
Expr operator/(const Expr &a, const Expr &b) {
  return makeNode(Divide, {a, b});
}
Expr floorDivide(const Expr &a, const Expr &b) {
  return makeNode(FloorDivide, {a, b});
}
Expr operator%(const Expr &a, const Expr &b) {
  return makeNode(Remainder, {a, b});
}
Expr operator&(const Expr &a, const Expr &b) { return makeNode(And, {a, b}); }
Expr operator|(const Expr &a, const Expr &b) { return makeNode(Or, {a, b}); }
Expr operator^(const Expr &a, const Expr &b) { return makeNode(Xor, {a, b}); }
Expr operator<<(const Expr &a, const Expr &b) {
  return makeNode(ShiftLeft, {a, b});
}
Expr operator>>(const Expr &a, const Expr &b) {
  return makeNode(ShiftRight, {a, b});
}
Expr operator==(const Expr &a, const Expr &b) {
  return makeNode(Equal, {a, b});
}
Expr operator!=(const Expr &a, const Expr &b) {
  return makeNode(NotEqual, {a, b});
}
Expr operator<(const Expr &a, const Expr &b) { return makeNode(Less, {a, b}); }
Expr operator<=(const Expr &a, const Expr &b) {
  return makeNode(LessEqual, {a, b});
}
Expr minimum(const Expr &a, const Expr &b) { return makeNode(Minimum, {a, b}); }
Expr maximum(const Expr &a, const Expr &b) { return makeNode(Maximum, {a, b}); }
Expr operator>(const Expr &a, const Expr &b) { return b < a; }
Expr operator>=(const Expr &a, const Expr &b) { return b <= a; }
Expr operator&&(const Expr &a, const Expr &b) { return truth(a) & truth(b); }
Expr operator||(const Expr &a, const Expr &b) { return truth(a) | truth(b); }

Expr clip(const Expr &x, const std::optional<Expr> &lowest,
          const std::optional<Expr> &highest) {
  Expr raised = lowest ? makeNode(AtLeast, {x, *lowest}) : x;
  return highest ? makeNode(AtMost, {raised, *highest}) : raised;
}

Expr pow(const Expr &base, const Expr &exponent) {
  const auto *number = exponent.node().as<Number>();
  double known =
      number
          ? std::visit([](auto n) { return static_cast<double>(n); }, *number)
          : 0;
  return makeNode(known == 2     ? Square
                  : known == 3   ? Cube
                  : known == 0.5 ? SquareRoot
                                 : Power,
                  {base, exponent});
}

Expr operator-(const Expr &x) { return makeNode(Negate, x); }
Expr operator~(const Expr &x) { return makeNode(Invert, x); }
Expr abs(const Expr &x) { return makeNode(Abs, x); }
Expr square(const Expr &x) { return makeNode(Square, {x, x}); }
Expr floor(const Expr &x) { return makeNode(Floor, x); }
Expr ceil(const Expr &x) { return makeNode(Ceil, x); }
Expr sqrt(const Expr &x) { return makeNode(Sqrt, x); }
Expr exp(const Expr &x) { return makeNode(Exp, x); }
Expr log(const Expr &x) { return makeNode(Log, x); }
Expr log10(const Expr &x) { return makeNode(Log10, x); }
Expr sin(const Expr &x) { return makeNode(Sin, x); }
Expr cos(const Expr &x) { return makeNode(Cos, x); }
Expr tanh(const Expr &x) { return makeNode(Tanh, x); }
Expr isfinite(const Expr &x) { return makeNode(IsFinite, x); }
Expr ismissing(const Expr &x) { return makeNode(IsMissing, x); }
Expr operator!(const Expr &x) { return ~truth(x); }
Expr isnan(const Expr &x) { return makeNode(NotEqual, {x, x}); }

Expr cast(const Expr &x, DType dtype) {
  return makeNode(frontend::Cast{dtype}, x);
}

Expr ifelse(const Expr &condition, const Expr &a, const Expr &b) {
  return makeNode(IfElse, {condition, a, b});
}

Expr detail::spanning(const Expr &result, std::span<const Expr> inputs) {
  llvm::SmallVector<Expr, 4> operands{result};
  operands.append(inputs.begin(), inputs.end());
  return makeNode(Spanning, operands);
}

} // namespace reduc
