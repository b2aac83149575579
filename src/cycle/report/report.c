/* The steps of the report. */
#include "report/report.h"

#include "output/members.h"
#include "report/diagnostics.h"
#include "report/feedback.h"
#include "report/guards.h"

bool heed_warnings(struct context *ctx, bool is_strict) {
  if (!is_strict || !ctx->warnings) return true;
  return fail(ctx, "the run is strict, and there %s", ctx->warnings == 1 ? "was a warning" : "were warnings");
}

static bool write_analysis(struct context *ctx, const struct findings *findings) {
  begin_phase(ctx, "writing the analysis");
  const struct ensemble *ensemble = findings->description->ensemble;
  const struct forecast *forecast = findings->forecast;
  struct written_variable *written = allocate(ctx, ensemble->variable_count, sizeof *written);
  int64_t count = 0;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    if (ensemble->variables[v]->use < FOLLOWER) continue;
    written[count++] = (struct written_variable){.variable = ensemble->variables[v],
                                                 .store = forecast->values.stores[v],
                                                 .extremes = findings->analysis->surveys[v].extremes,
                                                 .lower = forecast->variables[v].lower,
                                                 .upper = forecast->variables[v].upper,
                                                 .has_mask = forecast->masks[v] != NULL};
  }
  const struct staging *staging = findings->description->is_in_memory ? NULL : &findings->files->staging;
  return write_members(ctx, ensemble, staging, count, written);
}

static bool write_what_is_learnt(struct context *ctx, const struct findings *findings) {
  const struct config *config = findings->description->config;
  const struct states *states = &findings->description->states;
  const kairos_parameters *settings = findings->forecast->settings.in_effect;
  const struct staging *staging = &findings->files->staging;
  if (config->localization.is_adaptive && !write_cutoff(ctx, settings, staging, &findings->analysis->next_cutoff))
    return false;
  if (!config->inflation.is_adaptive) return true;

  struct inflation_map *maps = allocate(ctx, states->set_count, sizeof *maps);
  for (int64_t s = 0; s < states->set_count; s++)
    maps[s] = (struct inflation_map){states->sets[s].variable, findings->analysis->maps[s].next_inflation};
  return write_inflation(ctx, settings, staging, states->set_count, maps);
}

bool report(struct context *ctx, const struct findings *findings, struct report_options options,
            struct summary *summary) {
  summarize(ctx, findings, summary);
  warn_of_outcome(ctx, findings, summary);
  if (!heed_warnings(ctx, options.is_strict)) return false;
  if (!findings->analysis) return true;

  /* Members in memory cannot be staged, so they change only once nothing else is likely to fail. */
  bool is_in_memory = findings->description->is_in_memory;
  if (!is_in_memory && !write_analysis(ctx, findings)) return false;
  if (!heed_warnings(ctx, options.is_strict)) return false;

  begin_phase(ctx, "writing diagnostics");
  if (!write_diagnostics(ctx, findings, summary, options.with_ranks)) return false;
  if (!write_feedback(ctx, findings)) return false;
  if (!write_what_is_learnt(ctx, findings)) return false;
  if (findings->description->config->output.has_increments && !write_increments(ctx, findings)) return false;

  if (!agree(ctx, check_inputs_unchanged(ctx))) return false;
  if (is_in_memory && !write_analysis(ctx, findings)) return false;

  begin_phase(ctx, "flushing to disk");
  if (!agree(ctx, check_scratch(ctx, findings->forecast->values.division->scratch))) return false;
  return publish(ctx, &findings->files->staging);
}
