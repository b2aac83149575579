/* Gives each rank an equal share of a file's bytes, and then moves the shares' ends to the starts of lines. */
#include "observations/shares.h"

#include "support/ranks.h"

enum { BLOCK_BYTES = 1 << 16 };

struct range share_of(struct context *ctx, int64_t count) {
  int64_t each = count / ctx->ranks;
  int64_t rest = count % ctx->ranks;
  int64_t rank = ctx->rank;
  return (struct range){each * rank + smaller(rank, rest), each * (rank + 1) + smaller(rank + 1, rest)};
}

/* The text that is divided. */
struct text {
  FILE *file;
  int64_t from;
  bool is_csv;
};

/* How many line breaks and quotes some bytes hold. */
struct marks {
  int64_t breaks, quotes;
};

/* A CR counts with the byte after it, which shows whether it is alone. So each block follows the byte before it. */
static struct marks count_marks(const struct text *text, struct range bytes) {
  char block[1 + BLOCK_BYTES] = "";
  bool has_byte_before = bytes.begin > text->from;
  fseeko(text->file, bytes.begin - has_byte_before, SEEK_SET);
  if (has_byte_before) block[0] = (char)getc(text->file);

  struct marks marks = {0};
  const bool is_csv = text->is_csv;
  for (int64_t left = bytes.end - bytes.begin; left > 0;) {
    int length = (int)fread(block + 1, 1, smaller(left, BLOCK_BYTES), text->file);
    if (!length) break;

    /* Without branches and in narrow integers, this loop is vectorised. */
    int breaks = 0;
    int quotes = 0;
    for (int i = 1; i <= length; i++) {
      breaks += (block[i] == '\n') | (is_csv & (block[i - 1] == '\r'));
      quotes += is_csv & (block[i] == '"');
    }
    marks.breaks += breaks;
    marks.quotes += quotes;

    block[0] = block[length];
    left -= length;
  }
  return marks;
}

/* Moves on from a byte to the next start of a line. `marks` are those before it, and are kept up to date. */
static int64_t find_start(const struct text *text, int64_t at, struct marks *marks) {
  if (at == text->from) return at;
  fseeko(text->file, at - 1, SEEK_SET);

  int before = getc(text->file);
  for (int next = getc(text->file); next != EOF; next = getc(text->file)) {
    bool after_lone_return = text->is_csv && before == '\r' && next != '\n';
    marks->breaks += after_lone_return;
    if ((before == '\n' || after_lone_return) && marks->quotes % 2 == 0) break;

    marks->breaks += next == '\n';
    marks->quotes += text->is_csv && next == '"';
    before = next;
    at++;
  }
  return at;
}

struct lines share_lines(struct context *ctx, FILE *file, int64_t from, int64_t first, bool is_csv) {
  const struct text text = {file, from, is_csv};
  fseeko(file, 0, SEEK_END);
  struct range bytes = share_of(ctx, larger(0, ftello(file) - from));
  bytes.begin += from;
  bytes.end += from;

  /* No rank needs to know the last one's marks. */
  struct marks own = ctx->rank + 1 < ctx->ranks ? count_marks(&text, bytes) : (struct marks){0};
  struct marks before;
  before.breaks = sum_before_rank(ctx, own.breaks);
  before.quotes = sum_before_rank(ctx, own.quotes);
  struct marks through = {.quotes = before.quotes + own.quotes};

  struct lines lines;
  lines.begin = find_start(&text, bytes.begin, &before);
  lines.end = find_start(&text, bytes.end, &through);
  lines.first = first + before.breaks;
  fseeko(file, lines.begin, SEEK_SET);
  return lines;
}
