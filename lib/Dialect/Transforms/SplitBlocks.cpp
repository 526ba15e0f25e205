// A state that is right for any number of elements is often more than a short
// run needs. Such a chain becomes a chain of blocks: each block runs in a
// cheaper form, and is then closed into the full state.

#include "Dialect/Transforms/Split.h"

#include "Dialect/Transforms/BlockForm.h"

using namespace mlir;

namespace reduc::ir {
namespace {

void cutIntoBlocks(ChainOp chain, const BlockForm &form, int64_t vectorBytes) {
  Emitter b(chain);
  ChainSpec whole = chain.getSpec();
  whole.vectorize &= vectorBytes > 0;
  auto [outer, block] = whole.nest();
  size_t numRows = outer.spans.size();
  Span main = block.spans.front();

  int64_t lanes =
      whole.vectorize ? lanesAlong(chain, form.carried(), vectorBytes) : 1;
  int64_t most = std::max<int64_t>(form.length(lanes) / whole.tileExtent(), 2);
  bool isOneBlock =
      main.isStatic() || (main.most != plan::kDynamic && main.most <= most);

  // A remainder too short for the lanes joins the block before it.
  int64_t least =
      whole.vectorize ? std::min({main.least, 2 * lanes, most / 2}) : 1;
  int64_t length = least > 1 ? most - least : most;
  Value lastBlock;
  if (!isOneBlock) {
    lastBlock =
        b.div(b.add(b.sub(main.upper, main.lower), -least), b.index(length));
    outer.spans.push_back({b.index(0), b.add(lastBlock, 1)});
  }

  chain->replaceAllUsesWith(chainLike(b, chain, outer, [&](ValueRange indices) {
    if (!isOneBlock) {
      Value lower = b.add(main.lower, b.mul(indices.back(), length));
      Value isLast =
          b.compare(arith::CmpIPredicate::eq, indices.back(), lastBlock);
      block.spans.front() = {lower,
                             b.select(isLast, main.upper, b.add(lower, length)),
                             least, most};
    }
    return form.emit(b, indices.take_front(numRows), block);
  }));
  chain.erase();
}

} // namespace

void formBlocks(func::FuncOp kernel, int64_t vectorBytes) {
  auto candidates = [&] {
    SmallVector<ChainOp> chains;
    kernel.walk([&](ChainOp chain) {
      if (chain.isLeaf() && !chain.getCold() &&
          chain.getOrder() != OrderClass::Fold && !chain.getLowers().empty())
        chains.push_back(chain);
    });
    return chains;
  };
  for (ChainOp chain : candidates())
    if (auto form = declaredForm(chain))
      cutIntoBlocks(chain, *form, vectorBytes);
  // The patterns apply to the chains of a declared form too.
  for (ChainOp chain : candidates())
    if (auto form = narrowForm(chain, vectorBytes))
      cutIntoBlocks(chain, *form, vectorBytes);
}

} // namespace reduc::ir
