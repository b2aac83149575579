/* What the steps of a cycle share, and the steps. All are collective. */
#ifndef KAIROS_ANALYSIS_H
#define KAIROS_ANALYSIS_H

#include "config/settings.h"
#include "cycle.h"
#include "grid/extremes.h"
#include "output/staging.h"
#include "state/files/ensemble.h"
#include "state/model/vertical.h"
#include "support/calendar.h"
#include "support/ranks.h"

#define INFLATION_FILE "inflation.nc"
#define CUTOFF_FILE "cutoff.nc"
#define INCREMENTS_FILE "increments.nc"

enum {
  DEFAULT_HALF_WINDOW = 24 * HOUR, /* without a Window, observations may lie this far from the members' time */
  ENOUGH_TO_JUDGE = 10             /* fewer observations say nothing about their type as a whole */
};

/* A quantity that observations name, and the ways to place them in its columns. */
struct observable {
  const char *name;
  struct quantity *quantity;
  int64_t number;
  const struct state *state; /* of its first variable, or NULL */
  struct vertical_coordinate verticals[VERTICALS];
  const char *missing[VERTICALS]; /* for want of which it lacks each, or NULL */
  double mast_height;             /* of a quantity such as air_temperature_at_2m, in metres; or 0 */
  const struct quantity *ground;  /* the model's surface height, if the quantity is moved to each station's elevation */
};

/* The filter's points on one grid: its columns or, with vertical localization, its cells level by level. */
struct point_set {
  const struct variable *variable; /* the first that lives on it */
  const struct quantity *levels;   /* the points' vertical coordinate; NULL if they have none */
  int64_t layers;
  int64_t first;   /* among this rank's points */
  int64_t *firsts; /* for each rank, the global number of its first point of this set */
};

struct moments {
  struct field mean, spread;
};

/* A variable that the filter updates. */
struct state {
  struct variable *variable;
  const struct point_set *set;
  const struct quantity *levels; /* for the gain form; NULL if it has none */
  struct field forecast_mean;    /* of an analysed one, for the summary */
  struct moments forecast;       /* for the maps; without data unless they are wanted */
  struct field center;           /* likewise */
};

/* A rank's points are those of each set in turn, then perhaps one for each site with a row of predictions. */
struct points {
  int64_t set_count;
  struct point_set *sets;
  int64_t on_grids, at_sites;
  int axes;
  double *levels; /* of those on the grids, with vertical localization */
};

/* The observations that passed the first checks, on the rank that holds the cells around them. */
struct sites {
  int64_t count, held; /* those that the filter gets come first, and the others were set aside */
  struct observation *observations;
  int64_t prediction_count;
  double *predictions;          /* rows of the members, in the sites' order, of those that are not interpolated */
  bool *is_gross;               /* for all that the filter gets: it lies very far from the forecast */
  double *impacts;              /* for all that the filter gets; NULL unless they are wanted */
  double *forecasts, *analyses; /* the same for all that the filter gets; NULL without feedback */
};

/* A setting's cell for thinning or for superobservations. A size is 0 where it gives none. */
struct old_reduction {
  bool is_set, merges;
  double horizontal, vertical, hours;
};

/* A formula that acts on a variable. */
struct rule {
  struct variable *variable;
  struct quantity *quantity;
  struct field values;
  bool scales; /* a follower changes by the formula's factor, and not by its difference */
};

struct rules {
  int64_t count;
  struct rule *items;
};

struct analysis {
  kairos_parameters *settings;
  const struct config *config;
  bool names_model; /* the user's settings do, so it was not recognised from the files */
  struct ensemble ensemble;
  struct table table; /* once the sites have left it, those that were flagged */
  struct name_index types;
  struct old_reduction *reductions; /* by type */
  double time, window[2];           /* the analysed one, or NaN; without a window, all times */
  int64_t record;                   /* that was chosen among several, or -1 */
  const struct physics_catalog *physics;
  struct names observation_files, feedback_files; /* the latter has each one's result, or NULL */
  int64_t observable_count, state_count;
  struct observable **observables;
  struct state *states; /* the analysed variables come first */

