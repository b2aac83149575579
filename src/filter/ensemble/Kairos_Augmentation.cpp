#include "ensemble/Kairos_Augmentation.hpp"

namespace Kairos::Details {
namespace {

void writeMembers(const Augmentation &sizes, const AugmentedField &from, int first, int count, const StateField &into) {
  const kairos_solver_field rows = into.rows;
  forEach(
      "Kairos::Augmentation::write", into.points * rows.dofs, KOKKOS_LAMBDA(int64_t r) {
        const double mean = StateRow(from.rows, r).mean(sizes.members);
        for (int j = 0; j < count; j++)
          StateRow(rows, r).set(j, mean + from.anomaly(sizes, r, mean, sizes.unchanged() + first + j));
      });
}

}  // namespace

AugmentedState::AugmentedState(const State &state, const Augmentation &augmentation, const double *modes, int64_t dofs,
                               const StaticEnsemble *statics)
    : sizes(augmentation) {
  int64_t dof = 0;
  for (const StateField &field : state.fields()) dof += field.rows.dofs;
  require(!modes || dof == dofs, "there are levels for ", dofs, " dofs, but the fields have ", dof);
  dof = 0;
  for (const StateField &field : state.fields()) {
    fields_[field.name] = {field.rows, modes ? modes + dof * sizes.modes : nullptr,
                           statics ? statics->anomaliesOf(field) : nullptr};
    dof += field.rows.dofs;
  }
}

void AugmentedState::write(const std::string &name, int first, int count, const StateField &into) const {
  writeMembers(sizes, field(name), first, count, into);
}

}  // namespace Kairos::Details
