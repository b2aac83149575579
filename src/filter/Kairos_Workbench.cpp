#include "filter/Kairos_Workbench.hpp"

#include "ensemble/Kairos_Rotation.hpp"
#include "filter/Kairos_Flops.hpp"

namespace Kairos::Details {
namespace {

std::vector<Group> groupsOf(const std::vector<StateField> &fields, const Settings &settings) {
  std::vector<Group> groups;
  for (const StateField &field : fields) {
    const auto types = settings.variable(field.name).types;
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group &other) { return other.types == types; });
    if (group == groups.end()) group = groups.insert(group, {types, {}});
    group->fields.push_back(beforeRotation(field, settings));
  }
  return groups;
}

StateField predictionsIn(const Array<double> &predicted, const MapPtr &observations, const Members &members) {
  return Observed({observations, KAIROS_DOUBLE, predicted.data(), localSize(*observations), nullptr, nullptr, true},
                  members, Observed::Predictions)
      .predicted;
}

}  // namespace

Members agreeOnMembers(const Ranks &ranks, const Settings &settings, int64_t members) {
  ranks.requireSame(settings.shared, "the settings");
  ranks.requireSame(std::to_string(members), "the number of members");
  return {members, settings.control};
}

Members Workbench::begin(const MapPtr &points, int64_t given, const MapPtr &observations) {
  results.reset();
  timings.clear();
  const Ranks ranks = ranksOf(*points);
  const Members members = agreeOnMembers(ranks, settings, given);
  const int64_t count = localSize(*points);
  std::string names;
  ranks.agree([&] {
    require(observations != Teuchos::null, "the observations have no map");
    require(isGlobal() || q, "there is no localization: give Q, or set Localization/Taper to None");
    require(!isGlobal() || !q, "Localization/Taper is None, which has no use for the Q that was given");
    require(inflation.size() == 0 || int64_t(inflation.size()) == count, "the inflation is set for ", inflation.size(),
            " points on a rank that has ", count);
    require(!q || localSize(*rowMapOf(*q)) == count, "Q has other points than the ensemble");
    SolverSlot::checkAvailable(settings);
    Labels(labels, *observations).check();
    for (const std::string &name : labels.typeNames) names += name + '\n';
    if (!settings.inflation.adaptive || inflation.size() > 0) return;
    inflation = allocate<Array<double>>("Kairos::inflation", count);
    fill("Kairos::startInflation", inflation.data(), count, settings.inflation.multiplicative);
  });
  ranks.requireSame(names, "the names of the observation types");
  require(isOneToOne(*observations), "each observation must live on exactly one rank");
  if (isGlobal()) return members;

  if (!ranks.reduced<int64_t>(plan.has_value(), MPI_MIN)) timings.time("plan", [&] { plan.emplace(q, labels); });
  require(sameMaps(plan->observations(), *observations), "the observations must be on Q's domain map");
  local_.use(*plan);
  return members;
}

/// With `h`, the predictions are made from `state`.
Analysis &Workbench::prepare(Cycle &cycle, const ObservationView &observations, Interpolator *h, const State *state,
                             Results &fresh) {
  const Ranks &ranks = cycle.ranks;
  const Members &members = cycle.members;
  Array<double> predicted;
  if (h) {
    require(sameMaps(*h->observations, *observations.map), "the observations must be on the operator's range map");
    timings.time("predict", [&] { predicted = h->predict(state->fields(), cycle.points, members.all); });
  }
  timings.time("screen", [&] {
    std::optional<Observed> observed;
    ranks.agree([&] { observed.emplace(observations, members, h ? Observed::Values : Observed::Both); });
    if (h) observed->predicted = predictionsIn(predicted, observations.map, members);
    screening.run(ranks, *observed, members, cycle.labels, settings, whitening);
    if (!settings.diagnostics) return;
    ranks.agree([&] {
      fresh.departures.emplace(*observed, members.analysed, cycle.labels, screening.flags());
      if (!fresh.record) fresh.record.emplace(cycle.points);
    });
  });
  predicted = Array<double>();
  cycle.record = fresh.record ? &*fresh.record : nullptr;
  Analysis &analysis = isGlobal() ? static_cast<Analysis &>(global_) : local_;
  timings.time("gather", [&] { fresh.counts[KAIROS_COUNT_UNOBSERVED_POINTS] = analysis.prepare(cycle); });
  return analysis;
}

