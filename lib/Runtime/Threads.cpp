#include "Runtime/Threads.h"

#include "Support/Format.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ThreadPool.h"

#include <pthread.h>

namespace reduc {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int> chosenThreads = 0, knownDefault = 0;

int defaultThreads() {
  const char *text = std::getenv("REDUC_NUM_THREADS");
  if (!text || !*text)
    return static_cast<int>(
        llvm::hardware_concurrency().compute_thread_count());
  int count = 0;
  if (llvm::StringRef(text).trim().getAsInteger(10, count) || count < 1 ||
      count > kMaxThreads)
    throw makeError(Error::Kind::Value,
                    "REDUC_NUM_THREADS={} is not a number from 1 to {}", text,
                    kMaxThreads);
  return count;
}

/// Never destroyed: its threads are asleep at exit, and are gone after a fork.
std::atomic<llvm::StdThreadPool *> currentPool = nullptr;

/// A pool with room for `helpers` threads. Calls at the same time share them.
llvm::StdThreadPool &pool(unsigned helpers) {
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(nullptr, nullptr, [] { currentPool = nullptr; });
  llvm::StdThreadPool *known = currentPool;
  while (!known || known->getMaxConcurrency() < helpers) {
    // One that is too small may still be in use, so it is left to sleep.
    unsigned size =
        std::max(helpers, known ? 2 * known->getMaxConcurrency() : 0);
    auto fresh =
        std::make_unique<llvm::StdThreadPool>(llvm::hardware_concurrency(size));
    if (currentPool.compare_exchange_strong(known, fresh.get()))
      return *fresh.release();
  }
  return *known;
}

/// Hands tasks to whichever threads turn up. Each starts on a share of its own,
/// so that it reads on through memory, and then helps with the others'. The
/// caller waits for the tasks and not for its helpers, so one that wakes late
/// costs nothing.
class Job {
public:
  Job(int64_t count, int64_t threads, llvm::function_ref<void(int64_t)> task)
      : shares(threads), task(task), unfinished(count) {
    for (int64_t thread = 0; thread < threads; ++thread) {
      shares[thread].next = count * thread / threads;
      shares[thread].end = count * (thread + 1) / threads;
    }
  }

  void work(size_t thread) {
    int64_t done = 0;
    for (size_t turn = 0; turn < shares.size(); ++turn) {
      Share &share = shares[(thread + turn) % shares.size()];
      for (int64_t index = share.next++; index < share.end;
           index = share.next++, ++done)
        task(index);
    }
    if (done > 0 && unfinished.fetch_sub(done) == done)
      unfinished.notify_one();
  }

  void wait() {
    // The others are within one task of the end, sooner than a sleep would be.
    auto patience = std::chrono::steady_clock::now() + kSpin;
    while (unfinished != 0 && std::chrono::steady_clock::now() < patience) {
    }
    for (int64_t left = unfinished; left != 0; left = unfinished)
      unfinished.wait(left);
  }

private:
  static constexpr std::chrono::microseconds kSpin{100};

  struct Share {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };

  std::vector<Share> shares;
  llvm::function_ref<void(int64_t)> task;
  std::atomic<int64_t> unfinished;
};

} // namespace

int numThreads() {
  if (int chosen = chosenThreads)
    return chosen;
  // A forked child may pin itself to other CPUs.
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(nullptr, nullptr, [] { knownDefault = 0; });
  int known = knownDefault;
  return known != 0 ? known : knownDefault = defaultThreads();
}

void setNumThreads(int count) {
  if (count < 1 || count > kMaxThreads)
    throw makeError(Error::Kind::Value,
                    "the thread count is {}, which is not from 1 to {}", count,
                    kMaxThreads);
  chosenThreads = count;
}

int runtime::threadsFor(const Context &context) {
  return context.threads > 0 ? std::min(context.threads, kMaxThreads)
                             : numThreads();
}

void runtime::parallelFor(int64_t count, llvm::function_ref<void(int64_t)> task,
                          const Context &context) {
  if (context.parallelFor)
    return context.parallelFor(count, task);
  int threads = threadsFor(context);
  int64_t used = std::min<int64_t>(threads, count);
  auto job = std::make_shared<Job>(count, used, task);
  for (int64_t helper = 1; helper < used; ++helper)
    pool(threads - 1).async([job, helper] { job->work(helper); });
  job->work(0);
  job->wait();
}

} // namespace reduc

int reduc_get_num_threads() noexcept try {
  return reduc::numThreads();
} catch (const reduc::Error &) {
  return 0;
}

void reduc_set_num_threads(int count) noexcept {
  reduc::chosenThreads = std::clamp(count, 1, reduc::kMaxThreads);
}
