// The product of reducers: one state with the fields of them all.

#include "Dialect/Transforms/Fuse.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// Whether `init` has to start the chain, and cannot be added to its result.
bool mustStartFromInit(ReducerOp op) {
  auto isForRegions = [](Type type) { return type == scalarType(type); };
  return !op.getInits().empty() &&
         (op.getEffectiveOrder() == OrderClass::Fold ||
          !llvm::all_of(op.getInits().getTypes(), isForRegions) ||
          !op.getFinish().getOps<VacantIfOp>().empty());
}

Reducer withInitInFinish(const Reducer &inner, const Values &init) {
  Reducer outer = inner;
  outer.finish = [=](Emitter &b, ValueRange state, Value count) {
    return inner.finish(b, inner.combine(b, inner.lift(b, init), state), count);
  };
  outer.empty = [=](Emitter &b) {
    Values start = inner.lift(b, init);
    return inner.finish(b, start, b.index(0));
  };
  return outer;
}

struct Part {
  ReducerOp op;
  Reducer reducer;
  /// Where each of its fields is in the joined state.
  plan::Ints places;

  /// Its own fields, of those that `joined` reaches to.
  Values take(ValueRange joined) const {
    Values own;
    for (size_t place : places)
      if (place < joined.size())
        own.push_back(joined[place]);
    return own;
  }
};

class Joiner {
public:
  explicit Joiner(ArrayRef<ReducerOp> ops)
      : b(ops.back()), keepsInits(llvm::any_of(ops, mustStartFromInit)) {
    for (ReducerOp op : ops) {
      Reducer reducer = Reducer::total(op);
      if (op.isBinned())
        reducer.block.reset();
      if (keepsInits)
        llvm::append_range(inits, op.getInits());
      else if (!op.getInits().empty())
        reducer = withInitInFinish(reducer, Values(op.getInits()));
      parts.push_back({op, reducer, {}});
      inputs.insert_range(op.getInputs());
      llvm::append_range(results, op.getResults());
    }
  }

  ReducerOp run() {
    // A block form covers leading fields, and its anchor the first of those.
    numAnchored = placeFields(&Reducer::BlockForm::anchored);
    numClosed = placeFields(&Reducer::BlockForm::closed);
    placeFields(nullptr);
    ReducerOp joined = build();
    if (shareEqualFields(joined)) {
      joined.erase();
      joined = build();
    }
    for (auto [old, result] : llvm::zip(results, joined.getResults()))
      old.replaceAllUsesWith(result);
    for (Part &part : parts)
      part.op.erase();
    return joined;
  }

private:
  /// Gives places to each part's fields up to `end`, or to all that are left.
  size_t placeFields(size_t Reducer::BlockForm::*end) {
    for (Part &part : parts) {
      const Reducer &reducer = part.reducer;
      size_t count = !end            ? reducer.fields.size()
                     : reducer.block ? *reducer.block.*end
                                     : 0;
      while (part.places.size() < count) {
        state.push_back(reducer.fields[part.places.size()].type);
        part.places.push_back(std::ssize(state) - 1);
      }
    }
    return state.size();
  }

  /// Fields that apply the same lone op to the same elements become one.
  bool shareEqualFields(ReducerOp joined) {
    simplify(joined);
    DenseMap<std::pair<Value, OperationName>, int64_t> known;
    plan::Ints moved;
    Types shared;
    for (auto [field, element] : llvm::enumerate(yielded(joined.getMap()))) {
      int64_t place = std::ssize(shared);
      if (Operation *lone = loneOp(joined.getCombine(), field);
          lone && field >= numClosed && !keepsInits &&
          !joined.getFinish().empty())
        place =
            known.try_emplace({element, lone->getName()}, place).first->second;
      if (place == std::ssize(shared))
        shared.push_back(element.getType());
      moved.push_back(place);
    }
    for (Part &part : parts)
      for (int64_t &place : part.places)
        place = moved[place];
    return std::exchange(state, shared).size() > shared.size();
  }

