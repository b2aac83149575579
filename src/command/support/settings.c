#include "command/support/settings.h"

#include "command/support/ranks.h"

struct names setting_list(const kairos_parameters *settings, const char *key) {
  struct names values = {0};
  int64_t count = 0;
  const char *text;
  if (kairos_parameters_count(settings, key, &count) != KAIROS_OK) return values;
  for (int64_t i = 0; i < count && kairos_parameters_get_text(settings, key, i, &text) == KAIROS_OK; i++)
    add_name(&values, format("%s", text));
  return values;
}

const char *setting_text(const kairos_parameters *settings, const char *key) {
  struct names values = setting_list(settings, key);
  return values.count ? values.items[0] : NULL;
}

double setting_number(const kairos_parameters *settings, const char *key, double otherwise) {
  double number;
  return kairos_parameters_get_number(settings, key, 0, &number) == KAIROS_OK ? number : otherwise;
}

bool setting_is(const kairos_parameters *settings, const char *key, const char *choice) {
  return same_text(setting_text(settings, key), choice);
}

bool setting_is_on(const kairos_parameters *settings, const char *key) { return setting_number(settings, key, 0) != 0; }

const char *variable_key(const char *variable, const char *setting) {
  return format("Variables/%s/%s", variable, setting);
}

const char *type_key(const char *type, const char *setting) { return format("Observation Types/%s/%s", type, setting); }

bool library_ok(kairos_status status) { return status == KAIROS_OK || fail("%s", kairos_last_error()); }
