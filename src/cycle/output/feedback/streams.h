/* For the feedback that is no NetCDF file: rank 0 reads the input again, and writes the result as it goes. */
#ifndef KAIROS_FEEDBACK_STREAMS_H
#define KAIROS_FEEDBACK_STREAMS_H

#include <stdio.h>

#include "output/feedback/outcome.h"

struct streams {
  FILE *input, *result;
};

/* The steps of one format, which only rank 0 takes. The last may be NULL. */
struct stream_writer {
  bool (*begin)(struct context *ctx, struct streams streams, void *writer);
  bool (*put)(struct context *ctx, const struct outcome *outcome, void *writer);
  bool (*end)(struct context *ctx, void *writer);
};

/* Collective: puts the outcomes of a file with one source, in their order. */
bool write_stream(struct context *ctx, const struct feedback *feedback, struct stream_writer steps, void *writer);

/* For an input that is not as it was read. Returns false. */
bool fail_as_changed(struct context *ctx, const struct feedback *feedback);

#endif
