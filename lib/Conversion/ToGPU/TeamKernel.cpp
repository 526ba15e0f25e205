// Reductions over dims. `Plan/Grid.h` has the scheme; one thread does:
//
//   state = chain over its share of the runs, a batch at a time: map(load)
//   state = join of its team's states
//   if it is the first of the team: store finish(state), or else the state of
//   this part, for a kernel of the same form to merge
//
// A thread with no unit, or no share, repeats the last thread that has one. So
// nothing needs an identity, and no thread misses a barrier.

#include "Conversion/ToGPU/GridKernel.h"

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Reducer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using reduc::plan::GridSlot;

namespace reduc::ir {
namespace {

/// In scratch memory each field takes this much, and so is aligned.
constexpr int64_t kFieldBytes = 8;

class TeamKernel : GridKernel {
public:
  TeamKernel(ReducerOp op, const plan::Plan &plan, const std::string &name,
             KernelRole role)
      : GridKernel(op, plan, name), role(role),
        reducer(op.getBest() ? Reducer::sorting(op, numberType())
                             : Reducer::of(op)),
        isJoined(isMerge() || (grid.joined && role == KernelRole::Main)),
        leavesParts(plan.merged && role == KernelRole::Main) {}

  GridCode build() {
    placeThread();
    forOutputs([&] {
      Values state = role == KernelRole::Empty ? loadStart() : reduce();
      b.when(stores, [&] { leavesParts ? storePart(state) : finish(state); });
    });
    return {done(), kFieldBytes * std::ssize(reducer.fields)};
  }

private:
  bool isMerge() const { return role == KernelRole::Merge; }

  //===--------------------------------------------------------------------===//
  // Who does what
  //===--------------------------------------------------------------------===//

  /// The mask shows that no shift by this is oversized, so none needs a guard.
  Value readBits(StringRef label, GridSlot slot) {
    return isJoined ? b.both(read(label, slot), b.index(15)) : b.index(0);
  }
  Value shiftLeft(Value value, Value bits) {
    return b.createOrFold<arith::ShLIOp>(value, bits);
  }
  Value shiftRight(Value value, Value bits) {
    return b.createOrFold<arith::ShRUIOp>(value, bits);
  }
  Value lowBits(Value value, Value bits) {
    return b.both(value, b.add(shiftLeft(b.index(1), bits), -1));
  }
  Value perMember(Value count) {
    return shiftRight(b.add(b.add(count, shiftLeft(b.index(1), teamBits)), -1),
                      teamBits);
  }

  /// From its lowest bits up, a thread's number has: its place in the width,
  /// its rank in the team, and the rest of its unit.
  void placeThread() {
    teamBits = readBits("team_bits", GridSlot::Team);
    widthBits = readBits("width_bits", GridSlot::Width);
    Value units = read("units", GridSlot::Units);
    part = b.index(0);
    if (leavesParts) {
      Value threads = shiftLeft(units, teamBits);
      std::tie(part, block) =
          divide(block, b.div(b.add(threads, plan::kBlockThreads - 1),
                              b.index(plan::kBlockThreads)));
    }
    Value above = shiftRight(globalThread(), widthBits);
    rank = lowBits(above, teamBits);
    Value unit = b.add(shiftLeft(shiftRight(above, teamBits), widthBits),
                       lowBits(thread, widthBits));
    stores = b.both(b.isLess(unit, units), isJoined ? b.isZero(rank) : Value());
    locate(b.min(unit, b.add(units, -1)), loopsThatAre(/*reduced=*/false));
  }

  void forOutputs(function_ref<void()> body) {
    if (!plan.laneLoop)
      return body();
    unsigned loop = *plan.laneLoop;
    Value first = indices[loop], end = b.add(first, grid.lanes);
    auto each = [&](const Span &span) {
      inStep = span.isStatic();
      b.each(span, /*vectorize=*/inStep, [&](Value index, Value) {
        indices[loop] = index;
        body();
      });
      return Values();
    };
    auto inLanes = [&] { return each({first, end, grid.lanes, grid.lanes}); };
    if (grid.raggedLanes)
      b.branch(
          b.isLess(frame.extent(loop), end),
          [&] { return each({first, frame.extent(loop)}); }, inLanes);
    else
      inLanes();
  }

