// Fields that a block can hold in fewer bits, or with fewer special cases.

#include "Dialect/Transforms/BlockForm.h"

#include "Dialect/Transforms/Settling.h"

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
    IntegerSum, ///< In as few bits as the block's length allows.
    Position,   ///< The same, from the block's first position.
    FloatMax,   ///< As two integer keys, which have no special cases.
    FloatMin,
  };
  Kind kind;
  Type type;

  bool isKey() const { return kind == FloatMax || kind == FloatMin; }
  /// How many values of `type` it takes.
  size_t width() const { return kind == LowPart ? 0 : isKey() ? 2 : 1; }
};

// As integers, floats of one sign are in order and those of the other are
// reversed. So the first key, the bits themselves, finds the best of the sign
// that wins. The second finds the best of the other sign, and is offset so that
// the NaNs there wrap round to its winning end. That is three ops an element.

int64_t numNaNsOfASign(Type real) {
  return (int64_t{1} << (cast<FloatType>(real).getFPMantissaWidth() - 1)) - 1;
}

Values toKeys(Emitter &b, const BlockField &field, Value value) {
  Value bits = b.convert<arith::BitcastOp>(value, field.type);
  return {bits, b.add(bits, numNaNsOfASign(value.getType()))};
}

Values combineKeys(Emitter &b, const BlockField &field, ValueRange left,
                   ValueRange right) {
  if (field.kind == BlockField::FloatMax)
    return {b.make<arith::MaxSIOp>(left[0], right[0]),
            b.make<arith::MinUIOp>(left[1], right[1])};
  return {b.make<arith::MaxUIOp>(left[0], right[0]),
          b.make<arith::MinSIOp>(left[1], right[1])};
}

Value fromKeys(Emitter &b, const BlockField &field, ValueRange keys,
               Type real) {
  Value first = b.convert<arith::BitcastOp>(keys[0], real);
  Value second =
      b.convert<arith::BitcastOp>(b.add(keys[1], -numNaNsOfASign(real)), real);
  Value hasLosingSign =
      b.compare(field.kind == BlockField::FloatMax ? arith::CmpIPredicate::slt
                                                   : arith::CmpIPredicate::sge,
                keys[0], b.zero(field.type));
  Value isNaN = b.compare(arith::CmpFPredicate::UNO, second, second);
  return b.select(b.either(hasLosingSign, isNaN), second, first);
}

/// Below this many elements, making a float of the keys costs what they save.
constexpr int64_t kShortestBlockWithKeys = 8;

int64_t longestBlockOf(ChainOp chain) {
  int64_t length = 1;
  for (const Span &span : chain.getSpec().nest().second.spans)
    length = span.most == plan::kDynamic
                 ? plan::kIntegerBlockLength
                 : std::min(length * span.most, plan::kIntegerBlockLength);
  return length;
}

/// The signed integer to hold values up to `most` in. It follows comparisons of
/// the elements, so it gains nothing from being narrower than those.
Type integerFor(ChainOp chain, int64_t most) {
  return IntegerType::get(
      chain.getContext(),
      std::max<int64_t>(llvm::bit_ceil(llvm::Log2_64(most) + 2),
                        8 * workingBytes(chain)));
}

/// A bound on how far `position` moves within a block, if it is known.
std::optional<int64_t> reachOf(OffsetOp position, ChainOp chain) {
  ValueRange outer = chain.getElement().getArguments().drop_back(
      chain.getSpec().nest().second.spans.size());
  bool isDense = true;
  for (auto [index, stride] :
       llvm::zip(position.getIndices(), position.getStrides())) {
    if (index.getParentRegion() != &chain.getElement() ||
        llvm::is_contained(outer, index))
      continue;
    APInt step;
    if (!matchPattern(stride, m_ConstantInt(&step)))
      return std::nullopt;
    isDense &= isa<BlockArgument>(index) &&
               step.abs().ule(chain.getSpec().tileExtent());
  }
  constexpr int64_t kTileReach =
      plan::kMaxStaticExtent * plan::kMaxStaticExtent;
  return isDense ? longestBlockOf(chain) + kTileReach : INT32_MAX;
}

