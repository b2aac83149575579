#include "ensemble/Kairos_Moments.hpp"

#include "ensemble/Kairos_Rows.hpp"

namespace Kairos::Details {
namespace {

/// Members lie far apart, so a host thread takes each through many rows before the next.
struct MomentsKernel {
  static constexpr int mostRows = onHost ? 512 : 1;
  kairos_solver_field rows, means, spreads;
  int64_t points;
  int members;

  /// Rows are counted along the shorter stride first.
  KOKKOS_INLINE_FUNCTION int64_t offsetIn(const kairos_solver_field &field, int64_t row) const {
    if (rows.dof_stride <= rows.point_stride) return StateField::offsetOf(field, row);
    return row % points * field.point_stride + row / points * field.dof_stride;
  }

  template <class Element>
  KOKKOS_INLINE_FUNCTION void findMoments(int64_t first, int count) const {
    const auto *data = static_cast<const Element *>(rows.data), *control = static_cast<const Element *>(rows.control);
    int64_t offsets[mostRows];
    double centers[mostRows], sums[mostRows];
    for (int r = 0; r < count; r++) {
      centers[r] = data[offsets[r] = offsetIn(rows, first + r)];
      sums[r] = control && kairos_is_masked(control[offsets[r]], rows.missing) ? NAN : 0;
    }
    for (int j = 0; j < members; j++) {
      for (int r = 0; r < count; r++) {
        const double value = data[offsets[r] + j * rows.member_stride];
        sums[r] += value == rows.missing ? NAN : value - centers[r];
      }
    }
    for (int r = 0; r < count; r++) {
      centers[r] = kairos_is_finite(sums[r]) ? centers[r] + sums[r] / members : NAN, sums[r] = 0;
      if (means.data) kairos_store(means.data, means.is_float, offsetIn(means, first + r), centers[r]);
    }
    if (!spreads.data) return;
    for (int j = 0; j < members; j++) {
      for (int r = 0; r < count; r++) {
        const double anomaly = data[offsets[r] + j * rows.member_stride] - centers[r];
        sums[r] += anomaly * anomaly;
      }
    }
    for (int r = 0; r < count; r++)
      kairos_store(spreads.data, spreads.is_float, offsetIn(spreads, first + r), sqrt(sums[r] / (members - 1)));
  }

  KOKKOS_INLINE_FUNCTION void operator()(int64_t block) const {
    const int64_t first = block * mostRows, left = points * rows.dofs - first;
    const int count = left < mostRows ? int(left) : mostRows;
    rows.is_float ? findMoments<float>(first, count) : findMoments<double>(first, count);
  }
};

}  // namespace

void meanAndSpread(const StateField &field, int members, const StateField *mean, const StateField *spread) {
  const kairos_solver_field none{};
  const MomentsKernel kernel{field.rows, mean ? mean->rows : none, spread ? spread->rows : none, field.points, members};
  const int64_t blocks = (field.points * field.rows.dofs + kernel.mostRows - 1) / kernel.mostRows;
  forEach("Kairos::meanAndSpread", blocks, kernel, 1);
}

void recenter(const StateField &field, int members, const StateField &center) {
  const kairos_solver_field rows = field.rows, centers = center.rows;
  forEach(
      "Kairos::recenter", field.points * rows.dofs, KOKKOS_LAMBDA(int64_t row) {
        const StateRow own(rows, row);
        const double mean = own.mean(members), target = StateRow(centers, row)[0];
        if (!kairos_is_finite(mean) || kairos_is_masked(target, centers.missing)) return;
        for (int j = 0; j < members; j++) own.set(j, own.bounded(target + (own[j] - mean)));
      });
}

void requireAlike(const State &ensemble, const State &single, const char *name) {
  const auto &ours = ensemble.fields(), &theirs = single.fields();
  require(ours.size() == theirs.size(), name, " has ", theirs.size(), " fields and the ensemble ", ours.size());
  for (size_t f = 0; f < ours.size(); f++) {
    require(ours[f].name == theirs[f].name && ours[f].rows.dofs == theirs[f].rows.dofs &&
                ours[f].first == theirs[f].first && ours[f].points == theirs[f].points,
            "field \"", theirs[f].name, "\" of ", name, " differs from the ensemble's \"", ours[f].name,
            "\" in its name, dofs or points");
  }
}

}  // namespace Kairos::Details
