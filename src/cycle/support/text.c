#include "support/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "support/random.h"

void add_name(struct context *ctx, struct names *names, const char *name) {
  names->items = make_room(ctx, names->items, names->count, sizeof *names->items);
  names->items[names->count++] = name;
}

int64_t find_name(struct names names, const char *name) {
  for (int64_t i = 0; i < names.count; i++)
    if (same_text(names.items[i], name)) return i;
  return -1;
}

static int64_t *slot_for(const struct name_index *index, const char *name) {
  uint64_t hash = 0;
  for (const char *c = name; *c; c++) hash = 31 * hash + (unsigned char)*c;
  for (hash = scramble(hash);; hash++) {
    int64_t *slot = &index->slots[hash & (index->slot_count - 1)];
    if (!*slot || same_text(index->names.items[*slot - 1], name)) return slot;
  }
}

int64_t look_up_index(const struct name_index *index, const char *name) {
  return index->slot_count ? *slot_for(index, name) - 1 : -1;
}

int64_t enter_name(struct context *ctx, struct name_index *index, const char *name) {
  if (2 * index->names.count >= index->slot_count) {
    release(index->slots);
    index->slots = allocate(ctx, index->slot_count = larger(16, 2 * index->slot_count), sizeof *index->slots);
    for (int64_t i = 0; i < index->names.count; i++) *slot_for(index, index->names.items[i]) = i + 1;
  }
  int64_t *slot = slot_for(index, name);
  if (!*slot) add_name(ctx, &index->names, name), *slot = index->names.count;
  return *slot - 1;
}

struct names split(struct context *ctx, const char *text, const char *separators) {
  struct names parts = {0};
  char *rest = text ? format(ctx, "%s", text) : NULL;
  for (char *part; (part = strsep(&rest, separators));)
    if (*(part = trim(part))) add_name(ctx, &parts, part);
  return parts;
}

const char *list_names(struct context *ctx, struct names names) {
  enum { MOST_SHOWN = 20 };
  const char *list = names.count ? names.items[0] : "none";
  for (int64_t i = 1; i < smaller(names.count, MOST_SHOWN); i++) list = format(ctx, "%s, %s", list, names.items[i]);
  return names.count > MOST_SHOWN ? format(ctx, "%s, ...", list) : list;
}

char *format_list(struct context *ctx, const char *pattern, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int64_t size = larger(0, vsnprintf(NULL, 0, pattern, again)) + 1;
  va_end(again);
  char *text = allocate(ctx, size, 1);
  vsnprintf(text, size, pattern, arguments);
  return text;
}

char *format(struct context *ctx, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text = format_list(ctx, pattern, arguments);
  va_end(arguments);
  return text;
}

const char *on_disk(struct context *ctx, const char *path) {
  return ctx->folder && *path != '/' ? format(ctx, "%s/%s", ctx->folder, path) : path;
}

static bool reorders_text(wchar_t c) { return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

void escape_into(char *end, const char *text) {
  size_t left = strlen(text);
  while (left > 0) {
    wchar_t character = 0;
    size_t bytes = mbrtowc(&character, text, left, &(mbstate_t){0});
    if (bytes <= left && iswprint(character) && !reorders_text(character)) {
      end = mempcpy(end, text, bytes);
    } else {
      end += sprintf(end, "\\x%02x", (unsigned char)*text);
      bytes = 1;
    }
    text += bytes;
    left -= bytes;
  }
  *end = '\0';
}

const char *printable(struct context *ctx, const char *text) {
  char *shown = allocate(ctx, (int64_t)strlen(text) + 1, 4);
  escape_into(shown, text);
  return shown;
}

bool is_one_of(const char *word, const char *words) {
  if (!word) return false;
  for (size_t length = strlen(word);; words++) {
    size_t span = strcspn(words, "|");
    if (span == length && strncasecmp(word, words, length) == 0) return true;
    words += span;
    if (!*words) return false;
  }
}

bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

char *trim(char *text) {
  while (isspace((unsigned char)*text)) text++;
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1])) end--;
  *end = '\0';
  return text;
}

int compare_naturally(const char *a, const char *b) {
  int tie = strcmp(a, b);
  while (*a && *b) {
    if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
      a += strspn(a, "0");
      b += strspn(b, "0");
      size_t digits = strspn(a, "0123456789"), other = strspn(b, "0123456789");
      if (digits != other) return digits < other ? -1 : 1;
      int order = strncmp(a, b, digits);
      if (order) return order;
      a += digits;
      b += digits;
    } else if (*a == *b) {
      a++;
      b++;
    } else {
      break;
    }
  }
  return *a == *b ? tie : (unsigned char)*a - (unsigned char)*b;
}

bool parse_number(const char *text, char mark, double *number) {
  char plain[128], *end;
  size_t length = 0;
  for (; text[length]; length++) {
    char c = text[length];
    if (length + 1 == sizeof plain || c == 'x' || c == 'X' || c == '(' || (c == '.' && mark != '.')) return false;
    plain[length] = c == mark ? '.' : c == 'd' || c == 'D' ? 'e' : c;
  }
  plain[length] = '\0';
  *number = strtod(plain, &end);
  return length > 0 && !*end;
}
