// Each way in which a GPU's threads share the work, where random cases are only
// likely to go. The reducers are exact, and must give the reference's answer.

#include "RandomArrays.h"

namespace reduc::test {
namespace {

using enum DType;

/// Values with many ties. As int64 they differ only in their lowest bits.
Array drawTied(DType dtype, const Shape &shape) {
  Random random(countOf(shape));
  Real base = dtype == Int64 ? 0x1p62L : 0;
  return generate(dtype, shape,
                  [&](int64_t) { return base + random.between(0, 100); });
}

using Arrays = std::vector<Array>;

class GpuGrid : OnGpu, public testing::Test {
protected:
  testing::AssertionResult
  agreesWithReference(const Arrays &arrays,
                      const std::function<std::vector<Expr>(Arrays)> &compute) {
    Arrays onHost;
    for (const Array &array : arrays)
      onHost.push_back(copyToHost(array));
    std::vector<Expr> exprs = compute(arrays);
    std::string plan = Function(exprs, 0).emit(Program::Text::Plan, {});
    plans += plan;

    Arrays results = evaluateAll(exprs),
           wanted = evaluateAll(compute(onHost), {.passes = Passes::none()});
    for (size_t i = 0; i < results.size(); ++i)
      if (testing::AssertionResult agrees = holdsSame(results[i], wanted[i]);
          !agrees)
        return agrees << ", in result " << i << " of " << plan;
    return testing::AssertionSuccess();
  }

  /// Fails if a threshold has moved, so that the shapes miss what they are for.
  void expectPlanned(const std::string &phrase) const {
    EXPECT_NE(plans.find(phrase), std::string::npos)
        << "no plan has '" << phrase << "':\n"
        << plans;
  }

  std::string plans;
};

using Tuple = Reducer::Tuple;

/// These two change if an element is lost or repeated, or comes out of turn.
/// The fields of the first are of every size that threads must pass on.
std::vector<Aggregate> associative(const Expr &x) {
  Expr hash = toAffine(x);
  Reducer reducer{.combine =
                      [](const Tuple &p, const Tuple &q) {
                        return Tuple{p[0] ^ q[0], p[1], q[2],
                                     composeAffine(p[3], q[3]), p[4] + q[4]};
                      },
                  .order = Order::Associative};
  return {reducer({(hash & 4) == 0, cast(hash, Int8), cast(hash & 255, Float16),
                   hash, cast(hash >> 8, Float64)})};
}
std::vector<Aggregate> fold(const Expr &x) {
  Reducer reducer{.combine = [](const Tuple &p, const Tuple &q) {
    return Tuple{3 * p[0] + q[0]};
  }};
  return {reducer({cast(x, Int64)})};
}

struct Family {
  std::string name, route;
  std::vector<Aggregate> (*of)(const Expr &x);
};

std::ostream &operator<<(std::ostream &stream, const Family &family) {
  return stream << family.name;
}

template <int64_t N>
std::vector<Aggregate> best(const Expr &x) {
  return {agg::where(agg::max_n(x, N))};
}

class GpuFamily : public GpuGrid, public testing::WithParamInterface<Family> {
protected:
  void TearDown() override {
    if (!IsSkipped())
      expectPlanned("route    " + GetParam().route);
  }
};

//===----------------------------------------------------------------------===//
// Dims
//===----------------------------------------------------------------------===//

class GpuTeams : public GpuFamily {
protected:
  testing::AssertionResult reduces(const Array &a, const Dims &dims) {
    return agreesWithReference({a}, [&](const Arrays &arrays) {
      return reduceAll(GetParam().of(arrays[0]), {.dims = dims});
    });
  }

