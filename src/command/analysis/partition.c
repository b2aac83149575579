/* Each rank gets consecutive cells of each grid, which it can read in few pieces. To find where to cut, a grid is
 * divided into stretches; the ranks count the wet values in each, and their own observations around one of its cells.
 */
#include <math.h>
#include <stdlib.h>

#include "command/analysis/analysis.h"
#include "command/ensemble/read.h"
#include "command/grid/stencil.h"
#include "command/support/random.h"
#include "command/support/ranks.h"

enum { LEAST_STRETCHES = 8192, STRETCHES_PER_RANK = 512, MOST_SAMPLED = 20000 };

struct stretch {
  int64_t nearby; /* observations within their cutoff of one cell */
  int64_t sites;  /* that become points */
  int64_t wet_points, wet_rows;
};

struct survey {
  struct grid *grid;
  int64_t count, levels; /* the levels of all its variables */
  struct stretch *stretches;
};

static int64_t stretch_start(const struct survey *survey, int64_t s) {
  return (s * survey->grid->cells + survey->count - 1) / survey->count;
}

static struct stretch *stretch_of(const struct survey *survey, int64_t cell) {
  return &survey->stretches[cell * survey->count / survey->grid->cells];
}

/* By type; 0 for one that is only monitored. */
static double *find_cutoffs(const struct analysis *analysis) {
  struct names types = analysis->table.types;
  double *cutoffs = lasting(types.count, sizeof *cutoffs);
  double general = setting_number(analysis->settings, "Localization/Cutoff", 0);
  for (int64_t t = 0; t < types.count && !setting_is(analysis->settings, "Localization/Taper", "None"); t++)
    if (!setting_is_on(analysis->settings, type_key(types.items[t], "Monitor")))
      cutoffs[t] = setting_number(analysis->settings, type_key(types.items[t], "Cutoff"), general);
  return cutoffs;
}

static void count_nearby(const struct analysis *analysis, const double *cutoffs, double cutoff, struct survey *survey) {
  const struct table *table = &analysis->table;
  bool sphere = survey->grid->sphere;
  int64_t step = table->count / MOST_SAMPLED + 1;
  struct kdtree tree = {0, allocate(MOST_SAMPLED + 1, sizeof *tree.nodes)};
  for (int64_t first = 0; first + step <= table->count; first += step) {
    const struct observation *observation = &table->observations[first + scramble(first) % step];
    if (!observation->flag && cutoffs[kind_of(analysis, observation)->type_index] == cutoff)
      embed(sphere, observation->numbers, tree.nodes[tree.count++].at);
  }
  build_kdtree(&tree);
  double radius = sphere ? 2 * sin(fmin(M_PI, cutoff / EARTH_RADIUS_KM) / 2) : cutoff, at[3];
  for (int64_t s = 0; s < survey->count; s++) {
    int64_t start = stretch_start(survey, s);
    embed_cell(survey->grid, start + (int64_t)(scramble(s) % (stretch_start(survey, s + 1) - start)), at);
    survey->stretches[s].nearby += step * count_within(&tree, at, radius);
  }
  free(tree.nodes);
}

static void count_observations(const struct analysis *analysis, struct survey *survey) {
  const struct table *table = &analysis->table;
  const double *cutoffs = find_cutoffs(analysis);
  for (int64_t t = 0; t < table->types.count; t++) {
    int64_t first = 0;
    while (cutoffs[first] != cutoffs[t]) first++;
    if (first == t && cutoffs[t] > 0) count_nearby(analysis, cutoffs, cutoffs[t], survey);
  }
  for (int64_t i = 0; i < table->count && analysis->site_points; i++) {
    const struct observation *observation = &table->observations[i];
    if (!observation->flag && kind_of(analysis, observation)->source->has_predictions &&
        grid_of(analysis, observation) == survey->grid)
      stretch_of(survey, nearby_cell(survey->grid, observation->numbers))->sites++;
  }
}

