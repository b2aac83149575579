/* From two positions to a weight. These use only operations that IEEE 754 rounds exactly, and must be compiled without
 * fused multiply-adds: every instruction set and every GPU then gives Q the same bits. They have no branches but
 * selections, so that loops over them vectorise. */
#ifndef KAIROS_TAPER_H
#define KAIROS_TAPER_H

#include <math.h>
#include <string.h>

#include "core/inline.h"
#include "localization/geometry.h"

#define KAIROS_EARTH_RADIUS 6371.0
#define KAIROS_PI 3.14159265358979323846

KAIROS_INLINE double kairos_gap_squared(double a, double b, double period) {
  const double direct = fabs(a - b), around = period - direct, gap = around < direct ? around : direct;
  return gap * gap;
}

KAIROS_INLINE double kairos_chord_squared(const kairos_geometry *geometry, const double *a, const double *b) {
  const double *periods = geometry->periods;
  return kairos_gap_squared(a[0], b[0], periods[0]) + kairos_gap_squared(a[1], b[1], periods[1]) +
         kairos_gap_squared(a[2], b[2], periods[2]);
}

/* For x up to 1/2, to 2·10⁻¹⁶. The polynomial is the Chebyshev interpolant of (asin(x)/x − 1)/x² in x². */
KAIROS_INLINE double kairos_small_arcsine(double x) {
  const double z = x * x, z2 = z * z, z4 = z2 * z2;
  const double low =
      (0.1666666666666665 + z * 0.07500000000020764) + z2 * (0.044642857103423646 + z * 0.03038194736709848);
  const double middle =
      (0.02237204763174451 + z * 0.017355259955786323) + z2 * (0.013929652902326633 + z * 0.011875494382636922);
  const double high =
      (0.0078029494773533175 + z * 0.01603551434914882) + z2 * (-0.010749050339697808 + z * 0.028169218060881414);
  return x + x * z * (low + z4 * (middle + z4 * high));
}

/* The great circle over a chord of the unit sphere that is at most 1. */
KAIROS_INLINE double kairos_short_arc(double chord) {
  return 2 * KAIROS_EARTH_RADIUS * kairos_small_arcsine(chord / 2);
}

KAIROS_INLINE double kairos_arc(double chord) {
  const double rest = chord < 2 ? 2 - chord : 0, arc = kairos_short_arc(chord <= 1 ? chord : sqrt(rest));
  return chord <= 1 ? arc : KAIROS_PI * KAIROS_EARTH_RADIUS - 2 * arc;
}

/* exp(−x) = 2ᵏ·exp(r), with |r| ≤ ln(2)/2 and Taylor's series; 0 where it would leave the normal numbers. */
KAIROS_INLINE double kairos_decay(double x) {
  const double rounder = 0x1.8p52, shifted = rounder - (x < 700 ? x : 700) * 1.4426950408889634, k = shifted - rounder;
  const double r = (-k * 0x1.62e42feep-1 - (x < 700 ? x : 700)) - k * 0x1.a39ef35793c76p-33, r2 = r * r, r4 = r2 * r2;
  const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const double high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  uint64_t bits = 0;
  double power = 0;
  memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 1023) << 52; /* k is in the low bits of `shifted` */
  memcpy(&power, &bits, sizeof power);
  return x < 700 ? power * (1 + (r + r2 * (low + r4 * (middle + r4 * high)))) : 0;
}

/* The outer piece is factored, so that it cannot turn negative near the cutoff. */
KAIROS_INLINE double kairos_gaspari_cohn(double ratio) {
  const double r = 2 * ratio, rest = (2 - r) * (2 - r);
  const double inner = 1 + r * r * (-5.0 / 3 + r * (5.0 / 8 + r * (0.5 - 0.25 * r)));
  const double outer = rest * rest * (r * (r + 2) - 0.5) / (12 * r);
  return r <= 1 ? inner : outer;
}

/* Any taper but KAIROS_TAPER_DISTANCE. */
KAIROS_INLINE double kairos_taper_at(kairos_taper taper, double cutoff_in_sigmas, double distance, double cutoff) {
  const double ratio = distance * (1 / cutoff), sigmas = ratio * cutoff_in_sigmas;
  const double weight = taper == KAIROS_TAPER_GASPARI_COHN ? kairos_gaspari_cohn(ratio)
                        : taper == KAIROS_TAPER_GAUSSIAN   ? kairos_decay(0.5 * sigmas * sigmas)
                                                           : 1;
  return distance < cutoff ? weight : 0;
}

/* Between two heights; 0 where either is NaN. */
KAIROS_INLINE double kairos_vertical_distance(double rise) { return rise == rise ? fabs(rise) : 0; }

KAIROS_INLINE double kairos_distance_over(const kairos_geometry *geometry, double chord_squared) {
  return geometry->sphere ? kairos_arc(sqrt(chord_squared)) : sqrt(chord_squared);
}

KAIROS_INLINE double kairos_weight_at(const kairos_geometry *geometry, double distance, double cutoff, double rise,
                                      double vertical_cutoff) {
  if (geometry->taper == KAIROS_TAPER_DISTANCE) return distance;
  const double sigmas = geometry->cutoff_in_sigmas, weight = kairos_taper_at(geometry->taper, sigmas, distance, cutoff);
  if (!geometry->vertical) return weight;
  return weight * kairos_taper_at(geometry->taper, sigmas, kairos_vertical_distance(rise), vertical_cutoff);
}

#endif
