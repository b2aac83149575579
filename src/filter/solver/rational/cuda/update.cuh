// Updates a point's rows, once its M is reduced.
#ifndef KAIROS_CUDA_UPDATE_CUH
#define KAIROS_CUDA_UPDATE_CUH

#include "solver/rational/cuda/gram.cuh"
#include "solver/rational/cuda/state_row.cuh"

namespace Kairos::Cuda {

KAIROS_DEVICE void copy_anomalies(const Point &point, const StateRow &row, Strip to) {
#pragma unroll 1
  for (int first = 0; first < point.tiles; first += tile_group) {
    TileGroup group;
    row.anomalies(first, group);
#pragma unroll
    for (int k = 0; k < tile_group; k++) {
      if (first + k < point.tiles) to.set(first + k, group[k]);
    }
  }
}

// The dual form's vectors, fSᵀ.
KAIROS_DEVICE void project_anomalies(const Job &job, const Point &point, const Workspace &space, const StateRow &row,
                                     Strip to) {
  const int last = tiles_for(job.members) - 1;
#pragma unroll 1
  for (int first = 0; first <= last; first += tile_group) {
    TileGroup group;
    row.anomalies(first, group);
#pragma unroll 1
    for (int i = 0; i < point.tiles; i++) {
      TileGroup s;
#pragma unroll
      for (int k = 0; k < tile_group; k++) s[k] = MemberSlab{space, job.members, min(first + k, last)}.tile(i);
      Tile sum = first > 0 ? to.get(i) : Tile{};
#pragma unroll
      for (int k = 0; k < tile_group; k++) add_product(sum, group[k], s[k]);
      to.set(i, sum);
    }
  }
}

// A group of the dual form's transformed anomalies, √ρ·f + yS.
KAIROS_DEVICE void expand(const Job &job, const Point &point, const Workspace &space, Strip y, int first,
                          const TileGroup &forecast, TileGroup &analysis) {
  const int last = tiles_for(job.members) - 1;
  const double root = sqrt(point.inflation);
#pragma unroll
  for (int k = 0; k < tile_group; k++) analysis[k] = root * forecast[k];
#pragma unroll 1
  for (int i = 0; i < point.tiles; i++) {
    TileGroup s;
#pragma unroll
    for (int k = 0; k < tile_group; k++) s[k] = MemberSlab{space, job.members, min(first + k, last)}.transposed(i);
#pragma unroll
    for (int k = 0; k < tile_group; k++) add_product(analysis[k], y.get(i), s[k]);
  }
}

KAIROS_DEVICE void write_analysis(const Job &job, const Point &point, const Workspace &space, const StateRow &row,
                                  Strip y, Increments increments) {
  row.write(job.batch.relaxation, increments, point.dual,
            [&](int first, const TileGroup &forecast, TileGroup &analysis) {
              if (point.dual) return expand(job, point, space, y, first, forecast, analysis);
#pragma unroll
              for (int k = 0; k < tile_group; k++) analysis[k] = first + k < point.tiles ? y.get(first + k) : Tile{};
            });
}

// The rows that a team updates at a point. A warp takes eight, from `top` on.
struct Slice {
  int64_t point, first_dof;
  int rows;

  KAIROS_DEVICE Slice(const Job &job, int64_t point, int64_t number)
      : point(point),
        first_dof(number * slice_rows),
        rows(job.dofs - first_dof < slice_rows ? job.dofs - first_dof : slice_rows) {}

  KAIROS_DEVICE StateRow row(const Job &job, int top) const {
    return {job, point, first_dof + top + quad(), top + quad() < rows};
  }

  KAIROS_DEVICE void prefetch_rows(const Job &job, int top) const {
    if (top < rows) row(job, top).prefetch_members();
  }
};

// A dual F that is formed has errors in all directions. They grow by the trace on the way through S, and by the trace
// again where the gain form then multiplies by SᵀS. Solving for each row keeps them to the weak directions.
KAIROS_DEVICE bool forming_is_accurate(const Job &job, const Point &point) {
  constexpr double greatest_trace = 100;
  return !job.gain || !point.dual || point.inflation * job.batch.trace[point.index] <= greatest_trace;
}

// Returns this thread's count of masked rows.
template <class AnyRoot, int Warps, class AnyWorkspace>
KAIROS_DEVICE int update_rows(const Job &job, const Point &point, const AnyWorkspace &space, const Slice &slice,
                              int row_warps, Triangle scratch) {
  const int warp = Team<Warps>::warp();
  slice.prefetch_rows(job, 8 * warp);
  AnyRoot root(job, point, space, job.batch.signal && slice.first_dof == 0 ? job.batch.signal + point.index : nullptr);
  const bool formed = forming_pays(job.dofs, point.tiles) && forming_is_accurate(job, point);
  if (formed) form_root<Warps>(root, space, row_warps, scratch);

  int masked = 0;
#pragma unroll 1
  for (int first = 0; first < slice.rows; first += 8 * row_warps) {
    const int top = first + 8 * warp;
    const int busy_warps = min(row_warps, tiles_for(slice.rows - first));
    const bool busy = warp < busy_warps;
    StateRow row = {};
    Increments diverted = {};
    if (busy) {
      slice.prefetch_rows(job, top + 8 * row_warps);
      row = slice.row(job, top);
      masked += row.screen();
      point.dual ? project_anomalies(job, point, space, row, root.input()) : copy_anomalies(point, row, root.input());
      if (point.dual) diverted = root.increments(space.diverted);
    }
    if (!formed) root.apply(busy_warps);
    if (formed && busy) root.multiply();
    if (busy) write_analysis(job, point, space, row, root.output(), diverted + root.increments(space.weights));
  }
  return masked;
}

}  // namespace Kairos::Cuda

#endif
