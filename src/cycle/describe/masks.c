/* Finds each variable's mask among the derived quantities, the members' files and the grid files. */
#include "describe/masks.h"

#include "state/files/describe.h"

const struct reference *mask_setting(const struct config *config, const struct variable *variable) {
  const struct reference *own = &config_of_variable(config, variable->name)->mask;
  return own->texts.count ? own : &config->ensemble.mask;
}

/* Variables of one shape share what is read for them. */
static struct quantity *stored_mask(struct context *ctx, struct ensemble *ensemble, struct variable *mask) {
  const char *name = format(ctx, "mask %p on %p by %d", (const void *)mask->storage->array, (void *)mask->grid,
                            mask->storage->layout.place[LEVEL]);
  if (recall(&ensemble->scope, name)) return recall(&ensemble->scope, name);
  add_variable(ctx, ensemble, mask);
  remember(ctx, &ensemble->scope, name, quantity_of(ctx, mask));
  return recall(&ensemble->scope, name);
}

static bool check_mask_levels(struct context *ctx, const char *name, const struct quantity *mask,
                              const struct variable *variable) {
  if (mask->levels == 1 || mask->levels == variable->level_count || variable->level_count == 1) return true;
  return fail(ctx, "%s has %lld levels, but %s has %lld", name, (long long)mask->levels, variable->name,
              (long long)variable->level_count);
}

/* Fails if there is an array of this name that does not fit the variable. */
static bool find_stored_mask(struct context *ctx, struct ensemble *ensemble, const struct variable *variable,
                             const char *name, struct quantity **mask) {
  struct variable *stored = NULL;
  bool may_have_own_levels = variable->level_count == 1;
  if (!describe_companion(ctx, ensemble, variable, &ensemble->grid_files, name, may_have_own_levels, &stored))
    return false;
  if (stored) *mask = stored_mask(ctx, ensemble, stored);
  return true;
}

static bool find_mask(struct context *ctx, struct ensemble *ensemble, const struct variable *variable,
                      struct quantity **mask) {
  const struct reference *setting = mask_setting(ensemble->config, variable);
  const char *text = first_text(setting);
  struct names names = split(ctx, is_one_of(text, "None") ? NULL : text, "|");
  *mask = NULL;
  for (int64_t n = 0; n < names.count && !*mask; n++) {
    const char *name = names.items[n];
    if (!find_derived(ctx, &ensemble->scope, name, mask)) return false;
    bool fits =
        *mask ? check_mask_levels(ctx, name, *mask, variable) : find_stored_mask(ctx, ensemble, variable, name, mask);
    if (fits) continue;

    /* What only a formula reads goes without a mask that does not fit it. */
    *mask = NULL;
    return variable->use == READ || fail(ctx, "the Mask %s; set %s to another, or to None", ctx->message,
                                         variable_key(ctx, variable->name, "Mask"));
  }
  return *mask || !names.count || setting->is_preset ||
         fail(ctx, "the Mask %s is not in %s or in an Ensemble/Grid File", text, variable->storage->array->path);
}

bool find_masks(struct context *ctx, struct ensemble *ensemble, struct rules *masks) {
  int64_t count = ensemble->variable_count; /* The masks' own variables are added behind these. */
  for (int64_t v = 0; v < count; v++) {
    const struct variable *variable = ensemble->variables[v];
    struct quantity *mask;
    if (!is_field_of_members(variable)) continue;
    if (!find_mask(ctx, ensemble, variable, &mask)) return false;
    if (mask) add_rule(ctx, masks, (struct rule){variable, mask});
  }
  return true;
}
