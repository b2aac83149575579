#include "filter/Kairos_Analysis.hpp"

#include "filter/Kairos_Stages.hpp"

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

}  // namespace

std::shared_ptr<const StoredAnalysis> analyze(FilterState &filter, const Request &request) {
  Problem &problem = filter.problem;
  Workspace &work = filter.workspace;
  const Ranks ranks = ranksOf(*request.points);
  filter.results.reset();
  Timings timings;
  const Runner run(ranks, timings);

  run.collective(Phase::Check, compareRanks, ranks, problem, request);
  const Members members = run.local(Phase::Check, checkRequest, problem, filter.cycles, request);
  const std::optional<State> state = run.local(Phase::Check, reachEnsemble, problem, request, members);
  run.collective(Phase::Check, checkAcrossRanks, ranks, problem, request, members, state);

  Localizer *localizer =
      run.collective(Phase::Localize, &Problem::localizer, problem, *request.observations.map, members.analysed);
  Array<double> predicted = run.collective(Phase::Predict, predict, request, members, state);

  std::optional<Observed> observed = run.local(Phase::Screen, reachObservations, problem, request, members, predicted);
  Screened screened =
      run.local(Phase::Screen, screen, problem, filter.cycles, request, members, *observed, localizer, work.screening);
  const FlagCounts flags = run.collective(Phase::Screen, countFlags, ranks, members, *observed, screened.flags);
  run.local(Phase::Screen, whiten, problem, request, members, work.screening);
  observed.reset(), predicted = {};

  const Cycle cycle = filter.cycles.cycleOf(ranks, screened.key);
  Plan plan = run.local(Phase::Gather, planTask, problem, request, members, state, cycle, localizer, work, timings);
  Method &method = work.methodFor(plan.task);
  run.collective(Phase::Gather, reserveWorkspace, method, plan.task, request);
  run.collective(Phase::Gather, &Method::gather, method, plan.task);
  run.local(Phase::Gather, &Method::check, method, plan.task);

  // No error of the input's is left to find, and no workspace to get.
  const Tally tally = run.writing(Phase::Solve, &Method::solve, method, plan.task);
  run.writing(Phase::Finish, finish, state, members, plan.rotation, work.rotation);
  run.collective(Phase::Predict, predictAnalysis, ranks, request, members, state, screened.departures);

  filter.cycles.advance(cycle, nextCycle(cycle, plan.task), state ? std::nullopt : std::optional(screened.key));
  filter.results = resultsOf(problem, request, plan.task, flags, tally, std::move(screened.departures));
  return plan.stored;
}

Method &Workspace::methodFor(const Task &task) {
  if (!task.localizer) return etkf;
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
