// Implements the stages of an analysis.
#include "analysis/Kairos_Stages.hpp"

#include "analysis/Kairos_AdaptiveCutoff.hpp"
#include "analysis/Kairos_Robust.hpp"
#include "analysis/kernels/Kairos_AnalysisKernels.hpp"
#include "core/Kairos_Numbering.hpp"
#include "ensemble/Kairos_AugmentedMembers.hpp"
#include "ensemble/Kairos_Rotation.hpp"
#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {
namespace {

/// Wraps the operator's predictions, which are stored as [member][observation].
Observed predictionsIn(const Array<double> &predicted, const MapPtr &observations, const Members &members) {
  return {{observations, KAIROS_DOUBLE, predicted.data(), localSize(*observations), nullptr, nullptr, true},
          members,
          Observed::Predictions};
}

/// Throws if the settings name observation types that the labels cannot supply. The types that have their own cutoffs
/// are checked where Q is built, which for the caller's Q has happened already.
void checkLabels(const Labels &labels, const Settings &settings) {
  labels.check();
  for (const std::string &name : settings.monitored) labels.requireTypesFor(name);
  for (const auto &limit : settings.typeLimits) labels.requireTypesFor(limit.first);
  for (const auto &logged : settings.loggedTypes) labels.requireTypesFor(logged.first);
  for (const auto &variable : settings.variables) {
    if (!variable.second.types) continue;
    for (const std::string &name : *variable.second.types) labels.requireTypesFor(name);
  }
}

/// Throws if the ensemble is one unnamed array and the settings name a variable, since those could never apply to it.
void checkVariables(const EnsembleView &ensemble, const Settings &settings) {
  const std::string unnamed = Field().name;
  if (ensemble.fields.size() != 1 || ensemble.fields.front().name != unnamed) return;
  for (const auto &[name, variable] : settings.variables) {
    const bool hasEffect = variable.lower || variable.upper || variable.types || variable.transform != Transform::None;
    // A list that took its defaults from the valid parameters contains the schema's placeholder for a name.
    const bool isFromSchema = name == anyName;
    if (name == unnamed || isFromSchema || !hasEffect) continue;
    fail(KAIROS_ERROR_PARAMETER, "the settings name the variable ", name, ", but the ensemble is one array; call it ",
         unnamed, " in the settings, or pass fields with names");
  }
}

/// Returns the operator's predictions of the augmented members, as [member][observation]. It forms only a few of those
/// members at a time, to save memory. The call is collective.
Array<double> predictAugmented(const Ranks &ranks, Interpolator &h, int64_t points, const State &state,
                               const Settings &settings, const Anomalies &anomalies) {
  constexpr int mostMembersAtOnce = 16;
  const int total = anomalies.sizes.added();
  const int atOnce = std::min(total, mostMembersAtOnce);
  const int64_t count = localSize(*h.observations);
  const double *modes = anomalies.modes ? anomalies.modes->values.data() : nullptr;

  std::vector<StateField> fields;
  std::vector<Array<double>> memory;
  Array<double> predicted = ranks.agree([&] {
    fields = state.fields();
    for (StateField &field : fields) {
      const int64_t dofs = field.rows.dofs;
      const int64_t rows = field.points * dofs;
      field.allMembers = memory.emplace_back(allocate<Array<double>>("Kairos::augmentedMembers", rows * atOnce)).data();
      field.rows = {field.allMembers, nullptr, 0, dofs, dofs, 1, rows, NAN, -INFINITY, INFINITY};
    }
    return allocate<Array<double>>("Kairos::augmentedPredictions", total * count);
  });

  for (int first = 0; first < total; first += atOnce) {
    const int width = std::min(atOnce, total - first);
    for (size_t f = 0; f < fields.size(); f++)
      writeAugmented(anomalies.sizes, modes, state.fields()[f], settings.variable(fields[f].name), first, width,
                     fields[f]);
    copyOnDevice(predicted.data() + first * count, h.predict(fields, points, width).data(), width * count);
  }
  return predicted;
}

}  // namespace

