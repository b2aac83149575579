#include "observation/Kairos_Observed.hpp"

#include "solver/epilogue.h"

namespace Kairos::Details {
namespace {

constexpr int64_t numbersInPiece = 1 << 18;

void setMembers(StateField &field, const Members &members, Mirror::Place place, size_t bytes) {
  field.allMembers = place.start;
  field.rows.data = place.start + members.first * place.pitch;
  field.rows.control = members.control < 0 ? nullptr : place.start + members.control * place.pitch;
  field.rows.member_stride = int64_t(place.pitch / bytes);
}

}  // namespace

Observed::Observed(const ObservationView &view, const Members &members, Arrays arrays, const Predictor &predictor)
    : count(localSize(*view.map)),
      predicted{"predicted", {}, nullptr, 0, count},
      valuesAreFloat(view.element == KAIROS_FLOAT),
      members_(members) {
  require(view.element == KAIROS_DOUBLE || view.element == KAIROS_FLOAT,
          "the observations have an unknown element type");
  predicted.rows = {nullptr,   nullptr, view.element == KAIROS_FLOAT, 1, 1, 1, view.predictedStride, NAN,
                    -INFINITY, INFINITY};
  if (count == 0) return;
  if (arrays & Predictions && !view.predicted && predictor) predictor_ = &predictor;
  const bool needsValues = arrays & Values, needsPredictions = arrays & Predictions && !predictor_;
  require(view.predicted || !needsPredictions, "the predictions are NULL");
  require(view.values || !needsValues, "the observed values are NULL");
  require(view.variances || !needsValues, "the error variances are NULL");
  require(!needsPredictions || (view.predictedStride >= count && view.predictedStride < (int64_t(1) << 42)),
          "the predictions' stride is ", view.predictedStride, ", which does not suit ", count, " observations");

  const size_t bytes = elementBytes(view.element), valueBytes = needsValues ? count * bytes : 0;
  const Mirror::Span ofValues{view.values, valueBytes}, ofVariances{view.variances, valueBytes};
  const Mirror::Span ofPredictions{view.predicted, needsPredictions ? count * bytes : 0, size_t(members.all),
                                   view.predictedStride * bytes};
  if (!view.resident) mirror_ = Mirror({ofPredictions, ofValues, ofVariances});
  values = mirror_(ofValues).start;
  variances = mirror_(ofVariances).start;
  if (!needsPredictions) return;
  setMembers(predicted, members, mirror_(ofPredictions), bytes);
}

void Observed::forPieces(const FieldVisitor &visit) const {
  if (!augmented) return forOwnPieces(visit);
  forOwnPieces([&](const StateField &piece) { augmented->forPieces(piece, visit); });
}

void Observed::forOwnPieces(const FieldVisitor &visit) const {
  if (!predictor_) return visit(predicted);
  const int64_t most = std::min(count, numbersInPiece / members_.all);
  const auto host = allocate<HostArray<double>>("Kairos::Observed::piece", most * members_.all);
  StateField piece = predicted;
  piece.rows.is_float = 0;
  for (; piece.first < count; piece.first += most) {
    piece.points = std::min(most, count - piece.first);
    try {
      (*predictor_)(piece.first, piece.points, host.data());
    } catch (...) {
      fail(KAIROS_ERROR_CALLBACK, "the predictor failed: ", currentCause().message);
    }
    const Array<double> numbers = onDevice("Kairos::Observed::piece", host);
    setMembers(piece, members_, {reinterpret_cast<char *>(numbers.data()), piece.points * sizeof(double)},
               sizeof(double));
    visit(piece);
    Kokkos::fence();
  }
}

Array<double> Observed::copy() const {
  auto numbers = allocate<Array<double>>("Kairos::Observed::copy", count * members_.all);
  double *into = numbers.data();
  const kairos_solver_field rows = predicted.rows;
  const int64_t observations = count;
  forEach(
      "Kairos::Observed::copy", int64_t(numbers.size()),
      KOKKOS_LAMBDA(int64_t i) { into[i] = StateRow(rows, i % observations)[int(i / observations)]; });
  Kokkos::fence();
  return numbers;
}

uint64_t Observed::digest(const StateField &piece) const {
  const void *z = piece.allMembers, *y = values, *r = variances;
  const int64_t stride = piece.rows.member_stride, first = piece.first;
  const int zIsFloat = piece.rows.is_float, yIsFloat = valuesAreFloat, members = members_.all;
  return reduce<Kokkos::Sum<uint64_t>>(
      "Kairos::Observed::digest", piece.points, KOKKOS_LAMBDA(int64_t i) {
        const int64_t k = first + i;
        uint64_t bits = digestWith(digestWith(k, kairos_load(y, yIsFloat, k)), kairos_load(r, yIsFloat, k));
        for (int j = 0; j < members; j++) bits = digestWith(bits, kairos_load(z, zIsFloat, i + j * stride));
        return bits;
      });
}

}  // namespace Kairos::Details
