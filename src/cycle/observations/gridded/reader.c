/* Makes an observation of each cell of a product that has a value. The ranks share the rows, and read them in slabs. */
#include "observations/gridded/reader.h"

#include <math.h>

#include "dataset/encoding.h"
#include "observations/gridded/products.h"
#include "observations/sources.h"
#include "support/calendar.h"

enum { SLAB_VALUES = 1 << 18 };
/* GHRSST's levels of quality: the best, and the least that it calls acceptable. */
enum { BEST_QUALITY = 5, LEAST_QUALITY = 4 };

/* In metres: the noise of an altimeter's one-second mean, for files that state no error. */
#define ALTIMETER_NOISE 0.03

/* One part's values in a slab. A stride is 0 where the part lacks that dimension. */
struct part_values {
  double *values;
  int64_t row_stride, column_stride;
};

/* Some rows of the field, at one index of each dimension before them. */
struct slab_of_rows {
  int64_t first; /* counts the rows through all dimensions but the last */
  int64_t rows, columns;
  size_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
  struct part_values parts[PRODUCT_PARTS];
};

/* ---- Reading slabs ---- */

/* A track is read as rows of one column. */
static int row_dimension(const struct array *field) { return field->rank > 1 ? field->rank - 2 : 0; }

/* Sets the slab's start and count from its rows. */
static void place_slab(const struct array *field, struct slab_of_rows *slab) {
  int along = row_dimension(field);
  int64_t rest = slab->first;
  for (int d = along; d >= 0; d--) {
    slab->start[d] = rest % (int64_t)field->lengths[d];
    slab->count[d] = 1;
    rest /= (int64_t)field->lengths[d];
  }
  slab->count[along] = slab->rows;
  slab->count[along + 1] = slab->columns;
}

/* A part that is absent is NaN everywhere. */
static bool read_part(struct context *ctx, const struct array *field, const struct array *array,
                      const struct slab_of_rows *slab, struct part_values *part) {
  part->row_stride = 0;
  part->column_stride = 0;
  part->values[0] = NAN;
  if (!array) return true;

  size_t start[MAX_DIMENSIONS];
  size_t count[MAX_DIMENSIONS];
  int64_t stride = 1;
  for (int d = array->rank - 1; d >= 0; d--) {
    int along = find_dimension(field, array->dimensions[d]);
    start[d] = along < 0 ? 0 : slab->start[along];
    count[d] = along < 0 ? 1 : slab->count[along];
    if (along == row_dimension(field)) part->row_stride = stride;
    if (along > row_dimension(field)) part->column_stride = stride;
    stride *= (int64_t)count[d];
  }
  return read_values(ctx, array, start, count, part->values);
}

/* ---- Their observations ---- */

static double or_zero(double number) { return isnan(number) ? 0 : number; }

/* `cell` has each part's value. */
static void set_numbers(const struct product_field *field, const double *cell, double time, double *numbers) {
  numbers[OBS_X] = cell[PART_LONGITUDE];
  numbers[OBS_Y] = cell[PART_LATITUDE];
  numbers[OBS_VALUE] = cell[PART_VALUE] - or_zero(cell[PART_BIAS]);
  if (field->parts[PART_MEAN_TOPOGRAPHY]) numbers[OBS_VALUE] += cell[PART_MEAN_TOPOGRAPHY];
  numbers[OBS_ERROR] = field->is_altimetry && !field->parts[PART_ERROR] ? ALTIMETER_NOISE : cell[PART_ERROR];
  numbers[OBS_TIME] = time + or_zero(cell[PART_DELAY]);
}

static bool take_slab(struct context *ctx, const struct product_field *field, const struct slab_of_rows *slab,
                      int32_t kind, struct table *table) {
  const struct array *times = field->parts[PART_TIME];
  const char *units = times ? text_attribute(ctx, times, "units") : NULL;
  const char *calendar = times ? text_attribute(ctx, times, "calendar") : NULL;
  double least_quality = fmin(LEAST_QUALITY, BEST_QUALITY - max_qc_of(table, 0));

  /* Most cells have the time of the one before, which is decoded only once. */
  double stored_time = NAN;
  double time = NAN;
  for (int64_t row = 0; row < slab->rows; row++) {
    for (int64_t column = 0; column < slab->columns; column++) {
      double cell[PRODUCT_PARTS];
      for (int p = 0; p < PRODUCT_PARTS; p++)
        cell[p] = slab->parts[p].values[row * slab->parts[p].row_stride + column * slab->parts[p].column_stride];
      if (isnan(cell[PART_VALUE])) continue;

      if (times && cell[PART_TIME] != stored_time) {
        stored_time = cell[PART_TIME];
        time = decode_time(stored_time, units, calendar);
      }
      struct observation observation = blank_observation((slab->first + row) * slab->columns + column, kind);
      set_numbers(field, cell, time, observation.numbers);
      if (field->parts[PART_QUALITY] && !(cell[PART_QUALITY] >= least_quality)) observation.flag = FLAG_QC;
      if (!add_observation(ctx, table, &observation, NULL)) return false;
    }
  }
  return true;
}

