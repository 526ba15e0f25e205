// The best n, where a thread's registers could not hold them. A block has one
// output, or a part of one, and a list of entries in shared memory:
//
//   for each batch of elements:
//     list those that are better than the nth was at the last sort
//     if another batch might not fit: sort the list, and keep the first n
//
// An entry is just a number and a key. The rest of a state is mapped again for
// the few that are left, and so parts hand the merge nothing but numbers.

#include "Conversion/ToGPU/GridKernel.h"

#include "Conversion/ToGPU/Ranking.h"
#include "Conversion/ToGPU/Threads.h"

using namespace mlir;
using reduc::plan::GridSlot;

namespace reduc::ir {
namespace {

constexpr int64_t kBatch = plan::kBlockThreads * plan::kRowsPerBatch;
/// The number of a place that is free.
constexpr int64_t kNone = -1;

class ShortlistKernel : GridKernel {
public:
  ShortlistKernel(ReducerOp op, const plan::Plan &plan, const std::string &name,
                  KernelRole role)
      : GridKernel(op, plan, name), role(role), n(op.getBestAttr().getInt()),
        capacity(kBatch + std::max(n, kBatch / 2)), ranking(op),
        listed{numberType()} {
    // A key that is too large to list is mapped again for each comparison.
    if (capacity * (byteSize(listed) + byteSize(ranking.keyTypes())) <
        plan::kMaxSharedBytes - plan::kBlockThreads * kWordBytes)
      llvm::append_range(listed, ranking.keyTypes());
  }

  GridCode build() {
    std::tie(part, unit) = divide(block, read("units", GridSlot::Units));
    locate(unit, loopsThatAre(/*reduced=*/false));
    Value count = role == KernelRole::Empty ? b.index(0) : listTheBest();
    forEachThread(b.index(n), [&](Value place) {
      storePlace(place, b.isLess(place, count));
    });
    return {done(), n * byteSize(b.getI64Type())};
  }

private:
  static constexpr int64_t kWordBytes = 4;

  void forEachThread(Value end, function_ref<void(Value)> body) {
    b.repeat({thread, end, 1, plan::kDynamic, plan::kBlockThreads}, body);
  }

  Values stateOf(Value number) {
    locate(b.resize(number, b.getI64Type()), loopsThatAre(/*reduced=*/true));
    return mapElement();
  }

  Values loadEntry(Value place) {
    Values entry;
    for (auto [array, type] : llvm::zip(arrays, listed))
      entry.push_back(b.load(type, array, offsetOf(b, place, type)));
    if (entry.size() <= ranking.keyTypes().size())
      entry.append(ranking.keyOf(stateOf(entry.front())));
    return entry;
  }

  void storeEntry(Value place, ValueRange entry) {
    for (auto [array, value] : llvm::zip(arrays, entry))
      b.store(value, array, offsetOf(b, place, value.getType()));
  }

  void setCount(Value count) {
    b.when(b.isZero(thread), [&] {
      b.store(b.resize(count, b.getI32Type()), counter, b.index(0));
    });
    barrier(b);
  }

  /// Scratch memory has n numbers for each part of each output.
  Value partOffset(Value place, Value parts) {
    return offsetOf(b, b.add(b.mul(b.mul(unit, parts), n), place),
                    b.getI64Type());
  }

  /// Gives how many there are.
  Value listTheBest() {
    for (Type type : listed)
      arrays.push_back(b.make<LocalOp>(capacity * byteSize(type)));
    counter = b.make<LocalOp>(kWordBytes);
    setCount(b.index(0));

    Value runs = read("runs", GridSlot::Runs);
    Value most = read("runs_per_part", GridSlot::RunsPerPart);
    Span batches{b.mul(part, most), nullptr, 1, plan::kDynamic, kBatch};
    batches.upper = role == KernelRole::Merge
                        ? b.mul(runs, n)
                        : b.min(b.add(batches.lower, most), runs);

    // The loop carries the count at the last sort, and the nth entry then.
    Types bar = concat(numberType(), ranking.keyTypes());
    return b.loop(
        batches, concat(b.index(0), zeros(b, bar)),
        [&](Value first, ValueRange sorted) {
          Value isFull = b.isEqual(sorted[0], b.index(n));
          listBatch(first, batches.upper, isFull, sorted.drop_front());
          barrier(b);
          Value count = b.resize(b.load(b.getI32Type(), counter, b.index(0)),
                                 b.getI64Type());
          barrier(b);
          Value limit =
              b.select(isFull, b.index(capacity - kBatch), b.index(n - 1));
          Value isLast = b.isLess(batches.upper, b.add(first, kBatch + 1));
          return b.branch(
              b.both(b.isNonzero(count),
                     b.either(isLast, b.isLess(limit, count))),
              [&] { return keepTheBest(count); },
              [&] { return Values(sorted); });
        })[0];
  }

