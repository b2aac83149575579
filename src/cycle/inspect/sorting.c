/* Sorts the files that `kairos inspect` is given into members, grid files and observations. Each is placed for a
 * reason, which the proposal states, or else is left out with a warning. */
#include "inspect/sorting.h"

#include <string.h>

#include "dataset/joining.h"
#include "dataset/netcdf_file.h"
#include "inspect/grid_files.h"
#include "observations/files.h"
#include "state/files/coordinates.h"
#include "state/files/describe.h"
#include "state/files/members.h"
#include "state/files/recognize.h"
#include "support/paths.h"

static void append(struct context *ctx, struct file_list *files, struct ensemble_file file) {
  files->items = make_room(ctx, files->items, files->count, sizeof file);
  files->items[files->count++] = file;
}

/* As a model leaves beside its restart in each member's folder. */
static bool is_side_file(struct context *ctx, struct names paths, const char *path) {
  int64_t namesakes = 0, datasets = 0;
  for (int64_t p = 0; p < paths.count; p++) {
    namesakes += same_text(last_part(ctx, paths.items[p]), last_part(ctx, path));
    datasets +=
        !datasets && same_text(parent_of(ctx, paths.items[p]), parent_of(ctx, path)) && is_dataset(ctx, paths.items[p]);
  }
  return namesakes > 1 && datasets > 0;
}

static void leave_out(struct context *ctx, const char *path, const char *reason, struct proposal *proposal) {
  add_name(ctx, &proposal->notes, format(ctx, "%s: not understood, and left out: %s", path, reason));
  warn(ctx, "%s is not understood, and is left out: %s", path, reason);
}

static bool has_members(struct context *ctx, const struct ensemble *ensemble, const struct dataset *dataset) {
  const char *named = ensemble->source.member_dimension;
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (array->rank > 1 && (named ? find_dimension(array, named) : member_dimension(ctx, array)) >= 0) return true;
  }
  return false;
}

/* Observations go to the proposal, and all else to the ensemble's files. */
static bool open_all(struct context *ctx, struct names paths, struct ensemble *ensemble, struct proposal *proposal) {
  for (int64_t p = 0; p < paths.count; p++) {
    struct names inside = {0};
    const char *origin = paths.items[p];
    if (!is_folder(ctx, origin)) add_name(ctx, &inside, origin);
    if (is_folder(ctx, origin) ? !list_folder(ctx, origin, &inside) : !check_regular_file(ctx, origin)) return false;
    if (!join_parts(ctx, &inside, 0)) return false;
    for (int64_t f = 0; f < inside.count; f++) {
      struct ensemble_file file = {inside.items[f], origin};
      if (is_dataset(ctx, file.path) && !open_dataset(ctx, file.path, &file.dataset)) return false;
      const char *sign = NULL;
      const char *obstacle = NULL;
      if (file.dataset) {
        sign = sign_of_observations(ctx, ensemble->config, file.dataset);
        if (!has_members(ctx, ensemble, file.dataset)) obstacle = sign_of_unreadable_observations(ctx, file.dataset);
      } else if (file.path == origin && !is_side_file(ctx, paths, origin)) {
        sign = "it is not NetCDF, and has the header of that format";
      }

      if (sign) {
        add_name(ctx, &proposal->observation_files, file.path);
        add_name(ctx, &proposal->observation_reasons, sign);
      } else if (obstacle) {
        leave_out(ctx, file.path, obstacle, proposal);
      } else {
        append(ctx, &ensemble->files, file);
      }
    }
  }
  return true;
}

