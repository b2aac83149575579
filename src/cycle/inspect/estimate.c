/* Draws pairs of points from samples of the ensemble, and turns their correlations into cutoffs within sensible limits.
 * correlogram.h has the formula. */
#include "inspect/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "grid/measures.h"
#include "inspect/correlogram.h"
#include "state/model/vertical.h"
#include "state/values/sample.h"
#include "support/random.h"

enum {
  MOST_VARIABLES = 4,       /* They are enough for a median, which one odd variable does not move. */
  MOST_TRIED = 8,           /* So many variables are tried, since some may have no spread. */
  ANCHORS = 512,            /* Pairs are drawn around so many points. The estimate then varies by a few percent. */
  PARTNERS = 4,             /* Each anchor has so many in each band. More would hardly be independent. */
  VERTICAL_PAIRS = 1 << 17, /* This gives thousands of pairs of adjacent levels, even among a hundred levels. */
};

/* With less, an observation in the middle of four cells would reach none of them with a useful weight. */
static const double FEWEST_CELLS = 1.5;
/* The usual first guess, where the ensemble gives no estimate. */
static const double GUESSED_CELLS = 10;

static int compare_numbers(const void *first, const void *second) {
  double a = *(const double *)first;
  double b = *(const double *)second;
  return (a > b) - (a < b);
}

/* Sorts the numbers. Of two in the middle it takes the lower, since too short a cutoff does less harm than too long. */
static double lower_median(double *numbers, int64_t count) {
  qsort(numbers, count, sizeof *numbers, compare_numbers);
  return count ? numbers[(count - 1) / 2] : NAN;
}

/* A random index below `range`, which depends only on how many have been drawn before. */
static int64_t draw(uint64_t *counter, int64_t range) { return (int64_t)(scramble((*counter)++) % (uint64_t)range); }

/* ---- The variables' estimates together ---- */

struct tally {
  double cutoffs[MOST_VARIABLES];
  struct names variables; /* Those that gave the cutoffs. */
  int64_t members;        /* How many the smallest of their samples has. */
  const char *failure;    /* Why a sample could not be read, or NULL. */
};

static void enter_cutoff(struct context *ctx, struct tally *tally, const struct variable *variable, double cutoff,
                         int64_t members) {
  if (isnan(cutoff)) return;
  tally->members = tally->variables.count ? smaller(tally->members, members) : members;
  tally->cutoffs[tally->variables.count] = cutoff;
  add_name(ctx, &tally->variables, variable->name);
}

static const char *source_text(struct context *ctx, const struct tally *tally) {
  return format(ctx, "the correlations of %s in %lld members", list_names(ctx, tally->variables),
                (long long)tally->members);
}

static const char *obstacle_text(const struct ensemble *ensemble, const struct tally *tally) {
  if (tally->failure) return tally->failure;
  return ensemble->members < FEWEST_CORRELATED ? "an estimate needs three members"
                                               : "too few points have a spread for an estimate";
}

static struct estimate rounded(struct context *ctx, double cutoff, const char *reason) {
  return (struct estimate){strtod(format(ctx, "%.1e", cutoff), NULL), reason};
}

/* ---- Horizontal ---- */

/* A cell of a sample that has a position and a spread. */
struct place {
  int64_t point;
  double at[3];
};

/* Pairs the anchor with a few places from each band, which are drawn evenly by reservoir sampling. */
static void pair_with_anchor(const struct sample *sample, const struct place *places, int64_t count,
                             const struct place *anchor, uint64_t *counter, struct correlogram *correlogram) {
  int64_t seen[BANDS] = {0};
  const struct place *partners[BANDS][PARTNERS] = {{NULL}};
  for (const struct place *place = places; place < places + count; place++) {
    double distance = distance_on(sample->grid, anchor->at, place->at);
    if (!(distance > 0)) continue;

    int band = band_of(correlogram, distance);
    int64_t slot = seen[band] < PARTNERS ? seen[band] : draw(counter, seen[band] + 1);
    if (slot < PARTNERS) partners[band][slot] = place;
    seen[band]++;
  }

  for (int band = 0; band < BANDS; band++)
    for (int slot = 0; slot < PARTNERS && partners[band][slot]; slot++)
      add_pair(correlogram, distance_on(sample->grid, anchor->at, partners[band][slot]->at),
               sample_correlation(sample, anchor->point, partners[band][slot]->point));
}

static double horizontal_cutoff_of(struct context *ctx, const struct sample *sample, double extent) {
  struct place *places = allocate(ctx, sample->count, sizeof *places);
  int64_t count = 0;
  for (int64_t i = 0; i < sample->count; i++) {
    if (!has_spread(sample, i) || !has_position(sample->grid, sample->cells[i])) continue;
    places[count].point = i;
    embed_cell(sample->grid, sample->cells[i], places[count].at);
    count++;
  }

  struct correlogram correlogram = {.longest = extent};
  uint64_t counter = 0;
  for (int64_t a = 0; a < smaller(count, ANCHORS); a++) {
    const struct place *anchor = &places[count <= ANCHORS ? a : draw(&counter, count)];
    pair_with_anchor(sample, places, count, anchor, &counter, &correlogram);
  }
  release(places);
  return cutoff_of(&correlogram, sample->members);
}

/* Takes the middle level. If that tells nothing, as it does below the sea floor, it takes an outer one. */
static void tally_horizontal(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                             double extent, struct tally *tally) {
  const int64_t levels[] = {variable->level_count / 2, 0, variable->level_count - 1};
  double cutoff = NAN;
  for (int i = 0; i < smaller(LENGTH(levels), variable->level_count) && isnan(cutoff); i++) {
    struct sample sample;
    if (read_sample(ctx, ensemble, variable, levels[i], &sample))
      cutoff = horizontal_cutoff_of(ctx, &sample, extent);
    else
      tally->failure = format(ctx, "%s", ctx->message);
    enter_cutoff(ctx, tally, variable, cutoff, sample.members);
    release_sample(&sample);
  }
}