  /// The runs that one thread takes.
  struct Share {
    Value first, spacing, count;
    /// How many threads of its team have any.
    Value members;
  };

  Share takeShare() {
    Value lower = b.index(0), length = read("runs", GridSlot::Runs);
    if (leavesParts) {
      Value most = read("runs_per_part", GridSlot::RunsPerPart);
      lower = b.mul(part, most);
      length = b.min(most, b.sub(length, lower));
    }
    if (!isJoined)
      return {lower, b.index(1), length, nullptr};

    // Taking turns makes the team's loads adjacent, but gives up the order.
    if (op.getBest() || op.getEffectiveOrder() == OrderClass::Commutative) {
      Value team = shiftLeft(b.index(1), teamBits);
      Value turn = b.min(rank, b.add(length, -1));
      return {b.add(lower, turn), team, perMember(b.sub(length, turn)),
              b.min(length, team)};
    }
    Value most = perMember(length);
    Value last = divide(b.add(length, -1), most).first;
    Value before = b.mul(b.min(rank, last), most);
    return {b.add(lower, before), b.index(1),
            b.min(most, b.sub(length, before)), b.add(last, 1)};
  }

  //===--------------------------------------------------------------------===//
  // The state
  //===--------------------------------------------------------------------===//

  Values loadStart() {
    return op.getInits().empty() || leavesParts ? Values()
                                                : reducer.lift(b, loadInits());
  }

  Values reduce() {
    Values start = loadStart();
    Loops loops = loopsThatAre(/*reduced=*/true);
    if (llvm::all_of(
            loops, [&](unsigned loop) { return plan.loops[loop].isStatic(); }))
      return chainTile(grid.run, start,
                       [&](Value index) { return element(b.index(0), index); });

    Share share = takeShare();
    Values state = chainShare(share, isJoined ? Values() : start);
    if (isJoined)
      state = join(state, share.members);
    if (grid.raggedRun && !isMerge())
      state = addRaggedEnd(state, loops.back());
    return isJoined && !start.empty() ? reducer.combine(b, start, state)
                                      : state;
  }

  Values element(Value run, Value within) {
    if (isMerge())
      return llvm::map_to_vector(
          llvm::enumerate(reducer.fields), [&](auto field) {
            return b.load(field.value().type, scratch(),
                          partOffset(field.index(), run));
          });
    Loops loops = loopsThatAre(/*reduced=*/true);
    locate(run, loops);
    if (!loops.empty())
      indices[loops.back()] = b.add(indices[loops.back()], within);
    return mapAtIndices();
  }

  Values mapAtIndices() {
    Values elements = loadInputs();
    return reducer.map(b, elements, position());
  }

  Values merge(ValueRange left, ValueRange right) {
    return (reducer.merge ? reducer.merge : reducer.combine)(b, left, right);
  }

  /// A chain of this thread's elements, which it meets in the plan's order.
  ChainSpec specOf(ArrayRef<Span> spans, ValueRange from) {
    ChainSpec spec{.order =
                       op.getBest() ? OrderClass::Fold : op.getEffectiveOrder(),
                   .spans = SmallVector<Span>(spans),
                   .from = Values(from)};
    if (plan.isInOrder() && !isMerge())
      spec.positions = reducer.positions();
    spec.ascending = !spec.positions.empty();
    return spec;
  }

  Values chain(const ChainSpec &spec, Body element) {
    return b.chain(spec, element, [&](ValueRange left, ValueRange right) {
      return isMerge() ? merge(left, right) : reducer.combine(b, left, right);
    });
  }

  Span tile(int64_t length) {
    return {b.index(0), b.index(length), length, length};
  }

  /// Elements that are all in registers at once, and so make a block.
  Values chainTile(int64_t length, ValueRange from,
                   function_ref<Values(Value index)> element) {
    if (length == 1)
      return chain(specOf({}, from),
                   [&](ValueRange) { return element(b.index(0)); });
    Values state = chain(specOf(tile(length), from),
                         [&](ValueRange index) { return element(index[0]); });
    reducer.declareBlockForm(b, state.front().getDefiningOp<ChainOp>());
    return state;
  }

