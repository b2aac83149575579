/* A rank's share of values on a grid, and its copies of the columns that it needs from other ranks. */
#ifndef KAIROS_FIELD_H
#define KAIROS_FIELD_H

#include <kairos.h>

#include "grid/grid.h"

struct field {
  const struct grid *grid; /* NULL for one column, which serves everywhere and which every rank holds */
  int64_t members, levels;
  int64_t first, count; /* this rank's cells */
  kairos_element element;
  void *data; /* [member][level][cell − first]; NaN where masked */
  struct halo *halo;
};

struct field new_field(struct context *ctx, const struct grid *grid, int64_t members, int64_t levels,
                       kairos_element element);

static inline int64_t field_index(const struct field *field, int64_t member, int64_t level, int64_t cell) {
  return (member * field->levels + level) * field->count + cell - field->first;
}

static inline double field_value(const struct field *field, int64_t index) {
  return field->element == KAIROS_FLOAT ? ((const float *)field->data)[index] : ((const double *)field->data)[index];
}

static inline void set_field_value(const struct field *field, int64_t index, double value) {
  if (field->element == KAIROS_FLOAT)
    ((float *)field->data)[index] = (float)value;
  else
    ((double *)field->data)[index] = value;
}

static inline bool holds_cell(const struct field *field, int64_t cell) {
  return cell >= field->first && cell < field->first + field->count;
}

/* Whether no member is masked there. */
bool is_wet(const struct field *field, int64_t level, int64_t cell);
/* The same for each of a level's cells, into wet[cell − first]; one that is already true stays so. */
void mark_wet(const struct field *field, int64_t level, bool *wet);

/* Notes that a column will be needed, whichever rank holds it. */
void want_column(struct context *ctx, struct field *field, int64_t cell);
/* Collective: fetches the present values of the columns that are wanted. */
void update_halo(struct context *ctx, struct field *field);
/* All members' values, at a cell that this rank holds or has fetched. */
void get_members(const struct field *field, int64_t level, int64_t cell, double *values);

#endif
