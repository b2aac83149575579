/* The unit tests of src/cycle/config: settings in YAML become typed values, or are refused. */
#include "config/config.h"

#include <math.h>

#include "config/section.h"
#include "config/settings.h"
#include "support/calendar.h"
#include "support/unit.h"

static const kairos_parameters *parse(struct context *ctx, const char *yaml) {
  kairos_parameters **settings = new_settings(ctx);
  CHECK(library_ok(ctx, kairos_parameters_parse(yaml, settings)), "%s", ctx->message);
  return *settings;
}

static bool configure(struct context *ctx, const char *yaml, const struct config **config) {
  return read_config(ctx, parse(ctx, yaml), NULL, false, config);
}

static bool configure_over(struct context *ctx, const char *yaml, const char *preset_yaml,
                           const struct config **config) {
  const kairos_parameters *preset = parse(ctx, preset_yaml);
  kairos_parameters *settings;
  return copy_settings(ctx, parse(ctx, yaml), &settings) &&
         library_ok(ctx, kairos_parameters_complete(settings, preset)) &&
         read_config(ctx, settings, preset, true, config);
}

static void what_is_not_set_has_its_default(struct context *ctx) {
  const struct config *config;
  REQUIRE(ctx, configure(ctx, NULL, &config));
  CHECK(!config->ensemble.model && !config->ensemble.variables.count, "texts and lists are empty");
  CHECK(isnan(config->ensemble.files.time_index) && isnan(config->localization.cutoff), "numbers are NaN");
  CHECK(config->observations.window[0] == -INFINITY && config->observations.window[1] == INFINITY, "all times count");
  CHECK(config->observations.time_matching == AT_ANALYSED_TIME, "%d", config->observations.time_matching);
  CHECK(config->localization.is_local && !config->localization.has_vertical_cutoff, "the localization");
  CHECK(config->inflation.multiplicative == 1 && config->outlier_threshold == INFINITY, "nothing is switched on");
  CHECK(same_text(config->output.directory, "analysis"), "%s", config->output.directory);

  const struct variable_config *variable = config_of_variable(config, "t");
  CHECK(variable->lower_bound == -INFINITY && variable->upper_bound == INFINITY, "a variable has no bounds");
  CHECK(isnan(config_of_type(config, "sonde")->error), "a type has no error");
  CHECK(!config_of_derived(config, "pressure") && !config_of_vector(config, "wind"), "nothing is defined");
}

static void choices_and_numbers_are_typed(struct context *ctx) {
  const struct config *config;
  REQUIRE(ctx, configure(ctx,
                         "Memory Limit: 1.5\n"
                         "Control Member: Last\n"
                         "Ensemble: {Files: [a.nc, b.nc], Time Index: -2, Optional Inflation File: rho.nc}\n"
                         "Observations: {Time Matching: Linear, Decimal Mark: Comma, Date Order: Month First,\n"
                         "               Window: ['2024-03-01T03:00:00Z', '2024-03-01T09:00:00Z']}\n"
                         "Localization: {Geometry: Cartesian, Taper: Boxcar, Periods: [40, 0], Distance: Mesh}\n",
                         &config));
  CHECK(config->memory_limit == 1.5e9, "%g bytes", config->memory_limit);
  CHECK(config->control_member == LAST_IS_CONTROL, "%d", config->control_member);

  const struct ensemble_config *ensemble = &config->ensemble;
  CHECK(ensemble->files.patterns.count == 2 && same_text(ensemble->files.patterns.items[1], "b.nc"), "the files");
  CHECK(ensemble->files.time_index == -2, "%g", ensemble->files.time_index);
  CHECK(same_text(ensemble->inflation_file.path, "rho.nc") && ensemble->inflation_file.is_optional, "the inflation");

  const struct observations_config *observations = &config->observations;
  CHECK(observations->time_matching == BETWEEN_TIMES, "%d", observations->time_matching);
  CHECK(observations->decimal_mark == ',' && observations->date_order == MONTH_BEFORE_DAY, "the tables' habits");
  CHECK(observations->window[0] == time_of_date(2024, 3, 1, 3 * HOUR), "%.0f", observations->window[0]);
  CHECK(observations->window[1] - observations->window[0] == 6 * HOUR, "%.0f", observations->window[1]);

  const struct localization_config *localization = &config->localization;
  CHECK(localization->geometry == CARTESIAN && localization->has_boxcar_taper && localization->follows_mesh, "choices");
  CHECK(localization->periods.count == 2 && localization->periods.items[0] == 40, "the periods");
}

