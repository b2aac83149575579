/* What the ensemble's data sets hold. Every rank has the whole description, and the values of its own cells. */
#ifndef KAIROS_ENSEMBLE_H
#define KAIROS_ENSEMBLE_H

#include "state/files/storage.h"
#include "state/model/quantity.h"

enum { MAX_MEMBERS = 16384, MAX_LEVELS = 100000, MAX_CELLS = 2000000000 };

struct ensemble_file {
  const char *path;
  const char *origin; /* the folder or file that a pattern matched */
  int64_t pattern;
  int64_t tile;                  /* its number after `Tile Prefix`, or -1 */
  const struct dataset *dataset; /* NULL for a file that is only copied */
  bool holds_variables;
};

struct file_list {
  int64_t count;
  struct ensemble_file *items;
};

struct ensemble {
  const struct config *config;
  struct member_files source; /* which files, and which of their records */
  struct names wanted;        /* the variables to analyse; if there are none, those that the preset proposes */
  bool may_be_single;         /* one member is enough */
  bool takes_last_time;       /* of several records, where no `Time Index` chooses one; otherwise that is an error */
  struct file_list files, grid_files;
  int64_t members, member_files;
  int64_t variable_count, analysed_count; /* the analysed ones come first */
  struct variable **variables;
  int64_t grid_count;
  struct grid **grids;
  struct names grid_keys; /* which coordinates gave each of `keyed_grids` */
  struct grid **keyed_grids;
  struct scope scope;
};

/* None of these is collective, but all ranks come to the same end. */

/* For an ensemble whose first five members are set: finds the files, and describes the variables to analyse. */
bool open_ensemble(struct context *ctx, struct ensemble *ensemble);
/* Parts of that. The variables are `Ensemble/Variables`, or else those of `Proposal/Variables` that the files have. */
void begin_scope(struct ensemble *ensemble);
struct names variables_to_analyse(struct context *ctx, const struct ensemble *ensemble);
/* Not a coordinate, their bounds, or a table of integers such as a mask. */
bool could_be_state(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

/* A variable of the members' files or the grid files, by its own name. `*found` becomes NULL, with no failure, if there
 * is none. Unless `is_state`, it may be the same for all members, or have no grid. */
bool find_variable(struct context *ctx, struct ensemble *ensemble, const char *name, bool is_state,
                   struct variable **found);
/* One that has been found before, or NULL. */
struct variable *known_variable(const struct ensemble *ensemble, const char *name);
void add_variable(struct context *ctx, struct ensemble *ensemble, struct variable *variable);

/* The first of the names, which '|' separates, that a member's file has; or NULL. */
const char *first_present(struct context *ctx, const struct file_list *files, const char *names);

/* `Variables/NAME/Units`, or the attribute. */
const char *units_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

#endif
