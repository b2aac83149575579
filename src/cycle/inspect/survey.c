/* Describes the members and the observations for `kairos inspect`, and chooses the settings that it proposes. */
#include "inspect/survey.h"

#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "inspect/sorting.h"
#include "observations/files.h"
#include "state/files/describe.h"
#include "state/files/members.h"
#include "state/model/vertical.h"
#include "support/calendar.h"
#include "support/ranks.h"

/* ---- Observations ---- */

static void note_times(struct context *ctx, const struct table *table, struct proposal *proposal) {
  double span[2] = {-INFINITY, -INFINITY};
  for (const struct observation *o = table->observations; o && o < table->observations + table->count; o++)
    span[0] = fmax(span[0], -o->numbers[OBS_TIME]), span[1] = fmax(span[1], o->numbers[OBS_TIME]);
  greatest_over_ranks(ctx, span, 2);
  if (isfinite(span[1]))
    add_name(ctx, &proposal->notes, format(ctx, "  from %s to %s", time_text(ctx, -span[0]), time_text(ctx, span[1])));
}

static bool survey_observations(struct context *ctx, const struct ensemble *ensemble, const char *path,
                                const char *reason, struct proposal *proposal) {
  struct table table = new_table(ctx, ensemble->config, true, 0);
  struct listener listener = ctx->listener;
  ctx->listener.warning = NULL; /* of settings that are yet to be proposed */
  bool ok = read_observation_file(ctx, path, &table);
  ctx->listener = listener;
  if (!ok) return false;
  struct name_index index = {0};
  int64_t rejected = 0;
  for (const struct kind *kind = table.kinds; kind && kind < table.kinds + table.kind_count; kind++)
    if (kind->type || kind->variable) enter_name(ctx, &index, kind->type ? kind->type : kind->variable);
  struct names types = index.names;
  for (int64_t i = 0; i < table.count; i++) rejected += table.observations[i].flag == FLAG_QC;
  sum_over_ranks(ctx, &rejected, 1);
  add_name(ctx, &proposal->notes,
           format(ctx, "%s: %lld observations%s, of which %lld fail their qc", path, (long long)table.total,
                  table.source_count ? format(ctx, " in %s", format_name(table.sources[0])) : "", (long long)rejected));
  add_name(ctx, &proposal->notes, format(ctx, "  taken for observations, since %s", reason));
  if (table.total == 0) warn(ctx, "%s holds no observations", path);
  add_name(ctx, &proposal->notes, format(ctx, "  types: %s", types.count ? list_names(ctx, types) : "all"));
  note_times(ctx, &table, proposal);
  add_name(ctx, &proposal->notes,
           table.members ? format(ctx, "  with the predictions of %lld members", (long long)table.members)
                         : "  without predictions, so each needs a variable to interpolate");
  release(table.observations), release(table.predictions);
  return true;
}

/* ---- Variables ---- */

static const char *variable_text(struct context *ctx, const struct variable *variable) {
  static const char *const kinds[] = {
      [REGULAR] = "regular", [CURVILINEAR] = "curvilinear", [UNSTRUCTURED] = "unstructured"};
  const struct grid *grid = variable->grid;
  const struct storage *storage = variable->storage;
  const struct level_axis *axis = &variable->axis;
  const char *line =
      format(ctx, "%s %s grid by %s", kinds[grid->kind], grid->sphere ? "spherical" : "Cartesian", grid->names[0]);
  if (grid->axes == 2) line = format(ctx, "%s and %s", line, grid->names[1]);
  if (grid->ring[0] || grid->ring[1]) line = format(ctx, "%s, periodic", line);
  if (grid->tile_rows < grid->shape[0])
    line = format(ctx, "%s, in %lld tiles", line, (long long)(grid->shape[0] / grid->tile_rows));
  if (axis->values)
    line = format(ctx, "%s; %slevels by %s from %g to %g %s", line,
                  axis->measures == PRESSURE && !axis->formula_terms ? "pressure " : "", axis->name, axis->values[0],
                  axis->values[variable->level_count - 1], axis->units ? axis->units : "(no units)");
  else if (variable->level_count > 1)
    line = format(ctx, "%s; %lld levels", line, (long long)variable->level_count);
  if (storage->layout.place[MEMBER] >= 0)
    line = format(ctx, "%s; members along %s", line, storage->array->dimensions[storage->layout.place[MEMBER]]);
  return format(ctx, "  %s%s%s%s: %s", variable->name, shape_text(ctx, storage->array), variable->units ? " in " : "",
                variable->units ? variable->units : "", line);
}

