// Fields that a block can hold in fewer bits, or with fewer special cases.

#include "Dialect/Transforms/BlockForm.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// How one field of the state is held in a block.
struct BlockField {
  enum Kind : uint8_t {
    Unchanged,
    FloatSum,   ///< In the elements' own type, or float32 for halves.
    LowPart,    ///< Not at all: the low part of a pair starts again from 0.
    IntegerSum, ///< In 32 bits.
    Position,   ///< In 32 bits, from the block's first position.
    FloatMax,   ///< As an integer key, which has no special cases.
    FloatMin,
  };
  Kind kind;
  Type type;

  bool isKey() const { return kind == FloatMax || kind == FloatMin; }
};

/// `flipNegatives` leaves NaNs at both ends. Adding this wraps those at the
/// losing end round to the winning one.
int64_t nanRotation(const BlockField &field, Type real) {
  int64_t numNaNs =
      (int64_t{1} << (cast<FloatType>(real).getFPMantissaWidth() - 1)) - 1;
  return field.kind == BlockField::FloatMax ? -numNaNs : numNaNs;
}

Value toKey(Emitter &b, const BlockField &field, Value value) {
  return b.add(flipNegatives(b, b.convert<arith::BitcastOp>(value, field.type)),
               nanRotation(field, value.getType()));
}

Value fromKey(Emitter &b, const BlockField &field, Value key, Type real) {
  return b.convert<arith::BitcastOp>(
      flipNegatives(b, b.add(key, -nanRotation(field, real))), real);
}

/// Whether the last loops of `chain` move `position` by steps known to be
/// small.
bool movesSlowly(OffsetOp position, ChainOp chain) {
  ValueRange outer = chain.getElement().getArguments().drop_back(
      chain.getSpec().nest().second.spans.size());
  for (auto [index, stride] :
       llvm::zip(position.getIndices(), position.getStrides()))
    if (index.getParentRegion() == &chain.getElement() &&
        !llvm::is_contained(outer, index) &&
        !matchPattern(stride, m_Constant()))
      return false;
  return true;
}

BlockField narrowField(ChainOp chain, unsigned field, int64_t vectorBytes) {
  Builder b(chain);
  Value element = yielded(chain.getElement())[field];
  Value combined = yielded(chain.getCombine())[field];
  Operation *lone = loneOp(chain.getCombine(), field);
  Operation *source = element.getDefiningOp();
  int64_t sourceBytes = isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source)
                            ? byteSize(source->getOperand(0).getType())
                            : byteSize(element.getType());

  if (auto pair = combined.getDefiningOp<AddPairOp>())
    return {combined == pair.getHigh() ? BlockField::FloatSum
                                       : BlockField::LowPart,
            element.getType()};
  bool isolated = isolatedOp(chain.getCombine(), field) != nullptr;
  // The sums of a declared form, which may fuse, keep their declared type.
  if (auto add = dyn_cast_if_present<arith::AddFOp>(lone);
      isolated && add && add.getFastmath() != kMayFuse &&
      isa_and_present<arith::ExtFOp>(source))
    return {BlockField::FloatSum, b.getF32Type()};
  if (isa_and_present<arith::AddIOp>(lone) && element.getType().isInteger(64) &&
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source) &&
      sourceBytes <= 2)
    return {BlockField::IntegerSum, b.getI32Type()};

  // Keys pay for their conversion only in a loop, and need an integer min and
  // max of their width, which for 64 bits only AVX-512 has.
  ChainSpec spec = chain.getSpec();
  Type type = element.getType();
  if (isolated && isa<arith::MaximumFOp, arith::MinimumFOp>(lone) &&
      spec.numLoops() > 0 &&
      (type.isF32() || (type.isF64() && plan::isAvx512(vectorBytes))))
    return {isa<arith::MaximumFOp>(lone) ? BlockField::FloatMax
                                         : BlockField::FloatMin,
            b.getIntegerType(type.getIntOrFloatBitWidth())};

  auto position = dyn_cast_if_present<OffsetOp>(source);
  if (position && llvm::is_contained(spec.positions, field) &&
      movesSlowly(position, chain))
    return {BlockField::Position, b.getI32Type()};
  return {BlockField::Unchanged, element.getType()};
}

class NarrowForm : public BlockForm {
public:
  NarrowForm(ChainOp chain, int64_t vectorBytes) : chain(chain) {
    for (unsigned field : llvm::seq(chain.getNumResults()))
      fields.push_back(narrowField(chain, field, vectorBytes));
    // Integers follow comparisons of the elements, so they gain nothing from
    // being narrower than those.
    if (llvm::any_of(chain.getElement().getOps<LoadOp>(),
                     [](LoadOp load) { return byteSize(load.getType()) > 4; }))
      for (auto [field, type] : llvm::zip(fields, chain.getResultTypes()))
        if (field.kind == BlockField::IntegerSum ||
            field.kind == BlockField::Position)
          field = {BlockField::Unchanged, type};
  }

  bool isNarrower() const {
    return count(BlockField::Unchanged) < fields.size();
  }

  Types carried() const override {
    Types types;
    for (const BlockField &field : fields)
      if (field.kind != BlockField::LowPart)
        types.push_back(field.type);
    return types;
  }

