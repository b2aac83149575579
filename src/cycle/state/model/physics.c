/* Recognises physical quantities by their names and units. */
#include "state/model/physics.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define UNITS_SIGN "units="

struct entry {
  struct physics physics; /* in the preset's units */
  const char *units;
  struct names signs;
};

struct physics_catalog {
  int64_t count;
  struct entry *entries;
  /* A formula under `Derived` that is just a variable's name says what that variable means. */
  struct names formulas, meanings;
};

struct physics unknown_physics(void) {
  return (struct physics){
      .lower_bound = -INFINITY, .upper_bound = INFINITY, .largest_event = NAN, .from_preset = {1, 0}};
}

static struct entry entry_of(const struct quantity_config *quantity) {
  struct physics physics = unknown_physics();
  physics.name = quantity->name;
  physics.lower_bound = quantity->lower_bound;
  physics.upper_bound = quantity->upper_bound;
  physics.largest_event = quantity->largest_event;
  physics.sensor_error = quantity->sensor_error;
  physics.minimum_error = quantity->minimum_error;
  physics.has_mean_bias = quantity->has_mean_bias;
  physics.freezing_point = quantity->freezing_point;
  return (struct entry){physics, quantity->units, quantity->recognized_by};
}

const struct physics_catalog *read_physics_catalog(struct context *ctx, const struct config *config) {
  struct physics_catalog *catalog = allocate(ctx, 1, sizeof *catalog);
  struct names quantities = config->quantity_names.names;
  catalog->count = quantities.count;
  catalog->entries = allocate(ctx, quantities.count, sizeof *catalog->entries);
  for (int64_t q = 0; q < quantities.count; q++) catalog->entries[q] = entry_of(&config->quantities[q]);

  struct names derived = config->derived_names.names;
  for (int64_t d = 0; d < derived.count; d++) {
    struct names formulas = config->derived[d].formulas.texts;
    for (int64_t f = 0; f < formulas.count; f++) {
      add_name(ctx, &catalog->formulas, formulas.items[f]);
      add_name(ctx, &catalog->meanings, derived.items[d]);
    }
  }
  return catalog;
}

/* ---- Recognising ---- */

static const struct entry *match_signs(const struct physics_catalog *catalog, const char *text, bool is_units) {
  /* A standard name with a modifier, such as "air_temperature standard_error", means something else. */
  if (!text || (!is_units && strchr(text, ' '))) return NULL;
  for (const struct entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++)
    for (int64_t s = 0; s < entry->signs.count; s++) {
      const char *sign = entry->signs.items[s];
      if (is_units != (strncmp(sign, UNITS_SIGN, strlen(UNITS_SIGN)) == 0)) continue;
      if (fnmatch(is_units ? sign + strlen(UNITS_SIGN) : sign, text, FNM_CASEFOLD) == 0) return entry;
    }
  return NULL;
}

static const struct entry *match_name(const struct physics_catalog *catalog, const char *name) {
  const struct entry *entry = match_signs(catalog, name, false);
  for (int64_t f = 0; f < catalog->formulas.count && !entry; f++)
    if (same_text(catalog->formulas.items[f], name)) entry = match_signs(catalog, catalog->meanings.items[f], false);
  return entry;
}

/* Where a name only says that something is an amount, its units may say of what. */
static const struct entry *refined(const struct entry *by_name, const struct entry *by_units) {
  bool says_more =
      by_name && !by_name->units && by_units && by_units->physics.lower_bound == by_name->physics.lower_bound;
  return says_more ? by_units : by_name;
}

/* In units of another kind, all that still holds is that the quantity cannot be negative. */
static struct physics in_units(struct context *ctx, const struct entry *entry, const char *units) {
  struct physics physics = entry->physics;
  struct conversion *conversion = &physics.from_preset;
  bool same_scale = is_one_of(entry->units, "psu") && is_salinity_unit(units);
  if (!same_scale && !find_conversion(ctx, entry->units, units, conversion)) {
    physics = unknown_physics();
    physics.name = entry->physics.name;
    if (entry->physics.lower_bound == 0) physics.lower_bound = 0;
    return physics;
  }

  physics.lower_bound = physics.lower_bound * conversion->scale + conversion->offset;
  physics.upper_bound = physics.upper_bound * conversion->scale + conversion->offset;
  physics.largest_event *= conversion->scale;
  physics.sensor_error *= conversion->scale;
  physics.minimum_error *= conversion->scale;
  return physics;
}

struct physics find_physics(struct context *ctx, const struct physics_catalog *catalog, struct names names,
                            const char *units) {
  const struct entry *entry = NULL;
  for (int64_t n = 0; n < names.count && !entry; n++)
    entry = refined(match_name(catalog, names.items[n]), match_signs(catalog, units, true));
  if (!entry) entry = match_signs(catalog, units, true);
  if (!entry) entry = match_signs(catalog, standard_spelling(units), true);
  return entry ? in_units(ctx, entry, stated_units(units)) : unknown_physics();
}
