#include "Runtime/Threads.h"

#include "Support/Format.h"
#include "reduc/Plan/Plan.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ThreadPool.h"

#include <pthread.h>

namespace reduc {
namespace {

constexpr int kMaxThreads = 1024;

/// Nothing is known of a caller's own pool, so it gets all but the briefest
/// work.
constexpr int64_t kFewTasks = 4;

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

using Clock = std::chrono::steady_clock;

/// Waking a thread takes about this long, so a wait that may be as short spins.
constexpr std::chrono::microseconds kSpin{100};

void spinUntil(std::predicate auto isDone) {
  auto patience = Clock::now() + kSpin;
  while (!isDone() && Clock::now() < patience) {
  }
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
    spinUntil([&] { return unfinished == 0; });
    for (int64_t left = unfinished; left != 0; left = unfinished)
      unfinished.wait(left);
  }

private:
  struct alignas(plan::kCacheLineBytes) Share {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };

  std::vector<Share> shares;
  llvm::function_ref<void(int64_t)> task;
  std::atomic<int64_t> unfinished;
};

/// Helper threads, which calls at the same time share. One that has finished a
/// job watches its mailbox for a moment before it sleeps, since calls come in
/// runs.
class Pool {
public:
  /// One with room for `helpers` threads. It is never destroyed: its threads
  /// are asleep at exit, and are gone after a fork.
  static Pool &withRoomFor(size_t helpers) {
    Pool *known = current;
    while (!known || known->mailboxes.size() < helpers) {
      // One that is too small may still be in use, so it is left to sleep.
      auto fresh = std::make_unique<Pool>(
          std::max(helpers, known ? 2 * known->mailboxes.size() : 0));
      if (current.compare_exchange_strong(known, fresh.get()))
        return *fresh.release();
    }
    return *known;
  }

  static inline std::atomic<Pool *> current = nullptr;

  explicit Pool(size_t size)
      : threads(llvm::hardware_concurrency(size)), mailboxes(size) {}

  /// Has some thread work on `job` as its `helper`th, counted from 1.
  void enlist(const std::shared_ptr<Job> &job, size_t helper) {
    auto *letter = new Letter(job);
    if (Letter *open = &watched;
        !mailboxes[helper - 1].letter.compare_exchange_strong(open, letter))
      threads.async([this, letter, helper] { serve(letter, helper); });
  }

private:
  using Letter = std::shared_ptr<Job>;

  /// Null unless a thread watches it.
  struct alignas(plan::kCacheLineBytes) Mailbox {
    std::atomic<Letter *> letter;
  };

  void serve(Letter *letter, size_t helper) {
    std::atomic<Letter *> &mailbox = mailboxes[helper - 1].letter;
    while (letter != &watched) {
      (*letter)->work(helper);
      delete letter;
      if (Letter *closed = nullptr;
          !mailbox.compare_exchange_strong(closed, &watched))
        return;
      spinUntil([&] { return mailbox != &watched; });
      letter = mailbox.exchange(nullptr);
    }
  }

  llvm::StdThreadPool threads;
  std::vector<Mailbox> mailboxes;
  /// Its address marks a mailbox that is watched, and empty.
  Letter watched;
};

/// Whether this thread has asked for help often enough, each time soon after
/// the last, for helpers that it wakes to be awake for the calls to come.
class RunOfCalls {
public:
  bool continues() {
    length = Clock::now() - lastEnd < kSpin ? length + 1 : 0;
    return length >= kShortest;
  }
  void noteEnd() { lastEnd = Clock::now(); }

private:
  static constexpr int64_t kShortest = 4;
  Clock::time_point lastEnd;
  int64_t length = 0;
};

/// A child has none of the threads, and may pin itself to other CPUs. This is
/// set up on loading, since a fork under way misses a new handler.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  Pool::current = nullptr;
  knownDefault = 0;
});

} // namespace

int numThreads() {
  if (int chosen = chosenThreads)
    return chosen;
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
                          bool worthWaking, const Context &context) {
  if (context.parallelFor && (worthWaking || count > kFewTasks))
    return context.parallelFor(count, task);
  thread_local RunOfCalls run;
  llvm::scope_exit noteEnd([] { run.noteEnd(); });
  int threads = context.parallelFor ? 1 : threadsFor(context);
  if (!(run.continues() || worthWaking) || threads == 1)
    return (void)llvm::for_each(llvm::seq(count), task);
  int64_t used = std::min<int64_t>(threads, count);
  auto job = std::make_shared<Job>(count, used, task);
  for (int64_t helper = 1; helper < used; ++helper)
    Pool::withRoomFor(threads - 1).enlist(job, helper);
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
