#include "state/files/recognize.h"

#include <fnmatch.h>

#include "state/model/preset.h"

enum { MOST_ASKED = 16 }; /* fields of one file, for attributes other than the standard name */

static bool has_attribute(struct context *ctx, const struct array *array, const char *name, const char *pattern) {
  const char *text = text_attribute(ctx, array, name);
  return text && fnmatch(pattern, text, 0) == 0;
}

static bool shows(struct context *ctx, const struct dataset *dataset, const char *name, const char *pattern) {
  if (!pattern) return find_any_array(dataset, name) || has_dimension(dataset, name);
  bool asks_all = same_text(name, "standard_name");
  for (int64_t a = 0; a < dataset->array_count; a++)
    if ((asks_all || a < MOST_ASKED || dataset->arrays[a]->rank < 2) &&
        has_attribute(ctx, dataset->arrays[a], name, pattern))
      return true;
  return has_attribute(ctx, &dataset->globals, name, pattern);
}

static bool any_shows(struct context *ctx, const void *files, const char *name, const char *pattern) {
  const struct file_list *list = files;
  for (int64_t f = 0; f < list->count; f++)
    if (shows(ctx, list->items[f].dataset, name, pattern)) return true;
  return false;
}

static const char *model_of(struct context *ctx, const struct ensemble *ensemble) {
  struct file_list distinct = {
      0, allocate(ctx, ensemble->files.count + ensemble->grid_files.count, sizeof *distinct.items)};
  for (int64_t f = 0; f < ensemble->files.count + ensemble->grid_files.count; f++) {
    const struct ensemble_file *file =
        f < ensemble->files.count ? &ensemble->files.items[f] : &ensemble->grid_files.items[f - ensemble->files.count];
    int64_t earlier = 0;
    while (file->dataset && earlier < distinct.count && !are_alike(distinct.items[earlier].dataset, file->dataset))
      earlier++;
    if (file->dataset && earlier == distinct.count) distinct.items[distinct.count++] = *file;
  }
  return recognize_model(ctx, any_shows, &distinct);
}

/* Standard names do not say what the levels are, so the files choose the vertical coordinate, and not the preset. */
static bool set_model(struct context *ctx, kairos_parameters *settings, const char *model) {
  if (!library_ok(ctx, kairos_parameters_set(settings, "Ensemble/Model", model))) return false;
  if (!is_one_of(model, "Atmosphere|Ocean")) return true;
  kairos_parameters **defaults = new_settings(ctx);
  return library_ok(ctx, kairos_parameters_parse("Localization: {Vertical Coordinate: Auto}", defaults)) &&
         library_ok(ctx, kairos_parameters_complete(settings, *defaults));
}

bool adopt_model(struct context *ctx, const kairos_parameters *given, const struct ensemble *ensemble,
                 const struct config **config) {
  kairos_parameters *settings;
  if (!copy_settings(ctx, given, &settings)) return false;
  bool names_model = setting_text(ctx, given, "Ensemble/Model") != NULL;
  if (!names_model && !set_model(ctx, settings, model_of(ctx, ensemble))) return false;

  const kairos_parameters *preset;
  return apply_preset(ctx, settings, &preset) && read_config(ctx, settings, preset, names_model, config);
}
