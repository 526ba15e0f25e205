#include "Streams.h"

#include <algorithm>

namespace simulator {
namespace {

/// A real queue is finite too.
constexpr size_t kMaxQueued = 1024;

Mark endOf(const std::shared_ptr<Stream> &stream) {
  return {stream, stream->numDone + stream->queue.size()};
}

bool waitForEachOther(const Stream &a, const Stream &b) {
  using enum Stream::Kind;
  return a.device == b.device && ((a.kind == Legacy && b.kind == Blocking) ||
                                  (a.kind == Blocking && b.kind == Legacy));
}

/// What the stream's next task still waits for, if anything.
const Mark *obstacle(const Stream &stream) {
  const std::vector<Mark> &after = stream.queue.front().after;
  auto found = std::ranges::find_if_not(after, isReached);
  return found == after.end() ? nullptr : &*found;
}

void runNext(Stream &stream) {
  stream.queue.front().work();
  stream.queue.pop_front();
  ++stream.numDone;
}

} // namespace

bool isReached(const Mark &mark) {
  return !mark.stream || mark.stream->numDone >= mark.count;
}

std::shared_ptr<Stream> Streams::create(int device, Stream::Kind kind) {
  std::erase_if(streams, [](const auto &stream) {
    return stream.use_count() == 1 && stream->queue.empty();
  });
  return streams.emplace_back(std::make_shared<Stream>(Stream{device, kind}));
}

Mark Streams::enqueue(const std::shared_ptr<Stream> &stream, Task task) {
  if (stream->queue.size() >= kMaxQueued)
    reach({stream, stream->numDone + 1});
  for (const auto &other : streams)
    if (waitForEachOther(*stream, *other) && !other->queue.empty())
      task.after.push_back(endOf(other));
  stream->queue.push_back(std::move(task));
  runEagerTasks();
  return endOf(stream);
}

void Streams::reach(const Mark &mark) {
  while (!isReached(mark)) {
    if (const Mark *first = obstacle(*mark.stream)) {
      reach(Mark(*first));
    } else {
      runNext(*mark.stream);
      runEagerTasks();
    }
  }
}

void Streams::finish(int device) {
  // The newest first, since consumers tend to be made after producers.
  for (size_t i = streams.size(); i-- > 0;)
    if (streams[i]->device == device)
      reach(endOf(streams[i]));
}

void Streams::runEagerTasks() {
  auto isDue = [](const auto &stream) {
    return !stream->queue.empty() && stream->queue.front().eager &&
           !obstacle(*stream);
  };
  for (auto due = streams.begin();
       (due = std::ranges::find_if(streams, isDue)) != streams.end();)
    runNext(**due);
}

} // namespace simulator
