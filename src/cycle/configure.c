/* Chooses the model, and reads the settings. */
#include "configure.h"

#include "config/settings.h"
#include "state/files/members.h"
#include "state/files/recognize.h"
#include "support/machine.h"
#include "support/ranks.h"

/* Unless the settings name a model, the files have to be opened without its preset, to see which it is. */
static bool choose_model(struct context *ctx, const kairos_parameters *settings, const struct config **config) {
  struct ensemble files = {0};
  if (!setting_text(ctx, settings, "Ensemble/Model")) {
    if (!read_config(ctx, settings, NULL, false, &files.config)) return false;
    files.source = files.config->ensemble.files;
    if (!find_ensemble_files(ctx, &files)) return false;
    if (!open_files(ctx, &files, &files.config->ensemble.grid_files, &files.grid_files)) return false;
  }
  return adopt_model(ctx, settings, &files, config);
}

bool configure(struct context *ctx, const kairos_parameters *settings, const struct config **config) {
  begin_phase(ctx, "opening the files");
  if (!agree(ctx, choose_model(ctx, settings, config))) return false;
  ctx->threads = (*config)->threads > 0 ? (*config)->threads : find_node_share(ctx).cores;
  return true;
}
