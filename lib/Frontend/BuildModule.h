// From a graph to a function in the reduc dialect.

#pragma once

#include "Frontend/Node.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace reduc::frontend {

/// The function takes `arguments`, which `Argument` nodes refer to, and then
/// `leaves`: every array of the graph, and the numbers that are not to be
/// frozen. Throws if the graph's types or dims are wrong.
mlir::OwningOpRef<mlir::ModuleOp>
buildModule(mlir::MLIRContext *context, llvm::ArrayRef<Expr> results,
            llvm::ArrayRef<Signature> arguments,
            llvm::ArrayRef<const Node *> leaves);

} // namespace reduc::frontend
