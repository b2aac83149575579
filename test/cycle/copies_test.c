/* The unit tests of src/cycle/output/copies.c, on file systems that refuse to copy by themselves. */
#include "output/copies.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/unit.h"

enum { FILE_BYTES = 2500000 };

/* The file system copies so many bytes. Then it gives this error, or for 0 claims to be at the end. */
static size_t bytes_before_refusal;
static int refusal;

/* This takes the place of the C library's. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t copy_file_range(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t bytes, unsigned flags) {
  if (bytes_before_refusal == 0) {
    errno = refusal;
    return refusal ? -1 : 0;
  }
  bytes = bytes < bytes_before_refusal ? bytes : bytes_before_refusal;
  bytes_before_refusal -= bytes;
  return syscall(SYS_copy_file_range, from, from_offset, to, to_offset, bytes, flags);
}

/* Makes the file "input", and the folder "stage". */
static const char *make_input(struct context *ctx) {
  char *text = allocate(ctx, FILE_BYTES + 1, 1);
  uint64_t seed = 1;
  for (int i = 0; i < FILE_BYTES; i++) text[i] = (char)('a' + 26 * test_uniform(&seed));
  write_text_file("input", text);
  mkdir("stage", S_IRWXU);
  return text;
}

static const struct staging staging = {.directory = "analysis", .partial = "stage"};

static void a_copy_is_whole_wherever_the_file_system_gives_up(struct context *ctx) {
  const char *text = make_input(ctx);
  char *copied = allocate(ctx, FILE_BYTES + 1, 1);
  const int refusals[] = {EINVAL, ENOSYS, EXDEV, 0};
  for (int trial = 0; trial < 2 * LENGTH(refusals); trial++) {
    refusal = refusals[trial / 2];
    bytes_before_refusal = trial % 2 ? 12345 : 0;
    REQUIRE(ctx, copy_to_stage(ctx, &staging, "input", format(ctx, "%d", trial)));

    FILE *file = fopen(format(ctx, "stage/%d", trial), "rb");
    size_t bytes = file ? fread(copied, 1, FILE_BYTES + 1, file) : 0;
    if (file) fclose(file);
    CHECK(bytes == FILE_BYTES && memcmp(copied, text, FILE_BYTES) == 0, "trial %d: %zu bytes", trial, bytes);
  }
}

static void a_failure_keeps_its_reason(struct context *ctx) {
  make_input(ctx);
  refusal = EINVAL;
  bytes_before_refusal = 0;
  REFUSED(ctx, copy_to_stage(ctx, &staging, "stage", "folder"), "stage: cannot read: Is a directory");

  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_BYTES - 1, usual.rlim_max});
  bool ok = copy_to_stage(ctx, &staging, "input", "copy");
  setrlimit(RLIMIT_FSIZE, &usual);
  REFUSED(ctx, ok, "analysis/copy: cannot write: File too large");
}

const struct unit_case unit_cases[] = {
    UNIT_CASE(a_copy_is_whole_wherever_the_file_system_gives_up), UNIT_CASE(a_failure_keeps_its_reason), {0}};
