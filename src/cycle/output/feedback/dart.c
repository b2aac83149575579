/* Feedback for an obs_seq file: an obs_seq.final as DART's filter writes it, in the encoding of the input. */
#include <math.h>
#include <string.h>

#include "observations/dart/binary.h"
#include "observations/dart/obs_seq.h"
#include "output/feedback/streams.h"
#include "output/feedback/writers.h"

/* DART pads its names to these lengths. */
enum { TYPE_NAME_BYTES = 31, NAME_BYTES = 64 };

/* The flags of DART's filter. */
enum dart_flag {
  ASSIMILATED,
  EVALUATED,
  ASSIMILATED_WITHOUT_POSTERIOR,
  EVALUATED_WITHOUT_POSTERIOR,
  NO_PRIOR,
  NOT_USED,
  BAD_INCOMING_QC,
  OUTLIER,
  NO_VERTICAL_CONVERSION
};

/* Nearly the greatest number in single precision. */
#define GREATEST_FLOAT 3e38
/* A variance that differs by less than this fraction has only been through a root and a conversion of units. */
#define ROUNDING_OF_VARIANCE 1e-12

struct writer {
  const struct feedback *feedback;
  struct obs_seq input;
  FILE *file;
  bool *kept;      /* for each of the input's copies and QC values; those of an earlier filter are replaced */
  bool adds_qc;    /* The input has no flag of its own, but DART's tools expect one before the filter's. */
  int64_t written; /* observations so far */
};

/* ---- The two encodings ---- */

static void put_in_order(const struct writer *writer, const void *number, int64_t bytes) {
  char ordered[sizeof(double)];
  copy_in_order(&writer->input, ordered, number, bytes);
  fwrite(ordered, 1, bytes, writer->file);
}

/* One of Fortran's records: some integers, and then any name, padded to `width`. */
static void put_record(const struct writer *writer, const int32_t *integers, int count, const char *name, int width) {
  int32_t length = (int32_t)(count * WORD + (name ? larger(width, (int64_t)strlen(name)) : 0));
  put_in_order(writer, &length, WORD);
  for (int i = 0; i < count; i++) put_in_order(writer, &integers[i], WORD);
  if (name) fprintf(writer->file, "%-*s", width, name);
  put_in_order(writer, &length, WORD);
}

static void put_name(const struct writer *writer, const char *name, int width) {
  if (writer->input.binary)
    put_record(writer, NULL, 0, name, width);
  else
    fprintf(writer->file, "%-*s\n", width, name);
}

static void put_real(const struct writer *writer, double value) {
  int32_t length = writer->input.real_bytes;
  bool is_single = length == sizeof(float);
  if (!(fabs(value) < (is_single ? GREATEST_FLOAT : INFINITY))) value = OBS_SEQ_MISSING;
  if (!writer->input.binary) {
    fprintf(writer->file, " %#.17g\n", value);
    return;
  }

  put_in_order(writer, &length, WORD);
  if (is_single)
    put_in_order(writer, &(float){(float)value}, length);
  else
    put_in_order(writer, &value, length);
  put_in_order(writer, &length, WORD);
}

/* ---- The header ---- */

/* The input's own copies, and then those of put_predictions. */
static struct names choose_copies(struct context *ctx, struct writer *writer) {
  static const char *const statistics[] = {"prior ensemble mean", "posterior ensemble mean", "prior ensemble spread",
                                           "posterior ensemble spread"};
  struct names given = writer->input.copies;
  struct names copies = {0};
  for (int64_t c = 0; c < given.count; c++) {
    writer->kept[c] = !strstr(given.items[c], "prior ensemble") && !strstr(given.items[c], "posterior ensemble");
    if (writer->kept[c]) add_name(ctx, &copies, given.items[c]);
  }

