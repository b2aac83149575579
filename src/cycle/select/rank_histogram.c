/* Ranks the observations. The errors that are drawn depend only on the observation and the member. */
#include "select/rank_histogram.h"

#include <math.h>

#include "support/random.h"
#include "support/threads.h"

enum { SITES_PER_JOB = 512 };

/* The sum of four uniform numbers, scaled to variance 1: near enough to a normal one, at a tenth of the cost. */
static double noise(uint64_t key) {
  enum { BITS = 16, LARGEST = (1 << BITS) - 1 };
  uint64_t bits = scramble(key);
  int64_t sum = 0;
  for (int draw = 0; draw < 4; draw++) sum += (int64_t)(bits >> draw * BITS & LARGEST);
  return (double)(sum - 2 * (int64_t)LARGEST) * (sqrt(3) / (1 << BITS));
}

struct ranking {
  const struct description *description;
  const struct observed *observed;
};

static int16_t rank_of(const struct ranking *ranking, const struct observation *site, const double *predicted) {
  int64_t members = ranking->description->ensemble->members;
  int64_t key = number_of(ranking->description, site) * members;
  double value = corrected_value(site);
  int rank = 0;
  bool are_finite = true;
  for (int64_t m = 0; m < members; m++) {
    are_finite &= fabs(predicted[m]) < INFINITY;
    rank += (m != ranking->description->control) & (predicted[m] + site->numbers[OBS_ERROR] * noise(key + m) < value);
  }
  return (int16_t)(are_finite ? rank : -1);
}

static bool rank_sites(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)thread;
  const struct ranking *ranking = argument;
  const struct observed *observed = ranking->observed;
  int64_t row_bytes = observed->columns * (int64_t)sizeof(double);
  int64_t first = job * SITES_PER_JOB;
  int64_t count = smaller(SITES_PER_JOB, observed->sites.count - first);

  double *buffer = observed->rows->memory ? NULL : allocate(ctx, count, row_bytes);
  const double *rows = view_block(observed->rows, first * row_bytes, count * row_bytes, buffer);
  for (int64_t i = 0; i < count; i++) {
    struct observation *site = &observed->sites.items[first + i];
    site->rank = rank_of(ranking, site, rows + i * observed->columns);
  }
  release(buffer);
  return true;
}

void rank_observations(struct context *ctx, const struct description *description, const struct observed *observed) {
  struct ranking ranking = {description, observed};
  int threads = threads_for(ctx, observed->sites.count * description->ensemble->members);
  run_jobs(ctx, threads, (observed->sites.count + SITES_PER_JOB - 1) / SITES_PER_JOB, rank_sites, &ranking);
}
