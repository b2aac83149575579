/* Observations from satellites' products on a grid, in a swath or along a track, such as GHRSST's, OSI SAF's and the
 * altimeters': each cell that has a value. */
#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "observations/readers.h"
#include "support/calendar.h"
#include "support/ranks.h"

enum { SLAB_VALUES = 1 << 18, BEST_QUALITY = 5, LEAST_QUALITY = 4 };
enum part { LONGITUDE, LATITUDE, VALUE, ERROR, TIME, DELAY, BIAS, QUALITY, MEAN_TOPOGRAPHY, PARTS };

/* In metres: the noise of an altimeter's one-second mean, for files that state no error. */
#define ALTIMETER_NOISE 0.03

/* Where a file has several, the first counts; and so does the first of a product's usual names. */
enum { SST, ICE, TOPOGRAPHY, ANOMALY, PRODUCTS };
static const struct product {
  const char *quantity, *standard_names, *names, *error_names;
} products[PRODUCTS] = {
    [SST] = {"sea_surface_temperature",
             "sea_surface_temperature|sea_surface_foundation_temperature|sea_surface_subskin_temperature|"
             "sea_surface_skin_temperature",
             "analysed_sst|sea_surface_temperature|sst",
             "analysis_error|analysis_uncertainty|analysed_sst_uncertainty|sses_standard_deviation|err"},
    [ICE] = {"sea_ice_area_fraction", "sea_ice_area_fraction", "ice_conc|cdr_seaice_conc|sea_ice_fraction",
             "total_uncertainty|total_standard_uncertainty|total_standard_error"},
    [TOPOGRAPHY] = {"sea_surface_height_above_geoid",
                    "sea_surface_height_above_geoid|absolute_dynamic_topography_xgm2016|"
                    "absolute_dynamic_topography_egm2008",
                    "adt|adt_xgm2016|adt_egm2008", "err_sla|err"},
    [ANOMALY] = {"sea_surface_height_above_mean_sea_level",
                 "sea_surface_height_above_mean_sea_level|sea_surface_height_above_sea_level",
                 "sla_filtered|sla|sla_unfiltered|ssha", "err_sla|err"}};

/* The mean to which an anomaly is added. Some files give it the standard name of the absolute topography. */
#define MEAN_TOPOGRAPHY_NAMES "mdt|mean_topography|mean_dynamic_topography"

static bool is_ghrsst(struct context *ctx, const struct dataset *dataset) {
  return find_attribute(ctx, &dataset->globals, "gds_version_id") != NULL;
}

/* PRODUCTS if it is none of them. GHRSST calls a temperature at a stated depth, such as 20 cm, sea_water_temperature.
 */
static int product_of(struct context *ctx, const struct array *array) {
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  bool has_name_of_sst = is_one_of(array->name, products[SST].names);
  if (same_text(standard_name, "sea_water_temperature") && (has_name_of_sst || is_ghrsst(ctx, array->dataset)))
    return SST;
  if (has_name_of_sst && is_ghrsst(ctx, array->dataset)) return SST;
  if (is_one_of(array->name, MEAN_TOPOGRAPHY_NAMES)) return PRODUCTS;

  int p = 0;
  while (p < PRODUCTS && !(standard_name ? is_one_of(standard_name, products[p].standard_names)
                                         : is_one_of(array->name, products[p].names)))
    p++;
  return p;
}

struct names gridded_fields(struct context *ctx, const struct config *config, const struct dataset *dataset) {
  struct names all = array_names(ctx, dataset, "");
  struct names types = config->type_names.names;
  struct names named = {0};
  for (int64_t n = 0; n < all.count; n++)
    if (find_name(types, all.items[n]) >= 0) add_name(ctx, &named, all.items[n]);

  for (int p = 0; p < PRODUCTS && !named.count; p++) {
    /* The usual names come first, since ice_conc outranks raw_ice_conc_values. */
    struct names choices = split(ctx, products[p].names, "|");
    for (int64_t n = 0; n < all.count; n++) add_name(ctx, &choices, all.items[n]);
    for (int64_t c = 0; c < choices.count && !named.count; c++) {
      const struct array *array = find_array(dataset, choices.items[c]);
      if (array && product_of(ctx, array) == p) add_name(ctx, &named, array->name);
    }
  }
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
  const char *standard_name = text_attribute(ctx, field, "standard_name");
  int product = product_of(ctx, field);
  const char *usual = product < PRODUCTS ? products[product].error_names : "";
  return find_part(ctx, field, standard_name ? format(ctx, "%s standard_error", standard_name) : NULL,
                   format(ctx, "%s_error|%s_stdev|stdev_of_%s|%s", field->name, field->name, field->name, usual));
}

