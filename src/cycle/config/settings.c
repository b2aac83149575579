/* Lists, copies and quotes settings. */
#include "config/settings.h"

#include <string.h>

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
  char *shown = allocate(ctx, 2 * (int64_t)strlen(text) + 3, 1);
  char *end = shown;
  *end++ = '"';
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') *end++ = '\\';
    *end++ = *text;
  }
  *end = '"';
  return shown;
}
