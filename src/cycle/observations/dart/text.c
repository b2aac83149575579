/* Reads obs_seq files of text. Between observations, the line in hand is the first of the next one. */
#include "observations/dart/text.h"

#include <math.h>
#include <string.h>

#include "observations/dart/words.h"

static const char external_keyword[] = "external_FO";

/* ---- Lines ---- */

/* Goes on to the next line that is not blank, if there is one. */
static bool advance(struct context *ctx, struct obs_seq *sequence) {
  do {
    sequence->offset = sequence->next_offset;
    sequence->text = fgets(sequence->buffer, sizeof sequence->buffer, sequence->file);
    if (!sequence->text) return true;

    sequence->line++;
    sequence->next_offset += (int64_t)strlen(sequence->text);
    if (!strchr(sequence->text, '\n') && !feof(sequence->file))
      return fail(ctx, "the line is not text, or is longer than the limit of %d bytes", MAX_LINE_BYTES);
    sequence->text = trim(sequence->text);
  } while (!*sequence->text);
  return true;
}

/* The same, where there must be one. */
static bool next_line(struct context *ctx, struct obs_seq *sequence) {
  if (!advance(ctx, sequence)) return false;
  return sequence->text || fail(ctx, "the file ends too soon; was it cut short?");
}

static bool unexpected(struct context *ctx, const struct obs_seq *sequence, const char *expected) {
  return fail(ctx, "expected %s, but found '%s'", expected, sequence->text);
}

/* The next line must match a pattern of scan_line. */
static bool expect(struct context *ctx, struct obs_seq *sequence, const char *pattern, const char *meaning,
                   double *numbers) {
  if (!next_line(ctx, sequence)) return false;
  return scan_line(sequence->text, pattern, numbers) || unexpected(ctx, sequence, meaning);
}

static bool is_at_observation(const struct obs_seq *sequence) {
  double number;
  return sequence->text && *sequence->text == 'O' && scan_line(sequence->text, "OBS 0", &number);
}

bool seek_record(struct context *ctx, struct obs_seq *sequence, int64_t offset, int64_t line, bool searches) {
  fseeko(sequence->file, offset, SEEK_SET);
  sequence->next_offset = offset;
  sequence->line = line - 1;
  do {
    if (!advance(ctx, sequence)) return false;
  } while (searches && sequence->text && !is_at_observation(sequence));
  return true;
}

/* ---- The header ---- */

static bool read_type(struct context *ctx, struct obs_seq *sequence, struct obs_seq_type *type) {
  if (!next_line(ctx, sequence)) return false;
  int digits = (int)strcspn(sequence->text, " \t");
  double number;
  if (!sequence->text[digits] || !scan_line(format(ctx, "%.*s", digits, sequence->text), "0", &number))
    return unexpected(ctx, sequence, "a type's number and name");
  *type = (struct obs_seq_type){(int64_t)number, trim(format(ctx, "%s", sequence->text + digits))};
  return true;
}

static bool read_types(struct context *ctx, struct obs_seq *sequence) {
  if (!next_line(ctx, sequence)) return false;
  if (!is_one_of(sequence->text, "obs_type_definitions|obs_kind_definitions"))
    return unexpected(ctx, sequence, "obs_type_definitions");
  double count;
  if (!expect(ctx, sequence, "0", "the number of types", &count)) return false;
  if (!check_count(ctx, count, MAX_TYPES, "types")) return false;

  sequence->types = allocate(ctx, (int64_t)count, sizeof *sequence->types);
  for (; sequence->type_count < (int64_t)count; sequence->type_count++)
    if (!read_type(ctx, sequence, &sequence->types[sequence->type_count])) return false;
  return true;
}

static bool read_names(struct context *ctx, struct obs_seq *sequence, double count, struct names *names) {
  while (names->count < (int64_t)count) {
    if (!next_line(ctx, sequence)) return false;
    add_name(ctx, names, format(ctx, "%s", sequence->text));
  }
  return true;
}

bool read_text_header(struct context *ctx, struct obs_seq *sequence) {
  /* The first line is the signature, by which the format was recognised. */
  if (!next_line(ctx, sequence) || !read_types(ctx, sequence)) return false;

  double counts[HEADER_COUNTS] = {0};
  if (!expect(ctx, sequence, "num_copies: 0 num_qc: 0", "num_copies and num_qc", counts + NUM_COPIES)) return false;
  if (!expect(ctx, sequence, "num_obs: 0 max_num_obs: 0", "num_obs and max_num_obs", counts + NUM_OBS)) return false;
  if (!set_counts(ctx, sequence, counts)) return false;
  if (!read_names(ctx, sequence, counts[NUM_COPIES], &sequence->copies)) return false;
  if (!read_names(ctx, sequence, counts[NUM_QC], &sequence->qcs)) return false;
  return expect(ctx, sequence, "first: 0 last: 0", "first and last", sequence->ends) && advance(ctx, sequence);
}

