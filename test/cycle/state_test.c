/* The unit tests of src/cycle/state/model and src/cycle/state/files. The ensembles are data sets in memory, on a grid
 * of 3 by 2 cells, and the expected values are worked out by hand. */
#include <math.h>

#include "dataset/given.h"
#include "observations/files.h"
#include "observations/metadata.h"
#include "state/files/ensemble.h"
#include "state/files/members.h"
#include "state/files/recognize.h"
#include "state/model/preset.h"
#include "state/model/seawater.h"
#include "state/model/vertical.h"
#include "state/values/column.h"
#include "state/values/read.h"
#include "support/unit.h"

enum { MEMBERS = 2, LEVELS = 3, ROWS = 2, COLUMNS = 3, MOST_ARRAYS = 16 };

#define TOLERANCE 1e-12
#define FIELD "member level y x"
#define SURFACE "member y x"

/* ---- Data sets in memory ---- */

/* An array has the same column in every cell, and each member exceeds the one before by `member_step`. */
struct recipe {
  const char *name;
  const char *dimensions; /* Between blanks. */
  const char *attributes; /* Each is NAME=TEXT, between semicolons. */
  double column[LEVELS + 1];
  double member_step;
};

struct made_dataset {
  struct given_dataset given;
  struct given_array arrays[MOST_ARRAYS];
};

static size_t length_of_dimension(const char *name) {
  if (same_text(name, "member")) return MEMBERS;
  if (same_text(name, "level")) return LEVELS;
  if (same_text(name, "interface")) return LEVELS + 1;
  if (same_text(name, "time")) return 1;
  return same_text(name, "y") ? ROWS : COLUMNS;
}

/* The values lie one after another, with the last dimension running fastest. */
static void hold(struct given_array *array, double *values) {
  array->holding = (struct holding){.data = (char *)values, .axis_count = array->rank};
  ptrdiff_t stride = sizeof(double);
  for (int d = array->rank - 1; d >= 0; d--) {
    int64_t length = (int64_t)array->lengths[d];
    array->holding.axes[d] =
        (struct held_axis){.dimension = d, .dimension_count = 1, .count = length, .stride = stride};
    stride *= length;
  }
}

/* In an array of one dimension, the column runs along that. */
static double *values_of(struct context *ctx, const struct recipe *recipe, const struct given_array *array) {
  int64_t size = 1;
  for (int d = 0; d < array->rank; d++) size *= (int64_t)array->lengths[d];

  double *values = allocate(ctx, size, sizeof *values);
  for (int64_t i = 0; i < size; i++) {
    int64_t level = 0;
    int64_t member = 0;
    int64_t rest = i;
    for (int d = array->rank - 1; d >= 0; d--) {
      int64_t index = rest % (int64_t)array->lengths[d];
      rest /= (int64_t)array->lengths[d];
      if (same_text(array->dimensions[d], "member"))
        member = index;
      else if (array->rank == 1 || is_one_of(array->dimensions[d], "level|interface"))
        level = index;
    }
    values[i] = recipe->column[level] + (double)member * recipe->member_step;
  }
  return values;
}

static void add_array(struct context *ctx, const struct recipe *recipe, struct made_dataset *made) {
  struct names dimensions = split(ctx, recipe->dimensions, " ");
  size_t *lengths = allocate(ctx, dimensions.count, sizeof *lengths);
  for (int64_t d = 0; d < dimensions.count; d++) lengths[d] = length_of_dimension(dimensions.items[d]);

  struct names texts = split(ctx, recipe->attributes, ";");
  struct attribute *attributes = allocate(ctx, texts.count, sizeof *attributes);
  for (int64_t a = 0; a < texts.count; a++) {
    struct names sides = split(ctx, texts.items[a], "=");
    attributes[a] = (struct attribute){.name = sides.items[0], .text = sides.items[1], .type = NC_CHAR};
  }

  int64_t index = made->given.array_count++;
  made->arrays[index] = (struct given_array){recipe->name, NC_DOUBLE, (int)dimensions.count, dimensions.items, lengths,
                                             texts.count,  attributes};
  hold(&made->arrays[index], values_of(ctx, recipe, &made->arrays[index]));
}

