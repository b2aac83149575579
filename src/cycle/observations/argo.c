/* Observations from Argo's files of profiles: TEMP and PSAL, by profile, then by level. */
#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "observations/readers.h"
#include "support/calendar.h"
#include "support/ranks.h"

enum { MOST_LEVELS = 4096, MOST_PROFILES = 1000000 };

/* The accuracy is Argo's aim, for values that state no error. */
static const struct parameter {
  const char *name, *standard_name, *units;
  double accuracy;
} parameters[] = {{"TEMP", "sea_water_temperature", "degC", 0.002},
                  {"PSAL", "sea_water_practical_salinity", "psu", 0.01}};

struct reader {
  const struct dataset *dataset;
  size_t profiles, levels;
};

bool is_argo(const struct dataset *dataset) { return find_array(dataset, "JULD") && has_dimension(dataset, "N_PROF"); }

static bool find_along(struct context *ctx, const struct reader *reader, const char *name, int rank, bool flags,
                       const struct array **found) {
  const struct array *array = *found =
      flags ? find_any_array(reader->dataset, name) : find_array(reader->dataset, name);
  if (!array) return fail(ctx, "there is no %s; of Argo's files, only those of core profiles are read", name);
  return (array->rank == rank && array->lengths[0] == reader->profiles && (!flags || array->type == NC_CHAR) &&
          (rank == 1 || array->lengths[1] == reader->levels)) ||
         fail(ctx, "%s%s does not hold %s for each profile%s", name, shape_text(ctx, array),
              flags ? "a character" : "a number", rank == 2 ? " and level" : "");
}

/* Of one profile: one of each, or with a `rank` of 2 one per level. */
static bool read_numbers(struct context *ctx, const struct reader *reader, const char *name, int rank, size_t profile,
                         double *numbers) {
  const struct array *array;
  return find_along(ctx, reader, name, rank, false, &array) &&
         read_values(ctx, array, (size_t[2]){profile, 0}, (size_t[2]){1, reader->levels}, numbers);
}

static bool read_flags(struct context *ctx, const struct reader *reader, const char *name, int rank, size_t profile,
                       char *flags) {
  const struct array *array;
  return find_along(ctx, reader, name, rank, true, &array) &&
         array->dataset->medium->read_characters(ctx, array, (size_t[2]){profile, 0}, (size_t[2]){1, reader->levels},
                                                 flags);
}

/* Argo's flags are 1 for good, 2 for probably good, 5 for corrected and 8 for estimated. An estimated date is off by
 * hours at most, but a position that was estimated under ice can be off by a hundred kilometres. */
static bool is_good(char flag) { return flag == '1' || flag == '2' || flag == '5'; }
static bool is_good_date(char flag) { return is_good(flag) || flag == '8'; }

struct profile {
  double pressures[MOST_LEVELS], values[MOST_LEVELS], errors[MOST_LEVELS];
  char pressure_flags[MOST_LEVELS], value_flags[MOST_LEVELS];
  double longitude, latitude, time;
  char mode, position_flag, time_flag;
};

/* In the modes A and D, the adjusted values count. */
static bool read_profile(struct context *ctx, const struct reader *reader, const char *name, size_t p,
                         struct profile *profile) {
  if (!read_flags(ctx, reader, "DATA_MODE", 1, p, &profile->mode)) return false;
  bool adjusted = profile->mode == 'A' || profile->mode == 'D';
  char values[32], flags[32], errors[32];
  snprintf(values, sizeof values, "%s%s", name, adjusted ? "_ADJUSTED" : "");
  snprintf(flags, sizeof flags, "%s%s_QC", name, adjusted ? "_ADJUSTED" : "");
  snprintf(errors, sizeof errors, "%s_ADJUSTED_ERROR", name);
  for (size_t k = 0; k < reader->levels; k++) profile->errors[k] = NAN;
  return read_numbers(ctx, reader, "LONGITUDE", 1, p, &profile->longitude) &&
         read_numbers(ctx, reader, "LATITUDE", 1, p, &profile->latitude) &&
         read_numbers(ctx, reader, "JULD", 1, p, &profile->time) &&
         read_flags(ctx, reader, "POSITION_QC", 1, p, &profile->position_flag) &&
         read_flags(ctx, reader, "JULD_QC", 1, p, &profile->time_flag) &&
         read_numbers(ctx, reader, adjusted ? "PRES_ADJUSTED" : "PRES", 2, p, profile->pressures) &&
         read_flags(ctx, reader, adjusted ? "PRES_ADJUSTED_QC" : "PRES_QC", 2, p, profile->pressure_flags) &&
         read_numbers(ctx, reader, values, 2, p, profile->values) &&
         read_flags(ctx, reader, flags, 2, p, profile->value_flags) &&
         (!adjusted || !find_array(reader->dataset, errors) ||
          read_numbers(ctx, reader, errors, 2, p, profile->errors));
}

