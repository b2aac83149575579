/* Converts units by UDUNITS-2, after putting right the spellings that it would refuse or misread. */
#include "support/units.h"

#include <math.h>
#include <string.h>
#include <udunits2.h>

#include "support/locks.h"
#include "support/text.h"

static void free_units(void *shared) {
  take_lock(UDUNITS_LOCK);
  ut_free_system(((struct shared *)shared)->units);
  drop_lock(UDUNITS_LOCK);
}

/* Reads the database when it is first needed. Returns NULL if it cannot. */
static ut_system *unit_system(struct context *ctx) {
  struct shared *shared = ctx->shared;
  take_lock(UDUNITS_LOCK);
  if (!shared->has_sought_units) {
    close_later(ctx, free_units, shared);
    shared->has_sought_units = true;
    ut_set_error_message_handler(ut_ignore);
    shared->units = ut_read_xml(ctx->units_file);
  }
  ut_system *system = shared->units;
  drop_lock(UDUNITS_LOCK);
  return system;
}

/* ---- Spellings ---- */

/* The field's spellings that UDUNITS lacks or reads otherwise: to it, mb is a millibarn, C a coulomb, kt a kilotonne
 * and ms-1 a frequency. They are written here in lower case, and without the characters of IGNORED_IN_SPELLINGS. */
static const struct spelling {
  const char *standard, *others;
} spellings[] = {
    {"K", "k|degk|degreek|degreesk|degkelvin|degreekelvin|degreeskelvin|°k|ºk"},
    {"degC", "c|degc|degreec|degreesc|degcelsius|degreecelsius|degreescelsius|centigrade|degreescentigrade|°c|ºc"},
    {"degF", "f|degf|degreef|degreesf|degreefahrenheit|degreesfahrenheit|°f|ºf"},
    {"degree", "deg|dege|degn|°e|°n|degreeseast|degreesnorth|decimaldegrees|degt|degtrue|degreestrue"},
    {"Pa", "pa"},
    {"hPa", "mb|hpa"},
    {"dbar", "db"},
    {"m", "gpm|mmsl|masl|mamsl"},
    {"m/s", "m/s|ms-1|mps"},
    {"knot", "kt|kts"},
    {"km/h", "kph|kmh"},
    {"mile/h", "mph"},
    {"kg/kg", "kgkg-1|msu"},
    {"g/kg", "gkg-1"},
    {"1e-3", "psu|pss|pss-78|pss78"},
    {"%", "pct"},
    {"1", "unitless|dimensionless|nondimensional|nondim|fraction|(0-1)|0-1"}};

#define IGNORED_IN_SPELLINGS " _.^*{}"

const char *standard_spelling(const char *units) {
  char bare[32];
  size_t length = 0;
  if (!units || strlen(units) >= sizeof bare) return units;
  for (const char *c = units; *c; c++)
    if (!strchr(IGNORED_IN_SPELLINGS, *c)) bare[length++] = *c;
  bare[length] = '\0';

  for (int s = 0; s < LENGTH(spellings); s++)
    if (is_one_of(bare, spellings[s].others)) return spellings[s].standard;
  return units;
}

/* Returns NULL if UDUNITS does not know them. It knows no braces around an exponent, as in MPAS's "kg m^{-3}". The
 * caller holds its lock. */
static ut_unit *parse_units(struct context *ctx, const char *units) {
  char *plain = format(ctx, "%s", standard_spelling(units));
  char *end = plain;
  for (const char *c = plain; *c; c++)
    if (*c != '{' && *c != '}') *end++ = *c;
  *end = '\0';

  ut_unit *unit = ut_parse(unit_system(ctx), plain, UT_UTF8);
  release(plain);
  return unit;
}

bool are_known_units(struct context *ctx, const char *units) {
  take_lock(UDUNITS_LOCK);
  ut_unit *unit = unit_system(ctx) ? parse_units(ctx, units) : NULL;
  bool known = unit != NULL;
  ut_free(unit);
  drop_lock(UDUNITS_LOCK);
  return known;
}

/* ---- Conversions ---- */

static bool names_radians(const char *units) { return strstr(units, "rad") || strstr(units, "sr"); }

