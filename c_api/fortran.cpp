// What the Fortran module needs beyond kairos.h. It is exported for that module alone, and may change with it.
#include "handles.hpp"

using namespace Kairos::Details;

namespace {

MPI_Comm commOf(MPI_Fint comm) { return runsMpi() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL; }

void complain(const char *complaint) { require(*complaint == '\0', complaint); }

}  // namespace

extern "C" {

KAIROS_EXPORT kairos_status kairos_fortran_create(MPI_Fint comm, const char *parameters, kairos_filter **filter) {
  return kairos_create(commOf(comm), parameters, filter);
}

KAIROS_EXPORT kairos_status kairos_fortran_create_from_file(MPI_Fint comm, const char *path, kairos_filter **filter) {
  return kairos_create_from_file(commOf(comm), path, filter);
}

KAIROS_EXPORT kairos_status kairos_fortran_create_from_parameters(MPI_Fint comm, const kairos_parameters *parameters,
                                                                  kairos_filter **filter) {
  return kairos_create_from_parameters(commOf(comm), parameters, filter);
}

KAIROS_EXPORT kairos_status kairos_fortran_transposer_create(MPI_Fint comm, int64_t member, int64_t model_count,
                                                             const int64_t *model_rows, int64_t count,
                                                             kairos_transposer **transposer) {
  return kairos_transposer_create(commOf(comm), member, model_count, model_rows, count, transposer);
}

// These turn a complaint about an array's shape, which is empty if there is none, into an error on all ranks.

KAIROS_EXPORT kairos_status kairos_fortran_check(const char *complaint) {
  return guarded([&] { complain(complaint); });
}

KAIROS_EXPORT kairos_status kairos_fortran_check_filter(const kairos_filter *filter, const char *complaint) {
  return locally(filter, [&](const kairos_filter &self) { self.ranks.agree([&] { complain(complaint); }); });
}

KAIROS_EXPORT kairos_status kairos_fortran_check_transforms(const kairos_transforms *transforms,
                                                            const char *complaint) {
  return guarded([&] {
    require(transforms != nullptr, "the transforms are NULL");
    requireRuntime();
    ranksOf(*transforms->points).agree([&] { complain(complaint); });
  });
}

KAIROS_EXPORT kairos_status kairos_fortran_check_transposer(const kairos_transposer *transposer,
                                                            const char *complaint) {
  return guarded([&] {
    require(transposer != nullptr, "the transposer is NULL");
    requireMpi();
    ranksOf(transposer->transposer).agree([&] { complain(complaint); });
  });
}

// The sizes that the module checks arrays against; −1 until they are set.
KAIROS_EXPORT void kairos_fortran_sizes(const kairos_filter *filter, int64_t sizes[7]) {
  std::fill_n(sizes, 7, -1);
  if (!filter || !runtimeIsUp()) return;
  const Problem &problem = filter->problem();
  if (problem.points().map) {
    sizes[0] = problem.points().count();
    sizes[1] = problem.dofs();
    sizes[2] = problem.points().axes;
  }
  if (problem.sites().map) sizes[3] = problem.sites().count();
  sizes[4] = std::max<int64_t>(int64_t(problem.labels().typeNames.size()), 1);
  if (filter->hasResults()) sizes[5] = filter->state().results->members.all;
  sizes[6] = int64_t(problem.levels().size());
}
}
