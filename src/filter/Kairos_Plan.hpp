#ifndef KAIROS_PLAN_HPP
#define KAIROS_PLAN_HPP

#include <cfloat>
#include <optional>

#include "core/Kairos_Halo.hpp"
#include "core/Kairos_Labels.hpp"

namespace Kairos::Details {

KOKKOS_INLINE_FUNCTION bool isWeight(double q) { return q >= 0 && q <= DBL_MAX; }

[[noreturn]] inline void failWeight(int64_t point, int64_t id, double q) {
  failEntry("point", point, "the weight of observation ", id, " is ", q, "; it must be finite and not negative");
}

/// A checked Q whose columns are just the observations that its rows name, in ascending ID, and the way to fetch them.
/// It shares the caller's Q if that is in this form, as ours are, and holds a copy otherwise.
class Plan {
 public:
  /// Collective.
  Plan(Teuchos::RCP<const CrsMatrix> q, const ObservationLabels &labels);

  const LocalMatrix &rows() const { return parts_.local; }
  const Map &observations() const { return *parts_.domain; }
  Halo &halo() { return *halo_; }
  int64_t idOf(int32_t column) const { return ids_[column]; }
  int64_t longestRow() const { return longestRow_; }

 private:
  void adopt(Teuchos::RCP<const CrsMatrix> q, const ObservationLabels &labels);
  void checkWeights() const;
  Teuchos::RCP<const CrsMatrix> reordered() const;

  Teuchos::RCP<const CrsMatrix> q_;
  MatrixParts parts_;
  std::optional<Halo> halo_;
  std::vector<int64_t> ids_;
  int64_t longestRow_ = 0;
};

}  // namespace Kairos::Details

#endif
