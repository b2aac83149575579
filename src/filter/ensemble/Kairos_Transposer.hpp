#ifndef KAIROS_TRANSPOSER_HPP
#define KAIROS_TRANSPOSER_HPP

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "Kairos_Error.hpp"

namespace Kairos {

class Transposer;

namespace Details {
class Ranks;
Ranks ranksOf(const Transposer &transposer);
}  // namespace Details

/// Moves an ensemble between one member per group of ranks, as models run, and all members of some rows per rank, as
/// Kairos needs. Arrays are in host memory, and all calls are collective.
class KAIROS_EXPORT Transposer {
 public:
  /// In the model this rank holds `modelRows` of `member`; each row of each member is held once. For Kairos it holds
  /// `count` rows, numbered from 0 in rank order as in a contiguous Tpetra::Map.
  Transposer(MPI_Comm comm, int64_t member, const std::vector<int64_t> &modelRows, int64_t count);
  ~Transposer();

  /// Member j starts at ensemble + j * stride.
  void toEnsemble(const double *state, double *ensemble, int64_t stride) const;
  void toModel(const double *ensemble, int64_t stride, double *state) const;

 private:
  friend Details::Ranks Details::ranksOf(const Transposer &);
  struct Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace Kairos

#endif
