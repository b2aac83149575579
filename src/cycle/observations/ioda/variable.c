/* Finds a variable's arrays among the groups and names that JEDI and its converters have used, and checks their shapes.
 */
#include "observations/ioda/variable.h"

#include <math.h>
#include <string.h>

#include "observations/sources.h"
#include "support/paths.h"

enum { MAX_CHANNELS = 100000 };
enum { GREATEST_GOOD_MARKER = 3 }; /* of NCEP's quality markers */

/* ---- Names ---- */

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first GROUP/NAME that exists, or NULL. The groups are CHOICES, and so are the names. */
static const struct array *find_first(struct context *ctx, const struct dataset *dataset, const char *const *groups,
                                      const char *const *names) {
  for (const char *const *group = groups; *group; group++) {
    for (const char *const *name = names; *name; name++) {
      const struct array *array = find_array(dataset, format(ctx, "%s/%s", *group, *name));
      if (array) return array;
    }
  }
  return NULL;
}

/* The variable's array in the first of the groups that has one. */
static const struct array *find_own(struct context *ctx, const struct ioda_variable *variable,
                                    const char *const *groups) {
  return find_first(ctx, variable->dataset, groups, CHOICES(variable->name));
}

static const struct array *find_in_metadata(struct context *ctx, const struct ioda_variable *variable,
                                            const char *const *names) {
  return find_first(ctx, variable->dataset, CHOICES("MetaData"), names);
}

struct names ioda_variable_names(struct context *ctx, const struct dataset *dataset) {
  static const char *const groups[] = {"ObsValue", "DerivedObsValue"};
  struct name_index all = {0};
  for (int g = 0; g < LENGTH(groups); g++) {
    struct names names = array_names(ctx, dataset, groups[g]);
    for (int64_t n = 0; n < names.count; n++) enter_name(ctx, &all, last_part(ctx, names.items[n]));
  }
  return all.names;
}

const struct array *find_ioda_values(struct context *ctx, const struct dataset *dataset, const char *name) {
  return find_first(ctx, dataset, CHOICES("DerivedObsValue", "ObsValue"), CHOICES(name));
}

/* Only stations report a pressure that is reduced to sea level. */
static bool has_only_stations(const struct dataset *dataset) {
  return find_array(dataset, "ObsValue/pressureReducedToMeanSeaLevel") ||
         find_array(dataset, "ObsValue/altimeterSetting");
}

/* The converters from BUFR put the pressure and the height of a sonde or an aircraft among the observed values. A
 * station's pressure there is a true observation. */
bool is_ioda_coordinate(const struct dataset *dataset, const char *name) {
  if (same_text(name, "heightOfObservation")) return true;
  bool is_observed = has_only_stations(dataset) || find_array(dataset, "hofx0_1/pressure");
  return same_text(name, "pressure") && !is_observed && !find_array(dataset, "MetaData/pressure");
}

/* ---- The arrays ---- */

static const struct array *find_prediction(struct context *ctx, const struct ioda_variable *variable, int64_t member) {
  return find_own(ctx, variable, CHOICES(format(ctx, "hofx0_%lld", (long long)member + 1)));
}

/* Also makes room for the other arrays. */
static bool find_predictions(struct context *ctx, struct table *table, struct ioda_variable *variable) {
  int64_t members = 0;
  while (members <= MAX_PREDICTIONS && find_prediction(ctx, variable, members)) members++;
  if (!expect_predictions(ctx, table, members)) return false;

  variable->array_count = IODA_PREDICTIONS + members;
  variable->arrays = allocate(ctx, variable->array_count, sizeof(struct array *));
  for (int64_t m = 0; m < members; m++) variable->arrays[IODA_PREDICTIONS + m] = find_prediction(ctx, variable, m);
  return true;
}

