// The GPU runtime: places, streams, contexts, memory and the kernel cache.

#include "GuardedMemory.h"

#include <latch>
#include <thread>

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;

/// Calls the driver, as a program that shares it with reduc would.
template <typename... Arguments>
int cuda(const char *name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(driverFunction(name))(
      arguments...);
}

constexpr int kSuccess = 0, kNotReady = 600;

int64_t simulatorCount(const char *what) {
  return reinterpret_cast<int64_t (*)(const char *)>(
      driverFunction("simulatorCount"))(what);
}

/// How far `call` raises one of the simulator's counts.
int64_t countDuring(const char *what, const std::function<void()> &call) {
  int64_t before = simulatorCount(what);
  call();
  return simulatorCount(what) - before;
}

void *currentContext() {
  void *context = nullptr;
  EXPECT_EQ(cuda("cuCtxGetCurrent", &context), kSuccess);
  return context;
}

/// Makes a device's primary context the current one while it lives.
class Entered {
public:
  explicit Entered(int device) {
    void *context = nullptr;
    EXPECT_EQ(cuda("cuDevicePrimaryCtxRetain", &context, device), kSuccess);
    EXPECT_EQ(cuda("cuCtxPushCurrent_v2", context), kSuccess);
  }
  Entered(const Entered &) = delete;
  ~Entered() {
    void *context = nullptr;
    EXPECT_EQ(cuda("cuCtxPopCurrent_v2", &context), kSuccess);
  }
};

/// A stream of the first GPU, which does not wait for the default one.
class OwnStream {
public:
  OwnStream() {
    constexpr unsigned kNonBlocking = 1;
    Entered entered(0);
    EXPECT_EQ(cuda("cuStreamCreate", &context.stream, kNonBlocking), kSuccess);
    // The test's arrays were queued there.
    synchronize(0);
  }
  OwnStream(const OwnStream &) = delete;
  ~OwnStream() {
    synchronize(0, context.stream);
    EXPECT_EQ(cuda("cuStreamDestroy_v2", context.stream), kSuccess);
  }

  Reals read(const Array &array) const {
    return valuesOf(copyToHost(array, context));
  }

  Context context;
};

bool isIdle(Stream stream) {
  Entered entered(0);
  int status = cuda("cuStreamQuery", stream);
  EXPECT_TRUE(status == kSuccess || status == kNotReady) << status;
  return status == kSuccess;
}

class GpuRuntime : OnGpu, public testing::Test {
protected:
  /// Enough to be split, and so to need scratch memory and a merge.
  static constexpr int64_t kCount = 40'000;
  static constexpr Real kTotal = kCount * (kCount - 1) / 2.0;

  /// A call for each way through the runtime that the data cannot make fail.
  std::vector<Expr> unfailing() const {
    Expr x = few;
    auto image = [&](const Aggregate &aggregate) {
      return points(x, x, aggregate, {4, Range{0, 99}}, {2, Range{0, 99}});
    };
    return {sum(Expr(ramp)),
            x - max(x),
            nanargmax(cast(x, Float32), {.fill = -1}),
            reduce(agg::max_n(x, 40)),
            image(agg::count()),
            image(agg::where(agg::first(x))),
            image(agg::var(x))};
  }

  Array ramp = iota(Int32, {kCount}), few = iota(Int32, {100});
};

/// For what only the simulator has: counts, a second GPU and lazy streams.
class GpuSimulated : public GpuRuntime {
protected:
  void SetUp() override {
    if (!isGpuSimulated())
      GTEST_SKIP() << "needs the simulator";
  }
};

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

