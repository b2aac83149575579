/* What the Python package needs beside kairos.h: MPI's start, communicators, and a cycle on data in memory. */
#ifndef KAIROS_PYTHON_BINDING_H
#define KAIROS_PYTHON_BINDING_H

#include <kairos.h>

#include "dataset/given.h"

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

struct python_cycle {
  kairos_parameters *settings;
  const char *folder, *units_file; /* as in a context */
  int64_t dataset_count;
  struct given_dataset *datasets;
  int64_t table_count;
  struct given_table *tables;
  struct listener listener;
  char message[MESSAGE_BYTES];
};

KAIROS_EXPORT bool kairos_python_run_cycle(struct python_cycle *cycle);

#endif
