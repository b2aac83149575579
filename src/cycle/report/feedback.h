/* The folder feedback/, with a copy of each file of observations that says what became of each. */
#ifndef KAIROS_REPORT_FEEDBACK_H
#define KAIROS_REPORT_FEEDBACK_H

#include "report/findings.h"

/* Collective. */
bool write_feedback(struct context *ctx, const struct findings *findings);

#endif
