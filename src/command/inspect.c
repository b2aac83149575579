/* kairos inspect FILE...: prints what Kairos sees, as comments above a starting configuration.
 *
 * `given` are the settings that the user gave. Those that it took to read the files are printed again, since the
 * analysis needs them too. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "command/commands.h"
#include "command/terminal.h"
#include "inspect/survey.h"
#include "support/ranks.h"

static void print_items(struct context *ctx, struct names names) {
  for (int64_t i = 0; i < names.count; i++) say(ctx, "      - %s", quoted(ctx, names.items[i]));
}

static void print_list(struct context *ctx, const char *key, struct names names) {
  say(ctx, "    %s:%s", key, names.count ? "" : " []");
  print_items(ctx, names);
}

/* ---- The ensemble ---- */

static void print_ensemble(struct context *ctx, const kairos_parameters *given, const struct proposal *proposal) {
  const char *model = proposal->config->ensemble.model;
  say(ctx, "  Ensemble:");
  if (model) say(ctx, "    Model: %s", quoted(ctx, model));
  print_list(ctx, "Files", proposal->member_files);
  if (proposal->grid_files.count) print_list(ctx, "Grid File", proposal->grid_files);

  if (proposal->why_no_variables) say(ctx, "    # There is no variable to analyse: %s", proposal->why_no_variables);
  print_list(ctx, "Variables", proposal->variables);
  if (proposal->variables.count) print_items(ctx, proposal->parameters);

  static const char *const kept[] = {"Member Dimension", "Time Index", "Tile Prefix", "Connectivity", "Mask"};
  for (int k = 0; k < LENGTH(kept); k++) {
    const char *value = setting_text(ctx, given, format(ctx, "Ensemble/%s", kept[k]));
    if (value) say(ctx, "    %s: %s", kept[k], quoted(ctx, value));
  }
  struct names coordinates = setting_list(ctx, given, "Ensemble/Coordinates");
  if (coordinates.count) print_list(ctx, "Coordinates", coordinates);
}

/* ---- The observations ---- */

/* The name of a setting that lies directly within a section, or NULL. */
static const char *name_within(const char *key, const char *section) {
  size_t length = strlen(section);
  if (strncmp(key, section, length) != 0 || key[length] != '/') return NULL;
  return strchr(key + length + 1, '/') ? NULL : key + length + 1;
}

static const char *yaml_value(struct context *ctx, struct names values) {
  const char *text = quoted(ctx, values.items[0]);
  for (int64_t v = 1; v < values.count; v++) text = format(ctx, "%s, %s", text, quoted(ctx, values.items[v]));
  return values.count > 1 ? format(ctx, "[%s]", text) : text;
}

/* Prints those of the user's overrides that lie directly within a section, after `title` if there are any. */
static void print_overrides(struct context *ctx, const kairos_parameters *given, struct names overrides,
                            const char *section, const char *indent, const char *title) {
  struct name_index printed = {0};
  for (int64_t i = 0; i < overrides.count; i++) {
    const char *key = override_key(ctx, overrides.items[i]);
    const char *name = name_within(key, section);
    if (!name || is_one_of(name, "Files|Columns") || look_up_index(&printed, name) >= 0) continue;
    struct names values = setting_list(ctx, given, key);
    if (!values.count) continue;

    if (title && !printed.names.count) say(ctx, "%s", title);
    enter_name(ctx, &printed, name);
    say(ctx, "%s%s: %s", indent, name, yaml_value(ctx, values));
  }
}

static void print_observations(struct context *ctx, const kairos_parameters *given, struct names overrides,
                               const struct proposal *proposal) {
  say(ctx, "  Observations:");
  print_list(ctx, "Files", proposal->observation_files);
  print_overrides(ctx, given, overrides, "Observations", "    ", NULL);
  print_overrides(ctx, given, overrides, "Observations/Columns", "      ", "    Columns:");

  struct names types = setting_list(ctx, given, "Observation Types");
  if (types.count) say(ctx, "  Observation Types:");
  for (int64_t t = 0; t < types.count; t++) {
    const char *section = format(ctx, "Observation Types/%s", types.items[t]);
    const char *title = format(ctx, "    %s:", quoted(ctx, types.items[t]));
    print_overrides(ctx, given, overrides, section, "      ", title);
  }
}

