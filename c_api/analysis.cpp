// The calls of kairos.h that take an ensemble, and those that ask about the last analysis.
#include "shim.hpp"

using namespace Kairos;
using namespace Kairos::Details;

namespace {

void buildQ(kairos_filter &self) {
  self.requireSites();
  self.setUp.clear();
  if (self.q != kairos_filter::NoQ || self.settings.localization.taper == Taper::None) return;
  require(self.points.located && self.sites.located,
          "there is no localization: give the coordinates of the points and the sites, or Q, or set Localization/Taper "
          "to None");
  const auto coordinatesOf = [&](const kairos_filter::Places &places) {
    return Coordinates{places.map, self.axes, places.coordinates.data(), self.axes, 1};
  };
  self.setUp.time("localize", [&] {
    self.filter.setLocalization(
        buildLocalization(coordinatesOf(self.points), coordinatesOf(self.sites), self.settings, self.options));
  });
  self.q = kairos_filter::BuiltQ;
}

const ObservationOperator &operatorOf(kairos_filter &self) {
  require(self.stack.has_value(), "the filter has no operator");
  if (self.h) return *self.h;
  std::vector<Stencils> stack;
  self.ranks.agree([&] {
    requireLocalCount(self.points.count() * self.dofs, "state rows for its operator");
    stack = *self.stack;
  });
  const MapPtr state = contiguousMap(*self.base, self.points.count() * self.dofs);
  self.h = Teuchos::rcp(new ObservationOperator(state, self.sites.map, std::move(stack)));
  return *self.h;
}

/// Collective.
EnsembleView viewOf(const MapPtr &points, int64_t members, const kairos_fields *fields) {
  EnsembleView view{points, members, {}};
  ranksOf(*points).agree([&] {
    require(fields != nullptr, "the fields are NULL");
    view.fields = fields->list;
  });
  return view;
}

void analyze(kairos_filter &self, const EnsembleView &ensemble, const double *predicted, int64_t stride,
             const double *values, const double *variances) {
  buildQ(self);
  const ObservationView observations{self.sites.map, KAIROS_DOUBLE, predicted, stride, values, variances};
  // A rank without observations may pass NULL whichever the others mean.
  if (self.stack && !self.ranks.reduced<int64_t>(predicted && self.sites.count() > 0, MPI_MAX)) {
    self.filter.analyze(ensemble, operatorOf(self), observations);
  } else {
    self.filter.analyze(ensemble, observations);
  }
  self.members = ensemble.members;
  self.changed = false;
}

template <class T>
void copyOut(const std::vector<T> &values, T *array) {
  require(array || values.empty(), "the array for the result is NULL");
  std::copy(values.begin(), values.end(), array);
}

/// Results are sized for the points and sites of their analysis, so they must not reach arrays sized for newer ones.
const Filter &resultsIn(const kairos_filter &self) {
  require(!self.changed, "there has been no analysis of the present points and observations");
  return self.filter;
}

}  // namespace

kairos_status kairos_fields_create(kairos_fields **fields) {
  return guarded([&] {
    require(fields != nullptr, "the address of the fields' handle is NULL");
    *fields = nullptr;
    *fields = new kairos_fields;
  });
}

void kairos_fields_destroy(kairos_fields **fields) { destroy(fields); }

kairos_status kairos_fields_add(kairos_fields *fields, const char *name, kairos_element element, void *data,
                                int64_t dofs, int64_t point_stride, int64_t dof_stride, int64_t member_stride) {
  return guarded([&] {
    require(fields && name, "the fields or the name is NULL");
    fields->list.push_back({name, element, data, dofs, point_stride, dof_stride, member_stride});
  });
}

kairos_status kairos_fields_set_points(kairos_fields *fields, const char *name, int64_t first, int64_t count) {
  return guarded([&] {
    require(fields && name, "the fields or the name is NULL");
    require(first >= 0 && count >= 0, "field \"", name, "\" cannot have ", count, " points from ", first, " on");
    const auto field =
        std::find_if(fields->list.begin(), fields->list.end(), [&](const Field &f) { return f.name == name; });
    require(field != fields->list.end(), "there is no field \"", name, "\"");
    field->firstPoint = first;
    field->points = count;
  });
}

kairos_status kairos_analyze(kairos_filter *filter, int64_t members, double *ensemble, int64_t ensemble_stride,
                             const double *predicted, int64_t predicted_stride, const double *values,
                             const double *error_variances) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    kairos_fields fields;
    self.ranks.agree([&] {
      const int64_t rows = self.points.count() * self.dofs;
      require(ensemble_stride >= rows || rows == 0, "the ensemble's stride is ", ensemble_stride, ", less than its ",
              rows, " rows");
      fields.list = {{"state", KAIROS_DOUBLE, ensemble, self.dofs, self.dofs, 1, ensemble_stride}};
    });
    analyze(self, viewOf(self.points.map, members, &fields), predicted, predicted_stride, values, error_variances);
  });
}

kairos_status kairos_analyze_fields(kairos_filter *filter, int64_t members, const kairos_fields *ensemble,
                                    const double *predicted, int64_t predicted_stride, const double *values,
                                    const double *error_variances) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.requirePoints();
    analyze(self, viewOf(self.points.map, members, ensemble), predicted, predicted_stride, values, error_variances);
  });
}

kairos_status kairos_predict(kairos_filter *filter, int64_t members, const kairos_fields *ensemble, double *predicted,
                             int64_t predicted_stride) {
  return withFilter(filter, [&](kairos_filter &self) {
    const ObservationOperator &h = operatorOf(self);
    self.filter.predict(viewOf(self.points.map, members, ensemble), h, predicted, predicted_stride);
  });
}