/* ---- An observation's definition, whose lines are kept for the feedback ---- */

static void keep_line(struct context *ctx, struct obs_seq *sequence) {
  add_bytes(ctx, &sequence->record.definition, sequence->text, (int64_t)strlen(sequence->text));
  add_bytes(ctx, &sequence->record.definition, "\n", 1);
}

static bool keep_next_line(struct context *ctx, struct obs_seq *sequence) {
  if (!next_line(ctx, sequence)) return false;
  keep_line(ctx, sequence);
  return true;
}

static bool keep_expected(struct context *ctx, struct obs_seq *sequence, const char *pattern, const char *meaning,
                          double *numbers) {
  if (!expect(ctx, sequence, pattern, meaning, numbers)) return false;
  keep_line(ctx, sequence);
  return true;
}

/* The kind of vertical coordinate may have a line of its own. */
static bool read_location_on_sphere(struct context *ctx, struct obs_seq *sequence) {
  double *location = sequence->record.location;
  if (!keep_next_line(ctx, sequence)) return false;
  if (scan_line(sequence->text, "# # # 0", location)) return true;
  if (!scan_line(sequence->text, "# # #", location)) return unexpected(ctx, sequence, "a location");
  return keep_expected(ctx, sequence, "0", "the kind of vertical coordinate", location + VERTICAL_KIND);
}

static bool read_location(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  if (!keep_next_line(ctx, sequence)) return false;
  if (is_one_of(sequence->text, "loc3d")) {
    record->form = LOC_3D;
    return read_location_on_sphere(ctx, sequence);
  }

  if (!is_one_of(sequence->text, "loc1d|loc3Dxyz")) return unexpected(ctx, sequence, "loc3d, loc3Dxyz or loc1d");
  record->form = is_one_of(sequence->text, "loc1d") ? LOC_1D : LOC_XYZ;
  return keep_expected(ctx, sequence, record->form == LOC_1D ? "#" : "# # #", "a location", record->location);
}

/* The keyword's line has the number of values, and they fill as many lines as they need. */
static bool read_external(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  struct words words = {.text = sequence->text + strlen(external_keyword)};
  double count;
  if (!take_value(&words, &count)) return unexpected(ctx, sequence, "external_FO and its number of members");
  if (!expect_external(ctx, record, count)) return false;

  int64_t member = 0;
  while (member < record->external_count) {
    if (!keep_next_line(ctx, sequence)) return false;
    for (words = (struct words){.text = sequence->text}; has_word(&words); member++)
      if (member == record->external_count || !take_value(&words, &record->external[member]))
        return unexpected(ctx, sequence, "as many values as external_FO states");
  }
  return true;
}

/* Some types put lines of their own first, so the time and the variance are the last two before the next OBS. */
static bool read_rest(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  double time[2] = {0};
  bool is_after_time = false;
  bool is_complete = false;
  while (advance(ctx, sequence)) {
    if (!sequence->text || is_at_observation(sequence))
      return is_complete || fail(ctx, "the observation that ends here lacks its time and error variance");
    if (same_text(sequence->text, "obdef")) return fail(ctx, "this observation lacks its OBS line");
    keep_line(ctx, sequence);

    is_complete = is_after_time && scan_line(sequence->text, "#", &record->variance);
    if (is_complete) {
      record->seconds = time[0];
      record->days = time[1];
    }
    is_after_time = !is_complete && scan_line(sequence->text, "0 0", time);

    bool is_external = strncmp(sequence->text, external_keyword, strlen(external_keyword)) == 0;
    if (is_external && !read_external(ctx, sequence)) return false;
  }
  return false;
}

/* Fortran writes asterisks for a number that does not fit its format. */
static bool read_copy(struct context *ctx, struct obs_seq *sequence, double *value) {
  if (!next_line(ctx, sequence)) return false;
  *value = NAN;
  bool has_overflowed = !sequence->text[strspn(sequence->text, "*")];
  return has_overflowed || scan_line(sequence->text, "#", value) || unexpected(ctx, sequence, "a number");
}

bool read_text_record(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  record->place = sequence->line;
  if (!is_at_observation(sequence)) return unexpected(ctx, sequence, "OBS and its number");
  for (int64_t v = 0; v < sequence->copies.count + sequence->qcs.count; v++)
    if (!read_copy(ctx, sequence, &record->values[v])) return false;

  double type = 0;
  if (!keep_expected(ctx, sequence, "0 0 0", "the links to other observations", record->links)) return false;
  if (!keep_expected(ctx, sequence, "obdef", "obdef", NULL)) return false;
  if (!read_location(ctx, sequence)) return false;
  if (!keep_expected(ctx, sequence, "kind", "kind", NULL)) return false;
  if (!keep_expected(ctx, sequence, "0", "the number of a type", &type)) return false;
  record->type = (int64_t)type;
  return read_rest(ctx, sequence);
}
