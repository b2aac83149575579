#include "filter/Kairos_Stages.hpp"

#include "core/Kairos_Numbering.hpp"
#include "ensemble/Kairos_Rotation.hpp"
#include "filter/Kairos_Flops.hpp"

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
  ranks.requireSame({{problem.settings().shared, "the settings"},
                     {Digest::of(request.members), "the number of members"},
                     {Digest::of(problem.labels().typeNames), "the names of the observation types"},
                     {Digest::of(problem.hasMatrix(), problem.points().axes), "what the localization is from"},
                     {Digest::of(request.variable), "the variable"},
                     layoutOf(request.ensemble ? *request.ensemble : EnsembleView())});
}

Members checkRequest(const Problem &problem, const CycleState &cycles, const Request &request) {
  const Members members(request.members, problem.settings().control);
  const int64_t points = localSize(*request.points), inflated = int64_t(cycles.upcoming().inflation.size());
  require(request.observations.map != Teuchos::null, "the observations have no map");
  problem.checkLocalization(*request.points);
  require(inflated == 0 || inflated == points, "the inflation is set for ", inflated, " points on a rank that has ",
          points);
  checkAvailable(problem.settings());
  Labels(problem.labels(), *request.observations.map).check();
  return members;
}

std::optional<State> reachEnsemble(const Problem &problem, const Request &request, const Members &members) {
  if (!request.ensemble) return std::nullopt;
  return State(*request.ensemble, problem.settings(), &members, !request.h && stagesFields(problem.settings()));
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

Array<double> predict(const Request &request, const Members &members, const std::optional<State> &state) {
  return request.h ? request.h->predict(state->fields(), localSize(*request.points), members.all) : Array<double>();
}

Observed reachObservations(const Problem &problem, const Request &request, const Members &members,
                           const Array<double> &predicted) {
  Observed observed(request.observations, members, request.h ? Observed::Values : Observed::Both, problem.predictor());
  if (request.h) observed.predicted = predictionsIn(predicted, request.observations.map, members).predicted;
  return observed;
}

Screened screen(const Problem &problem, const CycleState &cycles, const Request &request, const Members &members,
                const Observed &observed, Localizer *localizer, Screening &screening) {
  const Labels labels(problem.labels(), *request.observations.map);
  const bool needsKey = !request.ensemble || cycles.isOpen();
  const bool inPlace = localizer && localizer->halo().fitsInPlace(observed.count);
  Screened screened{{}, {problem.siteChanges(), 0}, {}};
  if (problem.settings().diagnostics) screened.departures.emplace(observed, members.analysed, labels);
  screened.flags = screening.normalize(observed, members, labels, problem.settings(),
                                       inPlace ? localizer->halo().size() : 0, [&](const StateField &piece) {
                                         if (needsKey) screened.key.digest += observed.digest(piece);
                                         if (screened.departures) screened.departures->addForecast(piece);
                                       });
  if (screened.departures) screened.departures->setFlags(screening.flags());
  return screened;
}

FlagCounts countFlags(const Ranks &ranks, const Members &members, const Observed &observed, FlagCounts flags) {
  ranks.reduce(flags.data(), flags.size(), MPI_SUM);
  if (flags[KAIROS_FLAG_USED] == 0)
    checkAllAlive(
        ranks, [&](const FieldVisitor &visit) { observed.forPieces(visit); }, members.all, "prediction");
  return flags;
}

void whiten(const Problem &problem, const Request &request, const Members &members, Screening &screening) {
  screening.whiten(problem.whitening(), members, Labels(problem.labels(), *request.observations.map));
}

Plan planTask(const Problem &problem, const Request &request, const Members &members, const std::optional<State> &state,
              const Cycle &cycle, Localizer *localizer, Workspace &workspace, Timings &timings) {
  const Settings &settings = problem.settings();
  const int m = members.analysed;
  const int64_t points = localSize(*request.points);
  Plan plan{{ranksOf(*request.points), settings, members, Labels(problem.labels(), *request.observations.map),
             workspace.screening, localizer, workspace.solver, timings, points,
             cycle.inflation.size() > 0 ? cycle.inflation.data() : nullptr},
            {},
            nullptr};
  Task &task = plan.task;
  task.references = problem.references();
  if (problem.progress()) task.progress = &problem.progress();
  if (settings.inflation.adaptive) task.nextInflation = allocate<Array<double>>("Kairos::inflation", points);
  if (settings.diagnostics && !request.listed) task.record.emplace(points);
  if (settings.rotationSeed)
    plan.rotation = upload("Kairos::rotation", randomRotation(m, *settings.rotationSeed, cycle.rotations));

  if (state) {
    task.fieldsOnHost = state->fields()[0].leftOnHost;
    for (const StateField &field : state->fields())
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

void finish(const std::optional<State> &state, const Members &members, const Array<double> &rotation, RowUpdate &rows) {
  state ? finishState(*state, members.analysed, rotation, rows) : Kokkos::fence();
}

void predictAnalysis(const Ranks &ranks, const Request &request, const Members &members,
                     const std::optional<State> &state, std::optional<Departures> &departures) {
  if (!request.h || !departures) return;
  afterFirstWrite([&] {
    const Array<double> predicted = predict(request, members, state);
    ranks.agree([&] { departures->setAnalysis(predictionsIn(predicted, request.observations.map, members)); });
  });
}

Cycle nextCycle(Cycle cycle, const Task &task) {
  if (task.settings.inflation.adaptive) cycle.inflation = task.nextInflation, cycle.learnt = true;
  if (task.settings.rotationSeed) cycle.rotations++;
  return cycle;
}

Results resultsOf(const Problem &problem, const Request &request, const Task &task, const FlagCounts &flags,
                  const Tally &tally, std::optional<Departures> departures) {
  Results results{request.points, task.members, problem.changes(), task.timings, flopsOf(task)};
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
