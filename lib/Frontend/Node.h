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
  /// The same, but that a bare bound need not fit the first operand's type.
  AtLeast,
  AtMost,
  Power,
  /// Powers whose exponent, the second operand, is known to be that number.
  Square,
  Cube,
  SquareRoot,
  Negate,
  Invert,
  Abs,
  Floor,
  Ceil,
  Sqrt,
  Exp,
  Log,
  Log10,
  Sin,
  Cos,
  Tanh,
  /// From float64 to int32. Where that does not fit, it gives any value.
  Truncate,
  IsFinite,
  IsMissing,
  IfElse,
  /// The first operand, over the shape of them all.
  Spanning,
};

struct Argument {
  unsigned index;
};

struct Missing {};
struct Position {};

/// What a user's reducer is traced on: in `combine` the fields of the left
/// state and then of the right, and in `finish` those of the last.
struct Field {
  unsigned index;
};

/// One of the results of its operand, which as a value is the first.
struct Result {
  unsigned index;
};

struct Cast {
  DType dtype;
};

/// What an operand is to a reduction.
enum class Role : uint8_t {
  // These broadcast together, and make the space that it runs over.
  Element,
  Weights,
  Other,
  Where,
  Extent, ///< It is not read.

  // One of each for each dim of bins, in order.
  Key,
  Size,
  /// Whether the ranges of pixels are good, if only the program can tell.
  RangesHold,

  Init,
  Fill,
  MinCount,
  Ddof,
  // A user's reducer has one for each field or result.
  Combine,
  Finish,
  Empty,
};

/// What a selector gives of the elements that it picks.
enum class Gives : uint8_t { Value, Position, Other };

/// What the first keys of a reduction are. The others are those of `by`.
enum class Bins : uint8_t { None, Groups, Pixels };

struct Reduce {
  /// Nothing for a user's reducer.
  std::optional<Reduction::Kind> kind;
  Skip skip = Skip::None;
  bool skipIsDefault = true;
  /// Whether it has one of NumPy's names, and so NumPy's habits.
  bool isNumpy = false;
  /// Whether a vacant position is an error, as it is to `nanargmax`.
  bool needsPosition = false;
  Gives gives = Gives::Value;
  /// How many elements a selector of the `_n` form picks, or else 0.
  int64_t n = 0;
  Dims dims = Dims::all();
  bool keepdims = false;
  std::optional<DType> dtype = std::nullopt;
  std::optional<Order> order = std::nullopt;
  Bins bins = Bins::None;
  /// Whether no key can be past the end.
  bool keysFit = false;
  /// For each operand.
  llvm::SmallVector<Role> roles = {};

  /// Passes all that decides what it computes to a `ByteWriter` or
  /// `ByteReader`.
  static void transfer(auto &bytes, auto &self) {
    bytes(self.kind, self.skip, self.isNumpy, self.needsPosition, self.gives,
          self.n, self.dims, self.keepdims, self.dtype, self.order, self.bins,
          self.keysFit, self.roles);
  }
};

struct Node {
  using Payload = std::variant<Array, Number, Argument, Missing, Position,
                               Field, Result, Operator, Cast, Reduce>;

  Payload payload;
  llvm::SmallVector<Expr, 3> operands;
  unsigned depth;

  template <typename T>
  const T *as() const {
    return std::get_if<T>(&payload);
  }

  /// Of a `Reduce`: the operands of a role, and the only one or null.
  llvm::SmallVector<const Node *, 2> all(Role role) const;
  const Node *find(Role role) const;
};

Expr makeNode(Node::Payload payload, llvm::ArrayRef<Expr> operands = {});

/// A `Reduce` node, of a reducer of the library or of a user's op.
Expr libraryNode(const Reduction &reduction, const Expr &x,
                 const Options &options);
Expr userNode(const BinaryOp &op, const Expr &x, const Options &options);

constexpr bool takesDdof(Reduction::Kind kind) {
  return kind == Reduction::Kind::Var || kind == Reduction::Kind::Std;
}

constexpr bool isSelector(Reduction::Kind kind) {
  using enum Reduction::Kind;
  return kind == First || kind == Last || kind == Min || kind == Max;
}

/// Every node under `roots` once, each after its operands.
llvm::SmallVector<const Node *, 16> postOrder(llvm::ArrayRef<Expr> roots);

/// The arrays and numbers of a graph.
llvm::SmallVector<const Node *, 8> leavesOf(llvm::ArrayRef<const Node *> graph);

/// Throws if `results` use an argument that is not one of these very nodes.
void requireOwnArguments(llvm::ArrayRef<Expr> results,
                         std::span<const Expr> arguments);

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
  Nulls nulls = Nulls::None;
  std::optional<uint32_t> timeUnit = std::nullopt;

  static Signature of(const Node &leaf);
  /// Whether a program takes it as a scalar, which any region may use.
  bool isScalar() const {
    return rank == 0 && nulls == Nulls::None && !timeUnit;
  }
};

/// Each appends bytes that tell its argument from any other that would compile
/// differently. A graph's arrays and numbers count by their signatures.
void appendKey(std::string &key, const Signature &signature);
void appendKey(std::string &key, llvm::ArrayRef<const Node *> graph,
               llvm::ArrayRef<Expr> roots);

/// The array that a leaf is passed to a program as; it borrows from the node.
Array toArray(const Node &leaf);

} // namespace reduc::frontend