/* From the first member alone. Variables may share points, so the variable with the most stands for all. */
static bool count_wet(const struct analysis *analysis, const struct variable *variable, struct survey *survey) {
  struct field member = new_field(survey->grid, 1, variable->level_count, KAIROS_FLOAT);
  int64_t *points = allocate(survey->count, sizeof *points);
  bool ok = read_members(&analysis->ensemble, variable, &member);
  for (int64_t cell = member.first; ok && cell < member.first + member.count; cell++) {
    struct stretch *stretch = stretch_of(survey, cell);
    int64_t wet = 0;
    for (int64_t level = 0; level < member.levels; level++) wet += is_wet(&member, level, cell);
    stretch->wet_rows += wet;
    points[stretch - survey->stretches] += analysis->vertical ? wet : wet > 0;
  }
  for (int64_t s = 0; s < survey->count; s++)
    survey->stretches[s].wet_points = larger(survey->stretches[s].wet_points, points[s]);
  free(points);
  free(member.data);
  return ok;
}

/* In floating-point operations, or what takes as long. A point with n observations is solved in k = min(n, members)
 * dimensions: it is searched, forms and reduces a Gram matrix, and transforms its rows. All values are checked. */
static double cost_of(const struct analysis *analysis, const struct survey *survey, int64_t s) {
  const struct stretch *stretch = &survey->stretches[s];
  double m = (double)analysis->ensemble.members;
  double n =
      fmin((double)stretch->nearby, setting_number(analysis->settings, "Localization/Max Observations", INFINITY));
  double k = fmin(n, m), point = n * (m * k + 400) + 2 * k * k * k, row = k * (4 * m + 100);
  double values = m * (double)(survey->levels * (stretch_start(survey, s + 1) - stretch_start(survey, s)));
  return (double)(stretch->wet_points + stretch->sites) * point + (double)(stretch->wet_rows + stretch->sites) * row +
         20 * values;
}

static void cut(const struct analysis *analysis, const struct survey *survey) {
  double *costs = allocate(survey->count, sizeof *costs), total = 0, before = 0;
  for (int64_t s = 0; s < survey->count; s++) total += costs[s] = cost_of(analysis, survey, s);
  int64_t s = 0;
  for (int r = 1; r < rank_count; r++) {
    double wanted = total * r / rank_count;
    while (s + 1 < survey->count && before + costs[s] < wanted) before += costs[s++];
    int64_t start = stretch_start(survey, s), cells = stretch_start(survey, s + 1) - start;
    survey->grid->starts[r] = start + smaller(cells, llround((wanted - before) / costs[s] * (double)cells));
  }
  free(costs);
}

static bool divide_by_cost(struct analysis *analysis, struct grid *grid) {
  struct survey survey = {grid, smaller(grid->cells, larger(LEAST_STRETCHES, (int64_t)STRETCHES_PER_RANK * rank_count)),
                          0, NULL};
  survey.stretches = lasting(survey.count, sizeof *survey.stretches);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    const struct variable *variable = analysis->ensemble.variables[v];
    if (variable->grid != grid) continue;
    survey.levels += variable->level_count;
    if (!agree(count_wet(analysis, variable, &survey))) return false;
  }
  count_observations(analysis, &survey);
  sum_over_ranks((int64_t *)survey.stretches, survey.count * (int64_t)(sizeof(struct stretch) / sizeof(int64_t)));
  for (const struct stretch *s = survey.stretches; s < survey.stretches + survey.count; s++)
    analysis->pairs += (double)s->nearby * (double)(s->wet_points + s->sites);
  cut(analysis, &survey);
  release(survey.stretches);
  return true;
}

static double state_bytes(const struct ensemble *ensemble, int rank) {
  double bytes = 0;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    bytes += (double)(variable->grid->starts[rank + 1] - variable->grid->starts[rank]) * (double)variable->level_count *
             (double)ensemble->members * (variable->element == KAIROS_FLOAT ? 4 : 8);
  }
  return bytes;
}

bool divide_grids(struct analysis *analysis, bool estimate_anyway) {
  for (int64_t g = 0; g < analysis->ensemble.grid_count; g++) {
    struct grid *grid = analysis->ensemble.grids[g];
    grid->starts = lasting(rank_count + 1, sizeof *grid->starts);
    for (int r = 0; r <= rank_count; r++) grid->starts[r] = grid->cells * r / rank_count;
  }
  if (!agree(check_memory(state_bytes(&analysis->ensemble, this_rank), "a rank's share of the ensemble"))) return false;
  for (int64_t g = 0; g < analysis->ensemble.grid_count && (rank_count > 1 || estimate_anyway); g++)
    if (!divide_by_cost(analysis, analysis->ensemble.grids[g])) return false;
  for (int r = 0; r < rank_count; r++)
    analysis->largest_share = fmax(analysis->largest_share, state_bytes(&analysis->ensemble, r));
  return true;
}
