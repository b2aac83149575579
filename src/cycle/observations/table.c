#include "observations/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/ranks.h"

struct table new_table(struct context *ctx, const struct config *config, bool sphere, int64_t members) {
  (void)ctx;
  struct table table = {config, sphere, members};
  table.needs_times = config->observations.has_window || config->localization.has_time_cutoff ||
                      config->observations.time_matching != AT_ANALYSED_TIME;
  for (int64_t t = 0; t < config->type_names.names.count; t++) {
    table.has_errors |= !isnan(config->types[t].error);
    table.needs_times |= config->types[t].reduction.hours > 0;
  }
  table.checks_times = table.needs_times;
  return table;
}

bool fail_at(struct context *ctx, const struct source *source, int64_t place) {
  record_failure(ctx, "%s, %s %lld: %s", source->path, source->place_name, (long long)place, ctx->message);
  place_failure(ctx, place);
  return false;
}

const char *flag_name(int flag) {
  static const char *const names[FLAGS] = {[KAIROS_FLAG_USED] = "used",
                                           [KAIROS_FLAG_NO_VALUE] = "no value",
                                           [KAIROS_FLAG_NO_PREDICTION] = "masked or not predicted",
                                           [KAIROS_FLAG_OUTLIER] = "outlier",
                                           [KAIROS_FLAG_MONITORED] = "monitored",
                                           [FLAG_QC] = "failed qc",
                                           [FLAG_OUTSIDE] = "outside the grid",
                                           [FLAG_NO_POSITION] = "no position",
                                           [FLAG_NO_LEVEL] = "no usable level",
                                           [FLAG_NO_VARIABLE] = "no variable",
                                           [FLAG_NO_TIME] = "no time",
                                           [FLAG_OUTSIDE_WINDOW] = "outside the window",
                                           [FLAG_OUTSIDE_TIMES] = "outside the forecast times",
                                           [FLAG_DUPLICATE] = "duplicate",
                                           [FLAG_THINNED] = "thinned",
                                           [FLAG_MERGED] = "merged",
                                           [FLAG_NO_ERROR] = "no usable error",
                                           [FLAG_IMPOSSIBLE] = "impossible value",
                                           [FLAG_FAR_FROM_GROUND] = "far from the ground"};
  return names[flag];
}

const char *format_name(const struct source *source) {
  static const char *const names[] = {[CSV] = "CSV",
                                      [IODA] = "IODA",
                                      [DART] = "DART obs_seq",
                                      [ARGO] = "Argo profiles",
                                      [GRIDDED] = "a gridded product"};
  return names[source->format];
}

bool has_number(const struct kind *kind, enum number number) {
  const struct source *source = kind->source;
  bool in_file = number == OBS_ELEVATION ? source->has_elevation : source->has_vertical[number - OBS_LEVEL];
  return in_file && (!source->mixes_verticals || kind->units[number]);
}

struct range share_of(struct context *ctx, int64_t count) {
  int64_t each = count / ctx->ranks, rest = count % ctx->ranks, rank = ctx->rank;
  return (struct range){each * rank + smaller(rank, rest), each * (rank + 1) + smaller(rank + 1, rest)};
}

bool expect_predictions(struct context *ctx, struct table *table, int64_t count) {
  if (count > MAX_PREDICTIONS)
    return fail(ctx, "it has predictions of more than the limit of %d members", MAX_PREDICTIONS);
  if (!table->members) table->members = count;
  return count == 0 || count == table->members ||
         fail(ctx, "it has predictions of %lld members, but the ensemble has %lld", (long long)count,
              (long long)table->members);
}

double max_qc_of(const struct table *table, double otherwise) {
  return isnan(table->config->observations.max_qc) ? otherwise : table->config->observations.max_qc;
}

bool passes_qc(double qc, double most) { return qc >= 0 && qc <= most; }

/* ---- Reports from the ground ---- */

/* In metres: a standard wind mast, and the rounding of an elevation. */
#define TALLEST_MAST 10.5

void find_metres(struct context *ctx, const char *const units[NUMBERS], double metres[2]) {
  const char *const own[] = {units[OBS_HEIGHT], units[OBS_ELEVATION]};
  for (int i = 0; i < LENGTH(own); i++) {
    struct conversion conversion;
    metres[i] = find_conversion(ctx, stated_units(own[i]), "m", &conversion) ? conversion.scale : NAN;
  }
}