  bool vertical;                      /* the localization is */
  bool gain_form;                     /* in place of that */
  bool augmented;                     /* by the gain form or by a static ensemble */
  enum vertical axis;                 /* what the localization measures */
  const struct observable *reference; /* the first variable with levels, or NULL */
  struct quantity *surface;           /* on that axis; NULL where it is unknown */
  bool site_points;                   /* sites with a row of predictions are points too */
  bool interpolates, reach;

  struct rules masks, followers, ratios, conditions, freezing;
  double point_count, pairs, largest_share; /* estimates: Q's rows and entries; the most bytes of state on a rank */
  struct sites sites;
  struct points points;
  kairos_filter *filter;
  kairos_fields *fields;
  struct staging staging;
};

static inline bool is_preset(struct context *ctx, const struct ensemble *ensemble, const char *key) {
  return is_from_preset(ctx, ensemble->config->settings, ensemble->config->preset, key);
}

static inline const struct kind *kind_of(const struct analysis *analysis, const struct observation *observation) {
  return &analysis->table.kinds[observation->kind];
}

/* Whether it is read, and lies on a grid in each member. */
static inline bool is_field_of_members(const struct variable *variable) {
  return variable->use != UNUSED && variable->by_member && variable->grid;
}

static inline int64_t held_count(const struct analysis *analysis) {
  return analysis->table.count + analysis->sites.held;
}

/* Of all that this rank holds. */
static inline const struct observation *held_observation(const struct analysis *analysis, int64_t i) {
  return i < analysis->sites.held ? &analysis->sites.observations[i]
                                  : &analysis->table.observations[i - analysis->sites.held];
}

/* Its ID for the filter, which orders the sums and breaks ties. */
static inline int64_t number_of(const struct analysis *analysis, const struct observation *observation) {
  const struct source *source = kind_of(analysis, observation)->source;
  return observation->id - source->first + source->first_number;
}

/* observables.c: gives each kind its type and what it observes, and lists the states. */
bool find_observables(struct context *ctx, struct analysis *analysis);
bool describe_observable(struct context *ctx, struct analysis *analysis, struct quantity *quantity,
                         struct observable **observable);

/* settle.c, names.c: completes the settings from what the files say, and refuses those that cannot apply. */
bool settle_localization(struct context *ctx, struct analysis *analysis);
bool check_names(struct context *ctx, struct analysis *analysis);
bool is_logarithmic(struct context *ctx, const struct analysis *analysis, const struct observable *observable,
                    enum vertical kind);
bool check_axis(struct context *ctx, const struct variable *variable);

/* match.c: converts units, places each observation in the vertical, and flags what cannot be used. */
bool match_observations(struct context *ctx, struct analysis *analysis);
/* Puts the observation's file and place before the last failure's message. Returns false. */
bool fail_on_observation(struct context *ctx, const struct analysis *analysis, const struct observation *observation);

/* stations.c: reports from stations. The first has them meet their quantity at their own elevation. */
bool move_to_stations(struct context *ctx, struct analysis *analysis);
void flag_distant_stations(struct context *ctx, struct analysis *analysis);

/* verdicts.c: refuses a file or a type that is bad as a whole. The last comes after the predictions. */
bool check_swapped_positions(struct context *ctx, const struct analysis *analysis);
bool check_errors(struct context *ctx, const struct analysis *analysis);
bool check_gross_errors(struct context *ctx, const struct analysis *analysis);

/* times.c. The last flags the observations outside the window; the others are not collective. */
bool read_window(struct context *ctx, struct analysis *analysis);
bool find_analysed_time(struct context *ctx, struct analysis *analysis);
bool settle_times(struct context *ctx, struct analysis *analysis);
bool apply_window(struct context *ctx, struct analysis *analysis);
/* records.c: may describe the ensemble anew. */
bool choose_record(struct context *ctx, struct analysis *analysis);
/* time_matching.c: gives each site that is not at the analysed time a row, with the predictions for its own. */
bool match_times(struct context *ctx, struct analysis *analysis);

