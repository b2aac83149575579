// The thin layer over the host's BLAS.
#ifndef KAIROS_BLAS_HPP
#define KAIROS_BLAS_HPP

#include <cstdint>

#include "core/inline.h"

namespace Kairos::Details {

/// A count of doubles, rounded up so that threads' workspaces are aligned alike: some kernels' bits depend on that.
KAIROS_INLINE int64_t blasAligned(int64_t count) { return (count + 7) / 8 * 8; }

struct BlasMatrix {
  const double *data;
  int stride;
  bool byColumns;
};

/// c ← a·b + keep·c, with c stored by rows.
void blasMultiply(int rows, int columns, int depth, BlasMatrix a, BlasMatrix b, double keep, double *c, int cStride);

/// Replaces the lower triangle of a symmetric matrix, stored by rows, by L of L·Lᵀ. Returns the first pivot that is not
/// above `least`, or n.
int blasCholesky(int n, double *a, double least);
/// b ← L⁻¹·b, for n rows of `width` numbers.
void blasSolveLower(int n, const double *l, int width, double *b);

/// Replaces a symmetric matrix by its eigenvectors, in rows, by ascending eigenvalue. `work` has room for 3n.
bool blasEigenvectors(int n, double *a, double *eigenvalues, double *work);

/// Kairos' threads take a matrix each. While this lives, OpenBLAS starts none of its own to fight them for the cores.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();

 private:
  int threads_;
};

}  // namespace Kairos::Details

#endif
