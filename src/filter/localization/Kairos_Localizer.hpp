// The one interface through which the methods get the rows of Q.
#ifndef KAIROS_LOCALIZER_HPP
#define KAIROS_LOCALIZER_HPP

#include "core/Kairos_Halo.hpp"
#include "localization/rows.h"

namespace Kairos::Details {

/// Consecutive points, and the number of their entries in Q.
struct Batch {
  int64_t first, count, entries;
};

/// The lengths of a rank's rows of Q.
class RowLengths {
 public:
  RowLengths() = default;
  explicit RowLengths(std::vector<int32_t> lengths);

  const std::vector<int32_t> &each() const { return each_; }
  /// Gives up the lengths, so that the next ones can reuse their memory.
  std::vector<int32_t> release() { return std::move(each_); }
  int64_t entries() const { return entries_; }
  int64_t longest() const { return longest_; }
  /// Divides the rows into batches within the two limits. A row that is longer than `mostEntries` is a batch of its
  /// own. No batch crosses one of the ascending `ends`.
  std::vector<Batch> batches(int64_t mostPoints, int64_t mostEntries, const std::vector<int64_t> &ends) const;

 private:
  std::vector<int32_t> each_;
  int64_t entries_ = 0;
  int64_t longest_ = 0;
};

/// Gives the rows of Q, a batch at a time. A row's columns are entries of the halo, and ascend by ID. All calls are
/// local.
class Localizer {
 public:
  virtual ~Localizer() = default;

  virtual Halo &halo() = 0;
  virtual int64_t idOf(int32_t column) const = 0;
  /// Gives the number of entries of Q, or an estimate of it where counting them would take long.
  virtual int64_t expectedEntries() { return lengths().entries(); }
  /// Counts the rows' entries on the current device, unless that has been done. It must come before the calls below.
  virtual void countRows() {}
  virtual const RowLengths &lengths() const = 0;
  /// Gives an upper bound on the weights.
  virtual double greatestWeight() const = 0;
  /// Tells whether all rows are stored, so that a batch needs no memory of its own.
  virtual bool isStored() const = 0;

  /// Moves what it holds to where kernels currently run.
  virtual void bringHere() = 0;
  /// Allocates the workspace for these batches.
  virtual void reserve(const std::vector<Batch> &batches) = 0;
  /// Gives a batch's rows, which are valid until the next call.
  virtual kairos_rows rows(const Batch &batch) = 0;
};

}  // namespace Kairos::Details

#endif
