/* Observations from JEDI's IODA files: each variable of ObsValue or DerivedObsValue, by location, then by channel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/encoding.h"
#include "observations/readers.h"
#include "support/calendar.h"
#include "support/paths.h"
#include "support/ranks.h"

enum { SLAB_VALUES = 1 << 20, MAX_CHANNELS = 100000 };
/* The arrays of one variable, after its numbers. */
enum { REPORT_TYPE = NUMBERS, STATION_PRESSURE, QC, PREDICTIONS };
enum { GREATEST_GOOD_MARKER = 3 }; /* of NCEP's quality markers */

/* What JEDI writes for a missing real or integer, whatever the _FillValue. */
static bool is_jedi_missing(double value) { return value < -1e38 || value == -2147483643.0 || value < -9.2e18; }

struct reader {
  const struct dataset *dataset;
  struct table *table;
  struct source *source;
  const char *name;
  int64_t locations, channels, array_count;
  const struct array **arrays; /* NULL where absent */
  bool *by_location;           /* for each of those: it has one value for all channels */
  double max_qc;
  bool passes_unmarked; /* a missing quality flag says that nobody has objected */
  bool has_channels;    /* each is a type of its own; otherwise a second dimension counts a profile's levels */
  bool has_only_stations, has_only_sondes;
  double metres[2];          /* see is_at_ground */
  struct kind kind;          /* without channels, each observation's is this, or this at the surface */
  int32_t *kinds;            /* by channel */
  bool *errors_are_set;      /* likewise */
  const struct array *dates; /* as text, where there are no numbers for them */
  const char *time_units;
};

