#ifndef KAIROS_WORKBENCH_HPP
#define KAIROS_WORKBENCH_HPP

#include <Teuchos_ParameterList.hpp>

#include "core/Kairos_Timings.hpp"
#include "filter/Kairos_GlobalAnalysis.hpp"
#include "filter/Kairos_LocalAnalysis.hpp"
#include "filter/Kairos_StoredAnalysis.hpp"
#include "observation/Kairos_Departures.hpp"
#include "observation/Kairos_Interpolator.hpp"

namespace Kairos::Details {

/// What the last analysis left to be asked about.
struct Results {
  Results(MapPtr map, const Members &given) : points(std::move(map)), members(given) {}

  MapPtr points;
  Members members;
  int64_t dofs = 0;
  std::array<int64_t, KAIROS_COUNT_USED + flagKinds> counts{};
  std::optional<Departures> departures;
  std::optional<PointRecord> record;
};

/// All that a Filter keeps, and the course of one analysis. `analyze` and `store` are collective.
struct Workbench {
  void analyze(const EnsembleView &ensemble, Interpolator *h, const ObservationView &observations);
  std::shared_ptr<StoredAnalysis> store(const MapPtr &points, int64_t given, const ObservationView &observations,
                                        const std::string &variable);
  double flops() const;  ///< nominal, of this rank's share of the last analysis
  bool isGlobal() const { return settings.localization.taper == Taper::None; }

  Teuchos::RCP<Teuchos::ParameterList> list;
  Settings settings{Teuchos::ParameterList()};
  Teuchos::RCP<const CrsMatrix> q;
  std::optional<Plan> plan;
  ObservationLabels labels;
  Whitening whitening;
  Array<double> inflation;  ///< per point, or empty
  int64_t rotations = 0;    ///< drawn so far

  Screening screening;
  SolverSlot solver;
  Timings timings;
  std::optional<Results> results;

 private:
  Members begin(const MapPtr &points, int64_t given, const MapPtr &observations);
  Analysis &prepare(Cycle &cycle, const ObservationView &observations, Interpolator *h, const State *state,
                    Results &fresh);
  void write(const Cycle &cycle, Analysis &analysis, Results &fresh, const std::function<void()> &afterwards);
  Array<double> nextRotation(int members) const;

  LocalAnalysis local_;
  GlobalAnalysis global_;
};

/// Collective; throws unless every rank has the same settings and a usable number of members.
Members agreeOnMembers(const Ranks &ranks, const Settings &settings, int64_t members);

}  // namespace Kairos::Details

#endif
