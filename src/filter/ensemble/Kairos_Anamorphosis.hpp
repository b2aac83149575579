#ifndef KAIROS_ANAMORPHOSIS_HPP
#define KAIROS_ANAMORPHOSIS_HPP

#include "ensemble/Kairos_State.hpp"

namespace Kairos::Details {

/// The fields that are analysed: the state's own, or copies where a variable has a `Transform`. All calls are local.
class Anamorphosis {
 public:
  /// Throws for a value that has no logarithm.
  Anamorphosis(const State &state, const Settings &settings, int members);
  /// With no transform.
  explicit Anamorphosis(const State &state) : fields_(state.fields()) {}

  const std::vector<StateField> &fields() const { return fields_; }
  /// Transforms what has changed in the copies back into the state, within its bounds.
  void restore() const;

  struct Copy {
    kairos_solver_field state, transformed;
    int64_t rows;
    Transform transform;
    double offset;
  };

 private:
  void run(const Copy &copy, bool back) const;

  int members_ = 0, slots_ = 0;
  std::vector<StateField> fields_;
  std::vector<Copy> copies_;
  std::vector<Array<double>> memory_;
  Array<double> quantiles_, scratch_;
};

}  // namespace Kairos::Details

#endif
