/* Interpolates weights one axis at a time, and multiplies a tile's anomalies by them. It is compiled for each
 * precision.
 *
 * A slice is LANES columns of a reference's weights: a vector for each part and each input. Every sum runs in a fixed
 * order, and a term whose coefficient is 0 adds exactly nothing, so no bit depends on which points share a step. */
#include "solver/lattice/kernels/tile_rows.h"

enum {
  ALIGNMENT = 64,
  SUMMED_VECTORS = 8,                     /* that are interpolated together */
  PRODUCT_ROWS = VECTOR_REGISTERS * 3 / 8 /* that are multiplied together; each has two sums */
};

/* The inputs of a part, which are padded to an even number. */
INLINE int depth_of(const kairos_lattice_shape *shape) { return (shape->members + shape->statics + 1) / 2 * 2; }
INLINE int slice_length(const kairos_lattice_shape *shape) { return shape->parts * depth_of(shape); }
INLINE int slices_of(const kairos_lattice_shape *shape) { return vectors_for(shape->members + shape->has_control); }
INLINE size_t rounded_up(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

static size_t slot_bytes(const kairos_lattice_shape *shape) {
  return rounded_up((size_t)slices_of(shape) * slice_length(shape) * sizeof(vec), ALIGNMENT);
}

static void pack(const kairos_lattice_shape *shape, const double *weights, void *slot) {
  const int inputs = shape->members + shape->statics;
  const int width = shape->members + 1;
  vec *out = slot;
  for (int first = 0; first < shape->members + shape->has_control; first += LANES) {
    for (int part = 0; part < shape->parts; part++) {
      for (int i = 0; i < inputs; i++) {
        const double *row = weights + ((size_t)part * inputs + i) * width + first;
        vec values = {0};
        if (first + LANES <= width) values = load_doubles(row);
        for (int lane = 0; first + LANES > width && first + lane < width; lane++) values[lane] = (real)row[lane];
        *out++ = values;
      }
      if (inputs < depth_of(shape)) *out++ = splat(0);
    }
  }
}

typedef struct {
  tile_rows rows;
  char *needed; /* [layer], by the segment in hand */
  vec *lines;   /* [line][slice] */
  vec *columns; /* [column of the segment][layer][slice] */
  vec *matrix;  /* one point's or one level's slice */
  const vec **terms;
  real *coefficients;
} workspace;

static void *take(char *memory, size_t *used, size_t bytes) {
  void *start = memory ? memory + *used : NULL;
  *used += rounded_up(bytes, ALIGNMENT);
  return start;
}

/* Points the arrays into `memory`, unless that is NULL. Returns the bytes that they take. */
static size_t lay_out(workspace *work, const kairos_lattice_shape *shape, char *memory) {
  tile_rows *rows = &work->rows;
  const size_t slice_bytes = slice_length(shape) * sizeof(vec);
  const size_t most_terms = larger(shape->parts, KAIROS_MOST_LINES);
  size_t used = 0;
  rows->is_single = IS_SINGLE;
  rows->anomaly_pitch = rounded_up(depth_of(shape), DOUBLE_LANES);
  rows->product_pitch = (size_t)slices_of(shape) * LANES;
  rows->row_starts = take(memory, &used, shape->tile_points * sizeof(int32_t));
  rows->runs = take(memory, &used, shape->tile_points * sizeof(const kairos_lattice_run *));
  rows->anomalies = take(memory, &used, shape->tile_rows * rows->anomaly_pitch * sizeof(real));
  rows->products = take(memory, &used, shape->tile_rows * rows->product_pitch * sizeof(real));
  rows->panel = take(memory, &used, (rows->anomaly_pitch + rows->product_pitch + 1) * PANEL_ROWS * sizeof(double));
  work->needed = take(memory, &used, shape->layers);
  work->lines = take(memory, &used, KAIROS_MOST_LINES * slice_bytes);
  work->columns = take(memory, &used, (size_t)KAIROS_SEGMENT_COLUMNS * shape->layers * slice_bytes);
  work->matrix = take(memory, &used, slice_bytes);
  work->terms = take(memory, &used, most_terms * sizeof(const vec *));
  work->coefficients = take(memory, &used, most_terms * sizeof(real));
  return used;
}

static size_t workspace_bytes(const kairos_lattice_shape *shape) {
  workspace work;
  return lay_out(&work, shape, NULL);
}

INLINE void sum_vectors(const int width, const int count, const vec *const *terms, const real *coefficients, int first,
                        vec *restrict out) {
  vec sums[SUMMED_VECTORS];
  UNROLLED for (int i = 0; i < width; i++) sums[i] = splat(0);
  for (int t = 0; t < count; t++) {
    const vec coefficient = splat(coefficients[t]);
    UNROLLED for (int i = 0; i < width; i++) sums[i] = add_product(sums[i], coefficient, terms[t][first + i]);
  }
  UNROLLED for (int i = 0; i < width; i++) out[first + i] = sums[i];
}

/* The weighted sum of `count` arrays of an even number of vectors. */
INLINE void combine(const int count, const vec *const *terms, const real *coefficients, int length, vec *out) {
  int first = 0;
  for (; first + SUMMED_VECTORS <= length; first += SUMMED_VECTORS)
    sum_vectors(SUMMED_VECTORS, count, terms, coefficients, first, out);
  for (; first < length; first += 2) sum_vectors(2, count, terms, coefficients, first, out);
}

static void find_coefficients(double share, real *coefficients) {
  for (int k = 0; k < KAIROS_STENCIL; k++) coefficients[k] = (real)kairos_coefficient(KAIROS_CUBIC, share, k);
}

INLINE void multiply_rows(const int rows, const tile_rows *tile, size_t first, int slice, const vec *matrix,
                          int depth) {
  const size_t pitch = tile->anomaly_pitch;
  const real *anomalies = (const real *)tile->anomalies + first * pitch;
  vec even[PRODUCT_ROWS];
  vec odd[PRODUCT_ROWS];
  UNROLLED for (int r = 0; r < rows; r++) {
    even[r] = splat(0);
    odd[r] = splat(0);
  }
  for (int i = 0; i < depth; i += 2) {
    const vec of_even = in_register(matrix[i]);
    const vec of_odd = in_register(matrix[i + 1]);
    UNROLLED for (int r = 0; r < rows; r++) {
      even[r] = add_product(even[r], splat(anomalies[r * pitch + i]), of_even);
      odd[r] = add_product(odd[r], splat(anomalies[r * pitch + i + 1]), of_odd);
    }
  }
  real *products = (real *)tile->products + first * tile->product_pitch + (size_t)slice * LANES;
  UNROLLED for (int r = 0; r < rows; r++) * (vec *)(products + r * tile->product_pitch) = even[r] + odd[r];
}

static void multiply(const tile_rows *tile, size_t first, int count, int slice, const vec *matrix) {
  const int depth = depth_of(&tile->job->shape);
  for (int done = 0; done < count;) {
    const int piece = next_piece(count - done, PRODUCT_ROWS);
    WITH_CONSTANT(rows, piece, PRODUCT_ROWS, multiply_rows(rows, tile, first + done, slice, matrix, depth));
    done += piece;
  }
}

static int is_solved(const tile_rows *tile, int32_t listed) {
  return tile->job->used[listed] > 0 && tile->runs[listed - tile->first]->rows > 0;
}

/* Step 3 of stencils.h, or the sum of the parts for each level; and then the product. */
static void update_point(const workspace *work, int32_t listed, int slice, const vec *layers) {
  const tile_rows *tile = &work->rows;
  const kairos_lattice_job *job = tile->job;
  const kairos_lattice_run *run = tile->runs[listed - tile->first];
  const int parts = job->shape.parts;
  const int depth = depth_of(&job->shape);
  const vec *weights = layers + (size_t)job->stencils.layer_of[listed] * parts * depth;
  size_t row = tile->row_starts[listed - tile->first];

  if (parts > 1) {
    for (int part = 0; part < parts; part++) work->terms[part] = weights + (size_t)part * depth;
    for (const kairos_level_rows *level = run->levels; level < run->levels + run->level_count; level++) {
      for (int part = 0; part < parts; part++)
        work->coefficients[part] = (real)job->level_factors[(size_t)level->level * parts + part];
      combine(parts, work->terms, work->coefficients, depth, work->matrix);
      multiply(tile, row, level->rows, slice, work->matrix);
      row += level->rows;
    }
    return;
  }
  if (job->stencils.upward[listed] > 0) {
    const vec *terms[KAIROS_STENCIL] = {weights - depth, weights, weights + depth, weights + 2 * depth};
    real coefficients[KAIROS_STENCIL];
    find_coefficients(job->stencils.upward[listed], coefficients);
    combine(KAIROS_STENCIL, terms, coefficients, depth, work->matrix);
    weights = work->matrix;
  }
  multiply(tile, row, run->rows, slice, weights);
}

/* Marks the layers that a segment's points need, and gives the range that has them all. */
static void mark_layers(const workspace *work, int32_t first_listed, int32_t end_listed, int *first, int *end) {
  const kairos_stencils *stencils = &work->rows.job->stencils;
  *first = stencils->layers;
  *end = 0;
  for (int32_t listed = first_listed; listed < end_listed; listed++) {
    if (!is_solved(&work->rows, listed)) continue;
    const int is_between = stencils->upward[listed] > 0;
    const int lowest = stencils->layer_of[listed] - is_between;
    const int count = is_between ? KAIROS_STENCIL : 1;
    for (int k = 0; k < count; k++) work->needed[lowest + k] = 1;
    *first = smaller(*first, lowest);
    *end = larger(*end, lowest + count);
  }
}

static void update_segment(const workspace *work, int32_t segment, int slice) {
  const kairos_lattice_job *job = work->rows.job;
  const kairos_stencils *stencils = &job->stencils;
  const int lines = stencils->lines;
  const int length = slice_length(&job->shape);
  const size_t column_length = (size_t)stencils->layers * length;
  const int32_t first_column = stencils->segment_starts[segment];
  const int columns = stencils->segment_starts[segment + 1] - first_column;
  const int32_t *starts = stencils->column_starts + first_column;
  int first_layer = 0;
  int end_layer = 0;
  mark_layers(work, starts[0], starts[columns], &first_layer, &end_layer);

  real along[KAIROS_MOST_LINES][KAIROS_STENCIL];
  real across[KAIROS_SEGMENT_COLUMNS][KAIROS_MOST_LINES];
  const vec *line_sums[KAIROS_MOST_LINES];
  for (int line = 0; line < lines; line++) {
    find_coefficients(stencils->along[(size_t)segment * lines + line], along[line]);
    line_sums[line] = work->lines + (size_t)line * length;
    for (int c = 0; c < columns; c++)
      across[c][line] = (real)kairos_line_coefficient(stencils, KAIROS_CUBIC, first_column + c, line);
  }

  const int32_t *nodes = stencils->nodes + (size_t)segment * lines * KAIROS_STENCIL;
  const vec *slices = (const vec *)job->weights + (size_t)slice * length;
  const size_t slot_length = slot_bytes(&job->shape) / sizeof(vec);
  for (int layer = first_layer; layer < end_layer; layer++) {
    if (!work->needed[layer]) continue;
    work->needed[layer] = 0;
    for (int line = 0; line < lines; line++) {
      const vec *terms[KAIROS_STENCIL];
      for (int k = 0; k < KAIROS_STENCIL; k++) {
        const int32_t reference =
            stencils->references[kairos_key_of(stencils, nodes[line * KAIROS_STENCIL + k], layer)];
        terms[k] = slices + job->slots[reference] * slot_length;
      }
      combine(KAIROS_STENCIL, terms, along[line], length, work->lines + (size_t)line * length);
    }
    for (int c = 0; c < columns; c++)
      combine(lines, line_sums, across[c], length, work->columns + c * column_length + (size_t)layer * length);
  }

  for (int c = 0; c < columns; c++) {
    for (int32_t listed = starts[c]; listed < starts[c + 1]; listed++) {
      if (is_solved(&work->rows, listed)) update_point(work, listed, slice, work->columns + c * column_length);
    }
  }
}

/* Finds each point's run and rows. Returns whether any of them needs a product. */
static int place_rows(tile_rows *tile) {
  const kairos_stencils *stencils = &tile->job->stencils;
  const kairos_lattice_run *run = tile->job->runs;
  for (int32_t i = tile->first; i < tile->end; i++) {
    while (stencils->points[stencils->by_point[i]] >= run->first + run->count) run++;
    tile->runs[stencils->by_point[i] - tile->first] = run;
  }
  int32_t rows = 0;
  int any_is_solved = 0;
  for (int32_t listed = tile->first; listed < tile->end; listed++) {
    tile->row_starts[listed - tile->first] = rows;
    rows += tile->runs[listed - tile->first]->rows;
    any_is_solved |= is_solved(tile, listed);
  }
  return any_is_solved;
}

static int64_t update_tile(const kairos_lattice_job *job, int64_t tile, void *memory) {
  const kairos_stencils *stencils = &job->stencils;
  const int32_t first_segment = stencils->tile_starts[tile];
  const int32_t end_segment = stencils->tile_starts[tile + 1];
  workspace work = {.rows = {.job = job,
                             .first = stencils->column_starts[stencils->segment_starts[first_segment]],
                             .end = stencils->column_starts[stencils->segment_starts[end_segment]]}};
  lay_out(&work, &job->shape, memory);
  if (place_rows(&work.rows)) {
    memset(work.needed, 0, stencils->layers);
    gather_anomalies(&work.rows);
    for (int slice = 0; slice < slices_of(&job->shape); slice++) {
      for (int32_t segment = first_segment; segment < end_segment; segment++) update_segment(&work, segment, slice);
    }
  }
  return finish_tile(&work.rows);
}

const kairos_lattice_kernels KERNEL_NAME(lattice) = {slot_bytes, pack, workspace_bytes, update_tile};
