#include "support/units.h"

#include <math.h>
#include <string.h>
#include <udunits2.h>

#include "support/ranks.h"

static void free_units(void *slot) { ut_free_system(*(ut_system **)slot); }

static ut_system *unit_system(struct context *ctx) {
  if (ctx->units) return ctx->units;
  close_later(ctx, free_units, (void *)&ctx->units);
  ut_set_error_message_handler(ut_ignore);
  return ctx->units = ut_read_xml(ctx->units_file);
}

/* The field's spellings that UDUNITS lacks or reads otherwise: to it, mb is a millibarn and C a coulomb. */
static const char *standard_spelling(const char *units) {
  if (is_one_of(units, "mb|hpa")) return "hPa";
  if (is_one_of(units, "C|deg C|degree C|degrees C|degrees Celsius")) return "degC";
  if (is_one_of(units, "deg|degE|degN|deg E|deg N|°E|°N|degrees east|degrees north|decimal degrees")) return "degree";
  if (is_one_of(units, "psu|pss-78")) return "1e-3";
  return units;
}

static bool is_linear(cv_converter *converter, struct conversion *conversion) {
  const double far = 1048576; /* so that an offset costs the scale no digits */
  conversion->offset = cv_convert_double(converter, 0);
  conversion->scale = (cv_convert_double(converter, far) - conversion->offset) / far;
  double one = conversion->scale + conversion->offset;
  return isfinite(one) && fabs(cv_convert_double(converter, 1) - one) <= 1e-9 * fabs(one);
}

bool find_conversion(struct context *ctx, const char *from, const char *to, struct conversion *conversion) {
  *conversion = (struct conversion){1, 0};
  if (!from || !to || same_text(standard_spelling(from), standard_spelling(to))) return true;
  if ((is_one_of(from, "psu|pss-78") || is_one_of(to, "psu|pss-78")) && is_salinity_unit(from) && is_salinity_unit(to))
    return true;
  if (!unit_system(ctx))
    return fail(ctx, "UDUNITS cannot read its database; set UDUNITS2_XML_PATH to its udunits2.xml");
  ut_unit *source = ut_parse(unit_system(ctx), standard_spelling(from), UT_UTF8);
  ut_unit *target = ut_parse(unit_system(ctx), standard_spelling(to), UT_UTF8);
  cv_converter *converter = source && target ? ut_get_converter(source, target) : NULL;
  bool found = converter && is_linear(converter, conversion);
  const char *unknown = !source ? from : !target ? to : NULL;
  cv_free(converter);
  ut_free(source);
  ut_free(target);
  if (unknown) return fail(ctx, "cannot convert '%s' to '%s': UDUNITS does not know '%s'", from, to, unknown);
  return found || fail(ctx, "cannot convert '%s' to '%s'", from, to);
}

bool is_salinity_unit(const char *units) {
  return is_one_of(units, "psu|pss|pss-78|pss78|1|1e-3|1.e-3|0.001|ppt|ppth|permil|‰|g/kg|g kg-1|g kg**-1");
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

enum fraction fraction_of(const char *units, const char *standard_name) {
  if (units && (is_one_of(units, "ppv|ppmv|ppbv|pptv") || strstr(units, "mol/mol") || strstr(units, "mol mol") ||
                strstr(units, "mole mole") || strstr(units, "mole/mole")))
    return OF_MOLES;
  if (units && (strstr(units, "g/kg") || strstr(units, "g kg") || strstr(units, "g/g") || strstr(units, "g g")))
    return OF_MASS;
  if (standard_name && strncmp(standard_name, "mole_fraction_", 14) == 0) return OF_MOLES;
  return standard_name && strncmp(standard_name, "mass_fraction_", 14) == 0 ? OF_MASS : NO_FRACTION;
}
