/* Chooses the variables to analyse, and adds them to the ensemble: first those on a grid, then the global parameters.
 */
#include "state/files/ensemble.h"

#include "state/files/holders.h"
#include "state/files/members.h"

/* ---- Choosing the variables ---- */

struct names variables_to_analyse(struct context *ctx, const struct ensemble *ensemble) {
  if (ensemble->wanted.count) return ensemble->wanted;

  struct names proposed = ensemble->config->proposal.variables;
  struct names names = {0};
  for (int64_t v = 0; v < proposed.count; v++) {
    const char *name = first_present(ctx, &ensemble->files, proposed.items[v]);
    if (name) add_name(ctx, &names, name);
  }
  return names;
}

/* The fields that have members and are not another's coordinates. Where one member is enough and no field has several,
 * they are those without. */
static struct names fields_with_members(struct context *ctx, const struct ensemble *ensemble,
                                        const struct dataset *dataset) {
  struct name_index coordinates = {0};
  for (int64_t a = 0; a < dataset->array_count; a++) {
    struct names listed = listed_coordinates(ctx, dataset->arrays[a]);
    for (int64_t c = 0; c < listed.count; c++) enter_name(ctx, &coordinates, listed.items[c]);
  }

  struct names with_members = {0};
  struct names without = {0};
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (!could_be_state(ctx, ensemble, array) || is_one_number(ctx, ensemble, array)) continue;
    if (look_up_index(&coordinates, array->name) >= 0) continue;
    bool has_members = chosen_member_dimension(ctx, ensemble, array) >= 0;
    add_name(ctx, has_members ? &with_members : &without, array->name);
  }
  return with_members.count || !ensemble->may_be_single ? with_members : without;
}

static bool choose_variables(struct context *ctx, const struct ensemble *ensemble, struct names *names) {
  *names = variables_to_analyse(ctx, ensemble);
  if (names->count) return true;

  /* A data set in memory needs no list. */
  const struct dataset *first = ensemble->files.items[0].dataset;
  if (!first || !first->given) return fail(ctx, "Ensemble/Variables is not set; `kairos inspect FILE...` lists them");
  *names = fields_with_members(ctx, ensemble, first);
  if (names->count) return true;
  return fail(ctx,
              "%s has no field of real numbers with a dimension such as member, number, realization or ensemble; set "
              "Ensemble/Member Dimension",
              first->path);
}

/* ---- Adding them ---- */

static bool fail_on_absent(struct context *ctx, const struct ensemble *ensemble, const char *name) {
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if (dataset && why_unlisted(dataset, name)) return fail(ctx, "Ensemble/Variables: %s", why_unlisted(dataset, name));
  }

  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if (dataset)
      return fail(ctx, "Ensemble/Variables: no file has a variable %s; %s has %s", name, dataset->path,
                  list_names(ctx, array_names(ctx, dataset, NULL)));
  }
  return fail(ctx, "Ensemble/Files names no NetCDF file");
}

static bool add_analysed(struct context *ctx, struct ensemble *ensemble, const char *name, bool is_parameter) {
  if (known_variable(ensemble, name)) return fail(ctx, "Ensemble/Variables names %s twice", name);
  struct variable *variable;
  bool ok = is_parameter ? find_parameter(ctx, ensemble, name, &variable)
                         : find_variable(ctx, ensemble, name, true, &variable);
  if (!ok) return false;
  if (!variable) return fail_on_absent(ctx, ensemble, name);

  mark_analysed(ctx, ensemble, variable);
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    struct ensemble_file *file = &ensemble->files.items[f];
    if (!file->holds_variables) file->holds_variables = array_in_file(file, name) != NULL;
  }
  if (!ensemble->scope.reference && variable->level_count > 1) ensemble->scope.reference = variable;
  return true;
}

static bool add_all_analysed(struct context *ctx, struct ensemble *ensemble, struct names names) {
  /* Only the user can make a number a global parameter, and no preset. */
  struct names parameters = {0};
  for (int64_t v = 0; v < names.count; v++) {
    if (ensemble->wanted.count && names_parameter(ctx, ensemble, names.items[v]))
      add_name(ctx, &parameters, names.items[v]);
    else if (!add_analysed(ctx, ensemble, names.items[v], false))
      return false;
  }

  if (ensemble->analysed_count == 0)
    return fail(ctx, "Ensemble/Variables has only single numbers (%s); global parameters need a variable on a grid too",
                list_names(ctx, parameters));
  for (int64_t p = 0; p < parameters.count; p++)
    if (!add_analysed(ctx, ensemble, parameters.items[p], true)) return false;
  return true;
}

bool open_ensemble(struct context *ctx, struct ensemble *ensemble) {
  *ensemble = (struct ensemble){.config = ensemble->config,
                                .source = ensemble->source,
                                .wanted = ensemble->wanted,
                                .may_be_single = ensemble->may_be_single,
                                .takes_last_time = ensemble->takes_last_time};
  begin_scope(ensemble);
  if (!find_ensemble_files(ctx, ensemble)) return false;
  if (!open_files(ctx, ensemble, &ensemble->config->ensemble.grid_files, &ensemble->grid_files)) return false;

  struct names names;
  if (!choose_variables(ctx, ensemble, &names) || !add_all_analysed(ctx, ensemble, names)) return false;
  return check_other_files(ctx, ensemble);
}
