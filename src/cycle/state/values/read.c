#include "state/values/read.h"

#include <math.h>
#include <stdlib.h>

#include "dataset/encoding.h"
#include "dataset/netcdf_file.h"
#include "state/files/axis.h"
#include "state/files/describe.h"
#include "support/ranks.h"
#include "support/units.h"

struct reading {
  const struct field *field;
  double missing; /* `Missing Value`, or NaN */
  bool subtract;
};

static void take_slab(const struct reading *reading, const struct slab *slab, int64_t columns, const double *values) {
  const struct field field = *reading->field;
  for (struct run run = {0}; next_run(slab, columns, field.first, field.first + field.count, &run);) {
    int64_t index = field_index(&field, run.member, run.level, run.cell), stride = slab->strides[COLUMN];
    const double *from = values + run.offset;
    if (reading->subtract)
      for (int64_t i = 0; i < run.length; i++)
        set_field_value(&field, index + i, field_value(&field, index + i) - from[i * stride]);
    else
      for (int64_t i = 0; i < run.length; i++) set_field_value(&field, index + i, from[i * stride]);
  }
}

static bool read_slabs(struct context *ctx, const struct array *array, const struct slabs *slabs,
                       const struct reading *reading) {
  const struct field *field = reading->field;
  struct encoding encoding;
  struct slab slab;
  if (!get_slab(slabs, field->first, field->first + field->count, 0, &slab)) return true;
  if (!read_encoding(ctx, array, &encoding)) return false;
  double missing = encoding.type == NC_FLOAT ? (float)reading->missing : reading->missing;
  double *values = allocate(ctx, largest_slab(slabs), sizeof *values);
  for (int64_t s = 0; get_slab(slabs, field->first, field->first + field->count, s, &slab); s++) {
    if (!array->dataset->medium->read(ctx, array, slab.file_start, slab.file_count, values)) return false;
    decode_all(&encoding, slab.size, values);
    for (int64_t i = 0; !isnan(missing) && i < slab.size; i++) values[i] = values[i] == missing ? NAN : values[i];
    take_slab(reading, &slab, slabs->extent[COLUMN], values);
  }
  release(values);
  return true;
}

bool read_field(struct context *ctx, const struct array *array, const struct layout *layout,
                const struct field *field) {
  struct slabs slabs = plan_stored_slabs(ctx, array, layout);
  return read_slabs(ctx, array, &slabs, &(struct reading){field, NAN, false});
}

static bool read_holder(struct context *ctx, const struct variable *variable, int64_t holder, double missing,
                        bool subtract) {
  const struct array *array = variable->storage->arrays[holder];
  for (int64_t part = 0; part < part_count(variable); part++) {
    struct slabs slabs = slabs_of(variable, holder, part);
    if (!read_slabs(ctx, array, &slabs, &(struct reading){&variable->state, missing, subtract})) return false;
  }
  finish_array(ctx, array);
  return true;
}

static int64_t holder_count(const struct variable *variable) {
  return variable->storage->file_count * variable->storage->tile_count;
}

static bool read_holders(struct context *ctx, const struct variable *variable, bool subtract) {
  for (int64_t holder = 0; holder < holder_count(variable); holder++)
    if (!read_holder(ctx, variable, holder, NAN, subtract)) return false;
  return true;
}

static void make_state(struct context *ctx, struct variable *variable) {
  variable->state =
      new_field(ctx, variable->grid, variable->members, variable->copies * variable->level_count, variable->element);
}

bool read_variable(struct context *ctx, struct variable *variable) {
  make_state(ctx, variable);
  return read_holders(ctx, variable, false);
}

bool subtract_members(struct context *ctx, const struct variable *variable) {
  return read_holders(ctx, variable, true);
}

static bool compare_units(struct context *ctx, const struct array *array, const struct array *first) {
  const char *units = text_attribute(ctx, array, "units"), *expected = text_attribute(ctx, first, "units");
  struct conversion conversion;
  return (find_conversion(ctx, units, expected, &conversion) && conversion.scale == 1 && conversion.offset == 0) ||
         fail(ctx, "%s has %s in '%s', but %s has it in '%s'", array->path, array->name, units, first->path, expected);
}

/* `compared` names those that this file is known to have right. */
static bool compare_coordinates(struct context *ctx, const struct storage *storage, int64_t tile,
                                const struct storage *there, const struct dataset *other, bool required,
                                struct names *compared) {
  for (const struct companion *coordinate = storage->coordinates; coordinate < storage->coordinates + 3; coordinate++) {
    if (!coordinate->array || coordinate->in_grid_file || find_name(*compared, coordinate->array->name) >= 0) continue;
    if (!compare_coordinate(ctx, storage, coordinate, storage->arrays[tile]->dataset, there, other, required))
      return false;
    add_name(ctx, compared, coordinate->array->name);
  }
  return true;
}

