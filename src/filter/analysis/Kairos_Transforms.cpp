#include "Kairos_Transforms.hpp"

#include "analysis/Kairos_Weights.hpp"
#include "core/Kairos_Numbering.hpp"

namespace Kairos {

using namespace Details;

namespace {

/// A field that has no name of its own is the variable that the transforms are for, unless `state` has settings too.
EnsembleView named(EnsembleView ensemble, const StoredAnalysis &stored) {
  const std::string unnamed = Field().name;
  const bool takesName = !stored.variable.empty() && !stored.settings.variables.count(unnamed);
  if (takesName && ensemble.fields.size() == 1 && ensemble.fields[0].name == unnamed)
    ensemble.fields[0].name = stored.variable;
  return ensemble;
}

/// The weights from the field's own types, or else from some of them.
const Weights &weightsFor(const StateField &field, const StoredAnalysis &stored) {
  const TypeSet allowed = stored.settings.variable(field.name).types;
  if (const auto own = stored.weights.find(allowed); own != stored.weights.end()) return own->second;
  const auto &[used, weights] = *stored.weights.begin();
  require(!allowed || (used && std::includes(allowed->begin(), allowed->end(), used->begin(), used->end())),
          "the transforms are those of \"", stored.variable, "\", from types of observation that Variables/",
          field.name, "/Observation Types rules out; compute that variable's own");
  return weights;
}

}  // namespace

int64_t Transforms::members() const { return stored_->members.all; }

void Transforms::apply(const EnsembleView &ensemble) const {
  const StoredAnalysis &stored = *stored_;
  const Ranks ranks = ranksOf(*stored.points);
  const CallScope scope(stored.settings.threadsOr(nodeShare(ranks).threads));
  RowUpdate rows;
  const State state = ranks.agree([&] {
    require(ensemble.members == members(), "the transforms are for ", members(), " members, not ", ensemble.members);
    require(ensemble.points && localSize(*ensemble.points) == localSize(*stored.points),
            "the transforms are for other points");
    rows.reserve(stored.members.analysed);
    State reached(named(ensemble, stored), stored.settings, &stored.members);
    for (const StateField &field : reached.fields()) weightsFor(field, stored);
    return reached;
  });
  ranks.requireSame({layoutOf(ensemble)});
  requireSameOrder(*stored.points, *ensemble.points, 1, "the ensemble's points", "the transforms'");
  checkAllAlive(ranks, state.fields(), stored.members.all, "state value");

  const auto analysed = ranks.agree([&] { return Anamorphosis(state, stored.settings, stored.members.analysed); });

  afterFirstWrite([&] {
    ranks.conclude([&] {
      const kairos_relaxation relaxation = relaxationOf(stored.settings.inflation);
      for (const StateField &field : analysed.fields())
        weightsFor(field, stored).applyTo(beforeRotation(field, stored.settings), relaxation, rows);
      finishFields(analysed, stored.members.analysed, stored.rotation, rows);
      state.publish();
      Kokkos::fence();
    });
  });
}

}  // namespace Kairos
