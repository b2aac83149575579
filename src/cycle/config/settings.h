/* Reading the configuration. The library has validated it, so a setting is either right or absent. */
#ifndef KAIROS_SETTINGS_H
#define KAIROS_SETTINGS_H

#include <kairos.h>

#include "support/ranks.h"

struct names setting_list(struct context *ctx, const kairos_parameters *settings, const char *key);
/* NULL if absent. */
const char *setting_text(struct context *ctx, const kairos_parameters *settings, const char *key);
double setting_number(const kairos_parameters *settings, const char *key, double otherwise);
double *setting_numbers(struct context *ctx, const kairos_parameters *settings, const char *key, int64_t *count);
bool setting_is(struct context *ctx, const kairos_parameters *settings, const char *key, const char *choice);
bool setting_is_on(const kairos_parameters *settings, const char *key);

/* Whether a preset gives the setting the value that it has. What a preset names need not exist. */
bool is_from_preset(struct context *ctx, const kairos_parameters *settings, const kairos_parameters *preset,
                    const char *key);

/* In YAML's double quotes. */
const char *quoted(struct context *ctx, const char *text);
bool set_texts(struct context *ctx, kairos_parameters *settings, const char *key, struct names texts);

/* A handle for the caller to fill, which the context destroys. */
kairos_parameters **new_settings(struct context *ctx);
bool copy_settings(struct context *ctx, const kairos_parameters *settings, kairos_parameters **copy);

#endif