TEST_F(GpuRuntime, ResultsAndTheirMasksStayOnTheDevice) {
  Array result =
      max(make(Int8, {2, 2}, {1, 2, kMissing, kMissing}), {.dims = {1}});
  EXPECT_EQ(result.device(), 0);
  EXPECT_EQ(result.flags().device(), 0);
  EXPECT_EQ(deviceOf(result.rawData()), 0);
  EXPECT_TRUE(fails(Kind::Value, {}, [&] { result.at<int8_t>({0}); }));
  EXPECT_TRUE(fails(Kind::Value, {}, [&] { result.isMissing({0}); }));

  Array copy = copyToHost(result);
  EXPECT_EQ(copy.device(), std::nullopt);
  EXPECT_EQ(copy.at<int8_t>({0}), 2);
  EXPECT_TRUE(copy.isMissing({1}));
  EXPECT_EQ(copyToHost(copy).rawData(), copy.rawData());
  EXPECT_THROW(deviceOf(copy.rawData()), Error);
}

TEST_F(GpuRuntime, CopiesKeepStridesAlignmentAndEncoding) {
  const Placement placements[] = {
      {Float64, {3, 5}, {-80, 9}, false, 3},
      {Int16, {4, 3}, {0, 2}, true, 1, Encoding::Swapped},
      {Bool, {2, 9}, {-11, 1}, true, 5, Encoding::Packed},
      {Float32, {}, {}},
      {Float32, {0, 3}, {12, 4}}};
  auto misalignment = [](const Array &array) {
    return reinterpret_cast<uintptr_t>(array.rawData()) % 16;
  };
  for (const Placement &placement : placements) {
    SCOPED_TRACE(placement.str());
    Array original = placement.allocate(), there = copyToDevice(original, 0);
    for (const Array &copy : {there, copyToHost(there)}) {
      EXPECT_EQ(copy.strides(), original.strides());
      EXPECT_EQ(copy.encoding(), original.encoding());
      EXPECT_TRUE(std::ranges::equal(valuesOf(copy), valuesOf(original), same));
    }
    EXPECT_TRUE(there.size() == 0 ||
                misalignment(there) == misalignment(original));
  }
}

TEST_F(GpuRuntime, ViewsTheCallersOwnAllocation) {
  const float values[] = {3, -4, 8};
  float *memory = nullptr;
  Entered entered(0);
  ASSERT_EQ(cuda("cuMemAlloc_v2", &memory, sizeof values), kSuccess);
  ASSERT_EQ(cuda("cuMemcpyHtoD_v2", memory, values, sizeof values), kSuccess);
  Array a = view(memory, {3}).onDevice(deviceOf(memory + 2));
  EXPECT_TRUE(holdsScalar(sum(a), Float32, 7));
  EXPECT_TRUE(holds(a.astype(Int8), Int8, {3}, {3, -4, 8}));
  EXPECT_TRUE(holdsScalar(sum(a.nullable()), Float32, 7));
  EXPECT_EQ(cuda("cuMemFree_v2", memory), kSuccess);
}

TEST_F(GpuRuntime, FewElementsMayLieMoreThanTwoToThe32BytesApart) {
  if (isGpuSimulated())
    GTEST_SKIP() << "too large to simulate";
  constexpr int64_t kPitch = (int64_t{1} << 32) + 16;
  int32_t *memory = nullptr;
  Entered entered(0);
  ASSERT_EQ(cuda("cuMemAlloc_v2", &memory, kPitch + 400), kSuccess);
  Array a = view(memory, {2, 100}, {kPitch, 4}).onDevice(0);
  evaluateInto(iota(Int32, {2, 100}), a);
  EXPECT_TRUE(holds(sum(a, {.dims = {1}}), Int64, {2}, {4950, 14950}));
  EXPECT_TRUE(holdsScalar(sum(max(a, {.dims = {0}})), Int64, 14950));
  EXPECT_TRUE(holds(evaluate(groupby(Expr(a) > 149, agg::last(a), 2)), Int32,
                    {2}, {149, 199}));
  EXPECT_EQ(cuda("cuMemFree_v2", memory), kSuccess);
}

