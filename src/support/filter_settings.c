/* The cycle honours the settings for data sets itself, and a filter would refuse them, so it leaves them out. */
#include "support/filter_settings.h"

#include "support/ranks.h"
#include "support/settings.h"

bool create_filter(struct context *ctx, const kairos_parameters *settings, kairos_filter **filter) {
  kairos_parameters **share = new_settings(ctx);
  if (!agree(ctx, library_ok(ctx, kairos_parameters_for_filter(settings, share)))) return false;
  return WITH_FILTER(ctx, kairos_create_from_parameters(ctx->comm, *share, filter));
}
