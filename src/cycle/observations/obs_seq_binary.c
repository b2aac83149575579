/* Each of Fortran's records lies between two markers, which hold its length. */
#include <string.h>

#include "observations/obs_seq.h"

enum { WORD = 4, MAX_RECORD_BYTES = 1 << 24, MOST_METADATA = 100000 };

void copy_in_order(const struct obs_seq *sequence, void *to, const void *from, int bytes) {
  for (int b = 0; b < bytes; b++) ((char *)to)[b] = ((const char *)from)[sequence->swapped ? bytes - 1 - b : b];
}

bool read_ahead(struct context *ctx, struct obs_seq *sequence, int64_t count) {
  char first[WORD], block[4096];
  for (size_t read; sequence->ahead_count < count && (read = fread(first, 1, WORD, sequence->file)) > 0;) {
    int32_t length = -1;
    if (read == WORD) copy_in_order(sequence, &length, first, WORD);
    if (length < 0 || length > MAX_RECORD_BYTES) return fail(ctx, "a record has no valid length; is the file damaged?");
    sequence->ahead_starts = make_room(ctx, sequence->ahead_starts, sequence->ahead_count, sizeof(int64_t));
    sequence->ahead_starts[sequence->ahead_count++] = sequence->ahead.count;
    add_bytes(ctx, &sequence->ahead, first, WORD);
    for (int64_t left = length + WORD; left > 0; left -= (int64_t)read) {
      if (!(read = fread(block, 1, smaller(left, sizeof block), sequence->file)))
        return fail(ctx, "the file ends too soon; was it cut short?");
      add_bytes(ctx, &sequence->ahead, block, (int64_t)read);
    }
    if (memcmp(first, sequence->ahead.items + sequence->ahead.count - WORD, WORD) != 0)
      return fail(ctx, "a record's two lengths differ; is the file damaged?");
  }
  return true;
}

static int64_t start_of(const struct obs_seq *sequence, int64_t record) {
  return record < sequence->ahead_count ? sequence->ahead_starts[record] : sequence->ahead.count;
}

static int64_t length_of(const struct obs_seq *sequence, int64_t record) {
  return start_of(sequence, record + 1) - start_of(sequence, record) - WORD - WORD;
}

static const char *data_of(const struct obs_seq *sequence, int64_t record) {
  return sequence->ahead.items + start_of(sequence, record) + WORD;
}

static double integer_at(const struct obs_seq *sequence, int64_t record, int64_t byte) {
  int32_t integer;
  copy_in_order(sequence, &integer, data_of(sequence, record) + byte, WORD);
  return integer;
}

static double real_at(const struct obs_seq *sequence, int64_t record, int64_t index) {
  float narrow = 0;
  double wide = 0;
  int bytes = sequence->real_bytes;
  copy_in_order(sequence, bytes == WORD ? (void *)&narrow : &wide, data_of(sequence, record) + index * bytes, bytes);
  return bytes == WORD ? narrow : wide;
}

static void drop(struct obs_seq *sequence, int64_t count) {
  int64_t bytes = start_of(sequence, count);
  memmove(sequence->ahead.items, sequence->ahead.items + bytes, sequence->ahead.count -= bytes);
  sequence->ahead_count -= count;
  for (int64_t r = 0; r < sequence->ahead_count; r++)
    sequence->ahead_starts[r] = sequence->ahead_starts[r + count] - bytes;
}

static bool expect_length(struct context *ctx, struct obs_seq *sequence, int64_t record, int64_t least, int64_t most,
                          const char *meaning) {
  if (!read_ahead(ctx, sequence, record + 1)) return false;
  if (record >= sequence->ahead_count) return fail(ctx, "the file ends too soon; was it cut short?");
  int64_t length = length_of(sequence, record);
  return (length >= least && length <= most) ||
         fail(ctx, "expected %s, but found a record of %lld bytes", meaning, (long long)length);
}

/* A record of so many integers, and then a name unless `name` is NULL. */
static bool take(struct context *ctx, struct obs_seq *sequence, int64_t count, double *integers, const char **name,
                 const char *meaning) {
  if (!expect_length(ctx, sequence, 0, count * WORD, name ? MAX_LINE_BYTES : count * WORD, meaning)) return false;
  for (int64_t i = 0; i < count; i++) integers[i] = integer_at(sequence, 0, i * WORD);
  if (name)
    *name =
        trim(format(ctx, "%.*s", (int)(length_of(sequence, 0) - count * WORD), data_of(sequence, 0) + count * WORD));
  drop(sequence, 1);
  return true;
}

