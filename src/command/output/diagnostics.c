/* diagnostics.nc and increments.nc; doc/command.md describes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "command/ensemble/read.h"
#include "command/output/output.h"
#include "command/output/product.h"
#include "command/support/ranks.h"

/* ---- Per observation ---- */

/* Rank 0 takes some rounds of every rank's blocks at a time, and writes them in the order of the IDs. Frees `values`.
 */
static int add_column(struct product *product, const struct table *table, int dimension, const char *name, nc_type type,
                      double *values, const char *meaning) {
  int id = add_array(product, name, type, 1, &dimension, meaning, NULL);
  int64_t round = (int64_t)BLOCK * rank_count, rounds = smaller((1 << 20) / round, table->total / round) + 1,
          share = rounds * BLOCK;
  int64_t room = this_rank == 0 ? rounds * round : 0;
  double *own = allocate(share, sizeof *own), *all = allocate(room, sizeof *all),
         *ordered = allocate(room, sizeof *ordered);
  for (int64_t first = 0, local = 0; first < table->total; first += rounds * round, local += share) {
    if (local < table->count) memcpy(own, values + local, smaller(share, table->count - local) * sizeof *own);
    MPI_Gather(own, (int)share, MPI_DOUBLE, all, (int)share, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int64_t b = 0; b < room / BLOCK; b++)
      memcpy(ordered + b * BLOCK, all + b % rank_count * share + b / rank_count * BLOCK, BLOCK * sizeof *all);
    size_t count = smaller(rounds * round, table->total - first);
    NETCDF(product, nc_put_vara_double(product->group, id, &(size_t){first}, &count, ordered));
  }
  free(own);
  free(all);
  free(ordered);
  free(values);
  return id;
}

enum { TYPE_COLUMN = QUANTITIES, FILE_COLUMN, PLACE_COLUMN, FLAG_COLUMN };

static double *table_column(const struct table *table, int column) {
  double *values = allocate(table->count, sizeof *values);
  int64_t file = 0;
  for (int64_t i = 0; i < table->count; i++) {
    const struct observation *observation = &table->observations[i];
    const struct kind *kind = &table->kinds[observation->kind];
    while (table->paths.items[file] != kind->source->path) file++;
    int64_t labels[] = {kind->type_index, file, observation->place, observation->flag};
    values[i] = column < QUANTITIES ? observation->numbers[column] : (double)labels[column - QUANTITIES];
  }
  return values;
}

static void describe_flags(struct product *product, int id) {
  int values[FLAGS];
  size_t count = 0;
  char *meanings = format("%s", "");
  for (int flag = 0; flag < FLAGS; flag++) {
    if (!flag_name(flag)) continue;
    char *word = format("%s", flag_name(flag));
    for (char *space = word; (space = strchr(space, ' '));) *space = '_';
    meanings = format("%s %s", meanings, word);
    values[count++] = flag;
  }
  NETCDF(product, nc_put_att_int(product->group, id, "flag_values", NC_BYTE, count, values));
  add_text(product, id, "flag_meanings", trim(meanings));
}

static bool add_departures(struct product *product, const struct analysis *analysis, int dimension) {
  static const char *const columns[][2] = {
      [KAIROS_FORECAST_DEPARTURE] = {"forecast_departure", "value less the mean of the forecast's predictions"},
      [KAIROS_FORECAST_SPREAD] = {"forecast_spread", "standard deviation of the forecast's predictions"},
      [KAIROS_ANALYSIS_DEPARTURE] = {"analysis_departure", "value less the mean of the analysis' predictions"},
      [KAIROS_ANALYSIS_SPREAD] = {"analysis_spread", "standard deviation of the analysis' predictions"}};
  const struct table *table = &analysis->table;
  double *values = allocate(analysis->sites.count, sizeof *values);
  bool ok = true;
  for (int c = 0; c < LENGTH(columns); c++) {
    ok = ok && library_ok(kairos_get_observation_diagnostic(analysis->filter, c, values));
    add_column(product, table, dimension, columns[c][0], NC_DOUBLE, return_to_table(analysis, values, NAN),
               columns[c][1]);
  }
  for (int64_t i = 0; i < analysis->sites.count; i++) values[i] = analysis->sites.ranks[i];
  add_column(product, table, dimension, "rank", NC_INT, return_to_table(analysis, values, -1),
             "forecast members below the value, once each has a draw of its error; -1 if unknown");
  free(values);
  return ok;
}

