/* The first stage: the user's settings over those of the model's preset, as one typed, constant structure. */
#ifndef KAIROS_CONFIGURE_H
#define KAIROS_CONFIGURE_H

#include "config/config.h"

/* Collective. Also gives the context its number of threads. */
bool configure(struct context *ctx, const kairos_parameters *settings, const struct config **config);

#endif
