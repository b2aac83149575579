/* Feedback: a copy of a file of observations that also says what became of each one, in the file's own format and
 * units. feedback/outcome.h has the structures that the caller fills. */
#ifndef KAIROS_FEEDBACK_H
#define KAIROS_FEEDBACK_H

#include "output/feedback/outcome.h"

/* Gives one result's path for each file, or NULL where its format takes no feedback. The list is empty if no file
 * does. Not collective. */
struct names name_feedback_files(struct context *ctx, struct names observation_files);

/* Collective: writes the result of one file. */
bool write_feedback_file(struct context *ctx, const struct feedback *feedback);

#endif