/* Whether the first and the last member differ, in the first slab that shows it. */
static bool members_differ(struct context *ctx, const struct variable *variable) {
  const struct storage *storage = variable->storage;
  struct slabs slabs = slabs_of(variable, 0, 0);
  const struct array *last = storage->arrays[(storage->file_count - 1) * storage->tile_count];
  if (storage->file_count == 1) return slabs.extent[MEMBER] > 1;
  double *first = allocate(ctx, 2 * largest_slab(&slabs), sizeof *first), *other = first + largest_slab(&slabs);
  bool differ = false;
  struct slab slab;
  for (int64_t s = 0; !differ && get_slab(&slabs, 0, variable->grid->cells, s, &slab); s++)
    differ = !read_values(ctx, storage->array, slab.file_start, slab.file_count, first) ||
             !read_values(ctx, last, slab.file_start, slab.file_count, other) ||
             memcmp(first, other, slab.size * sizeof *first) != 0;
  release(first);
  return differ;
}

/* Returns why the variable cannot be analysed, or NULL if it can. */
static const char *survey_variable(struct context *ctx, struct ensemble *ensemble, const char *name,
                                   struct proposal *proposal) {
  struct storage *storage = NULL;
  struct variable *variable = NULL;
  if (!find_in_members(ctx, ensemble, name, true, &storage) ||
      (storage && !describe_variable(ctx, ensemble, storage, true, &variable))) {
    const char *why = format(ctx, "%s is not usable as it is: %s", name, ctx->message);
    add_name(ctx, &proposal->notes, format(ctx, "  %s", why));
    return why;
  }
  if (!variable) return format(ctx, "Ensemble/Variables names %s, which the members' files lack", name);
  add_name(ctx, &proposal->notes, variable_text(ctx, variable));
  if (!ensemble->variable_count)
    ensemble->member_files = storage->file_count, ensemble->members = ensemble->scope.members = variable->members;
  add_variable(ctx, ensemble, variable);
  ensemble->analysed_count++;
  return NULL;
}

static struct names all_fields(struct context *ctx, const struct ensemble *ensemble) {
  struct names names = {0};
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    struct names own = dataset ? array_names(ctx, dataset, "") : (struct names){0};
    for (int64_t n = 0; n < own.count; n++)
      if (find_name(names, own.items[n]) < 0 && could_be_state(ctx, ensemble, find_array(dataset, own.items[n])))
        add_name(ctx, &names, own.items[n]);
  }
  return names;
}

static const char *why_no_fields(struct context *ctx, const struct ensemble *ensemble) {
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if (!dataset) continue;
    struct names names = array_names(ctx, dataset, "");
    return format(
        ctx,
        "%s has no field of real numbers besides coordinates (it has %s); name a field of integers, or one in "
        "a group, with --set Ensemble/Variables=NAME",
        dataset->path, names.count ? list_names(ctx, names) : "no numbers outside groups");
  }
  return "none of the files is a NetCDF file of members; name the members' files too";
}

/* Those that the preset names; or else those in which the members differ, or else all. */
static void propose_variables(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal) {
  struct names named = variables_to_analyse(ctx, ensemble), names = named.count ? named : all_fields(ctx, ensemble),
               all = {0}, fixed = {0};
  const char *first_obstacle = names.count ? NULL : why_no_fields(ctx, ensemble);
  for (int64_t n = 0; n < names.count; n++) {
    const char *obstacle = survey_variable(ctx, ensemble, names.items[n], proposal);
    if (!first_obstacle) first_obstacle = obstacle;
  }
  if (!ensemble->variable_count) proposal->why_no_variables = first_obstacle;

  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    add_name(ctx, &all, ensemble->variables[v]->name);
    add_name(ctx, named.count || members_differ(ctx, ensemble->variables[v]) ? &proposal->variables : &fixed,
             all.items[v]);
  }
  if (!proposal->variables.count)
    proposal->variables = all;
  else if (fixed.count)
    add_name(ctx, &proposal->notes,
             format(ctx, "  the same in all members, and so left out: %s", list_names(ctx, fixed)));
}

/* ---- Localization ---- */

