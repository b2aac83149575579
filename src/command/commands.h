/* The subcommands, as work for `run_guarded`. Their argument is the `struct options`. */
#ifndef KAIROS_COMMANDS_H
#define KAIROS_COMMANDS_H

#include "command/arguments.h"
#include "config/settings.h"

bool analyze(struct context *ctx, void *argument);
bool inspect(struct context *ctx, void *argument);

#endif
