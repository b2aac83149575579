// The search on a GPU. Only the points, the sites and the rows' lengths cross the bus.
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>

#include "localization/search/cuda/kernels.cuh"
#include "localization/search/cuda/launch.cuh"

namespace Kairos::Cuda {
namespace {

constexpr int64_t most_warps = 1 << 14, most_listed = 1 << 24;  // candidates, over all warps

template <class T>
T *room(Buffer &buffer, size_t count) {
  buffer.grow(count * sizeof(T));
  return buffer.data<T>();
}

template <class T>
const T *upload(Buffer &buffer, const T *host, size_t count) {
  if (!host || count == 0) return nullptr;
  check(cudaMemcpy(room<T>(buffer, count), host, count * sizeof(T), cudaMemcpyHostToDevice));
  return buffer.data<T>();
}

class DeviceSearch : public kairos_search {
 public:
  DeviceSearch() : kairos_search() {
    set_points = [](kairos_search *self, const kairos_geometry *geometry, const kairos_points *points) {
      return of(self).guarded([&] { of(self).upload_points(*geometry, *points); });
    };
    set_sites = [](kairos_search *self, const kairos_sites *sites, int, int32_t *lengths) {
      return of(self).guarded([&] { of(self).build_tree(*sites), of(self).count_rows(lengths); });
    };
    reserve = [](kairos_search *self, int) { return of(self).guarded([&] { of(self).reserve_lists(); }); };
    fill = [](kairos_search *self, const kairos_row_request *request) {
      return of(self).guarded([&] { of(self).fill_rows(*request); });
    };
    destroy = [](kairos_search *self) { delete &of(self); };
  }

 private:
  static DeviceSearch &of(kairos_search *self) { return *static_cast<DeviceSearch *>(self); }

  template <class Action>
  kairos_search_result guarded(Action action) {
    const char *cause = guard_.run(action);
    return {guard_.status(), cause};
  }

  void upload_points(const kairos_geometry &geometry, const kairos_points &points) {
    job_.geometry = geometry;
    job_.points = points;
    job_.points.positions = upload(positions_, points.positions, 4 * points.count);
    job_.points.cutoffs = upload(cutoffs_, points.cutoffs, points.count);
    job_.points.tile_starts = upload(tile_starts_, points.tile_starts, points.tiles + 1);
    job_.points.order = upload(order_, points.order, points.count);
  }

  void build_tree(const kairos_sites &sites) {
    job_.sites = sites;
    job_.sites.sites = upload(sites_, sites.sites, sites.count);
    job_.sites.reaches = upload(reaches_, sites.reaches, sites.types);
    job_.sites.groups = upload(groups_, sites.groups, sites.types);
    uint64_t *keys = room<uint64_t>(keys_, 2 * sites.count);
    for_each(sites.count, MakeKeys{job_.sites, keys});
    cub::DoubleBuffer<uint64_t> both(keys, keys + sites.count);
    size_t bytes = 0;
    const auto sort = [&](void *scratch) {
      check(cub::DeviceRadixSort::SortKeys(scratch, bytes, both, int(sites.count), sites.curve.index_bits));
    };
    sort(nullptr);
    sort(room<char>(sort_scratch_, bytes));
    job_.keys = both.Current();
    job_.leaves = kairos_leaves_for(sites.count);
    job_.tree = room<kairos_box>(tree_, 2 * job_.leaves);
    for_each(job_.leaves, BoundLeaves{job_});
    for (int64_t nodes = job_.leaves / 2; nodes > 0; nodes /= 2) for_each(nodes, BoundLevel{job_.tree, nodes});
  }

  void count_rows(int32_t *lengths) {
    const int64_t count = job_.points.count;
    int32_t *counted = room<int32_t>(lengths_, count + 1), *most = counted + count;
    check(cudaMemset(most, 0, sizeof *most));
    for_each(job_.points.tiles * warp_lanes, CountRows{job_, counted, most});
    if (count > 0) check(cudaMemcpy(lengths, counted, count * sizeof *lengths, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(&most_candidates_, most, sizeof *most, cudaMemcpyDeviceToHost));
  }

  void reserve_lists() {
    load_kernel<FillRows>(), load_row_kernels();
    const int64_t wanted = std::min({most_warps, job_.points.tiles, most_listed / (most_candidates_ + 1)});
    with_ever_less_memory([&](int divisor) {
      warps_ = std::max<int64_t>(wanted / divisor, 1);
      room<int32_t>(lists_, warps_ * most_candidates_);
    });
  }

  void fill_rows(const kairos_row_request &request) {
    const int64_t warps = std::min(warps_, request.end_tile - request.first_tile);
    for_each(warps * warp_lanes, FillRows{job_, request, warps, lists_.data<int32_t>(), most_candidates_});
    check(cudaStreamSynchronize(nullptr));
  }

  Guard guard_;
  SearchJob job_ = {};
  int32_t most_candidates_ = 0;
  int64_t warps_ = 1;
  Buffer positions_, cutoffs_, tile_starts_, order_, sites_, reaches_, groups_, keys_, sort_scratch_, tree_, lengths_,
      lists_;
};

}  // namespace
}  // namespace Kairos::Cuda

kairos_search *kairos_search_gpu(void) { return new (std::nothrow) Kairos::Cuda::DeviceSearch; }
