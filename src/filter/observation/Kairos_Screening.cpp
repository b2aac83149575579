#include "observation/Kairos_Screening.hpp"

#include "solver/epilogue.h"

namespace Kairos::Details {
namespace {

/// Flags for observations that stop the analysis.
enum : int32_t { infiniteValue = flagKinds, badVariance, noLogarithm };

struct ScreeningKernel {
  kairos_solver_field predicted;  // from the observation `start` on
  int64_t start;
  const void *values, *variances;
  bool valuesAreFloat;
  const int32_t *monitored;  // or null
  const double *offsets;     // of the logarithms, and NaN for other observations; or null
  int members, own;          // the latter's anomalies follow an augmentation's members
  double outlierThreshold, kFactor, errorFactor;
  double *rows;
  int64_t stride, ownStart;
  double *energies;
  int32_t *flags;

  KOKKOS_INLINE_FUNCTION double prediction(int64_t k, int member) const {
    return kairos_load(predicted.data, predicted.is_float, k - start + member * predicted.member_stride);
  }

  /// The factor on the error's variance, for a spread and a departure in units of the error.
  KOKKOS_INLINE_FUNCTION double varianceFactor(double squares, double delta) const {
    if (kFactor == 0) return errorFactor;
    const double total = 1 + squares, excess = squares * delta * delta / (kFactor * kFactor);
    return errorFactor * (1 + excess / (sqrt(total * total + excess) + total));
  }

  /// Fills s, δ and the energy of an observation that is used.
  KOKKOS_INLINE_FUNCTION int32_t screen(int64_t k, double *row) const {
    const int m = members;
    double value = kairos_load(values, valuesAreFloat, k), variance = kairos_load(variances, valuesAreFloat, k);
    if (value != value) return KAIROS_FLAG_NO_VALUE;
    double control = predicted.control ? kairos_load(predicted.control, predicted.is_float, k - start) : 0;
    int finite = kairos_is_finite(control);
    for (int j = 0; j < m; j++) finite &= kairos_is_finite(row[j] = prediction(k, j));
    if (!finite) return KAIROS_FLAG_NO_PREDICTION;
    if (monitored && monitored[k]) return kairos_is_finite(value) ? KAIROS_FLAG_MONITORED : KAIROS_FLAG_NO_VALUE;
    if (!kairos_is_finite(value)) return infiniteValue;
    if (!(variance > 0) || !kairos_is_finite(variance)) return badVariance;
    if (offsets && offsets[k] == offsets[k]) {
      variance = log1p(variance / ((value + offsets[k]) * (value + offsets[k])));
      value = log(value + offsets[k]), control = predicted.control ? log(control + offsets[k]) : 0;
      for (int j = 0; j < m; j++) finite &= kairos_is_finite(row[j] = log(row[j] + offsets[k]));
      if (!finite || !kairos_is_finite(value + control + variance)) return noLogarithm;
    }

    const double first = row[0], error = sqrt(variance), factor = 1 / (error * sqrt(m - 1.0));
    double shift = 0, squares = 0;
    for (int j = 0; j < m; j++) shift += row[j] -= first;
    shift /= m;
    for (int j = 0; j < m; j++) {
      row[j] = (row[j] - shift) * factor;
      squares += row[j] * row[j];
    }
    row[m] = ((value - first) - shift) / error;
    if (predicted.control) row[m + 1] = (value - control) / error;
    for (int64_t j = m + (predicted.control ? 2 : 1); j < stride; j++) row[j] = 0;
    for (int j = 0; j < own; j++) row[ownStart + j] = prediction(k, m + j) * factor;
    if (fabs(row[m]) > outlierThreshold * sqrt(1 + squares)) return KAIROS_FLAG_OUTLIER;
    if (const double raised = varianceFactor(squares, row[m]); raised != 1 && kairos_is_finite(raised)) {
      for (int64_t j = 0; j < stride; j++) row[j] /= sqrt(raised);
      squares /= raised;
    }
    energies[k] = squares == squares ? squares : INFINITY;
    return KAIROS_FLAG_USED;
  }

