// A graph as it is being turned into ops.

#pragma once

#include "Frontend/Datum.h"

#include <map>

namespace reduc::frontend {

/// A tensor, or a number that is passed at run time.
struct Operand {
  mlir::Value values;
  Signature signature;
  /// Null if no element can be missing.
  mlir::Value flags = {};
  /// As in `Datum`.
  bool masked = false;

  bool isTensor() const {
    return mlir::isa<mlir::TensorType>(values.getType());
  }
};

using Operands = llvm::SmallVector<Operand, 2>;

/// Tensors that broadcast together, as the inputs of one op.
class Space {
public:
  /// `node` is null for a tensor that only the op's builder reads.
  void add(const Operand &tensor, const Node *node = nullptr);
  /// Adds the tensors of `other`, but not as what its nodes stand for.
  void addUnnamed(const Space &other);
  bool empty() const { return tensors.empty(); }
  size_t size() const { return tensors.size(); }
  size_t indexOf(const Operand &tensor) const;
  int rank() const;
  ir::Values inputs() const;

  /// Gives `region` a block that takes an element of each input, and leaves `b`
  /// in it. Returns those, for each tensor in the order that they were added.
  Data enter(ir::Emitter &b, mlir::Region &region) const;

  /// What nodes are at those elements.
  using Scope = llvm::DenseMap<const Node *, Datum>;
  Scope scopeOf(llvm::ArrayRef<Datum> elements) const;

private:
  friend class Graph;

  llvm::SmallVector<std::pair<Operand, const Node *>> tensors;
};

class Graph {
public:
  using Scope = Space::Scope;

  /// `b` is in the body of the function.
  explicit Graph(ir::Emitter &b) : b(b) {}

  /// Adds an argument to the function, which `leaf` stands for, or else the
  /// next `Argument`.
  void addArgument(const Signature &signature, const Node *leaf = nullptr);

  /// The tensor that holds the value of `node`.
  Operand materialize(const Node &node);

  /// The arrays and reductions that elementwise expressions read.
  Space spaceUnder(llvm::ArrayRef<const Node *> roots);

  /// The same tensors with `count` more dims at their ends, of extent 1.
  Space expand(Space space, int count);

  /// What is known only inside some regions.
  struct Locals {
    bool hasPosition = false;
    llvm::ArrayRef<Scalar> fields = {};
  };
  /// Emits an elementwise expression, whose tensors must be in `scope`.
  Datum emit(ir::Emitter &into, const Node &root, Scope &scope,
             const Locals &locals);

  /// A `reduc.map` of what `body` makes of the elements of `space`.
  Operands map(Space space, llvm::function_ref<Data(const Data &)> body);

  /// Numbers alone make one element.
  void ensureNotEmpty(Space &space);

  mlir::Type tensorType(DType dtype, llvm::ArrayRef<int64_t> shape);

  ir::Emitter &b;

private:
  /// Null unless `node` is an argument, a leaf that is passed, or a reduction.
  const Operand *operandOf(const Node &node);

  /// One node, whose operands are in `scope`.
  Datum emitOne(ir::Emitter &into, const Node &node, const Scope &scope,
                const Locals &locals);

  Operands arguments;
  std::map<const Node *, Operands> known;
};

/// Emits the ops of a `Reduce` node, and gives its results.
Operands buildReduction(Graph &graph, const Node &node);

} // namespace reduc::frontend
