#include "Conversion/ToGPU/GridKernel.h"

#include "Conversion/ToGPU/Threads.h"
#include "Dialect/Transforms/Reducer.h"
#include "reduc/Plan/Bins.h"

using namespace mlir;

namespace reduc::ir {

GridKernel::GridKernel(ReducerOp op, const plan::Plan &plan,
                       const std::string &name)
    : KernelBuilder(op, plan, name), grid(*plan.grid), thread(threadNumber(b)),
      block(blockNumber(b)) {}

Value GridKernel::read(StringRef label, plan::GridSlot slot) {
  return frame.read(label, frame.slotOf(slot), b.getI64Type());
}

Value GridKernel::readPointer(StringRef label, plan::GridSlot slot) {
  return frame.read(label, frame.slotOf(slot), b.getType<PointerType>());
}

Value GridKernel::globalThread() {
  return b.add(b.mul(block, plan::kBlockThreads), thread);
}

std::pair<Value, Value> GridKernel::divide(Value number, Value divisor) {
  // A GPU divides in software, and several times faster in 32 bits.
  Value narrow =
      b.div(b.resize(number, numberType()), b.resize(divisor, numberType()));
  Value quotient = b.convert<arith::ExtUIOp>(narrow, b.getI64Type());
  return {quotient, b.sub(number, b.mul(quotient, divisor))};
}

GridKernel::Loops GridKernel::loopsThatAre(bool reduced) const {
  return llvm::filter_to_vector(
      llvm::seq<unsigned>(plan.loops.size()),
      [&](unsigned loop) { return plan.loops[loop].reduced == reduced; });
}

void GridKernel::locate(Value number, ArrayRef<unsigned> loops) {
  auto isWhole = [&](unsigned loop) { return plan.loops[loop].isStatic(); };
  auto numLeft = llvm::count_if(loops, std::not_fn(isWhole));
  for (unsigned loop : llvm::reverse(loops)) {
    Value step = isWhole(loop) ? b.index(0) : number;
    if (!isWhole(loop) && --numLeft > 0)
      std::tie(number, step) = divide(number, frame.pieces(loop));
    indices[loop] = b.mul(step, plan::stepOf(plan, loop));
  }
}

Values GridKernel::mapElement() {
  Values elements = loadInputs();
  return applyWithIndex<PositionOp>(op.getMap())(b, elements, position());
}

Values zeros(Emitter &b, TypeRange types) {
  return llvm::map_to_vector(types, [&](Type type) { return b.zero(type); });
}

Value offsetOf(Emitter &b, Value index, Type type) {
  return b.offset(index, b.index(byteSize(type)));
}

} // namespace reduc::ir
