/* Counts each file's observations, and notes their types, their times and their predictions. */
#include "inspect/observation_files.h"

#include <math.h>

#include "observations/files.h"
#include "support/calendar.h"
#include "support/ranks.h"

/* The readers would warn of settings that are yet to be proposed. */
static bool read_quietly(struct context *ctx, const char *path, struct table *table) {
  struct listener listener = ctx->listener;
  ctx->listener.warning = NULL;
  bool ok = read_observation_file(ctx, path, table);
  ctx->listener = listener;
  return ok;
}

static void note_count(struct context *ctx, const char *path, const struct table *table, struct names *notes) {
  int64_t rejected = 0;
  for (int64_t i = 0; i < table->count; i++) rejected += table->observations[i].flag == FLAG_QC;
  sum_over_ranks(ctx, &rejected, 1);

  const char *in_format = table->source_count ? format(ctx, " in %s", format_name(table->sources[0])) : "";
  add_name(ctx, notes,
           format(ctx, "%s: %lld observations%s, of which %lld fail their qc", path, (long long)table->total, in_format,
                  (long long)rejected));
}

static void note_types(struct context *ctx, const struct table *table, struct names *notes) {
  struct name_index types = {0};
  for (int64_t k = 0; k < table->kind_count; k++) {
    const char *type = table->kinds[k].type ? table->kinds[k].type : table->kinds[k].variable;
    if (type) enter_name(ctx, &types, type);
  }
  add_name(ctx, notes, format(ctx, "  types: %s", types.names.count ? list_names(ctx, types.names) : "all"));
}

static void note_times(struct context *ctx, const struct table *table, struct names *notes) {
  /* The earliest time is negated, so that one reduction finds both ends. */
  double span[2] = {-INFINITY, -INFINITY};
  for (int64_t i = 0; i < table->count; i++) {
    double time = table->observations[i].numbers[OBS_TIME];
    span[0] = fmax(span[0], -time);
    span[1] = fmax(span[1], time);
  }
  greatest_over_ranks(ctx, span, 2);
  if (isfinite(span[1]))
    add_name(ctx, notes, format(ctx, "  from %s to %s", time_text(ctx, -span[0]), time_text(ctx, span[1])));
}

static void note_predictions(struct context *ctx, const struct table *table, struct names *notes) {
  if (table->members)
    add_name(ctx, notes, format(ctx, "  with the predictions of %lld members", (long long)table->members));
  else
    add_name(ctx, notes, "  without predictions, so each needs a variable to interpolate");
}

bool survey_observations(struct context *ctx, struct proposal *proposal) {
  struct names *notes = &proposal->notes;
  for (int64_t f = 0; f < proposal->observation_files.count; f++) {
    const char *path = proposal->observation_files.items[f];
    struct table table = new_table(ctx, proposal->config, true, 0);
    if (!read_quietly(ctx, path, &table)) return false;
    if (table.total == 0) warn(ctx, "%s holds no observations", path);

    note_count(ctx, path, &table, notes);
    add_name(ctx, notes, format(ctx, "  taken for observations, since %s", proposal->observation_reasons.items[f]));
    note_types(ctx, &table, notes);
    note_times(ctx, &table, notes);
    note_predictions(ctx, &table, notes);

    release(table.observations);
    release(table.predictions);
  }
  return true;
}
