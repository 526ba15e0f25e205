#include "JIT/Kernels.h"

#include "Frontend/Bytes.h"
#include "Runtime/DiskCache.h"

namespace reduc::engine {
namespace {

std::atomic<int64_t> compilations = 0, diskLoads = 0;
std::atomic<double> compileSeconds = 0;

std::string toBytes(const Code &code) {
  std::string bytes;
  frontend::ByteWriter{bytes}(code.schedule.serialize(), code.lanes,
                              code.bytes);
  return bytes;
}

/// They have passed a checksum, and come from this very build.
Code fromBytes(std::string_view bytes) {
  frontend::ByteReader read(bytes);
  return {llvm::cantFail(
              plan::Schedule::deserialize(read.next<std::string_view>())),
          read.next<std::vector<int64_t>>(),
          std::string(read.next<std::string_view>())};
}

void loadOnCpu(Compiler &compiler, const Code &code, Compiled &compiled) {
  std::shared_ptr<target::Cpu::Library> library(
      compiler.cpu().load(code.bytes).release(),
      [](target::Cpu::Library *unused) {
        Compiler exclusive;
        delete unused;
      });
  auto find = [&](const std::string &name) {
    return name.empty()
               ? nullptr
               : reinterpret_cast<runtime::Kernel>(library->find(name));
  };
  for (Compiled::Stage &stage : compiled.stages) {
    const plan::Kernels &kernels = stage.kernels;
    stage.loaded = {find(kernels.main), find(kernels.merge),
                    find(kernels.empty), find(kernels.clear),
                    find(kernels.finish)};
  }
  compiled.library = library;
}

void loadOnGpu(const Code &code, Compiled &compiled) {
  auto inModule = compiled.gpu->load(code.bytes);
  auto find = [&](const std::string &name) {
    return name.empty() ? nullptr : inModule(name);
  };
  for (Compiled::Stage &stage : compiled.stages) {
    const plan::Kernels &kernels = stage.kernels;
    auto step = [&](plan::SortStep which) {
      size_t index = std::to_underlying(which);
      return index < kernels.steps.size() ? find(kernels.steps[index])
                                          : nullptr;
    };
    using enum plan::SortStep;
    stage.onGpu = {
        find(kernels.main),  find(kernels.merge),  find(kernels.empty),
        find(kernels.clear), find(kernels.finish), step(Count),
        step(Sum),           step(Scatter),        step(Gather)};
  }
}

std::shared_ptr<const Compiled>
load(Compiler &compiler, const runtime::Gpu *gpu, const Code &code) {
  auto compiled = std::make_shared<Compiled>();
  compiled->gpu = gpu;
  for (auto [stage, lanes] : llvm::zip_equal(code.schedule.stages, code.lanes))
    compiled->stages.push_back({*stage.kernels, {}, lanes});
  gpu ? loadOnGpu(code, *compiled) : loadOnCpu(compiler, code, *compiled);
  return compiled;
}

} // namespace

std::shared_ptr<const Compiled>
obtainKernels(Compiler &compiler, const runtime::Gpu *gpu,
              llvm::function_ref<std::string()> describe,
              llvm::function_ref<Code()> compile) {
  std::optional<runtime::DiskCache> disk = runtime::DiskCache::open();
  std::string key;
  if (disk) {
    key = (gpu ? compiler.nvptx(gpu).identity() : compiler.cpu().identity()) +
          describe();
    if (std::optional<std::string> saved = disk->read(key)) {
      ++diskLoads;
      return load(compiler, gpu, fromBytes(*saved));
    }
  }

  auto start = std::chrono::steady_clock::now();
  Code code = compile();
  std::shared_ptr<const Compiled> compiled = load(compiler, gpu, code);
  ++compilations;
  compileSeconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  if (disk)
    disk->write(key, toBytes(code));
  return compiled;
}

} // namespace reduc::engine

reduc::CacheInfo reduc::cacheInfo() {
  return {engine::compilations, engine::compileSeconds, engine::diskLoads};
}
