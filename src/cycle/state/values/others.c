#include "state/values/others.h"

#include <math.h>
#include <string.h>

#include "state/values/read.h"
#include "support/ranks.h"
#include "support/units.h"

static bool lie_alike(const struct grid *a, const struct grid *b) {
  if (a->shape[0] != b->shape[0] || a->shape[1] != b->shape[1] || a->sphere != b->sphere) return false;
  for (int64_t cell = 0; cell < a->cells; cell++) {
    double here[3], there[3], origin[3] = {0};
    embed_cell(a, cell, here), embed_cell(b, cell, there);
    if (square_distance(here, there) > 1e-11 * square_distance(here, origin)) return false;
  }
  return true;
}

static bool check_like(struct context *ctx, const struct variable *own, const struct variable *other, bool new_grid) {
  const struct array *array = other->storage->array, *first = own->storage->array;
  struct conversion conversion;
  if (own->level_count != other->level_count || own->copies != other->copies || own->grid->cells != other->grid->cells)
    return fail(ctx, "%s has %s%s, which does not fit %s%s in %s", array->path, array->name, shape_text(ctx, array),
                first->name, shape_text(ctx, first), first->path);
  bool alike = !new_grid || lie_alike(own->grid, other->grid);
  for (int64_t k = 0; own->axis.values && other->axis.values && k < own->level_count; k++)
    alike &= fabs(own->axis.values[k] - other->axis.values[k]) <= 1e-5 * fabs(own->axis.values[k]);
  if (!alike) return fail(ctx, "%s has %s at other places or levels than %s", array->path, array->name, first->path);
  return (find_conversion(ctx, other->units, own->units, &conversion) && conversion.scale == 1 &&
          conversion.offset == 0) ||
         fail(ctx, "%s has %s in '%s', but %s has it in '%s'", array->path, array->name, other->units, first->path,
              own->units);
}

static bool open_other(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                       int64_t count, struct variable *const *variables, struct ensemble *other) {
  struct names names = {0};
  for (int64_t v = 0; v < count; v++) add_name(ctx, &names, variables[v]->name);
  if (!files->patterns.count) return fail(ctx, "it is not set");
  *other = (struct ensemble){ensemble->config, *files, names, .may_be_single = true};
  if (!open_ensemble(ctx, other)) return false;
  for (int64_t v = 0; v < count; v++) {
    struct grid *grid = other->variables[v]->grid;
    if (!check_like(ctx, variables[v], other->variables[v], grid->starts != variables[v]->grid->starts)) return false;
    grid->starts = variables[v]->grid->starts;
  }
  return true;
}

/* The ensemble's messages advise settings of its own. */
static const char *with_own_keys(struct context *ctx, const char *message, const char *section) {
  static const char *const keys[] = {"Ensemble/Member Dimension", "Ensemble/Time Index"};
  for (int k = 0; k < LENGTH(keys); k++)
    for (const char *at; (at = strstr(message, keys[k]));)
      message = format(ctx, "%.*s%s%s", (int)(at - message), message, section, strchr(at, '/'));
  return message;
}

bool read_other_ensemble(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                         int64_t count, struct variable *const *variables, struct ensemble *other) {
  return (agree(ctx, open_other(ctx, ensemble, files, count, variables, other)) && read_ensemble(ctx, other)) ||
         fail(ctx, "%s: %s", files->key, with_own_keys(ctx, ctx->message, files->section));
}
