// A vector is loaded in the first of these ways that fits:
//
//   whole       its lanes are adjacent
//   transposed  it is a tile, whose columns are short contiguous runs
//   shuffled    its lanes are near each other: load their span, with the gaps
//               masked off, and pick them out
//   gathered    one element at a time

#include "Conversion/ToLLVM/LaneAccess.h"

#include "Conversion/ToLLVM/Bits.h"
#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// The unit within which every x86 and Arm target shuffles cheaply.
constexpr int64_t kChunkBytes = 16;

/// A span longer than this many times its lanes is mostly gaps.
constexpr int64_t kMaxSpanPerLane = 4;

/// Up to this many rows, picking each out of a dense tile beats transposing.
constexpr int64_t kMaxShuffledRows = 4;

/// The addresses of a vector's lanes.
class Access {
public:
  Access(Emitter &b, Type type, Value base, Value offsets)
      : b(b), type(type), element(getElementTypeOrSelf(type)),
        size(byteSize(type)), base(base), offsets(offsets),
        regular(offsets.getDefiningOp<OffsetOp>()) {
    if (regular) {
      this->base = advance(b, base, firstLane(b, regular));
      findDistances();
    }
  }

  Value load() {
    if (!isa<VectorType>(type))
      return loadAt(type, address(0));
    if (rowsAreWhole())
      return byRows(
          [&](int64_t first) { return loadAt(rowType(type), address(first)); });
    bool isDense = !distances.empty() && spanLength() == numLanes(type);
    if (isTransposable() && !(isDense && numRows() <= kMaxShuffledRows))
      return loadTransposed();
    if (isCompact())
      return loadShuffled();
    return byRows([&](int64_t first) {
      return gatherRow(first, [&](Value at) { return loadAt(element, at); });
    });
  }

  /// Loads elements of one bit, for which addresses count bits.
  Value loadBits() {
    if (!isa<VectorType>(type))
      return loadBit(b, address(0));
    if (!isCompact())
      return byRows([&](int64_t first) {
        return gatherRow(first, [&](Value at) { return loadBit(b, at); });
      });
    int64_t lowest = *llvm::min_element(distances);
    return takeLanes(
        b, loadBitRun(b, advance(b, base, b.index(lowest)), spanLength()), type,
        [&](int64_t lane) { return distances[lane] - lowest; });
  }

  /// Asks for each line that these lanes would cover, `ahead` bytes on.
  void prefetch(std::optional<int64_t> ahead) {
    if (!ahead || numLanes(type) == 1 || !isCompact())
      return;
    constexpr unsigned kRead = 0, kIntoL2 = 2, kData = 1;
    for (int64_t line = 0; line < spanLength() * size;
         line += plan::kCacheLineBytes)
      b.make<LLVM::Prefetch>(advance(b, base, b.index(*ahead + line)), kRead,
                             kIntoL2, kData);
  }

  void store(Value value) {
    auto storeAt = [&](Value part, int64_t lane) {
      b.make<LLVM::StoreOp>(part, address(lane), /*alignment=*/1);
    };
    if (!isa<VectorType>(type))
      return storeAt(value, 0);
    for (auto [index, row] : llvm::enumerate(rowsOf(b, value))) {
      int64_t first = static_cast<int64_t>(index) * rowLength();
      if (rowsAreWhole())
        storeAt(row, first);
      else
        for (int64_t lane : llvm::seq(rowLength()))
          storeAt(b.make<vector::ExtractOp>(row, lane), first + lane);
    }
  }

private:
  int64_t rowLength() const { return numLanes(rowType(type)); }
  int64_t numRows() const { return numLanes(type) / rowLength(); }

  void findDistances() {
    plan::Ints strides;
    for (Value stride : regular.getLaneStrides()) {
      std::optional<int64_t> bytes = constantOf(stride);
      if (!bytes || *bytes % size != 0)
        return;
      strides.push_back(*bytes / size);
    }
    for (int64_t lane : llvm::seq(numLanes(type))) {
      plan::Ints indices = coordinates(regular, lane);
      distances.push_back(std::inner_product(indices.begin(), indices.end(),
                                             strides.begin(), int64_t{0}));
    }
  }