bool is_at_ground(const struct source *source, const double *numbers, const double metres[2]) {
  if (!source->has_elevation || isnan(metres[1])) return false;
  bool has_any_vertical = false;
  for (int v = 0; v < VERTICALS; v++) has_any_vertical |= source->has_vertical[v];
  if (!has_any_vertical) return true;
  if (!isnan(numbers[OBS_LEVEL]) || !isnan(numbers[OBS_DEPTH])) return false;

  double height = numbers[OBS_HEIGHT] * metres[0];
  double mast = height - numbers[OBS_ELEVATION] * metres[1];
  if (mast < 0 && height > 0) mast = height; /* so the height is counted from the ground */

  /* Some files give an aircraft's altitude as its elevation too, but then also its pressure. */
  return mast <= TALLEST_MAST && (mast > 0 || (mast == 0 && isnan(numbers[OBS_PRESSURE])));
}

/* ---- Kinds ---- */

enum { TEXTS = NUMBERS + 3 };

static const char **text_of(struct kind *kind, int t) {
  return t < NUMBERS        ? &kind->units[t]
         : t == NUMBERS     ? &kind->type
         : t == NUMBERS + 1 ? &kind->variable
                            : &kind->standard_name;
}

static bool is_same_kind(struct kind *a, struct kind *b) {
  for (int t = TEXTS - 1; t >= 0; t--)
    if (*text_of(a, t) != *text_of(b, t) && !same_text(*text_of(a, t), *text_of(b, t))) return false;
  return a->at_surface == b->at_surface && a->has_predictions == b->has_predictions && a->external == b->external;
}

/* All that tells a source's kinds apart. Each text follows its length, which is -1 for none. */
static char *spell_kind(struct context *ctx, struct kind *kind) {
  size_t size = 64;
  for (int t = 0; t < TEXTS; t++) size += 24 + (*text_of(kind, t) ? strlen(*text_of(kind, t)) : 0);
  char *spelled = allocate(ctx, (int64_t)size, 1), *end = spelled;
  end += sprintf(end, "%d %d %lld ", kind->at_surface, kind->has_predictions, (long long)kind->external);
  for (int t = 0; t < TEXTS; t++) {
    const char *text = *text_of(kind, t);
    end = text ? end + sprintf(end, "%zu:%s", strlen(text), text) : stpcpy(end, "-1:");
  }
  return spelled;
}

static struct kind read_kind(struct context *ctx, char *spelled) {
  struct kind kind = {0};
  kind.at_surface = strtol(spelled, &spelled, 10), kind.has_predictions = strtol(spelled, &spelled, 10);
  kind.external = strtoll(spelled, &spelled, 10);
  for (int t = 0; t < TEXTS; t++) {
    int length = (int)strtol(spelled, &spelled, 10);
    if (length >= 0) *text_of(&kind, t) = format(ctx, "%.*s", length, spelled + 1);
    spelled += 1 + larger(0, length);
  }
  return kind;
}

/* Takes `spelled` over. */
static bool enter_kind(struct context *ctx, struct table *table, char *spelled, int64_t place, int32_t *index) {
  *index = table->last_kind = table->first_kind + (int32_t)enter_name(ctx, &table->kind_index, spelled);
  if (*index < table->kind_count) return release(spelled), true;
  if (table->kind_count == MAX_KINDS)
    return fail(ctx, "there are more than the limit of %d combinations of file, type, variable and units", MAX_KINDS);
  table->kinds = make_room(ctx, table->kinds, table->kind_count++, sizeof *table->kinds);
  table->kinds[*index] = read_kind(ctx, spelled);
  table->kinds[*index].source = table->sources[table->source_count - 1], table->kinds[*index].place = place;
  return true;
}

bool find_kind(struct context *ctx, struct table *table, const struct kind *kind, int32_t *index) {
  enum { RECENT = 4 };
  struct kind sought = *kind;
  for (int32_t k = 0; k <= RECENT; k++) {
    *index = k ? table->kind_count - k : table->last_kind;
    if (*index >= table->first_kind && *index < table->kind_count && is_same_kind(&sought, &table->kinds[*index]))
      return true;
  }
  return enter_kind(ctx, table, spell_kind(ctx, &sought), kind->place, index);
}

