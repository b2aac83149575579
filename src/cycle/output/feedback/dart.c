/* An obs_seq.final, as DART's filter writes it, in the encoding of its input. Rank 0 reads that again as it goes. */
#include <math.h>
#include <string.h>

#include "observations/obs_seq.h"
#include "output/feedback/writers.h"
#include "support/paths.h"
#include "support/ranks.h"

enum { WORD = 4, TYPE_NAME_BYTES = 31, NAME_BYTES = 64, STATISTICS = 4 };

struct writer {
  const struct feedback *feedback;
  struct obs_seq input;
  FILE *source, *file;
  bool *kept; /* of the input's copies and QC values; those of an earlier filter are replaced */
  bool adds_qc;
};

/* ---- The two encodings ---- */

static void put_in_order(const struct writer *writer, const void *number, int bytes) {
  char ordered[sizeof(double)];
  copy_in_order(&writer->input, ordered, number, bytes);
  fwrite(ordered, 1, bytes, writer->file);
}

/* A record of integers, and then of a name that is padded to `width`. */
static void put_record(const struct writer *writer, const int32_t *integers, int count, const char *name, int width) {
  int32_t length = count * WORD + (name ? (int32_t)larger(width, (int64_t)strlen(name)) : 0);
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
  if (!(fabs(value) < (length == WORD ? 3e38 : INFINITY))) value = OBS_SEQ_MISSING;
  if (!writer->input.binary) {
    fprintf(writer->file, " %#.17g\n", value);
    return;
  }
  put_in_order(writer, &length, WORD);
  put_in_order(writer, length == WORD ? (void *)&(float){(float)value} : &value, length);
  put_in_order(writer, &length, WORD);
}

/* ---- The header ---- */

static struct names choose_names(struct context *ctx, struct writer *writer, int32_t *copy_count) {
  static const char *const statistics[STATISTICS] = {"prior ensemble mean", "posterior ensemble mean",
                                                     "prior ensemble spread", "posterior ensemble spread"};
  struct names copies = writer->input.copies, qcs = writer->input.qcs, names = {0};
  writer->kept = allocate(ctx, copies.count + qcs.count, sizeof *writer->kept);
  for (int64_t c = 0; c < copies.count; c++)
    if ((writer->kept[c] =
             !strstr(copies.items[c], "prior ensemble") && !strstr(copies.items[c], "posterior ensemble")))
      add_name(ctx, &names, copies.items[c]);
  for (int s = 0; s < STATISTICS; s++) add_name(ctx, &names, statistics[s]);
  for (int64_t m = 0; m < 2 * writer->feedback->table->members; m++)
    add_name(ctx, &names, format(ctx, "%s ensemble member %6lld", m % 2 ? "posterior" : "prior", (long long)m / 2 + 1));
  *copy_count = (int32_t)names.count;
  for (int64_t q = 0; q < qcs.count; q++)
    if ((writer->kept[copies.count + q] = !is_one_of(qcs.items[q], "DART quality control")))
      add_name(ctx, &names, qcs.items[q]);
  if ((writer->adds_qc = names.count == *copy_count)) add_name(ctx, &names, "Data QC");
  add_name(ctx, &names, "DART quality control");
  return names;
}

static void put_header(struct context *ctx, struct writer *writer) {
  const struct obs_seq *input = &writer->input;
  int32_t counts[4] = {0, 0, (int32_t)input->count, (int32_t)input->count}, types = (int32_t)input->type_count;
  int32_t ends[2] = {(int32_t)fmax(-1, fmin(input->ends[0], MAX_OBSERVATIONS)),
                     (int32_t)fmax(-1, fmin(input->ends[1], MAX_OBSERVATIONS))};
  struct names names = choose_names(ctx, writer, &counts[0]);
  counts[1] = (int32_t)names.count - counts[0];
  put_name(writer, input->binary ? "obs_sequence" : " obs_sequence", 0);
  put_name(writer, "obs_type_definitions", 0);
  if (input->binary) {
    put_record(writer, &types, 1, NULL, 0);
    for (const struct obs_seq_type *type = input->types; type < input->types + types; type++)
      put_record(writer, &(int32_t){(int32_t)type->number}, 1, type->name, TYPE_NAME_BYTES);
    put_record(writer, counts, 4, NULL, 0);
  } else {
    fprintf(writer->file, "%12d\n", types);
    for (const struct obs_seq_type *type = input->types; type < input->types + types; type++)
      fprintf(writer->file, "%12lld %s\n", (long long)type->number, type->name);
    fprintf(writer->file, "  num_copies: %12d  num_qc: %12d\n  num_obs: %12d  max_num_obs: %12d\n", counts[0],
            counts[1], counts[2], counts[3]);
  }
  for (int64_t n = 0; n < names.count; n++) put_name(writer, names.items[n], NAME_BYTES);
  if (input->binary)
    put_record(writer, ends, 2, NULL, 0);
  else
    fprintf(writer->file, "  first: %12d  last: %12d\n", ends[0], ends[1]);
}

