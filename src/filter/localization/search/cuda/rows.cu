// rows.h for a host Trilinos, whose Kokkos cannot reach the rows that the search leaves on a card.
#include "localization/rows.h"
#include "localization/search/cuda/launch.cuh"

namespace Kairos::Cuda {
namespace {

struct Measure {
  kairos_measurement task;
  __device__ void operator()(int64_t row) const { kairos_measure_row(&task, row); }
};

struct Select {
  kairos_selection task;
  __device__ void operator()(int64_t row) const { kairos_select_row(&task, row); }
};

struct Reweigh {
  kairos_reweighting task;
  __device__ void operator()(int64_t row) const { kairos_reweigh_row(&task, row); }
};

template <class Body>
const char *run(int64_t count, const Body &body) {
  thread_local Guard guard;
  return guard.run([&] {
    for_each(count, body);
    check(cudaStreamSynchronize(nullptr));
  });
}

}  // namespace

void load_row_kernels() { load_kernel<Measure>(), load_kernel<Select>(), load_kernel<Reweigh>(); }

}  // namespace Kairos::Cuda

const char *kairos_measure_on_gpu(const kairos_measurement *task, int64_t count) {
  return Kairos::Cuda::run(count, Kairos::Cuda::Measure{*task});
}

const char *kairos_select_on_gpu(const kairos_selection *task, int64_t count) {
  return Kairos::Cuda::run(count, Kairos::Cuda::Select{*task});
}

const char *kairos_reweigh_on_gpu(const kairos_reweighting *task, int64_t count) {
  return Kairos::Cuda::run(count, Kairos::Cuda::Reweigh{*task});
}
