/* The binary encoding of obs_seq files. A failure names neither the file nor the place. */
#ifndef KAIROS_DART_BINARY_H
#define KAIROS_DART_BINARY_H

#include "observations/dart/sequence.h"

/* The bytes of an integer, of a real in single precision, and of the markers of its length around each record. */
#define WORD ((int64_t)sizeof(int32_t))

bool read_binary_header(struct context *ctx, struct obs_seq *sequence);
bool read_binary_record(struct context *ctx, struct obs_seq *sequence);

/* Reads ahead until `count` of Fortran's records are held, or the file ends. */
bool read_ahead(struct context *ctx, struct obs_seq *sequence, int64_t count);

/* Copies a number between the file's byte order and ours. */
void copy_in_order(const struct obs_seq *sequence, void *to, const void *from, int64_t bytes);

#endif