static void find_positions(struct context *ctx, struct ioda_variable *variable) {
  const struct dataset *dataset = variable->dataset;
  const struct array **arrays = variable->arrays;
  arrays[OBS_X] = find_array(dataset, "MetaData/longitude");
  arrays[OBS_Y] = find_array(dataset, "MetaData/latitude");
  arrays[OBS_DEPTH] = find_in_metadata(ctx, variable, CHOICES("depth", "depthBelowWaterSurface"));
  arrays[OBS_ELEVATION] = find_in_metadata(ctx, variable, CHOICES("stationElevation", "station_elevation"));

  arrays[OBS_PRESSURE] = find_in_metadata(ctx, variable, CHOICES("pressure", "air_pressure"));
  if (!arrays[OBS_PRESSURE] && is_ioda_coordinate(dataset, "pressure"))
    arrays[OBS_PRESSURE] = find_array(dataset, "ObsValue/pressure");

  arrays[OBS_HEIGHT] =
      find_in_metadata(ctx, variable, CHOICES("height", "altitude", "geopotentialHeight", "heightOfObservation"));
  if (!arrays[OBS_HEIGHT]) arrays[OBS_HEIGHT] = find_array(dataset, "ObsValue/heightOfObservation");
}

/* What can show that a report is from the surface. */
static void find_signs_of_surface(struct context *ctx, struct ioda_variable *variable) {
  const struct dataset *dataset = variable->dataset;
  const struct array **arrays = variable->arrays;
  variable->has_only_stations = has_only_stations(dataset);
  variable->has_only_sondes = find_any_array(dataset, "MetaData/releaseTime") != NULL;

  arrays[IODA_REPORT_TYPE] = find_own(ctx, variable, CHOICES("ObsType"));
  if (!arrays[IODA_REPORT_TYPE]) arrays[IODA_REPORT_TYPE] = find_array(dataset, "MetaData/prepbufrReportType");
  arrays[IODA_STATION_PRESSURE] = find_array(dataset, "ObsValue/stationPressure");
}

static bool is_list_of_texts(const struct array *array) {
  return (array->type == NC_STRING && array->rank == 1) || (array->type == NC_CHAR && array->rank == 2);
}

/* In the three forms that IODA has had, the newest first. */
static void find_times(struct context *ctx, struct ioda_variable *variable) {
  const struct dataset *dataset = variable->dataset;
  const struct array *times = find_array(dataset, "MetaData/dateTime");
  const struct array *dates = find_any_array(dataset, "MetaData/datetime");
  double reference = number_attribute(ctx, &dataset->globals, "date_time", NAN);
  if (times) {
    variable->arrays[OBS_TIME] = times;
    variable->time_units = text_attribute(ctx, times, "units");
  } else if (dates && is_list_of_texts(dates)) {
    variable->dates = dates;
  } else if (!isnan(reference)) {
    variable->arrays[OBS_TIME] = find_array(dataset, "MetaData/time");
    variable->time_units = format(ctx, "hours since %.0f", reference);
  }
}

static void find_qc(struct context *ctx, const struct table *table, struct ioda_variable *variable) {
  /* What JEDI's filters made of an observation outranks what it came with, and passes only as 0. */
  variable->arrays[IODA_QC] = find_own(ctx, variable, CHOICES("EffectiveQC0", "EffectiveQC"));
  if (variable->arrays[IODA_QC]) return;

  /* JEDI's linear observer writes predictions but no such flags. It rejects an observation by removing its error. */
  const struct observations_config *config = &table->config->observations;
  bool has_verdict = variable->array_count > IODA_PREDICTIONS && variable->arrays[OBS_ERROR];
  bool asks_for_flags = !isnan(config->max_qc);
  bool uses_flags = isnan(config->uses_pre_qc) ? asks_for_flags || !has_verdict : config->uses_pre_qc != 0;
  if (!uses_flags) return;

  variable->arrays[IODA_QC] = find_own(ctx, variable, CHOICES("PreQC", "QualityMarker"));
  variable->passes_unmarked = !find_own(ctx, variable, CHOICES("PreQC"));
  variable->max_qc = max_qc_of(table, variable->passes_unmarked ? GREATEST_GOOD_MARKER : 0);
}

/* ---- Their shapes ---- */

