/* Each rank gets consecutive cells of each grid, which it can read in few pieces. To find where to cut, a grid is
 * divided into stretches; the ranks count their own observations around one cell of each.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis.h"
#include "grid/stencil.h"
#include "support/random.h"
#include "support/ranks.h"

enum { LEAST_STRETCHES = 8192, STRETCHES_PER_RANK = 512, MOST_SAMPLED = 20000 };

struct stretch {
  int64_t nearby; /* observations within their cutoff of one cell */
  int64_t sites;  /* that become points */
};

struct survey {
  struct grid *grid;
  double levels, layers; /* the rows and the points in a cell, over all variables */
  double most_observations;
  int64_t count;
  struct stretch *stretches;
};

static int64_t stretch_start(const struct survey *survey, int64_t s) {
  return (s * survey->grid->cells + survey->count - 1) / survey->count;
}

static struct stretch *stretch_of(const struct survey *survey, int64_t cell) {
  return &survey->stretches[cell * survey->count / survey->grid->cells];
}

/* By type; 0 for one that is only monitored. */
static double *find_cutoffs(struct context *ctx, const struct analysis *analysis) {
  struct names types = analysis->types.names;
  double *cutoffs = allocate(ctx, types.count, sizeof *cutoffs);
  double general = setting_number(analysis->settings, "Localization/Cutoff", 0);
  for (int64_t t = 0; t < types.count && !setting_is(ctx, analysis->settings, "Localization/Taper", "None"); t++)
    if (!setting_is_on(analysis->settings, type_key(ctx, types.items[t], "Monitor")))
      cutoffs[t] = setting_number(analysis->settings, type_key(ctx, types.items[t], "Cutoff"), general);
  for (int64_t t = 0; t < types.count; t++) /* each costs a survey, so they are rounded to a few */
    if (cutoffs[t] > 0 && general > 0) cutoffs[t] = general * exp2(round(3 * log2(cutoffs[t] / general)) / 3);
  return cutoffs;
}

static void count_nearby(struct context *ctx, const struct analysis *analysis, const double *cutoffs, double cutoff,
                         struct survey *survey) {
  const struct table *table = &analysis->table;
  bool sphere = survey->grid->sphere;
  int64_t step = table->count / MOST_SAMPLED + 1;
  struct kdtree tree = {0, allocate(ctx, MOST_SAMPLED + 1, sizeof *tree.nodes)};
  for (int64_t first = 0; first + step <= table->count; first += step) {
    const struct observation *observation = &table->observations[first + scramble(first) % step];
    if (!observation->flag && cutoffs[kind_of(analysis, observation)->type_index] == cutoff)
      embed(sphere, observation->numbers, tree.nodes[tree.count++].at);
  }
  build_kdtree(&tree);
  double radius = sphere ? 2 * sin(fmin(M_PI, cutoff / EARTH_RADIUS_KM) / 2) : cutoff, at[3];
  for (int64_t s = 0; s < survey->count; s++) {
    int64_t start = stretch_start(survey, s);
    int64_t cell = start + (int64_t)(scramble(s) % (stretch_start(survey, s + 1) - start));
    embed_cell(survey->grid, has_position(survey->grid, cell) ? cell : survey->grid->inner_cell, at);
    survey->stretches[s].nearby += step * count_within(&tree, at, radius);
  }
  release(tree.nodes);
}

static void count_observations(struct context *ctx, const struct analysis *analysis, struct survey *survey) {
  const struct table *table = &analysis->table;
  const double *cutoffs = find_cutoffs(ctx, analysis);
  struct name_index surveyed = {0};
  for (int64_t t = 0, count = 0; t < analysis->types.names.count; t++)
    if (cutoffs[t] > 0 && enter_name(ctx, &surveyed, format(ctx, "%a", cutoffs[t])) == count)
      count_nearby(ctx, analysis, cutoffs, cutoffs[t], survey), count++;
  for (int64_t i = 0; i < table->count && analysis->site_points; i++) {
    const struct observation *observation = &table->observations[i];
    if (!observation->flag && kind_of(analysis, observation)->has_predictions &&
        state_of(analysis, observation)->variable->grid == survey->grid)
      stretch_of(survey, nearby_cell(survey->grid, observation->numbers))->sites++;
  }
}

/* In floating-point operations, or what takes as long. A point with n observations is searched for, forms and reduces a
 * Gram matrix of order k = min(n, members), and transforms its rows, singly or by a matrix. Land costs what the sea
 * does, given its observations; and every value is read, checked and written. */
static double cost_of(const struct analysis *analysis, const struct survey *survey, int64_t s) {
  const struct stretch *stretch = &survey->stretches[s];
  double m = (double)analysis->ensemble.members, n = fmin((double)stretch->nearby, survey->most_observations);
  double k = fmin(n, m), point = n * (m * k + 400) + 2 * k * k * k, row = k * (4 * m + 100);
  double cells = (double)(stretch_start(survey, s + 1) - stretch_start(survey, s)),
         dofs = survey->levels / survey->layers;
  double rows = fmin(dofs * row, m * row + 2 * m * m * dofs);
  return cells * (survey->layers * (point + rows) + 20 * m * survey->levels) + (double)stretch->sites * (point + row);
}

