/* Reading DART's obs_seq files in turn, as text or as Fortran's records in either byte order and precision. */
#ifndef KAIROS_OBS_SEQ_H
#define KAIROS_OBS_SEQ_H

#include "observations/dart/sequence.h"

/* Leaves the file at its start. */
bool is_obs_seq(FILE *file);

/* These fail without naming the file or the place. The first reads the header. */
bool open_obs_seq(struct context *ctx, FILE *file, struct obs_seq *sequence);
bool has_record(struct context *ctx, struct obs_seq *sequence, bool *has);
bool read_record(struct context *ctx, struct obs_seq *sequence);

#endif