TEST_F(GpuRuntime, HostArraysOfOneElementArePassedByValue) {
  int32_t factor = 3;
  Array scalar = view(&factor, {}), repeated = view(&factor, {100}, {0});
  std::vector<Array> results = {sum(few, {.init = scalar}),
                                evaluate(sum(Expr(few) * repeated)),
                                evaluate(max(Expr(few)) * scalar)};
  // None of those need have run yet.
  factor = 0;
  EXPECT_TRUE(holdsScalar(results[0], Int64, 4953));
  EXPECT_TRUE(holdsScalar(results[1], Int64, 14850));
  EXPECT_TRUE(holdsScalar(results[2], Int32, 297));
}

TEST_F(GpuRuntime, HostScalarsMayBeSwappedPackedOrMissing) {
  const uint8_t bytes[] = {1, 2};
  Array swapped = view(bytes, Int16, {}).byteSwapped(),
        set = Array::bits(bytes, 9, {}), clear = Array::bits(bytes, 8, {});
  Expr largest = max(Expr(few));
  EXPECT_TRUE(holdsScalar(evaluate(largest + swapped), Int32, 99 + 0x102));
  EXPECT_TRUE(holdsScalar(evaluate(largest + set - clear), Int32, 100));
  EXPECT_TRUE(
      holdsScalar(evaluate(largest + swapped.withMask(set)), Int32, kMissing));
}

TEST_F(GpuRuntime, ScalarsOnTheDeviceAreReadThere) {
  Array largest = max(few);
  EXPECT_TRUE(holdsScalar(sum(few, {.init = largest}), Int64, 4950 + 99));
  EXPECT_TRUE(holdsScalar(evaluate(Expr(largest) * 2), Int32, 198));
  EXPECT_TRUE(fails(Kind::Value, {"bins"}, [&] {
    jit([](const Expr &keys, const Expr &size) {
      return groupby(keys, agg::count(), size);
    })(few, largest);
  }));
}

TEST_F(GpuRuntime, OtherHostArraysAreRefused) {
  Array host = copyToHost(few), out = copyToHost(filled(Int64, {}, 42)),
        flags = copyToHost(filled(Bool, {100}, 0));
  const std::function<void()> calls[] = {
      [&] { evaluate(Expr(few) + host); }, [&] { sum(few, {.out = out}); },
      [&] { sum(host, {.out = filled(Int64, {}, 0)}); },
      [&] { sum(few.withMask(flags)); },
      [&] { sum(host.withMask(placed(flags))); }};
  for (const auto &call : calls)
    EXPECT_TRUE(fails(Kind::Value, {"host", "device 0"}, call));
  EXPECT_EQ(out.at<int64_t>(), 42);
}

TEST_F(GpuRuntime, OutAloneTakesACallToTheDevice) {
  Array out = filled(Int32, {}, 0);
  evaluateInto(Expr(Array::scalar(int32_t{20})) + 1, out);
  EXPECT_TRUE(holdsScalar(out, Int32, 21));
}

TEST_F(GpuRuntime, RefusesADeviceThatIsNotThere) {
  int absent = numDevices();
  Array host = copyToHost(few);
  std::string name = "device " + std::to_string(absent);
  EXPECT_TRUE(fails(Kind::Device, {name}, [&] { copyToDevice(host, absent); }));
  EXPECT_TRUE(fails(Kind::Device, {name}, [&] { sum(few.onDevice(absent)); }));
  EXPECT_TRUE(fails(Kind::Device, {name}, [&] { synchronize(absent); }));
  EXPECT_THROW(copyToDevice(host, -1), Error);
}

TEST_F(GpuSimulated, EachDeviceRunsItsOwnArrays) {
  Array second = copyToDevice(copyToHost(ramp), 1);
  for (const Array &a : {ramp, second, ramp}) {
    Array total = sum(a);
    EXPECT_EQ(total.device(), a.device());
    EXPECT_EQ(deviceOf(total.rawData()), a.device());
    EXPECT_TRUE(holdsScalar(total, Int64, kTotal));
  }
  EXPECT_TRUE(fails(Kind::Value, {"device 0", "device 1"},
                    [&] { evaluate(Expr(ramp) + second); }));
  EXPECT_TRUE(fails(Kind::Value, {"device 0", "device 1"},
                    [&] { sum(second, {.out = filled(Int64, {}, 0)}); }));
}

