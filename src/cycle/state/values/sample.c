/* Chooses a sample that is cheap to read from the way in which a variable is stored, and reads it. */
#include "state/values/sample.h"

#include <math.h>

#include "grid/stagger.h"
#include "state/values/column.h"
#include "state/values/read.h"

enum {
  MOST_VALUES = 1 << 22,  /* A sample holds so many, which take 16 MB. */
  MOST_DECODED = 1 << 28, /* The chunks that it touches hold so many values: a few seconds of decompression. */
  MOST_CELLS = 1 << 16,   /* More would not make a mean correlation noticeably surer. */
  MOST_STRETCHES = 8,     /* They are enough to meet several climates, or some sea between the continents. */
  MOST_MEMBERS = 100,     /* This leaves room for hundreds of columns of a hundred levels. */
  FEWEST_MEMBERS = 10     /* So many are read whatever they cost, since fewer say little about correlations. */
};

/* ---- Reading a part of a variable ---- */

/* Reads `count` cells from `first` on, of the first `members` or a few fewer. `level` may be ALL_LEVELS. */
static bool read_part(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                      int64_t members, int64_t level, int64_t first, int64_t count, const struct store **store) {
  struct storage storage = *variable->storage;
  struct slabs *slabs = &storage.slabs;
  struct variable part = *variable;
  part.storage = &storage;

  slabs->extent[MEMBER] = smaller(slabs->extent[MEMBER], members);
  storage.file_count = smaller(storage.file_count, members / slabs->extent[MEMBER]);
  part.members = storage.file_count * slabs->extent[MEMBER];

  int level_dimension = slabs->layout.place[LEVEL];
  if (level != ALL_LEVELS && level_dimension >= 0) {
    slabs->layout.place[LEVEL] = -1;
    slabs->layout.fixed[level_dimension] = (size_t)level;
    slabs->extent[LEVEL] = 1;
    slabs->shape[LEVEL] = 1;
    part.level_count = 1;
  }

  struct cell_range cells = {first, count};
  *store = new_local_store(ctx, variable->grid, cells, part.members, state_levels(&part), KAIROS_DOUBLE);
  return read_variable(ctx, ensemble, &part, *store);
}

/* ---- The members' anomalies ---- */

/* How many values of one member must be decoded to reach one cell's `levels`. A chunk is decoded whole. */
static int64_t decoded_values(struct context *ctx, const struct variable *variable, int64_t levels) {
  const struct storage *storage = variable->storage;
  const struct details *details = details_of(ctx, storage->array);
  double values = 1;
  for (int d = 0; details->chunked && d < storage->array->rank; d++) {
    if (d == storage->layout.place[LEVEL])
      levels = larger(levels, (int64_t)details->chunks[d]);
    else if (d != storage->layout.place[MEMBER])
      values *= (double)details->chunks[d];
  }
  return (int64_t)fmax(1, fmin(values * (double)levels, MOST_DECODED));
}

/* Takes all cells if they fit, or else stretches that are spread evenly over the grid. */
static struct sample plan_sample(struct context *ctx, const struct variable *variable, int64_t levels) {
  /* This many members times stretches can be decoded. */
  int64_t affordable = MOST_DECODED / decoded_values(ctx, variable, levels);
  int64_t members = smaller(variable->members, smaller(MOST_MEMBERS, larger(FEWEST_MEMBERS, affordable)));
  int64_t in_each_file = smaller(variable->storage->slabs.extent[MEMBER], members);
  members -= members % in_each_file;

  int64_t cells = variable->grid->cells;
  int64_t room = larger(1, smaller(MOST_CELLS, MOST_VALUES / (members * levels)));
  int64_t stretches = cells <= room ? 1 : larger(1, smaller(smaller(MOST_STRETCHES, room), affordable / members));
  int64_t length = smaller(cells, room) / stretches;

  struct sample sample = {.grid = variable->grid,
                          .members = members,
                          .levels = levels,
                          .count = stretches * length,
                          .stretch_length = length};
  sample.cells = allocate(ctx, sample.count, sizeof *sample.cells);
  sample.anomalies = allocate(ctx, sample.count * levels * members, sizeof *sample.anomalies);
  for (int64_t s = 0; s < stretches; s++) {
    int64_t first = s * (cells / stretches) + (cells / stretches - length) / 2;
    for (int64_t i = 0; i < length; i++) sample.cells[s * length + i] = first + i;
  }
  return sample;
}