static bool add_observations(struct product *product, const struct analysis *analysis) {
  const struct table *table = &analysis->table;
  const struct grid *grid = analysis->ensemble.grids[0];
  const struct {
    const char *name;
    nc_type type;
    const char *meaning;
  } columns[] = {[OBS_X] = {axis_name(grid, 0), NC_DOUBLE, NULL},
                 [OBS_Y] = {axis_name(grid, 1), NC_DOUBLE, NULL},
                 [OBS_LEVEL] = {"level", NC_DOUBLE, "on the ensemble's vertical coordinate"},
                 [OBS_VALUE] = {"value", NC_DOUBLE, "observed value, in the units of its predictions"},
                 [OBS_ERROR] = {"error", NC_DOUBLE, "standard deviation of its error"},
                 [TYPE_COLUMN] = {"type", NC_INT, "index into /types/name"},
                 [FILE_COLUMN] = {"file", NC_INT, "index into path"},
                 [PLACE_COLUMN] = {"place", NC_INT64, "line in the file, or IODA location"},
                 [FLAG_COLUMN] = {"flag", NC_BYTE, "what became of it"}};
  enter_group(product, product->file, "observations");
  add_names(product, "path", add_dimension(product, "source", table->paths.count), table->paths, "the files");
  int dimension = add_dimension(product, "observation", table->total), id = -1;
  for (int c = 0; c < LENGTH(columns); c++)
    id = add_column(product, table, dimension, columns[c].name, columns[c].type, table_column(table, c),
                    columns[c].meaning);
  describe_flags(product, id);
  return add_departures(product, analysis, dimension);
}

/* ---- Per type ---- */

static void add_types(struct product *product, struct names types, const struct summary *summary) {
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
  enter_group(product, product->file, "types");
  int dimension = add_dimension(product, "type", types.count);
  add_names(product, "name", dimension, types, NULL);
  for (int s = 0; s < TYPE_STATISTICS; s++) {
    int id = add_array(product, statistics[s][0], s <= KAIROS_TYPE_USED ? NC_INT64 : NC_DOUBLE, 1, &dimension,
                       statistics[s][1], NULL);
    if (types.count) NETCDF(product, nc_put_var_double(product->group, id, summary->statistics[s]));
  }
}

/* ---- Per variable ---- */

static nc_type type_of(const struct variable *variable) {
  return variable->element == KAIROS_FLOAT ? NC_FLOAT : NC_DOUBLE;
}

static bool add_moments(struct product *product, struct map *map, const struct analysis *analysis, int64_t v) {
  const struct variable *variable = analysis->ensemble.variables[v];
  const struct moments *forecast = &analysis->forecasts[v];
  struct moments moments;
  bool ok = find_moments(analysis, v, &moments);
  nc_type type = type_of(variable);
  add_map(product, map, "forecast_spread", type, &forecast->spread, "standard deviation of the forecast",
          variable->units);
  add_map(product, map, "analysis_spread", type, &moments.spread, "standard deviation of the analysis",
          variable->units);
  add_map(product, map, "analysis_mean", type, &moments.mean, "mean of the analysis", variable->units);
  for (int64_t i = 0; i < moments.mean.levels * moments.mean.count; i++)
    set_field_value(&moments.mean, i, field_value(&moments.mean, i) - field_value(&forecast->mean, i));
  add_map(product, map, "mean_increment", type, &moments.mean, "mean of the analysis less that of the forecast",
          variable->units);
  free_moments(&moments);
  return ok;
}

