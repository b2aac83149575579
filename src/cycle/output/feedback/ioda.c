/* Feedback for an IODA file: a copy with the groups that JEDI's LETKF adds. */
#include <math.h>
#include <string.h>

#include "dataset/netcdf_file.h"
#include "observations/ioda/variable.h"
#include "output/copies.h"
#include "output/feedback/writers.h"
#include "support/locks.h"
#include "support/ranks.h"

/* The groups. The forecast members' predictions start at MEMBERS, and the analysis members' follow them. */
enum { OMBG, OMAN, FORECAST_MEAN, ANALYSIS_MEAN, ERROR, QC, MEMBERS };

/* The QCflags of JEDI's UFO. */
enum jedi_flag {
  PASS = 0,
  PASSIVE = 1,
  MISSING = 10,
  PRE_QC = 11,
  BOUNDS = 12,
  DOMAIN = 13,
  OPERATOR_FAILED = 15,
  THINNED = 16,
  FIRST_GUESS = 19
};

/* The dimensions of a variable's arrays. */
struct shape {
  int rank;
  int dimensions[2];
};

/* The array of one variable in one group. */
struct column {
  int group, id;
  double missing;
};

struct writer {
  const struct feedback *feedback;
  const char *path; /* for messages */
  int file;         /* -1 unless it is open */
  int64_t group_count;
};

/* Makes a call into netCDF under its lock, and records any failure. */
#define NETCDF_OK(ctx, writer, call) netcdf_ok(ctx, LOCKED(NETCDF_LOCK, call), (writer)->path)

/* ---- The entries ---- */

static enum jedi_flag jedi_flag(int flag) {
  switch (flag) {
    case KAIROS_FLAG_USED: return PASS;
    case KAIROS_FLAG_MONITORED: return PASSIVE;
    case KAIROS_FLAG_NO_VALUE:
    case FLAG_NO_POSITION:
    case FLAG_NO_ERROR:
    case FLAG_NO_TIME: return MISSING;
    case FLAG_QC: return PRE_QC;
    case FLAG_IMPOSSIBLE: return BOUNDS;
    case FLAG_OUTSIDE:
    case FLAG_FAR_FROM_GROUND:
    case FLAG_OUTSIDE_WINDOW:
    case FLAG_OUTSIDE_TIMES: return DOMAIN;
    case FLAG_DUPLICATE:
    case FLAG_THINNED:
    case FLAG_MERGED: return THINNED;
    case KAIROS_FLAG_OUTLIER: return FIRST_GUESS;
    default: return OPERATOR_FAILED;
  }
}

/* As in JEDI, a rejected observation has no effective error. */
static double effective_error(const struct feedback *feedback, const struct outcome *outcome) {
  if (jedi_flag(outcome->observation.flag) > PASSIVE) return NAN;
  return fabs(difference_in_file(feedback, outcome, outcome->observation.numbers[OBS_ERROR]));
}

static double entry_of(const struct feedback *feedback, const struct outcome *outcome, int64_t group) {
  switch (group) {
    case OMBG: return difference_in_file(feedback, outcome, outcome->figures[KAIROS_FORECAST_DEPARTURE]);
    case OMAN: return difference_in_file(feedback, outcome, outcome->figures[KAIROS_ANALYSIS_DEPARTURE]);
    case FORECAST_MEAN: return mean_in_file(feedback, outcome, KAIROS_FORECAST_DEPARTURE);
    case ANALYSIS_MEAN: return mean_in_file(feedback, outcome, KAIROS_ANALYSIS_DEPARTURE);
    case ERROR: return effective_error(feedback, outcome);
    case QC: return jedi_flag(outcome->observation.flag);
    default: return value_in_file(feedback, outcome, outcome->predictions[group - MEMBERS]);
  }
}

/* ---- Defining the arrays. The functions that return an int need netCDF's lock, and give its status. ---- */