/* The recipes end with {0}. The data set also gets a longitude and a latitude, and the attribute gravity = 10. */
static bool give(struct context *ctx, const char *path, const struct recipe *recipes) {
  static const struct recipe axes[] = {{"x", "x", "units=degrees_east", {10, 11, 12}},
                                       {"y", "y", "units=degrees_north", {30, 31}}};
  static const double gravity = 10;
  static const struct attribute global = {.name = "gravity", .type = NC_DOUBLE, .count = 1, .numbers = &gravity};

  struct made_dataset *made = allocate(ctx, 1, sizeof *made);
  made->given =
      (struct given_dataset){.name = path, .arrays = made->arrays, .attribute_count = 1, .attributes = &global};
  for (int a = 0; a < LENGTH(axes); a++) add_array(ctx, &axes[a], made);
  for (const struct recipe *recipe = recipes; recipe->name; recipe++) add_array(ctx, recipe, made);
  return give_dataset(ctx, &made->given);
}

/* Opens an ensemble as the analysis does, with the preset that its settings name or its files show. */
static bool open_with(struct context *ctx, const char *yaml, struct ensemble **opened) {
  kairos_parameters **settings = new_settings(ctx);
  struct ensemble *ensemble = allocate(ctx, 1, sizeof *ensemble);
  *opened = ensemble;
  if (!library_ok(ctx, kairos_parameters_parse(yaml, settings))) return false;
  if (!read_config(ctx, *settings, NULL, false, &ensemble->config)) return false;
  ensemble->source = ensemble->config->ensemble.files;
  if (!find_ensemble_files(ctx, ensemble) || !adopt_model(ctx, *settings, ensemble, &ensemble->config)) return false;

  ensemble->source = ensemble->config->ensemble.files;
  ensemble->wanted = ensemble->config->ensemble.variables;
  return open_ensemble(ctx, ensemble);
}

/* ---- Evaluating ---- */

/* Gives the last member's value on each level of the first cell, or NULL after a failure. */
static const double *evaluate(struct context *ctx, const struct ensemble *ensemble, const struct quantity *quantity,
                              const double *site_metadata) {
  const struct store **stores = allocate(ctx, ensemble->variable_count, sizeof(struct store *));
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    struct cell_range cells = {0, variable->grid ? variable->grid->cells : 1};
    stores[v] = new_local_store(ctx, variable->grid, cells, variable->members, state_levels(variable), KAIROS_DOUBLE);
    if (!read_variable(ctx, ensemble, variable, stores[v])) return NULL;
  }

  struct window *window = new_window(ctx, stores);
  add_to_window(ctx, window, quantity);
  move_window(ctx, window, 0);
  struct column *column = new_column(ctx, window, MEMBERS, false);
  add_to_column(ctx, column, quantity);
  move_column(column, ensemble->variables[0]->grid, 0);
  column->site_metadata = site_metadata;

  double *values = allocate(ctx, quantity->levels, sizeof *values);
  for (int64_t k = 0; k < quantity->levels; k++) values[k] = level_of(quantity, column, k)[MEMBERS - 1];
  return values;
}

/* `expected` lists a number for each level. */
static void check_values(struct context *ctx, const struct ensemble *ensemble, const struct quantity *quantity,
                         const double *site_metadata, const char *label, const char *expected) {
  struct names numbers = split(ctx, expected, " ");
  REQUIRE(ctx, quantity || fail(ctx, "%s lacks %s", label, ensemble->scope.missing));
  REQUIRE(ctx, quantity->levels == numbers.count || fail(ctx, "%s has %d levels", label, (int)quantity->levels));
  const double *values = evaluate(ctx, ensemble, quantity, site_metadata);
  REQUIRE(ctx, values != NULL);

  for (int64_t k = 0; k < numbers.count; k++) {
    double number = NAN;
    parse_number(numbers.items[k], '.', &number);
    CHECK(isnan(number) ? isnan(values[k]) : fabs(values[k] - number) <= TOLERANCE * fmax(1, fabs(number)),
          "%s is %.15g on level %d, and not %.15g", label, values[k], (int)k, number);
  }
}

static void check_at_site(struct context *ctx, struct ensemble *ensemble, const double *site_metadata, const char *text,
                          const char *expected) {
  struct quantity *quantity;
  REQUIRE(ctx, parse_formula(ctx, &ensemble->scope, text, NULL, 0, &quantity));
  check_values(ctx, ensemble, quantity, site_metadata, text, expected);
}

