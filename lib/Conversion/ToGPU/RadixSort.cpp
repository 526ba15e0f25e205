// One digit of a stable sort of a partition's pairs, by their high halves.
//
//   count    each warp has a range of pairs, and a counter for each digit
//   sum      the counters, digit by digit, become where those pairs begin
//   scatter  each warp counts again from there, and so finds their places
//
// `sum` works on chunks, and leaves each one's total for a second launch of it.

#include "Conversion/ToGPU/GridKernel.h"

#include "Conversion/ToGPU/Threads.h"

using namespace mlir;
using reduc::plan::GridSlot;

namespace reduc::ir {
namespace {

class SortKernel : GridKernel {
public:
  SortKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : GridKernel(op, plan, name), i32(b.getI32Type()), i64(b.getI64Type()),
        length(
            b.sub(kernel.getArgument(EndTask), kernel.getArgument(FirstTask))),
        warp(b.div(globalThread(), b.index(plan::kWarpThreads))),
        lane(b.rem(thread, b.index(plan::kWarpThreads))),
        totals(readPointer("totals", GridSlot::Totals)) {}

  func::FuncOp buildCount(bool scatters) {
    forSteps({}, [&](Value at, ValueRange) {
      Value exists = b.isLess(at, length);
      Value pair = b.load(i64, readPointer("pairs", GridSlot::Pairs),
                          offsetOf(b, b.min(at, b.add(length, -1)), i64));
      Value digit =
          b.both(b.make<arith::ShRUIOp>(pair, read("shift", GridSlot::Shift)),
                 b.index((1 << plan::kDigitBits) - 1));
      Value warps = b.div(b.add(length, plan::kRowsPerWarp - 1),
                          b.index(plan::kRowsPerWarp));
      Value counter = b.add(b.mul(digit, warps), warp);

      // The first lane with a digit counts for all that have it.
      Value peers =
          b.make<PeersOp>(b.resize(b.select(exists, digit, b.index(-1)), i32));
      Value below = b.add(
          b.make<arith::ShLIOp>(b.integer(i32, 1), b.resize(lane, i32)), -1);
      Value before = b.make<math::CtPopOp>(b.both(peers, below));
      Values start = b.branch(
          b.both(exists, b.isZero(before)),
          [&] {
            Value count = b.make<math::CtPopOp>(peers);
            return Values{b.atomic(AtomicKind::Add, i32, scratch(),
                                   offsetOf(b, counter, i32), count)};
          },
          [&] { return Values{b.zero(i32)}; });
      if (!scatters)
        return Values();

      Value inChunk = shuffle(b, ShuffleMode::IDX, start[0],
                              b.make<math::CountTrailingZerosOp>(peers));
      b.when(exists, [&] {
        Value chunk = b.div(counter, b.index(plan::kRowsPerWarp));
        Value place = b.add(b.add(inChunk, before),
                            b.load(i32, totals, offsetOf(b, chunk, i32)));
        b.store(pair, readPointer("sorted", GridSlot::SortedPairs),
                offsetOf(b, b.resize(place, i64), i64));
      });
      return Values();
    });
    return done();
  }

  /// The length is of whole chunks.
  func::FuncOp buildSum() {
    Values total = forSteps(b.zero(i32), [&](Value at, ValueRange before) {
      Value own = b.load(i32, scratch(), offsetOf(b, at, i32)), sum = own;
      for (int64_t distance = 1; distance < plan::kWarpThreads; distance *= 2) {
        Value lower = shuffle(b, ShuffleMode::UP, sum, b.index(distance));
        sum =
            b.select(b.isLess(lane, b.index(distance)), sum, b.add(sum, lower));
      }
      sum = b.add(sum, before[0]);
      b.store(b.sub(sum, own), scratch(), offsetOf(b, at, i32));
      return Values{
          shuffle(b, ShuffleMode::IDX, sum, b.index(plan::kWarpThreads - 1))};
    });
    b.when(b.both(b.isZero(lane),
                  b.isLess(b.mul(warp, plan::kRowsPerWarp), length)),
           [&] { b.store(total[0], totals, offsetOf(b, warp, i32)); });
    return done();
  }

private:
  /// Goes through the warp's range with all its lanes, even past the end.
  Values forSteps(ValueRange carried,
                  function_ref<Values(Value at, ValueRange)> body) {
    Value lower = b.mul(warp, plan::kRowsPerWarp);
    Span steps{lower, b.min(b.add(lower, plan::kRowsPerWarp), length), 1,
               plan::kDynamic, plan::kWarpThreads};
    return b.loop(steps, carried, [&](Value first, ValueRange before) {
      return body(b.add(first, lane), before);
    });
  }

  Type i32, i64;
  Value length, warp, lane, totals;
};

} // namespace

SmallVector<func::FuncOp> buildSortSteps(ReducerOp op, const plan::Plan &plan,
                                         const std::string &name) {
  return {
      SortKernel(op, plan, name + "_count").buildCount(/*scatters=*/false),
      SortKernel(op, plan, name + "_sum").buildSum(),
      SortKernel(op, plan, name + "_scatter").buildCount(/*scatters=*/true)};
}

} // namespace reduc::ir
