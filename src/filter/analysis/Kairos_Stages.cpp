#include "analysis/Kairos_Stages.hpp"

#include "analysis/Kairos_Flops.hpp"
#include "core/Kairos_Numbering.hpp"
#include "ensemble/Kairos_Rotation.hpp"
#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {
namespace {

Observed predictionsIn(const Array<double> &predicted, const MapPtr &observations, const Members &members) {
  return {{observations, KAIROS_DOUBLE, predicted.data(), localSize(*observations), nullptr, nullptr, true},
          members,
          Observed::Predictions};
}

/// Weights without a variable are for any, so there is a set for each list of types that some variable has.
std::set<TypeSet> typesOfWeights(const Settings &settings, const std::string &variable) {
  std::set<TypeSet> all{settings.variable(variable).types};
  for (const auto &[name, other] : settings.variables) {
    if (variable.empty()) all.insert(other.types);
  }
  return all;
}

/// Transforms and impacts are not of all methods.
void checkMethods(const Problem &problem, const Request &request, const Members &members) {
  const Settings &settings = problem.settings();
  const char *what = request.sensitivity ? "impacts" : !request.ensemble ? "stored transforms" : nullptr;
  const auto refuse = [&](bool condition, const char *name) {
    if (what && condition) fail(KAIROS_ERROR_PARAMETER, name, " cannot be combined with ", what);
  };
  refuse(settings.modes.has_value(), "Localization/Vertical Space: Model");
  refuse(problem.staticWeight() > 0, "Static/Weight");
  refuse(request.sensitivity && settings.isSpaced(), "Localization/Weight Spacing");
  refuse(!request.ensemble && settings.adaptiveCutoff, "Localization/Adaptive");
  refuse(!request.ensemble && settings.inflation.additive > 0, "Inflation/Additive");
  if (request.sensitivity) return;
  require(problem.staticEnsemble() || !(settings.staticWeight > 0.0 || settings.inflation.additive > 0),
          settings.inflation.additive > 0 ? "Inflation/Additive" : "Static/Weight",
          " is set, but there is no static ensemble");
  require(members.all > 1 || settings.inflation.additive == 0, "Inflation/Additive needs more than one member");
}

/// A type's cutoffs are checked where Q is built, which for the caller's Q has happened already.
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

/// An ensemble that is one array has no names, so the settings of a named variable could never apply to it.
void checkVariables(const EnsembleView &ensemble, const Settings &settings) {
  const std::string unnamed = Field().name;
  if (ensemble.fields.size() != 1 || ensemble.fields.front().name != unnamed) return;
  for (const auto &[name, variable] : settings.variables) {
    const bool hasEffect = variable.lower || variable.upper || variable.types || variable.transform != Transform::None;
    const bool isFromSchema = name == anyName;  // as in a list that took its defaults from the valid parameters
    if (name == unnamed || isFromSchema || !hasEffect) continue;
    fail(KAIROS_ERROR_PARAMETER, "the settings name the variable ", name, ", but the ensemble is one array; call it ",
         unnamed, " in the settings, or pass fields with names");
  }
}

Array<double> predictMembers(const Request &request, const Members &members, const std::optional<State> &state) {
  return request.h ? request.h->predict(state->fields(), localSize(*request.points), members.all) : Array<double>();
}

/// The operator's, from a few augmented members at a time.
Array<double> predictAugmented(const Ranks &ranks, const Request &request, const State &state, const Settings &settings,
                               const Prior &prior) {
  const int total = prior.sizes.added(), atOnce = std::min(total, 16);
  const int64_t count = localSize(*request.observations.map);
  std::vector<StateField> fields;
  std::vector<Array<double>> memory;
  Array<double> predicted = ranks.agree([&] {
    for (StateField &field : fields = state.fields()) {
      const int64_t dofs = field.rows.dofs, rows = field.points * dofs;
      field.allMembers = memory.emplace_back(allocate<Array<double>>("Kairos::augmentedMembers", rows * atOnce)).data();
      field.rows = {field.allMembers, nullptr, 0, dofs, dofs, 1, rows, NAN, -INFINITY, INFINITY};
    }
    return allocate<Array<double>>("Kairos::augmentedPredictions", total * count);
  });
  for (int first = 0; first < total; first += atOnce) {
    const int width = std::min(atOnce, total - first);
    for (size_t f = 0; f < fields.size(); f++)
      writeAugmented(prior.sizes, prior.modes, state.fields()[f], settings.variable(fields[f].name), first, width,
                     fields[f]);
    copyOnDevice(predicted.data() + first * count, request.h->predict(fields, localSize(*request.points), width).data(),
                 width * count);
  }
  return predicted;
}

double flopsOf(const Task &task) {
  const double m = task.members.analysed, dofs = double(task.shape().dofs);
  const double applying = 2 * m * m * dofs * double(task.points);
  if (!task.localizer) return applying;
  const std::vector<int32_t> &lengths = task.localizer->lengths().each();
  const int most = task.settings.maxObservations.value_or(INT32_MAX);
  const size_t step = lengths.size() / 4096 * 2 + 1;  // a sample serves, and costs a GPU's analysis nothing
  double sum = 0, samples = 0;
  for (size_t i = 0; i < lengths.size(); i += step, samples++)
    sum += flopsOfPoint(task.solver.isEigen(), m, std::min(most, lengths[i]), task.references ? m : dofs);
  const double interpolating =
      task.references ? applying + m * m * task.references->corners() * double(task.points) : 0;
  return interpolating + (samples > 0 ? sum / samples * double(lengths.size()) : 0);
}

}  // namespace

