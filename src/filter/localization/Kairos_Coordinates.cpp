// Checks the caller's coordinates and the localization settings, and embeds the coordinates as positions for the
// search.
#include "localization/Kairos_Coordinates.hpp"

#include <atomic>

namespace Kairos::Details {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// These loops do little for each entry, so a thread takes larger pieces than usual.
constexpr int64_t coordinateCheckGrain = 32 * loopGrain;
constexpr int64_t embeddingGrain = 8 * loopGrain;

/// Throws a parameter error unless `condition` holds.
template <class... Parts>
void demand(bool condition, const Parts &...parts) {
  if (!condition) fail(KAIROS_ERROR_PARAMETER, parts...);
}

/// Returns the geometry that the settings describe, after checking that coordinates with so many axes fit it.
kairos_geometry geometryOf(const LocalizationSettings &given, int axes) {
  demand(given.taper != Taper::None, "Localization/Taper is None, so there is no Q to build");
  demand(given.geometry.has_value(), "Localization/Geometry is needed to build Q: Cartesian or Sphere");
  demand(given.cutoff || !given.sigma, "Localization/Gaussian Sigma needs Localization/Cutoff");

  kairos_geometry geometry = taperOf(given);
  geometry.sphere = given.geometry == Geometry::Sphere;
  geometry.vertical = given.isVertical();
  geometry.axes = geometry.sphere ? 2 : axes - geometry.vertical;

  const int least = (geometry.sphere ? 2 : 1) + geometry.vertical;
  const int most = geometry.sphere ? 3 : 3 + geometry.vertical;
  require(axes >= least && axes <= most, "the coordinates have ", axes, " axes, but ",
          geometry.sphere ? "Sphere" : "Cartesian", " geometry ", geometry.vertical ? "with a Vertical Cutoff " : "",
          "takes ", least, least < most ? text(" to ", most) : "");

  std::fill_n(geometry.periods, 3, infinity);
  const int periods = int(given.periods.size());
  for (int axis = 0; axis < periods; axis++) {
    if (given.periods[axis] == 0) continue;
    demand(periods == axes || periods == geometry.axes, "Localization/Periods has ", periods, " values for ", axes,
           " axes; give 0 for an axis that is not periodic");
    demand(axis < geometry.axes, "Localization/Periods: the vertical axis cannot be periodic");
    geometry.periods[axis] = given.periods[axis];
  }
  return geometry;
}

/// Checks and embeds a rank's points or sites.
class Embedding {
 public:
  Embedding(const Places &places, const LocalizationSettings &settings)
      : geometry(geometryOf(settings, places.axes)), places_(places), logarithmic_(settings.logarithmic) {}

  bool isValid(int64_t entry) const { return firstInfinite(entry) < 0 && hasLatitude(entry) && hasHeight(entry); }

  // Says what is wrong with an entry that is not valid.
  std::string fault(int64_t entry) const {
    const int axis = firstInfinite(entry);
    if (axis >= 0) return text("coordinate ", axis, " is ", at(entry)[axis], "; it must be finite");
    if (!hasLatitude(entry))
      return text("latitude is ", at(entry)[1], "; it must be from -90 to 90, and come after the longitude");
    return text("the vertical coordinate is ", height(entry), "; it must be ", logarithmic_ ? "positive" : "finite",
                ", or NaN for none");
  }

  bool areAllValid() const {
    std::atomic<bool> valid{true};
    hostKernel("Kairos::checkCoordinates", places_.count(), coordinateCheckGrain, [&](int, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; i++) {
        if (!isValid(i)) return valid.store(false);
      }
    });
    return valid;
  }

  // Calls put(entry, position) for each entry of a run, on several threads. The entries must be valid.
  template <class Put>
  void embed(const char *label, const PointRun &run, const Put &put) const {
    hostKernel(label, run.count, embeddingGrain, [&](int, int64_t begin, int64_t end) {
      for (int64_t i = run.first + begin; i < run.first + end; i++) {
        Position position;
        kairos_embed(&geometry, at(i), position.data());
        position[KAIROS_HEIGHT] = logarithmic_ ? std::log(height(i)) : height(i);
        put(i, position);
      }
    });
  }

  const kairos_geometry geometry;

 private:
  const double *at(int64_t entry) const { return &places_.coordinates[entry * places_.axes]; }
  double height(int64_t entry) const { return geometry.vertical ? at(entry)[places_.axes - 1] : 1; }
  bool hasLatitude(int64_t entry) const { return !geometry.sphere || std::fabs(at(entry)[1]) <= 90; }
  bool hasHeight(int64_t entry) const { return !std::isinf(height(entry)) && !(logarithmic_ && height(entry) <= 0); }

  // Returns the first horizontal axis whose coordinate is not finite, or −1.
  int firstInfinite(int64_t entry) const {
    for (int axis = 0; axis < geometry.axes; axis++) {
      if (!std::isfinite(at(entry)[axis])) return axis;
    }
    return -1;
  }

  const Places &places_;
  bool logarithmic_;
};

bool isCutoff(double cutoff) { return cutoff > 0 && std::isfinite(cutoff); }

