#include "cycle/sorting.h"

#include <string.h>

#include "io/ensemble/coordinates.h"
#include "io/ensemble/describe.h"
#include "io/ensemble/members.h"
#include "io/ensemble/recognize.h"
#include "io/netcdf_file.h"
#include "io/observations/files.h"
#include "io/paths.h"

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

/* Observations go to the proposal, and all else to `files`. */
static bool open_all(struct context *ctx, const kairos_parameters *settings, struct names paths,
                     struct file_list *files, struct proposal *proposal) {
  for (int64_t p = 0; p < paths.count; p++) {
    struct names inside = {0};
    const char *origin = paths.items[p];
    if (!is_folder(ctx, origin)) add_name(ctx, &inside, origin);
    if (is_folder(ctx, origin) ? !list_folder(ctx, origin, &inside) : !check_regular_file(ctx, origin)) return false;
    for (int64_t f = 0; f < inside.count; f++) {
      struct ensemble_file file = {inside.items[f], origin};
      if (is_dataset(ctx, file.path) && !open_dataset(ctx, file.path, &file.dataset)) return false;
      bool observations = file.dataset ? holds_observations(ctx, settings, file.dataset)
                                       : file.path == origin && !is_side_file(ctx, paths, origin);
      if (observations)
        add_name(ctx, &proposal->observation_files, file.path);
      else
        append(ctx, files, file);
    }
  }
  return true;
}

static bool has_members(struct context *ctx, const struct ensemble *ensemble, const struct dataset *dataset) {
  const char *named = setting_text(ctx, ensemble->settings, "Ensemble/Member Dimension");
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (array->rank > 1 && (named ? find_dimension(array, named) : member_dimension(ctx, array)) >= 0) return true;
  }
  return false;
}

/* A member has others like it, or holds them all. */
static bool is_plainly_member(struct context *ctx, const struct ensemble *ensemble, const struct file_list *all,
                              const struct ensemble_file *file) {
  if (!file->dataset || file->origin != file->path || has_members(ctx, ensemble, file->dataset)) return true;
  for (const struct ensemble_file *other = all->items; other < all->items + all->count; other++)
    if (other != file && other->dataset && other->tile == file->tile &&
        (are_alike(other->dataset, file->dataset) ||
         (other->tile < 0 && differing_numbers(other->path, file->path) >= 0)))
      return true;
  return false;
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
  struct names proposed = setting_list(ctx, ensemble->settings, "Proposal/Variables");
  struct names coordinates = setting_list(ctx, ensemble->settings, "Ensemble/Coordinates");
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

static void separate_grid_files(struct context *ctx, struct ensemble *ensemble) {
  struct file_list all = ensemble->files, plain = {0};
  struct names proposed = setting_list(ctx, ensemble->settings, "Proposal/Variables");
  bool *is_member = allocate(ctx, all.count, sizeof *is_member), any = false, given = ensemble->grid_files.count > 0;
  for (int64_t f = 0; f < all.count; f++) all.items[f].tile = tile_number(ctx, ensemble->settings, all.items[f].path);
  for (int64_t f = 0; f < all.count; f++) {
    if ((is_member[f] = is_plainly_member(ctx, ensemble, &all, &all.items[f]))) append(ctx, &plain, all.items[f]);
    any |= is_member[f] && all.items[f].dataset;
  }
  ensemble->files = (struct file_list){0};
  for (int64_t f = 0; f < all.count; f++) {
    const struct ensemble_file *file = &all.items[f];
    bool named = false;
    for (int64_t g = 0; g < ensemble->grid_files.count && given; g++)
      named |= same_text(real_path(ctx, ensemble->grid_files.items[g].path), real_path(ctx, file->path));
    if (named) continue;
    bool member = is_member[f] || (any ? compare_contents(ctx, ensemble, &plain, file->dataset) == SHARED_STATE
                                       : !proposed.count || holds_any(ctx, file, proposed));
    append(ctx, member ? &ensemble->files : &ensemble->grid_files, *file);
  }
  if (!ensemble->grid_files.count) find_grid_among_members(ctx, ensemble);
}

bool sort_files(struct context *ctx, kairos_parameters *settings, struct names paths, struct ensemble *ensemble,
                struct proposal *proposal) {
  ensemble->settings = settings;
  sort_naturally(&paths, 0);
  if (!open_all(ctx, settings, paths, &ensemble->files, proposal) ||
      !open_files(ctx, ensemble, "Ensemble/Grid File", &ensemble->grid_files))
    return false;
  if (!adopt_model(ctx, settings, ensemble)) return false;
  for (int64_t f = 0; f < ensemble->grid_files.count; f++)
    ensemble->grid_files.items[f].tile = tile_number(ctx, settings, ensemble->grid_files.items[f].path);
  separate_grid_files(ctx, ensemble);
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct ensemble_file *file = &ensemble->files.items[f];
    if (f == 0 || file->origin != file[-1].origin) add_name(ctx, &proposal->member_files, file->origin);
  }
  for (int64_t f = 0; f < ensemble->grid_files.count; f++)
    add_name(ctx, &proposal->grid_files, ensemble->grid_files.items[f].path);
  return true;
}
