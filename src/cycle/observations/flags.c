/* The flags in words. */
#include "observations/flags.h"

const char *flag_name(int flag) {
  static const char *const names[FLAGS] = {[KAIROS_FLAG_USED] = "used",
                                           [KAIROS_FLAG_NO_VALUE] = "no value",
                                           [KAIROS_FLAG_NO_PREDICTION] = "masked or not predicted",
                                           [KAIROS_FLAG_OUTLIER] = "outlier",
                                           [KAIROS_FLAG_MONITORED] = "monitored",
                                           [FLAG_QC] = "failed qc",
                                           [FLAG_OUTSIDE] = "outside the grid",
                                           [FLAG_NO_POSITION] = "no position",
                                           [FLAG_NO_LEVEL] = "no usable level",
                                           [FLAG_NO_VARIABLE] = "no variable",
                                           [FLAG_NO_TIME] = "no time",
                                           [FLAG_OUTSIDE_WINDOW] = "outside the window",
                                           [FLAG_OUTSIDE_TIMES] = "outside the forecast times",
                                           [FLAG_DUPLICATE] = "duplicate",
                                           [FLAG_THINNED] = "thinned",
                                           [FLAG_MERGED] = "merged",
                                           [FLAG_NO_ERROR] = "no usable error",
                                           [FLAG_IMPOSSIBLE] = "impossible value",
                                           [FLAG_FAR_FROM_GROUND] = "far from the ground"};
  return names[flag];
}