static void check_formula(struct context *ctx, struct ensemble *ensemble, const char *text, const char *expected) {
  check_at_site(ctx, ensemble, NULL, text, expected);
}

static void check_missing(struct context *ctx, struct ensemble *ensemble, const char *text, const char *missing) {
  struct quantity *quantity;
  REQUIRE(ctx, parse_formula(ctx, &ensemble->scope, text, NULL, 0, &quantity));
  CHECK(!quantity && same_text(ensemble->scope.missing, missing), "%s lacks %s", text, ensemble->scope.missing);
}

static void check_vertical(struct context *ctx, struct ensemble *ensemble, const char *name, enum vertical kind,
                           const char *expected) {
  struct quantity *quantity;
  struct vertical_coordinate coordinate;
  REQUIRE(ctx, find_quantity(ctx, &ensemble->scope, name, &quantity) && quantity &&
                   find_vertical(ctx, &ensemble->scope, quantity, kind, &coordinate));
  if (expected)
    check_values(ctx, ensemble, coordinate.levels, NULL, vertical_name(kind), expected);
  else
    CHECK(!coordinate.levels, "%s has a %s", name, vertical_name(kind));
}

/* ---- Formulas ---- */

/* The last member has a = 2 3 5, w = 0 10 20 40 and s = 7. The levels rise from the first. */
static const struct recipe plain[] = {{"level", "level", "units=km", {1, 2, 3}},
                                      {"a", FIELD, "units=hPa; standard_name=alpha", {1, 2, 4}, 1},
                                      {"holes", FIELD, NULL, {NAN, 6, NAN}},
                                      {"w", "member interface y x", NULL, {0, 10, 20, 40}},
                                      {"s", SURFACE, NULL, {5}, 2},
                                      {0}};

static void formulas_do_arithmetic_and_take_whole_columns(struct context *ctx) {
  static const char *const cases[][2] = {{"2 * a + s", "11 13 17"},
                                         {"alpha > 2 ? gravity : level_number", "1 10 10"},
                                         {"latitude", "30"},
                                         {"a + w", "7 18 35"},
                                         {"holes > 0", "nan 1 nan"},
                                         {"known(observation_height, 3)", "3"},
                                         {"column_sum(a) + column_sum (holes)", "16"},
                                         {"running_sum(a)", "0 2 5 10"},
                                         {"differences(w)", "10 10 20"},
                                         {"interfaces(a)", "1.5 2.5 4 6"},
                                         {"first(a) - last(midpoints((w)))", "-28"},
                                         {"10 * top(a) + bottom(a)", "52"},
                                         {"top(holes) + top(s)", "13"}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) && open_with(ctx, "Ensemble: {Files: m, Variables: a}", &ensemble));
  for (int c = 0; c < LENGTH(cases); c++) check_formula(ctx, ensemble, cases[c][0], cases[c][1]);

  check_missing(ctx, ensemble, "a + column_sum(b)", "b");
  check_missing(ctx, ensemble, "top(w)", "a vertical coordinate");
}

static void faulty_formulas_are_refused(struct context *ctx) {
  static const char *const cases[][2] = {{"a = 1", "single '='"},
                                         {"a * 1,5", "a comma outside a function"},
                                         {"a + * 2", "in 'a + * 2'"},
                                         {"first(a", "the bracket after first is never closed"},
                                         {"first()", "in 'first()'"},
                                         {"midpoints(s)", "midpoints() needs two levels"},
                                         {"w + differences(a)", "w has 4 levels, but"}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) && open_with(ctx, "Ensemble: {Files: m, Variables: a}", &ensemble));
  struct quantity *quantity;
  for (int c = 0; c < LENGTH(cases); c++)
    REFUSED(ctx, parse_formula(ctx, &ensemble->scope, cases[c][0], NULL, 0, &quantity), cases[c][1]);
  REFUSED(ctx, parse_formula(ctx, &ensemble->scope, format(ctx, "%2001s", "a"), NULL, 0, &quantity), "2000 bytes");
}

