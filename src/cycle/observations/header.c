/* Finds what the columns of a table hold, and their units, from its titles. */
#include "observations/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/ranks.h"

struct column_names {
  enum column_title title;
  const char *usual, *others; /* the others count only if no column has the usual name */
};

static const struct column_names names[COLUMNS] = {
    [OBS_X] = {TITLE_X, "x", "x"},
    [OBS_Y] = {TITLE_Y, "y", "y"},
    [OBS_LEVEL] = {TITLE_LEVEL, "level", "lev"},
    [OBS_PRESSURE] = {TITLE_PRESSURE, "pressure", "pres|airpressure"},
    [OBS_HEIGHT] = {TITLE_HEIGHT, "height", "altitude|geopotentialheight"},
    [OBS_DEPTH] = {TITLE_DEPTH, "depth", "depth"},
    [OBS_ELEVATION] = {TITLE_ELEVATION, "elevation", "elev|stationelevation"},
    [OBS_VALUE] = {TITLE_VALUE, "value", "val|obs|observation|obsvalue"},
    [OBS_ERROR] = {TITLE_ERROR, "error", "err|sigma|sd|std|stdev|stddev|obserror"},
    [OBS_TIME] = {TITLE_TIME, "time", "datetime|timestamp|validtime|obstime|timeutc|datetimeutc"},
    [DATE] = {TITLE_DATE, "date", "date"},
    [QC] = {TITLE_QC, "qc", "qcflag|preqc"},
    [VARIABLE] = {TITLE_VARIABLE, "variable", "var"},
    [TYPE] = {TITLE_TYPE, "type", "obstype"},
    [UNITS] = {TITLE_UNITS, "units", "unit"},
    [LEVEL_UNITS] = {TITLE_LEVEL_UNITS, "levelunits", "levelunit"}};

static const struct column_names geographic_names[] = {
    [OBS_X] = {TITLE_LONGITUDE, "longitude", "lon|long|lng"}, [OBS_Y] = {TITLE_LATITUDE, "latitude", "lat"}};

/* NDBC writes MM, and airports' reports M. In lower case those are units. */
bool is_absent(const char *text) {
  return !*text || is_one_of(text, "NA|N/A|#N/A|NaN|NaT|null|None") || same_text(text, "MM") || same_text(text, "M");
}

static const struct reference *title_of(const struct table *table, const struct column_names *column) {
  return &table->config->observations.titles[column->title];
}

/* Where "(hPa)" or "[hPa]" begins, if a title ends with it; else at its end. */
static size_t units_start(const char *title) {
  size_t length = strlen(title), start = strcspn(title, "([");
  return start > 0 && start < length && title[length - 1] == (title[start] == '(' ? ')' : ']') ? start : length;
}

/* Of a title such as "pressure_hPa", or NULL. Few units count here, since most such endings mean something else. */
static const char *units_at_end(const char *title) {
  static const char *const endings[] = {"K",  "C",  "F",   "degC", "degF", "Pa",   "hPa",   "mb",  "mbar", "dbar",  "m",
                                        "km", "ft", "m/s", "knot", "%",    "g/kg", "kg/kg", "psu", "deg",  "degree"};
  const char *mark = strrchr(title, '_');
  for (int e = 0; mark && e < LENGTH(endings); e++)
    if (is_one_of(mark + 1, endings[e])) return endings[e];
  return NULL;
}

static const char *units_in(struct context *ctx, const char *title) {
  size_t start = units_start(title), length = strlen(title);
  const char *units = start < length ? trim(format(ctx, "%.*s", (int)(length - start - 2), title + start + 1)) : "";
  return *units ? units : units_at_end(title);
}

/* "# Level_Units" becomes "levelunits". */
static struct names bare_names(struct context *ctx, struct names row) {
  struct names bare = {0};
  for (int64_t c = 0; c < row.count; c++) {
    char *name = format(ctx, "%.*s", (int)units_start(row.items[c]), row.items[c]), *end = name;
    for (const char *from = name; *from; from++)
      if (!strchr("# _-.", *from)) *end++ = (char)tolower((unsigned char)*from);
    *end = '\0';
    add_name(ctx, &bare, name);
  }
  return bare;
}

struct matches {
  int count;
  int64_t columns[2];
  bool by_setting;
};

/* The ways in which a title can stand for a column, the surest first. */
enum tier { AS_SET, LIKE_SET, USUAL, OTHER, BEFORE_UNITS, TIERS };

static bool is_name_before_units(struct context *ctx, const char *title, const struct column_names *column) {
  if (!units_at_end(title)) return false;
  const char *name = format(ctx, "%.*s", (int)(strrchr(title, '_') - title), title);
  const char *bare = bare_names(ctx, (struct names){1, &name}).items[0];
  return is_one_of(bare, column->usual) || is_one_of(bare, column->others);
}

