/* A grid file has something that the members lack and need: their positions, their mask, or an array that the preset or
 * the members' own attributes name. Having positions is not enough, since every file of observations has those. */
#include "inspect/grid_files.h"

#include <string.h>

#include "state/files/conventions.h"

#define BETWEEN_NAMES " \t\n|,:()+-*/^<>=!&?"

struct grid_needs {
  const struct ensemble *ensemble;
  struct file_list members;    /* One data set of each kind. */
  struct name_index positions; /* The names that the settings give for the positions. */
  struct name_index names;     /* Those of masks, those in formulas, and those in the members' attributes. */
  struct name_index lengths;   /* The lengths of the members' dimensions, as text. */
  bool has_longitude;
};

/* ---- What is needed ---- */

static void enter_words(struct context *ctx, struct name_index *index, const char *text) {
  struct names words = split(ctx, text, BETWEEN_NAMES);
  for (int64_t w = 0; w < words.count; w++) enter_name(ctx, index, words.items[w]);
}

static void enter_setting(struct context *ctx, struct name_index *index, const struct reference *setting) {
  for (int64_t t = 0; t < setting->texts.count; t++) enter_words(ctx, index, setting->texts.items[t]);
}

static void add_needs_of_settings(struct context *ctx, const struct config *config, struct grid_needs *needs) {
  enter_setting(ctx, &needs->positions, &config->ensemble.coordinates);
  enter_setting(ctx, &needs->positions, &config->ensemble.connectivity);
  enter_setting(ctx, &needs->names, &config->ensemble.mask);

  for (int64_t v = 0; v < config->variable_names.names.count; v++) {
    enter_setting(ctx, &needs->names, &config->variables[v].coordinates);
    enter_setting(ctx, &needs->names, &config->variables[v].mask);
    enter_setting(ctx, &needs->names, &config->variables[v].follows);
  }

  /* What can be observed is sought among the members, so a file that only has that is more likely of observations. */
  for (int64_t d = 0; d < config->derived_names.names.count; d++)
    if (!config->derived[d].observed_as.count) enter_setting(ctx, &needs->names, &config->derived[d].formulas);
}

static void add_needs_of_member(struct context *ctx, const struct dataset *dataset, struct grid_needs *needs) {
  static const char *const attributes[] = {"coordinates", "formula_terms", "mesh", "grid_mapping"};
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    for (int i = 0; i < LENGTH(attributes); i++)
      enter_words(ctx, &needs->names, text_attribute(ctx, array, attributes[i]));
    for (int d = 0; d < array->rank; d++) enter_name(ctx, &needs->lengths, format(ctx, "%zu", array->lengths[d]));
    needs->has_longitude |= meaning_of(ctx, needs->ensemble, array) == LONGITUDE;
  }
}

const struct grid_needs *find_grid_needs(struct context *ctx, const struct ensemble *ensemble) {
  struct grid_needs *needs = allocate(ctx, 1, sizeof *needs);
  needs->ensemble = ensemble;
  needs->members = unlike_files(ctx, &ensemble->files, NULL);
  add_needs_of_settings(ctx, ensemble->config, needs);
  for (int64_t f = 0; f < needs->members.count; f++) add_needs_of_member(ctx, needs->members.items[f].dataset, needs);
  return needs;
}

/* ---- What a file offers ---- */

/* Whether each of an array's dimensions is as long as one of the members', or is staggered from one. */
static bool fits(struct context *ctx, const struct grid_needs *needs, const struct array *array) {
  for (int d = 0; d < array->rank; d++) {
    bool is_known = array->lengths[d] == 1;
    for (size_t length = array->lengths[d] - 1; length <= array->lengths[d] + 1; length++)
      is_known |= look_up_index(&needs->lengths, format(ctx, "%zu", length)) >= 0;
    if (!is_known) return false;
  }
  return true;
}

static bool is_named(struct context *ctx, const struct name_index *names, const struct array *array) {
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  return look_up_index(names, array->name) >= 0 || (standard_name && look_up_index(names, standard_name) >= 0);
}

static bool is_mask(struct context *ctx, const struct array *array) {
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  return strcasestr(array->name, "mask") || is_one_of(array->name, "wet|kmt") ||
         (standard_name && strstr(standard_name, "binary_mask"));
}

static const char *role_in_grid(struct context *ctx, const struct grid_needs *needs, const struct array *array) {
  /* The positions that a preset names count even where they do not fit, so that the analysis can say what is wrong. But
   * any file may have a `lon`. */
  bool has_common_name = is_one_of(array->name, "lon|lat|longitude|latitude");
  bool is_fit = fits(ctx, needs, array);
  if (look_up_index(&needs->positions, array->name) >= 0 && (is_fit || !has_common_name))
    return "which the model's settings name for its grid";
  if (!is_fit) return NULL;

  enum meaning meaning = meaning_of(ctx, needs->ensemble, array);
  if (meaning == LONGITUDE && (array->rank > 1 || !needs->has_longitude)) return "a longitude that fits the members";
  if (meaning == PLANE_X && !needs->has_longitude) return "a position that fits the members";
  if (is_mask(ctx, array) && array->rank > 0) return "a mask that fits the members";
  return is_named(ctx, &needs->names, array) ? "which the members or the model's settings refer to" : NULL;
}

const char *sign_of_grid(struct context *ctx, const struct grid_needs *needs, const struct dataset *dataset) {
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (first_present(ctx, &needs->members, array->name)) continue;
    const char *role = role_in_grid(ctx, needs, array);
    if (role) return format(ctx, "it has %s, %s", array->name, role);
  }
  return NULL;
}