/* A member has others like it, or holds them all. NULL for any other file. */
static const char *sign_of_member(struct context *ctx, const struct ensemble *ensemble, const struct file_list *all,
                                  const struct ensemble_file *file) {
  if (file->origin != file->path) return "each folder is taken for a member";
  if (!file->dataset) return "files that are not NetCDF lie beside each member, and are only copied";
  if (has_members(ctx, ensemble, file->dataset)) return "a dimension counts the members";
  for (const struct ensemble_file *other = all->items; other < all->items + all->count; other++) {
    if (other == file || !other->dataset || other->tile != file->tile) continue;
    if (are_alike(other->dataset, file->dataset)) return "several files have the same variables";
    if (other->tile < 0 && differing_numbers(other->path, file->path) >= 0) return "their names differ only in numbers";
  }
  return NULL;
}

enum contents { SHARED_STATE = 1, OWN_POSITIONS = 2 };

/* Whether a file has a variable of the members', and whether it has longitudes that they lack. */
static int compare_contents(struct context *ctx, const struct ensemble *ensemble, const struct file_list *members,
                            const struct dataset *dataset) {
  int contents = 0;
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    bool shared = first_present(ctx, members, array->name) != NULL;
    if (shared && array->rank > 1 && could_be_state(ctx, ensemble, array)) contents |= SHARED_STATE;
    if (!shared && meaning_of(ctx, ensemble, array) == LONGITUDE) contents |= OWN_POSITIONS;
  }
  return contents;
}

static bool holds_any(struct context *ctx, const struct ensemble_file *file, struct names names) {
  for (int64_t n = 0; n < names.count; n++)
    if (first_present(ctx, &(struct file_list){1, (struct ensemble_file *)file}, names.items[n])) return true;
  return false;
}

/* Some models write their grid beside each member. The first member's then serves. */
static void find_grid_among_members(struct context *ctx, struct ensemble *ensemble) {
  struct names proposed = ensemble->config->proposal.variables;
  struct names coordinates = ensemble->config->ensemble.coordinates.texts;
  for (int64_t f = 0; f < ensemble->files.count && coordinates.count; f++) {
    const struct ensemble_file *file = &ensemble->files.items[f];
    bool known = false;
    for (int64_t g = 0; g < ensemble->grid_files.count && file->dataset; g++)
      known |= ensemble->grid_files.items[g].tile == file->tile &&
               are_alike(ensemble->grid_files.items[g].dataset, file->dataset);
    struct names surest = split(ctx, coordinates.items[0], "|");
    if (file->tile < 0) surest.count = 1;
    if (file->dataset && !known && holds_any(ctx, file, surest) && !holds_any(ctx, file, proposed))
      append(ctx, &ensemble->grid_files, *file);
  }
}

static bool is_given_as_grid(const struct ensemble *ensemble, const struct ensemble_file *file) {
  for (int64_t g = 0; g < ensemble->grid_files.count && file->dataset; g++)
    if (same_text(ensemble->grid_files.items[g].dataset->location, file->dataset->location)) return true;
  return false;
}

/* For a file that has no others like it. `plain` are the files that are plainly members'. */
static const char *sign_of_lone_member(struct context *ctx, const struct ensemble *ensemble,
                                       const struct file_list *plain, const struct ensemble_file *file) {
  bool are_any = false;
  for (int64_t f = 0; f < plain->count; f++) are_any |= plain->items[f].dataset != NULL;
  if (are_any)
    return compare_contents(ctx, ensemble, plain, file->dataset) == SHARED_STATE
               ? format(ctx, "%s has fields of the other members", file->path)
               : NULL;

  struct names proposed = ensemble->config->proposal.variables;
  if (!proposed.count) return "no other file could hold the model's state";
  return holds_any(ctx, file, proposed) ? "they have variables that the model's preset analyses" : NULL;
}

/* Leaves the members in the ensemble's files, and returns the others. */
static struct file_list keep_members(struct context *ctx, struct ensemble *ensemble, struct name_index *reasons) {
  struct file_list all = ensemble->files;
  struct file_list plain = {0};
  struct file_list others = {0};
  const char **signs = allocate(ctx, all.count, sizeof *signs);
  for (int64_t f = 0; f < all.count; f++) all.items[f].tile = tile_number(ctx, ensemble->config, all.items[f].path);
  for (int64_t f = 0; f < all.count; f++) {
    signs[f] = sign_of_member(ctx, ensemble, &all, &all.items[f]);
    if (signs[f]) append(ctx, &plain, all.items[f]);
  }

