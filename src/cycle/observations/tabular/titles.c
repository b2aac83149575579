/* Reads the titles of columns as people write them. */
#include "observations/tabular/titles.h"

#include <ctype.h>
#include <string.h>

/* ---- Units ---- */

/* Where "(hPa)" or "[hPa]" begins, if a title ends with it; or else the title's length. */
static size_t start_of_units(const char *title) {
  size_t length = strlen(title);
  size_t start = strcspn(title, "([");
  if (start == 0 || start == length) return length;
  return title[length - 1] == (title[start] == '(' ? ')' : ']') ? start : length;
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

const char *units_in_title(struct context *ctx, const char *title) {
  const char *bracket = title + start_of_units(title);
  if (!*bracket) return units_at_end(title);

  const char *units = trim(format(ctx, "%.*s", (int)strlen(bracket + 1) - 1, bracket + 1));
  return *units ? units : NULL;
}

/* ---- Names ---- */

const char *bare_name(struct context *ctx, const char *title) {
  char *name = format(ctx, "%.*s", (int)start_of_units(title), title);
  char *end = name;
  for (const char *from = name; *from; from++)
    if (!strchr("# _-.", *from)) *end++ = (char)tolower((unsigned char)*from);
  *end = '\0';
  return name;
}

struct titles read_titles(struct context *ctx, struct names row) {
  struct titles titles = {.given = row};
  for (int64_t c = 0; c < row.count; c++) add_name(ctx, &titles.bare, bare_name(ctx, row.items[c]));
  return titles;
}

/* ---- Matching ---- */

/* The ways in which a title can stand for a column, the surest first. */
enum tier { AS_SET, LIKE_SET, USUAL, OTHER, BEFORE_UNITS, TIERS };

static bool has_name_before_units(struct context *ctx, const char *title, struct column_names names) {
  if (!units_at_end(title)) return false;
  const char *name = bare_name(ctx, format(ctx, "%.*s", (int)(strrchr(title, '_') - title), title));
  return is_one_of(name, names.usual) || is_one_of(name, names.others);
}

struct matches match_titles(struct context *ctx, const struct titles *titles, struct column_names names) {
  const char *bare_setting = names.setting ? bare_name(ctx, names.setting) : NULL;
  struct matches found = {0};
  for (enum tier tier = names.setting ? AS_SET : USUAL; tier < TIERS && !found.count; tier++) {
    for (int64_t c = 0; c < titles->given.count && found.count < LENGTH(found.columns); c++) {
      const char *title = titles->given.items[c];
      const char *bare = titles->bare.items[c];
      bool fits;
      switch (tier) {
        case AS_SET: fits = same_text(title, names.setting); break;
        case LIKE_SET: fits = same_text(bare, bare_setting); break;
        case USUAL: fits = is_one_of(bare, names.usual); break;
        case OTHER: fits = is_one_of(bare, names.others); break;
        default: fits = has_name_before_units(ctx, title, names);
      }
      if (fits) found.columns[found.count++] = c;
    }
    found.by_setting = found.count && tier < USUAL;
  }
  return found;
}
