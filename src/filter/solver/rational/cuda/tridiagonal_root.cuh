// F of root.cuh, once M is tridiagonal.
//
// Let a shifted tridiagonal matrix have the pivots d, and rᵢ = −adjacentᵢ/dᵢ. Its inverse has the diagonal
// gᵢ = 1/dᵢ + rᵢ²gᵢ₊₁, and gₖ·rᵢ⋯rₖ₋₁ at (i, k > i). So its two triangles are applied by two independent sweeps that
// keep one number per pole, where elimination would keep a vector. The table holds the pairs (rᵢ, cⱼgᵢ).
#ifndef KAIROS_CUDA_TRIDIAGONAL_ROOT_CUH
#define KAIROS_CUDA_TRIDIAGONAL_ROOT_CUH

#include "solver/rational/cuda/root.cuh"

namespace Kairos::Cuda {

// Each slot gets the quad's sum of the share with its number.
KAIROS_DEVICE double scatter_sums(const double (&shares)[4]) {
  const bool odd = slot() & 1, high = slot() & 2;
  const double low_pair = (odd ? shares[1] : shares[0]) + __shfl_xor_sync(all_lanes, odd ? shares[0] : shares[1], 1);
  const double high_pair = (odd ? shares[3] : shares[2]) + __shfl_xor_sync(all_lanes, odd ? shares[2] : shares[3], 1);
  return (high ? high_pair : low_pair) + __shfl_xor_sync(all_lanes, high ? low_pair : high_pair, 2);
}

template <int Tiles, int Warps>
class TridiagonalRoot : public Root<Tiles, Warps> {
  using Base = Root<Tiles, Warps>;
  using Base::job_, Base::warp_, Base::range_, Base::poles_, Base::factored_;

 public:
  using Base::input, Base::output;

  KAIROS_DEVICE TridiagonalRoot(const Job &job, const Point &point, const TridiagonalWorkspace &space, double *signal)
      : Base(job, point, space), space_(space), length_((point.order + 3) / 4 * 4) {
#pragma unroll(Warps == 1 ? Tiles : 1)
    for (int block = warp_; block < Tiles; block += Warps) couple_reflectors(space, Tiles, block);
    Team<Warps>::sync();
    if (warp_ != factoring_warp) return;
    change_basis<Basis::reduced, Tiles>(space, WeightStrip(job, space));
    __syncwarp();
    const double sum = factor(0, job.innovations);
    if (signal && lane() == pole_group) *signal = length_ - sum;
  }

  KAIROS_DEVICE void apply(int busy_warps) {
    const bool busy = warp_ < busy_warps;
    if (busy) {
      change_basis<Basis::reduced, Tiles>(space_, input());
      for (int j = 0; j < Tiles; j++) output().set(j, {});
    }
#pragma unroll 1
    for (int first = 0; first < poles_; first += pole_group) {
      Team<Warps>::sync();
      if (first != factored_) {
        if (warp_ == factoring_warp) factor(first, 0);
        factored_ = first;
        Team<Warps>::sync();
      }
      if (busy) poles_ - first <= 12 ? sweep<3>() : sweep<4>();
    }
    __syncwarp();
    if (busy) change_basis<Basis::original, Tiles>(space_, output());
  }

  KAIROS_DEVICE void restore_weights() const {
    WeightStrip weights(job_, space_);
    if (warp_ == factoring_warp) reflect_blocks<Basis::original>(space_, Tiles, weights);
  }

 private:
  static constexpr int factoring_warp = Warps - 1;  // the likeliest to have no rows to load meanwhile

  // A lane per pole from `first` on. The next lane has the shift 0 and returns trace (I + M)⁻¹; the `solves` lanes
  // after it share its ratios and turn the right-hand sides into the weights, which takes nearly the same recurrences.
  KAIROS_DEVICE double factor(int first, int solves) const {
    const int pole = first + lane(), solved = lane() - pole_group - 1;
    double shift = 1, coefficient = lane() == pole_group;
    if (lane() < pole_group && pole < poles_) {
      shift += job_.poles->shift[range_][pole];
      coefficient = this->coefficient_of(pole);
    }
    double *ratios = space_.table + 2 * min(lane(), pole_group);
    const bool solving = solved >= 0, active = solved < solves;
    const Column column = {ratios, solving ? space_.weights + solved * space_.length : ratios + 1,
                           solving ? 1 : table_width, solving};
    if (active) eliminate(column, shift, coefficient);
    __syncwarp();
    return active ? substitute(column) : 0;
  }

