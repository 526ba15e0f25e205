// Embedding: the caller's threads, allocator and cancellation flag.

#include "TestSupport.h"

#include <filesystem>
#include <latch>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace reduc::test {
namespace {

using enum DType;
using Task = std::function<void(int64_t)>;

void threadEach(int64_t count, const Task &task) {
  std::vector<std::jthread> threads;
  while (count-- > 0)
    threads.emplace_back(task, count);
}

/// Sets the flag once a task has run.
Context cancellingMidway(std::atomic<bool> &cancelled) {
  auto cancelAfterOne = [&](int64_t count, const Task &task) {
    for (int64_t i = 0; i < count; ++i) {
      task(i);
      cancelled = true;
    }
  };
  return {.threads = 4, .parallelFor = cancelAfterOne, .cancelled = &cancelled};
}

/// Large enough to be cut into tasks.
class Contexts : public testing::Test {
protected:
  static constexpr int64_t kCount = 2'000'000;

  testing::AssertionResult sumsUp(const Context &context = {}) const {
    return holdsScalar(sum(ones, {.context = &context}), Int64, kCount);
  }

  Array ones = filled(Int32, {kCount}, 1);
};

TEST_F(Contexts, DefaultThreadCountCanBeSet) {
  int original = numThreads();
  EXPECT_GE(original, 1);
  for (int threads : {1, 5, original}) {
    setNumThreads(threads);
    EXPECT_EQ(numThreads(), threads);
    EXPECT_TRUE(sumsUp());
  }
}

TEST_F(Contexts, ParallelForMayRunTasksOnAnyThreads) {
  int64_t tasks = 0;
  auto counting = [&](int64_t count, const Task &task) {
    tasks += count;
    threadEach(count, task);
  };
  EXPECT_TRUE(sumsUp({.threads = 4, .parallelFor = counting}));
  EXPECT_GT(tasks, 1);
}

TEST_F(Contexts, ParallelForMayItselfCallReduc) {
  int calls = 0;
  auto reentrant = [&](int64_t count, const Task &task) {
    ++calls;
    for (int64_t i = 0; i < count; ++i) {
      task(i);
      EXPECT_TRUE(
          holdsScalar(sum(restride(ones, {kCount}, {0})), Int64, kCount));
    }
  };
  EXPECT_TRUE(sumsUp({.threads = 4, .parallelFor = reentrant}));
  EXPECT_GT(calls, 0);
}

/// An allocator that keeps count.
struct Ledger {
  std::shared_ptr<void> allocate(size_t bytes) {
    total += bytes;
    ++live;
    return {std::malloc(bytes), [this](void *memory) {
              --live;
              std::free(memory);
            }};
  }
  Context context() {
    return {.allocate = [this](size_t bytes) { return allocate(bytes); }};
  }

