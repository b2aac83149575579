/* Dividing the reading of a file among the ranks. */
#ifndef KAIROS_SHARES_H
#define KAIROS_SHARES_H

#include <stdio.h>

#include "support/context.h"

struct range {
  int64_t begin, end;
};

/* This rank's share of so many things. */
struct range share_of(struct context *ctx, int64_t count);

struct lines {
  int64_t begin, end; /* in bytes, each at the start of a line or at the file's end */
  int64_t first;      /* the number of the line at `begin` */
};

/* Collective: this rank's share of the lines from the byte `from` on, where the line `first` starts. In a CSV file, a
 * lone CR ends a line too, and no share starts within quotes. Leaves the file at `begin`. */
struct lines share_lines(struct context *ctx, FILE *file, int64_t from, int64_t first, bool is_csv);

#endif
