// The answer does not depend on the plan. Random calls run on the tuned path
// or the GPU, and on the scalar reference, which must agree with each other
// and, for the library's reducers, with plain loops.
//
// REDUC_TEST_SEED picks other cases. REDUC_TEST_CASES sets how many the tests
// of a suite run between them; each runs at least one.

#include "RandomCase.h"

#include <csignal>
#include <sstream>
#include <unistd.h>

namespace reduc::test {
namespace {

constexpr uint64_t kDefaultSeed = 1;
constexpr uint64_t kDefaultCases = 520;
constexpr uint64_t kDefaultSimulatedCases = 140;

/// One bug tends to fail many cases, and the first few say all there is to say.
constexpr int kMostFailures = 10;

/// Each prefix of the loop passes, and each pass off alone.
constexpr Passes kPartialPipelines[] = {
    {.split = false, .vectorize = false, .peelInit = false},
    {.vectorize = false, .peelInit = false},
    {.orderLoops = false},
    {.split = false},
    {.vectorize = false},
    {.peelInit = false},
    {.fuse = false},
    {.unswitch = false}};
constexpr Passes kUnfused[] = {{.fuse = false}};

/// Prints a text if the process crashes, as touching a guard page makes it.
class CrashNote {
public:
  explicit CrashNote(const std::string &note) {
    text = note;
    struct sigaction action = {};
    action.sa_handler = report;
    for (size_t i = 0; i < kSignals.size(); ++i)
      sigaction(kSignals[i], &action, &previous[i]);
  }
  CrashNote(const CrashNote &) = delete;
  ~CrashNote() { restore(); }

private:
  static void restore() {
    for (size_t i = 0; i < kSignals.size(); ++i)
      sigaction(kSignals[i], &previous[i], nullptr);
  }

  /// On return the signal comes again, and goes to the previous handler.
  static void report(int) {
    restore();
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
  }

  static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL,
                                       SIGABRT};
  static inline std::array<struct sigaction, kSignals.size()> previous;
  static inline std::string text;
};

std::string describe(const Context &context) {
  const Passes &passes = context.passes;
  return std::string("passes {") + (passes.orderLoops ? " orderLoops" : "") +
         (passes.split ? " split" : "") +
         (passes.vectorize ? " vectorize" : "") +
         (passes.peelInit ? " peelInit" : "") + (passes.fuse ? " fuse" : "") +
         (passes.unswitch ? " unswitch" : "") + " }, " +
         std::to_string(context.threads) + " threads" +
         (context.parallelFor ? ", tasks in reverse" : "");
}

/// Puts results and scratch memory against a guard page too.
std::shared_ptr<void> allocateLikeMalloc(size_t bytes) {
  constexpr size_t kAlignment = alignof(std::max_align_t);
  return allocateGuarded((bytes + kAlignment - 1) / kAlignment * kAlignment,
                         /*flushWithEnd=*/true);
}

/// Shows a kernel that counts on what fresh memory holds.
std::shared_ptr<void> allocatePoisonOnDevice(size_t bytes, int device) {
  auto copy = std::make_shared<Array>(copyToDevice(
      Placement{DType::UInt8, {bytes}, {1}, /*flushWithEnd=*/false}.allocate(),
      device));
  return {copy, copy->rawData()};
}

void runInReverse(int64_t count, const std::function<void(int64_t)> &task) {
  while (count-- > 0)
    task(count);
}

bool isRowMajor(const Array &array) {
  int64_t stride = sizeOf(array.dtype());
  for (int dim = array.rank(); dim-- > 0; stride *= array.shape()[dim])
    if (array.shape()[dim] > 1 && array.strides()[dim] != stride)
      return array.size() == 0;
  return true;
}

/// Checks one case, and throws a `Mismatch` at the first fault.
class Checker {
public:
  struct Mismatch {
    std::string message;
  };

  /// `onGpu`, if given, is the same case, and is what is put to the test.
  Checker(const RandomCase &drawn, const std::optional<RandomCase> &onGpu,
          std::string header)
      : drawn(drawn), onGpu(onGpu), header(std::move(header)) {}

  void check(std::span<const Passes> partialPipelines) {
    for (const RandomCall &call : drawn.calls) {
      uint32_t dims = drawn.reducedDims << (drawn.isBinned ? 1 : 0);
      predictions.push_back(call.query ? predict(*call.query, dims)
                                       : std::nullopt);
      mustThrow |= call.query ? !predictions.back()
                              : !drawn.isBinned && reducesNothing() &&
                                    !call.options.init;
    }
    reference = run({.passes = Passes::none()});
    checkValues(reference);
    auto checkPipeline = onGpu ? &Checker::checkGpu : &Checker::checkCpu;
    (this->*checkPipeline)({});
    for (Passes passes : partialPipelines)
      (this->*checkPipeline)(passes);
  }

private:
  void require(bool condition, const std::string &message) const {
    if (!condition)
      throw Mismatch{header + "  with " + running + ": " + message};
  }

