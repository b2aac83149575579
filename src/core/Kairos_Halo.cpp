#include "core/Kairos_Halo.hpp"

#include <Tpetra_Distributor.hpp>
#include <Tpetra_Import.hpp>
#include <Tpetra_Map.hpp>
#include <numeric>

namespace Kairos::Details {
namespace {

/// 0 … leading − 1, then `rest`.
Array<int32_t> indexList(size_t leading, const Teuchos::ArrayView<const int32_t> &rest) {
  std::vector<int32_t> list(leading);
  std::iota(list.begin(), list.end(), 0);
  list.insert(list.end(), rest.begin(), rest.end());
  return upload("Kairos::Halo::indices", list);
}

/// From a map that is not distributed, Tpetra lists entries that nobody owns as remote.
Teuchos::ArrayView<const int32_t> remoteEntries(const Tpetra::Import<> &importer) {
  return importer.getSourceMap()->isDistributed() ? importer.getRemoteLIDs() : Teuchos::null;
}

[[noreturn]] void reportUnowned(const Tpetra::Import<> &importer, const char *noun) {
  std::vector<int64_t> missing = globalIndices(*importer.getTargetMap());
  constexpr int64_t found = std::numeric_limits<int64_t>::max();
  std::fill_n(missing.begin(), importer.getNumSameIDs(), found);
  for (const int32_t entry : importer.getPermuteToLIDs()) missing[entry] = found;
  for (const int32_t entry : remoteEntries(importer)) missing[entry] = found;
  failEntry(noun, *std::min_element(missing.begin(), missing.end()), "it is named, but no rank has it");
}

}  // namespace

Halo::Halo(const MapPtr &owned, const MapPtr &needed, ImportPtr importer, const char *noun)
    : ranks_(ranksOf(*owned)), importer_(std::move(importer)), size_(localSize(*needed)) {
  if (importer_.is_null()) {
    requireMemoryToImport(*owned, *needed);
    importer_ = Teuchos::rcp(new Tpetra::Import<>(owned, needed));
  }
  ranks_.agree([&] {
    const size_t same = importer_->getNumSameIDs();
    if (same + importer_->getNumPermuteIDs() + remoteEntries(*importer_).size() != size_t(size_))
      reportUnowned(*importer_, noun);
    identity_ = same == size_t(size_);
    sent_ = indexList(0, importer_->getExportLIDs());
    received_ = indexList(0, importer_->getRemoteLIDs());
    from_ = indexList(same, importer_->getPermuteFromLIDs());
    to_ = indexList(same, importer_->getPermuteToLIDs());
  });
}

void Halo::reserve(int64_t width) {
  const int64_t outgoing = sent_.size() * width, incoming = received_.size() * width;
  requireLocalCount(std::max(outgoing, incoming), "numbers to exchange");
  Details::reserve(outgoing_, "Kairos::Halo::outgoing", outgoing);
  Details::reserve(incoming_, "Kairos::Halo::incoming", incoming);
  if (onHost) return;
  Details::reserve(hostOutgoing_, "Kairos::Halo::hostOutgoing", outgoing);
  Details::reserve(hostIncoming_, "Kairos::Halo::hostIncoming", incoming);
}

void Halo::exchange(int width) {
  if (!importer_->getSourceMap()->isDistributed()) return;
  const HostArray<double> outgoing(onHost ? outgoing_.data() : hostOutgoing_.data(), sent_.size() * width);
  const HostArray<double> incoming(onHost ? incoming_.data() : hostIncoming_.data(), received_.size() * width);
  if (!onHost) copyToHost(outgoing.data(), outgoing_.data(), outgoing.size());
  importer_->getDistributor().doPostsAndWaits(HostArray<const double>(outgoing), size_t(width), incoming);
  if (!onHost) copyToDevice(incoming_.data(), incoming.data(), incoming.size());
}

void Halo::gatherRows(const double *owned, int width, double *rows) {
  gather(
      KOKKOS_LAMBDA(int64_t entry, int j) { return owned[entry * width + j]; }, width, rows);
}

std::vector<int64_t> Halo::gatherLabels(const std::vector<int64_t> &owned) {
  // A label travels as two halves, each of which a double holds exactly.
  constexpr int64_t half = int64_t(1) << 32;
  Array<double> mine, rows;
  ranks_.agree([&] {
    std::vector<double> halves;
    halves.reserve(2 * owned.size());
    for (const int64_t label : owned) {
      const int64_t high = label / half;
      halves.insert(halves.end(), {double(high), double(label % half)});
    }
    mine = upload("Kairos::Halo::labels", halves);
    rows = allocate<Array<double>>("Kairos::Halo::labels", 2 * size_);
    reserve(2);
  });
  gatherRows(mine.data(), 2, rows.data());
  std::vector<int64_t> labels;
  ranks_.agree([&] {
    const auto halves = download(rows.data(), rows.size());
    labels.resize(size_);
    for (int64_t i = 0; i < size_; i++) labels[i] = int64_t(halves[2 * i]) * half + int64_t(halves[2 * i + 1]);
  });
  return labels;
}

}  // namespace Kairos::Details
