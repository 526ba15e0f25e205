// The best n of a long run change rarely, so the steady loop only tests vectors
// of elements against the worst that was kept:
//
//   each output, or each strip of them if they are contiguous:
//     clear the heaps
//     each element, in order: for the lanes that beat the root, offer it
//     drain the heaps into the results
//
// Tasks that share outputs leave their heaps in scratch memory, and the merge
// offers those entries in place of elements.

#include "Dialect/Transforms/KernelBuilder.h"

#include "Dialect/Transforms/Heaps.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// Where nothing beats anything, a full heap is final. That is checked between
/// runs of this many elements.
constexpr int64_t kRunBetweenChecks = 256;

class HeapKernel : KernelBuilder {
public:
  HeapKernel(ReducerOp op, const plan::Plan &plan, const std::string &name,
             KernelRole role)
      : KernelBuilder(op, plan, name), role(role), n(op.getBestAttr().getInt()),
        width(chooseWidth()), heaps(b, op, width),
        lastRanks(b.make<LocalOp>(width * sizeof(int64_t))) {}

  func::FuncOp build() {
    Span tasks{kernel.getArgument(FirstTask), kernel.getArgument(EndTask)};
    b.repeat(tasks, [&](Value number) {
      task = frame.task(number, /*cutReduced=*/leavesParts());
      forLoops(/*reduced=*/false, [&] { emitStrips(); });
    });
    return done();
  }

private:
  using Step = function_ref<void()>;

  bool leavesParts() const { return role == KernelRole::Main && plan.merged; }

  int64_t chooseWidth() {
    bool across = role == KernelRole::Main && plan.laneLoop &&
                  !plan.loops[*plan.laneLoop].reduced;
    return across ? plan::stripWidth(traitsOf(op).stateBytes) : 1;
  }

  bool hasLanes(size_t loop) const {
    return loop == plan.laneLoop && (plan.loops[loop].reduced || width > 1);
  }

  /// The kept or the reduced loops, but for the one with lanes.
  void forLoops(bool reduced, Step body, size_t loop = 0) {
    if (loop == plan.loops.size())
      return body();
    if (plan.loops[loop].reduced != reduced || hasLanes(loop))
      return forLoops(reduced, body, loop + 1);
    b.repeat(task.spans[loop], [&](Value index) {
      indices[loop] = index;
      forLoops(reduced, body, loop + 1);
    });
  }

  /// Cuts the lane loop into runs of up to `length`. The last steps back if it
  /// would be too short for the lanes.
  void forRuns(int64_t length, function_ref<void(const Span &)> body) {
    Span whole = task.spans.back();
    int64_t least = std::min(whole.least, length);
    whole.step = length;
    b.repeat(whole, [&](Value lower) {
      body({b.make<arith::MinSIOp>(lower, b.add(whole.upper, -least)),
            b.make<arith::MinSIOp>(b.add(lower, length), whole.upper), least});
    });
  }

  void inLanes(const Span &span, function_ref<void(Value slot)> body) {
    b.each(span, /*vectorize=*/true, [&](Value index, Value slot) {
      indices.back() = index;
      body(slot);
    });
  }

  void forHeaps(function_ref<void(Value slot)> body) {
    width > 1 ? inLanes(strip, body) : body(b.index(0));
  }

  void emitStrips() {
    if (width == 1)
      return emitOutputs();
    forRuns(width, [&](const Span &run) {
      strip = run;
      emitOutputs();
    });
  }

  void emitOutputs() {
    forHeaps([&](Value slot) {
      b.forLanes(b.boolean(true), perLane(slot), [&](ValueRange lane) {
        heaps.clear(lane[0]);
        b.store(b.index(-1), lastRanks, lastRankOffset(lane[0]));
      });
    });
    if (role == KernelRole::Main)
      forLoops(/*reduced=*/true, [&] { offerRow(); });
    else if (role == KernelRole::Merge)
      offerParts();
    forHeaps([&](Value slot) {
      leavesParts() ? storePart(slot) : storeResults(slot);
    });
  }

  void offerRow() {
    if (!plan.laneLoop || !plan.loops.back().reduced)
      return forHeaps([&](Value slot) { offerElement(slot); });
    Value slot = b.index(0);
    auto offerRun = [&](const Span &run) {
      inLanes(run, [&](Value) { offerElement(slot); });
    };
    if (!op.getBeats().empty())
      return offerRun(task.spans.back());
    forRuns(kRunBetweenChecks, [&](const Span &run) {
      b.when(heaps.isAbsent(heaps.load(slot, b.index(0))),
             [&] { offerRun(run); });
    });
  }