static bool add_variables(struct product *product, const struct analysis *analysis, bool with_ranks) {
  static const char *const figures[][2] = {
      [KAIROS_POINT_OBSERVATIONS] = {"observations", "observations used, with a positive weight"},
      [KAIROS_POINT_SIGNAL] = {"signal", "degrees of freedom for signal"},
      [KAIROS_POINT_INFLATION] = {"inflation", "multiplicative inflation that was applied"},
      {"mpi_rank", "the rank that held the point"}};
  int64_t count = analysis->points.on_grids + analysis->points.at_sites;
  double *values = allocate(count, sizeof *values);
  enter_group(product, product->file, "variables");
  bool ok = true;
  for (int64_t v = 0, parent = product->group; v < analysis->ensemble.variable_count; v++) {
    if (!analysis->ensemble.variables[v]->analysed) continue;
    struct map map = begin_map(product, (int)parent, analysis->ensemble.variables[v]);
    struct field field = point_field(analysis->points.placements[v].set, values);
    for (int f = 0; f <= KAIROS_POINT_INFLATION + with_ranks; f++) {
      for (int64_t p = 0; p < count; p++) values[p] = this_rank;
      if (f <= KAIROS_POINT_INFLATION && !library_ok(kairos_get_point_diagnostic(analysis->filter, f, values)))
        ok = false;
      add_map(product, &map, figures[f][0], NC_FLOAT, &field, figures[f][1], NULL);
    }
    if (analysis->forecasts && !add_moments(product, &map, analysis, v)) ok = false;
  }
  free(values);
  return ok;
}

bool write_diagnostics(const struct analysis *analysis, const struct summary *summary, const struct staging *staging,
                       bool with_ranks) {
  struct product product = begin_product(analysis, staging, DIAGNOSTICS_FILE);
  int members = (int)analysis->ensemble.members - !setting_is(analysis->settings, "Control Member", "None");
  NETCDF(&product, nc_put_att_int(product.file, NC_GLOBAL, "members", NC_INT, 1, &members));
  add_names(&product, "results", add_dimension(&product, "result", staging->results.count), staging->results,
            "the files that this run wrote");
  add_types(&product, analysis->table.types, summary);
  bool ok = agree(add_observations(&product, analysis)) && agree(add_variables(&product, analysis, with_ranks));
  return end_product(&product) && ok;
}

bool write_increments(const struct analysis *analysis, const struct staging *staging) {
  struct product product = begin_product(analysis, staging, INCREMENTS_FILE);
  bool ok = true;
  for (int64_t v = 0; ok && v < analysis->ensemble.variable_count; v++) {
    const struct variable *variable = analysis->ensemble.variables[v];
    if (!variable->analysed || !(ok = agree(subtract_members(variable)))) continue;
    struct map map = begin_map(&product, product.file, variable);
    add_map(&product, &map, "increment", type_of(variable), &variable->state, "analysis less forecast",
            variable->units);
  }
  return end_product(&product) && ok;
}

struct names earlier_results(const struct staging *staging) {
  struct names names = {0};
  struct dataset dataset;
  if (this_rank != 0 || !open_product(format("%s/%s", staging->target, DIAGNOSTICS_FILE), &dataset)) return names;
  int id, rank = 0;
  char *name;
  if (nc_inq_varid(dataset.id, "results", &id) == NC_NOERR) nc_inq_varndims(dataset.id, id, &rank);
  for (size_t i = 0;
       rank == 1 && i < 10 * (size_t)MAX_MEMBERS && nc_get_var1_string(dataset.id, id, &i, &name) == NC_NOERR; i++) {
    add_name(&names, format("%s", name ? name : ""));
    nc_free_string(1, &name);
  }
  close_dataset(dataset, true);
  return names;
}
