#include "command/observations/table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "command/observations/readers.h"
#include "command/support/dataset.h"
#include "command/support/paths.h"
#include "command/support/progress.h"
#include "command/support/ranks.h"

const char *place_name(const struct source *source) { return source->format == IODA ? "location" : "line"; }

bool fail_at(const struct source *source, int64_t place) {
  return fail("%s, %s %lld: %s", source->path, place_name(source), (long long)place, failure_message());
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
                                           [FLAG_NO_VARIABLE] = "no variable"};
  return names[flag];
}

bool expect_predictions(struct table *table, struct source *source, int64_t count) {
  source->has_predictions = count > 0;
  if (count > MAX_PREDICTIONS) return fail("it has predictions of more than the limit of %d members", MAX_PREDICTIONS);
  if (!table->members) table->members = count;
  return count == 0 || count == table->members ||
         fail("it has predictions of %lld members, but the ensemble has %lld", (long long)count,
              (long long)table->members);
}

struct indexed_kind {
  struct kind kind;
  int32_t index;
};

static int compare_texts(const char *a, const char *b) { return a == b ? 0 : a && b ? strcmp(a, b) : a ? 1 : -1; }

static int compare_kinds(const void *first, const void *second) {
  const struct kind *a = first, *b = second;
  int order = ((uintptr_t)a->source > (uintptr_t)b->source) - ((uintptr_t)a->source < (uintptr_t)b->source);
  if (!order) order = compare_texts(a->type, b->type);
  if (!order) order = compare_texts(a->variable, b->variable);
  for (int q = 0; q < QUANTITIES && !order; q++) order = compare_texts(a->units[q], b->units[q]);
  return order;
}

static const char *copy(const char *text) { return text ? format("%s", text) : NULL; }

bool find_kind(struct table *table, const struct kind *kind, int32_t *index) {
  struct indexed_kind **known = tfind(kind, &table->kind_index, compare_kinds);
  if (known) {
    *index = (*known)->index;
    return true;
  }
  if (table->kind_count == MAX_KINDS)
    return fail("there are more than the limit of %d combinations of file, type, variable and units", MAX_KINDS);
  struct indexed_kind *added = lasting(1, sizeof *added);
  added->kind = (struct kind){kind->source, copy(kind->type), copy(kind->variable), .place = kind->place};
  for (int q = 0; q < QUANTITIES; q++) added->kind.units[q] = copy(kind->units[q]);
  *index = added->index = table->kind_count++;
  table->kinds = make_room(table->kinds, *index, sizeof *table->kinds);
  table->kinds[*index] = added->kind;
  return tsearch(added, &table->kind_index, compare_kinds) || fail("there is no memory left");
}

bool is_ours(const struct table *table) { return table->total / BLOCK % rank_count == this_rank; }

bool passes_qc(double qc, double most) { return qc >= 0 && qc <= most; }

bool add_observation(struct table *table, const struct observation *observation, const double *predictions) {
  if (table->total == MAX_OBSERVATIONS)
    return fail("there are more than the limit of %d observations", MAX_OBSERVATIONS);
  if (is_ours(table)) {
    table->observations = make_room(table->observations, table->count, sizeof *observation);
    table->observations[table->count] = *observation;
    table->observations[table->count++].id = table->total;
    if (table->kinds[observation->kind].source->has_predictions) {
      size_t row = table->members * sizeof *predictions;
      table->predictions = make_room(table->predictions, table->prediction_count, row);
      memcpy(table->predictions + table->prediction_count++ * table->members, predictions, row);
    }
  }
  if (++table->total % (1 << 18) == 0) show_progress(0, 0);
  return true;
}

static bool read_text_file(FILE *file, struct source *source, struct table *table) {
  char start[64] = "";
  size_t length = fread(start, 1, sizeof start - 1, file);
  rewind(file);
  const char *word = memmem(start, length, "obs_sequence", 12);
  bool binary = memchr(start, '\0', length) != NULL;
  if (word && binary)
    return fail("%s is a binary obs_seq file; DART's obs_sequence_tool can make it text", source->path);
  source->format = word && strchr("\r\n", word[12 + strspn(word + 12, " ")]) ? DART : CSV;
  return source->format == DART ? read_dart(file, source, table) : read_csv(file, source, table);
}

bool read_observation_file(const char *path, struct table *table) {
  struct source *source = lasting(1, sizeof *source);
  *source = (struct source){.path = path, .format = IODA};
  if (!check_regular_file(path)) return false;
  if (is_netcdf(path)) return read_ioda(source, table);
  FILE *file = fopen(path, "rb");
  if (!file) return fail_on_file(path, "read");
  bool ok = read_text_file(file, source, table);
  if (ferror(file)) ok = fail_on_file(path, "read");
  fclose(file);
  return ok;
}

bool read_observations(struct table *table) {
  struct names patterns = setting_list(table->settings, "Observations/Files");
  if (!agree(expand_patterns("Observations/Files", patterns, &table->paths))) return false;
  for (int64_t f = 0; f < table->paths.count; f++) {
    bool ok = read_observation_file(table->paths.items[f], table);
    if (!ok) place_failure(table->total);
    if (!agree(ok)) return false;
  }
  return true;
}

static void keep(void *kind) { (void)kind; }

void free_table(struct table *table) {
  tdestroy(table->kind_index, keep);
  release(table->observations);
  release(table->predictions);
}
