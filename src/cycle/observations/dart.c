/* Observations from DART's obs_seq files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grid/grid.h"
#include "observations/lines.h"
#include "observations/obs_seq.h"
#include "observations/readers.h"
#include "support/calendar.h"
#include "support/ranks.h"

enum { UNDEFINED = -2, SURFACE = -1, MODEL_LEVEL = 1, IN_PASCALS = 2, IN_METRES = 3, SCALE_HEIGHT = 4 };
enum { DARTS_MAX_QC = 3 };

/* The observations before and after one in DART's list, counting from 1; or -1. */
struct link_pair {
  int32_t previous, next;
};

struct reader {
  struct obs_seq sequence;
  struct table *table;
  struct source *source;
  enum location_form form;

  int64_t value_copy, members, *member_copies;
  int64_t qc;     /* which flag decides, or -1 */
  bool filter_qc; /* it is the one that DART's filter gave */
  bool uses_evaluated;
  double max_qc, *predictions;
  const char *calendar;
  struct link_pair *links; /* for each of this rank's observations */
};

static double known(double value) { return value == OBS_SEQ_MISSING ? NAN : value; }

static bool find_copies(struct context *ctx, struct reader *reader) {
  static const char prior[] = "prior ensemble member";
  struct names copies = reader->sequence.copies;
  reader->member_copies = allocate(ctx, copies.count, sizeof *reader->member_copies);
  reader->value_copy = -1;
  for (int64_t c = 0; c < copies.count; c++) {
    const char *name = copies.items[c];
    if (strncmp(name, prior, sizeof prior - 1) == 0) {
      if (strtoll(name + sizeof prior - 1, NULL, 10) != reader->members + 1)
        return fail(ctx, "expected the prior members in order, from 1, but found '%s'", name);
      reader->member_copies[reader->members++] = c;
    } else if (strcasestr(name, "observation") && !strcasestr(name, "error")) {
      if (reader->value_copy >= 0) return fail(ctx, "'%s' is a second copy that could be the observed value", name);
      reader->value_copy = c;
    }
  }
  if (reader->value_copy < 0)
    return fail(ctx, "no copy has 'observation' in its name, so the file has no observed values");
  reader->predictions = allocate(ctx, reader->members, sizeof *reader->predictions);
  return expect_predictions(ctx, reader->table, reader->members);
}

/* DART's own choice, unless the settings name one. */
static void find_qc(struct context *ctx, struct reader *reader) {
  const char *key = "Observations/Columns/QC";
  struct names qcs = reader->sequence.qcs;
  int64_t named = find_name(qcs, first_text(&reader->table->config->observations.titles[TITLE_QC]));
  reader->qc = named;
  for (int64_t q = 0; q < qcs.count && named < 0; q++) {
    const char *name = qcs.items[q];
    bool incoming =
        strstr(name, "QC") || strstr(name, "qc") || strstr(name, "Quality Control") || strstr(name, "QUALITY CONTROL");
    if (is_one_of(name, "DART quality control") || (incoming && reader->qc < 0)) reader->qc = q;
  }
  reader->filter_qc = reader->qc >= 0 && is_one_of(qcs.items[reader->qc], "DART quality control");
  if (qcs.count && named < 0 && !reader->filter_qc && reader->qc != 0)
    warn(ctx, "%s: by its name, '%s' is no quality flag to DART, so it is ignored; %s can name the one to use",
         reader->source->path, qcs.items[0], key);
}

/* The filter's 2 and 3 say only that its own posterior could not be predicted. */
static bool passes(const struct reader *reader, double qc) {
  if (!reader->filter_qc) return passes_qc(qc, reader->max_qc);
  bool only_evaluated = qc == 1 || qc == 3;
  return qc == 0 || qc == 2 || (only_evaluated && reader->uses_evaluated);
}

static int32_t link_number(double link) { return (int32_t)fmax(-1, fmin(link, MAX_OBSERVATIONS)); }

static bool take_location(struct context *ctx, const struct obs_seq_record *record, double *numbers,
                          struct kind *kind) {
  bool sphere = record->form == LOC_3D;
  for (int q = OBS_X; q <= (record->form == LOC_1D ? OBS_X : OBS_Y); q++)
    numbers[q] = known(record->location[q]) / (sphere ? RADIANS_PER_DEGREE : 1);
  if (record->form == LOC_1D) return true;
  if (sphere && fabs(fabs(numbers[OBS_Y]) - 90) < 1e-5) numbers[OBS_Y] = copysign(90, numbers[OBS_Y]);
  if (!sphere) kind->units[OBS_X] = kind->units[OBS_Y] = "m";
  double level = known(record->location[2]);
  kind->at_surface = sphere && record->location[3] == SURFACE;
  switch (sphere ? (int64_t)record->location[3] : IN_METRES) {
    case UNDEFINED: return true;
    case MODEL_LEVEL: return numbers[OBS_LEVEL] = level, kind->units[OBS_LEVEL] = "1", true;
    case IN_PASCALS: return numbers[OBS_PRESSURE] = level, kind->units[OBS_PRESSURE] = "Pa", true;
    case SURFACE:
      numbers[OBS_ELEVATION] = level;
      kind->units[OBS_ELEVATION] = "m";
      return true;
    case IN_METRES: return numbers[OBS_HEIGHT] = level, kind->units[OBS_HEIGHT] = "m", true;
    case SCALE_HEIGHT: return numbers[OBS_LEVEL] = level, kind->units[OBS_LEVEL] = "scale height", true;
    default: return fail(ctx, "%.0f is no kind of vertical coordinate", record->location[3]);
  }
}

