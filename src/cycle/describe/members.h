/* The members as their files present them, before anything is known of the observations. */
#ifndef KAIROS_DESCRIBE_MEMBERS_H
#define KAIROS_DESCRIBE_MEMBERS_H

#include "state/files/ensemble.h"

struct members {
  struct ensemble *ensemble; /* `describe` takes this over, and adds what the observations need */
  double time;               /* of the last record, or NaN */
  bool are_in_memory;
};

/* Collective. It describes the variables to analyse, and reads none of their fields. */
bool open_members(struct context *ctx, const struct config *config, struct members *members);

#endif
