/* Copies files into the hidden folder, on a thread of their own.
 *
 * This does not use std::filesystem::copy_file: where sendfile is refused, that of GCC 12 can report success for a copy
 * that a full disk has cut short. */
#include "output/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/paths.h"
#include "support/ranks.h"

enum {
  RANGE_BYTES = 1 << 25, /* The system copies so many between two looks at `stop`. */
  BUFFER_BYTES = 1 << 20 /* This is a stripe of a parallel file system. */
};

struct copy {
  const char *source, *result; /* For messages. */
  const char *from, *to;       /* As the system takes them. */
  int64_t place;               /* Of its failure. */
};

/* The thread never touches the context. */
struct copies {
  int64_t count, done;
  struct copy *items;
  char *buffer;

  int error; /* Why the first that is not done has failed, or 0. */
  bool failed_to_read;

  bool is_running;
  atomic_bool stop;
  pthread_t thread;
};

/* ---- Copying, on any thread. These return errno, or 0. ---- */

static int write_all(int to, const char *bytes, ssize_t count) {
  for (ssize_t done = 0; done < count;) {
    ssize_t more = write(to, bytes + done, count - done);
    if (more == 0) return EIO;
    if (more < 0 && errno != EINTR) return errno;
    done += larger(0, more);
  }
  return 0;
}

/* Some file systems copy by themselves, or only share the blocks. Wherever that ends, and for whatever reason, plain
 * reading and writing take over. They work everywhere, and meet any true error again. */
static int copy_contents(struct copies *copies, int from, int to) {
  while (!copies->stop && copy_file_range(from, NULL, to, NULL, RANGE_BYTES, 0) > 0) continue;

  while (!copies->stop) {
    ssize_t count = read(from, copies->buffer, BUFFER_BYTES);
    if (count == 0) return 0;
    copies->failed_to_read = count < 0;
    int error = count < 0 ? errno : write_all(to, copies->buffer, count);
    if (error && error != EINTR) return error;
  }
  return ECANCELED;
}

static int copy_file(struct copies *copies, const struct copy *copy) {
  int from = open(copy->from, O_RDONLY | O_CLOEXEC);
  copies->failed_to_read = from < 0;
  if (from < 0) return errno;

  int to = open(copy->to, O_WRONLY | O_CLOEXEC);
  int error = to < 0 ? errno : copy_contents(copies, from, to);
  if (to >= 0 && close(to) != 0 && !error) error = errno;
  close(from);
  return error;
}

static void *copy_the_rest(void *argument) {
  struct copies *copies = argument;
  while (!copies->error && copies->done < copies->count) {
    copies->error = copy_file(copies, &copies->items[copies->done]);
    if (!copies->error) copies->done++;
  }
  return NULL;
}

/* ---- Planning and waiting ---- */

static void wait_for(struct copies *copies) {
  if (copies->is_running) pthread_join(copies->thread, NULL);
  copies->is_running = false;
}

static void stop_copying(void *what) {
  struct copies *copies = what;
  copies->stop = true;
  wait_for(copies);
}

static bool fail_on_copy(struct context *ctx, const struct staging *staging, const struct copy *copy, int error,
                         bool in_reading) {
  const char *path = in_reading ? copy->source : format(ctx, "%s/%s", staging->directory, copy->result);
  errno = error;
  fail_on_file(ctx, path, in_reading ? "read" : "write");
  place_failure(ctx, copy->place);
  return false;
}

static struct copies *new_copies(struct context *ctx, int64_t most) {
  struct copies *copies = allocate(ctx, 1, sizeof *copies);
  copies->items = allocate(ctx, most, sizeof *copies->items);
  copies->buffer = allocate(ctx, BUFFER_BYTES, 1);
  return copies;
}

/* Makes the empty file here. If the thread did, one could appear while rank 0 removes the folder of a failed run. */
static bool add_copy(struct context *ctx, const struct staging *staging, const char *source, const char *result,
                     int64_t place, struct copies *copies) {
  struct copy *copy = &copies->items[copies->count++];
  *copy = (struct copy){source, result, on_disk(ctx, source), staged_path(ctx, staging, result), place};

  struct stat status;
  if (stat(copy->from, &status) != 0) return fail_on_copy(ctx, staging, copy, errno, true);
  int file = open(copy->to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & ACCESSPERMS) | S_IWUSR);
  return (file >= 0 && close(file) == 0) || fail_on_copy(ctx, staging, copy, errno, false);
}

/* If there is no thread, this one copies. */
static bool complete(struct context *ctx, const struct staging *staging, struct copies *copies) {
  wait_for(copies);
  copy_the_rest(copies);
  release(copies->buffer);
  copies->buffer = NULL;
  return !copies->error ||
         fail_on_copy(ctx, staging, &copies->items[copies->done], copies->error, copies->failed_to_read);
}

bool copy_to_stage(struct context *ctx, const struct staging *staging, const char *source, const char *result) {
  struct copies *one = new_copies(ctx, 1);
  return add_copy(ctx, staging, source, result, 0, one) && complete(ctx, staging, one);
}

bool begin_copies(struct context *ctx, struct staging *staging, struct names sources) {
  struct copies *copies = new_copies(ctx, sources.count / ctx->ranks + 1);
  staging->copies = copies;
  bool ok = true;
  for (int64_t f = ctx->rank; ok && f < sources.count; f += ctx->ranks)
    ok = add_copy(ctx, staging, sources.items[f], staging->results.items[f], f, copies);
  if (!agree(ctx, ok)) return false;

  close_later(ctx, stop_copying, copies);
  copies->is_running = pthread_create(&copies->thread, NULL, copy_the_rest, copies) == 0;
  return true;
}

bool finish_copies(struct context *ctx, const struct staging *staging) {
  return agree(ctx, complete(ctx, staging, staging->copies));
}
