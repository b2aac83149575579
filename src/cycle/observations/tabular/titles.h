/* The titles of a table's columns: the names and the units in them, and which of them stand for a column. */
#ifndef KAIROS_TITLES_H
#define KAIROS_TITLES_H

#include "support/text.h"

struct titles {
  struct names given;
  struct names bare; /* of each, its bare_name */
};

/* A title without units in brackets, capitals and punctuation: "# Level_Units" becomes "levelunits". */
const char *bare_name(struct context *ctx, const char *title);
struct titles read_titles(struct context *ctx, struct names row);

/* As in "depth (m)", "depth [m]" and "depth_m"; or NULL. */
const char *units_in_title(struct context *ctx, const char *title);

/* What a column may be called. */
struct column_names {
  const char *setting; /* the title that the settings give it, or NULL */
  const char *usual;   /* a bare name */
  const char *others;  /* bare names, which '|' separates; they count only if no title has the usual one */
};

/* The titles that fit best. Two are enough to show that the choice is ambiguous. */
struct matches {
  int count;
  int64_t columns[2];
  bool by_setting;
};

struct matches match_titles(struct context *ctx, const struct titles *titles, struct column_names names);

#endif