bool read_binary_header(struct context *ctx, struct obs_seq *sequence) {
  double counts[4] = {0}, number = 0;
  const char *name;
  if (!take(ctx, sequence, 0, NULL, &name, "obs_sequence") ||
      !take(ctx, sequence, 0, NULL, &name, "obs_type_definitions") ||
      !take(ctx, sequence, 1, counts, NULL, "the number of types") || !check_count(ctx, counts[0], MAX_TYPES, "types"))
    return false;
  sequence->types = allocate(ctx, (int64_t)counts[0], sizeof *sequence->types);
  while (sequence->type_count < (int64_t)counts[0]) {
    if (!take(ctx, sequence, 1, &number, &name, "a type's number and name")) return false;
    sequence->types[sequence->type_count++] = (struct obs_seq_type){(int64_t)number, name};
  }
  if (!take(ctx, sequence, 4, counts, NULL, "num_copies, num_qc, num_obs and max_num_obs") ||
      !set_counts(ctx, sequence, counts))
    return false;
  for (int64_t n = 0; n < (int64_t)(counts[0] + counts[1]); n++) {
    if (!take(ctx, sequence, 0, NULL, &name, "a name")) return false;
    add_name(ctx, n < (int64_t)counts[0] ? &sequence->copies : &sequence->qcs, name);
  }
  return take(ctx, sequence, 2, sequence->ends, NULL, "first and last");
}

static bool read_location(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  struct obs_seq_record *record = &sequence->record;
  int64_t real = sequence->real_bytes;
  if (!expect_length(ctx, sequence, at, real, 3 * real + WORD, "a location")) return false;
  int64_t length = length_of(sequence, at);
  if (length != real && length != 3 * real && length != 3 * real + WORD)
    return fail(ctx, "the location is none of loc3d, loc3Dxyz and loc1d");
  record->form = length == real ? LOC_1D : length == 3 * real ? LOC_XYZ : LOC_3D;
  for (int i = 0; i < (record->form == LOC_1D ? 1 : 3); i++) record->location[i] = real_at(sequence, at, i);
  if (record->form == LOC_3D) record->location[3] = integer_at(sequence, at, 3 * real);
  return true;
}

/* Some types have records of their own, so an observation ends where a time and a variance are followed by the file's
 * end, or by what starts the next: its values, its links, a location and a type. */
static bool find_end(struct context *ctx, struct obs_seq *sequence, int64_t values, int64_t *end) {
  for (*end = values + 5; *end < values + MOST_METADATA; ++*end) {
    if (!read_ahead(ctx, sequence, *end + values + 3)) return false;
    if (*end > sequence->ahead_count) break;
    if (length_of(sequence, *end - 2) != WORD + WORD || length_of(sequence, *end - 1) != sequence->real_bytes) continue;
    bool starts = *end + values + 3 <= sequence->ahead_count;
    for (int64_t r = values + 2; starts && r >= 0; r--)
      starts = length_of(sequence, *end + r) == length_of(sequence, r);
    if (starts || *end == sequence->ahead_count) return true;
  }
  return fail(ctx, "the observation lacks its time and error variance, or the next one is damaged");
}

/* A negative code, their number and a key come before the values. */
static bool read_external(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  struct obs_seq_record *record = &sequence->record;
  if (length_of(sequence, at) != (int64_t)3 * WORD || integer_at(sequence, at, 0) >= 0 ||
      integer_at(sequence, at, WORD) * sequence->real_bytes != (double)length_of(sequence, at + 1))
    return true;
  if (!expect_external(ctx, record, integer_at(sequence, at, WORD))) return false;
  for (int64_t m = 0; m < record->external_count; m++) record->external[m] = real_at(sequence, at + 1, m);
  return true;
}

bool read_binary_record(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  int64_t values = sequence->copies.count + sequence->qcs.count, end;
  record->place++;
  if (!expect_length(ctx, sequence, 0, WORD, sizeof(double), "a number")) return false;
  if (!sequence->real_bytes) sequence->real_bytes = length_of(sequence, 0) == WORD ? WORD : sizeof(double);
  for (int64_t v = 0; v < values; v++) {
    if (!expect_length(ctx, sequence, v, sequence->real_bytes, sequence->real_bytes, "a number")) return false;
    record->values[v] = real_at(sequence, v, 0);
  }
  if (!expect_length(ctx, sequence, values, (int64_t)3 * WORD, (int64_t)3 * WORD, "the links to other observations") ||
      !read_location(ctx, sequence, values + 1) ||
      !expect_length(ctx, sequence, values + 2, WORD, WORD, "the number of a type") ||
      !find_end(ctx, sequence, values, &end) || (end >= values + 7 && !read_external(ctx, sequence, end - 4)))
    return false;
  for (int64_t i = 0; i < 3; i++) record->links[i] = integer_at(sequence, values, i * WORD);
  record->type = (int64_t)integer_at(sequence, values + 2, 0);
  record->seconds = integer_at(sequence, end - 2, 0), record->days = integer_at(sequence, end - 2, WORD);
  record->variance = real_at(sequence, end - 1, 0);
  add_bytes(ctx, &record->definition, sequence->ahead.items + start_of(sequence, values),
            start_of(sequence, end) - start_of(sequence, values));
  drop(sequence, end);
  return true;
}