/* PrepBUFR keeps each change to a value as an event, the latest first. Only that one is read. */
bool is_by_location(const struct array *array) {
  if (array->rank != 2) return array->rank == 1;
  return array->lengths[1] == 1 || (array->lengths[1] > 1 && strstr(array->dimensions[1], "Event"));
}

static bool measure_values(struct context *ctx, struct ioda_variable *variable) {
  const struct array *values = variable->arrays[OBS_VALUE];
  if (values->rank < 1 || values->rank > 2 || !is_one_of(values->dimensions[0], "Location|nlocs"))
    return fail(ctx, "%s%s must lie along Location, and perhaps Channel", values->name, shape_text(ctx, values));

  size_t channels = is_by_location(values) ? 1 : values->lengths[1];
  if (channels > MAX_CHANNELS || (double)values->lengths[0] * (double)larger(1, (int64_t)channels) > MAX_OBSERVATIONS)
    return fail(ctx, "%s%s is beyond the limits of %d observations and %d channels", values->name,
                shape_text(ctx, values), MAX_OBSERVATIONS, MAX_CHANNELS);
  variable->locations = channels ? (int64_t)values->lengths[0] : 0;
  variable->channels = larger(1, (int64_t)channels);
  return true;
}

/* An array that does not fit is left out if it can be spared, as can the levels of a profile that the value sums. */
static bool fit_array(struct context *ctx, struct ioda_variable *variable, int64_t role) {
  const struct array *values = variable->arrays[OBS_VALUE];
  const struct array *array = variable->arrays[role];
  if (!array || same_shape(array, values)) return true;

  bool may_serve_all_channels = role < IODA_QC && role != OBS_VALUE && role != OBS_ERROR;
  bool has_same_locations = is_by_location(array) && array->lengths[0] == values->lengths[0];
  if (has_same_locations && (may_serve_all_channels || is_by_location(values))) return true;

  if (!may_serve_all_channels || role <= OBS_Y)
    return fail(ctx, "%s%s does not fit %s%s", array->name, shape_text(ctx, array), values->name,
                shape_text(ctx, values));
  variable->arrays[role] = NULL;
  return true;
}

static bool has_channels(const struct ioda_variable *variable) {
  const struct array *values = variable->arrays[OBS_VALUE];
  if (values->rank == 1) return false;
  if (is_one_of(values->dimensions[1], "Channel|nchans")) return true;
  for (int q = OBS_PRESSURE; q <= OBS_DEPTH; q++)
    if (variable->arrays[q] && same_shape(variable->arrays[q], values)) return false;
  return !is_by_location(values);
}

static bool check_shapes(struct context *ctx, struct ioda_variable *variable) {
  if (!measure_values(ctx, variable)) return false;

  variable->by_location = allocate(ctx, variable->array_count, sizeof(bool));
  for (int64_t a = 0; a < variable->array_count; a++) {
    if (!fit_array(ctx, variable, a)) return false;
    variable->by_location[a] = variable->arrays[a] && is_by_location(variable->arrays[a]);
  }
  variable->has_channels = has_channels(variable);
  if (variable->dates && variable->dates->lengths[0] != variable->arrays[OBS_VALUE]->lengths[0]) variable->dates = NULL;
  return true;
}

bool describe_ioda_variable(struct context *ctx, const struct dataset *dataset, const char *name, struct table *table,
                            struct ioda_variable *variable) {
  *variable = (struct ioda_variable){.dataset = dataset, .name = name};
  if (!find_predictions(ctx, table, variable)) return false;

  const struct array **arrays = variable->arrays;
  arrays[OBS_VALUE] = find_ioda_values(ctx, dataset, name);
  arrays[OBS_ERROR] =
      find_own(ctx, variable, CHOICES("EffectiveError0", "EffectiveError", "DerivedObsError", "ObsError"));
  find_positions(ctx, variable);
  find_signs_of_surface(ctx, variable);
  find_times(ctx, variable);
  find_qc(ctx, table, variable);

  if (!arrays[OBS_X] || !arrays[OBS_Y]) return fail(ctx, "there is no MetaData/longitude or no MetaData/latitude");
  return check_shapes(ctx, variable);
}
