#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "command/analysis/analysis.h"
#include "command/support/ranks.h"

static int64_t cells_on(const struct point_set *set, int rank) {
  const int64_t *starts = set->variable->grid->starts;
  return starts[rank + 1] - starts[rank];
}

int64_t point_number(const struct point_set *set, int64_t layer, int64_t cell) {
  const struct grid *grid = set->variable->grid;
  int owner = owner_of(grid, cell);
  return set->firsts[owner] + layer * cells_on(set, owner) + cell - grid->starts[owner];
}

struct field point_field(const struct point_set *set, double *values) {
  const struct grid *grid = set->variable->grid;
  return (struct field){
      grid, 1, set->layers, grid->starts[this_rank], cells_on(set, this_rank), KAIROS_DOUBLE, values + set->first};
}

static bool share_points(const struct analysis *analysis, const struct variable *a, const struct variable *b) {
  if (a->grid != b->grid) return false;
  if (!analysis->vertical || (!a->levels && !b->levels)) return true;
  return a->levels && b->levels && a->level_count == b->level_count &&
         memcmp(a->levels, b->levels, a->level_count * sizeof *a->levels) == 0;
}

void place_variables(struct analysis *analysis) {
  struct points *points = &analysis->points;
  points->sets = lasting(analysis->ensemble.variable_count, sizeof *points->sets);
  points->placements = lasting(analysis->ensemble.variable_count, sizeof *points->placements);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    const struct variable *variable = analysis->ensemble.variables[v];
    struct point_set *set = points->sets;
    while (set->variable && !share_points(analysis, set->variable, variable)) set++;
    if (!set->variable) {
      *set = (struct point_set){variable, analysis->vertical ? variable->level_count : 1, 0,
                                lasting(rank_count, sizeof *set->firsts)};

      points->set_count++;
    }
    points->placements[v] = (struct placement){set, points->dofs};
    points->dofs += variable->level_count / set->layers;
  }

  points->dofs += analysis->site_points;
  points->axes = analysis->ensemble.grids[0]->axes + analysis->vertical;
}

static void number_points(struct points *points) {
  int64_t *at_sites = lasting(rank_count, sizeof *at_sites), number = 0;
  MPI_Allgather(&points->at_sites, 1, MPI_INT64_T, at_sites, 1, MPI_INT64_T, MPI_COMM_WORLD);
  for (int r = 0; r < rank_count; r++) {
    for (struct point_set *set = points->sets; set < points->sets + points->set_count; set++) {
      set->firsts[r] = number;
      number += set->layers * cells_on(set, r);
      if (r != this_rank) continue;
      set->first = points->on_grids;
      points->on_grids += set->layers * cells_on(set, r);
    }
    number += at_sites[r];
  }
}

static double *put_position(const struct analysis *analysis, double *end, const double position[2], double level) {
  for (int axis = 0; axis < analysis->ensemble.grids[0]->axes; axis++) *end++ = position[axis];
  if (analysis->vertical) *end++ = level;
  return end;
}

static void put_sites(const struct analysis *analysis, bool only_predicted, double *end) {
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    if (!only_predicted || kind_of(analysis, site)->source->has_predictions)
      end = put_position(analysis, end, site->numbers, site->numbers[OBS_LEVEL]);
  }
}

static bool give_points(const struct analysis *analysis) {
  const struct points *points = &analysis->points;
  int64_t count = points->on_grids + points->at_sites;
  double *coordinates = allocate(count * points->axes, sizeof *coordinates), *end = coordinates, position[2];
  for (const struct point_set *set = points->sets; set < points->sets + points->set_count; set++) {
    const struct variable *variable = set->variable;
    for (int64_t layer = 0; layer < set->layers; layer++)
      for (int64_t cell = variable->grid->starts[this_rank]; cell < variable->grid->starts[this_rank + 1]; cell++) {
        cell_position(variable->grid, cell, position);
        end = put_position(analysis, end, position, variable->levels ? variable->levels[layer] : NAN);
      }
  }
  if (analysis->site_points) put_sites(analysis, true, end);
  bool ok = library_ok(kairos_set_points(analysis->filter, count, points->dofs, points->axes, coordinates));
  free(coordinates);
  return ok;
}

/* The library would name such a site by its number, which depends on the ranks. */
static bool check_logarithms(const struct analysis *analysis) {
  const struct table *table = &analysis->table;
  if (!analysis->vertical || !is_logarithmic(analysis, NULL)) return true;
  for (int64_t i = 0; i < table->count; i++) {
    const struct observation *o = &table->observations[i];
    if (o->flag || !(o->numbers[OBS_LEVEL] <= 0)) continue;
    record_failure("the level is %g, but Localization/Vertical Scale is Logarithmic", o->numbers[OBS_LEVEL]);
    return fail_on_observation(analysis, o);
  }
  return true;
}

static bool give_sites(const struct analysis *analysis) {
  const struct sites *sites = &analysis->sites;
  struct names names = analysis->table.types;
  double *coordinates = allocate(sites->count * analysis->points.axes, sizeof *coordinates);
  int64_t *ids = allocate(sites->count, sizeof *ids);
  int32_t *types = allocate(sites->count, sizeof *types);
  put_sites(analysis, false, coordinates);
  for (int64_t i = 0; i < sites->count; i++) {
    ids[i] = sites->observations[i].id;
    types[i] = kind_of(analysis, &sites->observations[i])->type_index;
  }
  bool ok = library_ok(kairos_set_observation_sites(analysis->filter, sites->count, coordinates)) &&
            library_ok(kairos_set_observation_ids(analysis->filter, ids)) &&
            (!names.count ||
             library_ok(kairos_set_observation_types(analysis->filter, (int32_t)names.count, names.items, types)));
  free(coordinates);
  free(ids);
  free(types);
  return ok;
}

bool add_field(kairos_fields *fields, const struct analysis *analysis, int64_t variable, const struct field *field) {
  const char *name = analysis->ensemble.variables[variable]->name;
  const struct point_set *set = analysis->points.placements[variable].set;
  int64_t step = larger(1, field->count);
  return library_ok(kairos_fields_add(fields, name, field->element, field->data, field->levels / set->layers, 1, step,
                                      field->levels * step)) &&
         library_ok(kairos_fields_set_points(fields, name, set->first, set->layers * field->count));
}

static bool make_fields(struct analysis *analysis) {
  if (!library_ok(kairos_fields_create(&analysis->fields))) return false;
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++)
    if (!add_field(analysis->fields, analysis, v, &analysis->ensemble.variables[v]->state)) return false;
  /* The analysis of these predictions is the analysis' own predictions. NetCDF allows no variable this name. */
  const char *name = "(predictions)";
  return !analysis->site_points ||
         (library_ok(kairos_fields_add(analysis->fields, name, KAIROS_DOUBLE, analysis->sites.predictions, 1,
                                       analysis->ensemble.members, 1, 1)) &&
          library_ok(
              kairos_fields_set_points(analysis->fields, name, analysis->points.on_grids, analysis->points.at_sites)));
}

bool set_points(struct analysis *analysis) {
  analysis->points.at_sites = analysis->site_points ? analysis->sites.prediction_count : 0;
  number_points(&analysis->points);
  return agree(check_logarithms(analysis)) && give_points(analysis) && give_sites(analysis) &&
         agree(make_fields(analysis));
}
