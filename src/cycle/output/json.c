/* Builds the text of a JSON document in memory, and saves it. */
#include "output/json.h"

#include <math.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/paths.h"

static void append(struct json *json, const char *text) {
  add_bytes(json->ctx, &json->text, text, (int64_t)strlen(text));
}

/* A printable text is valid UTF-8 without control characters, which leaves two characters to escape. */
static void append_quoted(struct json *json, const char *text) {
  append(json, "\"");
  for (const char *at = printable(json->ctx, text); *at; at++) {
    if (*at == '"' || *at == '\\') append(json, "\\");
    add_bytes(json->ctx, &json->text, at, 1);
  }
  append(json, "\"");
}

static void begin_line(struct json *json) {
  append(json, "\n");
  for (int d = 0; d < json->depth; d++) append(json, "  ");
}

static void begin_value(struct json *json, const char *key) {
  if (json->has_items) append(json, ",");
  if (json->depth) begin_line(json);
  json->has_items = true;
  if (!key) return;
  append_quoted(json, key);
  append(json, ": ");
}

static void open_bracket(struct json *json, const char *key, const char *bracket) {
  begin_value(json, key);
  append(json, bracket);
  json->depth++;
  json->has_items = false;
}

static void close_bracket(struct json *json, const char *bracket) {
  json->depth--;
  if (json->has_items) begin_line(json);
  append(json, bracket);
  json->has_items = true;
  if (!json->depth) append(json, "\n");
}

void begin_object(struct json *json, const char *key) { open_bracket(json, key, "{"); }
void end_object(struct json *json) { close_bracket(json, "}"); }
void begin_list(struct json *json, const char *key) { open_bracket(json, key, "["); }
void end_list(struct json *json) { close_bracket(json, "]"); }

void put_json_text(struct json *json, const char *key, const char *text) {
  begin_value(json, key);
  if (text)
    append_quoted(json, text);
  else
    append(json, "null");
}

void put_json_number(struct json *json, const char *key, double number) {
  char text[NUMBER_BYTES] = "null";
  if (isfinite(number)) spell_number(number, text);
  begin_value(json, key);
  append(json, text);
}

void put_json_names(struct json *json, const char *key, struct names names) {
  begin_list(json, key);
  for (int64_t n = 0; n < names.count; n++) put_json_text(json, NULL, names.items[n]);
  end_list(json);
}

bool save_json(const struct json *json, const char *path, const char *name) {
  FILE *file = fopen(path, "wxe");
  if (!file) return fail_on_file(json->ctx, name, "write");
  bool is_whole = fwrite(json->text.items, 1, json->text.count, file) == (size_t)json->text.count;
  return (fclose(file) == 0 && is_whole) || fail_on_file(json->ctx, name, "write");
}
