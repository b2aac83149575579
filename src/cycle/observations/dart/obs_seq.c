/* Recognises an obs_seq file and its encoding, and calls that encoding's reader. */
#include "observations/dart/obs_seq.h"

#include <stdlib.h>
#include <string.h>

#include "observations/dart/binary.h"
#include "observations/dart/text.h"

/* The word that opens the file. In a text it has a line of its own, and in a binary file it follows its length. */
static const char signature[] = "obs_sequence";
enum { SIGNATURE_BYTES = sizeof signature - 1, OPENING_BYTES = 63 };

struct opening {
  bool has_signature, binary, swapped;
};

static struct opening read_opening(FILE *file) {
  char start[OPENING_BYTES + 1] = "";
  rewind(file);
  size_t length = fread(start, 1, OPENING_BYTES, file);
  rewind(file);

  int32_t marker;
  memcpy(&marker, start, sizeof marker);
  struct opening opening = {.binary = memchr(start, '\0', length) != NULL, .swapped = marker != SIGNATURE_BYTES};

  const char *word = memmem(start, length, signature, SIGNATURE_BYTES);
  if (!word) return opening;
  const char *rest = word + SIGNATURE_BYTES;
  opening.has_signature = opening.binary || strchr("\r\n", rest[strspn(rest, " ")]);
  return opening;
}

bool is_obs_seq(FILE *file) { return read_opening(file).has_signature; }

static int compare_types(const void *a, const void *b) {
  int64_t first = ((const struct obs_seq_type *)a)->number;
  int64_t second = ((const struct obs_seq_type *)b)->number;
  return (first > second) - (first < second);
}

bool open_obs_seq(struct context *ctx, FILE *file, struct obs_seq *sequence) {
  struct opening opening = read_opening(file);
  *sequence = (struct obs_seq){.file = file, .binary = opening.binary, .swapped = opening.swapped};
  if (!opening.has_signature) return fail(ctx, "this is no obs_seq file");

  bool ok = sequence->binary ? read_binary_header(ctx, sequence) : read_text_header(ctx, sequence);
  if (ok) qsort(sequence->types, sequence->type_count, sizeof *sequence->types, compare_types);
  return ok;
}

bool has_record(struct context *ctx, struct obs_seq *sequence, bool *has) {
  if (sequence->binary && !read_ahead(ctx, sequence, 1)) return false;
  *has = sequence->binary ? sequence->ahead_count > 0 : sequence->text != NULL;
  return true;
}

bool read_record(struct context *ctx, struct obs_seq *sequence) {
  sequence->record.definition.count = 0;
  sequence->record.external_count = 0;
  return sequence->binary ? read_binary_record(ctx, sequence) : read_text_record(ctx, sequence);
}