Stages::Stages(FilterState &filter, DevicePlan &devices, const Request &request, const Ranks::Shared &subject)
    : filter_(filter),
      devices_(devices),
      problem_(filter.problem),
      settings_(problem_.settings()),
      request_(request),
      ranks_(ranksOf(*request.points)) {
  filter.results.reset();
  const Timings::Timer timer(timings_, Phase::Check);

  const int staticMembers = problem_.staticEnsemble() ? problem_.staticEnsemble()->members() : 0;
  ranks_.requireSame(
      {{settings_.shared, "the settings"},
       {Digest::of(request.members), "the number of members"},
       {Digest::of(problem_.labels().typeNames), "the names of the observation types"},
       {Digest::of(problem_.hasMatrix(), problem_.points().axes, problem_.piece()), "what the localization is from"},
       {Digest::of(problem_.levels(), staticMembers, problem_.augmentedPredictions().has_value()),
        "the levels, the static ensemble or the augmented predictions"},
       subject});
  ranks_.agree([&] { checkRequest(); });

  require(isOneToOne(*request.observations.map), "each observation must live on exactly one rank");
  if (!settings_.isGlobal())
    requireSameOrder(*problem_.pointMap(), *request.points, 1, "the ensemble's points", "the localization's");
}

void Stages::checkRequest() {
  members_ = problem_.membersOf(request_.members);
  const bool addsNoise = settings_.inflation.additive > 0;
  require(problem_.staticEnsemble() || !(settings_.staticWeight > 0.0 || addsNoise),
          addsNoise ? "Inflation/Additive" : "Static/Weight", " is set, but there is no static ensemble");
  anomalies_ = problem_.anomalies(*members_);

  require(request_.observations.map != Teuchos::null, "the observations have no map");
  problem_.checkLocalization(*request_.points);
  const int64_t points = localSize(*request_.points);
  const auto inflated = int64_t(filter_.cycles.upcoming().inflation.size());
  require(inflated == 0 || inflated == points, "the inflation is set for ", inflated, " points on a rank that has ",
          points);
  checkAvailable(settings_);
  checkLabels(labels(), settings_);

  // The last analysis may have run on another device.
  loadKernels();
  problem_.bringHere();
  statics_ = problem_.staticsInUse();
}

State Stages::reach(const EnsembleView &ensemble, bool mayLeaveOnHost) {
  const Timings::Timer timer(timings_, Phase::Check);
  State state = ranks_.agree([&] {
    checkVariables(ensemble, settings_);
    State reached(ensemble, settings_, &*members_, mayLeaveOnHost);
    augment(reached, *anomalies_, statics_);
    return reached;
  });
  checkAllAlive(ranks_, state.fields(), members_->all, "state value");
  return state;
}

void Stages::predict(Interpolator &h, const EnsembleView &ensemble, const State &state) {
  const Timings::Timer timer(timings_, Phase::Predict);
  require(sameMaps(*h.observations, *request_.observations.map),
          "the observations must be on the operator's range map");
  h.requireOrderOf(ensemble);

  const int64_t points = localSize(*request_.points);
  predicted_ = h.predict(state.fields(), points, members_->all);
  if (!anomalies_->sizes.isPlain() && !problem_.augmentedPredictions())
    augmentedPredicted_ = predictAugmented(ranks_, h, points, state, settings_, *anomalies_);
}

void Stages::observe() {
  local(Phase::Screen, [&] {
    const ObservationView &view = request_.observations;
    observed_.emplace(view, *members_, predicted_ ? Observed::Values : Observed::Both, problem_.predictor());
    if (predicted_) observed_->predicted = predictionsIn(*predicted_, view.map, *members_).predicted;
    if (anomalies_->sizes.isPlain()) return;

    const int added = anomalies_->sizes.added();
    const std::optional<GivenPredictions> &given = problem_.augmentedPredictions();
    require(!given || (given->members == added && int64_t(given->values.size()) == added * observed_->count),
            "there are predictions of ", given ? given->members : 0, " augmented members, but there are ", added,
            " of those, and ", observed_->count, " observations");
    observed_->augment(added, given ? given->values : augmentedPredicted_);
  });
}

ObservationKey Stages::findKey() {
  return local(Phase::Screen, [&] {
    return ObservationKey{problem_.siteChanges(), observed_->digestOfValues() + observed_->digestOfPredictions()};
  });
}

