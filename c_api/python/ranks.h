/* What the Python package needs beside the public headers, since cffi knows no MPI: its start, and communicators. */
#ifndef KAIROS_PYTHON_RANKS_H
#define KAIROS_PYTHON_RANKS_H

#include <kairos_cycle.h>
#include <stdbool.h>

/* Starts MPI unless it runs, and returns whether it did. `defaults` are NAME=VALUE, up to a NULL, for the start alone.
 */
KAIROS_EXPORT bool kairos_python_start_mpi(char **defaults);
KAIROS_EXPORT bool kairos_python_runs_mpi(void);
KAIROS_EXPORT void kairos_python_end_mpi(void);

/* `comm` is a Fortran handle, or negative for this process alone. */
KAIROS_EXPORT kairos_status kairos_python_create(int comm, const kairos_parameters *parameters, kairos_filter **filter);
KAIROS_EXPORT kairos_status kairos_python_transposer_create(int comm, int64_t member, int64_t model_count,
                                                            const int64_t *model_rows, int64_t count,
                                                            kairos_transposer **transposer);
/* `settings` are a text or a path. */
KAIROS_EXPORT kairos_status kairos_python_cycle_create(int comm, const char *settings, bool is_path,
                                                       kairos_cycle **cycle);

#endif
