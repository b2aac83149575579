// Copies the static members, and draws additive inflation from them.
#include "ensemble/Kairos_StaticEnsemble.hpp"

#include <numeric>

#include "ensemble/Kairos_Rows.hpp"
#include "solver/Kairos_RowUpdate.hpp"

namespace Kairos::Details {
namespace {

/// `into` has no gaps, and its rows are numbered in the order of its memory.
void copyMembers(const kairos_solver_field &into, const kairos_solver_field &from, int64_t points, int members) {
  constexpr int64_t rowsAtOnce = onHost ? 1024 : 1;
  const int64_t rows = points * from.dofs;
  const int64_t pieces = (rows + rowsAtOnce - 1) / rowsAtOnce;
  const bool byPoint = into.dof_stride == 1;
  const int64_t inner = byPoint ? from.dofs : points;
  const int64_t innerStride = byPoint ? from.dof_stride : from.point_stride;
  const int64_t outerStride = byPoint ? from.point_stride : from.dof_stride;
  forEach(
      "Kairos::StaticEnsemble::copy", pieces * members,
      KOKKOS_LAMBDA(int64_t item) {
        const int64_t member = item / pieces;
        const int64_t first = item % pieces * rowsAtOnce;
        int64_t along = first % inner;
        int64_t across = first / inner;
        for (int64_t row = first; row < first + rowsAtOnce && row < rows; row++) {
          const int64_t source = along * innerStride + across * outerStride + member * from.member_stride;
          kairos_store(into.data, from.is_float, member * rows + row, kairos_load(from.data, from.is_float, source));
          along++;
          if (along < inner) continue;
          along = 0;
          across++;
        }
      },
      16);
  Kokkos::fence();
}

void addNoise(const StateField &field, int statics, const int32_t *drawn, int members, double factor) {
  const kairos_solver_field rows = field.rows;
  const kairos_solver_field staticRows = field.statics;
  forEach(
      "Kairos::Noise::add", field.points * rows.dofs, KOKKOS_LAMBDA(int64_t r) {
        const StateRow row(rows, r);
        if (!kairos_is_finite(row.mean(members))) return;
        const NoiseRow noise(StateRow(staticRows, r), statics, drawn, members, factor);
        for (int j = 0; j < members; j++) {
          if (noise[j] != 0) row.set(j, row.bounded(row[j] + noise[j]));
        }
      });
}

}  // namespace

StaticEnsemble::StaticEnsemble(const State &state, int members) : members_(members) {
  for (const StateField &field : state.fields()) {
    kairos_solver_field rows = field.rows;
    const int64_t count = field.points * rows.dofs;
    const size_t bytes = count * members * (rows.is_float ? sizeof(float) : sizeof(double));
    const auto memory = allocate<Array<char>>("Kairos::StaticEnsemble::members", bytes);

    // The rows keep their order, so that a kernel walks them as it walks the ensemble's.
    const bool byPoint = rows.dof_stride <= rows.point_stride || field.points <= 1;
    rows.data = memory.data();
    rows.point_stride = byPoint ? rows.dofs : 1;
    rows.dof_stride = byPoint ? 1 : field.points;
    rows.member_stride = count;
    copyMembers(rows, field.rows, field.points, members);
    fields_[field.name] = {field.first, field.points, rows, memory};
  }
}

void StaticEnsemble::attachTo(State &state) const {
  state.attachStatics([&](const StateField &field) {
    const auto found = fields_.find(field.name);
    require(found != fields_.end(), "the static ensemble has no field \"", field.name, "\"");
    const Copy &copy = found->second;
    const bool isWithin = field.first >= copy.first && field.first + field.points <= copy.first + copy.points;
    require((isWithin || field.points == 0) && copy.rows.dofs == field.rows.dofs, "field \"", field.name,
            "\" has other points or dofs in the static ensemble");
    return fromPoint(copy.rows, field.points == 0 ? 0 : field.first - copy.first);
  });
}

Noise::Noise(int members, int staticCount, double size, uint64_t seed) : statics(staticCount), factor(size) {
  std::vector<int32_t> order(statics);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int32_t> chosen(members);
  for (int j = 0; j < members; j++) {
    const int next = j % statics;
    seed = scrambled(seed);
    std::swap(order[next], order[next + seed % (statics - next)]);
    chosen[j] = order[next];
  }
  drawn = upload("Kairos::Noise::drawn", chosen);
}

void Noise::addTo(const StateField &field) const {
  if (factor != 0) addNoise(field, statics, drawn.data(), int(drawn.size()), factor);
}

}  // namespace Kairos::Details
