#include "core/Kairos_Timings.hpp"

#include <Teuchos_TimeMonitor.hpp>
#include <algorithm>
#include <cstdio>

namespace Kairos::Details {

Timings::Phase &Timings::find(const char *name) {
  const auto found =
      std::find_if(phases_.begin(), phases_.end(), [&](const Phase &phase) { return phase.name == name; });
  return found == phases_.end() ? phases_.emplace_back(Phase{name}) : *found;
}

void Timings::time(const char *phase, const std::function<void()> &work) {
  const Teuchos::TimeMonitor monitor(*Teuchos::TimeMonitor::getNewCounter(std::string("Kairos::") + phase));
  const double start = MPI_Wtime();
  work();
  find(phase).seconds += MPI_Wtime() - start;
}

std::string Timings::header() { return "phase                seconds   imbalance     GFLOP/s\n"; }

std::string Timings::lines(const Ranks &ranks) const {
  std::string lines;
  for (const Phase &phase : phases_) {
    double sums[] = {phase.seconds, phase.flops};
    ranks.reduce(sums, 2, MPI_SUM);
    const double slowest = std::max(ranks.reduced(phase.seconds, MPI_MAX), 1e-9);
    char line[128], rate[32] = "-";
    if (sums[1] > 0) std::snprintf(rate, sizeof rate, "%.2f", sums[1] / slowest / 1e9);
    std::snprintf(line, sizeof line, "%-16s %11.6f %11.2f %11s\n", phase.name.c_str(), slowest,
                  slowest * ranks.size() / std::max(sums[0], slowest), rate);
    lines += line;
  }
  return lines;
}

}  // namespace Kairos::Details