void Stages::enterCycle(const Cycle &cycle) {
  cycle_ = cycle;
  problem_.setLearntCutoff(cycle.cutoff ? std::optional(cycle.cutoff->cutoff) : std::nullopt);

  const InflationSettings &inflation = settings_.inflation;

  // If the cycles differ from each other, a new one must be remembered, so that its impacts can be found later.
  const bool cyclesDiffer =
      settings_.rotationSeed || settings_.adaptiveCutoff || inflation.adaptive || inflation.additive > 0;
  if (cyclesDiffer && &cycle == &filter_.cycles.upcoming()) rememberedAs_ = observed_->digestOfValues();
}

void Stages::joinCycle() {
  const CycleState &cycles = filter_.cycles;
  enterCycle(cycles.isOpen() ? cycles.cycleOf(ranks_, findKey()) : cycles.upcoming());
}

void Stages::joinCycleAndLeaveItOpen() {
  leftOpen_ = findKey();
  enterCycle(filter_.cycles.cycleOf(ranks_, *leftOpen_));
}

void Stages::recallCycle() {
  const Cycle *past = filter_.cycles.pastCycleOf(ranks_, observed_->digestOfValues());
  if (past) {
    enterCycle(*past);
  } else {
    joinCycle();
  }
}

void Stages::localize(Use &use) {
  const Timings::Timer timer(timings_, Phase::Localize);
  Workspace &workspace = *filter_.workspace;
  const LatticeLimits limits =
      settings_.isSpaced() ? OnLattice::limitsFor(settings_, *anomalies_, use) : LatticeLimits();
  Localizer *localizer = problem_.localizer(*request_.observations.map, use.points(), limits);

  use_ = &use;
  if (!localizer) {
    placement_ = &workspace.once;
  } else if (problem_.references()) {
    placement_ = &workspace.onLattice.with(*localizer, *problem_.references(), problem_.points());
  } else {
    placement_ = &workspace.atPoints.with(*localizer);
  }

  ranks_.agree([&] {
    cycle_.inflation.bringHere();
    const bool inflatesByPoint = cycle_.inflation.size() > 0 && !settings_.isLaterStep;
    figures_.emplace(settings_, localSize(*request_.points), inflatesByPoint ? cycle_.inflation.data() : nullptr);
    task_.emplace(Task{ranks_, settings_, *anomalies_, members_->innovations(), labels(), workspace.screening,
                       workspace.solver, timings_, problem_.progress() ? &problem_.progress() : nullptr});
  });

  devices_.review(*placement_, job());
  if (localizer) ranks_.agree([&] { localizer->countRows(); });
}

void Stages::screen() {
  const Timings::Timer timer(timings_, Phase::Screen);
  Screening &screening = filter_.workspace->screening;
  const Augmentation &sizes = anomalies_->sizes;
  ranks_.agree([&] {
    // Whitening, and the analyses at the sites, read the rows of all of a rank's own observations.
    const bool needsAll = !problem_.whitening().empty() || settings_.huberThreshold || settings_.adaptiveCutoff;
    Localizer *localizer = placement_->localizer();
    RowPlaces places = localizer ? localizer->halo().placesOf(observed_->count, needsAll) : RowPlaces{observed_->count};

    if (settings_.diagnostics) departures_.emplace(*observed_, members_->analysed, labels());
    const auto measure = [&](const PredictedPiece &piece) {
      if (departures_) departures_->addForecast(piece, sizes);
    };
    flags_ = screening.normalize(*observed_, {sizes, members_->innovations()}, labels(), settings_, std::move(places),
                                 measure);
    if (departures_) departures_->setFlags(screening.flags());
  });

  // If no observation is used, the cause may be a member whose predictions are all missing. That is an error.
  ranks_.reduce(flags_.data(), flags_.size(), MPI_SUM);
  if (flags_[KAIROS_FLAG_USED] == 0) {
    const auto show = [&](const FieldVisitor &visit) {
      observed_->forPieces([&](const PredictedPiece &piece) { visit(piece.members); });
    };
    checkAllAlive(ranks_, show, members_->all, "prediction");
  }

  observed_.reset();
  predicted_.reset();
  augmentedPredicted_.reset();

  ranks_.agree([&] { screening.whiten(problem_.whitening(), labels()); });
  weighRobustly(*task_, *figures_, problem_);
}

