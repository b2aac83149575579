/* The unit tests of src/cycle/support. They hold on any number of ranks. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/calendar.h"
#include "support/locks.h"
#include "support/machine.h"
#include "support/paths.h"
#include "support/threads.h"
#include "support/unit.h"
#include "support/units.h"

enum { THREADS = 4, JOBS = 200 };

/* Runs work that is to fail in a context of its own, and returns its message. */
static const char *failure_of(struct context *ctx, struct listener listener,
                              bool (*work)(struct context *ctx, void *argument), void *argument) {
  struct context *inner = new_context(ctx->comm, listener);
  inner->threads = THREADS;
  const char *message = run_guarded(inner, work, argument) ? "it succeeded" : format(ctx, "%s", inner->message);
  free_context(inner);
  return message;
}

/* ---- Threads ---- */

struct tally {
  char *texts[JOBS];
  int threads[JOBS];
  atomic_int running[THREADS], overlaps, arrivals;
};

static bool make_text(struct context *ctx, void *argument, int64_t job, int thread) {
  struct tally *tally = argument;
  tally->overlaps += tally->running[thread]++;
  tally->threads[job] = thread;

  /* The first jobs wait for each other, so each of them must have a thread. */
  tally->arrivals++;
  while (tally->arrivals < THREADS) sched_yield();

  struct names growing = {0};
  for (int n = 0; n < 100; n++) add_name(ctx, &growing, "name");
  release((void *)growing.items);
  tally->texts[job] = format(ctx, "job %d", (int)job);
  tally->running[thread]--;
  return true;
}

static bool release_text(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)ctx;
  (void)thread;
  release(((struct tally *)argument)->texts[JOBS - 1 - job]);
  return true;
}

static void jobs_run_at_once_and_their_memory_outlives_them(struct context *ctx) {
  struct tally tally = {0};
  ctx->threads = THREADS;
  REQUIRE(ctx, run_jobs(ctx, 2 * THREADS, JOBS, make_text, &tally));

  CHECK(tally.arrivals == JOBS && tally.overlaps == 0, "%d jobs, %d overlaps", tally.arrivals, tally.overlaps);
  CHECK(tally.threads[0] == 0, "job 0 ran on thread %d", tally.threads[0]);
  for (int job = 0; job < JOBS; job++)
    CHECK(same_text(tally.texts[job], format(ctx, "job %d", job)) && tally.threads[job] < THREADS, "job %d", job);
  REQUIRE(ctx, run_jobs(ctx, THREADS, JOBS / 2, release_text, &tally));
}

/* Job 7 fails only after job 9 has. */
static bool fail_late(struct context *ctx, void *has_failed, int64_t job, int thread) {
  (void)thread;
  while (job == 7 && !*(atomic_bool *)has_failed) sched_yield();
  if (job != 7 && job != 9) return true;
  record_failure(ctx, "job %d failed", (int)job);
  place_failure(ctx, 100 + job);
  *(atomic_bool *)has_failed = true;
  return false;
}

static void the_lowest_failed_job_is_reported(struct context *ctx) {
  atomic_bool has_failed = false;
  ctx->threads = THREADS;
  REFUSED(ctx, run_jobs(ctx, THREADS, JOBS, fail_late, &has_failed), "job 7 failed");
  CHECK(ctx->message_place == 107, "its place is %d", (int)ctx->message_place);
}

static bool count_job(struct context *ctx, void *count, int64_t job, int thread) {
  (void)ctx;
  (void)job;
  ((atomic_int *)count)[thread]++;
  return true;
}

static void jobs_are_done_where_no_thread_can_start(struct context *ctx) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, (size_t)1 << 60);

  atomic_int counts[THREADS] = {0};
  ctx->threads = THREADS;
  pthread_setattr_default_np(&impossible);
  bool ok = run_jobs(ctx, THREADS, JOBS, count_job, counts);
  pthread_setattr_default_np(&usual);
  CHECK(ok && counts[0] == JOBS, "the caller did %d jobs", counts[0]);
}

static bool ask_too_much_under_a_lock(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)argument;
  (void)thread;
  take_lock(NETCDF_LOCK);
  if (job == 5 && ctx->rank == ctx->ranks - 1) allocate(ctx, INT64_C(1) << 50, 8);
  drop_lock(NETCDF_LOCK);
  return true;
}

static bool run_out_and_meet(struct context *ctx, void *argument) {
  run_jobs(ctx, THREADS, JOBS, ask_too_much_under_a_lock, argument);
  sum_over_ranks(ctx, &(int64_t){1}, 1);
  return true;
}