  /// Whole batches, and then the runs that are left.
  Values chainShare(const Share &share, Values state) {
    int64_t run = isMerge() ? 1 : grid.run, batch = isMerge() ? 1 : grid.batch;
    Value started = state.empty() ? b.boolean(false) : Value();
    if (state.empty())
      state = zeros(b, reducer.stateTypes());

    auto takeRuns = [&](Value lower, Value upper, int64_t runs) {
      auto at = [&](Value first, Value index) {
        Value taken = b.add(first, b.div(index, b.index(run)));
        Value which = b.add(share.first, b.mul(taken, share.spacing));
        return element(which, b.rem(index, b.index(run)));
      };
      ChainSpec spec =
          specOf(Span{lower, upper, 0, plan::kDynamic, runs}, state);
      spec.started = started;
      spec.cold = true;
      // A fold's tile must go on from the state, and so is no chain of its own.
      bool isFlat = spec.order == OrderClass::Fold && runs * run > 1;
      if (isFlat)
        spec.spans.push_back(tile(runs * run));
      state = chain(spec, [&](ValueRange index) {
        return isFlat
                   ? at(index[0], index[1])
                   : chainTile(runs * run, {}, std::bind_front(at, index[0]));
      });
    };

    Value batched = b.index(0);
    if (batch > 1) {
      batched = b.both(share.count, b.index(-batch));
      takeRuns(b.index(0), batched, batch);
      started = started ? b.isNonzero(batched) : started;
    }
    takeRuns(batched, share.count, 1);
    return state;
  }

  Values join(ValueRange state, Value members) {
    auto joined = b.make<JoinOp>(
        state.getTypes(), state, shiftLeft(b.index(1), widthBits),
        shiftLeft(b.index(1), b.add(widthBits, teamBits)),
        shiftLeft(b.sub(members, rank), widthBits));
    b.fill(joined.getCombine(), state.getTypes(), state.getTypes(),
           std::bind_front(&TeamKernel::merge, this));
    return joined.getResults();
  }

  /// The elements after the last whole run, which belong to the last part.
  Values addRaggedEnd(ValueRange state, unsigned loop) {
    Value first = b.mul(read("runs", GridSlot::Runs), grid.run);
    Value isLast = b.isEqual(b.add(part, 1), read("parts", GridSlot::Parts));
    ChainSpec spec = specOf(
        Span{first, b.select(isLast, frame.extent(loop), first), 0}, state);
    spec.cold = true;
    llvm::SaveAndRestore outOfStep(inStep, false);
    return chain(spec, [&](ValueRange index) {
      indices[loop] = index[0];
      return mapAtIndices();
    });
  }

  //===--------------------------------------------------------------------===//
  // What becomes of it
  //===--------------------------------------------------------------------===//

  /// Scratch memory is indexed by the field, the part, and then the output.
  Value partOffset(size_t field, Value ofPart) {
    Values kept, strides;
    Value stride = b.index(kFieldBytes);
    for (Loops loops = loopsThatAre(false);
         unsigned loop : llvm::reverse(loops)) {
      kept.push_back(indices[loop]);
      strides.push_back(stride);
      stride = b.mul(stride, frame.extent(loop));
    }
    Value parts = read("parts", isMerge() ? GridSlot::Runs : GridSlot::Parts);
    Value array = b.add(b.mul(parts, static_cast<int64_t>(field)), ofPart);
    return b.offset(concat(kept, array), concat(strides, stride));
  }

  void storePart(ValueRange state) {
    for (auto [field, value] : llvm::enumerate(state))
      b.store(value, scratch(), partOffset(field, part));
  }

  void finish(ValueRange state) {
    Values results;
    if (role != KernelRole::Empty)
      results = reducer.finish(b, state, frame.numElements());
    else if (op.getBest())
      results = reducer.finish(b, zeros(b, reducer.stateTypes()), nullptr);
    else
      results = state.empty() ? reducer.empty(b)
                              : reducer.finish(b, state, b.index(0));
    storeResults(results);
  }

  KernelRole role;
  Reducer reducer;
  bool isJoined, leavesParts;
  /// The logarithms of the team's size, and of the distance between members.
  Value teamBits, widthBits;
  Value part, rank;
  /// Whether this thread has the last word on its unit.
  Value stores;
};

} // namespace

GridCode buildTeams(ReducerOp op, const plan::Plan &plan,
                    const std::string &name, KernelRole role) {
  return TeamKernel(op, plan, name, role).build();
}

} // namespace reduc::ir
