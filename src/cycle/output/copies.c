#include "output/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/paths.h"
#include "support/ranks.h"

enum { PIECE_BYTES = 1 << 25 }; /* between looks at `stop` */

struct copy {
  const char *source, *result, *from, *to;
  int64_t place; /* of its failure */
};

/* The thread never touches the context. */
struct copies {
  int64_t count, done;
  struct copy *items;
  int error; /* of the first that is not done */
  bool in_reading, running;
  atomic_bool stop;
  pthread_t thread;
};

static int copy_file(struct copies *copies, const struct copy *copy) {
  int from = open(copy->from, O_RDONLY | O_CLOEXEC), to = from < 0 ? -1 : open(copy->to, O_WRONLY | O_CLOEXEC);
  ssize_t sent = to < 0 ? -1 : 1;
  while (sent > 0 && !copies->stop) sent = sendfile(to, from, NULL, PIECE_BYTES);
  int error = sent == 0 ? 0 : sent < 0 ? errno : ECANCELED;
  copies->in_reading = from < 0;
  if (from >= 0) close(from);
  return to >= 0 && close(to) != 0 && !error ? errno : error;
}

static void *copy_the_rest(void *argument) {
  struct copies *copies = argument;
  while (!copies->error && copies->done < copies->count)
    if (!(copies->error = copy_file(copies, &copies->items[copies->done]))) copies->done++;
  return NULL;
}

static void wait_for(struct copies *copies) {
  if (copies->running) pthread_join(copies->thread, NULL);
  copies->running = false;
}

static void stop_copying(void *what) {
  struct copies *copies = what;
  copies->stop = true;
  wait_for(copies);
}

static bool fail_on_copy(struct context *ctx, const struct staging *staging, const struct copy *copy, bool in_reading) {
  int error = errno;
  const char *path = in_reading ? copy->source : format(ctx, "%s/%s", staging->directory, copy->result);
  errno = error;
  fail_on_file(ctx, path, in_reading ? "read" : "write");
  return place_failure(ctx, copy->place), false;
}

/* The thread makes no file, so that none appears while rank 0 removes the folder of a run that failed. */
static bool create_empty(struct context *ctx, const struct staging *staging, const struct copy *copy) {
  struct stat status;
  if (stat(copy->from, &status) != 0) return fail_on_copy(ctx, staging, copy, true);
  int file = open(copy->to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & 0777) | S_IWUSR);
  return (file >= 0 && close(file) == 0) || fail_on_copy(ctx, staging, copy, false);
}

static struct copy plan_copy(struct context *ctx, const struct staging *staging, const char *source, const char *result,
                             int64_t place) {
  return (struct copy){source, result, on_disk(ctx, source), staged_path(ctx, staging, result), place};
}

bool copy_to_stage(struct context *ctx, const struct staging *staging, const char *source, const char *result) {
  struct copies one = {0};
  const struct copy copy = plan_copy(ctx, staging, source, result, 0);
  return create_empty(ctx, staging, &copy) &&
         ((errno = copy_file(&one, &copy)) == 0 || fail_on_copy(ctx, staging, &copy, one.in_reading));
}

bool begin_copies(struct context *ctx, struct staging *staging, struct names sources) {
  struct copies *copies = staging->copies = allocate(ctx, 1, sizeof *copies);
  copies->items = allocate(ctx, sources.count / ctx->ranks + 1, sizeof *copies->items);
  bool ok = true;
  for (int64_t f = ctx->rank; ok && f < sources.count; f += ctx->ranks) {
    struct copy *copy = &copies->items[copies->count++];
    *copy = plan_copy(ctx, staging, sources.items[f], staging->results.items[f], f);
    ok = create_empty(ctx, staging, copy);
  }
  if (!agree(ctx, ok)) return false;
  close_later(ctx, stop_copying, copies);
  copies->running = pthread_create(&copies->thread, NULL, copy_the_rest, copies) == 0;
  return true;
}

bool finish_copies(struct context *ctx, const struct staging *staging) {
  struct copies *copies = staging->copies;
  wait_for(copies);
  copy_the_rest(copies);
  errno = copies->error;
  return agree(ctx, !copies->error || fail_on_copy(ctx, staging, &copies->items[copies->done], copies->in_reading));
}