static void definitions_take_the_first_formula_that_the_files_allow(struct context *ctx) {
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) && open_with(ctx,
                                                  "Ensemble: {Files: m, Variables: a}\n"
                                                  "Vectors: {flow: {X: a, Y: 2 * a}}\n"
                                                  "Derived:\n"
                                                  "  second: {Formula: [absent + 1, s + 1], Observed As: '*_2'}\n"
                                                  "  pascals: {Formula: a, Units: Pa}\n"
                                                  "  kelvins: {Formula: a, Units: K}\n"
                                                  "  s: {Formula: 10 * s}\n"
                                                  "  hen: {Formula: egg + 1}\n"
                                                  "  egg: {Formula: hen + 1}\n",
                                                  &ensemble));
  check_formula(ctx, ensemble, "second", "71");
  check_formula(ctx, ensemble, "pascals", "200 300 500");
  check_formula(ctx, ensemble, "flow_north - flow_east", "2 3 5");
  check_missing(ctx, ensemble, "kelvins", "a in K");
  check_missing(ctx, ensemble, "hen", "hen");
  CHECK(same_text(observed_as(ensemble->config, "TYPE_2"), "second") && !observed_as(ensemble->config, "TYPE_3"),
        "the observations' names");
}

static void formulas_may_name_the_observations_columns(struct context *ctx) {
  static const struct site_column columns[] = {
      {.name = "station"}, {.name = "s", .has_numbers = true}, {.name = "range", .units = "km", .has_numbers = true}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) &&
                   open_with(ctx, "{Ensemble: {Files: m, Variables: a}, Derived: {metres: {Formula: range, Units: m}}}",
                             &ensemble));
  check_missing(ctx, ensemble, "a * range", "range");

  ensemble->scope.site_column_count = LENGTH(columns);
  ensemble->scope.site_columns = columns;
  const double site[] = {NAN, 100, 3};
  check_at_site(ctx, ensemble, site, "range * a + s", "13 16 22");
  check_at_site(ctx, ensemble, site, "metres", "3000");
  check_at_site(ctx, ensemble, NULL, "known(range, 1) * a", "2 3 5");
  check_missing(ctx, ensemble, "station", "station");
}

/* ---- Vertical coordinates ---- */

static void an_axis_gives_the_coordinate_that_it_measures(struct context *ctx) {
  static const struct {
    struct recipe axis;
    enum vertical kind;
    const char *expected;
  } cases[] = {{{"level", "level", "units=hPa", {850, 500, 300}}, PRESSURE, "85000 50000 30000"},
               {{"level", "level", "units=hPa", {850, 500, 300}}, HEIGHT, NULL},
               {{"level", "level", "units=cm; positive=down", {100, 500, 900}}, DEPTH, "1 5 9"},
               {{"level", "level", "units=m", {-1, -5, -9}}, DEPTH, "1 5 9"},
               {{"level", "level", "units=m", {1, 5, 9}}, DEPTH, NULL},
               {{"level", "level", NULL, {10, 50, 90}}, HEIGHT, "10 50 90"},
               {{"level", "level", NULL, {1, 2, 3}}, HEIGHT, NULL},
               {{"level", "level", NULL, {1, 2, 3}}, ON_LEVELS, "1 2 3"}};
  for (int c = 0; c < LENGTH(cases); c++) {
    const struct recipe recipes[] = {cases[c].axis, {"a", FIELD}, {0}};
    const char *path = format(ctx, "m%d", c);
    struct ensemble *ensemble;
    REQUIRE(ctx, give(ctx, path, recipes) && open_with(ctx, format(ctx, "Ensemble: {Files: %s}", path), &ensemble));
    check_vertical(ctx, ensemble, "a", cases[c].kind, cases[c].expected);
  }
}