  using PerPart = function_ref<Values(Part &)>;

  /// The first `count` fields, from what each part gives of its own.
  Values gather(size_t count, PerPart fieldsOf) {
    Values joined(count);
    for (Part &part : parts)
      for (auto [place, value] : llvm::zip(part.places, fieldsOf(part)))
        joined[place] = value;
    return joined;
  }

  Values concatenate(PerPart valuesOf) {
    Values all;
    for (Part &part : parts)
      llvm::append_range(all, valuesOf(part));
    return all;
  }

  static ValueRange takeFront(ValueRange &values, size_t count) {
    return std::exchange(values, values.drop_front(count)).take_front(count);
  }

  ReducerOp build() {
    b.mapping.clear();
    ReducerOp first = parts.front().op;
    ReducerOp op = makeLike(b, first, ValueRange(results).getTypes(),
                            inputs.getArrayRef(), inits);
    op.setOrder(llvm::max_element(parts, [](Part &x, Part &y) {
                  return x.op.getEffectiveOrder() < y.op.getEffectiveOrder();
                })->op.getEffectiveOrder());
    buildStarts(op);
    b.fill(
        op.getCombine(), state, state, [&](ValueRange left, ValueRange right) {
          return gather(state.size(), [&](Part &part) {
            return part.reducer.combine(b, part.take(left), part.take(right));
          });
        });
    if (numClosed > 0)
      buildBlockForm(op);
    buildEnds(op);
    return op;
  }

  void buildStarts(ReducerOp op) {
    Value anyKeeps;
    b.fill(op.getMap(), scalarTypes(op.getInputs().getTypes()),
           [&](ValueRange elements) {
             Value position = b.make<PositionOp>();
             b.mapping.map(inputs, elements);
             Values mapped = gather(state.size(), [&](Part &part) {
               return part.reducer.map(b, b.mapped(part.op.getInputs()),
                                       position);
             });
             if (op.isBinned() && llvm::all_of(parts, [](Part &part) {
                   return bool(part.op.getKeep());
                 }))
               for (Part &part : parts)
                 anyKeeps = b.either(anyKeeps, b.mapped(part.op.getKeep()));
             return mapped;
           });
    YieldOp end = endOf(op.getMap());
    end.getKeysMutable().assign(b.mapped(parts.front().op.getKeys()));
    if (anyKeeps)
      end.getKeepMutable().assign(anyKeeps);
    if (keepsInits)
      b.fill(op.getLift(), scalarTypes(op.getInits().getTypes()),
             [&](ValueRange given) {
               return gather(state.size(), [&](Part &part) {
                 return part.reducer.lift(
                     b, takeFront(given, part.op.getInits().size()));
               });
             });
  }

  void buildEnds(ReducerOp op) {
    if (isMap(parts.front().op))
      return;
    b.fill(op.getFinish(), state, [&](ValueRange last) {
      Value count = b.make<CountOp>();
      return concatenate([&](Part &part) {
        return part.reducer.finish(b, part.take(last), count);
      });
    });
    if (!keepsInits && op.isBinned())
      b.fill(op.getVacant(), {}, [&](ValueRange) {
        return concatenate([&](Part &part) {
          return part.op.getInits().empty() ? emitVacant(b, part.op)
                                            : part.reducer.empty(b);
        });
      });
    else if (!keepsInits && llvm::all_of(parts, [](Part &part) {
               return bool(part.reducer.empty);
             }))
      b.fill(op.getEmpty(), {}, [&](ValueRange) {
        return concatenate([&](Part &part) { return part.reducer.empty(b); });
      });
  }

