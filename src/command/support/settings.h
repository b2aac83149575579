/* Reading the configuration. The library has validated it, so a setting is either right or absent. */
#ifndef KAIROS_COMMAND_SETTINGS_H
#define KAIROS_COMMAND_SETTINGS_H

#include <kairos.h>

#include "command/support/text.h"

struct names setting_list(const kairos_parameters *settings, const char *key);
/* NULL if absent. */
const char *setting_text(const kairos_parameters *settings, const char *key);
double setting_number(const kairos_parameters *settings, const char *key, double otherwise);
bool setting_is(const kairos_parameters *settings, const char *key, const char *choice);
bool setting_is_on(const kairos_parameters *settings, const char *key);

/* The keys of a setting under `Variables` and under `Observation Types`. */
const char *variable_key(const char *variable, const char *setting);
const char *type_key(const char *type, const char *setting);

/* Records the library's message as this rank's failure, unless the status is KAIROS_OK. */
bool library_ok(kairos_status status);

#endif
