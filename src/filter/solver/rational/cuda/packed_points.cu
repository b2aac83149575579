#include "solver/rational/cuda/packed_points.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "solver/rational/cuda/runtime.h"

namespace Kairos::Cuda {
namespace {

constexpr size_t alignment = 64;

size_t element_size(const kairos_solver_field &field) { return field.is_float ? sizeof(float) : sizeof(double); }

struct Axis {
  int64_t count, to, from;  // strides, in elements
};
using Axes = std::array<Axis, 3>;

// Elements are moved as integers, which keeps the bits of any NaN.
template <class Word>
void copy_along(const Axes &axes, char *to, const char *from) {
  const auto [count, to_stride, from_stride] = axes[0];
  for (int64_t k = 0; k < axes[2].count; k++) {
    for (int64_t j = 0; j < axes[1].count; j++) {
      char *target = to + (k * axes[2].to + j * axes[1].to) * sizeof(Word);
      const char *source = from + (k * axes[2].from + j * axes[1].from) * sizeof(Word);
      if (to_stride == 1 && from_stride == 1) {
        std::memcpy(target, source, count * sizeof(Word));
        continue;
      }
      for (int64_t i = 0; i < count; i++) {
        std::memcpy(target + i * to_stride * sizeof(Word), source + i * from_stride * sizeof(Word), sizeof(Word));
      }
    }
  }
}

// Puts the fastest axis first, and joins to it those that continue it on both sides.
Axes longest_runs(Axes axes) {
  std::sort(axes.begin(), axes.end(),
            [](const Axis &a, const Axis &b) { return (a.count == 1) != (b.count == 1) ? b.count == 1 : a.to < b.to; });
  for (Axis *next : {&axes[1], &axes[2]}) {
    if (next->to != axes[0].count * axes[0].to || next->from != axes[0].count * axes[0].from) break;
    axes[0].count *= next->count;
    next->count = 1;
  }
  return axes;
}

// So many points of a field, from the given ones on.
void copy_rows(const kairos_solver_field &to, int64_t to_point, const kairos_solver_field &from, int64_t from_point,
               int64_t points, int members) {
  const auto copy = [&](void *target, const void *source, int count) {
    const Axes axes =
        longest_runs({Axis{points, to.point_stride, from.point_stride}, Axis{to.dofs, to.dof_stride, from.dof_stride},
                      Axis{count, to.member_stride, from.member_stride}});
    (to.is_float
         ? copy_along<uint32_t>
         : copy_along<uint64_t>)(axes, static_cast<char *>(target) + to_point * to.point_stride * element_size(to),
                                 static_cast<const char *>(source) + from_point * from.point_stride * element_size(to));
  };
  if (points == 0 || to.dofs == 0) return;
  copy(to.data, from.data, members);
  if (to.control) copy(to.control, from.control, 1);
}

template <class Element>
void pack_range(char *to, const Element *from, size_t begin, size_t end) {
  if (end > begin) std::memcpy(to + begin * sizeof *from, from + begin, (end - begin) * sizeof *from);
}

}  // namespace

PackedPoints::PackedPoints(const kairos_batch &batch, int members, int64_t first, size_t capacity)
    : batch_(&batch), members_(members), first_(first) {
  int64_t fitting = 1;
  for (int64_t most = batch.points - first; fitting < most;) {
    lay_out((fitting + most + 1) / 2);
    if (end_ <= capacity) {
      fitting = points_;
    } else {
      most = points_ - 1;
    }
  }
  lay_out(fitting);
}

size_t PackedPoints::capacity_for(const kairos_shape &shape, int64_t points) {
  const size_t per_point = sizeof(size_t) + 3 * sizeof(double) + sizeof(int32_t) +
                           shape.longest_row * (sizeof(int32_t) + sizeof(double)) +
                           shape.dofs * (shape.members + shape.innovations - 1) * sizeof(double);
  return points * per_point + shape.fields * (sizeof(kairos_solver_field) + alignment) + 9 * alignment;
}

size_t PackedPoints::entries_before(int64_t point) const {
  return !packs_rows() ? 0 : batch_->offsets[first_ + point] - batch_->offsets[first_];
}

void PackedPoints::lay_out(int64_t points) {
  points_ = points;
  end_ = 0;
  const auto place = [&](size_t bytes) { return std::exchange(end_, end_ + round_up(bytes, alignment)); };
  place(batch_->field_count * sizeof(kairos_solver_field));
  offsets_ = place(packs_rows() ? (points + 1) * sizeof(size_t) : 0);
  columns_ = place(entries_before(points) * sizeof(int32_t));
  weights_ = place(entries_before(points) * sizeof(double));
  inflation_ = place(packed_numbers() * sizeof(double));
  trace_ = place(packed_numbers() * sizeof(double));
  used_ = place(packed_numbers() * sizeof(int32_t));
  signal_ = place(batch_->signal ? packed_numbers() * sizeof(double) : 0);
  state_ = end_;
  for (int f = 0; f < batch_->field_count; f++) next_field(f, nullptr, end_);
}

// A packed field has no gaps but keeps the order of its axes, so that what was contiguous is copied in long runs. The
// control member shares the strides of the others, so it is packed as one more of them.
kairos_solver_field PackedPoints::next_field(int index, char *block, size_t &at) const {
  kairos_solver_field field = batch_->fields[index];
  std::array<std::pair<int64_t *, int64_t>, 3> axes = {{{&field.dof_stride, field.dofs},
                                                        {&field.point_stride, points_},
                                                        {&field.member_stride, members_ + (field.control != nullptr)}}};
  std::sort(axes.begin(), axes.end(), [](const auto &a, const auto &b) { return *a.first < *b.first; });
  int64_t elements = 1;
  for (const auto &[stride, count] : axes) *stride = std::exchange(elements, elements * count);
  if (block) {
    field.data = block + at;
    if (field.control) field.control = block + at + members_ * field.member_stride * element_size(field);
  }
  at += round_up(elements * element_size(field), alignment);
  return field;
}

void PackedPoints::copy_state(Direction direction, char *block, int64_t begin, int64_t end) const {
  size_t at = state_;
  for (int f = 0; f < batch_->field_count; f++) {
    const kairos_solver_field packed = next_field(f, block, at), &own = batch_->fields[f];
    if (direction == Direction::pack) copy_rows(packed, begin, own, first_ + begin, end - begin, members_);
    if (direction == Direction::unpack) copy_rows(own, first_ + begin, packed, begin, end - begin, members_);
  }
}

void PackedPoints::pack(char *block, int part, int parts) const {
  const int64_t begin = points_ * part / parts, end = points_ * (part + 1) / parts;
  if (begin == end) return;
  if (packs_rows()) {
    size_t *offsets = reinterpret_cast<size_t *>(block + offsets_);
    for (int64_t point = begin; point < end + (end == points_); point++) offsets[point] = entries_before(point);
    const size_t first_entry = batch_->offsets[first_];
    pack_range(block + columns_, batch_->columns + first_entry, entries_before(begin), entries_before(end));
    pack_range(block + weights_, batch_->weights + first_entry, entries_before(begin), entries_before(end));
  }
  if (packed_numbers() > 0) {
    pack_range(block + inflation_, batch_->inflation + first_, begin, end);
    pack_range(block + trace_, batch_->trace + first_, begin, end);
    pack_range(block + used_, batch_->used + first_, begin, end);
  }
  copy_state(Direction::pack, block, begin, end);
}

void PackedPoints::unpack(char *block, int part, int parts) const {
  const int64_t begin = points_ * part / parts, end = points_ * (part + 1) / parts;
  if (begin == end) return;
  const double *signal = reinterpret_cast<const double *>(block + signal_);
  if (batch_->signal && packed_numbers() > 0) std::copy(signal + begin, signal + end, batch_->signal + first_ + begin);
  copy_state(Direction::unpack, block, begin, end);
}

kairos_batch PackedPoints::describe(char *block, char *device) const {
  auto *fields = reinterpret_cast<kairos_solver_field *>(block);
  size_t at = state_;
  for (int f = 0; f < batch_->field_count; f++) fields[f] = next_field(f, device, at);
  kairos_batch batch = {};
  batch.points = points_;
  batch.field_count = batch_->field_count;
  batch.fields = fields;
  batch.relaxation = batch_->relaxation;
  const bool there = batch_->residence != KAIROS_ALL_ON_HOST, numbers_there = packed_numbers() == 0;
  batch.offsets = there ? batch_->offsets + first_ : reinterpret_cast<const size_t *>(device + offsets_);
  batch.columns = there ? batch_->columns : reinterpret_cast<const int32_t *>(device + columns_);
  batch.weights = there ? batch_->weights : reinterpret_cast<const double *>(device + weights_);
  batch.inflation = numbers_there ? batch_->inflation + first_ : reinterpret_cast<const double *>(device + inflation_);
  batch.trace = numbers_there ? batch_->trace + first_ : reinterpret_cast<const double *>(device + trace_);
  batch.used = numbers_there ? batch_->used + first_ : reinterpret_cast<const int32_t *>(device + used_);
  if (batch_->signal)
    batch.signal = numbers_there ? batch_->signal + first_ : reinterpret_cast<double *>(device + signal_);
  return batch;
}

}  // namespace Kairos::Cuda