/* Lists the source's kinds in the order in which its file first has them. */
static bool join_kinds(struct context *ctx, struct table *table) {
  struct names own = table->kind_index.names;
  int64_t size = 0, *starts;
  for (int64_t k = 0; k < own.count; k++) size += (int64_t)strlen(own.items[k]) + 24;
  char *packed = allocate(ctx, size, 1), *end = packed;
  for (int64_t k = 0; k < own.count; k++)
    end += 1 + sprintf(end, "%lld %s", (long long)table->kinds[table->first_kind + k].place, own.items[k]);
  char *all = gather_on_all(ctx, packed, end - packed, &starts);
  int32_t *joined = allocate(ctx, own.count, sizeof *joined), count = 0, index;
  table->kind_count = table->first_kind, table->kind_index = (struct name_index){0};
  for (char *at = all, *spelled; at < all + starts[ctx->ranks]; at += strlen(at) + 1) {
    int64_t place = strtoll(at, &spelled, 10);
    if (!enter_kind(ctx, table, format(ctx, "%s", spelled + 1), place, &index)) return false;
    if (at >= all + starts[ctx->rank] && count < own.count) joined[count++] = index;
  }
  for (int64_t i = table->first_observation; i < table->count; i++)
    table->observations[i].kind = joined[table->observations[i].kind - table->first_kind];
  release(packed), release(all), release(starts), release(joined);
  return true;
}

/* ---- Sources ---- */

struct source *begin_source(struct context *ctx, struct table *table, enum file_format format, const char *place_name) {
  struct source *source = allocate(ctx, 1, sizeof *source);
  int64_t file = table->paths.count - 1;
  *source = (struct source){table->paths.items[file], NULL,     format,       place_name,
                            table->source_count,      file,     table->total, .channels = 1,
                            .geographic = true,       .axes = 2};
  table->sources = make_room(ctx, table->sources, table->source_count, sizeof(struct source *));
  table->first_observation = table->count, table->first_kind = table->kind_count;
  table->kind_index = (struct name_index){0};
  return table->sources[table->source_count++] = source;
}

void restart_source(struct table *table) {
  while (table->count > table->first_observation)
    table->prediction_count -= table->observations[--table->count].row >= 0;
}

bool end_source(struct context *ctx, struct table *table, bool ok) {
  struct source *source = table->sources[table->source_count - 1];
  if (!agree(ctx, ok)) return false;
  int64_t own = table->count - table->first_observation, id = table->total + sum_before_rank(ctx, own);
  source->count = own;
  sum_over_ranks(ctx, &source->count, 1);
  if ((table->total += source->count) > MAX_OBSERVATIONS)
    return fail(ctx, "%s: there are more than the limit of %d observations", source->path, MAX_OBSERVATIONS);
  for (int64_t i = table->first_observation; i < table->count; i++) table->observations[i].id = (int32_t)id++;
  return ctx->ranks == 1 || join_kinds(ctx, table) || fail(ctx, "%s: %s", source->path, ctx->message);
}

struct observation blank_observation(int64_t place, int32_t kind) {
  struct observation observation = {.place = place, .kind = kind};
  for (int q = 0; q < NUMBERS; q++) observation.numbers[q] = NAN;
  return observation;
}

bool add_observation(struct context *ctx, struct table *table, const struct observation *observation,
                     const double *predictions) {
  if (table->count == MAX_OBSERVATIONS)
    return fail(ctx, "there are more than the limit of %d observations", MAX_OBSERVATIONS);
  table->observations = make_room(ctx, table->observations, table->count, sizeof *observation);
  struct observation *added = &table->observations[table->count++];
  *added = *observation;
  added->row = added->rank = -1;
  if (table->kinds[observation->kind].has_predictions) {
    size_t bytes = table->members * sizeof *predictions;
    table->predictions = make_room(ctx, table->predictions, table->prediction_count, bytes);
    added->row = (int32_t)table->prediction_count++;
    memcpy(table->predictions + added->row * table->members, predictions, bytes);
  }
  if (table->count % (1 << 18) == 0) show_progress(ctx, 0, 0);
  return true;
}
