#include "command/ensemble/ensemble.h"

#include <stdlib.h>

#include "command/ensemble/coordinates.h"
#include "command/ensemble/members.h"
#include "command/support/ranks.h"
#include "command/support/units.h"

int64_t find_variable(const struct ensemble *ensemble, const char *name) {
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (same_text(ensemble->variables[v]->name, name)) return v;
  return -1;
}

const struct variable *vertical_reference(const struct ensemble *ensemble) {
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (ensemble->variables[v]->levels) return ensemble->variables[v];
  return NULL;
}

static bool check_member(struct variable *variable, const struct array *array, struct dataset dataset) {
  const struct array *first = &variable->array;
  if (!same_text(shape_text(array), shape_text(first)))
    return fail("%s has %s%s, but %s has %s%s; all members need the same shape", array->path, array->name,
                shape_text(array), first->path, first->name, shape_text(first));
  const char *units = text_attribute(array, "units");
  struct conversion conversion;
  if (!find_conversion(units, variable->units, &conversion) || conversion.scale != 1 || conversion.offset != 0)
    return fail("%s has %s in '%s', but %s has it in '%s'", array->path, array->name, units, first->path,
                variable->units);
  if (array->type != NC_FLOAT) variable->element = KAIROS_DOUBLE;
  return variable->files.count % rank_count != this_rank || compare_coordinates(variable, dataset, true);
}

static bool look_in_file(struct ensemble *ensemble, struct ensemble_file *file, struct variable *variable) {
  if (file->origin != file->path && !is_netcdf(file->path)) return true;
  struct dataset dataset;
  struct array array;
  if (!open_dataset(file->path, &dataset)) return false;
  if (!find_array(dataset, variable->name, &array)) return close_dataset(dataset, true);
  bool ok =
      variable->files.count ? check_member(variable, &array, dataset) : describe_variable(ensemble, &array, variable);
  add_name(&variable->files, file->path);
  file->holds_variables |= variable->analysed;
  return close_dataset(dataset, ok);
}

static bool count_members(struct ensemble *ensemble, const struct variable *variable) {
  int64_t members = variable->files.count * variable->tiling.extent[MEMBER];
  if (ensemble->variable_count && members != ensemble->members)
    return fail("%s has %lld members, in %s, but %s has %lld", variable->name, (long long)members,
                list_names(variable->files), ensemble->variables[0]->name, (long long)ensemble->members);
  if (members < 2)
    return fail(
        "%s: %s%s is one member, and an ensemble needs two or more; set Ensemble/Member Dimension, or give "
        "Ensemble/Files a file per member",
        variable->array.path, variable->name, shape_text(&variable->array));
  ensemble->members = members;
  return members <= MAX_MEMBERS || fail("%s has more than the limit of %d members", variable->name, MAX_MEMBERS);
}

bool add_variable(struct ensemble *ensemble, const char *name, bool analysed, struct variable **variable) {
  struct variable *added = lasting(1, sizeof *added);
  *added = (struct variable){.name = name, .analysed = analysed};
  *variable = NULL;
  bool ok = true;
  for (int64_t f = 0; f < ensemble->file_count && ok; f++)
    if (!(ok = look_in_file(ensemble, &ensemble->files[f], added))) place_failure(f);
  if (!agree(ok)) return false;
  if (!added->files.count) return true;
  if (!check_holders(ensemble, added) || !count_members(ensemble, added)) return false;
  ensemble->variables = make_room(ensemble->variables, ensemble->variable_count, sizeof(struct variable *));
  *variable = ensemble->variables[ensemble->variable_count++] = added;
  return true;
}

static bool fail_on_absent(const struct ensemble *ensemble, const char *name) {
  for (int64_t f = 0; f < ensemble->file_count; f++) {
    struct dataset dataset;
    if (!is_netcdf(ensemble->files[f].path) || !open_dataset(ensemble->files[f].path, &dataset)) continue;
    record_failure("Ensemble/Variables: no file has a variable %s; %s has %s", name, dataset.path,
                   list_names(array_names(dataset, "")));
    return close_dataset(dataset, false);
  }
  return fail("Ensemble/Files names no NetCDF file");
}

bool open_grid_file(struct ensemble *ensemble) {
  const char *path = setting_text(ensemble->settings, "Ensemble/Grid File");
  struct dataset dataset;
  if (!path) return true;
  if (!open_dataset(path, &dataset)) return fail("Ensemble/Grid File: %s", failure_message());
  ensemble->grid_file = dataset;
  return true;
}

bool open_ensemble(const kairos_parameters *settings, struct ensemble *ensemble) {
  *ensemble = (struct ensemble){.settings = settings};
  if (!agree(find_ensemble_files(ensemble) && open_grid_file(ensemble))) return false;
  struct names names = setting_list(settings, "Ensemble/Variables");
  if (!names.count) return fail("Ensemble/Variables is not set; `kairos inspect FILE...` lists them");
  for (int64_t v = 0; v < names.count; v++) {
    struct variable *variable;
    if (find_variable(ensemble, names.items[v]) >= 0) return fail("Ensemble/Variables names %s twice", names.items[v]);
    if (!add_variable(ensemble, names.items[v], true, &variable)) return false;
    if (!variable) return fail_on_absent(ensemble, names.items[v]);
  }
  return check_other_files(ensemble);
}

void close_ensemble(struct ensemble *ensemble) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) free(ensemble->variables[v]->state.data);
  if (ensemble->grid_file.path) close_dataset(ensemble->grid_file, false);
}
