/* The unit tests of src/cycle/dataset. netCDF itself writes the files and checks what is written. */
#include "dataset/dataset.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dataset/encoding.h"
#include "dataset/given.h"
#include "dataset/joining.h"
#include "dataset/netcdf_file.h"
#include "dataset/slabs.h"
#include "dataset/split.h"
#include "support/threads.h"
#include "support/unit.h"

#define NC(call) CHECK((call) == NC_NOERR, "netCDF failed")

enum { RANK = 3, THREADS = 4 };

static const int formats[] = {0, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4, NC_NETCDF4 | NC_CLASSIC_MODEL};
static const size_t origin[RANK] = {0};

struct recipe {
  int format;
  size_t lengths[RANK];
  nc_type first_type, last_type; /* There are arrays "fixedN" and "recordsN" of each type N, but for characters. */
};

static double pattern(int64_t index, int salt) { return (double)((7 * index + salt) % 120); }

static int64_t size_of(const struct recipe *recipe) {
  return (int64_t)(recipe->lengths[0] * recipe->lengths[1] * recipe->lengths[2]);
}

/* Each array has the pattern, salted with its ID. */
static void make_file(struct context *ctx, const char *path, const struct recipe *recipe) {
  int file;
  int fixed[RANK];
  NC(nc_create(path, recipe->format, &file));
  for (int d = 0; d < RANK; d++) NC(nc_def_dim(file, format(ctx, "d%d", d), recipe->lengths[d], &fixed[d]));
  int records[RANK] = {0, fixed[1], fixed[2]};
  NC(nc_def_dim(file, "time", NC_UNLIMITED, &records[0]));

  int id = 0;
  for (nc_type type = recipe->first_type; type <= recipe->last_type; type++) {
    if (type == NC_CHAR) continue;
    NC(nc_def_var(file, format(ctx, "records%d", type), type, RANK, records, &id));
    NC(nc_def_var(file, format(ctx, "fixed%d", type), type, RANK, fixed, &id));
    NC(nc_put_att_text(file, id, "checksum", 5, "ABCDE"));
  }
  NC(nc_enddef(file));

  double *values = allocate(ctx, size_of(recipe), sizeof *values);
  for (; id >= 0; id--) {
    for (int64_t i = 0; i < size_of(recipe); i++) values[i] = pattern(i, id);
    NC(nc_put_vara_double(file, id, origin, recipe->lengths, values));
  }
  release(values);
  NC(nc_close(file));
}

static double *read_by_netcdf(struct context *ctx, const char *path, const struct array *array) {
  int file;
  double *values = allocate(ctx, slab_size(array, array->lengths), sizeof *values);
  NC(nc_open(path, NC_NOWRITE, &file));
  NC(nc_get_var_double(file, array->id, values));
  NC(nc_close(file));
  return values;
}

/* ---- Slabs ---- */

/* Half of the dimensions are taken whole. */
static void draw_slab(const struct array *array, uint64_t *seed, size_t *start, size_t *count) {
  for (int d = 0; d < array->rank; d++) {
    bool is_whole = test_uniform(seed) < 0.5;
    start[d] = is_whole ? 0 : (size_t)(test_uniform(seed) * (double)array->lengths[d]);
    size_t most = array->lengths[d] - start[d];
    count[d] = is_whole ? most : 1 + (size_t)(test_uniform(seed) * (double)most);
  }
}

/* The place in the whole array of a slab's value. */
static int64_t index_in_whole(const struct array *array, const size_t *start, const size_t *count, int64_t i) {
  int64_t index = 0;
  int64_t stride = 1;
  for (int d = array->rank - 1; d >= 0 && count[d] > 0; d--) {
    index += ((int64_t)start[d] + i % (int64_t)count[d]) * stride;
    i /= (int64_t)count[d];
    stride *= (int64_t)array->lengths[d];
  }
  return index;
}