  void expectOfTeams(const std::string &phrase) const {
    if (GetParam().route == "teams" && GetParam().name != "Fold")
      expectPlanned(phrase);
  }
};

TEST_P(GpuTeams, RowsOfEveryLengthOfTeam) {
  constexpr int64_t kPitch = 9000;
  Array rows = drawTied(Float32, {3, kPitch});
  for (int64_t length = 17; length < kPitch; length += length * 2 / 3)
    // Rows that start on a whole load, and rows that do not.
    for (int64_t offset : {0, 4})
      EXPECT_TRUE(
          reduces(restride(rows, {3, length}, rows.strides(), offset), {1}));
  for (int team = 2; team <= 256; team *= 2)
    expectOfTeams(" " + std::to_string(team) + " threads, 1 apart");
}

TEST_P(GpuTeams, ShortRowsAndColumns) {
  for (int64_t extent : {3, 16})
    for (int dim : {0, 1})
      EXPECT_TRUE(reduces(drawTied(Float32, {301, extent}), {dim}));
  // The last row ends with its memory, just short of a whole load.
  EXPECT_TRUE(reduces(
      restride(drawTied(Float32, {301 * 4 - 1}), {301, 3}, {16, 4}), {1}));
}

TEST_P(GpuTeams, ColumnsOfEveryWidthOfTeam) {
  for (int64_t columns : {8, 12, 20, 132, 33})
    for (int64_t rows : {19, 40, 300})
      EXPECT_TRUE(reduces(drawTied(Float32, {rows, columns}), {0}));
  for (int width : {8, 32})
    expectOfTeams("threads, " + std::to_string(width) + " apart");
}

TEST_P(GpuTeams, SeveralReducedLoops) {
  Array a = drawTied(Int16, {7, 5, 9, 40});
  EXPECT_TRUE(reduces(a, {1, 3}));
  EXPECT_TRUE(reduces(a, {0, 2}));
  EXPECT_TRUE(reduces(transposed(a), Dims::all()));
}

TEST_P(GpuTeams, PartsAreMergedInOrder) {
  for (const auto &[a, dim] : {std::pair(drawTied(Float32, {70'003}), 0),
                               {drawTied(Int64, {2, 33'001}), 1},
                               {drawTied(Float32, {1501, 36}), 0}}) {
    plans.clear();
    EXPECT_TRUE(reduces(a, {dim}));
    expectOfTeams(" parts");
  }
}

TEST_P(GpuTeams, MoreWorkThanThreads) {
  if (isGpuSimulated())
    GTEST_SKIP() << "too slow to simulate";
  Array a = drawTied(Float32, {1 << 25});
  for (int64_t columns : {24, 100, 4099, 1 << 21})
    for (int dim : {0, 1})
      EXPECT_TRUE(reduces(
          restride(a, {a.size() / columns, columns}, {4 * columns, 4}), {dim}));
  EXPECT_TRUE(reduces(a, {0}));
}

const Family kOverDims[] = {{"Commutative", "teams",
                             [](const Expr &x) {
                               return std::vector{agg::sum(cast(x, Int64)),
                                                  agg::where(agg::max(x))};
                             }},
                            {"Associative", "teams", associative},
                            {"Fold", "teams", fold},
                            {"BestInRegisters", "teams", best<3>},
                            {"Shortlist", "shortlist", best<40>}};
INSTANTIATE_TEST_SUITE_P(, GpuTeams, testing::ValuesIn(kOverDims),
                         testing::PrintToStringParamName());

//===----------------------------------------------------------------------===//
// Bins
//===----------------------------------------------------------------------===//

class GpuRoutes : public GpuFamily {
protected:
  testing::AssertionResult bins(int64_t rows, int64_t size,
                                const std::function<Real(int64_t)> &key) {
    return agreesWithReference(
        {generate(Int32, {rows}, key), drawTied(Int64, {rows})},
        [&](const Arrays &arrays) {
          return groupbyAll(arrays[0], GetParam().of(arrays[1]), size);
        });
  }

  /// Three blocks of a scan, and three levels of a partition's tree.
  static constexpr int64_t kRows = 9001;
  Random random{1};
};

TEST_P(GpuRoutes, OneHotBin) {
  EXPECT_TRUE(bins(kRows, 5, [&](int64_t) {
    return random.oneIn(50) ? random.between(-1, 3) : 2;
  }));
}

TEST_P(GpuRoutes, SortedKeys) {
  EXPECT_TRUE(
      bins(kRows, 100, [](int64_t row) { return std::floor(std::sqrt(row)); }));
}

TEST_P(GpuRoutes, MoreBinsThanACacheOrADigitHolds) {
  EXPECT_TRUE(
      bins(kRows, 5000, [&](int64_t) { return random.between(-1, 4999); }));
}

TEST_P(GpuRoutes, ManyRowsAndBins) {
  if (isGpuSimulated())
    GTEST_SKIP() << "too slow to simulate";
  for (int64_t size : {1, 300, 70'000})
    EXPECT_TRUE(bins(10'000'019, size,
                     [&](int64_t) { return random.between(-1, size - 1); }));
}

const Family kOverBins[] = {
    {"Atomics", "atomics",
     [](const Expr &x) {
       return std::vector{agg::count(), agg::sum(x), agg::min(x),
                          agg::mean(cast(x & 127, Float32))};
     }},
    {"Winners", "winners",
     [](const Expr &x) {
       return std::vector{agg::where(agg::max(x)), agg::last(x)};
     }},
    {"SeveralWinners", "winners", best<5>},
    {"Associative", "partition", associative},
    {"Fold", "partition", fold}};
INSTANTIATE_TEST_SUITE_P(, GpuRoutes, testing::ValuesIn(kOverBins),
                         testing::PrintToStringParamName());

//===----------------------------------------------------------------------===//
// Limits
//===----------------------------------------------------------------------===//

TEST_F(GpuGrid, LongestShortlistOfRisingValues) {
  // Each element beats all before it, so none can be passed over.
  EXPECT_TRUE(agreesWithReference({iota(Int32, {66'000})}, [](const Arrays &a) {
    return std::vector{reduce(agg::max_n(a[0], kMaxBest))};
  }));
  expectPlanned(" parts");
}

TEST_F(GpuGrid, PartitionKeepsTheOrderAcrossItsBatches) {
  // A batch is 2^22 rows. Few of them are kept, but some on each side.
  constexpr int64_t kRows = 1025, kColumns = 4096;
  Array keys = generate(Int8, {kColumns},
                        [](int64_t i) { return i % 500 < 3 ? i % 500 : -1; });
  EXPECT_TRUE(agreesWithReference(
      {broadcastTo(keys, {kRows, kColumns}), iota(Int32, {kRows, 1})},
      [](const Arrays &arrays) {
        return groupbyAll(arrays[0], associative(arrays[1]), 3);
      }));
}

TEST_F(GpuGrid, BinsOfMoreThanTwoToThe32Rows) {
  if (isGpuSimulated())
    GTEST_SKIP() << "too slow to simulate";
  // Bin 1 has the last row of keys, and bin 0 all the others.
  constexpr int64_t kRows = 65539, kColumns = 65536,
                    kBefore = (kRows - 1) * kColumns;
  Array keys = broadcastTo(
      generate(Int8, {kRows, 1}, [](int64_t row) { return row == kRows - 1; }),
      {kRows, kColumns});
  Array x = iota(Int32, {kColumns});
  auto of = [&](const Aggregate &aggregate) {
    return evaluate(groupby(keys, aggregate, 2, {.dims = {0, 1}}));
  };
  EXPECT_TRUE(holds(of(agg::count()), Int64, {2}, {kBefore, kColumns}));
  EXPECT_TRUE(holds(of(agg::mean(x)), Float64, {2}, {32767.5, 32767.5}));
  EXPECT_TRUE(holds(of(agg::where(agg::last(x))), Int64, {2},
                    {kBefore - 1, kBefore + kColumns - 1}));
  EXPECT_TRUE(holds(of(agg::where(agg::min(x))), Int64, {2}, {0, kBefore}));
  EXPECT_TRUE(allNear(of(agg::var(x)), (0x1p32 - 1) / 12, 1));
}

} // namespace
} // namespace reduc::test