static void normalize(const double *values, int64_t members, float *anomalies) {
  /* Differences from the first member are exactly 0 where all members are equal, as they are on land. */
  double mean = 0;
  for (int64_t m = 0; m < members; m++) mean += (values[m] - values[0]) / (double)members;
  double square = 0;
  for (int64_t m = 0; m < members; m++) square += (values[m] - values[0] - mean) * (values[m] - values[0] - mean);

  double scale = square > 0 && isfinite(square) ? 1 / sqrt(square) : NAN;
  for (int64_t m = 0; m < members; m++) anomalies[m] = (float)((values[m] - values[0] - mean) * scale);
}

bool read_sample(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable, int64_t level,
                 struct sample *sample) {
  struct variable first_copy = *variable;
  first_copy.copies = 1;
  *sample = plan_sample(ctx, variable, level == ALL_LEVELS ? variable->level_count : 1);

  double values[MOST_MEMBERS] = {0};
  for (int64_t start = 0; start < sample->count; start += sample->stretch_length) {
    const struct store *store;
    int64_t first = sample->cells[start];
    if (!read_part(ctx, ensemble, &first_copy, sample->members, level, first, sample->stretch_length, &store))
      return false;

    struct field field = open_piece(ctx, store, 0);
    for (int64_t i = start; i < start + sample->stretch_length; i++)
      for (int64_t k = 0; k < sample->levels; k++) {
        get_members(&field, k, sample->cells[i], values);
        normalize(values, sample->members, sample->anomalies + (i * sample->levels + k) * sample->members);
      }
    release_store(store);
  }
  return true;
}

void release_sample(struct sample *sample) {
  release(sample->cells);
  release(sample->anomalies);
  *sample = (struct sample){0};
}

bool has_spread(const struct sample *sample, int64_t point) {
  return !isnan(sample->anomalies[point * sample->members]);
}

double sample_correlation(const struct sample *sample, int64_t point, int64_t other) {
  const float *a = sample->anomalies + point * sample->members;
  const float *b = sample->anomalies + other * sample->members;
  double sum = 0;
  for (int64_t m = 0; m < sample->members; m++) sum += (double)a[m] * b[m];
  return sum;
}

/* ---- The vertical coordinate ---- */

/* Reads as much of the first member of a formula's variable as the stretch from `start` on needs. */
static bool read_operand(struct context *ctx, const struct ensemble *ensemble, const struct sample *sample,
                         int64_t start, const struct variable *variable, const struct store **store) {
  if (!variable->grid) return read_part(ctx, ensemble, variable, 1, ALL_LEVELS, 0, 1, store);

  int64_t lowest = variable->grid->cells - 1;
  int64_t highest = 0;
  for (int64_t i = start; i < start + sample->stretch_length; i++) {
    int64_t cell = sample->cells[i];
    struct stencil around = variable->grid == sample->grid ? stencil_between(cell, cell, 0)
                                                           : staggered_stencil(variable->grid, sample->grid, cell);
    for (int c = 0; c < around.count; c++) {
      lowest = smaller(lowest, around.indices[c]);
      highest = larger(highest, around.indices[c]);
    }
  }

  return read_part(ctx, ensemble, variable, 1, ALL_LEVELS, lowest, larger(1, highest - lowest + 1), store);
}

static void evaluate_stretch(struct context *ctx, const struct store *const *stores, const struct sample *sample,
                             int64_t start, const struct quantity *coordinate, double *values) {
  struct window *window = new_window(ctx, stores);
  add_to_window(ctx, window, coordinate);
  move_window(ctx, window, 0);
  struct column *column = new_column(ctx, window, 1, true);
  add_to_column(ctx, column, coordinate);

  for (int64_t i = start; i < start + sample->stretch_length; i++) {
    move_column(column, sample->grid, sample->cells[i]);
    for (int64_t k = 0; k < sample->levels; k++) values[i * sample->levels + k] = *level_of(coordinate, column, k);
  }
  release_column(column);
  release_window(window);
}

bool read_sample_levels(struct context *ctx, const struct ensemble *ensemble, const struct sample *sample,
                        const struct quantity *coordinate, double *values) {
  const struct store **stores = allocate(ctx, ensemble->variable_count, sizeof(struct store *));
  for (int64_t start = 0; start < sample->count; start += sample->stretch_length) {
    for (int64_t v = 0; v < coordinate->variable_count; v++) {
      const struct variable *variable = coordinate->variables[v];
      if (variable->constants) continue;
      release_store(stores[variable->index]);
      if (!read_operand(ctx, ensemble, sample, start, variable, &stores[variable->index])) return false;
    }
    evaluate_stretch(ctx, stores, sample, start, coordinate, values);
  }

  for (int64_t v = 0; v < ensemble->variable_count; v++) release_store(stores[v]);
  release((void *)stores);
  return true;
}
