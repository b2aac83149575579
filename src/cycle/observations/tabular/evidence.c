/* Collects how a file spells its numbers and dates, on all ranks, and draws the conclusions. */
#include "observations/tabular/evidence.h"

#include <stdio.h>

#include "observations/spellings.h"
#include "support/ranks.h"

static enum decimal_mark index_of(char mark) { return mark == ',' ? COMMA : POINT; }

static void note(struct sighting *sighting, int64_t line, const char *text) {
  if (sighting->line) return;
  sighting->line = line;
  snprintf(sighting->example, sizeof sighting->example, "%.*s", LENGTH(sighting->example) - 1, text);
}

void note_mark(struct evidence *evidence, char mark, int64_t line, const char *text) {
  struct sighting *certain = &evidence->certain_marks[index_of(mark)];
  if (certain->line) return;
  note(&evidence->marks[index_of(mark)], line, text);
  if (!could_group_thousands(text)) note(certain, line, text);
}

void note_order(struct evidence *evidence, enum date_order order, int64_t line, const char *text) {
  if (order != NO_ORDER) note(&evidence->orders[order], line, text);
}

static void add_sightings(struct sighting *first, const struct sighting *later, int count) {
  for (int s = 0; s < count; s++)
    if (!first[s].line) first[s] = later[s];
}

void join_evidence(struct context *ctx, struct evidence *evidence) {
  int64_t *starts;
  struct evidence *all = gather_on_all(ctx, evidence, sizeof *evidence, &starts);
  *evidence = all[0];
  for (int r = 1; r < ctx->ranks; r++) {
    add_sightings(evidence->marks, all[r].marks, DECIMAL_MARKS);
    add_sightings(evidence->certain_marks, all[r].certain_marks, DECIMAL_MARKS);
    add_sightings(evidence->orders, all[r].orders, NO_ORDER);
  }
  release(starts);
  release(all);
}

bool check_marks(struct context *ctx, const struct source *source, const struct evidence *evidence, char delimiter,
                 bool ok) {
  bool is_comma_later = evidence->marks[COMMA].line >= evidence->marks[POINT].line;
  const struct sighting *earlier = &evidence->marks[is_comma_later ? POINT : COMMA];
  const struct sighting *later = &evidence->marks[is_comma_later ? COMMA : POINT];
  if (earlier->line && (ok || later->line <= ctx->message_place)) {
    record_failure(ctx,
                   "'%s' and '%s' on line %lld have different decimal marks; save the numbers with one mark and "
                   "without thousands separators",
                   later->example, earlier->example, (long long)earlier->line);
    ok = fail_at(ctx, source, later->line);
  }
  if (!agree(ctx, ok)) return false;

  enum decimal_mark unusual = usual_mark(delimiter) == ',' ? POINT : COMMA;
  const struct sighting *doubtful = &evidence->marks[unusual];
  if (!doubtful->line || evidence->certain_marks[unusual].line) return true;
  record_failure(ctx,
                 "'%s' could have a decimal mark or a thousands separator; set Observations/Decimal Mark, or save the "
                 "numbers without separators",
                 doubtful->example);
  return fail_at(ctx, source, doubtful->line);
}

char mark_of_numbers(const struct evidence *evidence) {
  if (evidence->marks[COMMA].line) return ',';
  return evidence->marks[POINT].line ? '.' : '\0';
}

enum date_order order_of_dates(const struct evidence *evidence) {
  if (!evidence->orders[EITHER_ORDER].line) return NO_ORDER;
  bool has_day_first = evidence->orders[DAY_FIRST].line;
  bool has_month_first = evidence->orders[MONTH_FIRST].line;
  if (has_day_first == has_month_first) return EITHER_ORDER;
  return has_day_first ? DAY_FIRST : MONTH_FIRST;
}
