/* One writer of feedback for each format. All are collective, and only rank 0 writes. */
#ifndef KAIROS_FEEDBACK_WRITERS_H
#define KAIROS_FEEDBACK_WRITERS_H

#include "output/feedback/outcome.h"

bool write_csv_feedback(struct context *ctx, const struct feedback *feedback);
bool write_dart_feedback(struct context *ctx, const struct feedback *feedback);
bool write_ioda_feedback(struct context *ctx, const struct feedback *feedback);

#endif
