/* Moves state rows between the fields and the workspace's tile, as its first `count` panels describe them. */
#ifndef KAIROS_CPU_TILE_H
#define KAIROS_CPU_TILE_H

#include "solver/rational/cpu/kernels/workspace.h"

#define load_tile ISA_NAME(load_tile)
void load_tile(workspace *work, int count);

/* Writes the writable rows alone. */
#define store_tile ISA_NAME(store_tile)
void store_tile(const workspace *work, int count);

#endif
