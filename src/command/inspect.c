/* kairos inspect FILE...: what Kairos sees, as comments above a starting configuration. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "command/commands.h"
#include "command/terminal.h"
#include "cycle/survey.h"
#include "support/ranks.h"

static void print_list(struct context *ctx, const char *key, struct names names) {
  say(ctx, "    %s:%s", key, names.count ? "" : " []");
  for (int64_t i = 0; i < names.count; i++) say(ctx, "      - %s", quoted(ctx, names.items[i]));
}

/* `given` holds the settings that the user gave. */
static void print_ensemble(struct context *ctx, const kairos_parameters *given, const kairos_parameters *settings,
                           const struct proposal *proposal) {
  static const char *const kept[] = {"Member Dimension", "Time Index", "Tile Prefix", "Connectivity", "Mask"};
  say(ctx, "  Ensemble:");
  if (setting_text(ctx, settings, "Ensemble/Model"))
    say(ctx, "    Model: %s", quoted(ctx, setting_text(ctx, settings, "Ensemble/Model")));
  print_list(ctx, "Files", proposal->member_files);
  if (proposal->grid_files.count) print_list(ctx, "Grid File", proposal->grid_files);
  print_list(ctx, "Variables", proposal->variables);
  if (proposal->chose_time) say(ctx, "    Time Index: -1  # the last of several");
  for (int k = 0; k < LENGTH(kept); k++) {
    const char *value = setting_text(ctx, given, format(ctx, "Ensemble/%s", kept[k]));
    if (value) say(ctx, "    %s: %s", kept[k], quoted(ctx, value));
  }
  if (setting_text(ctx, given, "Ensemble/Coordinates"))
    print_list(ctx, "Coordinates", setting_list(ctx, given, "Ensemble/Coordinates"));
}

static void print_observations(struct context *ctx, const struct proposal *proposal) {
  say(ctx, "  Observations:");
  print_list(ctx, "Files", proposal->observation_files);
  if (proposal->has_dart_qc) say(ctx, "    Max QC: 3  # as in DART");
  if (proposal->has_evaluated) say(ctx, "    Use Evaluated: true  # also those that DART did not assimilate");
  if (proposal->argo_types.count)
    say(ctx, "  Observation Types:  # Argo states only its sensors' errors; these are guesses");
  for (int64_t t = 0; t < proposal->argo_types.count; t++)
    say(ctx, "    %s: {Error: %g}", proposal->argo_types.items[t],
        same_text(proposal->argo_types.items[t], "TEMP") ? 0.5 : 0.1);
}

static void print_localization(struct context *ctx, const struct proposal *proposal) {
  say(ctx, "  Localization:");
  if (proposal->geometry) say(ctx, "    Geometry: %s", proposal->geometry);
  say(ctx, "    Cutoff: %g  # %sa guess: tune it", proposal->cutoff,
      same_text(proposal->geometry, "Cartesian") ? "" : "km; ");
  if (!proposal->vertical) return;
  const char *units = same_text(proposal->vertical, "pressure") ? "ln p" : "m";
  say(ctx, "    Vertical Coordinate: %c%s", toupper(proposal->vertical[0]), proposal->vertical + 1);
  if (isnan(proposal->vertical_cutoff))
    say(ctx, "    # A Vertical Cutoff would be in %s.", units);
  else
    say(ctx, "    Vertical Cutoff: %g  # %s; a guess too", proposal->vertical_cutoff, units);
}

static void print_bounds(struct context *ctx, const kairos_parameters *settings, struct names variables) {
  static const char *const bounds[] = {"Lower Bound", "Upper Bound", "Sum At Most"};
  bool any = false;
  for (int64_t v = 0; v < variables.count; v++) {
    struct names items = {0};
    for (int b = 0; b < LENGTH(bounds); b++) {
      const char *value = setting_text(ctx, settings, variable_key(ctx, variables.items[v], bounds[b]));
      if (value) add_name(ctx, &items, format(ctx, "%s: %s", bounds[b], value));
    }
    if (items.count && !any) say(ctx, "  Variables:");
    if (items.count) say(ctx, "    %s: {%s}", quoted(ctx, variables.items[v]), list_names(ctx, items));
    any |= items.count > 0;
  }
}

bool inspect(struct context *ctx, void *argument) {
  const struct options *options = argument;
  kairos_parameters **given = new_settings(ctx), **settings = new_settings(ctx);
  struct proposal proposal;
  if (!agree(ctx, library_ok(ctx, kairos_parameters_parse(NULL, given)) &&
                      apply_overrides(ctx, options->overrides, *given) &&
                      library_ok(ctx, kairos_parameters_parse(NULL, settings)) &&
                      library_ok(ctx, kairos_parameters_complete(*settings, *given))) ||
      !survey_files(ctx, *settings, options->operands, &proposal))
    return false;
  for (int64_t n = 0; n < proposal.notes.count; n++) say(ctx, "# %s", proposal.notes.items[n]);
  say(ctx, "Kairos:");
  print_ensemble(ctx, *given, *settings, &proposal);
  print_observations(ctx, &proposal);
  print_localization(ctx, &proposal);
  print_bounds(ctx, *settings, proposal.variables);
  if (!isnan(proposal.inflation)) {
    say(ctx, "  Inflation:");
    say(ctx, "    Multiplicative: %g  # to start from", proposal.inflation);
    say(ctx, "    Inflate Unobserved: false");
  }
  say(ctx, "  Output:");
  say(ctx, "    Directory: analysis");
  return !ferror(stdout) || fail(ctx, "cannot write to standard output");
}
