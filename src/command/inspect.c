/* kairos inspect FILE...: what Kairos sees, as comments above a starting configuration. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "command/commands.h"
#include "command/ensemble/coordinates.h"
#include "command/observations/table.h"
#include "command/support/paths.h"
#include "command/support/ranks.h"

struct findings {
  struct ensemble ensemble;
  struct names members, observations, variables, shapes;
  const struct grid *grid;
  bool has_members; /* the variables have a member dimension */
};

/* In YAML's double quotes. */
static const char *quoted(const char *text) {
  char *shown = lasting(4 * (int64_t)strlen(text) + 3, 1), *end = shown;
  *end++ = '"';
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') *end++ = '\\';
    *end++ = *text;
  }
  *end = '"';
  return shown;
}

static void print_list(const char *key, struct names names) {
  say("    %s:%s", key, names.count ? "" : " []");
  for (int64_t i = 0; i < names.count; i++) say("      - %s", quoted(names.items[i]));
}

static void print_variable(const struct variable *variable) {
  static const char *const kinds[] = {
      [REGULAR] = "regular", [CURVILINEAR] = "curvilinear", [UNSTRUCTURED] = "unstructured"};
  const struct grid *grid = variable->grid;
  const char *line =
      format("%s %s grid by %s", kinds[grid->kind], grid->sphere ? "spherical" : "Cartesian", grid->names[0]);
  if (grid->axes == 2) line = format("%s and %s", line, grid->names[1]);
  if (grid->ring[0] || grid->ring[1]) line = format("%s, periodic", line);
  if (variable->levels)
    line = format("%s; %s by %s from %g to %g %s", line, variable->pressure ? "pressure levels" : "levels",
                  variable->coordinates[2].array.name, variable->levels[0], variable->levels[variable->level_count - 1],
                  variable->level_units ? variable->level_units : "(no units)");
  else if (variable->level_count > 1)
    line = format("%s; %lld levels without a coordinate", line, (long long)variable->level_count);
  if (variable->layout.place[MEMBER] >= 0)
    line = format("%s; members along %s", line, variable->array.dimensions[variable->layout.place[MEMBER]]);
  say("#   %s%s%s%s: %s", variable->name, shape_text(&variable->array), variable->units ? " in " : "",
      variable->units ? variable->units : "", line);
}

/* Not a coordinate, their bounds, or a table of integers such as a mask. */
static bool could_be_state(const struct array *array) {
  bool real = array->type == NC_FLOAT || array->type == NC_DOUBLE ||
              nc_inq_attid(array->group, array->id, "scale_factor", NULL) == NC_NOERR;
  enum meaning meaning = meaning_of(array);
  return real && array->rank > (meaning == VERTICAL) && (!meaning || meaning == VERTICAL) &&
         find_dimension(array, array->name) < 0 && !strstr(array->name, "bnds") && !strstr(array->name, "bounds");
}

static void inspect_variable(const struct array *array, struct findings *findings) {
  const char *shape = format("%s%s", array->name, shape_text(array));
  if (!could_be_state(array) || find_name(findings->shapes, shape) >= 0) return;
  add_name(&findings->shapes, shape);
  struct variable variable = {0};
  if (!describe_variable(&findings->ensemble, array, &variable)) {
    say("#   %s is not usable as it is: %s", shape, failure_message());
    return;
  }
  print_variable(&variable);
  bool has_members = variable.layout.place[MEMBER] >= 0;
  if (has_members != findings->has_members && !has_members) return;
  if (has_members != findings->has_members) findings->variables.count = 0; /* those were the same for all members */
  findings->has_members = has_members;
  if (find_name(findings->variables, variable.name) < 0) add_name(&findings->variables, variable.name);
  if (!findings->grid) findings->grid = variable.grid;
}

static bool inspect_observations(const char *path, struct findings *findings) {
  static const char *const formats[] = {[CSV] = "CSV", [IODA] = "IODA", [DART] = "DART obs_seq"};
  struct table table = {.settings = findings->ensemble.settings, .sphere = true, .vertical = PRESSURE};
  bool ok = read_observation_file(path, &table);
  if (!ok) place_failure(table.total);
  if ((ok = agree(ok))) {
    struct names types = {0};
    int64_t rejected = 0;
    for (int32_t k = 0; k < table.kind_count; k++) {
      const char *type = table.kinds[k].type ? table.kinds[k].type : table.kinds[k].variable;
      if (type && find_name(types, type) < 0) add_name(&types, type);
    }
    for (int64_t i = 0; i < table.count; i++) rejected += table.observations[i].flag == FLAG_QC;
    sum_over_ranks(&rejected, 1);
    say("# %s: %lld observations%s, of which %lld fail their qc", path, (long long)table.total,
        table.kind_count ? format(" in %s", formats[table.kinds[0].source->format]) : "", (long long)rejected);
    say("#   types: %s", types.count ? list_names(types) : "all");
    say("#   %s", table.members ? format("with the predictions of %lld members", (long long)table.members)
                                : "without predictions, so each needs a variable to interpolate");
    add_name(&findings->observations, path);
  }
  free_table(&table);
  return ok;
}

