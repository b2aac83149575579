/* Reads binary obs_seq files. Here a record is one of Fortran's, and an observation has several: one for each value,
 * then its links, its location and its type, then any of the type's own, and last its time and its error variance. */
#include "observations/dart/binary.h"

#include <string.h>

enum { MAX_RECORD_BYTES = 1 << 24, MAX_OWN_RECORDS = 100000, BLOCK_BYTES = 4096 };

/* The records after an observation's values, those at its end, and those of external_FO, which come before these. */
enum { LINKS_RECORD, LOCATION_RECORD, TYPE_RECORD, LEADING_RECORDS };
enum { TIME_FROM_END = 2, VARIANCE_FROM_END = 1, CLOSING_RECORDS = 2, EXTERNAL_RECORDS = 2 };

static bool fail_as_cut_short(struct context *ctx) { return fail(ctx, "the file ends too soon; was it cut short?"); }

void copy_in_order(const struct obs_seq *sequence, void *to, const void *from, int64_t bytes) {
  for (int64_t b = 0; b < bytes; b++) ((char *)to)[b] = ((const char *)from)[sequence->swapped ? bytes - 1 - b : b];
}

/* ---- The records that have been read ahead ---- */

/* Reads the record that begins with this marker. */
static bool hold_record(struct context *ctx, struct obs_seq *sequence, const char *marker, int64_t length) {
  sequence->ahead_starts = make_room(ctx, sequence->ahead_starts, sequence->ahead_count, sizeof(int64_t));
  sequence->ahead_starts[sequence->ahead_count++] = sequence->ahead.count;
  add_bytes(ctx, &sequence->ahead, marker, WORD);

  char block[BLOCK_BYTES];
  for (int64_t left = length + WORD; left > 0;) {
    int64_t read = (int64_t)fread(block, 1, smaller(left, BLOCK_BYTES), sequence->file);
    if (!read) return fail_as_cut_short(ctx);
    add_bytes(ctx, &sequence->ahead, block, read);
    left -= read;
  }

  const char *last_marker = sequence->ahead.items + sequence->ahead.count - WORD;
  return memcmp(marker, last_marker, WORD) == 0 || fail(ctx, "a record's two lengths differ; is the file damaged?");
}

bool read_ahead(struct context *ctx, struct obs_seq *sequence, int64_t count) {
  while (sequence->ahead_count < count) {
    char marker[sizeof(int32_t)];
    int64_t read = (int64_t)fread(marker, 1, WORD, sequence->file);
    if (!read) break;

    int32_t length = -1;
    if (read == WORD) copy_in_order(sequence, &length, marker, WORD);
    if (length < 0 || length > MAX_RECORD_BYTES) return fail(ctx, "a record has no valid length; is the file damaged?");
    if (!hold_record(ctx, sequence, marker, length)) return false;
  }
  return true;
}

static int64_t start_of(const struct obs_seq *sequence, int64_t record) {
  return record < sequence->ahead_count ? sequence->ahead_starts[record] : sequence->ahead.count;
}

/* Without its markers. */
static int64_t length_of(const struct obs_seq *sequence, int64_t record) {
  return start_of(sequence, record + 1) - start_of(sequence, record) - 2 * WORD;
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
  const char *bytes = data_of(sequence, record) + index * sequence->real_bytes;
  if (sequence->real_bytes == WORD) {
    float narrow;
    copy_in_order(sequence, &narrow, bytes, sizeof narrow);
    return narrow;
  }
  double wide;
  copy_in_order(sequence, &wide, bytes, sizeof wide);
  return wide;
}

static void drop_records(struct obs_seq *sequence, int64_t count) {
  int64_t bytes = start_of(sequence, count);
  sequence->ahead.count -= bytes;
  memmove(sequence->ahead.items, sequence->ahead.items + bytes, sequence->ahead.count);

  sequence->ahead_count -= count;
  for (int64_t r = 0; r < sequence->ahead_count; r++)
    sequence->ahead_starts[r] = sequence->ahead_starts[r + count] - bytes;
}