static struct matches match(struct context *ctx, const struct table *table, struct names row, struct names bare,
                            const struct column_names *column) {
  const char *mapped = first_text(title_of(table, column));
  const char *bare_mapped = mapped ? bare_names(ctx, (struct names){1, &mapped}).items[0] : NULL;
  struct matches found = {0};
  for (enum tier tier = mapped ? AS_SET : USUAL; tier < TIERS && !found.count; tier++)
    for (int64_t c = 0; c < bare.count && found.count < 2; c++) {
      bool matched = tier == AS_SET         ? same_text(row.items[c], mapped)
                     : tier == LIKE_SET     ? same_text(bare.items[c], bare_mapped)
                     : tier == BEFORE_UNITS ? is_name_before_units(ctx, row.items[c], column)
                                            : is_one_of(bare.items[c], tier == USUAL ? column->usual : column->others);
      if (!matched) continue;
      found.columns[found.count++] = c;
      found.by_setting = tier < USUAL;
    }
  return found;
}

int header_likeness(struct context *ctx, const struct table *table, struct names row) {
  struct names bare = bare_names(ctx, row);
  return (match(ctx, table, row, bare, &names[OBS_VALUE]).count > 0) +
         (match(ctx, table, row, bare, &names[OBS_ERROR]).count || table->has_errors) +
         (match(ctx, table, row, bare, &names[OBS_X]).count ||
          match(ctx, table, row, bare, &geographic_names[OBS_X]).count);
}

/* A file with both kinds of position gives the kind that the grid has. */
static bool is_geographic(struct context *ctx, const struct table *table, struct names row, struct names bare) {
  struct matches longitude = match(ctx, table, row, bare, &geographic_names[OBS_X]),
                 x = match(ctx, table, row, bare, &names[OBS_X]);
  if (!longitude.count != !x.count) return longitude.count > 0;
  return longitude.by_setting != x.by_setting ? longitude.by_setting : table->sphere;
}

static bool find_column(struct context *ctx, const struct table *table, struct names bare,
                        const struct column_names *column, bool required, struct header *header, int64_t *index) {
  struct names row = header->titles;
  struct matches found = match(ctx, table, row, bare, column);
  const char *key = title_of(table, column)->key, *mapped = first_text(title_of(table, column));
  if (found.count > 1)
    return fail(ctx, "both '%s' and '%s' could be the %s column; rename one, or name the other in %s",
                row.items[found.columns[0]], row.items[found.columns[1]], column->usual, key);
  if (!found.count && mapped) return fail(ctx, "%s is '%s', but the header has %s", key, mapped, list_names(ctx, row));
  if (!found.count && required)
    return fail(ctx, "there is no %s column among %s; name it in %s", column->usual, list_names(ctx, row), key);
  *index = found.count ? found.columns[0] : -1;
  return true;
}

/* The member that "hofx12" names, or -1. */
static long predicted_member(const char *name) {
  if (strncmp(name, "hofx", 4) != 0 || !isdigit((unsigned char)name[4])) return -1;
  char *end;
  long member = strtol(name + 4, &end, 10);
  return *end ? -1 : member;
}

static bool find_predictions(struct context *ctx, struct names bare, struct header *header) {
  for (int64_t c = 0; c < bare.count; c++) header->prediction_count += predicted_member(bare.items[c]) >= 0;
  header->predictions = allocate(ctx, header->prediction_count, sizeof *header->predictions);
  memset(header->predictions, -1, header->prediction_count * sizeof *header->predictions);
  for (int64_t c = 0; c < bare.count; c++) {
    long member = predicted_member(bare.items[c]);
    if (member < 0) continue;
    if (member < 1 || member > header->prediction_count || header->predictions[member - 1] >= 0)
      return fail(ctx, "the column '%s' is out of place: the %lld predictions must be hofx_1 to hofx_%lld, each once",
                  header->titles.items[c], (long long)header->prediction_count, (long long)header->prediction_count);
    header->predictions[member - 1] = c;
  }
  return true;
}

/* Nothing depends on the times then, so a header that leaves them in doubt is no error. */
static bool is_optional(const struct table *table, int column) {
  return (column == OBS_TIME || column == DATE) && !table->checks_times && !first_text(title_of(table, &names[column]));
}

/* Neighbouring columns from the year to the day, and perhaps on to the second. Only their order tells MM from mm. */
static bool find_date_parts(struct names bare, struct header *header) {
  static const char *const parts[DATE_PARTS] = {"year|yyyy|yy|yr", "month|mm|mo|mon",  "day|dd|dy",
                                                "hour|hh|hr",      "minute|mm|mn|min", "second|ss|sec"};
  enum { UP_TO_THE_DAY = 3 };
  for (int64_t first = 0; first < bare.count; first++) {
    int count = 0;
    while (count < DATE_PARTS && first + count < bare.count && is_one_of(bare.items[first + count], parts[count]))
      count++;
    if (count < UP_TO_THE_DAY) continue;
    header->year_column = first;
    header->date_part_count = count;
    return true;
  }
  return false;
}

