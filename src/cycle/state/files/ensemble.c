#include "state/files/ensemble.h"

#include <math.h>
#include <string.h>

#include "state/files/coordinates.h"
#include "state/files/describe.h"
#include "state/files/members.h"

const char *units_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array) {
  const char *units = config_of_variable(ensemble->config, array->name)->units;
  return units ? units : text_attribute(ctx, array, "units");
}

const char *first_present(struct context *ctx, const struct file_list *files, const char *names) {
  struct names choices = split(ctx, names, "|");
  for (int64_t c = 0; c < choices.count; c++)
    for (int64_t f = 0; f < files->count; f++)
      if (files->items[f].dataset && find_array(files->items[f].dataset, choices.items[c])) return choices.items[c];
  return NULL;
}

struct variable *known_variable(const struct ensemble *ensemble, const char *name) {
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (!ensemble->variables[v]->storage->is_companion && same_text(ensemble->variables[v]->name, name))
      return ensemble->variables[v];
  return NULL;
}

void add_variable(struct context *ctx, struct ensemble *ensemble, struct variable *variable) {
  ensemble->variables = make_room(ctx, ensemble->variables, ensemble->variable_count, sizeof(struct variable *));
  variable->index = ensemble->variable_count++;
  ensemble->variables[variable->index] = variable;
}

static bool count_members(struct context *ctx, struct ensemble *ensemble, const struct variable *variable,
                          bool may_be_one) {
  const struct storage *storage = variable->storage;
  const struct array *array = storage->array;
  if (may_be_one && variable->members == 1) return true;
  if (ensemble->variable_count && variable->members != ensemble->members) {
    struct names paths = member_paths(ctx, storage);
    return fail(ctx, "%s has %lld members, in %s, but %s has %lld", variable->name, (long long)variable->members,
                list_names(ctx, paths), ensemble->variables[0]->name, (long long)ensemble->members);
  }
  if (variable->members < 2 && !ensemble->may_be_single && storage->further && !variable->copies_are_steps)
    return fail(ctx,
                "%s: %s%s is one member; if only one of %s and %s is its levels and the other counts members, set "
                "Ensemble/Member Dimension",
                array->path, array->name, shape_text(ctx, array), array->dimensions[__builtin_ctz(storage->further)],
                array->dimensions[storage->layout.place[LEVEL]]);
  if (variable->members < 2 && !ensemble->may_be_single)
    return fail(ctx,
                "%s: %s%s is one member, and an ensemble needs two or more; set Ensemble/Member Dimension, or give "
                "Ensemble/Files a file per member",
                array->path, array->name, shape_text(ctx, array));
  if (!ensemble->variable_count)
    ensemble->members = ensemble->scope.members = variable->members, ensemble->member_files = storage->file_count;
  return true;
}

bool find_variable(struct context *ctx, struct ensemble *ensemble, const char *name, bool is_state,
                   struct variable **found) {
  struct storage *storage = NULL;
  if ((*found = known_variable(ensemble, name))) return true;
  if (!find_in_members(ctx, ensemble, name, is_state, &storage)) return false;
  bool in_members = storage != NULL, may_be_one = !is_state && (!storage || ensemble->member_files == 1);
  if (!storage && !is_state) storage = find_in_single_files(ctx, &ensemble->grid_files, name);
  if (!storage) return true;
  if (!describe_variable(ctx, ensemble, storage, is_state, found) || !count_members(ctx, ensemble, *found, may_be_one))
    return false;
  (*found)->name = name;
  (*found)->by_member |= ensemble->members == 1 && in_members && (*found)->grid;
  add_variable(ctx, ensemble, *found);
  return true;
}

/* ---- Names in formulas and in observations ---- */

static const struct dataset *dataset_at(const struct ensemble *ensemble, int64_t index) {
  int64_t members = ensemble->files.count;
  return index < members ? ensemble->files.items[index].dataset : ensemble->grid_files.items[index - members].dataset;
}

/* Only one member's files need be asked. */
static bool is_like_an_earlier(const struct ensemble *ensemble, int64_t index) {
  const struct dataset *own = dataset_at(ensemble, index), *earlier;
  for (int64_t f = 0; f < index; f++)
    if ((earlier = dataset_at(ensemble, f)) && are_alike(earlier, own)) return true;
  return false;
}

/* One that is analysed outranks the others. */
static bool find_by_standard_name(struct context *ctx, const struct ensemble *ensemble, const char *standard_name,
                                  const char **name) {
  struct names names = {0};
  for (int64_t v = 0; v < ensemble->analysed_count; v++)
    if (same_text(ensemble->variables[v]->standard_name, standard_name))
      add_name(ctx, &names, ensemble->variables[v]->name);
  for (int64_t f = 0, analysed = names.count; !analysed && f < ensemble->files.count + ensemble->grid_files.count;
       f++) {
    const struct dataset *dataset = dataset_at(ensemble, f);
    if (!dataset || is_like_an_earlier(ensemble, f)) continue;
    for (int64_t a = 0; a < dataset->array_count; a++)
      if (same_text(text_attribute(ctx, dataset->arrays[a], "standard_name"), standard_name) &&
          find_name(names, dataset->arrays[a]->name) < 0)
        add_name(ctx, &names, dataset->arrays[a]->name);
  }
  *name = names.count ? names.items[0] : NULL;
  return names.count < 2 || fail(ctx, "%s have the standard_name %s; choose one in Derived/%s/Formula",
                                 list_names(ctx, names), standard_name, standard_name);
}

