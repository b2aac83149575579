/* The locks of the process, and each thread's count of how often it has taken them. */
#include "support/locks.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

static pthread_mutex_t mutexes[LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                         PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static _Thread_local int depths[LOCKS];

__attribute__((weak, visibility("default"))) int H5Eset_auto2(int64_t stack, void *report, void *data);

/* netCDF silences HDF5 only in the thread that starts it. In others, HDF5 would report each attribute that netCDF looks
 * for in vain. */
static void silence_hdf5(void) {
  static _Thread_local bool is_silent;
  if (!is_silent && H5Eset_auto2) H5Eset_auto2(0, NULL, NULL);
  is_silent = true;
}

void take_lock(enum lock lock) {
  if (depths[lock] == 0) pthread_mutex_lock(&mutexes[lock]);
  depths[lock]++;
  if (lock == NETCDF_LOCK) silence_hdf5();
}

void drop_lock(enum lock lock) {
  depths[lock]--;
  if (depths[lock] == 0) pthread_mutex_unlock(&mutexes[lock]);
}

void drop_all_locks(void) {
  for (enum lock lock = 0; lock < LOCKS; lock++)
    while (depths[lock] > 0) drop_lock(lock);
}

int drop_lock_after(enum lock lock, int status) {
  drop_lock(lock);
  return status;
}
