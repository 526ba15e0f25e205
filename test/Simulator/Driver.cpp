// The part of the CUDA driver API that reduc and its tests call. Where a real
// driver may forgive a mistake, such as a stream of another device, this one
// does not. cuInit reads these variables:
//
//   REDUC_SIMULATOR_SM     the compute capability, by default 90
//   REDUC_SIMULATOR_BYTES  the memory of each device, by default 1 GiB
//   REDUC_SIMULATOR_SEED   picks other schedules and poison, by default 0
//   CUDA_VISIBLE_DEVICES   if it is empty, there are no devices

#include "Grid.h"
#include "Streams.h"

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

using namespace simulator;
using enum Status;

namespace {

constexpr int kNumDevices = 2;

// The constants of cuda.h.
constexpr int kCapabilityMajor = 75, kCapabilityMinor = 76;
constexpr int kErrorLogBuffer = 5, kErrorLogBufferSize = 6;
constexpr int kPointerDeviceOrdinal = 9;
constexpr int kPoolReleaseThreshold = 4;
constexpr int kAllocationPinned = 1, kLocationDevice = 1;
constexpr unsigned kStreamNonBlocking = 1;
constexpr uintptr_t kStreamLegacy = 1, kStreamPerThread = 2;

/// `CUmemPoolProps`.
struct PoolProperties {
  int allocationType, handleTypes, locationType, device;
  std::array<uint8_t, 72> rest;
};

uint64_t setting(const char *name, uint64_t otherwise) {
  const char *text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

/// Also stands for its primary context, the only kind there is.
struct Device {
  int ordinal;
  Memory memory{ordinal};
  std::shared_ptr<Stream> legacyStream = nullptr;
  bool retained = false;
  /// The first since the host last waited.
  std::optional<Fault> fault = std::nullopt;
};

struct Function {
  int device;
  Kernel kernel;
};
struct Module {
  int device;
  std::map<std::string, uintptr_t> functions = {};
};
struct Event {
  int device;
  Mark mark = {};
};
struct Pool {
  int device;
};

/// No two objects ever get the same handle, whatever their types.
uintptr_t lastHandle = 0x1000;

/// The objects of one type that the host may name.
template <typename T>
class Handles {
public:
  uintptr_t add(std::shared_ptr<T> object) {
    objects[lastHandle += 16] = std::move(object);
    return lastHandle;
  }
  uintptr_t add(T object) {
    return add(std::make_shared<T>(std::move(object)));
  }

  const std::shared_ptr<T> &at(uintptr_t handle) const {
    require(objects.contains(handle), InvalidHandle, "invalid handle {:#x}",
            handle);
    return objects.at(handle);
  }

  const std::shared_ptr<T> &on(const Device &device, uintptr_t handle) const {
    require(at(handle)->device == device.ordinal, InvalidHandle,
            "a handle of device {} is used on device {}", at(handle)->device,
            device.ordinal);
    return at(handle);
  }

  void remove(uintptr_t handle) {
    at(handle);
    objects.erase(handle);
  }

private:
  std::map<uintptr_t, std::shared_ptr<T>> objects;
};

struct Driver {
  std::mutex mutex;
  bool initialized = false;
  int sm = 0;
  uint64_t capacity = 0;
  std::mt19937 seeds;
  std::array<Device, kNumDevices> devices{{{0}, {1}}};
  Streams queues;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Pool> pools;
  std::map<std::string_view, int64_t> counts = {{"launches", 0},
                                                {"synchronizations", 0},
                                                {"modules", 0},
                                                {"liveBytes", 0}};
};

// The driver and its threads are never destroyed, since arrays are freed during
// exit too.
Driver &driver = *new Driver;

struct HostThread {
  std::vector<Device *> contexts;
  std::array<std::shared_ptr<Stream>, kNumDevices> streams;
  Fault lastFault;
};

HostThread &thisThread() {
  static auto &all = *new std::deque<HostThread>;
  thread_local HostThread *own = &all.emplace_back();
  return *own;
}

Device &deviceAt(int ordinal) {
  require(ordinal >= 0 && ordinal < kNumDevices, InvalidDevice,
          "invalid device ordinal");
  return driver.devices[ordinal];
}

Device *checkedContext(Device *context) {
  require(std::ranges::any_of(driver.devices,
                              [&](const Device &device) {
                                return &device == context && device.retained;
                              }),
          InvalidContext, "invalid device context");
  return context;
}

Device *currentContext() {
  return thisThread().contexts.empty() ? nullptr : thisThread().contexts.back();
}

/// Runs an entry point. A body that takes a device needs a current context.
template <typename Body>
Status enter(Body body) {
  std::lock_guard lock(driver.mutex);
  try {
    require(driver.initialized, NotInitialized, "cuInit has not been called");
    if constexpr (std::invocable<Body>)
      body();
    else
      body(*checkedContext(currentContext()));
    return Success;
  } catch (const Fault &fault) {
    return (thisThread().lastFault = fault).status;
  }
}

const std::shared_ptr<Stream> &streamOf(Device &device, uintptr_t handle) {
  if (handle > kStreamPerThread)
    return driver.streams.on(device, handle);
  bool legacy = handle <= kStreamLegacy;
  std::shared_ptr<Stream> &stream =
      legacy ? device.legacyStream : thisThread().streams[device.ordinal];
  if (!stream)
    stream = driver.queues.create(
        device.ordinal, legacy ? Stream::Kind::Legacy : Stream::Kind::Blocking);
  return stream;
}

/// Queues work whose fault the host learns of when it next waits.
void defer(Device &device, uintptr_t stream, auto work) {
  auto guarded = [&device, work = std::move(work)]() mutable {
    try {
      work();
    } catch (const Fault &fault) {
      fmt::print(stderr, "simulator: {}\n", fault.message);
      device.fault = device.fault.value_or(fault);
    }
  };
  driver.queues.enqueue(streamOf(device, stream),
                        {std::move(guarded), /*eager=*/false});
}

void endWait(Device &device) {
  ++driver.counts["synchronizations"];
  if (std::optional<Fault> fault = std::exchange(device.fault, std::nullopt))
    throw Fault(*fault);
}

void wait(Device &device, uintptr_t stream) {
  driver.queues.reach(driver.queues.enqueue(streamOf(device, stream)));
  endWait(device);
}

Allocation &reserve(Device &device, uint64_t size) {
  require(size > 0, InvalidValue, "an allocation of no bytes");
  auto fits = [&] {
    return size <= driver.capacity - device.memory.reservedBytes();
  };
  if (!fits())
    driver.queues.finish(device.ordinal);
  require(fits(), OutOfMemory, "out of memory");
  driver.counts["liveBytes"] += size;
  return device.memory.reserve(size);
}

void fillWithPoison(Allocation &allocation) {
  allocation.bytes.assign(allocation.size, poison(driver.seeds()));
}

/// The allocation that the host knows to hold these bytes.
Allocation &owned(Device &device, uint64_t address, uint64_t size) {
  Allocation *allocation = device.memory.find(address, size);
  require(allocation && !allocation->released, InvalidValue,
          "no allocation of device {} holds {} bytes at {:#x}", device.ordinal,
          size, address);
  return *allocation;
}

Device &ownerOf(uint64_t address) {
  return driver.devices[driver.devices[1].memory.find(address, 1) ? 1 : 0];
}

Allocation &release(Device &device, uint64_t address) {
  Allocation &allocation = owned(device, address, 1);
  require(allocation.address == address, InvalidValue,
          "{:#x} is not the start of its allocation", address);
  allocation.released = true;
  driver.counts["liveBytes"] -= allocation.size;
  return allocation;
}

/// Queues `use(bytes)`. The range must be valid both now and when that runs.
void transfer(Device &device, uintptr_t stream, uint64_t address, size_t size,
              auto use) {
  if (size == 0)
    return;
  owned(device, address, size);
  defer(device, stream, [&device, address, size, use = std::move(use)] {
    Allocation *allocation = device.memory.findLive(address, size);
    require(allocation, IllegalAddress,
            "a copy or fill at {:#x} finds it freed or not yet allocated",
            address);
    use(&allocation->bytes[address - allocation->address]);
  });
}

void upload(Device &device, uintptr_t stream, uint64_t to, const uint8_t *from,
            size_t size) {
  transfer(device, stream, to, size,
           [staged = std::vector(from, from + size)](uint8_t *bytes) {
             std::ranges::copy(staged, bytes);
           });
}

std::vector<uint8_t> packParams(const Kernel &kernel, void **params) {
  std::vector<uint8_t> bytes(kernel.paramBytes);
  for (const Variable &variable : kernel.variables)
    if (variable.space == Space::Param) {
      require(params, InvalidValue, "{} needs parameters", kernel.name);
      std::memcpy(&bytes[variable.offset], *params++, variable.size);
    }
  return bytes;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

/// Not part of CUDA: one of `Driver::counts`, or -1.
int64_t simulatorCount(const char *what) {
  std::lock_guard lock(driver.mutex);
  return driver.counts.contains(what) ? driver.counts[what] : -1;
}

Status cuInit(unsigned flags) {
  std::lock_guard lock(driver.mutex);
  if (flags != 0)
    return InvalidValue;
  if (const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
      visible && !*visible && !driver.initialized)
    return NoDevice;
  if (!std::exchange(driver.initialized, true)) {
    driver.sm = setting("REDUC_SIMULATOR_SM", 90);
    driver.capacity = setting("REDUC_SIMULATOR_BYTES", 1 << 30);
    driver.seeds.seed(setting("REDUC_SIMULATOR_SEED", 0));
  }
  return Success;
}

/// The text lasts until the thread's next failure.
Status cuGetErrorString(Status status, const char **text) {
  std::lock_guard lock(driver.mutex);
  const Fault &last = thisThread().lastFault;
  *text = status == Success       ? "no error"
          : status == NoDevice    ? "no CUDA-capable device is detected"
          : status == last.status ? last.message.c_str()
                                  : "an earlier error";
  return Success;
}

// Devices and contexts.

Status cuDeviceGetCount(int *count) {
  return enter([&] { *count = kNumDevices; });
}

Status cuDeviceGet(int *device, int ordinal) {
  return enter([&] { *device = deviceAt(ordinal).ordinal; });
}

Status cuDeviceGetAttribute(int *value, int attribute, int device) {
  return enter([&] {
    deviceAt(device);
    require(attribute == kCapabilityMajor || attribute == kCapabilityMinor,
            InvalidValue, "unknown device attribute {}", attribute);
    *value = attribute == kCapabilityMajor ? driver.sm / 10 : driver.sm % 10;
  });
}

Status cuDevicePrimaryCtxRetain(Device **context, int device) {
  return enter([&] {
    *context = &deviceAt(device);
    (*context)->retained = true;
  });
}

Status cuCtxGetCurrent(Device **context) {
  return enter([&] { *context = currentContext(); });
}

Status cuCtxPushCurrent_v2(Device *context) {
  return enter(
      [&] { thisThread().contexts.push_back(checkedContext(context)); });
}

Status cuCtxPopCurrent_v2(Device **context) {
  return enter([&](Device &device) {
    thisThread().contexts.pop_back();
    if (context)
      *context = &device;
  });
}

Status cuCtxSetCurrent(Device *context) {
  return enter([&] {
    if (context)
      checkedContext(context);
    if (currentContext())
      thisThread().contexts.pop_back();
    if (context)
      thisThread().contexts.push_back(context);
  });
}

Status cuCtxSynchronize() {
  return enter([](Device &device) {
    driver.queues.finish(device.ordinal);
    endWait(device);
  });
}

// Kernels.

Status cuModuleLoadDataEx(uintptr_t *handle, const char *ptx,
                          unsigned numOptions, const int *options,
                          void **values) {
  return enter([&](Device &device) {
    char *log = nullptr;
    unsigned logSize = 0;
    for (unsigned i = 0; i < numOptions; ++i) {
      if (options[i] == kErrorLogBuffer)
        log = static_cast<char *>(values[i]);
      else if (options[i] == kErrorLogBufferSize)
        logSize = reinterpret_cast<uintptr_t>(values[i]);
      else
        fail(InvalidValue, "unknown JIT option {}", options[i]);
    }
    Module module{device.ordinal};
    try {
      for (Kernel &kernel : parsePtx(ptx, driver.sm)) {
        uintptr_t &function = module.functions[kernel.name];
        function = driver.functions.add({device.ordinal, std::move(kernel)});
      }
    } catch (const Fault &fault) {
      if (log)
        std::snprintf(log, logSize, "%s", fault.message.c_str());
      throw;
    }
    *handle = driver.modules.add(std::move(module));
    ++driver.counts["modules"];
  });
}

Status cuModuleGetFunction(uintptr_t *function, uintptr_t module,
                           const char *name) {
  return enter([&](Device &device) {
    const auto &functions = driver.modules.on(device, module)->functions;
    require(functions.contains(name), NotFound, "no kernel is named {}", name);
    *function = functions.at(name);
  });
}

Status cuLaunchKernel(uintptr_t function, unsigned numBlocks, unsigned gridY,
                      unsigned gridZ, unsigned numThreads, unsigned blockY,
                      unsigned blockZ, unsigned dynamicSharedBytes,
                      uintptr_t stream, void **params, void **extra) {
  return enter([&](Device &device) {
    const Kernel &kernel = driver.functions.on(device, function)->kernel;
    require(gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 &&
                dynamicSharedBytes == 0 && !extra,
            InvalidValue, "only plain one-dimensional launches are simulated");
    require(numBlocks > 0 && numBlocks <= INT32_MAX &&
                numThreads >= kernel.minThreads &&
                numThreads <= kernel.maxThreads,
            InvalidValue, "{} cannot have {} blocks of {} threads", kernel.name,
            numBlocks, numThreads);
    Launch launch{kernel,        numBlocks,
                  numThreads,    packParams(kernel, params),
                  device.memory, std::minstd_rand(driver.seeds())};
    defer(device, stream,
          [launch = std::move(launch)]() mutable { run(launch); });
    ++driver.counts["launches"];
  });
}

// Memory.

Status cuMemPoolCreate(uintptr_t *pool, const PoolProperties *properties) {
  return enter([&](Device &) {
    require(properties->allocationType == kAllocationPinned &&
                properties->handleTypes == 0 &&
                properties->locationType == kLocationDevice &&
                properties->rest == decltype(properties->rest){},
            InvalidValue, "invalid pool properties");
    *pool = driver.pools.add({deviceAt(properties->device).ordinal});
  });
}

Status cuMemPoolSetAttribute(uintptr_t pool, int attribute, void *value) {
  return enter([&](Device &device) {
    driver.pools.on(device, pool);
    require(attribute == kPoolReleaseThreshold && value, InvalidValue,
            "unknown pool attribute {}", attribute);
  });
}

Status cuMemAllocFromPoolAsync(uint64_t *address, size_t size, uintptr_t pool,
                               uintptr_t stream) {
  return enter([&](Device &device) {
    driver.pools.on(device, pool);
    streamOf(device, stream);
    Allocation &allocation = reserve(device, size);
    *address = allocation.address;
    defer(device, stream, [&device, address = *address] {
      Allocation *reserved = device.memory.find(address, 1);
      require(reserved, IllegalAddress,
              "{:#x} was freed before its stream allocated it", address);
      fillWithPoison(*reserved);
    });
  });
}

Status cuMemFreeAsync(uint64_t address, uintptr_t stream) {
  return enter([&](Device &device) {
    const std::shared_ptr<Stream> &queue = streamOf(device, stream);
    Allocation &allocation = release(device, address);
    driver.queues.enqueue(queue, {[&] { device.memory.free(allocation); }});
  });
}

Status cuMemAlloc_v2(uint64_t *address, size_t size) {
  return enter([&](Device &device) {
    Allocation &allocation = reserve(device, size);
    fillWithPoison(allocation);
    *address = allocation.address;
  });
}

Status cuMemFree_v2(uint64_t address) {
  return enter([&](Device &) {
    Device &device = ownerOf(address);
    Allocation &allocation = release(device, address);
    driver.queues.finish(device.ordinal);
    device.memory.free(allocation);
  });
}

Status cuPointerGetAttribute(int *value, int attribute, uint64_t address) {
  return enter([&] {
    require(attribute == kPointerDeviceOrdinal, InvalidValue,
            "unknown pointer attribute {}", attribute);
    owned(ownerOf(address), address, 1);
    *value = ownerOf(address).ordinal;
  });
}

Status cuMemsetD8Async(uint64_t address, uint8_t value, size_t size,
                       uintptr_t stream) {
  return enter([&](Device &device) {
    transfer(device, stream, address, size,
             [=](uint8_t *bytes) { std::memset(bytes, value, size); });
  });
}

Status cuMemcpyHtoDAsync_v2(uint64_t to, const uint8_t *from, size_t size,
                            uintptr_t stream) {
  return enter([&](Device &device) { upload(device, stream, to, from, size); });
}

/// From pageable memory, even this copy may return before the bytes arrive.
Status cuMemcpyHtoD_v2(uint64_t to, const uint8_t *from, size_t size) {
  return enter([&](Device &device) {
    wait(device, kStreamLegacy);
    upload(device, kStreamLegacy, to, from, size);
  });
}

Status cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size,
                            uintptr_t stream) {
  return enter([&](Device &device) {
    transfer(device, stream, from, size,
             [=](const uint8_t *bytes) { std::memcpy(to, bytes, size); });
    wait(device, stream);
  });
}

Status cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) {
  return cuMemcpyDtoHAsync_v2(to, from, size, kStreamLegacy);
}

// Streams and events.

Status cuStreamCreate(uintptr_t *stream, unsigned flags) {
  return enter([&](Device &device) {
    require(flags <= kStreamNonBlocking, InvalidValue, "unknown stream flags");
    *stream = driver.streams.add(
        driver.queues.create(device.ordinal, flags ? Stream::Kind::NonBlocking
                                                   : Stream::Kind::Blocking));
  });
}

Status cuStreamDestroy_v2(uintptr_t stream) {
  return enter([&] { driver.streams.remove(stream); });
}

/// Asking does not make the work run.
Status cuStreamQuery(uintptr_t stream) {
  return enter([&](Device &device) {
    require(streamOf(device, stream)->queue.empty(), NotReady,
            "device not ready");
  });
}

Status cuStreamSynchronize(uintptr_t stream) {
  return enter([&](Device &device) { wait(device, stream); });
}

Status cuStreamWaitEvent(uintptr_t stream, uintptr_t event, unsigned flags) {
  return enter([&](Device &device) {
    require(flags == 0, InvalidValue, "unknown wait flags");
    driver.queues.enqueue(streamOf(device, stream),
                          {.after = {driver.events.at(event)->mark}});
  });
}

Status cuEventCreate(uintptr_t *event, unsigned flags) {
  return enter([&](Device &device) {
    require(flags < 4, InvalidValue, "unknown event flags");
    *event = driver.events.add({device.ordinal});
  });
}

Status cuEventRecord(uintptr_t event, uintptr_t stream) {
  return enter([&](Device &device) {
    driver.events.on(device, event)->mark =
        driver.queues.enqueue(streamOf(device, stream));
  });
}

Status cuEventDestroy_v2(uintptr_t event) {
  return enter([&](Device &) { driver.events.remove(event); });
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
