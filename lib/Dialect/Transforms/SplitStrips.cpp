// Finishing one column at a time would read a few bytes from each of many
// rows. A strip keeps the states of a whole run of columns on the stack, and
// sweeps it once for every few rows:
//
//   each column:                   for every few rows:
//     s = chain over all rows  =>    each column:
//     finish(s)                        strip[column] = chain from strip[column]
//                                  each column: finish(strip[column])

#include "Dialect/Transforms/Split.h"

#include "Dialect/Transforms/Chains.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class StripBuilder {
public:
  StripBuilder(LoopNest &nest, const plan::Plan &plan, unsigned stripLoop)
      : columns(nest.kept.back()), chain(nest.chain), spec(chain.getSpec()),
        rowsPerSweep(plan.stripRows), banded(plan.banded), b(columns) {
    numRowLoops =
        llvm::count_if(ArrayRef(plan.loops).take_front(stripLoop),
                       [](const plan::Loop &loop) { return loop.reduced; });
    int64_t capacity = plan::stripCapacity(plan.loops[stripLoop],
                                           byteSize(chain.getResultTypes()));
    for (Type type : chain.getResultTypes())
      fields.push_back(b.make<LocalOp>(capacity * byteSize(type)));
  }

  void run() {
    if (numRowLoops == 0)
      return;
    if (!spec.from.empty())
      storeInit();
    emitRowLoops(spec.from.empty() ? b.boolean(false) : Value());

    b.setInsertionPoint(chain);
    chain->replaceAllUsesWith(load(columns.getSlot()));
    chain.erase();
  }

private:
  Value offset(Value slot, Type type) {
    return b.offset(slot, b.index(byteSize(type)));
  }

  Values load(Value slot) {
    Values state;
    for (auto [field, type] : llvm::zip(fields, chain.getResultTypes()))
      state.push_back(b.load(type, field, offset(slot, type)));
    return state;
  }

  /// Sets the state of each column to what `compute` makes of its slot.
  void updateColumns(function_ref<Values(Value slot)> compute) {
    b.each(columns.getSpan(), columns.getVectorize(),
           [&](Value index, Value slot) {
             b.mapping.map(columns.getIndex(), index);
             for (Operation &op : columns.getBody()->without_terminator())
               if (op.isBeforeInBlock(chain))
                 b.copy(op);
             for (auto [field, value] : llvm::zip(fields, compute(slot)))
               b.store(value, field, offset(slot, value.getType()));
           });
  }

  void storeInit() {
    updateColumns([&](Value) { return b.mapped(spec.from); });
  }

  /// `started` is whether the strip holds states yet; null if it surely does.
  void emitRowLoops(Value started) {
    const Span &span = spec.spans[rows.size()];
    if (rows.size() + 1 == numRowLoops)
      return emitSweeps(span, started);
    b.loop(span, {}, [&](Value row, ValueRange) {
      rows.push_back(row);
      emitRowLoops(startedBy(row, span, started));
      return Values();
    });
  }

  Value startedBy(Value row, const Span &span, Value started) {
    if (!started)
      return started;
    return b.createOrFold<arith::OrIOp>(
        b.compare(arith::CmpIPredicate::ne, row, span.lower), started);
  }

  void emitSweeps(Span span, Value started) {
    if (rowsPerSweep <= plan::kMaxStaticExtent &&
        numRowLoops == spec.spans.size()) {
      Value rest = emitTiledSweeps(span, started);
      started = startedBy(rest, span, started);
      span.lower = rest;
    }
    span.step = rowsPerSweep;
    b.loop(span, {}, [&](Value row, ValueRange) {
      Value end = b.make<arith::MinSIOp>(b.add(row, rowsPerSweep), span.upper);
      return emitSweep({row, end, 1, rowsPerSweep},
                       startedBy(row, span, started), std::identity());
    });
  }

  /// Sweeps whose rows are a tile. Unrolled, each row has a load of its own,
  /// which the hardware prefetches as a stream. Returns the first row left
  /// over.
  Value emitTiledSweeps(const Span &span, Value started) {
    Value count = b.div(b.sub(span.upper, span.lower), b.index(rowsPerSweep));
    Span numbers{b.index(0), count};
    b.loop(numbers, {}, [&](Value sweep, ValueRange) {
      Value before = startedBy(sweep, numbers, started);
      if (banded)
        return emitSweep(tile(b.index(0)), before, [&](Value band) {
          return b.add(b.add(span.lower, sweep), b.mul(band, count));
        });
      return emitSweep(tile(b.add(span.lower, b.mul(sweep, rowsPerSweep))),
                       before, std::identity());
    });
    return b.add(span.lower, b.mul(count, rowsPerSweep));
  }

  Span tile(Value first) {
    return {first, b.add(first, rowsPerSweep), rowsPerSweep, rowsPerSweep};
  }

  /// Adds the row `rowAt(i)` for each i of `few` to the strip.
  Values emitSweep(const Span &few, Value started,
                   function_ref<Value(Value)> rowAt) {
    updateColumns([&](Value slot) {
      ChainSpec part = spec;
      part.spans.erase(part.spans.begin(), part.spans.begin() + rows.size());
      part.spans.front() = few;
      part.from = load(slot);
      part.started = started;
      part.ascending &= !banded;
      Values state = chainLike(b, chain, part, [&](ValueRange indices) {
        return b.apply(chain.getElement(), concat(rows, rowAt(indices.front())),
                       indices.drop_front());
      });
      auto sweep = state.front().getDefiningOp<ChainOp>();
      sweep.setLengthAttr(chain.getLengthAttr());
      IRMapping copies;
      chain.getAnchor().cloneInto(&sweep.getAnchor(), copies);
      chain.getTerms().cloneInto(&sweep.getTerms(), copies);
      chain.getClose().cloneInto(&sweep.getClose(), copies);
      return state;
    });
    return {};
  }

  EachOp columns;
  ChainOp chain;
  ChainSpec spec;
  int64_t rowsPerSweep;
  bool banded;
  size_t numRowLoops;
  Emitter b;
  /// An array on the stack for each field of the state.
  Values fields;
  /// The indices of the row loops that are being emitted, but the last.
  Values rows;
};

} // namespace

void formStrip(LoopNest &nest, const plan::Plan &plan) {
  if (plan.stripRows != 0 && nest.chain)
    StripBuilder(nest, plan, *plan.innermostKeptLoop()).run();
}

} // namespace reduc::ir
