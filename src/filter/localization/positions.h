/* Embeds coordinates, and measures and weighs single pairs of positions with the arithmetic of taper.h. */
#ifndef KAIROS_POSITIONS_H
#define KAIROS_POSITIONS_H

#include "localization/geometry.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills position[0 … 2] from valid horizontal coordinates. */
void kairos_embed(const kairos_geometry *geometry, const double *coordinates, double *position);

kairos_cutoff kairos_cutoff_of(const kairos_geometry *geometry, double distance);

double kairos_distance(const kairos_geometry *geometry, const double *a, const double *b);

/* The horizontal taper times the vertical one; `rise` is NaN where either end has no height. */
double kairos_weight(const kairos_geometry *geometry, double distance, double cutoff, double rise,
                     double vertical_cutoff);

#ifdef __cplusplus
}
#endif

#endif
