/* What can be observed, or serves as a coordinate: a variable, or a formula of variables and other quantities. */
#ifndef KAIROS_QUANTITY_H
#define KAIROS_QUANTITY_H

#include "config/config.h"
#include "state/model/variable.h"

enum operation {
  STORED,
  FORMULA,
  EASTWARD, /* of the two components along the grid */
  NORTHWARD,
  LEVEL_NUMBER,
  CELL_LATITUDE,
  SITE_HEIGHT,
  /* These take whole columns: */
  COLUMN_SUM,
  RUNNING_SUM,
  MIDPOINTS,
  DIFFERENCES,
  INTERFACES,
  FIRST,
  LAST,
  TOP, /* the second operand grows downwards */
  BOTTOM
};

struct quantity {
  enum operation operation;
  const char *name, *units;
  const struct grid *grid; /* that of the first operand which has one */
  int64_t levels;
  bool by_member, by_cell, by_level_number, by_site;

  int operand_count;
  struct quantity **operands;
  int64_t variable_count;
  struct variable **variables; /* all that it draws on */
  const char *text;            /* of a formula, as muParser takes it */
  struct names argument_names; /* by which that calls the operands */
};

/* Where names are looked up. */
struct scope {
  const struct config *config;
  int64_t members;
  /* By its name, or else by its standard name. `*found` becomes NULL, with no failure, if there is none. */
  bool (*find_variable)(struct context *ctx, void *owner, const char *name, struct variable **found);
  void *owner;
  struct variable *reference; /* whose vertical coordinates serve where `Derived` has none */

  struct names known_names, being_found;
  struct quantity **known;
  const char *missing; /* the name for want of which the last search found nothing */
  
};

/* In all of these, `*found` becomes NULL, with no failure, if the files lack what it needs. */

/* One under `Derived`, a component of one under `Vectors`, or a variable. */
bool find_quantity(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);
bool find_derived(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);
/* The first of a setting's alternative formulas whose variables are all in the files. */
bool find_formula(struct context *ctx, struct scope *scope, const struct reference *setting, struct quantity **found);
/* The name under `Derived` that is `Observed As` this, or NULL. */
const char *observed_as(const struct config *config, const char *name);

struct quantity *quantity_of(struct context *ctx, struct scope *scope, struct variable *variable);
struct quantity *new_quantity(struct context *ctx, struct scope *scope, enum operation operation,
                              struct quantity *const *operands, int count);
/* The same, in other units. It stays as it is if its own are not stated. */
bool convert_quantity(struct context *ctx, struct scope *scope, struct quantity *given, const char *units,
                      struct quantity **found);

/* Has all its variables read. */
void require_quantity(const struct quantity *quantity);
bool draws_on(const struct quantity *quantity, enum use use);

struct quantity *recall(const struct scope *scope, const char *name);
void remember(struct context *ctx, struct scope *scope, const char *name, struct quantity *quantity);

#endif
