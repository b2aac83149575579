#ifndef KAIROS_STATICENSEMBLE_HPP
#define KAIROS_STATICENSEMBLE_HPP

#include "ensemble/Kairos_State.hpp"

namespace Kairos::Details {

/// The anomalies of an ensemble that stays the same from cycle to cycle. All calls are local.
class StaticEnsemble {
 public:
  StaticEnsemble(const State &state, int members);

  int members() const { return members_; }
  /// [row][member], with zeros where it is masked. Throws unless it has such a field.
  const double *anomaliesOf(const StateField &field) const;

  /// A static member for each of `count` others; none is drawn again before all have been.
  Array<int32_t> draw(int count, uint64_t seed) const;
  /// Adds `factor` times the drawn anomalies, less their mean, and applies the bounds.
  void addTo(const StateField &field, const Array<int32_t> &drawn, double factor) const;

 private:
  struct Anomalies {
    int64_t first, points, dofs;
    Array<double> values;
  };
  int members_;
  std::map<std::string, Anomalies> fields_;
};

}  // namespace Kairos::Details

#endif
