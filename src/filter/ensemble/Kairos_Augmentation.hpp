// The gain form and the hybrid take the covariance from more anomalies than the ensemble has: its own and the static
// ensemble's, each multiplied by every vertical mode. They come in blocks: the ensemble's by mode, then the static
// ones.
#ifndef KAIROS_AUGMENTATION_HPP
#define KAIROS_AUGMENTATION_HPP

#include "ensemble/Kairos_Rows.hpp"
#include "ensemble/Kairos_StaticEnsemble.hpp"

namespace Kairos::Details {

struct Augmentation {
  int members, statics, modes;
  bool modulated;  ///< or else the one mode is 1 everywhere
  double staticWeight;

  /// A single member has no anomalies.
  KOKKOS_INLINE_FUNCTION int own() const { return members > 1 ? members : 0; }
  KOKKOS_INLINE_FUNCTION int columns() const { return modes * (own() + statics); }
  /// The first columns may be the ensemble itself. The others are the augmented members, which need predictions.
  KOKKOS_INLINE_FUNCTION int unchanged() const { return modulated ? 0 : own(); }
  KOKKOS_INLINE_FUNCTION int added() const { return columns() - unchanged(); }

  /// With these factors on a block's anomalies, the columns have the whole covariance as an ensemble's members do.
  KOKKOS_INLINE_FUNCTION double ownScale() const { return own() ? sqrt((columns() - 1.0) / (members - 1)) : 0; }
  KOKKOS_INLINE_FUNCTION double staticScale() const {
    return statics ? sqrt(staticWeight * (columns() - 1) / (statics - 1)) : 0;
  }
};

struct AugmentedField {
  kairos_solver_field rows;
  const double *modes;    ///< [dof][mode]; null unless modulated
  const double *statics;  ///< [row][static member]

  /// Of a row with this mean, before its block's scale.
  KOKKOS_INLINE_FUNCTION double anomaly(const Augmentation &sizes, int64_t row, double mean, int column) const {
    const int beyond = column - sizes.modes * sizes.own();
    const int mode = beyond < 0 ? column / sizes.members : beyond / sizes.statics;
    const double plain = beyond < 0 ? StateRow(rows, row)[column % sizes.members] - mean
                                    : statics[row * sizes.statics + beyond % sizes.statics];
    return modes ? modes[row % rows.dofs * sizes.modes + mode] * plain : plain;
  }
};

/// A state with what augments it. All calls are local.
class AugmentedState {
 public:
  /// `modes` has a row for each of `dofs`, through all fields. It and `statics` may be null.
  AugmentedState(const State &state, const Augmentation &augmentation, const double *modes, int64_t dofs,
                 const StaticEnsemble *statics);

  const AugmentedField &field(const std::string &name) const { return fields_.at(name); }
  /// Writes `count` augmented members from `first` on, as states around the ensemble's mean, into a field like `name`.
  void write(const std::string &name, int first, int count, const StateField &into) const;

  const Augmentation sizes;

 private:
  std::map<std::string, AugmentedField> fields_;
};

}  // namespace Kairos::Details

#endif
