/* Tells a station's report from a sonde's or an aircraft's, by its height above the station's elevation. */
#include "observations/ground.h"

#include <math.h>

#include "support/units.h"

/* In metres: a standard wind mast, and the rounding of an elevation. */
#define TALLEST_MAST 10.5

static double metres_in(struct context *ctx, const char *units) {
  struct conversion conversion;
  return find_conversion(ctx, stated_units(units), "m", &conversion) ? conversion.scale : NAN;
}

struct metres find_metres(struct context *ctx, const char *const units[NUMBERS]) {
  struct metres metres;
  metres.height = metres_in(ctx, units[OBS_HEIGHT]);
  metres.elevation = metres_in(ctx, units[OBS_ELEVATION]);
  return metres;
}

bool is_at_ground(const struct source *source, const double numbers[NUMBERS], struct metres metres) {
  if (!source->has_elevation || isnan(metres.elevation)) return false;

  bool has_any_vertical = false;
  for (int v = 0; v < VERTICALS; v++) has_any_vertical |= source->has_vertical[v];
  if (!has_any_vertical) return true;
  if (!isnan(numbers[OBS_LEVEL]) || !isnan(numbers[OBS_DEPTH])) return false;

  /* A height below the station's elevation must be counted from the ground. */
  double height = numbers[OBS_HEIGHT] * metres.height;
  double mast = height - numbers[OBS_ELEVATION] * metres.elevation;
  if (mast < 0 && height > 0) mast = height;

  /* Some files give an aircraft's altitude as its elevation too, but then also its pressure. */
  return mast <= TALLEST_MAST && (mast > 0 || (mast == 0 && isnan(numbers[OBS_PRESSURE])));
}
