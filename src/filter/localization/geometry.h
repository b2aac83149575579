/* Positions are embedded in three Cartesian axes and a height, so that one search serves the plane, periodic boxes and
 * the sphere, where straight chords order pairs as great circles do. */
#ifndef KAIROS_GEOMETRY_H
#define KAIROS_GEOMETRY_H

#include <stdint.h>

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
  int vertical;
} kairos_geometry;

/* A horizontal cutoff, and its length between embedded positions. */
typedef struct {
  double distance, chord;
} kairos_cutoff;

/* How far the observations of a type reach. */
typedef struct {
  kairos_cutoff horizontal; /* 0 where the point's holds */
  double vertical;          /* infinite if there is none */
} kairos_reach;

typedef struct {
  double position[4];
  int32_t type;
  int32_t column; /* of Q */
} kairos_site;

#endif
