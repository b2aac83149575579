#include "cycle/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cycle/sorting.h"
#include "io/encoding.h"
#include "io/ensemble/describe.h"
#include "io/ensemble/members.h"
#include "io/observations/files.h"
#include "model/vertical.h"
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
                                struct proposal *proposal) {
  static const char *const formats[] = {[CSV] = "CSV",
                                        [IODA] = "IODA",
                                        [DART] = "DART obs_seq",
                                        [ARGO] = "Argo profiles",
                                        [GRIDDED] = "a gridded product"};
  struct table table = new_table(ctx, ensemble->settings, true, 0);
  struct listener listener = ctx->listener;
  ctx->listener.warning = NULL; /* of settings that are yet to be proposed */
  bool ok = read_observation_file(ctx, path, &table);
  ctx->listener = listener;
  if (!ok) return false;
  struct name_index index = {0};
  int64_t rejected = 0;
  for (const struct kind *kind = table.kinds; kind && kind < table.kinds + table.kind_count; kind++) {
    if (kind->type || kind->variable) enter_name(ctx, &index, kind->type ? kind->type : kind->variable);
  }
  struct names types = index.names;
  for (int64_t i = 0; i < table.count; i++) rejected += table.observations[i].flag == FLAG_QC;
  sum_over_ranks(ctx, &rejected, 1);
  add_name(
      ctx, &proposal->notes,
      format(ctx, "%s: %lld observations%s, of which %lld fail their qc", path, (long long)table.total,
             table.source_count ? format(ctx, " in %s", formats[table.sources[0]->format]) : "", (long long)rejected));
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

static bool choose_last_time(struct context *ctx, kairos_parameters *settings, const struct array *array,
                             struct proposal *proposal) {
  const char *members = setting_text(ctx, settings, "Ensemble/Member Dimension");
  for (int d = 0; d < array->rank && !setting_text(ctx, settings, "Ensemble/Time Index"); d++) {
    if (array->lengths[d] < 2 || same_text(array->dimensions[d], members) || !counts_times(ctx, array, d)) continue;
    proposal->chose_time = true;
    return library_ok(ctx, kairos_parameters_set(settings, "Ensemble/Time Index", "-1"));
  }
  return true;
}

static void survey_variable(struct context *ctx, kairos_parameters *settings, struct ensemble *ensemble,
                            const char *name, struct proposal *proposal) {
  struct storage *storage = NULL;
  struct variable *variable = NULL;
  if (!find_in_members(ctx, ensemble, name, true, &storage) ||
      (storage && !(choose_last_time(ctx, settings, storage->array, proposal) &&
                    describe_variable(ctx, ensemble, storage, true, &variable)))) {
    add_name(ctx, &proposal->notes, format(ctx, "  %s is not usable as it is: %s", name, ctx->message));
    return;
  }
  if (!variable) return;
  add_name(ctx, &proposal->notes, variable_text(ctx, variable));
  if (!ensemble->variable_count)
    ensemble->member_files = storage->file_count, ensemble->members = ensemble->scope.members = variable->members;
  add_variable(ctx, ensemble, variable);
  ensemble->analysed_count++;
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

/* Those that the preset names; or else those in which the members differ, or else all. */
static void propose_variables(struct context *ctx, kairos_parameters *settings, struct ensemble *ensemble,
                              struct proposal *proposal) {
  struct names named = variables_to_analyse(ctx, ensemble), names = named.count ? named : all_fields(ctx, ensemble),
               all = {0}, fixed = {0};
  for (int64_t n = 0; n < names.count; n++) survey_variable(ctx, settings, ensemble, names.items[n], proposal);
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

/* Ten times a typical distance between cells, to two digits. */
static double guess_cutoff(struct context *ctx, const struct grid *grid) {
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY}, at[3];
  for (int64_t cell = 0; cell < grid->cells; cell += grid->cells / 100003 + 1) {
    embed_cell(grid, cell, at);
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = fmin(low[axis], at[axis]);
      high[axis] = fmax(high[axis], at[axis]);
    }
  }
  double extent = sqrt(square_distance(low, high)) * (grid->sphere ? EARTH_RADIUS_KM : 1);
  double cutoff = fmin(extent / 2, 10 * extent / pow((double)grid->cells, 1.0 / grid->axes));
  return cutoff > 0 ? strtod(format(ctx, "%.1e", cutoff), NULL) : 1;
}

static void propose_vertical(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal) {
  const char *asked = setting_text(ctx, ensemble->settings, "Localization/Vertical Coordinate");
  struct scope *scope = &ensemble->scope;
  for (int64_t v = 0; v < ensemble->analysed_count && !scope->reference; v++)
    if (ensemble->variables[v]->level_count > 1) scope->reference = ensemble->variables[v];
  for (int p = 0; p < LENGTH(preferred_verticals) && scope->reference; p++) {
    const char *name = vertical_name(preferred_verticals[p]);
    struct vertical_coordinate coordinate = {0};
    bool ok = find_vertical(ctx, scope, quantity_of(ctx, scope, scope->reference), preferred_verticals[p], &coordinate),
         wanted = is_one_of(asked, name);
    if (!ok || (wanted && !coordinate.levels))
      add_name(ctx, &proposal->notes,
               format(ctx, "  there is no %s: %s", name,
                      !ok              ? ctx->message
                      : scope->missing ? format(ctx, "it needs %s; is a grid file missing?", scope->missing)
                                       : "define it under Derived"));
    if (!coordinate.levels) continue;
    if (wanted || !proposal->vertical) proposal->vertical = name;
    if (wanted) proposal->vertical_cutoff = setting_number(ensemble->settings, "Proposal/Vertical Cutoff", NAN);
  }
}

bool survey_files(struct context *ctx, kairos_parameters *settings, struct names paths, struct proposal *proposal) {
  struct ensemble *ensemble = allocate(ctx, 1, sizeof *ensemble);
  *proposal = (struct proposal){.cutoff = 1000, .vertical_cutoff = NAN};
  if (!agree(ctx, sort_files(ctx, settings, paths, ensemble, proposal))) return false;
  begin_scope(ensemble);
  if (proposal->member_files.count)
    add_name(ctx, &proposal->notes, format(ctx, "The members: %s", list_names(ctx, proposal->member_files)));
  propose_variables(ctx, settings, ensemble, proposal);
  if (ensemble->preset) propose_vertical(ctx, ensemble, proposal);
  if (ensemble->variable_count) {
    const struct grid *grid = ensemble->variables[0]->grid;
    proposal->geometry = grid->sphere ? "Sphere" : "Cartesian";
    proposal->cutoff = guess_cutoff(ctx, grid);
  }
  proposal->inflation = setting_number(settings, "Proposal/Inflation", NAN);
  for (int64_t f = 0; f < proposal->observation_files.count; f++)
    if (!survey_observations(ctx, ensemble, proposal->observation_files.items[f], proposal)) return false;
  return true;
}
