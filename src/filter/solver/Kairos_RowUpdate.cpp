// A team loads a tile of rows that share a transform, multiplies it, and finishes each row.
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
  static KOKKOS_INLINE_FUNCTION int64_t size(int members, int inputs) {
    return int64_t(tileRows) * (inputs + members + 4);
  }
  KOKKOS_INLINE_FUNCTION Tile(double *memory, int inputs)
      : masked(memory),
        mean(masked + tileRows),
        changes(mean + tileRows),
        forecast(changes + tileRows),
        analysis(forecast + int64_t(tileRows) * inputs) {}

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
    *f = row->forecast[j];
    *a = row->analysis[j] - row->increment;
  }
  friend KOKKOS_INLINE_FUNCTION void write_part(const TileRow *row, int j, const double *member) {
    kairos_store(row->field.data, row->field.is_float, row->offset + j * row->field.member_stride, *member);
  }
};

/// Puts the anomalies of a row's `count` members into `f`, and gives their mean. Returns whether they differ, or −1 if
/// the row is masked.
KOKKOS_INLINE_FUNCTION int loadAnomalies(const kairos_solver_field &field, int64_t offset, int count, double *f,
                                         double &mean) {
  for (int j = 0; j < count; j++) f[j] = kairos_load(field.data, field.is_float, offset + j * field.member_stride);
  int masked = field.control && kairos_is_masked(kairos_load(field.control, field.is_float, offset), field.missing);
  int varies = 0;
  const double first = f[0];
  double sum = 0;
  for (int j = 0; j < count; j++) {
    masked |= kairos_is_masked(f[j], field.missing);
    varies |= f[j] != first;
    sum += f[j] - first;
  }
  for (int j = 0; j < count; j++) f[j] = masked ? 0 : (f[j] - first) - sum / count;
  mean = first + sum / count;
  return masked ? -1 : varies;
}

/// The rows of a point, or with shared transforms of all points, form groups that have one transform each: a single
/// group, or with levels one for each dof.
struct UpdateKernel {
  FieldRows field;
  PointList list;
  TransformArray transforms;
  kairos_relaxation relaxation;
  int64_t groups, rowsPerGroup, tilesPerGroup;
  double *workspace;
  int64_t slotSize;

  KOKKOS_INLINE_FUNCTION int inputs() const { return transforms.members + transforms.statics; }

  /// Of row r of a group that starts at this point.
  KOKKOS_INLINE_FUNCTION int64_t offsetIn(const kairos_solver_field &rows, int64_t point, int64_t group,
                                          int64_t r) const {
    if (field.levelOfDof) return (point + r) * rows.point_stride + group * rows.dof_stride;
    return (point + r / rows.dofs) * rows.point_stride + r % rows.dofs * rows.dof_stride;
  }

  KOKKOS_INLINE_FUNCTION void load(const Tile &tile, int r, int64_t offset, int64_t staticOffset) const {
    const int m = transforms.members;
    double *f = tile.forecast + int64_t(r) * inputs();
    double staticMean = 0;
    const int own = loadAnomalies(field.rows, offset, m, f, tile.mean[r]);
    const int ofStatics =
        transforms.statics > 0 ? loadAnomalies(field.statics, staticOffset, transforms.statics, f + m, staticMean) : 0;
    tile.masked[r] += own < 0;
    tile.changes[r] = own > 0 || (own == 0 && ofStatics > 0);
  }

  KOKKOS_INLINE_FUNCTION void store(const Tile &tile, int r, int64_t offset) const {
    const int m = transforms.members;
    const kairos_solver_field &rows = field.rows;
    const double *a = tile.analysis + int64_t(r) * (m + 1);
    double sum = 0;
    for (int j = 0; j < m; j++) sum += a[j];
    const TileRow row{rows, offset, m, tile.forecast + int64_t(r) * inputs(), a, sum / m};
    kairos_finish_row(&row, &relaxation, &rows, tile.mean[r] + row.increment, 1);
    if (!rows.control) return;
    const double control = kairos_load(rows.control, rows.is_float, offset);
    kairos_store(rows.control, rows.is_float, offset, kairos_bounded(control + a[m], rows.lower, rows.upper));
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t item) const {
    const int m = transforms.members;
    const int64_t start = item % tilesPerGroup * tileRows;
    const int64_t group = item / tilesPerGroup % groups;
    const int64_t which = item / tilesPerGroup / groups;
    const int64_t point = transforms.shared ? 0 : list[which] - field.first;
    if (point < 0 || point >= field.points) return;

    const int rows = int(rowsPerGroup - start < tileRows ? rowsPerGroup - start : tileRows);
    const Tile tile(workspace + slot * slotSize, inputs());
    teamFor(team, rows, [&](int r) {
      const int64_t staticOffset = transforms.statics > 0 ? offsetIn(field.statics, point, group, start + r) : 0;
      load(tile, r, offsetIn(field.rows, point, group, start + r), staticOffset);
    });
    if (transforms.used && kairos_is_untouched(&relaxation, transforms.used[which], transforms.inflation[which]))
      return;

    const int64_t index = which * transforms.levels + (field.levelOfDof ? field.levelOfDof[group] : 0);
    const Matrix transform =
        matrixAt(transforms.data + index * TransformArray::sizeOfOne(m, transforms.statics), inputs(), m + 1, m + 1);
    const Matrix forecast = matrixAt(tile.forecast, rows, inputs(), inputs());
    const Matrix analysis = matrixAt(tile.analysis, rows, m + 1, m + 1);
    // Under a shared transform a row's place in its tile depends on the partition.
    transforms.shared ? multiply(team, forecast, transform, 0, analysis)
                      : multiplyFast(team, forecast, transform, 0, analysis);
    teamFor(team, rows, [&](int r) {
      if (tile.changes[r] != 0) store(tile, r, offsetIn(field.rows, point, group, start + r));
    });
  }
};

}  // namespace

void RowUpdate::reserve(int members, int statics) {
  slotSize_ = Tile::size(members, members + statics);
  slots_ = teamSlots(slotSize_ * sizeof(double));
  Details::reserve(workspace_, "Kairos::RowUpdate::workspace", slots_ * slotSize_);
}

int64_t RowUpdate::apply(const FieldRows &field, const PointList &list, const TransformArray &transforms,
                         const kairos_relaxation &relaxation) {
  const SerialBlas serial;
  double *workspace = workspace_.data();
  const int64_t tileSize = slotSize_;
  const int64_t counters = int64_t(slots_) * tileRows;
  forEach(
      "Kairos::RowUpdate::clear", counters,
      KOKKOS_LAMBDA(int64_t i) { workspace[i / tileRows * tileSize + i % tileRows] = 0; });

  const int64_t groups = field.levelOfDof ? field.rows.dofs : 1;
  const int64_t rows = (transforms.shared ? field.points : 1) * field.rows.dofs / groups;
  const int64_t tiles = (rows + tileRows - 1) / tileRows;
  forEachTeam("Kairos::RowUpdate::apply", slots_, tiles * groups * (transforms.shared ? 1 : list.count),
              UpdateKernel{field, list, transforms, relaxation, groups, rows, tiles, workspace, slotSize_});
  return countIf(
      "Kairos::RowUpdate::countMasked", counters,
      KOKKOS_LAMBDA(int64_t i) { return int64_t(workspace[i / tileRows * tileSize + i % tileRows]); });
}

}  // namespace Kairos::Details
