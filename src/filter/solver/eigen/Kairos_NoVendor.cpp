// For execution spaces with neither LAPACK nor cuSOLVER: HIP and SYCL.
#include "solver/eigen/Kairos_Eigensolver.hpp"

namespace Kairos::Details {

std::unique_ptr<Eigensolver> makeNativeEigensolver() { return makeJacobi(); }

}  // namespace Kairos::Details
