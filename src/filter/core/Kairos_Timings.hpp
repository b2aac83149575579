#ifndef KAIROS_TIMINGS_HPP
#define KAIROS_TIMINGS_HPP

#include <array>
#include <memory>
#include <string>

#include "core/Kairos_Ranks.hpp"

namespace Teuchos {
class Time;
class TimeMonitor;
}  // namespace Teuchos

namespace Kairos::Details {

enum class Phase { Check, Localize, Predict, Screen, Gather, Solve, Finish };

/// The seconds that an analysis spent in each phase.
class Timings {
 public:
  /// Its life, less that of the timers within it, counts towards a phase. All of it counts towards the Teuchos timer
  /// "Kairos::" + the phase's name.
  class Timer {
   public:
    Timer(Timings &timings, Phase phase);
    ~Timer();

   private:
    Timings &timings_;
    double *outer_, start_;
    std::unique_ptr<Teuchos::TimeMonitor> monitor_;
    Teuchos::Time *started_ = nullptr;
  };

  /// Makes the Teuchos timers, after which a Timer allocates next to nothing.
  Timings();

  /// A heading and a line per phase; `flops` are this rank's in the solve. Collective.
  std::string table(const Ranks &ranks, double flops) const;

 private:
  static constexpr int phases = int(Phase::Finish) + 1;
  std::array<double, phases> seconds_{};
  double *running_ = nullptr;
  std::array<Teuchos::Time *, phases> timers_{};
};

}  // namespace Kairos::Details

#endif
