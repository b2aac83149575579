/* Reads TEMP and PSAL as a source each, by profile and then by level. */
#include "observations/argo.h"

#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "observations/sources.h"
#include "support/calendar.h"

enum { MAX_LEVELS = 4096, MAX_PROFILES = 1000000, NAME_BYTES = 32 };

/* The rank of an array. */
enum extent { BY_PROFILE = 1, BY_LEVEL = 2 };

/* Some of Argo's quality flags. */
enum { UNCHECKED = '0', GOOD = '1', PROBABLY_GOOD = '2', CORRECTED = '5', ESTIMATED = '8', MISSING = '9' };

/* The accuracy is Argo's aim, which serves for values that state no error. */
static const struct parameter {
  const char *name, *standard_name, *units;
  double accuracy;
} parameters[] = {{"TEMP", "sea_water_temperature", "degC", 0.002},
                  {"PSAL", "sea_water_practical_salinity", "psu", 0.01}};

struct reader {
  const struct dataset *dataset;
  size_t profiles, levels;
  size_t profile; /* the one in hand */
};

/* One parameter, or the pressure, along a profile. */
struct column {
  double values[MAX_LEVELS];
  char flags[MAX_LEVELS];
};

struct profile {
  double longitude, latitude, time;
  char position_flag, time_flag;
  struct column pressure, measured;
  double errors[MAX_LEVELS];
};

bool is_argo(const struct dataset *dataset) { return find_array(dataset, "JULD") && has_dimension(dataset, "N_PROF"); }

/* ---- Reading a profile ---- */

static bool check_array(struct context *ctx, const struct reader *reader, const char *name, const struct array *array,
                        enum extent extent, bool of_flags) {
  if (!array) return fail(ctx, "there is no %s; of Argo's files, only those of core profiles are read", name);
  bool has_shape = array->rank == (int)extent && array->lengths[0] == reader->profiles &&
                   (extent == BY_PROFILE || array->lengths[1] == reader->levels);
  if (has_shape && (!of_flags || array->type == NC_CHAR)) return true;
  return fail(ctx, "%s%s does not hold %s for each profile%s", name, shape_text(ctx, array),
              of_flags ? "a character" : "a number", extent == BY_LEVEL ? " and level" : "");
}

static bool read_numbers(struct context *ctx, const struct reader *reader, const char *name, enum extent extent,
                         double *numbers) {
  const struct array *array = find_array(reader->dataset, name);
  return check_array(ctx, reader, name, array, extent, false) &&
         read_values(ctx, array, (size_t[]){reader->profile, 0}, (size_t[]){1, reader->levels}, numbers);
}

static bool read_flags(struct context *ctx, const struct reader *reader, const char *name, enum extent extent,
                       char *flags) {
  const struct array *array = find_any_array(reader->dataset, name);
  return check_array(ctx, reader, name, array, extent, true) &&
         read_array_characters(ctx, array, (size_t[]){reader->profile, 0}, (size_t[]){1, reader->levels}, flags);
}

static bool read_place(struct context *ctx, const struct reader *reader, struct profile *profile) {
  return read_numbers(ctx, reader, "LONGITUDE", BY_PROFILE, &profile->longitude) &&
         read_numbers(ctx, reader, "LATITUDE", BY_PROFILE, &profile->latitude) &&
         read_numbers(ctx, reader, "JULD", BY_PROFILE, &profile->time) &&
         read_flags(ctx, reader, "POSITION_QC", BY_PROFILE, &profile->position_flag) &&
         read_flags(ctx, reader, "JULD_QC", BY_PROFILE, &profile->time_flag);
}

static bool read_column(struct context *ctx, const struct reader *reader, const char *name, bool is_adjusted,
                        struct column *column) {
  char values[NAME_BYTES];
  char flags[NAME_BYTES];
  snprintf(values, sizeof values, "%s%s", name, is_adjusted ? "_ADJUSTED" : "");
  snprintf(flags, sizeof flags, "%s%s_QC", name, is_adjusted ? "_ADJUSTED" : "");
  return read_numbers(ctx, reader, values, BY_LEVEL, column->values) &&
         read_flags(ctx, reader, flags, BY_LEVEL, column->flags);
}

/* Only adjusted values have errors, and not in every file. */
static bool read_errors(struct context *ctx, const struct reader *reader, const char *name, bool is_adjusted,
                        double *errors) {
  char array[NAME_BYTES];
  snprintf(array, sizeof array, "%s_ADJUSTED_ERROR", name);
  if (is_adjusted && find_array(reader->dataset, array)) return read_numbers(ctx, reader, array, BY_LEVEL, errors);

  for (size_t k = 0; k < reader->levels; k++) errors[k] = NAN;
  return true;
}

