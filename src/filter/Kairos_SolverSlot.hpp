#ifndef KAIROS_SOLVERSLOT_HPP
#define KAIROS_SOLVERSLOT_HPP

#include <memory>

#include "core/Kairos_Ranks.hpp"
#include "parameters/Kairos_Settings.hpp"
#include "solver/solver.h"

namespace Kairos::Details {

/// The one place where a solver and a device are chosen. It keeps the solver, and so its workspace, between cycles.
class SolverSlot {
 public:
  ~SolverSlot() { release(); }

  /// Local; throws if the settings ask for what this build or this machine lacks.
  static void checkAvailable(const Settings &settings);

  /// Collective. `points` and `entries` count all of this rank's rows of Q, and all their entries.
  void prepare(const Ranks &ranks, const Settings &settings, const kairos_shape &shape, int64_t points,
               int64_t entries);
  /// Returns the number of masked rows.
  int64_t solve(const kairos_batch &batch);

  /// Such as "Rational (AVX2)".
  const std::string &name() const { return name_; }
  bool isEigen() const { return name_.rfind("Eigen", 0) == 0; }

 private:
  void hold(const Settings &settings, int stagingDevice);
  void reserve(const kairos_shape &shape);
  void release();

  kairos_solver *solver_ = nullptr;
  std::string name_;
  int device_ = -1;  // for the staged solver
};

}  // namespace Kairos::Details

#endif
