// Applies F = Σ cⱼ(M + (1 + sⱼ)I)⁻¹ to strips of vectors, once M is tridiagonal.
//
// With the poles' shifts s and weights w, cⱼ = √ρ·wⱼ makes F = T^(−1/2). In the dual form cⱼ = −√ρ·wⱼ/(1 + sⱼ), and
// T^(−1/2) = √ρ·I + SᵀFS.
//
// Let a shifted tridiagonal matrix have the pivots d, and rᵢ = −adjacentᵢ/dᵢ. Its inverse has the diagonal
// gᵢ = 1/dᵢ + rᵢ²gᵢ₊₁, and gₖ·rᵢ⋯rₖ₋₁ at (i, k > i). So its two triangles are applied by two independent sweeps that
// keep one number per pole, where elimination would keep a vector. The table holds the pairs (rᵢ, cⱼgᵢ).
#ifndef KAIROS_CUDA_ROOT_CUH
#define KAIROS_CUDA_ROOT_CUH

#include "solver/rational/cuda/reflector.cuh"

namespace Kairos::Cuda {

// The workspace's weights, as the first rows of a strip.
struct WeightStrip {
  double *row;
  bool present;

  KAIROS_DEVICE WeightStrip(const Job &job, const Workspace &space)
      : row(space.weights + quad() % KAIROS_MAX_INNOVATIONS * space.length), present(quad() < job.innovations) {}

  KAIROS_DEVICE Tile get(int j) const { return present ? load_pair(row + even_column(j)) : Tile{}; }
  KAIROS_DEVICE void set(int j, Tile a) const {
    if (present) store_pair(row + even_column(j), a);
  }
};

// What a row's mean and its control member gain.
struct Increments {
  double mean, control;

  KAIROS_DEVICE Increments operator+(Increments other) const { return {mean + other.mean, control + other.control}; }
};

// Each slot gets the quad's sum of the share with its number.
KAIROS_DEVICE double scatter_sums(const double (&shares)[4]) {
  const bool odd = slot() & 1, high = slot() & 2;
  const double low_pair = (odd ? shares[1] : shares[0]) + __shfl_xor_sync(all_lanes, odd ? shares[0] : shares[1], 1);
  const double high_pair = (odd ? shares[3] : shares[2]) + __shfl_xor_sync(all_lanes, odd ? shares[2] : shares[3], 1);
  return (high ? high_pair : low_pair) + __shfl_xor_sync(all_lanes, high ? low_pair : high_pair, 2);
}

// Tiles is the size of the matrix, or 0 for any. The whole team calls the public functions unless they say otherwise.
// A warp that is `busy` has vectors in input(), and gets output().
template <int Tiles, int Warps>
class Root {
 public:
  KAIROS_DEVICE Root(const Job &job, const Point &point, const Workspace &space, double *signal)
      : job_(job), point_(point), space_(space), warp_(Team<Warps>::warp()), length_((point.order + 3) / 4 * 4) {
    range_ = kairos_pole_range(1 + point.inflation * job.batch.trace[point.index]);
    poles_ = job.poles->count[range_];
#pragma unroll(Warps == 1 ? Tiles : 1)
    for (int block = warp_; block < tiles(); block += Warps) couple_reflectors(space, tiles(), block);
    Team<Warps>::sync();
    if (warp_ != factoring_warp) return;
    change_basis<Basis::tridiagonal, Tiles>(space, tiles(), WeightStrip(job, space));
    __syncwarp();
    const double sum = factor(0, job.innovations);
    if (signal && lane() == pole_group) *signal = length_ - sum;
  }

  KAIROS_DEVICE Strip input() const { return space_.strip(2 * warp_); }
  KAIROS_DEVICE Strip output() const { return space_.strip(2 * warp_ + 1); }

