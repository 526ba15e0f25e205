// Streams that put off all work for as long as CUDA allows, and free memory as
// early as it allows, so that a missing wait has consequences.

#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace simulator {

struct Stream;

/// The point after a stream's first `count` tasks. A recorded event is one.
struct Mark {
  std::shared_ptr<Stream> stream;
  size_t count = 0;
};

struct Task {
  std::function<void()> work = [] {};
  /// Whether it runs as soon as it can, rather than when it must.
  bool eager = true;
  std::vector<Mark> after = {};
};

struct Stream {
  /// The legacy stream and the blocking ones of its device wait for each other.
  enum class Kind : uint8_t { Legacy, Blocking, NonBlocking };

  int device;
  Kind kind;
  std::deque<Task> queue = {};
  size_t numDone = 0;
};

class Streams {
public:
  std::shared_ptr<Stream> create(int device, Stream::Kind kind);

  /// Returns the point after the task.
  Mark enqueue(const std::shared_ptr<Stream> &stream, Task task = {});

  /// Runs what the mark depends on, and no other work.
  void reach(const Mark &mark);

  void finish(int device);

private:
  void runEagerTasks();

  std::vector<std::shared_ptr<Stream>> streams;
};

bool isReached(const Mark &mark);

} // namespace simulator
