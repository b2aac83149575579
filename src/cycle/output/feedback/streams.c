/* Opens and closes the two files, and hands a writer the outcomes as they are gathered. */
#include "output/feedback/streams.h"

#include "observations/files.h"
#include "support/paths.h"
#include "support/ranks.h"

bool fail_as_changed(struct context *ctx, const struct feedback *feedback) {
  return fail(ctx, "%s changed during the run", feedback->path);
}

static bool fail_to_write(struct context *ctx, const struct feedback *feedback) {
  return fail_on_file(ctx, format(ctx, "%s/%s", feedback->staging->directory, feedback->result), "write");
}

static bool open_streams(struct context *ctx, const struct feedback *feedback, struct streams *streams) {
  streams->input = fopen(on_disk(ctx, feedback->path), "rb");
  if (!streams->input) return fail_on_file(ctx, feedback->path, "read");
  if (stamp_of(streams->input) != feedback->sources[0]->stamp) return fail_as_changed(ctx, feedback);

  streams->result = fopen(staged_path(ctx, feedback->staging, feedback->result), "wbx");
  return streams->result || fail_to_write(ctx, feedback);
}

static void close_streams(void *what) {
  struct streams *streams = what;
  if (streams->input) fclose(streams->input);
  if (streams->result) fclose(streams->result);
  *streams = (struct streams){0};
}

static bool check_streams(struct context *ctx, const struct feedback *feedback, struct streams streams) {
  if (ferror(streams.input)) return fail_on_file(ctx, feedback->path, "read");
  return (fflush(streams.result) == 0 && !ferror(streams.result)) || fail_to_write(ctx, feedback);
}

bool write_stream(struct context *ctx, const struct feedback *feedback, struct stream_writer steps, void *writer) {
  struct streams *streams = allocate(ctx, 1, sizeof *streams);
  close_later(ctx, close_streams, streams);
  bool writes = ctx->rank == 0;
  bool ok = !writes || (open_streams(ctx, feedback, streams) && steps.begin(ctx, *streams, writer));

  /* Rank 0 goes on gathering after a failure, since the others do not know of it. */
  const struct source *source = feedback->sources[0];
  for (int64_t first = 0; first < source->count; first += feedback->most) {
    int64_t count = smaller(feedback->most, source->count - first);
    const struct outcome *const *outcomes = feedback->gather(ctx, feedback->owner, source->first + first, count);
    for (int64_t i = 0; writes && ok && i < count; i++) ok = steps.put(ctx, outcomes[i], writer);
  }

  if (writes && ok) ok = (!steps.end || steps.end(ctx, writer)) && check_streams(ctx, feedback, *streams);
  close_streams(streams);
  return agree(ctx, ok);
}
