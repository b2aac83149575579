/* Runs the cases of a unit test. */
#include "support/unit.h"

#include <ftw.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void write_text_file(const char *path, const char *text) {
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, ACCESSPERMS);
  }

  FILE *file = fopen(path, "w");
  CHECK(file != NULL, "cannot write %s", path);
  if (!file) return;
  fputs(text, file);
  fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status;
  (void)kind;
  (void)position;
  return remove(path);
}

static bool run_body(struct context *ctx, void *unit_case) {
  ((const struct unit_case *)unit_case)->run(ctx);
  return true;
}

static void run_case(const struct unit_case *unit_case) {
  const int failures = test_failures;
  const char *temporary = getenv("TMPDIR");
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s/kairos-unit-XXXXXX", temporary ? temporary : "/tmp");
  if (!CHECK(mkdtemp(folder) && chdir(folder) == 0, "cannot make %s", folder)) return;

  struct context *ctx = new_context(MPI_COMM_WORLD, (struct listener){0});
  CHECK(run_guarded(ctx, run_body, (void *)unit_case), "%s", ctx->message);
  if (test_failures > failures) fprintf(stderr, "rank %d: %s failed\n", ctx->rank, unit_case->name);
  free_context(ctx);

  enum { OPEN_FOLDERS = 16 };
  CHECK(chdir("/") == 0 && nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0, "%s stays", folder);
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8");
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});

  const char *only = getenv("KAIROS_CASE");
  int count = 0;
  for (const struct unit_case *unit_case = unit_cases; unit_case->name; unit_case++) {
    if (only && !strstr(unit_case->name, only)) continue;
    run_case(unit_case);
    count++;
  }
  CHECK(count > 0, "no case has this name");

  MPI_Finalize();
  return test_failures > 0;
}