  struct Column {
    double *ratios, *values;
    int stride;  // of the values
    bool solving;
  };

  // Here and below, four steps load before any stores, which keeps memory's latency out of the recurrence.
  KAIROS_DEVICE void eliminate(const Column &column, double shift, double coefficient) const {
    double adjacent = 0, inverse = 0, carried = 0;
#pragma unroll 1
    for (int first = 0; first < length_; first += 4) {
      double ratios[4], values[4];
#pragma unroll
      for (int k = 0; k < 4; k++) {
        const double value = column.solving ? column.values[first + k] + carried : coefficient;
        inverse = reciprocal(fma(-adjacent * adjacent, inverse, space_.diagonal[first + k] + shift));
        adjacent = space_.adjacent[first + k];
        ratios[k] = -adjacent * inverse;
        values[k] = value * inverse;
        carried = ratios[k] * value;
      }
#pragma unroll
      for (int k = 0; k < 4; k++) {
        if (!column.solving) column.ratios[(first + k) * table_width] = ratios[k];
        column.values[(first + k) * column.stride] = values[k];
      }
    }
  }

  KAIROS_DEVICE double substitute(const Column &column) const {
    double value = 0, sum = 0;
#pragma unroll 1
    for (int first = length_ - 4; first >= 0; first -= 4) {
      double values[4];
#pragma unroll
      for (int k = 3; k >= 0; k--) {
        const double ratio = column.ratios[(first + k) * table_width];
        values[k] = value =
            fma(column.solving ? ratio : ratio * ratio, value, column.values[(first + k) * column.stride]);
        sum += value;
      }
#pragma unroll
      for (int k = 0; k < 4; k++) column.values[(first + k) * column.stride] = values[k];
    }
    return sum;
  }

  // A quad has a vector, and each of its lanes Poles poles. The sweeps run side by side, to hide each other's latency.
  template <int Poles>
  KAIROS_DEVICE void sweep() const {
    double forward[Poles] = {}, backward[Poles] = {};
#pragma unroll 1
    for (int first = 0; first < length_; first += 4) {
      const unsigned mirrored = length_ - 4 - first;
      const double lower = sweep_four<true>(first, forward), upper = sweep_four<false>(mirrored, backward);
      output().data[place(first) + slot()] += lower;
      output().data[place(mirrored) + slot()] += upper;
    }
  }

  static KAIROS_DEVICE unsigned place(unsigned column) { return column / 8 * tile_size + entry(quad(), column % 8); }

  // Returns what entry first + slot gains. The forward sweep includes the diagonal.
  template <bool Forward, int Poles>
  KAIROS_DEVICE double sweep_four(unsigned first, double (&carried)[Poles]) const {
    const Tile low = load_pair(input().data + place(first)), high = load_pair(input().data + place(first) + 2);
    const double x[4] = {low.even, low.odd, high.even, high.odd};
    const double *table = space_.table + first * table_width + 2 * slot();
    double shares[4];
#pragma unroll
    for (int step = 0; step < 4 * Poles; step++) {
      const int k = Forward ? step / Poles : 3 - step / Poles, p = step % Poles;
      const auto [ratio, diagonal] = load_pair(table + k * table_width + 8 * p);
      const double reached = Forward ? carried[p] + x[k] : ratio * carried[p];
      const double share = Forward ? diagonal * reached : reached;
      shares[k] = p == 0 ? share : shares[k] + share;
      carried[p] = Forward ? ratio * reached : fma(diagonal, x[k], reached);
    }
    return scatter_sums(shares);
  }

  const TridiagonalWorkspace &space_;
  const int length_;
};

}  // namespace Kairos::Cuda

#endif