static const char *group_name(struct context *ctx, int64_t group, int64_t members) {
  static const char *const names[MEMBERS] = {[OMBG] = "ombg",
                                             [OMAN] = "oman",
                                             [FORECAST_MEAN] = "hofx_y_mean_xb0",
                                             [ANALYSIS_MEAN] = "hofx_y_mean_xb1",
                                             [ERROR] = "EffectiveError0",
                                             [QC] = "EffectiveQC0"};
  if (group < MEMBERS) return names[group];

  int64_t prediction = group - MEMBERS;
  return format(ctx, "hofx%d_%lld", prediction >= members, (long long)(prediction % members) + 1);
}

static int find_shape_in(int file, const char *group_name, const char *name, struct shape *shape) {
  int group = -1;
  int id = -1;
  int status = nc_inq_grp_ncid(file, group_name, &group);
  if (status == NC_NOERR) status = nc_inq_varid(group, name, &id);
  if (status == NC_NOERR) status = nc_inq_varndims(group, id, &shape->rank);
  if (status == NC_NOERR && shape->rank > LENGTH(shape->dimensions)) status = NC_EMAXDIMS;
  if (status == NC_NOERR) status = nc_inq_vardimid(group, id, shape->dimensions);
  return status;
}

/* The shape of the observed values. */
static int find_shape(int file, const char *name, struct shape *shape) {
  if (find_shape_in(file, "DerivedObsValue", name, shape) == NC_NOERR) return NC_NOERR;
  return find_shape_in(file, "ObsValue", name, shape);
}

/* An array that the input has already is written over, and keeps its fill value. */
static int reuse_column(struct shape shape, struct column *column) {
  size_t length = 0;
  if (nc_inq_attlen(column->group, column->id, "_FillValue", &length) == NC_NOERR && length == 1)
    nc_get_att_double(column->group, column->id, "_FillValue", &column->missing);

  int rank = 0;
  int status = nc_inq_varndims(column->group, column->id, &rank);
  return status == NC_NOERR && rank != shape.rank ? NC_ENAMEINUSE : status;
}

static int define_column(int file, const char *group, const char *name, nc_type type, struct shape shape,
                         const char *units, struct column *column) {
  column->missing = type == NC_INT ? (double)JEDI_MISSING_INTEGER : JEDI_MISSING_REAL;
  int status = nc_inq_grp_ncid(file, group, &column->group);
  if (status != NC_NOERR) status = nc_def_grp(file, group, &column->group);
  if (status != NC_NOERR) return status;
  if (nc_inq_varid(column->group, name, &column->id) == NC_NOERR) return reuse_column(shape, column);

  status = nc_def_var(column->group, name, type, shape.rank, shape.dimensions, &column->id);
  if (status == NC_NOERR && units) status = nc_put_att_text(column->group, column->id, "units", strlen(units), units);
  if (status == NC_NOERR)
    status = nc_put_att_double(column->group, column->id, "_FillValue", type, 1, &column->missing);
  return status;
}

/* Older files call this dimension nlocs, and JEDI's plotting tool eva knows only the new name. */
static int define_locations(int file, int64_t count) {
  int id;
  if (nc_inq_dimid(file, "Location", &id) == NC_NOERR) return NC_NOERR;
  return nc_def_dim(file, "Location", count, &id);
}

static const char *units_of_source(const struct table *table, const struct source *source) {
  for (int32_t k = 0; k < table->kind_count; k++)
    if (table->kinds[k].source == source) return table->kinds[k].units[OBS_VALUE];
  return NULL;
}

static bool define_source(struct context *ctx, const struct writer *writer, const struct source *source,
                          struct column *columns) {
  const struct table *table = writer->feedback->table;
  struct shape shape = {0};
  if (!NETCDF_OK(ctx, writer, find_shape(writer->file, source->name, &shape))) return false;
  if (!NETCDF_OK(ctx, writer, define_locations(writer->file, source->count / source->channels))) return false;

  for (int64_t g = 0; g < writer->group_count; g++) {
    const char *group = group_name(ctx, g, table->members);
    const char *units = g == QC ? NULL : units_of_source(table, source);
    nc_type type = g == QC ? NC_INT : NC_FLOAT;
    if (!NETCDF_OK(ctx, writer, define_column(writer->file, group, source->name, type, shape, units, &columns[g])))
      return false;
  }
  return true;
}

