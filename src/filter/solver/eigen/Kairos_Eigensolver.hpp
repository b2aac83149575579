// The thin layer between the Eigen solver and whatever decomposes its matrices.
#ifndef KAIROS_EIGENSOLVER_HPP
#define KAIROS_EIGENSOLVER_HPP

#include <cstdint>
#include <memory>

namespace Kairos::Details {

/// The order of a problem is the one reserved, or a multiple of this below it.
constexpr int orderStep = 8;

/// Symmetric positive definite matrices, one after another, in the execution space's memory.
struct Eigenproblems {
  int order;
  int64_t count;
  double *matrices;     ///< each is replaced by its eigenvectors, one per row
  double *eigenvalues;  ///< [count][order]
  int32_t *status;      ///< [count]; 0 where all went well
};

class Eigensolver {
 public:
  virtual ~Eigensolver() = default;
  /// Gets the workspace for up to `count` matrices at a time, or for fewer if memory is short, and returns how many.
  /// The caller will need `callerBytes` of the same memory for each.
  virtual int64_t reserve(int order, int64_t count, size_t callerBytes) = 0;
  virtual void solve(const Eigenproblems &problems) = 0;
};

std::unique_ptr<Eigensolver> makeJacobi();
/// The host's, cuSOLVER or Jacobi: the build links the one that suits its execution space.
std::unique_ptr<Eigensolver> makeNativeEigensolver();

}  // namespace Kairos::Details

#endif
