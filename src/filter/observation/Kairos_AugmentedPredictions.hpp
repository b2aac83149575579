#ifndef KAIROS_AUGMENTEDPREDICTIONS_HPP
#define KAIROS_AUGMENTEDPREDICTIONS_HPP

#include "ensemble/Kairos_Augmentation.hpp"

namespace Kairos::Details {

/// Those of the augmented members, as [member][observation].
struct AugmentedPredictions {
  /// Local. Turns a piece of the ensemble's predictions into pieces that have the same mean, and a member for each of
  /// the augmentation's columns. The ensemble's own anomalies follow those members, with the same scale.
  void forPieces(const StateField &plain, const FieldVisitor &visit) const;

  Augmentation sizes;
  Array<double> values;
  int64_t observations;
};

}  // namespace Kairos::Details

#endif