void compareRanks(const Ranks &ranks, const Problem &problem, const Request &request) {
  ranks.requireSame(
      {{problem.settings().shared, "the settings"},
       {Digest::of(request.members), "the number of members"},
       {Digest::of(problem.labels().typeNames), "the names of the observation types"},
       {Digest::of(problem.hasMatrix(), problem.points().axes, problem.piece()), "what the localization is from"},
       {Digest::of(request.variable), "the variable"},
       {Digest::of(problem.levels(), problem.staticEnsemble() ? problem.staticEnsemble()->members() : 0,
                   problem.augmentedPredictions().has_value()),
        "the levels, the static ensemble or the augmented predictions"},
       layoutOf(request.ensemble ? *request.ensemble : EnsembleView())});
}

Members checkRequest(Problem &problem, const CycleState &cycles, const Request &request) {
  const Members members = problem.membersOf(request.members);
  const std::optional<LearntCutoff> &learnt = cycles.upcoming().cutoff;
  problem.setLearntCutoff(learnt ? std::optional(learnt->cutoff) : std::nullopt);
  checkMethods(problem, request, members);
  const int64_t points = localSize(*request.points), inflated = int64_t(cycles.upcoming().inflation.size());
  require(request.observations.map != Teuchos::null, "the observations have no map");
  problem.checkLocalization(*request.points);
  require(inflated == 0 || inflated == points, "the inflation is set for ", inflated, " points on a rank that has ",
          points);
  checkAvailable(problem.settings());
  checkLabels(Labels(problem.labels(), *request.observations.map), problem.settings());
  if (request.ensemble) checkVariables(*request.ensemble, problem.settings());
  return members;
}

std::optional<State> reachEnsemble(const Problem &problem, const Request &request, const Members &members) {
  if (!request.ensemble) return std::nullopt;
  const bool onlySolved = !request.h && !request.sensitivity && !problem.isAugmented();
  State state(*request.ensemble, problem.settings(), &members, onlySolved && stagesFields(problem.settings()));
  if (!request.sensitivity) problem.augment(state);
  return state;
}

void checkAcrossRanks(const Ranks &ranks, const Problem &problem, const Request &request, const Members &members,
                      const std::optional<State> &state) {
  const Map &observations = *request.observations.map;
  require(isOneToOne(observations), "each observation must live on exactly one rank");
  if (!problem.settings().isGlobal())
    requireSameOrder(*problem.pointMap(), *request.points, 1, "the ensemble's points", "the localization's");
  if (request.h) {
    require(sameMaps(*request.h->observations, observations), "the observations must be on the operator's range map");
    request.h->requireOrderOf(*request.ensemble);
  }
  if (state) checkAllAlive(ranks, state->fields(), members.all, "state value");
}

Prior preparePrior(Problem &problem, const Request &request, const Members &members,
                   const std::optional<State> &state) {
  Prior prior{members, {}, {members.analysed}};
  if (!state) return prior;
  if (request.sensitivity) return prior.analysed.emplace(*state), prior;
  prior.analysed.emplace(*state, problem.settings(), members.analysed);
  if (!problem.isAugmented()) return prior;
  const Augmentation &sizes = prior.sizes = problem.augmentation(members);
  if (sizes.modulated) prior.modes = problem.modes()->values.data();
  require(int64_t(sizes.modes) * (sizes.own() + sizes.statics) <= mostMembers, "the members times the ", sizes.modes,
          " vertical modes are more than the limit of ", mostMembers, "; lower Localization/Vertical Modes");
  prior.members = Members(sizes.columns(), ControlMember::None);
  return prior;
}