  bool reducesNothing() const {
    for (size_t dim = 0; dim < drawn.space.size(); ++dim)
      if (drawn.reducedDims >> dim & 1 && drawn.space[dim] == 0)
        return true;
    return false;
  }

  std::vector<Array> run(Context context) {
    context.allocate = allocateLikeMalloc;
    running = describe(context);
    return attempt([&] { return drawn.run(context); });
  }

  std::vector<Array> runOnGpu(const Context &context) {
    running = std::string("the GPU") +
              (context.passes.fuse ? "" : ", unfused") +
              (context.allocateOnDevice ? ", in poisoned memory" : "");
    return attempt([&] {
      OnGpu scope;
      std::vector<Array> results = onGpu->run(context);
      for (Array &result : results) {
        require(result.device() == 0, "a result is not on the GPU");
        result = copyToHost(result);
      }
      return results;
    });
  }

  /// Gives no results if the call threw as it should.
  std::vector<Array> attempt(const std::function<std::vector<Array>()> &call) {
    CrashNote note(header + "  crashed with " + running + "\n");
    try {
      std::vector<Array> results = call();
      require(!mustThrow, "an empty reduction did not throw");
      for (size_t i = 0; i < drawn.calls.size(); ++i)
        checkForm(results.at(i), drawn.calls[i]);
      return results;
    } catch (const Error &error) {
      require(mustThrow && error.kind() == Error::Kind::Empty,
              std::string("threw: ") + error.what());
      return {};
    }
  }

  void checkForm(const Array &result, const RandomCall &call) const {
    require(result.dtype() == call.resultType &&
                result.shape() == call.resultShape,
            "a result is " + std::string(nameOf(result.dtype())) +
                result.shape().str());
    require(gapsAreUntouched(result), "wrote between the elements of out");
    require(drawn.out || drawn.keepOrder || isRowMajor(result),
            "a result has strides " + result.strides().str());
  }

  void checkValues(const std::vector<Array> &results) const {
    for (size_t i = 0; i < results.size(); ++i) {
      std::string which = "of result " + std::to_string(i) + ", ";
      const std::optional<Query> &query = drawn.calls[i].query;
      if (!query || !isRounded(query->kind, query->x->dtype())) {
        testing::AssertionResult agrees = holdsSame(results[i], reference[i]);
        require(agrees, which + agrees.message() + " as the reference gives");
      }
      if (query)
        checkPrediction(valuesOf(results[i]), *predictions[i], which);
    }
  }

  void checkPrediction(const Reals &values,
                       const std::vector<Interval> &allowed,
                       const std::string &which) const {
    for (size_t i = 0; i < values.size(); ++i)
      if (!allowed[i].contains(values[i]))
        require(false, which + "element " + std::to_string(i) + " is " +
                           toString(values[i]) + ", but a plain loop allows " +
                           toString(allowed[i].low) + " to " +
                           toString(allowed[i].high));
  }

  void checkCpu(Passes passes) {
    std::vector<Array> serial = run({.threads = 1, .passes = passes});
    checkValues(serial);
    for (const Context &context :
         {Context{.threads = 2, .passes = passes},
          Context{.threads = 7, .passes = passes},
          Context{.threads = 3, .parallelFor = runInReverse, .passes = passes}})
      checkRepeat(run(context), serial);
  }

  void checkGpu(Passes passes) {
    std::vector<Array> first = runOnGpu({.passes = passes});
    checkValues(first);
    checkRepeat(runOnGpu({.passes = passes,
                          .allocateOnDevice = allocatePoisonOnDevice}),
                first);
  }

  void checkRepeat(const std::vector<Array> &results,
                   const std::vector<Array> &first) const {
    // How bins round may depend on the threads.
    if (drawn.isBinned)
      checkValues(results);
    else
      require(std::ranges::equal(results, first, {}, bytesOf, bytesOf),
              "the bits differ from the first run's");
  }

