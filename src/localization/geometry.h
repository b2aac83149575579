/* Distances and tapers. Positions are embedded in three Cartesian axes and a height, so that one search serves the
 * plane, periodic boxes and the sphere, where straight chords order pairs as great circles do. */
#ifndef KAIROS_GEOMETRY_H
#define KAIROS_GEOMETRY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KAIROS_HEIGHT = 3 }; /* the index of the height in a position; NaN there means none */

typedef enum {
  KAIROS_TAPER_GASPARI_COHN,
  KAIROS_TAPER_GAUSSIAN,
  KAIROS_TAPER_BOXCAR,
  KAIROS_TAPER_DISTANCE /* no taper: the horizontal distance stands in the weight's place */
} kairos_taper;

typedef struct {
  int sphere;
  int axes;          /* horizontal, as the user counts them */
  double periods[3]; /* infinite where there is none */
  kairos_taper taper;
  double cutoff_in_sigmas;
  double vertical_reach; /* the greatest vertical cutoff; infinite if heights rule nothing out */
  int vertical;
} kairos_geometry;

/* Fills position[0 … 2] from valid horizontal coordinates. */
void kairos_embed(const kairos_geometry *geometry, const double *coordinates, double *position);

/* The length, between embedded positions, of a distance. */
double kairos_chord(const kairos_geometry *geometry, double distance);

double kairos_distance(const kairos_geometry *geometry, const double *a, const double *b);

/* The horizontal taper times the vertical one; `rise` is NaN where either end has no height. */
double kairos_weight(const kairos_geometry *geometry, double distance, double cutoff, double rise,
                     double vertical_cutoff);

/* The sites that may be near some of a group of points, in the order of their IDs; an array per property. */
typedef struct {
  int64_t count;
  double *position[4];
  double *cutoff, *chord_squared; /* 0 where the point's cutoff holds */
  double *vertical_cutoff;
  int32_t *column;
  double *reached;         /* kairos_count_near adds 1 for each point that the site is near */
  double *squared, *ratio; /* scratch */
  int32_t *hits;           /* scratch */
} kairos_candidates;

int64_t kairos_count_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                          double cutoff);

/* Writes as many columns and weights as kairos_count_near counts. */
void kairos_weigh_near(const kairos_geometry *geometry, const kairos_candidates *sites, const double *position,
                       double cutoff, int32_t *columns, double *weights);

#ifdef __cplusplus
}
#endif

#endif
