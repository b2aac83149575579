/* Writes a JSON document, with one value on each line. */
#ifndef KAIROS_OUTPUT_JSON_H
#define KAIROS_OUTPUT_JSON_H

#include "observations/bytes.h"
#include "support/text.h"

/* It starts as zeros, but for its context. */
struct json {
  struct context *ctx;
  struct bytes text;
  int depth;
  bool has_items; /* The innermost object or list has. */
};

/* Each adds a value to the innermost object, under `key`. The key is NULL in a list, and for the document itself. */
void begin_object(struct json *json, const char *key);
void end_object(struct json *json);
void begin_list(struct json *json, const char *key);
void end_list(struct json *json);
void put_json_names(struct json *json, const char *key, struct names names);

/* NULL, and a number that is not finite, become null. */
void put_json_text(struct json *json, const char *key, const char *text);
void put_json_number(struct json *json, const char *key, double number);

/* Makes a new file. A message calls it `name`. */
bool save_json(const struct json *json, const char *path, const char *name);

#endif
