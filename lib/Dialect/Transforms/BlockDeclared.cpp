// A reducer's own block form: an anchor, sums of terms, and a close.

#include "Dialect/Transforms/BlockForm.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class DeclaredForm : public BlockForm {
public:
  explicit DeclaredForm(ChainOp chain)
      : chain(chain), sums(yielded(chain.getTerms()).getTypes()),
        closed(yielded(chain.getClose()).size()) {}

  /// The sums, and then the fields that the form leaves as they are.
  Types carried() const override {
    return concat(sums, TypeRange(chain.getResultTypes()).drop_front(closed));
  }

  int64_t length(int64_t lanes) const override {
    return std::min(chain.getLengthAttr().getInt(), floatBlockLength(lanes));
  }

  Values emit(Emitter &b, ValueRange rows, ChainSpec block) const override {
    Values anchor = emitAnchor(b, rows, block);

    llvm::erase_if(block.positions,
                   [&](size_t field) { return field < closed; });
    for (int64_t &field : block.positions)
      field += static_cast<int64_t>(sums.size() - closed);
    block.ascending &= !block.positions.empty();
    block.from = identities(b);
    block.neutral = !block.from.empty();
    Values state = b.chain(
        block,
        [&](ValueRange indices) {
          Values element = b.apply(chain.getElement(), rows, indices);
          Values terms = b.apply(chain.getTerms(), anchor, element);
          for (Value term : terms)
            if (auto product = term.getDefiningOp<arith::MulFOp>())
              product.setFastmath(kMayFuse);
          return concat(terms, ValueRange(element).drop_front(closed));
        },
        [&](ValueRange left, ValueRange right) {
          return combine(b, left, right);
        });

    Value count = b.index(1);
    for (const Span &span : block.spans)
      count = b.mul(count, b.sub(span.upper, span.lower));
    Values totals = concat(ValueRange(state).take_front(sums.size()),
                           b.convert<arith::TruncIOp>(count, b.getI32Type()));
    return concat(b.apply(chain.getClose(), anchor, totals),
                  ValueRange(state).drop_front(sums.size()));
  }

private:
  /// Nothing unless each field has one.
  Values identities(Emitter &b) const {
    Values start;
    for (Type type : sums)
      start.push_back(b.zero(type));
    for (size_t field : llvm::seq<size_t>(closed, chain.getNumResults())) {
      Operation *lone = loneOp(chain.getCombine(), field);
      if (!lone)
        return {};
      Type type = chain.getType(field);
      start.push_back(b.constant(type, identityOf(lone, type)));
    }
    return start;
  }

  Values combine(Emitter &b, ValueRange left, ValueRange right) const {
    Values state;
    for (auto [x, y] : llvm::zip(left.take_front(sums.size()), right))
      state.push_back(isa<FloatType>(x.getType())
                          ? b.make<arith::AddFOp>(x, y, kMayFuse)
                          : b.add(x, y));
    if (closed == chain.getNumResults())
      return state;
    // The others do not read the closed fields, so anything can stand for
    // those.
    Values unread;
    for (size_t field : llvm::seq(closed))
      unread.push_back(b.zero(chain.getType(field)));
    Values all = b.apply(chain.getCombine(),
                         concat(unread, left.drop_front(sums.size())),
                         concat(unread, right.drop_front(sums.size())));
    return concat(state, ValueRange(all).drop_front(closed));
  }

  Values emitAnchor(Emitter &b, ValueRange rows, ChainSpec block) const {
    block.positions.clear();
    block.ascending = false;
    Region &combine = chain.getAnchor();
    ValueRange picked = yielded(combine);
    auto leadingFields = [&](ValueRange indices) {
      Values state = b.apply(chain.getElement(), rows, indices);
      state.truncate(picked.size());
      return state;
    };
    // An anchor that keeps its left side is just the first element.
    if (llvm::equal(picked, combine.getArguments().take_front(picked.size())))
      return leadingFields(llvm::map_to_vector(
          block.spans, [](const Span &span) { return span.lower; }));
    ChainOp pass =
        b.chainOp(block, leadingFields, [&](ValueRange left, ValueRange right) {
          return b.apply(combine, left, right);
        });
    // The longer pass that follows has the time to fetch the next block.
    pass.walk([](LoadOp load) { load.removePrefetchAttr(); });
    return pass.getResults();
  }

  mutable ChainOp chain;
  Types sums;
  size_t closed;
};

} // namespace

std::unique_ptr<BlockForm> declaredForm(ChainOp chain) {
  return chain.getLength() ? std::make_unique<DeclaredForm>(chain) : nullptr;
}

} // namespace reduc::ir
