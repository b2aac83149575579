#include "observations/files.h"

#include <sys/stat.h>

#include "dataset/given.h"
#include "dataset/netcdf_file.h"
#include "observations/obs_seq.h"
#include "observations/readers.h"
#include "support/paths.h"
#include "support/ranks.h"

const char *sign_of_observations(struct context *ctx, const struct config *config, const struct dataset *dataset) {
  if (is_ioda(ctx, dataset)) return "it has IODA's group ObsValue, or is empty";
  if (is_argo(dataset)) return "it has Argo's JULD and N_PROF";
  return sign_of_product(ctx, config, dataset);
}

static const char *sign_of_old_ioda(const struct dataset *dataset) {
  if (!find_array(dataset, "longitude@MetaData")) return NULL;
  return "it is in IODA's first layout, with names such as longitude@MetaData; JEDI's ioda-upgrade tools convert it";
}

const char *sign_of_unreadable_observations(struct context *ctx, const struct dataset *dataset) {
  if (sign_of_old_ioda(dataset)) return sign_of_old_ioda(dataset);
  const char *sign = sign_of_measurements(ctx, dataset);
  if (!sign) return NULL;
  return format(ctx, "%s, but it has no field that Kairos knows as observed; name one under Observation Types", sign);
}

bool find_observation_files(struct context *ctx, const struct config *config, struct names *paths) {
  const char *key = "Observations/Files";
  struct names needed = config->observations.files, all = {0};
  struct names optional = config->observations.optional_files;
  struct stat status;
  for (int64_t p = 0; p < needed.count; p++)
    if (!expand_pattern(ctx, key, needed.items[p], &all)) return false;
  for (int64_t p = 0; p < optional.count; p++) {
    struct names matches = match_pattern(ctx, optional.items[p]);
    for (int64_t m = 0; m < matches.count; m++)
      if (stat(on_disk(ctx, matches.items[m]), &status) != 0 || status.st_size > 0)
        add_name(ctx, &all, matches.items[m]);
  }
  return (config->observations.drops_duplicates || check_distinct_files(ctx, key, all)) &&
         list_distinct_files(ctx, all, paths);
}

static bool test_obs_seq(struct context *ctx, FILE *file, void *unused) {
  (void)ctx, (void)unused;
  return is_obs_seq(file);
}

bool takes_feedback(struct context *ctx, const char *path) {
  const struct dataset *dataset;
  if (!is_dataset(ctx, path)) return with_open_file(ctx, path, test_obs_seq, NULL);
  return open_dataset(ctx, path, &dataset) && dataset->location && is_ioda(ctx, dataset);
}

static bool read_stream(struct context *ctx, FILE *file, void *table) {
  return is_obs_seq(file) ? read_dart(ctx, file, table) : read_csv(ctx, file, false, table);
}

bool read_observation_file(struct context *ctx, const char *path, struct table *table) {
  const struct dataset *dataset = NULL;
  add_name(ctx, &table->paths, path);
  FILE *given = open_given_table(ctx, path);
  if (given) return agree(ctx, read_csv(ctx, given, true, table));
  if (!agree(ctx, (known_dataset(ctx, path) || check_regular_file(ctx, path)) &&
                      (!is_dataset(ctx, path) || open_dataset(ctx, path, &dataset))))
    return false;
  if (!dataset) return agree(ctx, with_open_file(ctx, path, read_stream, table));
  if (is_ioda(ctx, dataset)) return read_ioda(ctx, dataset, table);
  if (is_argo(dataset)) return read_argo(ctx, dataset, table);
  if (sign_of_old_ioda(dataset)) return fail(ctx, "%s: %s", path, sign_of_old_ioda(dataset));
  if (gridded_fields(ctx, table->config, dataset).count) return read_gridded(ctx, dataset, table);
  return fail(ctx,
              "%s: a NetCDF file of observations must be IODA, with variables in a group ObsValue; Argo's profiles; or "
              "a gridded product, whose field has a known standard_name or is named under Observation Types",
              path);
}

bool read_modulated_predictions(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                                double *values) {
  if (source->format != IODA) return fail(ctx, "%s has no predictions of modulated members", source->path);
  return read_ioda_modulated(ctx, source, mode, member, values);
}
