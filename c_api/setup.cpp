// Describing a filter's points and observations. A setter that fails changes nothing.
#include "filter/Kairos_Plan.hpp"
#include "id_directory.hpp"
#include "shim.hpp"

using namespace Kairos;
using namespace Kairos::Details;

namespace {

kairos_filter::Places placesOf(const kairos_filter &self, int64_t count, int axes, const double *coordinates,
                               const char *what) {
  kairos_filter::Places places;
  self.ranks.agree([&] {
    requireLocalCount(count, what);
    require(!coordinates || count == 0 || (axes >= 1 && axes <= 4), "there are ", axes,
            " axes; coordinates have from 1 to 4");
    if (coordinates && count > 0) places.coordinates = copyOf(coordinates, count * axes, "coordinates");
  });
  places.located = self.ranks.reduced<int64_t>(coordinates || count == 0, MPI_MIN);
  places.map = contiguousMap(*self.base, count);
  return places;
}

void setLabels(kairos_filter &self, ObservationLabels labels) {
  ObservationLabels copy;
  self.ranks.agree([&] { copy = labels; });
  self.filter.setObservationLabels(std::move(copy));
  self.options.labels = std::move(labels);
  self.analysed.reset();
}

void checkRowsOfQ(const kairos_filter &self, const int64_t *offsets, const std::vector<int64_t> &ids,
                  const double *weights) {
  for (int64_t i = 0; i < self.points.count(); i++) {
    std::vector<int64_t> row(ids.begin() + offsets[i], ids.begin() + offsets[i + 1]);
    std::sort(row.begin(), row.end());
    const int64_t point = globalIndex(*self.points.map, i);
    const auto twice = std::adjacent_find(row.begin(), row.end());
    if (twice != row.end()) failEntry("point", point, "its row of Q names observation ", *twice, " twice");
    for (int64_t e = offsets[i]; e < offsets[i + 1]; e++) {
      if (!isWeight(weights[e])) failWeight(point, ids[e], weights[e]);
    }
  }
}

void checkIndices(const std::vector<int64_t> &indices, int64_t total, const char *noun) {
  for (const int64_t index : indices) {
    if (index < 0 || index >= total) failEntry(noun, index, "it is named, but no rank has it");
  }
}

void addStencils(kairos_filter &self, bool replace, int64_t count, int inputs, const int64_t *offsets,
                 const int64_t *rows, const double *weights, kairos_pointwise function, void *context) {
  Stencils stencils;
  std::vector<Stencils> stack;
  self.ranks.agree([&] {
    requireLocalCount(count, "observations");
    require(inputs == 1 || (inputs > 1 && function), "the operator has ", inputs,
            " inputs; it needs one, or more and a function");
    int64_t covered = count;
    for (size_t s = 0; !replace && self.stack && s < self.stack->size(); s++) {
      covered += int64_t((*self.stack)[s].offsets.size() - 1) / (*self.stack)[s].inputs;
    }
    require(covered <= self.sites.count(), "the operators predict ", covered, " observations of a rank that has ",
            self.sites.count());
    const int64_t entries = checkOffsets(offsets, count * inputs, "the operator");
    stencils.inputs = inputs;
    if (count > 0) stencils.offsets = copyOf(offsets, count * inputs + 1, "row_offsets");
    stencils.rows = copyOf(rows, entries, "rows");
    stencils.weights = copyOf(weights, entries, "weights");
    if (function) {
      stencils.function = [=](int64_t n, const double *in, double *out) {
        if (const int code = function(context, n, in, out)) fail(KAIROS_ERROR_CALLBACK, "it returned ", code);
      };
    }
    (replace || !self.stack ? stack : *self.stack).reserve(self.stack ? self.stack->size() + 1 : 1);
  });
  if (replace || !self.stack) self.stack = std::move(stack);
  self.stack->push_back(std::move(stencils));
  self.h = Teuchos::null;
}

}  // namespace

