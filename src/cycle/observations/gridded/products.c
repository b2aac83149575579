/* Knows the usual products by their standard names, or else by the usual names of their variables. */
#include "observations/gridded/products.h"

#include <string.h>

/* ---- The observed field ---- */

/* Where a file has several, the first counts; and so does the first of a product's usual names. */
enum { SST, ICE, TOPOGRAPHY, ANOMALY, PRODUCTS };
static const struct known_product {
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

/* PRODUCTS if it is none of them. */
static int product_of(struct context *ctx, const struct array *array) {
  /* GHRSST calls a temperature at a stated depth, such as 20 cm, sea_water_temperature. */
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  bool has_name_of_sst = is_one_of(array->name, products[SST].names);
  if (same_text(standard_name, "sea_water_temperature") && (has_name_of_sst || is_ghrsst(ctx, array->dataset)))
    return SST;
  if (has_name_of_sst && is_ghrsst(ctx, array->dataset)) return SST;
  if (is_one_of(array->name, MEAN_TOPOGRAPHY_NAMES)) return PRODUCTS;

  for (int p = 0; p < PRODUCTS; p++) {
    const struct known_product *product = &products[p];
    if (standard_name ? is_one_of(standard_name, product->standard_names) : is_one_of(array->name, product->names))
      return p;
  }
  return PRODUCTS;
}

/* NULL if there is none. The usual names come first, since ice_conc outranks raw_ice_conc_values. */
static const struct array *find_product(struct context *ctx, const struct dataset *dataset, struct names all,
                                        int product) {
  struct names choices = split(ctx, products[product].names, "|");
  for (int64_t n = 0; n < all.count; n++) add_name(ctx, &choices, all.items[n]);

  for (int64_t c = 0; c < choices.count; c++) {
    const struct array *array = find_array(dataset, choices.items[c]);
    if (array && product_of(ctx, array) == product) return array;
  }
  return NULL;
}

struct names gridded_fields(struct context *ctx, const struct config *config, const struct dataset *dataset) {
  struct names all = array_names(ctx, dataset, "");
  struct names fields = {0};
  for (int64_t n = 0; n < all.count; n++)
    if (find_name(config->type_names.names, all.items[n]) >= 0) add_name(ctx, &fields, all.items[n]);

  for (int p = 0; p < PRODUCTS && !fields.count; p++) {
    const struct array *array = find_product(ctx, dataset, all, p);
    if (array) add_name(ctx, &fields, array->name);
  }
  return fields;
}

/* ---- The arrays beside it ---- */

/* Whether each of an array's dimensions is one of the field's, and comes only once; or has the length 1. */
static bool lies_along(const struct array *array, const struct array *field) {
  for (int d = 0; d < array->rank; d++) {
    int along = find_dimension(field, array->dimensions[d]);
    if (along < 0 && array->lengths[d] == 1) continue;
    if (along < 0 || array->lengths[d] != field->lengths[along]) return false;
    if (find_dimension(array, array->dimensions[d]) != d) return false;
  }
  return true;
}

/* An array along the field's dimensions that has one of the names, or else the standard name, which may be NULL. */
static const struct array *find_part(struct context *ctx, const struct array *field, const char *standard_name,
                                     const char *names) {
  struct names choices = split(ctx, names, "|");
  struct names all = array_names(ctx, field->dataset, "");
  for (int64_t n = 0; n < all.count && standard_name; n++)
    if (same_text(text_attribute(ctx, find_array(field->dataset, all.items[n]), "standard_name"), standard_name))
      add_name(ctx, &choices, all.items[n]);

  for (int64_t c = 0; c < choices.count; c++) {
    const struct array *array = find_array(field->dataset, choices.items[c]);
    if (array && array != field && lies_along(array, field)) return array;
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

struct product_field describe_product_field(struct context *ctx, const struct array *field) {
  struct product_field described = {0};
  const struct array **parts = described.parts;
  parts[PART_VALUE] = field;
  parts[PART_LONGITUDE] = find_part(ctx, field, "longitude", "lon|longitude");
  parts[PART_LATITUDE] = find_part(ctx, field, "latitude", "lat|latitude");
  parts[PART_ERROR] = find_error(ctx, field);
  parts[PART_TIME] = find_part(ctx, field, "time", "time");

  int product = product_of(ctx, field);
  if (product == SST) {
    parts[PART_DELAY] = find_part(ctx, field, NULL, "sst_dtime");
    parts[PART_BIAS] = find_part(ctx, field, NULL, "sses_bias");
    parts[PART_QUALITY] = find_part(ctx, field, NULL, "quality_level");
  }
  if (product == ANOMALY) parts[PART_MEAN_TOPOGRAPHY] = find_part(ctx, field, NULL, MEAN_TOPOGRAPHY_NAMES);
  if (parts[PART_MEAN_TOPOGRAPHY]) product = TOPOGRAPHY;

  described.is_altimetry = product == TOPOGRAPHY || product == ANOMALY;
  described.standard_name =
      product < PRODUCTS ? products[product].quantity : text_attribute(ctx, field, "standard_name");
  return described;
}

/* ---- Telling a product from a model's file ---- */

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

/* Whether it has several of anything but rows, columns and times. */
static bool has_levels(const struct array *field) {
  for (int d = 0; d < field->rank - 2; d++)
    if (field->lengths[d] > 1 && !strcasestr(field->dimensions[d], "time")) return true;
  return false;
}

static const char *sign_beside(struct context *ctx, const struct array *field) {
  if (is_ghrsst(ctx, field->dataset)) return "it follows GHRSST's specification";
  const struct array *error = find_error(ctx, field);
  return error ? format(ctx, "its error is in %s", error->name) : sign_of_measurements(ctx, field->dataset);
}

const char *sign_of_product(struct context *ctx, const struct config *config, const struct dataset *dataset) {
  struct names fields = gridded_fields(ctx, config, dataset);
  if (!fields.count) return NULL;
  const struct array *field = find_array(dataset, fields.items[0]);
  if (has_levels(field)) return NULL;

  const char *sign = sign_beside(ctx, field);
  return sign ? format(ctx, "it has %s, and %s", field->name, sign) : NULL;
}
