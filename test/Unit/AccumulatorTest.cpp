// `Accumulator`: chunks, merges, copies, bytes and threads.

#include "GuardedMemory.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/xxhash.h"

#include <thread>

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;
using Tuple = Reducer::Tuple;

/// Each result depends on the order of the rows, or on where they are.
std::vector<Expr> ordered(const Expr &keys, const Expr &x) {
  Reducer affine{.combine =
                     [](const Tuple &p, const Tuple &q) {
                       return Tuple{composeAffine(p[0], q[0])};
                     },
                 .order = Order::Associative};
  Expr odd = x | 0x10000;
  return {reduce(affine({odd}), {.dims = {0}}), argmax(x),
          sum(x, {.dims = {0}, .init = 100}),
          groupby(keys, affine({odd}), 5, {.dims = {0}}),
          groupby(keys, agg::where(agg::last_n(x, 3)), 5, {.dims = {0}})};
}

Accumulator sumsByKey(int size) {
  return Accumulator([=](const Expr &keys, const Expr &x) {
    return groupby(keys, agg::sum(x), size);
  });
}

testing::AssertionResult hasSums(const Accumulator &sums, const Reals &values) {
  return holds(sums.result().at(0), Int64, {std::ssize(values)}, values);
}

/// A copy of some rows of a row-major array, which ends at a guard page.
Array rowsOf(const Array &array, int64_t first, int64_t count) {
  Shape shape = array.shape();
  shape[0] = count;
  Array copy = Placement{array.dtype(), shape, array.strides()}.allocate();
  std::memcpy(copy.rawData(),
              static_cast<char *>(array.rawData()) + first * array.strides()[0],
              count * array.strides()[0]);
  return copy;
}

