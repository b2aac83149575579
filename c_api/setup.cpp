// The calls of kairos.h that describe a filter's points and observations. Each setter first copies its arguments, at a
// stage where the ranks can still agree on a failure. Only then does it change the problem, so a failed call changes
// nothing.
#include "handles.hpp"
#include "localization/Kairos_GivenRows.hpp"
#include "localization/Kairos_IdDirectory.hpp"

using namespace Kairos;
using namespace Kairos::Details;

namespace {

/// Copies the coordinates of points or sites, and gives them a contiguous map. `what` names them in error messages.
/// If `earlier` has about the right capacity, it is taken over once nothing can fail. Fresh memory is slow to touch.
Places placesOf(const kairos_filter &self, int64_t count, int axes, const double *coordinates, const char *what,
                std::vector<double> *earlier = nullptr) {
  const size_t size = coordinates ? size_t(count) * axes : 0;
  const bool reuses = earlier && size <= earlier->capacity() && size >= earlier->capacity() / 2;
  std::vector<double> copy;
  self.ranks.agree([&] {
    requireLocalCount(count, what);
    require(!coordinates || count == 0 || (axes >= 1 && axes <= 4), "there are ", axes,
            " axes; coordinates have from 1 to 4");
    const size_t spare = earlier && !earlier->empty() ? size / 16 : 0;  // The next cycle may have a few more.
    if (!reuses) copy.reserve(size + spare);
  });
  const bool located = self.ranks.all(coordinates || count == 0);
  const MapPtr map = contiguousMap(*self.base, count);

  if (reuses) copy = std::move(*earlier);
  if (!reuses) kairos_ask_for_huge_pages(copy.data(), size * sizeof(double));
  copy.assign(coordinates, coordinates + size);
  return {map, located, axes, std::move(copy)};
}

/// Adds an observation operator for the next `count` observations, or replaces all the operators by it.
void addStencils(kairos_filter &self, bool replace, int64_t count, int inputs, const int64_t *offsets,
                 const int64_t *rows, const double *weights, kairos_pointwise function, void *context) {
  const int64_t sites = self.sites().count();
  Stencils stencils;
  self.ranks.agree([&] {
    requireLocalCount(count, "observations");
    require(inputs == 1 || (inputs > 1 && function), "the operator has ", inputs,
            " inputs; it needs one, or more and a function");
    const int64_t before = self.problem().prepareStencils();
    const int64_t covered = count + (replace ? 0 : before);
    require(covered <= sites, "the operators predict ", covered, " observations of a rank that has ", sites);

    const int64_t entries = checkOffsets(offsets, count * inputs, "the operator");
    stencils.inputs = inputs;
    if (count > 0) stencils.offsets = copyOf(offsets, count * inputs + 1, "row_offsets");
    stencils.rows = copyOf(rows, entries, "rows");
    stencils.weights = copyOf(weights, entries, "weights");

    if (!function) return;
    stencils.function = [=](int64_t n, const double *in, double *out) {
      const int code = function(context, n, in, out);
      if (code != 0) fail(KAIROS_ERROR_CALLBACK, "it returned ", code);
    };
  });
  self.problem().addStencils(std::move(stencils), replace);
}

}  // namespace

kairos_status kairos_set_points(kairos_filter *filter, int64_t count, int64_t dofs_per_point, int axes,
                                const double *coordinates) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.ranks.requireSame({{Digest::of(dofs_per_point, axes), "the dofs per point or the axes"}});
    require(dofs_per_point > 0 && dofs_per_point <= INT32_MAX, "there are ", dofs_per_point,
            " dofs per point; there must be from 1 to ", INT32_MAX);
    self.state().setPoints(placesOf(self, count, axes, coordinates, "points"), dofs_per_point);
  });
}

kairos_status kairos_set_observation_sites(kairos_filter *filter, int64_t count, const double *coordinates) {
  return withFilter(filter, [&](kairos_filter &self) {
    Problem &problem = self.problem();
    problem.setSites(
        placesOf(self, count, self.points().axes, coordinates, "observations", &problem.siteCoordinates()));
  });
}

kairos_status kairos_set_observation_ids(kairos_filter *filter, const int64_t *ids) {
  return withFilter(filter, [&](kairos_filter &self) {
    const Places &sites = self.sites();
    require(!self.problem().hasMatrix(), "call kairos_set_observation_ids before kairos_set_localization");
    ObservationLabels labels = self.ranks.agree([&] {
      const ObservationLabels &before = self.problem().labels();
      return ObservationLabels{copyOf(ids, sites.count(), "ids"), before.typeNames, before.types, before.times};
    });
    const IdDirectory unique(*sites.map, labels.ids);  // Building it throws if an ID occurs twice.
    self.problem().setLabels(std::move(labels));
  });
}

kairos_status kairos_set_observation_types(kairos_filter *filter, int32_t name_count, const char *const *names,
                                           const int32_t *types) {
  return withFilter(filter, [&](kairos_filter &self) {
    const Places &sites = self.sites();
    ObservationLabels labels;
    self.ranks.agree([&] {
      requireLocalCount(name_count, "type names");
      labels = {self.problem().labels().ids, {}, copyOf(types, sites.count(), "types"), self.problem().labels().times};
      for (const char *name : copyOf(names, name_count, "names")) {
        require(name != nullptr, "the name of type ", labels.typeNames.size(), " is NULL");
        labels.typeNames.emplace_back(name);
      }
      Labels(labels, *sites.map).check();
    });
    self.ranks.requireSame({{Digest::of(labels.typeNames), "the names of the observation types"}});
    self.problem().setLabels(std::move(labels));
  });
}

