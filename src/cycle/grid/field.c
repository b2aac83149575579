#include "grid/field.h"

#include <math.h>
#include <string.h>

#include "support/ranks.h"

struct halo {
  uint64_t *wanted; /* a bit for each of the grid's cells */
  bool planned;
  int64_t *cells, *asked; /* those that this rank fetches, ascending, and those that it sends */
  struct routes routes;   /* of the requests */
  void *columns;          /* [cell][level][member] */
};

static size_t element_size(kairos_element element) { return element == KAIROS_FLOAT ? sizeof(float) : sizeof(double); }

struct field new_field(struct context *ctx, const struct grid *grid, int64_t members, int64_t levels,
                       kairos_element element) {
  int64_t first = grid ? grid->starts[ctx->rank] : 0, count = grid ? grid->starts[ctx->rank + 1] - first : 1;
  void *data = allocate(ctx, members * levels * count, element_size(element));
  return (struct field){grid, members, levels, first, count, element, data, NULL};
}

bool is_wet(const struct field *field, int64_t level, int64_t cell) {
  for (int64_t member = 0; member < field->members; member++)
    if (!isfinite(field_value(field, field_index(field, member, level, cell)))) return false;
  return true;
}

void mark_wet(const struct field *field, int64_t level, bool *wet) {
  enum { STEP = 1024 };
  for (int64_t first = 0; first < field->count; first += STEP) {
    int64_t count = smaller(STEP, field->count - first);
    double zeros[STEP] = {0}; /* NaN once any member is not finite */
    for (int64_t member = 0; member < field->members; member++)
      for (int64_t i = 0, at = field_index(field, member, level, field->first + first); i < count; i++)
        zeros[i] += 0 * field_value(field, at + i);
    for (int64_t i = 0; i < count; i++) wet[first + i] |= zeros[i] == 0;
  }
}

static int64_t words_for(const struct grid *grid) { return grid->cells / 64 + 1; }

static struct halo *halo_of(struct context *ctx, struct field *field) {
  if (!field->halo) field->halo = allocate(ctx, 1, sizeof *field->halo);
  return field->halo;
}

void want_column(struct context *ctx, struct field *field, int64_t cell) {
  if (!field->grid || holds_cell(field, cell)) return;
  struct halo *halo = halo_of(ctx, field);
  if (!halo->wanted) halo->wanted = allocate(ctx, words_for(field->grid), sizeof *halo->wanted);
  halo->wanted[cell / 64] |= (uint64_t)1 << cell % 64;
}

static void plan_halo(struct context *ctx, const struct grid *grid, struct halo *halo) {
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  int64_t count = 0;
  for (int64_t word = 0; halo->wanted && word < words_for(grid); word++)
    for (uint64_t bits = halo->wanted[word]; bits; bits &= bits - 1) {
      halo->cells = make_room(ctx, halo->cells, count, sizeof *halo->cells);
      halo->cells[count] = 64 * word + __builtin_ctzll(bits);
      sent[owner_of(ctx, grid, halo->cells[count++])]++;
    }
  release(halo->wanted);
  halo->wanted = NULL;
  halo->routes = plan_routes(ctx, sent);
  halo->asked = exchange(ctx, halo->routes, halo->cells, sizeof *halo->cells);
  halo->planned = true;
}

void update_halo(struct context *ctx, struct field *field) {
  if (!field->grid || ctx->ranks == 1) return;
  struct halo *halo = halo_of(ctx, field);
  if (!halo->planned) plan_halo(ctx, field->grid, halo);
  size_t column = field->members * field->levels * element_size(field->element);
  struct field packed = {.element = field->element, .data = allocate(ctx, halo->routes.received_count, column)};
  for (int64_t c = 0, at = 0; c < halo->routes.received_count; c++)
    for (int64_t level = 0; level < field->levels; level++)
      for (int64_t member = 0; member < field->members; member++)
        set_field_value(&packed, at++, field_value(field, field_index(field, member, level, halo->asked[c])));
  release(halo->columns);
  halo->columns = exchange(ctx, reversed(halo->routes), packed.data, column);
  release(packed.data);
}

void get_members(const struct field *field, int64_t level, int64_t cell, double *values) {
  const void *data = field->data;
  int64_t at = field_index(field, 0, level, cell), stride = field->levels * field->count;
  if (!holds_cell(field, cell)) {
    int64_t low = 0, high = field->halo->routes.sent_count;
    while (high - low > 1) {
      int64_t middle = (low + high) / 2;
      *(cell < field->halo->cells[middle] ? &high : &low) = middle;
    }
    data = field->halo->columns, at = (low * field->levels + level) * field->members, stride = 1;
  }
  if (field->element == KAIROS_FLOAT)
    for (int64_t member = 0; member < field->members; member++)
      values[member] = ((const float *)data)[at + member * stride];
  else
    for (int64_t member = 0; member < field->members; member++)
      values[member] = ((const double *)data)[at + member * stride];
}
