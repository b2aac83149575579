// Householder reflectors: how one is chosen, and how the stored ones are applied.
//
// Reflector h, for h from 1 to order − 2, clears row h − 1 of M beyond column h. It is stored scaled so that it is
// I − vvᵀ; all other rows of the triangle are zero. U is their product, and UᵀMU is tridiagonal.
#ifndef KAIROS_CUDA_REFLECTOR_CUH
#define KAIROS_CUDA_REFLECTOR_CUH

#include "solver/rational/cuda/point.cuh"

namespace Kairos::Cuda {

// For the vector x = (first, tail): v = scale·(head, tail) takes it to (image, 0).
struct Reflector {
  double head, scale, image;

  KAIROS_DEVICE Reflector(double first, double tail_squares) {
    const bool negligible = tail_squares < 1e-40;  // beside the I that is added to M
    const double squares = negligible ? 1 : fma(first, first, tail_squares);
    const double norm = squares * reciprocal_root(squares);
    head = first + copysign(norm, first);
    scale = negligible ? 0 : reciprocal_root(fma(norm, fabs(first), squares));
    image = negligible ? first : -copysign(norm, first);
  }

  KAIROS_DEVICE double unscaled(int h, int index, double x) const { return index > h ? x : index == h ? head : 0; }
};

// Eight reflectors, the rows of V, multiply to I − VᵀCV. Here C = (I + N)⁻¹ with N the part of VVᵀ above the diagonal,
// and as N⁸ = 0 that is (I − N)(I + N²)(I + N⁴). Stores −C.
KAIROS_DEVICE void couple_reflectors(const Workspace &space, int tiles, int block) {
  Tile overlaps{};
#pragma unroll 2
  for (int j = block; j < tiles; j++) {
    const Tile v = load(space.matrix.tile(block, j));
    add_product(overlaps, v, v);
  }
  const Tile n = columns_from(quad() + 1, overlaps, 0), n_transposed = columns_before(quad(), overlaps, 0);
  const Tile square = product(n, n_transposed), square_transposed = product(n_transposed, n);
  const Tile first_factors = product(n + -1 * identity(), identity() + square_transposed);
  space.couplings.set(block, product(first_factors, identity() + product(square_transposed, square)));
}

enum class Basis { tridiagonal, original };

// Takes the rows of x to the given basis from the other: x ← xU or x ← xUᵀ.
template <Basis To, class Vectors>
KAIROS_DEVICE void change_basis(const Workspace &space, int tiles, Vectors x) {
#pragma unroll 1
  for (int step = 0; step < tiles; step++) {
    const int block = To == Basis::tridiagonal ? step : tiles - 1 - step;
    Tile even{}, odd{};
#pragma unroll 2
    for (int j = block; j < tiles; j++) {
      const Tile a = x.get(j), v = load(space.matrix.tile(block, j));
      mma(even, a.even, v.even);
      mma(odd, a.odd, v.odd);
    }
    const double *coupling = space.couplings.tile(block);
    const Tile amounts = product(even + odd, To == Basis::tridiagonal ? load_transposed(coupling) : load(coupling));
#pragma unroll 1
    for (int j = block; j < tiles; j += 2) {
      const int next = min(j + 1, tiles - 1);
      Tile a = x.get(j), b = x.get(next);
      const Tile v = load_transposed(space.matrix.tile(block, j)), w = load_transposed(space.matrix.tile(block, next));
      add_product(a, amounts, v);
      if (next > j) add_product(b, amounts, w);
      x.set(j, a);
      if (next > j) x.set(next, b);
    }
  }
}

}  // namespace Kairos::Cuda

#endif
