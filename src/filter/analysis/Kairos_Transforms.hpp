// An analysis that is computed once, and applied any number of times.
#ifndef KAIROS_TRANSFORMS_HPP
#define KAIROS_TRANSFORMS_HPP

#include <memory>

#include "Kairos_Error.hpp"
#include "Kairos_Views.hpp"

namespace Kairos {

namespace Details {
struct StoredAnalysis;
}

/// An analysis, from Filter::computeTransforms, that can be applied to any fields on its points: other variables, or
/// the same ones at other times. It holds members² numbers per point, and the settings of the time it was computed.
class KAIROS_EXPORT Transforms {
 public:
  /// Collective. A field's name selects its settings under `Variables`; a lone field that was given none is the
  /// variable that the transforms were computed for.
  void apply(const EnsembleView &ensemble) const;
  int64_t members() const;

 private:
  friend class Filter;
  explicit Transforms(std::shared_ptr<const Details::StoredAnalysis> stored) : stored_(std::move(stored)) {}
  std::shared_ptr<const Details::StoredAnalysis> stored_;
};

}  // namespace Kairos

#endif
