// From a graph to a function in the reduc dialect.

#pragma once

#include "Frontend/Node.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace reduc::frontend {

struct Built {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// For each expression.
  llvm::SmallVector<Signature, 1> results;
};

/// The function takes `arguments`, which `Argument` nodes refer to, and then
/// `leaves`: every array of the graph, and the numbers that are not to be
/// frozen. An argument or result with missing elements is two tensors: its
/// values, and its flags. Throws if the graph's types or dims are wrong.
Built buildModule(mlir::MLIRContext *context, llvm::ArrayRef<Expr> results,
                  llvm::ArrayRef<Signature> arguments,
                  llvm::ArrayRef<const Node *> leaves);

} // namespace reduc::frontend
