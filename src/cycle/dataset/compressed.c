/* Recognises a compressed file by its first bytes. */
#include "dataset/compressed.h"

#include <stdio.h>
#include <string.h>

#include "support/paths.h"

enum { LONGEST_SIGNATURE = 5 };

static const struct {
  const char *signature, *unpacker;
} formats[] = {{"\037\213", "gunzip"}, {"\037\235", "uncompress"}, {"BZh", "bunzip2"},
               {"\3757zXZ", "unxz"},   {"(\265/\375", "unzstd"},   {"PK\003\004", "unzip"}};

bool check_uncompressed(struct context *ctx, const char *path) {
  FILE *file = fopen(on_disk(ctx, path), "rbe");
  if (!file) return true;
  char start[LONGEST_SIGNATURE];
  size_t count = fread(start, 1, sizeof start, file);
  fclose(file);

  for (int f = 0; f < LENGTH(formats); f++) {
    size_t length = strlen(formats[f].signature);
    if (count >= length && memcmp(start, formats[f].signature, length) == 0)
      return fail(ctx, "%s is compressed; unpack it first, with %s", path, formats[f].unpacker);
  }
  return true;
}
