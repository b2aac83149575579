#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "observations/obs_seq.h"

/* Blank lines are skipped. */
static bool advance(struct context *ctx, struct obs_seq *sequence) {
  do {
    sequence->offset = sequence->next_offset;
    sequence->text = fgets(sequence->buffer, sizeof sequence->buffer, sequence->file);
    if (!sequence->text) return true;
    sequence->line++, sequence->next_offset += (int64_t)strlen(sequence->text);
    if (!strchr(sequence->text, '\n') && !feof(sequence->file))
      return fail(ctx, "the line is not text, or is longer than the limit of %d bytes", MAX_LINE_BYTES);
    sequence->text = trim(sequence->text);
  } while (!*sequence->text);
  return true;
}

static bool next_line(struct context *ctx, struct obs_seq *sequence) {
  return advance(ctx, sequence) && (sequence->text || fail(ctx, "the file ends too soon; was it cut short?"));
}

static bool unexpected(struct context *ctx, const struct obs_seq *sequence, const char *expected) {
  return fail(ctx, "expected %s, but found '%s'", expected, sequence->text);
}

/* Fortran may write commas between numbers, and 2*-1 for -1 -1. */
struct words {
  const char *text;
  int64_t repeats; /* of the last number, that are still to come */
  double last;
};

static bool has_word(struct words *words) { return *(words->text += strspn(words->text, " \t,")) || words->repeats; }

static bool take_value(struct words *words, double *number) {
  char word[128], *value = word;
  if (!has_word(words)) return false;
  if (words->repeats) return words->repeats--, *number = words->last, true;
  size_t length = strcspn(words->text, " \t,");
  if (length >= sizeof word) return false;
  *(char *)mempcpy(word, words->text, length) = '\0';
  words->text += length;
  if (strchr(word, '*') && ((words->repeats = strtoll(word, &value, 10)) < 1 || *value++ != '*')) return false;
  words->repeats -= value != word;
  return parse_number(value, '.', number) && (words->last = *number, true);
}

/* Matches a line with a pattern of words, in which # is a number and 0 an integer. */
static bool scan(const char *text, const char *pattern, double *numbers) {
  struct words words = {text, 0, 0};
  while (has_word(&words) && *pattern) {
    size_t length = strcspn(pattern, " ");
    if (*pattern == '#' || *pattern == '0') {
      if (!take_value(&words, numbers)) return false;
      if (*pattern == '0' && !(fabs(*numbers) < 1e15 && *numbers == floor(*numbers))) return false;
      numbers++;
    } else if (words.repeats || strncmp(words.text, pattern, length) != 0) {
      return false;
    } else {
      words.text += length;
    }
    pattern += length + (pattern[length] == ' ');
  }
  return !has_word(&words) && !*pattern;
}

static bool expect(struct context *ctx, struct obs_seq *sequence, const char *pattern, const char *meaning,
                   double *numbers) {
  return next_line(ctx, sequence) && (scan(sequence->text, pattern, numbers) || unexpected(ctx, sequence, meaning));
}

static bool read_types(struct context *ctx, struct obs_seq *sequence) {
  double count, number;
  if (!next_line(ctx, sequence)) return false; /* obs_sequence, by which the format was known */
  if (!next_line(ctx, sequence)) return false;
  if (!is_one_of(sequence->text, "obs_type_definitions|obs_kind_definitions"))
    return unexpected(ctx, sequence, "obs_type_definitions");
  if (!expect(ctx, sequence, "0", "the number of types", &count) || !check_count(ctx, count, MAX_TYPES, "types"))
    return false;
  sequence->types = allocate(ctx, (int64_t)count, sizeof *sequence->types);
  while (sequence->type_count < (int64_t)count) {
    if (!next_line(ctx, sequence)) return false;
    int digits = (int)strcspn(sequence->text, " \t");
    if (!sequence->text[digits] || !scan(format(ctx, "%.*s", digits, sequence->text), "0", &number))
      return unexpected(ctx, sequence, "a type's number and name");
    sequence->types[sequence->type_count++] =
        (struct obs_seq_type){(int64_t)number, trim(format(ctx, "%s", sequence->text + digits))};
  }
  return true;
}

bool read_text_header(struct context *ctx, struct obs_seq *sequence) {
  double counts[4] = {0};
  if (!read_types(ctx, sequence) ||
      !expect(ctx, sequence, "num_copies: 0 num_qc: 0", "num_copies and num_qc", counts) ||
      !expect(ctx, sequence, "num_obs: 0 max_num_obs: 0", "num_obs and max_num_obs", counts + 2) ||
      !set_counts(ctx, sequence, counts))
    return false;
  for (int64_t n = 0; n < (int64_t)(counts[0] + counts[1]); n++) {
    if (!next_line(ctx, sequence)) return false;
    add_name(ctx, n < (int64_t)counts[0] ? &sequence->copies : &sequence->qcs, format(ctx, "%s", sequence->text));
  }
  return expect(ctx, sequence, "first: 0 last: 0", "first and last", sequence->ends) && advance(ctx, sequence);
}