  int64_t length(int64_t lanes) const override {
    return count(BlockField::FloatSum) > 0 ? floatBlockLength(lanes)
                                           : plan::kIntegerBlockLength;
  }

  Values emit(Emitter &b, ValueRange rows, ChainSpec block) const override {
    Value origin = count(BlockField::Position) > 0
                       ? firstPosition(b, rows, block)
                       : Value();
    for (int64_t &position : block.positions)
      position -= llvm::count_if(ArrayRef(fields).take_front(position),
                                 [](const BlockField &field) {
                                   return field.kind == BlockField::LowPart;
                                 });
    block.from = identities(b);
    block.neutral = !block.from.empty();

    Values state = b.chain(
        block,
        [&](ValueRange indices) {
          return enter(b, b.apply(chain.getElement(), rows, indices), origin);
        },
        [&](ValueRange left, ValueRange right) {
          return combine(b, left, right);
        });
    return close(b, state, origin);
  }

private:
  size_t count(BlockField::Kind kind) const {
    return llvm::count_if(
        fields, [&](const BlockField &field) { return field.kind == kind; });
  }

  Value firstPosition(Emitter &b, ValueRange rows,
                      const ChainSpec &block) const {
    Values first = llvm::map_to_vector(
        block.spans, [](const Span &span) { return span.lower; });
    return b.apply(chain.getElement(), rows, first)[block.positions.front()];
  }

  /// A block starts from these if each field has one, and else from its data.
  Values identities(Emitter &b) const {
    Values start;
    for (auto [index, field] : llvm::enumerate(fields)) {
      if (field.kind == BlockField::FloatSum)
        start.push_back(b.real(field.type, -0.0));
      else if (Operation *lone = loneOp(chain.getCombine(), index))
        start.push_back(identity(b, field, lone));
      else if (field.kind != BlockField::LowPart)
        return {};
    }
    return start;
  }

  static Value identity(Emitter &b, const BlockField &field, Operation *lone) {
    Type type = field.isKey() ? lone->getResult(0).getType() : field.type;
    Value value = b.constant(type, identityOf(lone, type));
    return field.isKey() ? toKey(b, field, value) : value;
  }

  /// From an element's full state to its form in the block.
  Values enter(Emitter &b, ValueRange element, Value origin) const {
    Values state;
    for (auto [field, value] : llvm::zip(fields, element)) {
      Operation *source = value.getDefiningOp();
      if (field.kind == BlockField::LowPart)
        continue;
      if (field.type == value.getType()) {
        state.push_back(value);
      } else if (field.isKey()) {
        state.push_back(toKey(b, field, value));
      } else if (auto position = dyn_cast<OffsetOp>(source)) {
        state.push_back(b.make<OffsetOp>(
            field.type, concat(position.getIndices(), origin),
            concat(position.getStrides(), b.index(-1)), nullptr, ValueRange()));
      } else {
        // It was extended to the full type, so extend it less far.
        Value narrow = source->getOperand(0);
        state.push_back(
            narrow.getType() == field.type
                ? narrow
                : b.makeNamed(source->getName(), narrow, field.type));
      }
    }
    return state;
  }

  /// From a block's state to the full one. Without an origin, positions stay
  /// narrow, which `combine` can work with since it only selects and compares.
  Values close(Emitter &b, ValueRange state, Value origin) const {
    Values full;
    auto next = state.begin();
    for (auto [field, type] : llvm::zip(fields, chain.getResultTypes())) {
      Value value = field.kind == BlockField::LowPart ? b.zero(type) : *next++;
      if (field.kind == BlockField::FloatSum)
        value = b.convert<arith::ExtFOp>(value, type);
      else if (field.kind == BlockField::IntegerSum)
        value = b.convert<arith::ExtSIOp>(value, type);
      else if (field.isKey())
        value = fromKey(b, field, value, type);
      else if (field.kind == BlockField::Position && origin)
        value = b.add(b.convert<arith::ExtSIOp>(value, type), origin);
      full.push_back(value);
    }
    return full;
  }

  /// The full combine, with each sum or extremum done again in its new type.
  Values combine(Emitter &b, ValueRange left, ValueRange right) const {
    Values fullLeft = close(b, left, {}), fullRight = close(b, right, {});
    Values full = b.apply(chain.getCombine(), fullLeft, fullRight), state;
    for (auto [field, value] : llvm::zip(fields, full)) {
      size_t at = state.size();
      if (field.kind == BlockField::FloatSum)
        state.push_back(b.make<arith::AddFOp>(left[at], right[at]));
      else if (field.kind == BlockField::IntegerSum)
        state.push_back(b.add(left[at], right[at]));
      else if (field.kind == BlockField::FloatMax)
        state.push_back(b.make<arith::MaxSIOp>(left[at], right[at]));
      else if (field.kind == BlockField::FloatMin)
        state.push_back(b.make<arith::MinSIOp>(left[at], right[at]));
      else if (field.kind != BlockField::LowPart)
        state.push_back(value);
    }
    return state;
  }

  mutable ChainOp chain;
  SmallVector<BlockField> fields;
};

} // namespace

std::unique_ptr<BlockForm> narrowForm(ChainOp chain, int64_t vectorBytes) {
  auto form = std::make_unique<NarrowForm>(chain, vectorBytes);
  return form->isNarrower() ? std::move(form) : nullptr;
}

} // namespace reduc::ir