/* ---- The method ---- */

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

  const char *units = same_text(proposal->geometry, "Sphere") ? "km" : "the units of the coordinates";
  print_cutoff(ctx, "Cutoff", units, proposal->horizontal_cutoff);

  const char *vertical = proposal->vertical;
  if (vertical) {
    say(ctx, "    Vertical Coordinate: %c%s", toupper(vertical[0]), vertical + 1);
    print_cutoff(ctx, "Vertical Cutoff", same_text(vertical, "pressure") ? "ln p" : "m", proposal->vertical_cutoff);
  }

  if (proposal->weight_spacing > 0)
    say(ctx, "    Weight Spacing: %g  # of the cutoff; it saves time on so fine a grid, and 0 solves at every point",
        proposal->weight_spacing);
}

/* The bounds are printed as the preset or the user wrote them. */
static const char *bounds_text(struct context *ctx, const struct config *config, const char *variable) {
  static const char *const bounds[] = {"Lower Bound", "Upper Bound", "Sum At Most"};
  bool has_settings = config_of_variable(config, variable)->name != NULL;
  struct names items = {0};
  for (int b = 0; has_settings && b < LENGTH(bounds); b++) {
    const char *value = setting_text(ctx, config->settings, variable_key(ctx, variable, bounds[b]));
    if (value) add_name(ctx, &items, format(ctx, "%s: %s", bounds[b], value));
  }
  return items.count ? list_names(ctx, items) : NULL;
}

static void print_bounds(struct context *ctx, const struct config *config, struct names variables, bool *has_title) {
  for (int64_t v = 0; v < variables.count; v++) {
    const char *bounds = bounds_text(ctx, config, variables.items[v]);
    if (!bounds) continue;
    if (!*has_title) say(ctx, "  Variables:");
    *has_title = true;
    say(ctx, "    %s: {%s}", quoted(ctx, variables.items[v]), bounds);
  }
}

static void print_variables(struct context *ctx, const struct proposal *proposal) {
  bool has_title = false;
  print_bounds(ctx, proposal->config, proposal->variables, &has_title);
  print_bounds(ctx, proposal->config, proposal->parameters, &has_title);
}

static void print_inflation(struct context *ctx, const struct proposal_config *proposed) {
  if (isnan(proposed->rtps) && isnan(proposed->inflation)) return;
  say(ctx, "  Inflation:");
  if (!isnan(proposed->rtps))
    say(ctx, "    RTPS: %g  # gives back this share of the spread that the analysis removes", proposed->rtps);
  if (!isnan(proposed->inflation)) say(ctx, "    Multiplicative: %g", proposed->inflation);
}

/* ---- All of it ---- */

static void print_proposal(struct context *ctx, const kairos_parameters *given, struct names overrides,
                           const struct proposal *proposal) {
  for (int64_t n = 0; n < proposal->notes.count; n++) say(ctx, "# %s", proposal->notes.items[n]);
  say(ctx, "Kairos:");
  print_ensemble(ctx, given, proposal);
  print_observations(ctx, given, overrides, proposal);
  print_localization(ctx, given, proposal);
  print_variables(ctx, proposal);
  print_inflation(ctx, &proposal->config->proposal);
  say(ctx, "  Output:");
  say(ctx, "    Directory: analysis");
}

bool inspect(struct context *ctx, void *argument) {
  const struct options *options = argument;
  kairos_parameters **given = new_settings(ctx);
  bool ok = library_ok(ctx, kairos_parameters_parse(NULL, given)) && apply_overrides(ctx, options->overrides, *given);
  if (!agree(ctx, ok)) return false;

  struct proposal proposal;
  if (!survey_files(ctx, *given, options->operands, &proposal)) return false;
  print_proposal(ctx, *given, options->overrides, &proposal);
  return !ferror(stdout) || fail(ctx, "cannot write to standard output");
}
