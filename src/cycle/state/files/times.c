#include "state/files/times.h"

#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "support/calendar.h"
#include "support/paths.h"

struct moment {
  const struct storage *storage;
  const struct array *array; /* the variable, in the member's file */
  size_t member, index;      /* in that file */
};

/* Leaves the time unknown if the array has other dimensions than the variable's members and times. */
static bool read_time(struct context *ctx, const struct moment *moment, const struct array *array,
                      struct valid_time *time) {
  size_t start[MAX_DIMENSIONS] = {0}, count[MAX_DIMENSIONS];
  bool text = array->type == NC_CHAR || array->type == NC_STRING;
  for (int d = 0; d < array->rank - (array->type == NC_CHAR); d++) {
    int along = find_dimension(moment->array, array->dimensions[d]);
    count[d] = 1;
    if (along >= 0 && along == moment->storage->time)
      start[d] = moment->index;
    else if (along >= 0 && along == moment->storage->layout.place[MEMBER])
      start[d] = moment->member;
    else if (array->lengths[d] != 1)
      return true;
    if (start[d] >= array->lengths[d]) return true;
  }
  double number = NAN;
  const char *written = text ? array->dataset->medium->read_text(ctx, array, start) : NULL;
  if (text ? !written : !read_values(ctx, array, start, count, &number)) return false;
  const char *calendar = text_attribute(ctx, array, "calendar");
  if (!calendar) calendar = text_attribute(ctx, array, "calendar_type"); /* as FMS calls it */
  double date = written ? parse_time(trim(format(ctx, "%s", written)))
                        : decode_time(number, text_attribute(ctx, array, "units"), calendar);
  *time = (struct valid_time){isnan(date) ? number : date, !isnan(date)};
  return true;
}

/* By CF's conventions. Where there is none but a forecast's reference time, the time is not known. */
static const struct array *find_time_coordinate(struct context *ctx, const struct moment *moment) {
  struct names names = split(ctx, text_attribute(ctx, moment->array, "coordinates"), " ,");
  if (moment->storage->time >= 0) add_name(ctx, &names, moment->array->dimensions[moment->storage->time]);
  add_name(ctx, &names, "time");
  const struct array *found = NULL;
  for (int64_t n = 0; n < names.count; n++) {
    const struct array *array = find_beside(ctx, moment->array, names.items[n]);
    const char *units = array ? text_attribute(ctx, array, "units") : NULL;
    if (!are_date_units(units)) continue;
    if (is_one_of(text_attribute(ctx, array, "standard_name"), "time")) return array;
    if (!found && !text_attribute(ctx, array, "standard_name")) found = array;
  }
  return found;
}

/* The last line that begins with a year, a month, a day, an hour, a minute and a second. */
static bool read_date_lines(struct context *ctx, FILE *file, void *time) {
  char line[256];
  for (int lines = 0; lines < 100 && fgets(line, sizeof line, file); lines++) {
    struct names words = split(ctx, line, " \t");
    double n[6];
    int count = 0;
    while (count < LENGTH(n) && count < words.count && parse_number(words.items[count], '.', &n[count])) count++;
    if (count == LENGTH(n))
      *(struct valid_time *)time =
          (struct valid_time){time_of_date(n[0], n[1], n[2], 3600 * n[3] + 60 * n[4] + n[5]), true};
  }
  return true;
}

static bool try_setting(struct context *ctx, const struct moment *moment, const char *choice, struct valid_time *time) {
  const struct dataset *dataset = moment->array->dataset;
  const struct array *array = find_any_array(dataset, choice);
  if (array) return read_time(ctx, moment, array, time);
  if (!isnan(parse_time(choice))) return *time = (struct valid_time){parse_time(choice), true}, true;
  const char *stated = text_attribute(ctx, &dataset->globals, choice);
  if (stated) {
    *time = (struct valid_time){parse_time(stated), true};
    return true;
  }

  struct names parts = split(ctx, choice, " ");
  if (parts.count == 4) {
    double n[4];
    for (int p = 0; p < LENGTH(n); p++) n[p] = number_attribute(ctx, &dataset->globals, parts.items[p], NAN);
    *time = (struct valid_time){time_of_date(n[0], n[1], n[2], n[3]), true};
    return true;
  }
  struct names paths = dataset->location
                           ? match_pattern(ctx, format(ctx, "%s/%s", parent_of(ctx, dataset->path), choice))
                           : (struct names){0};
  return paths.count != 1 ||
         (check_regular_file(ctx, paths.items[0]) && with_open_file(ctx, paths.items[0], read_date_lines, time));
}

bool find_valid_time(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                     int64_t member, size_t index, struct valid_time *time) {
  const struct storage *storage = variable->storage;
  int64_t in_each = storage->slabs.extent[MEMBER];
  struct moment moment = {storage, storage->arrays[member / in_each * storage->tile_count], member % in_each, index};
  struct names choices = ensemble->config->ensemble.times;
  *time = (struct valid_time){NAN, false};
  for (int64_t c = 0; c < choices.count && isnan(time->value); c++)
    if (!try_setting(ctx, &moment, choices.items[c], time)) return false;
  const struct array *coordinate = isnan(time->value) ? find_time_coordinate(ctx, &moment) : NULL;
  return !coordinate || read_time(ctx, &moment, coordinate, time);
}

static const char *member_name(struct context *ctx, const struct variable *variable, int64_t member) {
  const struct storage *storage = variable->storage;
  const char *path = storage->arrays[member / storage->slabs.extent[MEMBER] * storage->tile_count]->path;
  return storage->slabs.extent[MEMBER] > 1 ? format(ctx, "member %lld of %s", (long long)member + 1, path) : path;
}

static const char *valid_text(struct context *ctx, struct valid_time time) {
  return time.dated ? time_text(ctx, time.value) : format(ctx, "%.12g", time.value);
}

bool compare_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                   struct valid_time *first, const char **difference) {
  const struct storage *storage = variable->storage;
  struct valid_time time;
  *first = (struct valid_time){NAN, false};
  for (int64_t member = 0, stating = 0; member < variable->members && !*difference; member++) {
    if (!find_valid_time(ctx, ensemble, variable, member, storage->time < 0 ? 0 : storage->layout.fixed[storage->time],
                         &time))
      return false;
    if (isnan(first->value)) *first = time, stating = member;
    if (time.dated == first->dated && fabs(time.value - first->value) > (time.dated ? 1 : 1e-9 * fabs(first->value)))
      *difference = format(ctx, "%s is valid at %s, but %s at %s", member_name(ctx, variable, member),
                           valid_text(ctx, time), member_name(ctx, variable, stating), valid_text(ctx, *first));
  }
  return true;
}
