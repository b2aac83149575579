// The handles of kairos.h, and the guards that keep exceptions from crossing it.
#ifndef KAIROS_SHIM_HPP
#define KAIROS_SHIM_HPP

#include "Kairos_Filter.hpp"
#include "core/Kairos_Timings.hpp"
#include "core/Kairos_TpetraAccess.hpp"
#include "guard.hpp"
#include "kairos.h"
#include "localization/Kairos_Coordinates.hpp"

struct kairos_fields {
  std::vector<Kairos::Field> list;
};

/// The caller's description of the problem. Q and the operator are built from it when an analysis first needs them.
struct kairos_filter {
  using MapPtr = Kairos::Details::MapPtr;

  /// A rank's points or sites.
  struct Places {
    MapPtr map;  ///< null until they are set
    bool located = false;
    std::vector<double> coordinates;
    int64_t count() const { return Kairos::Details::localSize(*map); }
  };

  explicit kairos_filter(MapPtr map) : base(std::move(map)), ranks(Kairos::Details::ranksOf(*base)) {}

  void requirePoints() const { Kairos::Details::require(points.map != Teuchos::null, "call kairos_set_points first"); }
  void requireSites() const {
    Kairos::Details::require(sites.map != Teuchos::null, "call kairos_set_observation_sites first");
  }
  void dropQ();
  void dropOperator();
  /// Drops Q unless it is the caller's.
  void dropBuiltQ();

  MapPtr base;  ///< owns the communicator
  Kairos::Details::Ranks ranks;
  Kairos::Details::Settings settings{Teuchos::ParameterList()};
  Kairos::Filter filter;

  Places points, sites;
  int64_t dofs = 0;
  int axes = 0;
  Kairos::LocalizationOptions options;
  enum { NoQ, BuiltQ, CallersQ } q = NoQ;
  std::optional<std::vector<Kairos::Stencils>> stack;
  Teuchos::RCP<Kairos::ObservationOperator> h;

  bool changed = true;  ///< the points, the sites or the types, since the last analysis
  Kairos::Details::Timings setUp;
  std::string table;
};

namespace Kairos::Details {

/// guarded(work) for a call that needs MPI and a filter; work gets the filter.
template <class Handle, class Work>
kairos_status withFilter(Handle *filter, const Work &work) noexcept {
  return guarded([&] {
    require(filter != nullptr, "the filter is NULL");
    requireMpi();
    work(*filter);
  });
}

template <class T>
std::vector<T> copyOf(const T *array, int64_t count, const char *name) {
  require(array || count == 0, name, " is NULL");
  return {array, array + count};
}

/// Whether objects that hold Kokkos' memory can still be freed. If not, they are left to the process' end.
bool canFree();

template <class Handle>
void destroy(Handle **handle) noexcept {
  if (!handle) return;
  if (*handle && canFree()) delete *handle;
  *handle = nullptr;
}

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
