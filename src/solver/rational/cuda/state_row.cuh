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

  // `dof` counts through all fields. A row that is not `present` is not read, and its anomalies are zero.
  KAIROS_DEVICE StateRow(const Job &job, int64_t point, int64_t dof, bool present)
      : field_(job.batch.fields), members_(present ? job.members : 0), tiles_(tiles_for(job.members)) {
    while (present && dof >= field_->dofs) dof -= field_++->dofs;
    data_ = field_->data;
    is_float_ = field_->is_float;
    stride_ = field_->member_stride;
    offset_ = point * field_->point_stride + dof * field_->dof_stride;
    screen();
  }

  KAIROS_DEVICE bool masked() const { return masked_; }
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
    const double lower = field_->lower, upper = field_->upper, mean = mean_ + increments.mean;
    double scale = relaxation.posterior, forecast_squares = 0, analysis_squares = 0;
#pragma unroll 1
    for (int writing = relaxation.rtps == 0; writing < 2; writing++) {
#pragma unroll 1
      for (int first = 0; first < tiles_; first += tile_group) {
        TileGroup forecast = {}, analysis;
        if (needs_forecast || relaxation.rtpp != 0 || !writing) anomalies(first, forecast);
        transform(first, forecast, analysis);
#pragma unroll
        for (int k = 0; k < 2 * tile_group; k++) {
          const int member = even_column(first + k / 2) + k % 2;
          const double f = half(forecast, k), b = KAIROS_RELAXED(relaxation.rtpp, half(analysis, k), f);
          if (member >= members_) continue;
          if (writing) kairos_store(data_, is_float_, index(member), kairos_bounded(mean + scale * b, lower, upper));
          if (!writing) forecast_squares += f * f, analysis_squares += b * b;
        }
      }
      if (!writing) scale = kairos_anomaly_scale(&relaxation, quad_sum(forecast_squares), quad_sum(analysis_squares));
    }
    if (members_ > 0 && slot() == 0 && field_->control) write_control(increments.control);
  }

 private:
  static KAIROS_DEVICE double half(const TileGroup &group, int k) {
    return k % 2 ? group[k / 2].odd : group[k / 2].even;
  }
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

  KAIROS_DEVICE void screen() {
    const double missing = field_->missing, origin = members_ > 0 ? kairos_load(data_, is_float_, offset_) : 0;
    double sum = 0;
    bool masked = false, varies = false;
#pragma unroll 1
    for (int first = 0; first < tiles_; first += tile_group) {
      TileGroup group;
      read(first, 0, group);
#pragma unroll
      for (int k = 0; k < 2 * tile_group; k++) {
        if (even_column(first + k / 2) + k % 2 >= members_) continue;
        masked |= kairos_is_masked(half(group, k), missing);
        varies |= half(group, k) != origin;
        sum += half(group, k) - origin;
      }
    }
    sum = quad_sum(sum);
    masked_ = quad_any(masked);
    if (!quad_any(varies) || masked_) leave();
    mean_ = members_ > 0 ? origin + sum * reciprocal(members_) : 0;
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
  bool is_float_, masked_;
};

}  // namespace Kairos::Cuda

#endif
