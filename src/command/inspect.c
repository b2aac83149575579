/* kairos inspect FILE...: what Kairos sees, as comments above a starting configuration. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "command/commands.h"
#include "command/terminal.h"
#include "inspect/survey.h"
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
  if (proposal->why_no_variables) say(ctx, "    # There is no variable to analyse: %s", proposal->why_no_variables);
  print_list(ctx, "Variables", proposal->variables);
  for (int k = 0; k < LENGTH(kept); k++) {
    const char *value = setting_text(ctx, given, format(ctx, "Ensemble/%s", kept[k]));
    if (value) say(ctx, "    %s: %s", kept[k], quoted(ctx, value));
  }
  if (setting_text(ctx, given, "Ensemble/Coordinates"))
    print_list(ctx, "Coordinates", setting_list(ctx, given, "Ensemble/Coordinates"));
}

/* Prints those of the user's overrides that lie directly within a section, after `title` if there are any. */
static void print_overrides(struct context *ctx, const kairos_parameters *given, struct names overrides,
                            const char *section, const char *indent, const char *title) {
  struct name_index printed = {0};
  size_t length = strlen(section);
  for (int64_t i = 0; i < overrides.count; i++) {
    const char *key = trim(format(ctx, "%.*s", (int)strcspn(overrides.items[i], "="), overrides.items[i]));
    if (strncmp(key, section, length) != 0 || key[length] != '/') continue;
    const char *name = key + length + 1;
    struct names values = setting_list(ctx, given, key);
    if (strchr(name, '/') || is_one_of(name, "Files|Columns") || !values.count || look_up_index(&printed, name) >= 0)
      continue;

    if (title && !printed.names.count) say(ctx, "%s", title);
    enter_name(ctx, &printed, name);
    const char *text = quoted(ctx, values.items[0]);
    for (int64_t v = 1; v < values.count; v++) text = format(ctx, "%s, %s", text, quoted(ctx, values.items[v]));
    say(ctx, values.count > 1 ? "%s%s: [%s]" : "%s%s: %s", indent, name, text);
  }
}

/* The settings that it took to read the files here are needed again for the analysis. */
static void print_observations(struct context *ctx, const kairos_parameters *given, struct names overrides,
                               const struct proposal *proposal) {
  say(ctx, "  Observations:");
  print_list(ctx, "Files", proposal->observation_files);
  print_overrides(ctx, given, overrides, "Observations", "    ", NULL);
  print_overrides(ctx, given, overrides, "Observations/Columns", "      ", "    Columns:");

  struct names types = setting_list(ctx, given, "Observation Types");
  if (types.count) say(ctx, "  Observation Types:");
  for (int64_t t = 0; t < types.count; t++)
    print_overrides(ctx, given, overrides, format(ctx, "Observation Types/%s", types.items[t]), "      ",
                    format(ctx, "    %s:", quoted(ctx, types.items[t])));
}

static void print_cutoff(struct context *ctx, const char *key, const char *units, struct estimate estimate) {
  if (isnan(estimate.cutoff))
    say(ctx, "    # No %s (in %s) is proposed, since %s.", key, units, estimate.reason);
  else
    say(ctx, "    %s: %g  # in %s; %s", key, estimate.cutoff, units, estimate.reason);
}

static void print_localization(struct context *ctx, const kairos_parameters *given, const struct proposal *proposal) {
  if (!proposal->geometry) return;
  say(ctx, "  Localization:");
  say(ctx, "    Geometry: %s", proposal->geometry);
  struct names periods = setting_list(ctx, given, "Localization/Periods");
  if (periods.count) say(ctx, "    Periods: [%s]", list_names(ctx, periods));
  print_cutoff(ctx, "Cutoff", same_text(proposal->geometry, "Sphere") ? "km" : "the units of the coordinates",
               proposal->horizontal_cutoff);

  if (!proposal->vertical) return;
  say(ctx, "    Vertical Coordinate: %c%s", toupper(proposal->vertical[0]), proposal->vertical + 1);
  print_cutoff(ctx, "Vertical Cutoff", same_text(proposal->vertical, "pressure") ? "ln p" : "m",
               proposal->vertical_cutoff);
}

static void print_inflation(struct context *ctx, const struct proposal *proposal) {
  if (isnan(proposal->rtps) && isnan(proposal->inflation)) return;
  say(ctx, "  Inflation:");
  if (!isnan(proposal->rtps))
    say(ctx, "    RTPS: %g  # gives back this share of the spread that the analysis removes", proposal->rtps);
  if (!isnan(proposal->inflation)) say(ctx, "    Multiplicative: %g", proposal->inflation);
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
  kairos_parameters **given = new_settings(ctx);
  struct proposal proposal;
  if (!agree(ctx, library_ok(ctx, kairos_parameters_parse(NULL, given)) &&
                      apply_overrides(ctx, options->overrides, *given)) ||
      !survey_files(ctx, *given, options->operands, &proposal))
    return false;
  for (int64_t n = 0; n < proposal.notes.count; n++) say(ctx, "# %s", proposal.notes.items[n]);
  say(ctx, "Kairos:");
  print_ensemble(ctx, *given, proposal.config->settings, &proposal);
  print_observations(ctx, *given, options->overrides, &proposal);
  print_localization(ctx, *given, &proposal);
  print_bounds(ctx, proposal.config->settings, proposal.variables);
  print_inflation(ctx, &proposal);
  say(ctx, "  Output:");
  say(ctx, "    Directory: analysis");
  return !ferror(stdout) || fail(ctx, "cannot write to standard output");
}