static bool inspect_file(const char *path, struct findings *findings) {
  if (!check_regular_file(path)) return false;
  if (!is_netcdf(path)) return inspect_observations(path, findings);
  struct dataset dataset;
  struct array array;
  if (!open_dataset(path, &dataset)) return false;
  if (array_names(dataset, "ObsValue").count)
    return close_dataset(dataset, true) && inspect_observations(path, findings);
  say("# %s: NetCDF", path);
  struct names names = array_names(dataset, "");
  for (int64_t v = 0; v < names.count; v++)
    if (find_array(dataset, names.items[v], &array)) inspect_variable(&array, findings);
  add_name(&findings->members, path);
  return close_dataset(dataset, true);
}

static bool inspect_folder(const char *folder, struct findings *findings) {
  struct names paths = {0};
  int64_t members = findings->members.count;
  if (!list_folder(folder, &paths)) return false;
  for (int64_t f = 0; f < paths.count; f++)
    if (is_netcdf(paths.items[f]) && !inspect_file(paths.items[f], findings)) return false;
  findings->members.count = members;
  add_name(&findings->members, folder);
  return true;
}

/* Ten times a typical distance between cells, to two digits. */
static double guess_cutoff(const struct grid *grid) {
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY}, at[3];
  for (int64_t cell = 0; cell < grid->cells; cell += grid->cells / 100003 + 1) {
    embed_cell(grid, cell, at);
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = fmin(low[axis], at[axis]);
      high[axis] = fmax(high[axis], at[axis]);
    }
  }
  double extent = sqrt(square_distance(low, high)) * (grid->sphere ? EARTH_RADIUS_KM : 1);
  double cutoff = fmin(extent / 2, 10 * extent / pow((double)grid->cells, 1.0 / grid->axes));
  return cutoff > 0 ? strtod(format("%.1e", cutoff), NULL) : 1;
}

static void print_configuration(const struct findings *findings) {
  static const char *const kept[] = {"Member Dimension", "Time Index", "Grid File", "Mask"};
  const kairos_parameters *settings = findings->ensemble.settings;
  say("Kairos:");
  say("  Ensemble:");
  print_list("Files", findings->members);
  print_list("Variables", findings->variables);
  for (int k = 0; k < LENGTH(kept); k++) {
    const char *value = setting_text(settings, format("Ensemble/%s", kept[k]));
    if (value) say("    %s: %s", kept[k], quoted(value));
  }
  if (setting_text(settings, "Ensemble/Coordinates"))
    print_list("Coordinates", setting_list(settings, "Ensemble/Coordinates"));
  say("  Observations:");
  print_list("Files", findings->observations);
  say("  Localization:");
  const struct grid *grid = findings->grid;
  if (grid) say("    Geometry: %s", grid->sphere ? "Sphere" : "Cartesian");
  say("    Cutoff: %g  # %sa guess: tune it", grid ? guess_cutoff(grid) : 1000, !grid || grid->sphere ? "km; " : "");
  say("  Output:");
  say("    Directory: analysis");
}

bool inspect(const struct options *options) {
  kairos_parameters *settings = NULL;
  struct findings findings = {0};
  bool ok =
      library_ok(kairos_parameters_parse("Kairos: {}", &settings)) && apply_overrides(options->overrides, settings);
  findings.ensemble.settings = settings;
  ok = ok && open_grid_file(&findings.ensemble);
  struct names paths = options->operands;
  sort_naturally(&paths, 0);
  for (int64_t f = 0; f < paths.count && (ok = agree(ok)); f++)
    ok =
        is_folder(paths.items[f]) ? inspect_folder(paths.items[f], &findings) : inspect_file(paths.items[f], &findings);
  if ((ok = agree(ok))) print_configuration(&findings);
  close_ensemble(&findings.ensemble);
  kairos_parameters_destroy(&settings);
  return ok;
}
