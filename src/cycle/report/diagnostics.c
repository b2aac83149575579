/* diagnostics.nc and increments.nc; doc/command.md describes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "outcomes.h"
#include "output/product.h"
#include "state/values/read.h"
#include "support/ranks.h"

#define TIME_UNITS "seconds since 1970-01-01 00:00:00"

/* ---- Per observation ---- */

enum { TYPE_COLUMN = NUMBERS, FILE_COLUMN, PLACE_COLUMN, FLAG_COLUMN, FIGURE_COLUMNS };
enum { RANK_COLUMN = FIGURE_COLUMNS + FIGURES, IMPACT_COLUMN, COLUMNS };

static double entry_of(const struct analysis *analysis, const struct outcome *outcome, int column) {
  const struct observation *observation = &outcome->observation;
  switch (column) {
    case OBS_LEVEL: /* one that never reached a site has it only if it needed no converting */
      return observation->numbers[observation->vertical == (int)analysis->axis ? OBS_LEVEL : OBS_SITE_LEVEL];
    case TYPE_COLUMN: return kind_of(analysis, observation)->type_index;
    case FILE_COLUMN: return (double)kind_of(analysis, observation)->source->file;
    case PLACE_COLUMN: return observation->place;
    case FLAG_COLUMN: return observation->flag;
    case RANK_COLUMN: return observation->rank;
    case IMPACT_COLUMN: return outcome->impact;
    default: return column < NUMBERS ? observation->numbers[column] : outcome->figures[column - FIGURE_COLUMNS];
  }
}

static void add_impact(const struct analysis *analysis, const struct outcome *outcome, struct type_impact *impacts) {
  struct type_impact *type = &impacts[kind_of(analysis, &outcome->observation)->type_index];
  if (!isnan(outcome->impact)) type->sum += outcome->impact, type->helpful += outcome->impact < 0;
}

/* `ids` is negative for a column that is not written. Sums any impacts on the way, in the files' order. */
static bool put_columns(struct context *ctx, struct product *product, const struct analysis *analysis, const int *ids,
                        struct type_impact *impacts) {
  struct outcomes outcomes;
  if (!open_outcomes(ctx, analysis, false, &outcomes)) return false;
  double *values = allocate(ctx, COLUMNS * outcomes.most, sizeof *values);
  for (int64_t first = 0; first < analysis->table.total; first += outcomes.most) {
    size_t count = smaller(outcomes.most, analysis->table.total - first);
    gather_outcomes(ctx, &outcomes, first, (int64_t)count);
    for (size_t i = 0; i < count && ctx->rank == 0; i++)
      for (int c = 0; c < COLUMNS; c++) values[c * count + i] = entry_of(analysis, outcomes.items[i], c);
    for (size_t i = 0; i < count && ctx->rank == 0 && impacts; i++) add_impact(analysis, outcomes.items[i], impacts);
    for (int c = 0; c < COLUMNS; c++)
      if (ids[c] >= 0)
        NETCDF(ctx, product, nc_put_vara_double(product->group, ids[c], &(size_t){first}, &count, values + c * count));
  }
  release(values);
  close_outcomes(&outcomes);
  return true;
}

static void describe_flags(struct context *ctx, struct product *product, int id) {
  int values[FLAGS];
  size_t count = 0;
  char *meanings = format(ctx, "%s", "");
  for (int flag = 0; flag < FLAGS; flag++) {
    if (!flag_name(flag)) continue;
    char *word = format(ctx, "%s", flag_name(flag));
    for (char *space = word; (space = strchr(space, ' '));) *space = '_';
    meanings = format(ctx, "%s %s", meanings, word);
    values[count++] = flag;
  }
  NETCDF(ctx, product, nc_put_att_int(product->group, id, "flag_values", NC_BYTE, count, values));
  add_text(ctx, product, id, "flag_meanings", trim(meanings));
}

