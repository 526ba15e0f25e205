// The best n of a long run change rarely, so the steady loop only tests vectors
// of elements against the worst that was kept:
//
//   each output, or each strip of them if they are contiguous:
//     clear the lists
//     each element, in order: for the lanes that beat the bar, offer it
//     copy the lists into the results
//
// Tasks that share outputs leave their lists in scratch memory, and the merge
// offers those entries in place of elements.

#include "Dialect/Transforms/KernelBuilder.h"

#include "Dialect/Transforms/BestLists.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// Where nothing beats anything, a full list is final. That is checked between
/// runs of this many elements.
constexpr int64_t kRunBetweenChecks = 256;

constexpr int64_t kSizeBytes = sizeof(int64_t);

class ListKernel : KernelBuilder {
public:
  ListKernel(ReducerOp op, const plan::Plan &plan, const std::string &name,
             KernelRole role)
      : KernelBuilder(op, plan, name), role(role), n(op.getBestAttr().getInt()),
        width(chooseWidth()), types(op.getStateTypes()), lists(b, op, width),
        lastRank(b.make<LocalOp>(sizeof(int64_t))) {}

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
    return across ? plan::stripWidth(BestLists::bytesOfOne(op)) : 1;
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

  void forLists(function_ref<void(Value slot)> body) {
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
    forLists([&](Value slot) {
      b.forLanes(b.boolean(true), perLane(slot),
                 [&](ValueRange lane) { lists.clear(lane[0]); });
    });
    b.store(b.index(-1), lastRank, b.index(0));
    if (role == KernelRole::Main)
      forLoops(/*reduced=*/true, [&] { offerRow(); });
    else if (role == KernelRole::Merge)
      offerParts();
    forLists([&](Value slot) {
      leavesParts() ? storePart(slot) : storeResults(slot);
    });
  }

  void offerRow() {
    if (!plan.laneLoop || !plan.loops.back().reduced)
      return forLists([&](Value slot) { offerElement(slot); });
    Value slot = b.index(0);
    auto offerRun = [&](const Span &run) {
      inLanes(run, [&](Value) { offerElement(slot); });
    };
    if (!op.getBeats().empty())
      return offerRun(task.spans.back());
    forRuns(kRunBetweenChecks, [&](const Span &run) {
      b.when(lists.hasRoom(slot), [&] { offerRun(run); });
    });
  }

  void offerElement(Value slot) {
    Values elements = loadInputs();
    Values state =
        applyWithIndex<PositionOp>(op.getMap())(b, elements, position());
    Value admitted = lists.admits(slot, state);
    if (Value keep = op.getKeep())
      admitted = b.make<arith::AndIOp>(admitted, b.mapped(keep));

    if (width > 1)
      return b.forLanes(admitted, concat(perLane(slot), state),
                        [&](ValueRange lane) {
                          lists.insert(lane.front(), lane.drop_front());
                        });
    b.forLanes(admitted, concat(frame.offset(operands.size(), indices), state),
               [&](ValueRange lane) { offerOnce(slot, lane); });
  }

  /// An earlier lane may have raised the bar, and the last vector of a run
  /// overlaps the one before it.
  void offerOnce(Value slot, ValueRange entry) {
    Value rank = entry.front();
    Value isNew = b.isLess(b.load(b.getI64Type(), lastRank, b.index(0)), rank);
    b.when(b.both(isNew, lists.admits(slot, entry.drop_front())), [&] {
      b.store(rank, lastRank, b.index(0));
      lists.insert(slot, entry.drop_front());
    });
  }

  /// Only an offset can carry an index into its lanes.
  Value perLane(Value slot) { return b.offset(slot, b.index(1)); }

  /// Scratch memory holds a size and n entries for each part of each output.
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

  Value partOffset(Value entries, Value part) {
    return b.add(entries, b.mul(part, traitsOf(op).stateBytes));
  }

  Value fieldOffset(Value part, Value place, size_t field) {
    return b.add(b.add(part, b.mul(place, byteSize(types))),
                 kSizeBytes + byteSize(ArrayRef(types).take_front(field)));
  }

  Span placesUpTo(Value size) {
    return {b.index(0), b.resize(size, b.getI64Type()), 0};
  }

  void storePart(Value slot) {
    Value scratch = kernel.getArgument(Scratch);
    b.forLanes(b.boolean(true), {perLane(slot), entriesOffset()},
               [&](ValueRange lane) {
                 Value part = partOffset(lane[1], task.part);
                 Value size = lists.sizeOf(lane[0]);
                 b.store(size, scratch, part);
                 b.repeat(placesUpTo(size), [&](Value place) {
                   for (auto [field, value] :
                        llvm::enumerate(lists.load(lane[0], place)))
                     b.store(value, scratch, fieldOffset(part, place, field));
                 });
               });
  }

  void offerParts() {
    Value scratch = kernel.getArgument(Scratch), entries = entriesOffset();
    Value slot = b.index(0);
    b.repeat({b.index(0), frame.numParts()}, [&](Value number) {
      Value part = partOffset(entries, number);
      b.repeat(placesUpTo(b.load(b.getI32Type(), scratch, part)),
               [&](Value place) {
                 Values state;
                 for (auto [field, type] : llvm::enumerate(types))
                   state.push_back(
                       b.load(type, scratch, fieldOffset(part, place, field)));
                 b.when(lists.admits(slot, state),
                        [&] { lists.insert(slot, state); });
               });
    });
  }

  void storeResults(Value slot) {
    Values places{perLane(slot)};
    for (size_t result : llvm::seq(firstResult(), operands.size()))
      places.push_back(frame.offset(result, indices));
    b.forLanes(b.boolean(true), places, [&](ValueRange lane) {
      Value size = placesUpTo(lists.sizeOf(lane[0])).upper;
      b.repeat({b.index(0), b.index(n)}, [&](Value place) {
        Values results =
            finishPlace(b, op, lists.load(lane[0], place),
                        b.compare(arith::CmpIPredicate::sge, place, size));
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
  Types types;
  BestLists lists;
  /// With one list, the rank of the last element that it took.
  Value lastRank;
  FrameReader::Task task;
  Span strip;
};

} // namespace

func::FuncOp buildListKernel(ReducerOp op, const plan::Plan &plan,
                             const std::string &name, KernelRole role) {
  return ListKernel(op, plan, name, role).build();
}

} // namespace reduc::ir
