#include "reduc/Conversion/Passes.h"

#include "Dialect/Transforms/Chains.h"
#include "Dialect/Transforms/Kernel.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_LOWERTOLOOPS
#include "reduc/Conversion/Passes.h.inc"

namespace {

void lowerEach(EachOp each) {
  Emitter b(each);
  b.loop(each.getSpan(), {}, [&](Value index, ValueRange) {
    return b.apply(each.getRegion(), {index, b.sub(index, each.getLower())});
  });
  each.erase();
}

struct LowerToLoopsPass : impl::LowerToLoopsBase<LowerToLoopsPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      kernel.walk([](ChainOp chain) { lowerChain(chain, LoopStyle::Plain); });
      kernel.walk(lowerEach);
      tidy(kernel);
    }
  }
};

} // namespace
} // namespace reduc::ir