static void formula_terms_give_each_member_its_own_coordinate(struct context *ctx) {
  static const struct recipe air[] = {
      {"level", "level", "standard_name=atmosphere_sigma_coordinate; formula_terms=sigma: level ps: p", {0.1, 0.5, 1}},
      {"a", FIELD},
      {"p", SURFACE, "units=hPa", {990}, 10},
      {0}};
  static const struct recipe sea[] = {
      {"level",
       "level",
       "standard_name=ocean_sigma_coordinate; formula_terms=sigma: level eta: e depth: h",
       {-0.1, -0.5, -1}},
      {"a", FIELD},
      {"e", SURFACE, "units=m", {0}, 2},
      {"h", "y x", "units=m", {98}},
      {0}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "air", air) && open_with(ctx, "Ensemble: {Files: air, Variables: a}", &ensemble));
  check_vertical(ctx, ensemble, "a", PRESSURE, "10000 50000 100000");
  check_formula(ctx, ensemble, "pressure / 1000", "10 50 100");

  REQUIRE(ctx, give(ctx, "sea", sea) && open_with(ctx, "Ensemble: {Files: sea, Variables: a}", &ensemble));
  check_vertical(ctx, ensemble, "a", DEPTH, "10 50 100");
  check_vertical(ctx, ensemble, "a", HEIGHT, "-8 -48 -98");
}

static void a_defined_coordinate_is_staggered_and_outranks_the_axis(struct context *ctx) {
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) && open_with(ctx,
                                                  "Ensemble: {Files: m, Variables: a}\n"
                                                  "Derived: {height: {Formula: w}, pressure: {Formula: 4^(-a)}}",
                                                  &ensemble));
  check_vertical(ctx, ensemble, "w", HEIGHT, "0 10 20 40");
  check_vertical(ctx, ensemble, "a", HEIGHT, "5 15 30");
  check_vertical(ctx, ensemble, "w", PRESSURE, "0.125 0.03125 0.00390625 0.000244140625");

  /* The axis is no substitute for a definition whose variables are missing. */
  REQUIRE(ctx, open_with(ctx, "{Ensemble: {Files: m, Variables: a}, Derived: {height: {Formula: z}}}", &ensemble));
  check_vertical(ctx, ensemble, "a", HEIGHT, NULL);
  CHECK(same_text(ensemble->scope.missing, "z"), "%s", ensemble->scope.missing);
}

/* ---- Physics ---- */

static struct physics physics_of(struct context *ctx, const struct config *config, const char *name,
                                 const char *units) {
  return find_physics(ctx, read_physics_catalog(ctx, config), (struct names){1, &name}, units);
}

static void physics_follow_from_names_and_units(struct context *ctx) {
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", plain) && open_with(ctx,
                                                  "Ensemble: {Files: m, Variables: a}\n"
                                                  "Derived: {specific_humidity: {Formula: [QV, qv]}}",
                                                  &ensemble));
  const struct config *config = ensemble->config;
  struct physics sea = physics_of(ctx, config, "sea_water_temperature", "K");
  CHECK(fabs(sea.lower_bound - 271.15) < 1e-9 && sea.freezing_point.count > 0, "%g", sea.lower_bound);
  CHECK(physics_of(ctx, config, NULL, "%").upper_bound == 100, "a fraction by its units alone");
  CHECK(physics_of(ctx, config, "qv", NULL).upper_bound == 1, "a variable that a definition names");

  struct physics in_other_kind = physics_of(ctx, config, "specific_humidity", "kg m-2");
  CHECK(in_other_kind.lower_bound == 0 && in_other_kind.upper_bound == INFINITY, "only the sign is left");
  CHECK(!physics_of(ctx, config, "specific_humidity standard_error", NULL).name, "a modifier means something else");
}

/* The check values are those of UNESCO's Technical Paper 44, whose temperatures are on IPTS-68. */
static void sea_water_has_its_published_values(struct context *ctx) {
  (void)ctx;
  const double ipts_68 = 1.00024;
  double temperature = ipts_68 * in_situ_temperature(36.89073 / ipts_68, 40, 10000);
  CHECK(fabs(temperature - 40) < 1e-3, "%.6f", temperature);

  /* Saunders' formula is good to a few metres at so great a depth. */
  double depth = depth_at_pressure(10000, 30);
  CHECK(fabs(depth - 9712.653) < 10, "%.3f", depth);
  CHECK(fabs(pressure_at_depth(depth, 30) - 10000) < 1e-8, "%.12g", pressure_at_depth(depth, 30));
}

/* ---- Presets ---- */

static bool configure_model(struct context *ctx, const char *model, const char *more, const struct config **config) {
  kairos_parameters **settings = new_settings(ctx);
  return library_ok(ctx, kairos_parameters_parse(format(ctx, "{Ensemble: {Model: %s}%s}", model, more), settings)) &&
         adopt_model(ctx, *settings, NULL, config);
}

