#include "solver/Kairos_RowUpdate.hpp"

#include "solver/Kairos_Products.hpp"

using kairos_real = double;
#define KAIROS_ROW_FUNCTION \
  template <class Row>      \
  KOKKOS_INLINE_FUNCTION
#define KAIROS_ROW_PART 1
#define KAIROS_ROW_BOUNDED kairos_bounded
#include "solver/finish_row.h"

namespace Kairos::Details {
namespace {

constexpr int tileRows = 32;

/// A team's workspace: a tile of rows before and after the product, and a few numbers for each.
struct Tile {
  static KOKKOS_INLINE_FUNCTION int64_t size(int members) { return int64_t(tileRows) * (2 * members + 4); }
  KOKKOS_INLINE_FUNCTION Tile(double *memory, int members)
      : masked(memory),
        mean(masked + tileRows),
        changes(mean + tileRows),
        forecast(changes + tileRows),
        analysis(forecast + int64_t(tileRows) * members) {}

  double *masked;  // a running count, over all the team's tiles
  double *mean, *changes, *forecast, *analysis;
};

/// A row of a tile, for finish_row.h.
struct TileRow {
  const kairos_solver_field &field;
  int64_t offset;
  int members;
  const double *forecast, *analysis;
  double increment;  // of the mean, which `analysis` includes

  friend KOKKOS_INLINE_FUNCTION int row_parts(const TileRow *row) { return row->members; }
  friend KOKKOS_INLINE_FUNCTION double row_sum(const TileRow *, double x) { return x; }
  friend KOKKOS_INLINE_FUNCTION void read_part(const TileRow *row, int j, bool, double *f, double *a) {
    *f = row->forecast[j], *a = row->analysis[j] - row->increment;
  }
  friend KOKKOS_INLINE_FUNCTION void write_part(const TileRow *row, int j, const double *member) {
    kairos_store(row->field.data, row->field.is_float, row->offset + j * row->field.member_stride, *member);
  }
};

struct UpdateKernel {
  kairos_solver_field field;
  TransformArray transforms;
  kairos_relaxation relaxation;
  kairos_interpolation interpolation;
  int64_t points, rowsPerTransform, tilesPerTransform;
  double *workspace;
  int64_t slotSize;

  /// Of a listed point, in the team's workspace.
  KOKKOS_INLINE_FUNCTION const double *interpolate(const Team &team, int slot, int64_t listed) const {
    const int size = int(TransformArray::sizeOfOne(transforms.members)), corners = interpolation.corners;
    const int32_t *references = interpolation.references + listed * corners;
    const double *coefficients = interpolation.coefficients + listed * corners;
    double *transform = workspace + slot * slotSize + Tile::size(transforms.members);
    teamFor(team, size, [&](int e) {
      double sum = 0;
      for (int c = 0; c < corners; c++) sum += coefficients[c] * transforms.data[int64_t(references[c]) * size + e];
      transform[e] = sum;
    });
    return transform;
  }

  KOKKOS_INLINE_FUNCTION int64_t offsetOf(int64_t row) const {
    return row / field.dofs * field.point_stride + row % field.dofs * field.dof_stride;
  }

  /// Turns a row into its anomalies, or into zeros if it is to stay as it is.
  KOKKOS_INLINE_FUNCTION void load(const Tile &tile, int r, int64_t offset, bool untouched) const {
    const int m = transforms.members;
    double *f = tile.forecast + int64_t(r) * m;
    for (int j = 0; j < m; j++) f[j] = kairos_load(field.data, field.is_float, offset + j * field.member_stride);
    int masked = field.control && kairos_is_masked(kairos_load(field.control, field.is_float, offset), field.missing);
    int varies = 0;
    double sum = 0;
    for (int j = 0; j < m; j++) {
      masked |= kairos_is_masked(f[j], field.missing);
      varies |= f[j] != f[0];
      sum += f[j] - f[0];
    }
    const bool changes = varies && !masked && !untouched;
    const double first = f[0];
    for (int j = 0; j < m; j++) f[j] = changes ? (f[j] - first) - sum / m : 0;
    tile.masked[r] += masked;
    tile.changes[r] = changes;
    tile.mean[r] = first + sum / m;
  }

