#include "localization/Kairos_Coordinates.hpp"

#include "core/Kairos_Labels.hpp"
#include "localization/Kairos_Mesh.hpp"

namespace Kairos::Details {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class... Parts>
void demand(bool condition, const Parts &...parts) {
  if (!condition) fail(KAIROS_ERROR_PARAMETER, parts...);
}

double verticalCutoffOf(const Settings &settings, const std::string &type) {
  return settings.type(type).verticalCutoff.value_or(settings.localization.verticalCutoff.value_or(infinity));
}

kairos_geometry geometryOf(const Settings &settings, const Labels &labels, int axes) {
  const LocalizationSettings &given = settings.localization;
  demand(given.taper != Taper::None, "Localization/Taper is None, so there is no Q to build");
  demand(given.geometry.has_value(), "Localization/Geometry is needed to build Q: Cartesian or Sphere");
  demand(given.cutoff || !given.sigma, "Localization/Gaussian Sigma needs Localization/Cutoff");

  kairos_geometry geometry{};
  geometry.sphere = given.geometry == Geometry::Sphere;
  geometry.taper = given.taper == Taper::Gaussian ? KAIROS_TAPER_GAUSSIAN
                   : given.taper == Taper::Boxcar ? KAIROS_TAPER_BOXCAR
                                                  : KAIROS_TAPER_GASPARI_COHN;
  geometry.cutoff_in_sigmas = given.sigma ? *given.cutoff / *given.sigma : 3.65;
  geometry.vertical =
      given.verticalCutoff || std::any_of(settings.types.begin(), settings.types.end(),
                                          [](const auto &type) { return type.second.verticalCutoff.has_value(); });
  for (const std::string &type : labels.typeNames()) {
    geometry.vertical_reach = std::max(geometry.vertical_reach, verticalCutoffOf(settings, type));
  }

  geometry.axes = geometry.sphere ? 2 : axes - geometry.vertical;
  const int least = (geometry.sphere ? 2 : 1) + geometry.vertical, most = geometry.sphere ? 3 : 3 + geometry.vertical;
  require(axes >= least && axes <= most, "the coordinates have ", axes, " axes, but ",
          geometry.sphere ? "Sphere" : "Cartesian", " geometry ", geometry.vertical ? "with a Vertical Cutoff " : "",
          "takes ", least, least < most ? text(" to ", most) : "");
  std::fill_n(geometry.periods, 3, infinity);
  const int periods = int(given.periods.size());
  for (int axis = 0; axis < periods; axis++) {
    if (given.periods[axis] == 0) continue;
    demand(periods == axes || periods == geometry.axes, "Localization/Periods has ", periods, " values for ", axes,
           " axes");
    demand(axis < geometry.axes, "Localization/Periods: the vertical axis cannot be periodic");
    geometry.periods[axis] = given.periods[axis];
  }
  return geometry;
}

/// Checks and embeds a rank's points or sites.
class Embedding {
 public:
  Embedding(const kairos_geometry &geometry, const Coordinates &coordinates, bool logarithmic)
      : geometry_(geometry), in_(coordinates), logarithmic_(logarithmic) {}

  /// What is wrong with an entry, or nothing.
  std::string fault(int64_t entry) const {
    for (int axis = 0; axis < geometry_.axes; axis++) {
      if (!std::isfinite(at(entry, axis)))
        return text("coordinate ", axis, " is ", at(entry, axis), "; it must be finite");
    }
    if (geometry_.sphere && std::fabs(at(entry, 1)) > 90) {
      return text("latitude is ", at(entry, 1), "; it must be from -90 to 90, and come after the longitude");
    }
    if (std::isinf(height(entry)) || (logarithmic_ && height(entry) <= 0)) {
      return text("the vertical coordinate is ", height(entry), "; it must be ", logarithmic_ ? "positive" : "finite",
                  ", or NaN for none");
    }
    return {};
  }

  Position position(int64_t entry) const {
    double horizontal[3] = {};
    for (int axis = 0; axis < geometry_.axes; axis++) horizontal[axis] = at(entry, axis);
    Position position{};
    kairos_embed(&geometry_, horizontal, position.data());
    position[KAIROS_HEIGHT] = logarithmic_ ? std::log(height(entry)) : height(entry);
    return position;
  }

