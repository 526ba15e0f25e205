// Bins whose fields are each combined by one commutative op, and so by one
// atomic. Atomics on one address wait for one another, so a row passes through
// two stages that take most of them away where rows cluster:
//
//   a thread combines the rows that follow one another into a cell
//   a block has a cache of cells, and each slot belongs to the first to ask
//   the table takes what misses that, and the cache at the end

#include "Conversion/ToGPU/BinKernel.h"

#include "Conversion/ToGPU/Threads.h"
#include "Dialect/Transforms/CellState.h"
#include "Dialect/Transforms/Cells.h"
#include "Support/Arithmetic.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// The tag of a free slot, and the cell of a thread that has had no row.
constexpr int64_t kNoCell = -1;
/// Six blocks with a cache of this size fit a large multiprocessor.
constexpr int64_t kCacheBytes = 36 << 10;
/// 2^32 over the golden ratio, which spreads a patch of pixels evenly.
constexpr int64_t kHashFactor = 0x9e3779b9;

std::optional<AtomicKind> atomicFor(OperationName lone) {
  return llvm::StringSwitch<std::optional<AtomicKind>>(lone.stripDialect())
      .Cases({"addi", "addf"}, AtomicKind::Add)
      .Case("andi", AtomicKind::And)
      .Case("ori", AtomicKind::Or)
      .Case("xori", AtomicKind::Xor)
      .Case("minsi", AtomicKind::MinS)
      .Case("maxsi", AtomicKind::MaxS)
      .Case("minui", AtomicKind::MinU)
      .Case("maxui", AtomicKind::MaxU)
      .Default(std::nullopt);
}

/// A field, as a word that atomics can work on.
class AtomicField {
public:
  /// In a cache, a count takes only 32 bits, for which the atomic is native.
  AtomicField(const Field &field, bool inCache)
      : type(field.type), lone(*field.lone), kind(atomicFor(lone)) {
    bool isCount = kind == AtomicKind::Add && field.spare;
    word =
        IntegerType::get(type.getContext(),
                         byteSize(type) <= 4 || (isCount && inCache) ? 32 : 64);
    if (kind == AtomicKind::Add && isa<FloatType>(type))
      word = type;
  }

  Value encode(Emitter &b, Value value) const {
    if (word == type)
      return value;
    bool isUnsigned = kind == AtomicKind::MinU || kind == AtomicKind::MaxU;
    return isUnsigned || isa<FloatType>(type) ? b.toBits(value, word)
                                              : b.resize(value, word);
  }

  Value decode(Emitter &b, Value held) const {
    if (word == type)
      return held;
    return isa<FloatType>(type) ? b.fromBits(held, type) : b.resize(held, type);
  }

  void update(Emitter &b, Value base, Value offset, Value value) const {
    auto apply = [&] { b.atomic(*kind, word, base, offset, encode(b, value)); };
    if (kind == AtomicKind::Add || kind == AtomicKind::Xor)
      return apply();

    // Few rows change a minimum, and a read costs much less than an atomic.
    auto changes = [&](ValueRange seen) {
      Value next =
          encode(b, b.makeNamed(lone, {decode(b, seen[0]), value}, type));
      return Values{b.isZero(b.isEqual(next, seen[0])), seen[0], next};
    };
    Value seen = b.atomic(AtomicKind::Load, word, base, offset);
    if (kind)
      return b.when(changes(seen)[0], apply);
    b.loopWhile(
        {seen, b.boolean(true)},
        [&](ValueRange at) {
          Values tested = changes(at[0]);
          tested[0] = b.both(tested[0], at[1]);
          return tested;
        },
        [&](ValueRange swap) {
          Value found = b.atomic(AtomicKind::SwapIf, word, base, offset, swap);
          return Values{found, b.isZero(b.isEqual(found, swap[0]))};
        });
  }

  Type word;

private:
  Type type;
  OperationName lone;
  std::optional<AtomicKind> kind;
};

class AtomicsKernel : BinKernel {
public:
  AtomicsKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : BinKernel(op, plan, name), state(op) {
    plan::Ints sizes;
    int64_t slotBytes = byteSize(b.getI32Type());
    for (const Field &field : state.reducer.fields) {
      sizes.push_back(byteSize(inTable.emplace_back(field, false).word));
      slotBytes += byteSize(inCache.emplace_back(field, true).word);
    }
    offsets = packFields(sizes);
    cellBytes = static_cast<int64_t>(
        llvm::alignTo(offsets.back(), *llvm::max_element(sizes)));
    numSlots = floorToPowerOfTwo(kCacheBytes / slotBytes);
  }

  GridCode build(KernelRole role) {
    if (role == KernelRole::Main)
      scan();
    else
      forCell([&](Value cell) {
        role == KernelRole::Clear ? clear(cell) : finish(cell);
      });
    return {done(), cellBytes};
  }

private:
  Value tableOffset(Value cell, size_t field) {
    return b.offset({b.resize(cell, b.getI64Type()), b.index(offsets[field])},
                    {b.index(cellBytes), b.index(1)});
  }

