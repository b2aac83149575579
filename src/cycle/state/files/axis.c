/* Reads coordinates, whose dimensions may be in another order than their variable's. */
#include "state/files/axis.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "state/files/companion.h"

/* One member may store a coordinate in single precision and another in double. A zero may have been rounded too. */
#define RELATIVE_TOLERANCE (2 * FLT_EPSILON)
#define ABSOLUTE_TOLERANCE 1e-12

int64_t coordinate_length(const struct storage *storage, const struct companion *coordinate) {
  int64_t count = 1;
  for (int d = 0; d < coordinate->array->rank; d++)
    if (is_spatial(storage, coordinate->along[d])) count *= (int64_t)coordinate->array->lengths[d];
  return count;
}

/* Gives the values in the order in which the array stores them. */
static bool read_for_member(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                            const struct array *array, size_t member, double *values) {
  size_t start[MAX_DIMENSIONS];
  size_t count[MAX_DIMENSIONS];
  companion_start(storage, coordinate, member, start);
  for (int d = 0; d < array->rank; d++) count[d] = is_spatial(storage, coordinate->along[d]) ? array->lengths[d] : 1;
  return read_values(ctx, array, start, count, values);
}

/* `where` names the place of the expected values, for the message. */
static bool compare_values(struct context *ctx, const struct array *array, const double *values, const char *where,
                           const double *expected, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    bool is_off = fabs(values[i] - expected[i]) > RELATIVE_TOLERANCE * fabs(expected[i]) + ABSOLUTE_TOLERANCE;
    if (is_off || isnan(values[i]) != isnan(expected[i]))
      return fail(ctx, "%s: %s is %.9g at index %lld, but %.9g in %s; all members need the same grid", array->path,
                  array->name, values[i], (long long)i, expected[i], where);
  }
  return true;
}

/* Takes the values from the order of the coordinate's own dimensions into that of the variable's. */
static void reorder(const struct companion *coordinate, int64_t count, const double *stored, double *values) {
  int64_t lengths[MAX_SPANS] = {1, 1, 1};
  int64_t strides[MAX_SPANS] = {0};
  for (int s = 0; s < coordinate->span_count; s++) {
    int own = companion_dimension(coordinate, coordinate->spans[s]);
    lengths[s] = (int64_t)coordinate->array->lengths[own];
    strides[s] = 1;
    for (int other = 0; other < coordinate->span_count; other++) {
      int later = companion_dimension(coordinate, coordinate->spans[other]);
      if (later > own) strides[s] *= (int64_t)coordinate->array->lengths[later];
    }
  }

  for (int64_t i = 0; i < count; i++) {
    int64_t from = 0;
    int64_t rest = i;
    for (int s = MAX_SPANS - 1; s >= 0; s--) {
      from += rest % lengths[s] * strides[s];
      rest /= lengths[s];
    }
    values[i] = stored[from];
  }
}

bool read_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                     const struct array *array, double **values) {
  int64_t count = coordinate_length(storage, coordinate);
  double *stored = allocate(ctx, count, sizeof *stored);
  if (!read_for_member(ctx, storage, coordinate, array, 0, stored)) return false;

  double *buffer = allocate(ctx, count, sizeof *buffer);
  int along_members = companion_dimension(coordinate, storage->layout.place[MEMBER]);
  size_t members = along_members < 0 ? 1 : array->lengths[along_members];
  for (size_t member = 1; member < members; member++) {
    if (!read_for_member(ctx, storage, coordinate, array, member, buffer)) return false;
    if (!compare_values(ctx, array, buffer, "its first member", stored, count)) return false;
  }

  reorder(coordinate, count, stored, buffer);
  release(stored);
  *values = buffer;
  return true;
}

/* Their shapes may differ, as they do in the number of times. `theirs` is then fitted afresh. */
static bool lie_alike(const struct storage *storage, const struct companion *ours, const struct storage *there,
                      struct companion *theirs) {
  if (same_shape(ours->array, theirs->array)) return true;
  return fit_companion(there, BY_NAME, 0, theirs) && theirs->span_count == ours->span_count &&
         memcmp(theirs->spans, ours->spans, sizeof ours->spans) == 0 &&
         coordinate_length(storage, theirs) == coordinate_length(storage, ours);
}

bool compare_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                        const struct dataset *first, const struct storage *there, const struct dataset *other,
                        bool required) {
  const char *name = coordinate->array->name;
  struct companion ours = *coordinate;
  struct companion theirs = *coordinate;
  ours.array = find_array(first, name);
  theirs.array = find_array(other, name);
  if (!theirs.array)
    return !required || fail(ctx, "%s lacks the coordinate %s, which %s has", other->path, name, first->path);
  if (!ours.array || !lie_alike(storage, &ours, there, &theirs))
    return fail(ctx, "%s: the coordinate %s%s is not as in %s", other->path, name, shape_text(ctx, theirs.array),
                first->path);

  double *expected = NULL;
  double *values = NULL;
  bool same = read_coordinate(ctx, storage, &ours, ours.array, &expected) &&
              read_coordinate(ctx, there, &theirs, theirs.array, &values) &&
              compare_values(ctx, theirs.array, values, first->path, expected, coordinate_length(storage, &ours));
  release(expected);
  release(values);
  return same;
}