TEST_F(GpuRuntime, AccumulatorRefusesItsArrays) {
  Accumulator total([](const Expr &x) { return sum(x); });
  EXPECT_TRUE(fails(Kind::Value, {"ccumulator"}, [&] { total.update(few); }));
  total.update(copyToHost(few));
  EXPECT_TRUE(fails(Kind::Value, {"ccumulator"}, [&] { total.update(few); }));
  EXPECT_EQ(total.result()[0].at<int64_t>(), 4950);
}

TEST_F(GpuRuntime, ProgramsBringTheirTensorConstants) {
  Program program = Program::parse(R"mlir(
    func.func @dot(%a: tensor<?x3xi32>) -> tensor<?xi32> {
      %w = arith.constant dense<[100, 10, 1]> : tensor<3xi32>
      %r = reduc.reduce %a, %w dims [1]
        map(%x: i32, %y: i32) {
          %p = arith.muli %x, %y : i32
          reduc.yield %p : i32
        }
        combine { arith.addi } : tensor<?x3xi32>, tensor<3xi32> -> tensor<?xi32>
      return %r : tensor<?xi32>
    })mlir");
  Array a = iota(Int32, {2, 3});
  for (const Array &argument : {a, copyToHost(a), a})
    EXPECT_EQ(valuesOf(program(argument)[0]), (Reals{12, 345}));
}