  void listBatch(Value first, Value end, Value isFull, ValueRange nth) {
    SmallVector<std::pair<Value, Values>> candidates;
    for (int64_t row : llvm::seq(plan::kRowsPerBatch)) {
      Value index = b.add(b.add(first, thread), row * plan::kBlockThreads);
      Value number = b.min(index, b.add(end, -1)),
            exists = b.isLess(index, end);
      if (role == KernelRole::Merge) {
        number = b.load(b.getI64Type(), scratch(),
                        partOffset(number, read("runs", GridSlot::Runs)));
        exists = b.both(exists, b.isLess(b.index(kNone), number));
        number = b.select(exists, number, b.index(0));
      }
      Values entry = concat(b.resize(number, numberType()),
                            ranking.keyOf(stateOf(number)));
      exists = b.both(exists, op.getKeep() ? b.mapped(op.getKeep()) : Value());
      Value passes =
          b.either(b.isZero(isFull), ranking.isBetter(b, entry, nth));
      candidates.emplace_back(b.both(exists, passes), entry);
    }
    for (const auto &[isListed, entry] : candidates)
      b.when(isListed, [&] {
        Type word = b.getI32Type();
        Value place = b.atomic(AtomicKind::Add, word, counter, b.index(0),
                               b.integer(word, 1));
        storeEntry(b.resize(place, b.getI64Type()), entry);
      });
  }

  Values keepTheBest(Value count) {
    sort(count);
    Value kept = b.min(count, b.index(n));
    Values worst = loadEntry(b.add(kept, -1));
    setCount(kept);
    return concat(kept, worst);
  }

  /// A bitonic sort whose merges begin with a mirror step. Every exchange then
  /// puts the better entry first, so places past the end need no padding.
  void sort(Value count) {
    auto step = [&](ValueRange at) {
      Value half = at[0], distance = at[1];
      Value pairs = b.div(b.add(count, distance), b.index(2));
      forEachThread(pairs, [&](Value pair) {
        Value low = b.add(pair, b.both(pair, b.sub(b.index(0), distance)));
        Value flipped = b.select(b.isEqual(distance, half),
                                 b.add(b.mul(half, 2), -1), distance);
        Value high = b.make<arith::XOrIOp>(low, flipped);
        b.when(b.isLess(high, count), [&] { exchange(low, high); });
      });
      barrier(b);
      Value twice = b.mul(half, 2);
      return b.select(b.isEqual(distance, b.index(1)), {twice, twice},
                      {half, b.div(distance, b.index(2))});
    };
    b.loopWhile(
        {b.index(1), b.index(1)},
        [&](ValueRange at) { return concat(b.isLess(at[0], count), at); },
        step);
  }

  void exchange(Value low, Value high) {
    Values first = loadEntry(low), second = loadEntry(high);
    b.when(ranking.isBetter(b, second, first), [&] {
      storeEntry(low, second);
      storeEntry(high, first);
    });
  }

  void storePlace(Value place, Value isFilled) {
    auto number = [&] { return b.resize(loadEntry(place)[0], b.getI64Type()); };
    if (role == KernelRole::Main && plan.merged) {
      Values held = b.branch(
          isFilled, [&] { return Values{number()}; },
          [&] { return Values{b.index(kNone)}; });
      return b.store(held[0], scratch(),
                     partOffset(b.add(b.mul(part, n), place),
                                read("parts", GridSlot::Parts)));
    }
    auto nothing = [&] { return zeros(b, op.getStateTypes()); };
    Values state =
        role == KernelRole::Empty
            ? nothing()
            : b.branch(isFilled, [&] { return stateOf(number()); }, nothing);
    storeResults(finishPlace(b, op, state, b.isZero(isFilled)), place);
  }

  KernelRole role;
  int64_t n, capacity;
  Ranking ranking;
  /// The leading values of an entry that the list holds, and an array for each.
  Types listed;
  Values arrays;
  Value counter, unit, part;
};

} // namespace

GridCode buildShortlist(ReducerOp op, const plan::Plan &plan,
                        const std::string &name, KernelRole role) {
  return ShortlistKernel(op, plan, name, role).build();
}

} // namespace reduc::ir
