// The handles of kairos.h, and the guards that keep exceptions from crossing it.
#ifndef KAIROS_SHIM_HPP
#define KAIROS_SHIM_HPP

#include "Kairos_Filter.hpp"
#include "Kairos_Transposer.hpp"
#include "core/Kairos_Timings.hpp"
#include "core/Kairos_TpetraAccess.hpp"
#include "guard.hpp"
#include "kairos.h"
#include "localization/Kairos_Coordinates.hpp"
#include "runtime.hpp"

struct kairos_fields {
  std::vector<Kairos::Field> list;
};

struct kairos_transforms {
  Kairos::Transforms transforms;
  Kairos::Details::MapPtr points;
};

struct kairos_transposer {
  Kairos::Transposer transposer;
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

  std::optional<int64_t> analysed;  ///< the last analysis' members, until the points, the sites or their labels change
  Kairos::Details::Timings setUp;
  std::string table;
};

namespace Kairos::Details {

/// guarded(work) for a local call on a filter; work gets the filter.
template <class Handle, class Work>
kairos_status locally(Handle *filter, const Work &work) noexcept {
  return guarded([&] {
    require(filter != nullptr, "the filter is NULL");
    requireRuntime();
    work(*filter);
  });
}

/// The same for a collective call.
template <class Handle, class Work>
kairos_status withFilter(Handle *filter, const Work &work) noexcept {
  return locally(filter, [&](Handle &self) {
    self.ranks.requireMemory();
    work(self);
  });
}

template <class T>
std::vector<T> copyOf(const T *array, int64_t count, const char *name) {
  require(array || count == 0, name, " is NULL");
  return {array, array + count};
}

}  // namespace Kairos::Details

#endif