TEST(Accumulator, AnyChunksMergedOrSavedGiveWhatOneCallDoes) {
  for (int64_t width : {1, 37}) {
    Array keys =
        generate(Int8, {3000, 1}, [](int64_t i) { return i * i / 7 % 6 - 1; });
    Array x = generate(UInt32, {3000, width},
                       [](int64_t i) { return i * 2654435761 % 100'003; });
    Accumulator updated(ordered), merged(ordered);
    for (int64_t count : {0, 1, 700, 0, 33, 2266}) {
      const Array chunks[] = {rowsOf(keys, updated.rows(), count),
                              rowsOf(x, updated.rows(), count)};
      updated.update(chunks);
      updated = Accumulator::deserialize(updated.serialize());
      Accumulator part(ordered);
      part.update(chunks, {.passes = count == 33 ? Passes::none() : Passes()});
      merged.merge(part);
    }
    std::vector<Array> expected = evaluateAll(ordered(keys, x));
    for (const Accumulator &accumulator : {updated, merged}) {
      EXPECT_EQ(accumulator.rows(), 3000);
      std::vector<Array> results = accumulator.result();
      for (size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(holdsSame(results.at(i), expected[i]))
            << "result " << i << ", width " << width;
    }
  }
}

TEST(Accumulator, IsBuiltAtRunTimeAndOutlivesItsChunks) {
  Expr x = Expr::argument(0);
  Accumulator total({sum(x)}, {{x}});
  for (int chunk = 0; chunk < 2; ++chunk)
    total.update(rowsOf(iota(Int32, {5}), 0, 5));
  EXPECT_TRUE(holdsScalar(total.result()[0], Int64, 20));
  EXPECT_TRUE(
      fails(Kind::Value, {"1 arguments", "0 chunks"}, [&] { total.update(); }));
  EXPECT_TRUE(
      fails(Kind::Value, {"a result"}, [&] { Accumulator({}, {{x}}); }));
}

TEST(Accumulator, NullableFirstChunkLetsLaterOnesHaveMissingElements) {
  Accumulator strict([](const Expr &x) { return sum(x); }), lenient = strict;
  Array whole = make(Int32, {1, 2}), holed = make(Int32, {kMissing, 4});
  strict.update(whole);
  EXPECT_TRUE(fails(Kind::Type, {"nullable"}, [&] { strict.update(holed); }));
  for (const Array &chunk : {whole.nullable(), holed.nullable(), whole})
    lenient.update(chunk);
  EXPECT_TRUE(holdsScalar(lenient.result()[0], Int64, 10));
}

/// It has taken three rows.
class Sums : public testing::Test {
protected:
  Sums() { sums.update(keys, values); }

  Array keys = make(Int32, {1, 0, 1}), values = make(Int32, {1, 2, 4});
  Accumulator sums = sumsByKey(2);
};

TEST_F(Sums, GrowAfterAKeyPastTheEnd) {
  Array further = make(Int32, {0, 3, 1});
  EXPECT_TRUE(
      fails(Kind::Value, {"key 3"}, [&] { sums.update(further, values); }));
  EXPECT_TRUE(hasSums(sums, {2, 5}));
  sums.grow(4);
  sums.update(further, values);
  sums.grow(1);
  EXPECT_TRUE(hasSums(sums, {3, 9, 0, 2}));
}

TEST_F(Sums, CopiesGoTheirOwnWay) {
  Accumulator copy = sums, assigned = sumsByKey(7);
  assigned = sums;
  copy.update(keys, values);
  assigned.merge(copy);
  Accumulator moved = std::move(copy);
  EXPECT_TRUE(hasSums(sums, {2, 5}));
  EXPECT_TRUE(hasSums(moved, {4, 10}));
  EXPECT_TRUE(hasSums(assigned, {6, 15}));
}

TEST_F(Sums, RestoreOnlyIntoTheSameFunction) {
  Accumulator same = sumsByKey(9), other([](const Expr &k, const Expr &x) {
    return groupby(k, agg::max(x), 2);
  });
  same.restore(sums.serialize());
  EXPECT_TRUE(hasSums(same, {2, 5}));
  EXPECT_TRUE(fails(Kind::Value, {"another program"},
                    [&] { other.restore(sums.serialize()); }));
}

TEST_F(Sums, RefuseBytesWithAnyOneChangedOrCutOff) {
  const std::string bytes = sums.serialize();
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1;
    for (const std::string &damaged : {changed, bytes.substr(0, at)})
      ASSERT_TRUE(fails(Kind::Value, {"damaged"}, [&] {
        sums.restore(damaged);
      })) << at;
  }
  EXPECT_TRUE(hasSums(sums, {2, 5}));
}

TEST_F(Sums, RefuseWholeBytesOfAnotherRelease) {
  // They start with the length and text of the release, and end in a checksum.
  std::string bytes = sums.serialize();
  bytes[sizeof(size_t)] = 'X';
  size_t end = bytes.size() - sizeof(uint64_t);
  uint64_t checksum = llvm::xxh3_64bits(llvm::StringRef(bytes).take_front(end));
  std::memcpy(&bytes[end], &checksum, sizeof checksum);
  EXPECT_TRUE(fails(Kind::Value, {"come from release X"},
                    [&] { Accumulator::deserialize(bytes); }));
}

TEST_F(Sums, TakeCallsFromManyThreadsOneAtATime) {
  constexpr int kThreads = 4, kRounds = 50;
  const Accumulator once = sums;
  auto work = [&] {
    for (int round = 0; round < kRounds; ++round) {
      sums.update(keys, values);
      sums.merge(once);
      sums.grow(round);
      // No call sees a part of another's rows.
      Accumulator seen =
          round % 2 ? sums : Accumulator::deserialize(sums.serialize());
      EXPECT_EQ(seen.result()[0].at<int64_t>({1}), seen.rows() / 3 * 5);
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int id = 0; id < kThreads; ++id)
      threads.emplace_back(work);
  }
  EXPECT_EQ(sums.rows(), 3 * (1 + 2 * kThreads * kRounds));
}

} // namespace
} // namespace reduc::test
