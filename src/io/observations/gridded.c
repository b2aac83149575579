/* Observations from gridded products, such as GHRSST's and OSI SAF's: each cell that has a value. */
#include <math.h>
#include <string.h>

#include "io/encoding.h"
#include "io/observations/readers.h"
#include "support/calendar.h"
#include "support/ranks.h"

enum { SLAB_VALUES = 1 << 18, BEST_QUALITY = 5, LEAST_QUALITY = 4 };
enum part { LONGITUDE, LATITUDE, VALUE, ERROR, TIME, DELAY, BIAS, QUALITY, PARTS };

/* Where a file has both, the first counts. */
static const struct product {
  const char *quantity, *standard_names, *names;
} products[] = {{"sea_surface_temperature",
                 "sea_surface_temperature|sea_surface_foundation_temperature|sea_surface_subskin_temperature|"
                 "sea_surface_skin_temperature",
                 "sst|analysed_sst|sea_surface_temperature"},
                {"sea_ice_area_fraction", "sea_ice_area_fraction", "ice_conc|cdr_seaice_conc|sea_ice_fraction"}};

static const char *quantity_of_field(struct context *ctx, const struct array *array) {
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  for (int p = 0; p < LENGTH(products); p++)
    if (standard_name ? is_one_of(standard_name, products[p].standard_names)
                      : is_one_of(array->name, products[p].names))
      return products[p].quantity;
  return standard_name;
}

struct names gridded_fields(struct context *ctx, const kairos_parameters *settings, const struct dataset *dataset) {
  struct names all = array_names(ctx, dataset, ""), named = {0},
               types = setting_list(ctx, settings, "Observation Types");
  for (int64_t n = 0; n < all.count; n++)
    if (find_name(types, all.items[n]) >= 0) add_name(ctx, &named, all.items[n]);
  for (int p = 0; p < LENGTH(products); p++)
    for (int usual = 1; usual >= 0; usual--) /* ice_conc outranks raw_ice_conc_values */
      for (int64_t n = 0; n < all.count && !named.count; n++)
        if (same_text(quantity_of_field(ctx, find_array(dataset, all.items[n])), products[p].quantity) &&
            is_one_of(all.items[n], products[p].names) == usual)
          add_name(ctx, &named, all.items[n]);
  return named;
}

/* An array that lies along some of the field's dimensions, and has the standard name or else the first of the names. */
static const struct array *find_part(struct context *ctx, const struct array *field, const char *standard_name,
                                     const char *names) {
  struct names choices = split(ctx, names, "|"), all = array_names(ctx, field->dataset, "");
  for (int64_t n = 0; n < all.count && standard_name; n++)
    if (same_text(text_attribute(ctx, find_array(field->dataset, all.items[n]), "standard_name"), standard_name))
      add_name(ctx, &choices, all.items[n]);
  for (int64_t c = 0; c < choices.count; c++) {
    const struct array *array = find_array(field->dataset, choices.items[c]);
    bool fits = array && array != field;
    for (int d = 0; fits && d < array->rank; d++) {
      int along = find_dimension(field, array->dimensions[d]);
      fits = along < 0 ? array->lengths[d] == 1
                       : array->lengths[d] == field->lengths[along] && find_dimension(array, array->dimensions[d]) == d;
    }
    if (fits) return array;
  }
  return NULL;
}

static const struct array *find_error(struct context *ctx, const struct array *field) {
  const char *standard_name = text_attribute(ctx, field, "standard_name"), *quantity = quantity_of_field(ctx, field);
  const char *usual =
      same_text(quantity, products[0].quantity)   ? "analysis_error|analysis_uncertainty|sses_standard_deviation|err"
      : same_text(quantity, products[1].quantity) ? "total_uncertainty|total_standard_uncertainty|total_standard_error"
                                                  : "";
  return find_part(ctx, field, standard_name ? format(ctx, "%s standard_error", standard_name) : NULL,
                   format(ctx, "%s_error|%s_stdev|stdev_of_%s|%s", field->name, field->name, field->name, usual));
}