static bool expect_between(struct context *ctx, struct obs_seq *sequence, int64_t record, int64_t least, int64_t most,
                           const char *meaning) {
  if (!read_ahead(ctx, sequence, record + 1)) return false;
  if (record >= sequence->ahead_count) return fail_as_cut_short(ctx);
  int64_t length = length_of(sequence, record);
  return (length >= least && length <= most) ||
         fail(ctx, "expected %s, but found a record of %lld bytes", meaning, (long long)length);
}

static bool expect_length(struct context *ctx, struct obs_seq *sequence, int64_t record, int64_t length,
                          const char *meaning) {
  return expect_between(ctx, sequence, record, length, length, meaning);
}

/* ---- The header ---- */

/* Takes a record of so many integers, and then of a name unless `name` is NULL. */
static bool take(struct context *ctx, struct obs_seq *sequence, int64_t count, double *integers, const char **name,
                 const char *meaning) {
  int64_t bytes = count * WORD;
  if (!expect_between(ctx, sequence, 0, bytes, name ? MAX_LINE_BYTES : bytes, meaning)) return false;

  for (int64_t i = 0; i < count; i++) integers[i] = integer_at(sequence, 0, i * WORD);
  if (name) *name = trim(format(ctx, "%.*s", (int)(length_of(sequence, 0) - bytes), data_of(sequence, 0) + bytes));
  drop_records(sequence, 1);
  return true;
}

static bool read_types(struct context *ctx, struct obs_seq *sequence) {
  const char *name;
  double count = 0;
  if (!take(ctx, sequence, 0, NULL, &name, "obs_type_definitions")) return false;
  if (!take(ctx, sequence, 1, &count, NULL, "the number of types")) return false;
  if (!check_count(ctx, count, MAX_TYPES, "types")) return false;

  sequence->types = allocate(ctx, (int64_t)count, sizeof *sequence->types);
  while (sequence->type_count < (int64_t)count) {
    double number = 0;
    if (!take(ctx, sequence, 1, &number, &name, "a type's number and name")) return false;
    sequence->types[sequence->type_count++] = (struct obs_seq_type){(int64_t)number, name};
  }
  return true;
}

static bool read_names(struct context *ctx, struct obs_seq *sequence, double count, struct names *names) {
  while (names->count < (int64_t)count) {
    const char *name;
    if (!take(ctx, sequence, 0, NULL, &name, "a name")) return false;
    add_name(ctx, names, name);
  }
  return true;
}

bool read_binary_header(struct context *ctx, struct obs_seq *sequence) {
  const char *signature;
  if (!take(ctx, sequence, 0, NULL, &signature, "obs_sequence") || !read_types(ctx, sequence)) return false;

  double counts[HEADER_COUNTS] = {0};
  if (!take(ctx, sequence, HEADER_COUNTS, counts, NULL, "num_copies, num_qc, num_obs and max_num_obs")) return false;
  if (!set_counts(ctx, sequence, counts)) return false;
  if (!read_names(ctx, sequence, counts[NUM_COPIES], &sequence->copies)) return false;
  if (!read_names(ctx, sequence, counts[NUM_QC], &sequence->qcs)) return false;
  return take(ctx, sequence, ENDS, sequence->ends, NULL, "first and last");
}

/* ---- An observation ---- */

/* The first value shows the file's precision. */
static bool read_copies(struct context *ctx, struct obs_seq *sequence, int64_t count) {
  if (!expect_between(ctx, sequence, 0, sizeof(float), sizeof(double), "a number")) return false;
  if (!sequence->real_bytes) sequence->real_bytes = length_of(sequence, 0) == WORD ? sizeof(float) : sizeof(double);

  for (int64_t v = 0; v < count; v++) {
    if (!expect_length(ctx, sequence, v, sequence->real_bytes, "a number")) return false;
    sequence->record.values[v] = real_at(sequence, v, 0);
  }
  return true;
}

static bool read_links(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  if (!expect_length(ctx, sequence, at, LINKS * WORD, "the links to other observations")) return false;
  for (int l = 0; l < LINKS; l++) sequence->record.links[l] = integer_at(sequence, at, l * WORD);
  return true;
}