static bool find_any_quantity(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  (void)scope;
  *found = quantity_of(ctx, constant_variable(ctx, name, NULL, LEVELS));
  return true;
}

static bool find_itself(struct context *ctx, struct scope *scope, const struct quantity *of, struct quantity **found) {
  (void)scope;
  *found = labelled(ctx, of, "downward", NULL);
  return true;
}

static void every_preset_is_valid_and_builds_on_the_general_one(struct context *ctx) {
  for (const struct preset *preset = presets; preset->name; preset++) {
    const struct config *config;
    REQUIRE(ctx, configure_model(ctx, preset->name, "", &config));
    CHECK(config->outlier_threshold == 10, "%s has a threshold of %g", preset->name, config->outlier_threshold);

    /* Where every name is a variable, every formula is parsed to its end. */
    struct scope scope = {.config = config, .find_quantity = find_any_quantity, .find_downward = find_itself};
    for (int64_t d = 0; d < config->derived_names.names.count; d++) {
      struct names formulas = config->derived[d].formulas.texts;
      struct quantity *quantity;
      for (int64_t f = 0; f < formulas.count; f++)
        CHECK(parse_formula(ctx, &scope, formulas.items[f], NULL, 0, &quantity), "%s: %s", preset->name, ctx->message);
    }
  }
}

static void the_user_outranks_a_preset_and_that_its_base(struct context *ctx) {
  const struct config *config;
  write_text_file("own.yaml", "{Ensemble: {Model: Ocean}, Outlier Threshold: 4, Proposal: {RTPS: 0.5}}");
  REQUIRE(ctx, configure_model(ctx, "own.yaml", ", Outlier Threshold: 3", &config));
  CHECK(config->outlier_threshold == 3 && config->proposal.rtps == 0.5 && config->proposal.vertical_cutoff == 300,
        "%g, %g and %g", config->outlier_threshold, config->proposal.rtps, config->proposal.vertical_cutoff);

  write_text_file("loop.yaml", "Ensemble: {Model: loop.yaml}");
  REFUSED(ctx, configure_model(ctx, "loop.yaml", "", &config), "builds on itself");
  REFUSED(ctx, configure_model(ctx, "WFR", "", &config), "is neither a file nor one of");
}

static void a_model_is_recognised_by_its_signs(struct context *ctx) {
  static const struct {
    struct recipe recipes[4];
    const char *model;
  } cases[] = {
      {{{"a", FIELD}}, "CF"},
      {{{"a", FIELD, "standard_name=air_temperature"}}, "Atmosphere"},
      {{{"a", FIELD, "standard_name=sea_water_salinity"}}, "Ocean"},
      {{{"a", FIELD, "standard_name=air_temperature"}, {"b", FIELD, "standard_name=sea_water_salinity"}}, "CF"},
      {{{"a", FIELD, "standard_name=air_temperature"}, {"PB", FIELD}, {"PHB", FIELD}}, "WRF"}};
  for (int c = 0; c < LENGTH(cases); c++) {
    const char *path = format(ctx, "m%d", c);
    struct ensemble *ensemble;
    REQUIRE(ctx, give(ctx, path, cases[c].recipes) &&
                     open_with(ctx, format(ctx, "Ensemble: {Files: %s, Variables: a}", path), &ensemble));
    const struct ensemble_config *chosen = &ensemble->config->ensemble;
    CHECK(same_text(chosen->model, cases[c].model) && !chosen->names_model, "case %d is %s", c, chosen->model);
  }
}

/* Reads one observation with further columns, lets the formulas name them, and gives its numbers in those. */
static const double *read_site(struct context *ctx, struct ensemble *ensemble, const char *titles, const char *cells) {
  const char *path = "observations.csv";
  write_text_file(path, format(ctx, "variable,longitude,latitude,value,error,%s\nq,10,30,1,1,%s\n", titles, cells));
  struct table table = new_table(ctx, ensemble->config, true, MEMBERS);
  if (!CHECK(read_observation_files(ctx, (struct names){1, &path}, &table), "%s", ctx->message)) return NULL;
  add_metadata_to_scope(ctx, &table, &ensemble->scope);

  double *numbers = allocate(ctx, ensemble->scope.site_column_count, sizeof *numbers);
  for (int64_t c = 0; c < ensemble->scope.site_column_count; c++) numbers[c] = metadata_entry_at(&table, 0, c)->number;
  return numbers;
}

