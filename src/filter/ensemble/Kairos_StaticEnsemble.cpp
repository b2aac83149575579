#include "ensemble/Kairos_StaticEnsemble.hpp"

#include <numeric>

#include "ensemble/Kairos_Rows.hpp"

namespace Kairos::Details {
namespace {

Array<double> anomaliesIn(const StateField &field, int members) {
  const kairos_solver_field rows = field.rows;
  auto anomalies = allocate<Array<double>>("Kairos::StaticEnsemble::anomalies", field.points * rows.dofs * members);
  double *into = anomalies.data();
  forEach(
      "Kairos::StaticEnsemble::center", field.points * rows.dofs, KOKKOS_LAMBDA(int64_t r) {
        const StateRow row(rows, r);
        const double mean = row.mean(members);
        for (int j = 0; j < members; j++) into[r * members + j] = mean == mean ? row[j] - mean : 0;
      });
  Kokkos::fence();
  return anomalies;
}

void addAnomalies(const StateField &field, const double *anomalies, int statics, const int32_t *drawn, int members,
                  double factor) {
  const kairos_solver_field rows = field.rows;
  forEach(
      "Kairos::StaticEnsemble::add", field.points * rows.dofs, KOKKOS_LAMBDA(int64_t r) {
        const StateRow row(rows, r);
        if (!kairos_is_finite(row.mean(members))) return;
        const double *own = anomalies + r * statics;
        double sum = 0;
        for (int j = 0; j < members; j++) sum += own[drawn[j]];
        for (int j = 0; j < members; j++) {
          const double noise = factor * (own[drawn[j]] - sum / members);
          if (noise != 0) row.set(j, row.bounded(row[j] + noise));
        }
      });
}

}  // namespace

StaticEnsemble::StaticEnsemble(const State &state, int members) : members_(members) {
  for (const StateField &field : state.fields())
    fields_[field.name] = {field.first, field.points, field.rows.dofs, anomaliesIn(field, members)};
}

const double *StaticEnsemble::anomaliesOf(const StateField &field) const {
  const auto found = fields_.find(field.name);
  require(found != fields_.end(), "the static ensemble has no field \"", field.name, "\"");
  const Anomalies &own = found->second;
  require(own.first == field.first && own.points == field.points && own.dofs == field.rows.dofs, "field \"", field.name,
          "\" has other points or dofs in the static ensemble");
  return own.values.data();
}

Array<int32_t> StaticEnsemble::draw(int count, uint64_t seed) const {
  std::vector<int32_t> order(members_), drawn(count);
  std::iota(order.begin(), order.end(), 0);
  for (int j = 0; j < count; j++) {
    const int next = j % members_;
    std::swap(order[next], order[next + (seed = scrambled(seed)) % (members_ - next)]);
    drawn[j] = order[next];
  }
  return upload("Kairos::StaticEnsemble::drawn", drawn);
}

void StaticEnsemble::addTo(const StateField &field, const Array<int32_t> &drawn, double factor) const {
  addAnomalies(field, anomaliesOf(field), members_, drawn.data(), int(drawn.size()), factor);
}

}  // namespace Kairos::Details
