// Algebra on 8 × 8 tiles, each held by a warp, and their layout in memory. All 32 lanes call everything here.
#ifndef KAIROS_CUDA_TILE_CUH
#define KAIROS_CUDA_TILE_CUH

#include "solver/rational/cuda/instructions.cuh"

namespace Kairos::Cuda {

constexpr int tile_size = 64;  // doubles

// A quad is the four lanes that hold one row of a tile.
KAIROS_DEVICE int lane() { return threadIdx.x % 32; }
KAIROS_DEVICE int quad() { return lane() / 4; }
KAIROS_DEVICE int slot() { return threadIdx.x % 4; }
KAIROS_DEVICE int even_column(int tile) { return 8 * tile + 2 * slot(); }

KAIROS_DEVICE Tile operator+(Tile a, Tile b) { return {a.even + b.even, a.odd + b.odd}; }
KAIROS_DEVICE Tile operator*(double factor, Tile a) { return {factor * a.even, factor * a.odd}; }
KAIROS_DEVICE Tile entrywise(Tile a, Tile b) { return {a.even * b.even, a.odd * b.odd}; }
KAIROS_DEVICE double add_dot(double sum, Tile a, Tile b) { return fma(a.odd, b.odd, fma(a.even, b.even, sum)); }

KAIROS_DEVICE Tile identity() {
  return {even_column(0) == quad() ? 1.0 : 0.0, even_column(0) + 1 == quad() ? 1.0 : 0.0};
}

// With `a` as the tile-th of a row of tiles, zeroes the columns before `end`, or those from there on.
KAIROS_DEVICE Tile columns_from(int end, Tile a, int tile) {
  return {even_column(tile) >= end ? a.even : 0, even_column(tile) + 1 >= end ? a.odd : 0};
}

KAIROS_DEVICE Tile columns_before(int end, Tile a, int tile) {
  return {even_column(tile) < end ? a.even : 0, even_column(tile) + 1 < end ? a.odd : 0};
}

// sum += A·Bᵀ. Every product here transposes its second factor, which is what lets a result be the next one's factor.
KAIROS_DEVICE void add_product(Tile &sum, Tile a, Tile b) {
  mma(sum, a.even, b.even);
  mma(sum, a.odd, b.odd);
}

KAIROS_DEVICE void add_products(Tile &upper, Tile &lower, Tile a_upper, Tile a_lower, Tile b) {
  mma(upper, lower, a_upper.even, a_lower.even, b.even);
  mma(upper, lower, a_upper.odd, a_lower.odd, b.odd);
}

KAIROS_DEVICE Tile product(Tile a, Tile b) {
  Tile sum{};
  add_product(sum, a, b);
  return sum;
}

KAIROS_DEVICE double quad_sum(double value) {
  Tile sum{};
  mma(sum, value, 1);
  return sum.even;
}

KAIROS_DEVICE double warp_sum(double value) {
  Tile quads{};
  mma(quads, 1, value);
  return quad_sum(quads.even + quads.odd);
}

KAIROS_DEVICE bool quad_any(bool condition) { return __ballot_sync(all_lanes, condition) >> (4 * quad()) & 15; }

// Row-major, but shuffled so that neither a tile nor its transpose is read with bank conflicts.
KAIROS_DEVICE int entry(int row, int column) { return (8 * row + column) ^ ((row & 6) << 1); }

KAIROS_DEVICE Tile load_pair(const double *address) { return *reinterpret_cast<const Tile *>(address); }
KAIROS_DEVICE void store_pair(double *address, Tile a) { *reinterpret_cast<Tile *>(address) = a; }

// A lane loads just what it stored, so these two need no barrier between them.
KAIROS_DEVICE Tile load(const double *tile) { return load_pair(tile + entry(quad(), 2 * slot())); }
KAIROS_DEVICE void store(double *tile, Tile a) { store_pair(tile + entry(quad(), 2 * slot()), a); }

KAIROS_DEVICE Tile load_transposed(const double *tile) {
  return {tile[entry(2 * slot(), quad())], tile[entry(2 * slot() + 1, quad())]};
}

KAIROS_DEVICE void store_transposed(double *tile, Tile a) {
  tile[entry(2 * slot(), quad())] = a.even;
  tile[entry(2 * slot() + 1, quad())] = a.odd;
}

// Eight vectors, as a row of tiles.
struct Strip {
  double *data;

  KAIROS_DEVICE double *tile(int j) const { return data + j * tile_size; }
  KAIROS_DEVICE Tile get(int j) const { return load(tile(j)); }
  KAIROS_DEVICE void set(int j, Tile a) const { store(tile(j), a); }
};

// The same in registers, for code that is unrolled.
template <int Tiles>
struct HeldStrip {
  Tile tiles[Tiles];

  KAIROS_DEVICE Tile get(int j) const { return tiles[j]; }
  KAIROS_DEVICE void set(int j, Tile a) { tiles[j] = a; }
};

// The tiles (i, j ≥ i) of a matrix, column by column.
struct Triangle {
  double *data;

  __host__ __device__ static constexpr size_t size(int tiles) { return size_t(tiles) * (tiles + 1) / 2 * tile_size; }

  KAIROS_DEVICE double *tile(int i, int j) const { return data + size_t(j * (j + 1) / 2 + i) * tile_size; }
  KAIROS_DEVICE double &at(int row, int column) const { return tile(row / 8, column / 8)[entry(row % 8, column % 8)]; }

  // Any tile of a symmetric matrix.
  KAIROS_DEVICE Tile get(int i, int j) const { return i <= j ? load(tile(i, j)) : load_transposed(tile(j, i)); }
  KAIROS_DEVICE void set(int i, int j, Tile a) const {
    i <= j ? store(tile(i, j), a) : store_transposed(tile(j, i), a);
  }
};

}  // namespace Kairos::Cuda

#endif
