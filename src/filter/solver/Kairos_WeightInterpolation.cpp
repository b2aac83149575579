#include "solver/Kairos_WeightInterpolation.hpp"

namespace Kairos::Details {

void WeightInterpolation::reserve(kairos_shape shape, kairos_isa isa) {
  members_ = shape.members;
  if (!onHost) return rows_.reserve(members_, true);
  if (!kernels_ || isa != isa_) {
    kairos_solver *made = kairos_rational_cpu(isa_ = isa);
    if (!made) throw std::bad_alloc();
    kernels_.reset(made, made->destroy);
  }
  shape.longest_row = members_;  // there is then room for a whole transform
  if (const char *cause = kernels_->reserve(kernels_.get(), &shape)) fail(kernels_->failure, cause);
}

int64_t WeightInterpolation::update(const kairos_batch &batch) {
  kairos_outcome outcome{0, -1};
  for (int f = 0; f < batch.field_count && !onHost; f++) {
    const TransformArray transforms{members_, batch.interpolation->transforms, false, batch.used, batch.inflation};
    outcome.masked_rows +=
        rows_.apply(batch.fields[f], batch.points, transforms, batch.relaxation, *batch.interpolation);
  }
  if (const char *cause = onHost ? kernels_->solve(kernels_.get(), &batch, &outcome) : nullptr)
    fail(KAIROS_ERROR_INTERNAL, cause);
  return outcome.masked_rows;
}

}  // namespace Kairos::Details
