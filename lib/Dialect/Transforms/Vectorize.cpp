// Copies a marked loop with its index standing for several consecutive values,
// the lanes. An offset that depends on that index gets lanes of its own, so do
// the loads through it, and so does everything computed from those. Values that
// do not depend on it stay scalar.
//
// No lane is ever outside the loop's range: the last vector steps back to end
// at the range's end, and so overlaps the one before it. Only a loop that must
// run `once` gets a scalar remainder.

#include "reduc/Dialect/Passes.h"

#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Chains.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_VECTORIZE
#include "reduc/Dialect/Passes.h.inc"

namespace {

/// LLVM splits a long vector into registers well, unless it is of i1: without
/// mask registers, that is packed into bytes and unpacked again for each use.
/// So a loop that works on conditions gets rows of one register each, unless
/// its rows are those of a tile.
int64_t longestRowFor(Operation *loop, int64_t vectorBytes) {
  int64_t elementBytes = 1;
  bool usesConditions = false, hasTile = false;
  loop->walk([&](ChainOp chain) {
    hasTile |= hasContiguousTile(chain);
    elementBytes = std::max(elementBytes, workingBytes(chain));
    chain.walk([&](Operation *op) {
      usesConditions |=
          isa<arith::SelectOp, arith::MaximumFOp, arith::MinimumFOp>(op);
    });
  });
  // A scan of bins selects the number of each row's bin, and sets it aside.
  for (StoreOp store : loop->getRegion(0).getOps<StoreOp>())
    if (store.getBase().getDefiningOp<LocalOp>() &&
        store.getValue().getDefiningOp<arith::SelectOp>() &&
        store.getValue().getType().isInteger(32)) {
      usesConditions = true;
      elementBytes = sizeof(int32_t);
    }
  return !plan::isAvx512(vectorBytes) && usesConditions && !hasTile
             ? vectorBytes / elementBytes
             : plan::kMaxLanes;
}

class Vectorizer {
public:
  Vectorizer(Operation *loop, int64_t vectorBytes, int64_t across)
      : b(loop), vectorBytes(vectorBytes), across(across),
        longestRow(longestRowFor(loop, vectorBytes)) {}

  Values emit(Operation &op) {
    if (auto each = dyn_cast<EachOp>(op))
      emitEach(each);
    else if (auto chain = dyn_cast<ChainOp>(op))
      b.mapping.map(op.getResults(), emitChain(chain));
    else if (auto join = dyn_cast<JoinOp>(op))
      emitJoin(join);
    else if (auto guard = dyn_cast<scf::IfOp>(op))
      b.when(b.mapped(guard.getCondition()), [&] {
        for (Operation &inside : guard.thenBlock()->without_terminator())
          emit(inside);
      });
    else if (auto offset = dyn_cast<OffsetOp>(op))
      b.mapping.map(offset.getResult(), emitOffset(offset));
    else if (Value row = emitTileLoad(op))
      b.mapping.map(op.getResult(0), row);
    else
      b.copy(op);
    return b.mapped(op.getResults());
  }

  int64_t widest = 1;

private:
  /// Indices of the original loop that stand for `count` values each.
  struct LaneDim {
    Values indices;
    int64_t count;
  };

  int64_t numCurrentLanes() const {
    return llvm::product_of(llvm::map_range(
        laneDims, [](const LaneDim &dim) { return dim.count; }));
  }

  Type typeOf(Type element, int64_t count) const {
    return laneType(element, count, longestRow);
  }

  /// Runs `body` with one more dim of lanes, outside those there already are.
  Values withLanes(LaneDim dim, function_ref<Values()> body) {
    laneDims.insert(laneDims.begin(), std::move(dim));
    widest = std::max(widest, numCurrentLanes());
    Values results = body();
    laneDims.erase(laneDims.begin());
    return results;
  }