/* In the data modes A (adjusted in real time) and D (delayed), the adjusted values count. */
static bool read_profile(struct context *ctx, const struct reader *reader, const char *name, struct profile *profile) {
  char mode;
  if (!read_flags(ctx, reader, "DATA_MODE", BY_PROFILE, &mode)) return false;
  bool is_adjusted = mode == 'A' || mode == 'D';

  if (!read_place(ctx, reader, profile)) return false;
  if (!read_column(ctx, reader, "PRES", is_adjusted, &profile->pressure)) return false;
  if (!read_column(ctx, reader, name, is_adjusted, &profile->measured)) return false;
  return read_errors(ctx, reader, name, is_adjusted, profile->errors);
}

/* ---- Its observations ---- */

static bool is_good(char flag) { return flag == GOOD || flag == PROBABLY_GOOD || flag == CORRECTED; }

/* An estimated date is off by hours at most, but a position that was estimated under ice can be off by 100 km. */
static bool has_good_place(const struct profile *profile) {
  return is_good(profile->position_flag) && (is_good(profile->time_flag) || profile->time_flag == ESTIMATED);
}

static bool is_below_end(const struct profile *profile, size_t level) {
  char flag = profile->measured.flags[level];
  bool is_unflagged = flag < UNCHECKED || flag == MISSING;
  return is_unflagged && isnan(profile->measured.values[level]) && isnan(profile->pressure.values[level]);
}

static double time_of(struct context *ctx, const struct reader *reader, const struct profile *profile) {
  const char *units = text_attribute(ctx, find_array(reader->dataset, "JULD"), "units");
  if (!units || !strstr(units, " since ")) units = "days since 1950-01-01";
  return round(decode_time(profile->time, units, NULL));
}

static bool take_profile(struct context *ctx, const struct reader *reader, const struct profile *profile,
                         const struct parameter *parameter, int32_t kind, struct table *table) {
  struct observation observation = blank_observation((int64_t)reader->profile, kind);
  double *numbers = observation.numbers;
  numbers[OBS_X] = profile->longitude;
  numbers[OBS_Y] = profile->latitude;
  numbers[OBS_TIME] = time_of(ctx, reader, profile);

  for (size_t k = 0; k < reader->levels; k++) {
    if (is_below_end(profile, k)) continue;
    numbers[OBS_PRESSURE] = profile->pressure.values[k];
    numbers[OBS_VALUE] = profile->measured.values[k];
    numbers[OBS_ERROR] = profile->errors[k] > 0 ? profile->errors[k] : parameter->accuracy;
    bool passes = has_good_place(profile) && is_good(profile->pressure.flags[k]) && is_good(profile->measured.flags[k]);
    observation.flag = passes ? KAIROS_FLAG_USED : FLAG_QC;
    if (!add_observation(ctx, table, &observation, NULL)) return false;
  }
  return true;
}

static bool read_parameter(struct context *ctx, struct reader *reader, const struct parameter *parameter,
                           struct table *table) {
  struct source *source = begin_source(ctx, table, ARGO, "profile");
  source->name = parameter->name;
  source->has_vertical[PRESSURE] = true;
  source->has_times = true;
  source->has_sensor_errors = true;
  source->has_profiles = true;

  const struct kind kind = {.type = parameter->name,
                            .standard_name = parameter->standard_name,
                            .units = {[OBS_PRESSURE] = "dbar", [OBS_VALUE] = parameter->units}};
  int32_t index;
  bool ok = find_kind(ctx, table, &kind, &index);

  struct profile *profile = allocate(ctx, 1, sizeof *profile);
  struct range share = share_of(ctx, (int64_t)reader->profiles);
  for (int64_t p = share.begin; ok && p < share.end; p++) {
    reader->profile = p;
    ok = read_profile(ctx, reader, parameter->name, profile) &&
         take_profile(ctx, reader, profile, parameter, index, table);
    if (!ok) fail_at(ctx, source, p);
  }
  release(profile);
  return end_source(ctx, table, ok);
}

bool read_argo(struct context *ctx, const struct dataset *dataset, struct table *table) {
  const struct array *pressures = find_array(dataset, "PRES");
  if (!pressures || pressures->rank != BY_LEVEL || pressures->lengths[0] > MAX_PROFILES ||
      pressures->lengths[1] > MAX_LEVELS)
    return fail(ctx, "%s: an Argo file needs PRES for up to %d profiles of up to %d levels", dataset->path,
                MAX_PROFILES, MAX_LEVELS);
  if (!find_array(dataset, "TEMP"))
    return fail(ctx, "%s: there is no TEMP; of Argo's files, only those of core profiles are read", dataset->path);

  struct reader reader = {.dataset = dataset, .profiles = pressures->lengths[0], .levels = pressures->lengths[1]};
  for (int p = 0; p < LENGTH(parameters); p++)
    if (find_array(dataset, parameters[p].name) && !read_parameter(ctx, &reader, &parameters[p], table)) return false;
  return true;
}