/* To UDUNITS an angle is a plain number and a blank multiplies, so it takes "degrees Kelvin per day" for π/180 K/day.
 */
static bool differ_by_an_angle(const ut_unit *source, const ut_unit *target) {
  char base_units[256] = "";
  ut_unit *quotient = ut_divide(source, target);
  if (quotient) ut_format(quotient, base_units, sizeof base_units - 1, UT_ASCII | UT_DEFINITION);
  ut_free(quotient);
  return strstr(base_units, "rad") != NULL;
}

static bool is_linear(cv_converter *converter, struct conversion *conversion) {
  const double far = 1048576; /* At this distance an offset costs the scale no digits. */
  conversion->offset = cv_convert_double(converter, 0);
  conversion->scale = (cv_convert_double(converter, far) - conversion->offset) / far;

  const double rounding = 1e-9; /* A logarithmic unit misses by far more. */
  double one = conversion->scale + conversion->offset;
  return isfinite(one) && fabs(cv_convert_double(converter, 1) - one) <= rounding * fabs(one);
}

bool find_conversion(struct context *ctx, const char *from, const char *to, struct conversion *conversion) {
  *conversion = (struct conversion){1, 0};
  if (!from || !to || same_text(standard_spelling(from), standard_spelling(to))) return true;
  bool is_practical_salinity = is_one_of(from, "psu|pss-78") || is_one_of(to, "psu|pss-78");
  if (is_practical_salinity && is_salinity_unit(from) && is_salinity_unit(to)) return true;
  if (!unit_system(ctx))
    return fail(ctx, "UDUNITS cannot read its database; set UDUNITS2_XML_PATH to its udunits2.xml");

  take_lock(UDUNITS_LOCK);
  ut_unit *source = parse_units(ctx, from);
  ut_unit *target = parse_units(ctx, to);
  cv_converter *converter = source && target ? ut_get_converter(source, target) : NULL;
  bool found = converter && is_linear(converter, conversion);
  bool has_stray_angle = found && differ_by_an_angle(source, target) && !names_radians(from) && !names_radians(to);
  const char *unknown = !source ? from : !target ? to : NULL;
  cv_free(converter);
  ut_free(source);
  ut_free(target);
  drop_lock(UDUNITS_LOCK);

  if (unknown) return fail(ctx, "cannot convert '%s' to '%s': UDUNITS does not know '%s'", from, to, unknown);
  if (has_stray_angle)
    return fail(ctx, "cannot convert '%s' to '%s': one has a degree of angle; write a temperature as K or degC", from,
                to);
  return found || fail(ctx, "cannot convert '%s' to '%s'", from, to);
}

/* ---- Kinds of units ---- */

bool is_salinity_unit(const char *units) {
  return is_one_of(standard_spelling(units), "1|1e-3|1.e-3|0.001|ppt|ppth|permil|‰|g/kg");
}

const char *stated_units(const char *units) { return is_one_of(units, "none|unknown|-") ? NULL : units; }

bool is_pressure(struct context *ctx, const char *units) {
  struct conversion conversion;
  return units && (is_one_of(units, "Pa|hPa|mb|mbar") || find_conversion(ctx, units, "Pa", &conversion));
}

bool is_length(struct context *ctx, const char *units) {
  struct conversion conversion;
  return units && (is_one_of(units, "m|meters|metres") || find_conversion(ctx, units, "m", &conversion));
}

static bool begins_with(const char *text, const char *start) {
  return text && strncmp(text, start, strlen(start)) == 0;
}

enum fraction fraction_of(const char *units, const char *standard_name) {
  units = standard_spelling(units);
  if (units && (is_one_of(units, "ppv|ppmv|ppbv|pptv") || strstr(units, "mol/mol") || strstr(units, "mol mol") ||
                strstr(units, "mole mole") || strstr(units, "mole/mole")))
    return OF_MOLES;
  if (units && (strstr(units, "g/kg") || strstr(units, "g kg") || strstr(units, "g/g") || strstr(units, "g g")))
    return OF_MASS;

  if (begins_with(standard_name, "mole_fraction_")) return OF_MOLES;
  return begins_with(standard_name, "mass_fraction_") ? OF_MASS : NO_FRACTION;
}
