/* Presets: settings that describe a model. They are the files in presets/, which the build puts into the program. */
#ifndef KAIROS_STATE_PRESET_H
#define KAIROS_STATE_PRESET_H

#include "config/settings.h"

struct preset {
  const char *name, *text;
};

/* The preset that is always in effect. It holds the defaults for data sets. */
#define GENERAL_PRESET "CF"

/* The list ends with a NULL name. */
extern const struct preset presets[];

/* Gives `settings` what they lack from their `Ensemble/Model`, and from the presets that it builds on, and from the
 * general one. `*preset` becomes those presets' own settings. */
bool apply_preset(struct context *ctx, kairos_parameters *settings, const kairos_parameters **preset);

/* Tells whether the files have a variable or a dimension of this name. With a `pattern`, it tells whether they have an
 * attribute of this name whose text matches. */
typedef bool (*sign_test)(struct context *ctx, const void *files, const char *name, const char *pattern);

/* The preset whose `Proposal/Recognized By` fits best, or else the general one. */
const char *recognize_model(struct context *ctx, sign_test has, const void *files);

#endif
