// A graph as bytes. What stands for its arrays and numbers is up to the caller:
// their types make a key for its program, and their elements a copy of it.

#pragma once

#include "Frontend/Bytes.h"
#include "Frontend/Node.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace reduc::frontend {

/// `graph` is `postOrder(roots)`.
void writeGraph(std::string &bytes, llvm::ArrayRef<const Node *> graph,
                llvm::ArrayRef<Expr> roots,
                llvm::function_ref<void(const Node &)> writeLeaf);

/// All of a number, or of an array.
void writeValue(std::string &bytes, const Node &leaf);

/// The roots of a graph whose leaves were written by `writeValue`.
std::vector<Expr> readGraph(std::string_view bytes);

} // namespace reduc::frontend
