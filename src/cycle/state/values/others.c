/* Opens and reads a static ensemble, or a later forecast. */
#include "state/values/others.h"

#include <math.h>
#include <string.h>

#include "state/values/read.h"
#include "support/ranks.h"
#include "support/units.h"

/* Relative differences that storing coordinates in single precision explains. */
#define SQUARE_POSITION_TOLERANCE 1e-11
#define LEVEL_TOLERANCE 1e-5

static bool lie_alike(const struct grid *a, const struct grid *b) {
  if (a->shape[0] != b->shape[0] || a->shape[1] != b->shape[1] || a->sphere != b->sphere) return false;
  for (int64_t cell = 0; cell < a->cells; cell++) {
    double here[3];
    double there[3];
    double origin[3] = {0};
    embed_cell(a, cell, here);
    embed_cell(b, cell, there);
    if (square_distance(here, there) > SQUARE_POSITION_TOLERANCE * square_distance(here, origin)) return false;
  }
  return true;
}

static bool check_like(struct context *ctx, const struct variable *own, const struct variable *other, bool new_grid) {
  const struct array *array = other->storage->array;
  const struct array *first = own->storage->array;
  struct conversion conversion;
  if (own->level_count != other->level_count || own->copies != other->copies || own->grid->cells != other->grid->cells)
    return fail(ctx, "%s has %s%s, which does not fit %s%s in %s", array->path, array->name, shape_text(ctx, array),
                first->name, shape_text(ctx, first), first->path);
  bool alike = !new_grid || lie_alike(own->grid, other->grid);
  for (int64_t k = 0; own->axis.values && other->axis.values && k < own->level_count; k++)
    alike &= fabs(own->axis.values[k] - other->axis.values[k]) <= LEVEL_TOLERANCE * fabs(own->axis.values[k]);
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
    bool has_new_grid = v == 0 || other->variables[v]->grid != other->variables[v - 1]->grid ||
                        variables[v]->grid != variables[v - 1]->grid;
    if (!check_like(ctx, variables[v], other->variables[v], has_new_grid)) return false;
  }
  return true;
}

/* The ensemble's messages advise settings of its own, which are replaced by those of these files. Returns false. */
static bool fail_on_files(struct context *ctx, const struct member_files *files) {
  static const char *const keys[] = {"Ensemble/Member Dimension", "Ensemble/Time Index"};
  const char *message = ctx->message;
  for (int k = 0; k < LENGTH(keys); k++)
    for (const char *at = strstr(message, keys[k]); at; at = strstr(message, keys[k]))
      message = format(ctx, "%.*s%s%s", (int)(at - message), message, files->section, strchr(at, '/'));
  return fail(ctx, "%s: %s", files->key, message);
}

bool open_other_ensemble(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                         int64_t count, struct variable *const *variables, const struct ensemble **result) {
  struct ensemble *other = allocate(ctx, 1, sizeof *other);
  *result = other;
  return open_other(ctx, ensemble, files, count, variables, other) || fail_on_files(ctx, files);
}

bool read_other_ensemble(struct context *ctx, const struct ensemble *other, const struct division *division,
                         struct variable *const *variables, const struct store ***stores) {
  *stores = allocate(ctx, other->variable_count, sizeof(struct store *));
  for (int64_t v = 0; v < other->analysed_count; v++)
    (*stores)[v] = new_store_for(ctx, division, other->variables[v], variables[v]->grid);
  return read_ensemble(ctx, other, *stores) || fail_on_files(ctx, &other->source);
}
