/* Reads a field's members at one cell. */
#include "grid/field.h"

static int64_t place_in_halo(const struct halo *halo, int64_t cell) {
  int64_t low = 0;
  int64_t high = halo->count;
  while (high - low > 1) {
    int64_t middle = (low + high) / 2;
    if (cell < halo->cells[middle])
      high = middle;
    else
      low = middle;
  }
  return low;
}

void get_members(const struct field *field, int64_t level, int64_t cell, double *values) {
  const void *data = field->data;
  int64_t at = field_index(field, 0, level, cell);
  int64_t stride = field->levels * field->count;
  if (!holds_cell(field, cell)) {
    data = field->halo.columns;
    at = place_in_halo(&field->halo, cell) * field->members * field->levels + level;
    stride = field->levels;
  }

  if (field->element == KAIROS_FLOAT)
    for (int64_t member = 0; member < field->members; member++)
      values[member] = ((const float *)data)[at + member * stride];
  else
    for (int64_t member = 0; member < field->members; member++)
      values[member] = ((const double *)data)[at + member * stride];
}