static bool add_observations(struct context *ctx, struct product *product, const struct analysis *analysis,
                             struct type_impact *impacts) {
  const struct table *table = &analysis->table;
  const struct grid *grid = analysis->ensemble.grids[0];
  const struct {
    const char *name;
    nc_type type;
    const char *meaning;
  } columns[COLUMNS] = {
      [OBS_X] = {axis_name(grid, 0), NC_DOUBLE, NULL},
      [OBS_Y] = {axis_name(grid, 1), NC_DOUBLE, NULL},
      [OBS_LEVEL] = {"level", NC_DOUBLE, "on the ensemble's vertical coordinate"},
      [OBS_VALUE] = {"value", NC_DOUBLE, "observed value, in the units of its predictions"},
      [OBS_ERROR] = {"error", NC_DOUBLE, "standard deviation of its error"},
      [OBS_TIME] = {"time", NC_DOUBLE, NULL},
      [TYPE_COLUMN] = {"type", NC_INT, "index into /types/name"},
      [FILE_COLUMN] = {"file", NC_INT, "index into path"},
      [PLACE_COLUMN] = {"place", NC_INT64, "line in the file; or its record, location, profile or cell"},
      [FLAG_COLUMN] = {"flag", NC_BYTE, "what became of it"},
      [FIGURE_COLUMNS + KAIROS_FORECAST_DEPARTURE] = {"forecast_departure", NC_DOUBLE,
                                                      "value less the mean of the forecast's predictions"},
      [FIGURE_COLUMNS +
          KAIROS_FORECAST_SPREAD] = {"forecast_spread", NC_DOUBLE, "standard deviation of the forecast's predictions"},
      [FIGURE_COLUMNS + KAIROS_ANALYSIS_DEPARTURE] = {"analysis_departure", NC_DOUBLE,
                                                      "value less the mean of the analysis' predictions"},
      [FIGURE_COLUMNS +
          KAIROS_ANALYSIS_SPREAD] = {"analysis_spread", NC_DOUBLE, "standard deviation of the analysis' predictions"},
      [RANK_COLUMN] = {"rank", NC_INT,
                       "forecast members below the value, once each has a draw of its error; -1 if unknown"},
      [IMPACT_COLUMN] = {impacts ? "impact" : NULL, NC_DOUBLE, "on the later forecast's square error; negative helps"}};
  enter_group(ctx, product, product->file, "observations");
  add_names(ctx, product, "path", add_dimension(ctx, product, "source", table->paths.count), table->paths, "the files");
  int dimension = add_dimension(ctx, product, "observation", table->total), ids[COLUMNS];
  bool has_times = false;
  for (int64_t s = 0; s < table->source_count; s++) has_times |= table->sources[s]->has_times;
  for (int c = 0; c < COLUMNS; c++) {
    const char *units = c == OBS_LEVEL ? vertical_units(analysis->axis) : c == OBS_TIME ? TIME_UNITS : NULL;
    ids[c] = columns[c].name && (c != OBS_TIME || has_times)
                 ? add_array(ctx, product, columns[c].name, columns[c].type, 1, &dimension, columns[c].meaning, units)
                 : -1;
  }
  describe_flags(ctx, product, ids[FLAG_COLUMN]);
  return put_columns(ctx, product, analysis, ids, impacts);
}

/* ---- Per type ---- */