  std::atomic<size_t> total = 0;
  std::atomic<int> live = 0;
};

TEST_F(Contexts, AllocatorServesResultsAndGetsEverythingBack) {
  Ledger ledger;
  Context context = ledger.context();
  {
    Array result = sum(restride(ones, {kCount / 100, 100}, {400, 4}),
                       {.dims = {0}, .context = &context});
    EXPECT_TRUE(holdsSame(result, filled(Int64, {100}, kCount / 100.0)));
    EXPECT_GE(ledger.total, 800U);
    EXPECT_EQ(ledger.live, 1);
  }
  EXPECT_EQ(ledger.live, 0);
}

TEST_F(Contexts, ScratchMemoryDoesNotGrowWithTheInput) {
  auto bytesFor = [&](int64_t repeats) {
    Ledger ledger;
    Expr x = restride(ones, {repeats, kCount}, {0, 4});
    EXPECT_TRUE(holdsScalar(evaluate(sum(x * 2 + 1), ledger.context()), Int64,
                            3 * repeats * kCount));
    return ledger.total.load();
  };
  EXPECT_LT(bytesFor(1), 64U << 10);
  EXPECT_LT(bytesFor(100), 64U << 10);
}

int countPasses(std::string_view plan) {
  int count = 0;
  for (size_t at = 0; (at = plan.find("over memory", at)) != plan.npos; ++at)
    ++count;
  return count;
}

TEST_F(Contexts, FusedFunctionMakesOnePassAndNoTemporary) {
  auto stats = jit([](const Expr &x, const Expr &w) {
    Expr y = ifelse(x > 0, x * w, 0);
    return std::tuple(mean(y, {.dims = {0}}), sqrt(max(y, {.dims = {0}})));
  });
  const Expr arguments[] = {restride(ones, {kCount / 100, 100}, {400, 4}),
                            filled(Int32, {100}, 9)};
  for (bool fuse : {true, false}) {
    Ledger ledger;
    Context context = ledger.context();
    context.passes.fuse = fuse;
    EXPECT_EQ(countPasses(stats.emit(Program::Text::Plan, arguments, context)),
              fuse ? 1 : 3);
    std::vector<Array> results = stats.run(arguments, context);
    EXPECT_TRUE(holdsSame(results[0], filled(Float64, {100}, 9)));
    EXPECT_TRUE(holdsSame(results[1], filled(Float64, {100}, 3)));
    EXPECT_LT(ledger.total, size_t{kCount} / 10);
  }
}

TEST_F(Contexts, KeepOrderLaysAResultOutAsItsInputIs) {
  Array a = transposed(iota(Int32, {2, 3, 4}));
  Context context{.keepOrder = true};
  Array kept = max(a, {.dims = {1}, .context = &context}),
        rowMajor = max(a, {.dims = {1}});
  EXPECT_EQ(kept.strides(), Strides(4, 16));
  EXPECT_EQ(rowMajor.strides(), Strides(8, 4));
  EXPECT_TRUE(holdsSame(kept, rowMajor));
}

TEST_F(Contexts, FailedAllocationIsAMemoryError) {
  Context context{.allocate = [](size_t) { return nullptr; }};
  EXPECT_TRUE(fails(Error::Kind::Memory, {"bytes"},
                    [&] { sum(ones, {.context = &context}); }));
  EXPECT_TRUE(sumsUp());
}

TEST_F(Contexts, CancelledCallThrows) {
  std::atomic<bool> cancelled = true;
  for (int threads : {1, 3})
    for (const Array &a : {ones, iota(Int32, {3})}) {
      Context context{.threads = threads, .cancelled = &cancelled};
      EXPECT_TRUE(fails(Error::Kind::Cancelled, {},
                        [&] { sum(a, {.context = &context}); }));
    }
  cancelled = false;
  EXPECT_TRUE(sumsUp({.cancelled = &cancelled}));
}

TEST_F(Contexts, CancellingMidwaySkipsTheRemainingTasks) {
  std::atomic<bool> cancelled = false;
  Context context = cancellingMidway(cancelled);
  Array out = filled(Int32, {kCount}, 0);
  EXPECT_TRUE(fails(Error::Kind::Cancelled, {}, [&] {
    max(ones, {.dims = Dims::none(), .out = out, .context = &context});
  }));
  EXPECT_GT(std::count(out.data<int32_t>(), out.data<int32_t>() + kCount, 0),
            0);
}

TEST_F(Contexts, ManyThreadsCallAtOnce) {
  constexpr int kThreads = 8;
  auto scaled = jit([](const Expr &x, const Expr &k) { return sum(x * k); });
  std::latch start(kThreads);
  auto work = [&](int id) {
    start.arrive_and_wait();
    // The threads race to compile the same kernels, and different ones.
    for (int round = 0; round < 12; ++round) {
      int64_t length = int64_t{1} << (round + id) % 12;
      Array a = restride(ones, {length}, {4 * (1 + id % 2)});
      EXPECT_TRUE(holdsScalar(scaled(a, id), Int64, length * id));
      EXPECT_TRUE(
          holdsScalar(mapreduce([&](const Expr &x) { return x + id; }, add, a),
                      Int32, length * (id + 1)));
      EXPECT_TRUE(fails(Error::Kind::Dims, {}, [&] { sum(a, {.dims = {1}}); }));
      EXPECT_TRUE(sumsUp({.threads = 1 + id % 3}));
    }
  };
  std::vector<std::jthread> threads;
  for (int id = 0; id < kThreads; ++id)
    threads.emplace_back(work, id);
}

TEST_F(Contexts, ForkedChildRunsAndCompiles) {
  // The child inherits this pool, but none of its threads.
  ASSERT_TRUE(sumsUp({.threads = 4}));
  pid_t child = fork();
  ASSERT_NE(child, -1);
  if (child == 0) {
    // A deadlock becomes a signal, which fails the test.
    alarm(120);
    auto inChild = [&]() noexcept {
      auto fresh = jit([](const Expr &x) { return sum(x ^ 0x5a5a); });
      return sumsUp({.threads = 4}) &&
             holdsScalar(fresh(ones), Int64, 0x5a5b * kCount);
    };
    _exit(inChild() ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(sumsUp({.threads = 4}));
}

/// Row i has the key i % 1000.
class BinContexts : public Contexts {
protected:
  static constexpr int64_t kKeys = 1000;

  Array countsOf(int64_t bins, const Context &context,
                 int64_t repeats = 1) const {
    Array rows = restride(keys, {repeats * kCount / kKeys, kKeys}, {0, 2});
    return evaluate(groupby(rows, agg::count(), bins), context);
  }

  static testing::AssertionResult areRight(const Array &counts,
                                           int64_t repeats = 1) {
    return holdsSame(counts, generate(Int64, counts.shape(), [&](int64_t bin) {
                       return bin < kKeys ? repeats * kCount / kKeys : 0;
                     }));
  }

  Array keys = iota(Int16, {kKeys});
};

TEST_F(BinContexts, ParallelForRunsCopiesOfATableOrItsOwners) {
  for (int64_t bins : {kKeys, kCount}) {
    Ledger ledger;
    Context context = ledger.context();
    context.threads = 8;
    int64_t widest = 0;
    context.parallelFor = [&](int64_t count, const Task &task) {
      widest = std::max(widest, count);
      threadEach(count, task);
    };
    EXPECT_TRUE(areRight(countsOf(bins, context)));
    EXPECT_GE(widest, 8);
    EXPECT_EQ(ledger.live, 0);
    // Beside the result, there is a small table for each thread, or a large
    // one.
    size_t tables = ledger.total / (bins * sizeof(int64_t)) - 1;
    EXPECT_EQ(tables, bins == kKeys ? 8U : 1U);
  }
}

TEST_F(BinContexts, MemoryDoesNotGrowWithTheRows) {
  auto bytesFor = [&](int64_t repeats) {
    Ledger ledger;
    Context context = ledger.context();
    context.threads = 2;
    EXPECT_TRUE(areRight(countsOf(kKeys, context, repeats), repeats));
    return ledger.total.load();
  };
  EXPECT_EQ(bytesFor(1), bytesFor(10));
}

TEST_F(BinContexts, AnyAllocationMayFail) {
  // The result, and a table for each thread.
  for (int allowed = 0; allowed < 4; ++allowed) {
    Ledger ledger;
    Context context{.threads = 3, .allocate = [&](size_t bytes) {
                      return ledger.live < allowed ? ledger.allocate(bytes)
                                                   : nullptr;
                    }};
    EXPECT_TRUE(fails(Error::Kind::Memory, {"bytes"},
                      [&] { countsOf(kKeys, context); }));
    EXPECT_EQ(ledger.live, 0);
  }
}

TEST_F(BinContexts, CancellingMidwayThrows) {
  std::atomic<bool> cancelled = false;
  EXPECT_TRUE(fails(Error::Kind::Cancelled, {},
                    [&] { countsOf(kKeys, cancellingMidway(cancelled)); }));
}

TEST_F(BinContexts, AccumulatorThatWasCancelledGivesNoWrongAnswer) {
  Accumulator counts([](const Expr &x) {
    return points(x, x, agg::count(), {1, Range{0, 1}}, {1, Range{0, 1}});
  });
  counts.update(ones);
  std::string saved = counts.serialize();
  std::atomic<bool> cancelled = false;
  EXPECT_TRUE(fails(Error::Kind::Cancelled, {}, [&] {
    counts.update({{ones}}, cancellingMidway(cancelled));
  }));
  EXPECT_TRUE(
      fails(Error::Kind::Value, {"cut short"}, [&] { counts.result(); }));
  counts.restore(saved);
  EXPECT_TRUE(holds(counts.result()[0], Int64, {1, 1}, {kCount}));
}

TEST_F(BinContexts, AccumulatorKeepsItsTableInTheCallersMemory) {
  Ledger ledger;
  {
    Accumulator counts(
        [](const Expr &x) { return groupby(x, agg::count(), kKeys); });
    for (int chunk = 0; chunk < 3; ++chunk) {
      counts.update({{ones}}, ledger.context());
      EXPECT_EQ(ledger.live, 1);
    }
  }
  EXPECT_EQ(ledger.live, 0);
}

TEST(ThreadsDeathTest, DoNotMultiplyOverManyCalls) {
  auto countThreads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                         {});
  };
  Array a = filled(Float32, {1 << 19}, 1);
  auto check = [&] {
    Context two{.threads = 2};
    for (int call = 0; call < 5000; ++call)
      sum(a, {.context = &two});
    std::_Exit(countThreads() == 2 ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(ThreadsDeathTest, CanCallWhileTheProcessExits) {
  static const auto kCheck = [] {
    return sum(filled(Int64, {10}, 1)).at<int64_t>() == 10;
  };
  auto run = [] {
    std::atexit([] { std::_Exit(kCheck() ? 0 : 1); });
    std::exit(kCheck() ? 2 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace reduc::test
