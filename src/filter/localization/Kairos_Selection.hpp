// The steps of rows.h for a batch, on the card that holds its rows or else in Trilinos' execution space. All calls are
// local, and only `reserve` allocates.
#ifndef KAIROS_SELECTION_HPP
#define KAIROS_SELECTION_HPP

#include "core/Kairos_Card.hpp"
#include "localization/rows.h"

namespace Kairos::Details {

/// The results of a kairos_measurement, in Trilinos' memory.
class RowSums {
 public:
  void reserve(int card, int64_t rows, bool withMoments);
  /// `energies` and `departures`, which may be null, are where the rows are.
  void measure(const kairos_rows &rows, const double *energies, const double *departures = nullptr) const;
  /// Only whether each row has an observation in use. Not for rows on a card.
  void findObserved(const kairos_rows &rows, const double *energies) const;

  Array<double> trace, moments;
  Array<int32_t> used;

 private:
  int card_ = noCard;
  Buffer<double> cardTrace_, cardMoments_;
  Buffer<int32_t> cardUsed_;
};

/// A batch's rows, cut down to the observations that count.
class Selection {
 public:
  void reserve(int card, int64_t rows, int64_t entries);
  /// Keeps up to `most` entries of each row. `used` is from measuring the rows with `eligible`, in Trilinos' memory.
  kairos_rows select(const kairos_rows &rows, const double *eligible, const int32_t *used, int64_t most) const;

 private:
  int card_ = noCard;
  Array<size_t> offsets_;
  Buffer<size_t> cardOffsets_;
  Buffer<int32_t> columns_;
  Buffer<double> weights_;
};

}  // namespace Kairos::Details

#endif
