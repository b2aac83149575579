/* Writes and reads the estimated biases. Each model has a group of its own, whose name only counts them. */
#include "output/bias_file.h"

#include <math.h>

#include "dataset/encoding.h"

enum { MOST_COEFFICIENTS = 10000 };

void add_bias_model(struct context *ctx, struct bias_models *models, struct bias_model model) {
  models->items = make_room(ctx, models->items, models->count, sizeof model);
  models->items[models->count++] = model;
}

const struct bias_model *find_bias_model(struct bias_models models, const struct bias_model *like) {
  for (int64_t m = 0; m < models.count; m++)
    if (same_text(models.items[m].type, like->type) && same_text(models.items[m].variable, like->variable))
      return &models.items[m];
  return NULL;
}

static const char *group_name(struct context *ctx, int64_t number) {
  return format(ctx, "bias_%lld", (long long)number + 1);
}

/* ---- Writing ---- */

static void put_model(struct context *ctx, struct product *product, const struct bias_model *model) {
  int dimension = add_dimension(ctx, product, "predictor", model->count);
  int id = add_array(ctx, product, "coefficients", NC_DOUBLE, 1, &dimension, "of the predictors, for the next analysis",
                     NULL);
  add_text(ctx, product, id, "type", model->type);
  add_text(ctx, product, id, "variable", model->variable);
  add_text(ctx, product, id, "bias_units", model->units);
  add_text(ctx, product, id, "predictors", model->predictors);
  put_later(ctx, product, id, model->coefficients);

  int square[] = {dimension, add_dimension(ctx, product, "other_predictor", model->count)};
  id = add_array(ctx, product, "information", NC_DOUBLE, 2, square,
                 "fading sum of the predictors' products over the error variance", NULL);
  put_later(ctx, product, id, model->information);

  id =
      add_array(ctx, product, "observations", NC_DOUBLE, 0, NULL, "fading count of the observations in that sum", NULL);
  put_later(ctx, product, id, &model->observations);
}

bool write_biases(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                  struct bias_models models) {
  struct product *product = begin_product(ctx, settings, staging, BIASES_FILE);
  for (int64_t m = 0; m < models.count; m++) {
    enter_group(ctx, product, product->file, group_name(ctx, m));
    put_model(ctx, product, &models.items[m]);
  }
  return end_product(ctx, product);
}

/* ---- Reading ---- */

static const char *label_of(struct context *ctx, const struct array *array, const char *name) {
  const char *text = text_attribute(ctx, array, name);
  return text ? text : "";
}

/* The array must have `rank` dimensions of `length` each. */
static bool read_numbers(struct context *ctx, const struct array *beside, const char *name, int rank, int64_t length,
                         double *numbers) {
  const struct array *array = find_beside(ctx, beside, name);
  bool is_sound = array && array->rank == rank;
  for (int d = 0; is_sound && d < rank; d++) is_sound = (int64_t)array->lengths[d] == length;
  if (is_sound && !read_values(ctx, array, (size_t[MAX_DIMENSIONS]){0}, array->lengths, numbers)) return false;
  for (int64_t i = 0; is_sound && i < slab_size(array, array->lengths); i++) is_sound = isfinite(numbers[i]);
  return is_sound || fail(ctx, "%s: the %s beside %s are missing or damaged", beside->path, name, beside->name);
}

static bool read_model(struct context *ctx, const struct array *array, struct bias_model *model) {
  int64_t count = array->rank == 1 ? smaller((int64_t)array->lengths[0], MOST_COEFFICIENTS) : 1;
  *model = (struct bias_model){.type = label_of(ctx, array, "type"),
                               .variable = label_of(ctx, array, "variable"),
                               .units = label_of(ctx, array, "bias_units"),
                               .predictors = label_of(ctx, array, "predictors"),
                               .count = count,
                               .coefficients = allocate(ctx, count, sizeof(double)),
                               .information = allocate(ctx, count * count, sizeof(double))};
  return read_numbers(ctx, array, "coefficients", 1, count, model->coefficients) &&
         read_numbers(ctx, array, "information", 2, count, model->information) &&
         read_numbers(ctx, array, "observations", 0, 1, &model->observations);
}

bool read_biases(struct context *ctx, const char *path, struct bias_models *models) {
  const struct dataset *dataset;
  if (!open_product(ctx, path, &dataset)) return false;
  while (true) {
    const struct array *array = find_array(dataset, format(ctx, "%s/coefficients", group_name(ctx, models->count)));
    if (!array) return true;
    struct bias_model model;
    if (!read_model(ctx, array, &model)) return false;
    add_bias_model(ctx, models, model);
  }
}