bool is_gridded_product(struct context *ctx, const kairos_parameters *settings, const struct dataset *dataset) {
  struct names fields = gridded_fields(ctx, settings, dataset);
  const struct array *field = fields.count ? find_array(dataset, fields.items[0]) : NULL;
  for (int d = 0; field && d < field->rank - 2; d++)
    if (field->lengths[d] > 1 && !strcasestr(field->dimensions[d], "time")) return false;
  return field && (find_error(ctx, field) || find_attribute(ctx, &dataset->globals, "gds_version_id"));
}

/* Some rows of the field, at one index of each dimension before them. */
struct rows {
  size_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
  int64_t first, rows, columns; /* the first counts through all dimensions but the last */
  double *values[PARTS];
  int64_t strides[PARTS][2];
};

static bool read_part(struct context *ctx, const struct array *field, const struct array *array, struct rows *rows,
                      enum part part) {
  size_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
  int64_t stride = 1;
  rows->strides[part][0] = rows->strides[part][1] = 0, rows->values[part][0] = NAN;
  for (int d = array ? array->rank - 1 : -1; d >= 0; stride *= (int64_t)count[d--]) {
    int along = find_dimension(field, array->dimensions[d]);
    start[d] = along < 0 ? 0 : rows->start[along], count[d] = along < 0 ? 1 : rows->count[along];
    if (along >= field->rank - 2) rows->strides[part][along == field->rank - 1] = stride;
  }
  return !array || read_values(ctx, array, start, count, rows->values[part]);
}

static bool take_rows(struct context *ctx, const struct array *const *parts, const struct rows *rows, int32_t kind,
                      struct table *table) {
  const char *units = parts[TIME] ? text_attribute(ctx, parts[TIME], "units") : NULL,
             *calendar = parts[TIME] ? text_attribute(ctx, parts[TIME], "calendar") : NULL;
  double least = fmin(LEAST_QUALITY, BEST_QUALITY - setting_number(table->settings, "Observations/Max QC", 0));
  double stored = NAN, time = NAN, at[PARTS];
  for (int64_t j = 0; j < rows->rows; j++)
    for (int64_t i = 0; i < rows->columns; i++) {
      for (int p = 0; p < PARTS; p++) at[p] = rows->values[p][j * rows->strides[p][0] + i * rows->strides[p][1]];
      if (isnan(at[VALUE])) continue;
      if (parts[TIME] && at[TIME] != stored) time = decode_time(stored = at[TIME], units, calendar);
      struct observation observation = blank_observation((rows->first + j) * rows->columns + i, kind);
      observation.numbers[OBS_X] = at[LONGITUDE], observation.numbers[OBS_Y] = at[LATITUDE];
      observation.numbers[OBS_VALUE] = at[VALUE] - (isnan(at[BIAS]) ? 0 : at[BIAS]);
      observation.numbers[OBS_ERROR] = at[ERROR];
      observation.numbers[OBS_TIME] = time + (isnan(at[DELAY]) ? 0 : at[DELAY]);
      if (parts[QUALITY] && !(at[QUALITY] >= least)) observation.flag = FLAG_QC;
      if (!add_observation(ctx, table, &observation, NULL)) return false;
    }
  return true;
}

