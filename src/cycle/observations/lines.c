#include "observations/lines.h"

#include "observations/table.h"
#include "support/ranks.h"

struct marks {
  int64_t breaks, quotes;
};

/* A CR counts with the byte after it, which shows whether it is alone. */
static struct marks count_marks(FILE *file, struct range bytes, int64_t from, bool csv) {
  char block[1 + (1 << 16)] = "";
  struct marks marks = {0};
  fseeko(file, bytes.begin - (bytes.begin > from), SEEK_SET);
  if (bytes.begin > from) block[0] = (char)getc(file);
  for (int64_t left = bytes.end - bytes.begin, length;
       left > 0 && (length = (int64_t)fread(block + 1, 1, smaller(left, sizeof block - 1), file)) > 0; left -= length) {
    int breaks = 0, quotes = 0;
    for (int i = 1; i <= (int)length; i++) {
      breaks += (block[i] == '\n') | (csv & (block[i - 1] == '\r'));
      quotes += csv & (block[i] == '"');
    }
    marks.breaks += breaks, marks.quotes += quotes;
    block[0] = block[length];
  }
  return marks;
}

/* Moves on from a byte to the next start of a line, given the marks before it. */
static int64_t find_start(FILE *file, int64_t at, int64_t from, bool csv, struct marks *marks) {
  if (at == from) return at;
  fseeko(file, at - 1, SEEK_SET);
  for (int before = getc(file), next; (next = getc(file)) != EOF; before = next, at++) {
    bool after_return = csv && before == '\r' && next != '\n';
    marks->breaks += after_return;
    if ((before == '\n' || after_return) && marks->quotes % 2 == 0) break;
    marks->breaks += next == '\n', marks->quotes += csv && next == '"';
  }
  return at;
}

struct lines share_lines(struct context *ctx, FILE *file, int64_t from, int64_t first, bool csv) {
  fseeko(file, 0, SEEK_END);
  struct range bytes = share_of(ctx, larger(0, ftello(file) - from));
  bytes.begin += from, bytes.end += from;
  struct marks own = ctx->rank + 1 < ctx->ranks ? count_marks(file, bytes, from, csv) : (struct marks){0};
  struct marks before = {sum_before_rank(ctx, own.breaks), sum_before_rank(ctx, own.quotes)};
  struct marks through = {0, before.quotes + own.quotes};
  struct lines lines = {find_start(file, bytes.begin, from, csv, &before),
                        find_start(file, bytes.end, from, csv, &through), 0};
  lines.first = first + before.breaks;
  fseeko(file, lines.begin, SEEK_SET);
  return lines;
}