Predictions predict(const Ranks &ranks, const Problem &problem, const Request &request, const Members &members,
                    const std::optional<State> &state, const Prior &prior) {
  Predictions predicted{predictMembers(request, members, state), {}};
  if (prior.sizes.isPlain()) return predicted;
  const Augmentation &sizes = prior.sizes;
  const int64_t count = localSize(*request.observations.map);
  const std::optional<GivenPredictions> &given = problem.augmentedPredictions();
  ranks.agree([&] {
    require(!given || (given->members == sizes.added() && int64_t(given->values.size()) == given->members * count),
            "there are predictions of ", given ? given->members : 0, " augmented members, but there are ",
            sizes.added(), " of those, and ", count, " observations");
  });
  if (given) predicted.augmented = given->values;
  if (!given && request.h) predicted.augmented = predictAugmented(ranks, request, *state, problem.settings(), prior);
  return predicted;
}

Observed reachObservations(const Problem &problem, const Request &request, const Members &members, const Prior &prior,
                           const Predictions &predicted) {
  Observed observed(request.observations, members, request.h ? Observed::Values : Observed::Both, problem.predictor());
  if (request.h) observed.predicted = predictionsIn(predicted.members, request.observations.map, members).predicted;
  if (!prior.sizes.isPlain()) observed.augment(prior.sizes.added(), predicted.augmented);
  return observed;
}

Screened screen(const Problem &problem, const CycleState &cycles, const Request &request, const Members &members,
                const Prior &prior, const Observed &observed, Localizer *localizer, Screening &screening) {
  const Labels labels(problem.labels(), *request.observations.map);
  const bool needsKey = !request.ensemble || cycles.isOpen();
  const Settings &settings = problem.settings();
  const bool keepsOrder =
      settings.huberThreshold || settings.adaptiveCutoff || request.sensitivity || !problem.whitening().empty();
  const RowPlaces places =
      localizer ? localizer->halo().placesOf(observed.count, keepsOrder) : RowPlaces{observed.count};
  Screened screened{{}, {problem.siteChanges(), 0}, {}};
  if (problem.settings().diagnostics) screened.departures.emplace(observed, members.analysed, labels);
  if (needsKey) screened.key.digest = observed.digestOfValues() + observed.digestOfPredictions();
  screened.flags = screening.normalize(observed, {prior.sizes, members.innovations()}, labels, settings, places,
                                       [&](const PredictedPiece &piece) {
                                         if (screened.departures) screened.departures->addForecast(piece, prior.sizes);
                                       });
  if (screened.departures) screened.departures->setFlags(screening.flags());
  return screened;
}

FlagCounts countFlags(const Ranks &ranks, const Members &members, const Observed &observed, FlagCounts flags) {
  ranks.reduce(flags.data(), flags.size(), MPI_SUM);
  if (flags[KAIROS_FLAG_USED] == 0)
    checkAllAlive(
        ranks,
        [&](const FieldVisitor &visit) {
          observed.forPieces([&](const PredictedPiece &piece) { visit(piece.members); });
        },
        members.all, "prediction");
  return flags;
}

void whiten(const Problem &problem, const Request &request, Screening &screening) {
  screening.whiten(problem.whitening(), Labels(problem.labels(), *request.observations.map));
}

Plan planTask(const Problem &problem, const Request &request, const Members &members, const Prior &prior,
              const Cycle &cycle, Localizer *localizer, Workspace &workspace, Timings &timings) {
  const Settings &settings = problem.settings();
  const int m = members.analysed;
  const int64_t points = localSize(*request.points);
  Plan plan{{ranksOf(*request.points), settings, prior.members, Labels(problem.labels(), *request.observations.map),
             workspace.screening, localizer, workspace.solver, timings, points,
             cycle.inflation.size() > 0 ? cycle.inflation.data() : nullptr},
            {},
            {},
            nullptr};
  Task &task = plan.task;
  task.references = problem.references();
  if (!prior.sizes.isPlain()) task.augmented = &prior.sizes;
  task.modes = prior.modes;
  task.isPiece = problem.piece().has_value();
  if (problem.progress()) task.progress = &problem.progress();
  if (settings.inflation.adaptive) task.nextInflation = allocate<Array<double>>("Kairos::inflation", points);
  if (settings.diagnostics && !request.listed) task.record.emplace(points);
  if (settings.rotationSeed)
    plan.rotation = upload("Kairos::rotation", randomRotation(m, *settings.rotationSeed, cycle.rotations));

  if (prior.analysed) {
    task.fieldsOnHost = prior.analysed->fields()[0].leftOnHost;
    for (const StateField &field : prior.analysed->fields())
      task.groups[settings.variable(field.name).types].fields.push_back(beforeRotation(field, settings));
    if (settings.rotationSeed) workspace.rotation.reserve(m);
    return plan;
  }
  task.listed = request.listed;
  const int64_t count = !localizer ? 1 : request.listed ? int64_t(request.listed->size()) : points;
  plan.stored = std::make_shared<StoredAnalysis>(
      StoredAnalysis{request.points, settings, members, request.variable, {}, plan.rotation});
  for (const TypeSet &types : typesOfWeights(settings, request.variable))
    task.groups[types].weights = plan.stored->weights[types] = Weights(m, count, !localizer);
  return plan;
}