  Values inEveryLane(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return spread(b, value, typeOf(b.getI1Type(), numCurrentLanes()));
    });
  }

  Values emitBody(Region &body, ValueRange arguments) {
    b.mapping.map(body.getArguments(), arguments);
    for (Operation &op : body.front().without_terminator())
      emit(op);
    return inEveryLane(b.mapped(yielded(body)));
  }

  Span mapped(Span span) const {
    span.lower = b.mapped(span.lower);
    span.upper = b.mapped(span.upper);
    return span;
  }

  /// Emits `vector`, and `scalar` too if the span may be too short for it.
  Values ifLongEnough(const Span &span, int64_t lanes,
                      function_ref<Values()> vector,
                      function_ref<Values()> scalar) {
    if (span.least >= lanes)
      return vector();
    return b.branch(b.compare(arith::CmpIPredicate::sge,
                              b.sub(span.upper, span.lower), b.index(lanes)),
                    vector, scalar);
  }

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  /// The stride of `indices` in `offset`, if it has one of them.
  Value strideOf(OffsetOp offset, ValueRange indices) const {
    for (auto [index, stride] :
         llvm::zip(offset.getIndices(), offset.getStrides()))
      if (llvm::is_contained(indices, index))
        return b.mapped(stride);
    return {};
  }

  Value emitOffset(OffsetOp offset) {
    plan::Ints counts;
    Values strides;
    bool varies = false;
    for (const LaneDim &dim : laneDims) {
      Value stride = strideOf(offset, dim.indices);
      varies |= bool(stride);
      counts.push_back(dim.count);
      strides.push_back(stride ? stride : b.index(0));
    }
    if (!varies)
      return b.clone(*offset, b.mapping)->getResult(0);
    return b.make<OffsetOp>(typeOf(offset.getType(), numCurrentLanes()),
                            b.mapped(offset.getIndices()),
                            b.mapped(offset.getStrides()),
                            b.getDenseI64ArrayAttr(counts), strides);
  }

  /// Where each lane reads a short contiguous run, one element in each step of
  /// a tile, this loads all the runs at once and takes the step's row of them.
  Value emitTileLoad(Operation &op) {
    auto load = dyn_cast<LoadOp>(op);
    auto chain = dyn_cast<ChainOp>(op.getParentOp());
    if (!load || !chain || !chain.getSpec().hasTile() || laneDims.size() != 1)
      return {};
    auto offset = load.getOffset().getDefiningOp<OffsetOp>();
    Value step = chain.getElement().getArguments().back();
    Value along = offset ? strideOf(offset, step) : Value();
    Value between = offset ? strideOf(offset, laneDims[0].indices) : Value();
    APInt distance;
    if (!along || !between || !matchPattern(along, m_ConstantInt(&distance)) ||
        distance != byteSize(load.getType()) ||
        !matchPattern(chain.getLowers().back(), m_Zero()))
      return {};

    Values first = llvm::map_to_vector(offset.getIndices(), [&](Value index) {
      return index == step ? b.index(0) : b.mapped(index);
    });
    int64_t shape[] = {chain.getSpec().tileExtent(), laneDims[0].count};
    Value offsets = b.make<OffsetOp>(VectorType::get(shape, b.getI64Type()),
                                     first, b.mapped(offset.getStrides()),
                                     b.getDenseI64ArrayAttr(shape),
                                     ValueRange{along, between});
    Value tile = b.make<LoadOp>(VectorType::get(shape, load.getType()),
                                b.mapped(load.getBase()), offsets,
                                load.getSwapped(), load.getPacked(),
                                load.getAlignedAttr(), load.getPrefetchAttr());
    return b.make<RowOp>(tile, b.mapped(step));
  }

  //===--------------------------------------------------------------------===//
  // Across outputs
  //===--------------------------------------------------------------------===//

  void emitJoin(JoinOp join) {
    Values state = inEveryLane(b.mapped(join.getState()));
    b.copy(*join);
    auto wide = b.mapped(join.getResult(0)).getDefiningOp<JoinOp>();
    wide.getStateMutable().assign(state);
    for (auto [result, field] : llvm::zip(wide.getResults(), state))
      result.setType(field.getType());
  }

  void emitEach(EachOp each) {
    Span span = mapped(each.getSpan());
    Region &body = each.getRegion();
    auto scalar = [&] {
      b.each(span, /*vectorize=*/false,
             [&](Value index, Value slot) { emitBody(body, {index, slot}); });
      return Values();
    };
    auto emitLanes = [&](int64_t count, Value index, Value slot) {
      return withLanes({{each.getIndex(), each.getSlot()}, count},
                       [&] { return emitBody(body, {index, slot}); });
    };
    auto vectorOnce = [&] {
      b.repeat(wholeVectors(span, across), [&](Value index) {
        emitLanes(across, index, b.sub(index, span.lower));
      });
      span = {b.sub(span.upper, numLeftOver(span, across)), span.upper, 0,
              across - 1};
      b.repeat(span, [&](Value index) {
        emitBody(body, {index, b.sub(index, b.mapped(each.getLower()))});
      });
    };
    auto vector = [&] {
      Value last = b.add(span.upper, -across);
      Span slots{b.index(0), b.sub(span.upper, span.lower), 1, plan::kDynamic,
                 across};
      return b.loop(slots, {}, [&](Value slot, ValueRange) {
        return emitLanes(across,
                         b.make<arith::MinSIOp>(b.add(span.lower, slot), last),
                         slot);
      });
    };

    bool interleaved = false;
    each.walk(
        [&](ChainOp chain) { interleaved |= interleavedLoop(chain) == each; });
    // A thread's lanes were chosen by the plan.
    bool isThread = b.function()->hasAttr(kThreadAttrName);
    if ((interleaved || (isThread && each.getVectorize())) && span.isStatic())
      emitLanes(span.least, span.lower, b.index(0));
    else if (each.getVectorize() && each.getOnce())
      vectorOnce();
    else if (each.getVectorize())
      ifLongEnough(span, across, vector, scalar);
    else
      scalar();
  }

  //===--------------------------------------------------------------------===//
  // Along a chain
  //===--------------------------------------------------------------------===//

  Values emitChain(ChainOp chain) {
    ChainSpec spec = chain.getSpec();
    for (Span &span : spec.spans)
      span = mapped(span);
    spec.from = inEveryLane(b.mapped(spec.from));
    spec.started = spec.started ? b.mapped(spec.started) : Value();
    if (!std::exchange(spec.vectorize, false))
      return emitRun(chain, {}, spec);

    auto [outer, run] = spec.nest();
    int64_t lanes = lanesAlong(chain, chain.getResultTypes(), vectorBytes);
    return chainLike(b, chain, outer, [&](ValueRange rows) {
      return ifLongEnough(
          run.spans.front(), lanes,
          [&] {
            return spec.order == OrderClass::Commutative
                       ? emitSideBySide(chain, rows, run, lanes)
                       : emitTrees(chain, rows, run, lanes);
          },
          [&] { return emitRun(chain, rows, run); });
    });
  }

  /// `chain` over the loops of `run`, with its outer indices fixed at `rows`.
  Values emitRun(ChainOp chain, ValueRange rows, const ChainSpec &run) {
    return chainLike(b, chain, run, [&](ValueRange indices) {
      return emitBody(chain.getElement(), concat(rows, indices));
    });
  }

  static LaneDim mainLanes(ChainOp chain, ValueRange rows, int64_t lanes) {
    return {{chain.getElement().getArgument(rows.size())}, lanes};
  }

  /// The steps of `span` that are whole vectors.
  Span wholeVectors(const Span &span, int64_t lanes) {
    return {span.lower, b.add(span.upper, 1 - lanes),
            std::max<int64_t>(span.least / lanes, 1), plan::kDynamic, lanes};
  }

  Value numLeftOver(const Span &span, int64_t lanes) {
    return b.rem(b.sub(span.upper, span.lower), b.index(lanes));
  }

  /// The elements at the main index `at`, combined over the tile if there is
  /// one.
  Values emitStep(ChainOp chain, ValueRange rows, ChainSpec run, Value at) {
    run.spans.erase(run.spans.begin());
    run.from.clear();
    run.neutral = false;
    return emitRun(chain, concat(rows, at), run);
  }

  /// Each lane takes every `lanes`th element, which only a commutative op
  /// allows.
  Values emitSideBySide(ChainOp chain, ValueRange rows, const ChainSpec &run,
                        int64_t lanes) {
    int64_t outputs = numCurrentLanes();
    const Span &span = run.spans.front();
    Values state = withLanes(mainLanes(chain, rows, lanes), [&] {
      ChainSpec steady = run;
      steady.spans.front() = wholeVectors(span, lanes);
      steady.from = inEveryLane(run.from);
      Values whole = emitRun(chain, rows, steady);

      Value leftOver = numLeftOver(span, lanes);
      return b.branch(
          b.isZero(leftOver), [&] { return whole; },
          [&] {
            Values tail = emitStep(chain, rows, run, b.add(span.upper, -lanes));
            return b.select(
                isInLast(leftOver, lanes, outputs, tail[0]),
                combineInOrder(b, chain, run.ascending, whole, tail), whole);
          });
    });
    return join(
        chain, state, outputs, [](int64_t lane, int64_t half) { return lane; },
        [](int64_t lane, int64_t half) { return half + lane; });
  }

  /// Which lanes hold the last `count` of a vector's elements.
  Value isInLast(Value count, int64_t lanes, int64_t outputs, Value like) {
    Type element = b.getIntegerType(8 * byteSize(like.getType()));
    Type type = typeLike(like.getType(), element);
    Value fromEnd = laneConstant(
        b, type, [&](int64_t lane) { return lanes - 1 - lane / outputs; });
    return b.compare(
        arith::CmpIPredicate::slt, fromEnd,
        spread(b, b.convert<arith::TruncIOp>(count, element), type));
  }

  /// Each vector is joined into one element, neighbours first, which keeps
  /// left operands left. A scalar chain takes what is left over.
  Values emitTrees(ChainOp chain, ValueRange rows, const ChainSpec &run,
                   int64_t lanes) {
    const Span &span = run.spans.front();
    ChainSpec steady = run;
    steady.spans = {wholeVectors(span, lanes)};
    ChainSpec rest = run;
    rest.neutral = false;
    rest.from = chainLike(b, chain, steady, [&](ValueRange at) {
      Values vector = withLanes(mainLanes(chain, rows, lanes), [&] {
        return emitStep(chain, rows, run, at[0]);
      });
      return join(
          chain, vector, 1, [](int64_t lane, int64_t) { return 2 * lane; },
          [](int64_t lane, int64_t) { return 2 * lane + 1; });
    });
    rest.spans.front() = {b.sub(span.upper, numLeftOver(span, lanes)),
                          span.upper, 0, lanes - 1};
    return emitRun(chain, rows, rest);
  }

  /// From a lane of the result, and their number, to a lane of the source.
  using LanePicker = function_ref<int64_t(int64_t, int64_t)>;

  /// Combines pairs of lanes until `outputs` are left.
  Values join(ChainOp chain, Values state, int64_t outputs, LanePicker left,
              LanePicker right) {
    for (int64_t half = numLanes(state[0].getType()) / 2; half >= outputs;
         half /= 2) {
      auto side = [&](LanePicker pick) {
        return llvm::map_to_vector(state, [&](Value field) {
          return takeLanes(b, field, typeOf(getElementTypeOrSelf(field), half),
                           [&](int64_t lane) { return pick(lane, half); });
        });
      };
      Values lefts = side(left), rights = side(right);
      state = combineStates(b, chain, lefts, rights);
    }
    return state;
  }

  Emitter b;
  int64_t vectorBytes;
  /// The number of lanes across outputs.
  int64_t across;
  int64_t longestRow;
  SmallVector<LaneDim> laneDims;
};

