/* Reads metadata that are numbers or text, and that vary by location, by channel, or by both. */
#include "observations/ioda/metadata.h"

#include <math.h>

#include "dataset/encoding.h"
#include "observations/metadata.h"

/* What JEDI writes for a missing text, now and in the past. */
#define MISSING_TEXTS "MISSING*|*** MISSING ***"

/* The part of an array that serves a share of the observations. A stride is 0 along what it does not vary with. */
struct selection {
  size_t start[2], count[2];
  int64_t size;
  int64_t location_stride, channel_stride;
};

static const struct array *find_named(struct context *ctx, const struct dataset *dataset, const struct table *table,
                                      int64_t column) {
  return find_any_array(dataset, format(ctx, "MetaData/%s", table->metadata->columns[column].name));
}

static bool is_text(const struct array *array) { return array->type == NC_STRING || array->type == NC_CHAR; }

static bool shares_dimension(const struct array *array, const struct array *values, int dimension) {
  return dimension < values->rank && same_text(array->dimensions[0], values->dimensions[dimension]) &&
         array->lengths[0] == values->lengths[dimension];
}

/* False if the array has no value for each of the variable's observations. */
static bool select_share(const struct ioda_variable *variable, const struct array *array, struct range share,
                         struct selection *selection) {
  const struct array *values = variable->arrays[OBS_VALUE];
  int64_t locations = share.end - share.begin;
  int64_t channels = variable->channels;
  bool is_list = is_text(array) ? array->rank == 1 + (array->type == NC_CHAR) : is_by_location(array);

  if (is_list && shares_dimension(array, values, 0))
    *selection = (struct selection){{share.begin, 0}, {locations, 1}, locations, 1, 0};
  else if (is_list && shares_dimension(array, values, 1))
    *selection = (struct selection){{0, 0}, {channels, 1}, channels, 0, 1};
  else if (!is_text(array) && same_shape(array, values))
    *selection = (struct selection){{share.begin, 0}, {locations, channels}, locations * channels, channels, 1};
  else
    return false;
  return true;
}

static bool read_numbers(struct context *ctx, const struct array *array, const struct selection *selection,
                         struct conversion conversion, struct metadata_entry *entries) {
  double *numbers = allocate(ctx, selection->size, sizeof *numbers);
  bool ok = read_values(ctx, array, selection->start, selection->count, numbers);
  for (int64_t i = 0; i < selection->size; i++) {
    double number = is_jedi_missing(numbers[i]) ? NAN : numbers[i] * conversion.scale + conversion.offset;
    entries[i] = (struct metadata_entry){number, -1};
  }
  release(numbers);
  return ok;
}

static bool read_texts(struct context *ctx, const struct array *array, const struct selection *selection,
                       struct table *table, struct metadata_entry *entries) {
  for (int64_t i = 0; i < selection->size; i++) {
    char *stored = (char *)read_array_text(ctx, array, (size_t[]){selection->start[0] + i, 0});
    if (!stored) return false;

    const char *text = trim(stored);
    entries[i] = (struct metadata_entry){NAN, -1};
    if (!parse_number(text, '.', &entries[i].number) || !isfinite(entries[i].number)) entries[i].number = NAN;
    if (!is_one_of(text, MISSING_TEXTS)) spell_metadata(ctx, table, &entries[i], text);
    release(stored);
  }
  return true;
}

static bool read_column(struct context *ctx, const struct ioda_variable *variable, struct range share, int64_t column,
                        struct table *table) {
  const struct array *array = find_named(ctx, variable->dataset, table, column);
  struct selection selection;
  if (!array || !select_share(variable, array, share, &selection)) return true;

  struct conversion conversion;
  const char *units = is_text(array) ? NULL : text_attribute(ctx, array, "units");
  if (!offer_metadata(ctx, table, column, units, is_text(array), &conversion)) return false;
  if (share.begin == share.end) return true;

  struct metadata_entry *entries = allocate(ctx, selection.size, sizeof *entries);
  bool ok = is_text(array) ? read_texts(ctx, array, &selection, table, entries)
                           : read_numbers(ctx, array, &selection, conversion, entries);
  for (int64_t i = 0; ok && i < table->count - table->first_observation; i++) {
    int64_t location = i / variable->channels;
    int64_t channel = i % variable->channels;
    *metadata_entry_at(table, table->first_observation + i, column) =
        entries[location * selection.location_stride + channel * selection.channel_stride];
  }
  release(entries);
  return ok;
}

bool read_ioda_metadata(struct context *ctx, const struct ioda_variable *variable, struct range share,
                        struct table *table) {
  for (int64_t c = 0; c < table->metadata->count; c++)
    if (!read_column(ctx, variable, share, c, table)) return false;
  return true;
}

bool offer_ioda_metadata(struct context *ctx, const struct dataset *dataset, struct table *table) {
  for (int64_t c = 0; c < table->metadata->count; c++) {
    const struct array *array = find_named(ctx, dataset, table, c);
    struct conversion conversion;
    if (array && !offer_metadata(ctx, table, c, NULL, is_text(array), &conversion)) return false;
  }
  return true;
}
