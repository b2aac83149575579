#include "model.h"

#include <math.h>

#include "../twin_support.h"

static const double DEFORMATION_RADIUS = 8, BETA = 0.02, DRAG = 0.02, VISCOSITY = 0.01, FORCING = 0.06, STEP = 0.4;
enum { FORCED_WAVES = 5, STEPS = 2, PADDED = SIDE + 2 };

/* Hartley's transform is its own inverse, and makes the Laplacian diagonal. */
static double hartley[CELLS], inverse[CELLS], forcing[SIDE];

void start_model(void) {
  for (int y = 0; y < SIDE; y++) {
    forcing[y] = FORCING * cos(2 * PI * FORCED_WAVES * y / SIDE);
    for (int x = 0; x < SIDE; x++) {
      hartley[y * SIDE + x] = (cos(2 * PI * x * y / SIDE) + sin(2 * PI * x * y / SIDE)) / sqrt(SIDE);
      inverse[y * SIDE + x] =
          1 / (2 * cos(2 * PI * x / SIDE) + 2 * cos(2 * PI * y / SIDE) - 4 - pow(DEFORMATION_RADIUS, -2));
    }
  }
}

static void multiply(const double *restrict a, const double *restrict b, double *restrict product) {
  for (int i = 0; i < SIDE; i++) {
    double row[SIDE] = {0};
    for (int k = 0; k < SIDE; k++) {
      for (int j = 0; j < SIDE; j++) row[j] += a[i * SIDE + k] * b[k * SIDE + j];
    }
    for (int j = 0; j < SIDE; j++) product[i * SIDE + j] = row[j];
  }
}

/* From potential vorticity to the stream function. */
static void invert(double *field) {
  double half[CELLS];
  multiply(hartley, field, half), multiply(half, hartley, field);
  for (int i = 0; i < CELLS; i++) field[i] *= inverse[i];
  multiply(hartley, field, half), multiply(half, hartley, field);
}

static void pad(const double *field, double padded[PADDED][PADDED]) {
  for (int y = 0; y < PADDED; y++) {
    for (int x = 0; x < PADDED; x++) padded[y][x] = field[(y + SIDE - 1) % SIDE * SIDE + (x + SIDE - 1) % SIDE];
  }
}

/* These two take the address of a cell in a padded field. */
static double laplacian(const double *a) { return a[1] + a[-1] + a[PADDED] + a[-PADDED] - 4 * a[0]; }

/* Arakawa's, which keeps energy and enstrophy. */
static double jacobian(const double *a, const double *b) {
  enum { E = 1, W = -1, N = PADDED, S = -PADDED };
  return ((a[E] - a[W]) * (b[N] - b[S]) - (a[N] - a[S]) * (b[E] - b[W]) + a[E] * (b[N + E] - b[S + E]) -
          a[W] * (b[N + W] - b[S + W]) - a[N] * (b[N + E] - b[N + W]) + a[S] * (b[S + E] - b[S + W]) +
          b[N] * (a[N + E] - a[N + W]) - b[S] * (a[S + E] - a[S + W]) - b[E] * (a[N + E] - a[S + E]) +
          b[W] * (a[N + W] - a[S + W])) /
         12;
}

static void tendency(const double *state, double *result) {
  double stream[PADDED][PADDED], vorticity[PADDED][PADDED];
  pad(state, stream);
  for (int i = 0; i < CELLS; i++) result[i] = laplacian(&stream[i / SIDE + 1][i % SIDE + 1]);
  pad(result, vorticity);
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) {
      const double *psi = &stream[y + 1][x + 1], *zeta = &vorticity[y + 1][x + 1];
      result[y * SIDE + x] =
          forcing[y] - jacobian(psi, zeta) - BETA * (psi[1] - psi[-1]) / 2 - DRAG * *zeta + VISCOSITY * laplacian(zeta);
    }
  }
  invert(result);
}

void advance_flows(int count, double *states) {
  for (int step = 0; step < STEPS; step++) runge_kutta(tendency, STEP, count, CELLS, states);
}
