/* A libFuzzer target for the readers of observations and the description of an ensemble; `run` builds and runs it.
 * KAIROS_FUZZ chooses which. For NetCDF the input is a recipe for a valid file with strange contents, since the bytes
 * of a damaged one would test netCDF's parser rather than Kairos'. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "command/ensemble/read.h"
#include "command/grid/stencil.h"
#include "command/observations/readers.h"
#include "command/support/ranks.h"

/* ---- The library's settings, as if none were set: loading it would only slow the fuzzer. ---- */

const char *kairos_last_error(void) { return ""; }

kairos_status kairos_parameters_count(const kairos_parameters *parameters, const char *key, int64_t *count) {
  (void)parameters, (void)key;
  *count = 0;
  return KAIROS_OK;
}

kairos_status kairos_parameters_get_text(const kairos_parameters *parameters, const char *key, int64_t index,
                                         const char **text) {
  (void)parameters, (void)key, (void)index, (void)text;
  return KAIROS_ERROR_PARAMETER;
}

kairos_status kairos_parameters_get_number(const kairos_parameters *parameters, const char *key, int64_t index,
                                           double *number) {
  (void)parameters, (void)index;
  *number = -1;
  return same_text(key, "Ensemble/Time Index") ? KAIROS_OK : KAIROS_ERROR_PARAMETER;
}

/* ---- Recipes ---- */

struct recipe {
  const uint8_t *bytes;
  size_t left;
};

static int draw(struct recipe *recipe, int choices) {
  if (!recipe->left) return 0;
  recipe->left--;
  return *recipe->bytes++ % choices;
}

#define PICK(recipe, array) ((array)[draw(recipe, LENGTH(array))])

static double draw_number(struct recipe *recipe) {
  static const double odd[] = {0, 1, -1, 90, -90, 180, 360, 0.5, 1e20, -3.4e38, 1e300, 1e-300, NAN, INFINITY, 32767};
  return draw(recipe, 2) ? PICK(recipe, odd) : draw(recipe, 256) - 100;
}

static void add_attributes(struct recipe *recipe, int group, int id) {
  static const char *const names[] = {"units",       "coordinates",  "axis",       "standard_name",
                                      "positive",    "scale_factor", "add_offset", "missing_value",
                                      "valid_range", "valid_min",    "_Unsigned"};
  static const char *const texts[] = {
      "degrees_east", "degrees_north",       "rad",  "hPa",         "m", "lon lat", "x y z", "X", "Y", "Z", "true",
      "realization",  "days since 2000-1-1", "-999", "\033[2J\xff", ""};
  for (int a = draw(recipe, 4); a > 0; a--) {
    const char *name = PICK(recipe, names), *text = PICK(recipe, texts);
    double numbers[3] = {draw_number(recipe), draw_number(recipe), 0};
    if (draw(recipe, 2))
      nc_put_att_double(group, id, name, NC_DOUBLE, draw(recipe, 4), numbers);
    else
      nc_put_att_text(group, id, name, strlen(text), text);
  }
}

enum { DIMENSIONS = 8, LONGEST = 7, MOST_RANK = 4, MOST_VALUES = LONGEST * LONGEST * LONGEST * LONGEST };

static void add_array(struct recipe *recipe, int group, const char *name) {
  int rank = draw(recipe, MOST_RANK + 1), dimensions[MOST_RANK], id;
  for (int d = 0; d < rank; d++) dimensions[d] = draw(recipe, DIMENSIONS);
  if (nc_def_var(group, name, NC_DOUBLE - draw(recipe, 6), rank, dimensions, &id) != NC_NOERR) return;
  add_attributes(recipe, group, id);
  double values[MOST_VALUES], first = draw_number(recipe), step = draw_number(recipe);
  for (int i = 0, cycle = draw(recipe, 9) + 1; i < MOST_VALUES; i++)
    values[i] = first + step * (cycle == 1 ? i : i % cycle);
  values[draw(recipe, 16)] += draw_number(recipe);
  nc_enddef(group);
  nc_put_var_double(group, id, values);
  nc_redef(group);
}