/* The first GROUP/NAME that exists, or NULL; both lists end with NULL. */
static const struct array *find_first(struct context *ctx, const struct reader *reader, const char *const *groups,
                                      const char *const *names) {
  const struct array *array = NULL;
  for (; *groups && !array; groups++)
    for (const char *const *name = names; *name && !array; name++)
      array = find_array(reader->dataset, format(ctx, "%s/%s", *groups, *name));
  return array;
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Only stations report a pressure that is reduced to sea level. */
static bool has_only_stations(const struct dataset *dataset) {
  return find_array(dataset, "ObsValue/pressureReducedToMeanSeaLevel") ||
         find_array(dataset, "ObsValue/altimeterSetting");
}

/* The converters from BUFR put the pressure and the height of a sonde or an aircraft among the observed values. A
 * station's pressure there is a true observation. */
static bool is_coordinate(const struct dataset *dataset, const char *name) {
  if (same_text(name, "heightOfObservation")) return true;
  bool is_observed = has_only_stations(dataset) || find_array(dataset, "hofx0_1/pressure");
  return same_text(name, "pressure") && !is_observed && !find_array(dataset, "MetaData/pressure");
}

static void find_positions(struct context *ctx, struct reader *reader) {
  const char *const *metadata = CHOICES("MetaData");
  const char *const *either = CHOICES("MetaData", "ObsValue");
  const struct array **arrays = reader->arrays;
  reader->has_only_stations = has_only_stations(reader->dataset);
  reader->has_only_sondes = find_any_array(reader->dataset, "MetaData/releaseTime") != NULL;

  arrays[OBS_X] = find_first(ctx, reader, metadata, CHOICES("longitude"));
  arrays[OBS_Y] = find_first(ctx, reader, metadata, CHOICES("latitude"));
  arrays[OBS_PRESSURE] = find_first(ctx, reader, metadata, CHOICES("pressure", "air_pressure"));
  if (!arrays[OBS_PRESSURE] && is_coordinate(reader->dataset, "pressure"))
    arrays[OBS_PRESSURE] = find_array(reader->dataset, "ObsValue/pressure");
  arrays[OBS_HEIGHT] = find_first(ctx, reader, metadata, CHOICES("height", "altitude", "geopotentialHeight"));
  if (!arrays[OBS_HEIGHT]) arrays[OBS_HEIGHT] = find_first(ctx, reader, either, CHOICES("heightOfObservation"));
  arrays[OBS_DEPTH] = find_first(ctx, reader, metadata, CHOICES("depth", "depthBelowWaterSurface"));
  arrays[OBS_ELEVATION] = find_first(ctx, reader, metadata, CHOICES("stationElevation", "station_elevation"));

  arrays[REPORT_TYPE] = find_first(ctx, reader, CHOICES("ObsType"), CHOICES(reader->name));
  if (!arrays[REPORT_TYPE]) arrays[REPORT_TYPE] = find_array(reader->dataset, "MetaData/prepbufrReportType");
  arrays[STATION_PRESSURE] = find_array(reader->dataset, "ObsValue/stationPressure");
}

/* In the three forms that IODA has had, the newest first. */
static void find_times(struct context *ctx, struct reader *reader) {
  const struct array *times = find_array(reader->dataset, "MetaData/dateTime"),
                     *dates = find_any_array(reader->dataset, "MetaData/datetime");
  double reference = number_attribute(ctx, &reader->dataset->globals, "date_time", NAN);
  if (times) {
    reader->time_units = text_attribute(ctx, times, "units");
  } else if (dates && dates->rank == 1 + (dates->type == NC_CHAR) &&
             (dates->type == NC_CHAR || dates->type == NC_STRING)) {
    reader->dates = dates;
  } else if (!isnan(reference)) {
    times = find_array(reader->dataset, "MetaData/time");
    reader->time_units = format(ctx, "hours since %.0f", reference);
  }
  reader->arrays[OBS_TIME] = times;
}

static void find_qc(struct context *ctx, struct reader *reader) {
  const char *const *name = CHOICES(reader->name);
  const struct observations_config *config = &reader->table->config->observations;
  /* What JEDI's filters made of an observation outranks what it came with, and passes only as 0. */
  if ((reader->arrays[QC] = find_first(ctx, reader, CHOICES("EffectiveQC0", "EffectiveQC"), name))) return;

  /* JEDI's linear observer writes predictions but no such flags. It rejects an observation by removing its error. */
  bool has_verdict = reader->array_count > PREDICTIONS && reader->arrays[OBS_ERROR];
  bool asks_for_flags = !isnan(config->max_qc);
  bool uses_flags = isnan(config->uses_pre_qc) ? asks_for_flags || !has_verdict : config->uses_pre_qc != 0;
  if (!uses_flags) return;
  reader->arrays[QC] = find_first(ctx, reader, CHOICES("PreQC", "QualityMarker"), name);
  reader->passes_unmarked = !find_first(ctx, reader, CHOICES("PreQC"), name);
  reader->max_qc = max_qc_of(reader->table, reader->passes_unmarked ? GREATEST_GOOD_MARKER : 0);
}

static bool find_arrays(struct context *ctx, struct reader *reader) {
  const char *const *name = CHOICES(reader->name);
  int64_t members = 0;
  while (members <= MAX_PREDICTIONS &&
         find_first(ctx, reader, CHOICES(format(ctx, "hofx0_%lld", (long long)members + 1)), name))
    members++;
  if (!expect_predictions(ctx, reader->table, members)) return false;
  reader->array_count = PREDICTIONS + members;
  const struct array **arrays = reader->arrays = allocate(ctx, reader->array_count, sizeof(struct array *));
  for (int64_t m = 0; m < members; m++)
    arrays[PREDICTIONS + m] = find_first(ctx, reader, CHOICES(format(ctx, "hofx0_%lld", (long long)m + 1)), name);
  arrays[OBS_VALUE] = find_first(ctx, reader, CHOICES("DerivedObsValue", "ObsValue"), name);
  arrays[OBS_ERROR] =
      find_first(ctx, reader, CHOICES("EffectiveError0", "EffectiveError", "DerivedObsError", "ObsError"), name);
  find_positions(ctx, reader);
  find_times(ctx, reader);
  find_qc(ctx, reader);
  return (arrays[OBS_X] && arrays[OBS_Y]) || fail(ctx, "there is no MetaData/longitude or no MetaData/latitude");
}

/* PrepBUFR keeps each change to a value as an event, the latest first. Only that one is read. */
static bool is_by_location(const struct array *array) {
  if (array->rank != 2) return array->rank == 1;
  return array->lengths[1] == 1 || (array->lengths[1] > 1 && strstr(array->dimensions[1], "Event"));
}

static bool has_channels(const struct reader *reader) {
  const struct array *values = reader->arrays[OBS_VALUE];
  if (values->rank == 1) return false;
  if (is_one_of(values->dimensions[1], "Channel|nchans")) return true;
  for (int q = OBS_PRESSURE; q <= OBS_DEPTH; q++)
    if (reader->arrays[q] && same_shape(reader->arrays[q], values)) return false;
  return !is_by_location(values);
}

static bool check_shapes(struct context *ctx, struct reader *reader) {
  const struct array *values = reader->arrays[OBS_VALUE];
  if (values->rank < 1 || values->rank > 2 || !is_one_of(values->dimensions[0], "Location|nlocs"))
    return fail(ctx, "%s%s must lie along Location, and perhaps Channel", values->name, shape_text(ctx, values));
  size_t channels = is_by_location(values) ? 1 : values->lengths[1];
  if (channels > MAX_CHANNELS || (double)values->lengths[0] * (double)larger(1, (int64_t)channels) > MAX_OBSERVATIONS)
    return fail(ctx, "%s%s is beyond the limits of %d observations and %d channels", values->name,
                shape_text(ctx, values), MAX_OBSERVATIONS, MAX_CHANNELS);
  reader->locations = channels ? (int64_t)values->lengths[0] : 0;
  reader->channels = larger(1, (int64_t)channels);
  for (int64_t a = 0; a < reader->array_count; a++) {
    const struct array *array = reader->arrays[a];
    bool may_serve_all_channels = a < QC && a != OBS_VALUE && a != OBS_ERROR;
    if (!array || same_shape(array, values)) continue;
    if ((may_serve_all_channels || channels == 1) && is_by_location(array) && array->lengths[0] == values->lengths[0])
      continue;
    if (!may_serve_all_channels || a <= OBS_Y)
      return fail(ctx, "%s%s does not fit %s%s", array->name, shape_text(ctx, array), values->name,
                  shape_text(ctx, values));
    reader->arrays[a] = NULL; /* the levels of a profile that the observation sums, say */
  }

  reader->by_location = allocate(ctx, reader->array_count, sizeof(bool));
  for (int64_t a = 0; a < reader->array_count; a++)
    reader->by_location[a] = reader->arrays[a] && is_by_location(reader->arrays[a]);
  reader->has_channels = has_channels(reader);
  for (int v = PRESSURE; v < VERTICALS; v++) reader->source->has_vertical[v] = reader->arrays[OBS_LEVEL + v] != NULL;
  reader->source->has_elevation = reader->arrays[OBS_ELEVATION] != NULL;
  if (reader->dates && reader->dates->lengths[0] != values->lengths[0]) reader->dates = NULL;
  reader->source->has_times = reader->dates || reader->arrays[OBS_TIME];
  reader->source->channels = reader->channels;
  return true;
}

/* Each channel is a type of its own, named as JEDI names it: brightnessTemperature_7. */
static bool find_kinds(struct context *ctx, struct reader *reader) {
  const struct array *values = reader->arrays[OBS_VALUE];
  struct kind kind = {.type = reader->name, .has_predictions = reader->array_count > PREDICTIONS};
  for (int q = 0; q < OBS_TIME; q++)
    if (reader->arrays[q]) kind.units[q] = text_attribute(ctx, reader->arrays[q], "units");
  if (reader->has_only_stations && same_text(reader->name, "pressure")) kind.standard_name = "surface_air_pressure";
  reader->kind = kind;
  find_metres(ctx, kind.units, reader->metres);

  const struct array *numbers = reader->has_channels ? find_array(reader->dataset, values->dimensions[1]) : NULL;
  bool numbered = numbers && numbers->rank == 1 && numbers->lengths[0] == values->lengths[1];
  reader->kinds = allocate(ctx, reader->channels, sizeof *reader->kinds);
  reader->errors_are_set = allocate(ctx, reader->channels, sizeof(bool));
  int64_t lacking = 0;
  for (size_t c = 0; c < (size_t)reader->channels && reader->locations; c++) {
    double number = NAN;
    if (numbered && !read_values(ctx, numbers, &c, &(size_t){1}, &number)) return false;
    if (reader->has_channels) {
      kind.type = format(ctx, "%s_%.0f", reader->name, number > 0 ? number : (double)c + 1);
      if (!find_kind(ctx, reader->table, &kind, &reader->kinds[c])) return false;
    }
    reader->errors_are_set[c] = !isnan(config_of_type(reader->table->config, kind.type)->error);
    if (!reader->arrays[OBS_ERROR] && !reader->errors_are_set[c] && !lacking++)
      warn(ctx, "%s: there is no ObsError/%s, so those observations are left out; set %s", reader->source->path,
           reader->name, type_key(ctx, kind.type, "Error"));
  }
  return true;
}

/* `stored` is the location's number for it. */
static bool take_time(struct context *ctx, const struct reader *reader, int64_t location, double stored, double *time) {
  const char *text = NULL;
  if (reader->dates && !(text = reader->dataset->medium->read_text(ctx, reader->dates, (size_t[2]){location, 0})))
    return false;
  bool missing = text ? !*text || strncmp(text, "9996-", 5) == 0 : isnan(stored);
  *time = missing ? NAN : round(text ? parse_time(text) : decode_time(stored, reader->time_units, NULL));
  if (isnan(*time) && !missing && reader->table->checks_times)
    return fail(ctx, "the time of location %lld, in '%s', is not understood", (long long)location,
                text                 ? text
                : reader->time_units ? reader->time_units
                                     : "no units");
  release((char *)text);
  return true;
}

static int8_t flag_of(const struct reader *reader, const double *row, bool has_error) {
  if (isnan(row[OBS_VALUE])) return KAIROS_FLAG_NO_VALUE;
  /* JEDI also rejects an observation by leaving out its error. */
  if (reader->arrays[OBS_ERROR] ? isnan(row[OBS_ERROR]) : !has_error) return FLAG_QC;
  if (!reader->arrays[QC] || (reader->passes_unmarked && isnan(row[QC]))) return KAIROS_FLAG_USED;
  return passes_qc(row[QC], reader->max_qc) ? KAIROS_FLAG_USED : FLAG_QC;
}

/* NCEP's report types count from 100 for masses and from 200 for winds. In each hundred, those from 80 on are made at
 * the surface. */
static bool is_surface_report(const struct reader *reader, const double *row) {
  enum { FIRST_TYPE = 100, END_OF_TYPES = 300, FIRST_AT_SURFACE = 80 };
  if (row[REPORT_TYPE] >= FIRST_TYPE && row[REPORT_TYPE] < END_OF_TYPES)
    return (int)row[REPORT_TYPE] % 100 >= FIRST_AT_SURFACE;
  if (reader->has_only_sondes || !isnan(row[OBS_DEPTH])) return false;
  return reader->has_only_stations || row[STATION_PRESSURE] == row[OBS_PRESSURE] ||
         is_at_ground(reader->source, row, reader->metres);
}

static bool take_kind(struct context *ctx, struct reader *reader, const double *row, struct observation *observation) {
  reader->kind.at_surface = is_surface_report(reader, row);
  reader->kind.place = observation->place;
  return find_kind(ctx, reader->table, &reader->kind, &observation->kind);
}

/* `slab` has `room` values for each array. */
static bool take_slab(struct context *ctx, struct reader *reader, int64_t first, int64_t count, const double *slab,
                      int64_t room, double *row) {
  double stored = NAN, time = NAN;
  for (int64_t i = 0; i < count * reader->channels; i++) {
    int64_t location = i / reader->channels, channel = i % reader->channels;
    struct observation observation = {.place = first + location, .kind = reader->kinds[channel]};
    for (int64_t a = 0; a < reader->array_count; a++) {
      row[a] = !reader->arrays[a] ? NAN : slab[a * room + (reader->by_location[a] ? location : i)];
      if (is_jedi_missing(row[a])) row[a] = NAN;
      if (a < NUMBERS) observation.numbers[a] = row[a];
    }
    bool anew = reader->dates ? channel == 0 : reader->arrays[OBS_TIME] && row[OBS_TIME] != stored;
    if (anew && !take_time(ctx, reader, observation.place, stored = row[OBS_TIME], &time))
      return place_failure(ctx, observation.place), false;
    observation.numbers[OBS_TIME] = time;
    observation.flag = flag_of(reader, row, reader->errors_are_set[channel]);
    if (!reader->has_channels && !take_kind(ctx, reader, row, &observation)) return false;
    if (!add_observation(ctx, reader->table, &observation, row + PREDICTIONS)) return false;
  }
  return true;
}

/* A file of a few bytes can claim any number of locations, and leave them all to its fill value. */
static bool check_positions(struct context *ctx, const struct reader *reader, const double *longitudes, int64_t count) {
  enum { MOST_BLANK = 10000 };
  int64_t blank = 0;
  while (blank < count && isnan(longitudes[blank])) blank++;
  return blank < MOST_BLANK || fail(ctx, "it claims %lld locations, but %d or more in a row have no longitude",
                                    (long long)reader->locations, MOST_BLANK);
}

static bool read_locations(struct context *ctx, struct reader *reader) {
  int64_t step = larger(1, smaller(reader->locations, SLAB_VALUES / (reader->array_count * reader->channels)));
  int64_t room = step * reader->channels;
  double *slab = allocate(ctx, room * reader->array_count, sizeof *slab),
         *row = allocate(ctx, reader->array_count, sizeof *row);
  bool ok = true;
  struct range share = share_of(ctx, reader->locations);
  for (int64_t first = share.begin; ok && first < share.end; first += step) {
    int64_t count = smaller(step, share.end - first);
    for (int64_t a = 0; ok && a < reader->array_count; a++)
      ok = !reader->arrays[a] ||
           read_values(ctx, reader->arrays[a], (size_t[2]){first, 0},
                       (size_t[2]){count, reader->by_location[a] ? 1 : reader->channels}, slab + a * room);
    ok = ok && check_positions(ctx, reader, slab, count) && take_slab(ctx, reader, first, count, slab, room, row);
  }
  release(slab);
  release(row);
  return ok;
}

static struct names variables_in(struct context *ctx, const struct dataset *dataset) {
  struct name_index all = {0};
  for (int derived = 0; derived < 2; derived++) {
    struct names names = array_names(ctx, dataset, derived ? "DerivedObsValue" : "ObsValue");
    for (int64_t n = 0; n < names.count; n++) enter_name(ctx, &all, last_part(ctx, names.items[n]));
  }
  return all.names;
}

/* One without locations may have nothing else either. */
bool is_ioda(struct context *ctx, const struct dataset *dataset) {
  const struct array *locations = find_array(dataset, find_array(dataset, "Location") ? "Location" : "nlocs");
  return variables_in(ctx, dataset).count || !dataset->array_count ||
         (locations && locations->rank == 1 && !locations->lengths[0]);
}

static const char *modulated_name(struct context *ctx, const struct source *source, int64_t mode, int64_t member) {
  return format(ctx, "hofxm0_%lld_%lld/%s", (long long)mode + 1, (long long)member + 1, source->name);
}

static int64_t count_modes(struct context *ctx, const struct source *source) {
  int64_t modes = 0;
  while (find_array(known_dataset(ctx, source->path), modulated_name(ctx, source, modes, 0))) modes++;
  return modes;
}

bool read_ioda(struct context *ctx, const struct dataset *dataset, struct table *table) {
  struct names names = variables_in(ctx, dataset);
  for (int64_t v = 0; v < names.count; v++) {
    if (is_coordinate(dataset, names.items[v])) continue;
    struct reader reader = {dataset, table, begin_source(ctx, table, IODA, "location"), names.items[v]};
    const struct array *values = find_first(ctx, &reader, CHOICES("DerivedObsValue", "ObsValue"), CHOICES(reader.name));
    reader.source->name = reader.name;
    reader.source->modes = count_modes(ctx, reader.source);
    bool ok = (values->rank > 0 && !values->lengths[0]) || (find_arrays(ctx, &reader) && check_shapes(ctx, &reader) &&
                                                            find_kinds(ctx, &reader) && read_locations(ctx, &reader));
    if (!end_source(ctx, table, ok)) return fail(ctx, "%s: %s", dataset->path, ctx->message);
  }
  return true;
}

bool read_ioda_modulated(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                         double *values) {
  const struct dataset *dataset = known_dataset(ctx, source->path);
  const struct array *array = find_array(dataset, modulated_name(ctx, source, mode, member));
  const struct array *plain = find_array(dataset, format(ctx, "hofx0_1/%s", source->name));
  if (!array || !same_shape(array, plain))
    return fail(ctx, "%s has no %s that is like %s", source->path, modulated_name(ctx, source, mode, member),
                plain->name);
  size_t counts[2] = {array->lengths[0], (size_t)source->channels};
  if (!read_values(ctx, array, (size_t[2]){0, 0}, counts, values)) return false;
  for (int64_t i = 0; i < source->count; i++) values[i] = is_jedi_missing(values[i]) ? NAN : values[i];
  return true;
}