static void a_job_without_memory_hangs_no_thread_and_no_rank(struct context *ctx) {
  const char *message = failure_of(ctx, (struct listener){0}, run_out_and_meet, NULL);
  CHECK(strstr(message, format(ctx, "rank %d has no memory", ctx->ranks - 1)), "%s", message);
  CHECK(LOCKED(NETCDF_LOCK, true), "the lock is free");
}

static bool convert_units(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)argument;
  (void)thread;
  struct conversion conversion;
  return find_conversion(ctx, format(ctx, "%d km", (int)job + 1), "m", &conversion) &&
         (conversion.scale == 1000.0 * (double)(job + 1) || fail(ctx, "the scale is %g", conversion.scale));
}

static void jobs_convert_units_at_once(struct context *ctx) {
  ctx->threads = THREADS;
  REQUIRE(ctx, run_jobs(ctx, THREADS, JOBS, convert_units, NULL));
}

/* ---- Failures and ranks ---- */

static bool stop_the_last_rank(void *is_last, const char *phase, int64_t done, int64_t total) {
  (void)phase;
  (void)total;
  return !(*(bool *)is_last && done == 2);
}

static bool go_on_until_agreeing(struct context *ctx, void *steps) {
  begin_phase(ctx, "working");
  for (int step = 0; step < 5; step++) {
    show_progress(ctx, step, 5);
    sum_over_ranks(ctx, &(int64_t){1}, 1);
    record_failure(ctx, "a failure that is put right");
    ++*(int *)steps;
    if (!agree(ctx, true)) return false;
  }
  return true;
}

static void an_interruption_is_reported_by_the_next_agreement(struct context *ctx) {
  bool is_last = ctx->rank == ctx->ranks - 1;
  int steps = 0;
  const char *message =
      failure_of(ctx, (struct listener){&is_last, NULL, stop_the_last_rank}, go_on_until_agreeing, &steps);
  CHECK(same_text(message, "the run was interrupted") && steps == 3, "%s, after %d steps", message, steps);
}

static void ranks_agree_on_the_failure_with_the_lowest_place(struct context *ctx) {
  record_failure(ctx, "rank %d failed", ctx->rank);
  place_failure(ctx, 10 - ctx->rank);
  CHECK(!agree(ctx, false) && same_text(ctx->message, format(ctx, "rank %d failed", ctx->ranks - 1)), "%s",
        ctx->message);
}

static void an_error_of_some_systems_names_the_rank_and_its_host(struct context *ctx) {
  const char *plain = "Ensemble/Files: mem1.nc: cannot read: Input/output error";
  char host[MPI_MAX_PROCESSOR_NAME];
  MPI_Get_processor_name(host, &(int){0});

  for (int first = 0; first < ctx->ranks; first++) {
    errno = EIO;
    bool ok =
        ctx->rank < first || fail_on_file(ctx, "mem1.nc", "read") || fail(ctx, "Ensemble/Files: %s", ctx->message);
    const char *expected = first ? format(ctx, "%s (rank %d, on host %s)", plain, first, host) : plain;
    CHECK(!agree(ctx, ok) && same_text(ctx->message, expected), "%s", ctx->message);
    CHECK(!agree(ctx, false) && same_text(ctx->message, expected), "again: %s", ctx->message);
  }
}

static void ranks_gather_and_exchange(struct context *ctx) {
  int64_t *starts;
  const char *all = gather_on_all(ctx, "abcdefgh", ctx->rank, &starts);
  for (int r = 0; r < ctx->ranks; r++)
    CHECK(starts[r + 1] - starts[r] == r && memcmp(all + starts[r], "abcdefgh", r) == 0, "rank %d's bytes", r);
  CHECK(sum_before_rank(ctx, ctx->rank) == starts[ctx->rank], "the sum before rank %d", ctx->rank);

  /* Each rank sends one item to each. */
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  int *items = allocate(ctx, ctx->ranks, sizeof *items);
  for (int r = 0; r < ctx->ranks; r++) {
    sent[r] = 1;
    items[r] = 10 * ctx->rank + r;
  }
  const int *arrived = exchange(ctx, plan_routes(ctx, sent), items, sizeof *items);
  for (int r = 0; r < ctx->ranks; r++) CHECK(arrived[r] == 10 * r + ctx->rank, "from rank %d came %d", r, arrived[r]);
}

/* ---- The machine ---- */

