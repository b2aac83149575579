/* Recognises the format of a file by its contents, and hands the file to that format's reader. */
#include "observations/files.h"

#include <sys/stat.h>

#include "dataset/compressed.h"
#include "dataset/given.h"
#include "dataset/netcdf_file.h"
#include "observations/argo.h"
#include "observations/dart/obs_seq.h"
#include "observations/dart/reader.h"
#include "observations/gridded/products.h"
#include "observations/gridded/reader.h"
#include "observations/ioda/reader.h"
#include "observations/metadata_texts.h"
#include "observations/tabular/arrays.h"
#include "observations/tabular/csv_file.h"
#include "support/paths.h"
#include "support/random.h"
#include "support/ranks.h"

/* ---- Recognising ---- */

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

static bool test_obs_seq(struct context *ctx, FILE *file, void *unused) {
  (void)ctx;
  (void)unused;
  return is_obs_seq(file);
}

bool is_obs_seq_file(struct context *ctx, const char *path) {
  return !is_dataset(ctx, path) && with_open_file(ctx, path, test_obs_seq, NULL);
}

bool takes_feedback(struct context *ctx, const char *path) {
  if (!is_dataset(ctx, path)) return true;
  const struct dataset *dataset;
  return open_dataset(ctx, path, &dataset) && dataset->location && is_ioda(ctx, dataset);
}

/* ---- Finding ---- */

static bool is_empty_file(struct context *ctx, const char *path) {
  struct stat status;
  return stat(on_disk(ctx, path), &status) == 0 && status.st_size == 0;
}

bool find_observation_files(struct context *ctx, const struct config *config, struct names *paths) {
  const char *key = "Observations/Files";
  struct names all = {0};
  struct names needed = config->observations.files;
  for (int64_t p = 0; p < needed.count; p++)
    if (!expand_pattern(ctx, key, needed.items[p], &all)) return false;

  struct names optional = config->observations.optional_files;
  for (int64_t p = 0; p < optional.count; p++) {
    struct names matches = match_pattern(ctx, optional.items[p]);
    for (int64_t m = 0; m < matches.count; m++)
      if (!is_empty_file(ctx, matches.items[m])) add_name(ctx, &all, matches.items[m]);
  }

  if (!config->observations.drops_duplicates && !check_distinct_files(ctx, key, all)) return false;
  return list_distinct_files(ctx, all, paths);
}

bool may_lack_optional_files(struct context *ctx, const struct config *config) {
  struct names optional = config->observations.optional_files;
  for (int64_t p = 0; p < optional.count; p++) {
    struct names matches = match_pattern(ctx, optional.items[p]);
    if (matches.count != 1 || !same_text(matches.items[0], optional.items[p])) return true;
    if (is_empty_file(ctx, matches.items[0])) return true;
  }
  return false;
}

/* ---- Reading ---- */

uint64_t stamp_of(FILE *file) {
  struct stat status = {0};
  fstat(fileno(file), &status);
  uint64_t stamp = scramble((uint64_t)status.st_size);
  stamp = scramble(stamp ^ (uint64_t)status.st_mtim.tv_sec);
  return scramble(stamp ^ (uint64_t)status.st_mtim.tv_nsec);
}

static bool read_stream(struct context *ctx, FILE *file, void *argument) {
  struct table *table = argument;
  uint64_t stamp = stamp_of(file);
  bool ok = is_obs_seq(file) ? read_dart(ctx, file, table) : read_csv(ctx, file, table);
  if (ok) table->sources[table->source_count - 1]->stamp = stamp;
  return ok;
}

static bool read_dataset(struct context *ctx, const char *path, const struct dataset *dataset, struct table *table) {
  if (is_ioda(ctx, dataset)) return read_ioda(ctx, dataset, table);
  if (is_argo(dataset)) return read_argo(ctx, dataset, table);
  if (sign_of_old_ioda(dataset)) return fail(ctx, "%s: %s", path, sign_of_old_ioda(dataset));
  if (gridded_fields(ctx, table->config, dataset).count) return read_gridded(ctx, dataset, table);
  return fail(ctx,
              "%s: a NetCDF file of observations must be IODA, with variables in a group ObsValue; Argo's profiles; or "
              "a gridded product, whose field has a known standard_name or is named under Observation Types",
              path);
}

/* The data set stays NULL for a file that is not NetCDF. */
static bool open_if_dataset(struct context *ctx, const char *path, const struct dataset **dataset) {
  if (!known_dataset(ctx, path) && !check_regular_file(ctx, path)) return false;
  return is_dataset(ctx, path) ? open_dataset(ctx, path, dataset) : check_uncompressed(ctx, path);
}

bool read_observation_file(struct context *ctx, const char *path, struct table *table) {
  add_name(ctx, &table->paths, path);
  const struct given_table *given = find_given_table(ctx, path);
  if (given) return agree(ctx, read_given_table(ctx, given, table));

  const struct dataset *dataset = NULL;
  if (!agree(ctx, open_if_dataset(ctx, path, &dataset))) return false;
  if (dataset) return read_dataset(ctx, path, dataset, table);
  return agree(ctx, with_open_file(ctx, path, read_stream, table));
}

bool read_observation_files(struct context *ctx, struct names paths, struct table *table) {
  table->may_lack_files = may_lack_optional_files(ctx, table->config);
  table->metadata = new_metadata(ctx, table->config);
  for (int64_t f = 0; f < paths.count; f++)
    if (!read_observation_file(ctx, paths.items[f], table)) return false;
  return !table->metadata || settle_metadata(ctx, table);
}

bool read_modulated_predictions(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                                double *values) {
  if (source->format != IODA) return fail(ctx, "%s has no predictions of modulated members", source->path);
  return read_ioda_modulated(ctx, source, mode, member, values);
}
