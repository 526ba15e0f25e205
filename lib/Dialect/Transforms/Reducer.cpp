// Reads a reducer from its regions, then wraps it twice: once to remove
// skipping, and once for each field that is better held in another form.

#include "Dialect/Transforms/Reducer.h"

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Chains.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace reduc::ir {
namespace {

//===----------------------------------------------------------------------===//
// Reading the regions
//===----------------------------------------------------------------------===//

bool holdsPosition(ReducerOp op, unsigned field) {
  if (auto bin = dyn_cast<BinOp>(op.getOperation()); bin && bin.getPositions())
    return llvm::is_contained(*bin.getPositions(), field);
  if (op.getMap().empty() || !op.getInits().empty() ||
      !yielded(op.getMap())[field].getDefiningOp<PositionOp>())
    return false;
  if (Region &beats = op.getBeats(); op.getBest())
    return beats.empty() ||
           (beats.getArgument(field).use_empty() &&
            beats.getArgument(beats.getNumArguments() / 2 + field).use_empty());
  Region &combine = op.getCombine();
  ValueRange state = yielded(combine);
  Value sides[] = {combine.getArgument(field),
                   combine.getArgument(state.size() + field)};
  SetVector<Value> positions(std::begin(sides), std::end(sides));
  for (size_t next = 0; next < positions.size(); ++next)
    for (OpOperand &use : positions[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<arith::SelectOp>(user))
        positions.insert(user->getResult(0));
      else if (isa<YieldOp>(user) ? use.getOperandNumber() != field
                                  : !isa<arith::CmpIOp>(user) ||
                                        !std::ranges::is_permutation(
                                            Values(user->getOperands()), sides))
        return false;
    }
  auto isPosition = [&](Value value) { return positions.contains(value); };
  return isPosition(state[field]) &&
         llvm::all_of(llvm::drop_begin(positions, 2), [&](Value picked) {
           return llvm::all_of(
               picked.getDefiningOp()->getOperands().drop_front(), isPosition);
         });
}

/// Whether `field` adds up a one for each element, and never wraps.
bool countsElements(ReducerOp op, unsigned field) {
  Value one = yielded(op.getMap())[field];
  ValueRange state = yielded(op.getCombine());
  Value sides[] = {op.getCombine().getArgument(field),
                   op.getCombine().getArgument(state.size() + field)};
  Operation *sum = state[field].getDefiningOp();
  return byteSize(one.getType()) == sizeof(int64_t) &&
         (matchPattern(one, m_One()) || matchPattern(one, m_OneFloat())) &&
         isa_and_present<arith::AddIOp, arith::AddFOp>(sum) &&
         std::ranges::is_permutation(Values(sum->getOperands()), sides);
}

Field describeField(ReducerOp op, unsigned index, Type type) {
  Field field{.type = type, .isPosition = holdsPosition(op, index)};
  // A declared block form is written for the fields as they are.
  if (Operation *lone = isolatedOp(op.getCombine(), index);
      lone && (!op.getLength() || index >= yielded(op.getClose()).size())) {
    field.lone = lone->getName();
    field.identity = identityOf(lone, type);
  }
  return field;
}

Reducer::Binary applyToPair(Region &region) {
  return [&region](Emitter &b, ValueRange first, ValueRange second) {
    return b.apply(region, first, second);
  };
}

Reducer readRegions(ReducerOp op) {
  Reducer reducer;
  for (auto [index, type] : llvm::enumerate(op.getStateTypes()))
    reducer.fields.push_back(describeField(op, index, type));
  reducer.map = applyWithIndex<PositionOp>(op.getMap());
  reducer.combine = applyToPair(op.getCombine());
  reducer.finish = applyWithIndex<CountOp>(op.getFinish());
  reducer.lift = [&lift = op.getLift()](Emitter &b, ValueRange elements) {
    return lift.empty() ? Values(elements) : b.apply(lift, elements);
  };
  if (Region &empty = op.getEmpty(); !empty.empty())
    reducer.empty = [&empty](Emitter &b) { return b.apply(empty, {}); };
  if (op.getLength() && op.getEffectiveOrder() != OrderClass::Fold)
    reducer.block = {
        op.getLengthAttr().getInt(),   yielded(op.getAnchor()).size(),
        yielded(op.getClose()).size(), Types(yielded(op.getTerms()).getTypes()),
        applyToPair(op.getAnchor()),   applyToPair(op.getTerms()),
        applyToPair(op.getClose())};
  return reducer;
}

//===----------------------------------------------------------------------===//
// Skipping
//===----------------------------------------------------------------------===//

/// Extends `combine` to states that begin with a count. The count says which
/// side is there to be used, for each field that has no identity to stand in.
Reducer::Binary withCount(const Reducer::Binary &combine,
                          const SmallVector<Field> &fields) {
  return [=](Emitter &b, ValueRange left, ValueRange right) {
    Values state = combine(b, left.drop_front(), right.drop_front());
    for (auto [value, field, ofLeft, ofRight] :
         llvm::zip(state, fields, left.drop_front(), right.drop_front()))
      if (!field.identity) {
        value = b.select(b.isZero(right[0]), ofLeft, value);
        value = b.select(b.isZero(left[0]), ofRight, value);
      }
    return concat(b.add(left[0], right[0]), state);
  };
}

Reducer::BlockForm withCount(const Reducer::BlockForm &form,
                             const SmallVector<Field> &fields, Type count) {
  return {form.length,
          1 + form.anchored,
          1 + form.closed,
          concat(count, form.sums),
          withCount(form.anchor, fields),
          [=](Emitter &b, ValueRange anchor, ValueRange state) {
            Values terms =
                form.terms(b, anchor.drop_front(), state.drop_front());
            Value present = b.isNonzero(state[0]);
            for (Value &term : terms)
              term = b.select(present, term, b.zero(term.getType()));
            return concat(state[0], terms);
          },
          [=](Emitter &b, ValueRange anchor, ValueRange sums) {
            // Those present are counted in place of those visited.
            Values own(sums.drop_front());
            own.back() = b.convert<arith::TruncIOp>(sums[0], b.getI32Type());
            return concat(sums[0], form.close(b, anchor.drop_front(), own));
          }};
}

/// Puts the number of elements present, init included, before the state.
Reducer removeSkipping(const Reducer &inner, ReducerOp op) {
  Value keep = op.getKeep();
  bool hasInit = !op.getInits().empty();
  Type count = IntegerType::get(keep.getContext(), 64);
  Reducer outer = inner;
  outer.fields.insert(outer.fields.begin(), Field{count});
  outer.combine = withCount(inner.combine, inner.fields);
  // Every field now depends on the count, so a block must close them all.
  outer.block.reset();
  if (inner.block && inner.block->closed == inner.fields.size())
    outer.block = withCount(*inner.block, inner.fields, count);

  outer.map = [=, map = inner.map, fields = inner.fields](
                  Emitter &b, ValueRange elements, Value position) {
    Values state = map(b, elements, position);
    for (auto [value, field] : llvm::zip(state, fields))
      if (field.identity)
        value = b.select(b.mapped(keep), value,
                         b.constant(field.type, field.identity));
    return concat(b.convert<arith::ExtUIOp>(b.mapped(keep), count), state);
  };
  outer.lift = [=, lift = inner.lift](Emitter &b, ValueRange elements) {
    return concat(b.index(1), lift(b, elements));
  };
  outer.finish = [=, finish = inner.finish](Emitter &b, ValueRange state,
                                            Value) {
    if (hasInit)
      return finish(b, state.drop_front(), b.add(state[0], -1));
    Values results = finish(b, state.drop_front(), state[0]);
    Value absent = b.isZero(state[0]);
    return b.select(absent, emitVacant(b, op, absent), results);
  };
  return outer;
}

//===----------------------------------------------------------------------===//
// Other forms for a field
//===----------------------------------------------------------------------===//

struct Representation {
  Types types;
  std::function<Values(Emitter &, Value)> encode;
  std::function<Value(Emitter &, ValueRange)> decode;
  Reducer::Binary combine;
  /// As in `Field`, if there is one type.
  TypedAttr identity = {}, spare = {};
  std::optional<OperationName> lone = std::nullopt;
};

/// Holds a field in `wide`, and combines it by the same op.
template <typename Extend>
Representation widened(const Field &field, Type wide,
                       std::function<Value(Emitter &, ValueRange)> decode) {
  return {{wide},
          [=](Emitter &b, Value value) {
            return Values{b.convert<Extend>(value, wide)};
          },
          std::move(decode),
          [=](Emitter &b, ValueRange left, ValueRange right) {
            return Values{b.makeNamed(*field.lone, {left[0], right[0]}, wide)};
          }};
}

Representation compensated(Type type) {
  return {{type, type},
          [=](Emitter &b, Value value) { return Values{value, b.zero(type)}; },
          [=](Emitter &b, ValueRange pair) {
            // The low part is NaN after an infinity, and +0.0 would hide -0.0.
            Value counts =
                b.compare(arith::CmpFPredicate::ONE, pair[1], b.zero(type));
            return b.select(counts, b.make<arith::AddFOp>(pair[0], pair[1]),
                            pair[0]);
          },
          [](Emitter &b, ValueRange left, ValueRange right) {
            return Values(
                b.make<AddPairOp>(left[0], left[1], right[0], right[1])
                    .getResults());
          }};
}

template <typename... Ops>
bool isCombinedBy(const Field &field) {
  return field.lone && ((field.lone->getTypeID() == TypeID::get<Ops>()) || ...);
}

Representation inFloat64(const Field &field) {
  Type wide = Float64Type::get(field.type.getContext());
  Representation form =
      widened<arith::ExtFOp>(field, wide, [=](Emitter &b, ValueRange held) {
        return b.convert<arith::TruncFOp>(held[0], field.type);
      });
  form.identity =
      FloatAttr::get(wide, cast<FloatAttr>(field.identity).getValueAsDouble());
  form.lone = field.lone;
  return form;
}

/// A float min or max as an integer one. Every NaN is the winning end of the
/// integers, and the losing end is no float's.
Representation asOrderedBits(const Field &field, bool largest) {
  unsigned width = field.type.getIntOrFloatBitWidth();
  Type type = IntegerType::get(field.type.getContext(), width);
  auto end = [=](bool top) {
    return IntegerAttr::get(type, top ? APInt::getSignedMaxValue(width)
                                      : APInt::getSignedMinValue(width));
  };
  return {{type},
          [=](Emitter &b, Value x) {
            Value key = flipNegatives(b, b.convert<arith::BitcastOp>(x, type));
            return Values{b.select(b.compare(arith::CmpFPredicate::UNO, x, x),
                                   b.constant(key.getType(), end(largest)),
                                   key)};
          },
          [=](Emitter &b, ValueRange key) {
            return b.convert<arith::BitcastOp>(flipNegatives(b, key[0]),
                                               field.type);
          },
          [=](Emitter &b, ValueRange left, ValueRange right) {
            return largest ? Values{b.make<arith::MaxSIOp>(left[0], right[0])}
                           : Values{b.make<arith::MinSIOp>(left[0], right[0])};
          },
          end(!largest),
          end(!largest),
          OperationName(largest ? arith::MaxSIOp::getOperationName()
                                : arith::MinSIOp::getOperationName(),
                        type.getContext())};
}

std::optional<Representation> betterForm(const Field &field, ReducerOp op) {
  MLIRContext *context = op.getContext();
  if (isCombinedBy<arith::AddFOp>(field) &&
      op.getEffectiveOrder() != OrderClass::Fold)
    return field.type.isF64() ? compensated(field.type) : inFloat64(field);
  // A vector of i1 would be packed and unpacked in every iteration.
  if (field.type.isInteger(1) &&
      isCombinedBy<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(field))
    return widened<arith::ExtSIOp>(
        field,
        IntegerType::get(context, 8 * byteSize(op.getInputs()[0].getType())),
        [](Emitter &b, ValueRange wide) { return b.isNonzero(wide[0]); });
  return std::nullopt;
}

std::optional<Representation> formInTable(const Field &field, ReducerOp op) {
  if (isCombinedBy<arith::MaximumFOp, arith::MinimumFOp>(field))
    return asOrderedBits(field, isCombinedBy<arith::MaximumFOp>(field));
  // One bin is a reduction over dims, and has the accuracy of one.
  if (op.getSizes().empty())
    return betterForm(field, op);
  if (isCombinedBy<arith::AddFOp, arith::MulFOp>(field) &&
      op.getEffectiveOrder() != OrderClass::Fold)
    return inFloat64(field);
  return std::nullopt;
}

template <typename T, typename Range>
SmallVector<T> splice(ArrayRef<T> list, size_t at, size_t removed,
                      const Range &added) {
  SmallVector<T> result(list.take_front(at));
  llvm::append_range(result, added);
  llvm::append_range(result, list.drop_front(at + removed));
  return result;
}

Reducer represent(const Reducer &inner, size_t at, const Representation &form) {
  size_t width = form.types.size();
  auto encode = [=](Emitter &b, const Values &state) {
    return splice<Value>(state, at, 1, form.encode(b, state[at]));
  };
  auto decode = [=](Emitter &b, ValueRange state) {
    return splice<Value>(Values(state), at, width,
                         Values{form.decode(b, state.slice(at, width))});
  };

  Reducer outer = inner;
  outer.fields = splice<Field>(inner.fields, at, 1,
                               llvm::map_range(form.types, [&](Type type) {
                                 return Field{.type = type,
                                              .lone = form.lone,
                                              .identity = form.identity,
                                              .spare = form.spare};
                               }));
  outer.map = [=, map = inner.map](Emitter &b, ValueRange elements,
                                   Value position) {
    return encode(b, map(b, elements, position));
  };
  outer.lift = [=, lift = inner.lift](Emitter &b, ValueRange elements) {
    return encode(b, lift(b, elements));
  };
  // No other field reads this one, so its old ops end up dead.
  outer.combine = [=, combine = inner.combine](Emitter &b, ValueRange left,
                                               ValueRange right) {
    Values oldLeft = decode(b, left), oldRight = decode(b, right);
    Values state = combine(b, oldLeft, oldRight);
    return splice<Value>(
        state, at, 1,
        form.combine(b, left.slice(at, width), right.slice(at, width)));
  };
  if (inner.block)
    outer.block->terms = [=, terms = inner.block->terms](
                             Emitter &b, ValueRange anchor, ValueRange state) {
      return terms(b, anchor, decode(b, state));
    };
  outer.finish = [=, finish = inner.finish](Emitter &b, ValueRange state,
                                            Value count) {
    Values decoded = decode(b, state), results = finish(b, decoded, count);
    skipRounding(decoded[at], results);
    return results;
  };
  return outer;
}

Reducer representEach(Reducer reducer, ReducerOp op,
                      std::optional<Representation> (*choose)(const Field &,
                                                              ReducerOp)) {
  for (size_t at = reducer.fields.size(); at-- > 0;)
    if (auto form = choose(reducer.fields[at], op))
      reducer = represent(reducer, at, *form);
  return reducer;
}

} // namespace

Reducer Reducer::total(ReducerOp op) {
  Reducer reducer = readRegions(op);
  return op.getKeep() ? removeSkipping(reducer, op) : reducer;
}

Reducer Reducer::of(ReducerOp op) {
  return representEach(total(op), op, betterForm);
}

Reducer Reducer::binned(ReducerOp op) {
  Reducer reducer = readRegions(op);
  reducer.block.reset();
  reducer.combine = [&combine = op.getCombine(),
                     positions = positionFields(op)](
                        Emitter &b, ValueRange left, ValueRange right) {
    return combineAscending(b, combine, positions, left, right);
  };
  for (auto [index, field] : llvm::enumerate(reducer.fields)) {
    if (field.isPosition) {
      field.spare = IntegerAttr::get(field.type, -1);
      field.isDead = !op.getFinish().empty() &&
                     op.getFinish().getArgument(index).use_empty();
    } else if (countsElements(op, index)) {
      field.spare = Builder(op).getZeroAttr(field.type);
    }
  }
  return representEach(reducer, op, formInTable);
}

void skipRounding(Value total, Values &results) {
  auto rounded = total.getDefiningOp<arith::TruncFOp>();
  if (!rounded)
    return;
  for (Operation *user : rounded->getUsers())
    if (isa<arith::ExtFOp>(user) &&
        user->getResult(0).getType() == rounded.getIn().getType()) {
      user->getResult(0).replaceAllUsesWith(rounded.getIn());
      llvm::replace(results, Value(user->getResult(0)), Value(rounded.getIn()));
    }
}

Values emitVacant(Emitter &b, ReducerOp op, Value isVacant) {
  for (Region *given : {&op.getVacant(), &op.getEmpty()})
    if (!given->empty())
      return b.apply(*given, {});
  return llvm::map_to_vector(op->getResultTypes(), [&](Type tensor) {
    Type type = scalarType(tensor);
    if (isa<FloatType>(type))
      return b.real(type, std::numeric_limits<double>::quiet_NaN());
    b.make<VacantIfOp>(isVacant);
    return b.zero(type);
  });
}

bool failsIfVacant(ReducerOp op) {
  return op.getInits().empty() && op.getVacant().empty() &&
         op.getEmpty().empty() &&
         !llvm::all_of(op->getResultTypes(), [](Type type) {
           return isa<FloatType>(scalarType(type));
         });
}

plan::Ints positionFields(ReducerOp op) {
  return llvm::filter_to_vector<4>(
      llvm::seq(std::ssize(op.getStateTypes())),
      [&](int64_t field) { return holdsPosition(op, field); });
}

bool canShift(ReducerOp op) {
  if (auto bin = dyn_cast<BinOp>(op.getOperation()); bin && bin.getPositions())
    return true;
  return llvm::all_of(op.getMap().getOps<PositionOp>(), [&](PositionOp at) {
    return llvm::all_of(at->getUses(), [&](OpOperand &use) {
      return isa<YieldOp>(use.getOwner()) &&
             use.getOperandNumber() < op.getStateTypes().size() &&
             holdsPosition(op, use.getOperandNumber());
    });
  });
}

Types Reducer::stateTypes() const {
  return llvm::map_to_vector(fields,
                             [](const Field &field) { return field.type; });
}

plan::Ints Reducer::positions() const {
  return llvm::filter_to_vector<4>(
      llvm::seq(std::ssize(fields)),
      [&](int64_t field) { return fields[field].isPosition; });
}

void Reducer::declareBlockForm(Emitter &b, ChainOp chain) const {
  if (!block)
    return;
  auto bind = [&](const Binary &part) {
    return std::bind_front(part, std::ref(b));
  };
  TypeRange state = chain.getResultTypes();
  TypeRange anchor = state.take_front(block->anchored);
  chain.setLength(block->length);
  b.fill(chain.getAnchor(), anchor, anchor, bind(block->anchor));
  b.fill(chain.getTerms(), anchor, state, bind(block->terms));
  b.fill(chain.getClose(), anchor, concat(block->sums, b.getI32Type()),
         bind(block->close));
}

std::optional<Selection> selectionOf(ReducerOp op) {
  ValueRange state = yielded(op.getCombine());
  ValueRange sides = op.getCombine().getArguments();
  ValueRange left = sides.take_front(state.size());
  ValueRange right = sides.drop_front(state.size());
  auto first = state.front().getDefiningOp<arith::SelectOp>();
  auto selects = [&](ValueRange ifTrue, ValueRange ifFalse) {
    return llvm::all_of(llvm::enumerate(state), [&](auto field) {
      auto select = field.value().template getDefiningOp<arith::SelectOp>();
      return select &&
             llvm::equal(select.getOperands(),
                         Values{first.getCondition(), ifTrue[field.index()],
                                ifFalse[field.index()]});
    });
  };
  if (llvm::equal(state, left) || llvm::equal(state, right))
    return Selection{nullptr, llvm::equal(state, right)};
  if (first && (selects(right, left) || selects(left, right)))
    return Selection{first.getCondition(), selects(right, left)};
  return std::nullopt;
}

plan::Update updateOf(ReducerOp op) {
  if (op.getBest())
    return plan::Update::Selection;
  if (op.getEffectiveOrder() == OrderClass::Fold)
    return plan::Update::General;
  if (llvm::all_of(Reducer::binned(op).fields,
                   [](const Field &field) { return field.lone.has_value(); }))
    return plan::Update::Fieldwise;
  return selectionOf(op) && op.getFinish().getOps<CountOp>().empty()
             ? plan::Update::Selection
             : plan::Update::General;
}

plan::Traits traitsOf(ReducerOp op) {
  // This has room for each entry's position, or for the size of a list.
  if (int64_t best = op.getBest().value_or(0))
    return {Order::Associative, /*usesPosition=*/true,
            best * (byteSize(op.getStateTypes()) + sizeOf(DType::Int64)), best};
  return {static_cast<Order>(op.getEffectiveOrder()),
          !op.getMap().getOps<PositionOp>().empty(),
          byteSize(Reducer::of(op).stateTypes())};
}

} // namespace reduc::ir
