/* The observations as their files give them.
 *
 * An observation's ID is its place in the files, counting from 0. Each rank reads a share of each file. What many
 * observations have in common, such as a type or units, is kept once, as a kind; all ranks list the same sources and
 * kinds in the same order. */
#ifndef KAIROS_TABLE_H
#define KAIROS_TABLE_H

#include "config/config.h"
#include "state/model/physics.h"
#include "state/model/variable.h"
#include "support/units.h"

enum { MAX_KINDS = 100000, MAX_OBSERVATIONS = 2000000000, MAX_PREDICTIONS = 100000 };

/* The command's own reasons for leaving an observation out. They go on from kairos_flag, leaving it room to grow. */
enum {
  FLAG_QC = 16,
  FLAG_OUTSIDE,
  FLAG_NO_POSITION,
  FLAG_NO_LEVEL,
  FLAG_NO_VARIABLE,
  FLAG_NO_TIME,
  FLAG_OUTSIDE_WINDOW,
  FLAG_OUTSIDE_TIMES,
  FLAG_DUPLICATE,
  FLAG_THINNED,
  FLAG_MERGED,
  FLAG_NO_ERROR,
  FLAG_IMPOSSIBLE,
  FLAG_FAR_FROM_GROUND,
  FLAGS
};

/* The four after the position are in the order of `enum vertical`. */
enum number {
  OBS_X,
  OBS_Y,
  OBS_LEVEL,
  OBS_PRESSURE,
  OBS_HEIGHT,
  OBS_DEPTH,
  OBS_ELEVATION, /* of the station's ground above sea level, wherever its instrument is */
  OBS_VALUE,
  OBS_ERROR,
  OBS_TIME, /* as in calendar.h */
  NUMBERS
};
/* Once an observation has its level, two numbers are free for other uses. */
enum {
  OBS_SITE_LEVEL = OBS_PRESSURE, /* on the localization's vertical coordinate */
  OBS_STATED_LEVEL = OBS_DEPTH   /* in whatever form it came, to tell a profile's observations apart */
};

/* Besides `enum vertical`. */
enum { AT_SURFACE = VERTICALS };

struct observation {
  double numbers[NUMBERS]; /* NaN where missing; the error is a standard deviation */
  uint32_t place;          /* in its file */
  int32_t id, kind;
  int32_t cell; /* by which it was sent to a rank */
  int32_t row;  /* of its own predictions, or -1 */
  int8_t flag;
  int8_t vertical; /* once it is matched with the ensemble: what its level measures */
  int16_t rank;    /* among the forecast's members, or -1 */
};

enum file_format { CSV, IODA, DART, ARGO, GRIDDED };

/* A file, or one variable of a NetCDF file. */
struct source {
  const char *path, *name; /* the latter is the variable's */
  enum file_format format;
  const char *place_name; /* what `place` counts */
  int64_t number, file;   /* in the table's sources and paths */
  int64_t first, count;   /* its IDs */
  int64_t first_number;   /* as the filter numbers them */
  int64_t channels;       /* consecutive observations that belong to one place */
  int64_t modes;          /* how many vertical modes it has the gain form's predictions of; 0 for most */
  bool geographic;        /* it has longitude and latitude, not x and y */
  int axes;
  bool has_vertical[VERTICALS], has_elevation, has_variables, has_times;
  bool mixes_verticals;       /* each kind has only the vertical number whose units it states, and may have none */
  bool has_depths_as_heights; /* in an ocean, a height of either sign is a depth */
  bool has_named_columns;     /* people write it, so it may lack units, and Observations/Columns can name its parts */
  bool has_profiles;          /* its observations cannot be of a variable without levels */
  bool has_sensor_errors;     /* the format states no more than these */
  bool has_pixels;            /* it is a satellite's product, whose neighbouring values share their errors */
};

