/* Lists the steps of `kairos inspect`. */
#include "inspect/survey.h"

#include "inspect/fields.h"
#include "inspect/localization.h"
#include "inspect/observation_files.h"
#include "inspect/sorting.h"
#include "support/ranks.h"

bool survey_files(struct context *ctx, const kairos_parameters *settings, struct names paths,
                  struct proposal *proposal) {
  struct ensemble *ensemble = allocate(ctx, 1, sizeof *ensemble);
  *proposal = (struct proposal){0};
  if (!agree(ctx, sort_files(ctx, settings, paths, ensemble, proposal))) return false;
  proposal->config = ensemble->config;

  propose_variables(ctx, ensemble, proposal);
  if (proposal->variables.count)
    propose_localization(ctx, ensemble, proposal);
  else
    warn(ctx, "there is no variable to analyse: %s", proposal->why_no_variables);

  return survey_observations(ctx, proposal);
}
