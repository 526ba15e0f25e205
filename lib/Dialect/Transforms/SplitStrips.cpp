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
        rowsPerSweep(plan.stripRows), b(columns) {
    numRowLoops =
        llvm::count_if(ArrayRef(plan.loops).take_front(stripLoop),
                       [](const plan::Loop &loop) { return loop.reduced; });
    int64_t capacity = plan::stripCapacity(plan.loops[stripLoop],
                                           byteSize(chain.getResultTypes()));
    for (Type type : chain.getResultTypes())
      fields.push_back(b.make<LocalOp>(capacity * byteSize(type)));
  }

  /// Returns the chain over a few rows.
  ChainOp run() {
    if (numRowLoops == 0)
      return chain;
    if (!spec.from.empty())
      storeInit();
    emitRowLoops(spec.from.empty() ? b.boolean(false) : Value());

    b.setInsertionPoint(chain);
    chain->replaceAllUsesWith(load(columns.getSlot()));
    chain.erase();
    return sweep;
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
    Span span = spec.spans[rows.size()];
    bool isLast = rows.size() + 1 == numRowLoops;
    span.step = isLast ? rowsPerSweep : 1;
    b.loop(span, {}, [&](Value row, ValueRange) {
      if (started)
        started = b.createOrFold<arith::OrIOp>(
            b.compare(arith::CmpIPredicate::ne, row, span.lower), started);
      if (isLast) {
        Value end =
            b.make<arith::MinSIOp>(b.add(row, rowsPerSweep), span.upper);
        emitSweep({row, end, 1, rowsPerSweep}, started);
      } else {
        rows.push_back(row);
        emitRowLoops(started);
      }
      return Values();
    });
  }

  void emitSweep(const Span &fewRows, Value started) {
    updateColumns([&](Value slot) {
      ChainSpec part = spec;
      part.spans.erase(part.spans.begin(), part.spans.begin() + rows.size());
      part.spans.front() = fewRows;
      part.from = load(slot);
      part.started = started;
      Values state = chainLike(b, chain, part, [&](ValueRange indices) {
        return b.apply(chain.getElement(), rows, indices);
      });
      sweep = state.front().getDefiningOp<ChainOp>();
      sweep.setLengthAttr(chain.getLengthAttr());
      chain.getAnchor().cloneInto(&sweep.getAnchor(), b.mapping);
      chain.getTerms().cloneInto(&sweep.getTerms(), b.mapping);
      chain.getClose().cloneInto(&sweep.getClose(), b.mapping);
      return state;
    });
  }

  EachOp columns;
  ChainOp chain, sweep;
  ChainSpec spec;
  int64_t rowsPerSweep;
  size_t numRowLoops;
  Emitter b;
  /// An array on the stack for each field of the state.
  Values fields;
  /// The indices of the row loops that are being emitted, but the last.
  Values rows;
};

} // namespace

void formStrip(LoopNest &nest, const plan::Plan &plan) {
  if (std::optional<unsigned> loop = plan.innermostKeptLoop();
      loop && nest.chain)
    nest.chain = StripBuilder(nest, plan, *loop).run();
}

} // namespace reduc::ir
