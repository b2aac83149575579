/* The stage that analyses the state and repairs it, and then compares the analysis with the observations. */
#ifndef KAIROS_UPDATE_UPDATE_H
#define KAIROS_UPDATE_UPDATE_H

#include "state/values/survey.h"
#include "update/pieces.h"

enum {
  OBSERVATION_FIGURES = KAIROS_ANALYSIS_SPREAD + 1,
  TYPE_STATISTICS = KAIROS_TYPE_SPREAD_RATIO + 1,
};

/* The analysed members themselves have taken the forecast's place in its stores. */
struct analysis {
  struct survey *surveys;        /* by variable, for those that are written */
  const struct point_maps *maps; /* by set of points */

  /* By selected observation: */
  struct block rows;                    /* [site][member]: the analysis' predictions, or NaN */
  double *figures[OBSERVATION_FIGURES]; /* by kairos_observation_diagnostic */
  const double *impacts;                /* NULL unless they are wanted */

  double *statistics[TYPE_STATISTICS]; /* by kairos_type_statistic, then by type */
  struct adaptive_cutoff next_cutoff;  /* NaN unless it adapts */
  struct bias_models next_biases;
  const char *timings; /* of the last piece's filter */
};

/* Collective. */
bool update(struct context *ctx, const struct description *description, const struct forecast *forecast,
            const struct sites *sites, const struct selection *selection, const struct analysis **analysis);

/* Collective: the forecast's stores hold the members at another time, which get the same weights and the same repairs.
 */
bool update_other_time(struct context *ctx, const struct description *description, const struct forecast *forecast,
                       const struct selection *selection);

#endif