  int64_t spanLength() const {
    auto [lowest, highest] = std::ranges::minmax(distances);
    return highest - lowest + 1;
  }

  bool isCompact() const {
    return !distances.empty() &&
           spanLength() <= kMaxSpanPerLane * numLanes(type);
  }

  bool rowsAreWhole() const {
    return !distances.empty() &&
           llvm::all_of(llvm::seq(numLanes(type)), [&](int64_t lane) {
             return lane % rowLength() == 0 ||
                    distances[lane] == distances[lane - 1] + 1;
           });
  }

  Value address(int64_t lane) {
    if (!regular)
      return advance(b, base,
                     isa<VectorType>(type)
                         ? takeLanes(b, offsets, b.getI64Type(),
                                     [&](int64_t) { return lane; })
                         : offsets);
    Value bytes = b.index(0);
    for (auto [index, stride] :
         llvm::zip(coordinates(regular, lane), regular.getLaneStrides()))
      bytes = b.add(bytes, b.mul(stride, index));
    return advance(b, base, bytes);
  }

  Value loadAt(Type loaded, Value pointer) {
    return b.make<LLVM::LoadOp>(loaded, pointer, /*alignment=*/1);
  }

  Value byRows(function_ref<Value(int64_t first)> loadRow) {
    Values rows;
    for (int64_t row : llvm::seq(numRows()))
      rows.push_back(loadRow(row * rowLength()));
    return fromRows(b, type, rows);
  }

  Value gatherRow(int64_t first, function_ref<Value(Value)> loadLane) {
    Value row = b.make<LLVM::PoisonOp>(rowType(type));
    for (int64_t lane : llvm::seq(rowLength()))
      row =
          b.make<vector::InsertOp>(loadLane(address(first + lane)), row, lane);
    return row;
  }

  Value loadShuffled() {
    int64_t lowest = *llvm::min_element(distances);
    SmallVector<bool> wanted(spanLength());
    for (int64_t distance : distances)
      wanted[distance - lowest] = true;

    Value start = advance(b, base, b.index(lowest * size)), span;
    if (llvm::is_contained(wanted, false)) {
      wanted.resize(llvm::PowerOf2Ceil(wanted.size()));
      auto maskType = VectorType::get(std::ssize(wanted), b.getI1Type());
      Value mask =
          b.make<arith::ConstantOp>(DenseElementsAttr::get(maskType, wanted));
      span = b.make<LLVM::MaskedLoadOp>(maskType.clone(element), start, mask,
                                        /*pass_thru=*/Value(), /*alignment=*/1);
    } else {
      span = loadAt(VectorType::get(std::ssize(wanted), element), start);
    }
    return takeLanes(b, span, type,
                     [&](int64_t lane) { return distances[lane] - lowest; });
  }

  bool isTransposable() {
    int64_t chunk = kChunkBytes / size;
    return regular && regular.getLanes() == cast<VectorType>(type).getShape() &&
           regular.getLaneStrides().size() == 2 &&
           constantOf(regular.getLaneStrides().front()) == size &&
           numRows() >= chunk && llvm::isPowerOf2_64(rowLength()) &&
           rowLength() >= chunk;
  }

  /// Takes as many rows at a time as a chunk has elements. Each run's chunk is
  /// loaded straight into its place in a vector, so what is left to do is one
  /// small square transpose in each chunk of those vectors.
  Value loadTransposed() {
    int64_t chunk = kChunkBytes / size;
    Values rows(numRows());
    for (int64_t next = 0; next < numRows(); next += chunk) {
      int64_t top = std::min(next, numRows() - chunk);
      Values square;
      for (int64_t run : llvm::seq(chunk))
        square.push_back(
            loadChunks(top * rowLength() + run, rowLength() / chunk));
      for (int64_t done = 1; done < chunk; done *= 2)
        square = interleaveHalves(square);
      std::copy(square.begin() + (next - top), square.end(),
                rows.begin() + next);
    }
    return fromRows(b, type, rows);
  }