kairos_status kairos_get_count(const kairos_filter *filter, kairos_count which, int64_t *count) {
  return locally(filter, [&](const kairos_filter &self) { copyOut({self.filter.count(which)}, count); });
}

kairos_status kairos_get_flags(const kairos_filter *filter, int32_t *flags) {
  return locally(filter, [&](const kairos_filter &self) { copyOut(resultsIn(self).flags(), flags); });
}

kairos_status kairos_set_analysis_predictions(kairos_filter *filter, const double *predicted,
                                              int64_t predicted_stride) {
  return withFilter(filter, [&](kairos_filter &self) {
    resultsIn(self);
    self.filter.setAnalysisPredictions({self.sites.map, KAIROS_DOUBLE, predicted, predicted_stride});
  });
}

kairos_status kairos_get_observation_diagnostic(const kairos_filter *filter, kairos_observation_diagnostic which,
                                                double *values) {
  return locally(filter, [&](const kairos_filter &self) { copyOut(resultsIn(self).diagnostic(which), values); });
}

kairos_status kairos_get_point_diagnostic(const kairos_filter *filter, kairos_point_diagnostic which, double *values) {
  return locally(filter, [&](const kairos_filter &self) { copyOut(resultsIn(self).diagnostic(which), values); });
}

kairos_status kairos_get_type_statistic(const kairos_filter *filter, kairos_type_statistic which, double *values) {
  return withFilter(filter, [&](const kairos_filter &self) {
    const std::vector<double> statistic = resultsIn(self).diagnostic(which);
    self.ranks.agree([&] { copyOut(statistic, values); });
  });
}

kairos_status kairos_get_timings(kairos_filter *filter, const char **table) {
  return withFilter(filter, [&](kairos_filter &self) {
    self.ranks.agree([&] { require(table != nullptr, "the address of the table is NULL"); });
    self.table = self.filter.timings();
    self.table += self.setUp.lines(self.ranks);
    *table = self.table.c_str();
  });
}

kairos_status kairos_transforms_create(kairos_filter *filter, int64_t members, const char *variable,
                                       const double *predicted, int64_t predicted_stride, const double *values,
                                       const double *error_variances, kairos_transforms **transforms) {
  if (transforms) *transforms = nullptr;
  return withFilter(filter, [&](kairos_filter &self) {
    self.ranks.agree([&] { require(transforms != nullptr, "the address of the transforms' handle is NULL"); });
    buildQ(self);
    const ObservationView observations{self.sites.map,   KAIROS_DOUBLE, predicted,
                                       predicted_stride, values,        error_variances};
    const Transforms computed =
        self.filter.computeTransforms(self.points.map, members, observations, variable ? variable : "");
    self.members = members;
    self.changed = false;
    std::unique_ptr<kairos_transforms> made;
    self.ranks.agree([&] { made = std::make_unique<kairos_transforms>(kairos_transforms{computed, self.points.map}); });
    *transforms = made.release();
  });
}

kairos_status kairos_transforms_apply(const kairos_transforms *transforms, const kairos_fields *ensemble) {
  return guarded([&] {
    require(transforms != nullptr, "the transforms are NULL");
    requireRuntime();
    transforms->transforms.apply(viewOf(transforms->points, transforms->transforms.members(), ensemble));
  });
}

void kairos_transforms_destroy(kairos_transforms **transforms) { destroyIfPossible(transforms); }

kairos_status kairos_mean_and_spread(const kairos_filter *filter, int64_t members, const kairos_fields *ensemble,
                                     const kairos_fields *mean, const kairos_fields *spread) {
  return withFilter(filter, [&](const kairos_filter &self) {
    self.requirePoints();
    const kairos_fields none;
    const EnsembleView means = viewOf(self.points.map, 1, mean ? mean : &none),
                       spreads = viewOf(self.points.map, 1, spread ? spread : &none);
    self.filter.meanAndSpread(viewOf(self.points.map, members, ensemble), mean ? &means : nullptr,
                              spread ? &spreads : nullptr);
  });
}

kairos_status kairos_recenter(const kairos_filter *filter, int64_t members, const kairos_fields *ensemble,
                              const kairos_fields *center) {
  return withFilter(filter, [&](const kairos_filter &self) {
    self.requirePoints();
    const EnsembleView centers = viewOf(self.points.map, 1, center);
    self.filter.recenter(viewOf(self.points.map, members, ensemble), centers);
  });
}

kairos_status kairos_transposer_create(MPI_Comm comm, int64_t member, int64_t model_count, const int64_t *model_rows,
                                       int64_t count, kairos_transposer **transposer) {
  if (transposer) *transposer = nullptr;
  return guarded([&] {
    requireMpi();
    require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    std::vector<int64_t> rows;
    Ranks(comm).agree([&] {
      require(transposer != nullptr, "the address of the transposer's handle is NULL");
      requireLocalCount(model_count, "rows in the model");
      rows = copyOf(model_rows, model_count, "model_rows");
    });
    *transposer = new kairos_transposer{{comm, member, rows, count}, Duplicate(comm)};
  });
}

kairos_status kairos_transposer_to_ensemble(const kairos_transposer *transposer, const double *state, double *ensemble,
                                            int64_t ensemble_stride) {
  return guarded([&] {
    require(transposer != nullptr, "the transposer is NULL");
    requireMpi();
    transposer->transposer.toEnsemble(state, ensemble, ensemble_stride);
  });
}

kairos_status kairos_transposer_to_model(const kairos_transposer *transposer, const double *ensemble,
                                         int64_t ensemble_stride, double *state) {
  return guarded([&] {
    require(transposer != nullptr, "the transposer is NULL");
    requireMpi();
    transposer->transposer.toModel(ensemble, ensemble_stride, state);
  });
}

void kairos_transposer_destroy(kairos_transposer **transposer) { destroy(transposer); }