static void an_atmosphere_has_radial_winds_and_refractivity(struct context *ctx) {
  static const struct recipe air[] = {{"level", "level", "units=hPa", {1000, 500, 100}},
                                      {"u", FIELD, "standard_name=eastward_wind", {2, 4, 6}},
                                      {"v", FIELD, "standard_name=northward_wind", {10, 10, 10}},
                                      {"w", FIELD, "standard_name=upward_air_velocity; units=cm/s", {0, 200, 0}},
                                      {"t", FIELD, "standard_name=air_temperature", {300, 250, 200}},
                                      {"q", FIELD, "standard_name=specific_humidity", {0.622 / 99.622, 0, 0}},
                                      {0}};
  /* The beam points to the east and 60 degrees up, or to the south and level. */
  static const char *const beams[][3] = {
      {"beamAzimuthAngle,beamTiltAngle", "90,60", "1 3.732050807568877 3"},
      {"Azimuth (rad),station,tilt (deg),eastward_wind", "3.141592653589793,KTLX,0,7", "-10 -10 -10"}};
  REQUIRE(ctx, give(ctx, "m", air));
  for (int b = 0; b < LENGTH(beams); b++) {
    const char *own = b == 0 ? "" : "Metadata: [station, eastward_wind]";
    struct ensemble *ensemble;
    REQUIRE(ctx, open_with(ctx, format(ctx, "{Ensemble: {Files: m}, Observations: {%s}}", own), &ensemble));
    check_missing(ctx, ensemble, "radial_wind", "beamAzimuthAngle");
    const double *site = read_site(ctx, ensemble, beams[b][0], beams[b][1]);
    check_at_site(ctx, ensemble, site, observed_as(ensemble->config, "radialVelocity"), beams[b][2]);
    CHECK(ensemble->scope.site_column_count == 2 + 2 * b, "columns that no file has are kept");

    /* The vapour pressure on the first level is 10 hPa. */
    check_formula(ctx, ensemble, observed_as(ensemble->config, "GPSRO_REFRACTIVITY"), "300.1111111111111 155.2 38.8");
  }
}