  // Through the reflectors and the poles. Leaves the input in the basis that the weights are in.
  KAIROS_DEVICE void apply(bool busy) {
    if (busy) {
      change_basis<Basis::tridiagonal, Tiles>(space_, tiles(), input());
      for (int j = 0; j < tiles(); j++) output().set(j, {});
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
    if (busy) change_basis<Basis::original, Tiles>(space_, tiles(), output());
  }

  // Replaces the reflectors by F, by way of `scratch`. From then on `multiply` stands for `apply`.
  KAIROS_DEVICE void form(int row_warps, Triangle scratch) {
    for (int first = 0; first < tiles(); first += row_warps) {
      const int i = first + warp_;
      const bool busy = warp_ < row_warps && i < tiles();
      for (int j = 0; busy && j < tiles(); j++) input().set(j, i == j ? identity() : Tile{});
      apply(busy);
      for (int j = i; busy && j < tiles(); j++) scratch.set(i, j, output().get(j));
    }
    if (warp_ == factoring_warp) change_basis<Basis::original, 0>(space_, tiles(), WeightStrip(job_, space_));
    Team<Warps>::sync();
#pragma unroll 4
    for (size_t k = 2 * threadIdx.x; k < Triangle::size(tiles()); k += 2 * Team<Warps>::threads) {
      store_pair(space_.matrix.data + k, load_pair(scratch.data + k));
    }
    Team<Warps>::sync();
  }

  // For one warp. The result is formed transposed, so that two tiles of F share a product.
  KAIROS_DEVICE void multiply() const {
    const int last = tiles() - 1;
    __syncwarp();
#pragma unroll unrolled
    for (int top = 0; top <= last; top += 4) {
      Tile sums[4] = {};
#pragma unroll unrolled
      for (int j = 0; j <= last; j++) {
        const Tile x = input().get(j);
        const auto tile = [&](int k) { return space_.matrix.get(min(top + k, last), j); };
        add_products(sums[0], sums[1], tile(0), tile(1), x);
        if (top + 2 <= last) add_products(sums[2], sums[3], tile(2), tile(3), x);
      }
#pragma unroll
      for (int k = 0; k < 4; k++) {
        if (top + k <= last) store_transposed(output().tile(top + k), sums[k]);
      }
    }
    __syncwarp();
  }

  // For one warp: the input times weights that are in the same basis.
  KAIROS_DEVICE Increments increments(const double *weights) const {
    double mean = 0, control = 0;
#pragma unroll
    for (int j = 0; j < tiles(); j++) {
      const Tile x = input().get(j);
      mean = add_dot(mean, x, load_pair(weights + even_column(j)));
      if (job_.innovations > 1) control = add_dot(control, x, load_pair(weights + space_.length + even_column(j)));
    }
    const double scale = reciprocal_root(job_.members - 1);
    Tile means{}, controls{};
    mma(means, controls, mean, control, scale);
    return {means.even, controls.even};
  }

 private:
  static constexpr int unrolled = Tiles > 0 && Tiles <= 8 ? Tiles : 1;  // `multiply`; more is slow to compile
  static constexpr int factoring_warp = Warps - 1;  // the likeliest to have no rows to load meanwhile

  KAIROS_DEVICE int tiles() const { return Tiles > 0 ? Tiles : point_.tiles; }

  // A lane per pole from `first` on. The next lane has the shift 0 and returns trace (I + M)⁻¹; the `solves` lanes
  // after it share its ratios and turn the right-hand sides into the weights, which takes nearly the same recurrences.
  KAIROS_DEVICE double factor(int first, int solves) const {
    const int pole = first + lane(), solved = lane() - pole_group - 1;
    double shift = 1, coefficient = lane() == pole_group;
    if (lane() < pole_group && pole < poles_) {
      shift += job_.poles->shift[range_][pole];
      coefficient = sqrt(point_.inflation) * job_.poles->weight[range_][pole] * (point_.dual ? -reciprocal(shift) : 1);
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

  const Job &job_;
  const Point &point_;
  const Workspace &space_;
  const int warp_, length_;
  int range_, poles_, factored_ = 0;
};

}  // namespace Kairos::Cuda

#endif
