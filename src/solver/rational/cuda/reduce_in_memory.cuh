// Reduces M to tridiagonal form in place, for any order.
#ifndef KAIROS_CUDA_REDUCE_IN_MEMORY_CUH
#define KAIROS_CUDA_REDUCE_IN_MEMORY_CUH

#include "solver/rational/cuda/reflector.cuh"

namespace Kairos::Cuda {

// A reflector's update M ← M − vwᵀ − wvᵀ waits for the next one's product with M, so that each step passes over the
// triangle once. The vectors are zero at the finished rows, which keeps the reflectors stored there intact.
template <int Warps>
class MemoryReduction {
 public:
  KAIROS_DEVICE MemoryReduction(const Point &point, const Workspace &space)
      : space_(space), order_(point.order), tiles_(point.tiles), length_(8 * tiles_), warp_(Team<Warps>::warp()) {
    static_assert(Warps + 3 + Warps / 8 <= table_width);
    v_ = space.table;
    w_ = v_ + length_;
    next_ = w_ + length_;
    shares_ = next_ + length_;
    totals_ = shares_ + Warps * length_;
  }

  KAIROS_DEVICE void run() {
    for (int i = threadIdx.x; i < (Warps + 3) * length_; i += threads) space_.table[i] = 0;
    for (int i = threadIdx.x; i < length_; i += threads) space_.diagonal[i] = space_.adjacent[i] = 0;
    Team<Warps>::sync();
    for (int row = 0; row < order_; row++) {
      const double tail_squares = team_sum(take_row(row));
      const Reflector reflector(row + 1 < order_ ? next_[row + 1] : 0, tail_squares);
      Team<Warps>::sync();
      prepare(row, reflector);
      Team<Warps>::sync();
      // Columns are dealt back and forth, as they differ in height.
      for (int turn = 0, j = tiles_ - 1 - warp_; j >= (row + 1) / 8; turn++) {
        pass_column((row + 1) / 8, j);
        j -= turn % 2 ? 2 * warp_ + 1 : 2 * (Warps - warp_) - 1;
      }
      Team<Warps>::sync();
      finish(row + 1);
      Team<Warps>::sync();
    }
  }

 private:
  static constexpr int threads = Team<Warps>::threads;

  KAIROS_DEVICE double team_sum(double value) const {
    value = warp_sum(value);
    if (lane() == 0) totals_[warp_] = value;
    Team<Warps>::sync();
    double sums[2] = {};
#pragma unroll
    for (int warp = 0; warp < Warps; warp++) sums[warp % 2] += totals_[warp];
    return sums[0] + sums[1];
  }

  // Moves the updated row to next_, and the reflector that waits into its place. Returns a share of the tail's squares.
  KAIROS_DEVICE double take_row(int row) const {
    double squares = 0;
    for (int i = row / 8 * 8 + threadIdx.x; i < length_; i += threads) {
      double &stored = space_.matrix.at(row, i);
      const double x = stored - v_[row] * w_[i] - w_[row] * v_[i];
      stored = v_[i];
      next_[i] = x;
      if (i == row) space_.diagonal[row] = x;
      if (i > row + 1) squares = fma(x, x, squares);
    }
    return squares;
  }

  KAIROS_DEVICE void prepare(int row, const Reflector &reflector) const {
    for (int i = row / 8 * 8 + threadIdx.x; i < length_; i += threads) {
      next_[i] = reflector.scale * reflector.unscaled(row + 1, i, next_[i]);
    }
    if (threadIdx.x != 0) return;
    space_.adjacent[row] = reflector.image;
    v_[row] = w_[row] = 0;
  }

  // Updates the tiles (top…j, j) and adds their part of M·next to this warp's shares.
  KAIROS_DEVICE void pass_column(int top, int j) const {
    constexpr int in_flight = 4;
    double *shares = shares_ + warp_ * length_;
    const double *left = slot() == 0 ? v_ : w_;
    const double right = slot() < 2 ? -(slot() == 0 ? w_ : v_)[8 * j + quad()] : 0;
    const Tile across = load_pair(next_ + even_column(j));
    Tile down{};
    for (int first = top; first <= j; first += in_flight) {
      Tile tiles[in_flight];
      double sums[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; k++) tiles[k] = load(space_.matrix.tile(min(first + k, j), j));
#pragma unroll
      for (int k = 0; k < in_flight; k++) {
        const int row = 8 * min(first + k, j) + quad();
        mma(tiles[k], left[row], right);
        down = down + (first + k < j ? next_[row] : 0) * tiles[k];
        sums[k] = quad_sum(add_dot(0, tiles[k], across));
      }
      double own = 0;
#pragma unroll
      for (int k = 0; k < in_flight; k++) {
        if (first + k <= j) store(space_.matrix.tile(first + k, j), tiles[k]);
        if (slot() == k) own = sums[k];
      }
      if (first + slot() <= j) shares[8 * (first + slot()) + quad()] += own;
    }
    const Tile transposed = product(identity(), down);
    const double sum = quad_sum(transposed.even + transposed.odd);
    __syncwarp();
    if (slot() == 0) shares[8 * j + quad()] += sum;
    __syncwarp();
  }

  // With v the new reflector and p = Mv, w = p − (vᵀp/2)·v.
  KAIROS_DEVICE void finish(int h) const {
    double curvature = 0;
    for (int i = h + threadIdx.x; i < length_; i += threads) {
      double p = 0;
      for (int warp = 0; warp < Warps; warp++) {
        p += shares_[warp * length_ + i];
        shares_[warp * length_ + i] = 0;
      }
      v_[i] = next_[i];
      w_[i] = p;
      curvature = fma(next_[i], p, curvature);
    }
    curvature = team_sum(curvature);
    for (int i = h + threadIdx.x; i < length_; i += threads) w_[i] = fma(-curvature / 2, v_[i], w_[i]);
  }

  const Workspace &space_;
  const int order_, tiles_, length_, warp_;
  double *v_, *w_, *next_, *shares_, *totals_;
};

}  // namespace Kairos::Cuda

#endif
