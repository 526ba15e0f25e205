// The plan decides the loops; this file spells them out around the reducer's
// parts:
//
//   each kept index:
//     state = chain over the reduced indices, from init: map(load)
//     store finish(state)

#include "Dialect/Transforms/KernelBuilder.h"

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class ChainKernel : KernelBuilder {
public:
  ChainKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : KernelBuilder(op, plan, name),
        reducer(op.getBest() ? Reducer::sorting(op) : Reducer::of(op)) {}

  func::FuncOp build(KernelRole role) {
    emitKeptLoops(0, role == KernelRole::Empty);
    return done();
  }

private:
  /// A kept tile shares the lanes of the reduced loop around it.
  bool hasLanes(size_t loop) const {
    return loop == plan.laneLoop ||
           (plan.loops[loop].isStatic() && !plan.loops[loop].reduced &&
            loop - 1 == plan.laneLoop && plan.loops[loop - 1].reduced);
  }

  void emitKeptLoops(size_t loop, bool empty) {
    if (loop == plan.loops.size())
      return emitOutput(empty);
    if (plan.loops[loop].reduced)
      return emitKeptLoops(loop + 1, empty);
    b.each(frame.whole(loop), !empty && hasLanes(loop),
           [&](Value index, Value) {
             indices[loop] = index;
             emitKeptLoops(loop + 1, empty);
           });
  }

  void emitOutput(bool empty) {
    Values start = emitStart(), results;
    if (!empty)
      results = emitReduction(start);
    else if (start.empty())
      results = reducer.empty(b);
    else
      results = reducer.finish(b, start, b.index(0));

    // Where an output has only a few elements, the results are a stream too.
    bool isStream = llvm::all_of(plan.loops, [](const plan::Loop &loop) {
      return !loop.reduced || loop.isStatic();
    });
    storeResults(results, nullptr, isStream ? plan.prefetchBytes : 0);
  }

  Values emitStart() {
    return op.getInits().empty() ? Values() : reducer.lift(b, loadInits());
  }

  Values emitReduction(ValueRange start) {
    ChainSpec spec{.order =
                       op.getBest() ? OrderClass::Fold : op.getEffectiveOrder(),
                   .from = Values(start)};
    plan::Ints reducedLoops;
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      if (!loop.reduced)
        continue;
      reducedLoops.push_back(static_cast<int64_t>(index));
      spec.spans.push_back(frame.whole(index));
      spec.vectorize |= hasLanes(index);
    }
    Value count = frame.numElements();
    spec.positions = reducer.positions();
    spec.ascending = !spec.positions.empty() && plan.isInOrder();

    Values state = b.chain(
        spec,
        [&](ValueRange chainIndices) {
          for (auto [loop, index] : llvm::zip(reducedLoops, chainIndices))
            indices[loop] = index;
          Values elements = loadInputs();
          return reducer.map(b, elements, position());
        },
        std::bind_front(reducer.combine, std::ref(b)));
    if (!spec.spans.empty())
      reducer.declareBlockForm(b, state.front().getDefiningOp<ChainOp>());
    return reducer.finish(b, state, count);
  }

  Reducer reducer;
};

} // namespace

func::FuncOp buildChainKernel(ReducerOp op, const plan::Plan &plan,
                              const std::string &name, KernelRole role) {
  return ChainKernel(op, plan, name).build(role);
}

} // namespace reduc::ir