/// The indices that `op` asks to have lanes for.
ValueRange markedIndices(Operation *op) {
  if (auto each = dyn_cast<EachOp>(op); each && each.getVectorize())
    return each.getRegion().getArguments();
  if (auto chain = dyn_cast<ChainOp>(op); chain && chain.getVectorize())
    return chain.getElement().getArguments().slice(
        chain.getSpec().numLoops() - 1, 1);
  return {};
}

/// Whether `op` just skips some ops, in all the lanes of `loop` or in none.
bool isUniformGuard(Operation *op, Operation *loop) {
  auto guard = dyn_cast<scf::IfOp>(op);
  return guard && !guard.elseBlock() &&
         !loop->isAncestor(
             guard.getCondition().getParentBlock()->getParentOp());
}

LogicalResult verifyMarkedLoops(func::FuncOp kernel) {
  WalkResult walk =
      kernel.walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        if (isa<ForLanesOp, JoinOp>(op))
          return WalkResult::skip();
        if (op->getNumRegions() > 0 && !isa<EachOp, ChainOp>(op))
          for (Operation *outer = op; outer; outer = outer->getParentOp())
            if (!markedIndices(outer).empty() && !isUniformGuard(op, outer))
              return op->emitOpError(
                  "is in a loop that is to get lanes, where only reduc.each, "
                  "reduc.chain and reduc.for_lanes may have regions");
        for (Value index : markedIndices(op))
          for (Operation *user : index.getUsers())
            if (!isa<OffsetOp>(user))
              return user->emitOpError("uses an index that is to become lanes, "
                                       "which only reduc.offset may");
        return WalkResult::advance();
      });
  return failure(walk.wasInterrupted());
}

struct VectorizePass : impl::VectorizeBase<VectorizePass> {
  using VectorizeBase::VectorizeBase;

  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      if (failed(verifyMarkedLoops(kernel)))
        return signalPassFailure();
      vectorize(kernel);
    }
  }

  void vectorize(func::FuncOp kernel) {
    SmallVector<Operation *> loops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (markedIndices(op).empty())
        return WalkResult::advance();
      loops.push_back(op);
      return WalkResult::skip();
    });
    if (loops.empty())
      return;

    int64_t across = lanesAcross(kernel, vectorBytes), widest = 1;
    for (Operation *loop : loops) {
      Vectorizer vectorizer(loop, vectorBytes, across);
      loop->replaceAllUsesWith(vectorizer.emit(*loop));
      loop->erase();
      widest = std::max(widest, vectorizer.widest);
    }
    kernel->setAttr(kLanesAttrName, Builder(kernel).getI64IntegerAttr(widest));
    tidy(kernel);
  }
};

} // namespace
} // namespace reduc::ir
