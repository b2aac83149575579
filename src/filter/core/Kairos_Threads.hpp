// Host threads, which Kairos runs itself because a Serial Trilinos has none.
#ifndef KAIROS_THREADS_HPP
#define KAIROS_THREADS_HPP

#include <cfenv>
#include <cstdint>
#include <functional>

namespace Kairos::Details {

/// Lives through a call into the library. It sets the number of threads, and masks floating-point traps: screening
/// computes with NaNs, and the host program may trap those.
class CallScope {
 public:
  explicit CallScope(int threads);
  ~CallScope();
  CallScope(const CallScope &) = delete;
  CallScope &operator=(const CallScope &) = delete;

  static int threads();

 private:
  std::fenv_t environment_{};
  int outerThreads_;
};

/// Calls work(thread, begin, end) on pieces of [0, count), of `grain` items each, balanced dynamically.
void onThreads(int64_t count, int64_t grain, const std::function<void(int, int64_t, int64_t)> &work);

}  // namespace Kairos::Details

#endif