/* Reads a random slab, and writes other values there. `whole` follows. Floats take turns with doubles. */
static bool rewrite_slab(struct context *ctx, const struct array *array, uint64_t *seed, int round, double *whole) {
  size_t start[MAX_DIMENSIONS] = {0};
  size_t count[MAX_DIMENSIONS] = {0};
  draw_slab(array, seed, start, count);
  const int64_t size = slab_size(array, count);
  const bool as_floats = array->type == NC_FLOAT && round % 2;
  double *doubles = allocate(ctx, size, sizeof *doubles);
  float *floats = allocate(ctx, size, sizeof *floats);
  if (as_floats ? !read_floats(ctx, array, start, count, floats) : !read_doubles(ctx, array, start, count, doubles))
    return false;

  for (int64_t i = 0; i < size; i++) {
    double *expected = &whole[index_in_whole(array, start, count, i)];
    if ((as_floats ? floats[i] : doubles[i]) != *expected)
      return fail(ctx, "%s: %s: value %d of round %d is wrong", array->path, array->name, (int)i, round);
    *expected = pattern(i, round + 50);
    doubles[i] = *expected;
    floats[i] = (float)*expected;
  }

  bool ok =
      as_floats ? write_floats(ctx, array, start, count, floats) : write_doubles(ctx, array, start, count, doubles);
  release(doubles);
  release(floats);
  return ok;
}

static void check_slabs(struct context *ctx, const struct recipe *recipe, int rounds) {
  const char *path = format(ctx, "%d-%d-%d.nc", recipe->format, recipe->first_type, (int)size_of(recipe));
  make_file(ctx, path, recipe);
  const struct dataset *copy;
  REQUIRE(ctx, open_copy(ctx, path, path, &copy));

  uint64_t seed = 1;
  double **wholes = allocate(ctx, copy->array_count, sizeof *wholes);
  for (int a = 0; a < copy->array_count; a++) {
    wholes[a] = allocate(ctx, size_of(recipe), sizeof **wholes);
    for (int64_t i = 0; i < size_of(recipe); i++) wholes[a][i] = pattern(i, a);
    for (int round = 0; round < rounds; round++)
      REQUIRE(ctx, rewrite_slab(ctx, copy->arrays[a], &seed, round, wholes[a]));
  }
  REQUIRE(ctx, close_copy(ctx, copy, true));

  for (int a = 0; a < copy->array_count; a++)
    CHECK(memcmp(read_by_netcdf(ctx, path, copy->arrays[a]), wholes[a], size_of(recipe) * sizeof(double)) == 0,
          "%s: %s", path, copy->arrays[a]->name);
}

static void slabs_of_every_type_and_format_are_netcdf_s(struct context *ctx) {
  for (int f = 0; f < LENGTH(formats); f++) {
    bool has_all_types = formats[f] == NC_64BIT_DATA || formats[f] == NC_NETCDF4;
    check_slabs(ctx, &(struct recipe){formats[f], {3, 5, 7}, NC_BYTE, has_all_types ? NC_UINT64 : NC_DOUBLE}, 30);
  }
}

static void the_records_of_a_lone_variable_are_not_padded(struct context *ctx) {
  check_slabs(ctx, &(struct recipe){0, {4, 3, 3}, NC_BYTE, NC_BYTE}, 30);
  check_slabs(ctx, &(struct recipe){0, {4, 1, 1}, NC_SHORT, NC_SHORT}, 30);
}

static void slabs_may_be_larger_than_a_block(struct context *ctx) {
  check_slabs(ctx, &(struct recipe){0, {2, 400, 201}, NC_FLOAT, NC_DOUBLE}, 12);
  check_slabs(ctx, &(struct recipe){0, {2, 3, 40001}, NC_SHORT, NC_FLOAT}, 12);
}

