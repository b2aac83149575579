/* Renumbers the sound members. Their files stay as they are, and the readers pass over the others. */
#include "leave_out.h"

static void shrink_predictions(const int64_t *places, int64_t members, struct sites *sites) {
  int64_t rows = 0;
  for (int64_t i = 0; i < sites->placed.count; i++) rows += sites->placed.items[i].row >= 0;
  int64_t kept = 0;
  for (int64_t i = 0; i < rows * members; i++)
    if (places[i % members] >= 0) sites->own_predictions[kept++] = sites->own_predictions[i];
}

bool leave_out_members(struct context *ctx, struct failures failures, struct members *members, struct table *table,
                       struct sites *sites, const struct description **description) {
  for (int64_t s = 0; s < table->source_count; s++)
    if (table->sources[s]->modes && (*description)->vertical.uses_gain_form)
      return fail(ctx, "%s; it cannot be left out, as the modulated members in %s depend on it", failures.items[0].text,
                  table->sources[s]->path);

  struct ensemble *ensemble = members->ensemble;
  shrink_predictions(failures.places, ensemble->members, sites);
  ensemble->members -= failures.count;
  table->members = ensemble->members;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    struct variable *variable = ensemble->variables[v];
    if (variable->members == 1) continue;
    variable->members = ensemble->members;
    variable->member_places = failures.places;
  }

  struct description *shrunk = allocate(ctx, 1, sizeof *shrunk);
  *shrunk = **description;
  shrunk->failures = failures;
  if (shrunk->control >= 0) shrunk->control = failures.places[shrunk->control];
  *description = shrunk;
  return true;
}
