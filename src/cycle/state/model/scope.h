/* A scope gives the names in formulas their meanings, and remembers the quantities that have been found.
 *
 * A formula names quantities, and a quantity may be defined by a formula. So the parser reaches the code above it
 * through the scope's functions, which `new_scope` in quantity.h fills in. */
#ifndef KAIROS_STATE_SCOPE_H
#define KAIROS_STATE_SCOPE_H

#include "config/config.h"
#include "state/model/expression.h"
#include "support/name_map.h"

/* Finds a variable by its name, or else by its standard name. `*found` becomes NULL, with no failure, if there is
 * none. */
typedef bool (*variable_finder)(struct context *ctx, void *owner, const char *name, struct variable **found);

/* One of the observations' own columns. */
struct site_column {
  const char *name, *units;
  bool has_numbers;     /* All its entries are numbers, or missing. */
  bool is_preset_input; /* The preset asks for it. Its formulas see no other columns, whatever their names. */
};

struct scope {
  const struct config *config;
  variable_finder find_variable;
  void *owner;                /* The argument of `find_variable`. */
  struct variable *reference; /* Its vertical coordinates serve where `Derived` defines none. */

  /* These are set once the observations have been read. A column's place here is its `metadata_column`. */
  int64_t site_column_count;
  const struct site_column *site_columns;

  /* Both give NULL, with no failure, if the files lack what is needed. */
  bool (*find_quantity)(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);
  bool (*find_downward)(struct context *ctx, struct scope *scope, const struct quantity *of, struct quantity **found);

  struct name_map known;
  struct names being_found; /* The definitions that are being parsed, from the outermost to the innermost. */
  bool is_in_preset;        /* The innermost of them is a preset's. */
  const char *missing;      /* The name for want of which the last search found nothing. */
};

/* Returns NULL for a name that has not been remembered. */
struct quantity *recall(const struct scope *scope, const char *name);
void remember(struct context *ctx, struct scope *scope, const char *name, struct quantity *quantity);

/* The observations' column of this name, or NULL if the formula in hand has none. */
struct quantity *find_site_column(struct context *ctx, const struct scope *scope, const char *name);

#endif
