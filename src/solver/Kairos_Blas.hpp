// The thin layer over the host's BLAS.
#ifndef KAIROS_BLAS_HPP
#define KAIROS_BLAS_HPP

namespace Kairos::Details {

/// c ← a·b, with each matrix stored by rows.
void blasMultiply(int rows, int columns, int depth, const double *a, int aStride, const double *b, int bStride,
                  double *c, int cStride);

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
