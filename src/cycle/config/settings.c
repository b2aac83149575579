#include "config/settings.h"

#include <string.h>

#include "support/ranks.h"

struct names setting_list(struct context *ctx, const kairos_parameters *settings, const char *key) {
  struct names values = {0};
  int64_t count = 0;
  const char *text;
  if (!settings || kairos_parameters_count(settings, key, &count) != KAIROS_OK) return values;
  for (int64_t i = 0; i < count && kairos_parameters_get_text(settings, key, i, &text) == KAIROS_OK; i++)
    add_name(ctx, &values, format(ctx, "%s", text));
  return values;
}

const char *setting_text(struct context *ctx, const kairos_parameters *settings, const char *key) {
  struct names values = setting_list(ctx, settings, key);
  return values.count ? values.items[0] : NULL;
}

double setting_number(const kairos_parameters *settings, const char *key, double otherwise) {
  double number;
  int64_t count = 0;
  kairos_parameters_count(settings, key, &count); /* an error costs far more */
  return count && kairos_parameters_get_number(settings, key, 0, &number) == KAIROS_OK ? number : otherwise;
}

bool setting_is(struct context *ctx, const kairos_parameters *settings, const char *key, const char *choice) {
  return same_text(setting_text(ctx, settings, key), choice);
}

bool setting_is_on(const kairos_parameters *settings, const char *key) { return setting_number(settings, key, 0) != 0; }

bool is_from_preset(struct context *ctx, const kairos_parameters *settings, const kairos_parameters *preset,
                    const char *key) {
  struct names values = setting_list(ctx, settings, key), given = setting_list(ctx, preset, key);
  for (int64_t i = 0; i < values.count; i++)
    if (find_name(given, values.items[i]) < 0) return false;
  return true;
}

static void destroy_settings(void *handle) { kairos_parameters_destroy(handle); }

kairos_parameters **new_settings(struct context *ctx) {
  kairos_parameters **handle = allocate(ctx, 1, sizeof(kairos_parameters *));
  close_later(ctx, destroy_settings, (void *)handle);
  return handle;
}

bool copy_settings(struct context *ctx, const kairos_parameters *settings, kairos_parameters **copy) {
  kairos_parameters **handle = new_settings(ctx);
  if (!library_ok(ctx, kairos_parameters_parse(NULL, handle))) return false;
  *copy = *handle;
  return library_ok(ctx, kairos_parameters_complete(*copy, settings));
}

const char *quoted(struct context *ctx, const char *text) {
  char *shown = allocate(ctx, 4 * (int64_t)strlen(text) + 3, 1), *end = shown;
  *end++ = '"';
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') *end++ = '\\';
    *end++ = *text;
  }
  *end = '"';
  return shown;
}

bool set_texts(struct context *ctx, kairos_parameters *settings, const char *key, struct names texts) {
  const char *list = "";
  for (int64_t t = 0; t < texts.count; t++)
    list = format(ctx, "%s%s%s", list, t ? ", " : "", quoted(ctx, texts.items[t]));
  return library_ok(ctx, kairos_parameters_set(settings, key, format(ctx, "[%s]", list)));
}

double *setting_numbers(struct context *ctx, const kairos_parameters *settings, const char *key, int64_t *count) {
  *count = 0;
  kairos_parameters_count(settings, key, count);
  double *numbers = *count ? allocate(ctx, *count, sizeof *numbers) : NULL;
  for (int64_t i = 0; i < *count; i++) kairos_parameters_get_number(settings, key, i, &numbers[i]);
  return numbers;
}
