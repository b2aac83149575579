// Reduces M to tridiagonal form with the whole of it, both triangles, in the team's registers.
#ifndef KAIROS_CUDA_REDUCE_IN_REGISTERS_CUH
#define KAIROS_CUDA_REDUCE_IN_REGISTERS_CUH

#include "solver/rational/cuda/reflector.cuh"

namespace Kairos::Cuda {

// A warp holds `rows` consecutive rows of tiles. Registers cannot be indexed, so each Block of eight steps has its own
// code, which leaves out the tiles that are finished.
template <int Tiles, int Warps>
class RegisterReduction {
 public:
  KAIROS_DEVICE RegisterReduction(int order, const TridiagonalWorkspace &space)
      : space_(space), order_(order), warp_(Team<Warps>::warp()) {
#pragma unroll
    for (int k = 0; k < rows * Tiles; k++) {
      const int i = rows * warp_ + k / Tiles, j = k % Tiles;
      tiles_[k / Tiles][j] = space.matrix.get(i, j);
    }
    Team<Warps>::sync();
    for (int k = warp_; k < Tiles * (Tiles + 1) / 2; k += Warps) store(space.matrix.data + k * tile_size, {});
    for (int i = threadIdx.x; i < 8 * Tiles; i += Team<Warps>::threads) space.adjacent[i] = 0;
    Team<Warps>::sync();
  }

  template <int Block = 0>
  KAIROS_DEVICE void run() {
#pragma unroll 1
    for (int h = 8 * Block; h < min(8 * Block + 8, order_); h++) {
      if ((Block > 0 || h > 0) && h < order_ - 1) reflect<Block>(h);
      if (unfinished(Block)) publish<Block>(h);
      Team<Warps>::sync();
    }
    const Tile corner = tiles_[Block % rows][Block];
    if (warp_ == Block / rows && slot() == quad() / 2)
      space_.diagonal[8 * Block + quad()] = quad() % 2 ? corner.odd : corner.even;
    if constexpr (Block + 1 < Tiles) {
      run<Block + 1>();
    } else if (threadIdx.x == 0 && order_ > 1) {
      space_.adjacent[order_ - 2] = published(order_ - 2)[order_ - 1];
    }
  }

 private:
  static constexpr int rows = Tiles / Warps;

  // The unscaled reflector u and p = Mu at this quad's rows, and uᵀp.
  struct Step {
    double u[rows], p[rows], curvature, head, tau;
  };

  // Two buffers take turns: a row is published while other warps still read the one before.
  KAIROS_DEVICE double *published(int row) const { return space_.table + (row & 1) * 8 * Tiles; }
  KAIROS_DEVICE double *products() const { return space_.table + 16 * Tiles; }
  KAIROS_DEVICE double *curvatures() const { return space_.table + 24 * Tiles; }
  KAIROS_DEVICE int row_of(int r) const { return 8 * (rows * warp_ + r) + quad(); }
  static KAIROS_DEVICE constexpr int first_row(int block) { return Warps == 1 ? block : 0; }

  KAIROS_DEVICE bool unfinished(int block) const { return Warps == 1 || warp_ >= block / rows; }

  // The row is taken from the column of that number, of which every warp has a part.
  template <int Block>
  KAIROS_DEVICE void publish(int row) const {
#pragma unroll
    for (int r = first_row(Block); r < rows; r++) {
      const double value = row % 2 ? tiles_[r][Block].odd : tiles_[r][Block].even;
      if (slot() == (row & 7) / 2) published(row)[row_of(r)] = value;
    }
  }

  template <int Block>
  KAIROS_DEVICE void reflect(int h) {
    Step step = {};
    if (unfinished(Block)) multiply<Block>(h, step);
    if constexpr (Warps > 1) {
      if (unfinished(Block)) share(step);
      Team<Warps>::sync();
      double sums[2] = {};
#pragma unroll
      for (int w = Block / rows; w < Warps; w++) sums[w % 2] += curvatures()[w];
      step.curvature = sums[0] + sums[1];
    }
    if (unfinished(Block)) update<Block>(h, step);
  }

