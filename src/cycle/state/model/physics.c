/* Recognises physical quantities by their names and units. */
#include "state/model/physics.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "support/name_map.h"

/* A sign that begins so is a pattern for units. Any other is a pattern for a name. */
#define UNITS_SIGN "units="

struct entry {
  struct physics physics; /* In the preset's units. */
  const char *units;
  struct names signs;
};

struct physics_catalog {
  int64_t count;
  struct entry *entries;
  /* A formula under `Derived` that is just a variable's name says what that variable means. This gives the entry. */
  struct name_map formulas;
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

/* ---- Recognising ---- */

enum sign_kind { OF_NAME, OF_UNITS };

static bool matches(const char *sign, enum sign_kind kind, const char *text) {
  size_t prefix = strlen(UNITS_SIGN);
  bool is_of_units = strncmp(sign, UNITS_SIGN, prefix) == 0;
  if (is_of_units != (kind == OF_UNITS)) return false;
  return fnmatch(is_of_units ? sign + prefix : sign, text, FNM_CASEFOLD) == 0;
}

static struct entry *match_signs(const struct physics_catalog *catalog, enum sign_kind kind, const char *text) {
  /* A standard name with a modifier, such as "air_temperature standard_error", means something else. */
  if (!text || (kind == OF_NAME && strchr(text, ' '))) return NULL;

  for (int64_t e = 0; e < catalog->count; e++) {
    struct entry *entry = &catalog->entries[e];
    for (int64_t s = 0; s < entry->signs.count; s++)
      if (matches(entry->signs.items[s], kind, text)) return entry;
  }
  return NULL;
}

static const struct entry *match_name(const struct physics_catalog *catalog, const char *name) {
  if (!name) return NULL;
  const struct entry *entry = match_signs(catalog, OF_NAME, name);
  return entry ? entry : mapped_value(&catalog->formulas, name);
}

const struct physics_catalog *read_physics_catalog(struct context *ctx, const struct config *config) {
  struct physics_catalog *catalog = allocate(ctx, 1, sizeof *catalog);
  catalog->count = config->quantity_names.names.count;
  catalog->entries = allocate(ctx, catalog->count, sizeof *catalog->entries);
  for (int64_t q = 0; q < catalog->count; q++) catalog->entries[q] = entry_of(&config->quantities[q]);

  for (int64_t d = 0; d < config->derived_names.names.count; d++) {
    struct entry *entry = match_signs(catalog, OF_NAME, config->derived[d].name);
    struct names formulas = config->derived[d].formulas.texts;
    for (int64_t f = 0; entry && f < formulas.count; f++)
      if (!mapped_value(&catalog->formulas, formulas.items[f]))
        map_to_value(ctx, &catalog->formulas, formulas.items[f], entry);
  }
  return catalog;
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
  const struct entry *by_units = match_signs(catalog, OF_UNITS, units);
  const struct entry *entry = NULL;
  for (int64_t n = 0; n < names.count && !entry; n++) entry = refined(match_name(catalog, names.items[n]), by_units);
  if (!entry) entry = by_units;
  if (!entry) entry = match_signs(catalog, OF_UNITS, standard_spelling(units));
  return entry ? in_units(ctx, entry, stated_units(units)) : unknown_physics();
}
