// Lowers chains to loops. A chain's state is a value that may not exist yet,
// and what is known about that decides the code:
//
//   started             loop
//   not started         f(a1); if there is more, op(f(a1), f(a2)) and loop
//   known at run time   if not started, f(a1); loop

#include "reduc/Dialect/Passes.h"

#include "Dialect/Transforms/Chains.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Settling.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_PEELINIT
#include "reduc/Dialect/Passes.h.inc"

namespace {

/// The elements combined so far.
struct Partial {
  /// Empty if there are surely none.
  Values state;
  /// Whether `state` counts; null if it surely does.
  Value started = {};

  bool surelyStarted() const { return !state.empty() && !started; }
};

class ChainLowering {
public:
  ChainLowering(ChainOp chain, LoopStyle style)
      : chain(chain), spec(chain.getSpec()), style(style), b(chain),
        indices(spec.spans.size()),
        // A GPU's threads would only wait for one another.
        stopsEarly(style == LoopStyle::Rolled && !spec.cold &&
                   !b.function()->hasAttr(kThreadAttrName) &&
                   canSettle(chain)) {}

  Values run() { return emitFrom(0, {spec.from, spec.started}); }

private:
  /// Emits the loops from `depth` inwards. They run at least once, or else had
  /// a start, so there is a state after them.
  Values emitFrom(size_t depth, const Partial &partial) {
    if (depth == spec.spans.size())
      return absorb(partial, b.apply(chain.getElement(), indices));
    if (depth == spec.numLoops())
      return emitTile(depth, partial);
    if (partial.surelyStarted())
      return emitSteady(depth, spec.spans[depth].lower, partial.state);
    if (style != LoopStyle::Peeled || depth + 1 < spec.numLoops())
      return emitRolled(depth, partial);
    return partial.started ? emitMaybeStarted(depth, partial)
                           : emitFromData(depth);
  }

  Values emitAt(size_t depth, Value index, const Partial &partial) {
    indices[depth] = index;
    return emitFrom(depth + 1, partial);
  }

  Values absorb(const Partial &partial, Values element) {
    if (partial.state.empty())
      return element;
    auto combined = [&] {
      return combineInOrder(b, chain,
                            spec.ascending && style != LoopStyle::Plain,
                            partial.state, element);
    };
    if (!partial.started)
      return combined();
    return b.branch(partial.started, combined, [&] { return element; });
  }

  Values emitTile(size_t depth, Partial partial) {
    int64_t extent = spec.tileExtent();
    if (style != LoopStyle::Plain && spec.order != OrderClass::Fold) {
      Values tile = emitTree(depth, 0, extent);
      return spec.neutral && depth == 0 ? tile : absorb(partial, tile);
    }
    for (int64_t step : llvm::seq(extent))
      partial = {emitAt(depth, tileIndex(step), partial)};
    return partial.state;
  }

  /// Combines the steps [first, end) of the tile by halves, so that few of the
  /// combines wait for one another.
  Values emitTree(size_t depth, int64_t first, int64_t end) {
    if (end - first == 1)
      return emitAt(depth, tileIndex(first), {});
    int64_t middle = std::midpoint(first, end);
    Values left = emitTree(depth, first, middle);
    return absorb({left}, emitTree(depth, middle, end));
  }

  Value tileIndex(int64_t step) {
    return b.add(spec.spans.back().lower, step * spec.spans.back().step);
  }

  Values emitSteady(size_t depth, Value lower, ValueRange state) {
    Span rest = spec.spans[depth];
    rest.lower = lower;
    return emitLoop(depth, rest, {Values(state)});
  }

  Values emitRolled(size_t depth, Partial partial) {
    if (partial.state.empty()) {
      for (Type type : chain.getResultTypes())
        partial.state.push_back(b.zero(type));
      partial.started = b.boolean(false);
    }
    return emitLoop(depth, spec.spans[depth], partial);
  }

  Values emitLoop(size_t depth, const Span &span, const Partial &partial) {
    auto startedAt = [&](Value index) -> Value {
      if (!partial.started)
        return nullptr;
      return b.createOrFold<arith::OrIOp>(
          b.compare(arith::CmpIPredicate::ne, index, span.lower),
          partial.started);
    };
    auto step = [&](Value index, ValueRange carried) {
      return emitAt(depth, index, {Values(carried), startedAt(index)});
    };
    if (!stopsEarly)
      return b.loop(span, partial.state, step);

    Values end = b.loopWhile(
        concat(span.lower, partial.state),
        [&](ValueRange carried) {
          Value started = startedAt(carried[0]);
          Value isOpen = b.either(started ? b.isZero(started) : nullptr,
                                  isUnsettled(b, chain, carried.drop_front()));
          return concat(b.both(b.isLess(carried[0], span.upper), isOpen),
                        carried);
        },
        [&](ValueRange carried) {
          Values state = step(carried[0], carried.drop_front());
          return concat(b.add(carried[0], span.step), state);
        });
    return Values(llvm::drop_begin(end));
  }

  Values emitFromData(size_t depth) {
    const Span &span = spec.spans[depth];
    Values first = emitAt(depth, span.lower, {});
    Value second = b.add(span.lower, span.step);
    // A tile has brought the first two elements already.
    if (spec.tileExtent() > 1)
      return emitSteady(depth, second, first);

    auto twoOrMore = [&] {
      Values firstTwo = emitAt(depth, second, {first});
      return emitSteady(depth, b.add(second, span.step), firstTwo);
    };
    if (span.least >= 2)
      return twoOrMore();
    return b.branch(b.compare(arith::CmpIPredicate::slt, second, span.upper),
                    twoOrMore, [&] { return first; });
  }

  Values emitMaybeStarted(size_t depth, const Partial &partial) {
    const Span &span = spec.spans[depth];
    Values next = b.branch(
        partial.started, [&] { return concat(span.lower, partial.state); },
        [&] {
          Values first = emitAt(depth, span.lower, {});
          return concat(b.add(span.lower, span.step), first);
        });
    return emitSteady(depth, next.front(), ArrayRef(next).drop_front());
  }

  ChainOp chain;
  ChainSpec spec;
  LoopStyle style;
  Emitter b;
  Values indices;
  /// Only a chain of blocks asks, since a steady loop has no time to.
  bool stopsEarly;
};

struct PeelInitPass : impl::PeelInitBase<PeelInitPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      // Lowering a chain changes which others are leaves.
      SmallVector<std::pair<ChainOp, LoopStyle>> chains;
      kernel.walk([&](ChainOp chain) {
        chains.emplace_back(chain, chain.isLeaf() && !chain.getCold()
                                       ? LoopStyle::Peeled
                                       : LoopStyle::Rolled);
      });
      for (auto [chain, style] : chains)
        lowerChain(chain, style);
      // It is too late for lanes.
      kernel.walk([](EachOp each) { each.setVectorize(false); });
      tidy(kernel);
    }
  }
};

} // namespace

void lowerChain(ChainOp chain, LoopStyle style) {
  chain->replaceAllUsesWith(ChainLowering(chain, style).run());
  chain.erase();
}

} // namespace reduc::ir
