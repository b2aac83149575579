#include "filter/Kairos_Plan.hpp"

namespace Kairos::Details {
namespace {

enum Finding : int64_t { Fine, Disordered, BadWeight };

Finding inspect(const LocalMatrix &q, int64_t columnCount) {
  const auto marks = allocate<Array<int32_t>>("Kairos::Plan::named", columnCount);
  int32_t *named = marks.data();
  const size_t *offsets = q.offsets.data();
  const int32_t *columns = q.columns.data();
  const double *weights = q.values.data();
  fill("Kairos::Plan::clear", named, columnCount, 0);
  const int64_t worst = reduce<Kokkos::Max<int64_t>>(
      "Kairos::Plan::inspect", q.rows, KOKKOS_LAMBDA(int64_t i) {
        bool valid = true, ascending = true;
        int32_t previous = -1;
        for (size_t e = offsets[i], end = offsets[i + 1]; e < end; e++) {
          valid &= isWeight(weights[e]);
          ascending &= previous < columns[e];
          previous = columns[e];
          if (!named[previous]) named[previous] = 1;
        }
        return int64_t(!valid ? BadWeight : !ascending ? Disordered : Fine);
      });
  const int64_t unnamed = countIf(
      "Kairos::Plan::countUnnamed", columnCount, KOKKOS_LAMBDA(int64_t k) { return !named[k]; });
  return Finding(std::max<int64_t>(worst, unnamed > 0 ? Disordered : Fine));
}

int64_t longestIn(const LocalMatrix &q) {
  const size_t *offsets = q.offsets.data();
  const int64_t longest = reduce<Kokkos::Max<int64_t>>(
      "Kairos::Plan::longestRow", q.rows, KOKKOS_LAMBDA(int64_t i) { return int64_t(offsets[i + 1] - offsets[i]); });
  return std::max<int64_t>(longest, 0);
}

}  // namespace

Plan::Plan(Teuchos::RCP<const CrsMatrix> q, const ObservationLabels &labels) {
  adopt(std::move(q), labels);
  const Ranks ranks = ranksOf(*parts_.rows);
  bool ordered = false;
  ranks.agree([&] {
    const Finding finding = inspect(rows(), halo_->size());
    if (finding == BadWeight) checkWeights();
    ordered = finding == Fine && std::is_sorted(ids_.begin(), ids_.end());
    std::vector<int64_t> sorted = ids_;
    if (!ordered) std::sort(sorted.begin(), sorted.end());
    const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
    if (twice != sorted.end()) failEntry("observation", *twice, "two observations have this ID");
  });
  if (!ranks.reduced<int64_t>(ordered, MPI_MIN)) adopt(reordered(), labels);
  longestRow_ = longestIn(rows());
}

void Plan::adopt(Teuchos::RCP<const CrsMatrix> q, const ObservationLabels &labels) {
  parts_ = partsOf(*q, "Q");
  q_ = std::move(q);
  const Ranks ranks = ranksOf(*parts_.rows);
  halo_.emplace(parts_.domain, parts_.columns, parts_.importer, "observation");
  const bool ownIds = ranks.reduced<int64_t>(!labels.ids.empty(), MPI_MAX);
  ranks.agree([&] {
    require(!ownIds || int64_t(labels.ids.size()) == localSize(*parts_.domain), labels.ids.size(), " IDs for ",
            localSize(*parts_.domain), " observations");
    if (!ownIds) ids_ = globalIndices(*parts_.columns);
  });
  if (ownIds) ids_ = halo_->gatherLabels(labels.ids);
}

void Plan::checkWeights() const {
  const auto offsets = download(rows().offsets.data(), rows().rows + 1);
  const auto weights = download(rows().values.data(), offsets.back());
  const auto columns = download(rows().columns.data(), offsets.back());
  std::map<std::pair<int64_t, int64_t>, double> first;
  for (int64_t i = 0; i < rows().rows; i++) {
    for (size_t e = offsets[i]; e < offsets[i + 1]; e++) {
      if (!isWeight(weights[e])) first[{globalIndex(*parts_.rows, i), ids_[columns[e]]}] = weights[e];
      if (first.size() > 1) first.erase(std::prev(first.end()));
    }
  }
  const auto &[entry, weight] = *first.begin();
  failWeight(entry.first, entry.second, weight);
}

Teuchos::RCP<const CrsMatrix> Plan::reordered() const {
  std::vector<int64_t> offsets, columns, ids;
  std::vector<double> weights;
  ranksOf(*parts_.rows).agree([&] {
    const auto given = download(rows().offsets.data(), rows().rows + 1);
    offsets.assign(given.begin(), given.end());
    weights = download(rows().values.data(), given.back());
    columns.reserve(given.back());
    ids.reserve(given.back());
    const auto indices = globalIndices(*parts_.columns);
    for (const int32_t column : download(rows().columns.data(), given.back())) {
      columns.push_back(indices[column]);
      ids.push_back(ids_[column]);
    }
  });
  return matrixFrom(parts_.rows, parts_.domain, offsets.data(), columns.data(), ids.data(), weights.data());
}

}  // namespace Kairos::Details
