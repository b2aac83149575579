#include "Kairos_Transforms.hpp"

#include "filter/Kairos_StoredAnalysis.hpp"

namespace Kairos {

int64_t Transforms::members() const { return stored_->members.all; }

void Transforms::apply(const EnsembleView &ensemble) const {
  using namespace Details;
  const StoredAnalysis &stored = *stored_;
  const Ranks ranks = ranksOf(*stored.points);
  const CallScope scope(stored.settings.threadsOr(nodeShare(ranks).threads));
  const int m = stored.members.analysed;
  RowUpdate rows;
  ranks.agree([&] {
    require(ensemble.members == members(), "the transforms are for ", members(), " members, not ", ensemble.members);
    require(ensemble.points && localSize(*ensemble.points) == localSize(*stored.points),
            "the transforms are for other points");
    rows.reserve(m);
  });
  const State state(ensemble, stored.settings, &stored.members);
  state.checkMembers(stored.members.all);

  const bool shared = stored.settings.localization.taper == Taper::None;
  afterFirstWrite([&] {
    ranks.conclude([&] {
      for (const StateField &field : state.fields()) {
        const int64_t first = shared ? 0 : field.first;
        const TransformArray transforms{m, stored.transforms.data() + first * TransformArray::sizeOfOne(m), shared,
                                        stored.record.used.data() + first, stored.record.inflation.data() + first};
        rows.apply(beforeRotation(field, stored.settings).rows, field.points, transforms,
                   relaxationOf(stored.settings.inflation));
      }
      rotate(rows, state, m, stored.rotation);
      state.publish();
    });
  });
}

}  // namespace Kairos
