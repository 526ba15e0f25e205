// Each function that this makes is an ordinary program, and each state an
// ordinary array. So chunks are reduced by the tuned kernels of any target, and
// merged by maps.

#include "reduc/Dialect/Passes.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Fuse.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"
#include "Dialect/Transforms/PartialState.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_PARTITION
#include "reduc/Dialect/Passes.h.inc"

namespace {

/// What a stage asks of the way that its reduced dims are cut.
OrderClass orderOfChunks(ReducerOp op) {
  // Such a reducer must be told where its chunk starts.
  if (!canShift(op))
    return OrderClass::Fold;
  bool breaksTies = op.isBinned() && !positionFields(op).empty();
  return breaksTies ? std::max(op.getEffectiveOrder(), OrderClass::Associative)
                    : op.getEffectiveOrder();
}

Type withUnitDim(RankedTensorType tensor, int64_t at) {
  return RankedTensorType::Builder(tensor).insertDim(1, at);
}

class StepBuilder {
public:
  StepBuilder(ReducerOp op, ModuleOp step)
      : op(op), step(step), b(op.getLoc(), op.getContext()),
        order(orderOfChunks(op)),
        isFold(op.getEffectiveOrder() == OrderClass::Fold),
        state(op, /*inOrder=*/order == OrderClass::Associative),
        inputs(op.getInputs()), inits(tensorInits(op)),
        scalars(capturesOf(op).arguments) {
    llvm::copy_if(op.getSizes(), std::back_inserter(scalars),
                  llvm::IsaPred<BlockArgument>);
    for (Type field : state.types())
      arrays.push_back(
          cast<RankedTensorType>(op->getResult(0).getType()).clone(field));
  }

  void build() {
    step->setAttr(kOrderAttrName, b.getAttr<OrderClassAttr>(order));
    Type i64 = b.getI64Type();
    Values all = concat(inputs, concat(inits, scalars));
    define("run", all, {}, [&](ValueRange) {
      b.copy(*op);
      return withRequirements(b.mapped(op.getResults()));
    });
    if (op.getDims().empty())
      return;

    define("partial", isFold ? all : concat(inputs, scalars), i64,
           [&](ValueRange origin) { return reduceChunk(origin[0]); });
    if (isFold)
      define("resume", concat(inputs, scalars), concat(i64, arrays),
             [&](ValueRange given) {
               return resume(given[0], given.drop_front());
             });
    else if (op.getBest())
      define(
          "merge", scalars,
          concat({i64, i64}, concat(withSideDim(arrays), withSideDim(arrays))),
          std::bind_front(&StepBuilder::mergeBest, this));
    else
      define("merge", scalars, concat({i64, i64}, concat(arrays, arrays)),
             std::bind_front(&StepBuilder::merge, this));
    Type any = RankedTensorType::get(ShapedType::kDynamic, b.getI1Type());
    define("finish", concat(inits, scalars), concat(any, arrays),
           [&](ValueRange given) {
             return withRequirements(finish(given[0], given.drop_front()));
           });
  }

private:
  /// A function whose arguments stand for `taken`, and then are of `more`.
  void define(StringRef name, ValueRange taken, TypeRange more, Body body) {
    b.mapping.clear();
    b.setInsertionPointToEnd(step.getBody());
    Types types = concat(taken.getTypes(), more);
    auto function = b.make<func::FuncOp>(name, b.getFunctionType(types, {}));
    b.setInsertionPointToStart(function.addEntryBlock());
    b.mapping.map(taken, function.getArguments());
    for (Operation *source : capturesOf(op).ops)
      b.copy(*source);
    for (Value size : op.getSizes())
      if (Operation *constant = size.getDefiningOp())
        b.copy(*constant);

    Values results = body(function.getArguments().drop_front(taken.size()));
    b.make<func::ReturnOp>(results);
    function.setType(b.getFunctionType(types, ValueRange(results).getTypes()));
    simplify(function);
    raiseMaps(function);
  }

  Values withRequirements(const Values &results) {
    for (auto [original, result] : llvm::zip(op.getResults(), results))
      for (Operation *user : original.getUsers())
        if (auto required = dyn_cast<RequireOp>(user))
          b.make<RequireOp>(result, required.getMessage());
    return results;
  }

  ReducerOp overChunk(ValueRange starts) {
    ReducerOp chunk = makeLike(b, op, arrays, b.mapped(inputs), starts);
    for (OpOperand &use : chunk->getOpOperands())
      use.set(b.mapped(use.get()));
    return chunk;
  }

  /// A fold's init comes first. Any other's is added by `finish`, and so once.
  Values reduceChunk(Value origin) {
    ReducerOp chunk = overChunk(isFold ? op.getInits() : ValueRange());
    state.reduceInto(b, chunk, order == OrderClass::Fold ? origin : Value());
    return chunk.getResults();
  }

  Values resume(Value origin, ValueRange before) {
    ReducerOp chunk = overChunk(before);
    chunk.setOrder(OrderClass::Fold);
    state.fillMap(b, chunk.getMap(), origin, [&](ValueRange one) {
      return state.encode(b, one, b.index(1));
    });
    b.fill(chunk.getCombine(), state.types(), state.types(),
           [&](ValueRange left, ValueRange right) {
             return state.combineAny(b, left, right);
           });
    return chunk.getResults();
  }

