/* The cycle honours the settings for data sets itself, and a filter would refuse them, so it leaves them out. */
#include "config/filter_settings.h"

#include "config/settings.h"
#include "support/ranks.h"

static bool take_share(struct context *ctx, const kairos_parameters *settings, kairos_parameters ***share) {
  *share = new_settings(ctx);
  return agree(ctx, library_ok(ctx, kairos_parameters_for_filter(settings, *share)));
}

bool create_filter(struct context *ctx, const kairos_parameters *settings, kairos_filter **filter) {
  kairos_parameters **share;
  return take_share(ctx, settings, &share) &&
         WITH_FILTER(ctx, kairos_create_from_parameters(ctx->comm, *share, filter));
}

bool reconfigure_filter(struct context *ctx, const kairos_parameters *settings, kairos_filter *filter) {
  kairos_parameters **share;
  return take_share(ctx, settings, &share) && WITH_FILTER(ctx, kairos_set_parameters(filter, *share));
}
