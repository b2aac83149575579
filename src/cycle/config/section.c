/* Reads the settings of one section as typed values. */
#include "config/section.h"

#include "config/settings.h"

struct section subsection(struct section section, const char *name) {
  section.prefix = format(section.ctx, "%s%s/", section.prefix, name);
  return section;
}

void refuse(struct section section, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  if (*section.ok) record_failure(section.ctx, "%s", format_list(section.ctx, pattern, arguments));
  va_end(arguments);
  *section.ok = false;
}

static char *key_of(struct section section, const char *name) {
  return format(section.ctx, "%s%s", section.prefix, name);
}

static int64_t count_values(struct section section, const char *key) {
  int64_t count = 0;
  if (kairos_parameters_count(section.settings, key, &count) != KAIROS_OK) refuse(section, "%s", kairos_last_error());
  return count;
}

struct names texts_in(struct section section, const char *name) {
  char *key = key_of(section, name);
  struct names texts = {0};
  if (count_values(section, key) > 0) texts = setting_list(section.ctx, section.settings, key);
  release(key);
  return texts;
}

struct numbers numbers_in(struct section section, const char *name) {
  char *key = key_of(section, name);
  int64_t count = count_values(section, key);
  double *items = count ? allocate(section.ctx, count, sizeof *items) : NULL;
  for (int64_t i = 0; i < count; i++)
    if (kairos_parameters_get_number(section.settings, key, i, &items[i]) != KAIROS_OK)
      refuse(section, "%s", kairos_last_error());
  release(key);
  return (struct numbers){count, items};
}

struct reference reference_in(struct section section, const char *name) {
  struct reference reference = {key_of(section, name), texts_in(section, name), true};
  struct names presets = {0};
  if (reference.texts.count) presets = setting_list(section.ctx, section.preset, reference.key);
  for (int64_t i = 0; i < reference.texts.count; i++)
    if (find_name(presets, reference.texts.items[i]) < 0) reference.is_preset = false;
  return reference;
}

const char *text_in(struct section section, const char *name) {
  struct names texts = texts_in(section, name);
  return texts.count ? texts.items[0] : NULL;
}

double number_in(struct section section, const char *name, double otherwise) {
  struct numbers numbers = numbers_in(section, name);
  return numbers.count ? numbers.items[0] : otherwise;
}

bool is_on(struct section section, const char *name) { return number_in(section, name, 0) != 0; }

int choice_in(struct section section, const char *name, const char *choices) {
  return (int)find_name(split(section.ctx, choices, "|"), text_in(section, name)) + 1;
}
