/* The layout of classic NetCDF files, as far as it shows that one was cut short. */
#ifndef KAIROS_CLASSIC_H
#define KAIROS_CLASSIC_H

#include "dataset/dataset.h"

/* For a file of any NetCDF format, which is open as `id`. */
bool check_whole(struct context *ctx, const struct dataset *dataset, int id);

#endif
