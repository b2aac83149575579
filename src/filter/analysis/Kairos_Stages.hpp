// The stages of an analysis, in the order that Kairos_Analysis.cpp calls them. Those that take Ranks, or are marked,
// are collective; the others send no message.
#ifndef KAIROS_STAGES_HPP
#define KAIROS_STAGES_HPP

#include "analysis/Kairos_Analysis.hpp"

namespace Kairos::Details {

/// Throws unless all ranks ask for the same.
void compareRanks(const Ranks &ranks, const Problem &problem, const Request &request);
/// Also puts the learnt cutoff into effect.
Members checkRequest(Problem &problem, const CycleState &cycles, const Request &request);
std::optional<State> reachEnsemble(const Problem &problem, const Request &request, const Members &members);
/// The maps, and that no member is missing.
void checkAcrossRanks(const Ranks &ranks, const Problem &problem, const Request &request, const Members &members,
                      const std::optional<State> &state);

/// What the solver sees of the ensemble.
struct Prior {
  Members members;                       ///< the augmentation's columns, if there is one
  std::optional<Anamorphosis> analysed;  ///< without an ensemble there is none
  Augmentation sizes;
  const double *modes = nullptr;
};
Prior preparePrior(Problem &problem, const Request &request, const Members &members, const std::optional<State> &state);

/// The members', if the filter's operator makes them; and the augmented members'.
struct Predictions {
  Array<double> members;
  std::optional<Array<double>> augmented;
};
/// Collective.
Predictions predict(const Ranks &ranks, const Problem &problem, const Request &request, const Members &members,
                    const std::optional<State> &state, const Prior &prior);
Observed reachObservations(const Problem &problem, const Request &request, const Members &members, const Prior &prior,
                           const Predictions &predicted);

struct Screened {
  FlagCounts flags;  ///< of this rank
  ObservationKey key;
  std::optional<Departures> departures;  ///< if diagnostics are kept
};
Screened screen(const Problem &problem, const CycleState &cycles, const Request &request, const Members &members,
                const Prior &prior, const Observed &observed, Localizer *localizer, Screening &screening);
/// Over all ranks. Throws if a member's predictions have made every observation unusable.
FlagCounts countFlags(const Ranks &ranks, const Members &members, const Observed &observed, FlagCounts flags);
void whiten(const Problem &problem, const Request &request, Screening &screening);

struct Plan {
  Task task;
  Array<double> rotation;                  ///< or empty
  Noise noise;                             ///< static members, for additive inflation; or empty
  std::shared_ptr<StoredAnalysis> stored;  ///< shares the task's weights; null if there is an ensemble
};
Plan planTask(const Problem &problem, const Request &request, const Members &members, const Prior &prior,
              const Cycle &cycle, Localizer *localizer, Workspace &workspace, Timings &timings);
/// Collective. The draw differs with the observations, so that separate runs need no seed.
void drawNoise(const Problem &problem, const Cycle &cycle, const Members &members, Plan &plan);
/// Collective: chooses the device too.
void reserveWorkspace(Method &method, const Task &task, const Request &request);

void finish(const Problem &problem, const std::optional<State> &state, const Members &members, const Prior &prior,
            const Plan &plan, RowUpdate &rows);
/// If the filter has both an operator and departures.
void predictAnalysis(const Ranks &ranks, const Request &request, const Members &members,
                     const std::optional<State> &state, std::optional<Departures> &departures);

Cycle nextCycle(Cycle cycle, const Task &task, const std::optional<LearntCutoff> &cutoff);
/// Collective.
Results resultsOf(const Problem &problem, const Request &request, const Members &members, const Task &task,
                  const FlagCounts &flags, const Tally &tally, std::optional<Departures> departures);

}  // namespace Kairos::Details

#endif
