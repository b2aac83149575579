#ifndef KAIROS_IDDIRECTORY_HPP
#define KAIROS_IDDIRECTORY_HPP

#include "core/Kairos_TpetraAccess.hpp"

namespace Kairos::Details {

/// Finds observations by the caller's IDs. Tpetra's own directory cannot, if the IDs span more than its ordinals.
class IdDirectory {
 public:
  /// Collective; throws if an ID occurs twice.
  IdDirectory(const Map &observations, const std::vector<int64_t> &ids);
  /// The global indices of some IDs. Collective; throws for one that no rank has.
  std::vector<int64_t> find(const std::vector<int64_t> &ids) const;

 private:
  struct Entry {
    int64_t id, index;
  };
  int keeperOf(int64_t id) const;

  Ranks ranks_;
  std::map<int64_t, int> rankFrom_;  // by its least ID, if the ranks' ranges do not overlap
  std::vector<Entry> kept_;          // sorted
};

}  // namespace Kairos::Details

#endif