  Value lastRankOffset(Value slot) {
    return b.offset(slot, b.index(sizeof(int64_t)));
  }

  void offerElement(Value slot) {
    Values elements = loadInputs();
    Values state =
        applyWithIndex<PositionOp>(op.getMap())(b, elements, position());
    Value admitted = heaps.admitsLater(slot, state);
    if (Value keep = op.getKeep())
      admitted = b.make<arith::AndIOp>(admitted, b.mapped(keep));

    Values entry = concat(frame.offset(operands.size(), indices), state);
    // With one heap, its slot is a constant, and need not go through the lanes.
    if (width == 1)
      return b.forLanes(admitted, entry,
                        [&](ValueRange lane) { offerOnce(slot, lane); });
    b.forLanes(admitted, concat(perLane(slot), entry), [&](ValueRange lane) {
      offerOnce(lane.front(), lane.drop_front());
    });
  }

  /// An earlier lane may have raised the bar, and the last vector of a run
  /// overlaps the one before it.
  void offerOnce(Value slot, ValueRange entry) {
    Value rank = entry.front(), at = lastRankOffset(slot);
    Value isNew = b.compare(arith::CmpIPredicate::sgt, rank,
                            b.load(b.getI64Type(), lastRanks, at));
    b.when(b.make<arith::AndIOp>(isNew,
                                 heaps.admitsLater(slot, entry.drop_front())),
           [&] {
             b.store(rank, lastRanks, at);
             heaps.replaceWorst(slot, entry);
           });
  }

  /// Only an offset can carry an index into its lanes.
  Value perLane(Value slot) { return b.offset(slot, b.index(1)); }

  /// Scratch memory holds n entries for each part of each output.
  Value entriesOffset() {
    Values kept, strides;
    Value stride = b.mul(frame.numParts(), traitsOf(op).stateBytes);
    for (size_t loop : llvm::reverse(llvm::seq(plan.loops.size()))) {
      if (plan.loops[loop].reduced)
        continue;
      kept.push_back(indices[loop]);
      strides.push_back(stride);
      stride = b.mul(stride, frame.extent(loop));
    }
    return b.offset(kept, strides);
  }

  Value fieldOffset(Value entries, Value entry, size_t field) {
    TypeRange types = heaps.entryTypes();
    return b.add(b.add(entries, b.mul(entry, byteSize(types))),
                 byteSize(types.take_front(field)));
  }

  void storePart(Value slot) {
    b.forLanes(b.boolean(true), {perLane(slot), entriesOffset()},
               [&](ValueRange lane) {
                 b.repeat({b.index(0), b.index(n)}, [&](Value index) {
                   Value entry = b.add(b.mul(task.part, n), index);
                   for (auto [field, value] :
                        llvm::enumerate(heaps.load(lane[0], index)))
                     b.store(value, kernel.getArgument(Scratch),
                             fieldOffset(lane[1], entry, field));
                 });
               });
  }

  void offerParts() {
    Value entries = entriesOffset();
    b.repeat({b.index(0), b.mul(frame.numParts(), n)}, [&](Value index) {
      Values entry;
      for (auto [field, type] : llvm::enumerate(heaps.entryTypes()))
        entry.push_back(b.load(type, kernel.getArgument(Scratch),
                               fieldOffset(entries, index, field)));
      heaps.offer(b.index(0), entry);
    });
  }

  void storeResults(Value slot) {
    Values places{perLane(slot)};
    for (size_t result : llvm::seq(firstResult(), operands.size()))
      places.push_back(frame.offset(result, indices));
    b.forLanes(b.boolean(true), places, [&](ValueRange lane) {
      heaps.drain(lane[0], [&](Value place, ValueRange entry) {
        Values results =
            finishPlace(b, op, entry.drop_front(), heaps.isAbsent(entry));
        for (auto [index, value] : llvm::enumerate(results))
          b.store(
              value, frame.origin(firstResult() + index, "result"),
              b.add(lane[1 + index], b.mul(place, byteSize(value.getType()))));
      });
    });
  }

  KernelRole role;
  int64_t n;
  /// The most outputs that are worked on at once.
  int64_t width;
  Heaps heaps;
  /// For each heap, the rank of the last element that was offered to it.
  Value lastRanks;
  FrameReader::Task task;
  Span strip;
};

} // namespace

func::FuncOp buildHeapKernel(ReducerOp op, const plan::Plan &plan,
                             const std::string &name, KernelRole role) {
  return HeapKernel(op, plan, name, role).build();
}

} // namespace reduc::ir