  // Only the first tile of u depends on the norm of the row, so the product with the others overlaps its square root.
  template <int Block>
  KAIROS_DEVICE void multiply(int h, Step &step) const {
    const double *x = published(h - 1);
    Tile lead = columns_from(h + 1, load_pair(x + even_column(Block)), Block), squares = entrywise(lead, lead);
    double shares[rows] = {};
#pragma unroll
    for (int j = Block + 1; j < Tiles; j++) {
      const Tile u = load_pair(x + even_column(j));
      squares = {fma(u.even, u.even, squares.even), fma(u.odd, u.odd, squares.odd)};
#pragma unroll
      for (int r = first_row(Block); r < rows; r++) shares[r] = add_dot(shares[r], tiles_[r][j], u);
    }
    const Reflector reflector(x[h], quad_sum(squares.even + squares.odd));
    if (even_column(Block) == h) lead.even = reflector.head;
    if (even_column(Block) + 1 == h) lead.odd = reflector.head;
    double curvature = 0;
#pragma unroll
    for (int r = first_row(Block); r < rows; r++) {
      shares[r] = add_dot(shares[r], tiles_[r][Block], lead);
      step.u[r] = Warps == 1 && r > Block ? x[row_of(r)] : reflector.unscaled(h, row_of(r), x[row_of(r)]);
      curvature = fma(step.u[r], shares[r], curvature);
    }
    step.curvature = warp_sum(curvature);
    quad_sums<first_row(Block)>(shares, step.p);
    step.head = reflector.head;
    step.tau = reflector.scale * reflector.scale;
    record<Block>(h, step, reflector);
  }

  template <int First>
  static KAIROS_DEVICE void quad_sums(const double (&shares)[rows], double (&sums)[rows]) {
    if ((rows - First) % 2) sums[First] = quad_sum(shares[First]);
#pragma unroll
    for (int r = First + (rows - First) % 2; r + 1 < rows; r += 2) {
      Tile upper{}, lower{};
      mma(upper, lower, shares[r], shares[r + 1], 1);
      sums[r] = upper.even;
      sums[r + 1] = lower.even;
    }
  }

  template <int Block>
  KAIROS_DEVICE void record(int h, const Step &step, const Reflector &reflector) const {
#pragma unroll
    for (int r = first_row(Block); r < rows; r++) {
      const int j = rows * warp_ + r;
      const double v = reflector.scale * step.u[r];
      if (slot() == r % 4 && j >= Block) space_.matrix.tile(Block, j)[entry(h & 7, quad())] = v;
    }
    if (threadIdx.x == Team<Warps>::threads - 1) space_.adjacent[h - 1] = reflector.image;
  }

  KAIROS_DEVICE void share(const Step &step) const {
#pragma unroll
    for (int r = 0; r < rows; r++) {
      if (slot() == 0) products()[row_of(r)] = step.p[r];
    }
    if (lane() == 0) curvatures()[warp_] = step.curvature;
  }

  // Row j of the tiles of [p, u], for the first two slots; what the others give is multiplied by zero.
  template <int Block>
  KAIROS_DEVICE double right_factor(int h, const Step &step, int j) const {
    if constexpr (Warps == 1) {
      return slot() == 0 ? step.p[j] : step.u[j];
    } else {
      const int index = 8 * j + quad();
      const double value = (slot() == 0 ? products() : published(h - 1))[index];
      return j > Block || slot() == 0 || index > h ? value : index == h ? step.head : 0;
    }
  }

  // M ← M + [−τu, τ²(uᵀp)u − τp]·[p, u]ᵀ.
  template <int Block>
  KAIROS_DEVICE void update(int h, const Step &step) {
    constexpr int first = first_row(Block);
    const double of_p = slot() == 1 ? -step.tau : 0;
    const double of_u = fma(-of_p * step.tau, step.curvature, slot() == 0 ? -step.tau : 0);
    double left[rows];
#pragma unroll
    for (int r = first; r < rows; r++) left[r] = fma(of_u, step.u[r], of_p * step.p[r]);
#pragma unroll
    for (int j = Block; j < Tiles; j++) {
      const double right = right_factor<Block>(h, step, j);
      if ((rows - first) % 2) mma(tiles_[first][j], left[first], right);
#pragma unroll
      for (int r = first + (rows - first) % 2; r + 1 < rows; r += 2) {
        mma(tiles_[r][j], tiles_[r + 1][j], left[r], left[r + 1], right);
      }
    }
  }

  const TridiagonalWorkspace &space_;
  const int order_, warp_;
  Tile tiles_[rows][Tiles];
};

}  // namespace Kairos::Cuda

#endif
