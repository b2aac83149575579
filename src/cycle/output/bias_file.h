/* biases.nc: the biases that have been estimated, from one cycle to the next. */
#ifndef KAIROS_OUTPUT_BIAS_FILE_H
#define KAIROS_OUTPUT_BIAS_FILE_H

#include "output/product.h"

#define BIASES_FILE "biases.nc"

/* The bias of one type's observations of one variable: a constant, plus a multiple of each predictor. */
struct bias_model {
  const char *type, *variable, *units; /* The last two may be empty. */
  const char *predictors;              /* the formulas, with "; " between them; the first is the constant, 1 */
  int64_t count;                       /* of the coefficients; 0 where no bias is estimated */
  double *coefficients;

  /* What is remembered of the observations so far: their number, and their sum of p pᵀ / σ² as [count][count]. */
  double observations;
  double *information;
};

struct bias_models {
  int64_t count;
  struct bias_model *items;
};

/* Adds a model that shares its arrays with the original. */
void add_bias_model(struct context *ctx, struct bias_models *models, struct bias_model model);
/* The one for the same type and variable, or NULL. */
const struct bias_model *find_bias_model(struct bias_models models, const struct bias_model *like);

/* Only the first is collective. */
bool write_biases(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                  struct bias_models models);
bool read_biases(struct context *ctx, const char *path, struct bias_models *models);

#endif
