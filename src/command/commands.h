/* The subcommands, as work for `run_guarded`. Their argument is the options. */
#ifndef KAIROS_COMMANDS_H
#define KAIROS_COMMANDS_H

#include "config/settings.h"

struct options {
  struct names operands;
  struct names overrides; /* KEY=VALUE */
  bool dry_run, strict, timings;
};

bool apply_overrides(struct context *ctx, struct names overrides, kairos_parameters *settings);

bool analyze(struct context *ctx, void *argument);
bool inspect(struct context *ctx, void *argument);

#endif