static bool read_share(struct context *ctx, const struct product_field *field, int32_t kind, struct table *table) {
  const struct array *values = field->parts[PART_VALUE];
  int along = row_dimension(values);
  int64_t height = (int64_t)values->lengths[along];
  int64_t all_rows = 1;
  for (int d = 0; d <= along; d++) all_rows *= (int64_t)values->lengths[d];

  struct slab_of_rows slab = {.columns = values->rank > 1 ? (int64_t)values->lengths[along + 1] : 1};
  int64_t most_rows = smaller(height, SLAB_VALUES / larger(1, slab.columns) + 1);
  for (int p = 0; p < PRODUCT_PARTS; p++)
    slab.parts[p].values = allocate(ctx, most_rows * slab.columns + 1, sizeof(double));

  struct range share = share_of(ctx, slab.columns ? all_rows : 0);
  bool ok = true;
  for (slab.first = share.begin; ok && slab.first < share.end; slab.first += slab.rows) {
    slab.rows = smaller(most_rows, smaller(share.end - slab.first, height - slab.first % height));
    place_slab(values, &slab);
    for (int p = 0; ok && p < PRODUCT_PARTS; p++) ok = read_part(ctx, values, field->parts[p], &slab, &slab.parts[p]);
    ok = ok && take_slab(ctx, field, &slab, kind, table);
  }

  for (int p = 0; p < PRODUCT_PARTS; p++) release(slab.parts[p].values);
  return ok;
}

/* ---- A field ---- */

static bool check_shape(struct context *ctx, const struct array *const *parts) {
  const struct array *field = parts[PART_VALUE];
  if (field->rank == 0 || !parts[PART_LONGITUDE] || !parts[PART_LATITUDE])
    return fail(ctx, "%s%s needs a longitude and a latitude along its dimensions", field->name, shape_text(ctx, field));

  double cells = 1;
  for (int d = 0; d < field->rank; d++) {
    const char *name = field->dimensions[d];
    bool has_places =
        find_dimension(parts[PART_LONGITUDE], name) >= 0 || find_dimension(parts[PART_LATITUDE], name) >= 0;
    bool has_times = parts[PART_TIME] && find_dimension(parts[PART_TIME], name) >= 0;
    if (field->lengths[d] > 1 && !has_places && !has_times)
      return fail(ctx, "%s%s has the dimension %s, but only products at the surface are read", field->name,
                  shape_text(ctx, field), name);
    cells *= fmax(1, (double)field->lengths[d]);
  }
  return cells <= MAX_OBSERVATIONS || fail(ctx, "%s is beyond the limit of %d cells", field->name, MAX_OBSERVATIONS);
}

static bool check_metres(struct context *ctx, const struct array *array) {
  const char *units = array ? text_attribute(ctx, array, "units") : NULL;
  return !units || is_one_of(units, "m|meter|meters|metre|metres") ||
         fail(ctx, "%s is in '%s', but with a mean topography both must be in metres", array->name, units);
}

static bool read_field(struct context *ctx, const struct array *values, struct source *source, struct table *table) {
  const struct product_field field = describe_product_field(ctx, values);
  const struct array *mean = field.parts[PART_MEAN_TOPOGRAPHY];
  if (mean && (!check_metres(ctx, values) || !check_metres(ctx, mean))) return false;
  if (!check_shape(ctx, field.parts)) return false;

  source->name = values->name;
  source->has_times = field.parts[PART_TIME] != NULL;
  source->has_pixels = true;
  source->has_sensor_errors = field.is_altimetry;

  struct kind kind = {.type = values->name, .standard_name = field.standard_name, .at_surface = true};
  kind.units[OBS_VALUE] = text_attribute(ctx, values, "units");
  if (field.is_altimetry) kind.units[OBS_ERROR] = "m";
  if (field.parts[PART_ERROR]) kind.units[OBS_ERROR] = text_attribute(ctx, field.parts[PART_ERROR], "units");
  int32_t index;
  return find_kind(ctx, table, &kind, &index) && read_share(ctx, &field, index, table);
}

bool read_gridded(struct context *ctx, const struct dataset *dataset, struct table *table) {
  struct names fields = gridded_fields(ctx, table->config, dataset);
  for (int64_t f = 0; f < fields.count; f++) {
    struct source *source = begin_source(ctx, table, GRIDDED, "cell");
    bool ok = read_field(ctx, find_array(dataset, fields.items[f]), source, table) ||
              fail(ctx, "%s: %s", dataset->path, ctx->message);
    if (!end_source(ctx, table, ok)) return false;
  }
  return true;
}
