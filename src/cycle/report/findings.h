/* The results of the earlier stages, from which the reports are made. */
#ifndef KAIROS_REPORT_FINDINGS_H
#define KAIROS_REPORT_FINDINGS_H

#include "update/update.h"

struct findings {
  const struct files *files;
  const struct table *table; /* for its files and sources */
  const struct description *description;
  const struct forecast *forecast;
  const struct selection *selection;
  const struct analysis *analysis; /* NULL in a dry run */
};

#endif
