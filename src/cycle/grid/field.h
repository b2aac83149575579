/* Values in memory on a range of a grid's cells, perhaps with copies of some columns from outside that range. */
#ifndef KAIROS_FIELD_H
#define KAIROS_FIELD_H

#include <kairos.h>

#include "grid/grid.h"

struct halo {
  int64_t count;
  const int64_t *cells; /* ascending */
  void *columns;        /* [cell][member][level] */
};

struct field {
  const struct grid *grid; /* NULL for one column, which serves everywhere */
  int64_t members, levels;
  int64_t first, count; /* the cells */
  kairos_element element;
  void *data; /* [member][level][cell − first]; NaN where masked */
  struct halo halo;
};

static inline size_t element_size(kairos_element element) {
  return element == KAIROS_FLOAT ? sizeof(float) : sizeof(double);
}

static inline int64_t field_size(const struct field *field) { return field->members * field->levels * field->count; }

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

/* All members' values, at a cell of the field's range or of its halo. */
void get_members(const struct field *field, int64_t level, int64_t cell, double *values);

#endif
