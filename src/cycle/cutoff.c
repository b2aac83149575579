/* cutoff.nc: the state of the adaptive cutoff, from one cycle to the next. */
#include "analysis.h"
#include "dataset/encoding.h"
#include "output/product.h"

static const char *const names[] = {"next_cutoff", "memory"};

bool save_cutoff(struct context *ctx, const struct analysis *analysis) {
  static const char *const meanings[] = {"cutoff for the next analysis",
                                         "mean square slope of a left-out departure, against the cutoff's logarithm"};
  double state[2];
  if (!WITH_FILTER(ctx, kairos_get_cutoff(analysis->filter, &state[0], &state[1]))) return false;
  struct product *product = begin_product(ctx, analysis->settings, &analysis->staging, CUTOFF_FILE);
  for (int i = 0; i < LENGTH(names); i++) {
    int id = add_array(ctx, product, names[i], NC_DOUBLE, 0, NULL, meanings[i], NULL);
    NETCDF(ctx, product, nc_put_var_double(product->file, id, &state[i]));
  }
  return end_product(ctx, product);
}

static bool read_cutoff(struct context *ctx, const char *path, double state[2]) {
  const struct dataset *dataset;
  if (!open_product(ctx, path, &dataset)) return false;
  for (int i = 0; i < LENGTH(names); i++) {
    const struct array *array = find_array(dataset, names[i]);
    if (!array || array->rank != 0) return fail(ctx, "%s has no %s, so it is no " CUTOFF_FILE, path, names[i]);
    if (!read_values(ctx, array, &(size_t){0}, &(size_t){1}, &state[i])) return false;
  }
  return true;
}

bool restore_cutoff(struct context *ctx, const struct analysis *analysis) {
  const char *path;
  double state[2] = {0, 0};
  if (!find_learnt_file(ctx, analysis->settings, "Cutoff", &path)) return false;
  return !path ||
         (agree(ctx, read_cutoff(ctx, path, state)) &&
          WITH_FILTER(ctx, kairos_set_cutoff(analysis->filter, state[0], state[1]))) ||
         fail(ctx, "Ensemble/Cutoff File: %s", ctx->message);
}
