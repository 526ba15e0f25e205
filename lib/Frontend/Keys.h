// The keys of a reduction with bins: how they line up with what it reads.

#pragma once

#include "Frontend/Graph.h"

namespace reduc::frontend {

class Keys {
public:
  /// Adds what the keys of `node` read to `space`, which has all else. There
  /// may be no keys.
  Keys(Graph &graph, const Node &node, Space &space);

  bool empty() const { return nodes.empty(); }

  /// The keys as signed integers, which are negative where they are missing.
  ir::Values emit(const Data &elements) const;

  /// One bit for each reduced dim.
  uint32_t reducedDims;
  ir::Values sizes;

private:
  mlir::Value emitSize(const Node &size) const;

  Graph &graph;
  llvm::SmallVector<const Node *, 2> nodes;
  /// For each key. Their tensors are the last of the whole space, in order.
  llvm::SmallVector<Space, 2> spaces;
};

} // namespace reduc::frontend