void kairos_filter::dropQ() {
  filter.setLocalization(Teuchos::null);
  q = NoQ;
}

void kairos_filter::dropBuiltQ() {
  if (q == BuiltQ) dropQ();
}

void kairos_filter::dropOperator() {
  stack.reset();
  h = Teuchos::null;
}

kairos_status kairos_set_points(kairos_filter *filter, int64_t count, int64_t dofs_per_point, int axes,
                                const double *coordinates) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.ranks.requireSame(text(dofs_per_point, ' ', axes), "the dofs per point or the axes");
    require(dofs_per_point > 0 && dofs_per_point <= INT32_MAX, "there are ", dofs_per_point,
            " dofs per point; there must be from 1 to ", INT32_MAX);
    self.points = placesOf(self, count, axes, coordinates, "points");
    if (axes != self.axes) self.sites.located = false;
    self.dofs = dofs_per_point;
    self.axes = axes;
    self.analysed.reset();
    self.options = {std::move(self.options.labels), {}, {}, {}};
    self.filter.setInflation({});
    self.dropQ();
    self.dropOperator();
  });
}

kairos_status kairos_set_observation_sites(kairos_filter *filter, int64_t count, const double *coordinates) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    auto sites = placesOf(self, count, self.axes, coordinates, "observations");
    setLabels(self, {});
    self.sites = std::move(sites);
    self.dropQ();
    self.dropOperator();
    self.filter.setErrorCorrelations({});
  });
}

kairos_status kairos_set_observation_ids(kairos_filter *filter, const int64_t *ids) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    require(self.q != kairos_filter::CallersQ, "call kairos_set_observation_ids before kairos_set_localization");
    ObservationLabels labels;
    self.ranks.agree([&] {
      labels = self.options.labels;
      labels.ids = copyOf(ids, self.sites.count(), "ids");
    });
    const IdDirectory unique(*self.sites.map, labels.ids);
    setLabels(self, std::move(labels));
    self.dropQ();
  });
}

kairos_status kairos_set_observation_types(kairos_filter *filter, int32_t name_count, const char *const *names,
                                           const int32_t *types) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    ObservationLabels labels;
    std::string all;
    self.ranks.agree([&] {
      requireLocalCount(name_count, "type names");
      labels = {self.options.labels.ids, {}, copyOf(types, self.sites.count(), "types")};
      for (const char *name : copyOf(names, name_count, "names")) {
        require(name != nullptr, "the name of type ", labels.typeNames.size(), " is NULL");
        all += labels.typeNames.emplace_back(name) + '\n';
      }
      Labels(labels, *self.sites.map).check();
    });
    self.ranks.requireSame(all, "the names of the observation types");
    setLabels(self, std::move(labels));
    self.dropBuiltQ();
  });
}

kairos_status kairos_set_localization(kairos_filter *filter, const int64_t *row_offsets, const int64_t *observations,
                                      const double *weights) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    const bool ownIds = self.ranks.reduced<int64_t>(!self.options.labels.ids.empty(), MPI_MAX);
    const int64_t total = self.ranks.reduced(self.sites.count(), MPI_SUM);
    std::vector<int64_t> ids;
    self.ranks.agree([&] {
      ids = copyOf(observations, checkOffsets(row_offsets, self.points.count(), "Q"), "observations");
      require(weights || ids.empty(), "weights is NULL");
      checkRowsOfQ(self, row_offsets, ids, weights);
      if (!ownIds) checkIndices(ids, total, "observation");
    });
    const auto found =
        ownIds ? IdDirectory(*self.sites.map, self.options.labels.ids).find(ids) : std::vector<int64_t>();
    self.filter.setLocalization(
        matrixFrom(self.points.map, self.sites.map, row_offsets, (ownIds ? found : ids).data(), ids.data(), weights));
    self.q = kairos_filter::CallersQ;
  });
}

