/* `Largest Increment`, which limits each member's change at each point. */
#ifndef KAIROS_UPDATE_LARGEST_INCREMENT_H
#define KAIROS_UPDATE_LARGEST_INCREMENT_H

#include "forecast/forecast.h"

/* Returns copies of the forecasts that have such a limit, by analysed variable; the others are NULL. */
const struct store **keep_limited_forecasts(struct context *ctx, const struct description *description,
                                            const struct forecast *forecast);

/* The forecast's stores hold the analysis by now. This releases the copies. */
void limit_increments(struct context *ctx, const struct description *description, const struct forecast *forecast,
                      const struct store **copies);

#endif
