/* What the ensemble's files hold. Every rank has the whole description, and the values of its own cells. */
#ifndef KAIROS_COMMAND_ENSEMBLE_H
#define KAIROS_COMMAND_ENSEMBLE_H

#include "command/ensemble/field.h"
#include "command/support/settings.h"

enum { MAX_MEMBERS = 100000, MAX_LEVELS = 100000, MAX_CELLS = 2000000000 };

/* A coordinate variable, and how to read it along the variable that it locates. */
struct coordinate {
  struct array array; /* its name is NULL if there is none */
  bool in_grid_file;
  int along[MAX_DIMENSIONS]; /* for each of its dimensions the variable's, or -1 */
  int span_count, spans[2];  /* the variable's spatial dimensions that it varies along */
};

struct variable {
  const char *name, *units;
  bool analysed;      /* or else only observed */
  struct names files; /* those that hold it, in the members' order */
  struct array array; /* as the first of them has it */
  struct layout layout;
  int time; /* its time dimension, or -1 */
  struct tiling tiling;
  kairos_element element;

  struct coordinate coordinates[3]; /* x, y and the level */
  struct grid *grid;
  int64_t level_count;
  double *levels; /* NULL without a vertical coordinate */
  const char *level_units;
  bool pressure, downward;

  struct field state;
};

struct ensemble_file {
  const char *path;
  const char *origin; /* the folder or file that a pattern matched */
  int64_t pattern;
  bool holds_variables;
};

struct ensemble {
  const kairos_parameters *settings;
  int64_t file_count, variable_count, grid_count, members;
  struct ensemble_file *files;
  struct variable **variables;
  struct grid **grids;
  struct dataset grid_file; /* open for the whole run; its path is NULL if there is none */
};

/* Collective: finds the files and describes the variables to analyse. */
bool open_ensemble(const kairos_parameters *settings, struct ensemble *ensemble);
void close_ensemble(struct ensemble *ensemble);

/* Collective. `*variable` becomes NULL, with no failure, if no file has one of that name. */
bool add_variable(struct ensemble *ensemble, const char *name, bool analysed, struct variable **variable);
/* Its index, or -1. */
int64_t find_variable(const struct ensemble *ensemble, const char *name);
/* The first variable with a vertical coordinate, or NULL. */
const struct variable *vertical_reference(const struct ensemble *ensemble);

/* If `Ensemble/Grid File` is set. */
bool open_grid_file(struct ensemble *ensemble);
/* Describes a variable as one open file holds it. */
bool describe_variable(struct ensemble *ensemble, const struct array *array, struct variable *variable);

#endif
