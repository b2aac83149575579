// What the LETKF and the global ETKF have in common.
#ifndef KAIROS_METHOD_HPP
#define KAIROS_METHOD_HPP

#include "analysis/Kairos_CycleState.hpp"
#include "analysis/Kairos_Solver.hpp"
#include "analysis/Kairos_Weights.hpp"
#include "core/Kairos_Timings.hpp"
#include "localization/Kairos_Localizer.hpp"
#include "localization/Kairos_References.hpp"
#include "observation/Kairos_Screening.hpp"
#include "solver/Kairos_FiniteSize.hpp"

namespace Kairos::Details {

/// What the same types of observation update: fields, or else weights that are kept.
struct Group {
  std::vector<StateField> fields;
  std::optional<Weights> weights;
  /// In place of the solver, for the LETKF's batches from a point on. Returns the number of masked rows.
  std::function<int64_t(int64_t first, const kairos_batch &batch)> take;
  /// The fields that the kept weights will update, if they are known. They decide the precision.
  std::vector<const StateField *> served;
};

/// Figures per point. With several groups, each is the greatest.
struct PointRecord {
  explicit PointRecord(int64_t points);

  /// Notes points from `first` on; with a `step` of 0, one entry of each array stands for all of them. A batch without
  /// `signal` was not solved.
  void note(int64_t first, int64_t count, const kairos_batch &batch, int step) const;

  Array<int32_t> used;
  Array<double> signal, inflation;
};

/// What a method is to do, once the observations are screened. It writes only to the arrays that are named here.
struct Task {
  Ranks ranks;
  const Settings &settings;
  Members members;
  Labels labels;
  const Screening &screening;
  Localizer *localizer;  ///< null for the global ETKF
  Solver &solver;
  Timings &timings;
  int64_t points;
  const double *inflation;  ///< per point, or null for `Multiplicative`

  const Progress *progress = nullptr;
  const Augmentation *augmented = nullptr;
  const double *modes = nullptr;
  bool isPiece = false, isOfSites = false;  ///< for the gain form; `members` are then its columns
  bool fieldsOnHost = false;                ///< though Trilinos runs on a GPU
  const References *references = nullptr;   ///< with `Weight Spacing`; the localizer's rows are then theirs
  std::vector<int64_t> batchEnds{};         ///< where a batch must end; if empty, at the last point alone
  std::map<TypeSet, Group> groups{};
  const std::vector<int32_t> *listed = nullptr;  ///< the only points whose weights are wanted, in ascending order
  Array<double> nextInflation{};                 ///< with `Adaptive`
  std::optional<PointRecord> record{};

  /// For all of this rank's points in one batch.
  kairos_shape shape() const;
  /// Whether anything but the solver reads Q's rows, which must then be in Trilinos' memory.
  bool readsRows() const;
};

struct Tally {
  int64_t unobservedPoints = 0, maskedRows = 0;
};

/// The stages that differ between the two, in their order. A method keeps its workspace between cycles.
class Method {
 public:
  virtual ~Method() = default;
  /// Local: gets all workspace, the solver's too.
  virtual void reserve(const Task &task, int card) = 0;
  /// Collective: brings what this rank needs of the others' observations.
  virtual void gather(const Task &task) = 0;
  /// Local: finds what would make the solve fail.
  virtual void check(const Task &task) = 0;
  /// Local.
  virtual Tally solve(const Task &task) = 0;
};

/// Consecutive points that have the same fields, which start at the first of them.
struct FieldRun {
  int64_t first, count;
  std::vector<kairos_solver_field> fields;
  std::vector<const StateField *> sources;
};
std::vector<FieldRun> runsOfFields(const std::vector<StateField> &all, int64_t first, int64_t end);

/// Some of a batch's points, without fields.
kairos_batch partOf(kairos_batch batch, int64_t first, int64_t count);

/// The greatest ρ of this rank's points, or 0 if it has none.
double greatestInflation(const Task &task);

}  // namespace Kairos::Details

#endif
