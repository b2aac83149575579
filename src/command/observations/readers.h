/* One reader for each format. Each fills in the rest of `source`, which is lasting, and adds to the table. */
#ifndef KAIROS_COMMAND_READERS_H
#define KAIROS_COMMAND_READERS_H

#include <stdio.h>

#include "command/observations/table.h"

bool read_csv(FILE *file, struct source *source, struct table *table);
bool read_dart(FILE *file, struct source *source, struct table *table);
bool read_ioda(struct source *source, struct table *table);

#endif