/* ---- Writing them ---- */

/* Whole locations, or else some channels of one location. */
struct piece {
  int64_t count;
  size_t start[2], extent[2];
};

static struct piece piece_at(const struct source *source, int64_t first, int64_t most) {
  int64_t channels = source->channels;
  if (most >= channels) {
    int64_t locations = smaller(most, source->count - first) / channels;
    return (struct piece){locations * channels, {first / channels, 0}, {locations, channels}};
  }
  int64_t count = smaller(most, channels - first % channels);
  return (struct piece){count, {first / channels, first % channels}, {1, count}};
}

static bool put_piece(struct context *ctx, const struct writer *writer, const struct column *columns,
                      const struct piece *piece, const struct outcome *const *outcomes) {
  double *values = allocate(ctx, piece->count, sizeof *values);
  bool ok = true;
  for (int64_t g = 0; ok && g < writer->group_count; g++) {
    const struct column *column = &columns[g];
    for (int64_t i = 0; i < piece->count; i++) {
      double value = entry_of(writer->feedback, outcomes[i], g);
      values[i] = fabs(value) < -JEDI_MISSING_REAL ? value : column->missing;
    }
    ok = NETCDF_OK(ctx, writer, nc_put_vara_double(column->group, column->id, piece->start, piece->extent, values));
  }
  release(values);
  return ok;
}

/* Collective. Rank 0 goes on gathering after a failure, which `ok` passes along, since the others do not know of it. */
static bool put_source(struct context *ctx, const struct writer *writer, const struct source *source,
                       const struct column *columns, bool ok) {
  const struct feedback *feedback = writer->feedback;
  for (int64_t first = 0; first < source->count;) {
    struct piece piece = piece_at(source, first, feedback->most);
    const struct outcome *const *outcomes = feedback->gather(ctx, feedback->owner, source->first + first, piece.count);
    if (ok && ctx->rank == 0) ok = put_piece(ctx, writer, columns, &piece, outcomes);
    first += piece.count;
  }
  return ok;
}

/* ---- The file ---- */

static void abandon(void *what) {
  const struct writer *writer = what;
  if (writer->file >= 0) LOCKED(NETCDF_LOCK, nc_abort(writer->file));
}

/* All arrays are defined before the first is written, since netCDF-4 is slow to turn from the one to the other. */
static bool prepare_copy(struct context *ctx, struct writer *writer, struct column *columns) {
  const struct feedback *feedback = writer->feedback;
  if (!copy_to_stage(ctx, feedback->staging, feedback->path, feedback->result)) return false;
  if (!feedback->source_count) return true;

  const char *location = staged_path(ctx, feedback->staging, feedback->result);
  int file = -1;
  close_later(ctx, abandon, writer);
  if (!NETCDF_OK(ctx, writer, nc_open(location, NC_WRITE, &file))) return false;
  writer->file = file;

  for (int64_t s = 0; s < feedback->source_count; s++) {
    const struct source *source = feedback->sources[s];
    if (source->count && !define_source(ctx, writer, source, columns + s * writer->group_count)) return false;
  }
  return true;
}

bool write_ioda_feedback(struct context *ctx, const struct feedback *feedback) {
  struct writer *writer = allocate(ctx, 1, sizeof *writer);
  *writer = (struct writer){.feedback = feedback,
                            .path = format(ctx, "%s/%s", feedback->staging->directory, feedback->result),
                            .file = -1,
                            .group_count = MEMBERS + 2 * feedback->table->members};
  struct column *columns = allocate(ctx, feedback->source_count * writer->group_count, sizeof *columns);
  if (!agree(ctx, ctx->rank != 0 || prepare_copy(ctx, writer, columns))) return false;

  bool ok = true;
  for (int64_t s = 0; s < feedback->source_count; s++)
    ok = put_source(ctx, writer, feedback->sources[s], columns + s * writer->group_count, ok);
  release(columns);

  if (ok && writer->file >= 0) {
    int file = writer->file;
    writer->file = -1;
    ok = NETCDF_OK(ctx, writer, nc_close(file));
  }
  return agree(ctx, ok);
}
