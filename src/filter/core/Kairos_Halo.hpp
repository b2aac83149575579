#ifndef KAIROS_HALO_HPP
#define KAIROS_HALO_HPP

#include "core/Kairos_TpetraAccess.hpp"

namespace Kairos::Details {

/// Brings a rank the entries that it needs from their owners. Each entry is a row of consecutive numbers, which is what
/// the solvers read and what a MultiVector cannot hold. Packing runs in Trilinos' execution space, and MPI sees host
/// memory only.
class Halo {
 public:
  /// By the plan of a Tpetra::Import. Collective. `importer`, if not null, goes from `owned` to `needed`. `noun` names
  /// an entry that nobody owns.
  Halo(const MapPtr &owned, const MapPtr &needed, ImportPtr importer, const char *noun);
  /// The first `leading` owned entries, then each rank's in turn, as many as `received` says. `sent` lists the owned
  /// ones that each rank needs besides. Local.
  Halo(const Ranks &ranks, int64_t leading, const Ranks::ByRank<int32_t> &sent, const std::map<int, int64_t> &received);
  /// Of a rank that needs its `count` own entries, which no other needs. Local.
  Halo(const Ranks &ranks, int64_t count) : ranks_(ranks), size_(count), leading_(count) {}

  int64_t size() const { return size_; }
  /// Whether an array of this rank's `owned` entries can become the halo's, given room for size() entries.
  bool fitsInPlace(int64_t owned) const { return leading_ == size_ || leading_ == owned; }

  /// Local; makes room for rows of up to `width` numbers.
  void reserve(int64_t width);

  /// Collective. fetch(entry, j) is number j of an owned entry; `rows` gets size() rows. If it is `inPlace`, it holds
  /// the owned ones already.
  template <class Fetch>
  void gather(const Fetch &fetch, int width, double *rows, bool inPlace = false) {
    const int32_t *sent = sent_.data(), *received = received_.data(), *from = from_.data(), *to = to_.data();
    double *outgoing = outgoing_.data(), *incoming = incoming_.data();
    const int64_t leading = inPlace ? 0 : leading_;
    forEach(
        "Kairos::Halo::pack", sent_.size(), KOKKOS_LAMBDA(int64_t i) {
          for (int j = 0; j < width; j++) outgoing[i * width + j] = fetch(sent[i], j);
        });
    exchange(width);
    forEach(
        "Kairos::Halo::copy", leading + from_.size(), KOKKOS_LAMBDA(int64_t i) {
          const int64_t source = i < leading ? i : from[i - leading], target = i < leading ? i : to[i - leading];
          for (int j = 0; j < width; j++) rows[target * width + j] = fetch(source, j);
        });
    forEach(
        "Kairos::Halo::unpack", received_.size(), KOKKOS_LAMBDA(int64_t i) {
          for (int j = 0; j < width; j++) rows[int64_t(received[i]) * width + j] = incoming[i * width + j];
        });
  }

  /// The same for rows that are stored alike on their owners; `rows` may be `owned`, if that fits in place.
  void gatherRows(const double *owned, int width, double *rows);
  /// Collective; for set-up, on the host.
  std::vector<int64_t> gatherLabels(const std::vector<int64_t> &owned);

 private:
  void setSent(const Ranks::ByRank<int32_t> &sent);
  void exchange(int width);

  Ranks ranks_;
  int64_t size_ = 0;
  int64_t leading_ = 0;                           // entries that keep their place
  Array<int32_t> from_, to_;                      // the other owned ones
  Array<int32_t> sent_, received_;                // rank by rank
  std::map<int, int64_t> sentTo_, receivedFrom_;  // their counts
  Array<double> outgoing_, incoming_;
  HostArray<double> hostOutgoing_, hostIncoming_;
};

}  // namespace Kairos::Details

#endif