  void clear(Value cell) {
    for (const auto &[index, field, value] :
         llvm::enumerate(inTable, state.nothing(b)))
      b.store(field.encode(b, value), scratch(), tableOffset(cell, index));
  }

  void finish(Value cell) {
    Values held;
    for (auto [index, field] : llvm::enumerate(inTable))
      held.push_back(field.decode(
          b, b.load(field.word, scratch(), tableOffset(cell, index))));
    storeResults(state.results(b, held, loadInits()));
  }

  void scan() {
    clearCache();
    Value none = b.integer(b.getI32Type(), kNoCell);
    auto map = std::bind_front(state.reducer.map, std::ref(b));
    Values last =
        forBatches(/*backward=*/false, map, concat(none, state.nothing(b)),
                   [&](ArrayRef<Row> rows, ValueRange before) {
                     Values run(before);
                     for (const Row &row : rows)
                       run = extend(run, row);
                     return run;
                   });
    b.when(b.isLess(none, last[0]), [&] { addToCache(last); });
    barrier(b);
    flushCache();
  }

  /// A *run* is a cell, and the state of the latest rows that all went there.
  Values extend(ValueRange run, const Row &row) {
    Value continues = b.isEqual(run[0], row.cell);
    Value hasRows = b.isLess(b.integer(b.getI32Type(), kNoCell), run[0]);
    b.when(b.both(b.both(row.counts, hasRows), b.isZero(continues)),
           [&] { addToCache(run); });
    Values longer = state.reducer.combine(b, run.drop_front(), row.state);
    return b.select(row.counts,
                    concat(row.cell, b.select(continues, longer, row.state)),
                    run);
  }

  void forSlots(function_ref<void(Value slot)> body) {
    b.repeat(
        {thread, b.index(numSlots), 1, plan::kDynamic, plan::kBlockThreads},
        body);
  }

  void clearCache() {
    Type tag = b.getI32Type();
    tags = b.make<LocalOp>(numSlots * byteSize(tag));
    for (const AtomicField &field : inCache)
      cache.push_back(b.make<LocalOp>(numSlots * byteSize(field.word)));
    forSlots([&](Value slot) {
      b.store(b.integer(tag, kNoCell), tags, offsetOf(b, slot, tag));
      for (auto [field, array, value] :
           llvm::zip(inCache, cache, state.nothing(b)))
        b.store(field.encode(b, value), array, offsetOf(b, slot, field.word));
    });
    barrier(b);

    // With few cells, each has several slots, so that a warp need not queue.
    Value room =
        divide(b.index(numSlots / 4), read("cells", plan::GridSlot::Units))
            .first;
    copy = divide(thread, b.min(b.add(room, 1), b.index(plan::kWarpThreads)))
               .second;
  }

  void addToCache(ValueRange run) {
    Type tag = b.getI32Type();
    Value cell = run[0], none = b.integer(tag, kNoCell);
    Value hash = b.make<arith::ShRUIOp>(
        b.mul(cell, kHashFactor), b.integer(tag, 32 - llvm::Log2_64(numSlots)));
    Value slot = b.both(b.add(b.resize(hash, b.getI64Type()), copy),
                        b.index(numSlots - 1));

    Value at = offsetOf(b, slot, tag);
    Value owner = b.atomic(AtomicKind::Load, tag, tags, at);
    owner = b.branch(
        b.isEqual(owner, none),
        [&] {
          Value found =
              b.atomic(AtomicKind::SwapIf, tag, tags, at, {none, cell});
          return Values{b.select(b.isEqual(found, none), cell, found)};
        },
        [&] { return Values{owner}; })[0];
    b.branch(
        b.isEqual(owner, cell),
        [&] {
          for (auto [field, array, value] :
               llvm::zip(inCache, cache, run.drop_front()))
            field.update(b, array, offsetOf(b, slot, field.word), value);
          return Values();
        },
        [&] {
          addToTable(run);
          return Values();
        });
  }

  void addToTable(ValueRange run) {
    for (const auto &[index, field, value] :
         llvm::enumerate(inTable, run.drop_front()))
      field.update(b, scratch(), tableOffset(run[0], index), value);
  }

  void flushCache() {
    forSlots([&](Value slot) {
      Type tag = b.getI32Type();
      Values run{b.load(tag, tags, offsetOf(b, slot, tag))};
      b.when(b.isLess(b.integer(tag, kNoCell), run[0]), [&] {
        for (auto [field, array] : llvm::zip(inCache, cache))
          run.push_back(field.decode(
              b, b.load(field.word, array, offsetOf(b, slot, field.word))));
        addToTable(run);
      });
    });
  }

  CellState state;
  SmallVector<AtomicField> inTable, inCache;
  plan::Ints offsets;
  int64_t cellBytes, numSlots;
  /// In shared memory: the cell of each slot, and an array for each field.
  Value tags;
  Values cache;
  /// Which of a cell's slots this thread uses.
  Value copy;
};

} // namespace

GridCode buildAtomics(ReducerOp op, const plan::Plan &plan,
                      const std::string &name, KernelRole role) {
  return AtomicsKernel(op, plan, name).build(role);
}

} // namespace reduc::ir
