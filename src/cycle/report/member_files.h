/* Writes the forecast's stores, whatever they hold by now, to copies of the members' files. */
#ifndef KAIROS_REPORT_MEMBER_FILES_H
#define KAIROS_REPORT_MEMBER_FILES_H

#include "report/findings.h"

struct member_writing {
  const struct ensemble *files;  /* the ensemble itself, or the copy of it that has the files of another time */
  const struct staging *staging; /* whose first results are the copies of those files; NULL in memory */
  struct storage *const
      *storages; /* by variable: where it goes, or NULL to pass it over. Without them, each has its own. */
  bool holds_increments;
  bool is_first; /* Nothing has been written to these copies yet. */
};

/* Collective. Failed members are redrawn. */
bool write_member_files(struct context *ctx, const struct findings *findings, struct member_writing writing);

#endif