bool read_header(struct context *ctx, struct table *table, struct names row, struct source *source,
                 struct header *header) {
  *header = (struct header){0};
  while (row.count > 0 && !*row.items[row.count - 1]) row.count--;
  for (int64_t c = 0; c < row.count; c++) add_name(ctx, &header->titles, format(ctx, "%s", row.items[c]));
  struct names bare = bare_names(ctx, header->titles);
  source->geographic = is_geographic(ctx, table, row, bare);
  for (int c = 0; c < COLUMNS; c++) {
    const struct column_names *column = c <= OBS_Y && source->geographic ? &geographic_names[c] : &names[c];
    bool required =
        c == OBS_X || c == OBS_VALUE || (c == OBS_ERROR && !table->has_errors) || (c == OBS_Y && source->geographic);
    if (!find_column(ctx, table, bare, column, required, header, &header->columns[c])) {
      if (!is_optional(table, c)) return false;
      header->columns[c] = -1;
    }
    if (c < NUMBERS && header->columns[c] >= 0) header->units[c] = units_in(ctx, row.items[header->columns[c]]);
  }
  source->axes = header->columns[OBS_Y] < 0 ? 1 : 2;
  static const int yielding[] = {OBS_PRESSURE, OBS_HEIGHT, OBS_DEPTH, OBS_ELEVATION, DATE, OBS_TIME};
  for (int y = 0; y < LENGTH(yielding); y++) /* Observations/Columns may have given it another meaning */
    for (int other = 0, c = yielding[y]; other < COLUMNS; other++)
      if (other != c && header->columns[other] == header->columns[c]) header->columns[c] = -1;
  for (int v = 0; v < VERTICALS; v++) source->has_vertical[v] = header->columns[OBS_LEVEL + v] >= 0;
  source->has_elevation = header->columns[OBS_ELEVATION] >= 0;
  source->has_named_columns = true;
  source->has_times = header->columns[OBS_TIME] >= 0 || header->columns[DATE] >= 0 || find_date_parts(bare, header);
  source->has_variables = header->columns[VARIABLE] >= 0;
  return find_predictions(ctx, bare, header) && expect_predictions(ctx, table, header->prediction_count);
}

/* ---- A row of units ---- */

/* Without any brackets around them. NULL for a cell that states none. */
static const char *units_in_cell(struct context *ctx, struct names row, int64_t column) {
  if (column < 0 || column >= row.count) return NULL;
  char *units = format(ctx, "%s", row.items[column] + strspn(row.items[column], "# "));
  size_t length = strlen(units);
  if (length > 1 && strchr("([", units[0]) && strchr(")]", units[length - 1])) {
    units[length - 1] = '\0';
    units = trim(units + 1);
  }
  return *units && !is_absent(units) ? stated_units(units) : NULL;
}

bool is_row_of_units(struct context *ctx, const struct header *header, struct names row) {
  bool has_units = false;
  bool is_comment = row.items[0][0] == '#' && row.count != header->titles.count;
  for (int q = 0; q < OBS_TIME && !is_comment; q++) {
    const char *cell = units_in_cell(ctx, row, header->columns[q]);
    double number;
    if (!cell || (q >= OBS_VALUE && same_text(cell, "1"))) continue;
    if (parse_number(cell, strchr(cell, ',') ? ',' : '.', &number) && !(q >= OBS_VALUE && is_salinity_unit(cell)))
      return false;
    has_units |= !isdigit((unsigned char)*cell) && are_known_units(ctx, cell);
  }
  return has_units;
}

bool take_row_of_units(struct context *ctx, struct names row, struct header *header) {
  if (row.count < header->titles.count)
    return fail(ctx, "this row of units has %lld fields, but the header has %lld", (long long)row.count,
                (long long)header->titles.count);
  for (int q = 0; q < NUMBERS; q++) {
    const char *units = units_in_cell(ctx, row, header->columns[q]);
    if (!units) continue;
    if (q == OBS_TIME && strcasestr(units, "yy")) continue; /* only the form of a date, such as yyyy-mm-dd */
    struct conversion conversion;
    if (!find_conversion(ctx, header->units[q], units, &conversion) || conversion.scale != 1 || conversion.offset != 0)
      return fail(ctx, "the column '%s' is in '%s' by this row of units, but in '%s' by its title",
                  header->titles.items[header->columns[q]], units, header->units[q]);
    header->units[q] = units;
  }
  return true;
}