/// Throws for the first point with a bad coordinate or cutoff, which must exist. Its priority of −1 makes it come
/// before any observation's Fault.
[[noreturn]] void failPoint(const PointSet &points, const Embedding &embedding) {
  int64_t i = 0;
  while (embedding.isValid(i) && (points.cutoffs.empty() || isCutoff(points.cutoffs[i]))) i++;
  const int64_t point = globalIndex(*points.places.map, i);
  const std::string fault = embedding.isValid(i)
                                ? text("its cutoff is ", points.cutoffs[i], "; it must be positive and finite")
                                : embedding.fault(i);
  throw Fault({-1, point}, text("point ", point, ": ", fault));
}

}  // namespace

kairos_geometry taperOf(const LocalizationSettings &given) {
  kairos_geometry geometry{};
  geometry.taper = given.taper == Taper::Gaussian ? KAIROS_TAPER_GAUSSIAN
                   : given.taper == Taper::Boxcar ? KAIROS_TAPER_BOXCAR
                                                  : KAIROS_TAPER_GASPARI_COHN;
  geometry.cutoff_in_sigmas = given.sigma && given.cutoff ? *given.cutoff / *given.sigma : usualCutoffInSigmas;
  return geometry;
}

Places placesIn(const MultiVector &coordinates) {
  const Columns columns = readColumns(coordinates);
  Places places{columns.map, true, int(columns.count), {}};
  const int64_t count = places.count();
  places.coordinates.resize(count * places.axes);
  for (int axis = 0; axis < places.axes; axis++) {
    const auto column = download(static_cast<const double *>(columns.data) + axis * columns.stride, count);
    for (int64_t i = 0; i < count; i++) places.coordinates[i * places.axes + axis] = column[i];
  }
  return places;
}

int64_t countPoints(const PointRuns &runs) {
  int64_t count = 0;
  for (const PointRun &run : runs) count += run.count;
  return count;
}

Points embedPoints(const PointSet &given, const LocalizationSettings &settings, const PointRuns &runs) {
  const Embedding embedding(given.places, settings);
  const int64_t count = given.places.count();
  demand(!settings.alongMesh || given.mesh, "Localization/Distance is Mesh, but no mesh is given");
  require(given.cutoffs.empty() || int64_t(given.cutoffs.size()) == count, given.cutoffs.size(), " cutoffs for ", count,
          " points");
  demand(settings.cutoff || !given.cutoffs.empty() || count == 0, "Localization/Cutoff is needed to build Q");

  if (!embedding.areAllValid() || !std::all_of(given.cutoffs.begin(), given.cutoffs.end(), isCutoff))
    failPoint(given, embedding);

  const int64_t embedded = countPoints(runs);
  Points points{embedding.geometry, largeVector<Position>(embedded),
                kairos_cutoff_of(&embedding.geometry, settings.cutoff.value_or(0)),
                std::vector<kairos_cutoff>(given.cutoffs.empty() ? 0 : embedded),
                settings.verticalCutoff.value_or(infinity)};

  int64_t done = 0;
  for (const PointRun &run : runs) {
    embedding.embed("Kairos::embedPoints", run, [&](int64_t i, const Position &position) {
      const int64_t place = done + i - run.first;
      points.positions[place] = position;
      if (!given.cutoffs.empty()) points.cutoffs[place] = kairos_cutoff_of(&points.geometry, given.cutoffs[i]);
    });
    done += run.count;
  }

  for (const auto &[name, type] : settings.types)
    points.shortestVerticalCutoff = std::min(points.shortestVerticalCutoff, type.vertical.value_or(infinity));
  return points;
}

Sites embedSites(const Places &given, const Labels &labels, const PointSet &points,
                 const LocalizationSettings &settings, Sites sites) {
  require(points.places.axes == given.axes, "the points have ", points.places.axes, " axes and the sites ", given.axes);
  labels.check();
  for (const auto &type : settings.types) labels.requireTypesFor(type.first);
  const Embedding embedding(given, settings);

  sites.reaches.clear();
  for (const std::string &name : labels.typeNames()) {
    const TypeCutoffs own = settings.ofType(name);
    sites.reaches.push_back({kairos_cutoff_of(&embedding.geometry, own.horizontal.value_or(0)),
                             own.vertical.value_or(settings.verticalCutoff.value_or(infinity))});
  }

  sites.sites.resize(given.count());
  sites.ids.resize(given.count());
  sites.globalIndices.resize(given.count());
  if (!embedding.areAllValid())
    labels.failLowest([&](int64_t k) { return !embedding.isValid(k); }, [&](int64_t k) { return embedding.fault(k); });
  embedding.embed("Kairos::embedSites", {0, given.count()}, [&](int64_t k, const Position &position) {
    sites.sites[k] = {{position[0], position[1], position[2], position[3]}, labels.type(k), int32_t(k)};
    sites.ids[k] = labels.id(k);
    sites.globalIndices[k] = globalIndex(*given.map, k);
  });
  return sites;
}

}  // namespace Kairos::Details