/* A negative number names an entry of DART's state. */
static bool take_type(struct context *ctx, const struct obs_seq *sequence, struct kind *kind) {
  int64_t number = sequence->record.type, low = 0;
  for (int64_t high = sequence->type_count; high - low > 1;)
    *(sequence->types[(low + high) / 2].number <= number ? &low : &high) = (low + high) / 2;
  bool listed = sequence->type_count && sequence->types[low].number == number;
  kind->type = listed ? sequence->types[low].name : "identity";
  return listed || number < 0 || fail(ctx, "type %lld is not in the file's table of types", (long long)number);
}

static double time_of(const struct reader *reader, const struct obs_seq_record *record) {
  enum { DAY = 86400, DAYS_TO_1970 = 134774 }; /* from 1601 */
  if (same_text(reader->calendar, "Gregorian")) return (record->days - DAYS_TO_1970) * DAY + record->seconds;
  return decode_time(record->days, "days since 0001-01-01", reader->calendar) + record->seconds;
}

static bool take_record(struct context *ctx, struct reader *reader) {
  struct table *table = reader->table;
  const struct obs_seq_record *record = &reader->sequence.record;
  struct observation observation = blank_observation(record->place, 0);
  struct kind kind = {.place = record->place, .external = reader->members ? 0 : record->external_count};
  kind.has_predictions = reader->members || (kind.external && kind.external == table->members);
  if (record->form != reader->form) return fail(ctx, "the location is of another kind than the first one");
  for (int64_t m = 0; m < reader->members; m++)
    reader->predictions[m] = known(record->values[reader->member_copies[m]]);
  for (int64_t m = 0; m < kind.external; m++) record->external[m] = known(record->external[m]);
  double variance = known(record->variance);
  observation.numbers[OBS_VALUE] = known(record->values[reader->value_copy]);
  observation.numbers[OBS_ERROR] = copysign(sqrt(fabs(variance)), variance);
  observation.numbers[OBS_TIME] = time_of(reader, record);
  if (reader->qc >= 0 && !passes(reader, record->values[reader->sequence.copies.count + reader->qc]))
    observation.flag = FLAG_QC;
  int64_t index = table->count - table->first_observation;
  reader->links = make_room(ctx, reader->links, index, sizeof *reader->links);
  reader->links[index] = (struct link_pair){link_number(record->links[0]), link_number(record->links[1])};
  return take_location(ctx, record, observation.numbers, &kind) && take_type(ctx, &reader->sequence, &kind) &&
         find_kind(ctx, table, &kind, &observation.kind) &&
         add_observation(ctx, table, &observation, reader->members ? reader->predictions : record->external);
}

static bool fail_here(struct context *ctx, const struct reader *reader) {
  return fail_at(ctx, reader->source, reader->sequence.binary ? reader->sequence.record.place : reader->sequence.line);
}

/* Every rank reads the first observation, which shows what the locations are. */
static bool read_first(struct context *ctx, struct reader *reader, bool *any) {
  struct source *source = reader->source;
  if (!has_record(ctx, &reader->sequence, any) || (*any && !read_record(ctx, &reader->sequence))) return false;
  reader->form = reader->sequence.record.form;
  source->geographic = source->has_vertical[ON_LEVELS] = source->has_vertical[PRESSURE] = reader->form == LOC_3D;
  source->has_vertical[HEIGHT] = reader->form != LOC_1D;
  source->axes = reader->form == LOC_1D ? 1 : 2;
  source->has_elevation = reader->form == LOC_3D;
  source->has_times = source->mixes_verticals = source->has_depths_as_heights = true;
  return true;
}

static bool read_text_share(struct context *ctx, struct reader *reader) {
  struct obs_seq *sequence = &reader->sequence;
  int64_t from = sequence->offset, line = sequence->line;
  if (!read_first(ctx, reader, &(bool){0})) return fail_here(ctx, reader);
  struct lines share = share_lines(ctx, sequence->file, from, line, false);
  if (share.begin == share.end) return true;
  if (!seek_record(ctx, sequence, share.begin, share.first, share.begin > from)) return fail_here(ctx, reader);
  while (sequence->text && sequence->offset < share.end) {
    if (!read_record(ctx, sequence)) return fail_here(ctx, reader);
    if (!take_record(ctx, reader)) return fail_at(ctx, reader->source, sequence->record.place);
  }
  return true;
}

