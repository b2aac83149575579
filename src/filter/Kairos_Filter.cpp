#include "Kairos_Filter.hpp"

#include "ensemble/Kairos_Moments.hpp"
#include "filter/Kairos_Workbench.hpp"
#include "parameters/Kairos_Keys.hpp"

namespace Kairos {

using namespace Details;

namespace {

/// Opens a collective call.
CallScope enter(const MapPtr &points, const Settings &settings) {
  require(points != Teuchos::null, "the points have no map");
  const Ranks ranks = ranksOf(*points);
  const int threads = settings.threadsOr(nodeShare(ranks).threads);
  ranks.requireMemory();
  return CallScope(threads);
}

/// `Bench` is a Workbench, constant or not.
template <class Bench>
auto &resultsOf(Bench &bench, bool diagnostics = false) {
  require(bench.results.has_value(), "there has been no analysis, or the last one failed");
  require(!diagnostics || bench.results->departures, "the last analysis kept no diagnostics; set Diagnostics to true");
  return *bench.results;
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

Filter::Filter(const Teuchos::RCP<Teuchos::ParameterList> &parameters) {
  const CallScope scope(1);
  bench_ = std::make_unique<Workbench>();
  Filter::setParameterList(parameters);
}

Filter::Filter(const Teuchos::ParameterList &parameters)
    : Filter(Teuchos::rcp(new Teuchos::ParameterList(parameters))) {}
Filter::Filter(Filter &&other) noexcept : bench_(std::move(other.bench_)) {}
Filter::~Filter() = default;

Filter &Filter::operator=(Filter &&other) noexcept {
  bench_ = std::move(other.bench_);
  return *this;
}

void Filter::setParameterList(const Teuchos::RCP<Teuchos::ParameterList> &parameters) {
  const CallScope scope(1);
  Settings settings(parameters ? *parameters : Teuchos::ParameterList());
  if (settings.inflation.multiplicative != bench_->settings.inflation.multiplicative) bench_->inflation = {};
  if (settings.rotationSeed != bench_->settings.rotationSeed) bench_->rotations = 0;
  bench_->settings = std::move(settings);
  bench_->list = parameters;
}

Teuchos::RCP<Teuchos::ParameterList> Filter::getNonconstParameterList() { return bench_->list; }
Teuchos::RCP<Teuchos::ParameterList> Filter::unsetParameterList() { return std::exchange(bench_->list, Teuchos::null); }
Teuchos::RCP<const Teuchos::ParameterList> Filter::getParameterList() const { return bench_->list; }
Teuchos::RCP<const Teuchos::ParameterList> Filter::getValidParameters() const { return schema(); }

std::string Filter::description() const {
  const std::string &solver = bench_->solver.name();
  return text("Kairos::Filter{", bench_->isGlobal() ? "global" : "local", solver.empty() ? "" : ", ", solver, "}");
}

void Filter::describe(Teuchos::FancyOStream &out, Teuchos::EVerbosityLevel level) const {
  if (level == Teuchos::VERB_NONE) return;
  out << description() << '\n';
  if (level >= Teuchos::VERB_MEDIUM && bench_->list) out << describeAsYaml(checked(*bench_->list));
}

void Filter::setLocalization(const Teuchos::RCP<const CrsMatrix> &q) {
  bench_->plan.reset();
  bench_->q = q;
}

void Filter::setObservationLabels(ObservationLabels labels) {
  if (labels.ids != bench_->labels.ids) bench_->plan.reset();
  bench_->labels = std::move(labels);
}

void Filter::setErrorCorrelations(const ErrorCorrelations &correlations) {
  const CallScope scope(1);
  bench_->whitening = Whitening(correlations);
}

void Filter::analyze(const EnsembleView &ensemble, const ObservationView &observations) {
  const CallScope scope = enter(ensemble.points, bench_->settings);
  bench_->analyze(ensemble, nullptr, observations);
}

void Filter::analyze(const EnsembleView &ensemble, const ObservationOperator &h, const ObservationView &observations) {
  const CallScope scope = enter(ensemble.points, bench_->settings);
  bench_->analyze(ensemble, h.interpolator_.get(), observations);
}

Transforms Filter::computeTransforms(const MapPtr &points, int64_t members, const ObservationView &observations,
                                     const std::string &variable) {
  const CallScope scope = enter(points, bench_->settings);
  return Transforms(bench_->store(points, members, observations, variable));
}

void Filter::predict(const EnsembleView &ensemble, const ObservationOperator &h, double *predicted,
                     int64_t stride) const {
  const CallScope scope = enter(ensemble.points, bench_->settings);
  const Ranks ranks = ranksOf(*ensemble.points);
  const int64_t count = localSize(*h.getRangeMap());
  ranks.requireSame(std::to_string(ensemble.members), "the number of members");
  const Members members(std::max<int64_t>(ensemble.members, 2), ControlMember::None);
  require(ensemble.members > 0, "the number of members is ", ensemble.members, "; at least 1 is needed");
  const Members *layout = ensemble.members > 1 ? &members : nullptr;
  const State state(ensemble, bench_->settings, layout);
  const State result({h.getRangeMap(), ensemble.members, {{"predicted", KAIROS_DOUBLE, predicted, 1, 1, 1, stride}}},
                     bench_->settings, layout);
  const auto made = h.interpolator_->predict(state.fields(), localSize(*ensemble.points), int(ensemble.members));
  ranks.agree([&] {
    const kairos_solver_field &into = result.fields()[0].rows;
    for (int64_t j = 0; j < ensemble.members && count > 0; j++) {
      Kokkos::deep_copy(Array<double>(static_cast<double *>(into.data) + j * into.member_stride, count),
                        Array<const double>(made.data() + j * count, count));
    }
    result.publish();
  });
}

void Filter::meanAndSpread(const EnsembleView &ensemble, const EnsembleView *mean, const EnsembleView *spread) const {
  const Settings &settings = bench_->settings;
  const CallScope scope = enter(ensemble.points, settings);
  const Ranks ranks = ranksOf(*ensemble.points);
  const Members members = agreeOnMembers(ranks, settings, ensemble.members);
  ranks.requireSame(text(!mean, !spread), "whether the mean and the spread are wanted");
  const State state(ensemble, settings, &members);
  for (const EnsembleView *view : {mean, spread}) {  // one at a time, since their copies may overlap
    if (!view) continue;
    const State result(*view, settings, nullptr);
    ranks.agree([&] { requireAlike(state, result, view == mean ? "the mean" : "the spread"); });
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
  const Settings &settings = bench_->settings;
  const CallScope scope = enter(ensemble.points, settings);
  const Ranks ranks = ranksOf(*ensemble.points);
  const Members members = agreeOnMembers(ranks, settings, ensemble.members);
  const State state(ensemble, settings, &members), centers(center, settings, nullptr);
  state.checkMembers(members.all);
  ranks.agree([&] { requireAlike(state, centers, "the center"); });
  afterFirstWrite([&] {
    ranks.conclude([&] {
      for (size_t f = 0; f < state.fields().size(); f++)
        Details::recenter(state.fields()[f], members.analysed, centers.fields()[f]);
      state.publish();
    });
  });
}

std::vector<double> Filter::inflation() const { return download(bench_->inflation.data(), bench_->inflation.size()); }

void Filter::setInflation(const std::vector<double> &inflation) {
  const CallScope scope(1);
  for (size_t i = 0; i < inflation.size(); i++) {
    if (inflation[i] > 0 && std::isfinite(inflation[i])) continue;
    fail(KAIROS_ERROR_DATA, "the inflation of a rank's point ", i, " is ", inflation[i],
         "; it must be positive and finite");
  }
  bench_->inflation = upload("Kairos::inflation", inflation);
}

int64_t Filter::count(kairos_count which) const {
  const auto &counts = resultsOf(*bench_).counts;
  require(unsigned(which) < counts.size(), "there is no count ", int(which));
  return counts[which];
}

std::vector<int32_t> Filter::flags() const {
  resultsOf(*bench_);
  return bench_->screening.flags();
}

std::string Filter::timings() const {
  const Results &results = resultsOf(*bench_);
  const CallScope scope = enter(results.points, bench_->settings);
  const Ranks ranks = ranksOf(*results.points);
  ranks.agree([&] { bench_->timings.setFlops("solve", bench_->flops()); });
  return "solver: " + bench_->solver.name() + "\n" + Timings::header() + bench_->timings.lines(ranks);
}

void Filter::setAnalysisPredictions(const ObservationView &observations) {
  Results &results = resultsOf(*bench_, true);
  const CallScope scope = enter(results.points, bench_->settings);
  ranksOf(*results.points).agree([&] {
    require(observations.map != Teuchos::null, "the observations have no map");
    results.departures->setAnalysis(Observed(observations, results.members, Observed::Predictions).predicted);
  });
}

std::vector<double> Filter::diagnostic(kairos_observation_diagnostic which) const {
  return resultsOf(*bench_, true).departures->get(which);
}

std::vector<double> Filter::diagnostic(kairos_point_diagnostic which) const {
  const PointRecord &record = *resultsOf(*bench_, true).record;
  if (which == KAIROS_POINT_SIGNAL) return download(record.signal.data(), record.signal.size());
  if (which == KAIROS_POINT_INFLATION) return download(record.inflation.data(), record.inflation.size());
  require(which == KAIROS_POINT_OBSERVATIONS, "there is no point diagnostic ", int(which));
  const auto used = download(record.used.data(), record.used.size());
  return {used.begin(), used.end()};
}

std::vector<double> Filter::diagnostic(kairos_type_statistic which) const {
  const CallScope scope(1);
  const Results &results = resultsOf(*bench_, true);
  return results.departures->ofTypes(ranksOf(*results.points), which);
}

EnsembleView Filter::ensembleOf(const Columns &ensemble) const {
  const bool hasQ = ranksOf(*ensemble.map).reduced<int64_t>(bench_->q != Teuchos::null, MPI_MIN);
  return Details::ensembleOf(ensemble, hasQ ? rowMapOf(*bench_->q) : ensemble.map);
}

bool Filter::hasMissingValue() const { return bench_->settings.missing.has_value(); }

bool Filter::keepsDiagnostics() const { return bench_->settings.diagnostics; }

void Filter::maskMissing(const Columns &copy) const {
  const CallScope scope = enter(copy.map, bench_->settings);
  const Members members = agreeOnMembers(ranksOf(*copy.map), bench_->settings, copy.count);
  missingToNaN(State(Details::ensembleOf(copy, copy.map), bench_->settings, &members).fields()[0], members.all);
}

}  // namespace Kairos