  void buildBlockForm(ReducerOp op) {
    using Form = Reducer::BlockForm;
    auto ifBlocked = [](function_ref<Values(Part &, const Form &)> emit) {
      return [=](Part &part) {
        return part.reducer.block ? emit(part, *part.reducer.block) : Values();
      };
    };
    Types sums;
    for (Part &part : parts)
      if (const std::optional<Form> &form = part.reducer.block) {
        llvm::append_range(sums, form->sums);
        op.setLength(std::min<uint64_t>(op.getLength().value_or(form->length),
                                        form->length));
      }
    TypeRange anchor = TypeRange(state).take_front(numAnchored);
    b.fill(op.getAnchor(), anchor, anchor, [&](ValueRange x, ValueRange y) {
      return gather(numAnchored, ifBlocked([&](Part &part, const Form &form) {
                      return form.anchor(b, part.take(x), part.take(y));
                    }));
    });
    b.fill(op.getTerms(), anchor, state, [&](ValueRange x, ValueRange element) {
      return concatenate(ifBlocked([&](Part &part, const Form &form) {
        return form.terms(b, part.take(x), part.take(element));
      }));
    });
    b.fill(op.getClose(), anchor, concat(sums, b.getI32Type()),
           [&](ValueRange x, ValueRange totals) {
             Value count = totals.back();
             return gather(
                 numClosed, ifBlocked([&](Part &part, const Form &form) {
                   return form.close(
                       b, part.take(x),
                       concat(takeFront(totals, form.sums.size()), count));
                 }));
           });
  }

  Emitter b;
  bool keepsInits;
  std::vector<Part> parts;
  SetVector<Value> inputs;
  Values inits, results;
  Types state;
  size_t numAnchored = 0, numClosed = 0;
};

/// Whether values of two ops' `map` regions are computed alike from the same
/// tensors and scalars.
class Alike {
public:
  bool operator()(ValueRange first, ValueRange second) {
    return llvm::equal(first, second,
                       [&](Value x, Value y) { return test(x, y); });
  }

private:
  static Value source(Value value) {
    auto element = dyn_cast<BlockArgument>(value);
    auto op = dyn_cast<ReducerOp>(value.getParentBlock()->getParentOp());
    return element && op ? op.getInputs()[element.getArgNumber()] : value;
  }

  bool test(Value x, Value y) {
    x = source(x);
    y = source(y);
    // A pair that differed would have ended the whole test.
    if (x == y || !seen.insert({x, y}).second)
      return true;
    Operation *a = x.getDefiningOp(), *b = y.getDefiningOp();
    return a && b && a->getNumRegions() == 0 &&
           OperationEquivalence::isEquivalentTo(
               a, b, OperationEquivalence::ignoreValueEquivalence, nullptr,
               OperationEquivalence::IgnoreLocations) &&
           (*this)(a->getOperands(), b->getOperands());
  }

  DenseSet<std::pair<Value, Value>> seen;
};

} // namespace

ReducerOp makeLike(Emitter &b, ReducerOp model, TypeRange results,
                   ValueRange inputs, ValueRange inits) {
  if (!model.isBinned())
    return b.make<ReduceOp>(results, inputs, inits, model.getDims(),
                            model.getKeepdims());
  return b.make<BinOp>(results, inputs, inits, model.getDims(),
                       model.getKeepdims(), model.getSizes(),
                       model.getLenient());
}

bool canJoin(ReducerOp a, ReducerOp b) {
  // A fold would cost the other its lanes, and a float sum its accuracy.
  auto traits = [](ReducerOp op) {
    return std::tuple(op.getReducedDims(), op.getKeepdims(),
                      op.getEffectiveOrder() == OrderClass::Fold,
                      mustStartFromInit(op), isMap(op), op.getBest(),
                      op.getLatest(), op.getBeats().empty(), op.isBinned(),
                      op.getLenient());
  };
  return traits(a) == traits(b) &&
         (!a.isBinned() || (!failsIfVacant(a) && !failsIfVacant(b) &&
                            Alike()(a.getSizes(), b.getSizes()) &&
                            Alike()(a.getKeys(), b.getKeys())));
}

ReducerOp join(ArrayRef<ReducerOp> parts) { return Joiner(parts).run(); }

} // namespace reduc::ir
