#include "Runtime/Gpu.h"

#include "Support/Format.h"
#include "reduc/Plan/Grid.h"

#include "llvm/ADT/ScopeExit.h"

namespace reduc::runtime {

static cuda::Address addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// Makes the device's context current for as long as it lives. If that fails,
/// so does the next call of the driver.
class Gpu::Current {
public:
  explicit Current(const Gpu &gpu) : driver(gpu.driver) {
    CUctx_st *before = nullptr;
    driver.currentContext(&before);
    isPushed = before != gpu.primary &&
               driver.pushContext(gpu.primary) == cuda::kSuccess;
  }
  Current(const Current &) = delete;
  ~Current() {
    if (CUctx_st *popped = nullptr; isPushed)
      driver.popContext(&popped);
  }

private:
  const cuda::Driver &driver;
  bool isPushed;
};

const Gpu &Gpu::get(int ordinal) {
  struct Slot {
    std::mutex mutex;
    std::atomic<const Gpu *> gpu;
  };
  // Never destroyed, since arrays may be freed at exit.
  static auto &slots = *[] {
    const cuda::Driver &driver = cuda::Driver::get();
    int count = 0;
    driver.check(driver.deviceCount(&count), "count the CUDA devices");
    return new std::vector<Slot>(count);
  }();
  if (ordinal < 0 || ordinal >= std::ssize(slots))
    throw makeError(Error::Kind::Device,
                    "there is no CUDA device {}; this process can see {}",
                    ordinal, slots.size());

  Slot &slot = slots[ordinal];
  if (!slot.gpu)
    if (std::lock_guard lock(slot.mutex); !slot.gpu)
      slot.gpu = new Gpu(ordinal);
  return *slot.gpu;
}

Gpu::Gpu(int ordinal) : driver(cuda::Driver::get()), ordinal(ordinal) {
  auto check = [&](int status) {
    driver.check(status, "open the CUDA device");
  };
  int device = 0, major = 0, minor = 0;
  check(driver.device(&device, ordinal));
  check(driver.deviceAttribute(&major, cuda::kCapabilityMajor, device));
  check(driver.deviceAttribute(&minor, cuda::kCapabilityMinor, device));
  capability = 10 * major + minor;
  check(driver.retainPrimary(&primary, device));
}

/// The default pool gives its memory back at every wait, and mapping it again
/// takes longer than a reduction does.
void Gpu::makePool() const {
  auto check = [&](int status) {
    driver.check(status,
                 "make a stream-ordered memory pool on the CUDA device");
  };
  cuda::PoolProperties properties{.device = ordinal};
  uint64_t keepAll = UINT64_MAX;
  check(driver.createPool(&pool, &properties));
  check(driver.setPoolAttribute(pool, cuda::kReleaseThreshold, &keepAll));
}

std::function<GpuKernel(const std::string &)>
Gpu::load(const std::string &ptx) const {
  Current current(*this);
  std::array<char, 1024> log{};
  int options[] = {cuda::kErrorLog, cuda::kErrorLogBytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes it so.
  void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
  CUmod_st *module = nullptr;
  int status = driver.loadModule(&module, ptx.c_str(), std::size(options),
                                 options, values);
  driver.check(status, fmt::format("load a kernel [{}]", log.data()).c_str());

  return [this, module](const std::string &name) {
    Current current(*this);
    GpuKernel kernel = nullptr;
    driver.check(driver.function(&kernel, module, name.c_str()),
                 "find a kernel");
    return kernel;
  };
}

void Gpu::launch(GpuKernel kernel, int64_t blocks,
                 llvm::ArrayRef<int64_t> frame, void *scratch, int64_t first,
                 int64_t end, Stream stream) const {
  if (blocks == 0)
    return;
  if (blocks > INT32_MAX)
    throw makeError(
        Error::Kind::Value,
        "the call needs {} blocks of threads, but a GPU's limit is {}", blocks,
        INT32_MAX);
  Current current(*this);
  void *parameters[] = {const_cast<int64_t *>(frame.data()),
                        static_cast<void *>(&scratch), &first, &end};
  driver.check(driver.launch(kernel, blocks, 1, 1, plan::kBlockThreads, 1, 1,
                             /*sharedBytes=*/0, stream, parameters, nullptr),
               "launch a kernel");
}

std::shared_ptr<void> Gpu::allocate(size_t bytes,
                                    const Context &context) const {
  auto noMemory = [&] {
    return makeError(Error::Kind::Memory,
                     "could not allocate {} bytes on CUDA device {}", bytes,
                     ordinal);
  };
  size_t some = std::max<size_t>(bytes, 1);
  if (context.allocateOnDevice) {
    std::shared_ptr<void> memory = context.allocateOnDevice(some, ordinal);
    if (!memory)
      throw noMemory();
    if (addressOf(memory.get()) % plan::kWidestLoadBytes != 0)
      throw makeError(
          Error::Kind::Value,
          "allocateOnDevice gave memory that is not aligned to {} bytes",
          plan::kWidestLoadBytes);
    return memory;
  }

  Current current(*this);
  std::call_once(hasPool, [&] { makePool(); });
  cuda::Address address = 0;
  int status = driver.allocate(&address, some, pool, context.stream);
  if (status == cuda::kOutOfMemory)
    throw noMemory();
  driver.check(status, "allocate memory on the CUDA device");
  // Any thread may let go of it, and the legacy stream waits for each one's
  // own.
  bool isPerThread = addressOf(context.stream) == cuda::kStreamPerThread;
  Stream stream = isPerThread ? nullptr : context.stream;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives it so.
  return {reinterpret_cast<void *>(address), [this, stream](void *memory) {
            // This fails once the driver has shut down, with nothing to free.
            Current current(*this);
            driver.free(addressOf(memory), stream);
          }};
}

void Gpu::fill(void *memory, uint8_t byte, size_t bytes, Stream stream) const {
  Current current(*this);
  driver.check(driver.fill(addressOf(memory), byte, bytes, stream),
               "clear memory on the CUDA device");
}

void Gpu::upload(void *to, const void *from, size_t bytes,
                 Stream stream) const {
  Current current(*this);
  driver.check(driver.upload(addressOf(to), from, bytes, stream),
               "copy to the CUDA device");
}

void Gpu::order(Stream earlier, Stream later) const {
  Current current(*this);
  auto check = [&](int status) {
    driver.check(status, "order two CUDA streams");
  };
  CUevent_st *event = nullptr;
  check(driver.createEvent(&event, cuda::kEventWithoutTiming));
  llvm::scope_exit destroy([&] { driver.destroyEvent(event); });
  check(driver.recordEvent(event, earlier));
  check(driver.waitForEvent(later, event, 0));
}

void Gpu::download(void *to, const void *from, size_t bytes,
                   Stream stream) const {
  Current current(*this);
  driver.check(driver.download(to, addressOf(from), bytes, stream),
               "copy from the CUDA device");
  synchronize(stream);
}

void Gpu::synchronize(Stream stream) const {
  Current current(*this);
  driver.check(driver.synchronize(stream), "finish the work of a CUDA stream");
}

void Gpu::synchronizeAll() const {
  Current current(*this);
  driver.check(driver.synchronizeContext(), "finish the work of a CUDA device");
}

} // namespace reduc::runtime
