/* The text encoding of obs_seq files. A failure names neither the file nor the line. */
#ifndef KAIROS_DART_TEXT_H
#define KAIROS_DART_TEXT_H

#include "observations/dart/sequence.h"

bool read_text_header(struct context *ctx, struct obs_seq *sequence);
bool read_text_record(struct context *ctx, struct obs_seq *sequence);

/* Goes to the start of a line, and with `searches` on to the next observation. */
bool seek_record(struct context *ctx, struct obs_seq *sequence, int64_t offset, int64_t line, bool searches);

#endif
