/* The relation of pressure to depth in the sea, and the warming of water that sinks. */
#include "state/model/seawater.h"

#include <math.h>

#include "grid/grid.h"

#define COMPRESSION 2.21e-6        /* Saunders' coefficient, in m/dbar². */
#define IPTS_68_PER_ITS_90 1.00024 /* The polynomial below takes the older scale of temperature. */
#define STANDARD_SALINITY 35

static double metres_per_decibar(double latitude) {
  double sine = sin(latitude * RADIANS_PER_DEGREE);
  return 1 - (5.92 + 5.25 * sine * sine) * 1e-3;
}

double depth_at_pressure(double pressure, double latitude) {
  return (metres_per_decibar(latitude) - COMPRESSION * pressure) * pressure;
}

double pressure_at_depth(double depth, double latitude) {
  double slope = metres_per_decibar(latitude);
  return 2 * depth / (slope + sqrt(slope * slope - 4 * COMPRESSION * depth));
}

/* The adiabatic lapse rate in K/dbar, by Bryden's polynomial in the temperature t and the pressure p. */
static double lapse_rate(double t, double salinity, double p) {
  double s = salinity - STANDARD_SALINITY;
  double surface = 3.5803e-5 + t * (8.5258e-6 + t * (-6.836e-8 + t * 6.6228e-10)) + s * (1.8932e-6 - 4.2393e-8 * t);
  double linear = 1.8741e-8 + t * (-6.7795e-10 + t * (8.733e-12 - t * 5.4481e-14)) + s * (-1.1351e-10 + 2.7759e-12 * t);
  double quadratic = -4.6206e-13 + t * (1.8676e-14 - t * 2.1687e-16);
  return surface + p * (linear + p * quadratic);
}

/* Takes one Runge-Kutta step down the adiabat. */
double in_situ_temperature(double potential_temperature, double salinity, double pressure) {
  double t = potential_temperature * IPTS_68_PER_ITS_90;
  double half = pressure / 2;

  double first = lapse_rate(t, salinity, 0);
  double second = lapse_rate(t + half * first, salinity, half);
  double third = lapse_rate(t + half * second, salinity, half);
  double fourth = lapse_rate(t + pressure * third, salinity, pressure);
  return (t + pressure * (first + 2 * (second + third) + fourth) / 6) / IPTS_68_PER_ITS_90;
}
