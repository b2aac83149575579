/* Observations from JEDI's IODA files: each variable of the group ObsValue, by location, then by channel. */
#include <math.h>
#include <stdlib.h>

#include "command/observations/readers.h"
#include "command/support/encoding.h"
#include "command/support/paths.h"
#include "command/support/ranks.h"

enum { SLAB_VALUES = 1 << 20, MAX_CHANNELS = 100000 };
enum { QC = QUANTITIES, PREDICTIONS }; /* the arrays of one variable, after its quantities */

/* What JEDI writes for a missing real or integer, whatever the _FillValue. */
static bool is_jedi_missing(double value) { return value < -1e38 || value == -2147483643.0; }

struct reader {
  struct dataset dataset;
  struct table *table;
  struct source *source;
  const char *name;
  int64_t locations, channels, array_count;
  struct array *arrays; /* one without a name is absent */
  double max_qc;
  int32_t *kinds; /* by channel */
};

/* The first GROUP/NAME that exists; both lists end with NULL. */
static bool find_first(const struct reader *reader, const char *const *groups, const char *const *names,
                       struct array *array) {
  for (; *groups; groups++)
    for (const char *const *name = names; *name; name++)
      if (find_array(reader->dataset, format("%s/%s", *groups, *name), array)) return true;
  return false;
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool find_level(const struct reader *reader, struct array *array) {
  const char *const *metadata = CHOICES("MetaData");
  enum vertical vertical = reader->table->vertical;
  if (vertical == PRESSURE) return find_first(reader, metadata, CHOICES("pressure", "air_pressure"), array);
  if (vertical == DEPTH) return find_first(reader, metadata, CHOICES("depth", "depthBelowWaterSurface"), array);
  return vertical == HEIGHT && find_first(reader, metadata, CHOICES("height", "altitude"), array);
}

static bool find_arrays(struct reader *reader) {
  const char *const *name = CHOICES(reader->name);
  int64_t members = 0;
  struct array array;
  while (members <= MAX_PREDICTIONS &&
         find_first(reader, CHOICES(format("hofx0_%lld", (long long)members + 1)), name, &array))
    members++;
  if (!expect_predictions(reader->table, reader->source, members)) return false;
  reader->array_count = PREDICTIONS + members;
  struct array *arrays = reader->arrays = lasting(reader->array_count, sizeof *arrays);
  for (int64_t m = 0; m < members; m++)
    find_first(reader, CHOICES(format("hofx0_%lld", (long long)m + 1)), name, &arrays[PREDICTIONS + m]);
  find_first(reader, CHOICES("ObsValue"), name, &arrays[OBS_VALUE]);
  reader->source->has_levels = find_level(reader, &arrays[OBS_LEVEL]);
  /* What JEDI's filters made of an observation outranks what it came with, and passes only as 0. */
  if (!find_first(reader, CHOICES("EffectiveQC0", "EffectiveQC"), name, &arrays[QC])) {
    find_first(reader, CHOICES("PreQC", "QualityMarker"), name, &arrays[QC]);
    reader->max_qc = setting_number(reader->table->settings, "Observations/Max QC", 0);
  }
  if (!find_first(reader, CHOICES("EffectiveError0", "EffectiveError", "ObsError"), name, &arrays[OBS_ERROR]))
    return fail("there is no ObsError/%s", reader->name);
  return (find_array(reader->dataset, "MetaData/longitude", &arrays[OBS_X]) &&
          find_array(reader->dataset, "MetaData/latitude", &arrays[OBS_Y])) ||
         fail("there is no MetaData/longitude or no MetaData/latitude");
}

static bool check_shapes(struct reader *reader) {
  const struct array *values = &reader->arrays[OBS_VALUE];
  if (values->rank < 1 || values->rank > 2 || !is_one_of(values->dimensions[0], "Location|nlocs"))
    return fail("%s%s must lie along Location, and perhaps Channel", values->name, shape_text(values));
  size_t channels = values->rank == 2 ? values->lengths[1] : 1;
  if (channels > MAX_CHANNELS || (double)values->lengths[0] * (double)larger(1, (int64_t)channels) > MAX_OBSERVATIONS)
    return fail("%s%s is beyond the limits of %d observations and %d channels", values->name, shape_text(values),
                MAX_OBSERVATIONS, MAX_CHANNELS);
  reader->locations = channels ? (int64_t)values->lengths[0] : 0;
  reader->channels = larger(1, (int64_t)channels);
  for (int64_t a = 0; a < reader->array_count; a++) {
    const struct array *array = &reader->arrays[a];
    bool per_location = a <= OBS_LEVEL && array->rank == 1 && array->lengths[0] == values->lengths[0];
    if (array->name && !per_location && !same_text(shape_text(array), shape_text(values)))
      return fail("%s%s does not fit %s%s", array->name, shape_text(array), values->name, shape_text(values));
  }
  return true;
}

/* Each channel is a type of its own, named as JEDI names it: brightnessTemperature_7. */
static bool find_kinds(struct reader *reader) {
  const struct array *values = &reader->arrays[OBS_VALUE];
  struct kind kind = {.source = reader->source, .type = reader->name};
  for (int q = 0; q < QUANTITIES; q++)
    if (reader->arrays[q].name) kind.units[q] = text_attribute(&reader->arrays[q], "units");
  struct array numbers;
  bool numbered = values->rank == 2 && find_array(reader->dataset, values->dimensions[1], &numbers) &&
                  numbers.rank == 1 && numbers.lengths[0] == values->lengths[1];
  reader->kinds = lasting(reader->channels, sizeof *reader->kinds);
  for (size_t c = 0; c < (size_t)reader->channels && reader->locations; c++) {
    double number = NAN;
    if (numbered && !read_values(&numbers, &c, &(size_t){1}, &number)) return false;
    if (values->rank == 2) kind.type = format("%s_%.0f", reader->name, number > 0 ? number : (double)c + 1);
    if (!find_kind(reader->table, &kind, &reader->kinds[c])) return false;
  }
  return true;
}

/* `slab` has `room` values for each array. */
static bool take_slab(struct reader *reader, int64_t first, int64_t count, const double *slab, int64_t room,
                      double *row) {
  for (int64_t i = 0; i < count * reader->channels; i++) {
    struct observation observation = {.place = first + i / reader->channels,
                                      .kind = reader->kinds[i % reader->channels]};
    for (int64_t a = 0; a < reader->array_count && is_ours(reader->table); a++) {
      row[a] =
          !reader->arrays[a].name ? NAN : slab[a * room + (reader->arrays[a].rank == 1 ? i / reader->channels : i)];
      if (is_jedi_missing(row[a])) row[a] = NAN;
      if (a < QUANTITIES) observation.numbers[a] = row[a];
    }
    if (isnan(row[OBS_VALUE]))
      observation.flag = KAIROS_FLAG_NO_VALUE;
    else if (isnan(row[OBS_ERROR]) || (reader->arrays[QC].name && !passes_qc(row[QC], reader->max_qc)))
      observation.flag = FLAG_QC; /* JEDI also rejects an observation by leaving out its error */
    if (!add_observation(reader->table, &observation, row + PREDICTIONS)) return false;
  }
  return true;
}

/* A file of a few bytes can claim any number of locations, and leave them all to its fill value. */
static bool check_positions(const struct reader *reader, int64_t first, const double *longitudes, int64_t count) {
  enum { MOST_BLANK = 10000 };
  int64_t blank = 0;
  while (blank < count && isnan(longitudes[blank])) blank++;
  return blank < MOST_BLANK || fail("it claims %lld locations, but %lld in a row have no longitude, from %lld on",
                                    (long long)reader->locations, (long long)blank, (long long)first);
}

static bool read_locations(struct reader *reader) {
  int64_t step = larger(1, smaller(reader->locations, SLAB_VALUES / (reader->array_count * reader->channels)));
  int64_t room = step * reader->channels;
  double *slab = allocate(room * reader->array_count, sizeof *slab), *row = allocate(reader->array_count, sizeof *row);
  bool ok = true;
  for (int64_t first = 0; ok && first < reader->locations; first += step) {
    int64_t count = smaller(step, reader->locations - first);
    for (int64_t a = 0; ok && a < reader->array_count; a++)
      ok = !reader->arrays[a].name || read_values(&reader->arrays[a], (size_t[2]){first, 0},
                                                  (size_t[2]){count, reader->channels}, slab + a * room);
    ok = ok && check_positions(reader, first, slab, count) && take_slab(reader, first, count, slab, room, row);
  }
  free(slab);
  free(row);
  return ok;
}

bool read_ioda(struct source *source, struct table *table) {
  struct dataset dataset;
  if (!open_dataset(source->path, &dataset)) return false;
  struct names names = array_names(dataset, "ObsValue");
  bool ok = names.count || fail("a NetCDF file of observations must be IODA, with variables in a group ObsValue");
  for (int64_t v = 0; ok && v < names.count; v++) {
    /* Only some of a file's variables may have been predicted, so each is a source of its own. */
    struct source *part = lasting(1, sizeof *part);
    *part = (struct source){.path = source->path, .format = IODA, .geographic = true, .axes = 2};
    struct reader reader = {.dataset = dataset, .table = table, .source = part, .name = last_part(names.items[v])};
    ok = find_arrays(&reader) && check_shapes(&reader) && find_kinds(&reader) && read_locations(&reader);
  }
  return close_dataset(dataset, ok || fail("%s: %s", source->path, failure_message()));
}
