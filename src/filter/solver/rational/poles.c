/* Computes the tables of poles.h from Jacobi's elliptic functions.
 *
 * For the range [1, b] those have the modulus k = √(1 − 1/b). Only its complement k′ = 1/√b is ever formed, since k
 * rounds to 1 when b is large. */
#include "solver/rational/poles.h"

/* These are relative errors. A member lies up to √m spreads from the mean, and 1,024 members must stay within 10⁻¹² of
 * the spread in double precision. */
static const double root_tolerance = 2e-14;
static const double single_root_tolerance = 2e-7;

/* The gain's function is a divided difference, which loses a factor of about the square of the number of poles. */
static const double gain_tolerance = 5e-17;
static const double single_gain_tolerance = 2e-9;

static const double pi = 3.14159265358979323846;

/* Returns the complete integral K of the modulus with this complement, by the arithmetic-geometric mean. */
static double quarter_period(double complement) {
  double arithmetic = 1;
  double geometric = complement;
  for (int step = 0; step < 12; step++) {
    const double product = arithmetic * geometric;
    arithmetic = (arithmetic + geometric) / 2;
    geometric = sqrt(product);
  }
  return pi / (2 * arithmetic);
}

/* Returns sn(u)/cn(u) by Landen's transformation towards k = 1, where it is sinh. Nothing cancels for u ≤ K/2. */
static double elliptic_tangent(double u, double complement) {
  if (complement < 1e-30) return sinh(u);
  const double ratio = complement / (1 + sqrt(1 - complement * complement));
  const double next = ratio * ratio;
  const double tangent = elliptic_tangent(u / (1 + next), next);
  return (1 + next) * tangent / (1 - next * tangent * tangent);
}

/* Returns the number of poles. N of them leave a relative error of 4·exp(−2πN·K′/K). */
static int fill_range(double bound, double tolerance, double *shift, double *weight) {
  const double complement = 1 / sqrt(bound);
  const double period = quarter_period(complement);
  const double needed = ceil(log(4 / tolerance) * period / (2 * pi * quarter_period(sqrt(1 - 1 / bound))));
  const int count = (int)fmin(KAIROS_MAX_POLES, needed);

  for (int j = 0; j < count; j++) {
    const int mirrored = count - 1 - j;
    const double tangent = elliptic_tangent(((j < mirrored ? j : mirrored) + 0.5) * period / count, complement);
    shift[j] = j < mirrored ? tangent * tangent : bound / (tangent * tangent);
    weight[j] = 2 * period / (pi * count) * sqrt((1 + shift[j]) * (1 + shift[j] / bound));
  }
  for (int j = count; j < KAIROS_MAX_POLES; j++) {
    shift[j] = 1;
    weight[j] = 0;
  }
  return count;
}

/* Turns the root's weights into the gain's. The dual path takes the sum at x = 1 to be exactly 1, and the gain
 * multiplies any difference by x, so the weights are scaled to make it so. */
static void divide_differences(const double *shift, double *weight) {
  double at_one = 0;
  for (int j = 0; j < KAIROS_MAX_POLES; j++) {
    weight[j] /= 1 + shift[j];
    at_one += weight[j] / (1 + shift[j]);
  }
  for (int j = 0; j < KAIROS_MAX_POLES; j++) weight[j] /= at_one;
}

static void fill_ranges(kairos_poles *poles, int gain, double tolerance) {
  for (int range = 0; range < KAIROS_POLE_RANGES; range++) {
    poles->count[range] = fill_range(ldexp(2, range), tolerance, poles->shift[range], poles->weight[range]);
    if (gain) divide_differences(poles->shift[range], poles->weight[range]);
  }
}

void kairos_poles_fill(kairos_poles *poles, int gain) {
  fill_ranges(poles, gain, gain ? gain_tolerance : root_tolerance);
}

void kairos_poles_fill_single(kairos_poles *poles, int gain) {
  fill_ranges(poles, gain, gain ? single_gain_tolerance : single_root_tolerance);
}