static void add_dimensions(struct recipe *recipe, int file, const char *const names[DIMENSIONS]) {
  for (int d = 0, id; d < DIMENSIONS; d++) nc_def_dim(file, names[d], draw(recipe, LONGEST) + 1, &id);
}

/* ---- Targets ---- */

static const char path[] = "input.nc";

static void fuzz_text(const uint8_t *bytes, size_t size, bool dart) {
  FILE *file = size ? fmemopen((void *)bytes, size, "rb") : NULL;
  if (!file) return;
  struct table table = {0};
  struct source source = {.path = "input", .format = dart ? DART : CSV};
  if (!(dart ? read_dart : read_csv)(file, &source, &table)) printable(failure_message());
  free_table(&table);
  fclose(file);
}

static void fuzz_ioda(struct recipe *recipe) {
  static const char *const arrays[][2] = {{"MetaData", "longitude"}, {"MetaData", "latitude"}, {"ObsValue", "t"},
                                          {"ObsError", "t"},         {"MetaData", "pressure"}, {"PreQC", "t"},
                                          {"hofx0_1", "t"},          {"hofx0_2", "t"},         {"ObsValue", "u"},
                                          {"EffectiveQC0", "t"}};
  int file, group;
  if (nc_create(path, NC_NETCDF4, &file) != NC_NOERR) abort();
  add_dimensions(recipe, file, (const char *[]){"Location", "Channel", "nlocs", "a", "b", "c", "d", "e"});
  for (int a = 0, count = 4 + draw(recipe, LENGTH(arrays) - 3); a < count; a++) {
    if (nc_inq_grp_ncid(file, arrays[a][0], &group) != NC_NOERR) nc_def_grp(file, arrays[a][0], &group);
    add_array(recipe, group, arrays[a][1]);
  }
  if (draw(recipe, 2)) add_array(recipe, file, "Channel");
  nc_close(file);
  struct table table = {.vertical = PRESSURE};
  read_observation_file(path, &table);
  free_table(&table);
}

static void read_and_interpolate(struct recipe *recipe, struct variable *variable) {
  struct grid *grid = variable->grid;
  int64_t starts[] = {draw(recipe, (int)grid->cells), grid->cells};
  grid->starts = starts;

  struct field field = new_field(grid, variable->tiling.extent[MEMBER], variable->level_count, variable->element);
  read_field(&variable->array, &variable->layout, &field);
  free(field.data);
  grid->starts = NULL;
  double position[2] = {draw_number(recipe), draw_number(recipe)};
  if (!isfinite(position[0] + position[1])) return;
  struct stencil stencil = horizontal_stencil(grid, position);
  for (int i = 0; i < stencil.count; i++)
    if (stencil.indices[i] < 0 || stencil.indices[i] >= grid->cells) abort();
  if (nearby_cell(grid, position) >= grid->cells) abort();
}

static void fuzz_ensemble(struct recipe *recipe) {
  static const char *const names[] = {"lon", "lat", "member", "z", "time", "x", "y", "cell"};
  int file;
  if (nc_create(path, NC_CLOBBER, &file) != NC_NOERR) abort();
  add_dimensions(recipe, file, names);
  add_array(recipe, file, "state");
  for (int a = draw(recipe, 6); a > 0; a--) add_array(recipe, file, PICK(recipe, names));
  nc_close(file);
  struct ensemble ensemble = {0};
  struct variable variable = {0};
  struct dataset dataset;
  struct array array;
  if (!open_dataset(path, &dataset)) abort(); /* a whole file was taken for one cut short */
  if (find_array(dataset, "state", &array) && describe_variable(&ensemble, &array, &variable))
    read_and_interpolate(recipe, &variable);
  close_dataset(dataset, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  setlocale(LC_CTYPE, "C.UTF-8");
  const char *target = getenv("KAIROS_FUZZ");
  struct recipe recipe = {bytes, size};
  if (same_text(target, "ioda"))
    fuzz_ioda(&recipe);
  else if (same_text(target, "ensemble"))
    fuzz_ensemble(&recipe);
  else
    fuzz_text(bytes, size, same_text(target, "dart"));
  release_all();
  return 0;
}