  const RandomCase &drawn;
  const std::optional<RandomCase> &onGpu;
  std::string header;
  std::string running;
  /// One for each call, which has a value if the call is to the library.
  std::vector<std::optional<std::vector<Interval>>> predictions;
  bool mustThrow = false;
  std::vector<Array> reference;
};

std::string commandToRepeat(const testing::TestInfo &test, uint64_t seed) {
  std::ostringstream command;
  for (const char *name :
       {"REDUC_CPU", "REDUC_GPU", "REDUC_SIMULATOR_SM", "REDUC_TEST_GPU"})
    if (const char *value = std::getenv(name))
      command << name << '=' << value << ' ';
  command << "REDUC_TEST_SEED=" << seed
          << " REDUC_TEST_CASES=1 reduc-unit-tests --gtest_filter="
          << test.test_suite_name() << '.' << test.name() << '\n';
  return command.str();
}

/// Runs this test's share of the cases, which is given in thousandths.
void runCases(Over over, Scale scale, uint64_t share,
              std::span<const Passes> partialPipelines = {}) {
  const testing::TestInfo &test =
      *testing::UnitTest::GetInstance()->current_test_info();
  std::string suite = test.test_suite_name();
  bool usesGpu = suite.starts_with("Gpu");
  uint64_t total = setting("REDUC_TEST_CASES", usesGpu && isGpuSimulated()
                                                   ? kDefaultSimulatedCases
                                                   : kDefaultCases);
  uint64_t count = std::max<uint64_t>(total * share / 1000, 1);
  // Each seed leads to the next, so any case can be made the first.
  uint64_t seed = setting("REDUC_TEST_SEED", kDefaultSeed);
  uint64_t salt = 2 * static_cast<uint64_t>(scale) + partialPipelines.empty();
  for (int failures = 0; count > 0 && failures < kMostFailures;
       --count, seed = Random(seed).next()) {
    RandomCase drawn(seed ^ salt << 56, scale, over);
    std::optional<RandomCase> onGpu;
    if (usesGpu) {
      OnGpu scope;
      onGpu.emplace(seed ^ salt << 56, scale, over);
    }
    try {
      Checker(drawn, onGpu, commandToRepeat(test, seed) + drawn.description)
          .check(partialPipelines);
    } catch (const Checker::Mismatch &mismatch) {
      ADD_FAILURE() << mismatch.message;
      ++failures;
    }
  }
}

TEST(Differential, SmallArrays) { runCases(Over::Dims, Scale::Small, 383); }
TEST(Differential, BlocksAndStrips) {
  runCases(Over::Dims, Scale::Blocks, 332);
}
TEST(Differential, TasksAndMerges) { runCases(Over::Dims, Scale::Tasks, 96); }
TEST(Differential, ThreadedMerges) { runCases(Over::Dims, Scale::Huge, 4); }

TEST(Differential, SmallArraysWithPassesOff) {
  runCases(Over::Dims, Scale::Small, 24, kPartialPipelines);
}
TEST(Differential, BlocksAndStripsWithPassesOff) {
  runCases(Over::Dims, Scale::Blocks, 24, kPartialPipelines);
}
TEST(Differential, TasksAndMergesWithPassesOff) {
  runCases(Over::Dims, Scale::Tasks, 11, kPartialPipelines);
}

TEST(Differential, BinsOfFewRows) { runCases(Over::Bins, Scale::Small, 48); }
TEST(Differential, BinsInBlocks) { runCases(Over::Bins, Scale::Blocks, 54); }
TEST(Differential, BinsOnThreads) { runCases(Over::Bins, Scale::Tasks, 20); }
TEST(Differential, BinsWithPassesOff) {
  runCases(Over::Bins, Scale::Blocks, 4, kPartialPipelines);
}

TEST(GpuDifferential, SmallArrays) { runCases(Over::Dims, Scale::Small, 150); }
TEST(GpuDifferential, Teams) { runCases(Over::Dims, Scale::Teams, 300); }
TEST(GpuDifferential, Elementwise) {
  runCases(Over::Elements, Scale::Teams, 80);
}
TEST(GpuDifferential, PartsAndMerges) {
  runCases(Over::Dims, Scale::Parts, 150);
}
TEST(GpuDifferential, Unfused) {
  runCases(Over::Dims, Scale::Teams, 20, kUnfused);
}
TEST(GpuDifferential, BinsOfFewRows) { runCases(Over::Bins, Scale::Small, 90); }
TEST(GpuDifferential, BinsInBlocks) { runCases(Over::Bins, Scale::Teams, 160); }
TEST(GpuDifferential, BinsOfManyRows) {
  runCases(Over::Bins, Scale::Parts, 50);
}

TEST(GpuDifferential, LargeArrays) {
  if (isGpuSimulated())
    GTEST_SKIP() << "too slow to simulate";
  runCases(Over::Dims, Scale::Blocks, 200);
  runCases(Over::Dims, Scale::Tasks, 100);
  runCases(Over::Dims, Scale::Huge, 6);
  runCases(Over::Bins, Scale::Tasks, 60);
}

} // namespace
} // namespace reduc::test
