// Q as a Tpetra::CrsMatrix, from coordinates.
#ifndef KAIROS_BUILTMATRIX_HPP
#define KAIROS_BUILTMATRIX_HPP

#include "localization/Kairos_Coordinates.hpp"

namespace Kairos::Details {

/// Collective.
Teuchos::RCP<CrsMatrix> buildMatrix(const PointSet &given, const Places &places, const ObservationLabels &labels,
                                    const LocalizationSettings &settings);

}  // namespace Kairos::Details

#endif