 private:
  double at(int64_t entry, int axis) const { return in_.data[entry * in_.entryStride + axis * in_.axisStride]; }
  double height(int64_t entry) const { return geometry_.vertical ? at(entry, in_.axes - 1) : 1; }

  const kairos_geometry &geometry_;
  const Coordinates &in_;
  bool logarithmic_;
};

Points embedPoints(const Embedding &embedding, const Map &map, const Settings &settings,
                   const std::vector<double> &cutoffs) {
  const int64_t count = localSize(map);
  require(cutoffs.empty() || int64_t(cutoffs.size()) == count, cutoffs.size(), " cutoffs for ", count, " points");
  demand(settings.localization.cutoff || !cutoffs.empty() || count == 0, "Localization/Cutoff is needed to build Q");
  for (int64_t i = 0; i < count; i++) {
    std::string fault = embedding.fault(i);
    if (!cutoffs.empty() && !(cutoffs[i] > 0 && std::isfinite(cutoffs[i]))) {
      fault = text("its cutoff is ", cutoffs[i], "; it must be positive and finite");
    }
    if (!fault.empty()) throw Fault({-1, globalIndex(map, i)}, text("point ", globalIndex(map, i), ": ", fault));
  }
  Points points{std::vector<Position>(count), settings.localization.cutoff.value_or(0),
                cutoffs.empty() ? nullptr : cutoffs.data()};
  hostKernel("Kairos::embedPoints", count, loopGrain, [&](int, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) points.positions[i] = embedding.position(i);
  });
  return points;
}

std::vector<Site> embedSites(const Embedding &embedding, const Map &map, const Settings &settings,
                             const Labels &labels) {
  labels.failLowest([&](int64_t k) { return !embedding.fault(k).empty(); },
                    [&](int64_t k) { return embedding.fault(k); });
  std::vector<std::pair<double, double>> reaches;
  for (const std::string &type : labels.typeNames()) {
    reaches.emplace_back(settings.type(type).cutoff.value_or(0), verticalCutoffOf(settings, type));
  }
  std::vector<Site> sites(localSize(map));
  hostKernel("Kairos::embedSites", int64_t(sites.size()), loopGrain, [&](int, int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; k++) {
      const auto &reach = reaches[labels.type(k)];
      sites[k] = {embedding.position(k), reach.first, reach.second, labels.id(k), globalIndex(map, k)};
    }
  });
  return sites;
}

}  // namespace

Teuchos::RCP<CrsMatrix> buildLocalization(const Coordinates &pointCoordinates, const Coordinates &siteCoordinates,
                                          const Settings &settings, const LocalizationOptions &options) {
  const MapPtr &rows = pointCoordinates.map, &domain = siteCoordinates.map;
  const Ranks ranks = ranksOf(*rows);
  const CallScope scope(settings.threadsOr(nodeShare(ranks).threads));
  const Labels labels(options.labels, *domain);
  ranks.requireSame(text(settings.ofQ, pointCoordinates.axes), "the localization's settings or axes");

  kairos_geometry geometry{};
  Points points;
  std::vector<Site> sites;
  ranks.agree([&] {
    require(pointCoordinates.axes == siteCoordinates.axes, "the points have ", pointCoordinates.axes,
            " axes and the sites ", siteCoordinates.axes);
    demand(!settings.localization.alongMesh || options.mesh, "Localization/Distance is Mesh, but no mesh is given");
    labels.check();
    geometry = geometryOf(settings, labels, pointCoordinates.axes);
    const bool logarithmic = settings.localization.logarithmic;
    points = embedPoints({geometry, pointCoordinates, logarithmic}, *rows, settings, options.pointCutoffs);
    sites = embedSites({geometry, siteCoordinates, logarithmic}, *domain, settings, labels);
  });
  if (settings.localization.alongMesh) {
    return localizeAlongMesh({geometry, rows, domain, points, sites, *options.mesh, options.layers});
  }
  const Neighbors neighbors = findNeighbors(ranks, geometry, points, std::move(sites));
  points = Points();
  return matrixFrom(rows, neighbors.columnMap(*domain), domain, neighbors.matrix);
}

}  // namespace Kairos::Details
