/* The reasons for which the cycle leaves an observation out. */
#ifndef KAIROS_FLAGS_H
#define KAIROS_FLAGS_H

#include <kairos.h>

/* These go on from the filter's own kairos_flag, and leave it room to grow. The results store them as numbers. */
enum {
  FLAG_QC = 16,
  FLAG_OUTSIDE,
  FLAG_NO_POSITION,
  FLAG_NO_LEVEL,
  FLAG_NO_VARIABLE,
  FLAG_NO_TIME,
  FLAG_OUTSIDE_WINDOW,
  FLAG_OUTSIDE_TIMES,
  FLAG_DUPLICATE,
  FLAG_THINNED,
  FLAG_MERGED,
  FLAG_NO_ERROR,
  FLAG_IMPOSSIBLE,
  FLAG_FAR_FROM_GROUND,
  FLAGS
};

/* A few words for people. NULL for a number below FLAGS that is no flag. */
const char *flag_name(int flag);

#endif
