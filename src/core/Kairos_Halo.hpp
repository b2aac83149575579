#ifndef KAIROS_HALO_HPP
#define KAIROS_HALO_HPP

#include "core/Kairos_TpetraAccess.hpp"

namespace Kairos::Details {

/// Brings a rank the entries that it needs from their owners, by the plan of a Tpetra::Import. Each entry is a row of
/// consecutive numbers, which is what the solvers read and what a MultiVector cannot hold. Packing runs in Trilinos'
/// execution space, and MPI sees host memory only.
class Halo {
 public:
  /// Collective. `importer`, if not null, goes from `owned` to `needed`. `noun` names an entry that nobody owns.
  Halo(const MapPtr &owned, const MapPtr &needed, ImportPtr importer, const char *noun);

  int64_t size() const { return size_; }
  /// Whether this rank needs just the entries that it owns, in their order.
  bool isIdentity() const { return identity_; }

  /// Local; makes room for rows of up to `width` numbers.
  void reserve(int64_t width);

  /// Collective. fetch(entry, j) is number j of an owned entry; `rows` gets size() rows. It may be null if the halo is
  /// the identity, and the rank then only serves the others.
  template <class Fetch>
  void gather(const Fetch &fetch, int width, double *rows) {
    const int32_t *sent = sent_.data(), *received = received_.data(), *from = from_.data(), *to = to_.data();
    double *outgoing = outgoing_.data(), *incoming = incoming_.data();
    forEach(
        "Kairos::Halo::pack", sent_.size(), KOKKOS_LAMBDA(int64_t i) {
          for (int j = 0; j < width; j++) outgoing[i * width + j] = fetch(sent[i], j);
        });
    exchange(width);
    if (!rows) return;
    forEach(
        "Kairos::Halo::copy", from_.size(), KOKKOS_LAMBDA(int64_t i) {
          for (int j = 0; j < width; j++) rows[int64_t(to[i]) * width + j] = fetch(from[i], j);
        });
    forEach(
        "Kairos::Halo::unpack", received_.size(), KOKKOS_LAMBDA(int64_t i) {
          for (int j = 0; j < width; j++) rows[int64_t(received[i]) * width + j] = incoming[i * width + j];
        });
  }

  /// The same for rows that are stored alike on their owners.
  void gatherRows(const double *owned, int width, double *rows);
  /// Collective; for set-up, on the host.
  std::vector<int64_t> gatherLabels(const std::vector<int64_t> &owned);

 private:
  void exchange(int width);

  Ranks ranks_;
  ImportPtr importer_;
  int64_t size_;
  bool identity_ = false;
  Array<int32_t> sent_, received_, from_, to_;
  Array<double> outgoing_, incoming_;
  HostArray<double> hostOutgoing_, hostIncoming_;
};

}  // namespace Kairos::Details

#endif
