#include "Frontend/BuildModule.h"

#include "Frontend/Graph.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace reduc::frontend {

Built buildModule(MLIRContext *context, ArrayRef<Expr> results,
                  ArrayRef<Signature> arguments,
                  ArrayRef<const Node *> leaves) {
  ir::Emitter b(UnknownLoc::get(context), context);
  Built built{ModuleOp::create(b.getLoc()), {}};
  b.setInsertionPointToStart(built.module->getBody());
  auto function = b.make<func::FuncOp>("main", b.getFunctionType({}, {}));
  b.setInsertionPointToStart(function.addEntryBlock());

  Graph graph(b);
  for (const Signature &signature : arguments)
    graph.addArgument(signature);
  for (const Node *leaf : leaves)
    graph.addArgument(Signature::of(*leaf), leaf);

  ir::Values values;
  for (const Expr &result : results) {
    Operand tensor = graph.materialize(result.node());
    built.results.push_back(tensor.signature);
    values.push_back(tensor.values);
    if (tensor.flags)
      values.push_back(tensor.flags);
  }
  b.make<func::ReturnOp>(values);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                     ValueRange(values).getTypes()));
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != function && isOpTriviallyDead(op))
      op->erase();
  });
  return built;
}

} // namespace reduc::frontend
