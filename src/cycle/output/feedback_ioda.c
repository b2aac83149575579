/* The groups that JEDI's LETKF adds to an IODA file. */
#include <math.h>
#include <string.h>

#include "output/feedback.h"
#include "output/product.h"
#include "support/ranks.h"

#define MISSING_REAL (-3.3687953e38f)
enum { MISSING_INTEGER = -2147483643 };
enum { OMBG, OMAN, FORECAST_MEAN, ANALYSIS_MEAN, ERROR, QC, MEMBERS };

/* UFO's QCflags. */
static int jedi_flag(int flag) {
  switch (flag) {
    case KAIROS_FLAG_USED: return 0;
    case KAIROS_FLAG_MONITORED: return 1;
    case KAIROS_FLAG_NO_VALUE:
    case FLAG_NO_POSITION:
    case FLAG_NO_ERROR:
    case FLAG_NO_TIME: return 10;
    case FLAG_QC: return 11;
    case FLAG_IMPOSSIBLE: return 12;
    case FLAG_OUTSIDE:
    case FLAG_FAR_FROM_GROUND:
    case FLAG_OUTSIDE_WINDOW:
    case FLAG_OUTSIDE_TIMES: return 13;
    case FLAG_DUPLICATE:
    case FLAG_THINNED:
    case FLAG_MERGED: return 16;
    case KAIROS_FLAG_OUTLIER: return 19;
    default: return 15;
  }
}

static double entry_of(const struct feedback *feedback, const struct outcome *outcome, int64_t column) {
  const struct observation *observation = &outcome->observation;
  double departure =
      outcome
          ->figures[column == OMBG || column == FORECAST_MEAN ? KAIROS_FORECAST_DEPARTURE : KAIROS_ANALYSIS_DEPARTURE];
  switch (column) {
    case OMBG:
    case OMAN: return difference_in_file(feedback, outcome, departure);
    case FORECAST_MEAN:
    case ANALYSIS_MEAN:
      return value_in_file(feedback, outcome, corrected_value(feedback->table, observation) - departure);
    case ERROR:
      return jedi_flag(observation->flag) > 1
                 ? NAN
                 : fabs(difference_in_file(feedback, outcome, observation->numbers[OBS_ERROR]));
    case QC: return jedi_flag(observation->flag);
    default: return value_in_file(feedback, outcome, outcome->predictions[column - MEMBERS]);
  }
}

static const char *group_name(struct context *ctx, int64_t column, int64_t members) {
  static const char *const names[] = {"ombg",        "oman", "hofx_y_mean_xb0", "hofx_y_mean_xb1", "EffectiveError0",
                                      "EffectiveQC0"};
  if (column < MEMBERS) return names[column];
  return format(ctx, "hofx%d_%lld", column - MEMBERS >= members, (long long)(column - MEMBERS) % members + 1);
}

struct shape {
  int rank, dimensions[2];
};

struct column {
  int group, id;
  double missing;
};

static int find_shape(int file, const char *name, struct shape *shape) {
  int group, id, status;
  if ((nc_inq_grp_ncid(file, "DerivedObsValue", &group) || nc_inq_varid(group, name, &id)) &&
      ((status = nc_inq_grp_ncid(file, "ObsValue", &group)) || (status = nc_inq_varid(group, name, &id))))
    return status;
  return (status = nc_inq_varndims(group, id, &shape->rank)) ? status : nc_inq_vardimid(group, id, shape->dimensions);
}