static void add_types(struct context *ctx, struct product *product, struct names types, const struct summary *summary) {
  static const char *const statistics[TYPE_STATISTICS][2] = {
      [KAIROS_TYPE_OBSERVATIONS] = {"observations", "whatever their flag"},
      [KAIROS_TYPE_USED] = {"used", NULL},
      [KAIROS_TYPE_FORECAST_BIAS] = {"forecast_bias", "mean of the forecast departures"},
      [KAIROS_TYPE_FORECAST_RMS] = {"forecast_rms", "root mean square of the forecast departures"},
      [KAIROS_TYPE_ANALYSIS_BIAS] = {"analysis_bias", "mean of the analysis departures"},
      [KAIROS_TYPE_ANALYSIS_RMS] = {"analysis_rms", "root mean square of the analysis departures"},
      [KAIROS_TYPE_ERROR_RATIO] = {"error_ratio", "Desroziers' estimate of the error variance over the stated one"},
      [KAIROS_TYPE_SPREAD_RATIO] = {"spread_ratio",
                                    "Desroziers' estimate of the forecast variance over the ensemble's"}};
  enter_group(ctx, product, product->file, "types");
  int dimension = add_dimension(ctx, product, "type", types.count);
  add_names(ctx, product, "name", dimension, types, NULL);
  for (int s = 0; s < TYPE_STATISTICS; s++) {
    int id = add_array(ctx, product, statistics[s][0], s <= KAIROS_TYPE_USED ? NC_INT64 : NC_DOUBLE, 1, &dimension,
                       statistics[s][1], NULL);
    if (types.count) NETCDF(ctx, product, nc_put_var_double(product->group, id, summary->statistics[s]));
  }
  int offset =
      add_array(ctx, product, "offset", NC_DOUBLE, 1, &dimension, "bias that was subtracted from the values", NULL);
  for (size_t t = 0; t < (size_t)types.count; t++)
    NETCDF(ctx, product, nc_put_var1_double(product->group, offset, &t, &summary->offsets[t].value));
  if (!summary->impacts) return;
  int sum = add_array(ctx, product, "impact", NC_DOUBLE, 1, &dimension, "sum of the observations' impacts", NULL);
  int helpful =
      add_array(ctx, product, "helpful", NC_INT64, 1, &dimension, "observations with a negative impact", NULL);
  for (size_t t = 0; t < (size_t)types.count; t++) {
    NETCDF(ctx, product, nc_put_var1_double(product->group, sum, &t, &summary->impacts[t].sum));
    NETCDF(ctx, product, nc_put_var1_double(product->group, helpful, &t, &summary->impacts[t].helpful));
  }
}

/* ---- Per variable ---- */

static nc_type type_of(const struct variable *variable) {
  return variable->element == KAIROS_FLOAT ? NC_FLOAT : NC_DOUBLE;
}

enum { MPI_RANK = KAIROS_POINT_INFLATION + 1, FORECAST_SPREAD, ANALYSIS_SPREAD, ANALYSIS_MEAN, MEAN_INCREMENT, MAPS };

static void add_maps(struct context *ctx, struct product *product, int parent, const struct state *state,
                     bool with_ranks, double *values, struct map_array *arrays) {
  static const char *const maps[MAPS][2] = {
      [KAIROS_POINT_OBSERVATIONS] = {"observations", "observations used, with a positive weight"},
      [KAIROS_POINT_SIGNAL] = {"signal", "degrees of freedom for signal"},
      [KAIROS_POINT_INFLATION] = {"inflation", "multiplicative inflation that was applied"},
      [MPI_RANK] = {"mpi_rank", "the rank that held the point"},
      [FORECAST_SPREAD] = {"forecast_spread", "standard deviation of the forecast"},
      [ANALYSIS_SPREAD] = {"analysis_spread", "standard deviation of the analysis"},
      [ANALYSIS_MEAN] = {"analysis_mean", "mean of the analysis"},
      [MEAN_INCREMENT] = {"mean_increment", "mean of the analysis less that of the forecast"}};
  const struct variable *variable = state->variable;
  struct map map = begin_map(ctx, product, parent, variable);
  struct field points = point_field(ctx, state->set, values);
  for (int m = 0; m < MPI_RANK + with_ranks; m++)
    arrays[m] = add_map(ctx, product, &map, maps[m][0], NC_FLOAT, &points, maps[m][1], NULL);
  for (int m = FORECAST_SPREAD; m < MAPS && state->forecast.mean.data; m++)
    arrays[m] =
        add_map(ctx, product, &map, maps[m][0], type_of(variable), &state->forecast.mean, maps[m][1], variable->units);
}