struct kind {
  const struct source *source;
  const char *type, *variable, *units[NUMBERS]; /* NULL where the file does not say */
  const char *standard_name;                    /* that it observes, unless the settings say otherwise */
  int64_t place;                                /* of its first observation */
  bool at_surface;                              /* these are reports from the ground or from the sea's surface */
  bool has_predictions;
  int64_t external; /* the number of predictions that DART's external_FO holds */

  /* Once it is matched with the ensemble: */
  int32_t type_index;
  int32_t group;                       /* kinds of one group may be compared and averaged */
  const struct observable *observable; /* NULL if it has none */
  struct conversion conversion;        /* from the file's values */
  const char *compared_units;          /* into which they are converted; NULL if none are stated */
  struct physics physics;              /* what the presets know of the observed quantity */
  double least_error;
  bool is_logarithmic; /* the filter compares the logarithms of the values, after adding `log_offset` */
  double log_offset;
  double bias;                           /* to subtract from the values, in the compared units */
  int64_t weight_count;                  /* 0 unless it is a weighted sum over a column */
  const double *weights, *weight_levels; /* the latter is NULL for the quantity's own */
};

struct table {
  const struct config *config;
  /* The ensemble's, for files that offer a choice: */
  bool sphere;
  int64_t members;   /* 0 accepts any number of predictions */
  bool has_errors;   /* the settings give some type an `Error` */
  bool needs_times;  /* the settings do, so an observation without a time is left out */
  bool checks_times; /* they will be compared with something, so one that is not understood is an error */

  int64_t total, count; /* on all ranks, and on this */
  struct observation *observations;
  int64_t prediction_count;
  double *predictions; /* rows of `members` */
  int32_t kind_count;
  struct kind *kinds;
  int64_t source_count;
  struct source **sources;
  struct names paths;

  /* Of the source in hand: */
  int64_t first_observation;
  int32_t first_kind, last_kind;
  struct name_index kind_index;
};

struct table new_table(struct context *ctx, const struct config *config, bool sphere, int64_t members);

/* Puts a file and a place in it before the last failure's message, and makes that the failure's place. Returns false.
 */
bool fail_at(struct context *ctx, const struct source *source, int64_t place);
const char *flag_name(int flag);
/* For people, as in "Argo profiles". */
const char *format_name(const struct source *source);

/* Whether a kind's file has a place for its level, pressure, height, depth or elevation. */
bool has_number(const struct kind *kind, enum number number);

/* ---- For the readers. Every rank begins and ends each source, and in between adds its share. ---- */

/* Of the last of the table's paths. */
struct source *begin_source(struct context *ctx, struct table *table, enum file_format format, const char *place_name);
/* Collective: agrees on `ok`, numbers the observations in the ranks' order, and joins the ranks' kinds. */
bool end_source(struct context *ctx, struct table *table, bool ok);
/* Takes back the observations of the source in hand. */
void restart_source(struct table *table);

/* This rank's share of so many things. */
struct range {
  int64_t begin, end;
};
struct range share_of(struct context *ctx, int64_t count);

bool expect_predictions(struct context *ctx, struct table *table, int64_t count);
/* Copies the kind's strings if it is new. */
bool find_kind(struct context *ctx, struct table *table, const struct kind *kind, int32_t *index);
/* `Observations/Max QC`, or else the format's own limit. */
double max_qc_of(const struct table *table, double otherwise);
bool passes_qc(double qc, double most);
/* For a format that does not say so: whether an observation's elevation, height and other levels show that it was made
 * at the ground. `metres` are those in one unit of its height and in one of its elevation. */
bool is_at_ground(const struct source *source, const double *numbers, const double metres[2]);
/* Those factors for a kind. One is NaN if its units are no length. */
void find_metres(struct context *ctx, const char *const units[NUMBERS], double metres[2]);
/* With all numbers missing. */
struct observation blank_observation(int64_t place, int32_t kind);
bool add_observation(struct context *ctx, struct table *table, const struct observation *observation,
                     const double *predictions);

#endif
