// Descriptions of the caller's data. The views own nothing; their memory may be on the host or on the device.
#ifndef KAIROS_VIEWS_HPP
#define KAIROS_VIEWS_HPP

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "Kairos_Types.hpp"
#include "kairos_enums.h"

namespace Kairos {

/// An array with the entries data[point * pointStride + dof * dofStride + member * memberStride].
struct Field {
  std::string name = "state";  ///< selects the settings under `Variables`
  kairos_element element = KAIROS_DOUBLE;
  void *data = nullptr;  ///< at the local point `firstPoint`
  int64_t dofs = 1, pointStride = 1, dofStride = 1, memberStride = 0;
  int64_t firstPoint = 0;
  int64_t points = -1;  ///< -1 for all from `firstPoint` on
};

/// An ensemble kept as one array per variable. Every rank lists the same names and dofs.
struct EnsembleView {
  Teuchos::RCP<const Map> points;
  int64_t members = 0;
  std::vector<Field> fields;
  bool resident = false;  ///< known to be in the memory of Trilinos' execution space
};

struct ObservationView {
  Teuchos::RCP<const Map> map;
  kairos_element element = KAIROS_DOUBLE;
  const void *predicted = nullptr;  ///< member j starts at element j * predictedStride
  int64_t predictedStride = 0;
  const void *values = nullptr, *variances = nullptr;
  bool resident = false;
};

/// What is known of a rank's observations, in their map's local order. Each vector may be empty.
struct ObservationLabels {
  std::vector<int64_t> ids;            ///< in place of global indices, for IDs too scattered for a Tpetra::Map
  std::vector<std::string> typeNames;  ///< the same on every rank; they select the settings under `Observation Types`
  std::vector<int32_t> types;          ///< indices into typeNames
  std::vector<double> times{};         ///< in hours from the analysed time, for `Time Cutoff`
};

/// Fills predicted[member * count + k], in host memory, for the `count` local observations from `first` on.
using Predictor = std::function<void(int64_t first, int64_t count, double *predicted)>;

/// Is told how many of a rank's solves are done. Returning false stops the analysis, with KAIROS_ERROR_INCOMPLETE.
using Progress = std::function<bool(int64_t done, int64_t total)>;

/// Blocks of a rank's observations whose errors are correlated.
struct ErrorCorrelations {
  std::vector<int64_t> offsets;       ///< block b is observations[offsets[b] … offsets[b + 1])
  std::vector<int64_t> observations;  ///< local indices
  std::vector<double> correlations;   ///< each block's full matrix in turn
};

/// How some consecutive observations of a rank are predicted. Each has `inputs` rows of this CSR structure, and each
/// row interpolates the state. A row that is empty, or gives weight to a masked value, makes the prediction NaN.
struct Stencils {
  int inputs = 1;
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> rows;  ///< global indices of the state, on any rank
  std::vector<double> weights;
  /// Turns one member's inputs[count][inputs] into predicted[count], on the host; may throw. Optional with one input.
  std::function<void(int64_t count, const double *inputs, double *predicted)> function;
};

}  // namespace Kairos

#endif
