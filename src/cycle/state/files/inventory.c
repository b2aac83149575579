/* Keeps an ensemble's list of variables, and its indexes to them. */
#include "state/files/inventory.h"

struct variable *known_variable(const struct ensemble *ensemble, const char *name) {
  return name ? mapped_value(&ensemble->indexes.variables, name) : NULL;
}

void add_variable(struct context *ctx, struct ensemble *ensemble, struct variable *variable) {
  if (ensemble->variable_count == 0) {
    ensemble->members = variable->members;
    ensemble->member_files = variable->storage->file_count;
  }

  ensemble->variables =
      make_room(ctx, (void *)ensemble->variables, ensemble->variable_count, sizeof(struct variable *));
  variable->index = ensemble->variable_count++;
  ensemble->variables[variable->index] = variable;
  if (!variable->storage->is_companion && !known_variable(ensemble, variable->name))
    map_to_value(ctx, &ensemble->indexes.variables, variable->name, variable);
}

void mark_analysed(struct context *ctx, struct ensemble *ensemble, struct variable *variable) {
  variable->use = ANALYSED;
  ensemble->analysed_count++;
  if (is_global_parameter(variable)) ensemble->parameter_count++;
  if (variable->standard_name)
    add_name_under(ctx, &ensemble->indexes.analysed_names, variable->standard_name, variable->name);
}

void add_name_under(struct context *ctx, struct name_map *map, const char *key, const char *name) {
  struct names *names = mapped_value(map, key);
  if (!names) {
    names = allocate(ctx, 1, sizeof *names);
    map_to_value(ctx, map, key, names);
  }
  add_name(ctx, names, name);
}
