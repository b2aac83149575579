#include "analysis/Kairos_Analysis.hpp"

#include "analysis/Kairos_AdaptiveCutoff.hpp"
#include "analysis/Kairos_Impacts.hpp"
#include "analysis/Kairos_Robust.hpp"
#include "analysis/Kairos_Stages.hpp"
#include "ensemble/Kairos_Moments.hpp"

namespace Kairos::Details {
namespace {

/// Calls a stage's function under its phase's timer.
class Runner {
 public:
  Runner(const Ranks &ranks, Timings &timings) : ranks_(ranks), timings_(timings) {}

  /// A stage that sends no message. The ranks then agree on its error, if any has one.
  template <class... Call>
  auto local(Phase phase, Call &&...call) const {
    const Timings::Timer timer(timings_, phase);
    return ranks_.agree([&] { return std::invoke(call...); });
  }

  /// A stage that sends messages, and fails alike on all ranks.
  template <class... Call>
  decltype(auto) collective(Phase phase, Call &&...call) const {
    const Timings::Timer timer(timings_, phase);
    return std::invoke(call...);
  }

  /// A local stage that writes the caller's arrays.
  template <class... Call>
  auto writing(Phase phase, Call &&...call) const {
    const Timings::Timer timer(timings_, phase);
    return afterFirstWrite([&] { return ranks_.conclude([&] { return std::invoke(call...); }); });
  }

 private:
  Ranks ranks_;
  Timings &timings_;
};

/// All that comes before the solve, for an analysis and for its impacts alike. Its parts refer to each other.
struct Preparation {
  Preparation(FilterState &filter, const Request &request, const Runner &run, Timings &timings);
  Preparation(const Preparation &) = delete;

  std::optional<Members> members;
  std::optional<State> state;
  std::optional<Prior> prior;
  Screened screened;
  FlagCounts flags;
  Cycle cycle;
  std::optional<Plan> plan;
};

Preparation::Preparation(FilterState &filter, const Request &request, const Runner &run, Timings &timings) {
  Problem &problem = filter.problem;
  Workspace &work = filter.workspace;
  const Ranks ranks = ranksOf(*request.points);

  run.collective(Phase::Check, compareRanks, ranks, problem, request);
  members = run.local(Phase::Check, checkRequest, problem, filter.cycles, request);
  state = run.local(Phase::Check, reachEnsemble, problem, request, *members);
  run.collective(Phase::Check, checkAcrossRanks, ranks, problem, request, *members, state);
  prior.emplace(run.local(Phase::Check, preparePrior, problem, request, *members, state));

  Localizer *localizer =
      run.collective(Phase::Localize, &Problem::localizer, problem, *request.observations.map, members->analysed);
  Predictions predicted = run.collective(Phase::Predict, predict, ranks, problem, request, *members, state, *prior);

  std::optional<Observed> observed =
      run.local(Phase::Screen, reachObservations, problem, request, *members, *prior, predicted);
  screened = run.local(Phase::Screen, screen, problem, filter.cycles, request, *members, *prior, *observed, localizer,
                       work.screening);
  flags = run.collective(Phase::Screen, countFlags, ranks, *members, *observed, screened.flags);
  run.local(Phase::Screen, whiten, problem, request, work.screening);
  observed.reset(), predicted = {};

  cycle = filter.cycles.cycleOf(ranks, screened.key);
  plan.emplace(run.local(Phase::Gather, planTask, problem, request, *members, *prior, cycle, localizer, work, timings));
  run.collective(Phase::Screen, weighRobustly, plan->task, problem);
}

}  // namespace

std::shared_ptr<const StoredAnalysis> analyze(FilterState &filter, const Request &request) {
  Problem &problem = filter.problem;
  const Ranks ranks = ranksOf(*request.points);
  filter.results.reset();
  Timings timings;
  const Runner run(ranks, timings);
  Preparation prepared(filter, request, run, timings);
  auto &[members, state, prior, screened, flags, cycle, plan] = prepared;
  const Task &task = plan->task;

  const auto cutoff = run.collective(Phase::Screen, adaptCutoff, task, problem, cycle);
  run.collective(Phase::Gather, drawNoise, problem, cycle, *members, *plan);
  Method &method = filter.workspace.methodFor(task);
  run.collective(Phase::Gather, reserveWorkspace, method, task, request);
  run.collective(Phase::Gather, &Method::gather, method, task);
  run.local(Phase::Gather, &Method::check, method, task);

  // No error of the input's is left to find, and no workspace to get.
  const Tally tally = run.writing(Phase::Solve, &Method::solve, method, task);
  run.writing(Phase::Finish, finish, problem, state, *members, *prior, *plan, filter.workspace.rotation);
  run.collective(Phase::Predict, predictAnalysis, ranks, request, *members, state, screened.departures);

  problem.setAugmentedPredictions(std::nullopt);
  filter.cycles.advance(cycle, nextCycle(cycle, task, cutoff), state ? std::nullopt : std::optional(screened.key));
  filter.results = resultsOf(problem, request, *members, task, flags, tally, std::move(screened.departures));
  return plan->stored;
}

std::vector<double> impactsOf(FilterState &filter, const Request &request) {
  const Ranks ranks = ranksOf(*request.points);
  filter.results.reset();
  Timings timings;
  Preparation prepared(filter, request, Runner(ranks, timings), timings);
  const State sensitivity = ranks.agree([&] {
    State reached(*request.sensitivity, filter.problem.settings(), nullptr);
    requireAlike(*prepared.state, reached, "the sensitivity");
    return reached;
  });
  auto impacts = findImpacts(prepared.plan->task, filter.problem, sensitivity);
  filter.problem.setAugmentedPredictions(std::nullopt);
  return impacts;
}

Method &Workspace::methodFor(const Task &task) {
  if (!task.localizer) return etkf;
  if (task.augmented) return gain;
  if (task.references) return spaced;
  return letkf;
}

void FilterState::setSettings(Settings settings, const Teuchos::RCP<Teuchos::ParameterList> &from) {
  cycles.changeSettings(problem.settings(), settings);
  problem.setSettings(std::move(settings));
  list = from;
}

void FilterState::setPoints(Places points, int64_t dofs) {
  cycles.setInflation({});
  problem.setPoints(std::move(points), dofs);
}

}  // namespace Kairos::Details
