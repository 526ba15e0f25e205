#include "Runtime/Driver.h"

#include "Support/Format.h"

#include <dlfcn.h>

namespace reduc::cuda {

static Driver load() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw makeError(Error::Kind::Device, "there is no CUDA driver: {}",
                    dlerror());
  auto find = [&](const char *symbol) {
    if (void *address = dlsym(library, symbol))
      return address;
    throw makeError(Error::Kind::Device,
                    "the CUDA driver has no {}; reduc needs that of CUDA 11.2 "
                    "or later",
                    symbol);
  };

  Driver driver{};
#define REDUC_FIND(member, symbol, ...)                                        \
  driver.member = reinterpret_cast<decltype(driver.member)>(find(#symbol));
  REDUC_CUDA_FUNCTIONS(REDUC_FIND)
#undef REDUC_FIND
  driver.check(driver.init(0), "start the CUDA driver");
  return driver;
}

const Driver &Driver::get() {
  static const Driver kLoaded = load();
  return kLoaded;
}

void Driver::check(int status, const char *action) const {
  if (status == kSuccess)
    return;
  const char *why = nullptr;
  errorString(status, &why);
  throw makeError(status == kOutOfMemory ? Error::Kind::Memory
                                         : Error::Kind::Device,
                  "could not {}: {} (CUDA error {})", action,
                  why ? why : "unknown error", status);
}

} // namespace reduc::cuda