/* Only its length shows its form. */
static bool read_location(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  struct obs_seq_record *record = &sequence->record;
  int64_t one = sequence->real_bytes;
  int64_t all = COORDINATES * one;
  if (!expect_between(ctx, sequence, at, one, all + WORD, "a location")) return false;

  int64_t length = length_of(sequence, at);
  if (length == one)
    record->form = LOC_1D;
  else if (length == all)
    record->form = LOC_XYZ;
  else if (length == all + WORD)
    record->form = LOC_3D;
  else
    return fail(ctx, "the location is none of loc3d, loc3Dxyz and loc1d");

  for (int i = 0; i < (record->form == LOC_1D ? 1 : COORDINATES); i++) record->location[i] = real_at(sequence, at, i);
  if (record->form == LOC_3D) record->location[VERTICAL_KIND] = integer_at(sequence, at, all);
  return true;
}

static bool read_type(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  if (!expect_length(ctx, sequence, at, WORD, "the number of a type")) return false;
  sequence->record.type = (int64_t)integer_at(sequence, at, 0);
  return true;
}

/* Whether the records from `at` on have the lengths of the first `count`. */
static bool starts_alike(const struct obs_seq *sequence, int64_t at, int64_t count) {
  if (at + count > sequence->ahead_count) return false;
  for (int64_t r = count - 1; r >= 0; r--)
    if (length_of(sequence, at + r) != length_of(sequence, r)) return false;
  return true;
}

/* Nothing says how many records a type has of its own. So an observation ends where a time and a variance are followed
 * by the file's end, or by records like its own `opening` ones, which go up to its type. */
static bool find_end(struct context *ctx, struct obs_seq *sequence, int64_t opening, int64_t *end) {
  for (*end = opening + CLOSING_RECORDS; *end < opening + MAX_OWN_RECORDS; ++*end) {
    if (!read_ahead(ctx, sequence, *end + opening)) return false;
    if (*end > sequence->ahead_count) break;

    bool closes = length_of(sequence, *end - TIME_FROM_END) == 2 * WORD &&
                  length_of(sequence, *end - VARIANCE_FROM_END) == sequence->real_bytes;
    if (closes && (*end == sequence->ahead_count || starts_alike(sequence, *end, opening))) return true;
  }
  return fail(ctx, "the observation lacks its time and error variance, or the next one is damaged");
}

/* Reads external_FO if it stands here: a record of a negative code, a count and a key, and then one of the values. */
static bool read_external(struct context *ctx, struct obs_seq *sequence, int64_t at) {
  enum { CODE, COUNT, KEY, INTEGERS };
  if (length_of(sequence, at) != INTEGERS * WORD || integer_at(sequence, at, CODE * WORD) >= 0) return true;
  double count = integer_at(sequence, at, COUNT * WORD);
  if (count * sequence->real_bytes != (double)length_of(sequence, at + 1)) return true;

  struct obs_seq_record *record = &sequence->record;
  if (!expect_external(ctx, record, count)) return false;
  for (int64_t m = 0; m < record->external_count; m++) record->external[m] = real_at(sequence, at + 1, m);
  return true;
}

bool read_binary_record(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  int64_t values = sequence->copies.count + sequence->qcs.count;
  record->place++;
  if (!read_copies(ctx, sequence, values)) return false;
  if (!read_links(ctx, sequence, values + LINKS_RECORD)) return false;
  if (!read_location(ctx, sequence, values + LOCATION_RECORD)) return false;
  if (!read_type(ctx, sequence, values + TYPE_RECORD)) return false;

  int64_t opening = values + LEADING_RECORDS;
  int64_t end;
  if (!find_end(ctx, sequence, opening, &end)) return false;
  int64_t external = end - CLOSING_RECORDS - EXTERNAL_RECORDS;
  if (external >= opening && !read_external(ctx, sequence, external)) return false;
  record->seconds = integer_at(sequence, end - TIME_FROM_END, 0);
  record->days = integer_at(sequence, end - TIME_FROM_END, WORD);
  record->variance = real_at(sequence, end - VARIANCE_FROM_END, 0);

  int64_t start = start_of(sequence, values);
  add_bytes(ctx, &record->definition, sequence->ahead.items + start, start_of(sequence, end) - start);
  drop_records(sequence, end);
  return true;
}