static void an_ocean_has_radial_currents(struct context *ctx) {
  static const struct recipe sea[] = {{"level", "level", "units=m; positive=down", {100, 10, 1}},
                                      {"u", FIELD, "standard_name=eastward_sea_water_velocity", {0, 0, 2}},
                                      {"v", FIELD, "standard_name=northward_sea_water_velocity", {0, 0, 3}},
                                      {0}};
  static const char *const beams[][3] = {{"bearing", "090", "2"}, {"azimuth", "180", "-3"}, {"beam_angle", "90", "3"}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", sea));
  for (int b = 0; b < LENGTH(beams); b++) {
    REQUIRE(ctx, open_with(ctx, "Ensemble: {Files: m}", &ensemble));
    const double *site = read_site(ctx, ensemble, beams[b][0], beams[b][1]);
    check_at_site(ctx, ensemble, site, observed_as(ensemble->config, "HFRADAR_RADIAL_VELOCITY"), beams[b][2]);
  }

  /* A column that only the user lists does not stand in for what the preset's formulas lack. */
  REQUIRE(ctx, open_with(ctx, "{Ensemble: {Files: m}, Observations: {Metadata: sea_water_salinity}}", &ensemble));
  const double *site = read_site(ctx, ensemble, "sea_water_salinity", "35");
  check_at_site(ctx, ensemble, site, "sea_water_salinity", "35");
  check_missing(ctx, ensemble, "sea_water_practical_salinity", "sea_water_practical_salinity");
}

/* ---- The members' files ---- */

static void a_listed_number_is_a_global_parameter(struct context *ctx) {
  static const struct recipe recipes[] = {
      {"a", FIELD}, {"forcing", "member", NULL, {8}, 1}, {"drag", "time member", NULL, {2}, 1}, {"fixed", ""}, {0}};
  struct ensemble *ensemble;
  REQUIRE(ctx, give(ctx, "m", recipes));
  REQUIRE(ctx, open_with(ctx, "Ensemble: {Files: m, Variables: [forcing, a, drag]}", &ensemble));
  CHECK(ensemble->analysed_count == 3 && ensemble->parameter_count == 2, "%d", (int)ensemble->parameter_count);
  CHECK(same_text(ensemble->variables[0]->name, "a") && ensemble->scope.reference == ensemble->variables[0],
        "the variable on a grid comes first");
  for (int v = 1; v < ensemble->analysed_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    CHECK(is_global_parameter(variable) && variable->by_member, "%s", variable->name);
    CHECK(variable->members == MEMBERS && state_levels(variable) == 1, "%s", variable->name);
  }
  check_formula(ctx, ensemble, "forcing * drag", "27");

  REQUIRE(ctx, open_with(ctx, "Ensemble: {Files: m}", &ensemble));
  CHECK(ensemble->analysed_count == 1, "a number that is not listed is analysed");
  REFUSED(ctx, open_with(ctx, "Ensemble: {Files: m, Variables: forcing}", &ensemble), "need a variable on a grid");
  REFUSED(ctx, open_with(ctx, "Ensemble: {Files: m, Variables: [a, fixed]}", &ensemble), "fixed has 1 members");
}

/* Gives data sets that each hold one variable of one member, as "PATH:NAME" lists them, and opens them all. */
static bool open_members(struct context *ctx, const char *files, const char *variables, struct ensemble **ensemble) {
  struct names items = split(ctx, files, " ");
  struct names paths = {0};
  for (int64_t i = 0; i < items.count; i++) {
    struct names parts = split(ctx, items.items[i], ":");
    add_name(ctx, &paths, parts.items[0]);
    if (!give(ctx, parts.items[0], (struct recipe[]){{parts.items[1], "y x"}, {0}})) return false;
  }
  return open_with(ctx, format(ctx, "Ensemble: {Files: [%s], Variables: [%s]}", list_names(ctx, paths), variables),
                   ensemble);
}

static void members_are_told_by_the_numbers_in_their_paths(struct context *ctx) {
  struct ensemble *ensemble;
  REQUIRE(ctx, open_members(ctx, "a1_part1:u a1_part2:v a2_part1:u a2_part2:v", "u, v", &ensemble));
  CHECK(ensemble->members == 2 && ensemble->grid_count == 1, "%d members", (int)ensemble->members);
  CHECK(same_text(member_paths(ctx, ensemble->variables[1]->storage).items[1], "a2_part2"), "the second member of v");

  REFUSED(ctx, open_members(ctx, "b1:u b2:v b3:u", "u", &ensemble), "b2 has no variable u, but b1 has");
  REFUSED(ctx, open_members(ctx, "cu1:u cu2:u cv1:v cv3:v", "u, v", &ensemble), "their numbers differ");
  REFUSED(ctx, open_members(ctx, "du1:u du2:u other:v", "u", &ensemble), "none of Ensemble/Variables is in other");
  REFUSED(ctx, open_members(ctx, "e1:u", "u", &ensemble), "is one member");
}

const struct unit_case unit_cases[] = {UNIT_CASE(formulas_do_arithmetic_and_take_whole_columns),
                                       UNIT_CASE(faulty_formulas_are_refused),
                                       UNIT_CASE(definitions_take_the_first_formula_that_the_files_allow),
                                       UNIT_CASE(formulas_may_name_the_observations_columns),
                                       UNIT_CASE(an_axis_gives_the_coordinate_that_it_measures),
                                       UNIT_CASE(formula_terms_give_each_member_its_own_coordinate),
                                       UNIT_CASE(a_defined_coordinate_is_staggered_and_outranks_the_axis),
                                       UNIT_CASE(physics_follow_from_names_and_units),
                                       UNIT_CASE(sea_water_has_its_published_values),
                                       UNIT_CASE(every_preset_is_valid_and_builds_on_the_general_one),
                                       UNIT_CASE(the_user_outranks_a_preset_and_that_its_base),
                                       UNIT_CASE(a_model_is_recognised_by_its_signs),
                                       UNIT_CASE(an_atmosphere_has_radial_winds_and_refractivity),
                                       UNIT_CASE(an_ocean_has_radial_currents),
                                       UNIT_CASE(a_listed_number_is_a_global_parameter),
                                       UNIT_CASE(members_are_told_by_the_numbers_in_their_paths),
                                       {0}};
