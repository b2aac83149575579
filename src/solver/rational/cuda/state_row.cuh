// Reads and writes state rows as epilogue.h says. A quad has one row, so a warp has eight: a row of tiles.
#ifndef KAIROS_CUDA_STATE_ROW_CUH
#define KAIROS_CUDA_STATE_ROW_CUH

#include "solver/rational/cuda/root.cuh"

namespace Kairos::Cuda {

// Tiles are read this many at a time, to have their loads in flight together.
constexpr int tile_group = 4;
using TileGroup = Tile[tile_group];

class StateRow {
 public:
  StateRow() = default;

  // `dof` counts through all fields. A row that is not `present` is never touched, and its anomalies are zero.
  KAIROS_DEVICE StateRow(const Job &job, int64_t point, int64_t dof, bool present)
      : field_(job.batch.fields), members_(present ? job.members : 0), tiles_(tiles_for(job.members)) {
    while (present && dof >= field_->dofs) dof -= field_++->dofs;
    data_ = field_->data;
    is_float_ = field_->is_float;
    stride_ = field_->member_stride;
    offset_ = point * field_->point_stride + dof * field_->dof_stride;
  }

  KAIROS_DEVICE void prefetch_members() const {
    const int size = is_float_ ? sizeof(float) : sizeof(double);
    const char *address = static_cast<const char *>(data_) + index(slot()) * size;
#pragma unroll 2
    for (int member = slot(); member < members_; member += 4, address += 4 * size * stride_) prefetch(address);
  }

  // Finds the mean, and whether the row is to be left as it is. Returns 1 in one lane of a masked row, else 0.
  KAIROS_DEVICE int screen() {
    const double missing = field_->missing, origin = members_ > 0 ? kairos_load(data_, is_float_, offset_) : 0;
    double sum = 0;
    bool masked = false, varies = false;
#pragma unroll 1
    for (int first = 0; first < tiles_; first += tile_group) {
      TileGroup group;
      read(first, origin, group);
#pragma unroll
      for (const Tile &tile : group) {
        masked |= kairos_is_masked(tile.even, missing) | kairos_is_masked(tile.odd, missing);
        varies |= (tile.even != origin) | (tile.odd != origin);
        sum += (tile.even - origin) + (tile.odd - origin);
      }
    }
    sum = quad_sum(sum);
    masked = quad_any(masked && members_ > 0);
    if (!quad_any(varies) || masked) leave();
    mean_ = members_ > 0 ? origin + sum * reciprocal(members_) : 0;
    return masked && slot() == 0;
  }

  KAIROS_DEVICE void leave() { members_ = 0; }

  KAIROS_DEVICE void anomalies(int first, TileGroup &group) const {
    read(first, mean_, group);
#pragma unroll
    for (Tile &tile : group) tile = {tile.even - mean_, tile.odd - mean_};
  }

  // transform(first, forecast, analysis) gives a group of transformed anomalies, and is given the forecast's if it
  // `needs_forecast`. With RTPS it is called twice, which spares keeping a row of any length.
  template <class Transform>
  KAIROS_DEVICE void write(const kairos_relaxation &relaxation, Increments increments, bool needs_forecast,
                           Transform transform) const {
    const double mean = mean_ + increments.mean;
    double scale = relaxation.posterior, forecast_squares = 0, analysis_squares = 0;
#pragma unroll 1
    for (int writing = relaxation.rtps == 0; writing < 2; writing++) {
#pragma unroll 1
      for (int first = 0; first < tiles_; first += tile_group) {
        TileGroup forecast = {}, analysis;
        if (needs_forecast || relaxation.rtpp != 0 || !writing) anomalies(first, forecast);
        transform(first, forecast, analysis);
#pragma unroll
        for (int k = 0; k < tile_group; k++) {
          analysis[k] = {KAIROS_RELAXED(relaxation.rtpp, analysis[k].even, forecast[k].even),
                         KAIROS_RELAXED(relaxation.rtpp, analysis[k].odd, forecast[k].odd)};
        }
        if (writing) {
          is_float_ ? write_as<float>(first, mean, scale, analysis) : write_as<double>(first, mean, scale, analysis);
        } else {
          forecast_squares += squares(first, forecast);
          analysis_squares += squares(first, analysis);
        }
      }
      if (!writing) scale = kairos_anomaly_scale(&relaxation, quad_sum(forecast_squares), quad_sum(analysis_squares));
    }
    if (members_ > 0 && slot() == 0 && field_->control) write_control(increments.control);
  }

 private:
  KAIROS_DEVICE int64_t index(int member) const { return offset_ + member * stride_; }

  template <class Element>
  KAIROS_DEVICE void read_as(int first, double absent, TileGroup &group) const {
    const Element *values = static_cast<const Element *>(data_) + index(even_column(first));
#pragma unroll
    for (int k = 0; k < tile_group; k++, values += 8 * stride_) {
      const int member = even_column(first + k);
      group[k] = {member < members_ ? values[0] : absent, member + 1 < members_ ? values[stride_] : absent};
    }
  }

  KAIROS_DEVICE void read(int first, double absent, TileGroup &group) const {
    is_float_ ? read_as<float>(first, absent, group) : read_as<double>(first, absent, group);
  }

  KAIROS_DEVICE double squares(int first, const TileGroup &group) const {
    double sum = 0;
#pragma unroll
    for (int k = 0; k < tile_group; k++) {
      const Tile tile = columns_before(members_, group[k], first + k);
      sum = add_dot(sum, tile, tile);
    }
    return sum;
  }

  template <class Element>
  KAIROS_DEVICE void write_as(int first, double mean, double scale, const TileGroup &group) const {
    Element *values = static_cast<Element *>(data_) + index(even_column(first));
    const double lower = field_->lower, upper = field_->upper;
#pragma unroll
    for (int k = 0; k < tile_group; k++, values += 8 * stride_) {
      const Element even = kairos_bounded(mean + scale * group[k].even, lower, upper);
      const Element odd = kairos_bounded(mean + scale * group[k].odd, lower, upper);
      if (even_column(first + k) < members_) values[0] = even;
      if (even_column(first + k) + 1 < members_) values[stride_] = odd;
    }
  }

  KAIROS_DEVICE void write_control(double increment) const {
    const double control = kairos_load(field_->control, is_float_, offset_);
    if (kairos_is_masked(control, field_->missing)) return;
    kairos_store(field_->control, is_float_, offset_,
                 kairos_bounded(control + increment, field_->lower, field_->upper));
  }

  const kairos_solver_field *field_;
  void *data_;
  int64_t offset_, stride_;
  double mean_;
  int members_;  // 0 if the row is left as it is
  int tiles_;
  bool is_float_;
};

}  // namespace Kairos::Cuda

#endif