void Workbench::write(const Cycle &cycle, Analysis &analysis, Results &fresh, const std::function<void()> &afterwards) {
  cycle.ranks.conclude([&] {
    timings.time("solve", [&] { fresh.counts[KAIROS_COUNT_MASKED_ROWS] = analysis.update(cycle); });
    timings.time("finish", [&] {
      afterwards();
      if (settings.inflation.adaptive) analysis.adapt(cycle);
      Kokkos::fence();
    });
  });
  rotations += settings.rotationSeed.has_value();
  fresh.dofs = cycle.shape(0).dofs;
  fresh.counts[KAIROS_COUNT_POINTS] = cycle.points;
  fresh.counts[KAIROS_COUNT_OBSERVATIONS] = screening.rows().count;
  cycle.ranks.reduce(fresh.counts.data(), KAIROS_COUNT_USED, MPI_SUM);
  std::copy_n(screening.flagCounts().begin(), flagKinds, fresh.counts.begin() + KAIROS_COUNT_USED);
}

double Workbench::flops() const {
  const double m = results->members.analysed, dofs = double(results->dofs);
  if (!plan) return isGlobal() ? 2 * m * m * dofs * double(localSize(*results->points)) : 0;
  const auto offsets = download(plan->rows().offsets.data(), plan->rows().rows + 1);
  const double most = settings.maxObservations.value_or(INT32_MAX);
  double sum = 0;
  for (size_t i = 1; i < offsets.size(); i++)
    sum += flopsOfPoint(solver.isEigen(), m, std::min(most, double(offsets[i] - offsets[i - 1])), dofs);
  return sum;
}

Array<double> Workbench::nextRotation(int members) const {
  if (!settings.rotationSeed) return {};
  return upload("Kairos::rotation", randomRotation(members, *settings.rotationSeed, rotations));
}

void Workbench::analyze(const EnsembleView &ensemble, Interpolator *h, const ObservationView &observations) {
  const Ranks ranks = ranksOf(*ensemble.points);
  const Members members = begin(ensemble.points, ensemble.members, observations.map);
  std::optional<State> state;
  timings.time("check", [&] {
    state.emplace(ensemble, settings, &members);
    state->checkMembers(members.all);
  });
  const Labels named(labels, *observations.map);
  Cycle cycle{ranks,
              settings,
              members,
              named,
              screening,
              solver,
              localSize(*ensemble.points),
              {},
              relaxationOf(settings.inflation),
              inflation.size() > 0 ? inflation.data() : nullptr,
              nullptr};
  Array<double> rotation;
  RowUpdate rows;
  ranks.agree([&] {
    cycle.groups = groupsOf(state->fields(), settings);
    rotation = nextRotation(members.analysed);
    if (settings.rotationSeed) rows.reserve(members.analysed);
  });
  Results fresh(ensemble.points, members);
  Analysis &analysis = prepare(cycle, observations, h, &*state, fresh);
  // Enough for the predictions that follow the write, and for their means and spreads.
  if (h && fresh.departures) ranks.requireMemory(h->bytesToPredict(members.all + 4) + ranks.margin());

  afterFirstWrite([&] {
    write(cycle, analysis, fresh, [&] {
      rotate(rows, *state, members.analysed, rotation);
      state->publish();
    });
    if (!h || !fresh.departures) return;
    timings.time("predict", [&] {
      const Array<double> predicted = h->predict(state->fields(), cycle.points, members.all);
      ranks.agree([&] { fresh.departures->setAnalysis(predictionsIn(predicted, observations.map, members)); });
    });
  });
  results = std::move(fresh);
}

std::shared_ptr<StoredAnalysis> Workbench::store(const MapPtr &points, int64_t given,
                                                 const ObservationView &observations, const std::string &variable) {
  const Ranks ranks = ranksOf(*points);
  const Members members = begin(points, given, observations.map);
  ranks.requireSame(variable, "the variable");
  const Labels named(labels, *observations.map);
  Cycle cycle{ranks,  settings,           members, named,        screening,
              solver, localSize(*points), {},      noRelaxation, inflation.size() > 0 ? inflation.data() : nullptr,
              nullptr};
  Results fresh(points, members);
  std::shared_ptr<StoredAnalysis> stored;
  ranks.agree([&] {
    stored = std::make_shared<StoredAnalysis>(
        StoredAnalysis{points, settings, members, {}, {}, nextRotation(members.analysed)});
    cycle.groups = {{settings.variable(variable).types, {}}};
    if (isGlobal()) return;
    stored->transforms = allocate<Array<double>>("Kairos::Transforms::matrices",
                                                 cycle.points * TransformArray::sizeOfOne(members.analysed));
    stored->record = fresh.record.emplace(cycle.points);
    cycle.groups[0].fields = {identityField(stored->transforms, members, cycle.points)};
  });
  write(cycle, prepare(cycle, observations, nullptr, nullptr, fresh), fresh, [] {});
  if (isGlobal()) {
    stored->transforms = global_.solved(0).transform;
    stored->record = global_.solved(0).point;
  }
  results = std::move(fresh);
  return stored;
}

}  // namespace Kairos::Details
