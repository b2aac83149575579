#ifndef KAIROS_LETKF_HPP
#define KAIROS_LETKF_HPP

#include "analysis/Kairos_Method.hpp"
#include "localization/Kairos_Reweighting.hpp"
#include "localization/Kairos_Selection.hpp"

namespace Kairos::Details {

/// The LETKF proper: fetches the halo's observations, and solves the points in batches as the localizer gives their
/// rows.
class Letkf : public Method {
 public:
  void reserve(const Task &task, int card) override;
  void gather(const Task &task) override;
  void check(const Task &task) override;
  Tally solve(const Task &task) override;
  /// Only the points between two of the task's `batchEnds`. Weights are kept from `first` on, and so is `used`, unless
  /// it is null: 0 for a point that has no observation of any type.
  Tally solveRange(const Task &task, int64_t first, int64_t end, int32_t *used);

 private:
  /// A number for each of the halo's observations.
  struct HaloValues {
    void reserve(int card, int64_t count, bool needsArray);

    Array<double> owned;  // where it is not the screening's own
    Array<double> gathered;
    Buffer<double> onCard;
    double *values = nullptr;  // in Trilinos' memory
    const double *besideRows = nullptr;
  };
  /// Some of a batch's points, by their place in the groups' weights.
  struct Wanted {
    int64_t first, count;
    const int32_t *listed;  // counted from the batch's first point; or null for all
  };

  void reserveBatches(const Task &task, int card, int64_t mostPoints, int64_t mostEntries);
  void reserveHalo(const Task &task);
  kairos_rows rowsOf(const Task &task, const Batch &batch) const;
  void blame(const Task &task, const Batch &batch, const kairos_rows &rows,
             std::optional<std::pair<double, int64_t>> &worst) const;
  Wanted wantedIn(const Task &task, const Batch &batch);
  const double *adapt(const Task &task, const Batch &batch, const kairos_rows &rows) const;
  kairos_rows select(const Task &task, const TypeSet &types, const Wanted &wanted, kairos_rows rows) const;
  kairos_batch batchOf(const Task &task, const kairos_rows &rows) const;

  int card_ = noCard;  // of the rows
  std::vector<Batch> batches_;
  RowSums sums_;
  Selection selection_;
  FiniteSize finiteSize_;
  std::optional<Reweighting> reweighting_;
  Array<double> inflation_, signal_;
  Array<int32_t> listed_;
  std::vector<int32_t> hostListed_;

  bool inPlace_ = false;  // the halo's rows follow the screening's own
  Array<double> haloRows_;
  kairos_normalized observations_{};
  HaloValues energies_, departures_;
  std::map<TypeSet, HaloValues> eligible_;  // energies, negative too for the other types
};

}  // namespace Kairos::Details

#endif