  /// Both boxes' positions, as those of the box that they make.
  std::pair<Values, Values> renumber(ValueRange spans, ValueRange elements) {
    size_t count = arrays.size();
    Values left(elements.take_front(count)),
        right(elements.slice(count, count));
    if (order == OrderClass::Fold)
      return {left, right};
    bool interleaves =
        order == OrderClass::Commutative && op.getDims().size() > 1;
    for (int64_t field : state.positions()) {
      auto rowsBefore = [&](Value position, Value span) {
        return interleaves ? b.div(position, span) : b.index(0);
      };
      Value &first = left[field], &second = right[field];
      first = b.add(first, b.mul(rowsBefore(first, spans[0]), spans[1]));
      second = b.add(second,
                     b.mul(b.add(rowsBefore(second, spans[1]), 1), spans[0]));
    }
    return {left, right};
  }

  Values merge(ValueRange given) {
    return makeMap(b, arrays, given.drop_front(2),
                   [&](ValueRange elements) {
                     auto [left, right] =
                         renumber(given.take_front(2), elements);
                     return state.combineAny(b, left, right);
                   })
        .getResults();
  }

  /// A dim of extent 1 before the places, along which two states lie in turn.
  static Types withSideDim(TypeRange types) {
    return llvm::map_to_vector(types, [](Type type) -> Type {
      auto tensor = cast<RankedTensorType>(type);
      return withUnitDim(tensor, tensor.getRank() - 1);
    });
  }

  /// The best of both sides' places, whose ties are in the order of their rows.
  Values mergeBest(ValueRange given) {
    Value isRight = b.make<arith::ConstantOp>(DenseElementsAttr::get(
        RankedTensorType::get({2, 1}, b.getI1Type()), ArrayRef{false, true}));
    Values sides = concat(given.drop_front(2), isRight);
    ReducerOp best =
        b.make<ReduceOp>(arrays, sides, ValueRange(), ArrayRef<int64_t>{-2, -1},
                         /*keepdims=*/false);
    best.setBest(op.getBest());
    best.setLatest(op.getLatest());
    TypeRange types = state.types();
    b.fill(best.getMap(), scalarTypes(ValueRange(sides).getTypes()),
           [&](ValueRange elements) {
             auto [left, right] = renumber(given.take_front(2), elements);
             return b.select(elements.back(), right, left);
           });
    PartialState::keepThosePresent(best);
    if (!op.getBeats().empty())
      b.fill(best.getBeats(), types, types,
             [&](ValueRange left, ValueRange right) {
               Values first = state.decode(b, left);
               return b.apply(op.getBeats(), first, state.decode(b, right));
             });
    b.fill(best.getVacant(), {}, [&](ValueRange) {
      return llvm::map_to_vector(types,
                                 [&](Type type) { return b.zero(type); });
    });
    return best.getResults();
  }

  /// A reduction of one element, or of none, has every rule for init, for no
  /// elements and for none that were kept.
  Values finish(Value any, ValueRange whole) {
    if (op.getBest())
      return makeMap(b, op->getResultTypes(), whole,
                     [&](ValueRange place) {
                       return finishPlace(b, op, state.decode(b, place),
                                          b.isZero(place[0]));
                     })
          .getResults();

    Values columns = llvm::map_to_vector(whole, [&](Value field) -> Value {
      auto tensor = cast<RankedTensorType>(field.getType());
      return b.make<ExpandOp>(withUnitDim(tensor, tensor.getRank()), field);
    });
    columns.push_back(any);
    ReducerOp last =
        b.make<ReduceOp>(op->getResultTypes(), columns,
                         isFold ? Values() : b.mapped(op.getInits()),
                         ArrayRef<int64_t>{-1}, /*keepdims=*/false);
    last.setOrder(OrderClass::Fold);
    b.fill(last.getMap(), scalarTypes(ValueRange(columns).getTypes()),
           [](ValueRange elements) { return Values(elements.drop_back()); });
    // Where a state is sure, it could otherwise be an error for it to be
    // vacant.
    if (op.isBinned() || op.getKeep() || !op.getInits().empty())
      PartialState::keepThosePresent(last);
    state.concludeIn(b, last);
    return last.getResults();
  }

  ReducerOp op;
  ModuleOp step;
  Emitter b;
  OrderClass order;
  bool isFold;
  PartialState state;
  Values inputs, inits, scalars;
  /// The tensors of a state.
  Types arrays;
};

struct PartitionPass : impl::PartitionBase<PartitionPass> {
  void runOnOperation() override {
    for (func::FuncOp function : hostFunctions(getOperation())) {
      lowerMaps(function);
      if (failed(readSchedule(function)))
        return signalPassFailure();
      Emitter b(function);
      for (auto [index, stage] : llvm::enumerate(stageOps(function))) {
        auto op = dyn_cast<ReducerOp>(stage);
        if (!op) {
          stage->emitOpError("cannot be taken apart; use the IR as it was "
                             "before its loops were ordered");
          return signalPassFailure();
        }
        std::string name = (function.getName() + "_" + Twine(index)).str();
        StepBuilder(
            op, cast<ModuleOp>(b.insert(ModuleOp::create(op.getLoc(), name))))
            .build();
      }
      function.erase();
    }
  }
};

} // namespace
} // namespace reduc::ir
