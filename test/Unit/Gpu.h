// Runs tests on a GPU: the simulated one, or with REDUC_TEST_GPU=1 a real one.
// The suites that need it have names that start with "Gpu".

#pragma once

#include <gtest/gtest.h>
#include <reduc/reduc.h>

namespace reduc::test {

bool isGpuSimulated();

/// While one lives, `placed` copies to the first GPU. Throws if there is none.
class OnGpu {
public:
  OnGpu();
  OnGpu(const OnGpu &) = delete;
  ~OnGpu();

  static bool isActive();
};

/// A host array, or its copy on the GPU. TestSupport.h builds arrays with this.
Array placed(const Array &array);

/// A function of the driver that reduc uses.
void *driverFunction(const char *name);

namespace portable {
/// `OnGpu` comes first, so that it places the arrays of a fixture too.
template <typename Test>
struct TestOnGpu : OnGpu, Test {};

template <typename Fixture, typename Test>
bool registerPortable(const std::string &suite, const char *name,
                      const char *file, int line, bool isLarge) {
  testing::RegisterTest(suite.c_str(), name, nullptr, nullptr, file, line,
                        []() -> Fixture * { return new Test; });
  if (!isLarge || !isGpuSimulated())
    testing::RegisterTest(("Gpu" + suite).c_str(), name, nullptr, nullptr, file,
                          line,
                          []() -> Fixture * { return new TestOnGpu<Test>; });
  return true;
}
} // namespace portable
} // namespace reduc::test

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define REDUC_PORTABLE_TEST(Suite, Name, Fixture, isLarge)                     \
  struct Suite##Name : Fixture {                                               \
    void TestBody() override;                                                  \
  };                                                                           \
  [[maybe_unused]] const bool k##Suite##Name##IsRegistered =                   \
      ::reduc::test::portable::registerPortable<Fixture, Suite##Name>(         \
          #Suite, #Name, __FILE__, __LINE__, isLarge);                         \
  void Suite##Name::TestBody()
// NOLINTEND(bugprone-macro-parentheses)

/// As TEST and TEST_F, and again with its arrays on the GPU, as GpuSuite.Name.
#define PORTABLE_TEST(Suite, Name)                                             \
  REDUC_PORTABLE_TEST(Suite, Name, testing::Test, false)
#define PORTABLE_TEST_F(Fixture, Name)                                         \
  REDUC_PORTABLE_TEST(Fixture, Name, Fixture, false)
/// One that is too slow to simulate, and so has that twin only on a real GPU.
#define LARGE_PORTABLE_TEST(Suite, Name)                                       \
  REDUC_PORTABLE_TEST(Suite, Name, testing::Test, true)