  ensemble->files = (struct file_list){0};
  for (int64_t f = 0; f < all.count; f++) {
    if (is_given_as_grid(ensemble, &all.items[f])) continue;
    const char *sign = signs[f] ? signs[f] : sign_of_lone_member(ctx, ensemble, &plain, &all.items[f]);
    if (sign) enter_name(ctx, reasons, sign);
    append(ctx, sign ? &ensemble->files : &others, all.items[f]);
  }
  return others;
}

static void note_grid_file(struct context *ctx, const char *path, const char *reason, struct proposal *proposal) {
  add_name(ctx, &proposal->grid_files, pattern_of(ctx, path));
  add_name(ctx, &proposal->notes, format(ctx, "%s: a grid file, since %s", path, reason));
}

static void find_grid_files(struct context *ctx, struct ensemble *ensemble, struct file_list others,
                            struct proposal *proposal) {
  for (int64_t f = 0; f < ensemble->grid_files.count; f++)
    note_grid_file(ctx, ensemble->grid_files.items[f].path, "Ensemble/Grid File names it", proposal);

  for (const struct ensemble_file *file = others.items; file && file < others.items + others.count; file++) {
    const char *sign = sign_of_grid(ctx, ensemble, file->dataset);
    if (!sign) {
      leave_out(ctx, file->path,
                "it is not like the members, has no coordinate or mask that they need, and is in no known format of "
                "observations; if it is needed, list it under Ensemble/Grid File or Observations/Files",
                proposal);
      continue;
    }
    append(ctx, &ensemble->grid_files, *file);
    note_grid_file(ctx, file->path, sign, proposal);
  }
  if (ensemble->grid_files.count) return;

  find_grid_among_members(ctx, ensemble);
  for (int64_t f = 0; f < ensemble->grid_files.count; f++)
    note_grid_file(ctx, ensemble->grid_files.items[f].path, "it has the model's coordinates but none of its state",
                   proposal);
}

bool sort_files(struct context *ctx, const kairos_parameters *settings, struct names paths, struct ensemble *ensemble,
                struct proposal *proposal) {
  if (!read_config(ctx, settings, NULL, false, &ensemble->config)) return false;
  ensemble->source = ensemble->config->ensemble.files;
  ensemble->wanted = ensemble->config->ensemble.variables;
  sort_naturally(&paths, 0);
  if (!join_parts(ctx, &paths, 0) || !open_all(ctx, paths, ensemble, proposal) ||
      !open_files(ctx, ensemble, &ensemble->config->ensemble.grid_files, &ensemble->grid_files))
    return false;
  if (!adopt_model(ctx, settings, ensemble, &ensemble->config)) return false;
  ensemble->source = ensemble->config->ensemble.files;
  ensemble->wanted = ensemble->config->ensemble.variables;
  for (int64_t f = 0; f < ensemble->grid_files.count; f++)
    ensemble->grid_files.items[f].tile = tile_number(ctx, ensemble->config, ensemble->grid_files.items[f].path);

  struct name_index reasons = {0};
  find_grid_files(ctx, ensemble, keep_members(ctx, ensemble, &reasons), proposal);
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct ensemble_file *file = &ensemble->files.items[f];
    if (f == 0 || file->origin != file[-1].origin)
      add_name(ctx, &proposal->member_files, pattern_of(ctx, file->origin));
  }
  if (proposal->member_files.count)
    add_name(ctx, &proposal->notes, format(ctx, "The members: %s", list_names(ctx, proposal->member_files)));
  for (int64_t r = 0; r < reasons.names.count; r++)
    add_name(ctx, &proposal->notes, format(ctx, "  since %s", reasons.names.items[r]));
  return true;
}
