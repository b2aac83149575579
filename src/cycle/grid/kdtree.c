/* Builds and searches a k-d tree, which is stored as a reordered array and needs no memory of its own. */
#include "grid/kdtree.h"

#include <math.h>
#include <stdbool.h>

double square_distance(const double a[3], const double b[3]) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

/* ---- Building ---- */

static int widest_axis(const struct kdnode *nodes, int64_t count) {
  int widest = 0;
  double most = 0;
  for (int axis = 0; axis < 3; axis++) {
    double low = nodes[0].at[axis];
    double high = low;
    for (int64_t i = 1; i < count; i++) {
      low = nodes[i].at[axis] < low ? nodes[i].at[axis] : low;
      high = nodes[i].at[axis] > high ? nodes[i].at[axis] : high;
    }
    if (high - low <= most) continue;
    most = high - low;
    widest = axis;
  }
  return widest;
}

/* Hoare's selection. Grids come sorted in patterns that defeat a pivot from a fixed place, so it is drawn. */
static void select_median(struct kdnode *nodes, int64_t count, int axis) {
  uint64_t draw = (uint64_t)count;
  int64_t low = 0;
  int64_t high = count - 1;
  while (low < high) {
    draw = draw * 6364136223846793005u + 1442695040888963407u; /* This is Knuth's linear congruential generator. */
    double pivot = nodes[low + (int64_t)(draw >> 33) % (high - low + 1)].at[axis];

    int64_t i = low;
    int64_t j = high;
    while (i <= j) {
      while (nodes[i].at[axis] < pivot) i++;
      while (nodes[j].at[axis] > pivot) j--;
      if (i > j) break;
      struct kdnode swapped = nodes[i];
      nodes[i++] = nodes[j];
      nodes[j--] = swapped;
    }

    if (j < count / 2) low = i;
    if (i > count / 2) high = j;
  }
}

static struct kdtree subtree(struct kdtree tree, bool upper) {
  int64_t middle = tree.count / 2;
  return upper ? (struct kdtree){tree.count - middle - 1, tree.nodes + middle + 1}
               : (struct kdtree){middle, tree.nodes};
}

void build_kdtree(struct kdtree *tree) {
  if (tree->count == 0) return;
  int axis = widest_axis(tree->nodes, tree->count);
  select_median(tree->nodes, tree->count, axis);
  tree->nodes[tree->count / 2].axis = axis;

  for (int upper = 0; upper < 2; upper++) {
    struct kdtree half = subtree(*tree, upper);
    build_kdtree(&half);
  }
}

/* ---- Searching ---- */

struct search {
  const double *at;
  int most, found;
  struct neighbor *nearest;
  double gaps[3]; /* From `at` to the box of the subtree in hand. They prune the search for a far position. */
};

static bool is_wanted(const struct search *search, double square) {
  return search->found < search->most || square < search->nearest[search->most - 1].square;
}

/* Keeps the list of the nearest sorted. */
static void consider(struct search *search, const struct kdnode *node) {
  double square = square_distance(node->at, search->at);
  if (!is_wanted(search, square)) return;

  if (search->found < search->most) search->found++;
  int place = search->found - 1;
  for (; place > 0 && search->nearest[place - 1].square > square; place--)
    search->nearest[place] = search->nearest[place - 1];
  search->nearest[place] = (struct neighbor){node->index, square};
}

static void search_nearest(struct kdtree tree, struct search *search) {
  if (tree.count == 0) return;
  const struct kdnode *root = &tree.nodes[tree.count / 2];
  double gap = search->at[root->axis] - root->at[root->axis];
  consider(search, root);
  search_nearest(subtree(tree, gap > 0), search);

  double outer = search->gaps[root->axis];
  search->gaps[root->axis] = gap;
  if (is_wanted(search, square_distance(search->gaps, (double[3]){0})))
    search_nearest(subtree(tree, !(gap > 0)), search);
  search->gaps[root->axis] = outer;
}

int find_nearest(const struct kdtree *tree, const double at[3], int most, struct neighbor *nearest) {
  struct search search = {.at = at, .most = most, .nearest = nearest};
  search_nearest(*tree, &search);
  return search.found;
}

int64_t count_within(const struct kdtree *tree, const double at[3], double radius) {
  if (tree->count == 0) return 0;
  const struct kdnode *root = &tree->nodes[tree->count / 2];
  double gap = at[root->axis] - root->at[root->axis];
  struct kdtree near = subtree(*tree, gap > 0);
  struct kdtree far = subtree(*tree, !(gap > 0));

  int64_t count = count_within(&near, at, radius);
  if (fabs(gap) >= radius) return count;
  return count + (square_distance(root->at, at) < radius * radius) + count_within(&far, at, radius);
}