  for (int s = 0; s < LENGTH(statistics); s++) add_name(ctx, &copies, statistics[s]);
  for (long long m = 1; m <= writer->feedback->table->members; m++) {
    add_name(ctx, &copies, format(ctx, "prior ensemble member %6lld", m));
    add_name(ctx, &copies, format(ctx, "posterior ensemble member %6lld", m));
  }
  return copies;
}

static struct names choose_qcs(struct context *ctx, struct writer *writer) {
  struct names given = writer->input.qcs;
  bool *kept = writer->kept + writer->input.copies.count;
  struct names qcs = {0};
  for (int64_t q = 0; q < given.count; q++) {
    kept[q] = !is_one_of(given.items[q], FILTER_QC_NAME);
    if (kept[q]) add_name(ctx, &qcs, given.items[q]);
  }

  writer->adds_qc = qcs.count == 0;
  if (writer->adds_qc) add_name(ctx, &qcs, "Data QC");
  add_name(ctx, &qcs, FILTER_QC_NAME);
  return qcs;
}

static void put_types(const struct writer *writer) {
  const struct obs_seq *input = &writer->input;
  int32_t count = (int32_t)input->type_count;
  put_name(writer, "obs_type_definitions", 0);
  if (input->binary)
    put_record(writer, &count, 1, NULL, 0);
  else
    fprintf(writer->file, "%12d\n", count);

  for (int32_t t = 0; t < count; t++) {
    const struct obs_seq_type *type = &input->types[t];
    if (input->binary)
      put_record(writer, &(int32_t){(int32_t)type->number}, 1, type->name, TYPE_NAME_BYTES);
    else
      fprintf(writer->file, "%12lld %s\n", (long long)type->number, type->name);
  }
}

static void put_header(const struct writer *writer, struct names copies, struct names qcs) {
  const struct obs_seq *input = &writer->input;
  put_name(writer, input->binary ? "obs_sequence" : " obs_sequence", 0);
  put_types(writer);

  const int32_t counts[HEADER_COUNTS] = {(int32_t)copies.count, (int32_t)qcs.count, (int32_t)input->count,
                                         (int32_t)input->count};
  if (input->binary)
    put_record(writer, counts, HEADER_COUNTS, NULL, 0);
  else
    fprintf(writer->file, "  num_copies: %12d  num_qc: %12d\n  num_obs: %12d  max_num_obs: %12d\n", counts[NUM_COPIES],
            counts[NUM_QC], counts[NUM_OBS], counts[MAX_NUM_OBS]);
  for (int64_t c = 0; c < copies.count; c++) put_name(writer, copies.items[c], NAME_BYTES);
  for (int64_t q = 0; q < qcs.count; q++) put_name(writer, qcs.items[q], NAME_BYTES);

  const int32_t ends[ENDS] = {link_number(input->ends[FIRST_END]), link_number(input->ends[LAST_END])};
  if (input->binary)
    put_record(writer, ends, ENDS, NULL, 0);
  else
    fprintf(writer->file, "  first: %12d  last: %12d\n", ends[FIRST_END], ends[LAST_END]);
}

static bool begin(struct context *ctx, struct streams streams, void *argument) {
  struct writer *writer = argument;
  writer->file = streams.result;
  if (!open_obs_seq(ctx, streams.input, &writer->input)) return fail_as_changed(ctx, writer->feedback);

  writer->kept = allocate(ctx, writer->input.copies.count + writer->input.qcs.count, sizeof *writer->kept);
  struct names copies = choose_copies(ctx, writer);
  put_header(writer, copies, choose_qcs(ctx, writer));
  return true;
}

/* ---- The observations ---- */