kairos_status kairos_set_observation_times(kairos_filter *filter, const double *hours) {
  return withFilter(filter, [&](kairos_filter &self) {
    const int64_t count = self.sites().count();
    self.problem().setLabels(self.ranks.agree([&] {
      const ObservationLabels &before = self.problem().labels();
      return ObservationLabels{before.ids, before.typeNames, before.types, copyOf(hours, count, "hours")};
    }));
  });
}

kairos_status kairos_set_predictor(kairos_filter *filter, kairos_predictor function, void *context) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.sites();  // This throws if the sites have not been set.
    const auto call = [=](int64_t first, int64_t count, double *predicted) {
      const int code = function(context, first, count, predicted);
      if (code != 0) fail(KAIROS_ERROR_CALLBACK, "it returned ", code);
    };
    self.problem().setPredictor(self.ranks.agree([&] { return function ? Predictor(call) : nullptr; }));
  });
}

kairos_status kairos_set_progress(kairos_filter *filter, kairos_progress function, void *context) {
  return withFilter(filter, [&](kairos_filter &self) {
    const auto call = [=](int64_t done, int64_t total) { return function(context, done, total) == 0; };
    self.problem().setProgress(self.ranks.agree([&] { return function ? Progress(call) : nullptr; }));
  });
}

kairos_status kairos_set_localization(kairos_filter *filter, const int64_t *row_offsets, const int64_t *observations,
                                      const double *weights) {
  return withFilter(filter, [&](kairos_filter &self) {
    const MapPtr &sites = self.sites().map;
    self.ranks.agree([&] {
      Circumstances given;
      given.replacesGeometry = true;
      self.problem().settings().refuseMeaningless(given);
    });
    self.problem().setMatrix(
        localizationFrom(self.points().map, sites, self.problem().labels().ids, row_offsets, observations, weights));
  });
}

kairos_status kairos_set_error_correlations(kairos_filter *filter, int64_t blocks, const int64_t *offsets,
                                            const int64_t *observations, const double *correlations) {
  return withFilter(filter, [&](kairos_filter &self) {
    const int64_t sites = self.sites().count();
    self.problem().setWhitening(self.ranks.agree([&] {
      requireLocalCount(blocks, "error blocks");
      const int64_t held = checkOffsets(offsets, blocks, "the error blocks");
      require(held <= sites, "the error blocks hold ", held, " observations of a rank that has ", sites);

      int64_t numbers = 0;
      for (int64_t b = 0; b < blocks; b++) numbers += (offsets[b + 1] - offsets[b]) * (offsets[b + 1] - offsets[b]);
      const ErrorCorrelations given{copyOf(offsets, blocks > 0 ? blocks + 1 : 0, "offsets"),
                                    copyOf(observations, held, "observations"),
                                    copyOf(correlations, numbers, "correlations")};
      for (const int64_t k : given.observations)
        require(k < sites, "an error block holds the local observation ", k, ", but its rank has ", sites);
      return Whitening(given);
    }));
  });
}

kairos_status kairos_set_operator(kairos_filter *filter, const int64_t *row_offsets, const int64_t *rows,
                                  const double *weights) {
  return withFilter(filter, [&](kairos_filter &self) {
    addStencils(self, true, self.sites().count(), 1, row_offsets, rows, weights, nullptr, nullptr);
  });
}

kairos_status kairos_add_operator(kairos_filter *filter, int64_t count, int inputs, const int64_t *row_offsets,
                                  const int64_t *rows, const double *weights, kairos_pointwise function,
                                  void *context) {
  return withFilter(filter, [&](kairos_filter &self) {
    addStencils(self, false, count, inputs, row_offsets, rows, weights, function, context);
  });
}

kairos_status kairos_set_point_cutoffs(kairos_filter *filter, const double *cutoffs) {
  return withFilter(filter, [&](kairos_filter &self) {
    const int64_t points = self.points().count();
    self.problem().setPointCutoffs(self.ranks.agree([&] { return copyOf(cutoffs, points, "cutoffs"); }));
  });
}

kairos_status kairos_set_mesh(kairos_filter *filter, const int64_t *row_offsets, const int64_t *neighbors,
                              const int32_t *layers) {
  return withFilter(filter, [&](kairos_filter &self) {
    const Places &points = self.points();
    auto mesh = meshFrom(points.map, row_offsets, neighbors);
    self.problem().setMesh(mesh,
                           self.ranks.agree([&] { return copyOf(layers, layers ? points.count() : 0, "layers"); }));
  });
}

kairos_status kairos_set_piece(kairos_filter *filter, int64_t seed) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.points();  // This throws if the points have not been set.
    self.ranks.requireSame({{Digest::of(seed), "the piece's seed"}});
    self.filter.setPiece(seed);
  });
}

kairos_status kairos_get_inflation(const kairos_filter *filter, double *inflation) {
  return withFilter(filter, [&](const kairos_filter &self) {
    const int64_t points = self.points().count();
    self.ranks.agree([&] {
      require(inflation || points == 0, "inflation is NULL");
      std::vector<double> state = self.filter.inflation();
      state.resize(points, self.problem().settings().inflation.multiplicative);
      std::copy(state.begin(), state.end(), inflation);
    });
  });
}

kairos_status kairos_set_inflation(kairos_filter *filter, const double *inflation) {
  return withFilter(filter, [&](kairos_filter &self) {
    const int64_t points = self.points().count();
    self.state().cycles.setInflation(
        self.ranks.agree([&] { return inflationFrom(copyOf(inflation, points, "inflation")); }));
  });
}