/* The first proposed variable with levels that lacks this coordinate; NULL if there is none. */
static const char *first_without(struct context *ctx, struct ensemble *ensemble, struct names variables,
                                 enum vertical kind) {
  struct scope *scope = &ensemble->scope;
  for (int64_t v = 0; v < variables.count; v++) {
    struct variable *variable = known_variable(ensemble, variables.items[v]);
    struct vertical_coordinate coordinate;
    if (variable->level_count > 1 &&
        !(find_vertical(ctx, scope, quantity_of(ctx, scope, variable), kind, &coordinate) && coordinate.levels))
      return variable->name;
  }
  return NULL;
}

/* The coordinate that the preset asks for, or else the first that the variables have; ON_LEVELS if there is none. */
static enum vertical choose_vertical(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal) {
  const char *asked = ensemble->config->localization.vertical_coordinate;
  struct scope *scope = &ensemble->scope;
  for (int64_t v = 0; v < proposal->variables.count && !scope->reference; v++) {
    struct variable *variable = known_variable(ensemble, proposal->variables.items[v]);
    if (variable->level_count > 1) scope->reference = variable;
  }

  enum vertical chosen = ON_LEVELS;
  for (int p = 0; p < LENGTH(preferred_verticals) && scope->reference; p++) {
    const char *name = vertical_name(preferred_verticals[p]);
    struct vertical_coordinate coordinate = {0};
    bool ok = find_vertical(ctx, scope, quantity_of(ctx, scope, scope->reference), preferred_verticals[p], &coordinate);
    bool wanted = is_one_of(asked, name);
    if (!ok || (wanted && !coordinate.levels))
      add_name(ctx, &proposal->notes,
               format(ctx, "  there is no %s: %s", name,
                      !ok              ? ctx->message
                      : scope->missing ? format(ctx, "it needs %s; is a grid file missing?", scope->missing)
                                       : "define it under Derived"));
    if (coordinate.levels && (wanted || chosen == ON_LEVELS)) chosen = preferred_verticals[p];
  }
  return chosen;
}

static void propose_localization(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal) {
  const struct config *config = ensemble->config;
  proposal->geometry = known_variable(ensemble, proposal->variables.items[0])->grid->sphere ? "Sphere" : "Cartesian";
  enum vertical kind = choose_vertical(ctx, ensemble, proposal);
  if (kind != ON_LEVELS) proposal->vertical = vertical_name(kind);
  if (ctx->rank != 0) return; /* only rank 0 prints, so the others need not read the samples */

  proposal->horizontal_cutoff = estimate_cutoff(ctx, ensemble, proposal->variables);
  if (kind == ON_LEVELS) return;

  /* A preset that asks for a coordinate knows how to place its variables, and its cutoff is on that coordinate. */

  bool asked = is_one_of(config->localization.vertical_coordinate, proposal->vertical);
  bool is_presets = asked || is_one_of(config->proposal.vertical_coordinate, proposal->vertical);
  const char *unplaced = asked ? NULL : first_without(ctx, ensemble, proposal->variables, kind);
  double fallback = is_presets ? config->proposal.vertical_cutoff : NAN;
  proposal->vertical_cutoff =
      unplaced ? (struct estimate){NAN, format(ctx, "the levels of %s have no %s", unplaced, proposal->vertical)}
               : estimate_vertical_cutoff(ctx, ensemble, proposal->variables, kind, fallback);
}

bool survey_files(struct context *ctx, const kairos_parameters *settings, struct names paths,
                  struct proposal *proposal) {
  struct ensemble *ensemble = allocate(ctx, 1, sizeof *ensemble);
  *proposal = (struct proposal){0};
  if (!agree(ctx, sort_files(ctx, settings, paths, ensemble, proposal))) return false;
  proposal->config = ensemble->config;
  ensemble->takes_last_time = true;
  begin_scope(ensemble);

  propose_variables(ctx, ensemble, proposal);
  if (proposal->variables.count)
    propose_localization(ctx, ensemble, proposal);
  else
    warn(ctx, "there is no variable to analyse: %s", proposal->why_no_variables);
  proposal->rtps = ensemble->config->proposal.rtps;
  proposal->inflation = ensemble->config->proposal.inflation;

  for (int64_t f = 0; f < proposal->observation_files.count; f++)
    if (!survey_observations(ctx, ensemble, proposal->observation_files.items[f],
                             proposal->observation_reasons.items[f], proposal))
      return false;
  return true;
}