  /// The chunks at `lane` and at every chunk's length after it, end to end.
  Value loadChunks(int64_t lane, int64_t count) {
    int64_t chunk = kChunkBytes / size;
    if (count == 1)
      return loadAt(VectorType::get(chunk, element), address(lane));
    Value low = loadChunks(lane, count / 2);
    Value high = loadChunks(lane + count / 2 * chunk, count / 2);
    return b.make<vector::ShuffleOp>(low, high,
                                     llvm::to_vector(llvm::seq(count * chunk)));
  }

  /// A perfect shuffle within each chunk; log2 of them make a transpose.
  Values interleaveHalves(ArrayRef<Value> square) {
    int64_t chunk = std::ssize(square);
    Values result;
    for (int64_t index : llvm::seq(chunk)) {
      auto source = [&](int64_t lane) {
        int64_t within = lane % chunk;
        return lane - within + index % 2 * (chunk / 2) + within / 2 +
               within % 2 * rowLength();
      };
      result.push_back(b.make<vector::ShuffleOp>(
          square[index / 2], square[(index + chunk) / 2],
          llvm::map_to_vector(llvm::seq(rowLength()), source)));
    }
    return result;
  }

  Emitter &b;
  Type type, element;
  int64_t size;
  /// The address of lane 0 if the lanes are regular, and else of the operand.
  Value base;
  Value offsets;
  OffsetOp regular;
  /// In elements from lane 0, if they are constants.
  plan::Ints distances;
};

} // namespace

std::optional<int64_t> constantOf(Value value) {
  APInt bits;
  if (matchPattern(value, m_ConstantInt(&bits)))
    return bits.getSExtValue();
  return std::nullopt;
}

plan::Ints coordinates(OffsetOp offset, int64_t lane) {
  plan::Ints indices(offset.getLanes().value_or(ArrayRef<int64_t>()));
  for (int64_t &index : llvm::reverse(indices)) {
    int64_t count = index;
    index = lane % count;
    lane /= count;
  }
  return indices;
}

Value firstLane(Emitter &b, OffsetOp offset) {
  Value sum = b.index(0);
  for (auto [index, stride] :
       llvm::zip(offset.getIndices(), offset.getStrides()))
    sum = b.add(sum, b.mul(index, stride));
  return sum;
}

Value allLanes(Emitter &b, OffsetOp offset) {
  Type type = offset.getType();
  auto inEveryLane = [&](Value value) {
    return spread(
        b, b.convert<arith::TruncIOp>(value, getElementTypeOrSelf(type)), type);
  };
  Value sum = inEveryLane(firstLane(b, offset));
  for (auto [dim, stride] : llvm::enumerate(offset.getLaneStrides())) {
    Value indices = laneConstant(
        b, type, [&](int64_t lane) { return coordinates(offset, lane)[dim]; });
    sum = b.add(sum, b.mul(indices, inEveryLane(stride)));
  }
  return sum;
}

Value advance(Emitter &b, Value pointer, Value bytes) {
  if (matchPattern(bytes, m_Zero()))
    return pointer;
  return b.make<LLVM::GEPOp>(pointer.getType(), b.getI8Type(), pointer, bytes);
}

Value loadLanes(Emitter &b, Type type, Value base, Value offset,
                std::optional<int64_t> prefetch) {
  Access access(b, type, base, offset);
  access.prefetch(prefetch);
  return access.load();
}

Value loadBits(Emitter &b, Type type, Value base, Value offset) {
  return Access(b, type, base, offset).loadBits();
}

void storeLanes(Emitter &b, Value value, Value base, Value offset,
                std::optional<int64_t> prefetch) {
  Access access(b, value.getType(), base, offset);
  access.prefetch(prefetch);
  access.store(value);
}

} // namespace reduc::ir
