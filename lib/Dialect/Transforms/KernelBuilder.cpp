#include "Dialect/Transforms/KernelBuilder.h"

#include "reduc/Plan/Bins.h"

using namespace mlir;

namespace reduc::ir {

/// Over dims, ties go to the latest by meeting it first.
static bool runsBackward(ReducerOp op) {
  return op.getLatest() && !op.isBinned();
}

KernelBuilder::KernelBuilder(ReducerOp op, const plan::Plan &plan,
                             const std::string &name)
    : op(op), plan(plan),
      operands(concat(concat(op.getInputs(), tensorInits(op)),
                      concat(capturesOf(op).arguments, op.getResults()))),
      b(op.getLoc(), op.getContext()),
      frame(b, plan, operands.size() + plan::numVirtualOperands(op.isBinned())),
      indices(plan.loops.size()) {
  Type pointer = b.getType<PointerType>(), task = b.getI64Type();
  kernel = func::FuncOp::create(
      op.getLoc(), name, b.getFunctionType({pointer, pointer, task, task}, {}));
  kernel->setAttr(kKernelAttrName, b.getUnitAttr());
  if (plan.grid)
    kernel->setAttr(kThreadAttrName, b.getUnitAttr());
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

int64_t KernelBuilder::alignmentOf(size_t operand) const {
  if (!plan.grid || plan.encodingOf(operand) == Encoding::Packed)
    return 0;
  int64_t alignment = plan.grid->alignments[operand];
  return inStep && !runsBackward(op)
             ? alignment
             : std::min(alignment,
                        byteSize(scalarType(operands[operand].getType())));
}

Value KernelBuilder::load(size_t operand, StringRef label) {
  Type type = scalarType(operands[operand].getType());
  if (plan.encodingOf(operand) == Encoding::Immediate)
    return b.fromBits(frame.start(operand, label), type);

  // What is broadcast is read again and again, and so is in cache.
  bool isStream =
      operand < op.getInputs().size() &&
      llvm::all_of(
          ArrayRef(plan.loops).drop_back(plan.binLoops.value_or(0)),
          [&](const plan::Loop &loop) { return loop.strides[operand] != 0; });
  bool backward = runsBackward(op);
  int64_t ahead = backward ? -plan.prefetchBytes : plan.prefetchBytes;
  Value base = frame.origin(operand, label);
  return b.load(type, base, frame.offset(operand, indices, backward),
                plan.encodingOf(operand), isStream ? ahead : 0,
                alignmentOf(operand));
}

Values KernelBuilder::loadInputs() {
  return llvm::map_to_vector(
      llvm::seq(op.getInputs().size()),
      [&](size_t input) { return load(input, "input"); });
}

Values KernelBuilder::loadInits() {
  size_t operand = op.getInputs().size();
  return llvm::map_to_vector(op.getInits(), [&](Value init) {
    return isa<TensorType>(init.getType()) ? load(operand++, "init")
                                           : b.mapped(init);
  });
}

void KernelBuilder::storeResult(size_t index, Value value, Value place,
                                int64_t prefetch) {
  size_t operand = firstResult() + index;
  Value base = frame.origin(operand, "result");
  auto offset = frame.offset(operand, indices).getDefiningOp<OffsetOp>();
  // The best n lie side by side.
  if (place) {
    Values by = concat(offset.getStrides(), b.index(byteSize(value.getType())));
    offset = b.offset(concat(offset.getIndices(), place), by)
                 .getDefiningOp<OffsetOp>();
  }
  b.store(value, base, offset, plan.encodingOf(operand), prefetch,
          alignmentOf(operand));
}

void KernelBuilder::storeResults(ValueRange values, Value place,
                                 int64_t prefetch) {
  for (auto [index, value] : llvm::enumerate(values)) {
    auto turn = static_cast<int64_t>(index / op->getNumResults());
    storeResult(index % op->getNumResults(), value,
                turn != 0 ? b.index(turn) : place, prefetch);
  }
}

KernelBuilder::Bin KernelBuilder::findBin() {
  using arith::CmpIPredicate;
  Type i32 = b.getI32Type();
  Bin bin;
  bin.keys = b.mapped(op.getKeys());
  bin.kept = op.getKeep() ? b.mapped(op.getKeep()) : Value();
  bin.number = b.zero(i32);
  Value isGiven;
  for (auto [index, given] : llvm::enumerate(bin.keys)) {
    Value key = given.getType().isInteger(64) ? given : b.resize(given, i32);
    Value size =
        b.resize(frame.extent(plan::firstBinLoop(plan) + index), key.getType());
    bin.isInside =
        b.both(bin.isInside, b.compare(CmpIPredicate::ult, key, size));
    isGiven = b.both(isGiven,
                     b.compare(CmpIPredicate::sge, key, b.zero(key.getType())));
    bin.number =
        b.add(b.mul(bin.number, b.resize(size, i32)), b.resize(key, i32));
  }
  if (bin.isInside && !op.getLenient())
    bin.isPastEnd = b.both(isGiven, b.isZero(bin.isInside));
  return bin;
}

Value KernelBuilder::position() {
  return frame.offset(operands.size(), indices, runsBackward(op));
}

} // namespace reduc::ir
