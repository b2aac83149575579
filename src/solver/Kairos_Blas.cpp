#include "solver/Kairos_Blas.hpp"

#include <Teuchos_BLAS.hpp>

extern "C" {
__attribute__((weak, visibility("default"))) int openblas_get_num_threads();
__attribute__((weak, visibility("default"))) void openblas_set_num_threads(int threads);
}

namespace Kairos::Details {

void blasMultiply(int rows, int columns, int depth, const double *a, int aStride, const double *b, int bStride,
                  double *c, int cStride) {
  Teuchos::BLAS<int, double>().GEMM(Teuchos::NO_TRANS, Teuchos::NO_TRANS, columns, rows, depth, 1.0, b, bStride, a,
                                    aStride, 0.0, c, cStride);
}

SerialBlas::SerialBlas() : threads_(openblas_get_num_threads ? openblas_get_num_threads() : 1) {
  if (threads_ > 1) openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (threads_ > 1) openblas_set_num_threads(threads_);
}

}  // namespace Kairos::Details