static void a_slab_must_fit_its_array(struct context *ctx) {
  make_file(ctx, "a.nc", &(struct recipe){0, {2, 2, 2}, NC_SHORT, NC_SHORT});
  const struct dataset *copy;
  REQUIRE(ctx, open_copy(ctx, "a.nc", "a.nc", &copy));
  const struct array *array = find_array(copy, "fixed3");

  const size_t one[RANK] = {1, 1, 1};
  double values[8] = {32768};
  REFUSED(ctx, read_doubles(ctx, array, one, array->lengths, values), "a.nc: variable fixed3: NetCDF: Start+count");
  REFUSED(ctx, write_doubles(ctx, array, origin, one, values), "not representable");
  REFUSED(ctx, read_floats(ctx, array, origin, one, (float[1]){0}), "data type");
}

/* ---- Arrays in memory ---- */

static void a_grid_in_memory_ends_with_y_and_x(struct context *ctx) {
  float values[2][3] = {{0, 1, 2}, {10, 11, 12}};
  struct given_array given = {"t", NC_FLOAT, 2, (const char *[]){"lon", "lat"}, (size_t[]){2, 3}};
  given.holding =
      (struct holding){.data = (char *)values, .axes = {{.stride = sizeof *values}, {.stride = sizeof(float)}}};
  REQUIRE(ctx, give_dataset(ctx, &(struct given_dataset){"given", 1, &given}));
  const struct dataset *dataset;
  REQUIRE(ctx, open_dataset(ctx, "given", &dataset));
  const struct array *array = find_array(dataset, "t");
  CHECK(same_text(shape_text(ctx, array), "(lat=3, lon=2)"), "%s", shape_text(ctx, array));

  uint64_t seed = 1;
  double whole[6] = {0, 10, 1, 11, 2, 12};
  for (int round = 0; round < 20; round++) REQUIRE(ctx, rewrite_slab(ctx, array, &seed, round, whole));
  for (int i = 0; i < 6; i++) CHECK(values[i % 2][i / 2] == whole[i], "value %d", i);
}

/* ---- Attributes of copies ---- */

static void values_follow_a_header_that_grows(struct context *ctx) {
  for (int f = 0; f < LENGTH(formats); f++) {
    const char *path = format(ctx, "%d.nc", f);
    make_file(ctx, path, &(struct recipe){formats[f], {2, 3, 4}, NC_FLOAT, NC_FLOAT});
    const struct dataset *copy;
    REQUIRE(ctx, open_copy(ctx, path, path, &copy));
    const struct array *array = find_array(copy, "fixed5");
    double *whole = read_by_netcdf(ctx, path, array);

    uint64_t seed = 1;
    const double numbers[40] = {1.5};
    REQUIRE(ctx, change_attribute(ctx, array, &(struct attribute){"checksum"}));
    for (int round = 1; round < 4; round++) {
      REQUIRE(ctx, rewrite_slab(ctx, array, &seed, round, whole));
      REQUIRE(ctx, change_attribute(ctx, array, &(struct attribute){"new", NULL, NC_DOUBLE, 10 * round, numbers}));
    }
    CHECK(find_attribute(ctx, array, "checksum") && !find_attribute(ctx, array, "new"), "the details stay");
    REQUIRE(ctx, close_copy(ctx, copy, true));
    const double *written = read_by_netcdf(ctx, path, array);
    for (int i = 0; i < slab_size(array, array->lengths); i++) CHECK(written[i] == whole[i], "%s: value %d", path, i);

    REQUIRE(ctx, open_copy(ctx, path, path, &copy));
    array = find_array(copy, "fixed5");
    CHECK(!find_attribute(ctx, array, "checksum") && number_attribute(ctx, array, "new", 0) == 1.5, "%s", path);
    REQUIRE(ctx, rewrite_slab(ctx, array, &seed, 0, whole) && close_copy(ctx, copy, true));
  }
}

/* ---- Many files and threads ---- */

enum { FILES = 60 };

static bool open_and_begin(struct context *ctx, void *copies, int64_t job, int thread) {
  (void)thread;
  const struct dataset **copy = (const struct dataset **)copies + job;
  const char *path = format(ctx, "copy%d.nc", (int)job);
  return open_copy(ctx, path, path, copy) &&
         change_attribute(ctx, find_array(*copy, "fixed5"), &(struct attribute){"checksum"});
}