TEST(GpuAbsentDeathTest, IsAnErrorOnlyForCallsThatNeedOne) {
  // This style starts the program afresh, and so without the simulator.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto check = [] {
    setenv("CUDA_VISIBLE_DEVICES", "", /*overwrite=*/1);
    Array a = iota(Int32, {3});
    auto total = jit([](const Expr &x) { return sum(x); });
    bool isRight =
        numDevices() == 0 &&
        fails(Kind::Device, {"CUDA"}, [&] { copyToDevice(a, 0); }) &&
        fails(Kind::Device, {"CUDA"}, [&] { total(a.onDevice(0)); }) &&
        fails(Kind::Device, {"CUDA"}, [&] { synchronize(0); }) &&
        total.emit(Program::Text::Ptx, {{a}}).find(".entry") !=
            std::string::npos &&
        holdsScalar(total(a), Int64, 3);
    std::_Exit(isRight ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

//===----------------------------------------------------------------------===//
// Streams and contexts
//===----------------------------------------------------------------------===//

TEST_F(GpuRuntime, CallsInAStreamSeeOneAnothersResults) {
  OwnStream stream;
  Array a = few;
  // Each result is let go of while the call that reads it may still be queued.
  for (int step = 0; step < 20; ++step)
    a = evaluate(Expr(a) + 1, stream.context);
  EXPECT_EQ(stream.read(sum(a, {.context = &stream.context})), Reals{6950});
}

TEST_F(GpuRuntime, OneStreamCanWaitForAnother) {
  OwnStream earlier, later;
  Array total = sum(ramp, {.context = &earlier.context});
  orderStreams(0, earlier.context.stream, later.context.stream);
  EXPECT_EQ(later.read(evaluate(Expr(total) * 2, later.context)),
            Reals{2 * kTotal});
}

TEST_F(GpuSimulated, WorkIsQueuedInTheCallersStreamAndNotWaitedFor) {
  for (const Expr &expr : unfailing()) {
    OwnStream stream;
    std::optional<Array> result;
    EXPECT_EQ(countDuring("synchronizations",
                          [&] { result = evaluate(expr, stream.context); }),
              0);
    EXPECT_FALSE(isIdle(stream.context.stream));
    EXPECT_TRUE(isIdle(nullptr));
    EXPECT_TRUE(std::ranges::equal(stream.read(*result),
                                   valuesOf(evaluate(expr)), same));
  }
}

TEST_F(GpuSimulated, OutIsNotWaitedForEvenIfItOverlaps) {
  Array reversed = restride(few, {100}, {-4}, 99 * 4);
  EXPECT_EQ(countDuring("synchronizations",
                        [&] { evaluateInto(Expr(reversed) + 1, few); }),
            0);
  EXPECT_TRUE(holdsSame(
      few, generate(Int32, {100}, [](int64_t i) { return 100 - i; })));
}

TEST_F(GpuRuntime, ErrorsInTheDataAreThrownByTheCallThatMeetsThem) {
  Array nans = make(Float32, {2, 2}, {1, 2, kNan, kNan});
  auto zoom = jit([](const Expr &x, const Expr &ends) {
    return points(x, x, agg::count(), {2, Range{max(ends), min(ends)}},
                  {2, Range{0, 1}});
  });
  OwnStream stream;
  const Context &context = stream.context;
  EXPECT_TRUE(fails(Kind::Empty, {}, [&] {
    nanargmax(nans, {.dims = {1}, .context = &context});
  }));
  // One for each way to fill a table.
  for (const Aggregate &aggregate :
       {agg::count(), agg::first(few), agg::var(few)})
    EXPECT_TRUE(fails(Kind::Value, {"key 99", "99 bins"},
                      [&] { evaluate(groupby(few, aggregate, 99), context); }));
  EXPECT_TRUE(
      fails(Kind::Value, {"range"}, [&] { zoom.run({{few, few}}, context); }));
  // None of them lingers.
  EXPECT_EQ(stream.read(nanargmax(nans, {.context = &context})), Reals{1});
}

TEST_F(GpuRuntime, CancelledCallThrows) {
  std::atomic<bool> cancelled = true;
  EXPECT_TRUE(fails(Kind::Cancelled, {}, [&] {
    evaluate(sum(Expr(ramp)), {.cancelled = &cancelled});
  }));
}

TEST_F(GpuRuntime, LeavesTheCurrentContextAsItWas) {
  auto check = [&] {
    void *before = currentContext();
    EXPECT_TRUE(holdsScalar(sum(placed(copyToHost(ramp))), Int64, kTotal));
    EXPECT_EQ(deviceOf(few.rawData()), 0);
    EXPECT_THROW(evaluate(groupby(few, agg::count(), 1)), Error);
    orderStreams(0, nullptr, nullptr);
    synchronize(0);
    EXPECT_EQ(currentContext(), before);
  };
  std::jthread([&] {
    EXPECT_EQ(currentContext(), nullptr);
    check();
    for (int device : {0, numDevices() - 1}) {
      Entered entered(device);
      check();
    }
  }).join();
}

TEST_F(GpuRuntime, ManyThreadsCallAtOnce) {
  constexpr int kThreads = 4;
  auto scaled = jit([](const Expr &x, const Expr &k) { return sum(x * k); });
  std::latch start(kThreads);
  auto work = [&](int id) {
    OwnStream stream;
    start.arrive_and_wait();
    // The threads race to compile and to load the same kernels.
    for (int round = 0; round < 6; ++round) {
      bool isLong = (round + id) % 3 == 0;
      Array total = scaled.run({{isLong ? ramp : few, id}}, stream.context)[0];
      EXPECT_EQ(stream.read(total), Reals{id * (isLong ? kTotal : 4950)});
    }
  };
  std::vector<std::jthread> threads;
  for (int id = 0; id < kThreads; ++id)
    threads.emplace_back(work, id);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// An allocator that keeps count, and fails once it has served `allowed`.
struct Ledger {
  std::shared_ptr<void> allocate(size_t bytes, int device) {
    if (served == allowed)
      return nullptr;
    ++served;
    ++live;
    Array memory = copyToDevice(Array::empty(UInt8, {bytes}), device);
    return {memory.rawData(), [this, memory](void *) { --live; }};
  }
  Context context() {
    return {.allocateOnDevice = std::bind_front(&Ledger::allocate, this)};
  }

  int allowed = -1, served = 0, live = 0;
};

TEST_F(GpuRuntime, AllocatorServesEverythingAndMayFailAtAnyPoint) {
  for (const Expr &expr : unfailing()) {
    Ledger ledger;
    {
      Array result = evaluate(expr, ledger.context());
      EXPECT_TRUE(holdsSame(result, evaluate(expr)));
      EXPECT_EQ(ledger.live, result.nulls() == Nulls::None ? 1 : 2);
    }
    EXPECT_EQ(ledger.live, 0);
    for (int allowed = 0; allowed < ledger.served; ++allowed) {
      Ledger failing{allowed};
      EXPECT_TRUE(fails(Kind::Memory, {"bytes"},
                        [&] { evaluate(expr, failing.context()); }));
      EXPECT_EQ(failing.live, 0);
    }
  }
}

TEST_F(GpuRuntime, AllocatorMustAlignItsMemory) {
  Context context{.allocateOnDevice = [&](size_t, int) {
    return std::shared_ptr<void>(ramp.data<int32_t>() + 1, [](void *) {});
  }};
  EXPECT_TRUE(fails(Kind::Value, {"aligned"},
                    [&] { sum(few, {.context = &context}); }));
}

TEST_F(GpuRuntime, RunningOutOfMemoryIsAnErrorThatPasses) {
  // The result would take 4 TiB.
  Array wide = restride(few, {int64_t{1} << 40}, {0});
  EXPECT_TRUE(
      fails(Kind::Memory, {"bytes"}, [&] { evaluate(Expr(wide) + 1); }));
  EXPECT_TRUE(fails(Kind::Memory, {}, [&] {
    evaluate(groupby(few, agg::count(), int64_t{1} << 40));
  }));
  EXPECT_TRUE(holdsScalar(sum(ramp), Int64, kTotal));
}

TEST_F(GpuSimulated, NoCallLeaksEvenIfItThrows) {
  auto callEach = [&] {
    for (const Expr &expr : unfailing())
      evaluate(expr);
    EXPECT_THROW(evaluate(groupby(few, agg::var(few), 1)), Error);
    evaluateInto(restride(few, {100}, {-4}, 99 * 4), few);
    synchronize(0);
  };
  synchronize(0);
  EXPECT_EQ(countDuring("liveBytes", callEach), 0);
}

//===----------------------------------------------------------------------===//
// Compilation
//===----------------------------------------------------------------------===//

/// A sum that no other test can have compiled.
auto freshSum() {
  static int unique = 2'000'000;
  return jit([never = ++unique](const Expr &x) {
    return sum(ifelse(x == never, 0, x), {.dims = {-1}});
  });
}

TEST_F(GpuRuntime, AThousandShapesShareAFewKernels) {
  auto total = freshSum();
  Array ones = filled(Int32, {kCount}, 1);
  int64_t before = cacheInfo().compilations;
  for (int64_t i = 0; i < 1000; ++i) {
    // The moduli are coprime, so no shape repeats.
    int64_t rows = 1 + i % 7, columns = 1 + i * 11 % 397;
    ASSERT_TRUE(holds(total(restride(ones, {rows, columns}, {4 * columns, 4})),
                      Int64, {rows}, Reals(rows, columns)));
  }
  EXPECT_LE(cacheInfo().compilations - before, 48);
}

TEST_F(GpuSimulated, ProgramCompilesAheadAndLoadsOnce) {
  Program program = freshSum().program({{few}});
  int64_t before = cacheInfo().compilations;
  EXPECT_EQ(countDuring("launches", [&] { program.compile({{few}}); }), 0);
  EXPECT_TRUE(holdsScalar(program(few)[0], Int64, 4950));
  EXPECT_EQ(countDuring("modules", [&] { program(few); }), 0);
  EXPECT_EQ(cacheInfo().compilations, before + 1);
}

} // namespace
} // namespace reduc::test