kairos_status kairos_set_error_correlations(kairos_filter *filter, int64_t blocks, const int64_t *offsets,
                                            const int64_t *observations, const double *correlations) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    ErrorCorrelations given;
    self.ranks.agree([&] {
      requireLocalCount(blocks, "error blocks");
      const int64_t held = checkOffsets(offsets, blocks, "the error blocks");
      require(held <= self.sites.count(), "the error blocks hold ", held, " observations of a rank that has ",
              self.sites.count());
      int64_t numbers = 0;
      for (int64_t b = 0; b < blocks; b++) numbers += (offsets[b + 1] - offsets[b]) * (offsets[b + 1] - offsets[b]);
      given = {copyOf(offsets, blocks > 0 ? blocks + 1 : 0, "offsets"), copyOf(observations, held, "observations"),
               copyOf(correlations, numbers, "correlations")};
      for (const int64_t k : given.observations) {
        require(k < self.sites.count(), "an error block holds the local observation ", k, ", but its rank has ",
                self.sites.count());
      }
      Filter().setErrorCorrelations(given);  // a trial, so that no rank keeps blocks that another refuses
    });
    self.ranks.conclude([&] { self.filter.setErrorCorrelations(given); });
  });
}

kairos_status kairos_set_operator(kairos_filter *filter, const int64_t *row_offsets, const int64_t *rows,
                                  const double *weights) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    addStencils(self, true, self.sites.count(), 1, row_offsets, rows, weights, nullptr, nullptr);
  });
}

kairos_status kairos_add_operator(kairos_filter *filter, int64_t count, int inputs, const int64_t *row_offsets,
                                  const int64_t *rows, const double *weights, kairos_pointwise function,
                                  void *context) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requireSites();
    addStencils(self, false, count, inputs, row_offsets, rows, weights, function, context);
  });
}

kairos_status kairos_set_point_cutoffs(kairos_filter *filter, const double *cutoffs) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    std::vector<double> copy;
    self.ranks.agree([&] { copy = copyOf(cutoffs, self.points.count(), "cutoffs"); });
    self.options.pointCutoffs = std::move(copy);
    self.dropBuiltQ();
  });
}

kairos_status kairos_set_mesh(kairos_filter *filter, const int64_t *row_offsets, const int64_t *neighbors,
                              const int32_t *layers) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    const int64_t total = self.ranks.reduced(self.points.count(), MPI_SUM);
    std::vector<int64_t> edges;
    std::vector<double> ones;
    std::vector<int32_t> copy;
    self.ranks.agree([&] {
      edges = copyOf(neighbors, checkOffsets(row_offsets, self.points.count(), "the mesh"), "neighbors");
      checkIndices(edges, total, "point");
      ones.assign(edges.size(), 1);
      if (layers) copy = copyOf(layers, self.points.count(), "layers");
    });
    self.options.mesh =
        matrixFrom(self.points.map, self.points.map, row_offsets, edges.data(), edges.data(), ones.data());
    self.options.layers = std::move(copy);
    self.dropBuiltQ();
  });
}

kairos_status kairos_get_inflation(const kairos_filter *filter, double *inflation) {
  return withFilter(filter, [&](const kairos_filter &self) {
    self.requirePoints();
    self.ranks.agree([&] {
      require(inflation || self.points.count() == 0, "inflation is NULL");
      std::vector<double> state = self.filter.inflation();
      state.resize(self.points.count(), self.settings.inflation.multiplicative);
      std::copy(state.begin(), state.end(), inflation);
    });
  });
}

kairos_status kairos_set_inflation(kairos_filter *filter, const double *inflation) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    std::vector<double> copy;
    self.ranks.agree([&] {
      copy = copyOf(inflation, self.points.count(), "inflation");
      Filter().setInflation(copy);  // a trial, as above
    });
    self.ranks.conclude([&] { self.filter.setInflation(copy); });
  });
}
