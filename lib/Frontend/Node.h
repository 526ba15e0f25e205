// The graph behind `Expr`. It is untyped: one trace serves every element type.

#pragma once

#include "reduc/Reductions.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace reduc::frontend {

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Minimum,
  Maximum,
  Negate,
  Invert,
  Abs,
  Floor,
  Ceil,
  Sqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Tanh,
  IsFinite,
  IfElse,
  /// The first operand, over the shape of them all.
  Spanning,
};

struct Argument {
  unsigned index;
};

/// What a user's op is traced on.
enum class Side : uint8_t { Left, Right };

struct Cast {
  DType dtype;
};

/// Its operands are the elements, then `init` if it has one, and last a
/// parameter: a user's op as an expression in `Side`s, or `ddof`, or none.
struct Reduce {
  /// Nothing for a user's op.
  std::optional<Reduction::Kind> kind;
  Dims dims;
  bool keepdims;
  bool hasInit;
  std::optional<DType> dtype;
  std::optional<Order> order;
  Skip skip;
};

struct Node {
  using Payload =
      std::variant<Array, Number, Argument, Side, Operator, Cast, Reduce>;

  Payload payload;
  llvm::SmallVector<Expr, 3> operands;
  unsigned depth;

  template <typename T>
  const T *as() const {
    return std::get_if<T>(&payload);
  }
};

Expr makeNode(Node::Payload payload, llvm::ArrayRef<Expr> operands = {});

/// A `Reduce` node, of a reducer of the library or of a user's op.
Expr libraryNode(const Reduction &reduction, const Expr &x,
                 const Options &options);
Expr userNode(const BinaryOp &op, const Expr &x, const Options &options);

constexpr bool takesDdof(Reduction::Kind kind) {
  return kind == Reduction::Kind::Var || kind == Reduction::Kind::Std;
}

/// Every node under `roots` once, each after its operands.
llvm::SmallVector<const Node *, 16> postOrder(llvm::ArrayRef<Expr> roots);

/// What type inference knows of a value.
struct ValueType {
  DType dtype;
  /// Whether it is a bare number, which adopts the other operand's type.
  bool weak = false;
  /// Whether it is the result of arithmetic on such. Its range is then unknown,
  /// so it adopts no integer type.
  bool computed = false;
  /// For a weak integer, one bit for each `DType` that holds its value.
  uint16_t fits = 0xffff;
  /// That value, for messages only.
  Number value = {};

  static ValueType of(const Number &number);
  bool fitsIn(DType type) const { return fits >> static_cast<int>(type) & 1; }
};

/// All that the compiled code depends on of an array or a number.
struct Signature {
  ValueType type;
  int rank;

  static Signature of(const Node &leaf);
};

/// Each appends bytes that tell its argument from any other that would compile
/// differently. A graph's arrays and numbers count by their signatures.
void appendKey(std::string &key, const Signature &signature);
void appendKey(std::string &key, llvm::ArrayRef<const Node *> graph);

/// The array that a leaf is passed to a program as; it borrows from the node.
Array toArray(const Node &leaf);

} // namespace reduc::frontend
