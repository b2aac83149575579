// Runs parallel loops on the host with OpenMP, and carries exceptions out of them.
#include "core/Kairos_Threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include "core/Kairos_Fork.hpp"

namespace Kairos::Details {
namespace {
thread_local int currentThreads = 1;
}

CallScope::CallScope(int threads) : outerThreads_(currentThreads) {
  std::fegetenv(&environment_);
  std::fesetenv(FE_DFL_ENV);
  currentThreads = threadsToStart(threads);
}

CallScope::~CallScope() {
  currentThreads = outerThreads_;
  std::fesetenv(&environment_);
}

int CallScope::threads() { return currentThreads; }

void onThreads(int64_t count, int64_t grain, const std::function<void(int, int64_t, int64_t)> &work) {
  const int threads = int(std::min<int64_t>(currentThreads, (count + grain - 1) / grain));
  if (threads <= 1) return work(0, 0, count);

  std::atomic<int64_t> next{0};
  std::atomic<int> started{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  // The team is always whole. GCC's OpenMP ends the threads that a smaller one leaves out, and must start them again.
#pragma omp parallel num_threads(currentThreads)
  {
    const CallScope scope(1);
    const int thread = started++;
    const bool hasWork = thread < threads;
    try {
      while (hasWork) {
        const int64_t begin = next.fetch_add(grain);
        if (begin >= count) break;
        work(thread, begin, std::min(count, begin + grain));
      }
    } catch (...) {
      // An exception must not leave a parallel region. The first one is kept, and is thrown again afterwards.
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace Kairos::Details
