/* Takes the number of augmented members and the vertical modes from a filter, and gives each variable its modes. */
#include "predict/augmentation.h"

#include <math.h>

#include "filtering/fields.h"
#include "support/ranks.h"

/* A variable that is only read has no dofs. It borrows the modes of the state with the most levels, or of the surface.
 */
static const double *borrow_modes(struct context *ctx, const struct variable *variable, const double *of_deepest,
                                  int64_t deepest_levels, const double *of_surface, int64_t modes) {
  int64_t levels = state_levels(variable);
  double *own = allocate(ctx, levels * modes, sizeof *own);
  for (int64_t level = 0; level < levels; level++) {
    int64_t like = level % variable->level_count * deepest_levels / variable->level_count;
    const double *from = variable->level_count == 1 ? of_surface : of_deepest + like * modes;
    for (int64_t mode = 0; mode < modes; mode++) own[level * modes + mode] = from[mode];
  }
  return own;
}

/* `all` is [dof][mode]. */
static void share_out_modes(struct context *ctx, const struct description *description, const struct forecast *forecast,
                            const double *all, int64_t modes, struct augmented_variable *variables) {
  const struct variable *deepest = description->states.items[0].variable;
  const double *next = all;
  for (int64_t s = 0; s < description->states.count; s++) {
    const struct variable *variable = description->states.items[s].variable;
    variables[variable->index].modes = next;
    next += state_levels(variable) * modes;
    if (variable->level_count > deepest->level_count) deepest = variable;
  }

  const double *of_surface = all + surface_dof(description, forecast->filter_levels) * modes;
  for (int64_t v = 0; v < description->ensemble->variable_count; v++) {
    const struct variable *variable = description->ensemble->variables[v];
    if (variable->use == UNUSED || !variable->by_member || variables[v].modes) continue;
    variables[v].modes =
        borrow_modes(ctx, variable, variables[deepest->index].modes, deepest->level_count, of_surface, modes);
  }
}

static struct augmented_variable *list_variables(struct context *ctx, const struct description *description) {
  const struct ensemble *ensemble = description->ensemble;
  struct augmented_variable *variables = allocate(ctx, ensemble->variable_count, sizeof *variables);
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable_config *config = config_of_variable(description->config, ensemble->variables[v]->name);
    variables[v].log_offset = config->is_logarithmic && is_updated(ensemble->variables[v]) ? config->offset : NAN;
  }
  return variables;
}

bool find_augmentation(struct context *ctx, const struct description *description, const struct forecast *forecast,
                       struct augmentation *augmentation) {
  int64_t members = description->ensemble->members;
  *augmentation = (struct augmentation){members, description->control};
  if (!description->statics && !description->vertical.uses_gain_form) return true;

  struct filter *filter;
  struct observed nothing = {.columns = members};
  int64_t count = 0;
  if (!open_pointless_filter(ctx, description, forecast, forecast->settings.analysis, &nothing, &filter)) return false;
  if (!WITH_FILTER(ctx, kairos_get_augmented_count(filter->handle, members, &count))) return false;
  if (!WITH_FILTER(ctx, kairos_get_modes(filter->handle, &augmentation->modes, NULL))) return false;
  double *modes = allocate(ctx, forecast->filter_levels.count * augmentation->modes, sizeof *modes);
  if (!WITH_FILTER(ctx, kairos_get_modes(filter->handle, &augmentation->modes, modes))) return false;
  close_filter(filter);

  int64_t analysed = members - (description->control >= 0);
  augmentation->modulated = augmentation->modes > 0 && analysed > 1 ? analysed : 0;
  augmentation->statics = count / larger(1, augmentation->modes) - augmentation->modulated;
  struct augmented_variable *variables = list_variables(ctx, description);
  if (augmentation->modes > 0) share_out_modes(ctx, description, forecast, modes, augmentation->modes, variables);
  augmentation->variables = variables;
  return true;
}