static bool is_at_observation(const struct obs_seq *sequence) {
  return sequence->text && *sequence->text == 'O' && scan(sequence->text, "OBS 0", &(double){0});
}

bool seek_record(struct context *ctx, struct obs_seq *sequence, int64_t offset, int64_t line, bool searches) {
  fseeko(sequence->file, sequence->next_offset = offset, SEEK_SET);
  sequence->line = line - 1;
  do {
    if (!advance(ctx, sequence)) return false;
  } while (searches && sequence->text && !is_at_observation(sequence));
  return true;
}

/* ---- An observation's definition, whose lines are kept ---- */

static bool keep_line(struct context *ctx, struct obs_seq *sequence) {
  add_bytes(ctx, &sequence->record.definition, sequence->text, (int64_t)strlen(sequence->text));
  add_bytes(ctx, &sequence->record.definition, "\n", 1);
  return true;
}

static bool keep(struct context *ctx, struct obs_seq *sequence, const char *pattern, const char *meaning,
                 double *numbers) {
  return expect(ctx, sequence, pattern, meaning, numbers) && keep_line(ctx, sequence);
}

static bool read_location(struct context *ctx, struct obs_seq *sequence) {
  static const char *const forms[] = {[LOC_1D] = "loc1d", [LOC_3D] = "loc3d", [LOC_XYZ] = "loc3Dxyz"};
  struct obs_seq_record *record = &sequence->record;
  if (!next_line(ctx, sequence) || !keep_line(ctx, sequence)) return false;
  for (record->form = LOC_1D; !is_one_of(sequence->text, forms[record->form]); record->form++)
    if (record->form == LOC_XYZ) return unexpected(ctx, sequence, "loc3d, loc3Dxyz or loc1d");
  if (record->form != LOC_3D)
    return keep(ctx, sequence, record->form == LOC_1D ? "#" : "# # #", "a location", record->location);
  if (!next_line(ctx, sequence) || !keep_line(ctx, sequence)) return false;
  if (scan(sequence->text, "# # # 0", record->location)) return true;
  return scan(sequence->text, "# # #", record->location)
             ? keep(ctx, sequence, "0", "the kind of vertical coordinate", record->location + 3)
             : unexpected(ctx, sequence, "a location");
}

static bool read_external(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  struct words words = {sequence->text + strlen("external_FO"), 0, 0};
  double count;
  if (!take_value(&words, &count)) return unexpected(ctx, sequence, "external_FO and its number of members");
  if (!expect_external(ctx, record, count)) return false;
  for (int64_t m = 0; m < record->external_count;) {
    if (!next_line(ctx, sequence) || !keep_line(ctx, sequence)) return false;
    for (words = (struct words){sequence->text, 0, 0}; has_word(&words);)
      if (m == record->external_count || !take_value(&words, &record->external[m++]))
        return unexpected(ctx, sequence, "as many values as external_FO states");
  }
  return true;
}

/* Some types put lines of their own first, so the time and the variance are the last two before the next OBS. */
static bool read_rest(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  bool time_before = false, complete = false;
  double time[2] = {0};
  while (advance(ctx, sequence)) {
    if (!sequence->text || is_at_observation(sequence))
      return complete || fail(ctx, "the observation that ends here lacks its time and error variance");
    if (same_text(sequence->text, "obdef")) return fail(ctx, "this observation lacks its OBS line");
    keep_line(ctx, sequence);
    if ((complete = time_before && scan(sequence->text, "#", &record->variance)))
      record->seconds = time[0], record->days = time[1];
    time_before = !complete && scan(sequence->text, "0 0", time);
    if (strncmp(sequence->text, "external_FO", strlen("external_FO")) == 0 && !read_external(ctx, sequence))
      return false;
  }
  return false;
}

bool read_text_record(struct context *ctx, struct obs_seq *sequence) {
  struct obs_seq_record *record = &sequence->record;
  double number = 0;
  record->place = sequence->line;
  if (!is_at_observation(sequence)) return unexpected(ctx, sequence, "OBS and its number");
  for (int64_t v = 0; v < sequence->copies.count + sequence->qcs.count; v++) {
    if (!next_line(ctx, sequence)) return false;
    if (strspn(sequence->text, "*") == strlen(sequence->text)) /* what did not fit Fortran's format */
      record->values[v] = NAN;
    else if (!scan(sequence->text, "#", &record->values[v]))
      return unexpected(ctx, sequence, "a number");
  }
  if (!keep(ctx, sequence, "0 0 0", "the links to other observations", record->links) ||
      !keep(ctx, sequence, "obdef", "obdef", &number) || !read_location(ctx, sequence) ||
      !keep(ctx, sequence, "kind", "kind", &number) || !keep(ctx, sequence, "0", "the number of a type", &number))
    return false;
  record->type = (int64_t)number;
  return read_rest(ctx, sequence);
}
