/* What `kairos inspect` has found in some files, and the settings that it proposes for them. */
#ifndef KAIROS_INSPECT_PROPOSAL_H
#define KAIROS_INSPECT_PROPOSAL_H

#include "config/config.h"

struct estimate {
  double cutoff;      /* To two digits; NaN if there is none. */
  const char *reason; /* Tells the user where the number comes from, or why there is none. */
};

struct proposal {
  const struct config *config; /* The user's settings over the preset of the model that was recognised. */
  struct names notes;          /* Lines for people, on each file and variable. */

  struct names member_files, grid_files, observation_files;
  struct names observation_reasons; /* Why each of those files is taken for observations. */

  struct names variables;       /* Those on a grid. */
  struct names parameters;      /* The global parameters that the user has named. None is ever proposed. */
  const char *why_no_variables; /* NULL if there are some. */

  const char *geometry; /* NULL if there is no variable. */
  const char *vertical; /* What a vertical cutoff would measure; NULL if the files do not say. */

  /* Only rank 0 has these. The spacing is 0 where it would not pay. */
  struct estimate horizontal_cutoff, vertical_cutoff;
  double weight_spacing;
};

#endif