/* Each job adds the number of its file to one row of an input that all share, and writes that into the file's copy. */
static bool copy_row(struct context *ctx, void *copies, int64_t job, int thread) {
  (void)thread;
  const int64_t file = job % FILES;
  const struct dataset *input;
  if (!open_dataset(ctx, format(ctx, "input%d.nc", (int)(job % LENGTH(formats))), &input)) return false;

  const size_t start[RANK] = {0, job / FILES, 0};
  const size_t count[RANK] = {1, 1, 4};
  double row[4];
  if (!read_values(ctx, find_array(input, "fixed5"), start, count, row)) return false;
  for (int i = 0; i < LENGTH(row); i++) row[i] += (double)file;
  return write_doubles(ctx, find_array(((const struct dataset **)copies)[file], "fixed5"), start, count, row);
}

static bool close_one(struct context *ctx, void *copies, int64_t job, int thread) {
  (void)thread;
  return close_copy(ctx, ((const struct dataset **)copies)[job], true);
}

static void threads_use_more_files_than_may_be_open(struct context *ctx) {
  struct recipe recipe = {0, {1, 3, 4}, NC_FLOAT, NC_FLOAT};
  for (int f = 0; f < FILES; f++) {
    recipe.format = formats[f % LENGTH(formats)];
    make_file(ctx, format(ctx, "copy%d.nc", f), &recipe);
    if (f < LENGTH(formats)) make_file(ctx, format(ctx, "input%d.nc", f), &recipe);
  }

  enum { SPARE_DESCRIPTORS = 30 };
  int lowest_free = open(".", O_RDONLY);
  close(lowest_free);
  struct rlimit usual;
  getrlimit(RLIMIT_NOFILE, &usual);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free + SPARE_DESCRIPTORS, usual.rlim_max});

  const struct dataset *copies[FILES];
  ctx->threads = THREADS;
  bool ok = run_jobs(ctx, THREADS, FILES, open_and_begin, (void *)copies) &&
            run_jobs(ctx, THREADS, 3 * FILES, copy_row, (void *)copies) &&
            run_jobs(ctx, THREADS, FILES, close_one, (void *)copies);
  setrlimit(RLIMIT_NOFILE, &usual);
  REQUIRE(ctx, ok);

  for (int f = 0; f < FILES; f++) {
    const struct array *array = find_array(copies[f], "fixed5");
    const double *values = read_by_netcdf(ctx, copies[f]->path, array);
    for (int i = 0; i < 12; i++) CHECK(values[i] == pattern(i, array->id) + f, "file %d, value %d", f, i);
  }
}

/* ---- Inputs that change ---- */

static void an_input_that_changes_is_named(struct context *ctx) {
  const struct recipe recipe = {0, {1, 3, 4}, NC_FLOAT, NC_FLOAT};
  const struct dataset *dataset;
  make_file(ctx, "copy.nc", &recipe);
  make_file(ctx, "a.nc", &recipe);
  make_file(ctx, "b.nc", &recipe);
  REQUIRE(ctx, open_copy(ctx, "copy.nc", "copy.nc", &dataset) && unlink("copy.nc") == 0);
  REQUIRE(ctx, symlink("a.nc", "link.nc") == 0 && open_dataset(ctx, "b.nc", &dataset));
  REQUIRE(ctx, open_dataset(ctx, "link.nc", &dataset) && check_inputs_unchanged(ctx));

  REQUIRE(ctx, unlink("link.nc") == 0 && symlink("b.nc", "link.nc") == 0);
  REFUSED(ctx, check_inputs_unchanged(ctx), "link.nc: the input changed during the run");
  REQUIRE(ctx, utimensat(AT_FDCWD, "b.nc", (struct timespec[2]){{1}, {1}}, 0) == 0);
  REFUSED(ctx, check_inputs_unchanged(ctx), "b.nc: the input changed during the run");

  float values[12];
  REQUIRE(ctx, read_floats(ctx, dataset->arrays[0], origin, recipe.lengths, values) && truncate("a.nc", 100) == 0);
  REFUSED(ctx, read_floats(ctx, dataset->arrays[0], origin, recipe.lengths, values), "link.nc: the input changed");
}