  KOKKOS_INLINE_FUNCTION void store(const Tile &tile, int r, int64_t offset) const {
    const int m = transforms.members;
    const double *a = tile.analysis + int64_t(r) * (m + 1);
    double sum = 0;
    for (int j = 0; j < m; j++) sum += a[j];
    const TileRow row{field, offset, m, tile.forecast + int64_t(r) * m, a, sum / m};
    kairos_finish_row(&row, &relaxation, &field, tile.mean[r] + row.increment, 1);
    if (!field.control) return;
    const double control = kairos_load(field.control, field.is_float, offset);
    kairos_store(field.control, field.is_float, offset, kairos_bounded(control + a[m], field.lower, field.upper));
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t item) const {
    const int m = transforms.members;
    const int64_t listed = item / tilesPerTransform, start = item % tilesPerTransform * tileRows;
    const int64_t which = interpolation.corners ? interpolation.points[listed] - interpolation.first : listed;
    if (which < 0 || which >= points) return;
    const int64_t first = which * rowsPerTransform + start;
    const int rows = int(rowsPerTransform - start < tileRows ? rowsPerTransform - start : tileRows);
    const bool untouched =
        transforms.used && kairos_is_untouched(&relaxation, transforms.used[which], transforms.inflation[which]);
    const Tile tile(workspace + slot * slotSize, m);

    teamFor(team, rows, [&](int r) { load(tile, r, offsetOf(first + r), untouched); });
    if (untouched) return;
    const Matrix forecast = matrixAt(tile.forecast, rows, m, m), analysis = matrixAt(tile.analysis, rows, m + 1, m + 1);
    const Matrix transform = matrixAt(interpolation.corners ? interpolate(team, slot, listed)
                                                            : transforms.data + which * TransformArray::sizeOfOne(m),
                                      m, m + 1, m + 1);
    // Under a shared transform a row's place in its tile depends on the partition.
    transforms.shared ? multiply(team, forecast, transform, 0, analysis)
                      : multiplyFast(team, forecast, transform, 0, analysis);
    teamFor(team, rows, [&](int r) {
      if (tile.changes[r] != 0) store(tile, r, offsetOf(first + r));
    });
  }
};

}  // namespace

void RowUpdate::reserve(int members, bool interpolates) {
  slotSize_ = Tile::size(members) + (interpolates ? TransformArray::sizeOfOne(members) : 0);
  slots_ = teamSlots(slotSize_ * sizeof(double));
  Details::reserve(workspace_, "Kairos::RowUpdate::workspace", slots_ * slotSize_);
}

int64_t RowUpdate::apply(const kairos_solver_field &field, int64_t points, const TransformArray &transforms,
                         const kairos_relaxation &relaxation, const kairos_interpolation &interpolation) {
  const SerialBlas serial;
  double *workspace = workspace_.data();
  const int64_t tileSize = slotSize_, counters = int64_t(slots_) * tileRows;
  forEach(
      "Kairos::RowUpdate::clear", counters,
      KOKKOS_LAMBDA(int64_t i) { workspace[i / tileRows * tileSize + i % tileRows] = 0; });
  const int64_t rows = transforms.shared ? points * field.dofs : field.dofs, tiles = (rows + tileRows - 1) / tileRows;
  forEachTeam("Kairos::RowUpdate::apply", slots_,
              tiles * (transforms.shared       ? 1
                       : interpolation.corners ? interpolation.count
                                               : points),
              UpdateKernel{field, transforms, relaxation, interpolation, points, rows, tiles, workspace, slotSize_});
  return countIf(
      "Kairos::RowUpdate::countMasked", counters,
      KOKKOS_LAMBDA(int64_t i) { return int64_t(workspace[i / tileRows * tileSize + i % tileRows]); });
}

}  // namespace Kairos::Details
