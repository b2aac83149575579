/* The symmetric eigenproblem by Householder's reduction and the implicit QL iteration, with a matrix in each SIMD
 * lane. A matrix's result does not depend on those in the other lanes. */
#ifndef KAIROS_QL_H
#define KAIROS_QL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int lanes;
  size_t (*workspace_doubles)(int order);
  /* For 1 to `lanes` of Kairos_Eigensolver.hpp's problems. The workspace is aligned to 64 bytes. */
  void (*decompose)(int order, int count, double *matrices, double *eigenvalues, int32_t *status, double *workspace);
} kairos_ql;

extern const kairos_ql kairos_portable_ql, kairos_avx2_ql, kairos_avx512_ql;

/* The widest that this processor runs. */
const kairos_ql *kairos_best_ql(void);

#ifdef __cplusplus
}
#endif

#endif