static void sections_that_the_user_names_are_found_by_name(struct context *ctx) {
  const struct config *config;
  REQUIRE(ctx, configure(ctx,
                         "Observation Types:\n"
                         "  sst: {Bias: '-0.25', Superobservation: [50, 0, 6]}\n"
                         "  ssh: {Bias: Mean, Thinning: 30, Vertical Cutoff: 100}\n"
                         "Variables: {q: {Lower Bound: 0, Transform: Logarithm, Offset: 1e-6}}\n"
                         "Derived: {speed: {Formula: [s, sqrt(u^2 + v^2)], Units: m/s}}\n"
                         "Vectors: {wind: {X: u, Y: v}}\n",
                         &config));
  const struct type_config *sst = config_of_type(config, "sst");
  CHECK(sst->bias == FIXED_BIAS && sst->fixed_bias == -0.25, "%g", sst->fixed_bias);
  CHECK(sst->reduction.method == SUPEROBSERVATION && sst->reduction.horizontal == 50 && sst->reduction.hours == 6,
        "the cell of sst");
  const struct type_config *ssh = config_of_type(config, "ssh");
  CHECK(ssh->bias == MEAN_BIAS && ssh->reduction.method == THINNING && ssh->reduction.vertical == 0, "ssh");
  CHECK(config->localization.has_vertical_cutoff, "one type's vertical cutoff counts");

  const struct variable_config *q = config_of_variable(config, "q");
  CHECK(q->lower_bound == 0 && q->upper_bound == INFINITY && q->is_logarithmic && q->offset == 1e-6, "q");
  const struct derived_config *speed = config_of_derived(config, "speed");
  CHECK(speed && speed->formulas.texts.count == 2 && same_text(speed->formulas.key, "Derived/speed/Formula"), "speed");
  const struct vector_config *wind = config_of_vector(config, "wind");
  CHECK(wind && same_text(first_text(&wind->y), "v"), "wind");
}

static void a_preset_s_settings_are_told_from_the_user_s(struct context *ctx) {
  const struct config *config;
  REQUIRE(ctx,
          configure_over(ctx, "{Ensemble: {Mask: land}, Variables: {q: {Upper Bound: 1}, t: {Units: K}}}",
                         "{Ensemble: {Mask: wet, Coordinates: [x, y]}, Variables: {q: {Lower Bound: 0}}}", &config));
  const struct ensemble_config *ensemble = &config->ensemble;
  CHECK(same_text(first_text(&ensemble->mask), "land") && !ensemble->mask.is_preset, "the user's mask wins");
  CHECK(ensemble->coordinates.is_preset && ensemble->preset_names_coordinates, "the coordinates are the preset's");

  const struct variable_config *q = config_of_variable(config, "q");
  CHECK(q->lower_bound == 0 && q->upper_bound == 1 && q->is_preset, "both give q a bound");
  CHECK(!config_of_variable(config, "t")->is_preset, "only the user names t");
}

static void settings_that_contradict_each_other_are_refused(struct context *ctx) {
  static const struct {
    const char *yaml, *words;
  } faults[] = {
      {"Ensemble: {Cutoff File: a.nc, Optional Cutoff File: b.nc}", "set only one of Ensemble/Cutoff File and"},
      {"Ensemble: {Other Times: later.nc}", "needs Observations/Time Matching"},
      {"Observations: {Window: '2024-03-01'}", "needs two times"},
      {"Observations: {Window: [noon, '2024-03-01']}", "'noon' is no time"},
      {"Observations: {Window: ['2024-03-02', '2024-03-01']}", "must be after its begin"},
      {"Observation Types: {a: {Thinning: 1, Superobservation: 1}}", "set only one of Observation Types/a/Thinning"},
      {"Observation Types: {a: {Thinning: [1, 2, 3, 4]}}", "has 4 sizes"},
      {"Observation Types: {a: {Bias: large}}", "Bias is 'large'"},
      {"Observation Types: {a: {Bias: Mean, Transform: Logarithm}}", "cannot be combined with a Transform"},
      {"Inflation: {Additive: 0.1}", "need Static/Files"}};
  for (int f = 0; f < LENGTH(faults); f++) {
    const struct config *config;
    REFUSED(ctx, configure(ctx, faults[f].yaml, &config), faults[f].words);
  }
}

static void a_mistyped_key_is_a_failure_and_the_first_failure_stays(struct context *ctx) {
  bool ok = true;
  struct section root = {ctx, parse(ctx, "Localization: {Cutoff: 5}"), NULL, "", &ok};
  struct section localization = subsection(root, "Localization");
  CHECK(number_in(localization, "Cutoff", 0) == 5 && ok, "%s", ctx->message);

  number_in(localization, "Cutof", 0);
  refuse(localization, "a later failure");
  REFUSED(ctx, ok, "Cutof");
}

const struct unit_case unit_cases[] = {UNIT_CASE(what_is_not_set_has_its_default),
                                       UNIT_CASE(choices_and_numbers_are_typed),
                                       UNIT_CASE(sections_that_the_user_names_are_found_by_name),
                                       UNIT_CASE(a_preset_s_settings_are_told_from_the_user_s),
                                       UNIT_CASE(settings_that_contradict_each_other_are_refused),
                                       UNIT_CASE(a_mistyped_key_is_a_failure_and_the_first_failure_stays),
                                       {0}};
