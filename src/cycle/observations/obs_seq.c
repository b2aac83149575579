#include "observations/obs_seq.h"

#include <stdlib.h>
#include <string.h>

#include "observations/table.h"

static const char signature[] = "obs_sequence";

/* In a binary file it follows its length. */
static bool find_signature(FILE *file, bool *binary, bool *swapped) {
  char start[64] = "";
  int32_t marker;
  rewind(file);
  size_t length = fread(start, 1, sizeof start - 1, file), size = sizeof signature - 1;
  rewind(file);
  const char *word = memmem(start, length, signature, size);
  memcpy(&marker, start, sizeof marker);
  *binary = memchr(start, '\0', length) != NULL, *swapped = marker != (int32_t)size;
  return word && (*binary || strchr("\r\n", word[size + strspn(word + size, " ")]));
}

bool is_obs_seq(FILE *file) { return find_signature(file, &(bool){0}, &(bool){0}); }

bool check_count(struct context *ctx, double count, double limit, const char *things) {
  return (count >= 0 && count <= limit) ||
         fail(ctx, "the file claims %.0f %s; the limit is %.0f", count, things, limit);
}

bool set_counts(struct context *ctx, struct obs_seq *sequence, const double counts[3]) {
  if (!check_count(ctx, counts[0], MAX_COPIES, "copies") || !check_count(ctx, counts[1], MAX_COPIES, "QC values") ||
      !check_count(ctx, counts[2], MAX_OBSERVATIONS, "observations"))
    return false;
  sequence->count = (int64_t)counts[2];
  sequence->record.values = allocate(ctx, (int64_t)(counts[0] + counts[1]), sizeof(double));
  return true;
}

void add_bytes(struct context *ctx, struct bytes *bytes, const void *from, int64_t count) {
  if (bytes->count + count >= bytes->room) {
    char *more = allocate(ctx, bytes->room = 2 * (bytes->count + count + 1), 1);
    if (bytes->count) memcpy(more, bytes->items, bytes->count);
    release(bytes->items);
    bytes->items = more;
  }
  memcpy(bytes->items + bytes->count, from, count);
  bytes->count += count;
}

bool expect_external(struct context *ctx, struct obs_seq_record *record, double count) {
  if (!check_count(ctx, count, MAX_PREDICTIONS, "values of external_FO")) return false;
  release(record->external);
  record->external = allocate(ctx, record->external_count = (int64_t)count, sizeof(double));
  return true;
}

static int compare_types(const void *a, const void *b) {
  int64_t first = ((const struct obs_seq_type *)a)->number, second = ((const struct obs_seq_type *)b)->number;
  return (first > second) - (first < second);
}

bool open_obs_seq(struct context *ctx, FILE *file, struct obs_seq *sequence) {
  *sequence = (struct obs_seq){file};
  if (!find_signature(file, &sequence->binary, &sequence->swapped)) return fail(ctx, "this is no obs_seq file");
  if (!(sequence->binary ? read_binary_header(ctx, sequence) : read_text_header(ctx, sequence))) return false;
  qsort(sequence->types, sequence->type_count, sizeof *sequence->types, compare_types);
  return true;
}

bool has_record(struct context *ctx, struct obs_seq *sequence, bool *has) {
  if (sequence->binary && !read_ahead(ctx, sequence, 1)) return false;
  *has = sequence->binary ? sequence->ahead_count > 0 : sequence->text != NULL;
  return true;
}

bool read_record(struct context *ctx, struct obs_seq *sequence) {
  sequence->record.definition.count = sequence->record.external_count = 0;
  return sequence->binary ? read_binary_record(ctx, sequence) : read_text_record(ctx, sequence);
}
