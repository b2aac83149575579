// Fetches the state at the observations' stencils, and interpolates it.
#ifndef KAIROS_INTERPOLATOR_HPP
#define KAIROS_INTERPOLATOR_HPP

#include <optional>

#include "Kairos_Views.hpp"
#include "core/Kairos_Halo.hpp"
#include "ensemble/Kairos_State.hpp"

namespace Kairos::Details {

/// The work of an ObservationOperator. All calls are collective.
class Interpolator {
 public:
  Interpolator(const MapPtr &stateMap, const MapPtr &observationMap, std::vector<Stencils> stack);

  /// requireSameOrder for the ensemble's points and the state's rows.
  void requireOrderOf(const EnsembleView &ensemble) const;
  /// [members][observations], for the caller's members of fields on `points` points.
  Array<double> predict(const std::vector<StateField> &fields, int64_t points, int members);
  size_t bytesToPredict(int members) const;  ///< an upper bound; local
  Teuchos::RCP<CrsMatrix> assemble() const;

  const MapPtr state, observations;

 private:
  /// Some of the stack's observations, and their rows of the one CSR structure that holds all stencils.
  struct Part {
    int64_t firstObservation, count, firstRow;
    int inputs;
    decltype(Stencils::function) function;
  };
  std::vector<int64_t> flatten(std::vector<Stencils> &stack);
  void interpolate(const Part &part, const double *fetched, int width, int member, double *predicted) const;

  Ranks ranks_;
  std::vector<Part> parts_;
  Array<int64_t> offsets_;
  Array<int32_t> columns_;
  Array<double> weights_;
  MapPtr needed_;
  std::optional<Halo> halo_;
};

}  // namespace Kairos::Details

#endif
