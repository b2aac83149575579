#ifndef KAIROS_TIMINGS_HPP
#define KAIROS_TIMINGS_HPP

#include <functional>
#include <string>
#include <vector>

#include "core/Kairos_Ranks.hpp"

namespace Kairos::Details {

/// The phases of the last call. Each also runs under the Teuchos timer "Kairos::" + its name.
class Timings {
 public:
  void clear() { phases_.clear(); }
  void time(const char *phase, const std::function<void()> &work);
  void setFlops(const char *phase, double flops) { find(phase).flops = flops; }

  static std::string header();
  /// A line per phase. Collective; all ranks must have timed the same phases.
  std::string lines(const Ranks &ranks) const;

 private:
  struct Phase {
    std::string name;
    double seconds = 0, flops = 0;
  };
  Phase &find(const char *name);
  std::vector<Phase> phases_;
};

}  // namespace Kairos::Details

#endif