/* Level 4 is left out, since some models' output calls itself so. */
const char *sign_of_measurements(struct context *ctx, const struct dataset *dataset) {
  const char *level = text_attribute(ctx, &dataset->globals, "processing_level");
  const char *digit = level ? strpbrk(level, "0123456789") : NULL;
  if (digit && *digit >= '1' && *digit <= '3') return format(ctx, "its processing_level is '%s'", level);

  static const char *const attributes[] = {"featureType", "cdm_data_type"};
  for (int a = 0; a < LENGTH(attributes); a++) {
    const char *shape = text_attribute(ctx, &dataset->globals, attributes[a]);
    if (is_one_of(shape, "swath|trajectory|profile|trajectoryProfile"))
      return format(ctx, "its %s is '%s'", attributes[a], shape);
  }
  return NULL;
}

const char *sign_of_product(struct context *ctx, const struct config *config, const struct dataset *dataset) {
  struct names fields = gridded_fields(ctx, config, dataset);
  if (!fields.count) return NULL;
  const struct array *field = find_array(dataset, fields.items[0]);
  for (int d = 0; d < field->rank - 2; d++)
    if (field->lengths[d] > 1 && !strcasestr(field->dimensions[d], "time")) return NULL;

  const struct array *error = find_error(ctx, field);
  const char *sign = is_ghrsst(ctx, dataset) ? "it follows GHRSST's specification"
                     : error                 ? format(ctx, "its error is in %s", error->name)
                                             : sign_of_measurements(ctx, dataset);
  return sign ? format(ctx, "it has %s, and %s", field->name, sign) : NULL;
}

/* A track is read as rows of one column. */
static int row_dimension(const struct array *field) { return field->rank > 1 ? field->rank - 2 : 0; }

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
    if (along >= row_dimension(field)) rows->strides[part][along > row_dimension(field)] = stride;
  }
  return !array || read_values(ctx, array, start, count, rows->values[part]);
}

static bool take_rows(struct context *ctx, const struct array *const *parts, const struct rows *rows, int32_t kind,
                      struct table *table) {
  const char *units = parts[TIME] ? text_attribute(ctx, parts[TIME], "units") : NULL,
             *calendar = parts[TIME] ? text_attribute(ctx, parts[TIME], "calendar") : NULL;
  double least = fmin(LEAST_QUALITY, BEST_QUALITY - max_qc_of(table, 0));
  bool is_altimetry = table->kinds[kind].source->has_sensor_errors;
  double stored = NAN, time = NAN, at[PARTS];
  for (int64_t j = 0; j < rows->rows; j++)
    for (int64_t i = 0; i < rows->columns; i++) {
      for (int p = 0; p < PARTS; p++) at[p] = rows->values[p][j * rows->strides[p][0] + i * rows->strides[p][1]];
      if (isnan(at[VALUE])) continue;
      if (parts[TIME] && at[TIME] != stored) time = decode_time(stored = at[TIME], units, calendar);
      struct observation observation = blank_observation((rows->first + j) * rows->columns + i, kind);
      observation.numbers[OBS_X] = at[LONGITUDE], observation.numbers[OBS_Y] = at[LATITUDE];
      observation.numbers[OBS_VALUE] = at[VALUE] - (isnan(at[BIAS]) ? 0 : at[BIAS]);
      if (parts[MEAN_TOPOGRAPHY]) observation.numbers[OBS_VALUE] += at[MEAN_TOPOGRAPHY];
      observation.numbers[OBS_ERROR] = parts[ERROR] || !is_altimetry ? at[ERROR] : ALTIMETER_NOISE;
      observation.numbers[OBS_TIME] = time + (isnan(at[DELAY]) ? 0 : at[DELAY]);
      if (parts[QUALITY] && !(at[QUALITY] >= least)) observation.flag = FLAG_QC;
      if (!add_observation(ctx, table, &observation, NULL)) return false;
    }
  return true;
}

