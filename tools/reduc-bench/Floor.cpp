#include "Contender.h"

#include <atomic>
#include <barrier>
#include <thread>

namespace reduc::bench {
namespace {

constexpr int64_t kLineBytes = 64;
using Line = uint64_t __attribute__((vector_size(kLineBytes), may_alias));

/// Below this, caches and the waking of threads matter more than memory.
constexpr int64_t kLargeBytes = 16 << 20;

/// Threads take a chunk at a time, so that a slow core does not set the pace.
constexpr int64_t kChunkBytes = 2 << 20;
constexpr int64_t kChunkLines = kChunkBytes / kLineBytes;

/// Some cores reach their full bandwidth only with several streams in flight.
constexpr int64_t kStreams = 4;

void readChunk(const Line *chunk) {
  constexpr int64_t kStreamLines = kChunkLines / kStreams;
  Line bits = {};
  for (int64_t i = 0; i < kStreamLines; ++i)
    for (int64_t stream = 0; stream < kStreams; ++stream)
      bits ^= chunk[stream * kStreamLines + i];
  benchmark::DoNotOptimize(bits);
}

/// Threads that outlive the reads, so that their start is not timed.
class Readers {
public:
  Readers(const Line *buffer, int64_t numChunks, int numReaders)
      : buffer(buffer), numChunks(numChunks), barrier(numReaders) {
    for (int i = 1; i < numReaders; ++i)
      threads.emplace_back([this] {
        for (barrier.arrive_and_wait(); !stopping; barrier.arrive_and_wait())
          takeChunks();
      });
  }

  ~Readers() {
    stopping = true;
    barrier.arrive_and_wait();
  }

  void readAll() {
    nextChunk = 0;
    barrier.arrive_and_wait();
    takeChunks();
  }

private:
  void takeChunks() {
    for (int64_t chunk; (chunk = nextChunk++) < numChunks;)
      readChunk(buffer + chunk * kChunkLines);
    barrier.arrive_and_wait();
  }

  const Line *buffer;
  int64_t numChunks;
  std::atomic<int64_t> nextChunk = 0;
  bool stopping = false;
  std::barrier<> barrier;
  std::vector<std::jthread> threads;
};

int64_t countTouchedLines(const Case &c) {
  if (c.steps.empty())
    return (c.bufferBytes + kLineBytes - 1) / kLineBytes;
  int64_t count = 0, previous = -1;
  forEachOffset(c.axes, 0, [&](int64_t offset) {
    int64_t line = offset * sizeOf(c.dtype) / kLineBytes;
    count += line != previous;
    previous = line;
  });
  return count;
}

} // namespace

std::optional<Contender> makeFloor(const Case &c, const Array &input) {
  if (c.bufferBytes < kLargeBytes)
    return std::nullopt;
  int64_t numChunks = c.bufferBytes / kChunkBytes;
  double bytesToMove = countTouchedLines(c) * kLineBytes +
                       c.resultSize() * sizeOf(c.resultType());
  auto readers = std::make_shared<Readers>(
      static_cast<const Line *>(input.rawData()), numChunks, numThreads());
  auto repeat = [readers](int64_t calls) {
    for (int64_t i = 0; i < calls; ++i)
      readers->readAll();
  };
  return Contender{.name = kFloor,
                   .repeat = repeat,
                   .timeScale = bytesToMove / (numChunks * kChunkBytes)};
}

} // namespace reduc::bench
