#ifndef KAIROS_OBSERVED_HPP
#define KAIROS_OBSERVED_HPP

#include "observation/Kairos_AugmentedPredictions.hpp"

namespace Kairos::Details {

/// The caller's observations, checked and within reach of the execution space.
class Observed {
 public:
  /// Which of a view's arrays are looked at; the variances go with the values.
  enum Arrays { Predictions = 1, Values = 2, Both = 3 };

  /// Local. A `predictor`, which must outlast this, serves where the view has no predictions.
  Observed(const ObservationView &view, const Members &members, Arrays arrays, const Predictor &predictor = none);

  /// Shows the predictions, with a dof per observation, a piece at a time; augmented, if there are such.
  void forPieces(const FieldVisitor &visit) const;
  void forOwnPieces(const FieldVisitor &visit) const;
  /// The view's predictions, as [member][observation].
  Array<double> copy() const;
  /// Its sum over the pieces stands for the bits of the predictions, the values and the variances.
  uint64_t digest(const StateField &piece) const;

  int64_t count;
  StateField predicted;  ///< all of them, unless a predictor makes them
  const void *values = nullptr, *variances = nullptr;
  bool valuesAreFloat;
  std::optional<AugmentedPredictions> augmented;

 private:
  inline static const Predictor none;
  Members members_;
  const Predictor *predictor_ = nullptr;
  Mirror mirror_;
};

}  // namespace Kairos::Details

#endif
