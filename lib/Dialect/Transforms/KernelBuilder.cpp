#include "Dialect/Transforms/KernelBuilder.h"

using namespace mlir;

namespace reduc::ir {

KernelBuilder::KernelBuilder(ReduceOp op, const plan::Plan &plan,
                             const std::string &name)
    : op(op), plan(plan),
      operands(concat(concat(op.getInputs(), tensorInits(op)),
                      concat(capturesOf(op).arguments, op.getResults()))),
      b(op.getLoc(), op.getContext()), frame(b, plan, operands.size() + 1),
      indices(plan.loops.size()) {
  Type pointer = b.getType<PointerType>(), task = b.getI64Type();
  kernel = func::FuncOp::create(
      op.getLoc(), name, b.getFunctionType({pointer, pointer, task, task}, {}));
  kernel->setAttr(kKernelAttrName, b.getUnitAttr());
  b.setInsertionPointToStart(kernel.addEntryBlock());

  Captures captures = capturesOf(op);
  size_t firstScalar = firstResult() - captures.arguments.size();
  for (auto [index, argument] : llvm::enumerate(captures.arguments))
    b.mapping.map(argument, load(firstScalar + index, "scalar"));
  for (Operation *source : captures.ops)
    b.copy(*source);
}

func::FuncOp KernelBuilder::done() {
  b.make<func::ReturnOp>();
  tidy(kernel);
  return kernel;
}

Value KernelBuilder::load(size_t operand, StringRef label) {
  // What is broadcast is read again and again, and so is in cache.
  bool isStream =
      operand < op.getInputs().size() &&
      llvm::all_of(
          plan.loops,
          [&](const plan::Loop &loop) { return loop.strides[operand] != 0; });
  bool backward = op.getLatest();
  int64_t ahead = backward ? -plan.prefetchBytes : plan.prefetchBytes;
  Value base = frame.origin(operand, label);
  return b.load(scalarType(operands[operand].getType()), base,
                frame.offset(operand, indices, backward),
                plan.encodingOf(operand), isStream ? ahead : 0);
}

Values KernelBuilder::loadInputs() {
  return llvm::map_to_vector(
      llvm::seq(op.getInputs().size()),
      [&](size_t input) { return load(input, "input"); });
}

Value KernelBuilder::position() {
  return frame.offset(operands.size(), indices, op.getLatest());
}

} // namespace reduc::ir