static bool take_profile(struct context *ctx, const struct reader *reader, const struct profile *profile,
                         const struct parameter *parameter, struct observation observation, struct table *table) {
  const char *units = text_attribute(ctx, find_array(reader->dataset, "JULD"), "units");
  double *numbers = observation.numbers;
  numbers[OBS_X] = profile->longitude, numbers[OBS_Y] = profile->latitude;
  numbers[OBS_TIME] =
      round(decode_time(profile->time, units && strstr(units, " since ") ? units : "days since 1950-01-01", NULL));
  for (size_t k = 0; k < reader->levels; k++) {
    bool unflagged = profile->value_flags[k] < '0' || profile->value_flags[k] == '9';
    if (isnan(profile->values[k]) && isnan(profile->pressures[k]) && unflagged) continue; /* below the profile's end */
    numbers[OBS_PRESSURE] = profile->pressures[k], numbers[OBS_VALUE] = profile->values[k];
    numbers[OBS_ERROR] = profile->errors[k] > 0 ? profile->errors[k] : parameter->accuracy;
    bool good = is_good(profile->position_flag) && is_good_date(profile->time_flag) &&
                is_good(profile->pressure_flags[k]) && is_good(profile->value_flags[k]);
    observation.flag = good ? KAIROS_FLAG_USED : FLAG_QC;
    if (!add_observation(ctx, table, &observation, NULL)) return false;
  }
  return true;
}

static bool read_parameter(struct context *ctx, const struct reader *reader, const struct parameter *parameter,
                           struct table *table) {
  struct source *source = begin_source(ctx, table, ARGO, "profile");
  source->name = parameter->name;
  source->has_vertical[PRESSURE] = source->has_times = source->has_sensor_errors = source->has_profiles = true;
  struct kind kind = {.type = parameter->name, .standard_name = parameter->standard_name};
  kind.units[OBS_PRESSURE] = "dbar", kind.units[OBS_VALUE] = parameter->units;
  struct profile *profile = allocate(ctx, 1, sizeof *profile);
  struct range share = share_of(ctx, (int64_t)reader->profiles);
  int32_t index;
  bool ok = find_kind(ctx, table, &kind, &index);
  for (int64_t p = share.begin; ok && p < share.end; p++)
    ok = (read_profile(ctx, reader, parameter->name, p, profile) &&
          take_profile(ctx, reader, profile, parameter, blank_observation(p, index), table)) ||
         fail_at(ctx, source, p);
  release(profile);
  return end_source(ctx, table, ok);
}

bool read_argo(struct context *ctx, const struct dataset *dataset, struct table *table) {
  const struct array *pressures = find_array(dataset, "PRES");
  if (!pressures || pressures->rank != 2 || pressures->lengths[0] > MOST_PROFILES ||
      pressures->lengths[1] > MOST_LEVELS)
    return fail(ctx, "%s: an Argo file needs PRES for up to %d profiles of up to %d levels", dataset->path,
                MOST_PROFILES, MOST_LEVELS);
  if (!find_array(dataset, "TEMP"))
    return fail(ctx, "%s: there is no TEMP; of Argo's files, only those of core profiles are read", dataset->path);
  struct reader reader = {dataset, pressures->lengths[0], pressures->lengths[1]};
  for (int p = 0; p < LENGTH(parameters); p++)
    if (find_array(dataset, parameters[p].name) && !read_parameter(ctx, &reader, &parameters[p], table)) return false;
  return true;
}