static void cgroup_limits_include_the_ancestors(struct context *ctx) {
  struct memory_limit limits[MOST_MEMORY_LIMITS];
  write_text_file("2/proc/self/cgroup", "0::/job/step/task\n");
  write_text_file("2/sys/fs/cgroup/job/memory.max", "3000\n");
  write_text_file("2/sys/fs/cgroup/job/step/memory.max", "max\n");
  write_text_file("2/sys/fs/cgroup/job/step/task/memory.max", "5000\n");
  int count = list_cgroup_limits(ctx, "2", limits, LENGTH(limits));
  CHECK(count == 2 && limits[0].bytes == 5000 && limits[1].bytes == 3000 && limits[0].group != limits[1].group,
        "version 2: %d limits", count);

  /* A container sees its own group as the root. */
  write_text_file("1/proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/docker/abc\n0::/\n");
  write_text_file("1/sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  write_text_file("1/sys/fs/cgroup/memory/docker/memory.limit_in_bytes", "9223372036854771712\n");
  write_text_file("1/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  count = list_cgroup_limits(ctx, "1", limits, LENGTH(limits));
  CHECK(count == 1 && limits[0].bytes == 7000, "version 1: %d limits", count);

  CHECK(list_cgroup_limits(ctx, "none", limits, LENGTH(limits)) == 0, "without cgroups");
}

static void ranks_share_their_node(struct context *ctx) {
  setenv("OMP_NUM_THREADS", "5,2", true);
  CHECK(find_node_share(ctx).cores == 5, "OMP_NUM_THREADS counts");
  unsetenv("OMP_NUM_THREADS");

  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  struct node_share share = find_node_share(ctx);
  CHECK(share.cores >= 1 && (ctx->ranks > 1 ? share.cores <= CPU_COUNT(&cores) : share.cores == CPU_COUNT(&cores)),
        "%d cores", share.cores);
  CHECK(share.memory > 0 && share.memory <= physical / ctx->ranks, "%g of %g bytes", share.memory, physical);
}

static void a_share_is_within_the_address_space(struct context *ctx) {
  const double spare = 1e8;
  FILE *sizes = fopen("/proc/self/statm", "r");
  double pages = 0;
  REQUIRE(ctx, sizes && fscanf(sizes, "%lf", &pages) == 1 && fclose(sizes) == 0);

  struct rlimit usual;
  getrlimit(RLIMIT_AS, &usual);
  setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)(pages * (double)sysconf(_SC_PAGESIZE) + spare), usual.rlim_max});
  double memory = find_node_share(ctx).memory;
  setrlimit(RLIMIT_AS, &usual);
  CHECK(fabs(memory - spare) < 0.2 * spare, "%g bytes", memory);
}

static void the_peak_of_memory_counts_what_is_touched(struct context *ctx) {
  enum { BYTES = 40000000 };
  double before = peak_resident_bytes();
  size_t bytes = (size_t)before + BYTES;
  memset(allocate(ctx, (int64_t)bytes, 1), 1, bytes);
  double after = peak_resident_bytes();
  CHECK(before > 0 && after >= (double)bytes && after < 2 * before + 1.25 * BYTES, "from %g to %g", before, after);
}

/* ---- Text, paths, dates and units ---- */

static void names_sort_naturally(struct context *ctx) {
  struct names names = split(ctx, "mem10, mem2,, mem03 ,mem02, a", ",");
  sort_naturally(&names, 0);
  CHECK(same_text(list_names(ctx, names), "a, mem02, mem2, mem03, mem10"), "%s", list_names(ctx, names));
}

static void an_index_finds_each_name(struct context *ctx) {
  struct name_index index = {0};
  for (int round = 0; round < 2; round++)
    for (int n = 0; n < 100; n++) CHECK(enter_name(ctx, &index, format(ctx, "v%d", n)) == n, "name %d", n);
  CHECK(look_up_index(&index, "v42") == 42 && look_up_index(&index, "v100") == -1, "looking up");
}

static void numbers_are_parsed_whole(struct context *ctx) {
  (void)ctx;
  double number;
  CHECK(parse_number("1.5D2", '.', &number) && number == 150, "Fortran's exponent");
  CHECK(parse_number("-1,25", ',', &number) && number == -1.25, "a decimal comma");
  const char *refused[] = {"", "1.5 K", "0x10", "nan(1)", "1,5"};
  for (int r = 0; r < LENGTH(refused); r++) CHECK(!parse_number(refused[r], '.', &number), "'%s'", refused[r]);
  CHECK(!parse_number("1.500", ',', &number), "a point beside decimal commas");
}

static void unprintable_bytes_are_escaped(struct context *ctx) {
  const char *shown = printable(ctx, "°C\033[2J\xff");
  CHECK(same_text(shown, "°C\\x1b[2J\\xff"), "%s", shown);
}

