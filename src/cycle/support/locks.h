/* The locks of the process. netCDF, UDUNITS and muParser are not safe in threads, so each call into one of them is made
 * under its lock.
 *
 * A thread may take a lock that it holds already. A thread that runs out of memory drops its locks before it gives up.
 * Nothing may wait for another rank or thread while it holds one. */
#ifndef KAIROS_LOCKS_H
#define KAIROS_LOCKS_H

enum lock {
  NETCDF_LOCK,
  UDUNITS_LOCK,
  MUPARSER_LOCK, /* Only the evaluation of a formula that has been evaluated before may do without it. */
  TABLES_LOCK,   /* Guards what the threads of a context share. No other lock may be taken under this one. */
  LOCKS
};

void take_lock(enum lock lock);
void drop_lock(enum lock lock);
void drop_all_locks(void);

/* Makes a call that returns an int under a lock, as in LOCKED(NETCDF_LOCK, nc_close(file)). */
#define LOCKED(lock, call) (take_lock(lock), drop_lock_after(lock, call))
int drop_lock_after(enum lock lock, int status);

#endif
