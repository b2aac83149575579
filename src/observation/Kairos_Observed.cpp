#include "observation/Kairos_Observed.hpp"

namespace Kairos::Details {

Observed::Observed(const ObservationView &view, const Members &members, Arrays arrays)
    : count(localSize(*view.map)),
      predicted{"predicted", {}, nullptr, 0, count},
      valuesAreFloat(view.element == KAIROS_FLOAT) {
  require(view.element == KAIROS_DOUBLE || view.element == KAIROS_FLOAT,
          "the observations have an unknown element type");
  predicted.rows = {nullptr,   nullptr, view.element == KAIROS_FLOAT, 1, 1, 1, view.predictedStride, NAN,
                    -INFINITY, INFINITY};
  if (count == 0) return;
  const bool needsValues = arrays & Values, needsPredictions = arrays & Predictions;
  require(view.predicted || !needsPredictions, "the predictions are NULL");
  require(view.values || !needsValues, "the observed values are NULL");
  require(view.variances || !needsValues, "the error variances are NULL");
  require(!needsPredictions || (view.predictedStride >= count && view.predictedStride < (int64_t(1) << 42)),
          "the predictions' stride is ", view.predictedStride, ", which does not suit ", count, " observations");

  const size_t bytes = elementBytes(view.element), column = view.predictedStride * bytes;
  const size_t valueBytes = needsValues ? count * bytes : 0;
  const size_t predictedBytes = needsPredictions ? (members.all - 1) * column + count * bytes : 0;
  if (!view.resident) {
    mirror_ = Mirror({{view.predicted, predictedBytes}, {view.values, valueBytes}, {view.variances, valueBytes}});
  }
  values = mirror_(view.values);
  variances = mirror_(view.variances);
  if (!needsPredictions) return;
  char *all = static_cast<char *>(predicted.allMembers = mirror_(view.predicted));
  predicted.rows.data = all + members.first * column;
  predicted.rows.control = members.control < 0 ? nullptr : all + members.control * column;
}

}  // namespace Kairos::Details