static void patterns_match_below_the_context_s_folder(struct context *ctx) {
  write_text_file("run[1]/mem10.nc", "");
  write_text_file("run[1]/mem9.nc", "");
  ctx->folder = "run[1]";
  struct names paths = {0};
  REQUIRE(ctx, expand_patterns(ctx, "Files", split(ctx, "mem*.nc", " "), &paths));
  CHECK(same_text(list_names(ctx, paths), "mem9.nc, mem10.nc"), "%s", list_names(ctx, paths));

  REQUIRE(ctx, symlink("mem9.nc", "run[1]/link") == 0);
  REFUSED(ctx, expand_patterns(ctx, "Files", split(ctx, "link", " "), &paths), "twice, as mem9.nc and link");
  REFUSED(ctx, expand_pattern(ctx, "Files", "given", &paths), "no file matches 'given'");
  add_virtual_path(ctx, "given");
  REQUIRE(ctx, expand_patterns(ctx, "Files", split(ctx, "given mem9.nc", " "), &(struct names){0}));
}

static void times_follow_their_calendars(struct context *ctx) {
  static const struct {
    double value;
    const char *units, *calendar, *date;
  } cases[] = {{59, "days since 2000-1-1", NULL, "2000-02-29"},
               {59, "days since 2000-01-01", "noleap", "2000-03-01"},
               {59, "days since 2001-01-01", "all_leap", "2001-03-01"}, /* This is its 29 February. */
               {395, "days since 2000-01-01", "360_day", "2001-02-06"},
               {1, "days since 1582-10-04", "standard", "1582-10-15"},
               {1, "days since 1582-10-04", "proleptic_gregorian", "1582-10-05"},
               {59, "days since 1900-01-01", "julian", "1900-03-01"}, /* So is this. */
               {17522904, "hours since 1-1-1 00:00:0.0", NULL, "2000-01-01"},
               {20200601.25, "day as %Y%m%d.%f", NULL, "2020-06-01 06:00"},
               {-90, "minutes since 2020-06-01 00:00 -6:00", NULL, "20200601T043000Z"}};
  for (int c = 0; c < LENGTH(cases); c++)
    CHECK(decode_time(cases[c].value, cases[c].units, cases[c].calendar) == parse_time(cases[c].date), "%s",
          cases[c].date);

  CHECK(parse_time("2001-09-09T01:46:40Z") == 1e9, "a billion seconds");
  CHECK(parse_time("2001-09-09_01:46:40.25") == 1e9 + 0.25, "a fraction of a second");
  CHECK(same_text(time_text(ctx, 1e9), "2001-09-09T01:46:40Z"), "%s", time_text(ctx, 1e9));
  CHECK(isnan(parse_time("2001-04-31")) && isnan(parse_time("2001-04-30T25:00")), "dates that do not exist");
  CHECK(isnan(decode_time(1, "months since 2000-01-01", NULL)), "a month has no length");
}

static void units_convert_as_people_mean_them(struct context *ctx) {
  struct conversion conversion;
  REQUIRE(ctx, find_conversion(ctx, "deg C", "degrees Kelvin", &conversion));
  CHECK(fabs(conversion.scale - 1) < 1e-15 && conversion.offset == 273.15, "%g, %g", conversion.scale,
        conversion.offset);
  REQUIRE(ctx, find_conversion(ctx, "mb", "Pa", &conversion));
  CHECK(conversion.scale == 100, "%g", conversion.scale);

  REFUSED(ctx, find_conversion(ctx, "m", "K", &conversion), "cannot convert 'm' to 'K'");
  REFUSED(ctx, find_conversion(ctx, "degrees Kelvin per day", "K/s", &conversion), "degree of angle");
}

const struct unit_case unit_cases[] = {UNIT_CASE(jobs_run_at_once_and_their_memory_outlives_them),
                                       UNIT_CASE(the_lowest_failed_job_is_reported),
                                       UNIT_CASE(jobs_are_done_where_no_thread_can_start),
                                       UNIT_CASE(a_job_without_memory_hangs_no_thread_and_no_rank),
                                       UNIT_CASE(jobs_convert_units_at_once),
                                       UNIT_CASE(an_interruption_is_reported_by_the_next_agreement),
                                       UNIT_CASE(ranks_agree_on_the_failure_with_the_lowest_place),
                                       UNIT_CASE(an_error_of_some_systems_names_the_rank_and_its_host),
                                       UNIT_CASE(ranks_gather_and_exchange),
                                       UNIT_CASE(cgroup_limits_include_the_ancestors),
                                       UNIT_CASE(ranks_share_their_node),
                                       UNIT_CASE(a_share_is_within_the_address_space),
                                       UNIT_CASE(the_peak_of_memory_counts_what_is_touched),
                                       UNIT_CASE(names_sort_naturally),
                                       UNIT_CASE(an_index_finds_each_name),
                                       UNIT_CASE(numbers_are_parsed_whole),
                                       UNIT_CASE(unprintable_bytes_are_escaped),
                                       UNIT_CASE(patterns_match_below_the_context_s_folder),
                                       UNIT_CASE(times_follow_their_calendars),
                                       UNIT_CASE(units_convert_as_people_mean_them),
                                       {0}};