static bool describe_a_lost_file(struct context *ctx, void *went_on) {
  const struct dataset *first;
  const struct dataset *other;
  for (int f = 0; f < 10; f++) {
    const char *path = format(ctx, "%d.nc", f);
    make_file(ctx, path, &(struct recipe){0, {1, 1, 1}, NC_FLOAT, NC_FLOAT});
    if (!open_dataset(ctx, path, f ? &other : &first)) return false;
  }
  unlink("0.nc");
  *(bool *)went_on = text_attribute(ctx, find_array(first, "fixed5"), "checksum") == NULL;
  return agree(ctx, true);
}

static void attributes_that_cannot_be_read_fail_the_next_agreement(struct context *ctx) {
  bool went_on = false;
  struct context *inner = new_context(ctx->comm, (struct listener){0});
  REFUSED(inner, run_guarded(inner, describe_a_lost_file, &went_on), "0.nc: the input changed");
  CHECK(went_on, "the work went on");
  free_context(inner);
}

static void a_classic_file_that_is_cut_short_is_refused(struct context *ctx) {
  for (int f = 0; f < 3; f++) {
    const char *path = format(ctx, "%d.nc", f);
    make_file(ctx, path, &(struct recipe){formats[f], {3, 5, 7}, NC_BYTE, NC_DOUBLE});
    struct stat status;
    const struct dataset *dataset;
    REQUIRE(ctx, stat(path, &status) == 0 && truncate(path, status.st_size - 1) == 0);
    REFUSED(ctx, open_dataset(ctx, path, &dataset), format(ctx, "promises %d", (int)status.st_size));
  }
}

/* ---- Split files ---- */

/* Of four parts side by side, each with a halo of one cell, the third is land. Its middle cell is in no part. */
enum { PARTS = 3, PART_CELLS = 3, SPLIT_ROWS = 2, SPLIT_COLUMNS = 4 * PART_CELLS, LAND = 2 * PART_CELLS + 1 };

static int first_column_of(int part) { return (part + (part == 2)) * PART_CELLS - 1; }

/* The cells have the numbers of their columns, except in halos, where they have 100 more. */
static void make_part(struct context *ctx, const char *folder, int part, int kind) {
  int file;
  int dimensions[2];
  int id;
  mkdir(folder, S_IRWXU);
  NC(nc_create(format(ctx, "%s/r_%d.nc", folder, part), kind, &file));
  NC(nc_def_dim(file, "x", PART_CELLS + 2, &dimensions[1]));
  NC(nc_def_dim(file, "y", SPLIT_ROWS, &dimensions[0]));
  if (part == 1) NC(nc_def_var(file, "other", NC_INT, 0, NULL, &id));
  NC(nc_def_var(file, "t", NC_FLOAT, 2, dimensions, &id));

  const struct {
    const char *name;
    int count, numbers[2];
  } attributes[] = {{"DOMAIN_number_total", 1, {PARTS}},
                    {"DOMAIN_number", 1, {part}},
                    {"DOMAIN_dimensions_ids", 2, {1, 2}},
                    {"DOMAIN_size_global", 2, {SPLIT_COLUMNS, SPLIT_ROWS}},
                    {"DOMAIN_size_local", 2, {PART_CELLS + 2, SPLIT_ROWS}},
                    {"DOMAIN_position_first", 2, {first_column_of(part) + 1, 1}},
                    {"DOMAIN_halo_size_start", 2, {1, 0}},
                    {"DOMAIN_halo_size_end", 2, {1, 0}}};
  for (int a = 0; a < LENGTH(attributes); a++)
    NC(nc_put_att_int(file, NC_GLOBAL, attributes[a].name, NC_INT, attributes[a].count, attributes[a].numbers));
  NC(nc_enddef(file));

  int values[SPLIT_ROWS][PART_CELLS + 2];
  for (int row = 0; row < SPLIT_ROWS; row++)
    for (int i = 0; i < PART_CELLS + 2; i++)
      values[row][i] = first_column_of(part) + i + (i == 0 || i > PART_CELLS ? 100 : 0);
  NC(nc_put_var_int(file, id, *values));
  NC(nc_close(file));
}

