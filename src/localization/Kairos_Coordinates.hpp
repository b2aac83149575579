// buildLocalization, from coordinates in any host array.
#ifndef KAIROS_COORDINATES_HPP
#define KAIROS_COORDINATES_HPP

#include "Kairos_Localization.hpp"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {

struct Coordinates {
  Teuchos::RCP<const Map> map;
  int axes = 0;
  const double *data = nullptr;
  int64_t entryStride = 0, axisStride = 0;
};

Teuchos::RCP<CrsMatrix> buildLocalization(const Coordinates &pointCoordinates, const Coordinates &siteCoordinates,
                                          const Settings &settings, const LocalizationOptions &options);

}  // namespace Kairos::Details

#endif
