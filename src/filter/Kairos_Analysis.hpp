// What the local analysis and the global one have in common.
#ifndef KAIROS_ANALYSIS_HPP
#define KAIROS_ANALYSIS_HPP

#include "filter/Kairos_SolverSlot.hpp"
#include "observation/Kairos_Screening.hpp"
#include "solver/Kairos_RowUpdate.hpp"

namespace Kairos::Details {

/// Fields that the same types of observation update.
struct Group {
  std::optional<std::vector<std::string>> types;  ///< all, if there is no list
  std::vector<StateField> fields;
};

/// Figures per point. With several groups, each is the greatest.
struct PointRecord {
  PointRecord() = default;
  explicit PointRecord(int64_t points);

  /// Notes points from `first` on; with a `step` of 0, one entry of each array stands for all of them. A batch without
  /// `signal` was not solved.
  void note(int64_t first, int64_t count, const kairos_batch &batch, int step) const;

  Array<int32_t> used;
  Array<double> signal, inflation;
};

/// One cycle's input, after screening.
struct Cycle {
  const Ranks &ranks;
  const Settings &settings;
  const Members &members;
  const Labels &labels;
  const Screening &screening;
  SolverSlot &solver;
  int64_t points;
  std::vector<Group> groups;
  kairos_relaxation relaxation;
  double *inflation;          ///< per point, or null
  const PointRecord *record;  ///< or null

  kairos_shape shape(int64_t batchPoints) const;
};

class Analysis {
 public:
  virtual ~Analysis() = default;
  /// Collective: all communication, checks and allocation. Returns this rank's number of unobserved points.
  virtual int64_t prepare(const Cycle &cycle) = 0;
  /// Local: writes the fields. Returns the number of masked rows.
  virtual int64_t update(const Cycle &cycle) = 0;
  /// Local: moves the inflation on to the next cycle's.
  virtual void adapt(const Cycle &cycle) = 0;
};

/// Miyoshi's (2011) update of ρ, from sums over a point's used observations: Σ q·δ², Σ q·s·s and Σ q.
struct AdaptiveInflation {
  explicit AdaptiveInflation(const InflationSettings &settings)
      : variance(settings.deviation * settings.deviation), minimum(settings.minimum), maximum(settings.maximum) {}

  KOKKOS_INLINE_FUNCTION double next(double rho, double departures, double trace, double weight) const {
    if (!(trace > 0 && weight > 0)) return rho;
    // The estimate is (departures − weight)/trace; it and its variance are multiplied through by the trace.
    const double expected = rho * trace + weight;
    const double gain = variance * trace / (2 * expected * expected / weight + variance * trace * trace);
    return fmin(fmax(rho + gain * (departures - expected), minimum), maximum);
  }

  double variance, minimum, maximum;
};

/// A field whose analysis, without relaxation, is its points' transforms: each point's rows start as the identity.
StateField identityField(const Array<double> &storage, const Members &members, int64_t points);

inline constexpr kairos_relaxation noRelaxation{0, 0, 1, 1};

inline kairos_relaxation relaxationOf(const InflationSettings &settings) {
  return {settings.rtpp, settings.rtps, settings.posterior, settings.unobserved};
}

/// Bounds come last, so a field that will be rotated is analysed without them.
StateField beforeRotation(StateField field, const Settings &settings);
/// Rotates and bounds all fields, unless `rotation` is empty.
void rotate(RowUpdate &rows, const State &state, int members, const Array<double> &rotation);

/// Runs collective work that writes the ensemble; its failure has a status of its own.
void afterFirstWrite(const std::function<void()> &work);

}  // namespace Kairos::Details

#endif
