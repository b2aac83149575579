/* Looks in the files for the signs by which the presets know their models. */
#include "state/files/recognize.h"

#include <fnmatch.h>

#include "state/model/preset.h"

/* Reading attributes is slow, and a model puts its mark on all its fields or none. So only so many fields of a file are
 * asked for an attribute other than the standard name. */
enum { MOST_ASKED = 16 };

static bool has_attribute(struct context *ctx, const struct array *array, const char *name, const char *pattern) {
  const char *text = text_attribute(ctx, array, name);
  return text && fnmatch(pattern, text, 0) == 0;
}

static bool shows(struct context *ctx, const struct dataset *dataset, const char *name, const char *pattern) {
  if (!pattern) return find_any_array(dataset, name) || has_dimension(dataset, name);

  bool asks_all = same_text(name, "standard_name");
  for (int64_t a = 0; a < dataset->array_count; a++) {
    bool is_asked = asks_all || a < MOST_ASKED || dataset->arrays[a]->rank < 2;
    if (is_asked && has_attribute(ctx, dataset->arrays[a], name, pattern)) return true;
  }
  return has_attribute(ctx, &dataset->globals, name, pattern);
}

static bool any_shows(struct context *ctx, const void *files, const char *name, const char *pattern) {
  const struct file_list *list = files;
  for (int64_t f = 0; f < list->count; f++)
    if (shows(ctx, list->items[f].dataset, name, pattern)) return true;
  return false;
}

static bool set_recognized_model(struct context *ctx, const struct ensemble *ensemble, kairos_parameters *settings) {
  struct file_list files = unlike_files(ctx, &ensemble->files, &ensemble->grid_files);
  const char *model = recognize_model(ctx, any_shows, &files);
  if (!library_ok(ctx, kairos_parameters_set(settings, "Ensemble/Model", model))) return false;
  if (!is_one_of(model, "Atmosphere|Ocean")) return true;

  /* Standard names do not say what the levels are, so the files choose the vertical coordinate, and not the preset. */
  kairos_parameters **defaults = new_settings(ctx);
  return library_ok(ctx, kairos_parameters_parse("Localization: {Vertical Coordinate: Auto}", defaults)) &&
         library_ok(ctx, kairos_parameters_complete(settings, *defaults));
}

bool adopt_model(struct context *ctx, const kairos_parameters *given, const struct ensemble *ensemble,
                 const struct config **config) {
  kairos_parameters *settings;
  if (!copy_settings(ctx, given, &settings)) return false;
  bool names_model = setting_text(ctx, given, "Ensemble/Model") != NULL;
  if (!names_model && !set_recognized_model(ctx, ensemble, settings)) return false;

  const kairos_parameters *preset;
  return apply_preset(ctx, settings, &preset) && read_config(ctx, settings, preset, names_model, config);
}