static bool open_parts(struct context *ctx, const struct dataset **dataset) {
  for (int part = 0; part < PARTS; part++) {
    make_part(ctx, "in", part, part == 1 ? NC_NETCDF4 : 0);
    make_part(ctx, "out", part, part == 1 ? NC_NETCDF4 : 0);
  }
  const char *whole;
  return find_whole(ctx, "in/r_1.nc", &whole) && open_dataset(ctx, whole, dataset);
}

static void a_split_file_reads_interiors_then_halos_then_nothing(struct context *ctx) {
  const struct dataset *dataset;
  REQUIRE(ctx, open_parts(ctx, &dataset));
  const struct array *array = find_array(dataset, "t");
  CHECK(same_text(dataset->path, "in/r_*.nc") && same_text(shape_text(ctx, array), "(y=2, x=12)"), "%s", dataset->path);
  CHECK(details_of(ctx, array)->chunks[1] == PART_CELLS + 2, "a chunk is a part");

  double values[SPLIT_ROWS][SPLIT_COLUMNS];
  REQUIRE(ctx, read_values(ctx, array, origin, array->lengths, *values));
  for (int i = 0; i < SPLIT_COLUMNS; i++)
    CHECK(i == LAND ? isnan(values[1][i]) : values[1][i] == i + (abs(i - LAND) == 1 ? 100 : 0), "column %d", i);

  REQUIRE(ctx, check_inputs_unchanged(ctx) && unlink("in/r_2.nc") == 0);
  REFUSED(ctx, check_inputs_unchanged(ctx), "in/r_2.nc: the input changed");
}

static bool write_column(struct context *ctx, void *array, int64_t job, int thread) {
  (void)thread;
  const float values[SPLIT_ROWS] = {(float)-job, (float)-job};
  return write_floats(ctx, array, (size_t[]){0, job}, (size_t[]){SPLIT_ROWS, 1}, values);
}

static void writes_and_attributes_reach_every_part(struct context *ctx) {
  const struct dataset *dataset;
  const struct dataset *copy;
  REQUIRE(ctx, open_parts(ctx, &dataset));
  ctx->threads = THREADS;

  /* Each round moves the values of the classic parts. The last one writes none. */
  const double numbers[30] = {1.5};
  for (int round = 1; round <= 3; round++) {
    REQUIRE(ctx, open_copy_of(ctx, dataset, "out/r_0.nc", "out/r_0.nc", &copy));
    const struct array *array = find_array(copy, "t");
    CHECK(round == 1 || find_attribute(ctx, array, "new")->count == 10 * (round - 1), "round %d", round);
    REQUIRE(ctx, change_attribute(ctx, array, &(struct attribute){"new", NULL, NC_DOUBLE, 10 * round, numbers}));
    REQUIRE(ctx, run_jobs(ctx, THREADS, round < 3 ? SPLIT_COLUMNS : 0, write_column, (void *)array));
    REQUIRE(ctx, close_copy(ctx, copy, true));
  }

  for (int part = 0; part < PARTS; part++) {
    struct dataset *written;
    REQUIRE(ctx, open_unentered(ctx, format(ctx, "out/r_%d.nc", part), &written));
    const struct array *array = find_array(written, "t");
    const double *values = read_by_netcdf(ctx, written->path, array);
    CHECK(find_attribute(ctx, array, "new")->count == 30, "part %d", part);
    for (int i = 0; i < SPLIT_ROWS * (PART_CELLS + 2); i++) {
      int column = first_column_of(part) + i % (PART_CELLS + 2);
      CHECK(values[i] == (column < 0 || column >= SPLIT_COLUMNS ? column + 100 : -column), "part %d, value %d", part,
            i);
    }
  }
}