static bool read_share(struct context *ctx, const struct array *const *parts, int32_t kind, struct table *table) {
  const struct array *field = parts[VALUE];
  int last = field->rank - 1;
  int64_t height = (int64_t)field->lengths[last - 1], all = 1;
  struct rows rows = {.columns = (int64_t)field->lengths[last]};
  for (int d = 0; d < last; d++) all *= (int64_t)field->lengths[d];
  struct range share = share_of(ctx, rows.columns ? all : 0);
  int64_t most = smaller(height, SLAB_VALUES / larger(1, rows.columns) + 1);
  for (int p = 0; p < PARTS; p++) rows.values[p] = allocate(ctx, most * rows.columns + 1, sizeof(double));
  bool ok = true;
  for (rows.first = share.begin; ok && rows.first < share.end; rows.first += rows.rows) {
    rows.rows = smaller(smaller(most, share.end - rows.first), height - rows.first % height);
    for (int64_t d = last - 1, rest = rows.first; d >= 0; rest /= (int64_t)field->lengths[d--])
      rows.start[d] = rest % field->lengths[d], rows.count[d] = 1;
    rows.count[last - 1] = rows.rows, rows.count[last] = rows.columns;
    for (enum part p = 0; ok && p < PARTS; p++) ok = read_part(ctx, field, parts[p], &rows, p);
    ok = ok && take_rows(ctx, parts, &rows, kind, table);
  }
  for (int p = 0; p < PARTS; p++) release(rows.values[p]);
  return ok;
}

static bool read_field(struct context *ctx, const struct array *field, struct table *table) {
  const char *quantity = quantity_of_field(ctx, field);
  bool ghrsst = same_text(quantity, products[0].quantity);
  const struct array *parts[PARTS] = {[LONGITUDE] = find_part(ctx, field, "longitude", "lon|longitude"),
                                      [LATITUDE] = find_part(ctx, field, "latitude", "lat|latitude"),
                                      [VALUE] = field,
                                      [ERROR] = find_error(ctx, field),
                                      [TIME] = find_part(ctx, field, "time", "time"),
                                      [DELAY] = ghrsst ? find_part(ctx, field, NULL, "sst_dtime") : NULL,
                                      [BIAS] = ghrsst ? find_part(ctx, field, NULL, "sses_bias") : NULL,
                                      [QUALITY] = ghrsst ? find_part(ctx, field, NULL, "quality_level") : NULL};
  double cells = 1;
  for (int d = 0; d < field->rank; d++) {
    cells *= fmax(1, (double)field->lengths[d]);
    if (d < field->rank - 2 && field->lengths[d] > 1 &&
        !(parts[TIME] && find_dimension(parts[TIME], field->dimensions[d]) >= 0))
      return fail(ctx, "%s%s has the dimension %s, but only products at the surface are read", field->name,
                  shape_text(ctx, field), field->dimensions[d]);
  }
  if (field->rank < 2 || !parts[LONGITUDE] || !parts[LATITUDE])
    return fail(ctx, "%s%s needs two horizontal dimensions, with a longitude and a latitude", field->name,
                shape_text(ctx, field));
  if (cells > MAX_OBSERVATIONS) return fail(ctx, "%s is beyond the limit of %d cells", field->name, MAX_OBSERVATIONS);
  struct source *source = table->sources[table->source_count - 1];
  struct kind kind = {.type = field->name, .standard_name = quantity, .at_surface = true};
  source->name = field->name;
  source->has_times = parts[TIME] != NULL;
  source->has_pixels = true;
  kind.units[OBS_VALUE] = text_attribute(ctx, field, "units");
  if (parts[ERROR]) kind.units[OBS_ERROR] = text_attribute(ctx, parts[ERROR], "units");
  int32_t index;
  return find_kind(ctx, table, &kind, &index) && read_share(ctx, parts, index, table);
}

bool read_gridded(struct context *ctx, const struct dataset *dataset, struct table *table) {
  struct names fields = gridded_fields(ctx, table->settings, dataset);
  for (int64_t f = 0; f < fields.count; f++) {
    begin_source(ctx, table, GRIDDED, "cell");
    if (!end_source(ctx, table,
                    read_field(ctx, find_array(dataset, fields.items[f]), table) ||
                        fail(ctx, "%s: %s", dataset->path, ctx->message)))
      return false;
  }
  return true;
}
