/* What some files hold, and the settings to start from with them. Call this within `run_guarded`. */
#ifndef KAIROS_SURVEY_H
#define KAIROS_SURVEY_H

#include "inspect/estimate.h"

struct proposal {
  const struct config *config; /* the user's settings over the preset of the model that was recognised */
  struct names notes;          /* lines for people, on each file and variable */
  struct names member_files, grid_files, observation_files, variables;
  struct names observation_reasons; /* why each of those files is taken for one */
  const char *why_no_variables;     /* NULL if there are some */
  const char *geometry;             /* NULL if no variable has a grid */
  const char *vertical;             /* what a vertical cutoff would measure; NULL if the files do not say */
  struct estimate horizontal_cutoff, vertical_cutoff; /* on rank 0 alone */
  double rtps, inflation;                             /* NaN where none is proposed */
};

/* Collective. `settings` are the user's own. */
bool survey_files(struct context *ctx, const kairos_parameters *settings, struct names paths,
                  struct proposal *proposal);

#endif
