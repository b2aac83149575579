#ifndef KAIROS_REWEIGHTING_HPP
#define KAIROS_REWEIGHTING_HPP

#include "core/Kairos_Card.hpp"
#include "core/Kairos_Halo.hpp"
#include "core/Kairos_Labels.hpp"
#include "localization/rows.h"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {

/// What Q's rows owe to the observations' times, and to each type's own limit: see kairos_reweighting.
class Reweighting {
 public:
  static bool isNeeded(const Settings &settings) { return settings.timeCutoff || !settings.typeLimits.empty(); }

  /// Local. `card` holds the rows, of which a batch has up to `entries`.
  void reserve(const Settings &settings, const Labels &labels, Halo &halo, int card, int64_t entries);
  /// Collective.
  void gather(Halo &halo) const;
  /// Local, after `gather`.
  void bringToCard();
  /// The rows with their new weights, which last until the next call. `energies` is where the rows are.
  kairos_rows apply(kairos_rows rows, const double *energies) const;

 private:
  int card_ = noCard;
  Array<double> owned_, gathered_;
  Buffer<double> onCard_, weights_, heaps_;
  const double *traits_ = nullptr;
};

}  // namespace Kairos::Details

#endif