static void parts_are_numbered_by_the_model_s_digits(struct context *ctx) {
  static const struct {
    const char *path;
    enum convention convention;
    const char *whole;
  } cases[] = {{"m1/ORCA2_00000360_restart_0012.nc", BY_NEMO, "m1/ORCA2_00000360_restart_*.nc"},
               {"rst.20120101.12.nc4", BY_ROMS, "rst.20120101.*.nc4"},
               {"croco_rst.12.nc.1", BY_ROMS, "croco_rst.*.nc.1"},
               {"fv_core.res.tile3.nc.0012", BY_FMS, "fv_core.res.tile3.nc.*"}};
  for (int c = 0; c < LENGTH(cases); c++) {
    struct numbered_path path = find_part_number(cases[c].path, cases[c].convention);
    CHECK(path.number == 12 && same_text(with_part_number(ctx, path, "*"), cases[c].whole), "%s", cases[c].path);
  }
  CHECK(find_part_number("m1/restart.nc", BY_NEMO).number < 0 && find_part_number("mem1.nc4", BY_FMS).number < 0,
        "names without a number");
}

/* ---- Encodings ---- */

static bool encoding_of(struct context *ctx, nc_type type, int count, const struct attribute *attributes,
                        struct encoding *encoding) {
  struct details details = {.known = true, .attribute_count = count, .attributes = attributes};
  return read_encoding(ctx, &(struct array){.path = "a.nc", .name = "t", .type = type, .details = &details}, encoding);
}

#define NUMBER(name, type, value)             \
  {                                           \
    name, NULL, type, 1, (double[]) { value } \
  }

static void floats_decode_as_doubles_do(struct context *ctx) {
  const struct attribute attributes[] = {NUMBER("_FillValue", NC_FLOAT, -999), NUMBER("missing_value", NC_DOUBLE, 0.1),
                                         NUMBER("valid_max", NC_DOUBLE, 50)};
  const float raw[] = {1, -999, 0.1f, 50, 50.5f, -INFINITY, NAN, NC_FILL_FLOAT, -3};
  const char *missing[] = {".....xxx.", ".x...xx..", ".xx..xx..", ".xx.xxxx."};
  for (int count = 0; count <= LENGTH(attributes); count++) {
    struct encoding encoding;
    REQUIRE(ctx, encoding_of(ctx, NC_FLOAT, count, attributes, &encoding));
    float floats[LENGTH(raw)];
    memcpy(floats, raw, sizeof raw);
    decode_floats(&encoding, LENGTH(raw), floats);
    for (int i = 0; i < LENGTH(raw); i++)
      CHECK(missing[count][i] == 'x' ? isnan(floats[i]) && isnan(decode(&encoding, raw[i]))
                                     : floats[i] == raw[i] && decode(&encoding, raw[i]) == raw[i],
            "%d attributes, value %d", count, i);
  }
}

static void only_plain_floats_are_their_own_raw(struct context *ctx) {
  const struct attribute attributes[] = {NUMBER("_FillValue", NC_FLOAT, -999), NUMBER("missing_value", NC_DOUBLE, 0.1),
                                         NUMBER("scale_factor", NC_FLOAT, 2)};
  struct encoding encoding;
  REQUIRE(ctx, encoding_of(ctx, NC_FLOAT, 2, attributes, &encoding));
  CHECK(are_floats_their_own_raw(&encoding, 3, (float[]){-1000, 0, 3}), "plain values");
  const float others[] = {-999, 0.1f, NAN};
  for (int o = 0; o < LENGTH(others); o++)
    CHECK(!are_floats_their_own_raw(&encoding, 3, (float[]){1, 2, others[o]}), "%g", others[o]);

  REQUIRE(ctx, encoding_of(ctx, NC_FLOAT, 3, attributes, &encoding));
  CHECK(!are_floats_their_own_raw(&encoding, 1, (float[]){1}), "packed values");
}

