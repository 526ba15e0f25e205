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
    for (auto [index, result] : llvm::enumerate(results)) {
      int64_t place = static_cast<int64_t>(index) / op->getNumResults();
      storeResult(index % op->getNumResults(), result,
                  place != 0 ? b.index(place) : Value(),
                  isStream ? plan.prefetchBytes : 0);
    }
  }

  Values emitStart() {
    return op.getInits().empty() ? Values() : reducer.lift(b, loadInits());
  }

  Values emitReduction(ValueRange start) {
    ChainSpec spec{.order =
                       op.getBest() ? OrderClass::Fold : op.getEffectiveOrder(),
                   .from = Values(start)};
    plan::Ints reducedLoops, dims;
    Value count = b.index(1);
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      if (!loop.reduced)
        continue;
      reducedLoops.push_back(static_cast<int64_t>(index));
      llvm::append_range(dims, loop.dims);
      spec.spans.push_back(frame.whole(index));
      spec.vectorize |= hasLanes(index);
      count = b.mul(count, spec.spans.back().upper);
    }
    for (auto [index, field] : llvm::enumerate(reducer.fields))
      if (field.isPosition)
        spec.positions.push_back(static_cast<int64_t>(index));
    spec.ascending = !spec.positions.empty() && llvm::is_sorted(dims);

    Values state = b.chain(
        spec,
        [&](ValueRange chainIndices) {
          for (auto [loop, index] : llvm::zip(reducedLoops, chainIndices))
            indices[loop] = index;
          Values elements = loadInputs();
          return reducer.map(b, elements, position());
        },
        bind(reducer.combine));
    if (reducer.block && !spec.spans.empty())
      attachBlockForm(state.front().getDefiningOp<ChainOp>(), *reducer.block);
    return reducer.finish(b, state, count);
  }

  void attachBlockForm(ChainOp chain, const Reducer::BlockForm &form) {
    TypeRange state = chain.getResultTypes();
    TypeRange anchor = state.take_front(form.anchored);
    chain.setLength(form.length);
    b.fill(chain.getAnchor(), anchor, anchor, bind(form.anchor));
    b.fill(chain.getTerms(), anchor, state, bind(form.terms));
    b.fill(chain.getClose(), anchor, concat(form.sums, b.getI32Type()),
           bind(form.close));
  }

  std::function<Values(ValueRange, ValueRange)>
  bind(const Reducer::Binary &part) {
    return std::bind_front(part, std::ref(b));
  }

  Reducer reducer;
};

} // namespace

func::FuncOp buildChainKernel(ReducerOp op, const plan::Plan &plan,
                              const std::string &name, KernelRole role) {
  return ChainKernel(op, plan, name).build(role);
}

} // namespace reduc::ir
