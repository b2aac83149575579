#include "localization/geometry.h"

#include <math.h>

/* Without FMA, so that both versions give the same bits. Static, since GCC would export the clones whatever their
 * visibility. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORIZED static __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED static
#endif
#define INLINE static inline __attribute__((always_inline))

static const double earth_radius = 6371, pi = 3.14159265358979323846;

/* Exact at multiples of 90°, and the same in either convention of longitude. */
static void sine_and_cosine(double degrees, double *sine, double *cosine) {
  const double turn = remainder(degrees, 360), quarters = rint(turn / 90), angle = (turn - 90 * quarters) * (pi / 180);
  const double cycle[4] = {sin(angle), cos(angle), -sin(angle), -cos(angle)};
  *sine = cycle[((int)quarters + 4) % 4];
  *cosine = cycle[((int)quarters + 5) % 4];
}

void kairos_embed(const kairos_geometry *geometry, const double *coordinates, double *position) {
  if (geometry->sphere) {
    double parallel = 0;
    sine_and_cosine(coordinates[0], &position[1], &position[0]);
    sine_and_cosine(coordinates[1], &position[2], &parallel);
    position[0] *= parallel;
    position[1] *= parallel;
    return;
  }
  for (int axis = 0; axis < 3; axis++) {
    const double x = axis < geometry->axes ? coordinates[axis] : 0, period = geometry->periods[axis];
    position[axis] = isinf(period) ? x : fmod(x, period) + (x < 0 ? period : 0);
  }
}

double kairos_chord(const kairos_geometry *geometry, double distance) {
  if (!geometry->sphere) return distance;
  return distance > pi * earth_radius ? 3 : 2 * sin(distance / (2 * earth_radius));
}

INLINE double arc_of(double chord) { return 2 * earth_radius * asin(chord < 2 ? chord / 2 : 1); }

INLINE double gap_squared(double a, double b, double period) {
  const double direct = fabs(a - b), around = period - direct, gap = around < direct ? around : direct;
  return gap * gap;
}

double kairos_distance(const kairos_geometry *geometry, const double *a, const double *b) {
  double squared = 0;
  for (int axis = 0; axis < 3; axis++) squared += gap_squared(a[axis], b[axis], geometry->periods[axis]);
  return geometry->sphere ? arc_of(sqrt(squared)) : sqrt(squared);
}

/* The outer piece is factored, so that it cannot turn negative near the cutoff. */
INLINE double gaspari_cohn(double ratio) {
  const double r = 2 * ratio, rest = (2 - r) * (2 - r);
  const double inner = 1 + r * r * (-5.0 / 3 + r * (5.0 / 8 + r * (0.5 - 0.25 * r)));
  const double outer = rest * rest * (r * (r + 2) - 0.5) / (12 * r);
  return r <= 1 ? inner : outer;
}

/* Multiplies each weight by the taper at ratio = distance/cutoff. */
INLINE void apply_taper(const kairos_geometry *geometry, int64_t count, const double *restrict ratio,
                        double *restrict weights) {
  if (geometry->taper == KAIROS_TAPER_GASPARI_COHN) {
    for (int64_t i = 0; i < count; i++) weights[i] *= gaspari_cohn(ratio[i]);
  } else if (geometry->taper == KAIROS_TAPER_GAUSSIAN) {
    const double rate = -0.5 * geometry->cutoff_in_sigmas * geometry->cutoff_in_sigmas;
    for (int64_t i = 0; i < count; i++) weights[i] *= exp(rate * ratio[i] * ratio[i]);
  }
  for (int64_t i = 0; i < count; i++) weights[i] = ratio[i] < 1 ? weights[i] : 0;
}

INLINE double vertical_ratio(double rise, double cutoff) { return isnan(rise) ? 0 : fabs(rise) / cutoff; }

double kairos_weight(const kairos_geometry *geometry, double distance, double cutoff, double rise,
                     double vertical_cutoff) {
  const double ratios[2] = {distance / cutoff, vertical_ratio(rise, vertical_cutoff)};
  double weights[2] = {1, 1};
  apply_taper(geometry, 2, ratios, weights);
  return weights[0] * weights[1];
}

/* Leaves each site's squared chord in `squared`, or −1 if it is out of reach. */
INLINE void measure(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                    double cutoff) {
  const double *x = sites->position[0], *y = sites->position[1], *z = sites->position[2], *own = sites->chord_squared;
  const double x0 = position[0], y0 = position[1], z0 = position[2], height = position[KAIROS_HEIGHT];
  const double px = geometry->periods[0], py = geometry->periods[1], pz = geometry->periods[2];
  const double chord = kairos_chord(geometry, cutoff), general = chord * chord;
  const int64_t count = sites->count;
  double *restrict squared = sites->squared;
  for (int64_t k = 0; k < count; k++) {
    const double sum = gap_squared(x[k], x0, px) + gap_squared(y[k], y0, py) + gap_squared(z[k], z0, pz);
    squared[k] = sum < (own[k] > 0 ? own[k] : general) ? sum : -1;
  }
  if (!geometry->vertical) return;
  const double *heights = sites->position[KAIROS_HEIGHT], *reach = sites->vertical_cutoff;
  for (int64_t k = 0; k < count; k++) squared[k] = fabs(heights[k] - height) >= reach[k] ? -1 : squared[k];
}

VECTORIZED int64_t count_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                              double cutoff) {
  measure(geometry, sites, position, cutoff);
  const double *squared = sites->squared;
  double *restrict reached = sites->reached;
  int64_t near = 0;
  for (int64_t k = 0, count = sites->count; k < count; k++) {
    near += squared[k] >= 0;
    reached[k] += squared[k] >= 0 ? 1 : 0;
  }
  return near;
}

VECTORIZED void weigh_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                           double cutoff, int32_t *columns, double *weights) {
  measure(geometry, sites, position, cutoff);
  int32_t *restrict hits = sites->hits;
  double *restrict ratio = sites->ratio;
  int64_t near = 0;
  for (int64_t k = 0, count = sites->count; k < count; k++) {
    hits[near] = (int32_t)k;
    near += sites->squared[k] >= 0;
  }
  for (int64_t i = 0; i < near; i++) {
    const double own = sites->cutoff[hits[i]];
    columns[i] = sites->column[hits[i]];
    weights[i] = sites->squared[hits[i]];
    ratio[i] = own > 0 ? own : cutoff;
  }
  for (int64_t i = 0; i < near; i++) weights[i] = sqrt(weights[i]);
  for (int64_t i = 0; geometry->sphere && i < near; i++) weights[i] = arc_of(weights[i]);
  if (geometry->taper == KAIROS_TAPER_DISTANCE) return;

  for (int64_t i = 0; i < near; i++) {
    ratio[i] = weights[i] / ratio[i];
    weights[i] = 1;
  }
  apply_taper(geometry, near, ratio, weights);
  if (!geometry->vertical) return;
  for (int64_t i = 0; i < near; i++) {
    const double rise = sites->position[KAIROS_HEIGHT][hits[i]] - position[KAIROS_HEIGHT];
    ratio[i] = vertical_ratio(rise, sites->vertical_cutoff[hits[i]]);
  }
  apply_taper(geometry, near, ratio, weights);
}

int64_t kairos_count_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                          double cutoff) {
  return count_near(geometry, sites, position, cutoff);
}

void kairos_weigh_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                       double cutoff, int32_t *columns, double *weights) {
  weigh_near(geometry, sites, position, cutoff, columns, weights);
}
