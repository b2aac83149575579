/* Tells a row of units from a row of data, and reads it. */
#include "observations/tabular/units_row.h"

#include <ctype.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/units.h"

/* Without any brackets around them. NULL for a cell that states none. */
static const char *units_in_cell(struct context *ctx, struct names row, int64_t column) {
  if (column < 0 || column >= row.count) return NULL;
  char *units = format(ctx, "%s", row.items[column] + strspn(row.items[column], "# "));
  size_t length = strlen(units);
  if (length > 1 && strchr("([", units[0]) && strchr(")]", units[length - 1])) {
    units[length - 1] = '\0';
    units = trim(units + 1);
  }
  return is_absent(units) ? NULL : stated_units(units);
}

bool is_row_of_units(struct context *ctx, const struct header *header, struct names row) {
  bool is_comment = row.items[0][0] == '#' && row.count != header->titles.count;
  if (is_comment) return false;

  bool has_units = false;
  for (int q = 0; q < OBS_TIME; q++) {
    const char *cell = units_in_cell(ctx, row, header->columns[q]);
    if (!cell) continue;

    /* The only numbers that can be units are those of a value and its error, such as 1 and 1e-3. */
    bool may_be_numeric = q >= OBS_VALUE && is_salinity_unit(cell);
    if (is_number(cell) && !may_be_numeric) return false;
    has_units |= !isdigit((unsigned char)*cell) && are_known_units(ctx, cell);
  }
  return has_units;
}

/* `*units` are those of the column's title, if it has any. */
static bool take_units(struct context *ctx, const struct header *header, int64_t column, const char *in_row,
                       const char **units) {
  if (!in_row) return true;
  struct conversion conversion;
  if (!find_conversion(ctx, *units, in_row, &conversion) || conversion.scale != 1 || conversion.offset != 0)
    return fail(ctx, "the column '%s' is in '%s' by this row of units, but in '%s' by its title",
                header->titles.items[column], in_row, *units);
  *units = in_row;
  return true;
}

bool take_row_of_units(struct context *ctx, struct names row, struct header *header) {
  if (row.count < header->titles.count)
    return fail(ctx, "this row of units has %lld fields, but the header has %lld", (long long)row.count,
                (long long)header->titles.count);

  for (int q = 0; q < NUMBERS; q++) {
    const char *units = units_in_cell(ctx, row, header->columns[q]);
    bool is_form_of_date = q == OBS_TIME && units && strcasestr(units, "yy"); /* such as yyyy-mm-dd */
    if (!is_form_of_date && !take_units(ctx, header, header->columns[q], units, &header->units[q])) return false;
  }
  for (int64_t m = 0; m < header->metadata_count; m++) {
    const char *units = units_in_cell(ctx, row, header->metadata[m]);
    if (!take_units(ctx, header, header->metadata[m], units, &header->metadata_units[m])) return false;
  }
  return true;
}