/* bias.c */
bool remove_biases(struct context *ctx, struct analysis *analysis);

/* duplicates.c */
void find_duplicates(struct context *ctx, struct analysis *analysis);
/* Rounded to single precision, as some formats keep it, and with one longitude for each meridian. */
void rounded_position(const struct analysis *analysis, const struct observation *observation, double position[2]);

/* thinning.c: thinning and superobservations. */
bool plan_reductions(struct context *ctx, struct analysis *analysis);
/* The position by which an observation is sent to a rank, so that all that are to be compared meet there. */
void meeting_place(const struct analysis *analysis, const struct observation *observation, double position[2]);
void reduce_sites(struct context *ctx, struct analysis *analysis);

/* rules.c, masks.c: those that find come before the ensemble is read. */
void add_rule(struct context *ctx, struct rules *rules, struct variable *variable, struct quantity *quantity);
bool find_rules(struct context *ctx, struct analysis *analysis);
bool find_masks(struct context *ctx, struct analysis *analysis);
void apply_masks(struct context *ctx, struct analysis *analysis);
void apply_mask(struct context *ctx, const struct field *mask, const struct variable *variable);
/* The setting that names a variable's mask. */
const char *mask_key(struct context *ctx, const struct analysis *analysis, const struct variable *variable);
/* That every cell with a value has a position. */
bool check_positions(struct context *ctx, const struct ensemble *ensemble);
/* Hides the land again, in a variable that has been read anew. */
void mask_again(struct context *ctx, const struct analysis *analysis, const struct variable *variable);
void note_forecasts(struct context *ctx, struct analysis *analysis);
bool apply_rules(struct context *ctx, struct analysis *analysis);
/* Fetches the columns of other ranks. The first call must come after all have been wanted. */
void update_halos(struct context *ctx, const struct ensemble *ensemble);

/* land.c: masks the variables that have no mask yet by any that their files hold. */
bool find_land(struct context *ctx, struct analysis *analysis);

/* limits.c, in the order of their use. */
void recognize_variables(struct context *ctx, const struct analysis *analysis);
void find_freezing_points(struct context *ctx, struct analysis *analysis);
bool set_default_bounds(struct context *ctx, struct analysis *analysis, struct variable *variable,
                        struct extremes forecast);
void flag_impossible_values(struct context *ctx, struct analysis *analysis);
void note_coldest_members(struct context *ctx, struct analysis *analysis);
void keep_above_freezing(struct context *ctx, struct analysis *analysis);

/* partition.c: divides each grid's cells among the ranks by estimated cost. */
void divide_grids(struct context *ctx, struct analysis *analysis);
struct memory_estimate estimate_memory(struct context *ctx, const struct analysis *analysis);

/* sites.c */
void send_observations(struct context *ctx, struct analysis *analysis);
/* Gives a row of zeros to each site that is `wanted` and has none. */
void add_rows(struct context *ctx, struct analysis *analysis, const bool *wanted);
/* Moves the sites that have been flagged behind the others. */
void set_aside(struct analysis *analysis);
/* The state whose cells decide where an observation goes. */
const struct state *state_of(const struct analysis *analysis, const struct observation *observation);

/* predict.c, site_levels.c */
void want_site_columns(struct context *ctx, const struct analysis *analysis);
void want_level_columns(struct context *ctx, const struct analysis *analysis);
struct predictor *new_predictor(struct context *ctx, struct analysis *analysis);
void free_predictor(struct predictor *predictor);
/* Fills predicted[member][site] from each site's row, or else from the present state, and may flag those outside the
 * grid. It is not collective, and allocates nothing. */
