/* Makes the filter of a cycle, which gets only its own share of the settings. */
#ifndef KAIROS_FILTER_SETTINGS_H
#define KAIROS_FILTER_SETTINGS_H

#include <kairos.h>

#include "support/context.h"

/* Collective. The caller destroys the filter. */
bool create_filter(struct context *ctx, const kairos_parameters *settings, kairos_filter **filter);
/* Collective. */
bool reconfigure_filter(struct context *ctx, const kairos_parameters *settings, kairos_filter *filter);

#endif
