/* The elliptic functions have modulus k = √(1 − 1/b) for the range [1, b]. Only the complement k′ = 1/√b is ever
 * formed, since k rounds to 1 when b is large. */
#include "solver/rational/poles.h"

/* Relative. A member lies up to √m spreads from the mean, and 1,024 of them must stay within 10⁻¹² of the spread. */
static const double root_tolerance = 2e-14;
/* A divided difference loses a factor of about the poles' number squared. */
static const double gain_tolerance = 5e-17;
static const double pi = 3.14159265358979323846;

/* The complete integral K of the modulus with this complement, by the arithmetic-geometric mean. */
static double quarter_period(double complement) {
  double arithmetic = 1, geometric = complement;
  for (int step = 0; step < 12; step++) {
    const double product = arithmetic * geometric;
    arithmetic = (arithmetic + geometric) / 2;
    geometric = sqrt(product);
  }
  return pi / (2 * arithmetic);
}

/* sn(u)/cn(u) by Landen's transformation towards k = 1, where it is sinh. Nothing cancels for u ≤ K/2. */
static double elliptic_tangent(double u, double complement) {
  if (complement < 1e-30) return sinh(u);
  const double ratio = complement / (1 + sqrt(1 - complement * complement)), next = ratio * ratio;
  const double tangent = elliptic_tangent(u / (1 + next), next);
  return (1 + next) * tangent / (1 - next * tangent * tangent);
}

/* Returns the number of poles: N of them leave a relative error of 4·exp(−2πN·K′/K). */
static int fill_range(double bound, double tolerance, double *shift, double *weight) {
  const double complement = 1 / sqrt(bound), period = quarter_period(complement);
  const int count =
      (int)fmin(KAIROS_MAX_POLES, ceil(log(4 / tolerance) * period / (2 * pi * quarter_period(sqrt(1 - 1 / bound)))));
  for (int j = 0; j < count; j++) {
    const int mirrored = count - 1 - j;
    const double tangent = elliptic_tangent(((j < mirrored ? j : mirrored) + 0.5) * period / count, complement);
    shift[j] = j < mirrored ? tangent * tangent : bound / (tangent * tangent);
    weight[j] = 2 * period / (pi * count) * sqrt((1 + shift[j]) * (1 + shift[j] / bound));
  }
  for (int j = count; j < KAIROS_MAX_POLES; j++) shift[j] = 1, weight[j] = 0;
  return count;
}

/* The observations' space takes the sum at x = 1 to be exactly 1, and the gain multiplies any difference by x. */
static void divide_differences(const double *shift, double *weight) {
  double at_one = 0;
  for (int j = 0; j < KAIROS_MAX_POLES; j++) at_one += (weight[j] /= 1 + shift[j]) / (1 + shift[j]);
  for (int j = 0; j < KAIROS_MAX_POLES; j++) weight[j] /= at_one;
}

void kairos_poles_fill(kairos_poles *poles, int gain) {
  for (int range = 0; range < KAIROS_POLE_RANGES; range++) {
    double *shift = poles->shift[range], *weight = poles->weight[range];
    poles->count[range] = fill_range(ldexp(2, range), gain ? gain_tolerance : root_tolerance, shift, weight);
    if (gain) divide_differences(shift, weight);
  }
}
