// Implements Kairos::Filter. Each call checks its arguments, and then passes them to the Problem or to an analysis.
#include "Kairos_Filter.hpp"

#include "analysis/Kairos_Analysis.hpp"
#include "analysis/Kairos_Devices.hpp"
#include "core/Kairos_Numbering.hpp"
#include "ensemble/Kairos_AugmentedMembers.hpp"
#include "ensemble/Kairos_Moments.hpp"
#include "parameters/Kairos_Keys.hpp"

namespace Kairos {

using namespace Details;

namespace {

/// Begins a collective call: it checks that every rank has some memory to spare, and sets the number of threads.
CallScope enter(const MapPtr &points, const Settings &settings) {
  require(points != Teuchos::null, "the points have no map");
  const Ranks ranks = ranksOf(*points);
  const int threads = settings.threadsOr(nodeShare(ranks).threads);
  ranks.requireMemory();
  return CallScope(threads);
}

/// Returns the results of the last analysis. It throws if there are none, or if `diagnostics` are wanted and were not
/// kept.
Results &lastResults(FilterState &filter, bool diagnostics = false) {
  require(filter.results.has_value(), "there has been no analysis, or the last one failed");
  require(!diagnostics || filter.results->departures, "the last analysis kept no diagnostics; set Diagnostics to true");
  return *filter.results;
}

/// Throws unless all ranks have the same settings, the same fields and the same usable number of members. The call is
/// collective.
Members agreeOnMembers(const Problem &problem, const EnsembleView &ensemble) {
  const Settings &settings = problem.settings();
  ranksOf(*ensemble.points)
      .requireSame({{settings.shared, "the settings"},
                    {Digest::of(ensemble.members), "the number of members"},
                    layoutOf(ensemble)});
  return problem.membersOf(ensemble.members);
}

/// Makes the fields of `single` reachable by the kernels, and checks that they are one member with the shapes of the
/// ensemble's fields. `name` is for error messages. The call is collective.
State singleLike(const State &state, const EnsembleView &ensemble, const EnsembleView &single, const Settings &settings,
                 const char *name) {
  State reached = ranksOf(*ensemble.points).agree([&] {
    State alike(single, settings, nullptr);
    requireAlike(state, alike, name);
    return alike;
  });
  requireSameOrder(*ensemble.points, *single.points, 1, text("the points of ", name).c_str(), "the ensemble's");
  return reached;
}

}  // namespace

ObservationView Details::observationsOf(const Columns *predicted, const Columns &values, const Columns &variances,
                                        int64_t members) {
  require(sameMaps(*values.map, *variances.map) && (!predicted || sameMaps(*values.map, *predicted->map)),
          "the predictions, the values and the variances must be on one map");
  ranksOf(*values.map).agree([&] {
    require(values.count == 1 && variances.count == 1, "the values and the variances must have one column each");
    require(!predicted || predicted->count == members, "the ensemble has ", members, " members, and the predictions ",
            predicted ? predicted->count : 0);
  });

  return {values.map,
          values.element,
          predicted ? predicted->data : nullptr,
          predicted ? predicted->stride : 0,
          values.data,
          variances.data,
          true};
}

void Details::agreeOnCallback(const Map &map, const std::exception_ptr &failure) {
  ranksOf(map).conclude([&] {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (...) {
      fail(KAIROS_ERROR_CALLBACK, "the operator failed: ", currentCause().message);
    }
  });
}

FilterState &Details::stateOf(const Filter &filter) { return *filter.state_; }

Filter::Filter(const Teuchos::RCP<Teuchos::ParameterList> &parameters) {
  const CallScope scope(1);
  state_ = std::make_unique<FilterState>();
  Filter::setParameterList(parameters);
}

// The settings are read from the caller's own list, not from the filter's copy, so that they count as used there.
Filter::Filter(const Teuchos::ParameterList &parameters) {
  const CallScope scope(1);
  Settings settings(parameters);
  state_ = std::make_unique<FilterState>();
  state_->setSettings(std::move(settings), Teuchos::parameterList(parameters));
}

Filter::Filter(Filter &&other) noexcept : state_(std::move(other.state_)) {}
Filter::~Filter() = default;

Filter &Filter::operator=(Filter &&other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}

void Filter::setParameterList(const Teuchos::RCP<Teuchos::ParameterList> &parameters) {
  const CallScope scope(1);
  state_->setSettings(parameters ? Settings(*parameters) : Settings(Teuchos::ParameterList()), parameters);
}

Teuchos::RCP<Teuchos::ParameterList> Filter::getNonconstParameterList() { return state_->list; }
Teuchos::RCP<Teuchos::ParameterList> Filter::unsetParameterList() { return std::exchange(state_->list, Teuchos::null); }
Teuchos::RCP<const Teuchos::ParameterList> Filter::getParameterList() const { return state_->list; }
Teuchos::RCP<const Teuchos::ParameterList> Filter::getValidParameters() const { return schema(); }

std::string Filter::description() const {
  const std::string solver = state_->workspace->solver.name();
  return text("Kairos::Filter{", state_->problem.settings().isGlobal() ? "global" : "local", solver.empty() ? "" : ", ",
              solver, "}");
}

void Filter::describe(Teuchos::FancyOStream &out, Teuchos::EVerbosityLevel level) const {
  if (level == Teuchos::VERB_NONE) return;
  out << description() << '\n';
  if (level >= Teuchos::VERB_MEDIUM && state_->list) out << describeAsYaml(checked(*state_->list));
}

void Filter::setPoints(const MultiVector &coordinates) { state_->setPoints(placesIn(coordinates), 0); }

void Filter::setObservationSites(const MultiVector &coordinates) { state_->problem.setSites(placesIn(coordinates)); }

void Filter::setPointCutoffs(std::vector<double> cutoffs) {
  require(state_->problem.points().located, "call setPoints first");
  state_->problem.setPointCutoffs(std::move(cutoffs));
}

void Filter::setMesh(const Teuchos::RCP<const CrsMatrix> &mesh, std::vector<int32_t> layers) {
  require(state_->problem.points().located, "call setPoints first");
  state_->problem.setMesh(mesh, std::move(layers));
}

void Filter::setPiece(int64_t seed) { state_->problem.setPiece(seed); }

std::vector<double> Filter::modes() {
  const CallScope scope(1);
  const std::optional<Modes> &modes = state_->problem.modes();
  return modes ? download(modes->values) : std::vector<double>();
}

void Filter::setLevels(std::vector<double> levels) { state_->problem.setLevels(std::move(levels)); }

void Filter::setStaticEnsemble(const EnsembleView *ensemble) {
  if (!ensemble) {
    state_->problem.setStaticEnsemble(std::nullopt);
    return;
  }
  const Settings &settings = state_->problem.settings();
  const CallScope scope = enter(ensemble->points, settings);
  const CardScope withArrays(cardHolding(settings, *ensemble));
  const Ranks ranks = ranksOf(*ensemble->points);
  ranks.requireSame({{Digest::of(ensemble->members), "the number of static members"}, layoutOf(*ensemble)});

  const Members members(ensemble->members, ControlMember::None);
  const State state = ranks.agree([&] { return State(*ensemble, settings, &members); });
  checkAllAlive(ranks, state.fields(), members.all, "static value");
  state_->problem.setStaticEnsemble(ranks.agree([&] { return StaticEnsemble(state, members.all); }));
}

int64_t Filter::augmentedCount(int64_t members) {
  const CallScope scope(1);
  return state_->problem.anomalies(state_->problem.membersOf(members)).sizes.added();
}

void Filter::augment(const EnsembleView &ensemble, int64_t first, const EnsembleView &augmented) {
  Problem &problem = state_->problem;
  const CallScope scope = enter(ensemble.points, problem.settings());
  const CardScope withArrays(cardHolding(problem.settings(), ensemble));
  const Members members = agreeOnMembers(problem, ensemble);

  ranksOf(*ensemble.points).agree([&] {
    const Members written(augmented.members, ControlMember::None, true);
    State state(ensemble, problem.settings(), &members);
    const State into(augmented, problem.settings(), &written);
    const Anomalies anomalies = problem.anomalies(members);
    const Augmentation &sizes = anomalies.sizes;
    Details::augment(state, anomalies, problem.staticsInUse());
    require(first >= 0 && first <= sizes.added() - written.all, written.all, " augmented members from ", first,
            " on are asked for, but there are ", sizes.added());
    requireAlike(state, into, "the augmented members");

    for (size_t f = 0; f < state.fields().size(); f++) {
      const StateField &field = into.fields()[f];
      require(field.points == 0 || field.allMembers != state.fields()[f].allMembers,
              "the augmented members need arrays of their own");
      writeAugmented(sizes, anomalies.modes ? anomalies.modes->values.data() : nullptr, state.fields()[f],
                     problem.settings().variable(field.name), int(first), written.all, field);
    }

    into.publish();
    fence();
  });
}

void Filter::setAugmentedPredictions(int64_t count, const ObservationView &predictions) {
  const CallScope scope(1);
  const CardScope withArrays(cardHolding(state_->problem.settings(), predictions));
  require(predictions.map != Teuchos::null, "the observations have no map");
  state_->problem.setAugmentedPredictions(GivenPredictions{
      count, Observed(predictions, Members(count, ControlMember::None), Observed::Predictions).copy()});
}

std::vector<double> Filter::impacts(const EnsembleView &forecast, const EnsembleView &sensitivity,
                                    const ObservationView &observations) {
  const CallScope scope = enter(forecast.points, state_->problem.settings());
  return impactsOf(*state_, forecast, sensitivity, observations);
}

std::pair<double, double> Filter::cutoff() const {
  const auto &learnt = state_->cycles.upcoming().cutoff;
  return learnt ? std::pair(learnt->cutoff, learnt->curvature)
                : std::pair(state_->problem.settings().localization.cutoff.value_or(NAN), 0.0);
}

void Filter::setCutoff(double cutoff, double memory) {
  require(state_->problem.settings().adaptiveCutoff, "a cutoff is learnt only with Localization/Adaptive");
  if (!(cutoff > 0 && memory >= 0 && std::isfinite(cutoff + memory)))
    fail(KAIROS_ERROR_DATA, "the cutoff is ", cutoff, " and its memory ", memory,
         "; the first must be positive, and the second not negative");
  state_->cycles.setCutoff(LearntCutoff{cutoff, memory});
}

void Filter::setLocalization(const Teuchos::RCP<const CrsMatrix> &q) { state_->problem.setMatrix(q); }

void Filter::setObservationLabels(ObservationLabels labels) { state_->problem.setLabels(std::move(labels)); }

void Filter::setPredictor(Predictor predictor) { state_->problem.setPredictor(std::move(predictor)); }

void Filter::setProgress(Progress progress) { state_->problem.setProgress(std::move(progress)); }

void Filter::setErrorCorrelations(const ErrorCorrelations &correlations) {
  const CallScope scope(1);
  state_->problem.setWhitening(Whitening(correlations));
}

void Filter::analyze(const EnsembleView &ensemble, const ObservationView &observations) {
  const CallScope scope = enter(ensemble.points, state_->problem.settings());
  Details::analyze(*state_, ensemble, observations, nullptr);
}

void Filter::analyze(const EnsembleView &ensemble, const ObservationOperator &h, const ObservationView &observations) {
  const CallScope scope = enter(ensemble.points, state_->problem.settings());
  Details::analyze(*state_, ensemble, observations, h.interpolator_.get());
}

Transforms Filter::computeTransforms(const MapPtr &points, int64_t members, const ObservationView &observations,
                                     const std::string &variable) {
  const CallScope scope = enter(points, state_->problem.settings());
  return Transforms(storeAnalysis(*state_, points, members, observations, variable));
}

void Filter::predict(const EnsembleView &ensemble, const ObservationOperator &h, double *predicted,
                     int64_t stride) const {
  const Settings &settings = state_->problem.settings();
  const CallScope scope = enter(ensemble.points, settings);
  const CardScope withArrays(cardHolding(settings, ensemble));
  const Ranks ranks = ranksOf(*ensemble.points);
  const int64_t count = localSize(*h.getRangeMap());
  ranks.requireSame({{Digest::of(ensemble.members), "the number of members"}, layoutOf(ensemble)});

  const Members members(std::max<int64_t>(ensemble.members, 2), ControlMember::None);
  require(ensemble.members > 0, "the number of members is ", ensemble.members, "; at least 1 is needed");
  const Members *layout = ensemble.members > 1 ? &members : nullptr;

  // The caller's array of predictions is treated as a field on the observations, so that it may lie in any memory.
  const Field output{"predicted", KAIROS_DOUBLE, predicted, 1, 1, 1, stride};
  const std::pair<State, State> states = ranks.agree([&] {
    return std::pair{State(ensemble, settings, layout),
                     State({h.getRangeMap(), ensemble.members, {output}}, settings, layout)};
  });
  const State &state = states.first;
  const State &result = states.second;
  h.interpolator_->requireOrderOf(ensemble);
  const auto made = h.interpolator_->predict(state.fields(), localSize(*ensemble.points), int(ensemble.members));
  ranks.agree([&] {
    const kairos_solver_field &into = result.fields()[0].rows;
    for (int64_t j = 0; j < ensemble.members && count > 0; j++)
      copyOnDevice(static_cast<double *>(into.data) + j * into.member_stride, made.data() + j * count, count);
    result.publish();
  });
}

void Filter::meanAndSpread(const EnsembleView &ensemble, const EnsembleView *mean, const EnsembleView *spread) const {
  const Settings &settings = state_->problem.settings();
  const CallScope scope = enter(ensemble.points, settings);
  const CardScope withArrays(cardHolding(settings, ensemble));
  const Ranks ranks = ranksOf(*ensemble.points);
  const Members members = agreeOnMembers(state_->problem, ensemble);
  ranks.requireSame({{Digest::of(!mean, !spread), "whether the mean and the spread are wanted"}});
  const State state = ranks.agree([&] { return State(ensemble, settings, &members); });
  // The two results are written one after the other, because the kernels' copies of their arrays may overlap.
  for (const EnsembleView *view : {mean, spread}) {
    if (!view) continue;
    const State result = singleLike(state, ensemble, *view, settings, view == mean ? "the mean" : "the spread");
    ranks.agree([&] {
      for (size_t f = 0; f < state.fields().size(); f++) {
        const StateField *into = &result.fields()[f];
        Details::meanAndSpread(state.fields()[f], members.analysed, view == mean ? into : nullptr,
                               view == mean ? nullptr : into);
      }
      result.publish();
    });
  }
}

void Filter::recenter(const EnsembleView &ensemble, const EnsembleView &center) const {
  const Settings &settings = state_->problem.settings();
  const CallScope scope = enter(ensemble.points, settings);
  const CardScope withArrays(cardHolding(settings, ensemble));
  const Ranks ranks = ranksOf(*ensemble.points);
  const Members members = agreeOnMembers(state_->problem, ensemble);
  const State state = ranks.agree([&] { return State(ensemble, settings, &members); });
  const State centers = singleLike(state, ensemble, center, settings, "the center");
  checkAllAlive(ranks, state.fields(), members.all, "state value");

  afterFirstWrite([&] {
    ranks.conclude([&] {
      for (size_t f = 0; f < state.fields().size(); f++)
        Details::recenter(state.fields()[f], members.analysed, centers.fields()[f]);
      state.publish();
    });
  });
}

std::vector<double> Filter::inflation() const {
  const Array<double> &inflation = state_->cycles.upcoming().inflation;
  return download(inflation);
}

void Filter::setInflation(const std::vector<double> &inflation) {
  const CallScope scope(1);
  state_->cycles.setInflation(inflationFrom(inflation));
}

int64_t Filter::count(kairos_count which) const {
  const auto &counts = lastResults(*state_).counts;
  require(unsigned(which) < counts.size(), "there is no count ", int(which));
  return counts[which];
}

std::vector<int32_t> Filter::flags() const {
  lastResults(*state_);  // This throws if there has been no analysis.
  return state_->workspace->screening.flags();
}

std::string Filter::timings() const {
  const Results &results = lastResults(*state_);
  const CallScope scope = enter(results.points, state_->problem.settings());
  return text("solver: ", state_->workspace->solver.name(), "\n",
              results.timings.table(ranksOf(*results.points), results.flops));
}

void Filter::setAnalysisPredictions(const ObservationView &observations) {
  Results &results = lastResults(*state_, true);
  const CallScope scope = enter(results.points, state_->problem.settings());
  const CardScope withArrays(cardHolding(state_->problem.settings(), observations));
  ranksOf(*results.points).agree([&] {
    require(observations.map != Teuchos::null, "the observations have no map");
    results.departures->setAnalysis(
        Observed(observations, results.members, Observed::Predictions, state_->problem.predictor()));
  });
}

std::vector<double> Filter::diagnostic(kairos_observation_diagnostic which) const {
  return lastResults(*state_, true).departures->get(which);
}

std::vector<double> Filter::diagnostic(kairos_point_diagnostic which) const {
  const PointRecord &record = *lastResults(*state_, true).record;
  if (which == KAIROS_POINT_SIGNAL) return download(record.signal);
  if (which == KAIROS_POINT_INFLATION) return download(record.inflation);

  require(which == KAIROS_POINT_OBSERVATIONS, "there is no point diagnostic ", int(which));
  const auto used = download(record.used);
  std::vector<double> counts = largeVector<double>(used.size());
  std::copy(used.begin(), used.end(), counts.begin());
  return counts;
}

std::vector<double> Filter::diagnostic(kairos_type_statistic which) const {
  const CallScope scope(1);
  const Results &results = lastResults(*state_, true);
  return results.departures->ofTypes(ranksOf(*results.points), which);
}

EnsembleView Filter::ensembleOf(const Columns &ensemble, const ObservationOperator *h) const {
  const MapPtr points = state_->problem.pointMap();
  const bool hasPoints = ranksOf(*ensemble.map).all(points != Teuchos::null);
  if (h) requireSameOrder(*h->getDomainMap(), *ensemble.map, 1, "the ensemble's rows", "the operator's domain map");
  return Details::ensembleOf(ensemble, hasPoints ? points : ensemble.map);
}

bool Filter::hasMissingValue() const { return state_->problem.settings().missing.has_value(); }

bool Filter::keepsDiagnostics() const { return state_->problem.settings().diagnostics; }

void Filter::maskMissing(const Columns &copy) const {
  const CallScope scope = enter(copy.map, state_->problem.settings());
  const CardScope inTrilinos(noCard);
  const EnsembleView view = Details::ensembleOf(copy, copy.map);
  const Members members = agreeOnMembers(state_->problem, view);
  ranksOf(*copy.map).agree(
      [&] { missingToNaN(State(view, state_->problem.settings(), &members).fields()[0], members.all); });
}

}  // namespace Kairos
