#include "analysis/Kairos_Weights.hpp"

#include "analysis/Kairos_Solver.hpp"

namespace Kairos::Details {

Weights::Weights(int memberCount, int64_t points, bool isShared)
    : members(memberCount),
      shared(isShared),
      transforms(allocate<Array<double>>("Kairos::Weights::transforms", points * TransformArray::sizeOfOne(members))),
      inflation(allocate<Array<double>>("Kairos::Weights::inflation", points)),
      used(allocate<Array<int32_t>>("Kairos::Weights::used", points)) {}

int64_t Weights::applyTo(const StateField &field, const kairos_relaxation &relaxation, RowUpdate &rows) const {
  const int64_t first = shared ? 0 : field.first;
  const TransformArray array{members, transforms.data() + first * TransformArray::sizeOfOne(members), shared,
                             used.data() + first, inflation.data() + first};
  return rows.apply(field.rows, field.points, array, relaxation);
}

StateField beforeRotation(StateField field, const Settings &settings) {
  if (settings.rotationSeed) field.rows.lower = -INFINITY, field.rows.upper = INFINITY;
  return field;
}

void finishFields(const Anamorphosis &analysed, int members, const Array<double> &rotation, RowUpdate &rows) {
  for (const StateField &field : analysed.fields()) {
    if (rotation.size() > 0) rows.apply(field.rows, field.points, {members, rotation.data(), true}, noRelaxation);
  }
  analysed.restore();
}

}  // namespace Kairos::Details
