// The handles of kairos.h, and the guards that keep exceptions from crossing it.
#ifndef KAIROS_HANDLES_HPP
#define KAIROS_HANDLES_HPP

#include "Kairos_Filter.hpp"
#include "Kairos_Transposer.hpp"
#include "analysis/Kairos_FilterState.hpp"
#include "guard.hpp"
#include "kairos.h"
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

/// A Kairos::Filter on a communicator of its own.
struct kairos_filter {
  explicit kairos_filter(Kairos::Details::MapPtr map) : base(std::move(map)), ranks(Kairos::Details::ranksOf(*base)) {}

  Kairos::Details::FilterState &state() const { return Kairos::Details::stateOf(filter); }
  Kairos::Details::Problem &problem() const { return state().problem; }

  /// These throw until they are set.
  const Kairos::Details::Places &points() const {
    Kairos::Details::require(problem().points().map != Teuchos::null, "call kairos_set_points first");
    return problem().points();
  }
  const Kairos::Details::Places &sites() const {
    Kairos::Details::require(problem().sites().map != Teuchos::null, "call kairos_set_observation_sites first");
    return problem().sites();
  }

  /// Whether the last analysis was of the present points, sites and labels, for which the caller's arrays are sized.
  bool hasResults() const { return state().results && state().results->problemChanges == problem().changes(); }

  Kairos::Details::MapPtr base;  ///< owns the communicator
  Kairos::Details::Ranks ranks;
  Kairos::Filter filter;
  std::string table;  ///< as kairos_get_timings last returned it
};

namespace Kairos::Details {

inline std::vector<Field> listIn(const kairos_fields *fields) {
  require(fields != nullptr, "the fields are NULL");
  return fields->list;
}

/// Collective.
inline EnsembleView viewOfFields(const MapPtr &points, int64_t members, const kairos_fields *fields) {
  return ranksOf(*points).agree([&] { return EnsembleView{points, members, listIn(fields)}; });
}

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

}  // namespace Kairos::Details

#endif