static void cut(struct context *ctx, const struct analysis *analysis, const struct survey *survey) {
  double *costs = allocate(ctx, survey->count, sizeof *costs), total = 0, before = 0;
  for (int64_t s = 0; s < survey->count; s++) total += costs[s] = cost_of(analysis, survey, s);
  int64_t s = 0;
  for (int r = 1; r < ctx->ranks; r++) {
    double wanted = total * r / ctx->ranks;
    while (s + 1 < survey->count && before + costs[s] < wanted) before += costs[s++];
    int64_t start = stretch_start(survey, s), cells = stretch_start(survey, s + 1) - start;
    survey->grid->starts[r] = start + smaller(cells, llround((wanted - before) / costs[s] * (double)cells));
  }
  release(costs);
}

static void divide_by_cost(struct context *ctx, struct analysis *analysis, struct grid *grid) {
  struct survey survey = {.grid = grid};
  survey.count = smaller(grid->cells, larger(LEAST_STRETCHES, (int64_t)STRETCHES_PER_RANK * ctx->ranks));
  survey.stretches = allocate(ctx, survey.count, sizeof *survey.stretches);
  survey.most_observations = setting_number(analysis->settings, "Localization/Max Observations", INFINITY);
  for (const struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++) {
    if (state->variable->grid != grid) continue;
    survey.levels += (double)(state->variable->copies * state->variable->level_count);
    survey.layers += state->set->variable == state->variable ? (double)state->set->layers : 0;
  }
  if (survey.layers == 0) survey.levels = survey.layers = 1; /* only formulas read it */
  count_observations(ctx, analysis, &survey);
  sum_over_ranks(ctx, (int64_t *)survey.stretches, survey.count * (int64_t)(sizeof(struct stretch) / sizeof(int64_t)));
  double points = survey.layers * (double)grid->cells / (double)survey.count;
  for (int64_t s = 0; s < survey.count; s++)
    analysis->pairs += (double)survey.stretches[s].nearby * (points + (double)survey.stretches[s].sites);
  analysis->point_count += survey.layers * (double)grid->cells;
  cut(ctx, analysis, &survey);
  release(survey.stretches);
}

static double state_bytes(const struct ensemble *ensemble, int rank) {
  double bytes = 0;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (variable->use == UNUSED || !variable->grid) continue;
    bytes += (double)(variable->grid->starts[rank + 1] - variable->grid->starts[rank]) *
             (double)(variable->copies * variable->level_count) * (double)variable->members *
             (variable->element == KAIROS_FLOAT ? 4 : 8) * (variable->use == FOLLOWER ? 2 : 1);
  }
  return bytes;
}

void divide_grids(struct context *ctx, struct analysis *analysis) {
  for (int64_t g = 0; g < analysis->ensemble.grid_count; g++) {
    struct grid *grid = analysis->ensemble.grids[g];
    grid->starts = allocate(ctx, ctx->ranks + 1, sizeof *grid->starts);
    grid->starts[ctx->ranks] = grid->cells;
    divide_by_cost(ctx, analysis, grid);
  }
  for (int r = 0; r < ctx->ranks; r++)
    analysis->largest_share = fmax(analysis->largest_share, state_bytes(&analysis->ensemble, r));
}

/* A model, fitted to the large cases of doc/command.md, with the observations and Q taken as evenly divided. */
/* The static ensemble's size is not known yet, and is left out. */
static double count_modes(const struct analysis *analysis) {
  double levels = 0;
  for (int64_t v = 0; analysis->gain_form && v < analysis->ensemble.analysed_count; v++)
    levels = fmax(levels, (double)analysis->ensemble.variables[v]->level_count);
  return fmin(levels, setting_number(analysis->settings, "Localization/Vertical Modes", levels));
}

struct memory_estimate estimate_memory(struct context *ctx, const struct analysis *analysis) {
  const kairos_parameters *settings = analysis->settings;
  double members = (double)analysis->ensemble.members, maps = setting_is_on(settings, "Output/Mean and Spread") ? 4 : 0;
  int copies = 1 + analysis->site_points + 2 * (analysis->feedback_files.count > 0); /* of the predictions */
  bool stored = setting_is(ctx, settings, "Localization/Distance", "Mesh") ||
                setting_is(ctx, settings, "Localization/Storage", "Matrix");
  /* A point's corners, and a block of the references' weights. */
  double spaced = setting_number(settings, "Localization/Weight Spacing", 0) > 0
                      ? fmin(8 * members * members * analysis->point_count / ctx->ranks, 3e8) +
                            100 * analysis->point_count / ctx->ranks
                      : 0;
  return (struct memory_estimate){
      analysis->largest_share * (1 + analysis->augmented + maps / members),
      (double)analysis->table.total / ctx->ranks * (440 + 8 * members * (copies + 3 * count_modes(analysis))),
      ((stored ? 20 * analysis->pairs : 0) + 130 * analysis->point_count) / ctx->ranks + spaced, 1e8};
}
