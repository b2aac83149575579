#ifndef KAIROS_LOCALIZATION_HPP
#define KAIROS_LOCALIZATION_HPP

#include <Teuchos_ParameterList.hpp>

#include "Kairos_Error.hpp"
#include "Kairos_Views.hpp"

namespace Kairos {

/// What some settings need beyond the coordinates. Vectors are in their map's local order, and may be empty.
struct LocalizationOptions {
  ObservationLabels labels;          ///< for the cutoffs by type; a Filter does not learn them from Q
  std::vector<double> pointCutoffs;  ///< in place of `Cutoff`
  /// For `Distance: Mesh`: an adjacency matrix or a Laplacian on the points' map. Each nonzero off the diagonal is an
  /// edge, whose length comes from the coordinates. Land has no edges.
  Teuchos::RCP<const CrsMatrix> mesh;
  /// Where the points form several meshes, one per level or per staggered grid: which each is in, counting from 0.
  std::vector<int32_t> layers;
};

/// Q, with the points' map for its rows and the sites' for its domain. Both arguments have a column per axis.
/// Collective.
KAIROS_EXPORT Teuchos::RCP<CrsMatrix> buildLocalization(const MultiVector &points, const MultiVector &sites,
                                                        const Teuchos::ParameterList &parameters,
                                                        const LocalizationOptions &options = {});

}  // namespace Kairos

#endif