struct estimate estimate_cutoff(struct context *ctx, struct ensemble *ensemble, struct names variables) {
  const struct grid *grid = known_variable(ensemble, variables.items[0])->grid;
  double extent = extent_of(grid);
  double cell_size = typical_cell_size(grid);
  if (!(extent > 0 && cell_size > 0)) return (struct estimate){1, "a guess, since the grid is a single point"};

  struct tally tally = {0};
  for (int64_t v = 0; v < smaller(variables.count, MOST_TRIED) && tally.variables.count < MOST_VARIABLES; v++) {
    const struct variable *variable = known_variable(ensemble, variables.items[v]);
    if (variable->grid->sphere == grid->sphere) tally_horizontal(ctx, ensemble, variable, extent, &tally);
  }

  double cutoff = lower_median(tally.cutoffs, tally.variables.count);
  double least = FEWEST_CELLS * cell_size;
  double most = fmax(least, extent / 2);
  if (isnan(cutoff))
    return rounded(ctx, fmin(GUESSED_CELLS * cell_size, most),
                   format(ctx, "a guess, since %s", obstacle_text(ensemble, &tally)));

  const char *source = source_text(ctx, &tally);
  if (cutoff < least) return rounded(ctx, least, format(ctx, "%g cells, though %s are shorter", FEWEST_CELLS, source));
  if (cutoff > most) return rounded(ctx, most, format(ctx, "limited by the grid's size, since %s are longer", source));
  return rounded(ctx, cutoff, format(ctx, "estimated from %s", source));
}

/* ---- Vertical ---- */

/* `levels` holds each point's coordinate, and NaN where the point is of no use. */
static double vertical_cutoff_of(const struct sample *sample, const double *levels) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int64_t point = 0; point < sample->count * sample->levels; point++) {
    low = fmin(low, levels[point]);
    high = fmax(high, levels[point]);
  }

  struct correlogram correlogram = {.longest = high - low};
  uint64_t counter = 0;
  for (int pair = 0; pair < VERTICAL_PAIRS; pair++) {
    int64_t column = draw(&counter, sample->count) * sample->levels;
    int64_t point = column + draw(&counter, sample->levels);
    int64_t other = column + draw(&counter, sample->levels);
    double distance = fabs(levels[point] - levels[other]);
    if (distance > 0) add_pair(&correlogram, distance, sample_correlation(sample, point, other));
  }
  return cutoff_of(&correlogram, sample->members);
}

static double greatest_gap(const struct sample *sample, const double *levels) {
  double gap = 0;
  for (int64_t point = 0; point < sample->count * sample->levels; point++)
    if (point % sample->levels) gap = fmax(gap, fabs(levels[point] - levels[point - 1]));
  return gap;
}

/* Also widens `*gap` to the greatest between two of the variable's levels. */
static bool tally_vertical(struct context *ctx, struct ensemble *ensemble, struct variable *variable,
                           enum vertical kind, struct tally *tally, double *gap) {
  struct vertical_coordinate coordinate;
  if (!find_vertical(ctx, &ensemble->scope, quantity_of(ctx, variable), kind, &coordinate)) return false;
  if (!coordinate.levels) return true;

  struct sample sample;
  if (!read_sample(ctx, ensemble, variable, ALL_LEVELS, &sample)) return false;
  double *levels = allocate(ctx, sample.count * sample.levels, sizeof *levels);
  if (!read_sample_levels(ctx, ensemble, &sample, coordinate.levels, levels)) return false;

  for (int64_t point = 0; point < sample.count * sample.levels; point++) {
    double level = kind == PRESSURE ? log(levels[point]) : levels[point];
    levels[point] = isfinite(level) && has_spread(&sample, point) ? level : NAN;
  }

  enter_cutoff(ctx, tally, variable, vertical_cutoff_of(&sample, levels), sample.members);
  *gap = fmax(*gap, greatest_gap(&sample, levels));
  release(levels);
  release_sample(&sample);
  return true;
}

struct estimate estimate_vertical_cutoff(struct context *ctx, struct ensemble *ensemble, struct names variables,
                                         enum vertical kind, double fallback) {
  struct tally tally = {0};
  double gap = 0;
  int tried = 0;
  for (int64_t v = 0; v < variables.count && tried < MOST_TRIED && tally.variables.count < MOST_VARIABLES; v++) {
    struct variable *variable = known_variable(ensemble, variables.items[v]);
    if (variable->level_count < 2) continue;
    tried++;
    if (!tally_vertical(ctx, ensemble, variable, kind, &tally, &gap)) tally.failure = format(ctx, "%s", ctx->message);
  }

  double cutoff = lower_median(tally.cutoffs, tally.variables.count);
  const char *obstacle = obstacle_text(ensemble, &tally);
  if (isnan(cutoff))
    return (struct estimate){fallback, isnan(fallback) ? obstacle : format(ctx, "the preset's, since %s", obstacle)};

  const char *source = source_text(ctx, &tally);
  if (isinf(cutoff)) return (struct estimate){NAN, format(ctx, "%s reach through the whole column", source)};
  /* With less, an observation between the two levels that lie farthest apart would reach neither. */
  if (cutoff < gap)
    return rounded(ctx, gap, format(ctx, "the greatest gap between levels, though %s are shorter", source));
  return rounded(ctx, cutoff, format(ctx, "estimated from %s", source));
}
