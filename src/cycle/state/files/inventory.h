/* The inventory of an ensemble: its files, and the variables and grids that have been found in them. Every rank has
 * all of it. The other files of this folder fill it in, and ensemble.h is the way to them. */
#ifndef KAIROS_STATE_INVENTORY_H
#define KAIROS_STATE_INVENTORY_H

#include "state/files/file_list.h"
#include "state/files/storage.h"
#include "state/model/scope.h"

enum { MAX_MEMBERS = 16384, MAX_LEVELS = 100000, MAX_CELLS = 2000000000 };

/* The outcomes of searches, which keep the time that a variable takes independent of how many others there are. */
struct ensemble_indexes {
  struct name_map variables;      /* By their own names. */
  struct name_map analysed_names; /* For each standard name, the `struct names` of the analysed variables. */
  struct name_map grids;          /* By the coordinates that gave them. */
  struct name_map candidates;     /* For the coordinates of the variables of one shape. */
  struct name_map polygons;       /* For a data set, the array that UGRID's attributes name. */

  /* These two are made when they are first needed. */
  struct file_list unlike_files;
  struct name_map array_names; /* For each standard name, the `struct names` of the arrays in those files. */
};

struct ensemble {
  /* The caller sets these five. */
  const struct config *config;
  struct member_files source; /* Which files, and which of their records. */
  struct names wanted;        /* The variables to analyse. If there are none, the preset proposes them. */
  bool may_be_single;         /* One member is enough. */
  bool takes_last_time;       /* Without a `Time Index`, the last of several records counts, and is not an error. */

  struct file_list files, grid_files;
  int64_t members;
  int64_t member_files; /* How many files hold one tile of the first variable. */

  /* The analysed variables come first, and the global parameters are the last of those. */
  int64_t variable_count, analysed_count, parameter_count;
  struct variable **variables;

  int64_t grid_count;
  struct grid **grids;

  struct scope scope;
  struct ensemble_indexes indexes;
};

/* A variable that has been found before, or NULL. */
struct variable *known_variable(const struct ensemble *ensemble, const char *name);

/* The first variable that is added gives the ensemble its number of members. */
void add_variable(struct context *ctx, struct ensemble *ensemble, struct variable *variable);
/* Marks the variable that was added last as analysed. All before it must be so too. */
void mark_analysed(struct context *ctx, struct ensemble *ensemble, struct variable *variable);

/* Adds a name to the `struct names` that a map has under a key. */
void add_name_under(struct context *ctx, struct name_map *map, const char *key, const char *name);

/* The analysed variables that are no global parameters. */
static inline int64_t field_count(const struct ensemble *ensemble) {
  return ensemble->analysed_count - ensemble->parameter_count;
}

#endif
