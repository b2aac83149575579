/* A quantity is anything that can be observed or serves as a coordinate. It is an expression: a variable, or an
 * operation on other quantities. This file builds expressions, and state/values/column.h evaluates them. */
#ifndef KAIROS_STATE_EXPRESSION_H
#define KAIROS_STATE_EXPRESSION_H

#include "state/model/variable.h"

enum operation {
  STORED,  /* The values of a variable. */
  FORMULA, /* Arithmetic, level by level. */

  /* These turn a vector's two components along the grid. The one whose grid the result lies on comes first. */
  EASTWARD,
  NORTHWARD,

  /* These have no operands. A site is the place of the observation that is being predicted. */
  LEVEL_NUMBER,
  CELL_LATITUDE,
  SITE_HEIGHT,
  SITE_METADATA,

  /* From here on they take whole columns. */
  COLUMN_SUM,
  RUNNING_SUM,
  MIDPOINTS,
  DIFFERENCES,
  INTERFACES,
  FIRST,
  LAST,

  /* The second operand of these is a vertical coordinate that grows downwards. */
  TOP,
  BOTTOM
};

static inline bool takes_whole_column(enum operation operation) { return operation >= COLUMN_SUM; }

struct quantity {
  enum operation operation;
  const char *name, *units;
  const struct grid *grid; /* That of the first operand which has one. */
  int64_t levels;
  bool by_member, by_cell, by_level_number, by_site; /* What the values depend on. */

  int operand_count;
  struct quantity **operands;
  int64_t variable_count;
  struct variable **variables; /* All that it draws on, through any operands. */

  /* A FORMULA has its text as muParser takes it, and the names by which that text calls the operands. */
  const char *text;
  struct names argument_names;

  int64_t metadata_column; /* Which of the observation's own columns a SITE_METADATA is. */
};

struct quantity *quantity_of(struct context *ctx, struct variable *variable);
struct quantity *new_quantity(struct context *ctx, enum operation operation, struct quantity *const *operands,
                              int count);
/* The same values under another name. The units stay as they are if `units` is NULL. */
struct quantity *labelled(struct context *ctx, const struct quantity *quantity, const char *name, const char *units);

/* A variable with one value for each of `count` levels, everywhere and in all members. It keeps `values`. */
struct variable *constant_variable(struct context *ctx, const char *name, double *values, int64_t count);

/* Marks all the variables of a quantity, which may be NULL, to be read. */
void require_quantity(const struct quantity *quantity);
bool draws_on(const struct quantity *quantity, enum use use);

/* The variable whose levels are the quantity's, or NULL if there is none. */
const struct variable *level_source(const struct quantity *quantity);

#endif
