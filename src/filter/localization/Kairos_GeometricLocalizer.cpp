// Runs the search for the rows of Q, a batch at a time, on the CPU or on a CUDA device.
#include "localization/Kairos_GeometricLocalizer.hpp"

#include <numeric>

namespace Kairos::Details {
namespace {

/// Whether the search runs on the host while the kernels run on a device, so that its rows must be copied there.
constexpr bool searchesApart = !trilinosOnHost && !trilinosOnCuda;

/// Throws if a call of the search has failed.
void succeed(const kairos_search_result &result) {
  if (result.status != KAIROS_OK) fail(result.status, result.cause);
}

/// Makes a search on the current device, which it selects again when it is destroyed.
std::shared_ptr<kairos_search> makeSearch(kairos_isa isa) {
  kairos_search *search = onCuda() ? kairos_search_gpu() : kairos_search_cpu(isa);
  if (!search) throw std::bad_alloc();
  return {search, [card = currentCard()](kairos_search *made) {
            const CardScope scope(card);
            made->destroy(made);
          }};
}

}  // namespace

GeometricLocalizer::GeometricLocalizer(Points points, kairos_isa isa, bool keepsRows)
    : tiles_(std::move(points)), isa_(isa), keepsRows_(keepsRows) {}

void GeometricLocalizer::setSites(const Ranks &ranks, Sites owned, bool sparing) {
  near_.reset();
  countedOn_.reset();

  if ((ranks.size() > 1 || sparing) && outlines_.empty())
    outlines_ = ranks.gather(ranks.agree([&] { return tiles_.outline(); }));
  near_ = exchangeSites(ranks, tiles_.geometry(), outlines_, std::move(owned), sparing);
}

Sites GeometricLocalizer::releaseSites() {
  Sites sites = near_ ? std::move(near_->sites) : Sites();
  near_.reset();
  return sites;
}

// The estimate serves to choose between the host and a card. For many points, the host would take longer to count the
// rows than the card to solve them.
int64_t GeometricLocalizer::expectedEntries() {
  constexpr int64_t mostPointsToCount = 1 << 19;
  constexpr int64_t tilesPerSample = 61;  // A prime does not keep in phase with the grid.
  const int64_t points = tiles_.view().count;
  if (!countedOn_ && (!onHost() || points <= mostPointsToCount)) countRows();
  if (countedOn_) return lengths_.entries();

  const Tiles sample(tiles_.sample(tilesPerSample));
  const kairos_points sampled = sample.view();
  const kairos_sites sites = tiles_.arrange(near_->sites, groups_);
  const auto search = makeSearch(isa_);
  std::vector<int32_t> lengths(sampled.count);
  succeed(search->set_points(search.get(), &sample.geometry(), &sampled));
  succeed(search->set_sites(search.get(), &sites, CallScope::threads(), lengths.data()));
  return int64_t(std::accumulate(lengths.begin(), lengths.end(), 0.0) / double(sampled.count) * double(points));
}

void GeometricLocalizer::countRows() {
  const int card = currentCard();
  if (countedOn_ == card) return;
  const kairos_points points = tiles_.view();
  held_.reset();
  countedOn_.reset();

  // A search is tied to its device, so another device needs a new one.
  if (!search_ || card != card_) {
    search_.reset();
    const auto search = makeSearch(isa_);
    succeed(search->set_points(search.get(), &tiles_.geometry(), &points));
    search_ = search;
    card_ = card;
  }

  const kairos_sites sites = tiles_.arrange(near_->sites, groups_);
  std::vector<int32_t> lengths = lengths_.release();
  lengths.resize(points.count);
  succeed(search_->set_sites(search_.get(), &sites, CallScope::threads(), lengths.data()));
  lengths_ = RowLengths(std::move(lengths));
  countedOn_ = card;
}

void GeometricLocalizer::bringHere() {
  if (near_) near_->halo.bringHere();
}

void GeometricLocalizer::reserve(const std::vector<Batch> &batches) {
  // The rows that were found last serve again only if they are the one batch that is wanted.
  const auto holds = [&](const Batch &batch) { return held_->first == batch.first && held_->count == batch.count; };
  if (!(keepsRows_ && held_ && batches.size() == 1 && holds(batches[0]))) held_.reset();

  size_t points = 0;
  size_t entries = 0;
  for (const Batch &batch : batches) {
    points = std::max<size_t>(points, batch.count);
    entries = std::max<size_t>(entries, batch.entries);
  }
  hostOffsets_.resize(points + 1);
  Details::reserve(offsets_, "Kairos::Q::offsets", points + 1);
  Details::reserve(columns_, "Kairos::Q::columns", entries);
  Details::reserve(weights_, "Kairos::Q::weights", entries);
  if (searchesApart) hostRows_.allocateEntries(entries);
  succeed(search_->reserve(search_.get(), CallScope::threads()));
}

kairos_rows GeometricLocalizer::rows(const Batch &batch) {
  const kairos_rows rows{batch.count, offsets_.data(), columns_.data(), weights_.data()};
  if (held_ && held_->first == batch.first) return rows;

  held_.reset();
  const int32_t *lengths = lengths_.each().data() + batch.first;
  std::inclusive_scan(lengths, lengths + batch.count, hostOffsets_.begin() + 1, std::plus<>(), size_t(0));
  copyToDevice(offsets_.data(), hostOffsets_.data(), batch.count + 1);

  kairos_row_request request = tiles_.requestFor(batch.first, batch.count);
  request.offsets = searchesApart ? hostOffsets_.data() : offsets_.data();
  request.columns = searchesApart ? hostRows_.columns.data() : columns_.data();
  request.weights = searchesApart ? hostRows_.values.data() : weights_.data();

  succeed(search_->fill(search_.get(), &request));
  if (searchesApart) {
    copyToDevice(columns_.data(), request.columns, batch.entries);
    copyToDevice(weights_.data(), request.weights, batch.entries);
  }
  held_ = batch;
  return rows;
}

HostMatrix GeometricLocalizer::allRows(const Batch &all) {
  HostMatrix matrix;
  matrix.offsets = allocate<HostArray<size_t>>("Kairos::Q::offsets", all.count + 1);
  matrix.allocateEntries(all.entries);
  matrix.offsets(0) = 0;
  const std::vector<int32_t> &lengths = lengths_.each();
  std::inclusive_scan(lengths.begin(), lengths.end(), matrix.offsets.data() + 1, std::plus<>(), size_t(0));

  if (onCuda()) {
    reserve({all});
    const kairos_rows found = rows(all);
    copyToHost(matrix.columns.data(), found.columns, all.entries);
    copyToHost(matrix.values.data(), found.weights, all.entries);
    return matrix;
  }

  kairos_row_request request = tiles_.requestFor(0, all.count);
  request.offsets = matrix.offsets.data();
  request.columns = matrix.columns.data();
  request.weights = matrix.values.data();
  succeed(search_->reserve(search_.get(), CallScope::threads()));
  succeed(search_->fill(search_.get(), &request));
  return matrix;
}

Neighbors GeometricLocalizer::writeOut() {
  countRows();
  const Batch all{0, int64_t(lengths_.each().size()), lengths_.entries()};
  const Sites &near = near_->sites;
  Neighbors neighbors{{}, {{}, {}, {}, near.reaches}};
  neighbors.matrix = allRows(all);

  // The columns are renumbered to leave out the sites that no row names. Those that are named are first marked with 1.
  int32_t *columns = neighbors.matrix.columns.data();
  std::vector<int32_t> columnOf(near.sites.size());
  for (int64_t e = 0; e < all.entries; e++) columnOf[columns[e]] = 1;
  for (const kairos_site &site : near.sites) {
    if (!columnOf[site.column]) continue;
    columnOf[site.column] = int32_t(neighbors.sites.sites.size());
    neighbors.sites.add(near, site);
  }

  constexpr int64_t grain = 1 << 16;
  hostKernel("Kairos::Q::renumber", all.entries, grain, [&](int, int64_t begin, int64_t end) {
    for (int64_t e = begin; e < end; e++) columns[e] = columnOf[columns[e]];
  });
  return neighbors;
}

Neighbors findNeighbors(const Ranks &ranks, Points points, Sites owned) {
  const auto localizer =
      ranks.agree([&] { return std::make_unique<GeometricLocalizer>(std::move(points), kairos_best_isa(), false); });
  localizer->setSites(ranks, std::move(owned));
  return ranks.agree([&] { return localizer->writeOut(); });
}

}  // namespace Kairos::Details