static bool put_moments(struct context *ctx, const struct analysis *analysis, const struct state *state,
                        const struct map_array *arrays) {
  const struct moments *forecast = &state->forecast;
  struct moments moments;
  if (!find_moments(ctx, analysis, state, &moments)) return false;
  put_map(ctx, arrays[FORECAST_SPREAD], &forecast->spread);
  put_map(ctx, arrays[ANALYSIS_SPREAD], &moments.spread);
  put_map(ctx, arrays[ANALYSIS_MEAN], &moments.mean);
  for (int64_t i = 0; i < moments.mean.levels * moments.mean.count; i++)
    set_field_value(&moments.mean, i, field_value(&moments.mean, i) - field_value(&forecast->mean, i));
  put_map(ctx, arrays[MEAN_INCREMENT], &moments.mean);
  release(moments.mean.data), release(moments.spread.data);
  return true;
}

static bool add_variables(struct context *ctx, struct product *product, const struct analysis *analysis,
                          bool with_ranks) {
  int64_t points = analysis->points.on_grids + analysis->points.at_sites, count = analysis->ensemble.analysed_count;
  double *values = allocate(ctx, points, sizeof *values);
  struct map_array(*arrays)[MAPS] = allocate(ctx, count, sizeof *arrays);
  enter_group(ctx, product, product->file, "variables");
  for (int64_t s = 0, parent = product->group; s < count; s++)
    add_maps(ctx, product, (int)parent, &analysis->states[s], with_ranks, values, arrays[s]);
  for (int m = 0; m < MPI_RANK + with_ranks; m++) {
    for (int64_t p = 0; p < points; p++) values[p] = ctx->rank;
    if (m < MPI_RANK && !agree(ctx, library_ok(ctx, kairos_get_point_diagnostic(analysis->filter, m, values))))
      return false;
    for (int64_t s = 0; s < count; s++) {
      struct field field = point_field(ctx, analysis->states[s].set, values);
      put_map(ctx, arrays[s][m], &field);
    }
  }
  release(values);
  for (int64_t s = 0; s < count; s++)
    if (analysis->states[s].forecast.mean.data && !put_moments(ctx, analysis, &analysis->states[s], arrays[s]))
      return false;
  return true;
}

bool write_diagnostics(struct context *ctx, const struct analysis *analysis, const struct summary *summary,
                       bool with_ranks) {
  const struct staging *staging = &analysis->staging;
  struct product *product = begin_product(ctx, analysis->settings, staging, DIAGNOSTICS_FILE);
  int members = (int)analysis->ensemble.members - !setting_is(ctx, analysis->settings, "Control Member", "None");
  NETCDF(ctx, product, nc_put_att_int(product->file, NC_GLOBAL, "members", NC_INT, 1, &members));
  if (!isnan(analysis->time)) {
    int id = add_array(ctx, product, "time", NC_DOUBLE, 0, NULL, "that was analysed", TIME_UNITS);
    NETCDF(ctx, product, nc_put_var_double(product->file, id, &analysis->time));
  }
  add_names(ctx, product, "results", add_dimension(ctx, product, "result", staging->results.count), staging->results,
            "the files that this run wrote");
  if (!add_observations(ctx, product, analysis, summary->impacts)) return false;
  add_types(ctx, product, analysis->types.names, summary);
  return add_variables(ctx, product, analysis, with_ranks) && end_product(ctx, product);
}

bool write_increments(struct context *ctx, const struct analysis *analysis) {
  struct product *product = begin_product(ctx, analysis->settings, &analysis->staging, INCREMENTS_FILE);
  struct variable **variables = analysis->ensemble.variables;
  struct map_array *arrays = allocate(ctx, analysis->ensemble.variable_count, sizeof *arrays);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    if (variables[v]->use < FOLLOWER) continue;
    struct map map = begin_map(ctx, product, product->file, variables[v]);
    arrays[v] = add_map(ctx, product, &map, "increment", type_of(variables[v]), &variables[v]->state,
                        "analysis less forecast", variables[v]->units);
  }
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    if (variables[v]->use < FOLLOWER) continue;
    if (!agree(ctx, subtract_members(ctx, variables[v]))) return false;
    put_map(ctx, arrays[v], &variables[v]->state);
  }
  return end_product(ctx, product);
}