static void packed_values_avoid_the_fill_value_and_keep_their_bounds(struct context *ctx) {
  const struct attribute attributes[] = {NUMBER("_FillValue", NC_SHORT, 4), NUMBER("scale_factor", NC_DOUBLE, 0.5),
                                         NUMBER("add_offset", NC_DOUBLE, 10)};
  struct encoding encoding;
  REQUIRE(ctx, encoding_of(ctx, NC_SHORT, LENGTH(attributes), attributes, &encoding));
  CHECK(decode(&encoding, 3) == 11.5 && isnan(decode(&encoding, 4)), "decoding");
  CHECK(encode(&encoding, 11.9) == 3 && encode(&encoding, 12.1) == 5, "the fill value is passed over");
  CHECK(encode(&encoding, 10.2) == 0 && encode_within(&encoding, 10.2, 10.1, 20) == 1, "a lower bound");

  CHECK(!can_encode(&encoding, 1e5), "beyond the range");
  widen_packing(&encoding, 0, 1e5, false);
  CHECK(can_encode(&encoding, 1e5) && can_encode(&encoding, -16000), "the wider range holds the old one");
}

/* ---- Dividing an array ---- */

static void slabs_cover_a_range_of_cells_once(struct context *ctx) {
  enum { LEVELS = 5, ROWS = 300, COLUMNS = 200, BEGIN = 1234, END = 55555 };
  const struct array array = {.rank = 3, .lengths = {LEVELS, ROWS, COLUMNS}};
  const struct layout layout = {.place = {-1, 0, 1, 2}};
  const size_t *chunkings[] = {NULL, (size_t[]){5, 70, 90}};
  for (int c = 0; c < LENGTH(chunkings); c++) {
    const struct slabs slabs = plan_slabs(&array, &layout, chunkings[c]);
    char *visits = allocate(ctx, LEVELS * ROWS * COLUMNS, 1);
    struct slab slab;
    for (int64_t s = 0; get_slab(&slabs, BEGIN, END, s, &slab); s++)
      for (struct run run = {0}; next_run(&slab, COLUMNS, BEGIN, END, &run);) {
        int64_t first = run.level * ROWS * COLUMNS + run.cell;
        CHECK(index_in_whole(&array, slab.file_start, slab.file_count, run.offset) == first, "slab %d", (int)s);
        for (int64_t i = 0; i < run.length; i++) visits[first + i]++;
      }

    int wrong = 0;
    for (int i = 0; i < LEVELS * ROWS * COLUMNS; i++)
      wrong += visits[i] != (i % (ROWS * COLUMNS) >= BEGIN && i % (ROWS * COLUMNS) < END);
    CHECK(wrong == 0, "%d values with chunking %d", wrong, c);
  }
}

const struct unit_case unit_cases[] = {UNIT_CASE(slabs_of_every_type_and_format_are_netcdf_s),
                                       UNIT_CASE(the_records_of_a_lone_variable_are_not_padded),
                                       UNIT_CASE(slabs_may_be_larger_than_a_block),
                                       UNIT_CASE(a_slab_must_fit_its_array),
                                       UNIT_CASE(a_grid_in_memory_ends_with_y_and_x),
                                       UNIT_CASE(values_follow_a_header_that_grows),
                                       UNIT_CASE(threads_use_more_files_than_may_be_open),
                                       UNIT_CASE(an_input_that_changes_is_named),
                                       UNIT_CASE(attributes_that_cannot_be_read_fail_the_next_agreement),
                                       UNIT_CASE(a_classic_file_that_is_cut_short_is_refused),
                                       UNIT_CASE(a_split_file_reads_interiors_then_halos_then_nothing),
                                       UNIT_CASE(writes_and_attributes_reach_every_part),
                                       UNIT_CASE(parts_are_numbered_by_the_model_s_digits),
                                       UNIT_CASE(floats_decode_as_doubles_do),
                                       UNIT_CASE(only_plain_floats_are_their_own_raw),
                                       UNIT_CASE(packed_values_avoid_the_fill_value_and_keep_their_bounds),
                                       UNIT_CASE(slabs_cover_a_range_of_cells_once),
                                       {0}};