/* ---- The observations ---- */

static int dart_flag(const struct outcome *outcome) {
  int lacks_posterior = isnan(outcome->figures[KAIROS_ANALYSIS_DEPARTURE]) ? 2 : 0;
  switch (outcome->observation.flag) {
    case KAIROS_FLAG_USED: return lacks_posterior;
    case KAIROS_FLAG_MONITORED: return 1 + lacks_posterior;
    case KAIROS_FLAG_NO_PREDICTION:
    case FLAG_OUTSIDE:
    case FLAG_FAR_FROM_GROUND:
    case FLAG_OUTSIDE_TIMES:
    case FLAG_NO_POSITION: return 4;
    case KAIROS_FLAG_NO_VALUE:
    case FLAG_NO_ERROR:
    case FLAG_IMPOSSIBLE:
    case FLAG_QC: return 6;
    case KAIROS_FLAG_OUTLIER: return 7;
    case FLAG_NO_LEVEL: return 8;
    default: return 5;
  }
}

/* As it was, but for a variance that the settings have changed. */
static void put_definition(const struct writer *writer, double error) {
  const struct obs_seq_record *record = &writer->input.record;
  int64_t length = record->definition.count;
  bool changed = fabs(error * error - record->variance) > 1e-12 * fabs(record->variance) && error > 0;
  if (changed && writer->input.binary) length -= writer->input.real_bytes + 2 * WORD;
  if (changed && !writer->input.binary)
    length = (const char *)memrchr(record->definition.items, '\n', length - 1) + 1 - record->definition.items;
  fwrite(record->definition.items, 1, length, writer->file);
  if (changed) put_real(writer, error * error);
}

static void put_observation(const struct writer *writer, int64_t number, const struct outcome *outcome) {
  const struct feedback *feedback = writer->feedback;
  const struct obs_seq *input = &writer->input;
  const double *figures = outcome->figures;
  int64_t members = feedback->table->members;
  if (!input->binary) fprintf(writer->file, " OBS %12lld\n", (long long)number);
  for (int64_t c = 0; c < input->copies.count; c++)
    if (writer->kept[c]) put_real(writer, input->record.values[c]);
  put_real(writer, mean_in_file(feedback, outcome, KAIROS_FORECAST_DEPARTURE));
  put_real(writer, mean_in_file(feedback, outcome, KAIROS_ANALYSIS_DEPARTURE));
  put_real(writer, fabs(difference_in_file(feedback, outcome, figures[KAIROS_FORECAST_SPREAD])));
  put_real(writer, fabs(difference_in_file(feedback, outcome, figures[KAIROS_ANALYSIS_SPREAD])));
  for (int64_t m = 0; m < 2 * members; m++)
    put_real(writer, value_in_file(feedback, outcome, outcome->predictions[m % 2 * members + m / 2]));
  for (int64_t q = input->copies.count; q < input->copies.count + input->qcs.count; q++)
    if (writer->kept[q]) put_real(writer, input->record.values[q]);
  if (writer->adds_qc) put_real(writer, 0);
  put_real(writer, dart_flag(outcome));
  put_definition(writer, fabs(difference_in_file(feedback, outcome, outcome->observation.numbers[OBS_ERROR])));
}

static void close_files(void *what) {
  const struct writer *writer = what;
  if (writer->source) fclose(writer->source);
  if (writer->file) fclose(writer->file);
}

bool write_dart_feedback(struct context *ctx, const struct feedback *feedback) {
  const struct source *source = feedback->sources[0];
  const char *shown = format(ctx, "%s/%s", feedback->staging->directory, feedback->result);
  struct writer *writer = allocate(ctx, 1, sizeof *writer);
  bool ok = true, writes = ctx->rank == 0, more = false;
  writer->feedback = feedback;
  close_later(ctx, close_files, writer);
  if (writes)
    ok = ((writer->source = fopen(on_disk(ctx, source->path), "rb")) || fail_on_file(ctx, source->path, "read")) &&
         ((writer->file = fopen(staged_path(ctx, feedback->staging, feedback->result), "wbx")) ||
          fail_on_file(ctx, shown, "write")) &&
         open_obs_seq(ctx, writer->source, &writer->input);
  if (writes && ok) put_header(ctx, writer);
  for (int64_t first = 0; first < source->count; first += feedback->most) {
    int64_t count = smaller(feedback->most, source->count - first);
    const struct outcome *const *outcomes = feedback->gather(ctx, feedback->owner, source->first + first, count);
    for (int64_t i = 0; writes && ok && i < count; i++) {
      ok = (has_record(ctx, &writer->input, &more) && more && read_record(ctx, &writer->input)) ||
           fail(ctx, "%s changed during the run", source->path);
      if (ok) put_observation(writer, first + i + 1, outcomes[i]);
    }
  }
  if (writes && ok) ok = (fflush(writer->file) == 0 && !ferror(writer->file)) || fail_on_file(ctx, shown, "write");
  close_files(writer);
  writer->source = writer->file = NULL;
  return agree(ctx, ok);
}