void drawNoise(const Problem &problem, const Cycle &cycle, const Members &members, Plan &plan) {
  const Task &task = plan.task;
  if (task.settings.inflation.additive == 0) return;
  const uint64_t own = task.ranks.agree([&] {
    uint64_t sum = 0;
    for (const double delta : task.screening.departures()) sum += digestWith(0, delta);
    return sum;
  });
  const uint64_t seed = (problem.piece() ? uint64_t(*problem.piece()) : task.ranks.reduced(own, MPI_SUM)) + cycle.draws;
  plan.noise = task.ranks.agree([&] {
    return Noise(members.analysed, problem.staticEnsemble()->members(), task.settings.inflation.additive, seed);
  });
}

void reserveWorkspace(Method &method, const Task &task, const Request &request) {
  const Ranks &ranks = task.ranks;
  const auto reserveOn = [&](int card) { ranks.agree([&] { method.reserve(task, card); }); };
  kairos_shape solved = task.shape();
  if (task.references) solved.points = task.references->count(), solved.dofs = solved.members;
  const int card = task.localizer ? cardFor(ranks, task.settings, solved, task.localizer->lengths().entries())
                                  : cardAskedFor(ranks, task.settings);
  try {
    reserveOn(card);
  } catch (const Error &) {
    if (card == noCard || task.settings.device == DeviceChoice::Gpu) throw;
    reserveOn(noCard);  // with Auto, a full card leaves the CPU
  }
  // Enough for the predictions that follow the write, and for their means and spreads.
  if (request.h && task.settings.diagnostics)
    ranks.requireMemory(request.h->bytesToPredict(task.members.all + 4) + 2 * ranks.margin());
}

void finish(const Problem &, const std::optional<State> &state, const Members &members, const Prior &prior,
            const Plan &plan, RowUpdate &rows) {
  if (state) {
    finishFields(*prior.analysed, members.analysed, plan.rotation, rows);
    for (const StateField &field : state->fields()) plan.noise.addTo(field);
    state->publish();
  }
  Kokkos::fence();
}

void predictAnalysis(const Ranks &ranks, const Request &request, const Members &members,
                     const std::optional<State> &state, std::optional<Departures> &departures) {
  if (!request.h || !departures) return;
  afterFirstWrite([&] {
    const Array<double> predicted = predictMembers(request, members, state);
    ranks.agree([&] { departures->setAnalysis(predictionsIn(predicted, request.observations.map, members)); });
  });
}

Cycle nextCycle(Cycle cycle, const Task &task, const std::optional<LearntCutoff> &cutoff) {
  cycle.cutoff = cutoff, cycle.draws++;
  if (task.settings.inflation.adaptive) cycle.inflation = task.nextInflation, cycle.learnt = true;
  if (task.settings.rotationSeed) cycle.rotations++;
  return cycle;
}

Results resultsOf(const Problem &problem, const Request &request, const Members &members, const Task &task,
                  const FlagCounts &flags, const Tally &tally, std::optional<Departures> departures) {
  Results results{request.points, members, problem.changes(), task.timings, flopsOf(task)};
  results.counts[KAIROS_COUNT_POINTS] = task.points;
  results.counts[KAIROS_COUNT_UNOBSERVED_POINTS] = tally.unobservedPoints;
  results.counts[KAIROS_COUNT_MASKED_ROWS] = tally.maskedRows;
  results.counts[KAIROS_COUNT_OBSERVATIONS] = task.screening.rows().count;
  task.ranks.reduce(results.counts.data(), KAIROS_COUNT_USED, MPI_SUM);
  std::copy(flags.begin(), flags.end(), results.counts.begin() + KAIROS_COUNT_USED);
  results.departures = std::move(departures);
  results.record = task.record;
  return results;
}

}  // namespace Kairos::Details
