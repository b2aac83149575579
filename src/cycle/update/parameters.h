/* The global parameters, which all observations update without any taper. */
#ifndef KAIROS_UPDATE_PARAMETERS_H
#define KAIROS_UPDATE_PARAMETERS_H

#include "select/select.h"

/* Collective: turns the parameters' stores into their analysis. */
bool analyse_parameters(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        const struct observed *observed);

#endif