bool read_again(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                struct storage *other) {
  struct variable elsewhere = *variable;
  elsewhere.storage = other;
  double missing = variable->by_member && variable->grid ? ensemble->config->missing_value : NAN;
  for (int64_t holder = 0; holder < holder_count(variable); holder++) {
    const struct array *array = other->arrays[holder];
    bool checks = other != variable->storage && holder % ctx->ranks == ctx->rank;
    if ((checks && !(compare_units(ctx, array, variable->storage->array) &&
                     compare_coordinates(ctx, variable->storage, holder % other->tile_count, other, array->dataset,
                                         false, &(struct names){0}))) ||
        !read_holder(ctx, &elsewhere, holder, missing, false))
      return place_failure(ctx, holder), false;
  }
  return true;
}

bool read_center(struct context *ctx, const struct ensemble *ensemble, const struct file_list *files,
                 const struct variable *variable, struct field *center) {
  const char *key = "Ensemble/Center Files";
  struct variable *found;
  struct names holders = {0};
  for (int64_t f = 0; f < files->count; f++)
    if (find_array(files->items[f].dataset, variable->name)) add_name(ctx, &holders, files->items[f].path);
  if (holders.count > larger(1, variable->storage->tile_count))
    return fail(ctx, "%s: both %s and %s hold %s", key, holders.items[0], holders.items[1], variable->name);
  if (!describe_companion(ctx, ensemble, variable, files, variable->name, false, &found))
    return fail(ctx, "%s: %s", key, ctx->message);
  if (!found) return fail(ctx, "%s: no file has a variable %s", key, variable->name);
  const struct array *array = found->storage->array;
  int members = variable->storage->layout.place[MEMBER];
  members = members < 0 ? -1 : find_dimension(array, variable->storage->array->dimensions[members]);
  if ((members >= 0 && array->lengths[members] > 1) || found->copies * found->level_count != variable->state.levels)
    return fail(ctx, "%s: %s%s does not fit one member of %s%s", array->path, array->name, shape_text(ctx, array),
                variable->name, shape_text(ctx, variable->storage->array));
  found->element = variable->element;
  for (int64_t t = 0; t < found->storage->tile_count; t++)
    if (!compare_units(ctx, found->storage->arrays[t], variable->storage->array) ||
        !compare_coordinates(ctx, variable->storage, t, variable->storage, found->storage->arrays[t]->dataset, false,
                             &(struct names){0}))
      return false;
  if (!read_variable(ctx, found)) return false;
  *center = found->state;
  return true;
}

/* ---- All variables, a file at a time ---- */

struct job {
  const struct dataset *dataset;
  int64_t variable, holder;
};

static int compare_jobs(const void *first, const void *second) {
  const struct job *a = first, *b = second;
  int64_t order = a->dataset != b->dataset ? a->dataset->number - b->dataset->number : a->variable - b->variable;
  return (order > 0) - (order < 0);
}

bool read_ensemble(struct context *ctx, const struct ensemble *ensemble) {
  struct job *jobs = NULL;
  int64_t count = 0;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    struct variable *variable = ensemble->variables[v];
    if (variable->use != UNUSED) make_state(ctx, variable);
    for (int64_t holder = 0; variable->use != UNUSED && holder < holder_count(variable); holder++) {
      jobs = make_room(ctx, jobs, count, sizeof *jobs);
      jobs[count++] = (struct job){variable->storage->arrays[holder]->dataset, v, holder};
    }
  }
  if (count) qsort(jobs, count, sizeof *jobs, compare_jobs);
  double missing = ensemble->config->missing_value;
  struct names compared = {0};
  bool ok = true;
  for (int64_t j = 0; ok && j < count; j++) {
    const struct variable *variable = ensemble->variables[jobs[j].variable];
    const struct storage *storage = variable->storage;
    int64_t holder = jobs[j].holder;
    bool checks = holder >= storage->tile_count && jobs[j].dataset->number % ctx->ranks == ctx->rank;
    if (j > 0 && jobs[j].dataset != jobs[j - 1].dataset) compared.count = 0, show_progress(ctx, j, count);
    ok = (!checks || (compare_units(ctx, storage->arrays[holder], storage->array) &&
                      compare_coordinates(ctx, storage, holder % storage->tile_count, storage, jobs[j].dataset, true,
                                          &compared))) &&
         read_holder(ctx, variable, holder, variable->by_member && variable->grid ? missing : NAN, false);
    if (!ok) place_failure(ctx, j);
  }
  release(jobs);
  return agree(ctx, ok);
}