static enum dart_flag dart_flag(const struct outcome *outcome) {
  bool has_posterior = !isnan(outcome->figures[KAIROS_ANALYSIS_DEPARTURE]);
  switch (outcome->observation.flag) {
    case KAIROS_FLAG_USED: return has_posterior ? ASSIMILATED : ASSIMILATED_WITHOUT_POSTERIOR;
    case KAIROS_FLAG_MONITORED: return has_posterior ? EVALUATED : EVALUATED_WITHOUT_POSTERIOR;
    case KAIROS_FLAG_NO_PREDICTION:
    case FLAG_OUTSIDE:
    case FLAG_FAR_FROM_GROUND:
    case FLAG_OUTSIDE_TIMES:
    case FLAG_NO_POSITION: return NO_PRIOR;
    case KAIROS_FLAG_NO_VALUE:
    case FLAG_NO_ERROR:
    case FLAG_IMPOSSIBLE:
    case FLAG_QC: return BAD_INCOMING_QC;
    case KAIROS_FLAG_OUTLIER: return OUTLIER;
    case FLAG_NO_LEVEL: return NO_VERTICAL_CONVERSION;
    default: return NOT_USED;
  }
}

/* Those of the input's values from `first` on that stay. */
static void put_kept(const struct writer *writer, int64_t first, int64_t count) {
  for (int64_t v = first; v < first + count; v++)
    if (writer->kept[v]) put_real(writer, writer->input.record.values[v]);
}

static void put_predictions(const struct writer *writer, const struct outcome *outcome) {
  const struct feedback *feedback = writer->feedback;
  put_real(writer, mean_in_file(feedback, outcome, KAIROS_FORECAST_DEPARTURE));
  put_real(writer, mean_in_file(feedback, outcome, KAIROS_ANALYSIS_DEPARTURE));
  put_real(writer, fabs(difference_in_file(feedback, outcome, outcome->figures[KAIROS_FORECAST_SPREAD])));
  put_real(writer, fabs(difference_in_file(feedback, outcome, outcome->figures[KAIROS_ANALYSIS_SPREAD])));

  int64_t members = feedback->table->members;
  for (int64_t m = 0; m < members; m++) {
    put_real(writer, value_in_file(feedback, outcome, outcome->predictions[m]));
    put_real(writer, value_in_file(feedback, outcome, outcome->predictions[members + m]));
  }
}

/* The variance is the last line of a definition, or its last record. */
static int64_t bytes_before_variance(const struct obs_seq *input) {
  const struct bytes *definition = &input->record.definition;
  if (input->binary) return definition->count - input->real_bytes - 2 * WORD;
  const char *last_break = memrchr(definition->items, '\n', definition->count - 1);
  return last_break + 1 - definition->items;
}

/* As it was, but for a variance that the settings have changed. */
static void put_definition(const struct writer *writer, const struct outcome *outcome) {
  const struct obs_seq_record *record = &writer->input.record;
  double error = fabs(difference_in_file(writer->feedback, outcome, outcome->observation.numbers[OBS_ERROR]));
  double variance = error * error;
  bool is_changed = error > 0 && fabs(variance - record->variance) > ROUNDING_OF_VARIANCE * fabs(record->variance);

  int64_t kept = is_changed ? bytes_before_variance(&writer->input) : record->definition.count;
  fwrite(record->definition.items, 1, kept, writer->file);
  if (is_changed) put_real(writer, variance);
}

static bool put(struct context *ctx, const struct outcome *outcome, void *argument) {
  struct writer *writer = argument;
  struct obs_seq *input = &writer->input;
  bool found = false;
  if (!has_record(ctx, input, &found) || !found || !read_record(ctx, input))
    return fail_as_changed(ctx, writer->feedback);

  writer->written++;
  if (!input->binary) fprintf(writer->file, " OBS %12lld\n", (long long)writer->written);
  put_kept(writer, 0, input->copies.count);
  put_predictions(writer, outcome);

  put_kept(writer, input->copies.count, input->qcs.count);
  if (writer->adds_qc) put_real(writer, 0);
  put_real(writer, dart_flag(outcome));
  put_definition(writer, outcome);
  return true;
}

bool write_dart_feedback(struct context *ctx, const struct feedback *feedback) {
  struct writer writer = {.feedback = feedback};
  return write_stream(ctx, feedback, (struct stream_writer){begin, put, NULL}, &writer);
}
