// One analysis, and the filter that it is of.
#ifndef KAIROS_ANALYSIS_HPP
#define KAIROS_ANALYSIS_HPP

#include <Teuchos_ParameterList.hpp>

#include "analysis/Kairos_Etkf.hpp"
#include "analysis/Kairos_GainForm.hpp"
#include "analysis/Kairos_Problem.hpp"
#include "analysis/Kairos_SpacedLetkf.hpp"
#include "observation/Kairos_Departures.hpp"
#include "observation/Kairos_Interpolator.hpp"

namespace Kairos::Details {

/// What a call asks for: the analysis of an ensemble, or without one its weights.
struct Request {
  MapPtr points;
  int64_t members;
  const ObservationView &observations;
  const EnsembleView *ensemble = nullptr;
  Interpolator *h = nullptr;  ///< makes the predictions, if there is an ensemble

  std::string variable{};                        ///< whose weights are wanted; empty for those of any
  const std::vector<int32_t> *listed = nullptr;  ///< the only points whose weights are wanted, in ascending order
  const EnsembleView *sensitivity = nullptr;     ///< for impacts; `ensemble` is then the later forecast
};

/// Memory that is kept between analyses. No result depends on what it holds before one.
struct Workspace {
  Method &methodFor(const Task &task);

  Screening screening;
  Solver solver;
  Letkf letkf;
  SpacedLetkf spaced;
  GainForm gain;
  Etkf etkf;
  RowUpdate rotation;
};

/// What an analysis leaves to be asked about.
struct Results {
  MapPtr points;
  Members members;
  int64_t problemChanges;
  Timings timings{};
  double flops = 0;  ///< nominal, of this rank
  std::array<int64_t, KAIROS_COUNT_USED + flagKinds> counts{};
  std::optional<Departures> departures{};
  std::optional<PointRecord> record{};
};

/// What Kairos::Filter and kairos_filter are views of.
struct FilterState {
  /// These two change the cycle's state as well as the problem. They are local, and cannot fail.
  void setSettings(Settings settings, const Teuchos::RCP<Teuchos::ParameterList> &from);
  void setPoints(Places points, int64_t dofs);

  Teuchos::RCP<Teuchos::ParameterList> list;
  Problem problem;
  CycleState cycles;
  Workspace workspace;
  std::optional<Results> results;
};

/// Collective. Returns the weights, or null if there is an ensemble.
std::shared_ptr<const StoredAnalysis> analyze(FilterState &filter, const Request &request);

/// Collective. It changes neither the cycle nor the ensemble.
std::vector<double> impactsOf(FilterState &filter, const Request &request);

}  // namespace Kairos::Details

#endif