BlockField narrowField(ChainOp chain, unsigned field, int64_t vectorBytes) {
  Builder b(chain);
  Value element = yielded(chain.getElement())[field];
  Value combined = yielded(chain.getCombine())[field];
  Operation *lone = loneOp(chain.getCombine(), field);
  Operation *source = element.getDefiningOp();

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
  auto narrowedTo = [&](BlockField::Kind kind, int64_t most) {
    // Without lanes, as on a GPU, nothing is cheaper than 32 bits.
    Type type = integerFor(chain, vectorBytes > 0 ? most : INT32_MAX);
    return BlockField{type == element.getType() ? BlockField::Unchanged : kind,
                      type};
  };
  if (isa_and_present<arith::AddIOp>(lone) && element.getType().isInteger(64) &&
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source))
    if (unsigned bits = source->getOperand(0).getType().getIntOrFloatBitWidth();
        bits <= 16)
      return narrowedTo(BlockField::IntegerSum,
                        longestBlockOf(chain) * llvm::maxUIntN(bits));

  // Keys need an integer min and max of their width, which for 64 bits only
  // AVX-512 has. A GPU has the float ones.
  Type type = element.getType();
  if (isolated && isa<arith::MaximumFOp, arith::MinimumFOp>(lone) &&
      vectorBytes > 0 && longestBlockOf(chain) >= kShortestBlockWithKeys &&
      (type.isF32() || (type.isF64() && plan::isAvx512(vectorBytes))))
    return {isa<arith::MaximumFOp>(lone) ? BlockField::FloatMax
                                         : BlockField::FloatMin,
            b.getIntegerType(type.getIntOrFloatBitWidth())};

  auto position = dyn_cast_if_present<OffsetOp>(source);
  if (position && llvm::is_contained(chain.getSpec().positions, field))
    if (std::optional<int64_t> reach = reachOf(position, chain))
      return narrowedTo(BlockField::Position, *reach);
  return {BlockField::Unchanged, element.getType()};
}

class NarrowForm : public BlockForm {
public:
  NarrowForm(ChainOp chain, int64_t vectorBytes) : chain(chain) {
    for (unsigned field : llvm::seq(chain.getNumResults()))
      fields.push_back(narrowField(chain, field, vectorBytes));
  }

  bool isNarrower() const {
    return count(BlockField::Unchanged) < fields.size();
  }

  Types carried() const override {
    Types types;
    for (const BlockField &field : fields)
      types.append(field.width(), field.type);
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
      position =
          llvm::sum_of(llvm::map_range(ArrayRef(fields).take_front(position),
                                       std::mem_fn(&BlockField::width)));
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
        start.append(identity(b, field, lone));
      else if (field.kind != BlockField::LowPart)
        return {};
    }
    return start;
  }

  static Values identity(Emitter &b, const BlockField &field, Operation *lone) {
    Type type = field.isKey() ? lone->getResult(0).getType() : field.type;
    Value value = b.constant(type, identityOf(lone, type));
    return field.isKey() ? toKeys(b, field, value) : Values{value};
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
        state.append(toKeys(b, field, value));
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
    for (auto [field, type] : llvm::zip(fields, chain.getResultTypes())) {
      ValueRange held = state.take_front(field.width());
      state = state.drop_front(held.size());
      Value value = held.empty() ? b.zero(type) : held.front();
      if (field.kind == BlockField::FloatSum)
        value = b.convert<arith::ExtFOp>(value, type);
      else if (field.kind == BlockField::IntegerSum)
        value = b.convert<arith::ExtSIOp>(value, type);
      else if (field.isKey())
        value = fromKeys(b, field, held, type);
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
      else if (field.isKey())
        state.append(
            combineKeys(b, field, left.drop_front(at), right.drop_front(at)));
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
  // Between blocks is where a chain can stop.
  bool stops = vectorBytes > 0 && chain.getVectorize() && canSettle(chain);
  return form->isNarrower() || stops ? std::move(form) : nullptr;
}

} // namespace reduc::ir
