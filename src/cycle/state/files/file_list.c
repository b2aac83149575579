/* Searches and compares files. Digests stand in for comparing each file with every other. */
#include "state/files/file_list.h"

#include <ctype.h>
#include <string.h>

#include "support/random.h"

#define DIGITS "0123456789"

void append_file(struct context *ctx, struct file_list *files, struct ensemble_file file) {
  files->items = make_room(ctx, files->items, files->count, sizeof file);
  files->items[files->count++] = file;
}

const struct array *array_in_file(const struct ensemble_file *file, const char *name) {
  return file->dataset ? find_array(file->dataset, name) : NULL;
}

const char *first_present(struct context *ctx, const struct file_list *files, const char *names) {
  struct names choices = split(ctx, names, "|");
  const char *found = NULL;
  for (int64_t c = 0; c < choices.count && !found; c++)
    for (int64_t f = 0; f < files->count && !found; f++)
      if (array_in_file(&files->items[f], choices.items[c])) found = choices.items[c];
  release((void *)choices.items);
  return found;
}

/* ---- By their contents ---- */

static uint64_t add_to_digest(uint64_t digest, char character) { return scramble(digest ^ (unsigned char)character); }

/* The names' digests are added up, so that their order does not matter. */
uint64_t contents_digest(const struct dataset *dataset) {
  uint64_t sum = 0;
  for (int64_t a = 0; a < dataset->array_count; a++) {
    uint64_t digest = 0;
    for (const char *at = dataset->arrays[a]->name; *at; at++) digest = add_to_digest(digest, *at);
    sum += digest;
  }
  return sum;
}

static void add_unlike(struct context *ctx, const struct file_list *files, struct name_index *digests,
                       struct file_list *unlike) {
  for (int64_t f = 0; f < files->count; f++) {
    if (!files->items[f].dataset) continue;
    char *digest = format(ctx, "%llx", (unsigned long long)contents_digest(files->items[f].dataset));
    if (enter_name(ctx, digests, digest) == unlike->count)
      append_file(ctx, unlike, files->items[f]);
    else
      release(digest);
  }
}

struct file_list unlike_files(struct context *ctx, const struct file_list *first, const struct file_list *second) {
  struct name_index digests = {0};
  struct file_list unlike = {0};
  add_unlike(ctx, first, &digests, &unlike);
  if (second) add_unlike(ctx, second, &digests, &unlike);
  return unlike;
}

/* ---- By their paths ---- */

int differing_numbers(const char *a, const char *b) {
  int count = 0;
  while (true) {
    size_t a_digits = strspn(a, DIGITS);
    size_t b_digits = strspn(b, DIGITS);
    if (a_digits != b_digits || strncmp(a, b, a_digits) != 0) count++;
    a += a_digits;
    b += b_digits;

    if (*a != *b) return -1;
    if (!*a) return count;
    a++;
    b++;
  }
}

uint64_t path_digest(const char *path) {
  uint64_t digest = 0;
  for (const char *at = path; *at; at++)
    if (!isdigit((unsigned char)*at)) digest = add_to_digest(digest, *at);
  return digest;
}
