/* The subcommands. Each is collective, and on failure leaves its message in `failure_message`. */
#ifndef KAIROS_COMMAND_COMMANDS_H
#define KAIROS_COMMAND_COMMANDS_H

#include "command/support/text.h"

struct options {
  struct names operands;
  struct names overrides; /* KEY=VALUE */
  bool dry_run, timings;
};

struct kairos_parameters;
bool apply_overrides(struct names overrides, struct kairos_parameters *settings);

bool analyze(const struct options *options);
bool inspect(const struct options *options);

#endif