/* Records have no fixed length, so each rank passes over those before its own. The last takes any surplus. */
static bool read_binary_share(struct context *ctx, struct reader *reader) {
  struct obs_seq *sequence = &reader->sequence;
  struct range share = share_of(ctx, sequence->count);
  bool more = false, ok = read_first(ctx, reader, &more);
  for (int64_t k = 0; ok && more && (k < share.end || ctx->rank == ctx->ranks - 1); k++)
    ok = (k < share.begin || take_record(ctx, reader)) && has_record(ctx, sequence, &more) &&
         (!more || read_record(ctx, sequence));
  return ok || fail_here(ctx, reader);
}

/* Marks the observations on the list. Returns whether it is sound: each links back to the one before it, so that there
 * is no loop, and it ends where the header says. */
static bool follow_links(const struct link_pair *links, int64_t count, const double ends[2], bool *listed) {
  int64_t previous = -1, number = link_number(ends[0]);
  while (number >= 1 && number <= count && links[number - 1].previous == previous) {
    listed[number - 1] = true;
    previous = number;
    number = links[number - 1].next;
  }
  return number == -1 && previous >= 1 && (double)previous == ends[1];
}

/* DART deletes an observation by linking past it. Other tools write links that are merely broken, and delete none. */
static void flag_deleted(struct context *ctx, const struct reader *reader) {
  const struct table *table = reader->table;
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  sent[0] = (int)(table->count - table->first_observation);
  struct routes routes = plan_routes(ctx, sent);
  struct link_pair *links = exchange(ctx, routes, reader->links, sizeof *links);

  bool *listed = allocate(ctx, routes.received_count, sizeof *listed);
  if (!follow_links(links, routes.received_count, reader->sequence.ends, listed))
    memset(listed, true, routes.received_count);

  bool *own = exchange(ctx, reversed(routes), listed, sizeof *listed);
  for (int64_t i = table->first_observation; i < table->count; i++)
    if (!own[i - table->first_observation]) table->observations[i].flag = FLAG_QC;
  release(own);
  release(listed);
  release(links);
  release(reader->links);
}

/* The files state no units. Most of DART's converters write a salinity in kg/kg, but some in psu, under the same types.
 * No sea has more than 0.1 kg/kg, and none less than 0.1 psu, so each type gets the units that most of its values suit.
 */
static void label_salinities(struct context *ctx, struct table *table) {
  const double dividing_value = 0.1;
  int32_t count = table->kind_count - table->first_kind;
  int64_t *lead_of_psu = allocate(ctx, count, sizeof *lead_of_psu);
  for (int64_t i = table->first_observation; i < table->count; i++) {
    double value = table->observations[i].numbers[OBS_VALUE];
    if (value > 0) lead_of_psu[table->observations[i].kind - table->first_kind] += value > dividing_value ? 1 : -1;
  }
  sum_over_ranks(ctx, lead_of_psu, count);

  for (int32_t k = 0; k < count; k++) {
    struct kind *kind = &table->kinds[table->first_kind + k];
    if (strstr(kind->type, "SALINITY") || same_text(kind->type, "SATELLITE_SSS"))
      kind->units[OBS_VALUE] = lead_of_psu[k] > 0 ? "psu" : "kg/kg";
  }
  release(lead_of_psu);
}

bool read_dart(struct context *ctx, FILE *file, struct table *table) {
  struct reader *reader = allocate(ctx, 1, sizeof *reader);
  struct obs_seq *sequence = &reader->sequence;
  struct source *source = reader->source = begin_source(ctx, table, DART, "line");
  reader->table = table;
  reader->max_qc = max_qc_of(table, DARTS_MAX_QC);
  reader->uses_evaluated = table->config->observations.uses_evaluated;
  reader->calendar = table->config->observations.dart_calendar;
  bool opened = open_obs_seq(ctx, file, sequence);
  if (sequence->binary) source->place_name = "observation";
  if (!opened && !sequence->binary) return fail_here(ctx, reader);
  if (!opened)
    return fail(ctx, "%s: %s; if DART reads it, its obs_sequence_tool can make it text", source->path, ctx->message);
  if (!find_copies(ctx, reader)) return fail(ctx, "%s: %s", source->path, ctx->message);
  find_qc(ctx, reader);
  if (!end_source(ctx, table, sequence->binary ? read_binary_share(ctx, reader) : read_text_share(ctx, reader)))
    return false;
  if (source->count != sequence->count)
    return source->count < sequence->count ? fail(ctx, "%s: the file ends after %lld of its %lld observations",
                                                  source->path, (long long)source->count, (long long)sequence->count)
                                           : fail(ctx, "%s: there are more observations than the %lld of num_obs",
                                                  source->path, (long long)sequence->count);
  flag_deleted(ctx, reader);
  label_salinities(ctx, table);
  return true;
}