/* The first member's serves for all. */
static struct variable *find_global_attribute(struct context *ctx, const struct ensemble *ensemble, const char *name) {
  for (int64_t f = 0; f < ensemble->files.count + ensemble->grid_files.count; f++) {
    const struct dataset *dataset = dataset_at(ensemble, f);
    if (!dataset || is_like_an_earlier(ensemble, f) || isnan(number_attribute(ctx, &dataset->globals, name, NAN)))
      continue;
    const struct attribute *attribute = find_attribute(ctx, &dataset->globals, name);
    int64_t count = larger(1, attribute->count);
    struct variable *variable = allocate(ctx, 1, sizeof *variable);
    *variable = (struct variable){name, .members = 1, .level_count = count, .copies = 1,
                                  .constants = allocate(ctx, count, sizeof(double))};
    for (int64_t i = 0; i < count; i++)
      variable->constants[i] = i ? attribute->numbers[i] : number_attribute(ctx, &dataset->globals, name, NAN);
    return variable;
  }
  return NULL;
}

static bool find_for_scope(struct context *ctx, void *owner, const char *name, struct variable **found) {
  const char *own_name = NULL;
  if (!find_variable(ctx, owner, name, false, found) ||
      (!*found && !find_by_standard_name(ctx, owner, name, &own_name)) ||
      (own_name && !find_variable(ctx, owner, own_name, false, found)))
    return false;
  if (!*found) *found = find_global_attribute(ctx, owner, name);
  return true;
}

void begin_scope(struct ensemble *ensemble) {
  ensemble->scope = (struct scope){ensemble->config, 0, find_for_scope, ensemble};
}

/* ---- The variables to analyse ---- */

static bool fail_on_absent(struct context *ctx, const struct ensemble *ensemble, const char *name) {
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if (dataset)
      return fail(ctx, "Ensemble/Variables: no file has a variable %s; %s has %s", name, dataset->path,
                  list_names(ctx, array_names(ctx, dataset, "")));
  }
  return fail(ctx, "Ensemble/Files names no NetCDF file");
}

bool could_be_state(struct context *ctx, const struct ensemble *ensemble, const struct array *array) {
  bool real = array->type == NC_FLOAT || array->type == NC_DOUBLE || find_attribute(ctx, array, "scale_factor");
  enum meaning meaning = meaning_of(ctx, ensemble, array);
  return real && array->rank > (meaning == VERTICAL) && (!meaning || meaning == VERTICAL) &&
         !strchr(array->name, '/') && find_dimension(array, array->name) < 0 && !strstr(array->name, "bnds") &&
         !strstr(array->name, "bounds");
}

/* A data set in memory needs no list: its fields are those that have members, and are not another's coordinates. */
static struct names fields_with_members(struct context *ctx, const struct ensemble *ensemble,
                                        const struct dataset *dataset) {
  const char *named = ensemble->source.member_dimension;
  struct names fields = {0}, single = {0}, coordinates = {0};
  for (int64_t a = 0; a < dataset->array_count; a++) {
    struct names own = split(ctx, text_attribute(ctx, dataset->arrays[a], "coordinates"), " ,");
    for (int64_t c = 0; c < own.count; c++) add_name(ctx, &coordinates, own.items[c]);
  }
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (!could_be_state(ctx, ensemble, array) || find_name(coordinates, array->name) >= 0) continue;
    bool has_members = (named ? find_dimension(array, named) : member_dimension(ctx, array)) >= 0;
    if (array->rank > has_members) add_name(ctx, has_members ? &fields : &single, array->name);
  }
  return fields.count || !ensemble->may_be_single ? fields : single;
}

struct names variables_to_analyse(struct context *ctx, const struct ensemble *ensemble) {
  struct names names = ensemble->wanted;
  struct names proposed = names.count ? (struct names){0} : ensemble->config->proposal.variables;
  for (int64_t v = 0; v < proposed.count; v++)
    if (first_present(ctx, &ensemble->files, proposed.items[v]))
      add_name(ctx, &names, first_present(ctx, &ensemble->files, proposed.items[v]));
  return names;
}

bool open_ensemble(struct context *ctx, struct ensemble *ensemble) {
  *ensemble = (struct ensemble){ensemble->config, ensemble->source, ensemble->wanted, ensemble->may_be_single,
                                ensemble->takes_last_time};
  begin_scope(ensemble);
  if (!find_ensemble_files(ctx, ensemble) ||
      !open_files(ctx, ensemble, &ensemble->config->ensemble.grid_files, &ensemble->grid_files))
    return false;
  struct names names = variables_to_analyse(ctx, ensemble);
  const struct dataset *first = ensemble->files.items[0].dataset;
  if (!names.count && first && first->given && !(names = fields_with_members(ctx, ensemble, first)).count)
    return fail(ctx,
                "%s has no field of real numbers with a dimension such as member, number, realization or ensemble; set "
                "Ensemble/Member Dimension",
                first->path);
  if (!names.count) return fail(ctx, "Ensemble/Variables is not set; `kairos inspect FILE...` lists them");
  for (int64_t v = 0; v < names.count; v++) {
    struct variable *variable;
    if (known_variable(ensemble, names.items[v])) return fail(ctx, "Ensemble/Variables names %s twice", names.items[v]);
    if (!find_variable(ctx, ensemble, names.items[v], true, &variable)) return false;
    if (!variable) return fail_on_absent(ctx, ensemble, names.items[v]);
    variable->use = ANALYSED;
    ensemble->analysed_count++;
    for (struct ensemble_file *file = ensemble->files.items; file < ensemble->files.items + ensemble->files.count;
         file++)
      file->holds_variables |= file->dataset && find_array(file->dataset, variable->name);
    if (!ensemble->scope.reference && variable->level_count > 1) ensemble->scope.reference = variable;
  }
  return check_other_files(ctx, ensemble);
}
