// From the caller's coordinates and settings to what the search takes. All of it is local.
#ifndef KAIROS_COORDINATES_HPP
#define KAIROS_COORDINATES_HPP

#include <array>

#include "core/Kairos_Labels.hpp"
#include "localization/positions.h"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {

/// A rank's points or sites, as the caller gave them.
struct Places {
  MapPtr map;            ///< null until they are set
  bool located = false;  ///< on every rank
  int axes = 0;
  std::vector<double> coordinates;  ///< [count][axes]

  int64_t count() const { return localSize(*map); }
};

/// A copy of a vector with a column per axis.
Places placesIn(const MultiVector &coordinates);

/// The points, with what else Kairos::LocalizationOptions says of them.
struct PointSet {
  Places places;
  std::vector<double> cutoffs;
  Teuchos::RCP<const CrsMatrix> mesh;
  std::vector<int32_t> layers;
};

/// Consecutive points of a rank.
struct PointRun {
  int64_t first, count;
  bool operator==(const PointRun &other) const { return first == other.first && count == other.count; }
};
/// In ascending order, and apart from each other.
using PointRuns = std::vector<PointRun>;
int64_t countPoints(const PointRuns &runs);

using Position = std::array<double, 4>;

struct Points {
  kairos_geometry geometry{};
  std::vector<Position> positions;
  kairos_cutoff general{};
  std::vector<kairos_cutoff> cutoffs;  ///< per point, or empty
  double shortestVerticalCutoff = INFINITY;

  const kairos_cutoff &cutoff(int64_t point) const { return cutoffs.empty() ? general : cutoffs[point]; }
};

struct Sites {
  std::vector<kairos_site> sites;
  std::vector<int64_t> ids, globalIndices;  ///< by the sites' columns
  std::vector<kairos_reach> reaches;        ///< by their types

  /// In the next column.
  void add(kairos_site site, int64_t id, int64_t globalIndex) {
    site.column = int32_t(sites.size());
    sites.push_back(site);
    ids.push_back(id);
    globalIndices.push_back(globalIndex);
  }
  void add(const Sites &from, const kairos_site &site) {
    add(site, from.ids[site.column], from.globalIndices[site.column]);
  }
};

/// A geometry that has only its taper.
kairos_geometry taperOf(const LocalizationSettings &given);
/// Checks all points, and embeds those of the `runs` in turn.
Points embedPoints(const PointSet &given, const LocalizationSettings &settings, const PointRuns &runs);
inline Points embedPoints(const PointSet &given, const LocalizationSettings &settings) {
  return embedPoints(given, settings, {{0, given.places.count()}});
}
/// A site's column is its local index. `sites` is only for its memory.
Sites embedSites(const Places &given, const Labels &labels, const PointSet &points,
                 const LocalizationSettings &settings, Sites sites = {});

}  // namespace Kairos::Details

#endif