  KOKKOS_INLINE_FUNCTION bool operator()(int64_t i) const {
    const int64_t k = start + i;
    double *row = rows + k * stride;
    if ((flags[k] = screen(k, row)) == KAIROS_FLAG_USED) return true;
    for (int64_t j = 0; j < stride; j++) row[j] = 0;
    energies[k] = -1;
    return false;
  }
};

Array<double> offsetsOf(const Labels &labels, int64_t count, const std::map<std::string, double> &logged) {
  if (logged.empty()) return {};
  std::vector<double> ofType, offsets(count);
  for (const std::string &name : labels.typeNames()) ofType.push_back(logged.count(name) ? logged.at(name) : NAN);
  for (int64_t k = 0; k < count; k++) offsets[k] = ofType[labels.type(k)];
  return upload("Kairos::Screening::offsets", offsets);
}

int64_t aligned(int64_t width) {
  return (width + KAIROS_ROW_ALIGNMENT - 1) / KAIROS_ROW_ALIGNMENT * KAIROS_ROW_ALIGNMENT;
}

int64_t countFlag(const int32_t *flags, int64_t count, int32_t flag) {
  return countIf(
      "Kairos::countFlag", count, KOKKOS_LAMBDA(int64_t k) { return flags[k] == flag; });
}

/// 1 for each observation of one of these types.
Array<int32_t> markTypes(const Labels &labels, int64_t count, const std::set<std::string> &names) {
  std::vector<int32_t> ofType, marks(count);
  for (const std::string &name : labels.typeNames()) ofType.push_back(int32_t(names.count(name)));
  for (int64_t k = 0; k < count; k++) marks[k] = ofType[labels.type(k)];
  return upload("Kairos::Screening::marks", marks);
}

/// The greatest comes first in line, and all after the faults of unusable input.
Fault::Order orderBySize(double size, int64_t id) { return {1 / std::fmin(size, DBL_MAX), id}; }

[[noreturn]] void reportUnusable(const Observed &observed, const Labels &labels, const std::vector<int32_t> &flags) {
  labels.failLowest([&](int64_t k) { return flags[k] >= flagKinds; },
                    [&](int64_t k) {
                      if (flags[k] == noLogarithm)
                        return text("its value or a prediction has no logarithm; raise Observation Types/",
                                    labels.typeNames()[labels.type(k)], "/Offset");
                      const bool single = observed.valuesAreFloat;
                      const void *array = flags[k] == infiniteValue ? observed.values : observed.variances;
                      const double number = single ? download(static_cast<const float *>(array) + k, 1)[0]
                                                   : download(static_cast<const double *>(array) + k, 1)[0];
                      return flags[k] == infiniteValue
                                 ? text("its value is ", number, "; it must be finite, or NaN to be skipped")
                                 : text("error variance is ", number, "; it must be positive and finite");
                    });
  fail(KAIROS_ERROR_INTERNAL, "an unusable observation was counted but not found");
}

KOKKOS_INLINE_FUNCTION bool isTooFar(const double *deltas, int innovations) {
  return !(deltas[0] * deltas[0] <= KAIROS_CONDITION_LIMIT) ||
         !(deltas[innovations - 1] * deltas[innovations - 1] <= KAIROS_CONDITION_LIMIT);
}

int64_t countTooLarge(const kairos_normalized &rows, const double *energies, int m, int innovations) {
  return countIf(
      "Kairos::countTooLarge", rows.count, KOKKOS_LAMBDA(int64_t k) {
        return isTooFar(rows.rows + k * rows.stride + m, innovations) || !kairos_is_finite(energies[k]);
      });
}

void keepMarked(double *kept, const double *energies, const int32_t *marks, int64_t count) {
  forEach(
      "Kairos::keepMarked", count, KOKKOS_LAMBDA(int64_t k) { kept[k] = marks[k] ? energies[k] : -1; });
}

void copyColumn(double *into, const kairos_normalized &rows, int column) {
  forEach(
      "Kairos::copyColumn", rows.count, KOKKOS_LAMBDA(int64_t k) { into[k] = rows.rows[k * rows.stride + column]; });
}

}  // namespace

std::vector<double> Screening::departures(int members) const {
  const auto column = allocate<Array<double>>("Kairos::Screening::departures", count_);
  copyColumn(column.data(), rows(), members);
  return download(column.data(), count_);
}

FlagCounts Screening::normalize(const Observed &observed, const Members &members, const Labels &labels,
                                const Settings &settings, int64_t room, const FieldVisitor &also) {
  count_ = 0;
  room_ = std::max(room, observed.count);
  const int64_t count = observed.count;
  const int own = observed.augmented ? observed.augmented->sizes.own() : 0;
  ownStart_ = aligned(members.analysed + members.innovations());
  stride_ = ownStart_ + aligned(own);
  const Array<double> offsets = offsetsOf(labels, count, settings.loggedTypes);
  const Array<int32_t> monitored =
      settings.monitored.empty() ? Array<int32_t>() : markTypes(labels, count, settings.monitored);
  ScreeningKernel kernel{{},
                         0,
                         observed.values,
                         observed.variances,
                         observed.valuesAreFloat,
                         monitored.data(),
                         offsets.data(),
                         members.analysed,
                         own,
                         settings.outlierThreshold.value_or(INFINITY),
                         settings.kFactor.value_or(0),
                         settings.errorFactor,
                         reserve(rows_, "Kairos::Screening::rows", room_ * stride_),
                         stride_,
                         ownStart_,
                         reserve(energies_, "Kairos::Screening::energies", room_),
                         reserve(flags_, "Kairos::Screening::flags", count)};
  count_ = count;
  FlagCounts counts{};
  observed.forPieces([&](const StateField &piece) {
    kernel.predicted = piece.rows, kernel.start = piece.first;
    counts[KAIROS_FLAG_USED] += countIf("Kairos::screen", piece.points, kernel);
    also(piece);
  });
  int64_t counted = counts[KAIROS_FLAG_USED];
  for (int32_t flag = 1; flag < flagKinds && counted < count; flag++)
    counted += counts[flag] = countFlag(kernel.flags, count, flag);
  if (counted < count) reportUnusable(observed, labels, flags());
  checkMagnitudes(labels, members);  // before whitening too, which would spread one observation's fault over its block
  return counts;
}

void Screening::whiten(const Whitening &whitening, const Members &members, const Labels &labels) {
  if (whitening.empty()) return;
  whitening.apply(rows_.data(), stride_, members.analysed, energies_.data(), count_, labels);
  checkMagnitudes(labels, members);
}

void Screening::checkMagnitudes(const Labels &labels, const Members &members) const {
  const int m = members.analysed, innovations = members.innovations();
  if (countTooLarge(rows(), energies(), m, innovations) == 0) return;
  const auto host = download(rows_.data(), count_ * stride_), energy = download(energies(), count_);
  int64_t worst = -1;
  const auto sizeOf = [&](int64_t k) {
    const double *deltas = &host[k * stride_ + m];
    return std::max(std::fabs(deltas[0]), std::fabs(deltas[innovations - 1]));
  };
  const auto orderOf = [&](int64_t k) {
    return orderBySize(std::isfinite(energy[k]) ? sizeOf(k) : DBL_MAX, labels.id(k));
  };
  for (int64_t k = 0; k < count_; k++) {
    if (!isTooFar(&host[k * stride_ + m], innovations) && std::isfinite(energy[k])) continue;
    if (worst < 0 || orderOf(k) < orderOf(worst)) worst = k;
  }
  if (!std::isfinite(energy[worst])) failIllConditioned(labels.id(worst), DBL_MAX);
  failObservation(orderOf(worst), "it is ", sizeOf(worst),
                  " error standard deviations from the prediction, and the limit is 1e+06; look for a fill value "
                  "taken for data, wrong units or a blown-up member");
}

Array<double> Screening::energiesOfTypes(const Labels &labels, const std::set<std::string> &names) const {
  const Array<int32_t> marks = markTypes(labels, count_, names);
  auto kept = allocate<Array<double>>("Kairos::Screening::energiesOfTypes", room_);
  keepMarked(kept.data(), energies(), marks.data(), count_);
  Kokkos::fence();
  return kept;
}

void failIllConditioned(int64_t id, double share) {
  failObservation(orderBySize(share, id),
                  "its predictions spread too widely for its error variance, so that the analysis' condition number "
                  "would pass 1e+12; look for a blown-up member or a fill value taken for data");
}

}  // namespace Kairos::Details
