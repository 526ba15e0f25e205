#include "Gpu.h"

#include <dlfcn.h>

namespace reduc::test {
namespace {

int numScopes = 0;

/// Once the simulator is loaded, it is what reduc finds under the driver's
/// name.
void *loadDriver() {
  static void *const kDriver = [] {
    void *library = dlopen(
        isGpuSimulated() ? "$ORIGIN/../simulator/libcuda.so.1" : "libcuda.so.1",
        RTLD_NOW);
    if (!library)
      throw std::runtime_error(dlerror());
    if (numDevices() == 0)
      throw std::runtime_error("the CUDA driver has no device");
    return library;
  }();
  return kDriver;
}

} // namespace

bool isGpuSimulated() {
  const char *setting = std::getenv("REDUC_TEST_GPU");
  return !setting || std::string_view(setting) != "1";
}

OnGpu::OnGpu() {
  loadDriver();
  ++numScopes;
}
OnGpu::~OnGpu() { --numScopes; }
bool OnGpu::isActive() { return numScopes > 0; }

Array placed(const Array &array) {
  return OnGpu::isActive() ? copyToDevice(array, 0) : array;
}

void *driverFunction(const char *name) {
  void *function = dlsym(loadDriver(), name);
  if (!function)
    throw std::runtime_error(dlerror());
  return function;
}

} // namespace reduc::test
