#ifndef KAIROS_SCREENING_HPP
#define KAIROS_SCREENING_HPP

#include <array>

#include "core/Kairos_Labels.hpp"
#include "observation/Kairos_Observed.hpp"
#include "observation/Kairos_Whitening.hpp"

namespace Kairos::Details {

constexpr int flagKinds = KAIROS_FLAG_MONITORED + 1;
using FlagCounts = std::array<int64_t, flagKinds>;

/// Decides which of a rank's observations are used, and turns them into the rows that the solvers read. All calls are
/// local.
class Screening {
 public:
  /// Returns how many observations have each flag. Leaves `room` for that many rows and energies, and shows each piece
  /// of the predictions to `also`.
  FlagCounts normalize(const Observed &observed, const Members &members, const Labels &labels, const Settings &settings,
                       int64_t room, const FieldVisitor &also);
  void whiten(const Whitening &whitening, const Members &members, const Labels &labels);

  kairos_normalized rows() const { return {rows_.data(), count_, stride_}; }
  /// Σ s² of each observation, its share of trace SᵀS; negative if it is not used.
  double *energies() const { return energies_.data(); }
  /// Where the ensemble's own s starts in an augmented row, after the part that the solvers read.
  int64_t ownStart() const { return ownStart_; }
  int64_t room() const { return room_; }
  /// For a halo that fits in place.
  double *rowsToExtend() const { return rows_.data(); }
  /// The same, and negative too for the types that `names` lacks.
  Array<double> energiesOfTypes(const Labels &labels, const std::set<std::string> &names) const;

  /// Each δ, on the host.
  std::vector<double> departures(int members) const;
  std::vector<int32_t> flags() const { return download(flags_.data(), count_); }

 private:
  void checkMagnitudes(const Labels &labels, const Members &members) const;

  int64_t count_ = 0, room_ = 0, stride_ = 0, ownStart_ = 0;
  Array<double> rows_, energies_;
  Array<int32_t> flags_;
};

/// Throws for an observation that makes T too ill-conditioned; of several ranks' the greatest `share` is reported.
[[noreturn]] void failIllConditioned(int64_t id, double share);

}  // namespace Kairos::Details

#endif
