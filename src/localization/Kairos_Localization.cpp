#include "core/Kairos_Timings.hpp"
#include "core/Kairos_TpetraAccess.hpp"
#include "localization/Kairos_Coordinates.hpp"

namespace Kairos {
namespace Details {
namespace {

/// `storage` is used where the vector is not on the host.
Coordinates coordinatesOf(const Columns &columns, std::vector<double> &storage) {
  const auto *data = static_cast<const double *>(columns.data);
  const int64_t count = localSize(*columns.map);
  if (!onHost && count > 0 && columns.count > 0) {
    storage = download(data, (columns.count - 1) * columns.stride + count);
    data = storage.data();
  }
  return {columns.map, int(columns.count), data, 1, columns.stride};
}

}  // namespace
}  // namespace Details

Teuchos::RCP<CrsMatrix> buildLocalization(const MultiVector &points, const MultiVector &sites,
                                          const Teuchos::ParameterList &parameters,
                                          const LocalizationOptions &options) {
  using namespace Details;
  const CallScope scope(1);
  Columns pointColumns, siteColumns;
  std::optional<Settings> settings;
  std::vector<double> pointStorage, siteStorage;
  Coordinates ofPoints, ofSites;
  ranksOf(*mapOf(points)).agree([&] {
    pointColumns = readColumns(points);
    siteColumns = readColumns(sites);
    settings.emplace(parameters);
    ofPoints = coordinatesOf(pointColumns, pointStorage);
    ofSites = coordinatesOf(siteColumns, siteStorage);
  });
  Teuchos::RCP<CrsMatrix> q;
  Timings().time("localize", [&] { q = Details::buildLocalization(ofPoints, ofSites, *settings, options); });
  return q;
}

}  // namespace Kairos
