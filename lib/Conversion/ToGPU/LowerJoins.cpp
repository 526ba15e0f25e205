#include "reduc/Conversion/Passes.h"

#include "Conversion/ToGPU/Threads.h"
#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Kernel.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_LOWERJOINS
#include "reduc/Conversion/Passes.h.inc"

namespace {

constexpr int64_t kWordBytes = 4;
/// A larger state goes through shared memory in turns, which leaves room for a
/// multiprocessor to run all the blocks that it can.
constexpr size_t kWordsPerTurn = 16;

Values toWords(Emitter &b, ValueRange state) {
  Values words;
  Type word = b.getI32Type(), pair = b.getI64Type();
  for (Value field : state)
    for (Value scalar : scalarsOf(b, field)) {
      Value bits = b.toBits(scalar, pair);
      words.push_back(b.resize(bits, word));
      if (byteSize(scalar.getType()) > kWordBytes)
        words.push_back(
            b.resize(b.make<arith::ShRUIOp>(bits, b.index(32)), word));
    }
  return words;
}

Values fromWords(Emitter &b, TypeRange types, ValueRange words) {
  auto next = [&, word = words.begin()]() mutable {
    return b.toBits(*word++, b.getI64Type());
  };
  return llvm::map_to_vector(types, [&](Type type) {
    Values scalars(numLanes(type));
    for (Value &scalar : scalars) {
      Value bits = next();
      if (byteSize(type) > kWordBytes)
        bits = b.either(bits, b.make<arith::ShLIOp>(next(), b.index(32)));
      scalar = b.fromBits(bits, getElementTypeOrSelf(type));
    }
    return fromScalars(b, type, scalars);
  });
}

Values passWithinWarp(Emitter &b, ValueRange words, Value distance) {
  return llvm::map_to_vector(words, [&](Value word) {
    return shuffle(b, ShuffleMode::DOWN, word, distance);
  });
}

Values passBetweenWarps(Emitter &b, ArrayRef<Value> words, Value distance) {
  constexpr int64_t kRowBytes = plan::kBlockThreads * kWordBytes;
  Value rows =
      b.make<LocalOp>(std::min(words.size(), kWordsPerTurn) * kRowBytes);
  auto at = [&](size_t row, Value thread) {
    return b.offset({b.index(static_cast<int64_t>(row)), thread},
                    {b.index(kRowBytes), b.index(kWordBytes)});
  };
  Value own = threadNumber(b);
  Value other = b.both(b.add(own, distance), b.index(plan::kBlockThreads - 1));

  Values received;
  while (received.size() < words.size()) {
    ArrayRef<Value> turn =
        words.drop_front(received.size()).take_front(kWordsPerTurn);
    for (auto [row, word] : llvm::enumerate(turn))
      b.store(word, rows, at(row, own));
    barrier(b);
    for (size_t row : llvm::seq(turn.size()))
      received.push_back(b.load(b.getI32Type(), rows, at(row, other)));
    barrier(b);
  }
  return received;
}

void lowerJoin(JoinOp join) {
  Emitter b(join);
  auto combineAt = [&](Value distance, ValueRange own) {
    Values words = toWords(b, own);
    Values other =
        fromWords(b, own.getTypes(),
                  b.branch(
                      b.isLess(distance, b.index(plan::kWarpThreads)),
                      [&] { return passWithinWarp(b, words, distance); },
                      [&] { return passBetweenWarps(b, words, distance); }));
    return b.branch(
        b.isLess(distance, join.getReach()),
        [&] {
          Values both = b.apply(join.getCombine(), own, other);
          for (auto [value, like] : llvm::zip(both, own))
            value = spread(b, value, like.getType());
          return both;
        },
        [&] { return Values(own); });
  };

  Values last = b.loopWhile(
      concat(join.getNearest(), join.getState()),
      [&](ValueRange at) { return concat(b.isLess(at[0], join.getEnd()), at); },
      [&](ValueRange at) {
        Values state = combineAt(at[0], at.drop_front());
        return concat(b.mul(at[0], 2), state);
      });
  join->replaceAllUsesWith(ArrayRef(last).drop_front());
  join.erase();
}

struct LowerJoinsPass : impl::LowerJoinsBase<LowerJoinsPass> {
  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      // It is too late for lanes.
      kernel.walk([](EachOp each) { each.setVectorize(false); });
      kernel.walk(lowerJoin);
      tidy(kernel);
    }
  }
};

} // namespace
} // namespace reduc::ir
