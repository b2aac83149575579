/* Settings as kairos.h holds them, before they are read into a `struct config`. */
#ifndef KAIROS_SETTINGS_H
#define KAIROS_SETTINGS_H

#include <kairos.h>

#include "support/ranks.h"

struct names setting_list(struct context *ctx, const kairos_parameters *settings, const char *key);
/* NULL if absent. */
const char *setting_text(struct context *ctx, const kairos_parameters *settings, const char *key);

/* In YAML's double quotes. */
const char *quoted(struct context *ctx, const char *text);

/* A handle for the caller to fill, which the context destroys. */
kairos_parameters **new_settings(struct context *ctx);
bool copy_settings(struct context *ctx, const kairos_parameters *settings, kairos_parameters **copy);

#endif