/* An array that the input has already is written over. */
static int define_column(int file, const char *group, const char *name, nc_type type, struct shape shape,
                         const char *units, struct column *column) {
  int status, rank;
  size_t length = 0;
  column->missing = type == NC_INT ? (double)MISSING_INTEGER : MISSING_REAL;
  if (nc_inq_grp_ncid(file, group, &column->group) && (status = nc_def_grp(file, group, &column->group))) return status;
  if (nc_inq_varid(column->group, name, &column->id) == NC_NOERR) {
    if (!nc_inq_attlen(column->group, column->id, "_FillValue", &length) && length == 1)
      nc_get_att_double(column->group, column->id, "_FillValue", &column->missing);
    return (status = nc_inq_varndims(column->group, column->id, &rank)) ? status
           : rank == shape.rank                                         ? NC_NOERR
                                                                        : NC_ENAMEINUSE;
  }
  if ((status = nc_def_var(column->group, name, type, shape.rank, shape.dimensions, &column->id)) ||
      (units && (status = nc_put_att_text(column->group, column->id, "units", strlen(units), units))))
    return status;
  return nc_put_att_double(column->group, column->id, "_FillValue", type, 1, &column->missing);
}

/* Older files call it nlocs, and eva knows only the new name. */
static int define_locations(int file, int64_t count) {
  int id;
  return nc_inq_dimid(file, "Location", &id) ? nc_def_dim(file, "Location", count, &id) : NC_NOERR;
}

static const char *units_of_source(const struct table *table, const struct source *source) {
  for (int32_t k = 0; k < table->kind_count; k++)
    if (table->kinds[k].source == source) return table->kinds[k].units[OBS_VALUE];
  return NULL;
}

static void define_source(struct context *ctx, struct product *product, const struct table *table,
                          const struct source *source, struct column *columns) {
  struct shape shape = {0};
  const char *units = units_of_source(table, source);
  NETCDF(ctx, product, find_shape(product->file, source->name, &shape));
  NETCDF(ctx, product, define_locations(product->file, source->count / source->channels));
  for (int64_t c = 0; c < MEMBERS + 2 * table->members; c++)
    NETCDF(ctx, product,
           define_column(product->file, group_name(ctx, c, table->members), source->name, c == QC ? NC_INT : NC_FLOAT,
                         shape, c == QC ? NULL : units, &columns[c]));
}

/* Whole locations at a time, or else some channels of one. */
static void put_source(struct context *ctx, struct product *product, const struct feedback *feedback,
                       const struct source *source, const struct column *columns) {
  int64_t channels = source->channels, count;
  double *values = allocate(ctx, feedback->most, sizeof *values);
  for (int64_t first = 0; first < source->count; first += count) {
    bool whole = feedback->most >= channels;
    count = whole ? smaller(feedback->most / channels * channels, source->count - first)
                  : smaller(feedback->most, channels - first % channels);
    size_t start[] = {first / channels, first % channels},
           extent[] = {whole ? count / channels : 1, whole ? channels : count};
    const struct outcome *const *outcomes = feedback->gather(ctx, feedback->owner, source->first + first, count);
    for (int64_t c = 0; c < MEMBERS + 2 * feedback->table->members && ctx->rank == 0; c++) {
      for (int64_t i = 0; i < count; i++) {
        double value = entry_of(feedback, outcomes[i], c);
        values[i] = fabs(value) < -MISSING_REAL ? value : columns[c].missing;
      }
      NETCDF(ctx, product, nc_put_vara_double(columns[c].group, columns[c].id, start, extent, values));
    }
  }
  release(values);
}

bool write_ioda_feedback(struct context *ctx, const struct feedback *feedback) {
  int64_t width = MEMBERS + 2 * feedback->table->members;
  struct column *columns = allocate(ctx, feedback->source_count * width, sizeof *columns);
  struct product *product = begin_copy(ctx, feedback->staging, feedback->result);
  for (int64_t s = 0; s < feedback->source_count; s++)
    if (feedback->sources[s]->count)
      define_source(ctx, product, feedback->table, feedback->sources[s], columns + s * width);
  for (int64_t s = 0; s < feedback->source_count; s++)
    put_source(ctx, product, feedback, feedback->sources[s], columns + s * width);
  release(columns);
  return end_product(ctx, product);
}