void predict_sites(struct predictor *predictor, struct observation *sites, int64_t count, bool sets_flags,
                   double *predicted);
void find_site_levels(struct context *ctx, struct analysis *analysis);

/* points.c. The first finds the point sets, before the grids are divided; the second gives the filter its points, sites
 * and fields. */
bool place_variables(struct context *ctx, struct analysis *analysis);
bool set_points(struct context *ctx, struct analysis *analysis);
/* The global number of a set's point. */
int64_t point_number(struct context *ctx, const struct point_set *set, int64_t layer, int64_t cell);
/* The context destroys them, unless the caller has. */
bool new_fields(struct context *ctx, kairos_fields ***fields);
bool add_field(struct context *ctx, kairos_fields *fields, const struct state *state, const struct field *field);
/* Of the first `count` states, with the values of these variables. */
bool wrap_variables(struct context *ctx, const struct analysis *analysis, int64_t count,
                    struct variable *const *variables, kairos_fields ***fields);
/* A set's part of an array of this rank's points. */
struct field point_field(struct context *ctx, const struct point_set *set, double *values);

/* mesh.c, correlations.c */
bool set_mesh(struct context *ctx, const struct analysis *analysis);
bool set_error_correlations(struct context *ctx, const struct analysis *analysis);

/* update.c. The control member is -1 if there is none. */
int64_t control_member(struct context *ctx, const struct analysis *analysis);
bool prepare_update(struct context *ctx, struct analysis *analysis);
bool update_ensemble(struct context *ctx, struct analysis *analysis, bool dry_run);
bool find_moments(struct context *ctx, const struct analysis *analysis, const struct state *state,
                  struct moments *moments);

/* summary.c */
struct flag_counts {
  int64_t of[FLAGS];
};
struct flag_counts *count_flags_by_type(struct context *ctx, const struct analysis *analysis);
bool summarize(struct context *ctx, const struct analysis *analysis, bool dry_run, struct summary *summary);

/* guards.c: warnings of what runs, but is probably not meant. */
bool warn_of_outcome(struct context *ctx, const struct analysis *analysis, bool dry_run, const struct summary *summary);

/* diagnostics.c */
bool write_diagnostics(struct context *ctx, const struct analysis *analysis, const struct summary *summary,
                       bool with_ranks);
/* Turns the state into its increments. */
bool write_increments(struct context *ctx, const struct analysis *analysis);

/* The value that the predictions are compared with. */
static inline double corrected_value(const struct table *table, const struct observation *observation) {
  return observation->numbers[OBS_VALUE] - table->kinds[observation->kind].bias;
}

/* feedback.c */
void name_feedback(struct context *ctx, struct analysis *analysis, struct names *results);
bool write_feedback(struct context *ctx, const struct analysis *analysis);

/* inflation.c, cutoff.c: what is learnt. The first takes "Inflation" or "Cutoff", and gives NULL if there is no file.
 */
bool find_learnt_file(struct context *ctx, const kairos_parameters *settings, const char *what, const char **path);
bool save_inflation(struct context *ctx, const struct analysis *analysis);
bool restore_inflation(struct context *ctx, const struct analysis *analysis);
bool save_cutoff(struct context *ctx, const struct analysis *analysis);
bool restore_cutoff(struct context *ctx, const struct analysis *analysis);

/* augmented.c: the gain form and the static ensemble. The first comes before the observations are matched. */
bool settle_augmentation(struct context *ctx, struct analysis *analysis);
bool set_levels(struct context *ctx, struct analysis *analysis);
bool set_static_ensemble(struct context *ctx, const struct analysis *analysis);
bool predict_augmented(struct context *ctx, struct analysis *analysis, struct predictor *predictor);

/* impacts.c. The second needs a filter that has its predictor. */
bool wants_impacts(struct context *ctx, const kairos_parameters *settings);
bool find_impacts(struct context *ctx, struct analysis *analysis, const double *values, const double *variances);

#endif