/// Returns the seed of the additive inflation, which is a digest of the innovations. So separate runs get different
/// noise without a setting, and the impacts of an analysis can draw its noise again.
uint64_t Stages::seedOfNoise(const State *state) const {
  if (problem_.piece()) return uint64_t(*problem_.piece());

  const uint64_t own = ranks_.agree([&] {
    uint64_t sum = 0;
    for (const double delta : filter_.workspace->screening.departures()) sum += digestWith(0, delta);
    if (!state || flags_[KAIROS_FLAG_USED] > 0) return sum;
    for (const StateField &field : state->fields())
      sum += reduce("Kairos::digestOfState", field.points * field.rows.dofs, DigestState{field.rows});
    return sum;
  });
  return ranks_.reduced(own, MPI_SUM);
}

void Stages::draw(const State *state) {
  const int m = members_->analysed;
  const double additive = settings_.inflation.additive;
  if (!settings_.rotationSeed && additive == 0) return;

  const Timings::Timer timer(timings_, Phase::Gather);
  const uint64_t seed = additive > 0 ? scrambled(seedOfNoise(state)) + cycle_.draws : 0;
  ranks_.agree([&] {
    if (settings_.rotationSeed)
      draws_.rotation = upload("Kairos::rotation", randomRotation(m, *settings_.rotationSeed, cycle_.rotations));
    if (additive > 0) draws_.noise = Noise(m, problem_.staticEnsemble()->members(), additive, seed);
  });
}

void Stages::learnCutoff() {
  const Timings::Timer timer(timings_, Phase::Screen);
  nextCutoff_ = adaptCutoff(*task_, *figures_, problem_, cycle_);
}

void Stages::prepare() {
  const Timings::Timer timer(timings_, Phase::Gather);
  ranks_.agree([&] { placement_->reserve(job()); });
  placement_->gather(job());
  ranks_.agree([&] { placement_->check(job()); });
}

void Stages::requireMemoryToPredict(const Interpolator &h) const {
  if (!departures_) return;

  // The means and spreads of the predictions take the room of a few more members.
  constexpr int forMoments = 4;
  const size_t bytes = h.bytesToPredict(members_->all + forMoments);
  ranks_.requireMemory(bytes + 2 * ranks_.margin());
  if (!onHost()) ranks_.agree([&] { allocate<Array<char>>("Kairos::analysisPredictions", bytes); });
}

void Stages::solve() {
  tally_ = writing(Phase::Solve, [&] {
    const Tally tally = placement_->solve(job());
    fence();
    return tally;
  });
}

void Stages::predictAnalysis(Interpolator &h, const State &state) {
  if (!departures_) return;
  const Timings::Timer timer(timings_, Phase::Predict);
  const Array<double> predicted = h.predict(state.fields(), localSize(*request_.points), members_->all);
  ranks_.agree([&] { departures_->setAnalysis(predictionsIn(predicted, request_.observations.map, *members_)); });
}

void Stages::conclude() {
  Cycle next = cycle_;
  next.cutoff = nextCutoff_;
  next.draws++;
  if (settings_.rotationSeed) next.rotations++;
  if (settings_.inflation.adaptive) {
    next.inflation = figures_->nextInflation;
    next.learnt = true;
  }

  if (rememberedAs_) filter_.cycles.remember(cycle_, *rememberedAs_);
  filter_.cycles.advance(cycle_, std::move(next), leftOpen_);
  problem_.setAugmentedPredictions(std::nullopt);

  Results results{request_.points, *members_, problem_.changes(), timings_, placement_->flops(job())};
  results.counts[KAIROS_COUNT_POINTS] = figures_->count;
  results.counts[KAIROS_COUNT_UNOBSERVED_POINTS] = tally_.unobservedPoints;
  results.counts[KAIROS_COUNT_MASKED_ROWS] = tally_.maskedRows;
  results.counts[KAIROS_COUNT_OBSERVATIONS] = filter_.workspace->screening.count();
  ranks_.reduce(results.counts.data(), KAIROS_COUNT_USED, MPI_SUM);
  std::copy(flags_.begin(), flags_.end(), results.counts.begin() + KAIROS_COUNT_USED);
  results.departures = std::move(departures_);
  results.record = figures_->record;
  filter_.results = std::move(results);
}

}  // namespace Kairos::Details
