// Matrices from the CSR arrays that a caller gives for its own points. Both calls are collective, and check them.
#ifndef KAIROS_GIVENROWS_HPP
#define KAIROS_GIVENROWS_HPP

#include "core/Kairos_TpetraAccess.hpp"

namespace Kairos::Details {

/// Q. `observations` holds IDs: the labels' `ids`, or where there are none the global indices of `sites`.
Teuchos::RCP<CrsMatrix> localizationFrom(const MapPtr &points, const MapPtr &sites, const std::vector<int64_t> &ids,
                                         const int64_t *offsets, const int64_t *observations, const double *weights);

/// An adjacency matrix.
Teuchos::RCP<CrsMatrix> meshFrom(const MapPtr &points, const int64_t *offsets, const int64_t *neighbors);

}  // namespace Kairos::Details

#endif
