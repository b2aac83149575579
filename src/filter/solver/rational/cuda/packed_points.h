// Consecutive points of a host batch, packed into one block of memory that travels to the device and partly back.
#ifndef KAIROS_CUDA_PACKED_POINTS_H
#define KAIROS_CUDA_PACKED_POINTS_H

#include "solver/solver.h"

namespace Kairos::Cuda {

class PackedPoints {
 public:
  PackedPoints() = default;

  // As many points from `first` on as fit the capacity, which must be enough for one.
  PackedPoints(const kairos_batch &batch, int members, int64_t first, size_t capacity);

  // Enough for so many points of any batch of this shape.
  static size_t capacity_for(const kairos_shape &shape, int64_t points);

  int64_t points() const { return points_; }
  size_t bytes() const { return end_; }
  size_t first_result() const { return signal_; }  // the bytes from here on come back

  // Each of `parts` threads packs or unpacks its part of the points.
  void pack(char *block, int part, int parts) const;
  void unpack(char *block, int part, int parts) const;

  // The batch, less its observations, for a copy of `block` at `device`. Its fields are written to the block's start.
  kairos_batch describe(char *block, char *device) const;

 private:
  enum class Direction { pack, unpack };

  void lay_out(int64_t points);
  bool packs_rows() const { return !batch_->gram && batch_->residence == KAIROS_ALL_ON_HOST; }
  int64_t packed_numbers() const { return batch_->residence == KAIROS_FIELDS_ON_HOST ? 0 : points_; }  // of each kind
  size_t entries_before(int64_t point) const;
  kairos_solver_field next_field(int index, char *block, size_t &at) const;
  void copy_state(Direction direction, char *block, int64_t begin, int64_t end) const;

  const kairos_batch *batch_ = nullptr;
  int members_ = 0;
  int64_t first_ = 0, points_ = 0;
  size_t offsets_ = 0, columns_ = 0, weights_ = 0, inflation_ = 0, trace_ = 0, used_ = 0;  // places in the block
  size_t signal_ = 0, state_ = 0, end_ = 0;
};

}  // namespace Kairos::Cuda

#endif
