// The search's kernels. Threads build the tree a site or a node each; then a warp takes a tile, and a lane a point.
#ifndef KAIROS_SEARCH_KERNELS_CUH
#define KAIROS_SEARCH_KERNELS_CUH

#include "localization/search/search.h"
#include "localization/taper.h"

namespace Kairos::Cuda {

constexpr int warp_lanes = 32;
static_assert(KAIROS_TILE_POINTS <= warp_lanes && KAIROS_LEAF_SITES <= warp_lanes);

// All in device memory.
struct SearchJob {
  kairos_geometry geometry;
  kairos_points points;
  kairos_sites sites;
  const uint64_t *keys;  // sorted
  kairos_box *tree;
  int64_t leaves;

  __device__ int32_t site_at(int64_t place) const { return int32_t(kairos_index_in(&sites.curve, keys[place])); }

  // Calls visit(index) in all lanes for each of a tile's candidates, which a lane each picks from a leaf.
  template <class Visit>
  __device__ void for_candidates(const kairos_box &tile, int lane, Visit visit) const {
    for (int64_t node = 1; (node = kairos_leaf_near(&geometry, tree, leaves, &tile, node));
         node = kairos_node_after(node)) {
      const int64_t place = (node - leaves) * KAIROS_LEAF_SITES + lane;
      int32_t index = -1;
      if (lane < KAIROS_LEAF_SITES && place < sites.count) {
        const kairos_site &site = sites.sites[site_at(place)];
        kairos_box box = kairos_empty_box();
        kairos_include_site(&box, site.position, &sites.reaches[site.type]);
        if (kairos_is_near(&geometry, &box, &tile)) index = site_at(place);
      }
      for (unsigned near = __ballot_sync(~0U, index >= 0); near; near &= near - 1)
        visit(__shfl_sync(~0U, index, __ffs(int(near)) - 1));
    }
  }
};

// A lane's point, and how a site stands to it.
class LanePoint {
 public:
  __device__ LanePoint(const kairos_points &points, int64_t tile, int lane) {
    const int32_t place = points.tile_starts[tile] + lane;
    present = place < points.tile_starts[tile + 1];
    index = points.order[present ? place : points.tile_starts[tile]];
    for (int axis = 0; axis < 4; axis++) position_[axis] = points.positions[4 * index + axis];
    cutoff_ = kairos_cutoff_at(&points, index);
  }

  __device__ bool reaches(const SearchJob &job, const kairos_site &site) {
    reach_ = job.sites.reaches[site.type];
    if (reach_.horizontal.distance == 0) reach_.horizontal = cutoff_;
    squared_ = kairos_chord_squared(&job.geometry, site.position, position_);
    rise_ = site.position[KAIROS_HEIGHT] - position_[KAIROS_HEIGHT];
    return present && squared_ < reach_.horizontal.chord * reach_.horizontal.chord &&
           !(job.geometry.vertical && fabs(rise_) >= reach_.vertical);
  }

  // Of the site that it last reached.
  __device__ double weight(const kairos_geometry &geometry) const {
    return kairos_weight_at(&geometry, kairos_distance_over(&geometry, squared_), reach_.horizontal.distance, rise_,
                            reach_.vertical);
  }

  int64_t index;
  bool present;

 private:
  double position_[4], squared_, rise_;
  kairos_cutoff cutoff_;
  kairos_reach reach_;
};

struct MakeKeys {
  kairos_sites sites;
  uint64_t *keys;
  __device__ void operator()(int64_t k) const { keys[k] = kairos_site_key(&sites, k); }
};

struct BoundLeaves {
  SearchJob job;
  __device__ void operator()(int64_t leaf) const {
    kairos_box box = kairos_empty_box();
    for (int64_t place = leaf * KAIROS_LEAF_SITES; place < min((leaf + 1) * KAIROS_LEAF_SITES, job.sites.count);
         place++) {
      const kairos_site &site = job.sites.sites[job.site_at(place)];
      kairos_include_site(&box, site.position, &job.sites.reaches[site.type]);
    }
    job.tree[job.leaves + leaf] = box;
  }
};

struct BoundLevel {
  kairos_box *tree;
  int64_t first;
  __device__ void operator()(int64_t i) const {
    tree[first + i] = kairos_joined(tree[2 * (first + i)], &tree[2 * (first + i) + 1]);
  }
};

struct CountRows {
  SearchJob job;
  int32_t *lengths, *most_candidates;

  __device__ void operator()(int64_t thread) const {
    const int64_t tile = thread / warp_lanes;
    const int lane = int(thread % warp_lanes);
    LanePoint point(job.points, tile, lane);
    int32_t candidates = 0, length = 0;
    job.for_candidates(kairos_tile_box(&job.points, tile, 0, job.points.count), lane, [&](int32_t k) {
      candidates++;
      length += point.reaches(job, job.sites.sites[k]);
    });
    if (point.present) lengths[point.index] = length;
    if (lane == 0) atomicMax(most_candidates, candidates);
  }
};

// Batcher's bitonic sort, in the form whose comparisons all ascend, so that it needs no padding.
__device__ inline void sort_by_warp(int32_t *list, uint32_t count, int lane) {
  for (uint32_t half = 1; half < count; half *= 2) {
    for (uint32_t step = half; step > 0; step /= 2) {
      __syncwarp();
      for (uint32_t pair = lane, low; (low = (pair & ~(step - 1)) * 2 + (pair & (step - 1))) < count;
           pair += warp_lanes) {
        const uint32_t high = step == half ? low ^ (2 * half - 1) : low + step;
        if (high >= count) continue;
        const int32_t a = list[low], b = list[high];
        if (a > b) list[low] = b, list[high] = a;
      }
    }
  }
  __syncwarp();
}

struct FillRows {
  SearchJob job;
  kairos_row_request request;
  int64_t warps;
  int32_t *lists;  // of candidates, one for each warp
  int64_t list_size;

  __device__ void operator()(int64_t thread) const {
    const int64_t warp = thread / warp_lanes;
    for (int64_t tile = request.first_tile + warp; tile < request.end_tile; tile += warps)
      fill(tile, int(thread % warp_lanes), lists + warp * list_size);
  }

  __device__ void fill(int64_t tile, int lane, int32_t *list) const {
    LanePoint point(job.points, tile, lane);
    point.present &= point.index >= request.first && point.index < request.end;
    if (!__any_sync(~0U, point.present)) return;
    uint32_t count = 0;
    job.for_candidates(kairos_tile_box(&job.points, tile, request.first, request.end), lane, [&](int32_t k) {
      if (lane == 0) list[count] = k;
      count++;
    });
    sort_by_warp(list, count, lane);
    size_t filled = point.present ? request.offsets[point.index - request.first] : 0;
    for (uint32_t c = 0; c < count; c++) {
      const kairos_site &site = job.sites.sites[list[c]];
      if (!point.reaches(job, site)) continue;
      request.columns[filled] = site.column;
      request.weights[filled++] = point.weight(job.geometry);
    }
    __syncwarp();
  }
};

}  // namespace Kairos::Cuda

#endif
