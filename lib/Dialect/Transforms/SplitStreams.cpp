// A core reads two streams of memory faster than one, and its hardware then
// needs no help to keep ahead. So a long run with little arithmetic is taken as
// two halves side by side:
//
//   chain i in [0, n)  =>  chain i in [0, n / 2), h in [0, 2): at i + h * n / 2
//                          and then the last element, if n is odd

#include "Dialect/Transforms/Split.h"

#include "Dialect/Transforms/Chains.h"

using namespace mlir;

namespace reduc::ir {
namespace {

constexpr int64_t kMostOpsAnElement = 4;

bool isLightStream(ChainOp chain) {
  ChainSpec spec = chain.getSpec();
  if (!spec.vectorize || spec.order != OrderClass::Commutative ||
      spec.hasTile() || spec.spans.back().least < plan::kStreamedExtent ||
      chain.getLength() || !spec.positions.empty())
    return false;
  Block &element = chain.getElement().front();
  auto loads = llvm::to_vector(element.getOps<LoadOp>());
  auto isArithmetic = [](Operation &op) {
    return !isa<OffsetOp, LoadOp, YieldOp>(op);
  };
  return loads.size() == 1 && loads.front().getPrefetch() &&
         byteSize(loads.front().getType()) == workingBytes(chain) &&
         llvm::count_if(element, isArithmetic) <= kMostOpsAnElement;
}

/// The element at `indices`, but `further` along the last loop. Only an offset
/// may use an index that is to become lanes.
Values elementFurtherOn(Emitter &b, ChainOp chain, ValueRange indices,
                        Value further) {
  Value last = chain.getElement().getArguments().back();
  return b.apply(chain.getElement(), indices, [&](Operation &op) -> Value {
    auto offset = dyn_cast<OffsetOp>(op);
    if (!offset)
      return {};
    Values terms = b.mapped(offset.getIndices()),
           strides = b.mapped(offset.getStrides());
    for (auto [index, stride] :
         llvm::zip(offset.getIndices(), offset.getStrides()))
      if (index == last) {
        terms.push_back(further);
        strides.push_back(b.mapped(stride));
      }
    return b.offset(terms, strides);
  });
}

void takeInHalves(ChainOp chain) {
  chain.walk([](LoadOp load) { load.removePrefetchAttr(); });
  Emitter b(chain);
  auto [outer, run] = chain.getSpec().nest();
  Span whole = run.spans.front();
  chain->replaceAllUsesWith(chainLike(b, chain, outer, [&](ValueRange rows) {
    Value half = b.div(b.sub(whole.upper, whole.lower), b.index(2));
    Value middle = b.add(whole.lower, half);
    run.spans = {{whole.lower, middle, whole.least / 2},
                 {b.index(0), b.index(2), 2, 2}};
    Values pairs = chainLike(b, chain, run, [&](ValueRange at) {
      return elementFurtherOn(b, chain, concat(rows, at[0]),
                              b.mul(at[1], half));
    });
    ChainSpec odd{.order = run.order,
                  .spans = {{b.add(middle, half), whole.upper, 0, 1}},
                  .from = pairs,
                  .cold = true};
    return chainLike(b, chain, odd, [&](ValueRange at) {
      return b.apply(chain.getElement(), rows, at);
    });
  }));
  chain.erase();
}

} // namespace

void formStreams(func::FuncOp kernel) {
  kernel.walk([](ChainOp chain) {
    if (chain.isLeaf() && isLightStream(chain))
      takeInHalves(chain);
  });
}

} // namespace reduc::ir
