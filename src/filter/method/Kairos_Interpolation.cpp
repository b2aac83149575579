// The portable kernel for a lattice's weights, and what the tuned ones must be told.
#include "method/Kairos_Interpolation.hpp"

#include <atomic>

#include "method/Kairos_FieldUpdate.hpp"

namespace Kairos::Details {
namespace {

/// An item is a strip of the weights' entries in one column. It walks the column's points, and keeps the four layers
/// that it last interpolated horizontally.
struct ColumnKernel {
  static constexpr int stripWidth = onHost ? 128 : 1;
  kairos_stencils stencils;
  WeightShape shape;
  const int32_t *slots, *used;
  const double *references, *inflation;
  int64_t firstColumn, strips;
  double *weights;  // from the first column's first point on

  KOKKOS_INLINE_FUNCTION void interpolateLayer(const kairos_horizontal_terms &terms, int layer, int64_t first,
                                               int width, double *sums) const {
    for (int e = 0; e < width; e++) sums[e] = 0;
    for (int t = 0; t < terms.count; t++) {
      const int32_t reference = stencils.references[kairos_key_of(&stencils, terms.nodes[t], layer)];
      const double *entries = references + slots[reference] * shape.size() + first;
      for (int e = 0; e < width; e++) sums[e] += terms.coefficients[t] * entries[e];
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(int64_t item) const {
    const int64_t column = firstColumn + item / strips;
    const int64_t first = item % strips * stripWidth;
    const int width = shape.size() - first < stripWidth ? int(shape.size() - first) : stripWidth;
    kairos_horizontal_terms terms;
    kairos_find_terms(&stencils, KAIROS_CUBIC, column, &terms);
    double window[KAIROS_STENCIL][stripWidth];
    int held[KAIROS_STENCIL] = {-1, -1, -1, -1};

    for (int32_t i = stencils.column_starts[column]; i < stencils.column_starts[column + 1]; i++) {
      double sums[stripWidth] = {};
      for (int e = 0; e < width && used[i] == 0; e++) sums[e] = shape.isOnDiagonal(first + e) ? sqrt(inflation[i]) : 0;
      for (int k = 0; k < KAIROS_STENCIL && used[i] > 0; k++) {
        const double coefficient = kairos_coefficient(KAIROS_CUBIC, stencils.upward[i], k);
        if (coefficient == 0) continue;
        const int layer = stencils.layer_of[i] - 1 + k;
        double *ofLayer = window[layer % KAIROS_STENCIL];
        if (held[layer % KAIROS_STENCIL] != layer) interpolateLayer(terms, layer, first, width, ofLayer);
        held[layer % KAIROS_STENCIL] = layer;
        for (int e = 0; e < width; e++) sums[e] += coefficient * ofLayer[e];
      }
      double *result = weights + (i - stencils.column_starts[firstColumn]) * shape.size() + first;
      for (int e = 0; e < width; e++) result[e] = sums[e];
    }
  }
};

kairos_lattice_shape latticeShapeOf(const Settings &settings, const Anomalies &anomalies) {
  const WeightShape shape = anomalies.weightShape();
  return {shape.members, shape.statics, shape.parts, settings.control != ControlMember::None, 0, 0, 0, 0};
}

const kairos_lattice_kernels *latticeKernelsFor(const Settings &settings, const Use &use) {
  return kairos_lattice_kernels_for(isaOf(settings), precisionFor(settings, use) != KAIROS_DOUBLE_ONLY);
}

/// Keeps what `groups` has for these types, and drops the rest.
template <class Group>
void keepOnly(std::map<TypeSet, Group> &groups, const std::vector<TypeSet> &wanted) {
  std::map<TypeSet, Group> kept;
  for (const TypeSet &types : wanted) kept[types] = std::move(groups[types]);
  groups = std::move(kept);
}

}  // namespace

void WeightInterpolation::reserve(const Job &job, const References &references) {
  references_ = &references;
  shape_ = job.task.anomalies.weightShape();
  keepOnly(slots_, job.use.groups());
  for (auto &[types, slots] : slots_)
    Details::reserve(slots, "Kairos::Interpolation::references", references.slotCount() * shape_.size());

  const std::vector<int32_t> &starts = references.columnStarts();
  pieceSize_ = pointsAtOnce(shape_.size(), references.points());
  for (size_t c = 0; c + 1 < starts.size(); c++) pieceSize_ = std::max<int64_t>(pieceSize_, starts[c + 1] - starts[c]);
  Details::reserve(piece_, "Kairos::Interpolation::points", pieceSize_ * shape_.size());
  job.use.reserve(false);
}

void WeightInterpolation::keep(const TypeSet &group, int64_t first, int64_t count, const double *weights) {
  constexpr int64_t width = ColumnKernel::stripWidth;
  const int64_t size = shape_.size();
  const int64_t strips = (size + width - 1) / width;
  const int32_t *slots = references_->slots() + first;
  double *into = slots_.at(group).data();
  forEach(
      "Kairos::Interpolation::keep", count * strips, KOKKOS_LAMBDA(int64_t item) {
        const int64_t r = item / strips;
        for (int64_t e = item % strips * width; e < (item % strips + 1) * width && e < size; e++)
          into[slots[r] * size + e] = weights[r * size + e];
      });
}

int64_t WeightInterpolation::deliver(const Job &job, const TypeSet &group, const Points &points) {
  const std::vector<int32_t> &starts = references_->columnStarts();
  const int64_t endColumn = references_->tileColumns()[points.block.firstTile + points.block.tiles];
  const int64_t strips = (shape_.size() + ColumnKernel::stripWidth - 1) / ColumnKernel::stripWidth;
  int64_t masked = 0;
  for (int64_t column = references_->tileColumns()[points.block.firstTile]; column < endColumn;) {
    int64_t end = column;
    while (end < endColumn && starts[end + 1] - starts[column] <= pieceSize_) end++;
    forEach("Kairos::Interpolation::interpolate", (end - column) * strips,
            ColumnKernel{points.stencils, shape_, references_->slots(), points.used, slots_.at(group).data(),
                         points.inflation, column, strips, piece_.data()},
            4);

    const int64_t first = starts[column];
    const PointList list{0, starts[end] - first, points.stencils.points + first};
    masked += job.use.take(group, {list, false, piece_.data(), points.used + first, points.inflation + first});
    column = end;
  }
  return masked;
}

size_t FieldInterpolation::slotBytes(const Settings &settings, const Anomalies &anomalies, const Use &use) {
  const kairos_lattice_shape shape = latticeShapeOf(settings, anomalies);
  return latticeKernelsFor(settings, use)->slot_bytes(&shape);
}

/// A point's rows are sorted by level, so that each level's transform is formed once.
void FieldInterpolation::describeRun(const Anomalies &anomalies, const FieldRun &run, Group &group) {
  std::map<int, std::vector<int32_t *>> byLevel;
  std::vector<kairos_lattice_field> &fields = group.fields.emplace_back();
  for (const StateField *field : run.fields) {
    std::vector<int32_t> &places = group.places.emplace_back(field->rows.dofs);
    const int32_t *levelOfDof = anomalies.rowsOf(*field).levelOfDof;
    for (size_t dof = 0; dof < places.size(); dof++) byLevel[levelOfDof ? levelOfDof[dof] : 0].push_back(&places[dof]);
    const int64_t skipped = run.first - field->first;
    fields.push_back({fromPoint(field->rows, skipped), fromPoint(field->statics, skipped), places.data()});
  }

  std::vector<kairos_level_rows> &levels = group.levels.emplace_back();
  int rows = 0;
  for (const auto &[level, places] : byLevel) {
    levels.push_back({level, int(places.size())});
    for (int32_t *place : places) *place = rows++;
  }
  group.runs.push_back(
      {run.first, run.count, rows, int(fields.size()), int(levels.size()), fields.data(), levels.data()});
}

void FieldInterpolation::reserve(const Job &job, const References &references) {
  const Task &task = job.task;
  references_ = &references;
  kernels_ = latticeKernelsFor(task.settings, job.use);
  weightSize_ = task.anomalies.weightShape().size();
  shape_ = latticeShapeOf(task.settings, task.anomalies);
  shape_.layers = references.stencils().layers;
  const std::vector<int32_t> &tiles = references.tileColumns();
  const std::vector<int32_t> &starts = references.columnStarts();
  for (size_t t = 0; t + 1 < tiles.size(); t++) {
    shape_.tile_columns = std::max<int64_t>(shape_.tile_columns, tiles[t + 1] - tiles[t]);
    shape_.tile_points = std::max<int64_t>(shape_.tile_points, starts[tiles[t + 1]] - starts[tiles[t]]);
  }

  keepOnly(groups_, job.use.groups());
  for (auto &[types, group] : groups_) {
    group = {{}, {}, {}, {}, std::move(group.slots)};
    for (const FieldRun &run : runsOfFields(job.use.updatedFields()->at(types), 0, job.figures.count)) {
      describeRun(task.anomalies, run, group);
      shape_.tile_rows = std::max(shape_.tile_rows, shape_.tile_points * group.runs.back().rows);
    }
    Details::reserve(group.slots, "Kairos::Interpolation::references",
                     references.slotCount() * kernels_->slot_bytes(&shape_));
  }
  requireLocalCount(shape_.tile_rows, "rows in a column of points");
  Details::reserve(workspace_, "Kairos::Interpolation::workspace",
                   CallScope::threads() * kernels_->workspace_bytes(&shape_));
}

void FieldInterpolation::keep(const TypeSet &group, int64_t first, int64_t count, const double *weights) {
  const size_t bytes = kernels_->slot_bytes(&shape_);
  const int32_t *slots = references_->slots() + first;
  char *into = groups_.at(group).slots.data();
  hostKernel("Kairos::Interpolation::keep", count, 8, [&](int, int64_t begin, int64_t end) {
    for (int64_t r = begin; r < end; r++) kernels_->pack(&shape_, weights + r * weightSize_, into + slots[r] * bytes);
  });
}

int64_t FieldInterpolation::deliver(const Job &job, const TypeSet &group, const Points &points) {
  const Group &own = groups_.at(group);
  const std::optional<Modes> &modes = job.task.anomalies.modes;
  const kairos_lattice_job tiles{shape_,
                                 points.stencils,
                                 own.runs.data(),
                                 relaxationOf(job.task.settings.inflation),
                                 references_->slots(),
                                 own.slots.data(),
                                 modes ? modes->ofLevels.data() : nullptr,
                                 points.used,
                                 points.inflation};
  const size_t bytes = kernels_->workspace_bytes(&shape_);
  char *workspace = workspace_.data();
  std::atomic<int64_t> masked{0};
  hostKernel("Kairos::Interpolation::update", points.block.tiles, 1, [&](int thread, int64_t begin, int64_t end) {
    for (int64_t t = begin; t < end; t++)
      masked += kernels_->update_tile(&tiles, points.block.firstTile + t, workspace + thread * bytes);
  });
  return masked;
}

}  // namespace Kairos::Details