static bool read_share(struct context *ctx, const struct array *const *parts, int32_t kind, struct table *table) {
  const struct array *field = parts[VALUE];
  int along = row_dimension(field);
  int64_t height = (int64_t)field->lengths[along];
  int64_t all = 1;
  struct rows rows = {.columns = field->rank > 1 ? (int64_t)field->lengths[along + 1] : 1};
  for (int d = 0; d <= along; d++) all *= (int64_t)field->lengths[d];
  struct range share = share_of(ctx, rows.columns ? all : 0);
  int64_t most = smaller(height, SLAB_VALUES / larger(1, rows.columns) + 1);
  for (int p = 0; p < PARTS; p++) rows.values[p] = allocate(ctx, most * rows.columns + 1, sizeof(double));

  bool ok = true;
  for (rows.first = share.begin; ok && rows.first < share.end; rows.first += rows.rows) {
    rows.rows = smaller(most, smaller(share.end - rows.first, height - rows.first % height));
    int64_t rest = rows.first;
    for (int d = along; d >= 0; d--) {
      rows.start[d] = rest % (int64_t)field->lengths[d];
      rows.count[d] = 1;
      rest /= (int64_t)field->lengths[d];
    }
    rows.count[along] = rows.rows;
    rows.count[along + 1] = rows.columns;
    for (enum part p = 0; ok && p < PARTS; p++) ok = read_part(ctx, field, parts[p], &rows, p);
    ok = ok && take_rows(ctx, parts, &rows, kind, table);
  }
  for (int p = 0; p < PARTS; p++) release(rows.values[p]);
  return ok;
}

static bool check_shape(struct context *ctx, const struct array *const *parts) {
  const struct array *field = parts[VALUE];
  if (field->rank == 0 || !parts[LONGITUDE] || !parts[LATITUDE])
    return fail(ctx, "%s%s needs a longitude and a latitude along its dimensions", field->name, shape_text(ctx, field));

  double cells = 1;
  for (int d = 0; d < field->rank; d++) {
    const char *name = field->dimensions[d];
    bool has_places = find_dimension(parts[LONGITUDE], name) >= 0 || find_dimension(parts[LATITUDE], name) >= 0;
    bool has_times = parts[TIME] && find_dimension(parts[TIME], name) >= 0;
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

static bool read_field(struct context *ctx, const struct array *field, struct table *table) {
  int product = product_of(ctx, field);
  const struct array *parts[PARTS] = {[LONGITUDE] = find_part(ctx, field, "longitude", "lon|longitude"),
                                      [LATITUDE] = find_part(ctx, field, "latitude", "lat|latitude"),
                                      [VALUE] = field,
                                      [ERROR] = find_error(ctx, field),
                                      [TIME] = find_part(ctx, field, "time", "time")};
  if (product == SST) {
    parts[DELAY] = find_part(ctx, field, NULL, "sst_dtime");
    parts[BIAS] = find_part(ctx, field, NULL, "sses_bias");
    parts[QUALITY] = find_part(ctx, field, NULL, "quality_level");
  }
  if (product == ANOMALY) parts[MEAN_TOPOGRAPHY] = find_part(ctx, field, NULL, MEAN_TOPOGRAPHY_NAMES);
  if (parts[MEAN_TOPOGRAPHY]) {
    if (!check_metres(ctx, field) || !check_metres(ctx, parts[MEAN_TOPOGRAPHY])) return false;
    product = TOPOGRAPHY;
  }
  if (!check_shape(ctx, parts)) return false;

  struct source *source = table->sources[table->source_count - 1];
  source->name = field->name;
  source->has_times = parts[TIME] != NULL;
  source->has_pixels = true;
  source->has_sensor_errors = product == TOPOGRAPHY || product == ANOMALY;

  struct kind kind = {.type = field->name, .at_surface = true};
  kind.standard_name = product < PRODUCTS ? products[product].quantity : text_attribute(ctx, field, "standard_name");
  kind.units[OBS_VALUE] = text_attribute(ctx, field, "units");
  if (source->has_sensor_errors) kind.units[OBS_ERROR] = "m";
  if (parts[ERROR]) kind.units[OBS_ERROR] = text_attribute(ctx, parts[ERROR], "units");
  int32_t index;
  return find_kind(ctx, table, &kind, &index) && read_share(ctx, parts, index, table);
}

bool read_gridded(struct context *ctx, const struct dataset *dataset, struct table *table) {
  struct names fields = gridded_fields(ctx, table->config, dataset);
  for (int64_t f = 0; f < fields.count; f++) {
    begin_source(ctx, table, GRIDDED, "cell");
    if (!end_source(ctx, table,
                    read_field(ctx, find_array(dataset, fields.items[f]), table) ||
                        fail(ctx, "%s: %s", dataset->path, ctx->message)))
      return false;
  }
  return true;
}
