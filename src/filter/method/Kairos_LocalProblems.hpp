// The local problems of the LETKF. A place is where such a problem is solved: a point of the state, or a reference
// point of a lattice. Each place has a row of Q.
#ifndef KAIROS_LOCALPROBLEMS_HPP
#define KAIROS_LOCALPROBLEMS_HPP

#include "localization/Kairos_Reweighting.hpp"
#include "localization/Kairos_Selection.hpp"
#include "method/Kairos_Placement.hpp"
#include "solver/Kairos_FiniteSize.hpp"

namespace Kairos::Details {

/// Consecutive rows of a localizer that belong to consecutive places.
struct RowRun {
  int64_t firstRow, count, firstPlace;
};

/// Which problems are wanted, and what the solver will be asked to do with them.
struct ProblemSet {
  Localizer *localizer = nullptr;
  std::vector<RowRun> runs;  ///< They are in ascending order.
  std::vector<TypeSet> groups;
  int64_t dofs = 1;           ///< The most state rows that a place has.
  int fields = 1;             ///< The most fields that a place has.
  bool mayBeSingle = false;   ///< Whether some batch may allow single precision.
  bool fieldsOnHost = false;  ///< Whether the fields stay in host memory although the kernels run on a GPU.

  int64_t places() const;
  /// Returns the shape without its longest row, which is known only once the rows have been counted.
  kairos_shape shapeIn(const Task &task) const;
  /// Returns whether a card would solve the problems faster; see cardPays. The call is collective.
  bool gainsFromCard(const Task &task) const;
  /// Estimates the nominal flops of solving all the problems.
  double flopsIn(const Task &task) const;
};

/// Fetches the halo's observations, and makes batches for the solver from the localizer's rows. It also selects each
/// group's observations, and finds and adapts the inflation. `reserve`, `gather` and `check` are the stages of a
/// Placement. The figures that it is given are indexed by place.
class LocalProblems {
 public:
  void reserve(const Task &task, const ProblemSet &set);
  void gather(const Task &task);
  void check(const Task &task, const PointFigures &figures);
  /// Calls `visit` for each batch and group of the places from `first` up to `end`, both of which must be boundaries of
  /// runs. Returns how many of those places have no observation of any type. Unless `observed` is null, it gets 0 for
  /// each such place, and a positive number for the others.
  int64_t forBatches(const Task &task, const PointFigures &figures, int64_t first, int64_t end,
                     const ProblemVisitor &visit, int32_t *observed = nullptr);

  /// Returns the shape that the solver was reserved for. Its `points` is the size of the largest batch.
  const kairos_shape &shape() const { return shape_; }

 private:
  /// The observations' energies Σ s² as one group sees them: they are negative for the types that it excludes, as they
  /// are for unused observations. `owned` is for this rank's observations, and `gathered` for the halo's.
  struct Eligible {
    Array<double> owned, gathered;
  };
  struct PlacedBatch : Batch {
    int64_t firstPlace;
  };

  bool selectsAny(const Settings &settings) const;
  void planBatches(int64_t mostEntries);
  void reserveBatches(const Task &task);
  void reserveHalo(const Task &task);
  kairos_rows rowsOf(const Task &task, const Batch &batch) const;
  void blame(const PointFigures &figures, const PlacedBatch &batch, const kairos_rows &rows,
             std::optional<std::pair<double, int64_t>> &worst) const;
  const double *adapt(const Task &task, const PointFigures &figures, int64_t first, const kairos_rows &rows) const;
  kairos_rows select(const Task &task, const TypeSet &types, kairos_rows rows);
  kairos_batch batchOf(const Task &task, const kairos_rows &rows) const;

  ProblemSet set_;
  kairos_shape shape_{};

  std::vector<PlacedBatch> batches_;
  RowSums sums_;
  Selection selection_;
  FiniteSize finiteSize_;
  std::optional<Reweighting> reweighting_;
  Array<double> inflation_, signal_;

  bool inPlace_ = false;  // Whether the screening's array also holds the halo's rows, so that `haloRows_` is empty.
  Array<double> haloRows_;
  kairos_normalized observations_{};
  Array<double> energies_, squaredDepartures_;
  std::map<TypeSet, Eligible> eligible_;
};

}  // namespace Kairos::Details

#endif
